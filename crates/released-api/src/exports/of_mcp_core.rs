//! What `mcp-core` exported in release 0.1.0.

mod config_config_error {
    implements!(mcp_core::config::ConfigError: Send, Sync, std::fmt::Debug, std::error::Error, std::fmt::Display);
    fn fields(it: mcp_core::config::ConfigError) {
        let _: mcp_core::config::ConfigErrorKind = it.kind;
        let _: Option<std::path::PathBuf> = it.file;
        let _: Vec<mcp_core::config::Issue> = it.issues;
    }
    fn new(kind: mcp_core::config::ConfigErrorKind, file: &std::path::Path, cause: impl std::fmt::Display) {
        let _: mcp_core::config::ConfigError = mcp_core::config::ConfigError::new(kind, file, cause);
    }
    fn invalid(file: Option<std::path::PathBuf>, issues: Vec<mcp_core::config::Issue>) {
        let _: mcp_core::config::ConfigError = mcp_core::config::ConfigError::invalid(file, issues);
    }
}

mod config_config_error_kind {
    implements!(mcp_core::config::ConfigErrorKind: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq);
    fn variants(it: mcp_core::config::ConfigErrorKind) {
        match it {
            mcp_core::config::ConfigErrorKind::NotFound => {}
            mcp_core::config::ConfigErrorKind::ReadFailed => {}
            mcp_core::config::ConfigErrorKind::ParseFailed => {}
            mcp_core::config::ConfigErrorKind::Invalid => {}
            _ => {}
        }
    }
}

fn config_config_dir() {
    let _: Option<std::path::PathBuf> = mcp_core::config::config_dir();
}
fn config_create_private_dir(path: &std::path::Path) {
    let _: std::io::Result<()> = mcp_core::config::create_private_dir(path);
}
fn config_data_dir() {
    let _: std::io::Result<std::path::PathBuf> = mcp_core::config::data_dir();
}
fn config_data_dir_override() {
    let _: Option<std::path::PathBuf> = mcp_core::config::data_dir_override();
}
fn config_expand_home(path: &str) {
    let _: std::path::PathBuf = mcp_core::config::expand_home(path);
}
fn config_private_file() {
    let _: std::fs::OpenOptions = mcp_core::config::private_file();
}
fn config_read_text(path: &std::path::Path) {
    let _: std::io::Result<String> = mcp_core::config::read_text(path);
}

mod config_reading {
    fn fields<T>(it: mcp_core::config::Reading<T>) {
        let _: Option<T> = it.settings;
        let _: Vec<mcp_core::config::Issue> = it.issues;
        let _: serde_json::Value = it.document;
    }
}

mod config_section {
    implements!(mcp_core::config::Section: Send, Sync, Clone);
    fn from_value(name: &'static str, document: serde_json::Value) {
        let _: mcp_core::config::Section = mcp_core::config::Section::from_value(name, document);
    }
    fn file(it: &mcp_core::config::Section) {
        let _: Option<&std::path::Path> = mcp_core::config::Section::file(it);
    }
    fn has_own_file(it: &mcp_core::config::Section) {
        let _: bool = mcp_core::config::Section::has_own_file(it);
    }
    fn override_origins(it: &mcp_core::config::Section) {
        let _ = mcp_core::config::Section::override_origins(it);
    }
    fn set_from_variable(
        it: &mut mcp_core::config::Section,
        path: &str,
        value: impl Into<serde_json::Value>,
        variable: &str,
    ) {
        mcp_core::config::Section::set_from_variable(it, path, value, variable);
    }
    fn set_from_flag(
        it: &mut mcp_core::config::Section,
        path: &str,
        value: impl Into<serde_json::Value>,
        flag: &str,
    ) {
        mcp_core::config::Section::set_from_flag(it, path, value, flag);
    }
    fn extract<T: serde::de::DeserializeOwned + schemars::JsonSchema>(it: &mcp_core::config::Section) {
        let _: Result<T, mcp_core::config::ConfigError> = mcp_core::config::Section::extract::<T>(it);
    }
    fn read<T: serde::de::DeserializeOwned + schemars::JsonSchema>(it: &mcp_core::config::Section) {
        let _: mcp_core::config::Reading<T> = mcp_core::config::Section::read::<T>(it);
    }
    fn error(it: &mcp_core::config::Section, issues: Vec<mcp_core::config::Issue>) {
        let _: mcp_core::config::ConfigError = mcp_core::config::Section::error(it, issues);
    }
}

