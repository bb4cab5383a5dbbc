//! The history: what each step says has changed.

use uuid::Uuid;

use super::field::Field;
use super::owners;
use super::reason::Reason;
use super::state::State;
use super::wording::{name_or_resource, name_some};
use crate::document::{Path, Pattern, Text, Value};
use crate::names::named_enum;

named_enum! {
    EventKind {
        Decision = "DECISION",
        Confirmation = "CONFIRMATION",
        /// A read showed an unconfirmed or accepted write.
        Landed = "LANDED",
        OutsideChange = "OUTSIDE_CHANGE",
        OwnerChange = "OWNER_CHANGE",
        /// A new `uid` started the resource over.
        Recreated = "RECREATED",
        Hold = "HOLD",
        Lift = "LIFT",
        Release = "RELEASE",
        Transfer = "TRANSFER",
        Forget = "FORGET",
        Pause = "PAUSE",
        Resume = "RESUME",
        PolicyChange = "POLICY_CHANGE",
        Recover = "RECOVER",
        /// A write by someone who does not ask was refused, or some of its fields were kept.
        Stopped = "STOPPED",
        HoldExpired = "HOLD_EXPIRED",
        PauseExpired = "PAUSE_EXPIRED",
        Scrub = "SCRUB",
        Fight = "FIGHT",
        FightEnded = "FIGHT_ENDED",
        /// One that a newer release stored, or that cannot be read.
        Unknown = "UNKNOWN",
    }
}

/// One entry of the history. It holds no sensitive or hidden value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub kind: EventKind,
    /// Who acted; for an outside change, the writer if it is known.
    pub manager: Text,
    /// Who a writer proved to be at the target, if a review showed that.
    pub user: Text,
    pub decision_id: Option<Uuid>,
    pub summary: String,
    pub changes: Vec<Change>,
}

/// What an event did to one field. For a change of owner, the values are lists of owners.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change {
    /// A field, or for a hold or pause a pattern. It is empty for the resource itself.
    pub path: Pattern,
    pub before: Option<Value>,
    pub after: Option<Value>,
    pub reason: Option<Reason>,
    pub rule: Text,
    pub message: String,
}

impl Change {
    pub fn creation() -> Self {
        Self { after: Some(Value::empty_object()), ..Self::default() }
    }

    pub fn deletion() -> Self {
        Self { before: Some(Value::empty_object()), ..Self::default() }
    }

    pub fn at(path: &Path) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

impl Event {
    /// `writer` is empty if it is not known.
    pub fn outside_change(writer: &str, changes: Vec<Change>) -> Self {
        Self::outside_change_by(writer, "", changes)
    }

    pub fn outside_change_by(writer: &str, user: &str, changes: Vec<Change>) -> Self {
        let did = match changes.first() {
            Some(first) if *first == Change::deletion() => "deleted the resource".to_owned(),
            Some(first) if *first == Change::creation() => "created the resource".to_owned(),
            _ => format!("changed {}", name_changes(&changes)),
        };
        let summary = format!("{} {did}", super::name_writer(writer, user));
        Self { user: user.into(), ..Self::new(EventKind::OutsideChange, writer, summary, changes) }
    }

    pub fn new(kind: EventKind, manager: &str, summary: String, changes: Vec<Change>) -> Self {
        Self { kind, manager: manager.into(), user: Text::default(), decision_id: None, summary, changes }
    }
}

/// A new state, with the events to store beside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub state: State,
    pub events: Vec<Event>,
}

impl Commit {
    /// The fields that it records as changed from outside. A deletion is none.
    pub fn outside_changes(&self) -> impl Iterator<Item = Path> {
        let changes =
            self.events.iter().filter(|event| event.kind == EventKind::OutsideChange).flat_map(|event| &event.changes);
        changes.filter_map(|change| change.path.as_path()).filter(|path| !path.is_root())
    }

    /// Adds the changes of owner that going from `old` to `state` implies.
    pub fn new(old: &State, state: State, mut events: Vec<Event>, manager: &str) -> Self {
        let changes = owner_changes(old, &state);
        if !changes.is_empty() {
            let summary = format!("{} changed owner", name_changes(&changes));
            let decision_id = events.last().and_then(|event| event.decision_id);
            events.push(Event { decision_id, ..Event::new(EventKind::OwnerChange, manager, summary, changes) });
        }
        Self { state, events }
    }
}

fn owner_changes(old: &State, new: &State) -> Vec<Change> {
    let names = |field: Option<&Field>| {
        let names = field.map(|field| owners::of_field(field, None)).unwrap_or_default();
        (!names.is_empty()).then(|| Value::list(names.into_iter().map(|(owner, _)| Value::Text(owner.name))))
    };
    let change = |(old, new): (Option<&Field>, Option<&Field>)| {
        let (before, after) = (names(old), names(new));
        (before != after).then_some(())?;
        Some(Change { before, after, ..Change::at(&new.or(old)?.path) })
    };
    old.paired_fields(new).into_iter().filter_map(change).collect()
}

/// The first few paths of `changes`, for a summary.
pub fn name_changes(changes: &[Change]) -> String {
    name_some(changes.iter().map(|change| name_or_resource(&change.path)))
}
