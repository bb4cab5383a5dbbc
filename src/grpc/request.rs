//! Turns the fields of requests into checked values.

use chrono::{DateTime, Datelike, TimeDelta};
use uuid::Uuid;

use crate::broker::BrokerError;
use crate::document::json::{self, JsonError};
use crate::document::{Pattern, Text, Value, check_name};
use crate::engine::{ResourceKey, Time};
use crate::proto;
use crate::store::Selector;

/// The largest gRPC message, in bytes.
pub const MAX_MESSAGE_BYTES: usize = 8 << 20;
const LARGEST_PAGE: i32 = 1_000;
const MOST_PATTERNS: usize = 100;
const LONGEST_PATTERN: usize = 4 << 10;
const LONGEST_DURATION: TimeDelta = TimeDelta::days(36_500);

pub(super) type Checked<T> = Result<T, BrokerError>;

pub(super) fn bad(field: &str, problem: impl ToString) -> BrokerError {
    BrokerError::BadField(field.to_owned(), problem.to_string())
}

pub(super) fn name(field: &str, text: &str) -> Checked<Text> {
    check_name(text).map(|()| text.into()).map_err(|problem| bad(field, problem))
}

pub(super) fn optional_name(field: &str, text: &str) -> Checked<Text> {
    if text.is_empty() { Ok(Text::default()) } else { name(field, text) }
}

pub(super) fn resource(resource: Option<&proto::ResourceRef>) -> Checked<ResourceKey> {
    let resource = resource.ok_or_else(|| bad("resource", "is required"))?;
    Ok(ResourceKey {
        kind: name("resource.kind", &resource.kind)?,
        name: name("resource.name", &resource.name)?,
        scope: optional_name("resource.scope", &resource.scope)?,
    })
}

pub(super) fn selector(selector: Option<&proto::Selector>) -> Checked<Selector> {
    let Some(selector) = selector else { return Ok(Selector::default()) };
    Ok(Selector {
        kind: optional_name("selector.kind", &selector.kind)?,
        scope: selector.scope.as_ref().map(|scope| optional_name("selector.scope", scope)).transpose()?,
        name: optional_name("selector.name", &selector.name)?,
        manager: optional_name("selector.manager", &selector.manager)?,
    })
}

pub(super) fn document(field: &str, text: &str) -> Checked<Value> {
    json::parse_document(text).map_err(|error| match error {
        JsonError::TooLarge(_) | JsonError::TooManyValues => {
            BrokerError::OverLimit(field.to_owned(), error.to_string())
        }
        _ => bad(field, error),
    })
}

pub(super) fn optional_document(field: &str, text: &str) -> Checked<Option<Value>> {
    (!text.is_empty()).then(|| document(field, text)).transpose()
}

pub(super) fn pattern(field: &str, text: &str) -> Checked<Pattern> {
    if text.len() > LONGEST_PATTERN {
        return Err(bad(field, "is over the limit of 4 KiB for a pattern"));
    }
    text.parse().map_err(|error| bad(field, format!("has a {error}")))
}

pub(super) fn optional_pattern(field: &str, text: &str) -> Checked<Option<Pattern>> {
    (!text.is_empty()).then(|| pattern(field, text)).transpose()
}

/// None means the whole resource.
pub(super) fn patterns(texts: &[String]) -> Checked<Vec<Pattern>> {
    match texts.len() {
        0 => Ok(vec![Pattern::everything()]),
        1..=MOST_PATTERNS => texts.iter().map(|text| pattern("paths", text)).collect(),
        count => Err(bad("paths", format!("has {count} patterns, over the limit of {MOST_PATTERNS}"))),
    }
}

pub(super) fn optional_id(field: &str, text: &str) -> Checked<Option<Uuid>> {
    let parse =
        || text.trim().parse().map_err(|_| bad(field, "is not a UUID such as 0b7e5c1a-6f0d-4c59-9d53-1f2f6a9c8e21"));
    (!text.is_empty()).then(parse).transpose()
}

/// A value of an enum. One that this release does not know is refused, never taken for the default.
pub(super) fn known<T: TryFrom<i32>>(field: &str, number: i32) -> Checked<T> {
    T::try_from(number).map_err(|_| bad(field, format!("has the value {number}, which this release does not know")))
}

/// `None` if it is not in the years 1 to 9999.
pub fn timestamp_to_time(timestamp: &proto::Timestamp) -> Option<Time> {
    let time = DateTime::from_timestamp(
        timestamp.seconds,
        u32::try_from(timestamp.nanos).ok().filter(|nanos| *nanos < 1_000_000_000)?,
    )?;
    (1..=9_999).contains(&time.year()).then_some(time)
}

pub(super) fn time(field: &str, timestamp: Option<&proto::Timestamp>) -> Checked<Option<Time>> {
    timestamp
        .map(|timestamp| {
            timestamp_to_time(timestamp).ok_or_else(|| bad(field, "is not a time such as 2030-01-07T12:00:00Z"))
        })
        .transpose()
}

/// To the microsecond, as it is stored.
pub(super) fn duration(field: &str, duration: Option<&proto::Duration>) -> Checked<Option<TimeDelta>> {
    let convert = |duration: &proto::Duration| {
        let length = TimeDelta::try_seconds(duration.seconds)
            .and_then(|seconds| seconds.checked_add(&TimeDelta::microseconds((duration.nanos / 1_000).into())));
        length
            .filter(|length| *length > TimeDelta::zero() && *length <= LONGEST_DURATION)
            .ok_or_else(|| bad(field, "must be above zero and at most 100 years, such as 1h"))
    };
    duration.map(convert).transpose()
}

pub(super) fn page_size(size: i32, default: usize) -> Checked<usize> {
    match size {
        0 => Ok(default),
        1..=LARGEST_PAGE => Ok(size as usize),
        _ => Err(bad("page_size", "must be from 0 to the limit of 1,000")),
    }
}
