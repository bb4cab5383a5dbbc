//! Turns the fields of requests into checked values.

use chrono::{DateTime, Datelike, TimeDelta};
use tonic::{Code, Status};
use uuid::Uuid;

use crate::{failure, proto};
use fieldwarden_core::document::json::{self, JsonError};
use fieldwarden_core::document::{Pattern, Text, Value, check_name};
use fieldwarden_core::engine::{ResourceKey, Time};

/// Limit (requests): A gRPC request: {:bytes}. The error is `LIMIT_EXCEEDED`.
pub const MAX_MESSAGE_BYTES: usize = 8 << 20;
/// Limit (requests): The `page_size` of a list: {}. The error is `INVALID_FIELD`.
const LARGEST_PAGE: i32 = 1_000;
/// Limit (requests): Patterns in one request: {}. The error is `INVALID_FIELD`.
const MOST_PATTERNS: usize = 100;
/// Limit (requests): A pattern: {:bytes}. The error is `INVALID_FIELD`.
const LONGEST_PATTERN: usize = 4 << 10;
/// Limit (requests): A duration, which must be above zero: {}. The error is `INVALID_FIELD`.
const LONGEST_DURATION: TimeDelta = TimeDelta::days(36_500);

/// A field of the request, and what is wrong with it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BadRequest {
    #[error("{0} {1}")]
    Field(String, String),
    #[error("{0} {1}")]
    OverLimit(String, String),
}

impl From<BadRequest> for Status {
    fn from(error: BadRequest) -> Self {
        match error {
            BadRequest::Field(..) => failure(Code::InvalidArgument, "INVALID_FIELD", &error.to_string()),
            BadRequest::OverLimit(..) => failure(Code::ResourceExhausted, "LIMIT_EXCEEDED", &error.to_string()),
        }
    }
}

pub type Checked<T> = Result<T, BadRequest>;

pub fn bad(field: &str, problem: impl ToString) -> BadRequest {
    BadRequest::Field(field.to_owned(), problem.to_string())
}

pub fn name(field: &str, text: &str) -> Checked<Text> {
    check_name(text).map(|()| text.into()).map_err(|problem| bad(field, problem))
}

pub fn optional_name(field: &str, text: &str) -> Checked<Text> {
    if text.is_empty() { Ok(Text::default()) } else { name(field, text) }
}

pub fn resource(resource: Option<&proto::ResourceRef>) -> Checked<ResourceKey> {
    let resource = resource.ok_or_else(|| bad("resource", "is required"))?;
    Ok(ResourceKey {
        kind: name("resource.kind", &resource.kind)?,
        name: name("resource.name", &resource.name)?,
        scope: optional_name("resource.scope", &resource.scope)?,
    })
}

pub fn document(field: &str, text: &str) -> Checked<Value> {
    json::parse_document(text).map_err(|error| match error {
        JsonError::TooLarge(_) | JsonError::TooManyValues => BadRequest::OverLimit(field.to_owned(), error.to_string()),
        _ => bad(field, error),
    })
}

pub fn optional_document(field: &str, text: &str) -> Checked<Option<Value>> {
    (!text.is_empty()).then(|| document(field, text)).transpose()
}

pub fn pattern(field: &str, text: &str) -> Checked<Pattern> {
    if text.len() > LONGEST_PATTERN {
        return Err(bad(field, "is over the limit of 4 KiB for a pattern"));
    }
    text.parse().map_err(|error| bad(field, format!("has a {error}")))
}

pub fn optional_pattern(field: &str, text: &str) -> Checked<Option<Pattern>> {
    (!text.is_empty()).then(|| pattern(field, text)).transpose()
}

/// None means the whole resource.
pub fn patterns(texts: &[String]) -> Checked<Vec<Pattern>> {
    match texts.len() {
        0 => Ok(vec![Pattern::everything()]),
        1..=MOST_PATTERNS => texts.iter().map(|text| pattern("paths", text)).collect(),
        count => Err(bad("paths", format!("has {count} patterns, over the limit of {MOST_PATTERNS}"))),
    }
}

pub fn optional_id(field: &str, text: &str) -> Checked<Option<Uuid>> {
    let parse =
        || text.trim().parse().map_err(|_| bad(field, "is not a UUID such as 0b7e5c1a-6f0d-4c59-9d53-1f2f6a9c8e21"));
    (!text.is_empty()).then(parse).transpose()
}

/// A value of an enum. One that this release does not know is refused, never taken for the default.
pub fn known<T: TryFrom<i32>>(field: &str, number: i32) -> Checked<T> {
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

pub fn time(field: &str, timestamp: Option<&proto::Timestamp>) -> Checked<Option<Time>> {
    timestamp
        .map(|timestamp| {
            timestamp_to_time(timestamp).ok_or_else(|| bad(field, "is not a time such as 2030-01-07T12:00:00Z"))
        })
        .transpose()
}

/// To the microsecond, as it is stored.
pub fn duration(field: &str, duration: Option<&proto::Duration>) -> Checked<Option<TimeDelta>> {
    let convert = |duration: &proto::Duration| {
        let length = TimeDelta::try_seconds(duration.seconds)
            .and_then(|seconds| seconds.checked_add(&TimeDelta::microseconds((duration.nanos / 1_000).into())));
        length
            .filter(|length| *length > TimeDelta::zero() && *length <= LONGEST_DURATION)
            .ok_or_else(|| bad(field, "must be above zero and at most 100 years, such as 1h"))
    };
    duration.map(convert).transpose()
}

pub fn page_size(size: i32, default: usize) -> Checked<usize> {
    match size {
        0 => Ok(default),
        1..=LARGEST_PAGE => Ok(size as usize),
        _ => Err(bad("page_size", "must be from 0 to the limit of 1,000")),
    }
}
