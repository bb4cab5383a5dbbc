//! What can stop a field that the table would send: a hold, a list with a write in flight, a back-off.

use super::claims::{conflicting_claims, may_take};
use super::decider::Decider;
use super::secrets_in_lists::{keep_secrets_in_lists, unsupplied_secret};
use super::verdict::{Fault, Ruling, Verdict, Why};
use super::{absent, creation, order};
use crate::engine::model::{Reason, Write};
use crate::engine::read::{Effect, SiteId, Tree};
use crate::policy::PatchFormat;

pub fn stop_what_cannot_be_sent(decider: &mut Decider<'_, '_>) {
    for id in decider.tree.ids() {
        let Some(verdict) = decider.verdict(id) else { continue };
        let obstacle = match &verdict.effect {
            Some(effect) => hold_or_flight(decider, id, effect)
                .or_else(|| dispute(decider, id, verdict))
                .or_else(|| back_off(decider, id, verdict)),
            None if verdict.reason() == Reason::OwnedByOther => hold(decider.tree, id),
            None => None,
        };
        if let Some((obstacle, verdict)) = obstacle.zip(decider.verdicts.by_site[id].as_mut()) {
            verdict.stop(&obstacle);
        }
    }
    // Each of these can give the others cause to stop more.
    while creation::keep_whole(decider) | order::keep_sequences(decider) | keep_secrets_in_lists(decider) {}
    absent::hold_back_lone_retries(&mut decider.verdicts);

    // Even with nothing to send, the caller has to come back for its document.
    for &id in decider.reading.awaited_secrets.iter().filter(|_| decider.reading.proposal.include_document) {
        decider.verdicts.by_site[id].get_or_insert(Verdict::stays(Why::SecretInFlight(id), Ruling::DEFAULT));
    }
}

/// What keeps an adjustment from being written at `id`.
pub fn obstacle_to_writing<'a>(decider: &Decider<'a, '_>, id: SiteId, effect: &Effect) -> Option<Verdict<'a>> {
    let unsupplied = || {
        Some(Verdict::stays(
            Why::PolicyError(Fault::SecretInList(unsupplied_secret(
                decider,
                decider.tree.rewritten_list(id, effect.value())?,
            )?)),
            Ruling::DEFAULT,
        ))
    };
    hold_or_flight(decider, id, effect).or_else(unsupplied)
}

fn hold<'a>(tree: &Tree<'_>, id: SiteId) -> Option<Verdict<'a>> {
    let site = &tree[id];
    let displaced = || {
        site.clash.and_then(|clash| {
            tree[clash]
                .holds
                .other
                .or(tree[clash].holds.inside)
                .filter(|_| tree[clash].live.is_some() && !tree.is_present(clash))
        })
    };
    site.holds
        .other
        .or(site.holds.inside)
        .or_else(displaced)
        .map(|hold| Verdict::stays(Why::Held(hold), Ruling::DEFAULT))
}

fn hold_or_flight<'a>(decider: &Decider<'a, '_>, id: SiteId, effect: &Effect) -> Option<Verdict<'a>> {
    let tree = decider.tree;
    let waits = |why| Verdict::stays(why, Ruling::DEFAULT);
    let inside =
        || tree.subtree(id).find(|inner| tree[*inner].in_flight.is_some()).filter(|_| effect.replaces_subtree());
    let in_list = || decider.reading.busy_lists.get(&tree.rewritten_list(id, effect.value())?).copied();
    let emptied = || {
        tree.upwards(id)
            .find_map(|above| decider.reading.emptying.get(&above).copied())
            .filter(|_| *effect != Effect::Remove)
    };
    hold(tree, id)
        .or_else(|| tree.write_in_flight(id).or_else(inside).or_else(emptied).map(Why::InFlight).map(waits))
        .or_else(|| in_list().map(Why::ListInFlight).map(waits))
        .or_else(|| secret_to_carry(decider, id).map(Why::SecretInFlight).map(waits))
        .or_else(|| decider.vetoes.get(&id).cloned())
}

/// A secret in flight that the caller does not know, in what it must send whole to write `id`: the full document, or
/// an object that a JSON Patch adds.
fn secret_to_carry(decider: &Decider<'_, '_>, id: SiteId) -> Option<SiteId> {
    let (tree, reading) = (decider.tree, decider.reading);
    let is_added = |above: &SiteId| reading.format == PatchFormat::JsonPatch && !tree.is_present(*above);
    reading.awaited_secrets.iter().copied().find(|secret| {
        let added = tree.upwards(id).skip(1).filter(is_added).last();
        reading.proposal.include_document
            || added.is_some_and(|added| tree.upwards(*secret).any(|above| above == added))
    })
}

/// Nothing in a positional list is written by a manager that disputes a place in it.
fn dispute<'a>(decider: &Decider<'a, '_>, id: SiteId, verdict: &Verdict<'a>) -> Option<Verdict<'a>> {
    let (tree, disputes) = (decider.tree, &decider.reading.disputes);
    let site = *(!disputes.is_empty()).then(|| tree.upwards(id).find_map(|above| disputes.get(&above)))??;
    let rivals = conflicting_claims(decider, site, &tree[site].wish.clone().into(), verdict.ruling);
    (!rivals.is_empty() && !may_take(decider, &rivals))
        .then(|| Verdict::stays(Why::OwnedByOther(rivals), Ruling::DEFAULT))
}

/// A revert that was handed out before the back-off began is still sent.
fn back_off<'a>(decider: &Decider<'a, '_>, id: SiteId, verdict: &Verdict<'a>) -> Option<Verdict<'a>> {
    let is_resend = |write: &Write| write.manager == *decider.manager() && write.is_open() && write.is_revert;
    let until = decider.tree[id].field.as_ref()?.fight(decider.reading.declarer?, decider.tree.now())?;
    (verdict.is_revert && decider.tree.policy.fight.backs_off && !decider.tree[id].writes().iter().any(is_resend))
        .then(|| Verdict::stays(Why::BackingOff(until), Ruling::DEFAULT))
}
