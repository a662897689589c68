//! Handing letters to the mail server, and classifying its errors.

use askama::Template;
use lettre::message::header::{HeaderName, HeaderValue};
use lettre::message::{Mailbox, MultiPart};
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Tls, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::transport::smtp::{self, SMTP_PORT, SUBMISSION_PORT, SUBMISSIONS_PORT};
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use percent_encoding::percent_decode_str;
use secrecy::ExposeSecret;
use tokio::sync::OnceCell;
use url::{Host, Url};

use super::Letter;
use crate::channels::encoded_word;
use crate::delivery::DeliveryError;
use crate::directory::tokens::random_text;
use crate::model::attachment::off_thread;
use crate::model::text::excerpt;
use crate::model::{Problem, Result};
use crate::settings::Settings;
use crate::words::phrase;

type Transport = AsyncSmtpTransport<Tokio1Executor>;

pub struct Mailer {
    from: Mailbox,
    server: Server,
    /// Built on first use, since it reads the system's certificates.
    transport: OnceCell<Transport>,
}

#[derive(Clone)]
struct Server {
    host: String,
    port: u16,
    /// None for no encryption.
    tls: Option<fn(TlsParameters) -> Tls>,
    /// The user and the password.
    login: Option<(String, String)>,
}

impl Server {
    /// The reason never quotes the URL.
    fn parse(url: &str) -> Result<Self, &'static str> {
        const SHAPE: &str =
            "must be like smtp://USER:PASSWORD@HOST:587, with characters such as / and # percent-encoded";
        let url = Url::parse(url.trim())
            .ok()
            .filter(|url| url.path().len() <= 1 && url.fragment().is_none())
            .ok_or(SHAPE)?;
        let host = Host::parse(url.host_str().ok_or(SHAPE)?).map_err(|_| SHAPE)?;
        let (host, is_loopback) = match host {
            Host::Domain(name) => (name.clone(), name == "localhost"),
            Host::Ipv4(address) => (address.to_string(), address.is_loopback()),
            Host::Ipv6(address) => (address.to_string(), address.is_loopback()),
        };
        let (tls, usual_port): (Option<fn(_) -> _>, _) = match (url.scheme(), url.query()) {
            ("smtps", None) => (Some(Tls::Wrapper), SUBMISSIONS_PORT),
            ("smtp", Some("tls=none")) => (None, SMTP_PORT),
            ("smtp", Some("tls=opportunistic")) => (Some(Tls::Opportunistic), SUBMISSION_PORT),
            ("smtp", None) if is_loopback => (Some(Tls::Opportunistic), SMTP_PORT),
            ("smtp", None | Some("tls=required")) => (Some(Tls::Required), SUBMISSION_PORT),
            ("smtp", _) => return Err("may end only in ?tls=required, ?tls=opportunistic or ?tls=none"),
            _ => return Err("must start with smtp:// or, with nothing after the port, smtps://"),
        };
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let login = url.password().map(|password| (decoded(url.username()), decoded(password)));
        Ok(Self { host, port: url.port().unwrap_or(usual_port), tls, login })
    }

    fn transport(self, own_domain: String) -> Result<Transport, smtp::Error> {
        let tls = self.tls.map(|mode| TlsParameters::new(self.host.clone()).map(mode)).transpose()?;
        let builder = Transport::builder_dangerous(self.host).port(self.port).tls(tls.unwrap_or(Tls::None));
        let builder = builder.hello_name(ClientId::Domain(own_domain));
        Ok(match self.login {
            Some((user, password)) => builder.credentials(Credentials::new(user, password)).build(),
            None => builder.build(),
        })
    }

    fn name(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    fn classify(&self, error: &smtp::Error) -> DeliveryError {
        let cause = std::error::Error::source(error).map_or(error.to_string(), ToString::to_string);
        let password =
            self.login.as_ref().map(|(_, password)| password).filter(|password| password.len() > 3);
        let cause =
            excerpt(&password.map_or(cause.clone(), |password| cause.replace(password, "[password]")), 200);
        match error.status().map(|code| format!("{code} {cause}")) {
            Some(reply) if error.is_permanent() => {
                DeliveryError::Permanent(phrase!("delivery-smtp-refused", reply).into())
            }
            Some(reply) => DeliveryError::transient(phrase!("delivery-smtp-deferred", reply)),
            None if error.is_client() && cause.contains("STARTTLS") => {
                DeliveryError::Permanent(phrase!("delivery-smtp-needs-tls", server = self.name()).into())
            }
            None if error.is_client() => {
                DeliveryError::Permanent(phrase!("delivery-smtp-refused", reply = cause).into())
            }
            None => {
                DeliveryError::transient(phrase!("delivery-smtp-unreachable", server = self.name(), cause))
            }
        }
    }
}

