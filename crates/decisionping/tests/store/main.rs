//! The life cycle through the library, on SQLite or, in CI, also on PostgreSQL.
#![allow(clippy::unwrap_used)]

mod embedding;

use std::sync::Arc;
use std::time::Duration;

use decisionping::{
    Decisions, Error, GateQuestion, GateState, Project, Question, QuestionKind, Reply, Request, RequestId,
    Settings, Status,
};
use futures::future::join_all;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use testkit::{Database, assert_says};

/// Two replicas on one database, opened at the same moment.
struct Replicas {
    database: Database,
    services: Vec<Decisions>,
    projects: Vec<Arc<dyn Project>>,
}

fn settings(database: &Database) -> Settings {
    let mut settings = Settings::default();
    settings.database_url = Some(database.url());
    settings
}

impl Replicas {
    async fn start() -> Self {
        let database = Database::for_tests();
        let services =
            join_all([0, 1].map(async |_| Decisions::open(&settings(&database)).await.unwrap())).await;
        let projects = join_all(
            services.iter().map(async |service| service.project("default", "default").await.unwrap()),
        )
        .await;
        Self { database, services, projects }
    }

    fn project(&self, turn: usize) -> &dyn Project {
        &*self.projects[turn % 2]
    }

    async fn ask(&self, expires_in_seconds: u32) -> RequestId {
        let mut question = Question::new(QuestionKind::Confirmation, "Deploy?");
        question.expires_in_seconds = Some(expires_in_seconds);
        self.project(0).ask(question).await.unwrap().request_id
    }

    /// Moves the deadline into the past, without sweeping.
    async fn pass_deadline(&self, id: RequestId) {
        self.database
            .execute(&format!("UPDATE dp_requests SET expires_at = created_at - 1 WHERE id = '{id}'"))
            .await;
    }

    async fn apply(&self, turn: usize, id: RequestId, step: Step) -> Result<Request, Error> {
        match step {
            Step::Approve => self.services[turn % 2].answer_as_owner(id, Reply::Approve(None)).await,
            Step::Reject => self.services[turn % 2].answer_as_owner(id, Reply::Reject(None)).await,
            Step::Cancel => self.project(turn).cancel(id, None).await,
            Step::Read => self.project(turn).get(id).await,
            Step::PassDeadline => {
                self.pass_deadline(id).await;
                Err(Error::Invalid("says nothing".into()))
            }
        }
    }

    async fn times_settled(&self, id: RequestId) -> usize {
        let query = format!("SELECT action FROM dp_events WHERE request_id = '{id}' AND action <> 'asked'");
        self.database.column(&query).await.len()
    }
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Approve,
    Reject,
    Cancel,
    Read,
    PassDeadline,
}

const STEPS: [Step; 5] = [Step::Approve, Step::Reject, Step::Cancel, Step::Read, Step::PassDeadline];

fn outcome(request: &Request) -> (Status, bool) {
    (request.status, request.is_approved())
}

