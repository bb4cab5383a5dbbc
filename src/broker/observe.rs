//! Observe.

use super::load::LoadedResource;
use super::transact::Call;
use super::{Actor, Broker, BrokerError, Weight};
use crate::document::Path;
use crate::engine::{self, Commit, EventKind, Observation, ResourceKey};
use crate::store::Start;
use crate::telemetry::metrics;

impl Broker {
    /// Gives the fields that entered the history, and the newer version if the observer has asked for that.
    /// `start` is the version that the write was made from, if that is known.
    pub async fn observe(
        &self,
        key: &ResourceKey,
        actor: &Actor,
        start: Option<Start>,
        (weight, is_kubernetes): (Weight, bool),
        parse: impl Fn() -> Result<Observation, BrokerError> + Send + Sync + 'static,
    ) -> Result<(Vec<Path>, Option<i64>), BrokerError> {
        let passed = match start {
            Some(start) => self.0.store.passes(start).await?,
            None => Vec::new(),
        };
        let step = move |loaded: &LoadedResource| {
            let observation = Observation { passed: passed.clone(), ..parse()? };
            let commit = engine::observe(
                loaded.state()?,
                loaded.policy_or_default(is_kubernetes)?,
                &observation,
                loaded.environment(&[])?,
            )?;
            let newer = engine::newer_than(&loaded.state()?.head, &observation);
            Ok(((commit.clone(), newer, loaded.snapshot.now), commit))
        };
        let (commit, newer, now) = self.transact(key, Call { weight, ..actor.into() }, None, step).await?;
        if let Some((Commit { state, events }, metrics)) = commit.as_ref().zip(metrics()) {
            for event in events.iter().filter(|event| event.kind == EventKind::OutsideChange) {
                let writer = if event.manager.is_empty() { "(unknown)" } else { &event.manager };
                metrics.of(&key.kind, writer).outside_changes(event.changes.len() as u64);
            }
            for (path, contest) in &state.head.contests.0 {
                let has_just_fought = |set_backs: &engine::SetBacks| {
                    set_backs.latest() == Some(now) && set_backs.fight_until(now).is_some()
                };
                for writer in
                    contest.sides.iter().filter(|side| has_just_fought(&side.set_backs)).map(|side| side.last.name())
                {
                    // A manager's own calls count it under its rule.
                    let entry =
                        state.fields.iter().find(|field| field.path == *path).and_then(|field| field.entry(writer));
                    metrics.of(&key.kind, writer).fight(entry.map_or("", |entry| &entry.standing.rule));
                }
            }
        }
        Ok((commit.iter().flat_map(Commit::outside_changes).collect(), newer))
    }
}
