//! The events of one commit as JSON.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Decoded, FORMAT, FormatError, is_default, path, present, read, write};
use crate::document::{SHOWN_BYTES, Text, Value};
use crate::engine::{self, EventKind, Reason};

/// What all the events of one commit share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub source: Option<engine::Source>,
    pub policy_revision: i64,
    pub caller: Text,
    pub trace_id: Text,
    /// What the policy of that time concealed, as its `secrecy` says.
    pub secrecy: Text,
    /// For the events of a pause.
    pub covers: Option<Covered>,
}

/// The resources of a kind that a pause selects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Covered {
    pub scope: Option<Text>,
    pub name: Text,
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
    #[serde(default, skip_serializing_if = "is_default")]
    secrecy: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    covers: Option<Covered>,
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
    r#type: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    manager: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    user: Text,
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
    reason: Option<Text>,
    #[serde(skip_serializing_if = "is_default")]
    rule: Text,
    #[serde(skip_serializing_if = "is_default")]
    message: String,
}

/// One change is in several events, so of a long value each has only what an answer shows.
fn kept(value: Value) -> Value {
    const MOST_BYTES_KEPT_WHOLE: usize = 64 << 10;
    if value.least_bytes() > MOST_BYTES_KEPT_WHOLE { value.cut_short(SHOWN_BYTES) } else { value }
}

pub fn encode_events(origin: Origin, events: Vec<engine::Event>) -> String {
    let change = |engine::Change { path, before, after, reason, rule, message }| Change {
        path: path.to_string(),
        before: before.map(kept),
        after: after.map(kept),
        reason: reason.map(|reason| reason.name().into()),
        rule,
        message,
    };
    let event = |engine::Event { kind, manager, user, decision_id, summary, changes }| Event {
        user,
        r#type: kind.name().into(),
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
        secrecy: origin.secrecy,
        covers: origin.covers,
        events: events.into_iter().map(event).collect(),
    })
}

pub fn decode_events(text: &str) -> Result<(Origin, Vec<engine::Event>), FormatError> {
    let stored: Events = read(text, |stored: &Events| stored.format)?;
    let change = |Change { path: text, before, after, reason, rule, message }| {
        let known = reason.as_deref().and_then(Reason::from_name);
        let message = reason
            .filter(|_| known.is_none())
            .map_or(message.clone(), |name| format!("Unknown reason {name}. {message}"));
        Ok(engine::Change { path: path(&text)?, before, after, reason: known, rule, message })
    };
    let event = |Event { r#type, manager, user, decision, summary, changes }| {
        let changes = changes.into_iter().map(change).collect::<Decoded<_>>()?;
        Ok(engine::Event {
            kind: EventKind::from_name(&r#type).unwrap_or(EventKind::Unknown),
            manager,
            user,
            decision_id: decision,
            summary,
            changes,
        })
    };
    let source = stored.source.map(|Source { name, uid, generation }| engine::Source { name, uid, generation });
    let origin = Origin {
        source,
        policy_revision: stored.policy_revision,
        caller: stored.caller,
        trace_id: stored.trace_id,
        secrecy: stored.secrecy,
        covers: stored.covers,
    };
    Ok((origin, stored.events.into_iter().map(event).collect::<Decoded<_>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_of_event_or_a_reason_from_a_newer_release_is_shown_as_unknown() {
        let change = r#"{"path":"size","reason":"FUTURE","message":"Left."}"#;
        let stored = format!(r#"{{"format":1,"events":[{{"type":"FUTURE","summary":"news","changes":[{change}]}}]}}"#);
        let event = decode_events(&stored).unwrap().1.remove(0);
        assert_eq!((event.kind, event.summary.as_str()), (EventKind::Unknown, "news"));
        assert_eq!(
            (event.changes[0].reason, event.changes[0].message.as_str()),
            (None, "Unknown reason FUTURE. Left.")
        );
    }
}
