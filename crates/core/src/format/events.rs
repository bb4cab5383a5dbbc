//! The events of one commit as JSON.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Decoded, FORMAT, FormatError, is_default, path, present, read, write};
use crate::document::{Text, Value};
use crate::engine::{self, EventKind, Reason};

/// What all the events of one commit share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub source: Option<engine::Source>,
    pub policy_revision: i64,
    pub caller: Text,
    pub trace_id: Text,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Events {
    format: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<Source>,
    #[serde(default, skip_serializing_if = "is_default")]
    policy_revision: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    caller: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    trace_id: Text,
    events: Vec<Event>,
}

#[derive(Serialize, Deserialize)]
struct Source {
    name: Text,
    uid: Text,
    generation: i64,
}

#[derive(Serialize, Deserialize)]
struct Event {
    r#type: EventKind,
    #[serde(default, skip_serializing_if = "is_default")]
    manager: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    decision: Option<Uuid>,
    summary: String,
    changes: Vec<Change>,
}

#[derive(Serialize, Deserialize, Default)]
#[serde(default)]
struct Change {
    path: String,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    before: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    after: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    reason: Option<Reason>,
    #[serde(skip_serializing_if = "is_default")]
    rule: Text,
    #[serde(skip_serializing_if = "is_default")]
    message: String,
}

pub fn encode_events(origin: Origin, events: Vec<engine::Event>) -> String {
    let change = |engine::Change { path, before, after, reason, rule, message }| Change {
        path: path.to_string(),
        before,
        after,
        reason,
        rule,
        message,
    };
    let event = |engine::Event { kind, manager, decision_id, summary, changes }| Event {
        r#type: kind,
        manager,
        decision: decision_id,
        summary,
        changes: changes.into_iter().map(change).collect(),
    };
    write(&Events {
        format: FORMAT,
        source: origin.source.map(|engine::Source { name, uid, generation }| Source { name, uid, generation }),
        policy_revision: origin.policy_revision,
        caller: origin.caller,
        trace_id: origin.trace_id,
        events: events.into_iter().map(event).collect(),
    })
}

pub fn decode_events(text: &str) -> Result<(Origin, Vec<engine::Event>), FormatError> {
    let stored: Events = read(text, |stored: &Events| stored.format)?;
    let change = |Change { path: text, before, after, reason, rule, message }| {
        Ok(engine::Change { path: path(&text)?, before, after, reason, rule, message })
    };
    let event = |Event { r#type, manager, decision, summary, changes }| {
        let changes = changes.into_iter().map(change).collect::<Decoded<_>>()?;
        Ok(engine::Event { kind: r#type, manager, decision_id: decision, summary, changes })
    };
    let source = stored.source.map(|Source { name, uid, generation }| engine::Source { name, uid, generation });
    let origin =
        Origin { source, policy_revision: stored.policy_revision, caller: stored.caller, trace_id: stored.trace_id };
    Ok((origin, stored.events.into_iter().map(event).collect::<Decoded<_>>()?))
}
