//! What an operator does with the broker's answer.

use std::time::Duration;

use fieldwarden_core::document::Value;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;

use crate::object::path;
use fieldwarden_client::proto::{Outcome, ProposeResponse, Reason};

/// A hold can be lifted, or a policy changed, with no event in the cluster.
const RESYNC: Duration = Duration::from_secs(300);
const FINALIZER_RESYNC: Duration = Duration::from_secs(5);

/// How far a reconcile got.
#[derive(Debug)]
#[non_exhaustive]
pub struct Progress {
    /// When to reconcile again, for `Action::requeue`.
    pub requeue_after: Duration,
    /// For the owner's status, with the type `Reconciled`. Keep the old time while its status stays the same.
    pub condition: Condition,
    /// The broker's last answer. A finalizer that is done has none.
    pub decision: Option<ProposeResponse>,
}

pub fn generation(owner: &Value) -> Option<i64> {
    if let Value::Int(generation) = owner.at(&path(&["metadata", "generation"]))? { Some(*generation) } else { None }
}

impl Progress {
    pub(super) fn applied(owner: &Value, decision: ProposeResponse) -> Self {
        let reason = match decision.outcome() {
            Outcome::Rejected => "Rejected",
            _ if decision.fields.iter().any(|field| field.blocked) => "Blocked",
            Outcome::Blocked => "Blocked",
            _ if decision.fields.iter().any(|field| field.reason() == Reason::Pending) => "Waiting",
            Outcome::Wait => "Waiting",
            Outcome::Create | Outcome::Update | Outcome::NoChange => "InSync",
            _ => "Unknown",
        };
        Self::new(owner, reason, Some(decision), RESYNC)
    }

    pub(super) fn finalizing(owner: &Value, unfinished: Option<ProposeResponse>) -> Self {
        Self::new(owner, "Deleting", unfinished, FINALIZER_RESYNC)
    }

    fn new(owner: &Value, reason: &str, decision: Option<ProposeResponse>, latest: Duration) -> Self {
        let asked = decision.as_ref().and_then(|decision| Duration::try_from(decision.requeue_after?).ok());
        let condition = Condition {
            type_: "Reconciled".to_owned(),
            status: if reason == "InSync" { "True" } else { "False" }.to_owned(),
            reason: reason.to_owned(),
            message: decision.as_ref().map(|decision| decision.summary.clone()).unwrap_or_default(),
            observed_generation: generation(owner),
            last_transition_time: Time(Timestamp::now()),
        };
        Self { requeue_after: asked.unwrap_or(latest).min(latest), condition, decision }
    }
}
