//! The servers behind the proxy, written as in a client's `mcpServers`.

use std::ffi::OsString;
use std::path::Path;

use indexmap::IndexMap;
use mcp_core::client::Target;
use mcp_core::config::{ConfigError, ConfigErrorKind, Issue, KeyRef, Secrets, parse_http_url, read_text};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::Value;

use crate::rules::SEPARATOR;

const MAX_SERVERS: usize = 100;
const MAX_NAME: usize = 48;
/// What a program gets of our environment. All else may be a secret, so it must be named in `env`.
const INHERITED: &str = "HOME PATH USER LOGNAME SHELL TERM TZ LANG TMPDIR DISPLAY SSH_AUTH_SOCK DOCKER_HOST VIRTUAL_ENV \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NPM_CONFIG_REGISTRY \
    APPDATA LOCALAPPDATA COMSPEC HOMEDRIVE HOMEPATH PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE";
const INHERITED_PREFIXES: [&str; 2] = ["LC_", "XDG_"];

/// Fields that only some client knows, such as `autoApprove`, are passed over.
#[derive(Clone, Deserialize)]
pub struct Server {
    #[serde(skip)]
    pub name: String,
    command: Option<String>,
    #[serde(default)]
    args: Vec<Text>,
    #[serde(default)]
    env: IndexMap<String, Text>,
    pub cwd: Option<String>,
    #[serde(alias = "httpUrl", alias = "serverUrl")]
    url: Option<String>,
    #[serde(default)]
    headers: IndexMap<String, Text>,
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    disabled: bool,
    /// As it was written.
    #[serde(skip)]
    pub definition: Value,
}

/// A string, or what YAML makes of an unquoted port or flag.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
struct Text(String);

impl TryFrom<Value> for Text {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        crate::rules::scalar(&value).map(Self).ok_or("must be text")
    }
}

pub fn read_file(file: &Path) -> Result<Vec<Server>, ConfigError> {
    let text = read_text(file).map_err(|error| ConfigError::new(ConfigErrorKind::ReadFailed, file, error))?;
    let document = jsonc_parser::parse_to_serde_value::<Value>(&text, &Default::default());
    let document = document.map_err(|error| {
        ConfigError::new(
            ConfigErrorKind::ParseFailed,
            file,
            format!("line {}: {}", error.line_display(), error.kind()),
        )
    })?;
    let key = ["mcpServers", "servers"].into_iter().find(|key| document.get(key).is_some());
    let servers = match key {
        None if document.is_null() => Err(vec![Issue::new("", "is empty, and must hold `mcpServers`")]),
        _ => parse(key.unwrap_or_default(), key.map_or(&document, |key| &document[key])),
    };
    servers.map_err(|issues| ConfigError::invalid(Some(file.into()), issues))
}

pub fn parse(path: &str, servers: &Value) -> Result<Vec<Server>, Vec<Issue>> {
    let entries = match servers {
        Value::Null => return Ok(Vec::new()),
        Value::Object(entries) if entries.len() <= MAX_SERVERS => entries,
        _ => {
            return Err(vec![Issue::new(
                path,
                format!("must be up to {MAX_SERVERS} servers by name, or the path of a JSON file"),
            )]);
        }
    };
    let (mut servers, mut issues) = (Vec::new(), Vec::new());
    for (name, entry) in entries {
        match Server::new(name, entry) {
            Ok(server) => servers.extend((!server.disabled).then_some(server)),
            Err(issue) => issues
                .push(Issue::new(format!("{path}.{name}.{}", issue.path).trim_matches('.'), issue.message)),
        }
    }
    if issues.is_empty() { Ok(servers) } else { Err(issues) }
}

impl Server {
    fn new(name: &str, entry: &Value) -> Result<Self, Issue> {
        // serde's own message would quote the value.
        let server: Self = serde_path_to_error::deserialize(entry)
            .map_err(|error| Issue::new(error.path().to_string(), "has the wrong type"))?;
        let is_spelt_well =
            name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) && !name.starts_with('.');
        let fault = match (&server.command, &server.url) {
            _ if server.disabled => None,
            _ if !is_spelt_well
                || !(1..=MAX_NAME).contains(&name.len())
                || format!("{name}_").contains(SEPARATOR) =>
            {
                Some(
                    "needs a name of up to 48 letters, digits, hyphens and single underscores, since its tools are named after it",
                )
            }
            _ if server.kind.as_deref() == Some("sse") => {
                Some("uses the retired SSE transport; give its Streamable HTTP address")
            }
            (Some(command), None) if !command.trim().is_empty() => None,
            (None, Some(url)) if url.contains("${") || url.starts_with("env:") => None,
            (None, Some(url)) => {
                return parse_http_url(url)
                    .map(|_| server.named(name, entry))
                    .map_err(|cause| Issue::new("url", cause));
            }
            _ => Some("must have either `command` or `url`"),
        };
        fault.map_or_else(|| Ok(server.named(name, entry)), |fault| Err(Issue::new("", fault)))
    }

    fn named(&self, name: &str, entry: &Value) -> Self {
        Self { name: name.into(), definition: entry.clone(), ..self.clone() }
    }

    /// With its variables filled in. An error names the one that is missing.
    pub fn target(&self, settings: &crate::Settings) -> Result<Target, String> {
        let fill = |text: &str| fill_in(text, &settings.secrets);
        let Some(command) = &self.command else {
            let url = parse_http_url(&fill(self.url.as_deref().unwrap_or_default())?)
                .map_err(|cause| format!("its url {cause}"))?;
            let headers = self.headers.iter().map(|(name, value)| Ok((name.clone(), fill(&value.0)?.into())));
            return Ok(Target::Url { url, headers: headers.collect::<Result<_, String>>()? });
        };
        let own = self.env.iter().map(|(name, value)| Ok((name.into(), fill(&value.0)?.into())));
        Ok(Target::Program {
            command: mcp_core::config::expand_home(&fill(command)?).to_string_lossy().into(),
            args: self.args.iter().map(|argument| fill(&argument.0)).collect::<Result<_, _>>()?,
            env: std::env::vars_os()
                .filter(is_inherited)
                .map(Ok)
                .chain(own)
                .collect::<Result<_, String>>()?,
            folder: self.cwd.as_deref().map(fill).transpose()?.map(|folder| settings.path(&folder)),
        })
    }
}

fn is_inherited((name, _): &(OsString, OsString)) -> bool {
    let name = name.to_string_lossy().to_uppercase();
    INHERITED.split_whitespace().any(|known| known == name)
        || INHERITED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// `env:NAME` as a whole value, and the clients' `${NAME}`, `${env:NAME}` and `${NAME:-default}` in one.
fn fill_in(text: &str, secrets: &Secrets) -> Result<String, String> {
    let value = |variable: &str, default: Option<&str>| {
        let found = secrets.get(variable).map(|secret| secret.expose_secret().to_owned());
        found.or(default.map(Into::into)).ok_or_else(|| format!("{variable} is not set"))
    };
    if let Ok(reference) = KeyRef::try_from(text.to_owned()) {
        return value(reference.variable(), None);
    }
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((reference, after)) = after.split_once('}')
    {
        let (variable, default) = reference
            .split_once(":-")
            .map_or((reference, None), |(variable, default)| (variable, Some(default)));
        filled = filled + before + &value(variable.trim_start_matches("env:"), default)?;
        rest = after;
    }
    Ok(filled + rest)
}
