//! Laws 1 and 2: what a patch may touch, judged by what it does to the real target.

use fieldwarden_core::document::json;
use fieldwarden_core::document::{Path, Pattern, Segment, Value};
use fieldwarden_core::engine::{Action, Claim, Decision, Field, FieldDecision, FieldValue, Hold, Proposal, Reason};
use rand::rngs::StdRng;

use super::ensure;
use super::generate::LONG_NUMBERS;
use super::oracle::{self, Impact, member};
use super::world::{Checked, Step, World};

/// The answers for `path` and for what is above it.
fn answers_over<'d>(world: &World, decision: &'d Decision, path: &Path) -> Vec<&'d FieldDecision> {
    decision.fields.iter().filter(|field| path.starts_with(&oracle::identity(world.policy(), &field.path))).collect()
}

/// Whether `held` names `path`, with its item as one of `documents` has it.
pub fn covers(world: &World, held: &Pattern, path: &Path, documents: &[&Value]) -> bool {
    let mut items = documents.iter().filter_map(|document| oracle::item(document, path));
    let keys = world.policy().root().key("items").key_fields();
    match (held.to_string().as_str(), &world.held_item) {
        ("items[k=1]", _) => items.any(|item| item.get("k") == Some(&Value::Int(1))),
        // Once the list has had other keys, the item is known by more than this test follows.
        ("items[1]", Some(pinned)) if world.earlier_recipes.is_empty() => {
            let is_first = matches!(path.segments().get(1), Some(Segment::Item { nth: 1, .. }));
            let is_unique = pinned.get("k") != Some(&Value::Int(1));
            is_first && is_unique && items.any(|item| keys.iter().all(|key| item.get(key) == pinned.get(key)))
        }
        ("items[1]", Some(_)) => false,
        _ => held.covers(path),
    }
}

pub fn holds(world: &World) -> impl Iterator<Item = &Hold> {
    world.broker.state.head.holds.iter().filter(|hold| hold.is_active(world.broker.now))
}

pub fn holds_are_respected(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let Some(impact) = Impact::of(world, step, &world.decide(&step.proposal).decision) else { return Ok(()) };
    for hold in holds(world).filter(|hold| hold.holder.as_ref() != Some(&step.proposal.manager)) {
        let is_held = |path: &&Path| hold.paths.iter().any(|held| covers(world, held, path, &[&impact.before]));
        let held = impact.changed.iter().find(is_held);
        ensure(held.is_none(), || format!("{} is changed under the hold of {:?}", held.unwrap(), hold.holder))?;
    }
    Ok(())
}

/// Whether changing `path` undoes the `claimed` value of an item, as the new layout names `holder`'s own items.
fn goes_against(world: &World, holder: &str, path: &Path, claimed: &Value, documents: [&Value; 2]) -> bool {
    let [was, now] = documents.map(|document| oracle::fields(world.policy(), document));
    let documents = world.declared.get(holder).into_iter().flatten();
    let mut declared =
        documents.flat_map(|document| oracle::fields(world.policy(), &world.policy().root().without_nulls(document)));

    declared.any(|(own, value)| {
        (own.starts_with(path) || path.starts_with(&own))
            && (value.is_container() || (value == *claimed && was.get(&own) == Some(claimed)))
            && now.get(&own) != Some(&value)
    })
}

