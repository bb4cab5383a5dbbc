//! One field of a patch, from when it is handed out until it is forgotten.

use uuid::Uuid;

use super::time::Time;
use super::value::FieldValue;
use crate::document::Text;

/// One field of a patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub manager: Text,
    /// The patches that carried it, the latest last.
    pub patches: Vec<Uuid>,
    pub stage: Stage,
    /// `None` for a removal.
    pub value: Option<FieldValue>,
    pub before: Option<FieldValue>,
    pub purpose: Purpose,
    pub took_claim: bool,
    /// It is counted among the manager's reverts, at `since`.
    pub is_revert: bool,
    pub since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Unconfirmed,
    /// In flight until then; after that it may be sent again.
    Accepted {
        until: Time,
    },
    /// An accepted `writeOnly` value: no read will show it, so it counts as landed unless it fails.
    Presumed {
        until: Time,
    },
    /// Until then, a read of the value from before is stale.
    Landed {
        until: Time,
    },
}

/// What a write means to its manager once it lands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// This declared value becomes last-applied.
    Declared(FieldValue),
    Drop,
    /// An adjustment, a removal by rule, or another manager's value in a creation.
    Incidental,
    Edit,
}

impl Write {
    /// Whether it has neither landed nor been presumed to.
    pub fn is_open(&self) -> bool {
        match self.stage {
            Stage::Unconfirmed | Stage::Accepted { .. } => true,
            Stage::Presumed { .. } | Stage::Landed { .. } => false,
        }
    }

    /// Whether it carries what `manager` declared or dropped, and has not landed.
    pub fn is_open_wish_of(&self, manager: &str) -> bool {
        self.manager == manager && self.is_open() && self.purpose.is_wish()
    }

    /// The same, unless it is in flight: it may or may not have landed.
    pub fn is_unconfirmed_wish_of(&self, manager: &str, now: Time) -> bool {
        self.is_open_wish_of(manager) && self.awaited_until(now).is_none()
    }

    /// When it stops being awaited, if it is accepted and that time has not come.
    pub fn awaited_until(&self, now: Time) -> Option<Time> {
        match self.stage {
            Stage::Accepted { until } if now < until => Some(until),
            Stage::Unconfirmed | Stage::Accepted { .. } | Stage::Presumed { .. } | Stage::Landed { .. } => None,
        }
    }
}

impl Purpose {
    /// Whether the write carries what its manager declared or dropped.
    pub fn is_wish(&self) -> bool {
        match self {
            Self::Declared(_) | Self::Drop => true,
            Self::Incidental | Self::Edit => false,
        }
    }
}
