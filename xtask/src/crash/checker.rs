//! Comparing what the parties did and were told with what the database holds.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use testkit::text;

use super::{PEOPLE, Scene};

#[derive(Clone, Default)]
pub struct History {
    pub asked: Vec<Asked>,
    pub replies: Vec<Reply>,
    /// Requests that an agent tried to cancel.
    pub withdrawn: HashSet<String>,
    /// Settled requests, as someone was shown them.
    pub outcomes: Vec<Value>,
    pub grants: Vec<String>,
}

#[derive(Clone)]
pub struct Asked {
    pub id: String,
    pub title: String,
    pub quorum: usize,
}

#[derive(Clone)]
pub struct Reply {
    pub request: String,
    pub person: &'static str,
    pub approves: bool,
    /// The chat's query, whose alert is the acknowledgement.
    pub press: Option<String>,
    pub acknowledged: bool,
}

struct Stored {
    title: String,
    status: String,
    answer: Value,
    /// Whose approval counted, towards a quorum or alone.
    approvers: HashSet<String>,
    settlements: u32,
    is_late: bool,
}

async fn stored(scene: &Scene) -> HashMap<String, Stored> {
    let query = "SELECT id || '|' || title || '|' || status || '|' || COALESCE(answer, 'null') || '|' || approvals || '|'
        || (SELECT COUNT(*) FROM dp_events e WHERE e.request_id = r.id AND action IN ('answered', 'expired', 'cancelled'))
        || '|' || CASE WHEN resolved_at > expires_at THEN 'late' ELSE '' END FROM dp_requests r";
    let row = |line: &String| {
        let cells: Vec<_> = line.split('|').collect();
        let [answer, approvals] =
            [cells[3], cells[4]].map(|json| serde_json::from_str::<Value>(json).unwrap());
        let approvers =
            approvals.as_array().unwrap().iter().chain((answer["approved"] == true).then_some(&answer));
        let approvers = approvers.map(|approval| text(&approval["by"]["name"]).to_owned()).collect();
        let (title, status, settlements) = (cells[1].into(), cells[2].into(), cells[5].parse().unwrap());
        (
            cells[0].to_owned(),
            Stored { title, status, answer, approvers, settlements, is_late: cells[6] == "late" },
        )
    };
    scene.world.database.column(query).await.iter().map(row).collect()
}

/// With what the chat and the webhook receiver were told.
fn history(scene: &Scene) -> (History, HashSet<String>) {
    let (mut history, alerts) =
        (scene.history.read(Clone::clone), scene.bot.state.read(|state| state.alerts.clone()));
    for reply in &mut history.replies {
        let alert = reply.press.as_ref().and_then(|press| alerts.get(press));
        reply.acknowledged |= alert.is_some_and(|alert| {
            ["Approved", "Rejected", "Your approval is counted"].iter().any(|word| alert.starts_with(word))
        });
    }
    let posted = |(_, body): &(_, String)| Some(serde_json::from_str::<Value>(body).ok()?["data"].take());
    let webhooks: Vec<_> = scene.receiver.state.read(|state| state.posts.iter().filter_map(posted).collect());
    let announced = webhooks.iter().map(|request| text(&request["requestId"]).to_owned()).collect();
    history.outcomes.extend(webhooks);
    (history, announced)
}

