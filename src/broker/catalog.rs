//! This replica's copy of the settings, with the policies compiled.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, PoisonError};

use uuid::Uuid;

use super::exceptions::Exceptions;
use super::{Broker, BrokerError};
use crate::document::{Text, nearest};
use crate::engine::{self, Concealer, DigestKey, Environment, Hold, ResourceKey, State, Time};
use crate::policy::Policy;
use crate::store::{Pause, PolicyHead, Reach, ResourceId, Selector, Settings};

#[derive(Default)]
pub struct Catalog {
    pub revision: Uuid,
    pub recoveries: i64,
    policies: HashMap<Text, PolicyInForce>,
    pub exceptions: Exceptions,
    pauses: Vec<Pause>,
    /// The candidate for a kind, with its id.
    pub shadows: HashMap<Text, (Uuid, Arc<Policy>)>,
    /// `None` if this replica does not have the database's key.
    digest_key: Option<DigestKey>,
}

#[derive(Clone)]
pub struct PolicyInForce {
    pub revision: i64,
    digest: Vec<u8>,
    /// `None` if this release cannot read it.
    pub compiled: Option<Arc<Policy>>,
    /// Kept only for an exception, to which a cure adds.
    pub text: Option<Arc<str>>,
    /// Its latest decision took long although the documents were small.
    pub is_slow: Arc<AtomicBool>,
}

impl Catalog {
    pub fn in_force(&self, kind: &str) -> Option<&PolicyInForce> {
        self.policies.get(kind)
    }

    pub fn policy(&self, kind: &Text, reads: &Reach) -> Result<&Policy, BrokerError> {
        self.shared_policy(kind, reads).map(Arc::as_ref)
    }

    pub fn shared_policy(&self, kind: &Text, reads: &Reach) -> Result<&Arc<Policy>, BrokerError> {
        let in_force = self
            .in_force(kind)
            .ok_or_else(|| BrokerError::NoPolicy { kind: kind.clone(), near: self.kinds_near(kind, reads) })?;
        in_force.compiled.as_ref().ok_or_else(|| BrokerError::UnreadablePolicy(kind.clone()))
    }

    /// The nearest kind, if any is like `kind` at all.
    pub fn kinds_near(&self, kind: &str, reads: &Reach) -> Vec<String> {
        nearest(kind, self.policies.keys().map(Text::as_str).filter(|kind| reads.has_kind(kind)))
            .into_iter()
            .filter(|near| *near != kind)
            .take(1)
            .map(str::to_owned)
            .collect()
    }

    pub fn digest_key(&self) -> Result<&DigestKey, BrokerError> {
        self.digest_key.as_ref().ok_or(BrokerError::OtherDigestKey)
    }

    /// For a step that makes no decision.
    pub fn environment<'a>(&'a self, resource: &'a ResourceKey, now: Time) -> Result<Environment<'a>, BrokerError> {
        let (digest_key, recoveries) = (self.digest_key()?, self.recoveries);
        Ok(Environment {
            resource,
            now,
            fresh_id: Uuid::nil(),
            digest_key,
            recoveries,
            pauses: &[],
            is_watched: false,
            most_fields: Environment::MOST_FIELDS,
        })
    }

    /// The kind's policy, if that hides anything or calls it sensitive.
    pub fn concealing(&self, kind: &str) -> Option<&Policy> {
        self.in_force(kind)?.compiled.as_deref().filter(|policy| policy.conceals())
    }

    /// `state` without its values in the clear that the policy has since called secret, if it has any.
    pub fn concealed(&self, resource: &ResourceKey, state: &State, now: Time) -> Result<Option<State>, BrokerError> {
        match self.concealing(&resource.kind).filter(|policy| policy.layout != state.head.layout) {
            Some(policy) => Ok(engine::concealed(state, policy, self.environment(resource, now)?)),
            None => Ok(None),
        }
    }

    /// What may be shown of `state`. A past one `is_pieced_together` from what was stored under any policy.
    pub fn shown(
        &self,
        resource: &ResourceKey,
        mut state: State,
        is_pieced_together: bool,
    ) -> Result<State, BrokerError> {
        if let Some(policy) =
            self.concealing(&resource.kind).filter(|policy| is_pieced_together || policy.layout != state.head.layout)
        {
            Concealer::new(policy, self.environment(resource, Time::default())?).state(&mut state);
        }
        Ok(state)
    }

    /// The pauses in force for a writer that has proved to be `user`. A manager is both.
    pub fn pauses_for(&self, key: &ResourceKey, writer: &str, user: &str, now: Time) -> Vec<Hold> {
        self.pauses_on(|selector| selector.selects_resource(key), writer, user, now)
    }

