//! Law 8: a change of policy is no change by a manager.

use chrono::TimeDelta;
use fieldwarden_core::engine::{Decision, FieldDecision, Outcome, Reason};
use fieldwarden_core::policy::Mode;
use rand::RngExt;
use rand::rngs::StdRng;

use super::ensure;
use super::oracle::{self, member};
use super::progress::calm;
use super::world::{Checked, Step, World};

pub fn nothing_counts_as_changed_or_dropped(world: &World, step: &Step, random: &mut StdRng) -> Checked {
    let (mut world, step) = calm(world, step);
    world.wait(TimeDelta::hours(1));
    world.retry(&step);
    let at_rest = world.propose(&world.again(&step));
    if step.is_edit() || at_rest.outcome != Outcome::NoChange {
        return Ok(());
    }
    let recipe = &world.recipe;
    world.set_policy(if random.random() {
        recipe.with_another_layout(random)
    } else {
        recipe.with_other_rules(random)
    });
    let step = world.again(&step);
    let live = step.read.live.clone().unwrap_or_default();
    for field in world.propose(&step).fields {
        let name = member(&field.path);
        // The target did not take these, so they are still to be sent.
        let is_unfinished = |before: &FieldDecision| {
            member(&before.path) == name
                && (before.reason == Reason::Rewritten
                    || (before.reason == Reason::MustBeAbsent && before.live.is_some()))
        };
        let is_misshapen = ["obj", "items"].contains(&name) && live.get(name).is_some_and(|value| value.is_number());
        // Some modes also say CHANGED for a value that live lacks or falls short of.
        let rule = oracle::rule(world.policy(), &step, &live, &field.path).unwrap();
        let is_limit =
            rule.is_some_and(|rule| matches!(rule.mode_for(&step.proposal.manager), Mode::AtLeast | Mode::AtMost));
        let is_change = field.reason == Reason::Changed && field.live.is_some() && !is_limit && !is_misshapen;
        let is_drop = matches!(field.reason, Reason::Dropped | Reason::Restored);
        // Another rule can make what a field follows go missing, which is like a condition that flips.
        let has_flipped =
            name == "b" && world.recipe.has("follows") && world.earlier_recipes.last().unwrap().has("follows");
        // A digest cannot be joined or split.
        let has_secret = name == "obj" && world.recipe.has("obj.y");
        ensure(
            !(is_change || is_drop) || at_rest.fields.iter().any(is_unfinished) || has_secret || has_flipped,
            || format!("under\n{}\n{} is {}: {}", world.recipe.text(), field.path, field.reason, field.message),
        )?;
    }
    Ok(())
}

/// A layout for some members has no bearing on the others.
pub fn other_fields_are_decided_as_before(world: &World, step: &Step, random: &mut StdRng) -> Checked {
    let mut changed = world.clone();
    changed.set_policy(world.recipe.with_another_layout(random));
    let [before, after] = [world, &changed].map(|world| world.decide(&step.proposal).decision);
    let reasons = |decision: &Decision| {
        let elsewhere =
            decision.fields.iter().filter(|field| ["a", "max", "probe", "secret"].contains(&member(&field.path)));
        Vec::from_iter(elsewhere.map(|field| format!("{} {}", field.path, field.reason)))
    };
    // A creation is whole or not at all, and a full document waits for any secret.
    // An update group waits for the others.
    // A patch that was reported failed is forgotten whole if one of its fields is joined or split.
    let mut reshapable =
        world.broker.state.fields.iter().filter(|field| ["obj", "items", "tags"].contains(&member(&field.path)));
    let has_failed = reshapable.any(|field| field.writes.iter().any(|write| write.has_failed()));
    let is_coupled =
        step.read.live.is_none() || step.proposal.include_document || has_failed || world.recipe.has("updateGroups");
    ensure(is_coupled || reasons(&before) == reasons(&after), || {
        format!("under\n{}\n{:?} becomes {:?}", changed.recipe.text(), reasons(&before), reasons(&after))
    })
}

pub fn hiding_changes_no_decision(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let mut worlds = [world.clone(), world.clone()];
    // Both get a new layout. What may be a set stays shown, as its items are in paths.
    worlds[0].set_policy(world.recipe.with_traits(&["unused: {hidden: false}"]));
    worlds[1].set_policy(world.recipe.with_traits(&[
        "'*': {hidden: values}",
        "tags.**: {hidden: false}",
        "class.**: {hidden: false}",
    ]));
    // The second round is decided from digests.
    for _ in 0..2 {
        let decisions = worlds.each_mut().map(|world| world.propose(step));
        // A creation waits for a value that another manager claims, and that was never kept.
        let is_unkept_claim = |field: &FieldDecision| field.reason == Reason::OwnedByOther && field.live.is_none();
        if decisions[1].fields.iter().any(is_unkept_claim) {
            return Ok(());
        }
        let [plain, hidden] = decisions.map(|decision| {
            let reasons =
                Vec::from_iter(decision.fields.iter().map(|field| format!("{} {}", field.path, field.reason)));
            format!("{} {:?} {:?} {reasons:?}", decision.outcome, decision.patch, decision.document)
        });
        ensure(plain == hidden, || format!("{plain} becomes {hidden}"))?;
    }
    Ok(())
}
