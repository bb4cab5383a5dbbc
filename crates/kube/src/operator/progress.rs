//! What an operator does with the broker's answers.

use std::time::Duration;

use fieldwarden_client::proto::{Outcome, ProposeResponse, Reason};
use fieldwarden_core::document::Value;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use tonic::Status;

use super::Error;
use crate::object::{path, text_at};

/// Without wakeups, nothing else shows that a hold was lifted or a policy changed.
const RESYNC: Duration = Duration::from_secs(300);
const FINALIZER_RESYNC: Duration = Duration::from_secs(5);
const AFTER_ERROR: Duration = Duration::from_secs(10);
const MOST_NAMED: usize = 5;
const LONGEST_MESSAGE: usize = 4_000;
const TYPE: &str = "Reconciled";

/// A condition's reasons, by their names. Of several children, the first of these counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Unavailable,
    Forbidden,
    NoPolicy,
    Invalid,
    Error,
    Rejected,
    Blocked,
    Unknown,
    Waiting,
    InSync,
    Deleting,
}

/// How far a reconcile got.
#[derive(Debug)]
#[non_exhaustive]
pub struct Progress {
    /// When to reconcile again, for `Action::requeue`.
    pub requeue_after: Duration,
    /// For the owner's status, with the type `Reconciled`. It has the owner's old time while its status stays the same.
    pub condition: Condition,
    /// The broker's last answer for the child that is furthest from being in sync. A finalizer that is done has none.
    pub decision: Option<ProposeResponse>,
    /// In the order given, and then those that are no longer wanted.
    pub children: Vec<Child>,
}

/// What became of one object.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Child {
    /// Its kind and name at the broker, such as `apps.Deployment shop/web`. Empty for an error about all.
    pub name: String,
    /// It was to be removed.
    pub is_unwanted: bool,
    /// The broker's last answer, unless there is an error or its removal waits for the other children.
    pub decision: Option<ProposeResponse>,
    /// Why it could not be reconciled.
    pub error: Option<Error>,
    /// A write stands, but the broker was not told. It learns of it from the next proposal.
    pub confirm_error: Option<Status>,
}

impl Child {
    pub(super) fn answered(name: String, decision: ProposeResponse) -> Self {
        Self { name, decision: Some(decision), ..Self::default() }
    }

    pub(super) fn failed(name: String, error: Error) -> Self {
        Self { name, error: Some(error), ..Self::default() }
    }

    pub(super) fn put_off(name: String) -> Self {
        Self { name, is_unwanted: true, ..Self::default() }
    }

    pub(super) fn gone(name: String) -> Self {
        let mut decision = ProposeResponse::default();
        decision.set_outcome(Outcome::NoChange);
        decision.done = true;
        Self { is_unwanted: true, ..Self::answered(name, decision) }
    }

    pub(super) fn standing(&self) -> Standing {
        let Some(decision) = &self.decision else {
            return self.error.as_ref().map_or(Standing::Waiting, |error| error.explain().0);
        };
        match decision.outcome() {
            Outcome::Rejected => Standing::Rejected,
            _ if decision.fields.iter().any(|field| field.blocked) => Standing::Blocked,
            Outcome::Blocked => Standing::Blocked,
            _ if decision.fields.iter().any(|field| field.reason() == Reason::Pending) => Standing::Waiting,
            _ if self.is_unwanted && !decision.done => Standing::Waiting,
            Outcome::Wait => Standing::Waiting,
            Outcome::Create | Outcome::Update | Outcome::NoChange => Standing::InSync,
            _ => Standing::Unknown,
        }
    }

    pub(super) fn message(&self) -> String {
        let message = match (&self.decision, &self.error) {
            (Some(decision), _) => decision.summary.clone(),
            (None, Some(error)) => error.explain().1,
            (None, None) => "it is removed once the other children are in sync".to_owned(),
        };
        if self.name.is_empty() { message } else { format!("{}: {message}", self.name) }
    }

    fn needs_a_look(&self) -> bool {
        let warns = self.decision.as_ref().is_some_and(|decision| !decision.warnings.is_empty());
        self.standing() != Standing::InSync || (warns && !self.is_unwanted)
    }

    fn requeue_after(&self) -> Duration {
        let Some(decision) = &self.decision else { return if self.error.is_some() { AFTER_ERROR } else { RESYNC } };
        let latest = if self.is_unwanted && self.standing() == Standing::Waiting { FINALIZER_RESYNC } else { RESYNC };
        decision
            .requeue_after
            .and_then(|asked| Duration::try_from(asked).ok())
            .map_or(latest, |asked| asked.min(latest))
    }
}

pub fn generation(owner: &Value) -> Option<i64> {
    if let Value::Int(generation) = owner.at(&path(&["metadata", "generation"]))? { Some(*generation) } else { None }
}

impl Progress {
    pub(super) fn of(owner: &Value, children: Vec<Child>) -> Self {
        let mut by_gravity = Vec::from_iter(&children);
        by_gravity.sort_by_cached_key(|child| child.standing());
        let gravest = by_gravity.first();
        Self {
            requeue_after: children.iter().map(Child::requeue_after).min().unwrap_or(RESYNC),
            condition: condition(
                owner,
                gravest.map_or(Standing::InSync, |child| child.standing()),
                message(&by_gravity),
            ),
            decision: gravest.and_then(|child| child.decision.clone()),
            children,
        }
    }

    /// The message is the decision's own summary.
    pub(super) fn applied(owner: &Value, child: Child) -> Self {
        let mut progress = Self::of(owner, vec![child]);
        progress.decision.iter().for_each(|decision| progress.condition.message.clone_from(&decision.summary));
        progress
    }

    pub(super) fn finalizing(owner: &Value, children: Vec<Child>) -> Self {
        let mut progress = Self::of(owner, children);
        if progress.children.iter().all(|child| child.error.is_none()) {
            let message = if progress.children.is_empty() { String::new() } else { progress.condition.message };
            progress.condition = condition(owner, Standing::Deleting, message);
            progress.requeue_after = progress.requeue_after.min(FINALIZER_RESYNC);
        }
        progress
    }

    pub(super) fn or_first_error(mut self) -> Result<Self, Error> {
        self.children.iter_mut().find_map(|child| child.error.take()).map_or(Ok(self), Err)
    }
}

/// It says the same for as long as all is well, so that the status rests.
fn message(by_gravity: &[&Child]) -> String {
    let troubled = Vec::from_iter(by_gravity.iter().filter(|child| child.needs_a_look()));
    if troubled.is_empty() {
        return "all children are in sync".to_owned();
    }
    let more = (troubled.len() > MOST_NAMED).then(|| format!("and {} more", troubled.len() - MOST_NAMED));
    let mut text = Vec::from_iter(troubled.iter().take(MOST_NAMED).map(|child| child.message()).chain(more)).join("\n");
    text.truncate(text.floor_char_boundary(LONGEST_MESSAGE));
    text
}

fn condition(owner: &Value, standing: Standing, message: String) -> Condition {
    let status = if standing == Standing::InSync { "True" } else { "False" };
    let known = owner.at(&path(&["status", "conditions"])).and_then(Value::as_list).unwrap_or_default();
    let same = known.iter().find(|old| text_at(old, "type") == TYPE && text_at(old, "status") == status);
    Condition {
        type_: TYPE.to_owned(),
        status: status.to_owned(),
        reason: format!("{standing:?}"),
        message,
        observed_generation: generation(owner),
        last_transition_time: Time(
            same.and_then(|old| text_at(old, "lastTransitionTime").parse().ok()).unwrap_or_else(Timestamp::now),
        ),
    }
}
