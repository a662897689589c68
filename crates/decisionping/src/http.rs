//! Outgoing HTTP: no redirects, bounded replies, and errors without URLs, which may hold a bot's token.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Response};

/// Built on first use, since that takes milliseconds which start-up does not have.
#[derive(Default)]
pub struct LazyClient(OnceLock<Result<Client, String>>);

impl LazyClient {
    pub fn get(&self) -> Result<&Client, String> {
        self.get_with(|builder| builder)
    }

    pub fn get_with(
        &self,
        configure: impl FnOnce(ClientBuilder) -> ClientBuilder,
    ) -> Result<&Client, String> {
        let build = || {
            let builder = Client::builder()
                .user_agent(concat!("mcpd/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(Duration::from_secs(10));
            configure(builder).build().map_err(describe)
        };
        self.0.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

pub async fn read_body(mut response: Response) -> Result<Vec<u8>, String> {
    const MAX_BYTES: usize = 8 << 20;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        if body.len() + chunk.len() > MAX_BYTES {
            return Err("the reply is over 8 MiB".into());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The innermost cause.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

#[cfg(feature = "server")]
pub fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get("retry-after")?.to_str().ok()?.trim();
    let until_date = || {
        let date = jiff::fmt::rfc2822::parse(value).ok()?.timestamp();
        Duration::try_from(jiff::Timestamp::now().duration_until(date)).ok()
    };
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}
