//! Turns a decision into its event, and says whether there is anything to store.

use foldhash::HashSet;
use sha2::{Digest as _, Sha256};

use super::{Recorded, tidy};
use crate::document::{Path, Value};
use crate::engine::model::{
    Action, Change, Commit, Decision, Event, EventKind, FieldDecision, FieldValue, Head, Outcome, Reason, Refusal,
    State,
};
use crate::engine::read::Reading;
use crate::policy::Form;

/// The refusals of this many managers are remembered.
const MOST_REFUSALS: usize = 16;

/// Sets the decision's id if it has a patch or something is recorded.
pub fn commit(
    reading: &Reading<'_>,
    stored: &State,
    mut recorded: Recorded,
    decision: &mut Decision,
    mut events: Vec<Event>,
) -> Option<Commit> {
    let (tree, manager) = (reading.tree, &reading.proposal.manager);
    let is_new_refusal = note_refusal(reading, &mut recorded.head, decision);
    let fields = tree.in_stored_order(|id| recorded.fields[id].as_ref());
    let has_changed = fields != stored.fields || recorded.head != stored.head;
    decision.id = recorded.patch_id.or(has_changed.then_some(tree.environment.fresh_id));
    if !has_changed {
        return None;
    }

    let is_new_patch = recorded.patch_id.is_some() && !recorded.is_resend;
    let news: HashSet<Path> = recorded.news.iter().map(|id| tree.path(*id)).collect();
    let is_news = |field: &&FieldDecision| match field.reason {
        Reason::InSync => false,
        _ if is_new_refusal => field.is_blocked || field.reason.rejects(),
        _ => news.contains(&field.path) || (is_new_patch && field.action != Action::None),
    };
    let mut changes: Vec<_> = decision.fields.iter().filter(is_news).map(|field| change(reading, field)).collect();
    if is_new_patch || is_new_refusal || !recorded.news.is_empty() || recorded.has_new_overrides {
        let warned = decision.warnings.iter().map(|warning| Change {
            path: warning.path.to_string(),
            message: format!("{}: {}", warning.code, warning.message),
            ..Change::default()
        });
        changes.extend(warned);
        events.push(Event {
            decision_id: decision.id,
            ..Event::new(EventKind::Decision, manager, decision.summary.clone(), changes)
        });
    }
    let mut state = State { head: recorded.head, fields };
    tidy(&mut state, tree.policy, tree.now(), recorded.patch_id);
    Some(Commit::new(stored, state, events, manager))
}

/// A rejection or a blocked edit leaves nothing else behind. Says if this one is new.
fn note_refusal(reading: &Reading<'_>, head: &mut Head, decision: &Decision) -> bool {
    let (manager, is_edit) = (&reading.proposal.manager, reading.proposal.is_edit);
    let is_own = |refusal: &Refusal| refusal.manager == *manager && refusal.is_edit == is_edit;
    if decision.outcome != Outcome::Rejected && !(is_edit && decision.outcome == Outcome::Blocked) {
        head.refusals.retain(|refusal| !is_own(refusal));
        return false;
    }
    let refused = decision.fields.iter().filter(|field| field.is_blocked || field.reason.rejects());
    let digest = refused.fold(Sha256::new(), |digest, field| {
        digest.chain_update(format!("{} {} {}\n", field.path, field.reason, field.message))
    });
    let fingerprint = digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    if head.refusals.iter().any(|refusal| is_own(refusal) && refusal.fingerprint == fingerprint) {
        return false;
    }
    head.refusals.retain(|refusal| !is_own(refusal));
    let summary = decision.summary.as_str().into();
    head.refusals
        .insert(0, Refusal { manager: manager.clone(), is_edit, summary, fingerprint, since: reading.tree.now() });
    head.refusals.truncate(MOST_REFUSALS);
    true
}

/// An object or list that is more than one field is shown empty: what is in it may be undeclared.
fn change(reading: &Reading<'_>, field: &FieldDecision) -> Change {
    let shape = reading.tree.policy.root().at(&field.path);
    let own_part = |value: &Option<Value>| {
        value
            .as_ref()
            .map(|value| if shape.form(value) == Form::Single { value.clone() } else { FieldValue::Exists.shown() })
    };
    let is_plain = matches!(field.reason, Reason::Created | Reason::Changed);
    Change {
        path: field.path.to_string(),
        before: own_part(&field.live),
        after: own_part(if field.action == Action::None { &field.desired } else { &field.next }),
        reason: Some(field.reason),
        rule: field.rule.clone(),
        message: if is_plain { String::new() } else { field.message.clone() },
    }
}
