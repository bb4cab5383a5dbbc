//! Records the patch that is handed out, field by field, and counts set-backs.

use std::sync::Arc;

use uuid::Uuid;

use super::recorded::Recorded;
use crate::engine::decide::{Gain, Verdict, Verdicts};
use crate::engine::model::known_writers::is_short_lived;
use crate::engine::model::{Claim, Entry, FieldValue, LastValue, OpenPatch, Purpose, Stage, Write};
use crate::engine::read::{Reading, View, undeclared_marks, writer};
use crate::engine::tree::{Effect, ROOT, Site, SiteId, is_scaled};

/// How many earlier patches with the same write can still be confirmed.
const MOST_PATCHES_PER_WRITE: usize = 4;

pub fn record(reading: &Reading<'_>, verdicts: &Verdicts<'_>, next: &View, recorded: &mut Recorded) {
    let places = next.places_of_new_items(&reading.tree);
    let sends = verdicts.by_site.iter().enumerate().filter_map(|(id, verdict)| Some((id, verdict.as_ref()?)));
    let writes: Vec<_> = sends
        .filter_map(|(id, verdict)| {
            Some((id, Write { place: places.get(&id).copied(), ..new_write(reading, id, verdict)? }))
        })
        .collect();
    if writes.is_empty() {
        return;
    }
    let is_retry =
        |(id, write): &&(SiteId, Write)| reading.tree[*id].writes().iter().any(|old| is_same_write(old, write));
    recorded.retried = writes.iter().filter(is_retry).map(|(id, _)| *id).collect();
    let resent = resent_patch(recorded, &writes);
    let id = resent.unwrap_or(reading.tree.environment.fresh_id);
    (recorded.patch_id, recorded.is_resend) = (Some(id), resent.is_some());
    let version = reading.tree.version().unwrap_or_default();
    let found = undeclared_marks(&reading.tree, &Vec::from_iter(writes.iter().map(|(site, _)| *site)));
    let found = found.map(|marks| Vec::from_iter(marks.into_iter().map(|(_, mark)| mark)));
    if resent.is_some() {
        for open in recorded.head.patches.iter_mut().filter(|open| open.id == id) {
            (open.version, open.found) = (version, found.clone());
        }
        writes.into_iter().for_each(|(site, write)| resend(reading, recorded, site, write));
    } else {
        recorded.head.patches.push(OpenPatch {
            id,
            manager: reading.proposal.manager.clone(),
            writes: writes.len(),
            version,
            found,
            result: None,
        });
        writes.into_iter().for_each(|(site, write)| add(reading, recorded, site, write, id));
    }
}

fn new_write(reading: &Reading<'_>, id: SiteId, verdict: &Verdict<'_>) -> Option<Write> {
    let (tree, manager) = (&reading.tree, &reading.proposal.manager);
    let effect = verdict.effect.as_ref().filter(|effect| **effect != Effect::Set(FieldValue::EmptyList))?;
    let purpose = match &tree[id].wish {
        _ if verdict.is_removal_by_rule() => Purpose::Absent,
        _ if reading.declarer.is_none() => Purpose::Edit,
        _ if !verdict.is_own_value => Purpose::Incidental,
        Some(wish) => Purpose::Declared(tree.seal(id, wish)),
        None => Purpose::Drop,
    };
    Some(Write {
        manager: manager.clone(),
        patches: Vec::new(),
        stage: Stage::Unconfirmed,
        value: effect.value().map(|wish| tree.seal(id, wish)),
        before: tree.observe(id),
        purpose,
        claim_before: claim_before(&tree[id], manager, verdict),
        earlier: Vec::new(),
        is_contradicted: false,
        cancels: tree[id].queued_value().map(|queued| tree.seal(id, &FieldValue::Value(queued.clone()))),
        place: None,
        sent_at: tree.now(),
        is_revert: reading.declarer.is_some() && (verdict.is_revert || (id == ROOT && is_made_again(reading))),
        since: tree.now(),
    })
}