mod config_key_ref {
    implements!(mcp_core::config::KeyRef: Send, Sync, Clone, std::fmt::Debug, PartialEq, Eq, serde::de::DeserializeOwned, serde::Serialize, std::convert::TryFrom<String>, std::fmt::Display, schemars::JsonSchema);
    fn to_variable(variable: &str) {
        let _: Option<mcp_core::config::KeyRef> = mcp_core::config::KeyRef::to_variable(variable);
    }
    fn variable(it: &mcp_core::config::KeyRef) {
        let _: &str = mcp_core::config::KeyRef::variable(it);
    }
    fn resolve(it: &mcp_core::config::KeyRef) {
        let _: Option<secrecy::SecretString> = mcp_core::config::KeyRef::resolve(it);
    }
    fn into_string(it: mcp_core::config::KeyRef) -> String {
        it.into()
    }
}

fn config_parse_http_url(text: &str) {
    let _: Result<url::Url, &'static str> = mcp_core::config::parse_http_url(text);
}
fn config_secret_from_env(variable: &str) {
    let _: Option<secrecy::SecretString> = mcp_core::config::secret_from_env(variable);
}

mod config_issue {
    implements!(mcp_core::config::Issue: Send, Sync, Clone, std::fmt::Debug, PartialEq, Eq, std::fmt::Display);
    fn fields(it: mcp_core::config::Issue) {
        let _: String = it.path;
        let _: String = it.message;
        let _: bool = it.unknown_key;
    }
    fn new(path: impl Into<String>, message: impl Into<String>) {
        let _: mcp_core::config::Issue = mcp_core::config::Issue::new(path, message);
    }
}

