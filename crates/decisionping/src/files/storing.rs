//! Writing a file as it comes in, within its project's quota. A project keeps the same file once.

use std::io;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, stream};
use sha2::{Digest, Sha256};
use storage::{Tx, sql};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_util::io::StreamReader;

use super::{CHUNK_BYTES, Files, media};
use crate::db::{after, transact};
use crate::directory::projects::ProjectRow;
use crate::model::attachment::hex;
use crate::model::attachment::{check_size, off_thread};
use crate::model::{AttachedFile, Error, FileId, Problem, ProjectId, Result, Upload};

const UNUSED_FOR: Duration = Duration::from_secs(86_400);
/// The longest that storing one file takes. What a crash has left of it is swept after twice that.
pub(super) const DEADLINE: Duration = Duration::from_secs(600);

/// What is said of a file that has yet to be read.
pub struct Incoming {
    pub project: ProjectId,
    pub name: String,
    pub media_type: Option<String>,
    pub size: Option<u64>,
    /// With it, a file that the project has already is only checked, and needs no room.
    pub sha256: Option<String>,
}

impl Files {
    pub async fn upload(
        &self,
        mut incoming: Incoming,
        content: impl Stream<Item = io::Result<Bytes>> + Send + 'static,
    ) -> Result<Upload> {
        media::check_name(&incoming.name)?;
        incoming.size.map_or(Ok(()), check_size)?;
        incoming.media_type = media::claimed_type(incoming.media_type.as_deref())?;
        self.store(incoming, UNUSED_FOR, content).await
    }

    /// In a task of its own, which clears up even if its caller has left.
    pub(super) async fn store(
        &self,
        incoming: Incoming,
        kept_for: Duration,
        content: impl Stream<Item = io::Result<Bytes>> + Send + 'static,
    ) -> Result<Upload> {
        let (files, id) = (self.clone(), FileId::generate());
        let storing = tokio::spawn(async move {
            let too_slow = |_| Err(Problem::invalid("the file did not arrive in 10 minutes"));
            let stored = tokio::time::timeout(DEADLINE, files.write(id, incoming, kept_for, content))
                .await
                .unwrap_or_else(too_slow);
            if !stored.as_ref().is_ok_and(|upload| upload.file_id == id) {
                // The sweep finds what this leaves.
                let _ = files.delete_unfinished(id).await;
            }
            stored
        });
        storing.await.map_err(|_| Problem::unavailable("Storing the file failed unexpectedly."))?
    }

    /// Gives the id of an earlier copy, if there is one.
    async fn write(
        &self,
        id: FileId,
        incoming: Incoming,
        kept_for: Duration,
        content: impl Stream<Item = io::Result<Bytes>>,
    ) -> Result<Upload> {
        let (Incoming { project, name, media_type, size: declared_size, sha256 }, quota_mb) =
            (incoming, self.quota_mb);
        let (mut reader, mut hasher) = (pin!(StreamReader::new(content)), Sha256::new());
        let mut chunk = next_chunk(&mut reader).await?;
        check_size(chunk.len() as u64)?;
        let (media_type, viewer) = media::inspect(&name, media_type, &chunk);
        let mut file =
            AttachedFile { name, media_type, size: 0, sha256: sha256.unwrap_or_default().to_lowercase() };
        let declared = file.clone();
        let copy = transact!(self.db, project.into(), |tx| {
            let copy = keep_copy(tx, project, &declared, kept_for).await?;
            if copy.is_none() {
                begin(tx, id, project, &declared.name, declared_size, quota_mb).await?;
            }
            Ok(copy)
        })?;
        let mut number = 0;
        while !chunk.is_empty() {
            file.size += chunk.len() as u64;
            check_size(file.size)?;
            (hasher, chunk) = off_thread(move || (hasher.chain_update(&chunk), chunk)).await?;
            if copy.is_none() {
                self.paced(async {
                    transact!(self.db, project.into(), |tx| append(tx, id, project, number, chunk, quota_mb)
                        .await)
                })
                .await?;
            }
            (chunk, number) = (next_chunk(&mut reader).await?, number + 1);
        }
        let declared = std::mem::replace(&mut file.sha256, hex(&hasher.finalize()));
        if !declared.is_empty() && declared != file.sha256 {
            return Err(Problem::invalid(format!("sha256: the file that arrived has {}", file.sha256)));
        }
        if let Some(file_id) = copy {
            return Ok(Upload { file_id, sha256: file.sha256 });
        }
        transact!(self.db, project.into(), |tx| {
            let copy = keep_copy(tx, project, &file, kept_for).await?;
            if copy.is_none() {
                sql!("UPDATE dp_files SET media_type = $2, viewer = $3, size = $4, sha256 = $5, sweep_at = $6 WHERE id = $1",
            id, file.media_type, viewer, file.size as i64, file.sha256, after(tx.now, kept_for)).run(tx).await?;
            }
            Ok(Upload { file_id: copy.unwrap_or(id), sha256: file.sha256 })
        })
    }
}

/// Empty at the end.
async fn next_chunk(reader: impl AsyncRead + Unpin) -> Result<Vec<u8>> {
    let mut chunk = Vec::with_capacity(CHUNK_BYTES);
    reader
        .take(CHUNK_BYTES as u64)
        .read_to_end(&mut chunk)
        .await
        .map_err(|_| Problem::invalid("the file was cut off"))?;
    Ok(chunk)
}

pub fn whole(bytes: Vec<u8>) -> impl Stream<Item = io::Result<Bytes>> {
    stream::iter([Ok(bytes.into())])
}

/// The project's copy of this file, which is then kept for at least `kept_for`.
async fn keep_copy(
    tx: &mut Tx,
    project: ProjectId,
    file: &AttachedFile,
    kept_for: Duration,
) -> Result<Option<FileId>> {
    let AttachedFile { name, media_type, sha256, .. } = file;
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
    Ok((bytes <= i64::from(quota_mb) << 20).then_some(()).ok_or_else(full)?)
}
