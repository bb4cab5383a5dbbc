//! Verifies JWTs.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant, SystemTime};

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Header, Validation};
use quick_cache::sync::Cache;
use serde::Deserialize;

use super::keys::{self, Key, Source};
use super::{Identity, TokenHash};
use crate::document::Text;
use crate::grpc::status::Refusal;

/// Anyone can send a token with an unknown key id, and must not make the broker flood the issuer.
const LEAST_TIME_BETWEEN_FETCHES: Duration = Duration::from_secs(2);
/// Limit (each replica): The leeway for clocks when a JWT's times are checked: {} seconds. The error is
/// `UNAUTHENTICATED`.
const CLOCK_LEEWAY_SECONDS: u64 = 30;
const MOST_TOKENS_REMEMBERED: usize = 10_000;
const UNKNOWN: Refusal = Refusal::Unauthenticated("the token is not one that this broker knows");
const UNSIGNED: Refusal = Refusal::Unauthenticated("the token is not signed by a key of its issuer");

/// An issuer as the access file has it.
#[derive(PartialEq, Eq)]
pub(super) struct Expectations {
    pub name: Text,
    pub issuer: Text,
    pub audience: Text,
    pub keys: Source,
}

pub(super) struct Issuer {
    pub terms: Expectations,
    keys: RwLock<Option<Arc<KeySet>>>,
    /// The time of the latest fetch. It is locked during one.
    fetched: tokio::sync::Mutex<Option<Instant>>,
}

struct KeySet {
    json: Vec<u8>,
    keys: Vec<Key>,
    /// Checking a signature costs more than a decision. These are forgotten when the keys change.
    verified: Cache<TokenHash, Identity>,
}

#[derive(Deserialize)]
struct Claims {
    #[serde(default)]
    iss: String,
    #[serde(default)]
    sub: String,
    #[serde(default)]
    exp: f64,
}

pub(super) async fn identify(issuers: &[Arc<Issuer>], token: &str, hash: TokenHash) -> Result<Identity, Refusal> {
    if let Some(identity) = issuers.iter().find_map(|issuer| issuer.key_set()?.verified.get(&hash)) {
        return Ok(identity);
    }
    // Nothing unverified is trusted: it only chooses whose keys to try.
    let unverified = jsonwebtoken::dangerous::insecure_decode::<Claims>(token).map_err(|_| UNKNOWN)?;
    let mut refusal = Refusal::Unauthenticated("the token is not from an issuer that this broker knows");
    // Clusters often have the same `iss`, and differ only in their keys.
    for issuer in issuers.iter().filter(|issuer| issuer.terms.issuer == unverified.claims.iss) {
        match issuer.verify(token, hash, &unverified.header).await {
            Ok(identity) => return Ok(identity),
            Err(_) if matches!(refusal, Refusal::KeysUnavailable) => {}
            Err(cause) => refusal = cause,
        }
    }
    Err(refusal)
}

impl Issuer {
    pub fn new(terms: Expectations) -> Self {
        Self { terms, keys: RwLock::default(), fetched: tokio::sync::Mutex::default() }
    }

    fn key_set(&self) -> Option<Arc<KeySet>> {
        self.keys.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Says whether the keys are known to be current. If they cannot be fetched, the old ones stay.
    pub async fn refresh(&self) -> bool {
        let mut fetched = self.fetched.lock().await;
        if fetched.is_some_and(|at| at.elapsed() < LEAST_TIME_BETWEEN_FETCHES) {
            return false;
        }
        // A caller that gives up during the fetch has used its turn too.
        *fetched = Some(Instant::now());
        let outcome = self
            .fetch()
            .await
            .inspect_err(|error| tracing::warn!(issuer = %self.terms.name, "cannot fetch keys: {error:#}"));
        *fetched = Some(Instant::now());
        outcome.is_ok()
    }

    async fn fetch(&self) -> anyhow::Result<()> {
        let json = self.terms.keys.fetch().await?;
        if self.key_set().is_none_or(|old| old.json != json) {
            let new = KeySet { keys: keys::parse(&json)?, json, verified: Cache::new(MOST_TOKENS_REMEMBERED) };
            *self.keys.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(new));
        }
        Ok(())
    }

    async fn verify(&self, token: &str, hash: TokenHash, header: &Header) -> Result<Identity, Refusal> {
        let is_named = |key: &Key| header.kid.is_none() || key.id.is_none() || key.id == header.kid;
        let with_key = || self.key_set().filter(|set| set.keys.iter().any(is_named));
        let is_current = with_key().is_some() || self.refresh().await;
        let set = with_key().ok_or(if is_current { UNSIGNED } else { Refusal::KeysUnavailable })?;

        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        validation.set_issuer(&[&self.terms.issuer]);
        validation.set_audience(&[&self.terms.audience]);
        (validation.validate_nbf, validation.leeway) = (true, CLOCK_LEEWAY_SECONDS);
        let algorithm = format!("{:?}", header.alg);
        let fits = |key: &&Key| {
            is_named(key)
                && key.public.family() == header.alg.family()
                && key.algorithm.as_ref().is_none_or(|only| *only == algorithm)
        };
        let mut outcomes =
            set.keys.iter().filter(fits).map(|key| jsonwebtoken::decode::<Claims>(token, &key.public, &validation));
        let signed = outcomes
            .find_map(|outcome| outcome.map_or_else(|error| cause(error.kind()).map(Err), |data| Some(Ok(data))));
        let Claims { sub, exp, .. } = signed.ok_or(UNSIGNED)?.map_err(Refusal::Unauthenticated)?.claims;

        let until =
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs((exp as u64).saturating_add(CLOCK_LEEWAY_SECONDS)));
        let identity = Identity::new(format!("jwt:{}:{sub}", self.terms.name), until).filter(|_| !sub.is_empty());
        let identity =
            identity.ok_or(Refusal::Unauthenticated("the token's subject is empty, too long or not plain text"))?;
        set.verified.insert(hash, identity.clone());
        Ok(identity)
    }
}

/// What is wrong with a token whose signature is good; `None` if that is not.
fn cause(error: &ErrorKind) -> Option<&'static str> {
    Some(match error {
        ErrorKind::ExpiredSignature => "the token has expired",
        ErrorKind::ImmatureSignature => "the token is not valid yet",
        ErrorKind::InvalidAudience => "the token is for another audience",
        ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidClaimFormat(_) => {
            "the token needs the claims iss, sub, aud and exp"
        }
        _ => return None,
    })
}
