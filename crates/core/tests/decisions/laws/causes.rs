//! What a manager gets, and why the reasons that override others are given. The causes are worked out from the inputs.

use fieldwarden_core::document::{Path, Value};
use fieldwarden_core::engine::{Action, Entry, Reason};
use rand::rngs::StdRng;

use super::ensure;
use super::oracle::{self, member};
use super::progress::calm;
use super::safety::holds;
use super::world::{Checked, Step, World};

pub fn an_unobstructed_field_gets_its_value(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let (mut world, _) = calm(world, step);
    let step = world.latest_wish(&step.proposal.manager);
    let mut last = world.retry(&step);
    for _ in 0..=world.policy().update_groups.len() {
        world.wait(world.policy().in_flight_for);
        last = world.retry(&step);
    }
    // A fault in one field rejects them all, and a creation is whole or not at all.
    let Some(target) =
        world.target.document.as_ref().filter(|_| !last.fields.iter().any(|field| field.reason.rejects()))
    else {
        return Ok(());
    };
    for name in ["a", "opt", "token"] {
        let (path, manager): (Path, _) = (name.parse().unwrap(), &step.proposal.manager);
        let field = world.broker.state.fields.iter().find(|field| field.path == path);
        let is_in_the_way = |entry: &Entry| {
            if entry.manager == *manager { entry.footprint.rewrite.is_some() } else { entry.has_claim() }
        };
        let is_obstructed = world.policy().root().at(&path).rules().next().is_some()
            || holds(&world).any(|hold| hold.holder.as_ref() != Some(manager) && hold.paths[0].covers(&path))
            || field.is_some_and(|field| field.entries.iter().any(is_in_the_way))
            || world.target.deafness.concerns(name)
            || world.recipe.has("backoff")
            // A range reads it, and may need an adjustment that cannot be made.
            || (name == "a" && world.recipe.has("next.a") | world.recipe.has("next.?a"));
        let [wanted, live] =
            [&step.proposal.desired, target].map(|document| document.get(name).filter(|value| !value.is_null()));
        let missing = world.policy().root().at(&path).missing_means().cloned();
        ensure(is_obstructed || wanted.is_none() || wanted == live.or(missing.as_ref()), || {
            format!("{name} stays {live:?}: {}", last.summary)
        })?;
    }
    Ok(())
}

pub fn each_overriding_reason_has_its_cause(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let (proposal, recipe, policy) = (&step.proposal, &world.recipe, world.policy());
    let is_near = |path: &Path, other: &Path| member(path) == member(other);
    for field in world.decide(proposal).decision.fields {
        let (path, name) = (&field.path, member(&field.path));
        let rules =
            || policy.rules.iter().filter(|rule| rule.paths.iter().any(|own| own.covers(path) || own.touches(path)));
        let is_others = |entry: &Entry| entry.manager != proposal.manager && entry.declared().is_some();
        let has_cause = match field.reason {
            Reason::Taken => {
                let mut near = world.broker.state.fields.iter().filter(|stored| is_near(&stored.path, path));
                let is_ranked = rules().any(|rule| rule.precedence.contains(&proposal.manager));
                (proposal.force || is_ranked) && near.any(|stored| stored.entries.iter().any(is_others))
            }
            Reason::Clamped => {
                let number = |document: &Value, name| document.get(name)?.to_string().parse::<f64>().ok();
                let is_beyond = |document: &Value| {
                    let [size, min, max] =
                        [number(&proposal.desired, "size"), number(document, "min"), number(document, "max")];
                    size.is_some() && (size < min || (max.is_some() && size > max))
                };
                let known = [proposal.live.clone(), world.target.finished(), Some(proposal.desired.clone())];
                let mut with_bounds = known.iter().flatten().chain(world.declared.values().flatten());
                name == "size" && recipe.has("range") && with_bounds.any(is_beyond)
            }
            Reason::Adjusted => match name {
                "size" => recipe.has("range") && (field.live != field.next || field.action == Action::None),
                "b" => recipe.has("follows"),
                "probe" => {
                    recipe.has("oneOf") && field.action != Action::Set && proposal.desired.get("probe").is_some()
                }
                _ => false,
            },
            Reason::Pruned => {
                let declared = oracle::fields(policy, &policy.root().without_nulls(&proposal.desired));
                let is_declared =
                    |(own, value): (&Path, &Value)| *own == oracle::identity(policy, path) && !value.is_null();
                rules().any(|rule| rule.prunes) && !declared.iter().any(is_declared)
            }
            _ => true,
        };
        ensure(has_cause, || format!("{path} is {} without a cause: {}", field.reason, field.message))?;
    }
    Ok(())
}
