//! Programs that run other programs, and where in their arguments those are.

use super::word::decode_escapes;
use super::{Context, Doubt, Input, Script, Word};
use crate::words::has;

/// Each program that runs the rest of its arguments: its options that take a value, and how many operands
/// come before the command.
const PREFIXES: &[(&str, &str, usize)] = &[
    (
        "sudo",
        "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --close-from --chdir --chroot --command-timeout --other-user --role --type",
        0,
    ),
    ("doas", "-u -C", 0),
    ("pkexec", "--user", 0),
    ("env", "-u -C -S -P -a --unset --chdir --split-string --argv0", 0),
    ("timeout gtimeout", "-s -k --signal --kill-after", 1),
    ("nice", "-n --adjustment", 0),
    ("ionice", "-c -n --class --classdata", 0),
    ("time", "-f -o --format --output", 0),
    ("exec", "-a", 0),
    ("stdbuf", "-i -o -e --input --output --error", 0),
    ("caffeinate", "-t -w", 0),
    ("flock", "-w -E -c --wait --timeout --conflict-exit-code --command", 1),
    ("chroot", "--userspec --groups", 1),
    ("taskset chrt", "", 1),
    (
        "xargs",
        "-a -d -E -I -J -L -n -P -R -S -s --arg-file --delimiter --max-args --max-procs --max-chars",
        0,
    ),
    ("watch", "-n -q --interval --equexit", 0),
    ("command builtin nohup setsid noglob nocorrect unbuffer busybox chronic", "", 0),
    // After `time` or `coproc`, the grammar takes keywords for words.
    ("coproc { ! if then elif else while until do", "", 0),
];
const SHELLS: &str = "sh bash zsh dash ksh ash mksh fish csh tcsh";
const SHELL_OPTIONS: &str = "-o -O --rcfile --init-file";
const SSH_OPTIONS: &str = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w";

/// Programs with a command somewhere in their arguments, and the subcommands that have one. Their options are
/// too many to know, so every place is tried.
const RUNNERS: &[(&str, &str)] = &[
    (
        "npx pnpx bunx pnpm yarn uvx strace ltrace unshare nsenter setpriv runuser gosu systemd-run xvfb-run dotenv wsl parallel proxychains",
        "",
    ),
    ("docker podman nerdctl docker-compose kubectl oc", "exec run"),
    ("uv poetry pipenv pipx pdm conda mamba micromamba doppler op infisical devbox mcpd", "run"),
    ("npm bundle direnv mise asdf aws-vault chamber", "exec dlx x"),
    ("nix", "develop shell"),
    ("python python3", "-m"),
    ("git", "foreach bisect"),
];
const MAX_PLACES: usize = 64;
/// Programs of which any argument may be a script.
const SCRIPT_TAKERS: &[(&str, &str)] = &[
    ("npx script nix-shell parallel tmux screen sg runuser pwsh powershell cmd", ""),
    ("git", "foreach --exec -x"),
    ("gcloud fly flyctl", "ssh"),
];

fn without_first(words: &[Word], is_spare: impl Fn(&Word) -> bool) -> &[Word] {
    words.split_first().filter(|(first, _)| is_spare(first)).map_or(words, |(_, rest)| rest)
}

