//! What the engine answers.

use chrono::TimeDelta;
use uuid::Uuid;

use super::owners::Owner;
use crate::document::{Path, Text, Value};
use crate::names::named_enum;
use crate::policy::PatchFormat;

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
pub struct Warning {
    pub code: WarningCode,
    pub path: Path,
    pub message: String,
}