#[test]
fn any_sequence_of_steps_follows_the_life_cycle() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let replicas = runtime.block_on(Replicas::start());
    let run = async |steps: Vec<Step>| {
        let (id, mut expected) = (replicas.ask(3600).await, (Status::Pending, false));
        for (turn, step) in steps.into_iter().enumerate() {
            let was = expected.0;
            expected = match step {
                _ if was != Status::Pending => expected,
                Step::Approve => (Status::Answered, true),
                Step::Reject => (Status::Answered, false),
                Step::Cancel => (Status::Cancelled, false),
                Step::PassDeadline => (Status::Expired, false),
                Step::Read => expected,
            };
            let succeeds = match step {
                Step::Approve | Step::Reject => was == Status::Pending,
                Step::Cancel => expected.0 == Status::Cancelled,
                Step::Read => true,
                Step::PassDeadline => false,
            };
            assert_eq!(
                replicas.apply(turn, id, step).await.ok().as_ref().map(outcome),
                succeeds.then_some(expected)
            );
        }
        assert_eq!(outcome(&replicas.project(1).get(id).await.unwrap()), expected);
        assert_eq!(replicas.times_settled(id).await, usize::from(expected.0 != Status::Pending));
    };
    let steps = prop::collection::vec(prop::sample::select(&STEPS[..]), 0..6);
    let check = |steps| {
        runtime.block_on(run(steps));
        Ok(())
    };
    TestRunner::new(testkit::seeded(48)).run(&steps, check).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn answer_cancel_and_expiry_racing_have_one_winner() {
    let replicas = Replicas::start().await;
    let ids = join_all((0..60).map(|_| replicas.ask(1))).await;
    // Spread around the real deadline, so that some races are lost to it.
    let races = ids.into_iter().enumerate().map(async |(round, id)| {
        tokio::time::sleep(Duration::from_millis(850 + 5 * round as u64)).await;
        let racers = (0..8).map(|turn| replicas.apply(turn + round / 4, id, STEPS[(turn + round) % 4]));
        (id, join_all(racers).await)
    });
    for (id, results) in join_all(races).await {
        let stored = replicas.project(0).get(id).await.unwrap();
        for result in results {
            match result {
                Ok(seen) => assert!(
                    seen.status == Status::Pending || outcome(&seen) == outcome(&stored),
                    "{seen:?} {stored:?}"
                ),
                Err(error) => assert_eq!(error.code(), "conflict"),
            }
        }
        assert!(stored.status == Status::Expired || stored.resolved_at < stored.expires_at);
        assert_eq!(replicas.times_settled(id).await, 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_asks_with_one_external_id_make_one_request() {
    let replicas = Replicas::start().await;
    let mut question = Question::new(QuestionKind::Confirmation, "Deploy?");
    question.external_id = Some("deploy-7".into());
    let asked =
        join_all((0..20).map(async |turn| replicas.project(turn).ask(question.clone()).await.unwrap())).await;
    assert_eq!(asked.iter().filter(|request| !request.duplicate).count(), 1);
    assert_eq!(
        replicas.database.column("SELECT id FROM dp_requests").await,
        [asked[0].request_id.to_string()]
    );
    assert!(asked.iter().all(|request| request.request_id == asked[0].request_id));

    let changes: [fn(&mut Question); 5] = [
        |question| question.title.push('!'),
        |question| question.kind = QuestionKind::Text,
        |question| question.message = Some("to production".into()),
        |question| question.allow_text = true,
        |question| question.metadata = Some(Default::default()),
    ];
    for change in changes {
        let mut other = question.clone();
        change(&mut other);
        let refused = replicas.project(0).ask(other).await;
        assert!(
            matches!(refused, Err(Error::Conflict { request_id, .. }) if request_id == Some(asked[0].request_id))
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approved_gate_is_granted_once_whoever_races() {
    let replicas = Replicas::start().await;
    let try_gate =
        async |turn| replicas.project(turn).gate(GateQuestion::new("run-1", "Spend $5?")).await.unwrap();
    let opened = try_gate(0).await;
    assert_eq!((opened.state, try_gate(1).await), (GateState::Pending, opened.clone()));
    replicas.apply(0, opened.request_id, Step::Approve).await.unwrap();
    assert_eq!(
        replicas.project(0).gate(GateQuestion::new("run-1", "Spend $500?")).await.unwrap_err().code(),
        "conflict"
    );

    let (granted, others): (Vec<_>, Vec<_>) =
        join_all((0..20).map(try_gate)).await.into_iter().partition(|g| g.state == GateState::Granted);
    assert_eq!(granted.iter().map(|gate| gate.request_id).collect::<Vec<_>>(), [opened.request_id]);
    assert!(others.iter().all(|gate| *gate == others[0]
        && gate.state == GateState::Pending
        && gate.request_id != opened.request_id));
}

#[tokio::test]
async fn a_gates_outcome_stands_for_an_hour() {
    let replicas = Replicas::start().await;
    let try_gate = async || replicas.project(0).gate(GateQuestion::new("run-1", "Spend?")).await.unwrap();
    for step in [Step::Reject, Step::Cancel, Step::PassDeadline, Step::Approve] {
        let opened = try_gate().await;
        assert_eq!(opened.state, GateState::Pending);
        let _ = replicas.apply(0, opened.request_id, step).await;
        if !matches!(step, Step::Approve) {
            assert_eq!([try_gate().await.state, try_gate().await.state], [GateState::Denied; 2]);
        }
        replicas.database.execute("UPDATE dp_requests SET resolved_at = resolved_at - 3600001").await;
        assert_ne!(try_gate().await.request_id, opened.request_id);
    }
}

#[tokio::test]
async fn a_failed_write_does_not_spoil_those_that_share_its_commit() {
    let replicas = Replicas::start().await;
    let ids = join_all((0..10).map(|_| replicas.ask(60))).await;
    // The database itself refuses the second event with this detail, after its request has been updated.
    replicas
        .database
        .execute("CREATE UNIQUE INDEX planted ON dp_events (detail) WHERE detail = 'clash'")
        .await;
    replicas.project(0).cancel(replicas.ask(60).await, Some("clash".into())).await.unwrap();
    let reason = |turn: usize| Some(if turn.is_multiple_of(2) { "fine" } else { "clash" }.into());
    let cancels =
        join_all(ids.iter().enumerate().map(|(turn, id)| replicas.project(0).cancel(*id, reason(turn))))
            .await;
    for (turn, (id, cancel)) in ids.iter().zip(cancels).enumerate() {
        assert_eq!(cancel.is_ok(), turn % 2 == 0);
        assert_eq!(replicas.project(1).get(*id).await.unwrap().status == Status::Cancelled, turn % 2 == 0);
    }
}

#[tokio::test]
async fn an_answer_does_not_wait_for_the_cancels_before_it() {
    let replicas = Replicas::start().await;
    let (id, others) = (replicas.ask(600).await, join_all((0..2000).map(|_| replicas.ask(600))).await);
    let cancels = join_all(others.iter().map(|id| replicas.apply(0, *id, Step::Cancel)));
    let (cancels, answer) = tokio::join!(biased; cancels, replicas.apply(0, id, Step::Approve));
    assert!(cancels.iter().all(Result::is_ok) && answer.is_ok());
    let last = replicas.database.column("SELECT action FROM dp_events ORDER BY id DESC LIMIT 1").await;
    assert_eq!(last, ["cancelled"]);
    // The events of one write have the same time.
    let writes = "SELECT DISTINCT CAST(created_at AS TEXT) FROM dp_events WHERE action = 'cancelled'";
    assert!((2..200).contains(&replicas.database.column(writes).await.len()));
}

#[tokio::test]
async fn a_database_from_a_newer_release_is_refused_untouched() {
    let Replicas { database, .. } = Replicas::start().await;
    database.execute("INSERT INTO dp_migrations VALUES (9999, 'the future'); UPDATE dp_workspaces SET name = 'renamed'").await;
    assert_says(Decisions::open(&settings(&database)).await.err().unwrap(), "newer release");
    assert_eq!(database.column("SELECT name FROM dp_workspaces").await, ["renamed"]);
}
