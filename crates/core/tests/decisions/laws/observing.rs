//! What an observation may do to the state.

use fieldwarden_core::engine::{self, EventKind, ResourceKey, State};
use rand::rngs::StdRng;

use super::ensure;
use super::world::{Checked, Step, World};

/// It claims and declares nothing, keeps secrets, and is recorded once however often it is told.
pub fn an_observation_only_records(world: &World, _: &Step, _: &mut StdRng) -> Checked {
    let (mut world, mut told) = (world.clone(), Vec::new());
    let parts = |state: &State| {
        let entries = state.fields.iter().flat_map(|field| field.entries.iter().map(|entry| (&field.path, entry)));
        Vec::from_iter(entries.filter(|(_, entry)| !entry.is_of_writer()).map(|(path, entry)| {
            (
                path.clone(),
                entry.manager.clone(),
                (entry.declared().cloned(), entry.is_dropping()),
                entry.applied.clone(),
                entry.footprint.left.clone(),
            )
        }))
    };
    loop {
        let (before, known) = (world.broker.state.clone(), world.broker.history.len());
        let Some(observation) = world.observe("w1", 0) else { break };
        let (state, events) = (&world.broker.state, &world.broker.history[known..]);
        let is_more =
            events.iter().any(|event| event.kind == EventKind::Landed) || state.head.layout != before.head.layout;
        ensure(is_more || parts(state) == parts(&before), || {
            format!("version {} changes an entry", observation.version)
        })?;
        for name in ["secret", "token"].into_iter().filter(|name| world.policy().root().key(name).is_sensitive()) {
            let shown = format!("{events:?} {:?}", Some(&state.head.observed).filter(|_| *state != before));
            ensure(!shown.contains(&format!("hunter-{name}")), || format!("the {name} shows in {shown}"))?;
        }
        told.push(observation);
    }
    let key = ResourceKey::default();
    let again =
        |observation| engine::observe(&world.broker.state, world.policy(), observation, world.broker.environment(&key));
    ensure(told.iter().all(|observation| again(observation) == Ok(None)), || "a repeat is recorded".to_owned())
}
