//! One manager's part in one field.

use super::answer::Reason;
use super::time::Time;
use super::value::FieldValue;
use crate::document::Text;

/// One manager's part in one field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub manager: Text,
    /// `None` once dropped or released.
    pub declared: Option<FieldValue>,
    /// The place of a declared item in the manager's own list.
    pub position: usize,
    /// The field was dropped, and its removal has not landed.
    pub is_dropping: bool,
    pub last_applied: Option<FieldValue>,
    /// The manager's first proposal could not adopt the field, so a later one may.
    pub is_adopting: bool,
    /// What this manager left in live, which clamping or the target may have changed.
    pub left: Option<FieldValue>,
    /// What live showed before this manager first wrote; `Some(None)` if it showed nothing.
    pub original: Option<Option<FieldValue>>,
    pub rewrite: Option<Rewrite>,
    pub has_claim: bool,
    /// Who took the claim, while that manager's write may still fail.
    pub lost_to: Option<Text>,
    pub standing: Standing,
    /// When the claim or the standing last changed.
    pub since: Time,
    pub reverts: Vec<Time>,
    pub fight_until: Option<Time>,
}

/// How the manager's latest proposal fared, for those who ask later.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    /// Why it does not get its value, if it does not.
    pub unmet: Option<Reason>,
    pub rule: Text,
    pub rule_owner: Text,
}

/// The target stored a value in another form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    pub sent: FieldValue,
    pub form: Option<FieldValue>,
    /// The form is the value from before.
    pub was_ignored: bool,
}

impl Entry {
    pub fn set_claim(&mut self, has_claim: bool, now: Time) {
        if self.has_claim != has_claim {
            (self.has_claim, self.since) = (has_claim, now);
        }
    }
}
