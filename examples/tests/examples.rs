#![allow(clippy::unwrap_used)]

use serde_json::json;
use testkit::models::{FakeModels, KEY, Reply};
use testkit::{Api, Browser, OWNER, PASSWORD, Server, StdioClient, World, assert_says};

#[tokio::test]
async fn the_own_tool_counts_words() {
    let mut client = StdioClient::new(World::new(env!("CARGO_BIN_EXE_own_tool")).start(""));
    assert_eq!(client.call("count_words", json!({"text": "one two  three"})).await, json!({"words": 3}));
}

#[tokio::test]
async fn decisionping_works_nested_in_a_host_app_and_shares_its_database() {
    let world = World::new(env!("CARGO_BIN_EXE_embed_decisionping"));
    world.write(
        "migrations/1_requests.sql",
        "CREATE TABLE requests (name TEXT); INSERT INTO requests VALUES ('ours');",
    );
    world.database.migrate_as_host(&world.path("migrations")).await;
    let host = Server::ready(world.with("DATABASE_URL", &world.database.url()).start("127.0.0.1:0")).await;

    let mut browser = Browser::new(&host.url);
    assert_eq!(browser.get("/").await.body, "My app");
    assert_eq!(browser.get("/approvals/inbox").await.location(), "/approvals/login");
    assert_eq!(browser.get("/approvals").await.location(), "/approvals/inbox");
    let token = host.process.word_after("token=").await;
    let key_page = browser
        .post("/approvals/setup", &[("token", &token), ("email", OWNER), ("password", PASSWORD)])
        .await;
    assert_says(key_page.headers["set-cookie"].to_str().unwrap(), "Path=/approvals;");
    assert_says(&key_page.body, &format!("{}/approvals/mcp", host.url));

    let agent = Api::new(&format!("{}/approvals", host.url), &key_page.secret());
    let id = agent.ask("Nested?", json!({})).await;
    let inbox = browser.get("/approvals/inbox").await;
    for link in ["href=\"", "action=\"", "src=\""]
        .into_iter()
        .flat_map(|attribute| inbox.body.split(attribute).skip(1))
    {
        assert!(link.starts_with("/approvals/") || link.starts_with('#'), "{link:.60}");
    }
    browser.post(&format!("/approvals/requests/{id}/answer"), &[("decision", "approve")]).await;
    assert_eq!(agent.settled(&id).await["answer"]["approved"], true);

    world.write("migrations/2_more.sql", "INSERT INTO requests VALUES ('still ours');");
    world.database.migrate_as_host(&world.path("migrations")).await;
    assert_eq!(world.database.column("SELECT name FROM requests").await, ["ours", "still ours"]);
}

#[tokio::test]
async fn bayze_works_nested_in_a_host_app() {
    let world = World::new(env!("CARGO_BIN_EXE_embed_bayze")).with("APP_TOKEN", "secret");
    let host =
        Server::ready(world.start(&format!("'{}/bayze/mock.yaml' 127.0.0.1:0", env!("CARGO_MANIFEST_DIR"))))
            .await;
    let chat = json!({"model": "synthesize", "messages": [{"role": "user", "content": "Hello"}]});
    assert_says(host.api("secret").post("/models/v1/chat/completions", chat).await.1, "MOCK_OK");
    let mut browser = Browser::new(&host.url);
    assert_eq!(browser.post("/models/ui/login", &[("token", "secret")]).await.location(), "/models/ui");
    assert!(!browser.get("/models/ui").await.body.contains("=\"/ui"));
    assert_says(browser.get("/models/ui/playground").await.body, "action=\"/models/ui/playground\"");
}

#[tokio::test]
async fn responses_answers_as_a_library() {
    let (mut world, models) = (World::new(env!("CARGO_BIN_EXE_embed_responses")), FakeModels::start().await);
    world.set("OPENAI_API_KEY", KEY).set("MCPD_RESPONSES__OPENAI__BASE_URL", &format!("{}/v1", models.url()));
    models.script("gpt-5.5", [Reply::text("At noon.")]);
    assert_eq!(world.run("When?").await.exits(0).stdout, "At noon.\n");
}