pub async fn faults(scene: &Scene) -> Vec<String> {
    let (stored, (history, announced)) = (stored(scene).await, history(scene));
    let mut faults = Vec::new();
    let mut demand =
        |holds: bool, fault: &str, id: &str| faults.extend((!holds).then(|| format!("{fault}: {id}")));
    let mut titles = HashSet::new();
    for (id, row) in stored.iter().filter(|(_, row)| row.title.starts_with("Question")) {
        demand(titles.insert(&row.title), "stored twice", id);
    }
    for Asked { id, title, quorum } in &history.asked {
        let Some(row) = stored.get(id).filter(|row| row.title == *title) else {
            demand(false, "lost request", id);
            continue;
        };
        let replies: Vec<_> = history.replies.iter().filter(|reply| reply.request == *id).collect();
        let said = |person: &str, approves| {
            replies.iter().any(|reply| reply.person == person && reply.approves == approves)
        };
        let rejecter = row.answer["by"]["name"].as_str().filter(|_| row.answer["approved"] == false);
        let has_quorum = row.answer["approved"] != true || row.approvers.len() >= *quorum;
        demand(
            has_quorum && row.approvers.iter().all(|person| said(person, true)),
            "consent that nobody gave",
            id,
        );
        demand(rejecter.is_none_or(|person| said(person, false)), "a rejection that nobody gave", id);
        demand(
            row.status != "cancelled" || history.withdrawn.contains(id),
            "a cancellation that nobody asked for",
            id,
        );
        demand(row.status != "answered" || !row.is_late, "answered after expiry", id);
        demand(row.settlements == u32::from(row.status != "pending"), "not one outcome", id);
        for reply in replies.iter().filter(|reply| reply.acknowledged) {
            demand(
                if reply.approves {
                    row.approvers.contains(reply.person)
                } else {
                    rejecter == Some(reply.person)
                },
                "lost answer",
                id,
            );
        }
        let grants = history.grants.iter().filter(|granted| *granted == id).count();
        demand(
            grants <= usize::from(row.answer["approved"] == true),
            "granted without an unused approval",
            id,
        );
        if row.status == "pending" {
            let copies = scene.bot.messages_with(title);
            demand(
                PEOPLE.iter().all(|(_, chat)| {
                    copies.iter().any(|copy| copy.chat == *chat && !copy.buttons.is_empty())
                }),
                "not delivered",
                id,
            );
        } else {
            demand(announced.contains(id), "no webhook", id);
        }
    }
    for shown in &history.outcomes {
        let id = text(&shown["requestId"]);
        demand(
            stored.get(id).is_some_and(|row| shown["status"] == row.status && shown["answer"] == row.answer),
            "outcome changed",
            id,
        );
    }
    faults
}

/// What happened. A run in which some kind of thing never did has shown nothing about it, and fails.
pub async fn tally(scene: &Scene) -> Result<String> {
    let (stored, (history, announced)) = (stored(scene).await, history(scene));
    let with_status = |status| stored.values().filter(|row| row.status == status).count();
    let acknowledged = |in_chat| {
        history.replies.iter().filter(|reply| reply.acknowledged && reply.press.is_some() == in_chat).count()
    };
    let counts = [
        (history.asked.len(), "asked"),
        (with_status("answered"), "answered"),
        (with_status("expired"), "expired"),
        (with_status("cancelled"), "cancelled"),
        (with_status("pending"), "pending"),
        (acknowledged(false), "answers acknowledged on the web"),
        (acknowledged(true), "in chats"),
        (announced.len(), "webhooks"),
    ];
    let rarer = [
        (stored.values().filter(|row| row.approvers.len() > 1).count(), "quorums met"),
        (history.grants.len(), "gates granted"),
    ];
    let tally = counts
        .iter()
        .chain(&rarer)
        .map(|(count, what)| format!("{count} {what}"))
        .collect::<Vec<_>>()
        .join(", ");
    ensure!(counts.iter().all(|(count, _)| *count > 0), "too little happened: {tally}");
    Ok(tally)
}

/// Damages the database in several ways, each of which the checker must name. The servers must be gone.
pub async fn catches_planted_faults(scene: &Scene) -> Result<usize> {
    let database = &scene.world.database;
    let forged = json!({"approved": true, "by": {"name": "Nobody", "channel": "web"}});
    let planted = [
        ("pending", "DELETE FROM dp_requests".to_owned(), "lost request"),
        (
            "expired",
            format!("UPDATE dp_requests SET status = 'answered', answer = '{forged}'"),
            "consent that nobody gave",
        ),
        ("cancelled", "UPDATE dp_requests SET status = 'expired'".into(), "outcome changed"),
        (
            "answered",
            "UPDATE dp_requests SET status = 'pending', answer = NULL, approvals = '[]'".into(),
            "lost answer",
        ),
    ];
    for (status, damage, fault) in &planted {
        database.execute(&format!("{damage} WHERE status = '{status}'")).await;
        ensure!(
            faults(scene).await.iter().any(|found| found.starts_with(fault)),
            "the checker missed: {fault}"
        );
    }
    scene.bot.state.update(|state| state.messages.clear());
    ensure!(
        faults(scene).await.iter().any(|found| found.starts_with("not delivered")),
        "the checker missed undelivered requests"
    );
    Ok(planted.len() + 1)
}
