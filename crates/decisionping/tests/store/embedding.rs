//! What an embedder does in place of the web app and the bots.

use std::time::Duration;

use decisionping::{
    Decisions, DeliveryError, Error, Message, Question, QuestionKind, Reply, Sender, Sent, Status,
};
use mcp_core::{CancellationToken, async_trait};
use testkit::{Database, Watched, assert_says};

use crate::{Replicas, settings};

/// Fails its first attempt, and keeps each call as a line.
#[derive(Clone, Default)]
struct Pager(Watched<Vec<String>>);

#[async_trait]
impl Sender for Pager {
    fn channel(&self) -> &'static str {
        "pager"
    }

    async fn send(&self, message: &Message) -> Result<Sent, DeliveryError> {
        self.0.update(|calls| {
            calls.push(format!("{}: {}", message.address(), message.title()));
            if calls.len() == 1 { Err(DeliveryError::transient("busy")) } else { Ok(Sent::with_id("m1")) }
        })
    }

    fn pause_after(&self, message: &Message) -> Duration {
        if message.request().is_approved() { Duration::MAX } else { Duration::ZERO }
    }

    async fn edit(&self, message: &Message, id: &str) -> Result<(), DeliveryError> {
        self.0.update(|calls| calls.push(format!("{id} is {}", message.request().status)));
        Ok(())
    }
}

#[tokio::test]
async fn a_sender_of_ones_own_is_retried_and_shown_the_outcome() {
    let (database, pager) = (Database::for_tests(), Pager::default());
    let decisions = Decisions::open(&settings(&database)).await.unwrap().with_sender(pager.clone()).unwrap();
    assert_says(decisions.clone().with_sender(pager.clone()).err().unwrap(), "already");
    assert_says(decisions.add_chat("default", "Ada", "fax", "1").await.unwrap_err(), "no channel named fax");
    for _ in 0..2 {
        decisions.add_chat("default", "Ada", "pager", "555").await.unwrap();
    }
    assert_says(decisions.add_chat("default", "Bo", "pager", "555").await.unwrap_err(), "that of Ada");
    tokio::spawn(decisions.clone().run(CancellationToken::new()));
    let project = decisions.project("default", "default").await.unwrap();
    let id = project.ask(Question::new(QuestionKind::Confirmation, "Go\u{202E}?")).await.unwrap().request_id;
    pager.0.until("a retry", |calls| (calls.len() == 2).then_some(())).await;
    decisions.answer_as("Ada", id, Reply::Approve(None)).await.unwrap();
    let calls = pager.0.until("an edit", |calls| (calls.len() == 3).then(|| calls.clone())).await;
    assert_eq!(calls, ["555: Go<U+202E>?", "555: Go<U+202E>?", "m1 is answered"]);
}

