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
    /// A warning changes neither the outcome nor the patch. Clients should tolerate codes that they do not know.
    WarningCode {
        /// A declared value differs from live and is not sent: it was adopted, live has moved past it, or it is new for
        /// an `initial` field. It is given once for each value.
        /// What to do: Declare the live value, or change the field at the target. An `onChange` field is sent when you
        /// declare another value.
        Disregarded = "DISREGARDED",
        /// The caller keeps reverting this field, or removing it under `absent` or `prune`.
        /// What to do: Stop the other writer, or add the rule that the message suggests.
        Fight = "FIGHT",
        /// The caller keeps switching between two values for this field. It has gone back to the previous one four
        /// times in a row, each within ten minutes of the last change, or `fight.within` if that is set.
        /// What to do: If two sources propose under one name, give each its own.
        Flipping = "FLIPPING",
        /// A dropped item, or a resource under custody, stays because others have a part in it.
        /// What to do: Read what stays. If it should go, remove it as the message says.
        LeftBehind = "LEFT_BEHIND",
        /// The target reported success for a write or a removal, but kept the old value.
        /// What to do: Check that this endpoint can write the field. If not, give it `mode: never`, or for a drop
        /// `onDrop: keep`.
        NotApplied = "NOT_APPLIED",
        /// The live value is beyond a bound that this request does not move.
        /// What to do: Correct the value or the bound.
        OutsideRange = "OUTSIDE_RANGE",
        /// An annotation does not parse as its override's type, and is ignored.
        /// What to do: Correct or remove the annotation.
        OverrideInvalid = "OVERRIDE_INVALID",
        /// An annotation breaks its override's limits or `when`, or has the policy's `annotationPrefix` and no
        /// override. It is ignored.
        /// What to do: Correct or remove the annotation, or allow it in the policy.
        OverrideRefused = "OVERRIDE_REFUSED",
        /// A trait for a list or object, such as `list: set`, stands on a declared scalar.
        /// What to do: Add `text` if the string holds one, or take the trait out.
        TraitIgnored = "TRAIT_IGNORED",
        /// In a first proposal with custody: a former deployer has set fields that the caller does not declare, and
        /// they stay.
        /// What to do: To remove one, declare it once and then drop it.
        Undeclared = "UNDECLARED",
        /// Earlier reads had the policy's `versionField`, and this one lacks it, so the patch is locked to no version.
        /// What to do: Before you send it, check that live is the resource and not an error's body.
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
