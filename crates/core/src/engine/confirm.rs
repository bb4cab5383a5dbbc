//! Did the write land?

use uuid::Uuid;

use super::learn::{change_of, could_be_the_resource, deleted, fail, land};
use super::tree::{ROOT, SiteId, Tree};
use crate::document::Value;
use crate::engine::model::{
    Change, Commit, Confirmation, EngineError, Environment, Event, EventKind, Head, Proposal, Refusal, Stage, State,
    Write, WriteResult, name_changes,
};
use crate::engine::read::{Inputs, note_filled_in};
use crate::engine::record;
use crate::policy::Policy;
use crate::policy::expression::within_budget;

/// Limit (answers): A confirmation's `error` in the history: {} characters. It is cut with no sign.
const MOST_ERROR_CHARS: usize = 2_000;

/// Applies a confirmation. `None` if it repeats one, or its write is forgotten or has been seen.
pub fn confirm(
    state: &State,
    policy: &Policy,
    confirmation: &Confirmation,
    environment: Environment<'_>,
) -> Result<Option<Commit>, EngineError> {
    // A patch from before a recovery is forgotten with all else that was applied.
    let is_current = |_: &Uuid| state.head.recoveries == environment.recoveries;
    let Some(patch) = find_patch(&state.head, confirmation)?.filter(is_current) else { return Ok(None) };
    within_budget(|| apply(state, policy, confirmation, environment, patch))?.map(Some)
}

fn find_patch(head: &Head, confirmation: &Confirmation) -> Result<Option<Uuid>, EngineError> {
    let own = head.patches.iter().filter(|patch| patch.manager == confirmation.manager);
    let meant: Vec<_> = own
        .filter(|patch| {
            confirmation.decision_id.map_or(patch.result == Some(WriteResult::Accepted), |id| patch.id == id)
        })
        .collect();
    match meant.as_slice() {
        [] => Ok(None),
        [patch] => Ok(patch.takes(confirmation.result).then_some(patch.id)),
        several => Err(EngineError::AmbiguousConfirmation(several.len())),
    }
}

fn apply(
    stored: &State,
    policy: &Policy,
    confirmation: &Confirmation,
    environment: Environment<'_>,
    patch: Uuid,
) -> Result<Commit, EngineError> {
    let live = confirmation.live.clone().filter(|_| confirmation.result == WriteResult::Applied);
    let live = live.filter(|live| could_be_the_resource(live, stored, patch));
    let read =
        Proposal { manager: confirmation.manager.clone(), desired: Value::empty_object(), live, ..Proposal::default() };
    let inputs = Inputs::new(stored, policy, &read, environment);
    let state = inputs.state();
    let written = state.fields.iter().filter(|field| field.writes.iter().any(|write| write.is_part_of(patch)));
    let mut tree = Tree::around(&inputs, written.map(|field| &field.path))?;

    let mut head = inputs.head();
    tree.version().into_iter().for_each(|version| head.versions.note_written(version, environment.now));
    let mut changes = Vec::new();
    let of_resource = state.writes_of_resource().iter().find(|write| write.is_part_of(patch));
    if let Some(deletion) =
        of_resource.filter(|write| write.value.is_none() && confirmation.result == WriteResult::Applied)
    {
        let (next, change) = deleted(state, deletion, policy, environment);
        return Ok(Commit::new(
            state,
            next,
            vec![event(policy, confirmation, patch, "the deletion", vec![change])],
            &confirmation.manager,
        ));
    }
    let written =
        Vec::from_iter(tree.ids().filter(|id| tree[*id].writes().iter().any(|write| write.is_part_of(patch))));
    for &id in &written {
        if let Some(at) = tree[id].writes().iter().position(|write| write.is_part_of(patch)) {
            let write = tree.field_mut(id).writes.remove(at);
            changes.extend(match confirmation.result {
                WriteResult::Applied => applied(&mut tree, &mut head, id, write),
                WriteResult::Accepted => Some(accepted(&mut tree, &mut head, id, write, patch)),
                WriteResult::Failed => Some(failed(&mut tree, &mut head, id, write, patch)),
            });
        }
    }
    for open in head.patches.iter_mut().filter(|open| open.id == patch) {
        if let Some(found) = &open.found {
            note_filled_in(&mut tree, &written, found);
        }
        open.result = Some(confirmation.result);
        open.writes = tree
            .ids()
            .flat_map(|id| tree[id].writes())
            .filter(|write| !write.has_landed() && write.patches.last() == Some(&patch))
            .count();
    }

    if confirmation.result == WriteResult::Failed && of_resource.is_some_and(|write| write.value.is_some()) {
        // Its next proposal takes this back, so it lasts only for a creation that is refused each time.
        let summary = "FAILED: refused by the target when it tried to create the resource".into();
        let (manager, since) = (confirmation.manager.clone(), environment.now);
        head.note_refusal(Refusal { manager, is_edit: false, summary, fingerprint: Default::default(), since });
    }
    let what = match of_resource {
        Some(write) => if write.value.is_some() { "the creation" } else { "the deletion" }.to_owned(),
        None => format!("the write to {}", name_changes(&changes)),
    };
    let mut next = State { head, fields: tree.fields() };
    record::tidy(&mut next, policy, environment.now, None);
    Ok(Commit::new(state, next, vec![event(policy, confirmation, patch, &what, changes)], &confirmation.manager))
}

