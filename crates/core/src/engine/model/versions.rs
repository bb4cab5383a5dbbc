//! The values of the policy's `versionField`, if those are whole numbers. They tell an old read from a new one.

use chrono::TimeDelta;

use super::{Head, Time, Write};
use crate::document::Path;

/// How long a reader or an observer may be behind. After that, a lower version means that the versions have started again.
pub(super) const LONGEST_LAG: TimeDelta = TimeDelta::hours(1);

/// Stands for the version of a resource that is known to be gone, than which every read of it is older.
pub const VERSION_OF_THE_DELETED: i64 = i64::MAX;

/// Those that managers have shown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Versions {
    /// That of the latest read which changed the state.
    pub read: i64,
    /// When it was first shown, unless the resource has been missing since: the next one may count from the start.
    pub read_at: Option<Time>,

    /// The version field that some read has had, whatever its values are.
    pub shown_at: Path,
}

impl Versions {
    pub fn note_read(&mut self, version: i64, now: Time) {
        if version != self.read || self.read_at.is_none() {
            (self.read, self.read_at) = (version, Some(now));
        }
    }

    pub fn note_written(&mut self, version: i64, now: Time) {
        // A confirmation may come after a later read.
        self.note_read(version.max(self.recent(now)), now);
    }

    fn recent(&self, now: Time) -> i64 {
        if self.read_at.is_some_and(|at| now < at + LONGEST_LAG) { self.read } else { 0 }
    }
}

impl Head {
    /// The highest version that a manager or an observer has lately shown of the resource with this uid, or zero.
    pub fn newest_version(&self, uid: &str, now: Time) -> i64 {
        let observed = &self.observed;
        let is_observed = observed.uid == uid && !observed.is_deleted && now < observed.at + LONGEST_LAG;
        self.versions.recent(now).max(if is_observed { observed.version } else { 0 })
    }

    /// The version that `write` was last handed out at, if the versions are whole numbers.
    pub fn version_of(&self, write: &Write) -> Option<i64> {
        let patch = self.patches.iter().find(|patch| Some(&patch.id) == write.patches.last())?;
        (patch.version != 0).then_some(patch.version)
    }
}
