//! The life cycle that every domain has, so that a program can treat them all alike.
//!
//! A [`Module`] is opened, its [`Domain`] is mounted on a server, and its background work runs until a token is
//! cancelled. It can also be checked without being opened.

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::BoxFuture;
use serde_json::Value;

use crate::config::{Config, ConfigError};
use crate::console::Finding;
use crate::http::{Authenticator, Token};
use crate::{ApproverSource, CancellationToken, Domain};

#[async_trait]
pub trait Module: Send + Sync {
    /// Its name as a scope, as a section of the configuration and on the command line.
    fn name(&self) -> &'static str;

    /// The JSON Schema of its section.
    fn schema(&self) -> Value;

    /// Reads its section, and opens nothing.
    fn check_settings(&self, config: &Config) -> Result<(), ConfigError>;

    async fn open(&self, host: &Host<'_>) -> Result<Opened, OpenError>;

    /// Its part of `mcpd doctor`.
    async fn doctor(&self, config: &Config, options: DoctorOptions) -> Vec<Finding>;

    /// The name that a server with this domain alone gives itself, if it stands in for another program.
    fn server_name(&self) -> Option<&'static str> {
        None
    }

    /// Every tool of the domain, if an unattended agent may be granted them all; else none. Some hosts can
    /// grant only a whole server.
    fn granted_tools(&self) -> &'static [&'static str] {
        &[]
    }

    /// The variable that limits how many seconds its calls wait, for agents that give up on a long call.
    fn wait_variable(&self) -> Option<&'static str> {
        None
    }

    /// Whether it may read a secret from this environment variable.
    fn may_read_secret(&self, _variable: &str) -> bool {
        false
    }
}

/// What the program that serves a domain gives it.
#[non_exhaustive]
pub struct Host<'a> {
    pub config: &'a Config,
    /// None on stdio.
    pub http: Option<HttpHost>,
    /// True until a domain has been opened. The first one has the page at `/`.
    pub is_first: bool,
    pub approvers: Option<Arc<dyn ApproverSource>>,
}

impl<'a> Host<'a> {
    pub fn new(config: &'a Config, http: Option<HttpHost>) -> Self {
        Self { config, http, is_first: true, approvers: None }
    }
}

#[non_exhaustive]
pub struct HttpHost {
    /// Where people reach the server, without a final slash.
    pub base_url: String,
    pub access: Access,
}

impl HttpHost {
    pub fn new(base_url: String, access: Access) -> Self {
        Self { base_url, access }
    }
}

/// Who may call over HTTP.
#[derive(Clone)]
pub enum Access {
    /// The holder of the server's token, if it has one, and whoever a domain's authenticator knows.
    Credentials(Option<Token>),
    Everyone,
}

/// A domain that is ready to be served.
#[non_exhaustive]
pub struct Opened {
    pub domain: Domain,
    /// Works beside the server until its token is cancelled, and then winds up.
    pub background: Option<Background>,
    /// Reads the settings again. If they cannot be used, it keeps the old ones and says why.
    pub reload: Option<Reload>,
    /// Knows credentials that the domain has issued.
    pub authenticator: Option<Box<dyn Authenticator>>,
    /// Becomes [`Host::approvers`] for the domains that are opened after this one.
    pub approvers: Option<Arc<dyn ApproverSource>>,
    /// Labels and addresses, for the server to print when it starts.
    pub links: Vec<(&'static str, String)>,
}

type Background = Box<dyn FnOnce(CancellationToken) -> BoxFuture<'static, ()> + Send>;

pub type Reload = Box<dyn Fn() -> BoxFuture<'static, Result<(), OpenError>> + Send + Sync>;

impl Opened {
    pub fn new(domain: Domain) -> Self {
        Self {
            domain,
            background: None,
            reload: None,
            authenticator: None,
            approvers: None,
            links: Vec::new(),
        }
    }

    pub fn with_background<F>(mut self, run: impl FnOnce(CancellationToken) -> F + Send + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.background = Some(Box::new(|stop| Box::pin(run(stop))));
        self
    }

    pub fn with_reload<F>(mut self, reload: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), OpenError>> + Send + 'static,
    {
        self.reload = Some(Box::new(move || Box::pin(reload())));
        self
    }
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("{0}")]
    Failed(String),
}

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct DoctorOptions {
    /// The user named this domain, so one that is not set up has failed and is not passed over.
    pub is_required: bool,
    /// Also ask model providers whether they have the configured models.
    pub asks_providers: bool,
}