fn event(policy: &Policy, confirmation: &Confirmation, patch: Uuid, what: &str, changes: Vec<Change>) -> Event {
    let error: String = confirmation.error.chars().take(MOST_ERROR_CHARS).collect();
    let summary = match confirmation.result {
        WriteResult::Applied => format!("APPLIED: the target finished {what}"),
        WriteResult::Accepted => format!("ACCEPTED: the target will carry out {what} later"),
        // A target's error often quotes what it was sent.
        WriteResult::Failed if policy.conceals() || error.is_empty() => format!("FAILED: {what} did not happen"),
        WriteResult::Failed => format!("FAILED: {what} did not happen: {error}"),
    };
    Event { decision_id: Some(patch), ..Event::new(EventKind::Confirmation, &confirmation.manager, summary, changes) }
}

fn applied(tree: &mut Tree<'_>, head: &mut Head, id: SiteId, write: Write) -> Option<Change> {
    if matches!(write.stage, Stage::Presumed { .. }) {
        return None;
    }
    let site = &tree[id];
    let is_queued = tree.has_queued(id, write.value.as_ref());
    let is_as_sent = !tree.exists()
        || !site.is_visible
        || tree.is_unreadable(id)
        || is_queued
        || tree.shows(id, write.value.as_ref());
    let form = if is_as_sent { write.value.clone() } else { tree.observe(id) };
    // This write explains what the next read shows.
    tree.field_mut(id).writes.retain(|other| !other.has_failed());
    if id == ROOT {
        // Otherwise the next read would show another manager's lost creation as landed, and so as having replaced this one.
        tree.field_mut(id).writes.retain(|other| other.stage != Stage::Unconfirmed);
        head.manager_mut(&write.manager).has_created = true;
    }
    let version = tree.version().unwrap_or_default();
    Some(land(tree, head, id, write, form, version))
}

fn accepted(tree: &mut Tree<'_>, head: &mut Head, id: SiteId, write: Write, patch: Uuid) -> Change {
    let until = tree.now() + tree.policy.in_flight_for;
    let (change, stage) = if !tree[id].is_visible {
        (land(tree, head, id, write.clone(), write.value.clone(), 0), Stage::Presumed { until })
    } else {
        (change_of(tree, id, &write, write.value.as_ref()), Stage::Accepted { until })
    };
    // From here on only this patch's result counts, not that of an earlier try.
    tree.field_mut(id).writes.push(Write { stage, patches: vec![patch], ..write });
    change
}

fn failed(tree: &mut Tree<'_>, head: &mut Head, id: SiteId, write: Write, patch: Uuid) -> Change {
    if write.patches.last() == Some(&patch) {
        return fail(tree, head, id, write);
    }
    // A later patch carries the same write, and may still succeed.
    let change = change_of(tree, id, &write, write.value.as_ref());
    tree.field_mut(id).writes.push(write);
    change
}
