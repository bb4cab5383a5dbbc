//! What the gate may do to a write, and what it must.

use fieldwarden_core::document::{Path, Pattern, Value};
use fieldwarden_core::engine::{self, Admission, Admitted, FOREVER, Hold, ResourceKey, Review};
use fieldwarden_core::scenario::MemoryBroker;
use rand::RngExt;
use rand::rngs::StdRng;

use super::generate::{WRITERS, pick, vary};
use super::safety::{covers, holds};
use super::world::{Checked, Step, World};
use super::{ensure, oracle};

/// The laws take a gate, so that a test can show them failing for a broken one.
pub trait Gate {
    fn answer(real: Admission) -> Admission;

    /// Stores what the real gate would.
    fn admit(broker: &mut MemoryBroker, review: &Review) -> Admission {
        let (admission, _) =
            fieldwarden_core::scenario::Broker::admit(broker, &ResourceKey::default(), review).unwrap();
        Self::answer(admission)
    }
}

pub struct Real;
pub struct PassesAll;
pub struct RefusesAll;

impl Gate for Real {
    fn answer(real: Admission) -> Admission {
        real
    }
}

impl Gate for PassesAll {
    fn answer(_: Admission) -> Admission {
        Admission::Passes
    }
}

impl Gate for RefusesAll {
    fn answer(_: Admission) -> Admission {
        Admission::Refused
    }
}

/// A write is refused or amended under a hold or a pause if it changes what that covers, and passes if there is none.
pub fn held_fields_stay<G: Gate>(world: &World, _: &Step, random: &mut StdRng) -> Checked {
    let Some(before) = world.target.document.clone() else { return Ok(()) };
    let mut world = world.clone();
    // The exemption of a patch from the broker has a law of its own.
    world.broker.state.head.patches.clear();
    if random.random_bool(0.3) {
        let paths = vec![pick(random, &["**", "a", "obj", "items[*].w", "secret"]).parse().unwrap()];
        world.broker.pauses = vec![Hold::new(None, paths, "freeze".into(), world.broker.now, FOREVER)];
    }
    let review = world.review(pick(random, &WRITERS), Some(&vary(random, &before, 3)));
    let review = Review { is_reconciler: random.random_bool(0.5), ..review };
    let obstacles = Vec::from_iter(holds(&world).chain(&world.broker.pauses).cloned());
    let admission = G::admit(&mut world.broker, &review);
    let is_free = obstacles.is_empty() && (review.writer == "w2" || !world.recipe.has("restrain"));
    ensure(!is_free || admission == Admission::Passes, || format!("{:?} gets {admission:?}", review.after))?;

    let policy = world.policy();
    let after = world.stored(&review, &admission).unwrap();
    let [was, is] = [&before, &after].map(|document| policy.root().without_nulls(document));
    let is_exempt = |path: &Path| {
        let (shape, [old, new]) = (policy.root().at(path), [&was, &is].map(|document| document.at(path)));
        let is_the_targets = shape.rules().any(|(_, rule)| rule.owner.is_none() && rule.mode.withholds());
        let is_same = old
            .or(shape.missing_means())
            .zip(new.or(shape.missing_means()))
            .is_some_and(|(old, new)| shape.same(old, new));
        is_the_targets || is_same || (shape.is_write_only() && new.is_none())
    };
    for path in oracle::differences(policy, &was, &is).iter().filter(|path| !is_exempt(path)) {
        let held = obstacles.iter().flat_map(|hold| &hold.paths).find(|held| covers(&world, held, path, &[&before]));
        ensure(held.is_none(), || format!("{before} becomes {after}, which changes {path} under {held:?}"))?;
    }
    Ok(())
}

/// Only the restrained member is amended, and what follows from it. The amended write is valid, and passes.
pub fn an_amendment_is_exact_and_valid<G: Gate>(world: &World, _: &Step, random: &mut StdRng) -> Checked {
    let Some(before) = world.target.document.clone() else { return Ok(()) };
    let mut world = world.clone();
    world.broker.state.head.holds.clear();
    let member = pick(random, &["a", "size", "size", "max", "obj", "items", "tags", "probe", "probe.exec", "secret"]);
    world.set_policy(world.recipe.with_first_rule(format!("{{path: {member}, mode: initial, restrain: w2}}")));
    let asked = world.review("w2", Some(&vary(random, &before, 6)));
    let admission = G::admit(&mut world.broker, &asked);
    let Admission::Amended(written) = &admission else { return Ok(()) };

    let [after, amended] = [&Admission::Passes, &admission].map(|admission| world.stored(&asked, admission).unwrap());
    let describe = || format!("under {member}, {before} to {after} becomes {amended}");
    let may_follow = |name: &str| member.starts_with(name) || ["size", "b"].contains(&name);
    ensure(
        oracle::differences(world.policy(), &after, &amended).iter().all(|path| may_follow(oracle::member(path))),
        describe,
    )?;
    ensure(is_valid(&world, &amended) || !is_valid(&world, &after) || !is_valid(&world, &before), describe)?;
    let again = G::admit(&mut world.broker, &Review { after: Some(written.clone()), ..asked.clone() });
    let is_same =
        world.stored(&Review { after: Some(written.clone()), ..asked.clone() }, &again).as_ref() == Some(&amended);
    ensure(is_same, || format!("{}, and then {again:?}", describe()))
}

/// Under the `range` and `oneOf` that a recipe may have.
fn is_valid(world: &World, document: &Value) -> bool {
    let number = |name: &str| document.get(name).filter(|value| value.is_number())?.to_string().parse::<f64>().ok();
    let is_in_order = |low: &str, high: &str| number(low).zip(number(high)).is_none_or(|(low, high)| low <= high);
    let has_range =
        world.recipe.has("range") && (!world.recipe.has("has(next.a)") || number("a").is_some_and(|a| a != 0.0));
    let probes = document.get("probe").and_then(Value::as_object).map_or(0, |probe| probe.iter().len());
    (!has_range || is_in_order("size", "max"))
        && (!world.recipe.has("min: next") || is_in_order("min", "size"))
        && (probes <= 1 || !world.recipe.has("oneOf"))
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
    world.target.document = before;
    let (review, key) = (world.review(&step.proposal.manager, after.as_ref()), ResourceKey::default());
    let Admitted { admission, messages, .. } =
        engine::admit(&world.broker.state, world.policy(), &review, world.broker.environment(&key)).unwrap();
    ensure(admission == Admission::Passes, || format!("{:?} gives {after:?}: {messages:?}", decision.patch))
}
