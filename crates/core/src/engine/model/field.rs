//! What is remembered about one place in a resource.

use super::entry::Entry;
use super::value::FieldValue;
use super::write::{Purpose, Write};
use crate::document::{Path, Text};

/// What is remembered about one place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Field {
    pub path: Path,
    /// What live last showed; for a `writeOnly` field, what anyone last wrote.
    pub seen: Option<FieldValue>,
    /// The target has a `writeOnly` value here, whether or not live shows a mask for it.
    pub is_hidden: bool,
    /// Live's mask, if a manager has echoed it.
    pub mask: Option<FieldValue>,
    /// Who changed it last, if that is known.
    pub writer: Text,
    pub entries: Vec<Entry>,
    pub writes: Vec<Write>,
}

impl Field {
    pub fn entry(&self, manager: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.manager == manager)
    }

    pub fn entry_mut(&mut self, manager: &str) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| entry.manager == manager)
    }

    pub fn is_declared(&self) -> bool {
        self.entries.iter().any(|entry| entry.declared().is_some_and(|wish| *wish != FieldValue::EmptyList))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.writes.is_empty() && !self.is_hidden
    }

    /// The entries that have a claim.
    pub fn holders(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.has_claim())
    }

    /// Every value in this record.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut FieldValue> {
        let in_writes = self.writes.iter_mut().flat_map(|write| {
            let declared = if let Purpose::Declared(value) = &mut write.purpose { Some(value) } else { None };
            [write.value.as_mut(), write.before.as_mut(), declared].into_iter().flatten()
        });
        self.entries.iter_mut().flat_map(Entry::values_mut).chain(in_writes).chain(&mut self.seen)
    }
}
