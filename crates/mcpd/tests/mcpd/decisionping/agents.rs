//! The main path: an agent asks, a person answers.

use reqwest::Method;
use serde_json::{Value, json};
use testkit::{Api, Browser, OWNER, PASSWORD, assert_has, assert_says, text};

use super::Team;

#[tokio::test]
async fn from_the_set_up_link_to_three_kinds_of_answer() {
    let world = crate::world();
    let server = world.serve("decisionping").await;
    let (token, mut browser) = (server.process.word_after("/setup?token=").await, Browser::new(&server.url));
    assert_eq!(browser.get(&format!("/setup?token={token}")).await.status, 200);
    assert_eq!(
        browser.post("/setup", &[("token", "guess"), ("email", OWNER), ("password", PASSWORD)]).await.status,
        404
    );
    assert_says(
        browser
            .post("/setup", &[("token", &token), ("email", OWNER), ("password", &"é".repeat(37))])
            .await
            .body,
        "72 bytes",
    );
    let form = [("token", token.as_str()), ("email", OWNER), ("password", PASSWORD), ("name", "Olga")];
    let key = browser.post("/setup", &form).await.secret();
    assert_eq!(browser.post("/setup", &form).await.status, 404);

    let agent = server.api(&key);
    let choices = json!([{"id": "a\nb", "label": "One"}, {"id": "two", "label": "Two"}]);
    for (question, wrong, reply, answer) in [
        (
            json!({}),
            ("text", "yes"),
            vec![("decision", "approve"), ("text", "go")],
            json!({"approved": true, "text": "go"}),
        ),
        (
            json!({"kind": "choice", "choices": choices}),
            ("text", "One"),
            vec![("choice", "0")],
            json!({"choiceId": "a\nb", "approved": null}),
        ),
        (
            json!({"kind": "choice", "choices": choices, "allowText": true}),
            ("choice", "2"),
            vec![("text", "Three")],
            json!({"text": "Three"}),
        ),
        (
            json!({"kind": "text"}),
            ("decision", "approve"),
            vec![("text", "да\r\n是")],
            json!({"text": "да\n是", "approved": null}),
        ),
    ] {
        let id = agent.ask("Well?", question).await;
        assert_says(&agent.request_now(&id).await["next"], "nobody was notified");
        assert_says(browser.get("/inbox").await.body, "<title>(1) Inbox");
        assert!(browser.answer(&id, &[wrong]).await.status >= 400);
        let (settled, _) = tokio::join!(agent.settled(&id), browser.answer(&id, &reply));
        assert_has(
            &settled,
            json!({"status": "answered", "answer": {"by": {"name": "Olga", "channel": "web"}}}),
        );
        assert_has(&settled["answer"], answer);
        assert_eq!(browser.answer(&id, &reply).await.status, 409);
    }

    let (stored, log) = (world.database.dump(), server.stop().await.stderr);
    assert!(stored.contains("Well?") && !stored.contains(&token));
    for secret in [key.as_str(), PASSWORD, browser.cookie.split('=').nth(1).unwrap(), "db-secret"] {
        assert!(!stored.contains(secret) && !log.contains(secret), "{secret}");
    }
    assert!(!world.serve("decisionping").await.stop().await.stderr.contains("/setup"));
}

#[tokio::test]
async fn nothing_but_an_approval_reads_as_consent() {
    let Team { agent, server, world: _world, .. } = Team::start().await;
    let mut owner = server.owner().await;
    let (rejected, cancelled) = (agent.ask("A", json!({})).await, agent.ask("B", json!({})).await);
    assert_has(
        &agent.call("wait_for_response", json!({"requestId": rejected, "timeoutSeconds": 0})).await,
        json!({"status": "pending"}),
    );
    owner.answer(&rejected, &[("decision", "reject")]).await;
    for _ in 0..2 {
        agent.call("cancel_request", json!({"requestId": cancelled, "reason": "moot"})).await;
    }
    let expired = agent.ask("C", json!({"expiresInSeconds": 1})).await;
    for (id, expected) in [
        (&rejected, json!({"status": "answered", "answer": {"approved": false}})),
        (&cancelled, json!({"status": "cancelled", "answer": null, "cancelReason": "moot"})),
        (&expired, json!({"status": "expired", "answer": null})),
    ] {
        let settled = agent.settled(id).await;
        assert_has(&settled, expected);
        assert_says(&settled["next"], "do not proceed");
        assert_eq!(owner.answer(id, &[("decision", "approve")]).await.status, 409);
        assert_eq!(agent.request_now(id).await, settled);
    }
    assert_has(
        &agent.try_call("cancel_request", json!({"requestId": expired})).await.unwrap_err(),
        json!({"code": "conflict", "httpStatus": 409}),
    );
    let notified = agent.call("notify", json!({"title": "Done"})).await;
    assert_has(
        &agent.settled(text(&notified["requestId"])).await,
        json!({"kind": "notification", "status": "notified", "answer": null}),
    );
}