/// Adds what the command runs. Returns whether that is all it does.
pub(super) fn open(script: &mut Script, words: &[Word], input: &Input, context: Context) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let program = program.program();
    if let Some((_, valued, operands)) = PREFIXES.iter().find(|(names, ..)| has(names, program)) {
        return prefix(script, program, Options::split(arguments, valued, *operands), input, context);
    }
    let guess = Context { is_guess: true, ..context };
    match program {
        _ if has(SHELLS, program) => return shell(script, arguments, input, context),
        "eval" => {
            run_text(script, &Word::joined(without_first(arguments, |first| first.text == "--")), context);
            return true;
        }
        "source" | "." if arguments.first().is_some_and(is_stream) => run_input(script, input, context),
        "su" => match Options::split(arguments, "-c -s -g --command --shell --group", usize::MAX)
            .value("-c --command")
        {
            Some(text) => run_text(script, text, context),
            None => run_input(script, input, context),
        },
        "ssh" => match Options::split(arguments, SSH_OPTIONS, 1).rest {
            [] => run_input(script, forwarded(input), guess),
            remote => {
                script.read_remote(&Word::joined(remote).text, context);
                script.add(if has(SHELLS, remote[0].program()) { remote } else { &[] }, input, guess);
            }
        },
        "find" => {
            let starts = |word: &Word| has("-exec -execdir -ok -okdir", &word.text);
            for action in arguments.split(starts).skip(1) {
                let end = action
                    .iter()
                    .position(|word| word.text == ";" || word.text == "+")
                    .unwrap_or(action.len());
                script.add(&action[..end], &Input::File, context);
            }
        }
        "trap" => {
            if let [action, _signal, ..] = without_first(arguments, |first| first.text.starts_with('-')) {
                script.read(&action.text, context);
            }
        }
        "alias" => {
            script.redefines_programs = true;
            arguments
                .iter()
                .filter_map(|alias| alias.text.split_once('='))
                .for_each(|(_, text)| script.read_guess(text, context));
        }
        "echo" | "printf" => {
            let printed =
                &Word::joined(without_first(arguments, |first| first.text.starts_with(['-', '%']))).text;
            script.printed.push(printed.clone());
            script.printed.extend(printed.contains("\\n").then(|| decode_escapes(printed)));
        }
        _ => guess_at_commands(script, program, arguments, input, guess),
    }
    false
}

fn prefix(script: &mut Script, program: &str, options: Options<'_>, input: &Input, context: Context) -> bool {
    let mut command = options.rest;
    while let Some((variable, _)) =
        command.first().and_then(|word| word.text.split_once('=')).filter(|(name, _)| !name.contains('/'))
    {
        script.assign(variable);
        command = &command[1..];
    }
    match program {
        "command" if options.has("-v -V") => return false,
        "sudo" if options.has("-l --list -e --edit") => return false,
        "sudo" | "doas" if command.is_empty() && options.has("-s -i --shell --login") => {
            run_input(script, input, context)
        }
        "watch" if !options.has("-x --exec") => run_text(script, &Word::joined(command), context),
        "env" | "flock" if options.value("-S --split-string -c --command").is_some() => {
            let words: Vec<_> =
                options.value("-S --split-string -c --command").into_iter().chain(command).cloned().collect();
            run_text(script, &Word::joined(&words), context);
        }
        "xargs" => {
            let words: Vec<_> = match options
                .value("-I -J")
                .map(|word| word.text.as_str())
                .or(options.has("-i --replace").then_some("{}"))
            {
                Some(placeholder) => command.iter().map(|word| word.filled_in(placeholder)).collect(),
                None => command.iter().cloned().chain(command.first().map(|_| Word::supplied())).collect(),
            };
            script.add(&words, &Input::File, context);
        }
        _ => script.add(command, input, context),
    }
    // These give more rights, write a file of their own, or change what a path means.
    !(has("sudo doas pkexec flock chroot", program) || (program == "time" && options.has("-o --output")))
}

fn shell(script: &mut Script, arguments: &[Word], input: &Input, context: Context) -> bool {
    let turned_on: Vec<_> = arguments
        .iter()
        .map(|word| {
            match word.text.strip_prefix('+').filter(|letters| letters.chars().all(char::is_alphabetic)) {
                Some(letters) => Word::literal(&format!("-{letters}")),
                None => word.clone(),
            }
        })
        .collect();
    let options = Options::split(&turned_on, SHELL_OPTIONS, 0);
    match options.rest.first() {
        _ if options.has("--version --help") => return false,
        Some(text) if options.has("-c --command") => run_text(script, text, context),
        Some(file) if !options.has("-s") && !is_stream(file) => {
            script.add(
                options.rest,
                input,
                Context { is_guess: context.is_guess || file.is_known(), ..context },
            );
            return false;
        }
        _ => run_input(script, input, context),
    }
    true
}

