//! Tells a recreated resource from the one that it replaced.

use std::sync::Arc;

use crate::document::Text;
use crate::engine::model::{Change, Environment, Event, EventKind, Field, Head, Manager, State, Told, Versions, Write};
use crate::policy::Policy;

/// What a request's `uid` says about the stored state.
pub enum Incarnation {
    Same,
    /// The resource has been recreated or deleted: this is the state to go on from.
    New(Box<State>, Event),
    /// The caller read the resource that was replaced.
    Replaced,
}

pub fn check_uid(state: &State, uid: &Text, manager: &str) -> Incarnation {
    let head = &state.head;
    if uid.is_empty() || *uid == head.uid {
        return Incarnation::Same;
    }
    if *uid == head.replaced_uid {
        return Incarnation::Replaced;
    }
    if head.uid.is_empty() {
        return Incarnation::Same;
    }
    let summary = format!(
        "the resource was recreated: its uid went from {} to {uid}, so claims and last-applied values start over",
        head.uid
    );
    Incarnation::New(
        Box::new(State { head: successor(head, uid.clone()), fields: Vec::new() }),
        Event::new(EventKind::Recreated, manager, summary, Vec::new()),
    )
}

/// What a read that finds nothing says about the stored state.
pub fn check_missing(state: &State, policy: &Policy, environment: Environment<'_>) -> Incarnation {
    let now = environment.now;
    let writes = state.writes_of_resource();
    let may_predate_creation = writes.iter().any(|write| write.value.is_some() && write.lags_until(now).is_some());
    let deletion = writes.iter().find(|write| write.value.is_none() && write.is_open());
    let Some(deletion) = deletion.filter(|_| !may_predate_creation) else { return Incarnation::Same };
    let (after, change) = deleted(state, deletion, policy, environment);
    let event = Event::new(EventKind::Landed, &deletion.manager, "a read showed the deletion".to_owned(), vec![change]);
    Incarnation::New(Box::new(after), Event { decision_id: deletion.patches.last().copied(), ..event })
}

/// The state once `deletion` has landed. The write itself stays for as long as a read may still show the resource.
pub fn deleted(state: &State, deletion: &Write, policy: &Policy, environment: Environment<'_>) -> (State, Change) {
    let now = environment.now;
    let landed = deletion.clone().into_landed(None, now + policy.read_lag);
    let root = (!policy.read_lag.is_zero()).then(|| Arc::new(Field { writes: vec![landed], ..Field::default() }));
    let mut after = State { head: successor(&state.head, Text::default()), fields: root.into_iter().collect() };
    after.head.tell(Told::new(&deletion.manager, [0, 0], now), Told::DELETION, environment);
    (after, Change::deletion())
}

/// What outlasts a resource.
pub fn successor(head: &Head, uid: Text) -> Head {
    // Generations guard against an old replica, whichever resource it writes to.
    let with_sources = head.managers.iter().filter(|manager| !manager.generations.is_empty());
    let managers = with_sources.map(|old| Manager {
        name: old.name.clone(),
        generations: old.generations.clone(),
        ..Default::default()
    });
    Head {
        layout: head.layout.clone(),
        conversions: head.conversions.clone(),
        digest_key_id: head.digest_key_id,
        recoveries: head.recoveries,
        uid,
        replaced_uid: if head.uid.is_empty() { &head.replaced_uid } else { &head.uid }.clone(),
        managers: managers.collect(),
        holds: head.holds.clone(),
        versions: Versions { read_at: None, ..head.versions.clone() },
        observed: head.observed.clone(),
        contests: head.contests.clone(),
        told: head.told.clone(),
        ..Head::default()
    }
}

/// `state` without what it knows of versions above `version`, and with no uid taken for gone: a restore has brought
/// an earlier time back.
pub fn rewound(state: &State, version: i64) -> (State, Event) {
    let mut state = state.clone();
    let head = &mut state.head;
    head.versions = Versions { shown_at: head.versions.shown_at.clone(), ..Versions::default() };
    head.replaced_uid = Text::default();
    head.told.clear();
    head.patches.iter_mut().for_each(|patch| patch.version = patch.version.min(version));
    let observed = Arc::make_mut(&mut head.observed);
    (observed.version, observed.is_deleted) = (0, false);
    let summary = "the target's versions went back, as after a restore of its database".to_owned();
    (state, Event::new(EventKind::Recover, "", summary, Vec::new()))
}