mod config_config {
    implements!(mcp_core::config::Config: Send, Sync, Clone, std::fmt::Debug);
    fn new(file: Option<std::path::PathBuf>, sections: &[&'static str]) {
        let _: mcp_core::config::Config = mcp_core::config::Config::new(file, sections);
    }
    fn for_domain(it: mcp_core::config::Config, domain: &'static str) {
        let _: mcp_core::config::Config = mcp_core::config::Config::for_domain(it, domain);
    }
    fn named_file(it: &mcp_core::config::Config) {
        let _: Option<&std::path::Path> = mcp_core::config::Config::named_file(it);
    }
    fn with_file(it: &mcp_core::config::Config, file: Option<std::path::PathBuf>) {
        let _: mcp_core::config::Config = mcp_core::config::Config::with_file(it, file);
    }
    fn section(it: &mcp_core::config::Config, name: &'static str, fallback: Option<std::path::PathBuf>) {
        let _: Result<mcp_core::config::Section, mcp_core::config::ConfigError> =
            mcp_core::config::Config::section(it, name, fallback);
    }
}

fn config_schema<T: schemars::JsonSchema>() {
    let _: serde_json::Value = mcp_core::config::schema::<T>();
}

mod console_exit {
    implements!(mcp_core::console::Exit: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq);
    fn fields(it: mcp_core::console::Exit) {
        let mcp_core::console::Exit(f0) = it;
        let _: u8 = f0;
    }
    const _: mcp_core::console::Exit = mcp_core::console::Exit::SUCCESS;
    const _: mcp_core::console::Exit = mcp_core::console::Exit::FAILURE;
    const _: mcp_core::console::Exit = mcp_core::console::Exit::USAGE;
    fn success_if(succeeded: bool) {
        let _: mcp_core::console::Exit = mcp_core::console::Exit::success_if(succeeded);
    }
}

mod console_console {
    implements!(mcp_core::console::Console: Send, Sync, Clone);
    fn new(
        input: impl std::io::Read + Send + 'static,
        results: impl std::io::Write + Send + 'static,
        messages: impl std::io::Write + Send + 'static,
    ) {
        let _: mcp_core::console::Console = mcp_core::console::Console::new(input, results, messages);
    }
    fn standard() {
        let _: mcp_core::console::Console = mcp_core::console::Console::standard();
    }
    fn input_is_terminal(it: &mcp_core::console::Console) {
        let _: bool = mcp_core::console::Console::input_is_terminal(it);
    }
    fn messages_are_terminal(it: &mcp_core::console::Console) {
        let _: bool = mcp_core::console::Console::messages_are_terminal(it);
    }
    fn print(it: &mcp_core::console::Console, line: impl std::fmt::Display) {
        mcp_core::console::Console::print(it, line);
    }
    fn print_json(it: &mcp_core::console::Console, value: &impl serde::Serialize) {
        mcp_core::console::Console::print_json(it, value);
    }
    fn print_verbatim(it: &mcp_core::console::Console, text: &str) {
        mcp_core::console::Console::print_verbatim(it, text);
    }
    fn note(it: &mcp_core::console::Console, line: impl std::fmt::Display) {
        mcp_core::console::Console::note(it, line);
    }
    async fn prompt(it: &mcp_core::console::Console, question: &str) {
        let _: std::io::Result<Option<String>> =
            crate::sendable(mcp_core::console::Console::prompt(it, question)).await;
    }
    async fn prompt_secret(it: &mcp_core::console::Console, question: &str) {
        let _: std::io::Result<String> =
            crate::sendable(mcp_core::console::Console::prompt_secret(it, question)).await;
    }
    async fn read_to_end(it: &mcp_core::console::Console) {
        let _: std::io::Result<String> = crate::sendable(mcp_core::console::Console::read_to_end(it)).await;
    }
}

fn console_printable(text: &str) {
    let _: String = mcp_core::console::printable(text);
}

mod console_finding {
    implements!(mcp_core::console::Finding: Send, Sync, Clone, std::fmt::Debug, serde::Serialize);
    fn fields(it: mcp_core::console::Finding) {
        let _: String = it.check;
        let _: mcp_core::console::Severity = it.status;
        let _: String = it.detail;
    }
}

mod console_severity {
    implements!(mcp_core::console::Severity: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize);
    fn variants(it: mcp_core::console::Severity) {
        match it {
            mcp_core::console::Severity::Ok => {}
            mcp_core::console::Severity::Warning => {}
            mcp_core::console::Severity::Failed => {}
        }
    }
    fn of(it: mcp_core::console::Severity, check: impl Into<String>, detail: impl std::fmt::Display) {
        let _: mcp_core::console::Finding = mcp_core::console::Severity::of(it, check, detail);
    }
}

mod http_auth_unavailable {
    implements!(mcp_core::http::AuthUnavailable: Send, Sync, std::fmt::Debug, std::error::Error, std::fmt::Display);
    fn fields(it: mcp_core::http::AuthUnavailable) {
        let mcp_core::http::AuthUnavailable(f0) = it;
        let _: String = f0;
    }
}

mod http_token {
    implements!(mcp_core::http::Token: Send, Sync, Clone, mcp_core::http::Authenticator);
    fn new(secret: &str, domains: &[&str]) {
        let _: mcp_core::http::Token = mcp_core::http::Token::new(secret, domains);
    }
    fn admit(it: &mcp_core::http::Token, credential: &str) {
        let _: Option<&mcp_core::Caller> = mcp_core::http::Token::admit(it, credential);
    }
}

fn http_bearer(headers: &axum::http::HeaderMap) {
    let _: Option<&str> = mcp_core::http::bearer(headers);
}
async fn http_serve(
    listener: tokio::net::TcpListener,
    router: axum::Router,
    shutdown: mcp_core::CancellationToken,
) {
    crate::sendable(mcp_core::http::serve(listener, router, shutdown)).await;
}

mod http_refusal {
    implements!(mcp_core::http::Refusal: Send, Sync, std::fmt::Debug);
    fn fields(it: mcp_core::http::Refusal) {
        let _: axum::http::StatusCode = it.status;
        let _: &'static str = it.code;
        let _: String = it.message;
    }
}

fn http_render_refusal(
    it: fn(&mcp_core::http::Refusal) -> serde_json::Value,
) -> mcp_core::http::RenderRefusal {
    it
}

mod http_http_settings {
    implements!(mcp_core::http::HttpSettings: Send, Sync, Clone, std::fmt::Debug, serde::de::DeserializeOwned, schemars::JsonSchema, Default);
    fn fields(it: mcp_core::http::HttpSettings) {
        let _: std::net::SocketAddr = it.listen;
        let _: Option<url::Url> = it.public_url;
        let _: Vec<ipnet::IpNet> = it.trusted_proxies;
        let _: usize = it.max_calls_in_flight;
        let _: usize = it.max_calls_per_caller;
        let _: u32 = it.calls_per_second;
    }
    fn parse_listen_address(text: &str) {
        let _: Result<std::net::SocketAddr, &'static str> =
            mcp_core::http::HttpSettings::parse_listen_address(text);
    }
}

mod http_site {
    implements!(mcp_core::http::Site: Send, Sync, Clone, std::fmt::Debug);
    fn fields(it: mcp_core::http::Site) {
        let _: String = it.origin;
        let _: String = it.base_path;
        let _: Option<std::net::IpAddr> = it.client;
    }
    fn is_https(it: &mcp_core::http::Site) {
        let _: bool = mcp_core::http::Site::is_https(it);
    }
    fn path(it: &mcp_core::http::Site, path: &str) {
        let _: String = mcp_core::http::Site::path(it, path);
    }
    fn url(it: &mcp_core::http::Site, path: &str) {
        let _: String = mcp_core::http::Site::url(it, path);
    }
}

fn http_is_loopback_host(host: &str) {
    let _: bool = mcp_core::http::is_loopback_host(host);
}

mod http_http_options {
    implements!(mcp_core::http::HttpOptions: Send, Sync, Default);
    fn new(settings: mcp_core::http::HttpSettings) {
        let _: mcp_core::http::HttpOptions = mcp_core::http::HttpOptions::new(settings);
    }
    fn authenticator(it: mcp_core::http::HttpOptions, authenticator: impl mcp_core::http::Authenticator) {
        let _: mcp_core::http::HttpOptions = mcp_core::http::HttpOptions::authenticator(it, authenticator);
    }
    fn without_authentication(it: mcp_core::http::HttpOptions) {
        let _: mcp_core::http::HttpOptions = mcp_core::http::HttpOptions::without_authentication(it);
    }
    fn metrics_token(it: mcp_core::http::HttpOptions, token: mcp_core::http::Token) {
        let _: mcp_core::http::HttpOptions = mcp_core::http::HttpOptions::metrics_token(it, token);
    }
}

mod http_shutdown {
    implements!(mcp_core::http::Shutdown: Send, Sync, Clone);
    async fn begun(it: &mcp_core::http::Shutdown) {
        crate::sendable(mcp_core::http::Shutdown::begun(it)).await;
    }
    async fn grace_ending(it: &mcp_core::http::Shutdown) {
        crate::sendable(mcp_core::http::Shutdown::grace_ending(it)).await;
    }
}

use mcp_core::async_trait as _;

mod call {
    implements!(mcp_core::Call: Send, Sync, Clone);
    fn caller(it: &mcp_core::Call) {
        let _: &mcp_core::Caller = mcp_core::Call::caller(it);
    }
    fn progress(it: &mcp_core::Call) {
        let _: &mcp_core::Progress = mcp_core::Call::progress(it);
    }
    async fn closing(it: &mcp_core::Call) {
        crate::sendable(mcp_core::Call::closing(it)).await;
    }
    async fn grace_ending(it: &mcp_core::Call) {
        crate::sendable(mcp_core::Call::grace_ending(it)).await;
    }
    async fn input_closed(it: &mcp_core::Call) {
        crate::sendable(mcp_core::Call::input_closed(it)).await;
    }
    async fn confirm(it: &mcp_core::Call, fingerprint: &str, question: &str) {
        let _: mcp_core::Confirmation =
            crate::sendable(mcp_core::Call::confirm(it, fingerprint, question)).await;
    }
}

mod progress {
    implements!(mcp_core::Progress: Send, Sync, Clone, Default);
    fn new(report: impl Fn(&str) + Send + Sync + 'static) {
        let _: mcp_core::Progress = mcp_core::Progress::new(report);
    }
    fn is_heard(it: &mcp_core::Progress) {
        let _: bool = mcp_core::Progress::is_heard(it);
    }
    fn report(it: &mcp_core::Progress, message: &str) {
        mcp_core::Progress::report(it, message);
    }
}

mod caller {
    implements!(mcp_core::Caller: Send, Sync, Clone, std::fmt::Debug);
    fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        domains: impl IntoIterator<Item = impl Into<String>>,
    ) {
        let _: mcp_core::Caller = mcp_core::Caller::new(id, name, domains);
    }
    fn local() {
        let _: mcp_core::Caller = mcp_core::Caller::local();
    }
    fn id(it: &mcp_core::Caller) {
        let _: &str = mcp_core::Caller::id(it);
    }
    fn name(it: &mcp_core::Caller) {
        let _: &str = mcp_core::Caller::name(it);
    }
    fn is_local(it: &mcp_core::Caller) {
        let _: bool = mcp_core::Caller::is_local(it);
    }
    fn is_operator(it: &mcp_core::Caller) {
        let _: bool = mcp_core::Caller::is_operator(it);
    }
    fn may_use(it: &mcp_core::Caller, domain: &str) {
        let _: bool = mcp_core::Caller::may_use(it, domain);
    }
}

