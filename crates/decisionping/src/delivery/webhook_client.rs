//! Sending webhooks, signed per Standard Webhooks, to public addresses alone.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use mcp_core::config::parse_http_url;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use serde_json::json;
use sha2::Sha256;
use url::{Host, Url};

use super::DeliveryError;
use super::attempts::Attempt;
use super::claiming::Claim;
use crate::directory::webhooks::Event;
use crate::directory::webhooks::{SECRET_PREFIX, Webhook};
use crate::http::{self, LazyClient};
use crate::model::Problem;
use crate::settings::WebhookSettings;
use crate::words::phrase;

const TIMEOUT: Duration = Duration::from_secs(15);
/// How the resolver says that it has refused a name.
const PRIVATE: &str = "private address";

pub struct WebhookClient {
    allow_private: bool,
    client: LazyClient,
}

impl WebhookClient {
    pub fn new(settings: &WebhookSettings) -> Self {
        Self { allow_private: settings.allow_private, client: LazyClient::default() }
    }

    /// Refuses what can be seen to be private without resolving it. Names are vetted at each connection.
    pub fn vet(&self, url: &str) -> Result<Url, Problem> {
        let url = parse_http_url(url).map_err(|_| Problem::invalid(phrase!("bad-webhook-address")))?;
        let is_private = match url.host() {
            Some(Host::Ipv4(address)) => !is_public(address.into()),
            Some(Host::Ipv6(address)) => !is_public(address.into()),
            _ => false,
        };
        if is_private && !self.allow_private {
            Err(Problem::invalid(phrase!("refused-because", cause = phrase!("delivery-private-address"))))
        } else {
            Ok(url)
        }
    }

    pub async fn send(&self, webhook: &Webhook, claim: &Claim) -> Result<Attempt, DeliveryError> {
        let url = self.vet(&webhook.url).map_err(|error| DeliveryError::Permanent(error.phrase.into()))?;
        let is_creation = claim.job.event == Some(Event::Created);
        let request = if is_creation { claim.record.clone().at_creation() } else { claim.record.clone() }
            .into_request();
        let event =
            claim.job.event.map_or_else(|| format!("request.{}", request.status), |event| event.to_string());
        let body = json!({"type": event, "timestamp": request.resolved_at.unwrap_or(request.created_at), "data": request});
        let (id, now, body) =
            (format!("msg_{}", claim.job.id), Timestamp::now().as_second(), body.to_string());
        let signature = sign(&webhook.secret, &id, now, &body)
            .ok_or(DeliveryError::Permanent(phrase!("delivery-damaged-secret").into()))?;
        // A proxy would do the resolving, out of the guard's sight.
        let client = self
            .client
            .get_with(|b| if self.allow_private { b } else { b.no_proxy().dns_resolver(PublicOnly) });
        let post = client
            .map_err(DeliveryError::transient)?
            .post(url)
            .timeout(TIMEOUT)
            .header("content-type", "application/json");
        let post = post
            .header("webhook-id", id)
            .header("webhook-timestamp", now)
            .header("webhook-signature", signature);
        let response = post.body(body).send().await.map_err(|error| match http::describe(error) {
            cause if cause == PRIVATE => DeliveryError::Permanent(phrase!("delivery-private-address").into()),
            cause => DeliveryError::transient(cause),
        })?;
        let cause = phrase!("delivery-receiver-answered", status = response.status().to_string()).into();
        match response.status().as_u16() {
            200..300 => Ok(Attempt::Done),
            410 => Err(DeliveryError::Gone(cause)),
            _ => Err(DeliveryError::Transient { cause, retry_after: http::retry_after(&response) }),
        }
    }
}

fn sign(secret: &str, id: &str, timestamp: i64, body: &str) -> Option<String> {
    let key = BASE64_STANDARD.decode(secret.strip_prefix(SECRET_PREFIX)?).ok()?;
    let mac = Hmac::<Sha256>::new_from_slice(&key).ok()?.chain_update(format!("{id}.{timestamp}.{body}"));
    Some(format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes())))
}

/// The connection uses the very addresses that were vetted, so a name cannot change in between.
struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses: Vec<SocketAddr> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !addresses.iter().all(|address| is_public(address.ip())) {
                return Err(PRIVATE.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 168, ..]
                | [192, 0, 0 | 2, _]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
        ),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 carry an IPv4 address inside.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2001, 0..0x200 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_as_the_reference_library_does() {
        let secret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
        let signature =
            sign(secret, "msg_0001", 1767225600, r#"{"type":"request.answered","data":{"text":"да"}}"#);
        assert_eq!(signature.unwrap(), "v1,fgOFaDqS/3mEbDz0vrXbdfx/QDk1vb+jey58fgKaU6Q=");
    }

    /// Address values only: nothing here connects.
    #[test]
    fn only_public_addresses_pass_in_any_spelling() {
        let sender = WebhookClient::new(&WebhookSettings::default());
        let private = "127.0.0.1 0x7f.1 2130706433 0.0.0.0 10.1.2.3 100.64.0.1 169.254.0.7 172.31.0.1 192.168.0.1 224.0.0.1 \
            255.255.255.255 [::1] [::] [::ffff:10.0.0.1] [fe80::1] [fd00::1] [64:ff9b::a00:1] [2002:7f00:1::] [ff02::1]";
        for host in private.split_whitespace() {
            assert!(sender.vet(&format!("http://{host}/")).is_err(), "{host}");
        }
        for host in ["172.32.0.1", "100.128.0.1", "[2600::1]", "[64:ff9b::ac20:1]", "example.com"] {
            assert!(sender.vet(&format!("https://{host}/")).is_ok(), "{host}");
        }
    }
}
