//! Wrapping or chaining a command never makes its action laxer, and Bash agrees on what is run.

use guard::Action;
use proptest::prelude::*;
use proptest::sample::select;

use crate::team_rules;

const COMMANDS: &[&str] = &[
    "git push origin --force",
    "terraform apply",
    "'git' pu\\sh \"--force\"",
    "git status",
    "ls -l",
    "$TOOL run",
    "flag=--force; git push $flag",
];

/// Each has the script as it is (`@`), in single quotes (`%`), or in double quotes (`^`).
const WRAPPINGS: &[&str] = &[
    "echo a && @",
    "@\necho b",
    "false || @",
    "echo a | { @\n}",
    "( @\n)",
    "{ @\n} 2>&1",
    "# note \\\n@",
    "echo \\\n  a; @",
    "if true; then @\nfi",
    "if @\nthen :; fi",
    "for i in 1; do @\ndone",
    "case a in a) @\n;; esac",
    "f() { @\n}; f",
    "! { @\n}",
    "echo $( @\n)",
    "echo \"a $( @\n) b\"",
    "x=$( @\n)",
    "echo ${unset:-$( @\n)}",
    "cat <( @\n)",
    "[ -n \"$( @\n)\" ]",
    "echo a > \"/dev/null$( @\n)\"",
    "cat <<< \"$( @\n)\"",
    "cat <<'END_#' >/dev/null\n)'\nEND_#\n@",
    "bash <<'END_#'\n@\nEND_#",
    "bash -c %",
    "sh -ec %",
    "/bin/bash -o pipefail -c ^",
    "eval %",
    "eval ^",
    "bash <<< %",
    "echo % | bash",
    "printf '%s\\n' ^ | sh",
    "trap % EXIT",
    "env A=1 bash -c %",
    "A=1 B='x y' nice -n 1 sh -c ^",
    "timeout 9 nohup bash -c % 2>/dev/null",
    "command bash 2>&1 -c %",
    "echo a | xargs sh -c %",
    "find /dev/null -exec sh -c % \\;",
    "time bash -c %",
    "time { @\n}",
];

/// Those that cannot be run here.
const ELSEWHERE: &[&str] =
    &["sudo -u app sh -c %", "ssh -p 22 prod %", "docker exec box sh -c %", "npx -y sh -c ^"];

fn wrap(script: &str, (level, wrapping): (usize, &&str)) -> String {
    let wrapping = wrapping.replace("END_#", &format!("END_{level}"));
    let (place, quoted) = match (wrapping.find('@'), wrapping.find('^'), wrapping.rfind('%')) {
        (Some(place), ..) => (place, script.to_owned()),
        (_, Some(place), _) => (
            place,
            format!(
                "\"{}\"",
                ['\\', '"', '$', '`']
                    .iter()
                    .fold(script.to_owned(), |text, c| text.replace(*c, &format!("\\{c}")))
            ),
        ),
        (.., place) => (place.unwrap(), format!("'{}'", script.replace('\'', "'\\''"))),
    };
    format!("{}{quoted}{}", &wrapping[..place], &wrapping[place + 1..])
}

fn wrapped(command: &str, wrappings: &[&str]) -> String {
    wrappings.iter().enumerate().fold(command.to_owned(), |script, wrapping| wrap(&script, wrapping))
}

proptest! {
    #![proptest_config(testkit::seeded(3000))]

    #[test]
    fn wrapping_never_makes_an_action_laxer(
        command in select(COMMANDS),
        wrappings in prop::collection::vec(select([WRAPPINGS, ELSEWHERE].concat()), 1..5),
        default in select(&["auto", "allow", "ask", "deny"][..]),
    ) {
        let (rules, script) = (team_rules(default), wrapped(command, &wrappings));
        let (bare, verdict) = (rules.judge_command(command), rules.judge_command(&script));
        prop_assert!(verdict.action >= bare.action, "{script}\nis {verdict:?}, and was {bare:?}");
    }
}

/// Whether Bash runs `git push ... --force`, with a `git` that only says so.
#[cfg(unix)]
fn bash_forces_a_push(script: &str) -> bool {
    use std::os::unix::fs::PermissionsExt;

    // A child of another thread would inherit the stub while it is open for writing, and then it cannot be run.
    static ALONE: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = mcp_core::lock(&ALONE);
    let folder = tempfile::tempdir().unwrap();
    let git = folder.path().join("git");
    let stub = r#"[ "$1" = push ] && for word; do [ "$word" != --force ] || : > "$HOME/forced"; done"#;
    std::fs::write(&git, format!("#!/bin/sh\n{stub}\n")).unwrap();
    std::fs::set_permissions(&git, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut bash = std::process::Command::new("/bin/bash");
    bash.env_clear()
        .env("HOME", folder.path())
        .env("PATH", format!("{}:/usr/bin:/bin", folder.path().display()));
    bash.current_dir(folder.path()).args(["-c", script]).stdin(std::process::Stdio::null()).output().unwrap();
    folder.path().join("forced").exists()
}

/// What is put between and around words, to find where the parser and Bash part ways.
#[cfg(unix)]
const NOISE: &[&str] = &[
    "", "", "", "", " ", "\\\n", "\n", ";", "\\", "''", "\"\"", "'", "\"", "`", "``", "$(", ")", "(", "#",
    " #", "{ ", ";}", " >o ", " 2>&1 ", " <&- ", "$x", "${x}", "$''", "&&", "|", "&", "a=1 ", "! ", " <<E\n",
    "\nE\n", " <<<a ", "\r", "\t", "true ", "${x:-", "}", "$((1))", "=", "[ ", " ]", "$", "time ", "coproc ",
];

#[cfg(unix)]
proptest! {
    #![proptest_config(testkit::seeded(400))]

    #[test]
    fn whatever_makes_bash_force_a_push_is_held(
        noise in prop::collection::vec((0..7_usize, select(NOISE)), 1..5),
        wrappings in prop::collection::vec(select(WRAPPINGS), 0..2),
    ) {
        let mut pieces = ["", "g", "it", " ", "push", " ", "--force"].map(String::from);
        noise.iter().for_each(|(place, text)| pieces[*place] += text);
        let script = wrapped(&pieces.concat(), &wrappings);
        let action = team_rules("allow").judge_command(&script).action;
        prop_assert!(action >= Action::Ask || !bash_forces_a_push(&script), "{script:?} is {action:?}");
    }
}

#[cfg(unix)]
#[test]
fn every_wrapping_does_run_its_command() {
    for wrapping in WRAPPINGS {
        assert!(bash_forces_a_push(&wrapped(COMMANDS[0], &[wrapping])), "{wrapping}");
    }
}