mod confirmation {
    implements!(mcp_core::Confirmation: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq);
    fn variants(it: mcp_core::Confirmation) {
        match it {
            mcp_core::Confirmation::Yes => {}
            mcp_core::Confirmation::No => {}
            mcp_core::Confirmation::NobodyToAsk => {}
            _ => {}
        }
    }
}

mod domain {
    implements!(mcp_core::Domain: Send, Sync);
    fn new(name: &'static str) {
        let _: mcp_core::Domain = mcp_core::Domain::new(name);
    }
    fn instructions(it: mcp_core::Domain, text: impl Into<String>) {
        let _: mcp_core::Domain = mcp_core::Domain::instructions(it, text);
    }
    fn tool(it: mcp_core::Domain, tool: impl mcp_core::Tool) {
        let _: mcp_core::Domain = mcp_core::Domain::tool(it, tool);
    }
    fn api(it: mcp_core::Domain, routes: axum::Router) {
        let _: mcp_core::Domain = mcp_core::Domain::api(it, routes);
    }
    fn refusals(it: mcp_core::Domain, render: mcp_core::http::RenderRefusal) {
        let _: mcp_core::Domain = mcp_core::Domain::refusals(it, render);
    }
    fn pages(it: mcp_core::Domain, routes: axum::Router) {
        let _: mcp_core::Domain = mcp_core::Domain::pages(it, routes);
    }
    fn health(it: mcp_core::Domain, health: impl mcp_core::Health) {
        let _: mcp_core::Domain = mcp_core::Domain::health(it, health);
    }
}

