//! Records what the caller declares: its claims, its last-applied values and its drops.

use super::recorded::Recorded;
use crate::engine::decide::{Fault, Gain, Release, Verdict, Verdicts, Why};
use crate::engine::model::{Applied, Claim, Entry, FieldValue, Reason, Standing, Takeover, Write};
use crate::engine::read::Reading;
use crate::engine::tree::{Site, SiteId, Tree, outside_writer};
use crate::policy::Secrecy;

pub fn record(reading: &Reading<'_>, verdicts: &Verdicts<'_>, recorded: &mut Recorded) {
    let (tree, manager) = (&reading.tree, &reading.proposal.manager);
    for id in tree.ids() {
        let (site, verdict) = (&tree[id], verdicts.by_site[id].as_ref());
        let old = site.entry(manager);
        let new = match (&site.wish, old) {
            (Some(wish), Some(old)) if verdict.is_some_and(|verdict| is_at_rest(site, wish, old, verdict)) => {
                debug_assert_eq!(declared(reading, id, wish, verdict), *old);
                continue;
            }
            (Some(wish), _) => Some(declared(reading, id, wish, verdict)),
            (None, Some(old)) => dropped(reading, verdicts, id, old),
            (None, None) => continue,
        };
        let is_same_wish =
            old.zip(new.as_ref()).is_some_and(|(old, new)| tree.is_same_wish(id, old.declared(), new.declared()));
        // A write that has not been confirmed is forgotten once it is no longer what the caller asks for.
        let is_unseen = verdict.is_some_and(|verdict| matches!(verdict.why, Why::Unseen(_)));
        let is_moot = (!is_same_wish && !is_unseen) || verdict.is_some_and(|verdict| verdict.settles);
        let is_forgotten = |write: &Write| {
            is_moot
                && (write.is_unconfirmed_wish_of(manager, tree.now())
                    || (write.manager == *manager && write.has_failed()))
        };
        if old != new.as_ref() || site.writes().iter().any(is_forgotten) {
            if !is_same_wish || old.map(|old| &old.standing) != new.as_ref().map(|new| &new.standing) {
                recorded.news.push(id);
            }
            store(reading, recorded, id, new, &is_forgotten);
        }
        note_hidden_value(reading, recorded, id, verdict);
        if let Some(verdict) = verdict {
            take_claims(reading, recorded, id, verdict);
            if let (Why::Released(Release::DeclaredBy(_)), Some(old)) = (&verdict.why, old) {
                hand_over(tree, recorded, id, old);
            }
        }
    }
}

/// Most fields of most calls are in sync as they were, and it pays not to copy and compare their entries.
fn is_at_rest(site: &Site<'_>, wish: &FieldValue, old: &Entry, verdict: &Verdict<'_>) -> bool {
    verdict.why == Why::InSync
        && verdict.claim == Gain::Take
        && verdict.settles
        && site.secrecy == Secrecy::Plain
        && site.writes().is_empty()
        && old.has_settled_claim(wish)
        && old.position == site.position
        && old.standing == standing(verdict)
        && site.entries().iter().all(|entry| *entry.claim() != Claim::Disputed)
}

fn take_claims(reading: &Reading<'_>, recorded: &mut Recorded, id: SiteId, verdict: &Verdict<'_>) {
    let (tree, now) = (&reading.tree, reading.tree.now());
    let rivals = match &verdict.claim {
        Gain::None => return,
        Gain::Take => &[][..],
        Gain::Seize(rivals) => rivals,
    };
    for rival in rivals {
        let takeover = Takeover {
            taker: reading.proposal.manager.clone(),
            at: (rival.site != id).then(|| recorded.field_mut(tree, id).path.clone()),
            was_disputed: tree[rival.site].entry(&rival.manager).is_some_and(|entry| *entry.claim() == Claim::Disputed),
        };
        let claim = if verdict.effect.is_some() { Claim::LostTo(Box::new(takeover)) } else { Claim::None };
        recorded.field_mut(tree, rival.site).set_claim(&rival.manager, claim, now);
    }
    // Those who are left agree with the caller, so any dispute is over, unless a rival may get its claim back.
    let is_disputed = |entry: &Entry| *entry.claim() == Claim::Disputed;
    let entries = recorded.fields[id].as_ref().map_or(&[][..], |field| &field.entries);
    if entries.iter().any(is_disputed) && entries.iter().all(|entry| entry.claim().takeover().is_none()) {
        let entries = recorded.field_mut(tree, id).entries.iter_mut();
        entries.filter(|entry| is_disputed(entry)).for_each(|entry| entry.set_claim(Claim::Held, now));
    }
}

