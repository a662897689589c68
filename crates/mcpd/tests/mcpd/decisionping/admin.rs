//! The admin app.

use futures::future::join_all;
use serde_json::{Value, json};
use testkit::{Browser, OWNER, PASSWORD, assert_has, assert_says, eventually};

use super::{GROUP, Team};

#[tokio::test]
async fn cookies_are_guarded_and_sign_in_leads_nowhere_else() {
    for (public_url, is_secure) in [("", false), ("https://dp.example.com", true)] {
        let team = Team::in_world(crate::world().with("MCPD_HTTP__PUBLIC_URL", public_url)).await;
        let next = if is_secure { "//evil.example" } else { "/history?q=a" };
        let page = Browser::new(&team.server.url)
            .post("/login", &[("email", OWNER), ("password", PASSWORD), ("next", next)])
            .await;
        let cookie = page.headers["set-cookie"].to_str().unwrap();
        assert!(
            cookie.contains("; HttpOnly; SameSite=Lax") && cookie.contains("; Secure") == is_secure,
            "{cookie}"
        );
        assert_eq!(page.location(), if is_secure { "/inbox" } else { next });
    }
}

#[tokio::test]
async fn sign_in_is_limited_and_says_the_same_of_any_address() {
    let team = Team::start().await;
    let mut outcomes = Vec::new();
    for email in [OWNER, "nobody@example.com"] {
        let attempt = async || {
            Browser::new(&team.server.url)
                .post("/login", &[("email", email), ("password", "a wrong guess")])
                .await
        };
        let mut pages: Vec<_> = join_all((0..12).map(|_| attempt()))
            .await
            .into_iter()
            .map(|p| (p.status, p.body.replace(email, "")))
            .collect();
        pages.sort();
        pages.dedup();
        assert_eq!(pages.iter().map(|(status, _)| *status).collect::<Vec<_>>(), [401, 429]);
        outcomes.push(pages);
    }
    assert_eq!(outcomes[0], outcomes[1]);
}

#[tokio::test]
async fn a_password_is_not_cut_at_72_bytes_and_changing_it_ends_other_sessions() {
    let team = Team::start().await;
    let (mut here, mut there, longest) =
        (team.server.owner().await, team.server.owner().await, "p".repeat(72));
    assert_eq!(
        here.post("/account/password", &[("current", "a wrong guess"), ("password", &longest)]).await.status,
        400
    );
    here.post("/account/password", &[("current", PASSWORD), ("password", &longest)]).await;
    assert_eq!((here.get("/inbox").await.status, there.get("/inbox").await.status), (200, 303));
    assert_eq!(
        there.post("/login", &[("email", OWNER), ("password", &format!("{longest}x"))]).await.status,
        401
    );
    Browser::signed_in(&team.server.url, OWNER, &longest).await;
}

#[tokio::test]
async fn removing_someone_ends_their_sessions_chats_and_invitations_at_once() {
    let (team, bot) = Team::with_telegram().await;
    let mut owner = team.server.owner().await;
    let mut admin = owner.invite("admin", "ad").await;
    for chat in [GROUP, 2] {
        bot.link(&team.world, chat, 2, "--person ad").await;
    }
    assert_eq!(admin.post("/people/invite", &[("role", "admin")]).await.status, 403);
    let invitation =
        admin.post("/people/invite", &[("role", "approver")]).await.secret().replace(&team.server.url, "");
    let people = team.world.operate("person list").await;
    let remove = |index: usize| format!("/people/{}/remove", testkit::text(&people[index]["id"]));
    assert_eq!(admin.post(&remove(0), &[]).await.status, 403);

    team.agent.ask("Still theirs?", json!({})).await;
    let message = bot.message(GROUP, "Still theirs?").await;
    owner.post(&remove(1), &[]).await;
    assert_eq!(admin.get("/inbox").await.location(), "/login");
    assert_eq!(
        admin.post("/login", &[("email", "ad@example.com"), ("password", PASSWORD)]).await.status,
        401
    );
    assert_eq!(admin.get(&invitation).await.status, 404);
    assert_says(bot.press(&message, 2, "Approve").await, "not linked");
    assert_has(&team.world.operate("chat list").await, json!([{"title": "User 1"}, {"title": "Group 100"}]));
}

#[tokio::test]
async fn an_invitation_works_once_and_can_give_a_chat_person_a_sign_in() {
    let team = Team::start().await;
    team.world.operate("chat link --person Bo").await;
    let bo = team.world.operate("person list").await[1]["id"].take();
    let link = team
        .server
        .owner()
        .await
        .post("/people/invite", &[("role", "approver"), ("person", testkit::text(&bo))])
        .await
        .secret();
    let join = async |email| {
        let form = [
            ("token", link.rsplit('=').next().unwrap()),
            ("email", email),
            ("password", "the password of Bo"),
        ];
        Browser::new(&team.server.url).post("/invite", &form).await.status
    };
    assert_eq!(
        [join(OWNER).await, join("bo@example.com").await, join("cy@example.com").await],
        [409, 303, 404]
    );
    assert_has(
        &team.world.operate("person list").await,
        json!([{}, {"id": bo, "name": "Bo", "email": "bo@example.com"}]),
    );
}