/// Under a new layout, a claim is judged by the name under which it was stored.
pub fn claims_are_respected(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let (state, policy, manager) = (&world.broker.state, world.policy(), &step.proposal.manager);
    let decision = world.decide(&step.proposal).decision;
    let Some(Impact { before, after, changed }) = Impact::of(world, step, &decision) else { return Ok(()) };
    let whole = world.decide(&Proposal { include_document: true, ..step.proposal.clone() }).decision;
    let next = whole.document.unwrap_or(after.clone());

    let is_excused = |path: &Path| {
        let is_over_claims = |field: &&FieldDecision| {
            matches!(field.reason, Reason::Taken | Reason::Clamped | Reason::Adjusted | Reason::MustBeAbsent)
        };
        let is_taken_below = |field: &FieldDecision| field.reason == Reason::Taken && field.path.starts_with(path);
        let mut own_holds =
            holds(world).filter(|hold| hold.holder.as_ref() == Some(manager)).flat_map(|hold| &hold.paths);
        let is_own_hold = |held: &Pattern| {
            let is_by_place = held.to_string() == "items[1]" && member(path) == "items";
            is_by_place || covers(world, held, path, &[&before, &step.proposal.desired])
        };
        answers_over(world, &decision, path).iter().any(is_over_claims)
            || decision.fields.iter().any(is_taken_below)
            || own_holds.any(is_own_hold)
            || oracle::rule(policy, step, &next, path)
                .is_ok_and(|rule| rule.is_some_and(|rule| !rule.is_plain_enforce()))
    };
    for (holder, path, wish) in oracle::claims(state).into_iter().filter(|(holder, ..)| *holder != manager) {
        // The target has all names in lower case.
        let path = &path.to_string().to_lowercase().parse().unwrap_or_default();
        let claimed = match wish {
            FieldValue::Value(value) if policy.root().at(path).missing_means() != Some(value) => {
                json::parse_value(&value.to_string().to_lowercase()).unwrap()
            }
            FieldValue::Exists => Value::empty_object(),
            _ => continue,
        };
        // A creation can send only one of the values in a dispute.
        let is_disputed =
            |field: &Field| field.path == *path && field.holders().any(|entry| *entry.claim() == Claim::Disputed);
        if before.at(path).is_none() && state.fields.iter().any(|field| is_disputed(field)) {
            continue;
        }
        let (is_broken, culprits): (_, Vec<_>) = if state.head.layout == policy.layout {
            let is_lost = |after: &Value| {
                *wish != FieldValue::Exists
                    && !policy.root().at(path).same(&policy.root().at(path).without_nulls(after), &claimed)
            };
            let culprits = changed.iter().filter(|changed| **changed == oracle::identity(policy, path));
            (after.at(path).is_none_or(is_lost), culprits.collect())
        } else {
            let [had, has] = [&before, &after].map(|document| oracle::has_at(document, path.segments(), &claimed));
            let is_culprit = |changed: &&Path| {
                member(changed) == member(path)
                    && (!path.segments().iter().any(Segment::is_item)
                        || goes_against(world, holder, changed, &claimed, [&before, &after]))
            };
            (had && !has, changed.iter().filter(is_culprit).collect())
        };
        ensure(!is_broken || culprits.is_empty() || culprits.into_iter().any(is_excused), || {
            format!("{path} is changed against the claim of {holder}")
        })?;
    }
    Ok(())
}

pub fn only_what_was_declared_is_touched(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let (proposal, decision) = (&step.proposal, world.decide(&step.proposal).decision);
    let Some(Impact { before, after, changed }) = Impact::of(world, step, &decision) else { return Ok(()) };
    let documents = || world.declared.get(proposal.manager.as_str()).into_iter().flatten().chain([&proposal.desired]);
    let declared: Vec<_> = documents()
        .flat_map(|document| oracle::fields(world.policy(), &world.policy().root().without_nulls(document)))
        .collect();
    for path in &changed {
        let answers = answers_over(world, &decision, path);
        let is_by_policy = answers
            .iter()
            .any(|field| matches!(field.reason, Reason::Adjusted | Reason::MustBeAbsent | Reason::Pruned));
        // A dropped item or a replaced subtree takes all that is in it, and a new member replaces a scalar above it.
        let is_displaced = answers.iter().any(|field| {
            let is_whole =
                field.action == Action::Remove || field.next.as_ref().is_some_and(|next| !next.is_container());
            field.action != Action::None && is_whole && field.path.segments().len() < path.segments().len()
        });
        let is_named =
            declared.iter().map(|(path, _)| path).chain(&proposal.remove).any(|named| named.starts_with(path));
        let is_emptied = decision
            .fields
            .iter()
            .any(|field| field.action == Action::Remove && field.path.starts_with(path) && field.path != *path);
        // Under other keys an item had another name, but the same value.
        let was_renamed = !world.earlier_recipes.is_empty()
            && answers.iter().any(|field| matches!(field.reason, Reason::Dropped | Reason::Restored));
        let is_own_item = |item: &Value| {
            let key = Value::object([("k", item.get("k").cloned().unwrap_or_default())]);
            documents().any(|document| oracle::has_at(document, &path.segments()[..1], &Value::list([key.clone()])))
        };
        let is_own_under_other_name = was_renamed && oracle::item(&before, path).is_some_and(is_own_item);
        ensure(is_named || is_by_policy || is_displaced || is_emptied || is_own_under_other_name, || {
            format!("{path} is changed, but was never declared")
        })?;
    }
    for dropped in
        decision.fields.iter().filter(|field| field.reason == Reason::Dropped && changed.contains(&field.path))
    {
        let is_by_place = matches!(dropped.path.segments(), [_, Segment::Index(_)]);
        let key = dropped.path.child(Segment::Key("k".into()));
        let is_own = |(path, value): &(Path, Value)| *path == key && before.at(&key) == Some(value);
        let is_keyless = before.at(&key).is_none() || !world.earlier_recipes.is_empty();
        ensure(!is_by_place || is_keyless || declared.iter().any(is_own), || {
            format!("{} is someone else's item", dropped.path)
        })?;
    }
    let text = after.to_string();
    let is_rounded = |number: &&str| number.len() > 8 && !LONG_NUMBERS.contains(number);
    let rounded = text.split(|c: char| !c.is_ascii_digit() && c != '.').find(is_rounded);
    ensure(rounded.is_none(), || format!("the number {} is rounded", rounded.unwrap()))
}
