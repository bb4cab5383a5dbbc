//! The one line that sums a decision up.

use std::collections::{BTreeMap, BTreeSet};

use super::note::Note;
use crate::engine::model::{Action, Outcome, Reason, Warning, name_or_resource, name_some};

/// One line, fit for a log or a status condition.
pub fn summary(outcome: Outcome, fields: &[Note<'_>], warnings: &[Warning]) -> String {
    let mut groups = BTreeMap::<_, Vec<&Note<'_>>>::new();
    for field in fields.iter().filter(|field| field.reason != Reason::InSync) {
        let group = match (field.reason, field.action) {
            (reason, _) if reason.rejects() => (0, "refused", Some(reason)),
            _ if outcome == Outcome::Delete => (1, "deletes", None),
            (_, Action::Set | Action::Remove) => (1, "sends", None),
            (reason, _) if field.is_blocked => (2, "blocked on", Some(reason)),
            (Reason::Pending, _) => (3, "waits for", None),
            _ if outcome == Outcome::Rejected => continue,
            (reason, Action::None) => (4, "leaves", Some(reason)),
        };
        groups.entry(group).or_default().push(field);
    }
    let mut parts: Vec<_> = groups
        .into_iter()
        .map(|((_, verb, reason), fields)| {
            let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
            format!("{verb} {}{reason}", name_some(fields.iter().map(|field| name_or_resource(&field.path))))
        })
        .collect();
    let reverts =
        Vec::from_iter(fields.iter().filter(|field| field.action != Action::None && !field.reverted.is_empty()));
    if !reverts.is_empty() {
        let writers = name_some(BTreeSet::from_iter(reverts.iter().map(|field| &field.reverted)).into_iter());
        let paths = name_some(reverts.iter().map(|field| name_or_resource(&field.path)));
        parts.insert(1, format!("reverts the change by {writers} to {paths}"));
    }
    if parts.is_empty() {
        parts.push(if outcome == Outcome::Create { "sends an empty document" } else { "all is in sync" }.to_owned());
    }
    let codes: BTreeSet<_> = warnings.iter().map(|warning| warning.code.name()).collect();
    if !codes.is_empty() {
        parts.push(format!("warns {}", Vec::from_iter(codes).join(", ")));
    }
    format!("{outcome}: {}", parts.join("; "))
}
