//! The files that go to a chat before their request's message, one in each attempt.

use std::time::Duration;

use mcp_core::text::visible;

use super::attempts::Attempt;
use super::claiming::Claim;
use super::{Deliveries, DeliveryError, Message, Sent};
use crate::files::File;
use crate::model::{Result, text};
use crate::outbox::jobs::SentFiles;
use crate::words::phrase;

pub const MESSAGE_FILE: &str = "message.txt";
/// A longer message would be three or more in a chat, so it goes as a file. In UTF-16 units.
const LONGEST_MESSAGE: usize = 5000;
/// One that is to be replaced has to be a single message.
const LONGEST_WITH_TOPIC: usize = 1800;
/// After these a file is given up, so that it does not keep the question from its people.
const MAX_ATTEMPTS: u32 = 3;

pub struct Enclosure {
    pub file: File,
    /// Among the attachments; none for the message.
    index: Option<usize>,
}

impl Deliveries {
    pub(super) async fn next_enclosure(&self, claim: &Claim, sent: &SentFiles) -> Result<Option<Enclosure>> {
        let (record, content) = (&claim.record, &claim.record.row.content);
        if !claim.is_unbegun() {
            return Ok(None);
        }
        if let Some(index) =
            (0..content.details.attachments.len()).find(|index| !sent.attachments.contains_key(index))
        {
            let file = self.files.attached(record.row.id, &content.details.attachments, index).await?;
            return Ok(Some(Enclosure { file, index: Some(index) }));
        }
        let message = visible(content.message.as_deref().unwrap_or_default());
        let longest = if content.details.topic.is_some() { LONGEST_WITH_TOPIC } else { LONGEST_MESSAGE };
        let is_due = sent.message.is_none() && text::overflow(&message, longest).is_some();
        Ok(is_due.then(|| Enclosure { file: File::of_text(MESSAGE_FILE, message.into_owned()), index: None }))
    }
}

impl Enclosure {
    /// Beyond that of a message: enough for 250 KB a second.
    pub fn extra_time(&self) -> Duration {
        Duration::from_micros(self.file.description().size * 4)
    }

    /// `attempts` have failed before this one.
    pub fn conclude(
        &self,
        outcome: Result<Sent, DeliveryError>,
        message: &Message,
        attempts: u32,
    ) -> Result<Attempt, DeliveryError> {
        let (message_id, failure) = match outcome {
            Ok(sent) => (sent.message_id, None),
            Err(failure @ (DeliveryError::Throttled { .. } | DeliveryError::Moved(_))) => {
                return Err(failure);
            }
            Err(failure @ DeliveryError::Transient { .. }) if attempts + 1 < MAX_ATTEMPTS => {
                return Err(failure);
            }
            // If the chat is gone, the message finds that out.
            Err(failure) => (
                None,
                Some(phrase!("event-with", event = self.file.description().name, more = failure.cause())),
            ),
        };
        let mut files = message.files.clone();
        match self.index {
            Some(index) => drop(files.attachments.insert(index, failure.is_none())),
            None => files.message = Some(failure.is_none()),
        }
        Ok(Attempt::Enclosed { message_id, files, failure })
    }
}
