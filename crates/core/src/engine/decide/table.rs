//! The table of results: the first row that fits decides a field.

use super::asked::Asked;
use super::claims::Displacing;
use super::decider::{Decider, Undecided, WantsNext};
use super::verdict::{Fault, Gain, Rival, Ruling, Verdict, Why};
use super::{absent, claims, creation, order};
use crate::engine::model::{Reason, Stage};
use crate::engine::tree::{Effect, Likeness, SiteId};
use crate::policy::{Limit, Mode};

pub fn decide<'a>(decider: &Decider<'a, '_>, id: SiteId, want: Effect) -> Result<Verdict<'a>, WantsNext> {
    if let Some(shared) = creation::reason_of_missing_unit(decider, id)? {
        return Ok(shared);
    }
    let field = Asked { decider, tree: decider.tree, id, want, ruling: Ruling::DEFAULT, follows: false };
    let field = match decider.ruling_and_following(id) {
        Ok((ruling, follows)) => Asked { ruling, follows, ..field },
        Err(undecided) => return without_ruling(&field, undecided),
    };
    let rivals = claims::conflicting_claims(decider, id, &field.want, field.ruling);
    let may_take = claims::may_take(decider, &rivals);
    let mut verdict = table(&field, &rivals, may_take)?;
    if verdict.reason() == Reason::OwnedByOther {
        return Ok(creation::with_holders_value(&field, verdict));
    }
    verdict.is_revert |= verdict.is_own_value && field.is_revert();
    verdict.claim = gain(&field, &verdict, rivals, may_take);
    if verdict.is_own_value {
        order::respect_other_orders(decider, id, &mut verdict);
        let displacing = Displacing::Asked { is_on_purpose: decider.is_changed_on_purpose(id) };
        if let Some(obstacle) = claims::displacement_obstacle(decider, id, &field.want, displacing)? {
            verdict.stop(&obstacle);
            verdict.settles = matches!(verdict.why, Why::DriftKept | Why::InitialOnly);
        }
    }
    Ok(verdict)
}

/// `rivals` claim a different value.
fn table<'a>(field: &Asked<'a, '_, '_>, rivals: &[Rival], may_take: bool) -> Result<Verdict<'a>, WantsNext> {
    let stays = |why| Verdict::stays(why, field.ruling);
    let settled = |why| Verdict::settled(why, field.ruling);
    let sent = |why| Verdict::sends(why, field.want.clone(), field.ruling);
    let (tree, id, mode, likeness) = (field.tree, field.id, field.ruling.mode, field.likeness());

    Ok(if let Some(site) = tree.write_in_flight(id) {
        stays(Why::InFlight(site))
    } else if let Some(removal) = absent::removal(field.decider, id, field.ruling)? {
        removal
    } else if field.is_queued() {
        stays(Why::Queued)
    } else if likeness == Likeness::Equal {
        settled(Why::InSync)
    } else if likeness == Likeness::Unverifiable {
        settled(Why::Unverifiable)
    } else if likeness == Likeness::EchoedMask {
        stays(if tree.is_in_existing_unit(id) { Why::EchoedMask } else { Why::PolicyError(Fault::MaskInCreation) })
    } else if let Some(was_ignored) = field.rewrite() {
        stays(Why::Rewritten { was_ignored })
    } else if mode.withholds() {
        stays(Why::NeverSent)
    } else if field.follows {
        // Under `onChange`, a value that was disregarded is no change once there is nothing more to follow.
        Verdict { settles: mode.sends_only_changes(), ..stays(Why::Follows) }
    } else if let Some(error) = field.unreadable_queue() {
        stays(Why::PolicyError(error))
    } else if mode.enforces() && !rivals.is_empty() {
        if may_take { sent(Why::Taken) } else { stays(Why::OwnedByOther(rivals.to_vec())) }
    } else if creation::is_part_of_creation(field) {
        sent(Why::Created)
    } else {
        let limited = |limit| match field.falls_short(limit) {
            Ok(true) => sent(Why::Changed),
            Ok(false) => settled(Why::Satisfied),
            Err(fault) => stays(Why::PolicyError(fault)),
        };
        match mode {
            Mode::Immutable if !tree[id].is_visible && field.is_adopted() => settled(Why::Adopted),
            Mode::Immutable => stays(Why::NeedsReplacement),
            Mode::Initial => settled(Why::InitialOnly),
            Mode::OnChange if field.is_adopted() => settled(Why::Adopted),
            Mode::OnChange if let Some(write) = field.overtaken_write() => {
                settled(Why::Overtaken { was_accepted: write.stage != Stage::Unconfirmed })
            }
            Mode::OnChange if field.is_changed() || field.has_no_live_value() => sent(Why::Changed),
            Mode::OnChange => settled(Why::DriftKept),
            Mode::AtLeast => limited(Limit::Floor),
            Mode::AtMost => limited(Limit::Ceiling),
            Mode::Enforce if field.is_changed() => sent(Why::Changed),
            Mode::Enforce => sent(Why::DriftReverted),
            Mode::Never | Mode::Absent => stays(Why::NeverSent),
        }
    })
}

/// An error blocks a field only if it differs from live. While `next` is unknown, a new
/// resource or item is taken to have all its fields, so that they can depend on each other.
fn without_ruling<'a>(field: &Asked<'a, '_, '_>, undecided: Undecided<'a>) -> Result<Verdict<'a>, WantsNext> {
    if let Some(site) = field.tree.write_in_flight(field.id) {
        Ok(Verdict::stays(Why::InFlight(site), field.ruling))
    } else if field.likeness() == Likeness::Equal {
        Ok(Verdict::settled(Why::InSync, field.ruling))
    } else if matches!(undecided, Undecided::WantsNext) && !field.tree.is_in_existing_unit(field.id) {
        Ok(Verdict::sends(Why::Created, field.want.clone(), field.ruling))
    } else {
        undecided.verdict()
    }
}

fn gain(field: &Asked<'_, '_, '_>, verdict: &Verdict<'_>, rivals: Vec<Rival>, may_take: bool) -> Gain {
    let holds = field.tree[field.id].holds;
    let is_enforced = field.ruling.is_plain_enforce() && !field.follows && holds.other.or(holds.own).is_none();
    let is_in_vain =
        matches!(verdict.why, Why::Rewritten { was_ignored: true } | Why::PolicyError(_) | Why::EchoedMask);
    if !is_enforced || is_in_vain || field.decider.reading.declarer.is_none() {
        Gain::None
    } else if rivals.is_empty() {
        Gain::Take
    } else if may_take && !verdict.is_stuck() {
        Gain::Seize(rivals)
    } else {
        Gain::None
    }
}