#[tokio::test]
async fn a_named_person_answers_under_the_projects_rules() {
    let replicas = Replicas::start().await;
    let decisions = &replicas.services[0];
    for name in ["Ada", "Bo", "Cy"] {
        decisions.add_person("default", name).await.unwrap();
    }
    let people = replicas.database.column("SELECT id FROM dp_people WHERE name IN ('Ada', 'Bo')").await;
    let approvers = serde_json::json!(people);
    let policy = format!(r#"UPDATE dp_projects SET approvers = '{approvers}', policy = '{{"quorum": 2}}'"#);
    replicas.database.execute(&policy).await;
    let id = replicas.ask(60).await;
    let approve = async |name| decisions.answer_as(name, id, Reply::Approve(Some("staging".into()))).await;

    for (name, shown) in [("Ada", 1), ("Cy", 0)] {
        assert_eq!(decisions.pending_for("default", name, None).await.unwrap().requests.len(), shown);
    }
    assert!(matches!(approve("Nobody").await, Err(Error::NotFound(_))));
    assert!(matches!(approve("Cy").await, Err(Error::Forbidden(_))));
    assert_eq!(approve("Ada").await.unwrap().status, Status::Pending);
    assert_eq!(approve("Ada").await.unwrap_err().code(), "conflict");
    let shown = decisions.pending("default", None).await.unwrap().requests.remove(0);
    assert_eq!(shown.comments[0].text.as_deref(), Some("staging"));
    let by = approve("Bo").await.unwrap().answer.unwrap().by;
    assert_eq!((by.name.as_str(), by.channel.as_str()), ("Bo", "app"));
}

#[tokio::test]
async fn what_is_pending_comes_in_pages_without_what_has_ended() {
    let replicas = Replicas::start().await;
    let mut ids = futures::future::join_all((0..103).map(|_| replicas.ask(600))).await;
    ids.sort();
    replicas.project(0).cancel(ids.remove(0), None).await.unwrap();
    replicas.pass_deadline(ids.remove(0)).await;

    let first = replicas.services[1].pending("default", None).await.unwrap();
    let second = replicas.services[1].pending("default", first.next).await.unwrap();
    let listed = first.requests.iter().chain(&second.requests).map(|pending| pending.request.request_id);
    assert_eq!((listed.collect::<Vec<_>>(), second.next), (ids, None));
}

#[tokio::test]
async fn a_token_given_in_code_turns_its_bot_on() {
    let mut world = testkit::World::new("unused");
    let bot = testkit::telegram::FakeBot::telegram(&mut world).await;
    let mut settings = settings(&world.database);
    settings.telegram.api_url = Some(bot.url().into());
    settings.telegram.token = Some("".into());
    assert_says(Decisions::open(&settings).await.err().unwrap(), "telegram.token: must not be empty");
    settings.telegram.token = Some(testkit::telegram::TOKEN.into());
    tokio::spawn(Decisions::open(&settings).await.unwrap().run(CancellationToken::new()));
    assert_says(bot.converse(1, 1, "/start").await, "link");
}

#[tokio::test]
async fn a_callers_project_is_a_claim() {
    let replicas = Replicas::start().await;
    let caller = replicas.services[0].caller("default", "default").await.unwrap();
    assert_eq!(caller.project().map(|project| project.name.as_str()), Some("default"));
    assert!(mcp_core::Caller::new(caller.id(), "lookalike", ["decisionping"]).project().is_none());
}

/// Refuses whatever holds the title "spam", and keeps the other titles.
#[derive(Clone, Default)]
struct Filtered(Watched<Vec<String>>);

#[async_trait]
impl Sender for Filtered {
    fn channel(&self) -> &'static str {
        "filtered"
    }

    async fn send(&self, message: &Message) -> Result<Sent, DeliveryError> {
        self.send_digest(std::slice::from_ref(message)).await.map(|()| Sent::default())
    }

    fn digest_interval(&self) -> Option<Duration> {
        Some(Duration::from_secs(1))
    }

    async fn send_digest(&self, messages: &[Message]) -> Result<(), DeliveryError> {
        if messages.iter().any(|message| message.title() == "spam") {
            return Err(DeliveryError::Permanent("spam".into()));
        }
        self.0.update(|titles| titles.extend(messages.iter().map(Message::title)));
        Ok(())
    }
}

#[tokio::test]
async fn a_refused_notification_takes_no_other_of_its_digest_with_it() {
    let (database, sender) = (Database::for_tests(), Filtered::default());
    let decisions = Decisions::open(&settings(&database)).await.unwrap().with_sender(sender.clone()).unwrap();
    decisions.add_chat("default", "Ada", "filtered", "1").await.unwrap();
    let project = decisions.project("default", "default").await.unwrap();
    for title in ["a", "spam", "b", "c"] {
        project.notify(decisionping::Notification::new(title)).await.unwrap();
    }
    tokio::spawn(decisions.run(CancellationToken::new()));
    let titles = sender.0.until("the others", |titles| (titles.len() == 3).then(|| titles.clone())).await;
    assert_eq!(titles, ["a", "b", "c"]);
}
