//! What is stored about one place.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::contest::carry_over_reverts;
use super::entry::Entry;
use super::removal::Removal;
use super::write::StoredWrite;
use crate::document::{Text, Value};
use crate::engine;
use crate::format::{Decoded, is_default, path, time, value};

#[derive(Serialize, Deserialize)]
pub struct Field {
    pub path: String,
    seen: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    writer: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    user: Text,
    /// When it was last written, in microseconds from the first entry's `since`, which it mostly equals.
    #[serde(default, skip_serializing_if = "is_default")]
    at: Option<i64>,
    /// The hold that covers it, for the `ownership` view, which cannot match patterns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hold: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    hidden: bool,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    mask: Value,
    entries: Box<[Entry]>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    writes: Box<[StoredWrite]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    removals: Vec<Removal>,
    #[serde(default, rename = "filledIn", skip_serializing_if = "Vec::is_empty")]
    filled_in: Vec<i64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    kept: Vec<String>,
}

impl From<&engine::Field> for Field {
    fn from(field: &engine::Field) -> Self {
        Self {
            path: field.path.to_string(),
            seen: value::encode(field.seen.as_ref()),
            writer: field.writer.clone(),
            user: field.user.clone(),
            at: field.written_at.map(|at| at.timestamp_micros() - origin(&field.entries)),
            hold: None,
            hidden: field.is_hidden,
            mask: value::encode(field.mask.as_ref()),
            entries: field.entries.iter().map(|entry| Entry::encode(entry, field.seen.as_ref())).collect(),
            writes: field.writes.iter().map(StoredWrite::from).collect(),
            removals: field.removals.iter().map(Removal::from).collect(),
            filled_in: field.filled_in.clone(),
            kept: field.kept.iter().map(value::encode_kept).collect(),
        }
    }
}

impl Field {
    pub fn under(self, hold: Option<usize>) -> Self {
        Self { hold, ..self }
    }

    /// Adds to `contests` what an earlier format kept with the field.
    pub fn decode(self, format: u32, contests: &mut engine::Contests) -> Decoded<Arc<engine::Field>> {
        let of_entries = self.entries.iter().filter_map(Entry::old_reverts);
        let old = Vec::from_iter(of_entries.chain(self.removals.iter().filter_map(Removal::old_reverts)));
        let field = self.decode_own(format)?;
        carry_over_reverts(&field, old, contests)?;
        Ok(field)
    }

    fn decode_own(self, format: u32) -> Decoded<Arc<engine::Field>> {
        let seen = value::decode(self.seen)?;
        let mut entries = Vec::with_capacity(self.entries.len());
        for entry in self.entries {
            entries.push(entry.decode(&seen, format)?);
        }
        let mut writes = Vec::with_capacity(self.writes.len());
        for write in self.writes {
            writes.push(write.decode()?);
        }
        Ok(Arc::new(engine::Field {
            path: path(&self.path)?,
            seen,
            is_hidden: self.hidden,
            mask: value::decode(self.mask)?,
            writer: self.writer,
            user: self.user,
            written_at: self.at.map(|at| time(at.saturating_add(origin(&entries)))).transpose()?,
            entries,
            writes,
            filled_in: self.filled_in,
            kept: self.kept.iter().map(|text| value::decode_kept(text)).collect::<Decoded<_>>()?,
            removals: self.removals.into_iter().map(Removal::decode).collect::<Decoded<_>>()?,
        }))
    }
}

fn origin(entries: &[engine::Entry]) -> i64 {
    entries.first().map_or(0, |entry| entry.since.timestamp_micros())
}
