//! `/v1/chat/completions`.

mod reply;
mod request;

pub use self::reply::Chat;
