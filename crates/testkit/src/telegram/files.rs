//! `sendDocument` and `sendPhoto`.

use axum::body::Body;
use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::State;
use super::api::{Reply, error};

#[derive(Clone)]
pub struct SentFile {
    pub chat: i64,
    /// Of its message.
    pub id: i64,
    pub name: String,
    pub bytes: Vec<u8>,
    pub is_photo: bool,
}

impl std::fmt::Debug for SentFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// The parameters, with a file's name in its place, and its bytes.
pub async fn read_form(headers: &HeaderMap, body: Body) -> Option<(Value, Vec<u8>)> {
    let boundary = multer::parse_boundary(headers.get("content-type")?.to_str().ok()?).ok()?;
    let (mut form, mut params, mut bytes) =
        (multer::Multipart::new(body.into_data_stream(), boundary), json!({}), Vec::new());
    while let Some(field) = form.next_field().await.ok()? {
        let name = field.name()?.to_owned();
        if let Some(file) = field.file_name() {
            params[name] = file.into();
            bytes = field.bytes().await.ok()?.into();
        } else {
            let text = field.text().await.ok()?;
            params[name] = text.parse::<i64>().map_or(text.into(), Value::from);
        }
    }
    Some((params, bytes))
}

impl State {
    pub(super) fn send_file(&mut self, kind: &str, params: &Value, bytes: Vec<u8>) -> Reply {
        let known = [kind, "chat_id", "caption", "message_thread_id", "disable_notification"];
        let caption = params["caption"].as_str().unwrap_or_default().encode_utf16().count();
        let is_sound =
            params.as_object().is_some_and(|params| params.keys().all(|key| known.contains(&key.as_str())))
                && caption <= 1024
                && (1..=if kind == "photo" { 10_000_000 } else { 50_000_000 }).contains(&bytes.len());
        let (Some(chat), Some(name), true) = (params["chat_id"].as_i64(), params[kind].as_str(), is_sound)
        else {
            return self.violation(&format!("a bad {kind}: {params}"));
        };
        // A PNG has its width and height here.
        let side = |at: usize| {
            bytes.get(at..at + 4).map_or(0, |side| u32::from_be_bytes(side.try_into().unwrap()).into())
        };
        let (width, height): (u64, u64) = (side(16), side(20));
        if kind == "photo" && (width + height > 10_000 || width.max(height) > 20 * width.min(height)) {
            return error(400, "Bad Request: PHOTO_INVALID_DIMENSIONS");
        }
        self.next_message += 1;
        self.files.push(SentFile {
            chat,
            id: self.next_message,
            name: name.into(),
            bytes,
            is_photo: kind == "photo",
        });
        Ok(json!({"message_id": self.next_message}))
    }
}
