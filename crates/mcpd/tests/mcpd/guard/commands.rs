//! `check`, `init` and `doctor`.

use serde_json::{Value, json};
use testkit::{Process, World, assert_says};

use super::{CONFIG, user};

async fn check(world: &World, arguments: &[&str]) -> Value {
    Process::start(world.command(world.binary()).args(["guard", "check"]).args(arguments))
        .finish()
        .await
        .exits(0)
        .json()
}

#[tokio::test]
async fn check_prints_the_action_and_its_rule() {
    let world = user(json!({"rules": [
        {"command": "terraform apply *", "action": "ask"},
        {"tool": "fs__write_file", "arguments": {"path": "/srv/scratch/**"}, "action": "allow"},
    ]}));
    assert_eq!(
        check(&world, &["--command", "sudo terraform apply"]).await,
        json!({"action": "ask", "rule": "terraform apply *"})
    );
    assert_eq!(check(&world, &["--command", "ls"]).await, json!({"action": "pass"}));
    for (path, action) in [("/srv/scratch/a", "allow"), ("/srv/scratch/../a", "pass")] {
        let arguments = json!({"path": path}).to_string();
        assert_eq!(
            check(&world, &["--tool", "fs__write_file", "--arguments", &arguments]).await["action"],
            action
        );
    }
    world.run("guard check --tool x --arguments [").await.fails_with("must be a JSON object");
    world.run("guard check").await.exits(2);
}

#[tokio::test]
async fn the_starter_rules_hold_what_destroys_and_nothing_that_looks_like_it() {
    let world = user(json!({}));
    std::fs::remove_file(world.path(CONFIG)).unwrap();
    world.run("guard init").await.exits(0);
    for (held, harmless) in [
        ("terraform -chdir=prod destroy", "terraform plan -destroy"),
        ("kubectl -n prod delete pod web", "kubectl get pods"),
        ("helm upgrade --install web .", "helm template web ."),
        ("aws --profile prod ec2 terminate-instances", "aws ec2 describe-instances"),
        ("aws s3 rm s3://bucket --recursive", "aws s3 ls"),
        ("gcloud sql instances delete main", "gcloud sql instances list"),
        ("psql -c 'Drop Table users'", "psql -c 'SELECT deleted FROM users'"),
        ("redis-cli -h cache FLUSHALL", "redis-cli get key"),
        ("rm -fr build", "rm -f build.log"),
        ("rm build --recursive", "rm --force build.log"),
        ("find . -name '*.db' -delete", "find . -name '*.db'"),
        ("dd if=x of=/dev/nvme0n1", "dd if=x of=/dev/null"),
        ("git push -f", "git push -u origin fix"),
        ("git push -uf origin main", "git push --follow-tags"),
        ("git push origin +main", "git push origin main:main"),
        ("git reset --hard HEAD~1", "git reset HEAD~1"),
        ("git clean -xdf", "git clean -n"),
        ("npm publish", "npm pack"),
        ("yarn npm publish", "yarn build"),
        ("psql $URL <<SQL\nDELETE\nFROM users\nSQL", "psql \"$URL\" -f drop_old.sql"),
        ("find \"$DIR\" -delete", "find \"$DIR\" -name \"$pattern\""),
        ("ls | xargs rm -r", "ls | xargs rm -f"),
        ("aws --profile \"$P\" s3 sync . s3://b --delete", "aws --profile \"$P\" sts get-caller-identity"),
        ("kubectl -n $NS delete pod web", "kubectl -n $NS get pods"),
        ("docker compose -f a.yml down -v", "docker compose down"),
        ("terragrunt run --all apply", "terragrunt run --all plan"),
        ("git checkout -- .", "git checkout \"$BRANCH\""),
    ] {
        for (command, action) in [(held, "ask"), (harmless, "pass")] {
            assert_eq!(check(&world, &["--command", command]).await["action"], action, "{command}");
        }
    }
}

#[tokio::test]
async fn init_adds_to_a_file_and_never_replaces_rules() {
    let world = user(json!({}));
    let before = "# Mine\nhttp: { calls_per_second: 5 }";
    world.write(CONFIG, before);
    world.run("guard init").await.exits(0);
    let after = world.read(CONFIG);
    assert!(after.starts_with(before) && after.ends_with(&world.run("guard init --print").await.stdout));
    world.run("guard init").await.exits(0);
    assert_eq!(world.read(CONFIG), after);
    let edited = after + "# Mine too\n";
    world.write(CONFIG, &edited);
    world.run("guard init").await.fails_with("already has settings for guard");
    assert_eq!(world.read(CONFIG), edited);
}

#[tokio::test]
async fn doctor_names_each_rule_that_can_never_match() {
    let rule = |tool: &str, arguments: Value| json!({"tool": tool, "arguments": arguments, "action": "ask"});
    let servers = json!({"ping": {"command": env!("CARGO_BIN_EXE_mcpd"), "args": ["stdio", "decisionping"]}});
    let sound = [rule("ping__notify", json!({"title": "*"})), rule("Write", json!({"file_path": "*"}))];
    let output = user(json!({"servers": servers, "rules": sound})).run("doctor guard").await.exits(0);
    assert!(!output.stdout.contains("never match"), "{output:#?}");

    let rules = [
        rule("ping__notfy", json!({})),
        rule("ping__notify", json!({"titel": "*"})),
        rule("pong__*", json!({})),
        rule("notify", json!({})),
    ];
    let output = user(json!({"servers": servers, "rules": rules})).run("doctor guard").await.exits(1);
    for phrase in ["ping has no such tool", "no argument titel", "guard.servers has no pong", "SERVER__TOOL"]
    {
        assert_says(&output.stdout, phrase);
    }
    let output =
        user(json!({"servers": {"gone": {"command": "no-such-program"}}})).run("doctor guard").await.exits(1);
    assert_says(output.stdout, "no-such-program");
}
