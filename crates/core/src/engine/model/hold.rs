//! Holds and pauses.

use super::time::Time;
use crate::document::{Path, Pattern, PatternSet, Text};

/// Keeps everyone but its holder away from some paths. A pause has no holder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    pub holder: Option<Text>,
    pub paths: Vec<Pattern>,
    pub because: Text,
    pub since: Time,
    pub until: Time,
}

impl Hold {
    pub fn is_active(&self, now: Time) -> bool {
        now < self.until
    }
}

/// Finds the hold on each of many fields, from the stored state alone.
pub struct Holds<'h>(Vec<(&'h Hold, PatternSet)>);

impl<'h> Holds<'h> {
    pub fn new(holds: impl IntoIterator<Item = &'h Hold>) -> Self {
        Self(holds.into_iter().map(|hold| (hold, hold.paths.iter().collect())).collect())
    }

    /// The one that ends last, with its place among them.
    pub fn over(&self, path: &Path) -> Option<(usize, &'h Hold)> {
        let covering = self.0.iter().enumerate().filter(|(_, (_, paths))| paths.covers(path));
        covering.map(|(place, (hold, _))| (place, *hold)).max_by_key(|(_, hold)| hold.until)
    }
}
