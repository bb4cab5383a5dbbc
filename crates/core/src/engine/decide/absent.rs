//! `mode: absent`: the field is removed if it is present, declared or not.

use super::decider::{Decider, Undecided};
use super::stops::write_in_flight;
use super::verdict::{Ruling, Verdict, Why};
use crate::engine::read::{Effect, SiteId};
use crate::policy::Mode;

/// The verdict, if this rule makes the field absent; the inner `None` if it has to wait for `next`.
/// A subtree with a field in it that an earlier rule decides goes field by field instead.
pub fn removal<'a>(decider: &Decider<'a, '_>, id: SiteId, ruling: Ruling<'a>) -> Option<Option<Verdict<'a>>> {
    let tree = decider.tree;
    if ruling.mode != Mode::Absent || tree[id].is_version {
        return None;
    }
    let stays = Verdict::stays(Why::MustBeAbsent, ruling);
    for inner in tree.subtree(id).skip(1).filter(|inner| tree[*inner].live.is_some() || tree[*inner].wish.is_some()) {
        match decider.ruling(inner) {
            Ok(Ruling { mode: Mode::Absent, .. }) if !tree[inner].is_version => {}
            Err(Undecided::WantsNext) => return Some(None),
            _ => return Some(Some(stays)),
        }
    }
    Some(Some(Verdict { effect: tree.has_value(id).then_some(Effect::Remove), ..stays }))
}

/// The removal of something in live that the caller does not declare as a field.
pub fn if_undeclared<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let site = &decider.tree[id];
    if !site.shape.may_be_absent() || !decider.tree.has_value(id) {
        return None;
    }
    let verdict = removal(decider, id, decider.ruling(id).ok()?)?.filter(|verdict| verdict.effect.is_some())?;
    Some(
        write_in_flight(decider.tree, id)
            .map_or(verdict.clone(), |writing| Verdict::stays(Why::InFlight(writing), verdict.ruling)),
    )
}
