//! Values that come with an approval.

use serde_json::{Value, json};
use testkit::{assert_has, assert_says};

use super::Team;
use super::{APPROVE, OWNERS_CHAT};

pub fn form() -> Value {
    json!({"fields": [
        {"id": "replicas", "label": "Replicas", "type": "number", "default": "50", "required": true},
        {"id": "region", "label": "Region", "type": "select", "options": ["eu", "us"], "default": "eu"},
        {"id": "canary", "label": "Canary", "type": "boolean", "default": "true"},
        {"id": "note", "label": "Note", "type": "text"},
    ]})
}

#[tokio::test]
async fn an_approval_has_typed_values_and_a_rejection_none() {
    let team = Team::start().await;
    let mut owner = team.server.owner().await;
    let id = team.agent.ask("Scale?", form()).await;
    owner.answer(&id, APPROVE).await;
    let settled = team.agent.settled(&id).await;
    assert_eq!(settled["answer"]["values"], json!({"replicas": 50, "region": "eu", "canary": true}));
    assert_says(&settled["next"], "answer.values");

    let id = team.agent.ask("Scale?", form()).await;
    for (change, cause) in [
        ("replicas=five", "a number"),
        ("replicas=", "needs a value"),
        ("region=asia", "one of: eu, us"),
        ("canary=maybe", "yes or no"),
        ("replica=5", "no field"),
    ] {
        team.world
            .run(&format!("decisionping answer {id} --approve --set note=x --set {change}"))
            .await
            .fails_with(cause);
    }
    let changes = "--set replicas=5 --set canary=no --set note=007 --set region=";
    let answered = team.world.operate(&format!("answer {id} --approve {changes}")).await;
    assert_eq!(answered["answer"]["values"], json!({"replicas": 5, "canary": false, "note": "007"}));
    assert_says(owner.get(&format!("/requests/{id}")).await.body, "5 (changed from 50)");

    let id = team
        .agent
        .ask("Scale?", json!({"fields": [{"id": "n", "label": "Count", "type": "number", "required": true}]}))
        .await;
    assert_says(owner.answer(&id, APPROVE).await.body, "Count (n): needs a value");
    owner.answer(&id, &[("decision", "reject"), ("value.n", "not a number")]).await;
    assert_has(&team.agent.settled(&id).await["answer"], json!({"approved": false, "values": null}));
}

#[tokio::test]
async fn a_bad_field_is_named() {
    let team = Team::start().await;
    for (mut field, cause) in [
        (json!({"type": "number", "default": "many"}), "fields.4.default"),
        (json!({"type": "select"}), "fields.4.options"),
        (json!({"type": "select", "options": ["a"], "default": "b"}), "fields.4.default"),
        (json!({"type": "text", "options": ["a"]}), "fields.4.options"),
        (json!({"type": "select", "options": ["a", "a\u{200b}"]}), "fields.4.options"),
        (json!({"type": "text", "default": "a\u{202e}b"}), "hidden"),
        (json!({"type": "text", "id": "Note"}), "fields.4.id"),
        (json!({"type": "text", "id": "a=b"}), "fields.4.id"),
        (json!({"type": "date"}), "type"),
    ] {
        field.as_object_mut().unwrap().entry("id").or_insert("x".into());
        field["label"] = "X".into();
        let mut question = form();
        question["fields"].as_array_mut().unwrap().push(field);
        assert_says(&team.try_ask(question).await.1["message"], cause);
    }
    assert_says(
        &team.try_ask(json!({"kind": "text", "fields": form()["fields"]})).await.1["message"],
        "only a confirmation",
    );
}

