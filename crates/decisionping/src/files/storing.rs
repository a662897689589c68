//! Writing a file as it comes in, within its project's quota. A project keeps the same file once.

use std::io;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, stream};
use sha2::{Digest, Sha256};
use storage::{Tx, sql};
use tokio::io::AsyncReadExt;
use tokio_util::io::StreamReader;

use super::{CHUNK_BYTES, Exhibit, Files, media};
use crate::db::{after, transact};
use crate::directory::projects::ProjectRow;
use crate::directory::tokens::hex;
use crate::model::attachment::{check_size, off_thread};
use crate::model::{AttachedFile, Error, FileId, ProjectId, Result, Upload};

const UNUSED_FOR: Duration = Duration::from_secs(86_400);
/// The longest that storing one file takes. What a crash has left of it is swept after twice that.
pub(super) const DEADLINE: Duration = Duration::from_secs(600);

/// A file that has yet to be read.
pub(super) struct Incoming {
    pub project: ProjectId,
    pub name: String,
    pub claim: Option<String>,
    pub declared_size: Option<u64>,
    pub kept_for: Duration,
}

impl Files {
    pub async fn upload(
        &self,
        project: ProjectId,
        name: &str,
        media_type: Option<&str>,
        declared_size: Option<u64>,
        content: impl Stream<Item = io::Result<Bytes>> + Send + 'static,
    ) -> Result<Upload> {
        media::check_name(name)?;
        declared_size.map_or(Ok(()), check_size)?;
        let incoming = Incoming {
            project,
            name: name.into(),
            claim: media::claimed_type(media_type)?,
            declared_size,
            kept_for: UNUSED_FOR,
        };
        let (file_id, exhibit) = self.store(incoming, content).await?;
        Ok(Upload { file_id, sha256: exhibit.file.sha256 })
    }

    /// In a task of its own, which clears up even if its caller has left.
    pub(super) async fn store(
        &self,
        incoming: Incoming,
        content: impl Stream<Item = io::Result<Bytes>> + Send + 'static,
    ) -> Result<(FileId, Exhibit)> {
        let (files, id) = (self.clone(), FileId::generate());
        let storing = tokio::spawn(async move {
            let too_slow = |_| Err(Error::invalid("the file did not arrive in 10 minutes"));
            let stored = tokio::time::timeout(DEADLINE, files.write(id, &incoming, content))
                .await
                .unwrap_or_else(too_slow);
            if !stored.as_ref().is_ok_and(|(kept, _)| *kept == id) {
                // The sweep finds what this leaves.
                let _ = files.delete_unfinished(id).await;
            }
            stored
        });
        storing.await.map_err(|_| Error::Unavailable("Storing the file failed unexpectedly.".into()))?
    }

    /// Gives the id of an earlier copy, if there is one.
    async fn write(
        &self,
        id: FileId,
        incoming: &Incoming,
        content: impl Stream<Item = io::Result<Bytes>>,
    ) -> Result<(FileId, Exhibit)> {
        let (&Incoming { project, declared_size, kept_for, .. }, quota_mb) = (incoming, self.quota_mb);
        let name = incoming.name.clone();
        transact!(self.db, project.into(), |tx| begin(tx, id, project, &name, declared_size, quota_mb)
            .await)?;
        let (mut reader, mut hasher) = (pin!(StreamReader::new(content)), Sha256::new());
        let (mut size, mut kind) = (0, None);
        for number in 0_u32.. {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            let read = reader.as_mut().take(CHUNK_BYTES as u64).read_to_end(&mut chunk).await;
            size += read.map_err(|_| Error::invalid("the file was cut off"))? as u64;
            check_size(size)?;
            if chunk.is_empty() {
                break;
            }
            kind.get_or_insert_with(|| media::inspect(&incoming.name, incoming.claim.clone(), &chunk));
            let (hashed, chunk) = off_thread(move || (hasher.chain_update(&chunk), chunk)).await?;
            hasher = hashed;
            let append = async {
                transact!(self.db, project.into(), |tx| append(tx, id, project, number, chunk, quota_mb)
                    .await)
            };
            self.paced(append).await?;
        }
        let (media_type, viewer) = kind.ok_or_else(|| Error::no_such("file"))?;
        let file =
            AttachedFile { name: incoming.name.clone(), media_type, size, sha256: hex(&hasher.finalize()) };
        let exhibit = Exhibit { file, viewer };
        transact!(self.db, project.into(), |tx| {
            let kept = keep_copy(tx, project, &exhibit, kept_for).await?;
            if kept.is_none() {
                let AttachedFile { media_type, sha256, .. } = &exhibit.file;
                sql!("UPDATE dp_files SET media_type = $2, viewer = $3, size = $4, sha256 = $5, sweep_at = $6 WHERE id = $1",
                    id, media_type, viewer, size as i64, sha256, after(tx.now, kept_for)).run(tx).await?;
            }
            Ok((kept.unwrap_or(id), exhibit))
        })
    }
}

pub fn whole(bytes: Vec<u8>) -> impl Stream<Item = io::Result<Bytes>> {
    stream::iter([Ok(bytes.into())])
}

/// The project's copy of this file, which is then kept for at least `kept_for`.
pub(super) async fn keep_copy(
    tx: &mut Tx,
    project: ProjectId,
    exhibit: &Exhibit,
    kept_for: Duration,
) -> Result<Option<FileId>> {
    let AttachedFile { name, media_type, sha256, .. } = &exhibit.file;
    Ok(sql!(
        "UPDATE dp_files SET sweep_at = CASE WHEN sweep_at > $5 THEN sweep_at ELSE $5 END
         WHERE project_id = $1 AND sha256 = $2 AND name = $3 AND media_type = $4 RETURNING id",
        project,
        sha256,
        name,
        media_type,
        after(tx.now, kept_for)
    )
    .first(tx)
    .await?)
}

async fn begin(
    tx: &mut Tx,
    id: FileId,
    project: ProjectId,
    name: &str,
    declared_size: Option<u64>,
    quota_mb: u32,
) -> Result<()> {
    ProjectRow::load(tx, project).await?.must_be_in_use()?;
    let stored: i64 =
        sql!("SELECT file_bytes FROM dp_projects WHERE id = $1", project).one(tx, "project").await?;
    check_quota(stored + declared_size.unwrap_or(1) as i64, quota_mb)?;
    Ok(sql!(
        "INSERT INTO dp_files (id, project_id, name, media_type, viewer, sweep_at) VALUES ($1, $2, $3, '', '', $4)",
        id, project, name, after(tx.now, 2 * DEADLINE)
    ).run(tx).await?)
}

async fn append(
    tx: &mut Tx,
    id: FileId,
    project: ProjectId,
    number: u32,
    chunk: Vec<u8>,
    quota_mb: u32,
) -> Result<()> {
    let size = chunk.len() as i64;
    let count = sql!(
        "UPDATE dp_projects SET file_bytes = file_bytes + $2 WHERE id = $1 RETURNING file_bytes",
        project,
        size
    );
    check_quota(count.one(tx, "project").await?, quota_mb)?;
    Ok(sql!("INSERT INTO dp_file_chunks VALUES ($1, $2, $3, $4)", id, number, size, chunk).run(tx).await?)
}

fn check_quota(bytes: i64, quota_mb: u32) -> Result<()> {
    let full = || {
        Error::QuotaExceeded(format!(
            "The project's files would pass its quota of {quota_mb} MiB. The operator can raise \
         decisionping.files.project_quota_mb, or keep the history for fewer days."
        ))
    };
    (bytes <= i64::from(quota_mb) << 20).then_some(()).ok_or_else(full)
}