mod gauge {
    implements!(mcp_core::Gauge: Send, Sync, Clone, std::fmt::Debug);
    fn new(name: &'static str, help: &'static str, value: i64) {
        let _: mcp_core::Gauge = mcp_core::Gauge::new(name, help, value);
    }
    fn label(it: mcp_core::Gauge, key: &'static str, value: impl Into<String>) {
        let _: mcp_core::Gauge = mcp_core::Gauge::label(it, key, value);
    }
}

mod job {
    async fn wait_or_cancel<T: Clone>(
        it: &mcp_core::Job<T>,
        call: &mcp_core::Call,
        limit: Option<std::time::Duration>,
    ) {
        let _: Result<Option<T>, mcp_core::ToolError> =
            mcp_core::Job::<T>::wait_or_cancel(it, call, limit).await;
    }
    async fn wait<T: Clone>(
        it: &mcp_core::Job<T>,
        call: &mcp_core::Call,
        limit: Option<std::time::Duration>,
    ) {
        let _: Result<Option<T>, mcp_core::ToolError> = mcp_core::Job::<T>::wait(it, call, limit).await;
    }
    fn cancel<T: Clone>(it: &mcp_core::Job<T>) {
        mcp_core::Job::<T>::cancel(it);
    }
}

mod job_context {
    implements!(mcp_core::JobContext: Send, Sync);
    fn fields(it: mcp_core::JobContext) {
        let _: mcp_core::CancellationToken = it.cancel;
        let _: mcp_core::Progress = it.progress;
    }
}

