//! Files: their way in and out, their limits, and their end.

use reqwest::Method;
use serde_json::{Value, json};
use testkit::{assert_has, assert_says, text};

use super::Team;
use super::{APPROVE, png};

const ABC_SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn noise(size: usize, seed: u8) -> Vec<u8> {
    (0..size).map(|n| (n % 251) as u8 ^ seed).collect()
}

#[tokio::test]
async fn each_way_of_attaching_gives_the_same_file() {
    let team = Team::start().await;
    let (status, uploaded) = team.agent.upload("a.txt", "abc").await;
    assert_eq!((status, text(&uploaded["sha256"])), (201, ABC_SHA256));
    let ways = json!([{"name": "a.txt", "text": "abc"}, {"name": "a.txt", "base64": "YW\nJj\n"}, {"fileId": uploaded["fileId"]}]);
    let id = team.agent.ask("Go?", json!({"message": "Why", "attachments": ways})).await;
    let file = json!({"name": "a.txt", "mediaType": "text/plain", "size": 3, "sha256": ABC_SHA256});
    assert_has(
        &team.agent.request_now(&id).await,
        json!({"attachments": [file, file, file], "question": null}),
    );
    assert_eq!(
        team.agent.get(&format!("/api/v1/requests/{id}")).await.1["question"],
        json!({"message": "Why"})
    );
    assert_eq!(team.world.database.column("SELECT id FROM dp_files").await.len(), 1);

    let largest = noise(20 << 20, 0);
    let told = team
        .agent
        .call(
            "notify",
            json!({"title": "Built", "attachments": [team.attachment("a.bin", largest.clone()).await]}),
        )
        .await;
    let path = format!("/api/v1/requests/{}/attachments/0", text(&told["requestId"]));
    assert!(team.agent.request(Method::GET, &path).send().await.unwrap().bytes().await.unwrap() == largest);
}

#[tokio::test]
async fn any_change_of_a_file_a_default_or_an_addressee_is_a_conflict() {
    let team = Team::start().await;
    let mut owner = team.server.owner().await;
    owner.invite("approver", "Ann").await;
    let asked = json!({
        "title": "Deploy?", "attachments": [{"name": "plan.txt", "text": "add 1"}], "to": ["Olga"],
        "fields": [{"id": "n", "label": "Count", "type": "number", "default": "5"}],
    });
    let changes = [
        ("attachments", json!([{"name": "plan.txt", "text": "add 2"}])),
        ("attachments", json!([{"name": "plan.md", "text": "add 1"}])),
        ("attachments", json!([team.attachment("plan.txt", "add 3").await])),
        ("attachments", json!([])),
        ("fields", json!([{"id": "n", "label": "Count", "type": "number", "default": "50"}])),
        ("fields", json!([])),
        ("to", json!(["Ann"])),
        ("to", json!(["Olga", "Ann"])),
        ("to", json!([])),
    ];
    for (path, key) in [
        ("/api/v1/requests", json!({"externalId": "x", "kind": "confirmation"})),
        ("/api/v1/gates", json!({"fingerprint": "x"})),
    ] {
        let post = async |change: Option<&(&str, Value)>| {
            let mut body = asked.as_object().unwrap().clone();
            body.extend(
                key.as_object()
                    .unwrap()
                    .clone()
                    .into_iter()
                    .chain(change.map(|(name, value)| (name.to_string(), value.clone()))),
            );
            team.agent.post(path, body.into()).await
        };
        let id = post(None).await.1["requestId"].take();
        assert_eq!(owner.answer(text(&id), APPROVE).await.status, 303);
        for change in &changes {
            let (status, refusal) = post(Some(change)).await;
            assert!(
                status == 409 && text(&refusal["message"]).contains(&format!("whose {} ", change.0)),
                "{change:?}: {refusal}"
            );
        }
        let (status, same) =
            post(Some(&("attachments", json!([team.attachment("plan.txt", "add 1").await])))).await;
        assert_eq!((status, &same["requestId"]), (200, &id));
        assert_eq!(same.get("answer").unwrap_or(&same)["values"], json!({"n": 5}));
    }
}