/// A value that stays only for other managers' sake becomes theirs to remove, for as long as live shows it.
fn hand_over(tree: &Tree<'_>, recorded: &mut Recorded, id: SiteId, leaving: &Entry) {
    let Some(left) = leaving.footprint.left.as_ref().filter(|left| tree.shows(id, Some(left))) else { return };
    for heir in recorded.field_mut(tree, id).entries.iter_mut().filter(|entry| entry.declared().is_some()) {
        heir.inherit(left.clone(), &leaving.footprint.original);
    }
}

fn note_hidden_value(reading: &Reading<'_>, recorded: &mut Recorded, id: SiteId, verdict: Option<&Verdict<'_>>) {
    let (tree, site) = (&reading.tree, &reading.tree[id]);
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
    let (tree, manager) = (&reading.tree, &reading.proposal.manager);
    let field = recorded.field_mut(tree, id);
    if !field.is_declared() && tree[id].is_visible {
        // The target credits a value that was kept from a writer to that writer.
        if field.writer.is_empty() || !tree.shows(id, field.seen.as_ref()) {
            field.note_write(&outside_writer(tree, id), &Default::default(), None);
        }
        field.seen = tree.observe(id);
    }
    field.writes.retain(|write| !is_forgotten(write));
    match (field.entry_mut(manager), entry) {
        (Some(old), Some(new)) => *old = new,
        (None, Some(new)) => {
            field.entries.reserve_exact(1);
            field.entries.push(new);
        }
        (_, None) => field.entries.retain(|entry| entry.manager != *manager),
    }
}

fn declared(reading: &Reading<'_>, id: SiteId, wish: &FieldValue, verdict: Option<&Verdict<'_>>) -> Entry {
    let (tree, manager, now) = (&reading.tree, &reading.proposal.manager, reading.tree.now());
    let old = tree[id].entry(manager);
    let mut entry = old.cloned().unwrap_or_else(|| {
        let mut entry = Entry::new(manager, now);
        entry.set_adoptable(reading.is_adopting);
        entry
    });
    if verdict.is_some_and(|verdict| matches!(verdict.why, Why::EchoedMask | Why::PolicyError(Fault::MaskInCreation)))
        && entry.declared().is_some()
    {
        return entry;
    }
    let wish = tree.seal(id, wish);
    note_withholding(reading, id, &mut entry, verdict);
    let is_new_wish = old.is_some() && !tree.is_same_wish(id, entry.declared(), Some(&wish));
    if is_new_wish {
        declare_anew(reading, id, &mut entry, verdict);
    }
    // After a release or a clamp, the new wish can be the very value that the target rewrote.
    let rests_on_rewrite = |verdict: &Verdict<'_>| {
        matches!(verdict.why, Why::Rewritten { .. } | Why::Clamped(_)) && verdict.effect.is_none()
    };
    if (is_new_wish || tree.is_missing_unit(id)) && !verdict.is_some_and(rests_on_rewrite) {
        entry.footprint.rewrite = None;
    }
    entry.declare(wish.clone(), tree[id].position);

    let Some(verdict) = verdict.filter(|_| wish != FieldValue::EmptyList) else {
        entry.lose_claim(now);
        return entry;
    };
    if verdict.settles {
        settle_entry(tree, id, &mut entry, wish, &verdict.why);
    }
    // Adoption stays open only while the field has had no chance to be adopted.
    let is_put_off = matches!(verdict.reason(), Reason::Pending | Reason::PolicyError)
        || (!tree.exists() && verdict.reason() != Reason::NeverSent);
    let is_first = reading.is_adopting && tree.exists() && !tree[id].is_being_written();
    entry.set_adoptable(is_put_off && (is_first || matches!(entry.applied, Applied::Adoptable | Applied::Unknown)));
    if verdict.claim != Gain::None {
        entry.set_claim(Claim::Held, now);
    }
    entry.set_standing(standing(verdict), now);
    entry
}