mod jobs {
    fn new<T: Clone + Send + Sync + 'static>(capacity: usize) {
        let _: mcp_core::Jobs<T> = mcp_core::Jobs::<T>::new(capacity);
    }
    fn start<T: Clone + Send + Sync + 'static, F>(
        it: &mcp_core::Jobs<T>,
        call: &mcp_core::Call,
        id: &str,
        work: impl FnOnce(mcp_core::JobContext) -> F,
    ) where
        F: Future<Output = T> + Send + 'static,
    {
        let _: Result<mcp_core::Job<T>, mcp_core::ToolError> =
            mcp_core::Jobs::<T>::start::<F>(it, call, id, work);
    }
    fn get<T: Clone + Send + Sync + 'static>(it: &mcp_core::Jobs<T>, caller: &mcp_core::Caller, id: &str) {
        let _: Option<mcp_core::Job<T>> = mcp_core::Jobs::<T>::get(it, caller, id);
    }
    async fn shut_down<T: Clone + Send + Sync + 'static>(it: &mcp_core::Jobs<T>) {
        crate::sendable(mcp_core::Jobs::<T>::shut_down(it)).await;
    }
}

mod arguments {
    const fn new<T: serde::de::DeserializeOwned + schemars::JsonSchema>() {
        let made: mcp_core::Arguments<T> = mcp_core::Arguments::<T>::new();
        std::mem::forget(made);
    }
    fn parse<T: serde::de::DeserializeOwned + schemars::JsonSchema>(
        it: &mcp_core::Arguments<T>,
        value: serde_json::Value,
    ) {
        let _: Result<T, mcp_core::ToolError> = mcp_core::Arguments::<T>::parse(it, value);
    }
}

mod mount_error {
    implements!(mcp_core::MountError: Send, Sync, std::fmt::Debug, std::error::Error, std::fmt::Display);
    fn variants(it: mcp_core::MountError) {
        match it {
            mcp_core::MountError::DuplicateDomain(f0) => {
                let _: &'static str = f0;
            }
            mcp_core::MountError::DuplicateTool(f0) => {
                let _: &'static str = f0;
            }
            _ => {}
        }
    }
}

