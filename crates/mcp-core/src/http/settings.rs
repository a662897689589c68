//! The `http` section of the configuration.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use axum::http::uri::Authority;
use ipnet::IpNet;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use url::Url;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct HttpSettings {
    /// The address and port to listen on.
    #[serde(deserialize_with = "listen_address")]
    #[schemars(with = "String")]
    pub listen: SocketAddr,
    /// The URL that people and agents use when a proxy is in front. Other `Host` and `Origin` values are refused.
    #[serde(deserialize_with = "public_url")]
    #[schemars(with = "Option<String>", skip_serializing)]
    pub public_url: Option<Url>,
    /// Further names under which the server is reached, such as a container's. Any port matches.
    #[serde(deserialize_with = "host_names")]
    #[schemars(with = "Vec<String>")]
    pub allowed_hosts: Vec<String>,
    /// Addresses or CIDR ranges whose `X-Forwarded-For` is believed.
    #[serde(deserialize_with = "networks")]
    #[schemars(with = "Vec<String>")]
    pub trusted_proxies: Vec<IpNet>,
    /// Calls that may run at once, over all callers.
    #[schemars(range(min = 1))]
    pub max_calls_in_flight: usize,
    /// Calls that one caller may run at once.
    #[schemars(range(min = 1))]
    pub max_calls_per_caller: usize,
    /// Calls that one caller may start in a second; 0 is no limit.
    pub calls_per_second: u32,
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8750).into(),
            public_url: None,
            allowed_hosts: Vec::new(),
            trusted_proxies: Vec::new(),
            max_calls_in_flight: 20_000,
            max_calls_per_caller: 2_000,
            calls_per_second: 200,
        }
    }
}

impl HttpSettings {
    /// Where people reach a server that listens on `address`, without a final slash.
    pub fn base_url(&self, mut address: SocketAddr) -> String {
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        self.public_url
            .as_ref()
            .map_or(format!("http://{address}"), |url| url.as_str().trim_end_matches('/').into())
    }

    /// Lowers the limits on calls to what a process with so many open files can hold, with room left for
    /// people, probes and the database. Returns whether that changed them.
    pub fn fit_into_open_files(&mut self, open_files: u64) -> bool {
        let calls = usize::try_from(open_files.saturating_sub(64) / 4 * 3).unwrap_or(usize::MAX).max(2);
        let is_over = self.max_calls_in_flight > calls;
        if is_over {
            self.max_calls_in_flight = calls;
            self.max_calls_per_caller = self.max_calls_per_caller.min(calls - calls / 4);
        }
        is_over
    }

    /// Reads `127.0.0.1:8750`, `[::]:8750` or `localhost:8750`.
    pub fn parse_listen_address(text: &str) -> Result<SocketAddr, &'static str> {
        let numeric = text.strip_prefix("localhost:").map(|port| format!("127.0.0.1:{port}"));
        numeric
            .as_deref()
            .unwrap_or(text)
            .parse()
            .map_err(|_| "must be an IP address and port, like 127.0.0.1:8750")
    }
}

fn listen_address<'de, D: Deserializer<'de>>(input: D) -> Result<SocketAddr, D::Error> {
    HttpSettings::parse_listen_address(&String::deserialize(input)?).map_err(D::Error::custom)
}

fn public_url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Url>, D::Error> {
    crate::config::parse_http_url(&String::deserialize(input)?).map(Some).map_err(D::Error::custom)
}

fn host_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let name = |text: &String| {
        let authority: Authority = text.trim().parse().ok().filter(|_| !text.contains(['@', '*']))?;
        Some(authority.host().to_owned())
    };
    let names: Option<_> = Vec::<String>::deserialize(input)?.iter().map(name).collect();
    names.ok_or_else(|| {
        D::Error::custom("must list host names, like mcpd or mcpd.internal, with no scheme or wildcard")
    })
}

fn networks<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<IpNet>, D::Error> {
    let network = |text: &String| text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from));
    let networks: Option<_> = Vec::<String>::deserialize(input)?.iter().map(network).collect();
    networks.ok_or_else(|| D::Error::custom("must list IP addresses or ranges, like 10.0.0.0/8"))
}
