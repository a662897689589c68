//! `mcpd connect`. That real agents accept what it writes is for `cargo xtask agents` to show.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use serde_json::{Value, json};
use testkit::{Browser, OWNER, Output, PASSWORD, Process, StdioClient, World, assert_has, assert_says, text};

use crate::plain_world;

const CLAUDE: &str = ".claude.json";
const CLAUDE_GRANTS: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const GEMINI_GRANTS: &str = ".gemini/policies/mcpd.toml";
const CURSOR: &str = ".cursor/mcp.json";
const CURSOR_GRANTS: &str = ".cursor/permissions.json";
const VSCODE: &str = ".config/Code/User/mcp.json";
const DESKTOP: &str = ".config/Claude/claude_desktop_config.json";

/// Each host, the file that lists its servers, and their key in it.
const HOSTS: [(&str, &str, &str); 6] = [
    ("claude-code", CLAUDE, "mcpServers"),
    ("codex", CODEX, "mcp_servers"),
    ("gemini", GEMINI, "mcpServers"),
    ("cursor", CURSOR, "mcpServers"),
    ("vscode", VSCODE, "servers"),
    ("claude-desktop", DESKTOP, "mcpServers"),
];
const TOOLS: [&str; 6] =
    ["notify", "ask_user", "ask_person", "get_request", "wait_for_response", "cancel_request"];
const URL: &str = "https://ping.example.com";
const SECRET: &str = "a-secret-of-the-user";

async fn connect(world: &World, arguments: &str) -> Output {
    world.run(&format!("connect {arguments}")).await.exits(0)
}

fn settings(world: &World, file: &str) -> Value {
    match file.ends_with(".toml") {
        true => toml_edit::de::from_str(&world.read(file)).unwrap(),
        false => serde_json::from_str(&world.read(file)).unwrap(),
    }
}

/// Every file in the home, with its content.
fn all_files(world: &World) -> BTreeMap<PathBuf, String> {
    let (mut files, mut unseen) = (BTreeMap::new(), vec![world.path("")]);
    while let Some(path) = unseen.pop() {
        match fs::read_dir(&path) {
            Ok(folder) => unseen.extend(folder.map(|entry| entry.unwrap().path())),
            Err(_) => {
                drop(files.insert(path.clone(), String::from_utf8_lossy(&fs::read(path).unwrap()).into()))
            }
        }
    }
    files
}

/// Settings with another server, in a layout that no serializer would keep.
fn users_settings(file: &str, section: &str) -> String {
    match file {
        CODEX => format!(
            "# My settings\nmodel   = 'o9' # the fast one\n\n\
             # For work\n[mcp_servers.mine]\ncommand = 'x'\nenv = {{ TOKEN = '{SECRET}' }}\n\n\
             [projects.\"/home/zoë\"]\ntrust_level = \"trusted\"\n# The end\n"
        ),
        _ => format!(
            "{{\n\t\"z\": [1.50,  12345678901234567890123, \"Zo\\u00eb\"],\n\t\"{section}\": {{\n\
             \t\t\"mine\": {{\"command\": \"x\", \"env\": {{\"TOKEN\": \"{SECRET}\"}}}}\n\t}},\n\t\"a\": null\n}}\n"
        ),
    }
}

#[tokio::test]
async fn every_hosts_entry_asks_in_the_users_database_from_a_bare_environment() {
    for (host, file, section) in HOSTS {
        let world = plain_world().with("MCPD_DECISIONPING__DATABASE_URL", "").with("MCPD_DATA_DIR", "data");
        world.write("my files/mcpd.yaml", "decisionping: {}");
        connect(&world, &format!("{host} --config 'my files/mcpd.yaml'")).await;
        assert_eq!(world.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);

        let entry = &settings(&world, file)[section]["decisionping"];
        assert_eq!(
            entry["args"],
            json!(["stdio", "decisionping", "--config", world.path("my files/mcpd.yaml")])
        );
        assert_eq!(entry["env"], json!({"MCPD_DATA_DIR": world.path("data")}));
        let elsewhere = plain_world();
        let mut command = elsewhere.command(text(&entry["command"]));
        command.env_remove("PATH").env_remove("MCPD_DECISIONPING__DATABASE_URL");
        command.args(entry["args"].as_array().unwrap().iter().map(text));
        command.envs(entry["env"].as_object().unwrap().iter().map(|(name, value)| (name, text(value))));
        let mut agent = StdioClient::new(Process::start(&mut command));
        let asked = agent.call("ask_user", json!({"kind": "text", "title": host})).await;
        let seen =
            world.stdio("decisionping").call("get_request", json!({"requestId": asked["requestId"]})).await;
        assert_eq!(seen["title"], host);
    }
}

