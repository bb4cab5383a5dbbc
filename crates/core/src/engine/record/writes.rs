//! Records the patch that is handed out, field by field, and counts reverts.

use uuid::Uuid;

use super::recorded::Recorded;
use crate::engine::decide::{Gain, Verdict, Verdicts};
use crate::engine::model::{Entry, FieldValue, OpenPatch, Purpose, Stage, Write};
use crate::engine::read::{Effect, Reading, SiteId};

/// How many earlier patches with the same write can still be confirmed.
const MOST_PATCHES_PER_WRITE: usize = 4;

pub fn record(reading: &Reading<'_>, verdicts: &Verdicts<'_>, recorded: &mut Recorded) {
    let sends = verdicts.by_site.iter().enumerate().filter_map(|(id, verdict)| Some((id, verdict.as_ref()?)));
    let writes: Vec<_> =
        sends.filter_map(|(id, verdict)| Some((id, new_write(reading, recorded, id, verdict)?))).collect();
    if writes.is_empty() {
        return;
    }
    let resent = resent_patch(recorded, &writes);
    let id = resent.unwrap_or(reading.tree.environment.fresh_id);
    (recorded.patch_id, recorded.is_resend) = (Some(id), resent.is_some());
    if resent.is_none() {
        recorded.head.patches.push(OpenPatch {
            id,
            manager: reading.proposal.manager.clone(),
            writes: writes.len(),
            is_accepted: false,
        });
        writes.into_iter().for_each(|(site, write)| add(reading, recorded, site, write, id));
    }
}

fn new_write(reading: &Reading<'_>, recorded: &Recorded, id: SiteId, verdict: &Verdict<'_>) -> Option<Write> {
    let (tree, manager) = (&reading.tree, &reading.proposal.manager);
    let effect = verdict.effect.as_ref().filter(|effect| **effect != Effect::Set(FieldValue::EmptyList))?;
    let purpose = match &tree[id].wish {
        _ if reading.declarer.is_none() => Purpose::Edit,
        _ if !verdict.is_own_value => Purpose::Incidental,
        Some(wish) => Purpose::Declared(tree.seal(id, wish)),
        None => Purpose::Drop,
    };
    let has_claim = |entry: Option<&Entry>| entry.is_some_and(|entry| entry.has_claim());
    Some(Write {
        manager: manager.clone(),
        patches: Vec::new(),
        stage: Stage::Unconfirmed,
        value: effect.value().map(|wish| tree.seal(id, wish)),
        before: tree.observe(id),
        purpose,
        took_claim: has_claim(recorded.entry(id, manager))
            && (!has_claim(tree[id].entry(manager)) || matches!(verdict.claim, Gain::Seize(_))),
        is_revert: verdict.is_revert,
        since: tree.now(),
    })
}

fn is_same_write(a: &Write, b: &Write) -> bool {
    a.is_open() && a.manager == b.manager && a.value == b.value && a.purpose == b.purpose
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
    let is_whole =
        recorded.head.patches.iter().any(|patch| patch.id == id && patch.writes == writes.len() && !patch.is_accepted);
    (is_whole && earlier.all(|other| other == Some(id))).then_some(id)
}

fn add(reading: &Reading<'_>, recorded: &mut Recorded, id: SiteId, mut write: Write, patch: Uuid) {
    let (tree, fight) = (&reading.tree, reading.tree.policy.fight);
    let field = recorded.field_mut(tree, id);
    if let Some(earlier) = field.writes.iter().find(|old| is_same_write(old, &write)) {
        // A resend is no new revert, and takes no new claim.
        write =
            Write { stage: Stage::Unconfirmed, took_claim: write.took_claim || earlier.took_claim, ..earlier.clone() };
    } else if let Some(entry) = field.entry_mut(&write.manager).filter(|_| write.is_revert) {
        entry.reverts.count(write.since, fight);
    }
    write.patches.push(patch);
    write.patches.drain(..write.patches.len().saturating_sub(MOST_PATCHES_PER_WRITE));
    field.writes.retain(|old| old.manager != write.manager || matches!(old.stage, Stage::Landed { .. }));
    field.writes.push(write);
}
