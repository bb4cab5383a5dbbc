//! Counts a decision in the metrics.

use std::collections::{BTreeMap, HashMap};

use crate::document::Path;
use crate::engine::{Action, Decision, Reason, WarningCode};
use crate::telemetry::Decider;

pub(super) fn count(decision: &Decision, decider: &Decider) {
    decider.decision(decision.outcome.name());
    // A decision can have thousands of fields, but few rules.
    let (mut groups, mut overridden) = (BTreeMap::<_, u64>::new(), 0);
    for field in decision.fields.iter().filter(|field| field.reason != Reason::InSync) {
        let owner = field.owners.first().filter(|_| field.reason == Reason::OwnedByOther).map(|owner| &owner.name);
        *groups.entry((&field.rule, field.reason, owner, field.is_retry)).or_default() += 1;
        overridden += u64::from(!field.annotation.is_empty() && field.action != Action::None);
    }
    let repeats_patch = decision.fields.iter().any(|field| field.is_retry);
    for ((rule, reason, owner, is_retry), count) in groups {
        decider.fields(count, rule, reason.name());
        match (reason, owner) {
            (Reason::DriftKept, _) if !repeats_patch => decider.drift(count, rule, "kept"),
            (Reason::DriftReverted, _) if !is_retry => decider.drift(count, rule, "reverted"),
            (_, Some(owner)) => decider.conflicts(count, rule, owner),
            _ => {}
        }
    }
    if overridden > 0 {
        decider.overrides(overridden, "applied");
    }
    let mut set_backs = None;
    for warning in &decision.warnings {
        match warning.code {
            WarningCode::Fight => {
                let set_backs: &HashMap<_, _> = set_backs.get_or_insert_with(|| first_tries(decision));
                set_backs.get(&warning.path).inspect(|rule| decider.fight(rule));
            }
            WarningCode::OverrideInvalid => decider.overrides(1, "invalid"),
            WarningCode::OverrideRefused => decider.overrides(1, "refused"),
            _ => {}
        }
    }
}

/// The rule of each field that is sent. One that lost the race for its version is sent again, and is still one set-back.
fn first_tries(decision: &Decision) -> HashMap<&Path, &str> {
    let sent = decision.fields.iter().filter(|field| field.action != Action::None && !field.is_retry);
    sent.map(|field| (&field.path, field.rule.as_str())).collect()
}
