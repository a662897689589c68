//! The dashboard without JavaScript; `interop/` has it in Chromium.

use serde_json::json;
use testkit::models::{KEY, Reply};
use testkit::workflows::one_step;
use testkit::{Browser, assert_says};

use super::{TOKEN, User};

const PAGES: [&str; 6] = ["/ui", "/ui/playground", "/ui/runs", "/ui/runs/x", "/ui/spend", "/ui/providers"];

#[tokio::test]
async fn only_the_token_opens_it() {
    let user = User::with_one(one_step("m", json!({}))).await;
    let server = user.world.serve("decisionping bayze").await;
    let (mut browser, key) =
        (Browser::new(&server.url), user.world.operate("key create --project default --scope bayze").await);
    let key = testkit::text(&key["apiKey"]);
    for page in PAGES {
        assert_eq!(
            browser.send(browser.request(reqwest::Method::GET, page).bearer_auth(key)).await.location(),
            "/ui/login"
        );
    }
    let trial = [("workflow", "w"), ("input", "hello")];
    assert_eq!(browser.post("/ui/playground", &trial).await.location(), "/ui/login");
    assert_eq!(browser.post("/ui/login", &[("token", key)]).await.status, 401);

    assert_eq!(browser.get(&format!("/ui?token={TOKEN}")).await.location(), "/ui");
    assert!(!browser.cookie.contains(TOKEN) && browser.get("/ui").await.status == 200);
    assert_eq!(
        browser
            .send(browser.form("/ui/playground", &trial).header("sec-fetch-site", "same-site"))
            .await
            .status,
        403
    );
    let mut copy = browser.clone();
    browser.post("/ui/logout", &[]).await;
    assert_eq!(copy.get("/ui").await.location(), "/ui/login");
    assert!(user.models.calls().is_empty());

    let tokenless = user.world.with("MCPD_TOKEN", "").serve("decisionping bayze").await;
    let mut browser = Browser::new(&tokenless.url);
    assert_says(browser.post("/ui/login", &[("token", "")]).await.body, "MCPD_TOKEN");
    assert_eq!(browser.get("/ui").await.location(), "/ui/login");
}

#[tokio::test]
async fn a_run_from_the_form_shows_as_text_and_in_the_charts() {
    let mut definition = one_step("m", json!({}));
    definition["steps"][0]["name"] = "<b>step".into();
    let user = User::with_one(definition).await;
    user.models.script("m", [Reply::text("<b>bold")]);
    let server = user.world.serve("bayze --no-auth").await;
    let mut browser = Browser::new(&server.url);
    assert_eq!(browser.get("/").await.location(), "/ui");
    let mut seen = String::new();
    for _ in 0..2 {
        seen += &browser.post("/ui/playground", &[("workflow", "w"), ("input", "</textarea><b>")]).await.body;
    }
    let timeline = format!("/ui/runs/{}", testkit::text(&user.first_record().await["runId"]));
    for page in PAGES.into_iter().chain([timeline.as_str()]) {
        seen += &browser.get(page).await.body;
    }
    for phrase in [
        "&#60;b&#62;bold",
        "cost $0.1200",
        "<title>fake/m: $0.2400</title>",
        "FAKE_KEY is set",
        "No such run",
        "Run by the local user",
    ] {
        assert_says(&seen, phrase);
    }
    assert!(!seen.contains("<b>") && !seen.contains(KEY));
}

#[tokio::test]
async fn a_run_that_nobody_could_approve_does_not_say_that_somebody_was_asked() {
    let user = User::with_one(one_step("m", json!({"approval_threshold_usd": 0.001}))).await;
    let server = user.world.serve("bayze --no-auth").await;
    let mut browser = Browser::new(&server.url);
    browser.post("/ui/playground", &[("workflow", "w"), ("input", "hello")]).await;
    assert_says(browser.get("/ui/runs").await.body, "but nobody was asked");
}
