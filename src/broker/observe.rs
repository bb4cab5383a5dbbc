//! Observe.

use super::transact::{Call, HEAVY_BYTES, LoadedResource};
use super::{Actor, Broker, BrokerError};
use crate::document::Path;
use crate::engine::{self, Commit, EventKind, Observation, ResourceKey};
use crate::store::Start;
use crate::telemetry::metrics;

impl Broker {
    /// Gives the fields that entered the history.
    pub async fn observe(
        &self,
        key: &ResourceKey,
        actor: &Actor,
        bytes: usize,
        parse: impl FnOnce() -> Result<Observation, BrokerError> + Send + 'static,
    ) -> Result<Vec<Path>, BrokerError> {
        let mut observation = self.compute(bytes > HEAVY_BYTES, parse).await??;
        if observation.before_version != 0 {
            observation.passed =
                self.0.store.passes(Start::new(key, &observation.uid, observation.before_version)).await?;
        }
        let step = move |loaded: &LoadedResource| {
            let commit = engine::observe(loaded.state()?, loaded.policy()?, &observation, loaded.environment(&[])?)?;
            Ok(((commit.clone(), loaded.snapshot.now), commit))
        };
        let (commit, now) = self.transact(key, Call { bytes, ..actor.into() }, None, step).await?;
        if let Some((Commit { state, events }, metrics)) = commit.as_ref().zip(metrics()) {
            for event in events.iter().filter(|event| event.kind == EventKind::OutsideChange) {
                let writer = if event.manager.is_empty() { "(unknown)" } else { &event.manager };
                metrics.of(&key.kind, writer).outside_changes(event.changes.len() as u64);
            }
            let fighting = state.head.observed.fields.iter().filter(|field| field.fight(now).is_some());
            for latest in
                fighting.filter_map(|field| field.values.first()).filter(|latest| latest.returns.last() == Some(&now))
            {
                metrics.of(&key.kind, &latest.writer).fight("");
            }
        }
        Ok(commit.iter().flat_map(Commit::outside_changes).collect())
    }
}
