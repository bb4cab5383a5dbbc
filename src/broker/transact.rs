//! Runs a step of the engine on one resource, serialisably: its result is stored only if the
//! resource and the settings are still as it found them, and else it runs again.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, OwnedMutexGuard};
use uuid::Uuid;

use super::cache::CachedState;
use super::capacity::Capacity;
use super::catalog::Catalog;
use super::{Actor, Broker, BrokerError, Share, Weight, batch};
use crate::engine::{Commit, Environment, EventKind, Hold, ResourceKey, Source, State};
use crate::format::{FormatError, Layers, Origin};
use crate::policy::{Policy, default_for_kubernetes};
use crate::store::{NewCommit, Purpose, Reach, ResourceId, Snapshot, StoredText};
use crate::telemetry::{self, Cache, metrics};

/// A decision that takes longer would keep other calls waiting.
const SLOW_DECISION: Duration = Duration::from_millis(10);
const TURNSTILES: usize = 4_096;

/// This replica's writers of one resource take turns, so they neither lose races to each other nor starve.
pub(super) struct Turns(Vec<Arc<Mutex<()>>>);

impl Default for Turns {
    fn default() -> Self {
        Self(std::iter::repeat_with(Arc::default).take(TURNSTILES).collect())
    }
}

/// What a step finds.
pub(super) struct LoadedResource {
    pub key: ResourceKey,
    pub snapshot: Snapshot,
    pub catalog: Arc<Catalog>,
    pub reads: Reach,
    stored: Result<CachedState, FormatError>,
    share: Share,
    is_watched: bool,
    capacity: Capacity,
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
fn fresh_id() -> Uuid {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid()
}

/// What the history says of a call, and how much it brings.
#[derive(Clone)]
pub(super) struct Call {
    pub actor: Actor,
    pub source: Option<Source>,
    pub weight: Weight,
}

impl From<&Actor> for Call {
    fn from(actor: &Actor) -> Self {
        Self { actor: actor.clone(), source: None, weight: Weight::default() }
    }
}

impl Broker {
    pub(super) async fn read(&self, id: ResourceId, known: Option<Uuid>) -> Result<Snapshot, BrokerError> {
        // The statement is shared, so each call has a span of its own for it.
        let _span = telemetry::database_span(Purpose::ReadResources.summary());
        let snapshot = self.0.reads.submit((id, known)).await?;
        Ok(Snapshot { now: self.time(snapshot.now), ..snapshot })
    }

