//! What the gate may do to a write.

use fieldwarden_core::document::{Pattern, Value, json};
use fieldwarden_core::engine::{self, Admission, Admitted, FOREVER, Hold, ResourceKey, Review};
use fieldwarden_core::policy::Policy;
use rand::rngs::StdRng;

use super::generate::{pick, vary};
use super::world::{Checked, Step, World};
use super::{ensure, oracle, spelling};

fn written(world: &World, document: Option<&Value>) -> Option<Value> {
    document.map(|plain| spelling::written(world.policy(), &json::parse_document(&plain.to_string()).unwrap()))
}

fn review(world: &World, before: Option<&Value>, after: Option<&Value>) -> Review {
    let (before, after) = (written(world, before), written(world, after));
    let version = before.as_ref().and_then(|before| world.policy().version_in(before)).unwrap_or_default();
    Review { before, after, version, writer: "outsider".into(), user: "someone".into(), ..Review::default() }
}

fn admit(world: &World, policy: &Policy, review: &Review) -> Admitted {
    engine::admit(&world.broker.state, policy, review, world.broker.environment(&ResourceKey::default())).unwrap()
}

pub fn unbound_writes_pass_as_they_are(world: &World, _: &Step, random: &mut StdRng) -> Checked {
    let mut world = world.clone();
    world.broker.state.head.holds.clear();
    let before = world.target.document.as_ref();
    let after = vary(random, before.unwrap_or(&Value::empty_object()), 4);
    for after in [Some(&after), None].into_iter().filter(|after| after.or(before).is_some()) {
        let Admitted { admission, commit, .. } = admit(&world, world.policy(), &review(&world, before, after));
        ensure(admission == Admission::Passes && commit.is_none(), || format!("{after:?} gets {admission:?}"))?;
    }
    Ok(())
}

/// Only the restrained member is amended, and the amended write passes.
pub fn an_amendment_is_exact(world: &World, _: &Step, random: &mut StdRng) -> Checked {
    let Some(before) = world.target.document.clone() else { return Ok(()) };
    let mut world = world.clone();
    world.broker.state.head.holds.clear();
    let member = pick(random, &["a", "obj", "items", "tags", "probe", "secret"]);
    let policy = world.recipe.with_first_rule(format!("{{path: {member}, mode: initial, restrain: '*'}}")).policy();
    let asked = review(&world, Some(&before), Some(&vary(random, &before, 6)));
    let Admission::Amended(amended) = admit(&world, &policy, &asked).admission else { return Ok(()) };

    let after = asked.after.as_ref().unwrap();
    let changed = oracle::differences(&policy, &spelling::plain(&policy, after), &spelling::plain(&policy, &amended));
    ensure(changed.iter().all(|path| oracle::member(path) == member), || format!("{after} is amended to {amended}"))?;
    let again = admit(&world, &policy, &Review { after: Some(amended.clone()), ..asked.clone() }).admission;
    ensure(again == Admission::Passes, || {
        format!("under {member}, {before} to {after} becomes {amended}, and then {again:?}")
    })
}

/// Its writer is a stranger, so only the patch itself can get it past a pause that excepts its manager.
pub fn a_patch_from_the_broker_is_never_stopped(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let (mut world, step) = (world.clone(), world.again(step));
    let (before, decision) = (step.read.live.clone(), world.propose(&step));
    if decision.id.is_none() || (decision.patch.is_none() && decision.outcome != engine::Outcome::Delete) {
        return Ok(());
    }
    // The target's queues are no part of what is written.
    let [before, after] = [before.clone(), world.target.patched(before.as_ref(), &decision)]
        .map(|document| document.map(|document| world.target.without_queues(&document, |_| true)));
    let now = world.broker.now;
    let pause = Hold::new(None, vec![Pattern::everything()], "freeze".into(), now, FOREVER);
    world.broker.pauses = vec![Hold { exceptions: vec![step.proposal.manager.clone()], ..pause }];
    let review = Review { writer: step.proposal.manager.clone(), ..review(&world, before.as_ref(), after.as_ref()) };
    let Admitted { admission, messages, .. } = admit(&world, world.policy(), &review);
    ensure(admission == Admission::Passes, || format!("{:?} gives {after:?}: {messages:?}", decision.patch))
}
