//! What is stored of observed writes. Times are microseconds since 1970.

use serde::{Deserialize, Serialize};

use crate::document::{Text, Value};
use crate::engine;
use crate::format::{Decoded, is_default, path, time};

#[derive(Serialize, Deserialize, Default, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Observed {
    uid: Text,
    version: i64,
    at: i64,
    #[serde(skip_serializing_if = "is_default")]
    deleted: bool,
    fields: Vec<Field>,
    #[serde(skip_serializing_if = "is_default")]
    wants: Vec<Want>,
    #[serde(skip_serializing_if = "is_default")]
    users: Vec<(Text, Text)>,
}

#[derive(Serialize, Deserialize, PartialEq)]
struct Want {
    writer: Text,
    path: String,
    /// Each is a list of one value or none.
    values: [Vec<Value>; 2],
    reason: engine::Reason,
    rule: Text,
    paused: bool,
    since: i64,
}

#[derive(Serialize, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Field {
    path: String,
    at: i64,
    values: Vec<LastValue>,
    #[serde(default, skip_serializing_if = "is_default")]
    fight_until: Option<i64>,
}

#[derive(Serialize, Deserialize, Default, PartialEq)]
#[serde(default)]
struct LastValue {
    writer: Text,
    #[serde(skip_serializing_if = "is_default")]
    user: Text,
    digest: u64,
    /// The value, unless it was removed. A list tells that from `null`.
    shown: Vec<Value>,
    #[serde(skip_serializing_if = "is_default")]
    returns: Vec<i64>,
    #[serde(skip_serializing_if = "is_default")]
    count: u64,
}

impl From<&engine::Observed> for Observed {
    fn from(observed: &engine::Observed) -> Self {
        let value = |last: &engine::LastValue| LastValue {
            writer: last.writer.clone(),
            user: last.user.clone(),
            digest: last.digest,
            shown: last.shown.iter().cloned().collect(),
            returns: last.returns.iter().map(|at| at.timestamp_micros()).collect(),
            count: last.return_count,
        };
        let field = |field: &engine::ObservedField| Field {
            path: field.path.to_string(),
            at: field.changed_at.timestamp_micros(),
            values: field.values.iter().map(value).collect(),
            fight_until: field.fight_until.map(|until| until.timestamp_micros()),
        };
        let want = |want: &engine::Want| Want {
            writer: want.writer.clone(),
            path: want.path.to_string(),
            values: want.values.clone().map(Vec::from_iter),
            reason: want.reason,
            rule: want.rule.clone(),
            paused: want.is_paused,
            since: want.since.timestamp_micros(),
        };
        Self {
            uid: observed.uid.clone(),
            version: observed.version,
            at: observed.at.timestamp_micros(),
            deleted: observed.is_deleted,
            fields: observed.fields.iter().map(field).collect(),
            wants: observed.wants.iter().map(want).collect(),
            users: observed.users.clone(),
        }
    }
}

impl Observed {
    pub fn decode(self) -> Decoded<engine::Observed> {
        let value = |last: LastValue| {
            Ok(engine::LastValue {
                writer: last.writer,
                user: last.user,
                digest: last.digest,
                shown: last.shown.into_iter().next(),
                returns: last.returns.into_iter().map(time).collect::<Decoded<_>>()?,
                return_count: last.count,
            })
        };
        let field = |field: Field| {
            Ok(engine::ObservedField {
                path: path(&field.path)?,
                changed_at: time(field.at)?,
                values: field.values.into_iter().map(value).collect::<Decoded<_>>()?,
                fight_until: field.fight_until.map(time).transpose()?,
            })
        };
        let want = |want: Want| {
            Ok(engine::Want {
                writer: want.writer,
                path: path(&want.path)?,
                values: want.values.map(|value| value.into_iter().next()),
                reason: want.reason,
                rule: want.rule,
                is_paused: want.paused,
                since: time(want.since)?,
            })
        };
        Ok(engine::Observed {
            wants: self.wants.into_iter().map(want).collect::<Decoded<_>>()?,
            users: self.users,
            uid: self.uid,
            version: self.version,
            at: time(self.at)?,
            is_deleted: self.deleted,
            fields: self.fields.into_iter().map(field).collect::<Decoded<_>>()?,
        })
    }
}
