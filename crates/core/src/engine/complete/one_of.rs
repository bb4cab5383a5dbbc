//! `oneOf`: writing one member of an object removes the others.

use super::{adjust, obstacle_to_adjusting, veto};
use crate::document::Segment;
use crate::engine::decide::{Displacing, conflicting_claims, displacement_obstacle, may_take};
use crate::engine::round::Round;
use crate::engine::tree::SiteId;
use crate::engine::verdict::{Claim, Effect, Flaw, Ruling, Verdict, Via, Why};

pub(super) fn remove_other_members(round: &mut Round<'_, '_>) {
    let tree = round.tree;
    for id in tree
        .ids()
        .filter(|id| tree[*id].desired.is_some() && round.findings.covered_by[*id].is_none())
        .collect::<Vec<_>>()
    {
        let names = tree[id].shape.one_of();
        let mut declared =
            names.iter().filter(|name| tree[id].desired.is_some_and(|object| object.get(name).is_some()));
        match (declared.next(), declared.next()) {
            (Some(first), Some(second)) => {
                let flaw = Why::Invalid(Flaw::TwoMembers(first.clone(), second.clone()));
                round.findings.verdicts[id] =
                    Some(Verdict { effect: round.effect(id).cloned(), ..Verdict::stays(flaw, Ruling::DEFAULT) });
            }
            (Some(name), None) => {
                let member = |name: &crate::document::Text| tree.child(id, &Segment::Key(name.clone()));
                if let Some(written) = member(name) {
                    make_room(round, written, names.iter().filter(|other| *other != name).filter_map(member).collect());
                }
            }
            _ => {}
        }
    }
}

fn make_room(round: &mut Round<'_, '_>, member: SiteId, others: Vec<SiteId>) {
    let tree = round.tree;
    let writes: Vec<_> = tree.subtree(member).filter(|id| matches!(round.effect(*id), Some(Effect::Set(_)))).collect();
    let Some(&first_write) = writes.first() else { return };
    for other in others.into_iter().filter(|other| round.effect(*other) != Some(&Effect::Remove)).collect::<Vec<_>>() {
        let rivals = conflicting_claims(round, other, &Effect::Remove, round.ruling(other).unwrap_or(Ruling::DEFAULT));
        let is_there =
            round.case.before.value(tree, other).or(tree[other].live).is_some() || tree.hidden(other).is_some();
        let held =
            tree[other].held.or(tree[other].held_inside).map(|hold| Verdict::stays(Why::Held(hold), Ruling::DEFAULT));
        let claimed = (!rivals.is_empty() && !may_take(round, &rivals))
            .then(|| Verdict::stays(Why::OwnedByOther(rivals.clone()), Ruling::DEFAULT));
        let by_rule = || {
            let inside = || displacement_obstacle(round, other, &Effect::Remove, Displacing::Adjusting).flatten();
            obstacle_to_adjusting(round, other, &Effect::Remove).or_else(inside)
        };
        if let Some(obstacle) = held.or(claimed).or_else(|| is_there.then(by_rule).flatten()) {
            return veto(round, writes, &Verdict { via: Some((Via::Adjusts, other)), ..obstacle });
        }
        if is_there {
            remove(round, other, member);
        }
        if let Some(verdict) = round.findings.verdicts[first_write].as_mut().filter(|_| !rivals.is_empty()) {
            let seized =
                if let Claim::Seize(seized) = &verdict.claim { [seized.clone(), rivals].concat() } else { rivals };
            if verdict.claim != Claim::None {
                verdict.claim = Claim::Seize(seized);
            }
            if verdict.is_own_value && !verdict.reason().rejects() {
                verdict.why = Why::Taken;
            }
        }
    }
}

/// If the caller has dropped all that is in the member, it goes by itself, and keeps those reasons.
fn remove(round: &mut Round<'_, '_>, other: SiteId, member: SiteId) {
    let tree = round.tree;
    let own_effects = tree.subtree(other).filter_map(|id| Some((id, round.effect(id)?.clone())));
    if crate::engine::patch::View::new(tree, own_effects, round.case.redeclaring()).value(tree, other).is_some()
        || tree[other].live.is_none()
    {
        for inner in tree.subtree(other).skip(1) {
            (round.findings.verdicts[inner], round.findings.covered_by[inner]) = (None, Some(other));
        }
        adjust(round, other, Why::AdjustedForMember(member), Effect::Remove);
    }
}