mod server {
    implements!(mcp_core::Server: Send, Sync, Clone);
    fn router(
        it: &mcp_core::Server,
        options: mcp_core::http::HttpOptions,
        shutdown: mcp_core::CancellationToken,
    ) {
        let _: axum::Router = mcp_core::Server::router(it, options, shutdown);
    }
    fn new(
        name: impl Into<String>,
        version: impl Into<String>,
        domains: impl IntoIterator<Item = mcp_core::Domain>,
    ) {
        let _: Result<mcp_core::Server, mcp_core::MountError> = mcp_core::Server::new(name, version, domains);
    }
    fn tool_definitions<'a>(it: &'a mcp_core::Server, caller: &'a mcp_core::Caller) {
        let _ = mcp_core::Server::tool_definitions(it, caller);
    }
    async fn serve_stdio(
        it: &mcp_core::Server,
        options: mcp_core::StdioOptions,
        shutdown: mcp_core::CancellationToken,
    ) {
        let _: std::io::Result<()> =
            crate::sendable(mcp_core::Server::serve_stdio(it, options, shutdown)).await;
    }
    async fn serve_streams(
        it: &mcp_core::Server,
        input: impl tokio::io::AsyncRead + std::marker::Unpin,
        output: impl tokio::io::AsyncWrite + std::marker::Unpin,
        options: mcp_core::StdioOptions,
        shutdown: mcp_core::CancellationToken,
    ) {
        let _: std::io::Result<()> =
            mcp_core::Server::serve_streams(it, input, output, options, shutdown).await;
    }
}

mod stdio_options {
    implements!(mcp_core::StdioOptions: Send, Sync, Clone, std::fmt::Debug, Default);
    fn fields(it: mcp_core::StdioOptions) {
        let _: bool = it.always_reply_in_lines;
    }
}

use mcp_core::CancellationToken as _;

mod attachment {
    implements!(mcp_core::Attachment: Send, Sync);
    fn image(media_type: &str, a1: &str) {
        let _: mcp_core::Attachment = mcp_core::Attachment::image(media_type, a1);
    }
    fn audio(media_type: &str, a1: &str) {
        let _: mcp_core::Attachment = mcp_core::Attachment::audio(media_type, a1);
    }
    fn document(uri: &str, media_type: &str, text: &str) {
        let _: mcp_core::Attachment = mcp_core::Attachment::document(uri, media_type, text);
    }
}

mod effect {
    implements!(mcp_core::Effect: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize);
    const _: mcp_core::Effect = mcp_core::Effect::READ_ONLY;
    const _: mcp_core::Effect = mcp_core::Effect::WRITES;
    const _: mcp_core::Effect = mcp_core::Effect::DESTRUCTIVE;
    const fn idempotent(it: mcp_core::Effect) {
        let _: mcp_core::Effect = mcp_core::Effect::idempotent(it);
    }
    const fn open_world(it: mcp_core::Effect) {
        let _: mcp_core::Effect = mcp_core::Effect::open_world(it);
    }
}

mod tool_error {
    implements!(mcp_core::ToolError: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, serde::de::DeserializeOwned, std::error::Error, std::fmt::Display);
    fn fields(it: mcp_core::ToolError) {
        let _: String = it.code;
        let _: String = it.message;
        let _: Box<serde_json::Map<String, serde_json::Value>> = it.details;
    }
    fn new(code: impl Into<String>, message: impl Into<String>) {
        let _: mcp_core::ToolError = mcp_core::ToolError::new(code, message);
    }
    fn invalid_arguments(message: impl Into<String>) {
        let _: mcp_core::ToolError = mcp_core::ToolError::invalid_arguments(message);
    }
    fn with(it: mcp_core::ToolError, key: &str, value: impl Into<serde_json::Value>) {
        let _: mcp_core::ToolError = mcp_core::ToolError::with(it, key, value);
    }
}

fn lock<T: ?Sized>(mutex: &std::sync::Mutex<T>) {
    let _guard: std::sync::MutexGuard<'_, T> = mcp_core::lock::<T>(mutex);
}