#[tokio::test]
async fn a_bad_file_is_named_and_leaves_nothing() {
    let team = Team::in_world(crate::world().with("MCPD_DECISIONPING__FILES__PROJECT_QUOTA_MB", "21")).await;
    let neighbour = team.server.api(&team.world.key_of_new("project", "other").await);
    let foreign = neighbour.upload("a.txt", "theirs").await.1["fileId"].take();
    for (attachment, cause) in [
        (json!({"name": "a", "text": ""}), "empty"),
        (json!({"name": "a", "base64": "data:image/png;base64,AAAA"}), "base64"),
        (json!({"name": "../a", "text": "x"}), "no path"),
        (json!({"name": "C:\\a", "text": "x"}), "no path"),
        (json!({"name": "a\u{202e}txt.exe", "text": "x"}), "hidden"),
        (json!({"text": "x"}), "name"),
        (json!({"name": "a", "text": "x", "base64": "eA=="}), "only one"),
        (json!({"name": "a", "text": "x", "mediaType": "a\r\nb: c"}), "mediaType"),
        (json!({"fileId": foreign}), "no such file"),
        (json!({"fileId": "nonsense"}), "no such file"),
    ] {
        let (status, refusal) =
            team.try_ask(json!({"attachments": [{"name": "good", "text": "x"}, attachment]})).await;
        assert!(status == 400 && text(&refusal["message"]).starts_with("attachments.1"), "{refusal}");
        assert_says(&refusal["message"], cause);
    }
    assert_eq!(
        team.try_ask(json!({"attachments": vec![json!({"name": "a", "text": "x"}); 11]})).await.0,
        400
    );
    let undeclared =
        |size| reqwest::Body::wrap_stream(futures::stream::iter([Ok::<_, std::io::Error>(noise(size, 1))]));
    for (name, body, status, cause) in [
        ("a/b", "x".into(), 400, "no path"),
        ("", "x".into(), 400, "name"),
        ("a", "".into(), 400, "empty"),
        ("a", undeclared(0), 400, "empty"),
        ("a", noise((20 << 20) + 1, 0).into(), 413, "20 MiB"),
        ("a", undeclared((20 << 20) + 1), 413, "20 MiB"),
    ] {
        let refused = team.agent.upload(name, body).await;
        assert!(refused.0 == status && text(&refused.1["message"]).contains(cause), "{refused:?}");
    }
    assert_eq!(team.world.database.column("SELECT name FROM dp_files").await, ["a.txt"]);
    assert!(team.world.database.column("SELECT id FROM dp_requests").await.is_empty());

    team.attachment("a", noise(20 << 20, 2)).await;
    for body in [noise(2 << 20, 3).into(), undeclared(2 << 20)] {
        assert_has(
            &team.agent.upload("b", body).await.1,
            json!({"code": "quota_exceeded", "httpStatus": 413}),
        );
    }
    team.attachment("the rest", noise(1 << 20, 4)).await;
    team.world.write("a", noise(20 << 20, 2));
    let remote =
        team.world.with("DECISIONPING_URL", &team.server.url).with("DECISIONPING_API_KEY", &team.key);
    remote.operate("notify 'It has this one' --attach a").await;
    assert_says(
        &testkit::Api::send(neighbour.request(Method::POST, "/api/v1/files?name=a&sha256=00").body("abc"))
            .await
            .1["message"],
        ABC_SHA256,
    );
    assert_eq!(neighbour.upload("b", noise(2 << 20, 3)).await.0, 201);
}

#[tokio::test]
async fn a_file_needs_the_right_to_see_its_request_and_never_runs() {
    let team = Team::start().await;
    let mut owner = team.server.owner().await;
    let mut other = owner.invite("approver", "Ann").await;
    team.world.operate("project set default --approver Olga").await;
    let script = "<svg onload=\"alert(1)\"><script>alert(2)</script></svg>";
    let files = json!([
        {"name": "a.html", "text": script}, {"name": "a\";.svg", "text": script}, {"name": "a.png", "text": script, "mediaType": "image/png"},
        {"name": "a.js", "text": script}, team.attachment("shot", png(9, 9)).await,
    ]);
    let id = team.agent.ask("Go?", json!({"attachments": files})).await;
    let strangers = [team.server.api(&team.world.key_of_new("project", "other").await), team.server.api("")];
    for index in 0..5 {
        let (page, api) = (
            format!("/requests/{id}/attachments/{index}"),
            format!("/api/v1/requests/{id}/attachments/{index}"),
        );
        for request in
            [owner.request(Method::GET, &format!("{page}/raw")), team.agent.request(Method::GET, &api)]
        {
            let file = owner.send(request).await;
            assert_eq!(
                file.headers["content-type"],
                if index == 4 { "image/png" } else { "application/octet-stream" }
            );
            assert_eq!(file.headers["x-content-type-options"], "nosniff");
            assert_says(file.headers["content-security-policy"].to_str().unwrap(), "sandbox");
            assert!(
                index == 4
                    || (file.body == script
                        && file.headers["content-disposition"].to_str().unwrap().starts_with("attachment;"))
            );
        }
        assert!(!owner.get(&page).await.body.contains("<svg"));
        for path in [page.clone(), format!("{page}/raw")] {
            assert_eq!((other.get(&path).await.status, team.agent.get(&path).await.0), (404, 303));
        }
        assert_eq!((strangers[0].get(&api).await.0, strangers[1].get(&api).await.0), (404, 401));
    }
    assert!(!owner.get(&format!("/requests/{id}")).await.body.contains("<svg"));
    assert_eq!(team.agent.get(&format!("/api/v1/requests/{id}/attachments/5")).await.0, 404);
}

