//! Records what the caller declares: its claims, its last-applied values and its drops.

use super::Recorded;
use crate::engine::decide::{Fault, Gain, Verdict, Verdicts, Why};
use crate::engine::model::{Entry, FieldValue, Reason, Standing, Write};
use crate::engine::read::{Reading, SiteId, outside_writer};

pub fn record(reading: &Reading<'_>, verdicts: &Verdicts<'_>, recorded: &mut Recorded) {
    let (tree, manager) = (reading.tree, &reading.proposal.manager);
    for id in tree.ids() {
        let (site, verdict) = (&tree[id], verdicts.by_site[id].as_ref());
        let old = site.entry(manager);
        let new = match (&site.wish, old) {
            (Some(wish), _) => Some(declared(reading, id, wish, verdict)),
            (None, Some(old)) => dropped(reading, verdicts, id, old),
            (None, None) => continue,
        };
        let is_same_wish = old
            .zip(new.as_ref())
            .is_some_and(|(old, new)| tree.is_same_wish(id, old.declared.as_ref(), new.declared.as_ref()));
        // A write that has not been confirmed is forgotten once it is no longer what the caller asks for.
        let is_unseen = verdict.is_some_and(|verdict| matches!(verdict.why, Why::Unseen(_)));
        let is_moot = (!is_same_wish && !is_unseen) || verdict.is_some_and(|verdict| verdict.settles);
        let is_forgotten = |write: &Write| is_moot && write.is_unconfirmed_wish_of(manager, tree.now());
        if old != new.as_ref() || site.writes().iter().any(is_forgotten) {
            if !is_same_wish || old.map(|old| &old.standing) != new.as_ref().map(|new| &new.standing) {
                recorded.news.push(id);
            }
            store(reading, recorded, id, new, &is_forgotten);
        }
        note_hidden_value(reading, recorded, id, verdict);
        if let Some(Verdict { claim: Gain::Seize(rivals), effect, .. }) = verdict {
            for rival in rivals {
                if let Some(entry) = recorded.field_mut(tree, rival.site).entry_mut(&rival.manager) {
                    entry.set_claim(false, tree.now());
                    entry.lost_to = effect.as_ref().map(|_| manager.clone());
                }
            }
        }
    }
}

fn note_hidden_value(reading: &Reading<'_>, recorded: &mut Recorded, id: SiteId, verdict: Option<&Verdict<'_>>) {
    let (tree, site) = (reading.tree, &reading.tree[id]);
    if let Some(verdict) = verdict.filter(|verdict| verdict.presumes_hidden_value(site)) {
        let field = recorded.field_mut(tree, id);
        field.is_hidden = true;
        if verdict.why == Why::EchoedMask {
            field.mask = site.wish.as_ref().map(|mask| tree.seal(id, mask));
        }
    }
}

fn store(
    reading: &Reading<'_>,
    recorded: &mut Recorded,
    id: SiteId,
    entry: Option<Entry>,
    is_forgotten: &dyn Fn(&Write) -> bool,
) {
    let (tree, manager) = (reading.tree, &reading.proposal.manager);
    let field = recorded.field_mut(tree, id);
    if !field.is_declared() && !tree[id].shape.is_write_only() {
        (field.seen, field.writer) = (tree.observe(id), outside_writer(tree, id));
    }
    field.writes.retain(|write| !is_forgotten(write));
    match (field.entry_mut(manager), entry) {
        (Some(old), Some(new)) => *old = new,
        (None, Some(new)) => field.entries.push(new),
        (_, None) => field.entries.retain(|entry| entry.manager != *manager),
    }
}

fn declared(reading: &Reading<'_>, id: SiteId, wish: &FieldValue, verdict: Option<&Verdict<'_>>) -> Entry {
    let (tree, manager, now) = (reading.tree, &reading.proposal.manager, reading.tree.now());
    let old = tree[id].entry(manager);
    let mut entry = old.cloned().unwrap_or_else(|| Entry {
        manager: manager.clone(),
        is_adopting: reading.is_adopting,
        since: now,
        ..Entry::default()
    });
    if verdict.is_some_and(|verdict| matches!(verdict.why, Why::EchoedMask | Why::PolicyError(Fault::MaskInCreation)))
        && entry.declared.is_some()
    {
        return entry;
    }
    let wish = tree.seal(id, wish);
    if old.is_some() && !tree.is_same_wish(id, entry.declared.as_ref(), Some(&wish)) {
        declare_anew(reading, id, &mut entry, verdict);
    }
    (entry.declared, entry.position, entry.is_dropping) = (Some(wish.clone()), tree[id].position, false);

    let Some(verdict) = verdict.filter(|_| wish != FieldValue::EmptyList) else {
        entry.set_claim(false, now);
        return entry;
    };
    if verdict.settles {
        entry.last_applied = Some(wish.clone());
        match &verdict.why {
            Why::InSync => entry.left = Some(wish),
            // The manager now gives way, so any fight is over.
            Why::InitialOnly | Why::DriftKept | Why::Satisfied => {
                (entry.reverts, entry.fight_until) = Default::default()
            }
            Why::Clamped(bound) if entry.left.is_some() && entry.rewrite.is_none() => {
                entry.left = Some(tree.seal(id, &FieldValue::Value(bound.value.clone())))
            }
            _ => {}
        }
    }
    // Adoption stays open only while the field has had no chance to be adopted.
    let is_put_off = matches!(verdict.reason(), Reason::Pending | Reason::PolicyError)
        || (!tree.exists() && verdict.reason() != Reason::NeverSent);
    entry.is_adopting |= reading.is_adopting && tree.exists() && tree[id].writes().is_empty();
    entry.is_adopting &= is_put_off && entry.last_applied.is_none();
    if verdict.claim != Gain::None {
        entry.set_claim(true, now);
        entry.lost_to = None;
    }
    set_standing(&mut entry, verdict, reading);
    entry
}

