//! What can stop a field that the table would send: a hold, a list with a write in flight, a back-off.

use foldhash::HashMap;

use super::decider::Decider;
use super::verdict::{Fault, Ruling, Verdict, Why};
use super::{creation, order};
use crate::engine::model::{FieldValue, Reason, Write};
use crate::engine::read::{Effect, SiteId, Tree};
use crate::policy::{Form, PatchFormat};

pub fn stop_what_cannot_be_sent(decider: &mut Decider<'_, '_>) {
    for id in decider.tree.ids() {
        let Some(verdict) = decider.verdict(id) else { continue };
        let obstacle = match &verdict.effect {
            Some(effect) => hold_or_flight(decider, id, effect).or_else(|| back_off(decider, id, verdict)),
            None if verdict.reason() == Reason::OwnedByOther => hold(decider.tree, id),
            None => None,
        };
        if let Some((obstacle, verdict)) = obstacle.zip(decider.verdicts.by_site[id].as_mut()) {
            verdict.stop(&obstacle);
        }
    }
    // Each of these can give the others cause to stop more.
    while creation::keep_whole(decider) | order::keep_sequences(decider) | keep_secrets_in_lists(decider) {}
}

/// What keeps an adjustment from being written at `id`.
pub fn obstacle_to_writing<'a>(decider: &Decider<'a, '_>, id: SiteId, effect: &Effect) -> Option<Verdict<'a>> {
    let unsupplied = || {
        Some(Verdict::stays(
            Why::PolicyError(Fault::SecretInList(unsupplied_secret(
                decider,
                rewritten_list(decider.tree, id, effect)?,
            )?)),
            Ruling::DEFAULT,
        ))
    };
    hold_or_flight(decider, id, effect).or_else(unsupplied)
}

/// A site with a write in flight that decides what is at `id`: itself, or one above that is
/// being created, replaced or removed.
pub fn write_in_flight(tree: &Tree<'_>, id: SiteId) -> Option<SiteId> {
    let decides = |site: &SiteId| {
        let write = tree[*site].in_flight.as_ref();
        write.is_some_and(|write| {
            *site == id || tree[*site].is_unit || write.value.as_ref().is_none_or(FieldValue::is_single)
        })
    };
    tree.upwards(id).find(decides)
}

fn hold<'a>(tree: &Tree<'_>, id: SiteId) -> Option<Verdict<'a>> {
    let site = &tree[id];
    let displaced = || {
        site.clash.and_then(|clash| {
            tree[clash].holds.inside.filter(|_| tree[clash].live.is_some() && !tree.is_present(clash))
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
    let in_list = || decider.reading.busy_lists.get(&rewritten_list(tree, id, effect)?).copied();
    let emptied = || {
        tree.upwards(id)
            .find_map(|above| decider.reading.emptying.get(&above).copied())
            .filter(|_| *effect != Effect::Remove)
    };
    hold(tree, id)
        .or_else(|| write_in_flight(tree, id).or_else(inside).or_else(emptied).map(Why::InFlight).map(waits))
        .or_else(|| in_list().map(Why::ListInFlight).map(waits))
        .or_else(|| decider.vetoes.get(&id).cloned())
}

/// The list that a merge patch has to send whole for this effect.
fn rewritten_list(tree: &Tree<'_>, id: SiteId, effect: &Effect) -> Option<SiteId> {
    tree[id].list.or(matches!(effect, Effect::Set(FieldValue::Order(_))).then_some(id))
}

/// A revert that was handed out before the back-off began is still sent.
fn back_off<'a>(decider: &Decider<'a, '_>, id: SiteId, verdict: &Verdict<'a>) -> Option<Verdict<'a>> {
    let is_resend = |write: &Write| write.manager == *decider.manager() && write.is_open() && write.is_revert;
    let until = decider.own_entry(id)?.fight_until.filter(|until| decider.tree.now() < *until)?;
    (verdict.is_revert && decider.tree.policy.fight.backs_off && !decider.tree[id].writes().iter().any(is_resend))
        .then(|| Verdict::stays(Why::BackingOff(until), Ruling::DEFAULT))
}

/// A merge patch cannot rewrite a list without the `writeOnly` values in it. Says if anything stopped.
fn keep_secrets_in_lists(decider: &mut Decider<'_, '_>) -> bool {
    if !decider.tree.policy.has_secrets {
        return false;
    }
    let mut secrets = HashMap::default();
    let lists =
        decider.verdicts.sends().filter_map(|(id, effect)| Some((id, rewritten_list(decider.tree, id, effect)?)));
    let stopped: Vec<_> = lists
        .filter_map(|(id, list)| {
            Some((id, (*secrets.entry(list).or_insert_with(|| unsupplied_secret(decider, list)))?))
        })
        .collect();
    for &(id, secret) in &stopped {
        if let Some(verdict) = &mut decider.verdicts.by_site[id] {
            verdict.stop(&Verdict::stays(Why::PolicyError(Fault::SecretInList(secret)), Ruling::DEFAULT));
        }
    }
    !stopped.is_empty()
}

fn unsupplied_secret(decider: &Decider<'_, '_>, list: SiteId) -> Option<SiteId> {
    let tree = decider.tree;
    let is_there = |id: SiteId| {
        let site = &tree[id];
        let is_shown =
            site.live.is_some_and(|live| site.live_form == Some(Form::Single) && site.shape.holds_write_only(live));
        is_shown
            || tree.hidden(id).is_some()
            || decider.verdict(id).is_some_and(|verdict| verdict.presumes_hidden_value(site))
    };
    let is_supplied =
        |id: SiteId| decider.verdict(id).is_some_and(|verdict| verdict.why == Why::InSync && !tree[id].is_removed);
    let is_rewritten =
        |id: SiteId| tree.upwards(id).any(|above| decider.effect(above).is_some_and(Effect::replaces_subtree));
    let is_checked = tree.policy.has_secrets && decider.reading.format == PatchFormat::Merge;
    is_checked.then(|| tree.subtree(list).find(|id| is_there(*id) && !is_supplied(*id) && !is_rewritten(*id)))?
}
