//! What the engine answers.

use chrono::TimeDelta;
use uuid::Uuid;

use super::owners::Owner;
use super::reason::Reason;
use crate::document::{Path, Text, Value, json_patched, merged};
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
        Delete = "DELETE",
    }
}

named_enum! {
    WarningCode {
        Disregarded = "DISREGARDED",
        Fight = "FIGHT",
        Flipping = "FLIPPING",
        LeftBehind = "LEFT_BEHIND",
NotApplied = "NOT_APPLIED",
        OutsideRange = "OUTSIDE_RANGE",
        OverrideInvalid = "OVERRIDE_INVALID",
        OverrideRefused = "OVERRIDE_REFUSED",
        TraitIgnored = "TRAIT_IGNORED",
        Undeclared = "UNDECLARED",
VersionMissing = "VERSION_MISSING",
    }
}

named_enum! {
    Action {
        None = "NONE",
        Set = "SET",
        Remove = "REMOVE",
    }
}

impl Outcome {
    pub fn has_patch(self) -> bool {
        match self {
            Self::Create | Self::Update => true,
            Self::NoChange | Self::Wait | Self::Blocked | Self::Rejected | Self::Delete => false,
        }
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
    /// The update group that the patch is for, if it has a name.
    pub update_group: Text,
    pub preconditions: Option<Preconditions>,
    /// A manager that leaves has nothing more to remove or wait for.
    pub is_done: bool,
    /// If the read was outdated, the version that is known. Otherwise zero.
    pub known_version: i64,
    /// The policy names writers by `managedFields`, and live has none.
    pub lacks_managed_fields: bool,
}

/// What was read of the resource that is to be deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Preconditions {
    pub uid: Text,
    pub version: Option<Value>,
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
    /// Its write was never confirmed and is not sent again, although it may never have landed.
    pub may_be_lost: bool,
    /// The same write was handed out before, and has failed or is unconfirmed.
    pub is_retry: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub code: WarningCode,
    pub path: Path,
    pub message: String,
}

impl Decision {
    /// `target` once this is carried out, or why it would refuse the patch.
    pub fn applied_to(&self, target: Option<&Value>) -> Result<Option<Value>, String> {
        match (&self.patch, self.outcome, self.format) {
            (_, Outcome::Delete, _) => Ok(None),
            (None, ..) => Ok(target.cloned()),
            (Some(patch), Outcome::Create, _) | (Some(patch), _, PatchFormat::Merge) => Ok(Some(merged(target, patch))),
            (Some(patch), _, PatchFormat::JsonPatch) => json_patched(target.unwrap_or(&Value::Null), patch).map(Some),
        }
    }
}
