//! `oneOf`: writing one member of an object removes the others.

use super::adjusting::{adjust, obstacle_to_adjusting, veto};
use crate::document::{Segment, Text};
use crate::engine::decide::claims::{Displacing, conflicting_claims, displacement_obstacle, may_take};
use crate::engine::decide::decider::Decider;
use crate::engine::decide::verdict::{Flaw, Gain, Ruling, Verdict, Via, Why};
use crate::engine::read::View;
use crate::engine::tree::{Effect, SiteId};

pub fn remove_other_members(decider: &mut Decider<'_, '_>) {
    let tree = decider.tree;
    for id in tree
        .ids()
        .filter(|id| tree[*id].desired.is_some() && decider.verdicts.covered_by[*id].is_none())
        .collect::<Vec<_>>()
    {
        for group in tree[id].shape.one_of() {
            keep_one(decider, id, group);
        }
    }
}

fn keep_one(decider: &mut Decider<'_, '_>, id: SiteId, group: &[Text]) {
    let tree = decider.tree;
    let mut declared = group.iter().filter(|name| tree[id].desired.is_some_and(|object| object.get(name).is_some()));
    match (declared.next(), declared.next()) {
        (Some(first), Some(second)) => {
            let flaw = Why::Invalid(Flaw::TwoMembers(first.clone(), second.clone()));
            decider.verdicts.by_site[id] =
                Some(Verdict { effect: decider.effect(id).cloned(), ..Verdict::stays(flaw, Ruling::DEFAULT) });
        }
        (Some(name), None) => {
            let member = |name: &Text| tree.child(id, &Segment::Key(name.clone()));
            if let Some(written) = member(name) {
                make_room(decider, written, group.iter().filter(|other| *other != name).filter_map(member).collect());
            }
        }
        _ => {}
    }
}

fn make_room(decider: &mut Decider<'_, '_>, member: SiteId, others: Vec<SiteId>) {
    let tree = decider.tree;
    let writes: Vec<_> =
        tree.subtree(member).filter(|id| matches!(decider.effect(*id), Some(Effect::Set(_)))).collect();
    let Some(&first_write) = writes.first() else { return };
    for other in others.into_iter().filter(|other| decider.effect(*other) != Some(&Effect::Remove)).collect::<Vec<_>>()
    {
        let rivals =
            conflicting_claims(decider, other, &Effect::Remove, decider.ruling(other).unwrap_or(Ruling::DEFAULT));
        let value = decider.reading.before.as_sent(tree, other).or(tree[other].live);
        let is_there = value.is_some_and(|value| !tree[other].shape.is_cleared(value)) || tree.hidden(other).is_some();
        let held = tree[other]
            .holds
            .other
            .or(tree[other].holds.inside)
            .map(|hold| Verdict::stays(Why::Held(hold), Ruling::DEFAULT));
        let claimed = (!rivals.is_empty() && !may_take(decider, &rivals))
            .then(|| Verdict::stays(Why::OwnedByOther(rivals.clone()), Ruling::DEFAULT));
        let by_rule = || {
            let inside =
                || displacement_obstacle(decider, other, &Effect::Remove, Displacing::Adjusting).unwrap_or_default();
            obstacle_to_adjusting(decider, other, &Effect::Remove).or_else(inside)
        };
        if let Some(obstacle) = held.or(claimed).or_else(|| is_there.then(by_rule).flatten()) {
            return veto(decider, writes, &Verdict { via: Some((Via::Adjusts, other)), ..obstacle });
        }
        if is_there {
            remove(decider, other, member);
        }
        if let Some(verdict) = decider.verdicts.by_site[first_write].as_mut().filter(|_| !rivals.is_empty()) {
            let seized =
                if let Gain::Seize(seized) = &verdict.claim { [seized.clone(), rivals].concat() } else { rivals };
            if verdict.claim != Gain::None {
                verdict.claim = Gain::Seize(seized);
            }
            if verdict.is_own_value && !verdict.reason().rejects() {
                verdict.why = Why::Taken;
            }
        }
    }
}

/// If the caller has dropped all that is in the member, it goes by itself, and keeps those reasons.
fn remove(decider: &mut Decider<'_, '_>, other: SiteId, member: SiteId) {
    let tree = decider.tree;
    let own_effects = tree.subtree(other).filter_map(|id| Some((id, decider.effect(id)?.clone())));
    if View::new(tree, own_effects, decider.reading.declarer)
        .value(tree, other)
        .is_some_and(|left| !tree[other].shape.is_cleared(&left))
        || tree[other].live.is_none()
    {
        for inner in tree.subtree(other).skip(1) {
            (decider.verdicts.by_site[inner], decider.verdicts.covered_by[inner]) = (None, Some(other));
        }
        adjust(decider, other, Why::AdjustedForMember(member), Effect::Remove);
    }
}