/// The caller declares another value than before.
fn declare_anew(reading: &Reading<'_>, id: SiteId, entry: &mut Entry, verdict: Option<&Verdict<'_>>) {
    let tree = reading.tree;
    if tree[id].writes().iter().any(|write| write.is_open_wish_of(&entry.manager)) {
        // That write may have landed, or may yet, so even the value from before counts as a change.
        entry.last_applied = None;
    }
    (entry.is_adopting, entry.lost_to) = (false, None);
    // After a release or a clamp, the new wish can be the very value that the target rewrote.
    entry.rewrite.take_if(|_| !verdict.is_some_and(|verdict| matches!(verdict.why, Why::Rewritten { .. })));
    if has_lost_claim(reading, id, verdict) {
        entry.set_claim(false, tree.now());
    }
}

/// A co-holder that asks for a different value loses its claim, so all holders agree.
fn has_lost_claim(reading: &Reading<'_>, id: SiteId, verdict: Option<&Verdict<'_>>) -> bool {
    let (tree, manager) = (reading.tree, &reading.proposal.manager);
    let wish = tree[id].wish.as_ref();
    let is_other_holder = |entry: &Entry| entry.has_claim && entry.manager != *manager;
    let disagrees = tree[id]
        .entries()
        .iter()
        .any(|entry| is_other_holder(entry) && !tree.same_or_both_missing(id, entry.declared.as_ref(), wish));
    let displaces = wish.is_some_and(FieldValue::is_single)
        && tree.subtree(id).skip(1).any(|inner| tree[inner].entries().iter().any(is_other_holder));
    disagrees
        || displaces
        || verdict.is_some_and(|verdict| {
            verdict.reason() == Reason::OwnedByOther && verdict.via.is_none() && tree[id].clash.is_some()
        })
}

/// All that a rejected request changes, beyond catching up.
pub fn record_lost_claims(reading: &Reading<'_>, verdicts: &Verdicts<'_>, recorded: &mut Recorded) {
    let (tree, manager) = (reading.tree, &reading.proposal.manager);
    let is_co_holder = |id: &SiteId| {
        !reading.proposal.is_edit
            && tree[*id].wish.is_some()
            && tree[*id].entry(manager).is_some_and(|entry| entry.has_claim)
    };
    for id in tree.ids().filter(is_co_holder).filter(|id| has_lost_claim(reading, *id, verdicts.by_site[*id].as_ref()))
    {
        if let Some(entry) = recorded.field_mut(tree, id).entry_mut(manager) {
            entry.set_claim(false, tree.now());
        }
    }
}

/// The entry of a field that the caller does not declare: kept only while its drop is unfinished.
fn dropped(reading: &Reading<'_>, verdicts: &Verdicts<'_>, id: SiteId, old: &Entry) -> Option<Entry> {
    let own_verdict = verdicts.by_site[id].as_ref();
    let verdict = own_verdict.or_else(|| verdicts.by_site[verdicts.covered_by[id]?].as_ref());
    let reason = verdict.and_then(|verdict| verdict.unadjusted.or(verdict.effect.is_none().then(|| verdict.reason())));
    let is_finished = matches!(reason, Some(Reason::Released))
        || (reason == Some(Reason::InSync) && verdict.is_some_and(|verdict| verdict.effect.is_none()));
    let was_no_field = matches!(old.declared, Some(FieldValue::Order(_) | FieldValue::EmptyList));
    if is_finished || was_no_field || (old.declared.is_none() && !old.is_dropping) {
        return None;
    }
    let mut entry = Entry { declared: None, is_dropping: true, rewrite: None, lost_to: None, ..old.clone() };
    entry.set_claim(false, reading.tree.now());
    if let Some(verdict) = own_verdict {
        set_standing(&mut entry, verdict, reading);
    }
    Some(entry)
}

/// What passes with the next read or confirmation is not kept, or every change would cost one more write.
fn set_standing(entry: &mut Entry, verdict: &Verdict<'_>, reading: &Reading<'_>) {
    let reason = verdict.reason();
    let passes = matches!(reason, Reason::InSync | Reason::Pending | Reason::Rewritten | Reason::Adjusted);
    let is_unmet = reason == Reason::Clamped || reason == Reason::MustBeAbsent || (verdict.effect.is_none() && !passes);
    let rule = verdict.ruling.rule;
    let standing = Standing {
        unmet: is_unmet.then_some(reason),
        rule: rule.map(|rule| rule.name.clone()).unwrap_or_default(),
        rule_owner: rule.and_then(|rule| rule.owner.clone()).unwrap_or_default(),
    };
    let owns_nothing = !entry.has_claim && standing.rule_owner.is_empty();
    if standing.rule_owner != entry.standing.rule_owner || (owns_nothing && standing.unmet != entry.standing.unmet) {
        entry.since = reading.tree.now();
    }
    entry.standing = standing;
}
