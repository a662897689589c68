//! A request is approved only by enough different people who may all still answer it.
//!
//! Random histories run against the store and against a model that knows only humans and their votes.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use storage::sql;
use testkit::Database;

use super::{Arc, Principal};
use crate::audit::Actor;
use crate::db::transact;
use crate::directory::approvers::Approvers;
use crate::directory::chats::Origin;
use crate::directory::roles::Role;
use crate::directory::rules::Rules;
use crate::directory::{people, workspaces};
use crate::model::{Choice, PersonId, ProjectId, Question, QuestionKind, Reply, RequestId, Status};
use crate::requests::answers::Given;
use crate::requests::chat_answers::ChatReply;
use crate::requests::draft::Draft;
use crate::services::Services;
use crate::settings::Settings;

/// Each person starts with one account in each chat service; account 0 is the owner's.
const ACCOUNTS: usize = 5;
const CHATS: [&str; 2] = ["telegram", "slack"];

#[derive(Clone, Debug)]
enum Step {
    Ask {
        is_choice: bool,
    },
    /// Through `CHATS[channel]`, or beyond those on the web. A pick of 2 rejects a confirmation.
    Answer {
        account: usize,
        channel: usize,
        request: usize,
        pick: usize,
    },
    Merge(usize, usize),
    Remove(usize),
    SetRole(usize, bool),
    SetApprovers(Option<BTreeSet<usize>>),
    SetQuorum(u32, bool),
}

fn step() -> impl Strategy<Value = Step> {
    let pick = prop_oneof![8 => Just(0usize), 2 => Just(1), 1 => Just(2)];
    prop_oneof![
        3 => any::<bool>().prop_map(|is_choice| Step::Ask { is_choice }),
        14 => (0..ACCOUNTS, 0..3usize, 0..2usize, pick)
            .prop_map(|(account, channel, request, pick)| Step::Answer { account, channel, request, pick }),
        1 => (1..ACCOUNTS, 0..ACCOUNTS).prop_map(|(from, into)| Step::Merge(from, into)),
        1 => (1..ACCOUNTS).prop_map(Step::Remove),
        1 => (1..ACCOUNTS, any::<bool>()).prop_map(|(account, is_admin)| Step::SetRole(account, is_admin)),
        2 => prop::option::of(prop::collection::btree_set(0..ACCOUNTS, 2..ACCOUNTS)).prop_map(Step::SetApprovers),
        1 => (1..4u32, any::<bool>()).prop_map(|(quorum, choices)| Step::SetQuorum(quorum, choices)),
    ]
}

struct Asked {
    id: RequestId,
    is_choice: bool,
    needs: usize,
    /// Humans and their picks, oldest first.
    votes: Vec<(usize, usize)>,
    /// The pick that settled it, and how many backed that.
    outcome: Option<(usize, usize)>,
}

struct Run<'a> {
    services: &'a Arc<Services>,
    operator: Principal,
    project: ProjectId,
    group: String,
    people: Vec<PersonId>,
    /// The human behind each account that still works. Humans are numbered by their first account.
    humans: BTreeMap<usize, usize>,
    approvers: Option<BTreeSet<usize>>,
    quorum: (u32, bool),
    requests: Vec<Asked>,
}

impl<'a> Run<'a> {
    async fn start(services: &'a Arc<Services>) -> Self {
        let group = PersonId::generate().to_string();
        let name = group.clone();
        let workspace = transact!(services.db, |tx| {
            let first = people::insert(tx, "0").await?;
            workspaces::insert(tx, &name, first, &Actor::operator()).await
        });
        let workspace = workspace.unwrap();
        let operator = Principal::operator(services, workspace).await.unwrap();
        let project = operator.create_project("p").await.unwrap().id;
        let humans = (0..ACCOUNTS).zip(0..).collect();
        let (people, requests) = (Vec::new(), Vec::new());
        let mut run = Self {
            services,
            operator,
            project,
            group,
            people,
            humans,
            approvers: None,
            quorum: (1, false),
            requests,
        };
        for account in 0..ACCOUNTS {
            for channel in CHATS {
                let code = run.operator.link_code_for(&account.to_string()).await.unwrap();
                services.deliveries.link_chat(run.origin(account, channel), &code).await.unwrap();
            }
            let person = services.directory.member_named(workspace, &account.to_string()).await.unwrap().id;
            let sign_in = sql!("UPDATE dp_people SET email = id, password_hash = '' WHERE id = $1", person);
            if account % 2 == 1 {
                transact!(services.db, |tx| Ok(sign_in.run(tx).await?)).unwrap();
            }
            run.people.push(person);
        }
        run
    }