#[tokio::test]
async fn an_agents_text_stays_text_in_pages_and_exports() {
    let team = Team::start().await;
    let (markup, mut owner) = ("=1+1\"><script>alert(1)</script>", team.server.owner().await);
    let choices = json!([{"id": markup, "label": markup}, {"id": "b", "label": "B"}]);
    let more = json!({"kind": "choice", "message": markup, "choices": choices, "externalId": markup, "metadata": {markup: markup}});
    let id = team.agent.ask(markup, more).await;
    for path in ["/inbox", "/history", "/history?q=%22%3E%3Cscript%3Ealert", &format!("/requests/{id}")] {
        let page = owner.get(path).await.body;
        assert!(page.contains("alert(1)") && !page.contains("<script>alert"), "{path}");
    }
    owner.answer(&id, &[("choice", "0")]).await;
    let csv = owner.get("/history/export.csv").await.body;
    assert_eq!((csv.matches(",\"'=1+1\"\">").count(), csv.matches(",\"=1+1").count()), (5, 0), "{csv}");
    let exported: Value = serde_json::from_str(&owner.get("/history/export.json").await.body).unwrap();
    assert_has(&exported, json!([{"title": markup, "message": markup, "answer": {"choiceId": markup}}]));
}

#[tokio::test]
async fn history_is_filtered_paged_and_has_a_timeline() {
    let (team, bot) = Team::with_telegram().await;
    let id = team.agent.ask("ПРИВЕТ 100%", json!({})).await;
    team.delivery(&id, "sent").await;
    bot.press(&bot.message(1, "100%").await, 1, "Approve").await;
    join_all((0..230).map(|_| team.agent.ask("Filler 1000", json!({})))).await;
    let mut owner = team.server.owner().await;
    let rows = |page: &str| page.matches("<td><a href=\"/requests/").count();
    for (query, expected) in [
        ("", 50),
        ("q=привет", 1),
        ("q=100%25", 1),
        ("status=answered", 1),
        ("status=expired", 0),
        ("q=filler&status=answered", 0),
    ] {
        assert_eq!(rows(&owner.get(&format!("/history?{query}")).await.body), expected, "{query}");
    }
    let (mut page, mut seen) = (owner.get("/history").await, 50);
    while page.body.contains("rel=\"next\"") {
        page = owner.get(&page.between("rel=\"next\" href=\"", "&")).await;
        seen += rows(&page.body);
    }
    assert_eq!((seen, owner.get("/history/export.csv").await.body.lines().count()), (231, 232));
    let timeline = owner.get(&format!("/requests/{id}")).await.between("class=\"timeline\"", "</ol>");
    for event in ["Asked", "User 1 (telegram)", "Approved via telegram", "Olga"] {
        assert_says(&timeline, event);
    }
}

#[tokio::test]
async fn archiving_stops_a_projects_keys_and_cancels_its_requests() {
    let team = Team::start().await;
    let (id, mut owner) = (team.agent.ask("Open", json!({})).await, team.server.owner().await);
    let project = format!("/projects/{}", owner.get("/projects").await.between("href=\"/projects/", "\""));
    let key = owner.post(&format!("{project}/keys"), &[("name", "ci"), ("scope", "bayze")]).await.secret();
    assert!(!owner.get(&project).await.body.contains(&key));
    assert_eq!(team.world.operate("key list").await[1]["scopes"], json!([]));
    owner.post(&format!("{project}/archive"), &[("archived", "true")]).await;
    assert_eq!(team.agent.get("/api/v1/requests").await.0, 401);
    owner.post(&format!("{project}/archive"), &[("archived", "false")]).await;
    assert_eq!(team.server.api(&key).request_now(&id).await["status"], "cancelled");
}

#[tokio::test]
async fn retention_is_off_until_set_and_spares_what_is_pending_or_recent() {
    let mut team = Team::start().await;
    let database = team.world.database.clone();
    let old = |number: u8, status: &str, resolved_at: &str| {
        format!(
            "INSERT INTO dp_requests (id, workspace_id, project_id, kind, status, created_at, resolved_at, allow_text, policy, title, choices, search_text)
             SELECT '00000000-0000-7000-8000-00000000000{number}', workspace_id, id, 'text', '{status}', 1, {resolved_at}, 0, '{{}}', '{status}', '[]', '' FROM dp_projects;"
        )
    };
    database
        .execute(
            &[old(1, "pending", "NULL"), old(2, "expired", "2"), old(3, "cancelled", "created_at")].concat(),
        )
        .await;
    team.crash_and_restart().await;
    team.agent.call("notify", json!({"title": "recent"})).await;
    let titles = async || database.column("SELECT title FROM dp_requests ORDER BY id").await;
    assert_eq!(titles().await.len(), 4);
    team.server.owner().await.post("/workspace/retention", &[("days", "30")]).await;
    team.crash_and_restart().await;
    assert_eq!(
        eventually("pruning", async || Some(titles().await).filter(|left| left.len() < 4)).await,
        ["pending", "cancelled", "recent"]
    );
}
