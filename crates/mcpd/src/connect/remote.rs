//! `--url`. Its rules are those of DecisionPing's REST client, which a build of Responses alone lacks.

pub use self::in_this_build::{KEY_VARIABLE, URL_VARIABLE, at};

#[cfg(any(feature = "decisionping", feature = "bayze"))]
mod in_this_build {
    use agent_hosts::Remote;
    use anyhow::{anyhow, ensure};
    use decisionping::{Client, Settings};
    use mcp_core::config::Config;

    pub const KEY_VARIABLE: Option<&str> = Some(decisionping::API_KEY_VARIABLE);
    pub const URL_VARIABLE: Option<&str> = Some(decisionping::URL_VARIABLE);

    pub fn at(url: &str, config: &Config) -> anyhow::Result<Remote> {
        let (key_variable, url_variable) = (decisionping::API_KEY_VARIABLE, decisionping::URL_VARIABLE);
        let client = Client::new(url, "", &Settings::load(config)?)
            .map_err(|error| anyhow!(error.to_string().replace(url_variable, "--url")))?;
        // A query is where a pasted link would hold a token.
        ensure!(
            !client.url().contains(['?', '#']),
            "--url must be the server's address, with no `?` or `#` part"
        );
        Ok(Remote { base_url: client.url().into(), key_variable, url_variable })
    }
}

#[cfg(not(any(feature = "decisionping", feature = "bayze")))]
mod in_this_build {
    pub const KEY_VARIABLE: Option<&str> = None;
    pub const URL_VARIABLE: Option<&str> = None;

    pub fn at(_: &str, _: &mcp_core::config::Config) -> anyhow::Result<agent_hosts::Remote> {
        anyhow::bail!("--url needs a build of mcpd with DecisionPing or Bayze")
    }
}
