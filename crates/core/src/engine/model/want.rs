//! What a writer that does not ask is being kept from.

use super::{Reason, Time};
use crate::document::{Path, Text, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Want {
    pub writer: Text,
    pub path: Path,
    /// What stays, and what the writer wants. Each is cut short or redacted, and `None` for no value.
    pub values: [Option<Value>; 2],
    pub reason: Reason,
    /// Empty under a hold or a pause.
    pub rule: Text,
    pub is_paused: bool,
    pub since: Time,
    /// That of the resource when the writer was first kept from this, or zero.
    pub version: i64,
}

/// Puts `new` in place of what `writer` wanted before. What it still wants keeps its time.
pub fn replace_wants(wants: &mut Vec<Want>, writer: &str, new: impl Iterator<Item = Want>) {
    const MOST_OF_ONE_WRITER: usize = 32;
    const MOST: usize = 128;
    let is_same = |old: &Want, new: &Want| {
        let values = [old.values[0].clone(), new.values[1].clone()];
        *old == Want { since: old.since, version: old.version, values, ..new.clone() }
    };
    let new = Vec::from_iter(new.take(MOST_OF_ONE_WRITER));
    wants.retain(|old| old.writer != writer || new.iter().any(|new| is_same(old, new)));
    for want in new {
        if wants.len() < MOST && !wants.iter().any(|old| is_same(old, &want)) {
            wants.push(want);
        }
    }
}
