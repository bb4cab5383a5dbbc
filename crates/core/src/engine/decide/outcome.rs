//! What the caller should do, given the verdicts.

use super::verdict::{Release, Verdict, Why};
use super::verdicts::Verdicts;
use crate::engine::model::{Outcome, Reason};
use crate::engine::read::Reading;

/// Whether the caller wants the field changed and cannot have it.
pub fn is_blocked(reading: &Reading<'_>, verdict: &Verdict<'_>) -> bool {
    let is_disregarded = matches!(verdict.reason(), Reason::InitialOnly | Reason::NeverSent)
        || verdict.why == Why::Released(Release::ItemsFollow);
    verdict.unadjusted.unwrap_or(verdict.reason()).is_blocked() || (reading.declarer.is_none() && is_disregarded)
}

pub fn outcome_of(reading: &Reading<'_>, verdicts: &Verdicts<'_>) -> Outcome {
    let any = |wanted: &dyn Fn(&Verdict<'_>) -> bool| verdicts.by_site.iter().flatten().any(wanted);
    let has_blocked = any(&|verdict| is_blocked(reading, verdict));
    if verdicts.rejects() || !reading.tree.unaddressable.is_empty() || (has_blocked && reading.proposal.all_or_nothing)
    {
        Outcome::Rejected
    } else if any(&|verdict| verdict.why == Why::Deleted) {
        Outcome::Delete
    } else if verdicts.sends().next().is_some() {
        if reading.tree.exists() { Outcome::Update } else { Outcome::Create }
    } else if has_blocked {
        Outcome::Blocked
    } else if any(&|verdict| verdict.reason() == Reason::Pending) {
        Outcome::Wait
    } else {
        Outcome::NoChange
    }
}
