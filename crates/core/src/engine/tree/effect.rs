//! What a write does to one place.

use crate::engine::model::FieldValue;

/// What a patch does to one place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Set(FieldValue),
    Remove,
    /// The place is left out of what is sent whole, which tells the target nothing.
    LeaveOut,
}

impl Effect {
    pub fn value(&self) -> Option<&FieldValue> {
        match self {
            Self::Set(wish) => Some(wish),
            Self::Remove | Self::LeaveOut => None,
        }
    }

    /// Whether nothing that was below its place is left.
    pub fn replaces_subtree(&self) -> bool {
        self.value().is_none_or(FieldValue::is_single)
    }
}

impl From<Option<FieldValue>> for Effect {
    fn from(wish: Option<FieldValue>) -> Self {
        wish.map_or(Self::Remove, Self::Set)
    }
}
