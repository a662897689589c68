//! Every web route against every kind of visitor.

use reqwest::Method;
use serde_json::json;
use testkit::telegram::FakeBot;
use testkit::{Api, Browser, text};

use super::{GROUP, Team};

#[derive(Clone, Copy, PartialEq, PartialOrd, Debug)]
enum Who {
    Anyone,
    Approver,
    Admin,
    Owner,
}
use Who::{Admin, Anyone, Approver, Owner};

/// Method, path, the least role that succeeds, and a form. Rows run in this order, each last as its role.
const ROUTES: &[(&str, &str, Who, &str)] = &[
    ("get", "/", Anyone, ""),
    ("get", "/setup", Anyone, ""),
    ("post", "/setup", Anyone, ""),
    ("get", "/login", Anyone, ""),
    ("post", "/login", Anyone, ""),
    ("get", "/invite", Anyone, ""),
    ("post", "/invite", Anyone, ""),
    ("get", "/forgot", Anyone, ""),
    ("post", "/forgot", Anyone, ""),
    ("get", "/reset", Anyone, ""),
    ("post", "/reset", Anyone, ""),
    ("get", "/assets/manifest.webmanifest", Anyone, ""),
    ("get", "/account", Approver, ""),
    ("get", "/inbox", Approver, ""),
    ("get", "/inbox/events", Approver, ""),
    ("get", "/requests/{id}", Approver, ""),
    ("get", "/requests/{id}/attachments/{index}", Approver, ""),
    ("get", "/requests/{id}/attachments/{index}/raw", Approver, ""),
    ("post", "/requests/{id}/answer", Approver, "decision=approve"),
    ("get", "/history", Approver, ""),
    ("get", "/history/export.csv", Admin, ""),
    ("get", "/history/export.json", Admin, ""),
    ("get", "/chats", Approver, ""),
    ("post", "/chats/code", Approver, ""),
    ("post", "/chats/add", Approver, "channel=ntfy"),
    ("post", "/chats/{id}/test", Admin, ""),
    ("post", "/chats/{id}/unlink", Admin, ""),
    ("get", "/projects", Admin, ""),
    ("post", "/projects", Admin, "name=new"),
    ("get", "/projects/{id}", Admin, ""),
    ("post", "/projects/{id}/rename", Admin, "name=renamed"),
    ("post", "/projects/{id}/policy", Admin, "quorum=2"),
    ("post", "/projects/{id}/keys", Admin, "name=ci"),
    ("post", "/projects/{id}/webhooks", Admin, "url=http://localhost:9/"),
    ("get", "/webhooks/{id}", Admin, ""),
    ("post", "/deliveries/{id}/resend", Admin, ""),
    ("post", "/webhooks/{id}/remove", Admin, ""),
    ("get", "/people", Admin, ""),
    ("post", "/people/invite", Admin, "role=approver"),
    ("post", "/people/invitations/revoke", Admin, ""),
    ("post", "/people/merge", Admin, "from={twin}&into={person}"),
    ("post", "/people/{id}/role", Owner, "role=approver"),
    ("post", "/people/{id}/remove", Admin, ""),
    ("get", "/workspace", Admin, ""),
    ("get", "/audit", Admin, ""),
    ("get", "/audit/export.csv", Admin, ""),
    ("get", "/audit/export.json", Admin, ""),
    ("post", "/workspace/retention", Owner, "days=30"),
    ("post", "/workspace/language", Owner, "language=en"),
    ("post", "/account/language", Approver, "language=en"),
    ("post", "/keys/{id}/revoke", Admin, ""),
    ("post", "/projects/{id}/archive", Admin, "archived=true"),
    ("post", "/account/workspace", Approver, "workspace={workspace}"),
    ("post", "/account/password", Approver, "current=a password for tests&password=a password for tests"),
    ("post", "/workspaces", Owner, "name=third"),
    ("post", "/logout", Approver, ""),
];

#[test]
fn every_route_has_a_row() {
    let source = include_str!("../../../../decisionping/src/web/mod.rs");
    let entries = source.lines().filter_map(|line| line.trim().strip_prefix("(\"")?.split_once('"'));
    let entries = entries.filter(|(path, _)| path.starts_with('/'));
    let mut served: Vec<_> =
        entries.map(|(path, rest)| (if rest.contains(" get(") { "get" } else { "post" }, path)).collect();
    let mut listed: Vec<_> = ROUTES.iter().map(|(method, path, ..)| (*method, *path)).collect();
    served.sort_unstable();
    listed.sort_unstable();
    assert_eq!(served, listed);
    assert_eq!(source.matches(".route(").count(), 2, "a route was added beside the table");
}

