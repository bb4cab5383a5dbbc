//! `mode: absent`: the field is removed if it is present, declared or not.

use super::decider::{Decider, Undecided, WantsNext};
use super::verdict::{Ruling, Verdict, Why};
use super::verdicts::Verdicts;
use crate::engine::model::{Aftermath, Removal};
use crate::engine::tree::{Effect, SiteId};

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
    Ok(Some(if tree.has_value(id) { removal_of_value(decider, id, ruling) } else { stays }))
}

/// Removes what live has, unless an earlier removal has shown that to be of no use.
pub fn removal_of_value<'a>(decider: &Decider<'a, '_>, id: SiteId, ruling: Ruling<'a>) -> Verdict<'a> {
    let tree = decider.tree;
    let earlier = tree[id].field.as_ref().and_then(|field| field.removal(decider.manager()));
    let is_repeat = |earlier: &Removal| {
        decider.reading.declarer.is_some() && tree.now() < earlier.is_repeated_until(tree.policy.fight)
    };
    let removes = Verdict { effect: Some(Effect::Remove), ..Verdict::stays(Why::MustBeAbsent, ruling) };
    match earlier.map(|earlier| &earlier.aftermath) {
        Some(Aftermath::Defaulted(_)) => Verdict::stays(Why::Defaulted, ruling),
        Some(Aftermath::Ignored(_)) => Verdict { why: Why::RemovalIgnored, ..removes },
        Some(Aftermath::Gone) | None => Verdict { is_revert: earlier.is_some_and(is_repeat), ..removes },
    }
}

/// The removal of something in live that the caller does not declare as a field.
pub fn if_undeclared<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let tree = decider.tree;
    if !tree[id].shape.may_be_absent() || !tree.has_value(id) {
        return None;
    }
    let verdict = removal(decider, id, decider.ruling(id).ok()?)
        .ok()?
        .filter(|verdict| verdict.effect.is_some() || verdict.why == Why::Defaulted)?;
    Some(
        tree.write_in_flight(id)
            .map(|writing| Verdict::stays(Why::InFlight(writing), verdict.ruling))
            .unwrap_or(verdict),
    )
}

/// Removals that the target has ignored make no patch by themselves.
pub fn hold_back_lone_retries(verdicts: &mut Verdicts<'_>) {
    let mut sent = verdicts.by_site.iter().flatten().filter(|verdict| verdict.effect.is_some());
    if sent.all(|verdict| verdict.why == Why::RemovalIgnored) {
        verdicts.by_site.iter_mut().flatten().for_each(|verdict| verdict.effect = None);
    }
}
