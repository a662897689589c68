//! One human is one person: names, invitations and merges.

use serde_json::json;
use testkit::{Browser, PASSWORD, PageReply, assert_has, assert_says, text};

use super::Team;

async fn accept(team: &Team, token: &str, name: &str, email: &str) -> (Browser, PageReply) {
    let mut guest = Browser::new(&team.server.url);
    let page = guest
        .post("/invite", &[("token", token), ("name", name), ("email", email), ("password", PASSWORD)])
        .await;
    guest.get("/inbox").await;
    (guest, page)
}

async fn invitation(team: &Team, options: &str) -> String {
    text(&team.world.operate(&format!("person invite {options}")).await["token"]).to_owned()
}

#[tokio::test]
async fn a_name_is_taken_in_any_spelling_and_the_invitation_stays_good() {
    let team = Team::start().await;
    team.world.operate("chat link --person 'Änn Straße'").await;
    let token = invitation(&team, "").await;
    for name in ["Änn Straße", "ÄNN STRASSE", "a\u{308}nn  straße", "Änn\u{200b} Straße", "olga"] {
        let (_, refused) = accept(&team, &token, name, "ann@example.com").await;
        assert!(refused.status == 409 && refused.body.contains("Someone named"), "{name}: {refused:?}");
    }
    team.world.operate("chat link --person 'änn strasse'").await;
    team.world.run("decisionping person set Olga --name 'ÄNN STRASSE'").await.fails_with("Someone named");
    assert_eq!(accept(&team, &token, "Anna", "anna@example.com").await.1.status, 303);

    let token = invitation(&team, "--person 'änn straße' --role admin").await;
    assert_eq!(accept(&team, &token, "Anna", "ann@example.com").await.1.status, 409);
    accept(&team, &token, "", "ann@example.com").await;
    let ann = json!({"name": "Änn Straße", "email": "ann@example.com", "role": "admin"});
    assert_has(&team.world.operate("person list").await, json!([{}, ann, {"name": "Anna"}]));
}

#[tokio::test]
async fn twins_are_pointed_out_and_merge_into_one_vote_with_both_ways_in() {
    let (team, bot) = Team::with_telegram().await;
    let mut owner = team.server.owner().await;
    bot.link(&team.world, 2, 2, "--person Ann").await;
    let mut on_the_web = owner.invite("admin", "twin").await;
    team.world.database.execute("UPDATE dp_people SET name = 'ann' WHERE name = 'twin'").await;
    assert_says(owner.get("/people").await.body, "2 people are named Ann");
    assert_says(team.world.run("doctor decisionping").await.stdout, "person merge");
    team.world.run("decisionping person remove ANN").await.fails_with("Several people");

    team.world
        .operate("project set default --quorum 3 --approver twin@example.com --approver Ann --approver Olga")
        .await;
    let id = team.agent.ask("Go?", json!({})).await;
    on_the_web.answer(&id, &[("decision", "approve"), ("text", "after lunch")]).await;
    let message = bot.message(2, "Go?").await;
    assert_says(bot.press(&message, 2, "Approve").await, "2 of 3");
    let merged = team.world.operate("person merge twin@example.com Ann").await;
    assert_has(&merged, json!({"name": "Ann", "email": "twin@example.com", "role": "admin"}));
    bot.edited(&message, "1 of 3 approvals: Ann\nAnn: “after lunch”").await;
    assert_says(on_the_web.answer(&id, &[("decision", "approve")]).await.body, "approved already");
    assert_says(bot.press(&message, 2, "Approve").await, "approved already");

    team.world.operate("person remove Ann").await;
    assert_says(bot.press(&message, 2, "Approve").await, "no such request");
    assert_eq!(on_the_web.get("/inbox").await.location(), "/login");
}

#[tokio::test]
async fn an_admin_merges_only_those_below_them() {
    let team = Team::start().await;
    let mut admin = team.server.owner().await.invite("admin", "Ad").await;
    team.world.operate("chat link --person Bo").await;
    let (olga, ad, bo) =
        (team.person_id("Olga").await, team.person_id("Ad").await, team.person_id("Bo").await);
    for (from, into, status) in
        [(&ad, &olga, 403), (&olga, &ad, 403), (&bo, &olga, 403), (&bo, &bo, 400), (&bo, &ad, 303)]
    {
        assert_eq!(admin.post("/people/merge", &[("from", from), ("into", into)]).await.status, status);
    }
    assert_has(
        &team.world.operate("person list").await,
        json!([{"role": "owner"}, {"name": "Ad", "role": "admin"}]),
    );
}

#[tokio::test]
async fn an_invitation_says_what_it_is_and_promotes_a_member() {
    let team = Team::start().await;
    let mut owner = team.server.owner().await;
    owner.invite("approver", "Bo").await;
    let link = owner.post("/people/invite", &[("role", "admin")]).await.secret();
    let page = Browser::new(&link).get("").await.body;
    assert_says(page, "Olga invites you to the workspace default, as an admin");
    let (mut bo, _) = accept(&team, link.rsplit('=').next().unwrap(), "", "bo@example.com").await;
    assert_eq!(bo.get("/people").await.status, 200);

    let token = invitation(&team, "").await;
    assert_says(accept(&team, &token, "", "bo@example.com").await.1.body, "still unused");
    assert_eq!(team.world.operate("person set Bo --role approver").await["role"], "approver");
    assert_eq!(bo.get("/people").await.status, 403);
    team.world.run("decisionping person invite --role owner").await.fails_with("cannot");
}

#[tokio::test]
async fn someone_in_two_workspaces_is_one_person_and_leaves_one_at_a_time() {
    let team = Team::start().await;
    team.server.owner().await.invite("approver", "Bo").await;
    team.world.operate("workspace create other").await;
    team.world.operate("chat link --workspace other --person Bo").await;
    let ordinary = invitation(&team, "--workspace other").await;
    assert_eq!(accept(&team, &ordinary, "", "bo@example.com").await.1.status, 409);
    let personal = invitation(&team, "--workspace other --person Bo").await;
    let (mut bo, _) = accept(&team, &personal, "", "bo@example.com").await;
    assert_has(
        &team.world.operate("person list --workspace other").await,
        json!([{}, {"email": "bo@example.com"}]),
    );

    team.world.operate("person remove Bo --workspace other").await;
    assert_says(bo.get("/inbox").await.body, "<summary>default</summary>");
}
