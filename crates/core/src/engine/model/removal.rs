//! What became of a manager's latest removal of a field under `mode: absent`. Nobody need declare such a field, so
//! this is kept apart from the manager's entry.

use super::time::Time;
use super::value::FieldValue;
use crate::document::Text;
use crate::policy::FightTerms;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Removal {
    pub manager: Text,
    pub at: Time,
    pub aftermath: Aftermath,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Aftermath {
    /// Whatever live has now, someone has put there since.
    Gone,
    /// The target put this default in its place, and live still shows it.
    Defaulted(FieldValue),
    /// The target kept this value, and live still shows it.
    Ignored(FieldValue),
}

impl Removal {
    /// The value that the target kept or put there.
    pub fn remains(&self) -> Option<&FieldValue> {
        match &self.aftermath {
            Aftermath::Gone => None,
            Aftermath::Defaulted(value) | Aftermath::Ignored(value) => Some(value),
        }
    }

    /// Until when a further removal counts toward a fight.
    pub fn is_repeated_until(&self, fight: FightTerms) -> Time {
        self.at + fight.within
    }
}
