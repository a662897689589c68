//! From a bearer credential to a caller.

use async_trait::async_trait;
use axum::http::{HeaderMap, header};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::Caller;

/// Knows some bearer credentials.
#[async_trait]
pub trait Authenticator: Send + Sync + 'static {
    /// `None` for a credential that is unknown or revoked.
    async fn authenticate(&self, credential: &str) -> Result<Option<Caller>, AuthUnavailable>;

    /// What to tell the holder of a credential that has just been refused, if it is known but out of use.
    fn explain_refusal(&self, _credential: &str) -> Option<String> {
        None
    }
}

#[async_trait]
impl Authenticator for Box<dyn Authenticator> {
    async fn authenticate(&self, credential: &str) -> Result<Option<Caller>, AuthUnavailable> {
        (**self).authenticate(credential).await
    }

    fn explain_refusal(&self, credential: &str) -> Option<String> {
        (**self).explain_refusal(credential)
    }
}

/// Credentials cannot be checked just now. The client gets 503, not 401, and so keeps its key.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct AuthUnavailable(pub String);

/// A shared secret, held as its hash. As an [`Authenticator`] it admits its holder as an operator.
#[derive(Clone)]
pub struct Token {
    hash: [u8; 32],
    caller: Caller,
}

impl Token {
    pub fn new(secret: &str, domains: &[&str]) -> Self {
        let domains = domains.iter().map(|&domain| domain.to_owned()).collect();
        Self { hash: Sha256::digest(secret).into(), caller: Caller::token(domains) }
    }

    /// A signature that only a process with this token can make, as for a session's cookie.
    pub fn sign(&self, text: &str) -> String {
        let Ok(mac) = Hmac::<Sha256>::new_from_slice(&self.hash) else {
            unreachable!("HMAC takes a key of any length")
        };
        mac.chain_update(text).finalize().into_bytes().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The holder, if `signature` is this token's for `text`.
    pub fn admit_signed(&self, text: &str, signature: &str) -> Option<&Caller> {
        bool::from(self.sign(text).as_bytes().ct_eq(signature.as_bytes())).then_some(&self.caller)
    }

    /// The holder, if `credential` is this token.
    pub fn admit(&self, credential: &str) -> Option<&Caller> {
        bool::from(Sha256::digest(credential).as_slice().ct_eq(&self.hash)).then_some(&self.caller)
    }
}

#[async_trait]
impl Authenticator for Token {
    async fn authenticate(&self, credential: &str) -> Result<Option<Caller>, AuthUnavailable> {
        Ok(self.admit(credential).cloned())
    }
}

/// The credential in `Authorization: Bearer`.
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, credential) =
        headers.get(header::AUTHORIZATION)?.to_str().ok()?.trim().split_once([' ', '\t'])?;
    scheme.eq_ignore_ascii_case("bearer").then(|| credential.trim())
}
