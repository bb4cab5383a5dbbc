//! Creation is whole or not at all.

use super::asked::Asked;
use super::claims::conflicting_claims;
use super::decider::{Decider, WantsNext};
use super::verdict::{Flaw, Gain, Ruling, Verdict, Via, Why};
use crate::engine::model::FieldValue;
use crate::engine::tree::{Effect, ROOT, SiteId};
use crate::policy::Mode;

/// The verdict on a resource that is missing, or is being deleted.
pub fn of_resource<'a>(decider: &Decider<'a, '_>) -> Option<Verdict<'a>> {
    let tree = decider.tree;
    (!tree.exists() || tree[ROOT].in_flight.is_some()).then(|| match &tree[ROOT].in_flight {
        _ if decider.reading.declarer.is_none() && !tree.exists() => {
            Verdict::stays(Why::Invalid(Flaw::EditOfMissing), Ruling::DEFAULT)
        }
        Some(_) => Verdict::stays(Why::InFlight(ROOT), Ruling::DEFAULT),
        None if decider.reading.proposal.update_only => Verdict::stays(Why::Missing, Ruling::DEFAULT),
        None => Verdict {
            is_own_value: false,
            ..Verdict::sends(Why::Created, Effect::Set(FieldValue::Exists), Ruling::DEFAULT)
        },
    })
}

/// An empty list is no field, but a new resource or item has it as it was written.
pub fn of_empty_list<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let ruling = decider.ruling(id).ok().filter(|ruling| !ruling.mode.withholds())?;
    let is_in_creation = !decider.tree.is_in_existing_unit(id) && decider.effect(decider.tree[id].unit).is_some();
    is_in_creation.then(|| Verdict::sends(Why::Created, Effect::Set(FieldValue::EmptyList), ruling))
}

/// The fields in an item that is not created share its reason.
pub fn reason_of_missing_unit<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Result<Option<Verdict<'a>>, WantsNext> {
    let unit = decider.tree[id].unit;
    if decider.tree.is_in_existing_unit(id) || decider.effect(unit).is_some() || decider.tree[id].is_removed {
        return Ok(None);
    }
    // The version field aside, a unit with something declared in it is declared itself.
    let verdict = decider.verdict(unit).ok_or(WantsNext)?;
    let claim = if verdict.claim == Gain::Take && keeps_claim(decider, id) { Gain::Take } else { Gain::None };
    let settles = verdict.settles && decider.ruling(id).is_ok_and(|ruling| !ruling.mode.withholds());
    Ok(Some(Verdict { claim, settles, ..verdict.clone() }.via(Via::Within, unit)))
}

fn keeps_claim(decider: &Decider<'_, '_>, id: SiteId) -> bool {
    let site = &decider.tree[id];
    let is_free = |ruling: &Ruling<'_>| conflicting_claims(decider, id, &site.wish.clone().into(), *ruling).is_empty();
    site.holds.other.is_none()
        && site.holds.own.is_none()
        && decider.ruling(id).is_ok_and(|ruling| ruling.is_plain_enforce() && is_free(&ruling))
}

/// Whether the field is inside something new, or is a new item that its rule allows.
pub fn is_part_of_creation(field: &Asked<'_, '_, '_>) -> bool {
    let tree = field.decider.tree;
    !tree.is_in_existing_unit(field.id)
        || tree.is_missing_unit(field.id)
            && match field.ruling.mode {
                Mode::Initial | Mode::Immutable | Mode::Never | Mode::Absent => false,
                Mode::OnChange if field.decider.is_switched_off(field.id) => false,
                Mode::OnChange => {
                    field.is_changed()
                        || field.decider.has_change_inside(field.id)
                        || field.decider.is_switching_back(field.id)
                }
                Mode::Enforce | Mode::AtLeast | Mode::AtMost => true,
            }
}

/// In a creation, a field that another manager claims is sent with the holder's value.
pub fn with_holders_value<'a>(field: &Asked<'a, '_, '_>, mut verdict: Verdict<'a>) -> Verdict<'a> {
    let (tree, id) = (field.decider.tree, field.id);
    if let Why::OwnedByOther(rivals) = &verdict.why
        && (!tree.is_in_existing_unit(id) || tree.is_missing_unit(id))
        && field.want != Effect::Remove
        && rivals.iter().all(|rival| rival.site == id)
    {
        let held = rivals.first().and_then(|rival| tree.revealed(id, tree[id].entry(&rival.manager)?.declared()?));
        let fits = |held: &FieldValue| {
            matches!(
                (held, field.want.value()),
                (FieldValue::Value(_), Some(FieldValue::Value(_))) | (FieldValue::Order(_), Some(FieldValue::Order(_)))
            )
        };
        verdict.effect = held.filter(fits).map(Effect::Set);
    }
    verdict
}

/// If a field in something new is blocked or has to wait, all of it waits. Says if anything stopped.
pub fn keep_whole(decider: &mut Decider<'_, '_>) -> bool {
    let tree = decider.tree;
    let mut has_stopped = false;
    for unit in tree.ids().filter(|id| tree[*id].is_unit && !tree.is_present(*id) && tree.is_in_existing_unit(*id)) {
        if !tree.subtree(unit).any(|id| decider.effect(id).is_some()) {
            continue;
        }
        let stuck = |wanted: fn(&Verdict<'_>) -> bool| {
            tree.subtree(unit).find_map(|id| Some((id, decider.verdict(id).filter(|v| wanted(v))?.clone())))
        };
        let blocked = stuck(|verdict| verdict.is_stuck() && verdict.reason().is_blocked());
        let not_created =
            decider.verdict(unit).filter(|verdict| verdict.effect.is_none()).map(|verdict| (unit, verdict.clone()));
        if let Some((id, obstacle)) = not_created.or(blocked).or_else(|| stuck(|verdict| verdict.is_stuck())) {
            decider.stop_subtree(unit, &obstacle.via(if id == unit { Via::Within } else { Via::CreatedWith }, id));
            has_stopped = true;
        }
    }
    has_stopped
}
