//! Turns a decision into its event, and says whether there is anything to store.

use sha2::{Digest as _, Sha256};

use super::recorded::Recorded;
use super::tidy::tidy;
use crate::document::Value;
use crate::engine::decide::Why;
use crate::engine::explain::{Account, Note};
use crate::engine::model::{
    Action, Change, Commit, Event, EventKind, FieldValue, Head, Outcome, Reason, Refusal, State,
};
use crate::engine::read::{Reading, View};
use crate::engine::tree::{ROOT, Tree};
use crate::policy::Form;

/// What to store, if anything has changed.
pub fn commit(
    reading: &Reading<'_>,
    outcome: Outcome,
    recorded: &Recorded,
    account: &Account<'_>,
    next: &View,
) -> Option<Commit> {
    let (tree, manager, stored) = (&reading.tree, &reading.proposal.manager, &reading.inputs.stored);
    let mut state =
        State { head: recorded.head.clone(), fields: tree.in_stored_order(|id| recorded.fields[id].as_ref()) };
    let is_new_refusal = note_refusal(reading, &mut state.head, outcome, account);
    if state == **stored && !reading.inputs.has_bare_secrets {
        return None;
    }

    match tree.version() {
        Some(version) => state.head.versions.note_read(version, tree.now()),
        None if !tree.exists() => state.head.versions.read_at = None,
        None => {}
    }
    if let Some(path) =
        tree.policy.version_field.as_ref().filter(|path| tree[ROOT].live.is_some_and(|live| live.at(path).is_some()))
    {
        state.head.versions.shown_at = path.clone();
    }
    let mut events = reading.events.clone();
    let is_new_patch = recorded.patch_id.is_some() && !recorded.is_resend;
    if is_new_patch || is_new_refusal || !recorded.news.is_empty() || recorded.has_new_overrides {
        let is_news = |note: &&Note<'_>| {
            if is_new_refusal {
                return note.is_blocked;
            }
            let has_news = note.subject.is_some_and(|(id, _)| recorded.news.binary_search(&id).is_ok());
            note.reason != Reason::InSync && (has_news || (is_new_patch && note.action != Action::None))
        };
        let warned = account.warnings.iter().map(|warning| Change {
            message: format!("{}: {}", warning.code, warning.message),
            ..Change::at(&warning.path)
        });
        let changes = account.notes.iter().filter(is_news).map(|note| change(tree, note, next)).chain(warned).collect();
        let decision_id = Some(recorded.patch_id.unwrap_or(tree.environment.fresh_id));
        events
            .push(Event { decision_id, ..Event::new(EventKind::Decision, manager, account.summary.clone(), changes) });
    }
    tidy(&mut state, tree.policy, tree.now(), recorded.patch_id);
    Some(Commit::new(stored, state, events, manager))
}

/// A rejection leaves nothing else behind, and neither does an edit or a whole resource that is blocked. Says if this one is new.
fn note_refusal(reading: &Reading<'_>, head: &mut Head, outcome: Outcome, account: &Account<'_>) -> bool {
    let (manager, is_edit) = (&reading.proposal.manager, reading.declarer.is_none());
    let is_own = |refusal: &Refusal| refusal.manager == *manager && refusal.is_edit == is_edit;
    let is_about_resource = account
        .notes
        .iter()
        .filter_map(|note| note.subject)
        .any(|(id, verdict)| verdict.why == Why::Missing || (id == ROOT && reading.proposal.is_leaving()));
    if outcome != Outcome::Rejected && !((is_edit || is_about_resource) && outcome == Outcome::Blocked) {
        head.refusals.retain(|refusal| !is_own(refusal));
        return false;
    }
    let refused = account.notes.iter().filter(|note| note.is_blocked);
    let digest = refused.fold(Sha256::new(), |digest, field| {
        digest.chain_update(format!("{} {} {}\n", field.path, field.reason, field.message))
    });
    let fingerprint = digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    if head.refusals.iter().any(|refusal| is_own(refusal) && refusal.fingerprint == fingerprint) {
        return false;
    }
    let summary = account.summary.as_str().into();
    head.note_refusal(Refusal { manager: manager.clone(), is_edit, summary, fingerprint, since: reading.tree.now() });
    true
}

/// An object or list that is more than one field is shown empty: what is in it may be undeclared.
fn change(tree: &Tree<'_>, note: &Note<'_>, next: &View) -> Change {
    let values = note.subject.filter(|(id, _)| *id != ROOT).map(|(id, _)| {
        let after = if note.action == Action::None { tree[id].desired.cloned() } else { next.value(tree, id) };
        let own_part =
            |value: Value| if tree[id].shape.form(&value) == Form::Single { value } else { FieldValue::Exists.shown() };
        tree.shown(id, [tree[id].live, after.as_ref()]).map(|value| value.map(own_part))
    });
    let [before, after] = values.unwrap_or_default();
    let is_plain = matches!(note.reason, Reason::Created | Reason::Changed);
    Change {
        before,
        after,
        reason: Some(note.reason),
        rule: note.rule.clone(),
        message: if is_plain { String::new() } else { note.message.clone() },
        ..Change::at(&note.path)
    }
}
