//! Turns the broker's values into those of the API that several services share.

use chrono::TimeDelta;

use crate::proto;
use fieldwarden_core::document::{Pattern, SHOWN_BYTES, Value};
use fieldwarden_core::engine::{EventKind, FOREVER, Hold, Owner, OwnerBasis, Reason, ResourceKey, Time};

/// A list in an answer ends here, which keeps it under the 4 MiB that gRPC clients take by default.
/// Limit (answers): A decision's `fields`: {:bytes}, or less beside a large patch. `omitted_field_count` counts the
/// rest. Its `warnings` get an eighth of this, and are cut with no sign.
pub const LIST_BYTES: usize = 2 << 20;

pub fn timestamp(time: Time) -> proto::Timestamp {
    proto::Timestamp { seconds: time.timestamp(), nanos: time.timestamp_subsec_nanos() as i32 }
}

pub fn duration(length: TimeDelta) -> proto::Duration {
    proto::Duration { seconds: length.num_seconds(), nanos: length.subsec_nanos() }
}

pub fn json(value: Option<&Value>) -> String {
    value.and_then(|value| serde_json::to_string(value).ok()).unwrap_or_default()
}

/// A long value is cut short, and given as a string.
pub fn brief_json(value: Option<&Value>) -> String {
    json(value.map(|value| value.cut_short(SHOWN_BYTES)).as_ref())
}

/// The first of `messages` that fit in `bytes`, and at least one.
pub fn fitting<M: prost::Message>(messages: impl Iterator<Item = M>, bytes: usize) -> Vec<M> {
    let mut used = 0;
    messages
        .enumerate()
        .take_while(|(at, message)| {
            used += message.encoded_len() + 4;
            used <= bytes || *at == 0
        })
        .map(|(_, message)| message)
        .collect()
}

pub fn resource(key: &ResourceKey) -> proto::ResourceRef {
    proto::ResourceRef { kind: key.kind.to_string(), name: key.name.to_string(), scope: key.scope.to_string() }
}

pub fn reason(reason: Option<Reason>) -> i32 {
    match reason {
        None => proto::Reason::Unspecified,
        Some(Reason::InSync) => proto::Reason::InSync,
        Some(Reason::Created) => proto::Reason::Created,
        Some(Reason::Changed) => proto::Reason::Changed,
        Some(Reason::DriftReverted) => proto::Reason::DriftReverted,
        Some(Reason::Taken) => proto::Reason::Taken,
        Some(Reason::Clamped) => proto::Reason::Clamped,
        Some(Reason::Adjusted) => proto::Reason::Adjusted,
        Some(Reason::Dropped) => proto::Reason::Dropped,
        Some(Reason::Restored) => proto::Reason::Restored,
        Some(Reason::MustBeAbsent) => proto::Reason::MustBeAbsent,
        Some(Reason::InitialOnly) => proto::Reason::InitialOnly,
        Some(Reason::DriftKept) => proto::Reason::DriftKept,
        Some(Reason::Satisfied) => proto::Reason::Satisfied,
        Some(Reason::NeverSent) => proto::Reason::NeverSent,
        Some(Reason::Rewritten) => proto::Reason::Rewritten,
        Some(Reason::Released) => proto::Reason::Released,
        Some(Reason::Pending) => proto::Reason::Pending,
        Some(Reason::Held) => proto::Reason::Held,
        Some(Reason::OwnedByOther) => proto::Reason::OwnedByOther,
        Some(Reason::NeedsReplacement) => proto::Reason::NeedsReplacement,
        Some(Reason::BackingOff) => proto::Reason::BackingOff,
        Some(Reason::PolicyError) => proto::Reason::PolicyError,
        Some(Reason::OutOfRange) => proto::Reason::OutOfRange,
        Some(Reason::Invalid) => proto::Reason::Invalid,
        Some(Reason::Pruned) => proto::Reason::Pruned,
        Some(Reason::Missing) => proto::Reason::Missing,
    }
    .into()
}

pub fn event_type(kind: EventKind) -> i32 {
    match kind {
        EventKind::Decision => proto::EventType::Decision,
        EventKind::Confirmation => proto::EventType::Confirmation,
        EventKind::Landed => proto::EventType::Landed,
        EventKind::OutsideChange => proto::EventType::OutsideChange,
        EventKind::OwnerChange => proto::EventType::OwnerChange,
        EventKind::Recreated => proto::EventType::Recreated,
        EventKind::Hold => proto::EventType::Hold,
        EventKind::Lift => proto::EventType::Lift,
        EventKind::Release => proto::EventType::Release,
        EventKind::Transfer => proto::EventType::Transfer,
        EventKind::Forget => proto::EventType::Forget,
        EventKind::Pause => proto::EventType::Pause,
        EventKind::Resume => proto::EventType::Resume,
        EventKind::PolicyChange => proto::EventType::PolicyChange,
        EventKind::Recover => proto::EventType::Recover,
        EventKind::Stopped => proto::EventType::Stopped,
        EventKind::Fight => proto::EventType::Fight,
        EventKind::FightEnded => proto::EventType::FightEnded,
        EventKind::HoldExpired => proto::EventType::HoldExpired,
        EventKind::PauseExpired => proto::EventType::PauseExpired,
        EventKind::Scrub => proto::EventType::Scrub,
        EventKind::Unknown => proto::EventType::Unspecified,
    }
    .into()
}

pub fn owner(owner: &Owner) -> proto::Owner {
    let basis = match owner.basis {
        OwnerBasis::Claim => proto::OwnerBasis::Claim,
        OwnerBasis::Rule => proto::OwnerBasis::Rule,
        OwnerBasis::Hold => proto::OwnerBasis::Hold,
    };
    proto::Owner { name: owner.name.to_string(), basis: basis.into(), expire_time: owner.until.map(timestamp) }
}

pub fn hold(hold: &Hold) -> proto::Hold {
    proto::Hold {
        manager: hold.holder.as_deref().unwrap_or_default().to_owned(),
        paths: hold.paths.iter().map(Pattern::to_string).collect(),
        because: hold.because.to_string(),
        create_time: Some(timestamp(hold.since)),
        expire_time: (hold.until != FOREVER).then(|| timestamp(hold.until)),
    }
}