    fn origin(&self, account: usize, channel: &'static str) -> Origin {
        let (address, sender) = (self.group.clone(), Some(account.to_string()));
        Origin {
            channel,
            address,
            thread: String::new(),
            title: "Group".into(),
            is_private: false,
            sender,
            language: None,
        }
    }

    fn may_answer(&self, human: usize) -> bool {
        self.humans.values().any(|known| *known == human)
            && self.approvers.as_ref().is_none_or(|only| only.contains(&human))
    }

    async fn change_rules(&self, change: impl FnOnce(&mut Rules) + Send + 'static) {
        self.operator.change_rules(self.project, change, None).await.unwrap();
    }

    async fn apply(&mut self, step: Step) {
        let operator = self.operator.clone();
        match step {
            Step::Ask { is_choice } => self.ask(is_choice).await,
            Step::Answer { account, channel, request, pick } => {
                self.answer(account, channel, request, pick).await
            }
            Step::Merge(from, into) => {
                let (Some(&from), Some(&into)) = (self.humans.get(&from), self.humans.get(&into)) else {
                    return;
                };
                if from == into || from == 0 {
                    return;
                }
                operator.merge(self.people[from], self.people[into]).await.unwrap();
                let renamed = |human: usize| if human == from { into } else { human };
                self.humans.values_mut().for_each(|human| *human = renamed(*human));
                self.approvers = self.approvers.take().map(|only| only.into_iter().map(renamed).collect());
                for request in
                    self.requests.iter_mut().filter(|request| request.votes.iter().any(|vote| vote.0 == from))
                {
                    let later = request.votes.extract_if(.., |vote| renamed(vote.0) == into).last();
                    request.votes.extend(later.map(|(_, pick)| (into, pick)));
                }
            }
            Step::Remove(account) => {
                let Some(&human) = self.humans.get(&account).filter(|human| **human != 0) else { return };
                operator.remove_member(self.people[human]).await.unwrap();
                self.humans.retain(|_, known| *known != human);
            }
            Step::SetRole(account, is_admin) => {
                // A role gives no right to answer and takes none, whether or not it can be set.
                let role = if is_admin { Role::Admin } else { Role::Approver };
                let _ = operator.set_role(self.people[account], role, None).await;
            }
            Step::SetApprovers(accounts) => {
                self.approvers = accounts.map(|only| {
                    only.iter().filter_map(|account| self.humans.get(account).copied()).collect()
                });
                let people = self
                    .approvers
                    .as_ref()
                    .map(|only| Approvers::only(only.iter().map(|human| self.people[*human])));
                self.change_rules(|rules| rules.approvers = people.unwrap_or_default()).await;
            }
            Step::SetQuorum(quorum, choices) => {
                self.quorum = (quorum, choices);
                self.change_rules(move |rules| {
                    (rules.policy.quorum, rules.policy.quorum_choices) = (quorum, choices)
                })
                .await;
            }
        }
        let allowed: Vec<_> = (0..ACCOUNTS).filter(|human| self.may_answer(*human)).collect();
        self.requests.iter_mut().for_each(|request| request.votes.retain(|vote| allowed.contains(&vote.0)));
    }

    async fn ask(&mut self, is_choice: bool) {
        let mut question =
            Question::new(if is_choice { QuestionKind::Choice } else { QuestionKind::Confirmation }, "Go?");
        question.choices =
            ["0", "1", "2"].into_iter().filter(|_| is_choice).map(|id| Choice::new(id, id)).collect();
        let id = self
            .services
            .requests
            .create(Draft::question(&self.services.files, self.project.into(), question).await.unwrap())
            .await
            .unwrap()
            .request_id;
        let needs = if is_choice && !self.quorum.1 { 1 } else { self.quorum.0 as usize };
        self.requests.push(Asked { id, is_choice, needs, votes: Vec::new(), outcome: None });
    }

