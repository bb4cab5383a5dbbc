//! `mode: absent`: the field is removed if it is present, declared or not.

use super::decider::{Decider, Undecided, WantsNext};
use super::verdict::{Ruling, Verdict, Why};
use crate::engine::read::{Effect, SiteId};

/// The verdict, if this rule makes the field absent. A subtree with a field in it that an earlier rule
/// decides goes field by field instead.
pub fn removal<'a>(
    decider: &Decider<'a, '_>,
    id: SiteId,
    ruling: Ruling<'a>,
) -> Result<Option<Verdict<'a>>, WantsNext> {
    let tree = decider.tree;
    if !ruling.mode.removes() || tree[id].is_version {
        return Ok(None);
    }
    let stays = Verdict::stays(Why::MustBeAbsent, ruling);
    for inner in tree.subtree(id).skip(1).filter(|inner| tree[*inner].live.is_some() || tree[*inner].wish.is_some()) {
        match decider.ruling(inner) {
            Ok(ruling) if ruling.mode.removes() && !tree[inner].is_version => {}
            Err(Undecided::WantsNext) => return Err(WantsNext),
            Ok(_) | Err(Undecided::Failed(..)) => return Ok(Some(stays)),
        }
    }
    Ok(Some(Verdict { effect: tree.has_value(id).then_some(Effect::Remove), ..stays }))
}

/// The removal of something in live that the caller does not declare as a field.
pub fn if_undeclared<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let tree = decider.tree;
    if !tree[id].shape.may_be_absent() || !tree.has_value(id) {
        return None;
    }
    let verdict = removal(decider, id, decider.ruling(id).ok()?).ok()?.filter(|verdict| verdict.effect.is_some())?;
    Some(
        tree.write_in_flight(id)
            .map(|writing| Verdict::stays(Why::InFlight(writing), verdict.ruling))
            .unwrap_or(verdict),
    )
}