#[tokio::test]
async fn bad_arguments_name_their_field_and_store_nothing() {
    let team = Team::start().await;
    let deep = (0..40).fold(json!({}), |inner, _| json!({"a": inner}));
    let twins = json!([{"id": "a", "label": "A"}, {"id": "a", "label": "B"}]);
    for (field, more) in [
        ("title", json!({"title": " "})),
        ("title", json!({"title": "x".repeat(201)})),
        ("title", json!({"title": "a\0b"})),
        ("message", json!({"message": "😀".repeat(20_001)})),
        ("kind", json!({"kind": "notification"})),
        ("choices", json!({"kind": "choice"})),
        ("choices", json!({"choices": twins})),
        ("choices.1.id", json!({"kind": "choice", "choices": twins})),
        ("externalId", json!({"externalId": "\0"})),
        ("expiresInSeconds", json!({"expiresInSeconds": 0})),
        ("metadata", json!({"metadata": {"a": "x".repeat(17_000)}})),
        ("metadata", json!({"metadata": {"a": ["\0"]}})),
        ("metadata", json!({"metadata": deep})),
        ("approved", json!({"approved": true})),
    ] {
        let mut question = json!({"title": "T", "kind": "confirmation"});
        question.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let error = team.agent.try_call("ask_user", question.clone()).await.unwrap_err();
        assert_has(&error, json!({"code": "invalid_arguments", "httpStatus": 400}));
        assert!(text(&error["message"]).starts_with(&format!("{field}: ")), "{error}");
        assert_eq!(team.agent.post("/api/v1/requests", question).await, (400, error));
    }
    assert_eq!(team.agent.get("/api/v1/requests?externalId=%00").await.0, 400);
    assert_eq!(team.agent.get("/api/v1/requests").await.1, json!({"requests": []}));
    team.agent.ask(&"😀".repeat(200), json!({"message": "😀".repeat(20_000)})).await;
}

#[tokio::test]
async fn rest_creates_lists_waits_and_cancels() {
    let team = Team::start().await;
    let agent = &team.agent;
    let question =
        json!({"title": "T", "kind": "text", "externalId": "a b", "metadata": {"n": 0.1, "none": null}});
    let (status, first) = agent.post("/api/v1/requests", question.clone()).await;
    assert_eq!((status, &first["metadata"]), (201, &question["metadata"]));
    assert_has(
        &json!(agent.post("/api/v1/requests", question).await),
        json!([200, {"duplicate": true, "requestId": first["requestId"]}]),
    );
    let other = json!({"title": "U", "externalId": "a b"});
    assert_has(
        &json!(agent.post("/api/v1/notifications", other).await),
        json!([409, {"requestId": first["requestId"]}]),
    );
    for title in ["1", "2", "3", "4"] {
        assert_eq!(agent.post("/api/v1/notifications", json!({"title": title})).await.0, 201);
    }
    let (mut titles, mut cursor) = (Vec::new(), json!(""));
    while cursor.is_string() {
        let mut page =
            agent.get(&format!("/api/v1/requests?limit=2&status=&cursor={}", text(&cursor))).await.1;
        titles.extend(page["requests"].as_array().unwrap().iter().map(|request| request["title"].clone()));
        cursor = page["nextCursor"].take();
    }
    assert_eq!(titles, ["4", "3", "2", "1", "T"]);
    for query in ["status=pending", "externalId=a+b"] {
        assert_eq!(agent.get(&format!("/api/v1/requests?{query}")).await.1, json!({"requests": [first]}));
    }
    let path = format!("/api/v1/requests/{}", text(&first["requestId"]));
    let waiting = format!("{path}?wait=100");
    let (waited, _) =
        tokio::join!(agent.get(&waiting), Api::send(agent.request(Method::POST, &format!("{path}/cancel"))));
    assert_eq!(waited.1["status"], "cancelled");
    assert_has(
        &json!(agent.post("/api/v1/gates", json!({"fingerprint": "a b", "title": "G"})).await),
        json!([200, {"state": "pending"}]),
    );
}

