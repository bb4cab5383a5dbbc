//! What is stored of observed writes. Times are microseconds since 1970.

use serde::{Deserialize, Serialize};

use super::contest::old_side;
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
    #[serde(default)]
    version: i64,
}

#[derive(Serialize, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Field {
    path: String,
    at: i64,
    values: Vec<LastValue>,
    /// Only in format 2.
    #[serde(default, skip_serializing)]
    fight_until: Option<i64>,
}

#[derive(Serialize, Deserialize, Default, PartialEq)]
#[serde(default)]
pub struct LastValue {
    writer: Text,
    #[serde(skip_serializing_if = "is_default")]
    user: Text,
    digest: u64,
    /// The value, unless it was removed. A list tells that from `null`.
    shown: Vec<Value>,
    #[serde(skip_serializing_if = "is_default")]
    deployer: Text,
    #[serde(skip_serializing_if = "is_default")]
    scaling: bool,
    /// Only in format 2.
    #[serde(skip_serializing)]
    returns: Vec<i64>,
    #[serde(skip_serializing)]
    count: u64,
}

impl From<&engine::LastValue> for LastValue {
    fn from(last: &engine::LastValue) -> Self {
        Self {
            writer: last.writer.clone(),
            user: last.user.clone(),
            digest: last.digest,
            shown: last.shown.iter().cloned().collect(),
            deployer: last.deployer.clone(),
            scaling: last.is_scaling,
            ..Self::default()
        }
    }
}

impl LastValue {
    pub fn decode(&self) -> engine::LastValue {
        engine::LastValue {
            writer: self.writer.clone(),
            user: self.user.clone(),
            digest: self.digest,
            shown: self.shown.first().cloned(),
            deployer: self.deployer.clone(),
            is_scaling: self.scaling,
        }
    }
}

impl From<&engine::Observed> for Observed {
    fn from(observed: &engine::Observed) -> Self {
        let field = |field: &engine::ObservedField| Field {
            path: field.path.to_string(),
            at: field.changed_at.timestamp_micros(),
            values: field.values.iter().map(LastValue::from).collect(),
            fight_until: None,
        };
        let want = |want: &engine::Want| Want {
            writer: want.writer.clone(),
            path: want.path.to_string(),
            values: want.values.clone().map(Vec::from_iter),
            reason: want.reason,
            rule: want.rule.clone(),
            paused: want.is_paused,
            since: want.since.timestamp_micros(),
            version: want.version,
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
    /// Adds to `contests` what an earlier format kept with the observed values.
    pub fn decode(self, contests: &mut engine::Contests) -> Decoded<engine::Observed> {
        for field in &self.fields {
            for last in field.values.iter().filter(|last| !last.returns.is_empty()) {
                let side = old_side(last.decode(), &last.returns, last.count, field.fight_until)?;
                contests.0.entry(path(&field.path)?).or_default().sides.push(side);
            }
        }
        let field = |field: Field| {
            Ok(engine::ObservedField {
                path: path(&field.path)?,
                changed_at: time(field.at)?,
                values: field.values.iter().map(LastValue::decode).collect(),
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
                version: want.version,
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
