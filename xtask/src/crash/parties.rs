//! Who acts during the havoc. Each notes an intention before acting, and an acknowledgement after.

use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::telegram::Message;
use testkit::{Api, Browser, text};

use super::checker::{Asked, Reply};
use super::{PEOPLE, PROJECTS, Scene, pause};

const MAX_UNREAD: usize = 5;
const PATIENCE: Duration = Duration::from_secs(10);

/// The reply of any replica, if it is a success.
async fn post(apis: &[Api], path: &str, body: &Value, dice: &mut StdRng) -> Option<Value> {
    let response =
        apis.choose(dice)?.request(Method::POST, path).json(body).timeout(PATIENCE).send().await.ok()?;
    response.error_for_status().ok()?.json().await.ok()
}

/// One of the newest requests, so that parties race for it.
fn recent(scene: &Scene, dice: &mut StdRng) -> Option<Asked> {
    scene.history.read(|history| history.asked.iter().rev().nth(dice.random_range(0..12)).cloned())
}

pub async fn agent(scene: &Scene, project: usize, mut dice: StdRng) {
    let apis = scene.apis(project);
    for number in 0.. {
        scene.is_congested.when(|is_congested| (!is_congested).then_some(())).await;
        let title = format!("Question {project}-{number}?");
        let question = json!({"kind": "confirmation", "title": title, "externalId": title, "expiresInSeconds": dice.random_bool(0.2).then_some(1)});
        let request = loop {
            pause(&mut dice, 150).await;
            if let Some(request) = post(&apis, "/api/v1/requests", &question, &mut dice).await {
                break request;
            }
        };
        let asked = Asked { id: text(&request["requestId"]).into(), title, quorum: PROJECTS[project].1 };
        scene.history.update(|history| history.asked.push(asked));
        if let Some(Asked { id, .. }) = recent(scene, &mut dice)
            .filter(|asked| asked.quorum == PROJECTS[project].1 && dice.random_bool(0.4))
        {
            scene.history.update(|history| history.withdrawn.insert(id.clone()));
            let cancelled =
                post(&apis, &format!("/api/v1/requests/{id}/cancel"), &json!({}), &mut dice).await;
            scene.history.update(|history| history.outcomes.extend(cancelled));
        }
    }
}

/// Two of these race for the same gates.
pub async fn gate_user(scene: &Scene, mut dice: StdRng) {
    let apis = scene.apis(0);
    loop {
        pause(&mut dice, 100).await;
        let title = format!("Gate {}?", scene.history.read(|history| history.asked.len() / 15));
        let Some(gate) =
            post(&apis, "/api/v1/gates", &json!({"fingerprint": title, "title": title}), &mut dice).await
        else {
            continue;
        };
        let id = text(&gate["requestId"]).to_owned();
        scene.history.update(|history| {
            history.grants.extend((gate["state"] == "granted").then(|| id.clone()));
            if history.asked.iter().all(|asked| asked.id != id) {
                history.asked.push(Asked { id, title, quorum: 1 });
            }
        });
    }
}

pub async fn in_chat(scene: &Scene, (person, user): (&'static str, i64), mut dice: StdRng) {
    loop {
        // A batch of updates starts over after each kill, so one that is too long would never end.
        scene.bot.state.when(|state| (state.updates.len() < MAX_UNREAD).then_some(())).await;
        pause(&mut dice, 200).await;
        // One of the newest in the chat, which may be well behind the agents.
        let is_open = |message: &&Message| {
            message.chat == user && !message.buttons.is_empty() && message.text.contains("Question")
        };
        let message = scene
            .bot
            .state
            .read(|state| state.messages.iter().rev().filter(is_open).nth(dice.random_range(0..6)).cloned());
        let Some(message) = &message else { continue };
        let asked = scene
            .history
            .read(|history| history.asked.iter().rfind(|asked| message.text.contains(&asked.title)).cloned());
        let Some(asked) = asked else { continue };
        let approves = dice.random_bool(0.8);
        let press =
            scene.bot.send_press(message, user, message.data(if approves { "Approve" } else { "Reject" }));
        scene.history.update(|history| {
            history.replies.push(Reply {
                request: asked.id,
                person,
                approves,
                press: Some(press),
                acknowledged: false,
            })
        });
    }
}

pub async fn on_the_web(scene: &Scene, mut browser: Browser, mut dice: StdRng) {
    loop {
        pause(&mut dice, 200).await;
        let Some(Asked { id, .. }) = recent(scene, &mut dice) else { continue };
        let approves = dice.random_bool(0.7);
        browser.url = scene.urls.choose(&mut dice).unwrap().clone();
        let form = browser.form(
            &format!("/requests/{id}/answer"),
            &[("decision", if approves { "approve" } else { "reject" })],
        );
        let index = scene.history.update(|history| {
            history.replies.push(Reply {
                request: id,
                person: PEOPLE[0].0,
                approves,
                press: None,
                acknowledged: false,
            });
            history.replies.len() - 1
        });
        let counted = form.timeout(PATIENCE).send().await.is_ok_and(|response| {
            response
                .headers()
                .get("location")
                .is_some_and(|onward| onward.as_bytes().starts_with(b"/inbox?answered="))
        });
        scene.history.update(|history| history.replies[index].acknowledged = counted);
    }
}
