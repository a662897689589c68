//! Each trait of release 0.1.0, implemented once with its required items alone and once with all of them.

use std::time::Duration;

use bayze::{ApprovalQuestion, Approver, Decision};
use decisionping::{Error, Gate, GateQuestion, Notification, Project, Question, Request, RequestId};
use mcp_core::http::{AuthUnavailable, Authenticator};
use mcp_core::{Attachment, Call, Caller, Effect, Gauge, Health, Tool, ToolError, async_trait};

struct Least;

struct Most(Box<dyn Project>);

#[async_trait]
impl Authenticator for Least {
    async fn authenticate(&self, _: &str) -> Result<Option<Caller>, AuthUnavailable> {
        Ok(None)
    }
}

#[async_trait]
impl Health for Least {
    async fn is_ready(&self) -> bool {
        true
    }
}

#[async_trait]
impl Health for Most {
    async fn is_ready(&self) -> bool {
        true
    }

    async fn gauges(&self) -> Vec<Gauge> {
        Vec::new()
    }
}

#[async_trait]
impl Approver for Least {
    async fn ask(&self, _: &ApprovalQuestion) -> Decision {
        Decision::Granted
    }
}

#[async_trait]
impl Approver for Most {
    async fn ask(&self, _: &ApprovalQuestion) -> Decision {
        Decision::Pending { request_id: String::new() }
    }

    async fn wait(&self, _: &str, _: Duration) {}
}

async fn ask(approver: &dyn Approver, question: &ApprovalQuestion) -> Decision {
    approver.wait("id", Duration::ZERO).await;
    approver.ask(question).await
}

impl Tool for Most {
    const NAME: &str = "most";
    const TITLE: &str = "Most";
    const DESCRIPTION: &str = "Has every item. `examples::own_tool` has the required ones.";
    const EFFECT: Effect = Effect::READ_ONLY;
    const CLIENT_NEEDS: &[&str] = &[];
    type Arguments = Question;
    type Output = Request;

    async fn call(&self, question: Question, _: Call) -> Result<Request, ToolError> {
        Ok(self.0.ask(question).await?)
    }

    fn attachments(_: &Request) -> Vec<Attachment> {
        Vec::new()
    }
}

#[async_trait]
impl Project for Most {
    async fn ask(&self, question: Question) -> Result<Request, Error> {
        self.0.ask(question).await
    }

    async fn notify(&self, notification: Notification) -> Result<Request, Error> {
        self.0.notify(notification).await
    }

    async fn get(&self, id: RequestId) -> Result<Request, Error> {
        self.0.get(id).await
    }

    async fn find(&self, external_id: &str) -> Result<Request, Error> {
        self.0.find(external_id).await
    }

    async fn wait(&self, id: RequestId, timeout: Duration) -> Result<Request, Error> {
        self.0.wait(id, timeout).await
    }

    async fn cancel(&self, id: RequestId, reason: Option<String>) -> Result<Request, Error> {
        self.0.cancel(id, reason).await
    }

    async fn gate(&self, question: GateQuestion) -> Result<Gate, Error> {
        self.0.gate(question).await
    }
}

fn from_own_query(error: sqlx::Error) -> Error {
    error.into()
}
