//! Files that come with a request.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::error::Result;
use super::{Error, FileId};

pub(crate) const MAX_ATTACHMENTS: usize = 10;
pub(crate) const MAX_FILE_BYTES: u64 = 20 << 20;

/// A file to show with a request: name and text, name and base64, or fileId.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Attachment {
    /// Such as plan.diff, with no path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media_type: Option<String>,
    /// From POST /api/v1/files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_id: Option<String>,
}

/// What a request lists about each of its files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AttachedFile {
    pub name: String,
    pub media_type: String,
    /// In bytes.
    pub size: u64,
    /// In hexadecimal.
    pub sha256: String,
}

/// A stored file, which the project's requests can attach. It goes after a day unless one does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Upload {
    pub file_id: FileId,
    pub sha256: String,
}

/// Where an attachment's bytes are.
pub(crate) enum Source {
    Inline {
        name: String,
        media_type: Option<String>,
        bytes: Vec<u8>,
    },
    #[cfg_attr(not(feature = "server"), expect(dead_code, reason = "a client passes these on unread"))]
    Uploaded {
        id: FileId,
        name: Option<String>,
    },
}

impl Attachment {
    pub fn text(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: Some(name.into()), text: Some(text.into()), ..Self::default() }
    }

    pub fn bytes(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self { name: Some(name.into()), base64: Some(BASE64_STANDARD.encode(bytes)), ..Self::default() }
    }

    /// A file from [`Project::upload`](crate::Project::upload).
    pub fn uploaded(id: FileId) -> Self {
        Self { file_id: Some(id.to_string()), ..Self::default() }
    }

    /// Decodes it, which takes a while for a large one.
    pub(crate) fn into_source(self) -> Result<Source> {
        let Self { name, text, base64, media_type, file_id } = self;
        let bytes = match (text, base64, file_id) {
            (Some(text), None, None) => text.into_bytes(),
            (None, Some(encoded), None) => decode(encoded)?,
            (None, None, Some(id)) => {
                return Ok(Source::Uploaded { id: id.parse().map_err(|_| unknown_file())?, name });
            }
            (None, None, None) => {
                return Err(Error::invalid("the file is empty: give text, base64 or fileId"));
            }
            _ => return Err(Error::invalid("give only one of text, base64 and fileId")),
        };
        check_size(bytes.len() as u64)?;
        Ok(Source::Inline {
            name: name.ok_or_else(|| Error::invalid("name: is required"))?,
            media_type,
            bytes,
        })
    }
}

fn decode(mut encoded: String) -> Result<Vec<u8>> {
    // The `base64` command breaks its lines.
    encoded.retain(|character| !character.is_ascii_whitespace());
    base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT.decode(encoded).map_err(|error| {
        Error::invalid(format!("base64: must be standard base64, with no data: prefix ({error})"))
    })
}

pub(crate) fn check_size(size: u64) -> Result<()> {
    match size {
        0 => Err(Error::invalid("the file is empty")),
        1..=MAX_FILE_BYTES => Ok(()),
        _ => Err(Error::TooLarge("the file is over the limit of 20 MiB".into())),
    }
}

pub(crate) fn check_count(count: usize) -> Result<()> {
    let too_many = || Error::invalid(format!("attachments: must be at most {MAX_ATTACHMENTS}, not {count}"));
    (count <= MAX_ATTACHMENTS).then_some(()).ok_or_else(too_many)
}

/// Another project's file is as unknown as any.
pub(crate) fn unknown_file() -> Error {
    Error::invalid("fileId: this project has no such file; one that is not used goes after a day")
}

/// Says which file an error is about.
pub(crate) fn about(file: impl std::fmt::Display) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Invalid(cause) => Error::Invalid(format!("{file}: {cause}")),
        Error::TooLarge(cause) => Error::TooLarge(format!("{file}: {cause}")),
        error => error,
    }
}

/// For work on a whole file, which would hold up an async thread.
pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Error::Unavailable("The work failed unexpectedly.".into()))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digit = |number: u8| char::from(b"0123456789abcdef"[usize::from(number & 15)]);
    bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(*byte)]).collect()
}

/// In hexadecimal, and the bytes back.
pub(crate) async fn with_sha256(bytes: Vec<u8>) -> Result<(String, Vec<u8>)> {
    off_thread(|| (hex(&Sha256::digest(&bytes)), bytes)).await
}
