//! Runs a step of the engine on one resource, serialisably: its result is stored only if the
//! resource and the settings are still as it found them, and else it runs again.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, OwnedMutexGuard};

use super::cache::CachedState;
use super::load::{LoadedResource, fresh_id};
use super::{Actor, Broker, BrokerError, Weight, batch};
use crate::engine::{Commit, EventKind, ResourceKey, Source};
use crate::format::{Layers, Origin};
use crate::store::{NewCommit, ResourceId, Snapshot};
use crate::telemetry::{self, metrics};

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
    /// Gives the step's answer once its commit, if it has one, is durable. If `read` is presumed, the step may run
    /// on a state that is out of date, so nothing but its result may come of it.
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
            let presumed = loaded.snapshot.is_presumed.then(|| loaded.snapshot.clone());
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
            let ran = self.compute(share.weight.is_heavy() || is_slow, run).await?;
            drop(deciding);
            turn = match ran {
                Ok(Ran::Unchanged(_)) | Err(_) if let Some(found) = self.refute(id, presumed.as_ref()).await? => {
                    read = Some(found);
                    None
                }
                Err(error) => return Err(error),
                Ok(Ran::Unchanged(answer)) => return Ok(answer),
                Ok(Ran::LockBusy) => {
                    drop(share);
                    Some(Arc::clone(turnstile).lock_owned().await)
                }
                // Long paths can make a small request store a lot, which must not pile up while the database is slow.
                Ok(Ran::Changed(_, turn, change)) if share.is_outgrown_by(Weight::of_stored(change.commit.bytes())) => {
                    weight = Weight::of_stored(change.commit.bytes());
                    Some(turn)
                }
                Ok(Ran::Changed(answer, turn, change)) => {
                    let Encoded { commit, cached, new_fight } = *change;
                    let stored = batch::commit(&self.0.writes, &self.0.store, commit).await;
                    // The true state may need no change, which a database that takes none can still answer.
                    if stored.is_err() && presumed.is_some() {
                        self.0.caches.states.remove(&id);
                    }
                    if stored? {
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

    /// What a read finds instead, if `presumed` was wrong.
    async fn refute(&self, id: ResourceId, presumed: Option<&Snapshot>) -> Result<Option<Snapshot>, BrokerError> {
        let Some(presumed) = presumed else { return Ok(None) };
        Ok(Some(self.read(id, presumed.version()).await?).filter(|found| !found.bears_out(presumed)))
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
    let cached = CachedState {
        version: commit.version,
        updated_at: commit.at,
        state: state.into(),
        layers: commit.layers.clone(),
        stored_bytes,
        doubt: stored.map_or(0, |stored| stored.doubt.saturating_sub(1)),
    };
    Ok(Box::new(Encoded { commit, cached, new_fight }))
}