fn is_stream(file: &Word) -> bool {
    file.text == "/dev/stdin" || file.text.starts_with("<(") || file.text.starts_with("/dev/fd/")
}

fn run_text(script: &mut Script, text: &Word, context: Context) {
    if !text.is_known() {
        script.doubt(Doubt::ComputedScript);
    }
    script.read(&text.text, context);
}

fn run_input(script: &mut Script, input: &Input, context: Context) {
    match input {
        Input::Text(text) => run_text(script, text, context),
        Input::File => {}
        Input::Forwarded => script.runs_its_input = true,
        Input::Inherited => {
            script.runs_its_input = true;
            script.doubt(Doubt::ComputedScript);
        }
    }
}

/// A shell on another machine, or in a container, is more often interactive than the reader of a pipe.
fn forwarded(input: &Input) -> &Input {
    if matches!(input, Input::Inherited) { &Input::Forwarded } else { input }
}

fn guess_at_commands(
    script: &mut Script,
    program: &str,
    arguments: &[Word],
    input: &Input,
    context: Context,
) {
    let is_among = |table: &[(&str, &str)]| {
        let has_subcommand = |subcommands: &str| {
            subcommands.is_empty() || arguments.iter().any(|word| has(subcommands, &word.text))
        };
        table.iter().any(|(names, subcommands)| has(names, program) && has_subcommand(subcommands))
    };
    if is_among(RUNNERS) {
        let places = (0..arguments.len()).filter(|place| {
            arguments[*place].is_known()
                && !arguments[*place].has_wildcards
                && !arguments[*place].text.starts_with('-')
        });
        places.take(MAX_PLACES).for_each(|place| script.add(&arguments[place..], forwarded(input), context));
    }
    if is_among(SCRIPT_TAKERS) {
        arguments
            .iter()
            .filter(|word| word.text.contains(' '))
            .for_each(|word| script.read_guess(word.text.trim_start_matches("--command="), context));
    }
}

/// A program's leading options, read as `getopt` would, and what follows them.
struct Options<'a> {
    given: Vec<(String, Option<Word>)>,
    rest: &'a [Word],
}

impl<'a> Options<'a> {
    /// `valued` are the options that take a value. `operands` other words are passed over.
    fn split(mut rest: &'a [Word], valued: &str, mut operands: usize) -> Self {
        let mut given = Vec::new();
        while let Some((word, after)) = rest.split_first() {
            let text = word.text.as_str();
            if !text.starts_with('-') {
                // An operand that may split could hold the command as well.
                let Some(left) = operands.checked_sub(1).filter(|_| !word.splits || !after.is_empty()) else {
                    break;
                };
                (operands, rest) = (left, after);
                continue;
            }
            rest = after;
            let mut next_word = || rest.split_off_first().cloned();
            if text.starts_with("--") {
                given.push(match text.split_once('=') {
                    Some((name, _)) => (name.into(), Some(word.tail(name.len() + 1))),
                    None => (text.into(), has(valued, text).then(next_word).flatten()),
                });
                continue;
            }
            for (index, letter) in text.char_indices().skip(1) {
                let (name, end) = (format!("-{letter}"), index + letter.len_utf8());
                if has(valued, &name) {
                    given.push((name, if end < text.len() { Some(word.tail(end)) } else { next_word() }));
                    break;
                }
                given.push((name, None));
            }
        }
        Self { given, rest }
    }

    fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(name, _)| has(names, name))
    }

    fn value(&self, names: &str) -> Option<&Word> {
        self.given.iter().find(|(name, _)| has(names, name))?.1.as_ref()
    }
}
