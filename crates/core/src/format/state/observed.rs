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
        Self {
            uid: observed.uid.clone(),
            version: observed.version,
            at: observed.at.timestamp_micros(),
            deleted: observed.is_deleted,
            fields: observed.fields.iter().map(field).collect(),
        }
    }
}

impl Observed {
    pub fn decode(self) -> Decoded<engine::Observed> {
        let value = |last: LastValue| {
            Ok(engine::LastValue {
                writer: last.writer,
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
        Ok(engine::Observed {
            uid: self.uid,
            version: self.version,
            at: time(self.at)?,
            is_deleted: self.deleted,
            fields: self.fields.into_iter().map(field).collect::<Decoded<_>>()?,
        })
    }
}
