//! Brings together what a step on one resource needs: its state, the settings and the time.

use std::borrow::Cow;
use std::sync::Arc;

use uuid::Uuid;

use super::cache::CachedState;
use super::capacity::Capacity;
use super::catalog::Catalog;
use super::{Broker, BrokerError, Share, Weight};
use crate::engine::{Environment, Hold, ResourceKey, State};
use crate::format::FormatError;
use crate::policy::{Policy, default_for_kubernetes};
use crate::store::{Purpose, Reach, ResourceId, Snapshot, StoredRow, StoredText};
use crate::telemetry::{self, Cache, metrics};

/// A wrong presumption costs a decision and a statement, so replicas that take turns at a resource read first.
const DOUBT_AFTER_ANOTHERS_CHANGE: u8 = 3;

/// What a step finds.
pub(super) struct LoadedResource {
    pub key: ResourceKey,
    pub snapshot: Snapshot,
    pub catalog: Arc<Catalog>,
    pub reads: Reach,
    pub stored: Result<CachedState, FormatError>,
    pub share: Share,
    pub capacity: Capacity,
    is_watched: bool,
}

impl LoadedResource {
    pub fn weight(&self) -> Weight {
        self.share.weight
    }

    /// A copy that does not keep other calls waiting.
    pub fn without_share(&self) -> Self {
        let (key, catalog, reads, stored) =
            (self.key.clone(), Arc::clone(&self.catalog), self.reads.clone(), self.stored.clone());
        Self {
            key,
            snapshot: Snapshot { row: None, ..self.snapshot },
            catalog,
            reads,
            stored,
            share: Share::default(),
            is_watched: self.is_watched,
            capacity: self.capacity,
        }
    }

    pub fn policy(&self) -> Result<&Policy, BrokerError> {
        self.catalog.exceptions.applied_to(self.catalog.policy(&self.key.kind, &self.reads)?, &self.key)
    }

    /// A Kubernetes object needs no policy of its own to be watched, gated or held.
    pub fn policy_or_default(&self, is_kubernetes: bool) -> Result<&Policy, BrokerError> {
        match self.policy() {
            Err(error @ BrokerError::NoPolicy { .. }) if is_kubernetes => {
                default_for_kubernetes(&self.key.kind).map(Arc::as_ref).ok_or(error)
            }
            policy => policy,
        }
    }

    pub fn state(&self) -> Result<&State, BrokerError> {
        self.stored
            .as_ref()
            .map(|stored| &*stored.state)
            .map_err(|cause| BrokerError::UnreadableState { key: self.key.clone(), cause: cause.clone() })
    }

    /// The same, without values in the clear that the policy has since called secret. It is what a step that needs
    /// no policy starts from, and what any commit keeps as the past.
    pub fn concealed_state(&self) -> Result<Cow<'_, State>, BrokerError> {
        let state = self.state()?;
        Ok(self.catalog.concealed(&self.key, state, self.snapshot.now)?.map_or(Cow::Borrowed(state), Cow::Owned))
    }

    pub fn environment<'a>(&'a self, pauses: &'a [Hold]) -> Result<Environment<'a>, BrokerError> {
        Ok(Environment {
            resource: &self.key,
            now: self.snapshot.now,
            fresh_id: fresh_id(),
            digest_key: self.catalog.digest_key()?,
            recoveries: self.catalog.recoveries,
            is_watched: self.is_watched,
            most_fields: self.capacity.fields,
            pauses,
        })
    }

    pub fn policy_revision(&self) -> i64 {
        self.catalog.in_force(&self.key.kind).map_or(0, |in_force| in_force.revision)
    }
}

/// From a generator that was seeded by the system, which spares each call a system call.
pub(super) fn fresh_id() -> Uuid {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid()
}

impl Broker {
    pub(super) async fn read(&self, id: ResourceId, known: Option<Uuid>) -> Result<Snapshot, BrokerError> {
        // The statement is shared, so each call has a span of its own for it.
        let _span = telemetry::database_span(Purpose::ReadResources.summary());
        let snapshot = self.0.reads.submit((id, known)).await?;
        Ok(Snapshot { now: self.time(snapshot.now), ..snapshot })
    }

    /// What a read would most likely find. It spares a change its read, since the write checks it.
    pub(super) fn presume(&self, id: ResourceId) -> Option<Snapshot> {
        let now = self.0.store.reckoned_now().filter(|_| self.0.clock.is_none())?;
        let CachedState { version, updated_at, stored_bytes, .. } =
            self.0.caches.states.peek(&id).filter(|cached| cached.doubt == 0)?;
        let row = Some(StoredRow { version, updated_at, bytes: stored_bytes, text: None });
        Some(Snapshot { now, revision: self.cached_catalog().revision, row, is_presumed: true })
    }

    /// `read` is a snapshot that the caller has taken or presumed already, if it has.
    pub(super) async fn load(
        &self,
        (key, id): (&ResourceKey, ResourceId),
        reads: &Reach,
        weight: Weight,
        mut read: Option<Snapshot>,
    ) -> Result<LoadedResource, BrokerError> {
        let states = &self.0.caches.states;
        loop {
            let mut snapshot = match read.take() {
                Some(snapshot) => snapshot,
                None => self.read(id, states.peek(&id).map(|cached| cached.version)).await?,
            };
            let share = self.share(weight + Weight::of_stored(snapshot.row.as_ref().map_or(0, |row| row.bytes))).await;
            let known = states.get(&id);
            let doubt = if known.is_some() { DOUBT_AFTER_ANOTHERS_CHANGE } else { 0 };
            let cached = snapshot.row.as_ref().and_then(|row| {
                let cached = known.filter(|cached| cached.version == row.version);
                metrics().inspect(|metrics| metrics.cache_lookup(Cache::States, cached.is_some()));
                cached
            });
            if cached.is_none() && snapshot.row.as_ref().is_some_and(|row| row.text.is_none()) {
                let whole = self.0.store.read(&[(id, None)], usize::MAX).await?.pop().ok_or(BrokerError::Internal)?;
                snapshot = Snapshot { now: self.time(whole.now), ..whole };
            }
            let catalog = self.catalog(Some(snapshot.revision)).await?;
            // A state is only ever decided under the settings that stood beside it.
            if catalog.revision != snapshot.revision {
                continue;
            }
            let text = snapshot.row.as_mut().and_then(|row| Some((row.text.take()?, row.clone())));
            let stored = match (cached, text) {
                (Some(cached), _) => Ok(cached),
                (None, Some((text, row))) => {
                    let decoded = self.compute_under(&share, move || decode(&row, &text, doubt)).await?;
                    decoded.inspect(|cached| states.insert(id, cached.clone()))
                }
                (None, None) => Ok(CachedState::default()),
            };
            return Ok(LoadedResource {
                key: key.clone(),
                snapshot,
                catalog,
                reads: reads.clone(),
                capacity: Capacity::of(stored.as_ref().ok(), self.0.store.is_embedded()),
                stored,
                share,
                is_watched: self.0.agents.watches(key),
            });
        }
    }
}

fn decode(row: &StoredRow, text: &StoredText, doubt: u8) -> Result<CachedState, FormatError> {
    let (state, layers) = text.decode()?;
    let (version, updated_at, stored_bytes) = (row.version, row.updated_at, row.bytes);
    Ok(CachedState { version, updated_at, state: state.into(), layers, stored_bytes, doubt })
}
