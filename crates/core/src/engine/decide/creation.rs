//! Creation is whole or not at all.

use super::table::Asked;
use crate::engine::Wish;
use crate::engine::round::Round;
use crate::engine::tree::{ROOT, SiteId, Tree};
use crate::engine::verdict::{Claim, Effect, Flaw, Ruling, Verdict, Via, Why};
use crate::policy::Mode;

/// The verdict on a resource that is missing.
pub(super) fn of_resource<'a>(round: &Round<'a, '_>) -> Option<Verdict<'a>> {
    let tree = round.tree;
    (!tree.exists()).then(|| match &tree[ROOT].in_flight {
        _ if round.is_edit() => Verdict::stays(Why::Invalid(Flaw::EditOfMissing), Ruling::DEFAULT),
        Some(_) => Verdict::stays(Why::InFlight(ROOT), Ruling::DEFAULT),
        None => {
            Verdict { is_own_value: false, ..Verdict::sends(Why::Created, Effect::Set(Wish::Exists), Ruling::DEFAULT) }
        }
    })
}

/// An empty list is no field, but a new resource or item has it as it was written.
pub(super) fn of_empty_list<'a>(round: &Round<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let ruling = round.ruling(id).ok().filter(|ruling| !matches!(ruling.mode, Mode::Never | Mode::Absent))?;
    let is_in_creation = !round.tree.is_in_existing_unit(id) && round.effect(round.tree[id].unit).is_some();
    is_in_creation.then(|| Verdict::sends(Why::Created, Effect::Set(Wish::EmptyList), ruling))
}

/// Whether this is an item or `whole` object that live does not have.
pub(super) fn is_missing_unit(tree: &Tree<'_>, id: SiteId) -> bool {
    tree[id].is_unit && tree.live_value(id).is_none()
}

/// The fields in an item that is not created share its reason. The inner `None` if it has none yet.
pub(super) fn reason_of_missing_unit<'a>(round: &Round<'a, '_>, id: SiteId) -> Option<Option<Verdict<'a>>> {
    let unit = round.tree[id].unit;
    if round.tree.is_in_existing_unit(id) || round.effect(unit).is_some() || round.tree[id].is_removed {
        return None;
    }
    // The version field aside, a unit with something declared in it is declared itself.
    Some(round.verdict(unit).map(|verdict| {
        let claim = if verdict.claim == Claim::Take && keeps_claim(round, id) { Claim::Take } else { Claim::None };
        let settles = verdict.settles && round.ruling(id).is_ok_and(|ruling| ruling.mode != Mode::Never);
        Verdict { claim, settles, ..verdict.clone() }.via(Via::Within, unit)
    }))
}

fn keeps_claim(round: &Round<'_, '_>, id: SiteId) -> bool {
    let site = &round.tree[id];
    let is_free =
        |ruling: &Ruling<'_>| super::conflicting_claims(round, id, &site.wish.clone().into(), *ruling).is_empty();
    site.held.is_none()
        && site.own_hold.is_none()
        && round.ruling(id).is_ok_and(|ruling| ruling.is_plain_enforce() && is_free(&ruling))
}

/// Whether the field is inside something new, or is a new item that its rule allows.
pub(super) fn is_part_of_creation(field: &Asked<'_, '_, '_>) -> bool {
    let tree = field.round.tree;
    !tree.is_in_existing_unit(field.id)
        || is_missing_unit(tree, field.id)
            && match field.ruling.mode {
                Mode::Initial | Mode::Immutable => false,
                Mode::OnChange => field.is_changed() || has_change_inside(field.round, field.id),
                _ => true,
            }
}

/// Whether the caller has changed or dropped something in a missing item.
pub(super) fn has_change_inside(round: &Round<'_, '_>, id: SiteId) -> bool {
    let is_changed = |inner: SiteId| {
        let declared = round.own_entry(inner).and_then(|entry| entry.declared.as_ref());
        if round.tree[inner].is_declared() {
            round.is_changed(inner)
                && !round.ruling(inner).is_ok_and(|ruling| matches!(ruling.mode, Mode::Never | Mode::Absent))
                && round.tree[inner].shape.follows().is_none()
        } else {
            declared.is_some_and(|wish| *wish != Wish::EmptyList)
                || round.own_entry(inner).is_some_and(|entry| entry.is_dropping)
        }
    };
    is_missing_unit(round.tree, id) && round.tree.subtree(id).skip(1).any(is_changed)
}

/// In a creation, a field that another manager claims is sent with the holder's value.
pub(super) fn with_holders_value<'a>(field: &Asked<'a, '_, '_>, mut verdict: Verdict<'a>) -> Verdict<'a> {
    let (tree, id) = (field.round.tree, field.id);
    if let Why::OwnedByOther(rivals) = &verdict.why
        && (!tree.is_in_existing_unit(id) || is_missing_unit(tree, id))
        && field.want != Effect::Remove
        && rivals.iter().all(|rival| rival.site == id)
    {
        let held = rivals.first().and_then(|rival| tree[id].entry(&rival.manager)?.declared.clone());
        let fits = |held: &Wish| {
            matches!(
                (held, field.want.wish()),
                (Wish::Value(_), Some(Wish::Value(_))) | (Wish::Order(_), Some(Wish::Order(_)))
            )
        };
        verdict.effect = held.filter(fits).map(Effect::Set);
    }
    verdict
}

/// If a field in something new is blocked or has to wait, all of it waits. Says if anything stopped.
pub(super) fn keep_whole(round: &mut Round<'_, '_>) -> bool {
    let tree = round.tree;
    let mut has_stopped = false;
    for unit in tree.ids().filter(|id| tree[*id].is_unit && !tree.is_present(*id) && tree.is_in_existing_unit(*id)) {
        if !tree.subtree(unit).any(|id| round.effect(id).is_some()) {
            continue;
        }
        let stuck = |wanted: fn(&Verdict<'_>) -> bool| {
            tree.subtree(unit).find_map(|id| Some((id, round.verdict(id).filter(|v| wanted(v))?.clone())))
        };
        let blocked = stuck(|verdict| verdict.is_stuck() && verdict.reason().is_blocked());
        let not_created =
            round.verdict(unit).filter(|verdict| verdict.effect.is_none()).map(|verdict| (unit, verdict.clone()));
        if let Some((id, obstacle)) = not_created.or(blocked).or_else(|| stuck(|verdict| verdict.is_stuck())) {
            round.stop_subtree(unit, &obstacle.via(if id == unit { Via::Within } else { Via::CreatedWith }, id));
            has_stopped = true;
        }
    }
    has_stopped
}
