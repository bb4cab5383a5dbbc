//! One field of a patch, from when it is handed out until it is forgotten.

use uuid::Uuid;

use super::entry::Claim;
use super::time::Time;
use super::value::FieldValue;
use crate::document::Text;
use crate::policy::Policy;
use chrono::TimeDelta;

/// One field of a patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub manager: Text,
    /// The patches that carried it, the latest last.
    pub patches: Vec<Uuid>,
    pub stage: Stage,
    /// `None` for a removal.
    pub value: Option<FieldValue>,
    /// What live showed when it was last handed out.
    pub before: Option<FieldValue>,
    /// What live showed at earlier tries, the first first. A stale read may show any of these too.
    pub earlier: Vec<Option<FieldValue>>,
    /// The queued value that it cancels, which a stale read may show as well.
    pub cancels: Option<FieldValue>,
    /// For a new item, its place in the list.
    pub place: Option<usize>,
    /// Since it landed, a read has shown what may be an older value or a newer one.
    pub is_contradicted: bool,
    pub purpose: Purpose,
    /// The claim that its manager falls back to if it fails, unless it took none.
    pub claim_before: Option<Claim>,
    /// It is counted among the manager's set-backs, at `since`.
    pub is_revert: bool,
    pub since: Time,
    /// When it was last handed out. So that most resends store nothing, it may be behind by half of `inFlightFor`, except under a `readLag`.
    pub sent_at: Time,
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
    /// A replica of its manager reported a failure, but another may have sent the same patch. It is kept until a
    /// read after that time does not show it.
    Failed {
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
    /// A removal under `mode: absent`.
    Absent,
    /// An adjustment, or another manager's value in a creation.
    Incidental,
    Edit,
}

impl Write {
    /// Whether it has neither landed nor been presumed to.
    pub fn is_open(&self) -> bool {
        match self.stage {
            Stage::Unconfirmed | Stage::Accepted { .. } => true,
            Stage::Presumed { .. } | Stage::Failed { .. } | Stage::Landed { .. } => false,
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
        if let Stage::Accepted { until } = self.stage { Some(until).filter(|until| now < *until) } else { None }
    }

    /// Until when a read may be too old to show it, if it has landed and that time has not come.
    pub fn lags_until(&self, now: Time) -> Option<Time> {
        if let Stage::Landed { until } = self.stage { Some(until).filter(|until| now < *until) } else { None }
    }

    /// Whether its manager has given it up, or has said nothing of it for as long as a write may take.
    pub fn has_expired(&self, now: Time, in_flight_for: TimeDelta) -> bool {
        match self.stage {
            Stage::Unconfirmed => self.sent_at + in_flight_for <= now,
            Stage::Accepted { until } | Stage::Presumed { until } => until <= now,
            Stage::Failed { .. } | Stage::Landed { .. } => true,
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.stage, Stage::Failed { .. })
    }

    pub fn has_landed(&self) -> bool {
        matches!(self.stage, Stage::Landed { .. })
    }

    /// Whether a confirmation of `patch` is about it.
    pub fn is_part_of(&self, patch: Uuid) -> bool {
        !self.has_landed() && self.patches.contains(&patch)
    }

    /// Until when a read may not show it, if it has been accepted or has landed.
    pub fn unseen_until(&self, now: Time) -> Option<Time> {
        self.awaited_until(now).or(self.lags_until(now))
    }

    /// Each value that it was sent to replace.
    pub fn replaced(&self) -> impl Iterator<Item = Option<&FieldValue>> {
        self.earlier.iter().chain([&self.before]).map(Option::as_ref)
    }

    /// It is handed out again, while live shows `before`.
    pub fn resend(&mut self, before: Option<FieldValue>, now: Time, policy: &Policy) {
        let earlier = std::mem::replace(&mut self.before, before);
        self.remember(earlier);
        if !policy.read_lag.is_zero() || self.sent_at + policy.in_flight_for / 2 <= now {
            self.sent_at = now;
        }
        self.stage = Stage::Unconfirmed;
    }

    /// What is kept of it once it has landed as `form`, so that reads until `until` can be told to be stale.
    pub fn into_landed(self, form: Option<FieldValue>, until: Time) -> Self {
        Self { stage: Stage::Landed { until }, value: form, purpose: Purpose::Incidental, claim_before: None, ..self }
    }

    /// A later write has left `value` in its place, so a read of what this one wrote is stale too.
    pub fn supersede(&mut self, value: FieldValue) {
        let earlier = self.value.replace(value);
        self.remember(earlier);
    }

    fn remember(&mut self, earlier: Option<FieldValue>) {
        const MOST_EARLIER: usize = 3;
        if self.replaced().all(|known| known != earlier.as_ref()) {
            self.earlier.push(earlier);
            // The first stays, as it is the only one that no try can have caused.
            self.earlier.drain(1..self.earlier.len().saturating_sub(MOST_EARLIER).max(1));
        }
    }
}

impl Purpose {
    /// Whether the write carries what its manager declared or dropped.
    pub fn is_wish(&self) -> bool {
        match self {
            Self::Declared(_) | Self::Drop => true,
            Self::Absent | Self::Incidental | Self::Edit => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteResult {
    Applied,
    Accepted,
    Failed,
}
