//! The languages that mcpd speaks to people, and phrases that are worded only when they are shown.
//!
//! ```
//! use languages::{Catalog, Language, Messages, Phrase};
//!
//! struct Mine;
//!
//! impl Messages for Mine {
//!     fn catalog() -> &'static Catalog {
//!         static CATALOG: Catalog = Catalog::new(["hi = Hi, { $name }", "hi = Привет, { $name }", "hi = 你好，{ $name }"]);
//!         &CATALOG
//!     }
//! }
//!
//! let greeting = Phrase::<Mine>::new("hi").with("name", "Ann");
//! assert_eq!(greeting.say(Language::Russian), "Привет, Ann");
//! assert_eq!(greeting.to_string(), "Hi, Ann");
//! ```

mod catalog;
mod language;
mod phrase;
mod words;

pub use self::catalog::{Catalog, Messages};
pub use self::language::{Language, UnknownLanguage};
pub use self::phrase::{Argument, Joint, Phrase};
pub use self::words::{Worded, Words};