#[tokio::test]
async fn all_else_is_kept_a_second_run_changes_nothing_and_removing_restores_the_file() {
    for (host, file, section) in HOSTS {
        let (world, before) = (plain_world(), users_settings(file, section));
        world.write(file, &before);
        let mut expected = settings(&world, file);
        let backup = format!("{file}.mcpd.bak");
        assert_says(connect(&world, host).await.stdout, &backup);
        assert_eq!(world.read(&backup), before);
        let after = settings(&world, file);
        assert_eq!(after[section]["decisionping"]["args"], json!(["stdio", "decisionping"]));
        expected[section]["decisionping"] = after[section]["decisionping"].clone();
        assert_eq!(after, expected);

        let connected = all_files(&world);
        assert_says(connect(&world, host).await.stdout, "already has decisionping");
        assert_eq!(all_files(&world), connected);

        let removal = connect(&world, &format!("{host} --remove --json")).await.json();
        assert_has(&removal, json!({"action": "removed", "removed": ["decisionping"]}));
        assert_eq!(world.read(file), before);
        let mut left = all_files(&world);
        left.retain(|path, content| path.extension().unwrap() != "bak" && content.contains("decisionping"));
        assert_eq!(left, BTreeMap::new());
        assert_says(connect(&world, &format!("{host} --remove")).await.stdout, "no entry to remove");
    }
}

