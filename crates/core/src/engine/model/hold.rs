//! Holds and pauses.

use super::time::Time;
use crate::document::{Pattern, Text};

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
