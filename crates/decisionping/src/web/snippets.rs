//! Client configuration to paste. None of it holds the key: clients read it from the environment.

use agent_hosts::{Entry, Grant, Host, Program, Remote, Settings};
use mcp_core::http::Site;

use super::view::SecretPage;
use crate::model::NAME;
use crate::settings::{API_KEY_VARIABLE as KEY, URL_VARIABLE};
use crate::tools::TOOL_NAMES;
use crate::words::{Phrase, Words, phrase};

pub struct Snippet {
    pub client: &'static str,
    pub place: Phrase,
    pub text: String,
}

pub fn key_page<'a>(site: &Site, key: &'a str, onward: String, words: Words) -> SecretPage<'a> {
    let page = SecretPage::new(phrase!("new-key"), phrase!("new-key-explanation"), key, onward, words);
    SecretPage { snippets: all(site), ..page }
}

fn all(site: &Site) -> Vec<Snippet> {
    let server = site.url("");
    let curl = Snippet {
        client: "curl",
        place: phrase!("snippet-for-curl"),
        text: format!(
            "curl {server}/api/v1/requests \\\n  -H \"Authorization: Bearer ${KEY}\" \\\n  --json '{{\"kind\": \"confirmation\", \"title\": \"Deploy to production?\"}}'"
        ),
    };
    Host::ALL.iter().map(|host| for_host(*host, &server)).chain([curl]).collect()
}

/// The command, and then the settings that it would write.
fn for_host(host: Host, server: &str) -> Snippet {
    let mut entry = Entry::new(NAME, Program::new("/path/to/mcpd", ["stdio", NAME]));
    entry.remote = Some(Remote { base_url: server.into(), key_variable: KEY, url_variable: URL_VARIABLE });
    entry.grant = Grant::Server(TOOL_NAMES);
    let mut parts = vec![format!("mcpd connect {} --url {server}", host.id())];
    for (index, file) in Settings::snippets(host, &entry).unwrap_or_default().iter().enumerate() {
        let lead = if index == 0 { "Or by hand," } else { "and" };
        parts.push(format!("# {lead} in {}:\n{}", file.file, file.text));
    }
    parts.extend(host.manual_grant(entry.grant).map(|step| format!("# {step}")));
    let place = match host {
        Host::VsCode => phrase!("snippet-for-vs-code"),
        _ if host.speaks_http() => phrase!("snippet-for-http"),
        _ => phrase!("snippet-for-stdio"),
    };
    Snippet { client: host.name(), place, text: parts.join("\n\n") }
}
