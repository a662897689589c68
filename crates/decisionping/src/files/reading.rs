//! Reading a file, a chunk at a time.

use std::io;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use sha2::{Digest, Sha256};
use storage::{Db, sql};

use super::{CHUNK_BYTES, Exhibit, Files, Viewer};
use crate::model::attachment::hex;
use crate::model::{AttachedFile, FileId, Problem, RequestId, Result};

/// One of a request's files. Nothing of it is in memory until it is read.
#[derive(Clone)]
pub struct File {
    pub(crate) exhibit: Exhibit,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Stored(Db, FileId),
    Memory(Bytes),
}

impl Files {
    /// `exhibits` are the request's.
    pub async fn attached(&self, request: RequestId, exhibits: &[Exhibit], index: usize) -> Result<File> {
        let exhibit = exhibits.get(index).ok_or_else(|| Problem::no_such("attachment"))?.clone();
        let id = sql!(
            "SELECT file_id FROM dp_attachments WHERE request_id = $1 AND number = $2",
            request,
            index as i64
        );
        let id = id.one(&mut self.db.read_for_agent().await?, "attachment").await?;
        Ok(File { exhibit, place: Place::Stored(self.db.clone(), id) })
    }
}

impl File {
    pub(crate) fn of_text(name: &str, text: String) -> Self {
        let (size, sha256) = (text.len() as u64, hex(&Sha256::digest(&text)));
        let file = AttachedFile { name: name.into(), media_type: "text/plain".into(), size, sha256 };
        Self { exhibit: Exhibit { file, viewer: Viewer::Text }, place: Place::Memory(text.into()) }
    }

    pub fn description(&self) -> &AttachedFile {
        &self.exhibit.file
    }

    /// Its bytes, in pieces. It fails rather than end early.
    pub fn content(&self) -> BoxStream<'static, io::Result<Bytes>> {
        let (db, id) = match self.place.clone() {
            Place::Memory(bytes) => return stream::iter([Ok(bytes)]).boxed(),
            Place::Stored(db, id) => (db, id),
        };
        let chunk = move |number: u64| {
            let db = db.clone();
            async move {
                let data = sql!(
                    "SELECT data FROM dp_file_chunks WHERE file_id = $1 AND number = $2",
                    id,
                    number as i64
                );
                data.one::<Vec<u8>>(&mut db.read_for_agent().await?, "file").await
            }
        };
        let numbers = 0..self.description().size.div_ceil(CHUNK_BYTES as u64);
        stream::iter(numbers).then(chunk).map_ok(Bytes::from).map_err(io::Error::other).boxed()
    }

    pub async fn read(&self) -> Result<Vec<u8>> {
        self.read_start(usize::MAX).await
    }

    /// At least `length` bytes, if it has as many.
    pub(crate) async fn read_start(&self, length: usize) -> Result<Vec<u8>> {
        let (mut content, mut bytes) = (self.content(), Vec::new());
        while bytes.len() < length
            && let Some(piece) = content.next().await
        {
            bytes.extend_from_slice(&piece.map_err(|error| Problem::unavailable(error.to_string()))?);
        }
        Ok(bytes)
    }
}