#[tokio::test]
async fn a_project_sees_only_its_own_requests() {
    let team = Team::start().await;
    team.world.operate("project create other").await;
    let other = team.server.api(text(&team.world.operate("key create --project other").await["apiKey"]));
    let id = team.agent.ask("Ours", json!({"externalId": "x"})).await;
    for (tool, arguments) in [
        ("get_request", json!({"requestId": id})),
        ("get_request", json!({"externalId": "x"})),
        ("get_request", json!({"requestId": "no id"})),
        ("wait_for_response", json!({"requestId": id})),
        ("cancel_request", json!({"requestId": id})),
    ] {
        assert_has(
            &other.try_call(tool, arguments).await.unwrap_err(),
            json!({"code": "not_found", "httpStatus": 404}),
        );
    }
    assert_eq!(other.get(&format!("/api/v1/requests/{id}")).await.0, 404);
    assert_eq!(other.get("/api/v1/requests").await.1["requests"], json!([]));
    assert_ne!(other.ask("Theirs", json!({"externalId": "x"})).await, id);
    assert_eq!(team.agent.request_now(&id).await["status"], "pending");
}

#[tokio::test]
async fn no_auth_opens_the_tools_but_never_the_pages() {
    let world = crate::world();
    let server = world.serve("decisionping --no-auth").await;
    let id = server.api("").ask("Local", json!({})).await;
    let mut browser = Browser::new(&server.url);
    assert_eq!(browser.answer(&id, &[("decision", "approve")]).await.location(), "/login");
    assert_eq!(browser.get("/setup").await.status, 404);
    assert_has(&world.operate("inbox").await, json!([{"requestId": id}]));
}

#[tokio::test]
async fn stdio_works_locally_and_as_a_client_of_a_server() {
    let team = Team::start().await;
    let remote = crate::plain_world().with("DECISIONPING_URL", &team.server.url);
    let missing_key =
        remote.stdio("decisionping").try_call("notify", json!({"title": "T"})).await.unwrap_err();
    assert_says(missing_key, "DECISIONPING_API_KEY");
    remote
        .with("DECISIONPING_URL", "http://example.invalid")
        .run("stdio decisionping")
        .await
        .fails_with("allow_insecure_url");

    for (name, world) in
        [("local", team.world.clone()), ("remote", remote.with("DECISIONPING_API_KEY", &team.key))]
    {
        let mut client = world.stdio("decisionping");
        let id: Value = client
            .call("ask_user", json!({"title": "T", "kind": "text", "externalId": name}))
            .await["requestId"]
            .take();
        let conflict =
            client.try_call("notify", json!({"title": "T", "externalId": name})).await.unwrap_err();
        assert_has(&conflict, json!({"code": "conflict", "httpStatus": 409, "requestId": id}));
        let answer = format!("answer {} --text hi", text(&id));
        let (waited, _) = tokio::join!(
            client.call("wait_for_response", json!({"requestId": id, "timeoutSeconds": 500})),
            team.world.operate(&answer)
        );
        assert_eq!(waited["answer"]["text"], "hi");
        assert_eq!(client.call("get_request", json!({"externalId": name})).await, waited);

        let open = client.call("ask_user", json!({"title": "T", "kind": "text"})).await;
        client
            .begin_call("wait_for_response", json!({"requestId": open["requestId"], "timeoutSeconds": 120}))
            .await;
        assert_has(
            &client.close().await.0.into(),
            json!([{"result": {"structuredContent": {"status": "pending"}}}]),
        );
    }
    assert!(!remote.database.sqlite_file().exists());
}