#[tokio::test]
async fn a_file_goes_when_no_request_has_it() {
    let mut team = Team::start().await;
    team.attachment("unused", noise(2 << 20, 0)).await;
    let shared = team.attachment("shared", "both").await;
    let old = team.agent.ask("Old", json!({"attachments": [shared, {"name": "own", "text": "x"}]})).await;
    team.agent.ask("Pending", json!({"attachments": [shared]})).await;
    team.agent.call("cancel_request", json!({"requestId": old})).await;
    let left = async |team: &mut Team, change: &str, names: &[&str]| {
        team.world.database.execute(change).await;
        team.crash_and_restart().await;
        let stored = async || team.world.database.column("SELECT name FROM dp_files ORDER BY name").await;
        testkit::eventually("the sweep", async || (stored().await == names).then_some(())).await;
    };
    left(&mut team, "UPDATE dp_files SET sweep_at = sweep_at - 86400000", &["own", "shared"]).await;
    // An id has its request's age in it.
    let aged = "00000000-0000-7000-8000-000000000001";
    let age = format!(
        "INSERT INTO dp_requests (id, workspace_id, project_id, kind, status, created_at, allow_text, policy, title, choices, search_text)
         SELECT '{aged}', workspace_id, project_id, kind, status, 0, 0, policy, title, choices, '' FROM dp_requests WHERE id = '{old}';
         UPDATE dp_attachments SET request_id = '{aged}' WHERE request_id = '{old}'; UPDATE dp_workspaces SET retention_days = 1"
    );
    left(&mut team, &age, &["shared"]).await;
    assert_eq!(team.world.database.column("SELECT CAST(file_bytes AS TEXT) FROM dp_projects").await, ["4"]);
}

#[tokio::test]
async fn the_commands_send_files_to_either_place() {
    let team = Team::start().await;
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    team.world.write("out/big.bin", noise(5 << 20, 0));
    team.world.write("why.txt", utf16("Größe\r\nzwei"));
    team.world.write("long.txt", "x".repeat(20_001));
    team.world.write("old.txt", b"caf\xe9");
    team.world.write("empty", "");
    let remote =
        team.world.with("DECISIONPING_URL", &team.server.url).with("DECISIONPING_API_KEY", &team.key);
    for world in [&team.world, &remote] {
        let piped = "line\n".repeat(1 << 20);
        let line = "decisionping notify Built --attach out/big.bin --attach - --attach why.txt --message-file why.txt --json";
        let told = world.run_with_input(line, &piped).await.exits(0).json();
        let files = json!([{"name": "big.bin", "size": 5 << 20}, {"name": "stdin", "size": 5 << 20}, {"name": "why.txt"}]);
        assert_has(&told, json!({"question": {"message": "Größe\nzwei"}, "attachments": files}));
        assert_says(
            team.server
                .owner()
                .await
                .get(&format!("/requests/{}/attachments/2", text(&told["requestId"])))
                .await
                .body,
            "Größe",
        );
        for (options, cause) in [
            ("--attach absent", "absent: "),
            ("--attach out", "out: "),
            ("--attach empty", "empty: the file is empty"),
            ("--attach - --message-file -", "once"),
            ("--message-file long.txt", "--attach"),
            ("--message-file old.txt", "not UTF-8"),
        ] {
            world.run(&format!("decisionping ask Go? {options}")).await.fails_with(cause);
        }
    }
    let mut relay = remote.stdio("decisionping");
    let large = json!({"title": "Large", "attachments": [{"name": "a.log", "text": "é".repeat(1 << 20)}]});
    assert_has(
        &relay.call("notify", large).await,
        json!({"attachments": [{"size": 2 << 20}], "question": null}),
    );
}
