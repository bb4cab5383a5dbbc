//! Why a field is sent or is not.

use crate::names::named_enum;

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
        Pruned = "PRUNED",
        Missing = "MISSING",
    }
}

/// What a field's reason does to the outcome.
#[derive(PartialEq, Eq)]
enum Weight {
    None,
    Blocks,
    Rejects,
}

impl Reason {
    /// Whether a manager with this reason leaves another's value in place, for longer than a back-off.
    pub fn gives_way(self) -> bool {
        use Reason::{DriftKept, Held, InitialOnly, NeedsReplacement, NeverSent, OwnedByOther, Satisfied};
        [DriftKept, InitialOnly, Satisfied, NeverSent, NeedsReplacement, OwnedByOther, Held].contains(&self)
    }

    fn weight(self) -> Weight {
        match self {
            Self::InSync
            | Self::Created
            | Self::Changed
            | Self::DriftReverted
            | Self::Taken
            | Self::Clamped
            | Self::Adjusted
            | Self::Dropped
            | Self::Restored
            | Self::MustBeAbsent
            | Self::Pruned
            | Self::InitialOnly
            | Self::DriftKept
            | Self::Satisfied
            | Self::NeverSent
            | Self::Rewritten
            | Self::Released
            | Self::Pending => Weight::None,
            Self::Held
            | Self::OwnedByOther
            | Self::NeedsReplacement
            | Self::BackingOff
            | Self::PolicyError
            | Self::Missing => Weight::Blocks,
            Self::OutOfRange | Self::Invalid => Weight::Rejects,
        }
    }

    pub fn is_blocked(self) -> bool {
        self.weight() == Weight::Blocks
    }

    pub fn rejects(self) -> bool {
        self.weight() == Weight::Rejects
    }
}
