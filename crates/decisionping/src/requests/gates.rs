//! Approvals that work once.

use storage::sql;

use super::{Requests, settling, votes};
use super::{asking, draft::Draft};
use crate::audit::{self, Action};
use crate::db::{seconds_after, transact};
use crate::directory::authentication::Asker;
use crate::model::question::MAX_EXTERNAL_ID;
use crate::model::{Gate, GateQuestion, GateState, Problem, Question, QuestionKind, Result, text};

/// How long an unused approval or a refusal stands.
const OUTCOME_STANDS_SECONDS: u32 = 3600;

impl Requests {
    pub async fn gate(&self, asker: Asker, gate: GateQuestion) -> Result<Gate> {
        let GateQuestion { fingerprint, title, message, attachments, fields, to, expires_in_seconds, agent } =
            gate;
        let project = asker.project;
        text::required("fingerprint", &fingerprint, MAX_EXTERNAL_ID)?;
        let question = Question {
            message,
            attachments,
            fields,
            to,
            expires_in_seconds,
            agent,
            ..Question::new(QuestionKind::Confirmation, title)
        };
        let draft = Draft::question(&self.files, asker, question).await?;
        transact!(self.db, project.into(), |tx| {
            let open = sql!(
                "SELECT request_id FROM dp_gates WHERE project_id = $1 AND fingerprint = $2",
                project,
                fingerprint
            );
            if let Some(request_id) = open.first(tx).await? {
                let row = settling::load_current(tx, request_id).await?;
                let close = sql!("DELETE FROM dp_gates WHERE request_id = $1", request_id);
                let approved = row.answer.as_ref().and_then(|answer| answer.approved);
                let is_fresh = row
                    .resolved_at
                    .is_none_or(|settled| tx.now < seconds_after(settled, OUTCOME_STANDS_SECONDS));
                // An approval that has not been used lapses with its people, and is asked for again.
                if is_fresh && !votes::approval_has_lapsed(tx, &row).await? {
                    draft.must_match(&row, "fingerprint")?;
                    let state = match approved {
                        _ if row.is_pending() => GateState::Pending,
                        Some(true) => GateState::Granted,
                        _ => GateState::Denied,
                    };
                    if state == GateState::Granted {
                        close.run(tx).await?;
                        audit::record(tx, row.ids(), Action::GateGranted, &row.agent_actor(), None).await?;
                    }
                    let values = row.answer.as_ref().and_then(|answer| answer.values.clone());
                    return Ok(Gate { state, request_id, values, comments: row.comments() });
                }
                close.run(tx).await?;
            }
            let created = asking::create_all(tx, &[draft]).await?.pop();
            let request_id = created.ok_or_else(|| Problem::no_such("request"))??.request_id;
            sql!("INSERT INTO dp_gates VALUES ($1, $2, $3)", project, fingerprint, request_id)
                .run(tx)
                .await?;
            Ok(Gate { state: GateState::Pending, request_id, values: None, comments: Vec::new() })
        })
    }
}