impl Mailer {
    /// None if no mail server is named.
    pub(super) fn configured(settings: &Settings) -> Result<Option<Self>> {
        let invalid =
            |key: &str, reason: &str| Problem::invalid(format!("decisionping.email.{key}: {reason}"));
        let Some(url) = &settings.email.smtp_url else { return Ok(None) };
        let url = settings.secret(url).map_err(|reason| invalid("smtp_url", &reason))?;
        let server = Server::parse(url.expose_secret()).map_err(|reason| invalid("smtp_url", reason))?;
        let from = settings.email.from.as_deref().and_then(|from| from.trim().parse().ok());
        let from = from.ok_or_else(|| {
            invalid("from", "must be like ping@example.com or DecisionPing <ping@example.com>; a name with a comma needs double quotes")
        })?;
        Ok(Some(Self { from, server, transport: OnceCell::new() }))
    }

    pub async fn send(&self, to: &str, letter: Letter) -> Result<(), DeliveryError> {
        let unwritable = || DeliveryError::Permanent(phrase!("delivery-bad-address").into());
        let message = self.compose(to, &letter).ok_or_else(unwritable)?;
        self.transport().await?.send(message).await.map(drop).map_err(|error| self.server.classify(&error))
    }

    /// Connects and signs in.
    pub(super) async fn check(&self) -> Result<String, DeliveryError> {
        self.transport().await?.test_connection().await.map_err(|error| self.server.classify(&error))?;
        Ok(format!("the mail server at {}", self.server.name()))
    }

    fn compose(&self, to: &str, letter: &Letter) -> Option<lettre::Message> {
        let whole_id = |id: &str| format!("<{id}@{}>", self.from.email.domain());
        let header = |name, value: &str| HeaderValue::new(HeaderName::new_from_ascii_str(name), value.into());
        let subject = match encoded_word::protecting(&letter.subject) {
            Some(words) => HeaderValue::dangerous_new_pre_encoded(
                HeaderName::new_from_ascii_str("Subject"),
                letter.subject.clone(),
                words.join("\r\n "),
            ),
            None => header("Subject", &letter.subject),
        };
        let mut message = lettre::Message::builder()
            .from(self.from.clone())
            .to(Mailbox::new(None, to.parse().ok()?))
            .message_id(Some(whole_id(&letter.id.clone().unwrap_or_else(|| random_text(24)))))
            .raw_header(subject)
            // Neither is answered by an out-of-office reply.
            .raw_header(header("Auto-Submitted", "auto-generated"))
            .raw_header(header("X-Auto-Response-Suppress", "All"));
        if let Some(first) = &letter.thread {
            message = message.in_reply_to(whole_id(first)).references(whole_id(first));
        }
        message.multipart(MultiPart::alternative_plain_html(letter.plain_text(), letter.render().ok()?)).ok()
    }

    async fn transport(&self) -> Result<&Transport, DeliveryError> {
        let build = async || {
            let (server, own_domain) = (self.server.clone(), self.from.email.domain().to_owned());
            let built = off_thread(move || server.transport(own_domain)).await;
            built
                .map_err(|error| DeliveryError::transient(error.to_string()))?
                .map_err(|error| self.server.classify(&error))
        };
        self.transport.get_or_try_init(build).await
    }
}