    /// `read` is a snapshot that the caller has taken already, if it has.
    async fn load(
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
            let cached = snapshot.row.as_ref().and_then(|row| {
                let cached = states.get(&id).filter(|cached| cached.version == row.version);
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
            let text = snapshot.row.as_mut().and_then(|row| Some((row.version, row.bytes, row.text.take()?)));
            let stored = match (cached, text) {
                (Some(cached), _) => Ok(cached),
                (None, Some((version, bytes, text))) => {
                    let decoded = self.compute_under(&share, move || decode(version, bytes, &text)).await?;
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

    /// Gives the step's answer once its commit, if it has one, is durable.
    pub(super) async fn transact<T, Step>(
        &self,
        key: &ResourceKey,
        call: Call,
        mut read: Option<Snapshot>,
        step: Step,
    ) -> Result<T, BrokerError>
    where
        T: Send + 'static,
        Step: Fn(&LoadedResource) -> Result<(T, Option<Commit>), BrokerError> + Send + Sync + 'static,
    {
        let (id, mut weight) = (ResourceId::from(key), call.weight);
        let turnstile = &self.0.turns.0[id.0.as_u128() as usize % TURNSTILES];
        let (work, mut turn) = (Arc::new((step, call, Arc::clone(turnstile))), None);
        loop {
            let loaded = self.load((key, id), &work.1.actor.reads, weight, read.take()).await?;
            let is_slow =
                loaded.catalog.in_force(&key.kind).is_some_and(|in_force| in_force.is_slow.load(Ordering::Relaxed));
            let (work, share, deciding) = (Arc::downgrade(&work), loaded.share.clone(), telemetry::step_span("decide"));
            let run = move || {
                // Once the call has ended, the thread that decides gives up at its next step.
                let still_wanted = || work.upgrade().ok_or(BrokerError::Internal);
                let (answer, commit) = decide(&loaded, &still_wanted()?.0)?;
                let (_, call, turnstile) = &*still_wanted()?;
                let Some(commit) = commit else { return Ok::<_, BrokerError>(Ran::Unchanged(answer)) };
                let Some(turn) = turn.or_else(|| Arc::clone(turnstile).try_lock_owned().ok()) else {
                    return Ok(Ran::LockBusy);
                };
                Ok(Ran::Changed(answer, turn, encode(&loaded, call, commit)?))
            };
            let ran = self.compute(share.weight.is_heavy() || is_slow, run).await??;
            drop(deciding);
            turn = match ran {
                Ran::Unchanged(answer) => return Ok(answer),
                Ran::LockBusy => {
                    drop(share);
                    Some(Arc::clone(turnstile).lock_owned().await)
                }
                // Long paths can make a small request store a lot, which must not pile up while the database is slow.
                Ran::Changed(_, turn, change) if share.is_outgrown_by(Weight::of_stored(change.commit.bytes())) => {
                    weight = Weight::of_stored(change.commit.bytes());
                    Some(turn)
                }
                Ran::Changed(answer, turn, change) => {
                    let Encoded { commit, cached, new_fight } = *change;
                    if batch::commit(&self.0.writes, &self.0.store, commit).await? {
                        self.0.caches.states.insert(id, cached);
                        new_fight.inspect(|summary| tracing::warn!(resource = %key, "a fight has started: {summary}"));
                        return Ok(answer);
                    }
                    metrics().inspect(|metrics| metrics.lost_race());
                    Some(turn)
                }
            };
        }
    }
}

struct Encoded {
    commit: NewCommit,
    cached: CachedState,
    new_fight: Option<String>,
}

enum Ran<T> {
    Unchanged(T),
    /// It has a change, and it is another call's turn to write.
    LockBusy,
    Changed(T, OwnedMutexGuard<()>, Box<Encoded>),
}

fn decode(version: Uuid, stored_bytes: usize, text: &StoredText) -> Result<CachedState, FormatError> {
    text.decode().map(|(state, layers)| CachedState { version, state: state.into(), layers, stored_bytes })
}

fn decide<T>(loaded: &LoadedResource, step: &impl Fn(&LoadedResource) -> T) -> T {
    let (started, stepped) = (Instant::now(), step(loaded));
    if let Some(in_force) = loaded.catalog.in_force(&loaded.key.kind).filter(|_| !loaded.share.weight.is_heavy()) {
        in_force.is_slow.store(started.elapsed() > SLOW_DECISION, Ordering::Relaxed);
    }
    stepped
}

fn encode(loaded: &LoadedResource, call: &Call, mut commit: Commit) -> Result<Box<Encoded>, BrokerError> {
    let (stored, whole) = (loaded.stored.as_ref().ok(), Layers::default());
    let old = if stored.is_some() { loaded.concealed_state()? } else { Cow::default() };
    // A base must not keep what has just been concealed.
    let layers = stored.filter(|_| matches!(old, Cow::Borrowed(_))).map_or(&whole, |stored| &stored.layers);
    crate::engine::intervene::note_expired_holds(&old, &mut commit, loaded.snapshot.now);
    let pauses = || loaded.catalog.pauses_of(&loaded.key);
    crate::engine::standing::note_ended_holds(&old, &mut commit.state, pauses, loaded.snapshot.now);
    crate::engine::fights::announce(&old, &mut commit, loaded.snapshot.now);
    let Commit { mut state, events } = commit;
    let new_fight = events.iter().find(|event| event.kind == EventKind::Fight).map(|event| event.summary.clone());
    state.shrink_to_fit();
    let secrecy = loaded.policy().map(|policy| policy.secrecy.clone()).unwrap_or_default();
    let origin = Origin {
        source: call.source.clone(),
        policy_revision: loaded.policy_revision(),
        secrecy,
        ..call.actor.origin()
    };
    let commit = NewCommit::new(&loaded.key, &loaded.snapshot, (&old, layers), &state, (origin, events), fresh_id());
    let stored_bytes = commit.state_bytes();
    let old_bytes = stored.map_or(0, |stored| stored.stored_bytes);
    loaded.capacity.check(&loaded.key, (&old, old_bytes), (&state, stored_bytes), call.weight)?;
    let cached =
        CachedState { version: commit.version, state: state.into(), layers: commit.layers.clone(), stored_bytes };
    Ok(Box::new(Encoded { commit, cached, new_fight }))
}