#[tokio::test]
async fn an_edit_voids_the_approvals_and_nobody_approves_it_unseen() {
    let (team, bot) = Team::with_telegram().await;
    let mut ann = team.server.owner().await.invite("approver", "Ann").await;
    team.world.operate("project set default --quorum 2").await;
    let id = team.agent.ask("Scale?", form()).await;
    let stale = bot.message(OWNERS_CHAT, "Replicas (replicas): 50").await;
    let stale_page = ann.get(&format!("/requests/{id}")).await.form("/answer");
    bot.press(&stale, 1, "Approve").await;

    assert_eq!(
        ann.answer(&id, &[("decision", "approve"), ("value.replicas", "5"), ("revision", "0")]).await.status,
        303
    );
    assert_has(&team.agent.request_now(&id).await, json!({"status": "pending", "quorum": {"received": 1}}));
    assert_says(bot.press(&stale, 1, "Approve").await, "Not approved");
    assert_says(
        bot.converse(OWNERS_CHAT, 1, &format!("/approve {}", stale.reference())).await,
        "Not approved",
    );
    team.world.run(&format!("decisionping answer {id} --approve")).await.fails_with("5 (changed from 50)");

    bot.reply(&stale, 1, "Region = US");
    let changed = bot.edited(&stale, "us (changed from eu)").await;
    assert_says(&changed.text, "0 of 2 approvals");
    // Olga has made the last change, but has still not seen the one before it.
    assert_says(bot.press(&stale, 1, "Approve").await, "Not approved");
    assert_says(bot.press(&changed, 1, "Approve").await, "1 of 2");
    assert_eq!(ann.submit(&format!("/requests/{id}/answer"), &stale_page, APPROVE).await.status, 409);
    assert_eq!(
        ann.answer(&id, &[("decision", "approve"), ("value.replicas", "5"), ("revision", "1")]).await.status,
        409
    );
    assert_eq!(team.agent.request_now(&id).await["status"], "pending");

    let page = ann.get(&format!("/requests/{id}")).await;
    assert_says(&page.body, "Olga had approved other values");
    ann.submit(&format!("/requests/{id}/answer"), &page.form("/answer"), APPROVE).await;
    let answer =
        json!({"values": {"replicas": 5, "region": "us"}, "approvers": [{"name": "Olga"}, {"name": "Ann"}]});
    assert_has(&team.agent.settled(&id).await["answer"], answer);
}

#[tokio::test]
async fn in_telegram_a_reply_changes_values_and_approves_nothing() {
    let (team, bot) = Team::with_telegram().await;
    let asking = team.world.start(
        "decisionping ask Scale? --field replicas:number=50 --field tag=1.10 --field env:dev,prod --json",
    );
    let card = bot.message(OWNERS_CHAT, "env: (needs a value)").await;
    assert_says(bot.press(&card, 1, "Approve").await, "env: needs a value");
    for (reply, response) in [
        ("5, not 50", "Nothing was changed"),
        ("env=prod\nreplicas=lots", "must be a number"),
        ("replicas=5\nenv=Prod", "Not approved yet"),
    ] {
        bot.reply(&card, 1, reply);
        bot.message(OWNERS_CHAT, response).await;
    }
    assert_eq!(bot.press(&card, 1, "Approve").await, "Approved by Olga");
    assert_eq!(
        asking.finish().await.exits(0).json()["answer"]["values"],
        json!({"replicas": 5, "tag": "1.10", "env": "prod"})
    );
    assert_says(bot.edited(&card, "Approved by").await.text, "replicas: 5 (changed from 50)");
}

#[tokio::test]
async fn a_typed_approval_never_covers_values_that_its_person_did_not_mean() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, 2, 2, "--person Bo").await;
    let id = team.agent.ask("Scale?", form()).await;
    let card = bot.message(2, "Scale?").await;
    let say = async |text: String| bot.converse(2, 2, &text).await;
    assert_says(
        say(format!("/approve {} replicas=5\nthanks", card.reference())).await,
        "Nothing was changed or approved",
    );
    assert_says(say(format!("/approve {} replicas=5", card.reference())).await, "Not approved yet");
    team.world.operate(&format!("answer {id} --set replicas=500")).await;
    bot.reply(&bot.edited(&card, "500 (changed").await, 2, "/approve");
    bot.message(2, "Not approved: the values have been changed").await;
    say(format!("/set {} replicas=50", card.reference())).await;
    team.world
        .run(&format!("decisionping answer {id} --approve"))
        .await
        .fails_with("Replicas (replicas): 50");

    let command = format!("restart {} && delete prod", "web ".repeat(490));
    let long = team.agent.ask("Run?", json!({"fields": [{"id": "c", "label": "Command", "type": "text", "default": command}], "message": "m".repeat(1000)})).await;
    let card = bot.message(2, "Run?").await;
    assert!(card.buttons.iter().all(|(label, _)| label != "Approve"));
    let listed = say(format!("/approve {}", card.reference())).await;
    assert_says(&listed, "delete prod");
    for id in [&id, &long] {
        assert_eq!(team.agent.request_now(id).await["status"], "pending");
    }
    assert_eq!(say(listed.rsplit_once("send ").unwrap().1.into()).await, "Approved by Bo");
}