    /// Its kind's policy with its exceptions, if that can be read.
    pub fn rules_of(&self, key: &ResourceKey) -> Option<&Policy> {
        self.exceptions.applied_to(self.in_force(&key.kind)?.compiled.as_deref()?, key).ok()
    }

    /// Those that select it and have not been resumed, whomever they bind.
    pub fn pauses_of(&self, key: &ResourceKey) -> Vec<Pause> {
        self.pauses.iter().filter(|pause| pause.selector.selects_resource(key)).cloned().collect()
    }

    /// Those on any resource in the scope of `key` whose name starts with `prefix`.
    pub fn pauses_within(&self, key: &ResourceKey, prefix: &str, manager: &str, now: Time) -> Vec<Hold> {
        self.pauses_on(|selector| selector.selects_within(&key.scope, prefix), manager, manager, now)
    }

    fn pauses_on(&self, selects: impl Fn(&Selector) -> bool, writer: &str, user: &str, now: Time) -> Vec<Hold> {
        self.pauses
            .iter()
            .filter(|pause| selects(&pause.selector))
            .filter_map(|pause| pause.binding(writer, user, now))
            .collect()
    }

    pub fn next_pause(&self, now: Time) -> Option<Time> {
        self.pauses.iter().filter_map(|pause| pause.start_after(now)).min()
    }

    fn all_in_force(&self) -> impl Iterator<Item = &PolicyInForce> {
        self.policies.values().chain(self.exceptions.all())
    }

    fn updated(&self, settings: Settings, outside_key: Option<DigestKey>) -> Self {
        let known: HashMap<_, _> = self.all_in_force().map(|in_force| (&in_force.digest, in_force)).collect();
        let (mut policies, mut exceptions) = (HashMap::new(), Exceptions::default());
        for PolicyHead { key, revision, digest, text } in settings.policies {
            let in_force = match known.get(&digest) {
                Some(&same) => PolicyInForce { revision, ..same.clone() },
                None => {
                    let compiled = text.as_ref().and_then(|text| Policy::load(text).0).map(Arc::new);
                    let text = text.filter(|_| !key.name.is_empty()).map(Arc::from);
                    PolicyInForce { revision, digest, compiled, text, is_slow: Arc::default() }
                }
            };
            if key.name.is_empty() {
                policies.insert(key.kind, in_force);
            } else {
                exceptions.add(key, in_force);
            }
        }
        let shadows = settings.shadows.into_iter().filter_map(|shadow| {
            let known = self.shadows.get(&shadow.kind).filter(|(id, _)| *id == shadow.id).cloned();
            Some((shadow.kind, known.or_else(|| Some((shadow.id, Policy::load(&shadow.whole).0?.into())))?))
        });
        let key = outside_key.or_else(|| settings.digest_key.as_deref().map(DigestKey::new));
        let digest_key =
            key.filter(|key| settings.digest_key_fingerprint.is_some_and(|stored| stored == key.fingerprint()));
        Self {
            revision: settings.revision,
            recoveries: settings.recoveries,
            policies,
            exceptions,
            pauses: settings.pauses,
            shadows: shadows.collect(),
            digest_key,
        }
    }
}

impl Broker {
    pub(super) fn cached_catalog(&self) -> Arc<Catalog> {
        Arc::clone(&self.0.catalog.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) async fn current_catalog(&self) -> Result<Arc<Catalog>, BrokerError> {
        self.catalog(Some(self.read(ResourceId(Uuid::nil()), None).await?.revision)).await
    }

    /// The catalog at `revision` or, if the settings have changed again since, a later one.
    pub(super) async fn catalog(&self, revision: Option<Uuid>) -> Result<Arc<Catalog>, BrokerError> {
        let current = || Some(self.cached_catalog()).filter(|catalog| Some(catalog.revision) == revision);
        if let Some(catalog) = current() {
            return Ok(catalog);
        }
        let _reloading = self.0.reloading.lock().await;
        if let Some(catalog) = current() {
            return Ok(catalog);
        }
        let old = self.cached_catalog();
        let known: Vec<_> = old.all_in_force().map(|in_force| in_force.digest.as_slice()).collect();
        let settings = self.0.store.settings(&known).await?;
        let outside_key = self.0.outside_key.clone();
        let new = tokio::task::spawn_blocking(move || Arc::new(old.updated(settings, outside_key)))
            .await
            .map_err(|_| BrokerError::Internal)?;
        *self.0.catalog.write().unwrap_or_else(PoisonError::into_inner) = Arc::clone(&new);
        Ok(new)
    }
}