#[tokio::test]
async fn decisionping_is_granted_beside_the_users_own_rules() {
    let world = plain_world();
    world.write(CLAUDE_GRANTS, r#"{"permissions": {"allow": ["Bash(ls)"], "deny": ["WebFetch"]}}"#);
    for host in ["claude-code", "codex", "gemini"] {
        connect(&world, host).await;
    }
    let permissions = json!({"allow": ["Bash(ls)", "mcp__decisionping"], "deny": ["WebFetch"]});
    assert_eq!(settings(&world, CLAUDE_GRANTS)["permissions"], permissions);
    assert_eq!(settings(&world, CLAUDE)["mcpServers"]["decisionping"]["alwaysLoad"], true);
    assert_eq!(
        settings(&world, CODEX)["mcp_servers"]["decisionping"]["default_tools_approval_mode"],
        "approve"
    );
    assert_eq!(settings(&world, GEMINI)["mcpServers"]["decisionping"]["trust"], true);

    // A new list in Cursor's file would replace the one in the app.
    assert_says(connect(&world, "cursor").await.stderr, "allowlist");
    assert!(!world.path(CURSOR_GRANTS).exists());
    world.write(CURSOR_GRANTS, r#"{"mcpAllowlist": ["mine:*"]}"#);
    connect(&world, "cursor").await;
    assert_eq!(settings(&world, CURSOR_GRANTS), json!({"mcpAllowlist": ["mine:*", "decisionping:*"]}));
}

#[tokio::test]
async fn an_entry_that_may_offer_paid_tools_grants_only_decisionpings_by_name() {
    let mut agent = plain_world().stdio("decisionping");
    for tool in agent.request("tools/list", json!({})).await["result"]["tools"].as_array().unwrap() {
        assert!(TOOLS.contains(&text(&tool["name"])), "{} is not granted", tool["name"]);
    }
    let remote = format!("--url {URL}");
    for (arguments, name) in [("responses decisionping bayze", "mcpd"), (&remote, "decisionping")] {
        let world = plain_world();
        for host in ["claude-code", "codex", "gemini"] {
            connect(&world, host).await;
            connect(&world, &format!("{host} {arguments}")).await;
        }
        let rules = TOOLS.map(|tool| format!("mcp__{name}__{tool}"));
        assert_eq!(settings(&world, CLAUDE_GRANTS)["permissions"]["allow"], json!(rules));
        let codex = &settings(&world, CODEX)["mcp_servers"][name];
        assert_eq!(codex["default_tools_approval_mode"], "prompt");
        assert_eq!(
            codex["tools"],
            Value::from_iter(TOOLS.map(|tool| (tool, json!({"approval_mode": "approve"}))))
        );
        assert_has(&settings(&world, GEMINI)["mcpServers"][name], json!({"trust": null}));
        let rule = json!({"mcpName": name, "toolName": TOOLS, "decision": "allow"});
        assert_has(&settings(&world, GEMINI_GRANTS), json!({"rule": [rule]}));
    }
}

#[tokio::test]
async fn paid_domains_get_a_short_wait_and_no_grant() {
    let world = plain_world();
    connect(&world, "claude-code bayze responses").await;
    let waits =
        json!({"MCPD_BAYZE__RUNTIME__WAIT_SECONDS": "45", "MCPD_RESPONSES__REQUEST__WAIT_SECONDS": "45"});
    assert_eq!(settings(&world, CLAUDE)["mcpServers"]["mcpd"]["env"], waits);
    assert!(!world.path(CLAUDE_GRANTS).exists());
}

#[tokio::test]
async fn a_wider_entry_replaces_a_narrower_one_and_keeps_the_users_variables() {
    let world = plain_world();
    let earlier = json!({"command": "mcpd", "args": ["stdio", "decisionping"], "env": {"MY_TOKEN": SECRET}});
    world.write(CURSOR, json!({"mcpServers": {"decisionping": earlier}}).to_string());
    assert_says(connect(&world, "cursor decisionping responses").await.stdout, "in place of decisionping");
    let wider = json!({"args": ["stdio", "decisionping", "responses"], "env": {"MY_TOKEN": SECRET}});
    assert_has(&settings(&world, CURSOR)["mcpServers"], json!({"decisionping": null, "mcpd": wider}));

    assert_says(connect(&world, "cursor --remove").await.stderr, "the entry mcpd stays");
    assert_has(&settings(&world, CURSOR)["mcpServers"], json!({"mcpd": wider}));
}

#[tokio::test]
async fn another_programs_entry_of_the_same_name_is_not_removed() {
    let world = plain_world();
    let theirs = r#"{"mcpServers": {"responses": {"command": "npx", "args": ["theirs"]}}}"#;
    world.write(CURSOR, theirs);
    assert_says(connect(&world, "cursor responses --remove").await.stderr, "so it stays");
    assert_eq!(world.read(CURSOR), theirs);
}

#[tokio::test]
async fn a_url_takes_the_programs_place_and_names_the_key_as_each_host_reads_it() {
    let endpoint = format!("{URL}/mcp");
    let http = |key: &str| json!({"type": "http", "url": endpoint, "headers": {"Authorization": format!("Bearer {key}")}, "command": null});
    let expected = [
        http("${DECISIONPING_API_KEY}"),
        json!({"url": endpoint, "bearer_token_env_var": "DECISIONPING_API_KEY", "command": null, "env": null}),
        http("${DECISIONPING_API_KEY}"),
        http("${env:DECISIONPING_API_KEY}"),
        http("${input:DECISIONPING_API_KEY}"),
        json!({"args": ["stdio", "decisionping"], "env": {"DECISIONPING_URL": URL}, "url": null}),
    ];
    for ((host, file, section), expected) in HOSTS.into_iter().zip(expected) {
        let world = plain_world().with("MCPD_DATA_DIR", "data");
        connect(&world, host).await;
        let mut on_stdio = settings(&world, file)[section]["decisionping"].take();
        // People paste the endpoint as often as the server's address.
        connect(&world, &format!("{host} --url {endpoint}/")).await;
        assert_has(&settings(&world, file)[section]["decisionping"], expected);
        assert_says(connect(&world, &format!("{host} --url {URL}")).await.stdout, "already has");
        connect(&world, host).await;
        for field in ["type", "url", "headers", "bearer_token_env_var"] {
            on_stdio[field] = Value::Null;
        }
        on_stdio["env"]["DECISIONPING_URL"] = Value::Null;
        assert_has(&settings(&world, file)[section]["decisionping"], on_stdio);
    }
}

#[tokio::test]
async fn a_url_that_holds_or_would_expose_a_secret_is_refused() {
    let world = plain_world();
    for (url, cause) in [
        ("ping.example.com".to_owned(), "--url must be a URL"),
        ("http://ping.example.com".to_owned(), "plain http"),
        (format!("https://me:{SECRET}@ping.example.com"), "password"),
        (format!("{URL}/setup?token={SECRET}"), "no `?`"),
    ] {
        let output = world.run(&format!("connect codex --url {url}")).await.fails_with(cause);
        assert!(!format!("{output:?}").contains(SECRET));
    }
    assert_eq!(all_files(&world), BTreeMap::new());
}

#[tokio::test]
async fn vscode_gets_one_input_for_the_key_for_as_long_as_a_server_uses_it() {
    let world = plain_world();
    let mine = json!({"type": "promptString", "id": "mine"});
    world.write(VSCODE, json!({"inputs": [mine]}).to_string());
    let key = json!({"type": "promptString", "id": "DECISIONPING_API_KEY", "password": true});
    for (arguments, inputs) in [
        (format!("--url {URL}"), json!([mine, key])),
        (format!("bayze --url {URL}"), json!([mine, key])),
        ("--remove".into(), json!([mine, key])),
        ("bayze --remove".into(), json!([mine])),
    ] {
        connect(&world, &format!("vscode {arguments}")).await;
        assert_has(&settings(&world, VSCODE)["inputs"], inputs);
    }
}

#[tokio::test]
async fn no_secret_is_written_or_printed() {
    let variables = ["DECISIONPING_API_KEY", "DECISIONPING_TELEGRAM_TOKEN", "OPENAI_API_KEY"];
    for (host, ..) in HOSTS {
        let world = variables.iter().fold(plain_world(), |world, variable| world.with(variable, SECRET));
        let local = connect(&world, &format!("{host} decisionping responses")).await;
        variables.iter().for_each(|variable| assert_says(&local.stderr, variable));
        assert_says(&local.stderr, ".config/mcpd/.env");
        let remote = connect(&world, &format!("{host} --url {URL} --json")).await;
        let everything = format!("{local:?} {remote:?} {:?}", all_files(&world));
        assert!(!everything.contains(SECRET), "{everything}");
    }
}

#[tokio::test]
async fn print_shows_what_a_new_home_would_get_and_touches_nothing() {
    for (host, file, section) in HOSTS {
        let (world, new_home) = (plain_world(), plain_world());
        world.write(file, users_settings(file, section));
        let before = all_files(&world);
        let printed = connect(&world, &format!("{host} --url {URL} --print")).await;
        assert_eq!(all_files(&world), before);
        assert_says(&printed.stderr, file);
        assert!(!format!("{printed:?}").contains(SECRET));

        let written = connect(&new_home, &format!("{host} --url {URL} --json")).await.json();
        let content = |file: &Value| format!("{}\n", new_home.read(text(&file["path"])).trim());
        assert_eq!(
            printed.stdout,
            written["files"].as_array().unwrap().iter().map(content).collect::<String>()
        );
    }
}

#[tokio::test]
async fn the_web_app_shows_each_hosts_command_and_grant_beside_a_new_key() {
    let world = plain_world();
    let server = world.serve("decisionping").await;
    let token = server.process.word_after("token=").await;
    let form = [("token", &*token), ("email", OWNER), ("password", PASSWORD), ("name", "Olga")];
    let page = Browser::new(&server.url).post("/setup", &form).await;
    for (host, ..) in HOSTS {
        assert_says(&page.body, &format!("mcpd connect {host} --url {}", server.url));
    }
    for phrase in
        ["mcp__decisionping__ask_user", "tools.ask_user.approval_mode", "${input:DECISIONPING_API_KEY}"]
    {
        assert_says(&page.body, phrase);
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_parsed_is_left_and_the_entry_is_printed() {
    for (host, file, content, cause) in [
        ("claude-code", CLAUDE, format!("{{\n\"key\": \"{SECRET}"), "line 2"),
        // The first of its two files is sound, and must not change either.
        ("claude-code", CLAUDE_GRANTS, r#"{"permissions": {"allow": "all"}}"#.into(), "`permissions.allow`"),
        ("codex", CODEX, format!("model = 'o9'\nkey = {SECRET}\n"), "line 2"),
        ("codex", CODEX, "mcp_servers = 3".into(), "`mcp_servers` must be a table"),
        ("gemini", GEMINI, r#"{"a": 1,}"#.into(), "line 1"),
        ("cursor", CURSOR, r#"{"mcpServers": []}"#.into(), "`mcpServers` must be an object"),
        ("vscode", VSCODE, "[]".into(), "JSON object"),
        ("claude-desktop", DESKTOP, "// Mine\n{}".into(), "line 1"),
    ] {
        let world = plain_world();
        world.write(file, content);
        let before = all_files(&world);
        let output = world.run(&format!("connect {host}")).await.fails_with(cause).fails_with(file);
        assert_eq!(all_files(&world), before);
        assert_eq!(output.stdout, connect(&world, &format!("{host} --print")).await.stdout);
        assert!(!format!("{output:?}").contains(SECRET));
    }
}

#[tokio::test]
async fn comments_survive_each_change() {
    let toml = "# one\n[mcp_servers.mine] # two\ncommand = 'x'\n# three\n\n\
                [mcp_servers.decisionping]\ncommand = 'mcpd' # mine to keep\nargs = ['stdio', 'decisionping']\n\n\
                # four\n[tui]\n# five\n";
    let json =
        "// one\n{\n  /* two */\n  \"SECTION\": {\n    // three\n    \"mine\": {} // four\n  }\n}\n// five\n";
    let trailing_commas = json.replace("{} //", "{}, //");
    for (host, file, content) in [
        ("codex", CODEX, toml.into()),
        ("gemini", GEMINI, json.replace("SECTION", "mcpServers")),
        ("cursor", CURSOR, trailing_commas.replace("SECTION", "mcpServers")),
        ("vscode", VSCODE, trailing_commas.replace("SECTION", "servers")),
    ] {
        let world = plain_world();
        world.write(file, &content);
        connect(&world, host).await;
        assert_eq!(world.read(file).contains("# mine to keep"), file == CODEX);
        for arguments in [&format!("--url {URL}"), "decisionping bayze", "decisionping bayze --remove"] {
            connect(&world, &format!("{host} {arguments}")).await;
            ["one", "two", "three", "four", "five"]
                .iter()
                .for_each(|word| assert_says(world.read(file), word));
        }
        assert!(!world.read(file).contains("decisionping"));
    }
}

#[tokio::test]
async fn files_are_read_as_editors_save_them() {
    for (host, file, section) in HOSTS {
        let plain = users_settings(file, section);
        let reference = plain_world();
        reference.write(file, &plain);
        connect(&reference, host).await;
        let expected = reference.read(file);
        let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (saved, expected) in [
            (format!("\u{feff}{plain}").into_bytes(), expected.clone()),
            (utf16, expected.clone()),
            (plain.replace('\n', "\r\n").into_bytes(), expected.replace('\n', "\r\n")),
        ] {
            let world = plain_world();
            world.write(file, &saved);
            connect(&world, host).await;
            assert_eq!(world.read(file), expected);
            assert_eq!(fs::read(world.path(&format!("{file}.mcpd.bak"))).unwrap(), saved);
        }
        let world = plain_world();
        world.write(file, " \n");
        connect(&world, host).await;
        assert!(settings(&world, file)[section]["decisionping"].is_object());
    }
}

#[tokio::test]
async fn a_link_stays_a_link_and_permissions_are_respected() {
    let world = plain_world();
    let set_mode =
        |mode| fs::set_permissions(world.path("dotfiles/claude"), Permissions::from_mode(mode)).unwrap();
    world.write("dotfiles/claude", "{}");
    symlink("dotfiles/claude", world.path(CLAUDE)).unwrap();
    set_mode(0o440);
    world.run("connect claude-code").await.fails_with("read-only");
    assert!(world.read(CLAUDE) == "{}" && !world.path(CLAUDE_GRANTS).exists());

    set_mode(0o640);
    connect(&world, "claude-code").await;
    assert!(world.path(CLAUDE).is_symlink());
    assert_says(world.read("dotfiles/claude"), "decisionping");
    for file in [CLAUDE, ".claude.json.mcpd.bak"] {
        assert_eq!(world.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[tokio::test]
async fn a_hosts_folder_is_where_its_variable_says() {
    for (host, variable, file) in [
        ("claude-code", "CLAUDE_CONFIG_DIR", "moved/.claude.json"),
        ("claude-code", "CLAUDE_CONFIG_DIR", "moved/settings.json"),
        ("codex", "CODEX_HOME", "moved/config.toml"),
        ("gemini", "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
        ("vscode", "XDG_CONFIG_HOME", "moved/Code/User/mcp.json"),
    ] {
        let world = plain_world();
        connect(&world.with(variable, world.path("moved").to_str().unwrap()), host).await;
        assert_says(world.read(file), "decisionping");
    }
}

#[tokio::test]
async fn claude_desktops_msix_folder_comes_first_once_it_exists() {
    let world = plain_world();
    let world = world.with("LOCALAPPDATA", world.path("Local").to_str().unwrap());
    let packaged =
        |name| format!("Local/Packages/{name}/LocalCache/Roaming/Claude/claude_desktop_config.json");
    let written = async || connect(&world, "claude-desktop --json").await.json()["files"].take();
    world.write(&packaged("Another_1"), "{}");
    world.write("Local/Packages/Claude_1/Settings/settings.dat", "");
    assert_has(&written().await, json!([{"path": world.path(DESKTOP)}]));
    world.write(&packaged("Claude_2"), "{}");
    assert_has(&written().await, json!([{"path": world.path(&packaged("Claude_2"))}]));
}
