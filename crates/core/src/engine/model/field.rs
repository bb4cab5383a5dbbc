//! What is remembered about one place in a resource.

use super::entry::{Claim, Entry};
use super::removal::{Aftermath, Removal};
use super::time::Time;
use super::value::FieldValue;
use super::write::{Purpose, Write};
use super::{Digest, Kept, Original};
use crate::document::{Path, Text};
use crate::policy::FightTerms;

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
    /// Who that writer proved to be, if a review showed it.
    pub user: Text,
    pub written_at: Option<Time>,
    pub entries: Vec<Entry>,
    pub writes: Vec<Write>,
    pub removals: Vec<Removal>,
    /// For an item or `whole` object: the marks of the undeclared values in it that came back with a manager's write.
    pub filled_in: Vec<i64>,
    pub kept: Vec<Kept>,
}

impl Field {
    pub fn entry(&self, manager: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.manager == manager)
    }

    pub fn entry_mut(&mut self, manager: &str) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| entry.manager == manager)
    }

    pub fn note_write(&mut self, writer: &Text, user: &Text, at: Option<Time>) {
        (self.writer, self.user, self.written_at) = (writer.clone(), user.clone(), at);
    }

    pub fn is_declared(&self) -> bool {
        self.entries.iter().any(|entry| entry.declared().is_some_and(|wish| *wish != FieldValue::EmptyList))
    }

    /// Only proposals keep it up to date, so it is known only while the field is declared.
    pub fn knows_writer(&self) -> bool {
        self.is_declared() && !self.writer.is_empty()
    }

    pub fn has_writers(&self) -> bool {
        self.entries.iter().any(Entry::is_of_writer)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.writes.is_empty() && self.removals.is_empty() && !self.is_hidden
    }

    /// The entries that have a claim.
    pub fn holders(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.has_claim())
    }

    pub fn set_claim(&mut self, manager: &str, claim: Claim, now: Time) {
        if let Some(entry) = self.entry_mut(manager) {
            entry.set_claim(claim, now);
        }
    }

    pub fn removal(&self, manager: &str) -> Option<&Removal> {
        self.removals.iter().find(|removal| removal.manager == manager)
    }

    pub fn note_removal(&mut self, manager: &Text, aftermath: Aftermath, at: Time) {
        self.removals.retain(|removal| removal.manager != *manager);
        self.removals.push(Removal { manager: manager.clone(), at, aftermath });
    }

    /// The moments from which a further removal is no set-back.
    pub fn removal_deadlines(&self, terms: FightTerms) -> impl Iterator<Item = Time> {
        let gone = self.removals.iter().filter(|removal| removal.remains().is_none());
        gone.map(move |removal| removal.is_repeated_until(terms))
    }

    /// What a fresh read shows, as far as the writes that have just landed can tell.
    pub fn latest_landed_mut(&mut self) -> Option<&mut Write> {
        self.writes.iter_mut().rfind(|write| write.has_landed())
    }

    /// The digests of the hidden values that a later decision may have to send: those of writes, of claims that another
    /// manager contests, and if a rule `may_restore` it, those from before.
    pub fn needed_values(&self, may_restore: bool) -> impl Iterator<Item = &Digest> {
        let written = self.writes.iter().filter_map(|write| write.value.as_ref());
        let is_contested =
            |claimed: &&FieldValue| self.entries.iter().filter_map(Entry::declared).any(|other| other != *claimed);
        let contested = self.entries.iter().filter_map(Entry::claimed).filter(is_contested);
        let originals = self.entries.iter().filter_map(|entry| match &entry.footprint.original {
            Original::Was(value) => value.as_ref(),
            Original::NeverWritten => None,
        });
        let earlier =
            self.writes.iter().flat_map(Write::replaced).flatten().chain(originals).filter(move |_| may_restore);
        written.chain(contested).chain(earlier).filter_map(FieldValue::as_hidden)
    }

    /// Every manager that it names.
    pub fn names_mut(&mut self) -> impl Iterator<Item = &mut Text> {
        let writers = self.writes.iter_mut().map(|write| &mut write.manager).chain([&mut self.writer]);
        let removers = self.removals.iter_mut().map(|removal| &mut removal.manager);
        self.entries.iter_mut().flat_map(Entry::names_mut).chain(writers).chain(removers)
    }

    /// Every value in this record.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut FieldValue> {
        let in_writes = self.writes.iter_mut().flat_map(|write| {
            let declared = if let Purpose::Declared(value) = &mut write.purpose { Some(value) } else { None };
            [&mut write.value, &mut write.before, &mut write.cancels]
                .into_iter()
                .chain(&mut write.earlier)
                .flatten()
                .chain(declared)
        });
        let in_removals = self.removals.iter_mut().filter_map(|removal| match &mut removal.aftermath {
            Aftermath::Gone => None,
            Aftermath::Defaulted(value) | Aftermath::Ignored(value) => Some(value),
        });
        self.entries.iter_mut().flat_map(Entry::values_mut).chain(in_writes).chain(in_removals).chain(&mut self.seen)
    }
}
