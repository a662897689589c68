//! `/v1/responses`, without stored state.

mod reply;
mod request;

pub use self::reply::Responses;