#[tokio::test]
async fn each_route_admits_its_role_alone_and_only_a_post_of_ours_changes_anything() {
    let mut world = crate::world();
    world.set("MCPD_DECISIONPING__NTFY__URL", "http://127.0.0.1:9");
    let bot = FakeBot::telegram(&mut world).await;
    let team = Team::in_world(world).await;
    let (world, database) = (&team.world, &team.world.database);
    bot.link(world, GROUP, 2, "--person Bo").await;
    let webhook = world.operate("webhook add http://localhost:9/ --project default").await;
    team.agent.call("cancel_request", json!({"requestId": team.agent.ask("Logged", json!({})).await})).await;
    let request = team
        .agent
        .ask("Private matter", json!({"attachments": [{"name": "a.html", "text": "Private matter"}]}))
        .await;
    let only = async |query: &str| database.column(query).await.remove(0);
    let ids = [
        ("/requests/", request.clone()),
        ("/chats/", only("SELECT id FROM dp_chats WHERE person_id IS NULL").await),
        ("/projects/", only("SELECT id FROM dp_projects").await),
        ("/keys/", only("SELECT id FROM dp_keys").await),
        ("/webhooks/", text(&webhook["id"]).into()),
        ("/deliveries/", only("SELECT id FROM dp_outbox WHERE purpose = 'webhook'").await),
        ("/people/", only("SELECT id FROM dp_people WHERE name = 'Bo'").await),
    ];
    let workspace = only("SELECT id FROM dp_workspaces").await;
    world.operate("chat link --person Bob").await;
    let (person, twin) = (ids[6].1.clone(), only("SELECT id FROM dp_people WHERE name = 'Bob'").await);
    let mut owner = team.server.owner().await;
    let mut roles = [
        (Approver, owner.invite("approver", "ap").await),
        (Admin, owner.invite("admin", "ad").await),
        (Owner, owner),
    ];
    let mut elsewhere = team.server.owner().await;
    elsewhere.post("/workspaces", &[("name", "other")]).await;
    elsewhere.get("/inbox").await;
    let mut outsider = elsewhere.invite("admin", "out").await;
    let mut nobody = Browser::new(&team.server.url);
    let changes = async || {
        let events = database.column("SELECT action FROM dp_events WHERE actor <> 'system'").await;
        (events, database.column("SELECT hash || workspace_id FROM dp_tokens ORDER BY hash").await)
    };

    for &(method, pattern, least, form) in ROUTES {
        let id = ids.iter().find(|(prefix, _)| pattern.starts_with(prefix)).map_or("", |(_, id)| id);
        let (path, form) =
            (pattern.replace("{index}", "0").replace("{id}", id), form.replace("{workspace}", &workspace));
        let form = form.replace("{twin}", &twin).replace("{person}", &person);
        let fields: Vec<_> = form.split('&').filter_map(|field| field.split_once('=')).collect();
        let visit = |browser: &Browser| {
            if method == "get" { browser.request(Method::GET, &path) } else { browser.form(&path, &fields) }
        };
        let before = changes().await;

        let anonymous = nobody.send(visit(&nobody)).await;
        let with_key = nobody.send(visit(&nobody).bearer_auth(&team.key)).await;
        let key_as_cookie = Browser::new(&team.server.url).request(Method::GET, "/inbox");
        assert_eq!(
            Api::send(key_as_cookie.header("cookie", format!("decisionping_session={}", team.key))).await.0,
            303
        );
        assert_eq!(
            (anonymous.status, anonymous.location()),
            (with_key.status, with_key.location()),
            "{path}"
        );
        assert_eq!(anonymous.location().starts_with("/login"), least != Anyone, "{path}");
        assert!(
            anonymous.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'")
        );
        if pattern.contains("{id}") || form.contains(&workspace) || form.contains(&twin) {
            assert_eq!(
                outsider.send(visit(&outsider)).await.status,
                if least == Owner { 403 } else { 404 },
                "{path}"
            );
        } else if method == "get" {
            assert!(!outsider.get(&path).await.body.contains("Private matter"), "{path}");
        }
        for (role, browser) in &mut roles {
            if method == "get" || *role < least {
                let status = browser.send(visit(browser)).await.status;
                assert!(
                    least == Anyone || status == if *role < least { 403 } else { 200 },
                    "{role:?} {path}: {status}"
                );
            }
            for safe in [Method::GET, Method::HEAD] {
                browser.send(browser.request(safe, &format!("{path}?{form}&csrf={}", browser.csrf))).await;
            }
            if method == "post" {
                for (header, value) in [("origin", "https://evil.example"), ("sec-fetch-site", "cross-site")]
                {
                    assert_eq!(Api::send(visit(browser).header(header, value)).await.0, 403, "{path}");
                }
                let without_token = browser.request(Method::POST, &path).form(&fields);
                assert!(least == Anyone || Api::send(without_token).await.0 == 403, "{path}");
            }
        }
        assert_eq!(changes().await, before, "{method} {path}");

        if let Some((_, browser)) = roles.iter_mut().find(|(role, _)| method == "post" && *role == least) {
            let page = browser.send(visit(browser)).await;
            assert!(
                page.status < 400 && page.location().starts_with("/login") == (path == "/logout"),
                "{path}: {page:?}"
            );
            browser.get("/inbox").await;
        }
    }
}

#[tokio::test]
async fn an_api_key_cannot_answer_through_the_api() {
    let team = Team::start().await;
    let id = team.agent.ask("Mine?", json!({})).await;
    for suffix in ["", "/answer", "/approve", "/cancel"] {
        for method in [Method::POST, Method::PUT, Method::PATCH] {
            let request = team.agent.request(method, &format!("/api/v1/requests/{id}{suffix}"));
            assert!(Api::send(request.json(&json!({"status": "answered", "approved": true}))).await.0 >= 400);
        }
    }
    assert_eq!(team.agent.request_now(&id).await["status"], "pending");
}