    async fn answer(&mut self, account: usize, channel: usize, age: usize, pick: usize) {
        let index = self.requests.len().saturating_sub(age + 1);
        let (id, is_choice) = (self.requests[index].id, self.requests[index].is_choice);
        let (pick, reply) = match pick {
            _ if is_choice => (pick, Reply::Choose(pick.to_string())),
            2 => (2, Reply::Reject(None)),
            _ => (0, Reply::Approve(None)),
        };
        let human = self.humans.get(&account).copied();
        let _ = match CHATS.get(channel) {
            None => {
                self.services
                    .requests
                    .answer(Given {
                        id,
                        person: self.people[human.unwrap_or(account)],
                        channel: "web",
                        reply,
                        seen: None,
                    })
                    .await
            }
            Some(channel) => {
                let code =
                    sql!("SELECT code FROM dp_outbox WHERE request_id = $1 AND channel = $2", id, channel);
                let code = code.one(&mut self.services.db.read().await.unwrap(), "code").await.unwrap();
                self.services
                    .requests
                    .answer_in_chat(self.origin(account, channel), code, ChatReply::Plain(reply), None)
                    .await
            }
        };
        let Some(human) = human.filter(|human| self.may_answer(*human)) else { return };
        let request = &mut self.requests[index];
        if request.outcome.is_some() || request.votes.contains(&(human, pick)) {
            return;
        }
        request.votes.retain(|vote| vote.0 != human);
        request.votes.push((human, pick));
        let backers = request.votes.iter().filter(|vote| vote.1 == pick).count();
        request.outcome = (backers >= request.needs || (!is_choice && pick == 2)).then_some((pick, backers));
    }

    /// Returns how many requests a quorum has settled.
    async fn compare(&self) -> Result<usize, TestCaseError> {
        let mut by_quorum = 0;
        for asked in &self.requests {
            let request = self.services.requests.record(asked.id).await.unwrap().into_request();
            let Some((pick, backers)) = asked.outcome else {
                let leading =
                    (0..3).map(|pick| asked.votes.iter().filter(|vote| vote.1 == pick).count()).max();
                prop_assert_eq!(request.status, Status::Pending);
                prop_assert_eq!(
                    request.quorum.map_or(0, |quorum| quorum.received as usize),
                    leading.unwrap()
                );
                continue;
            };
            prop_assert_eq!(request.is_approved(), !asked.is_choice && pick == 0);
            let answer = request.answer.ok_or(TestCaseError::fail("still pending"))?;
            prop_assert_eq!(answer.choice_id, asked.is_choice.then(|| pick.to_string()));
            if asked.needs > 1 && answer.approved != Some(false) {
                prop_assert_eq!(
                    answer.approvers.iter().map(|by| &by.name).collect::<BTreeSet<_>>().len(),
                    backers
                );
                by_quorum += 1;
            }
        }
        Ok(by_quorum)
    }
}

#[test]
fn only_enough_different_people_who_may_all_still_answer_settle_a_request() {
    let (runtime, database) = (tokio::runtime::Runtime::new().unwrap(), Database::for_tests());
    let settings = Settings { database_url: Some(database.url()), ..Settings::default() };
    let services = runtime.block_on(Services::open(&settings)).unwrap();
    let by_quorum = std::cell::Cell::new(0);
    let histories = (2..4u32, prop::collection::vec(step(), 20..40));
    let outcome = TestRunner::new(testkit::seeded(48)).run(&histories, |(quorum, steps)| {
        runtime.block_on(async {
            let (mut run, mut settled) = (Run::start(&services).await, 0);
            for step in
                [Step::SetQuorum(quorum, true), Step::Ask { is_choice: false }].into_iter().chain(steps)
            {
                run.apply(step).await;
                settled = run.compare().await?;
            }
            by_quorum.set(by_quorum.get() + settled);
            Ok(())
        })
    });
    outcome.unwrap();
    assert!(
        by_quorum.get() >= 20,
        "only {} quorums were reached, so the histories prove little",
        by_quorum.get()
    );
}
