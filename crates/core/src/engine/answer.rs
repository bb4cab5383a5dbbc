//! Puts the answer together.

use chrono::TimeDelta;

use super::model::VERSION_OF_THE_DELETED;
use super::tree::{ROOT, SiteId, Tree};
use crate::document::Text;
use crate::engine::decide::{Verdict, Verdicts, Why, is_blocked};
use crate::engine::explain::{Account, Note};
use crate::engine::model::{Decision, FieldDecision, Outcome, Owner, Preconditions, Proposal, owners};
use crate::engine::patch::Outlook;
use crate::engine::read::{Reading, View};
use crate::engine::record::Recorded;
use crate::policy::Policy;

/// When to ask again if nothing says how long a field will be stuck.
const DEFAULT_REQUEUE: TimeDelta = TimeDelta::minutes(5);
/// A cache is seldom behind for longer.
const AFTER_OUTDATED_READ: TimeDelta = TimeDelta::seconds(1);

/// It has no id yet. `next` is the resource after the patch.
pub fn decision(
    reading: &Reading<'_>,
    verdicts: &Verdicts<'_>,
    outcome: Outcome,
    account: Account<'_>,
    recorded: &Recorded,
    next: &View,
) -> Decision {
    let tree = &reading.tree;
    let stuck = account.notes.iter().filter_map(|note| note.subject).map(|(_, verdict)| verdict);
    let ends: Vec<_> = stuck
        .filter(|verdict| outcome != Outcome::Rejected && (verdict.is_stuck() || is_blocked(reading, verdict)))
        .map(|verdict| verdict.known_end(tree))
        .collect();
    let earliest = ends.iter().flatten().min().map_or(DEFAULT_REQUEUE, |end| *end - tree.now());

    let has_document = reading.proposal.include_document && !matches!(outcome, Outcome::Rejected | Outcome::Delete);
    let group =
        verdicts.update_group.filter(|_| outcome.has_patch()).and_then(|place| tree.policy.update_groups.get(place));
    let outlook = (outcome.has_patch() || has_document).then(|| Outlook::new(reading, verdicts));
    let patched = outlook.as_ref().filter(|_| outcome.has_patch());
    Decision {
        id: None,
        outcome,
        format: reading.format,
        patch: patched.map(Outlook::patch),
        document: outlook
            .as_ref()
            .filter(|_| has_document && (outcome.has_patch() || tree.exists()))
            .and_then(Outlook::document),
        update_mask: patched.map(Outlook::update_mask).unwrap_or_default(),
        fields: account.notes.into_iter().map(|note| field(tree, note, recorded, next)).collect(),
        warnings: account.warnings,
        summary: account.summary,
        requeue_after: (!ends.is_empty()).then_some(earliest),
        update_group: group.map(|group| group.name.clone()).unwrap_or_default(),
        preconditions: (outcome == Outcome::Delete).then(|| Preconditions {
            uid: reading.proposal.uid.clone(),
            version: tree.policy.version_field.as_ref().and_then(|path| tree[ROOT].live?.at(path)).cloned(),
        }),
        is_done: reading.proposal.is_leaving() && outcome == Outcome::NoChange,
        known_version: 0,
        lacks_managed_fields: tree[ROOT].live.is_some_and(|live| tree.policy.lacks_managed_fields(live)),
    }
}

/// The answer to a read that is older than `known_version`.
pub fn of_outdated_read(policy: &Policy, proposal: &Proposal, known_version: i64) -> Decision {
    let (why, requeue_after) = match known_version {
        VERSION_OF_THE_DELETED => {
            (format!("uid {} belongs to a resource that has been replaced", proposal.uid), DEFAULT_REQUEUE)
        }
        _ => (format!("live is older than version {known_version}, which has been seen"), AFTER_OUTDATED_READ),
    };
    Decision {
        id: None,
        outcome: Outcome::Wait,
        format: proposal.format.unwrap_or(policy.format),
        patch: None,
        document: None,
        update_mask: Vec::new(),
        fields: Vec::new(),
        warnings: Vec::new(),
        summary: format!("WAIT: {why}; read it again"),
        requeue_after: Some(requeue_after),
        update_group: Text::default(),
        preconditions: None,
        is_done: false,
        known_version,
        lacks_managed_fields: proposal.live.as_ref().is_some_and(|live| policy.lacks_managed_fields(live)),
    }
}

fn field(tree: &Tree<'_>, note: Note<'_>, recorded: &Recorded, next: &View) -> FieldDecision {
    let Note { subject, path, reason, action, is_blocked, message, rule, annotation, .. } = note;
    let values = subject
        .filter(|(id, _)| *id != ROOT)
        .map(|(id, _)| tree.shown(id, [tree[id].desired, tree[id].live, next.value(tree, id).as_ref()]));
    let [desired, live, next] = values.unwrap_or_default();
    let owners = subject.map(|(id, verdict)| owners_of(tree, id, verdict, recorded)).unwrap_or_default();
    let may_be_lost = subject.is_some_and(|(_, verdict)| verdict.why == Why::Overtaken { was_accepted: false });
    let is_retry = subject.is_some_and(|(id, _)| recorded.retried.contains(&id));
    FieldDecision {
        path,
        action,
        reason,
        message,
        owners,
        desired,
        live,
        next,
        rule,
        annotation,
        is_blocked,
        may_be_lost,
        is_retry,
    }
}

/// What stands in a field's way from elsewhere, such as a claim inside it, is named as if it were on the field.
fn owners_of(tree: &Tree<'_>, id: SiteId, verdict: &Verdict<'_>, recorded: &Recorded) -> Vec<Owner> {
    let stopping_hold = if let Why::Held(hold) = verdict.why { Some(hold) } else { None };
    let holds = [stopping_hold, tree[id].holds.other, tree[id].holds.own].into_iter().flatten();
    let hold = holds.map(|hold| tree.holds[hold]).find(|hold| hold.holder.is_some());
    let mut owners = if let Why::OwnedByOther(rivals) = &verdict.why {
        owners::of(hold, None, rivals.iter().map(|rival| &rival.manager))
    } else {
        let rule_owner = verdict.ruling.rule.and_then(|rule| rule.owner.as_ref());
        owners::of(
            hold,
            rule_owner,
            recorded.fields[id].iter().flat_map(|field| field.holders()).map(|entry| &entry.manager),
        )
    };
    owners.sort_by(|a, b| a.name.cmp(&b.name));
    owners.dedup();
    owners
}
