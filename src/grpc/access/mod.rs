//! Who a call is from, and what it has been granted.

mod caller;
mod file;
mod issuer;
mod keys;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use sha2::{Digest, Sha256};
use tokio::sync::watch;
use uuid::Uuid;

pub(super) use caller::{Caller, Permission};

use super::status::Refusal;
use crate::document::{Text, check_name};
use caller::Grant;
use fieldwarden_service::listen::Peer;
use fieldwarden_service::reload;
use fieldwarden_service::tls::Subject;
use issuer::Issuer;

/// Limit (each replica): How long a key that its issuer has withdrawn is still trusted: {}, if the issuer can be
/// reached.
const KEY_REFRESH_INTERVAL: Duration = Duration::from_secs(60);

type TokenHash = [u8; 32];

/// A token has 256 random bits, so a fast hash without salt is enough.
pub fn hash_token(token: &str) -> TokenHash {
    Sha256::digest(token).into()
}

/// A name that has been proved.
#[derive(Clone)]
pub(super) struct Identity {
    name: Text,
    until: Option<SystemTime>,
}

impl Identity {
    /// `None` if the history could not record the name.
    pub fn new(name: String, until: Option<SystemTime>) -> Option<Self> {
        check_name(&name).ok().map(|()| Self { name: name.into(), until })
    }
}

/// What an access file says.
pub struct Rules {
    revision: Uuid,
    tokens: HashMap<TokenHash, Text>,
    issuers: Vec<Arc<Issuer>>,
    grants: Vec<Arc<Grant>>,
    /// Parts of the file that have no effect.
    pub warnings: Vec<String>,
}

/// The default lets everyone do everything.
#[derive(Clone, Default)]
pub struct Access(Option<watch::Receiver<Arc<Rules>>>);

impl Access {
    /// Follows the access file at `path`.
    pub async fn load(path: PathBuf) -> anyhow::Result<Self> {
        let paths = vec![path.clone()];
        let build = move |contents: &[Vec<u8>], old: Option<&Rules>| {
            let mut rules = Rules::read(&path, &contents[0])?;
            rules.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
            // An issuer keeps its keys, as it may be away just now.
            for issuer in &mut rules.issuers {
                if let Some(same) = old.and_then(|old| old.issuers.iter().find(|old| old.terms == issuer.terms)) {
                    *issuer = Arc::clone(same);
                }
            }
            Ok(rules)
        };
        let rules = reload::follow("access file", paths, build).await?;
        tokio::spawn(keep_keys_fresh(rules.clone()));
        Ok(Self(Some(rules)))
    }

    /// A token counts before a certificate, and one that is wrong is never passed over.
    pub(super) async fn identify(&self, headers: &http::HeaderMap, peer: &Peer) -> Result<Caller, Refusal> {
        let Some(rules) = self.0.as_ref().map(|rules| Arc::clone(&rules.borrow())) else { return Ok(Caller::anyone()) };
        let certified = |subject: &Subject| Identity::new(format!("cert:{}", subject.name), subject.until);
        let identity = match (headers.get(http::header::AUTHORIZATION), peer.certificate().and_then(certified)) {
            (Some(header), _) => rules.bearer(header).await?,
            (None, Some(certificate)) => certificate,
            (None, None) => return Err(Refusal::Unauthenticated("this broker needs a token or a client certificate")),
        };
        if identity.until.is_some_and(|until| until < SystemTime::now()) {
            return Err(Refusal::Unauthenticated("the token or client certificate has expired"));
        }
        Ok(Caller::granted(identity, &rules))
    }

    /// Is ready once `caller` would have to be identified again.
    pub(super) fn lapsed(&self, caller: &Caller) -> impl Future<Output = ()> + use<> {
        let (rules, (revision, until)) = (self.0.clone(), caller.valid);
        async move {
            let Some(mut rules) = rules else { return std::future::pending().await };
            let left = until.map_or(Duration::MAX, |until| until.duration_since(SystemTime::now()).unwrap_or_default());
            let _ = tokio::time::timeout(left, rules.wait_for(|rules| rules.revision != revision)).await;
        }
    }
}

async fn keep_keys_fresh(rules: watch::Receiver<Arc<Rules>>) {
    loop {
        let current = Arc::clone(&rules.borrow());
        join_all(current.issuers.iter().map(|issuer| issuer.refresh())).await;
        tokio::time::sleep(KEY_REFRESH_INTERVAL).await;
    }
}

impl Rules {
    async fn bearer(&self, header: &http::HeaderValue) -> Result<Identity, Refusal> {
        let words = header.to_str().ok().and_then(|text| text.split_once(' '));
        let token = words.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let token = token.ok_or(Refusal::Unauthenticated("the authorization header is not `Bearer TOKEN`"))?;
        let hash = hash_token(token);
        match self.tokens.get(&hash) {
            Some(name) => Ok(Identity { name: name.clone(), until: None }),
            None => issuer::identify(&self.issuers, token, hash).await,
        }
    }

    /// How many tokens, issuers and grants there are.
    pub fn counts(&self) -> [usize; 3] {
        [self.tokens.len(), self.issuers.len(), self.grants.len()]
    }
}
