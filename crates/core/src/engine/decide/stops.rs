//! What can stop a field that the table would send: a hold, a list with a write in flight, a back-off.

use super::claims::{conflicting_claims, may_take};
use super::decider::Decider;
use super::secrets_in_lists::{keep_secrets_in_lists, unsupplied_secret};
use super::verdict::{Fault, Flaw, Ruling, Verdict, Why};
use super::{absent, creation, order};
use crate::document::Value;
use crate::engine::model::{Reason, Write};
use crate::engine::read::Reading;
use crate::engine::tree::{Effect, ROOT, SiteId, Tree};
use crate::policy::{PatchFormat, Shape};

pub fn stop_what_cannot_be_sent(decider: &mut Decider<'_, '_>) {
    for id in decider.tree.ids() {
        let Some(verdict) = decider.verdict(id) else { continue };
        let obstacle = match &verdict.effect {
            Some(effect) => hold_or_flight(decider, id, effect)
                .or_else(|| dispute(decider, id, verdict))
                .or_else(|| back_off(decider, id, verdict))
                .or_else(|| decider.turn?.obstacle(id, effect)),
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
    if let Some(why) = obstacle_to_document(decider.reading)
        .filter(|_| decider.verdicts.by_site.iter().flatten().all(|verdict| verdict.reason() != Reason::Pending))
    {
        decider.verdicts.by_site[ROOT].get_or_insert(Verdict::stays(why, Ruling::DEFAULT));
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
        .or_else(|| defect(tree, id))
        .or_else(|| null_in_merge(decider.reading, id, effect))
        .or_else(|| tree.write_in_flight(id).or_else(inside).or_else(emptied).map(Why::InFlight).map(waits))
        .or_else(|| in_list().map(Why::ListInFlight).map(waits))
        .or_else(|| {
            obstacle_to_document(decider.reading).or_else(|| obstacle_to_adding(decider.reading, id)).map(waits)
        })
        .or_else(|| {
            decider.reading.list_blurred_until(tree.rewritten_list(id, effect.value())?).map(Why::Blurred).map(waits)
        })
        .or_else(|| decider.vetoes.get(&id).cloned())
}

/// Nothing is written where a document cannot be read as the policy says.
pub fn defect<'a>(tree: &Tree<'_>, id: SiteId) -> Option<Verdict<'a>> {
    let found = tree.defect(id)?;
    let why = if found.is_callers {
        Why::Invalid(Flaw::Defect(found.site))
    } else {
        Why::PolicyError(Fault::Defect(found.site))
    };
    Some(Verdict::stays(why, Ruling::DEFAULT))
}

/// A merge patch takes `null` for a removal, except in what it sends whole.
fn null_in_merge<'a>(reading: &Reading<'_>, id: SiteId, effect: &Effect) -> Option<Verdict<'a>> {
    let (tree, site) = (&reading.tree, &reading.tree[id]);
    let is_merged = reading.format == PatchFormat::Merge && tree.exists() && site.list.is_none();
    let value = effect.value()?.as_value().filter(|_| is_merged && tree.policy.uses.nullable)?;
    sets_null(&site.shape, value, site.live)
        .then(|| Verdict::stays(Why::PolicyError(Fault::NullInMerge), Ruling::DEFAULT))
}

fn sets_null(shape: &Shape<'_>, value: &Value, live: Option<&Value>) -> bool {
    let mut members = value.as_object().filter(|_| shape.text().is_none()).into_iter().flat_map(|object| object.iter());
    (value.is_null() && live != Some(value))
        || members.any(|(key, member)| sets_null(&shape.key(key), member, live.and_then(|live| live.get(key))))
}

/// The full document must have every write in flight, or sending it would undo one.
fn obstacle_to_document(reading: &Reading<'_>) -> Option<Why> {
    let why =
        reading.unknown_results.first().copied().map(Why::CannotCarry).or(reading.blurred_until().map(Why::Blurred));
    why.filter(|_| reading.proposal.include_document)
}

/// So must an object that a JSON Patch adds in order to write `id`.
fn obstacle_to_adding(reading: &Reading<'_>, id: SiteId) -> Option<Why> {
    let tree = &reading.tree;
    let is_added = |above: SiteId| reading.format == PatchFormat::JsonPatch && !tree.is_present(above);
    let is_added_along = |write: &&SiteId| {
        tree.upwards(**write).any(|above| is_added(above) && tree.upwards(id).any(|own| own == above))
    };
    reading.unknown_results.iter().find(is_added_along).copied().map(Why::CannotCarry)
}

/// Nothing in a positional list is written by a manager that disputes a place in it.
fn dispute<'a>(decider: &Decider<'a, '_>, id: SiteId, verdict: &Verdict<'a>) -> Option<Verdict<'a>> {
    let (tree, disputes) = (decider.tree, &decider.reading.disputes);
    let sites = (!disputes.is_empty()).then(|| tree.upwards(id).find_map(|above| disputes.get(&above)))??;
    let mut rivals =
        sites.iter().map(|site| conflicting_claims(decider, *site, &tree[*site].wish.clone().into(), verdict.ruling));
    let rivals = rivals.find(|rivals| !rivals.is_empty() && !may_take(decider, rivals))?;
    Some(Verdict::stays(Why::OwnedByOther(rivals), Ruling::DEFAULT))
}

/// A revert that was handed out before the back-off began is still sent.
fn back_off<'a>(decider: &Decider<'a, '_>, id: SiteId, verdict: &Verdict<'a>) -> Option<Verdict<'a>> {
    let is_resend = |write: &Write| write.manager == *decider.manager() && write.is_open() && write.is_revert;
    let tree = decider.tree;
    if !verdict.is_revert || tree[id].writes().iter().any(is_resend) {
        return None;
    }
    let set_backs = decider.reading.head.contests.set_backs(&tree.path(id), decider.reading.declarer?)?;
    let until = set_backs.backed_off_until(tree.now(), tree[id].shape.fight_terms())?;
    Some(Verdict::stays(Why::BackingOff(until), Ruling::DEFAULT))
}
