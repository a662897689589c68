//! From a question's attachments to stored files that its request holds on to.

use storage::{Json, Tx, sql};

use super::storing::{self, Incoming};
use super::{Exhibit, Files, media};
use crate::model::attachment::with_sha256;
use crate::model::attachment::{Source, about, check_count, off_thread, unknown_file};
use crate::model::{AttachedFile, Attachment, Error, FileId, ProjectId, RequestId, Result};

#[derive(Clone, Default)]
pub struct Evidence {
    pub ids: Vec<FileId>,
    pub exhibits: Vec<Exhibit>,
}

/// An attachment that is known to be sound.
enum Examined {
    Inline(Exhibit, Vec<u8>),
    Stored(Exhibit, FileId),
}

impl Files {
    /// Stores nothing unless all are sound. What no request then attaches is swept within the hour.
    pub async fn gather(&self, project: ProjectId, attachments: Vec<Attachment>) -> Result<Evidence> {
        check_count(attachments.len())?;
        let mut examined = Vec::new();
        for (index, attachment) in attachments.into_iter().enumerate() {
            examined.push(
                self.examine(project, attachment)
                    .await
                    .map_err(Error::from)
                    .map_err(about(format!("attachments.{index}")))?,
            );
        }
        let mut evidence = Evidence::default();
        for file in examined {
            let (id, exhibit) = match file {
                Examined::Stored(exhibit, id) => (id, exhibit),
                Examined::Inline(exhibit, bytes) => {
                    let AttachedFile { name, media_type, size, sha256 } = exhibit.file.clone();
                    let incoming = Incoming {
                        project,
                        name,
                        media_type: Some(media_type),
                        size: Some(size),
                        sha256: Some(sha256),
                    };
                    (
                        self.store(incoming, 2 * storing::DEADLINE, storing::whole(bytes)).await?.file_id,
                        exhibit,
                    )
                }
            };
            evidence.ids.push(id);
            evidence.exhibits.push(exhibit);
        }
        Ok(evidence)
    }

    async fn examine(&self, project: ProjectId, attachment: Attachment) -> Result<Examined> {
        match off_thread(|| attachment.into_source()).await?? {
            Source::Inline { name, media_type, bytes } => {
                media::check_name(&name)?;
                let (media_type, viewer) =
                    media::inspect(&name, media::claimed_type(media_type.as_deref())?, &bytes);
                let (sha256, bytes) = with_sha256(bytes).await?;
                let file = AttachedFile { name, media_type, size: bytes.len() as u64, sha256 };
                Ok(Examined::Inline(Exhibit { file, viewer }, bytes))
            }
            Source::Uploaded { id, name } => {
                name.as_deref().map_or(Ok(()), media::check_name)?;
                let stored = sql!(
                    "SELECT name, media_type, size, sha256, viewer FROM dp_files WHERE id = $1 AND project_id = $2 AND sha256 IS NOT NULL",
                    id,
                    project
                );
                let stored: Option<((_, _, i64, _), _)> =
                    stored.first(&mut self.db.read_for_agent().await?).await?;
                let ((own_name, media_type, size, sha256), viewer) = stored.ok_or_else(unknown_file)?;
                let file =
                    AttachedFile { name: name.unwrap_or(own_name), media_type, size: size as u64, sha256 };
                Ok(Examined::Stored(Exhibit { file, viewer }, id))
            }
        }
    }
}

/// From here on the files last as long as their request.
pub async fn attach(tx: &mut Tx, request: RequestId, files: &[FileId]) -> Result<()> {
    let numbered: Vec<_> = files.iter().enumerate().collect();
    let attached = sql!(
        "INSERT INTO dp_attachments SELECT $1, CAST(value ->> 0 AS BIGINT), f.id FROM tuples($2) t
         JOIN dp_files f ON f.id = value ->> 1 WHERE f.sha256 IS NOT NULL RETURNING file_id",
        request,
        Json(numbered)
    );
    // The sweep may have taken one since it was examined.
    Ok((attached.all::<FileId>(tx).await?.len() == files.len()).then_some(()).ok_or_else(unknown_file)?)
}
