//! Typed ids and names.

macro_rules! id {
    ($(#[$doc:meta])* $visibility:vis $name:ident, $noun:literal, $error:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        $visibility struct $name(uuid::Uuid);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        /// Text that is no id names nothing, like an id that is not stored.
        impl std::str::FromStr for $name {
            type Err = crate::model::$error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.trim().parse().map(Self).map_err(|_| crate::model::$error::no_such($noun))
            }
        }

        #[cfg(feature = "server")]
        impl From<$name> for uuid::Uuid {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        #[cfg(feature = "server")]
        impl From<uuid::Uuid> for $name {
            fn from(id: uuid::Uuid) -> Self {
                Self(id)
            }
        }

        #[cfg(feature = "server")]
        impl $name {
            /// Time-ordered, so that ids sort by age and indexes grow at one end.
            pub(crate) fn generate() -> Self {
                Self(uuid::Uuid::now_v7())
            }
        }

        #[cfg(feature = "server")]
        storage::stored_as_text!($name);
    };
}

/// An enum whose variants have one spelling in JSON, in the database and on the command line.
macro_rules! named {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$meta])*
        $visibility enum $name {
            $(#[serde(rename = $text)] $(#[$doc])* $variant,)*
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $text,)* })
            }
        }

        impl $name {
            pub(crate) const NAMES: &[&str] = &[$($text),*];
        }

        impl std::str::FromStr for $name {
            type Err = crate::model::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text {
                    $($text => Ok(Self::$variant),)*
                    _ => {
                        let known: Vec<_> = Self::NAMES.iter().copied().filter(|name| *name != "unknown").collect();
                        let noun = stringify!($name).to_lowercase();
                        Err(crate::model::Error::Invalid(format!("{noun}: must be one of: {}", known.join(", "))))
                    }
                }
            }
        }

                // A name from a newer release is `Unknown`, if the enum has that.
        #[cfg(feature = "server")]
        storage::stored_as_text!($name, or "unknown");
    };
}
pub(crate) use named;

id!(pub RequestId, "request", Error);
id!(pub FileId, "file", Error);

#[cfg(feature = "server")]
impl RequestId {
    /// The least id that can be made at `time`, which bounds a range of an index.
    pub(crate) fn first_at(time: jiff::Timestamp) -> Self {
        Self(uuid::Uuid::from_u128((time.as_millisecond().max(0) as u128) << 80))
    }
}

/// The ids of what agents never see.
#[cfg(feature = "server")]
pub mod stored {
    id!(pub WorkspaceId, "workspace", Problem);
    id!(pub ProjectId, "project", Problem);
    id!(pub PersonId, "person", Problem);
    id!(pub KeyId, "key", Problem);
    id!(pub ChatId, "chat", Problem);
    id!(pub WebhookId, "webhook", Problem);
    id!(pub JobId, "delivery", Problem);
}
