//! Modes. The questions below and the engine's table match on every one, so a new mode does not compile until they
//! answer for it. Look by hand at the few places that compare with one mode.

use crate::names::named_enum;

named_enum! {
    /// When a declared value is sent.
    Mode {
        Initial = "initial",
        OnChange = "onChange",
        AtLeast = "atLeast",
        AtMost = "atMost",
        Never = "never",
        Immutable = "immutable",
        Enforce = "enforce",
        Absent = "absent",
    }
}

/// What a declared value is under `atLeast` and `atMost`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Floor,
    Ceiling,
}

impl Mode {
    /// Whether a rule with an `owner` can give it to everyone else.
    pub fn suits_others(self) -> bool {
        match self {
            Self::Initial | Self::OnChange | Self::AtLeast | Self::AtMost | Self::Never | Self::Immutable => true,
            Self::Enforce | Self::Absent => false,
        }
    }

    /// Whether it can bind a writer who does not ask.
    pub fn can_restrain(self) -> bool {
        match self {
            Self::Initial | Self::OnChange | Self::AtLeast | Self::AtMost => true,
            Self::Never | Self::Immutable | Self::Enforce | Self::Absent => false,
        }
    }

    /// Whether it says what the target allows, so that no exception can undo it.
    pub fn is_final(self) -> bool {
        match self {
            Self::Never | Self::Immutable => true,
            Self::Initial | Self::OnChange | Self::AtLeast | Self::AtMost | Self::Enforce | Self::Absent => false,
        }
    }

    /// Whether any drift is reverted.
    pub fn enforces(self) -> bool {
        match self {
            Self::Enforce => true,
            Self::Initial
            | Self::OnChange
            | Self::AtLeast
            | Self::AtMost
            | Self::Never
            | Self::Immutable
            | Self::Absent => false,
        }
    }

    /// Whether the declared value is kept back even from a creation.
    pub fn withholds(self) -> bool {
        match self {
            Self::Never | Self::Absent => true,
            Self::Initial | Self::OnChange | Self::AtLeast | Self::AtMost | Self::Immutable | Self::Enforce => false,
        }
    }

    /// Whether the field is removed from live, declared or not.
    pub fn removes(self) -> bool {
        match self {
            Self::Absent => true,
            Self::Initial
            | Self::OnChange
            | Self::AtLeast
            | Self::AtMost
            | Self::Never
            | Self::Immutable
            | Self::Enforce => false,
        }
    }

    /// Whether a value that live has is overwritten only when the caller changes its own.
    pub fn sends_only_changes(self) -> bool {
        match self {
            Self::OnChange => true,
            Self::Initial
            | Self::AtLeast
            | Self::AtMost
            | Self::Never
            | Self::Immutable
            | Self::Enforce
            | Self::Absent => false,
        }
    }

    pub fn limit(self) -> Option<Limit> {
        match self {
            Self::AtLeast => Some(Limit::Floor),
            Self::AtMost => Some(Limit::Ceiling),
            Self::Initial | Self::OnChange | Self::Never | Self::Immutable | Self::Enforce | Self::Absent => None,
        }
    }
}

impl Limit {
    /// How a live value that is better than the limit compares to it.
    pub fn good_side(self) -> std::cmp::Ordering {
        match self {
            Self::Floor => std::cmp::Ordering::Greater,
            Self::Ceiling => std::cmp::Ordering::Less,
        }
    }
}
