//! What the engine answers.

use chrono::TimeDelta;
use uuid::Uuid;

use super::Time;
use crate::document::{Path, Text, Value};
use crate::policy::PatchFormat;

/// Declares an enum whose variants have fixed names in the API, in files and in storage.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)+ }

        impl $name {
            pub const NAMED: &[(&str, Self)] = &[$(($text, Self::$variant),)+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::NAMED.iter().find(|(known, _)| *known == name).map(|(_, variant)| *variant)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}
pub(super) use named_enum;

named_enum! {
    /// What the caller should do.
    Outcome {
        Create = "CREATE",
        Update = "UPDATE",
        NoChange = "NO_CHANGE",
        Wait = "WAIT",
        Blocked = "BLOCKED",
        Rejected = "REJECTED",
    }
}

named_enum! {
    /// Why a field is sent or is not.
    Reason {
        InSync = "IN_SYNC",
        Created = "CREATED",
        Changed = "CHANGED",
        DriftReverted = "DRIFT_REVERTED",
        Taken = "TAKEN",
        Clamped = "CLAMPED",
        Adjusted = "ADJUSTED",
        Dropped = "DROPPED",
        Restored = "RESTORED",
        MustBeAbsent = "MUST_BE_ABSENT",
        InitialOnly = "INITIAL_ONLY",
        DriftKept = "DRIFT_KEPT",
        Satisfied = "SATISFIED",
        NeverSent = "NEVER_SENT",
        Rewritten = "REWRITTEN",
        Released = "RELEASED",
        Pending = "PENDING",
        Held = "HELD",
        OwnedByOther = "OWNED_BY_OTHER",
        NeedsReplacement = "NEEDS_REPLACEMENT",
        BackingOff = "BACKING_OFF",
        PolicyError = "POLICY_ERROR",
        OutOfRange = "OUT_OF_RANGE",
        Invalid = "INVALID",
    }
}

named_enum! {
    WarningCode {
        Disregarded = "DISREGARDED",
        Fight = "FIGHT",
        NotApplied = "NOT_APPLIED",
        OutsideRange = "OUTSIDE_RANGE",
        OverrideInvalid = "OVERRIDE_INVALID",
        OverrideRefused = "OVERRIDE_REFUSED",
    }
}

named_enum! {
    Action {
        None = "NONE",
        Set = "SET",
        Remove = "REMOVE",
    }
}

named_enum! {
    OwnerBasis {
        Claim = "CLAIM",
        Rule = "RULE",
        Hold = "HOLD",
    }
}

impl Reason {
    pub fn is_blocked(self) -> bool {
        matches!(self, Self::Held | Self::OwnedByOther | Self::NeedsReplacement | Self::BackingOff | Self::PolicyError)
    }

    pub fn rejects(self) -> bool {
        matches!(self, Self::OutOfRange | Self::Invalid)
    }
}

/// The answer to a proposal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub id: Option<Uuid>,
    pub outcome: Outcome,
    pub format: PatchFormat,
    pub patch: Option<Value>,
    pub document: Option<Value>,
    pub update_mask: Vec<Path>,
    pub fields: Vec<FieldDecision>,
    pub warnings: Vec<Warning>,
    pub summary: String,
    pub requeue_after: Option<TimeDelta>,
}

/// What happens to one field. Sensitive values are redacted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldDecision {
    pub path: Path,
    pub action: Action,
    pub reason: Reason,
    pub message: String,
    pub owners: Vec<Owner>,
    pub desired: Option<Value>,
    pub live: Option<Value>,
    pub next: Option<Value>,
    pub rule: Text,
    pub annotation: Text,
    pub is_blocked: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub name: Text,
    pub basis: OwnerBasis,
    pub until: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub code: WarningCode,
    pub path: Path,
    pub message: String,
}
