//! Tells a recreated resource from the one that it replaced.

use crate::document::Text;
use crate::engine::model::{Event, EventKind, Head, Manager, State};

/// What a request's `uid` says about the stored state.
pub enum Incarnation {
    Same,
    /// The resource has been recreated: this is the state to go on from.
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
    // Generations guard against an old replica, whichever resource it writes to.
    let with_sources = head.managers.iter().filter(|manager| !manager.generations.is_empty());
    let managers = with_sources.map(|old| Manager {
        name: old.name.clone(),
        generations: old.generations.clone(),
        ..Default::default()
    });
    let fresh = Head {
        layout: head.layout.clone(),
        digest_key_id: head.digest_key_id,
        recoveries: head.recoveries,
        uid: uid.clone(),
        replaced_uid: head.uid.clone(),
        managers: managers.collect(),
        holds: head.holds.clone(),
        ..Head::default()
    };
    let summary = format!(
        "the resource was recreated: its uid went from {} to {uid}, so claims and last-applied values start over",
        head.uid
    );
    Incarnation::New(
        Box::new(State { head: fresh, fields: Vec::new() }),
        Event::new(EventKind::Recreated, manager, summary, Vec::new()),
    )
}
