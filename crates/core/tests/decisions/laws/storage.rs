//! Law 7, and what `blame`, the claims and the secrets rest on.

use fieldwarden_core::document::Segment;
use fieldwarden_core::engine::{self, FieldValue, Outcome, OwnerBasis, ResourceKey, blame};
use fieldwarden_core::format;
use rand::rngs::StdRng;

use super::ensure;
use super::oracle;
use super::world::{Checked, Step, World};

/// The state comes once from memory and once from its stored text, and the policy once whole and once from a base.
pub fn the_same_input_gives_the_same_decision(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let mut reloaded = world.clone();
    reloaded.broker.state =
        format::decode_state(&format::encode_state(&world.broker.state)).map_err(|error| error.to_string())?;
    reloaded.target.policy = world.recipe.extending_policy();
    ensure(reloaded.broker.state == world.broker.state, || "the states differ".to_owned())?;
    ensure(reloaded.decide(&step.proposal) == world.decide(&step.proposal), || "the decisions differ".to_owned())
}

pub fn the_stored_state_is_sound(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let decided = world.decide(&step.proposal);
    let (stored, now) = (&world.broker.state, world.broker.now);
    let concealed = engine::concealed(stored, world.policy(), world.broker.environment(&ResourceKey::default()));
    let old = concealed.as_ref().unwrap_or(stored);
    let new = decided.commit.as_ref().map_or(stored, |commit| &commit.state);
    let undo = format::encode_undo(old, new);
    let undone = format::undo(new.clone(), [undo.as_str()].into_iter()).map_err(|error| error.to_string())?;
    // The past keeps only the set-backs that have made a fight.
    let is_same_head = undone.fights() == old.fights()
        && engine::Head { contests: old.head.contests.clone(), ..undone.head.clone() } == old.head;
    ensure(blame::fields(&undone, &[], now) == blame::fields(old, &[], now) && is_same_head, || {
        "undoing the commit gives another past".to_owned()
    })?;

    // A second change goes into the same layer.
    let (base, mut layers) = format::encode_layer(&Default::default(), &Default::default(), stored);
    let later = engine::intervene::release(new, &step.proposal.manager, &["a".parse().unwrap()], now);
    for [earlier, state] in [[stored, new], [new, later.as_ref().map_or(new, |commit| &commit.state)]] {
        let text;
        (text, layers) = format::encode_layer(earlier, &layers, state);
        let decoded = format::decode_layers(&text, layers.has_base().then_some(&base));
        ensure(decoded == Ok((state.clone(), layers.clone())), || format!("{text} over {base} is another state"))?;
        if !layers.has_base() {
            break;
        }
    }

    // Only a change of layout can join values that their holders disagree on.
    for pair in oracle::claims(new).windows(2).filter(|_| world.earlier_recipes.is_empty()) {
        let [(_, path, a), (_, other, b)] = pair else { continue };
        // The same value is stored as a digest or not, by whether live had a secret in it at the time.
        let is_half_sealed = matches!(a, FieldValue::Secret(_)) != matches!(b, FieldValue::Secret(_));
        let is_same = a.as_value().zip(b.as_value()).is_some_and(|(a, b)| world.policy().root().at(path).same(a, b));
        ensure(path != other || a == b || is_same || is_half_sealed || matches!(a, FieldValue::Order(_)), || {
            format!("the holders of {path} disagree")
        })?;
    }

    let shown = format!(
        "{:?} {undo} {:?} {:?} {:?}",
        decided.commit,
        decided.decision.fields,
        decided.decision.warnings,
        blame::fields(new, &[], now)
    );
    for name in ["secret", "token"].into_iter().filter(|name| world.policy().root().key(name).is_sensitive()) {
        ensure(!shown.contains(&format!("hunter-{name}")), || format!("the {name} shows in {shown}"))?;
    }

    let blamed = blame::fields(new, &[], now);
    for field in decided
        .decision
        .fields
        .iter()
        .filter(|_| decided.decision.outcome != Outcome::Rejected && new.head.layout == world.policy().layout)
    {
        let Some(blamed) = blamed.iter().find(|blamed| blamed.path == field.path) else { continue };
        let is_hold = |owner: &&fieldwarden_core::engine::Owner| owner.basis == OwnerBasis::Hold;
        let holder = blamed.owners.iter().map(|(owner, _)| owner).find(is_hold);
        // The answer also names the hold that stops a field from elsewhere, such as on another part of its creation.
        let is_stopped_from_elsewhere =
            (holder.is_none() || field.live.is_none()) && field.reason == fieldwarden_core::engine::Reason::Held;
        // A hold that names an item by its content also covers what is only declared so far.
        let answered = field.owners.iter().find(is_hold);
        let is_new = holder.is_none_or(|holder| answered.is_some_and(|answered| answered.name == holder.name))
            && (field.live.is_none() || matches!(field.path.segments(), [_, Segment::Index(_), ..]));
        ensure(holder == answered || is_stopped_from_elsewhere || is_new, || {
            format!("for {} the answer has the owners {:?}, and blame {:?}", field.path, field.owners, blamed.owners)
        })?;
    }
    Ok(())
}
