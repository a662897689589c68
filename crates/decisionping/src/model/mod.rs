//! What agents send and read: questions, requests, ids and errors. This builds without the feature `server`.

pub mod attachment;
pub mod error;
pub mod field;
pub mod ids;
#[cfg(feature = "server")]
pub mod markup;
#[cfg(feature = "server")]
pub mod period;
#[cfg(feature = "server")]
mod problem;
pub mod project;
pub mod question;
#[cfg(feature = "server")]
mod reply;
mod request;
#[cfg(feature = "server")]
pub mod text;

pub use self::attachment::{AttachedFile, Attachment, Upload};
pub use self::error::Error;
pub use self::field::{Field, FieldKind, Values};
#[cfg(feature = "server")]
pub use self::ids::stored::{ChatId, JobId, KeyId, PersonId, ProjectId, WebhookId, WorkspaceId};
pub use self::ids::{FileId, RequestId};
#[cfg(feature = "server")]
pub use self::problem::{Problem, Result};
pub use self::project::Project;
pub use self::question::{Choice, GateQuestion, Notification, Question, QuestionKind};
#[cfg(feature = "server")]
pub use self::reply::Reply;
pub use self::request::{
    Answer, Asked, AskedBy, Delivery, DeliveryStatus, Gate, GateState, Kind, Quorum, Request, Responder,
    Status,
};

/// The domain's name, as a scope and as a section of the configuration.
pub const NAME: &str = "decisionping";
/// The name of the workspace and of the project that exist without being set up.
#[cfg(feature = "server")]
pub const DEFAULT: &str = "default";
