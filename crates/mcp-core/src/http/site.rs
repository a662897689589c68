//! Under which name, and from where, a request reached us.

use std::net::{IpAddr, SocketAddr};

use axum::extract::{ConnectInfo, OriginalUri};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use url::Url;

use super::{HttpSettings, Refusal};

/// The address that a connection came in on.
#[derive(Clone, Copy)]
pub(super) struct LocalAddress(pub IpAddr);

/// What a page needs to build links and cookies; an `Extension` of every page route.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Site {
    /// Scheme, host and port, without a slash.
    pub origin: String,
    /// The path that the router is mounted at: empty, or like `/approvals`.
    pub base_path: String,
    /// The client's address, seen through trusted proxies. Unknown if the host gave no `ConnectInfo`.
    pub client: Option<IpAddr>,
}

impl Site {
    pub fn is_https(&self) -> bool {
        self.origin.starts_with("https:")
    }

    /// The link to `path` within this site.
    pub fn path(&self, path: &str) -> String {
        format!("{}{path}", self.base_path)
    }

    /// The full URL of `path`.
    pub fn url(&self, path: &str) -> String {
        format!("{}{}{path}", self.origin, self.base_path)
    }

    pub(super) fn of(request: &Parts, settings: &HttpSettings) -> Self {
        let original = request.extensions.get::<OriginalUri>().map_or(request.uri.path(), |uri| uri.0.path());
        let nested_at = original.strip_suffix(request.uri.path()).unwrap_or(original);
        let public = settings.public_url.as_ref();
        let base_path = public.map(|url| url.path().trim_end_matches('/')).filter(|path| !path.is_empty());
        let origin = match public {
            Some(url) => url.origin().ascii_serialization(),
            None => format!("http://{}", host(request).unwrap_or_default()),
        };
        let peer = request.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.0.ip().to_canonical());
        let client = peer.map(|peer| client_behind(peer, &request.headers, settings));
        Self { origin, base_path: base_path.unwrap_or(nested_at).to_owned(), client }
    }
}

/// Whether a URL's host is this machine by definition.
pub fn is_loopback_host(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || address(host).is_some_and(|address| address.is_loopback())
}

/// Refuses a foreign `Host`, which DNS rebinding produces, and a foreign `Origin`, which another site does.
pub(super) fn check_names(request: &Parts, settings: &HttpSettings) -> Result<(), Refusal> {
    let public = settings.public_url.as_ref();
    let host = host(request).unwrap_or_default();
    let local = request.extensions.get::<LocalAddress>().map(|local| local.0);
    let is_ours = |name: &str| {
        is_loopback_host(name)
            || public.and_then(Url::host_str).is_some_and(|public| public.eq_ignore_ascii_case(name))
            || settings.allowed_hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(name))
            || address(name).is_some_and(|address| Some(address) == local)
    };
    if host.contains('@') || !host.parse::<Authority>().is_ok_and(|authority| is_ours(authority.host())) {
        return Err(Refusal::forbidden(
            "This Host is not allowed. Set http.public_url to the URL that clients use, or add the name to http.allowed_hosts.",
        ));
    }
    let Some(origin) = request.headers.get(header::ORIGIN) else { return Ok(()) };
    let origin = origin.to_str().unwrap_or_default();
    let is_public = public.is_some_and(|url| url.origin().ascii_serialization() == origin);
    let names_public_host = |host: &str| public.is_some_and(|url| url.authority().eq_ignore_ascii_case(host));
    let is_direct = origin.strip_prefix("http://").is_some_and(|from| from.eq_ignore_ascii_case(host));
    if is_public || (is_direct && !names_public_host(host)) {
        return Ok(());
    }
    Err(Refusal::forbidden("This Origin is not allowed. Set http.public_url to the URL that browsers use."))
}

fn host(request: &Parts) -> Option<&str> {
    let in_header = || request.headers.get(header::HOST)?.to_str().ok();
    request.uri.authority().map(Authority::as_str).or_else(in_header)
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse::<IpAddr>().ok().map(|address| address.to_canonical())
}

/// Walks `X-Forwarded-For` from the right: anything left of the first untrusted hop is the client's claim.
fn client_behind(peer: IpAddr, headers: &HeaderMap, settings: &HttpSettings) -> IpAddr {
    let lists = headers.get_all("x-forwarded-for").into_iter().filter_map(|value| value.to_str().ok());
    let mut hops = lists.flat_map(|list| list.split(',')).rev().map_while(|hop| address(hop.trim()));
    let mut client = peer;
    while settings.trusted_proxies.iter().any(|proxy| proxy.contains(&client))
        && let Some(hop) = hops.next()
    {
        client = hop;
    }
    client
}