/// A claim that an earlier write took is still only lent, until this one lands.
fn claim_before(site: &Site<'_>, manager: &str, verdict: &Verdict<'_>) -> Option<Claim> {
    let has_claim = site.entry(manager).is_some_and(Entry::has_claim);
    let earlier = site.writes().iter().find(|write| has_claim && write.is_open_wish_of(manager));
    let taken = match (&verdict.claim, site.entry(manager).map_or(&Claim::None, Entry::claim)) {
        (Gain::None, _) | (Gain::Take, Claim::Held | Claim::Disputed) => None,
        (Gain::Seize(_), Claim::Disputed) => Some(Claim::Disputed),
        (Gain::Seize(_), Claim::Held) | (Gain::Take | Gain::Seize(_), Claim::None | Claim::LostTo(_)) => {
            Some(Claim::None)
        }
    };
    earlier.and_then(|write| write.claim_before.clone()).or(taken)
}

fn is_same_write(a: &Write, b: &Write) -> bool {
    !a.has_landed() && a.manager == b.manager && a.value == b.value && a.purpose == b.purpose
}

/// The unconfirmed patch that had exactly these writes.
fn resent_patch(recorded: &Recorded, writes: &[(SiteId, Write)]) -> Option<Uuid> {
    let mut earlier = writes.iter().map(|(id, write)| {
        let same = recorded.fields[*id]
            .as_ref()?
            .writes
            .iter()
            .find(|old| is_same_write(old, write) && old.stage == Stage::Unconfirmed)?;
        same.patches.last().copied()
    });
    let id = earlier.next()??;
    let is_whole = recorded
        .head
        .patches
        .iter()
        .any(|patch| patch.id == id && patch.writes == writes.len() && patch.result.is_none());
    (is_whole && earlier.all(|other| other == Some(id))).then_some(id)
}

/// A resend is no new revert, but replaces what live shows now.
fn resend(reading: &Reading<'_>, recorded: &mut Recorded, id: SiteId, write: Write) {
    for earlier in recorded.field_mut(&reading.tree, id).writes.iter_mut().filter(|old| is_same_write(old, &write)) {
        earlier.resend(write.before.clone(), write.since, reading.tree.policy);
        earlier.cancels = write.cancels.clone().or(earlier.cancels.take());
        (earlier.place, earlier.claim_before) = (write.place, write.claim_before.clone());
    }
}

fn add(reading: &Reading<'_>, recorded: &mut Recorded, id: SiteId, mut write: Write, patch: Uuid) {
    let earlier = recorded.field_mut(&reading.tree, id).writes.iter().find(|old| is_same_write(old, &write)).cloned();
    if earlier.as_ref().is_some_and(Write::is_open) {
        resend(reading, recorded, id, write.clone());
        let field = recorded.field_mut(&reading.tree, id);
        write = field.writes.iter().find(|old| is_same_write(old, &write)).cloned().unwrap_or(write);
    } else {
        // A patch that was reported failed can still be confirmed by the replica that succeeded.
        write.patches = earlier.map(|earlier| earlier.patches).unwrap_or_default();
        if write.is_revert {
            count_set_back(reading, recorded, id, &write);
        }
    }
    write.patches.push(patch);
    write.patches.drain(..write.patches.len().saturating_sub(MOST_PATCHES_PER_WRITE));
    let field = recorded.field_mut(&reading.tree, id);
    field.writes.retain(|old| old.manager != write.manager || old.has_landed());
    // Most fields never have a second.
    field.writes.reserve_exact(1);
    field.writes.push(write);
}

/// Someone else has deleted the resource. An observer counts that instead, as it may know who.
fn is_made_again(reading: &Reading<'_>) -> bool {
    let (head, environment, proposal) = (&reading.head, reading.tree.environment, reading.proposal);
    !reading.tree.exists()
        && head.manager(&proposal.manager).is_some_and(|manager| manager.has_adopted)
        && !head.is_watched(environment)
        && !is_short_lived(&environment.resource.kind, &proposal.desired)
}

fn count_set_back(reading: &Reading<'_>, recorded: &mut Recorded, id: SiteId, write: &Write) {
    let tree = &reading.tree;
    let [before, after] = [&write.before, &write.value].map(|value| value.as_ref().map(FieldValue::shown));
    let other = Some(writer(tree, id)).filter(|other| *other != write.manager).unwrap_or_default();
    let replaced = LastValue { writer: other, shown: before, is_scaling: is_scaled(tree, id), ..LastValue::default() };
    let own = LastValue { writer: write.manager.clone(), shown: after, ..LastValue::default() };
    let terms = tree[id].shape.fight_terms();
    Arc::make_mut(&mut recorded.head.contests).count(&tree.path(id), [replaced, own], write.since, terms);
}
