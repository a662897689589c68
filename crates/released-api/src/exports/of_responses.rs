//! What `responses` exported in release 0.1.0.

mod cli_cli {
    implements!(responses::cli::Cli: Send, Sync, clap::FromArgMatches, clap::Args, Default);
    fn serving() {
        let _: responses::cli::Cli = responses::cli::Cli::serving();
    }
    fn take_unknown_flags(arguments: &mut Vec<std::ffi::OsString>) {
        let _: Vec<std::ffi::OsString> = responses::cli::Cli::take_unknown_flags(arguments);
    }
    fn load(it: &responses::cli::Cli, config: &mcp_core::config::Config) {
        let _: Result<responses::Loaded, mcp_core::config::ConfigError> =
            responses::cli::Cli::load(it, config);
    }
    async fn run(
        it: responses::cli::Cli,
        loaded: responses::Loaded,
        console: &mcp_core::console::Console,
        cancel: &mcp_core::CancellationToken,
    ) {
        let _: responses::cli::Next =
            crate::sendable(responses::cli::Cli::run(it, loaded, console, cancel)).await;
    }
}

mod cli_next {
    implements!(responses::cli::Next: Send, Sync);
    fn variants(it: responses::cli::Next) {
        match it {
            responses::cli::Next::Exit(f0) => {
                let _: mcp_core::console::Exit = f0;
            }
            responses::cli::Next::ServeStdio(f0) => {
                let _: Box<responses::Settings> = f0;
            }
        }
    }
}

fn cli_doctor(config: &mcp_core::config::Config, required: bool) {
    let _: Vec<mcp_core::console::Finding> = responses::cli::doctor(config, required);
}

mod answer {
    implements!(responses::Answer: Send, Sync, Clone, std::fmt::Debug, serde::Serialize, schemars::JsonSchema);
    fn fields(it: responses::Answer) {
        let _: String = it.answer;
        let _: bool = it.used_search;
        let _: Vec<responses::Citation> = it.citations;
        let _: String = it.model;
        let _: Option<model_client::Usage> = it.usage;
        let _: String = it.response_id;
        let _: Vec<String> = it.warnings;
    }
}

mod answerer {
    implements!(responses::Answerer: Send, Sync);
    fn new(settings: responses::Settings) {
        let _: responses::Answerer = responses::Answerer::new(settings);
    }
    async fn answer(
        it: &responses::Answerer,
        depth: responses::Depth,
        query: responses::Query,
        previous: Option<&responses::Answer>,
        progress: &mcp_core::Progress,
    ) {
        let _: Result<responses::Answer, responses::Error> =
            crate::sendable(responses::Answerer::answer(it, depth, query, previous, progress)).await;
    }
}

mod error {
    implements!(responses::Error: Send, Sync, Clone, std::fmt::Debug, std::error::Error, std::fmt::Display, From<model_client::Error>);
    fn variants(it: responses::Error) {
        match it {
            responses::Error::InvalidQuery(f0) => {
                let _: String = f0;
            }
            responses::Error::Provider(f0) => {
                let _: model_client::Error = f0;
            }
            _ => {}
        }
    }
    fn into_tool_error(it: responses::Error) -> mcp_core::ToolError {
        it.into()
    }
}

mod citation {
    implements!(responses::Citation: Send, Sync, Clone, std::fmt::Debug, PartialEq, serde::Serialize, schemars::JsonSchema);
    fn fields(it: responses::Citation) {
        let _: String = it.url;
        let _: Option<String> = it.title;
        let _: Option<String> = it.published_at;
        let _: String = it.accessed_at;
    }
}

mod loaded {
    implements!(responses::Loaded: Send, Sync);
    fn fields(it: responses::Loaded) {
        let _: responses::Settings = it.settings;
        let _: Vec<String> = it.warnings;
        let _: Option<std::path::PathBuf> = it.file;
        let _: Vec<String> = it.variables;
    }
    fn debugging(it: &responses::Loaded) {
        let _: Option<Option<std::path::PathBuf>> = responses::Loaded::debugging(it);
    }
}

mod depth {
    implements!(responses::Depth: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq);
    fn variants(it: responses::Depth) {
        match it {
            responses::Depth::Standard => {}
            responses::Depth::Detailed => {}
            responses::Depth::Quick => {}
            _ => {}
        }
    }
}

mod query {
    implements!(responses::Query: Send, Sync, Clone, std::fmt::Debug, Default, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn fields(it: responses::Query) {
        let _: String = it.query;
        let _: Option<f64> = it.recency_days;
        let _: Option<u32> = it.max_results;
        let _: Option<Vec<String>> = it.domains;
    }
    fn new(question: impl Into<String>) {
        let _: responses::Query = responses::Query::new(question);
    }
}

mod settings {
    implements!(responses::Settings: Send, Sync, Clone, std::fmt::Debug, Default, serde::de::DeserializeOwned, serde::Serialize, schemars::JsonSchema);
    fn load(config: &mcp_core::config::Config) {
        let _: Result<responses::Loaded, mcp_core::config::ConfigError> = responses::Settings::load(config);
    }
    fn from_value(settings: serde_json::Value) {
        let _: Result<responses::Settings, mcp_core::config::ConfigError> =
            responses::Settings::from_value(settings);
    }
}

mod service {
    implements!(responses::Service: Send, Sync, Clone);
    fn new(answerer: responses::Answerer) {
        let _: responses::Service = responses::Service::new(answerer);
    }
    fn domain(it: &responses::Service) {
        let _: mcp_core::Domain = responses::Service::domain(it);
    }
    async fn run(it: responses::Service, shutdown: mcp_core::CancellationToken) {
        crate::sendable(responses::Service::run(it, shutdown)).await;
    }
}

const _: &str = responses::NAME;
