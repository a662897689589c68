//! Client configuration to paste. None of it holds the key: clients read it from the environment.

use agent_hosts::{Entry, Grant, Host, Program, Remote, Settings};
use mcp_core::http::Site;

use super::view::SecretPage;
use crate::model::NAME;
use crate::settings::{API_KEY_VARIABLE as KEY, URL_VARIABLE};
use crate::tools::TOOL_NAMES;

pub struct Snippet {
    pub client: &'static str,
    pub place: &'static str,
    pub text: String,
}

pub fn key_page<'a>(site: &Site, key: &'a str, onward: &str) -> SecretPage<'a> {
    SecretPage {
        heading: "Your new API key",
        explanation: "It is shown only now. Keep it in the variable DECISIONPING_API_KEY. It lets an agent ask, and never answer.",
        secret: key,
        snippets: all(site),
        onward: site.path(onward),
        onward_label: "Done",
    }
}

fn all(site: &Site) -> Vec<Snippet> {
    let server = site.url("");
    let curl = Snippet {
        client: "curl",
        place: "Asks a first question",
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
        Host::VsCode => "Run the first line. VS Code then asks for the key.",
        _ if host.speaks_http() => "Run the first line, and start the agent with DECISIONPING_API_KEY set.",
        _ => "Run the first line, and put DECISIONPING_API_KEY in the .env beside your mcpd.yaml.",
    };
    Snippet { client: host.name(), place, text: parts.join("\n\n") }
}