/// A withheld value does not become last-applied, so it is sent when a condition flips. If a new revision of the
/// policy ends the withholding instead, it does.
fn note_withholding(reading: &Reading<'_>, id: SiteId, entry: &mut Entry, verdict: Option<&Verdict<'_>>) {
    let reason = verdict.map(|verdict| verdict.unadjusted.unwrap_or(verdict.reason()));
    let is_same_wish = || reading.tree.is_same_wish(id, entry.declared(), reading.tree[id].wish.as_ref());
    if matches!(reason, Some(Reason::NeverSent | Reason::MustBeAbsent)) {
        entry.withheld_under = Some(reading.tree[id].shape.terms(&entry.manager));
    } else if entry.withheld_under.is_some()
        && !(matches!(reason, Some(Reason::Pending | Reason::PolicyError)) && is_same_wish())
    {
        entry.withheld_under = None;
        reading.last_applied(id).cloned().into_iter().for_each(|value| entry.settle(value));
    }
}

/// The declared value becomes last-applied without a write.
fn settle_entry(tree: &Tree<'_>, id: SiteId, entry: &mut Entry, wish: FieldValue, why: &Why) {
    let footprint = &mut entry.footprint;
    if *why == Why::InSync {
        footprint.left = Some(wish.clone());
    } else if let Why::Clamped(bound) = why
        && footprint.left.is_some()
        && footprint.rewrite.is_none()
    {
        footprint.left = Some(tree.seal(id, &FieldValue::Value(bound.value.clone())));
    }
    entry.settle(wish);
}

/// The caller declares another value than before.
fn declare_anew(reading: &Reading<'_>, id: SiteId, entry: &mut Entry, verdict: Option<&Verdict<'_>>) {
    let tree = &reading.tree;
    entry.change_mind(tree[id].writes().iter().any(|write| write.is_open_wish_of(&entry.manager)));
    if has_lost_claim(reading, id, verdict) {
        entry.lose_claim(tree.now());
    }
}

/// A co-holder that asks for a different value loses its claim, so all holders agree. One in a dispute keeps it, or
/// its rival would overwrite what it has in the field.
fn has_lost_claim(reading: &Reading<'_>, id: SiteId, verdict: Option<&Verdict<'_>>) -> bool {
    let (tree, manager) = (&reading.tree, &reading.proposal.manager);
    if tree[id].entry(manager).is_some_and(|entry| *entry.claim() == Claim::Disputed) {
        return false;
    }
    let wish = tree[id].wish.as_ref();
    let is_other_holder = |entry: &Entry| entry.has_claim() && entry.manager != *manager;
    let disagrees = tree[id]
        .entries()
        .iter()
        .any(|entry| is_other_holder(entry) && !tree.same_or_both_missing(id, entry.declared(), wish));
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
    let (tree, manager) = (&reading.tree, &reading.proposal.manager);
    let is_co_holder = |id: &SiteId| tree[*id].wish.is_some() && reading.own_entry(*id).is_some_and(Entry::has_claim);
    for id in tree.ids().filter(is_co_holder).filter(|id| has_lost_claim(reading, *id, verdicts.by_site[*id].as_ref()))
    {
        if let Some(entry) = recorded.field_mut(tree, id).entry_mut(manager) {
            entry.lose_claim(tree.now());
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
    let was_no_field = matches!(old.declared(), Some(FieldValue::Order(_) | FieldValue::EmptyList));
    if is_finished || was_no_field || !old.is_active() {
        return None;
    }
    let mut entry = old.clone();
    entry.start_dropping(reading.tree.now());
    if let Some(verdict) = own_verdict {
        entry.set_standing(standing(verdict), reading.tree.now());
    }
    Some(entry)
}

/// What passes with the next read or confirmation is not kept, or every change would cost one more write.
fn standing(verdict: &Verdict<'_>) -> Standing {
    let reason = verdict.reason();
    let passes = matches!(reason, Reason::InSync | Reason::Pending | Reason::Rewritten | Reason::Adjusted);
    let is_unmet = reason == Reason::Clamped || reason == Reason::MustBeAbsent || (verdict.effect.is_none() && !passes);
    let rule = verdict.ruling.rule;
    Standing {
        unmet: is_unmet.then_some(reason),
        rule: rule.map(|rule| rule.name.clone()).unwrap_or_default(),
        rule_owner: rule.and_then(|rule| rule.owner.clone()).unwrap_or_default(),
    }
}
