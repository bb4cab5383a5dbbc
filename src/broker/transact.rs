//! Runs a step of the engine on one resource, serialisably: its result is stored only if the
//! resource and the settings are still as it found them, and else it runs again.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use uuid::Uuid;

use super::cache::CachedState;
use super::catalog::Catalog;
use super::{Actor, Broker, BrokerError, batch};
use crate::engine::{Commit, Environment, Hold, ResourceKey, Source, State};
use crate::format::{self, FormatError, Origin};
use crate::policy::Policy;
use crate::store::{NewCommit, Purpose, Reach, ResourceId, Snapshot};
use crate::telemetry::{self, Cache, metrics};

/// Work on more bytes of JSON than this would keep other calls waiting.
pub(super) const HEAVY_BYTES: usize = 64 << 10;
/// So would a decision that takes longer than this.
const SLOW_DECISION: Duration = Duration::from_millis(10);
const TURNSTILES: usize = 4_096;

/// This replica's writers of one resource take turns, so they neither lose races to each other nor starve.
pub(super) struct Turns(Vec<Mutex<()>>);

impl Default for Turns {
    fn default() -> Self {
        Self(std::iter::repeat_with(Mutex::default).take(TURNSTILES).collect())
    }
}

/// What a step finds.
pub(super) struct LoadedResource {
    pub key: ResourceKey,
    pub snapshot: Snapshot,
    pub catalog: Arc<Catalog>,
    pub reads: Reach,
    stored: Result<Arc<State>, FormatError>,
    stored_bytes: usize,
}

impl LoadedResource {
    pub fn policy(&self) -> Result<&Policy, BrokerError> {
        self.catalog.policy(&self.key.kind, &self.reads)
    }

    pub fn state(&self) -> Result<&State, BrokerError> {
        self.stored
            .as_deref()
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
    pub bytes: usize,
}

impl From<&Actor> for Call {
    fn from(actor: &Actor) -> Self {
        Self { actor: actor.clone(), source: None, bytes: 0 }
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
        key: &ResourceKey,
        id: ResourceId,
        reads: &Reach,
        mut read: Option<Snapshot>,
    ) -> Result<LoadedResource, BrokerError> {
        loop {
            let cached = self.0.caches.states.get(&id);
            let mut snapshot = match read.take() {
                Some(snapshot) => snapshot,
                None => self.read(id, cached.as_ref().map(|cached| cached.version)).await?,
            };
            let catalog = self.catalog(Some(snapshot.revision)).await?;
            // A state is only ever decided under the settings that stood beside it.
            if catalog.revision != snapshot.revision {
                continue;
            }
            let (stored, stored_bytes) = match snapshot.row.as_mut().map(|row| (row.version, row.state.take())) {
                None => (Ok(Arc::default()), 0),
                Some((version, text)) => {
                    let cached = cached.filter(|cached| cached.version == version);
                    metrics().inspect(|metrics| metrics.cache_lookup(Cache::States, cached.is_some()));
                    match (cached, text) {
                        (Some(cached), _) => (Ok(cached.state), cached.stored_bytes),
                        (None, Some(text)) => self.decode(id, version, text).await?,
                        (None, None) => continue,
                    }
                }
            };
            return Ok(LoadedResource {
                key: key.clone(),
                snapshot,
                catalog,
                reads: reads.clone(),
                stored,
                stored_bytes,
            });
        }
    }

    async fn decode(
        &self,
        id: ResourceId,
        version: Uuid,
        text: String,
    ) -> Result<(Result<Arc<State>, FormatError>, usize), BrokerError> {
        let stored_bytes = text.len();
        let decoded =
            self.compute(stored_bytes > HEAVY_BYTES, move || format::decode_state(&text).map(Arc::new)).await?;
        if let Ok(state) = &decoded {
            self.0.caches.states.insert(id, CachedState { version, state: Arc::clone(state), stored_bytes });
        }
        Ok((decoded, stored_bytes))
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
        let (id, work) = (ResourceId::from(key), Arc::new((step, call)));
        let turnstile = &self.0.turns.0[id.0.as_u128() as usize % TURNSTILES];
        let mut turn = None;
        loop {
            let loaded = self.load(key, id, &work.1.actor.reads, read.take()).await?;
            let is_large = loaded.stored_bytes + work.1.bytes > HEAVY_BYTES;
            let is_slow =
                loaded.catalog.in_force(&key.kind).is_some_and(|in_force| in_force.is_slow.load(Ordering::Relaxed));
            let (work, deciding) = (Arc::clone(&work), telemetry::step_span("decide"));
            let (answer, change) =
                self.compute(is_large || is_slow, move || run(&loaded, &work.0, &work.1, is_large)).await??;
            drop(deciding);
            let Some((commit, cached)) = change else { return Ok(answer) };
            if turn.is_none() {
                turn = turnstile.try_lock().ok();
            }
            if turn.is_none() {
                turn = Some(turnstile.lock().await);
            } else if batch::commit(&self.0.writes, &self.0.store, commit).await? {
                self.0.caches.states.insert(id, cached);
                return Ok(answer);
            } else {
                metrics().inspect(|metrics| metrics.lost_race());
            }
        }
    }
}

type Change = Option<(NewCommit, CachedState)>;

fn run<T>(
    loaded: &LoadedResource,
    step: &impl Fn(&LoadedResource) -> Result<(T, Option<Commit>), BrokerError>,
    call: &Call,
    is_large: bool,
) -> Result<(T, Change), BrokerError> {
    let started = Instant::now();
    let stepped = step(loaded);
    if let Some(in_force) = loaded.catalog.in_force(&loaded.key.kind).filter(|_| !is_large) {
        in_force.is_slow.store(started.elapsed() > SLOW_DECISION, Ordering::Relaxed);
    }
    let (answer, commit) = stepped?;
    let Some(mut commit) = commit else { return Ok((answer, None)) };
    let old = if loaded.stored.is_ok() { loaded.concealed_state()? } else { Cow::default() };
    crate::engine::intervene::note_expired_holds(&old, &mut commit, loaded.snapshot.now);
    commit.state.shrink_to_fit();
    let origin =
        Origin { source: call.source.clone(), policy_revision: loaded.policy_revision(), ..call.actor.origin() };
    let state = Arc::new(commit.state.clone());
    let commit = NewCommit::new(&loaded.key, &loaded.snapshot, &old, commit, origin, fresh_id());
    let cached = CachedState { version: commit.version, state, stored_bytes: commit.state_bytes() };
    Ok((answer, Some((commit, cached))))
}
