//! One manager's part in one field. The steps of a decision change it only through the methods here.

use super::reason::Reason;
use super::time::Time;
use super::value::FieldValue;
use crate::document::{Path, Text};
use crate::policy::Terms;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub manager: Text,
    pub stance: Stance,
    /// The place of an item in the manager's own list.
    pub position: usize,
    pub applied: Applied,
    /// Set while the declared value is withheld, as under `never`: it tells the rules that did so from later ones.
    pub withheld_under: Option<Terms>,
    pub footprint: Footprint,
    pub standing: Standing,
    /// When the claim or the standing last changed.
    pub since: Time,
}

/// What the manager wants of the field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Stance {
    Declares(FieldValue, Claim),
    /// It has stopped declaring the field, and the removal has not landed.
    Drops,
    /// The target reported success for that removal, but kept the value.
    DropIgnored,
    /// An operator has released it. Only what it applied is remembered.
    #[default]
    Released,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    None,
    Held,
    /// A change of policy has joined fields whose holders disagree. Each keeps the others from writing.
    Disputed,
    /// It was taken, with a write that may still fail.
    LostTo(Box<Takeover>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Takeover {
    pub taker: Text,
    /// The field that the taker writes, if it is another.
    pub at: Option<Path>,
    pub was_disputed: bool,
}

/// What tells a change by the manager from drift.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Applied {
    /// Any declared value is a change.
    #[default]
    Nothing,
    /// The manager's first proposal could not adopt the field, so a later one with the same value may.
    Adoptable,
    /// What was applied can no longer be told, so whatever is declared next is adopted.
    Unknown,
    /// Last-applied.
    Value(FieldValue),
    /// The same, as a digest from before a change of layout. If it now has parts, they are adopted.
    Undivided(FieldValue),
    /// The same, from a release that rounded long numbers.
    Rounded(FieldValue),
}

/// What the manager's writes did to live.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// What it left there, which clamping or the target may have changed.
    pub left: Option<FieldValue>,
    pub original: Original,
    pub rewrite: Option<Rewrite>,
}

/// What live showed before the manager first wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Original {
    #[default]
    NeverWritten,
    Was(Option<FieldValue>),
}

/// The target stored a value in another form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    pub sent: FieldValue,
    pub form: Option<FieldValue>,
    /// The form is the value from before.
    pub was_ignored: bool,
}

/// How the manager's latest proposal fared, for those who ask later.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    /// Why it does not get its value, if it does not.
    pub unmet: Option<Reason>,
    pub rule: Text,
    pub rule_owner: Text,
}

/// Starts the name of an entry that is about a restrained writer. No manager's name has a control character.
const OF_WRITER: char = '\t';

impl Entry {
    /// Such an entry declares and claims nothing. `applied` is what the writer last sent, and `left` what it last carried.
    pub fn name_of_writer(writer: &str) -> Text {
        format!("{OF_WRITER}{writer}").into()
    }

    pub fn is_of_writer(&self) -> bool {
        self.manager.starts_with(OF_WRITER)
    }

    pub fn new(manager: &Text, now: Time) -> Self {
        Self { manager: manager.clone(), since: now, ..Self::default() }
    }

    pub fn declared(&self) -> Option<&FieldValue> {
        match &self.stance {
            Stance::Declares(value, _) => Some(value),
            Stance::Drops | Stance::DropIgnored | Stance::Released => None,
        }
    }

    pub fn claim(&self) -> &Claim {
        match &self.stance {
            Stance::Declares(_, claim) => claim,
            Stance::Drops | Stance::DropIgnored | Stance::Released => &Claim::None,
        }
    }

    pub fn has_claim(&self) -> bool {
        match self.claim() {
            Claim::Held | Claim::Disputed => true,
            Claim::None | Claim::LostTo(_) => false,
        }
    }

    /// The declared value, while it is claimed.
    pub fn claimed(&self) -> Option<&FieldValue> {
        self.declared().filter(|_| self.has_claim())
    }

    /// Whether it has claimed, applied and left exactly `value`.
    pub fn has_settled_claim(&self, value: &FieldValue) -> bool {
        matches!(&self.stance, Stance::Declares(declared, Claim::Held) if declared == value)
            && matches!(&self.applied, Applied::Value(applied) if applied == value)
            && self.footprint.left.as_ref() == Some(value)
            && self.footprint.rewrite.is_none()
            && self.withheld_under.is_none()
    }

    /// Whether live had nothing here before the manager's first write.
    pub fn has_added(&self) -> bool {
        self.footprint.original == Original::Was(None)
    }

    pub fn is_dropping(&self) -> bool {
        matches!(self.stance, Stance::Drops | Stance::DropIgnored)
    }

    /// Whether the manager declares the field or is dropping it.
    pub fn is_active(&self) -> bool {
        self.stance != Stance::Released
    }

    pub fn last_applied(&self) -> Option<&FieldValue> {
        match &self.applied {
            Applied::Value(value) | Applied::Undivided(value) | Applied::Rounded(value) => Some(value),
            Applied::Nothing | Applied::Adoptable | Applied::Unknown => None,
        }
    }

    /// A claim stays with a new value, unless the caller ends it.
    pub fn declare(&mut self, value: FieldValue, position: usize) {
        (self.stance, self.position) = (Stance::Declares(value, self.claim().clone()), position);
    }

    /// The manager is about to declare another value. A write that may have landed, or may yet, makes
    /// even the value from before count as a change.
    pub fn change_mind(&mut self, has_open_write: bool) {
        if has_open_write || self.applied == Applied::Adoptable {
            self.applied = Applied::Nothing;
        }
        if !self.has_claim() {
            self.set_claim(Claim::None, self.since);
        }
    }

    pub fn start_dropping(&mut self, now: Time) {
        self.set_claim(Claim::None, now);
        if !self.is_dropping() {
            self.stance = Stance::Drops;
        }
        (self.footprint.rewrite, self.withheld_under) = (None, None);
    }

    pub fn note_ignored_drop(&mut self) {
        if self.is_dropping() {
            self.stance = Stance::DropIgnored;
        }
    }

    pub fn release(&mut self, now: Time) {
        self.set_claim(Claim::None, now);
        (self.stance, self.standing) = Default::default();
    }

    /// Only a declared value can be claimed.
    pub fn set_claim(&mut self, new: Claim, now: Time) {
        let had_claim = self.has_claim();
        if let Stance::Declares(_, claim) = &mut self.stance {
            *claim = new;
        }
        if self.has_claim() != had_claim {
            self.since = now;
        }
    }

    pub fn lose_claim(&mut self, now: Time) {
        if self.has_claim() {
            self.set_claim(Claim::None, now);
        }
    }

    /// The write with which it took its claim came to nothing. If it has lost that claim meanwhile, it has none to return to.
    pub fn fall_back(&mut self, claim_before: Claim, now: Time) {
        self.set_claim(if self.has_claim() { claim_before } else { Claim::None }, now);
    }

    /// `value` took effect, or was disregarded on purpose.
    pub fn settle(&mut self, value: FieldValue) {
        (self.applied, self.withheld_under) = (Applied::Value(value), None);
    }

    /// It changes nothing once there is a last-applied value.
    pub fn set_adoptable(&mut self, is_adoptable: bool) {
        if matches!(self.applied, Applied::Nothing | Applied::Adoptable)
            || (self.applied == Applied::Unknown && !is_adoptable)
        {
            self.applied = if is_adoptable { Applied::Adoptable } else { Applied::Nothing };
        }
    }

    /// What the target has is unknown, so the declared value is sent once more.
    pub fn forget_applied(&mut self) {
        if self.last_applied().is_some() {
            self.applied = Applied::Nothing;
        }
    }

    /// Nothing says any more what it applied or left, so it adopts what is there, and a drop removes nothing.
    pub fn start_over(&mut self) {
        (self.applied, self.footprint) = (Applied::Unknown, Footprint::default());
    }

    /// The write of `declared` has landed, over `before`, as `form`.
    pub fn land(
        &mut self,
        declared: FieldValue,
        before: Option<FieldValue>,
        form: Option<FieldValue>,
        rewrite: Option<Rewrite>,
    ) {
        self.settle(declared);
        if rewrite.as_ref().is_none_or(|rewrite| !rewrite.was_ignored) {
            self.footprint.left = form;
            if self.footprint.original == Original::NeverWritten {
                self.footprint.original = Original::Was(before);
            }
        }
        self.footprint.rewrite = rewrite;
    }

    /// Another manager has left `left` in the field, over `original`, and has gone.
    pub fn inherit(&mut self, left: FieldValue, original: &Original) {
        self.footprint.left = Some(left);
        if self.footprint.original == Original::NeverWritten {
            self.footprint.original = original.clone();
        }
    }

    pub fn set_standing(&mut self, standing: Standing, now: Time) {
        let owns_nothing = !self.has_claim() && standing.rule_owner.is_empty();
        if standing.rule_owner != self.standing.rule_owner || (owns_nothing && standing.unmet != self.standing.unmet) {
            self.since = now;
        }
        self.standing = standing;
    }

    /// Every manager that it names.
    pub fn names_mut(&mut self) -> impl Iterator<Item = &mut Text> {
        let taker = if let Stance::Declares(_, Claim::LostTo(takeover)) = &mut self.stance {
            Some(&mut takeover.taker)
        } else {
            None
        };
        taker.into_iter().chain([&mut self.manager])
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut FieldValue> {
        let Footprint { left, original, rewrite } = &mut self.footprint;
        let (sent, form) = rewrite.as_mut().map(|rewrite| (&mut rewrite.sent, rewrite.form.as_mut())).unzip();
        let declared = if let Stance::Declares(value, _) = &mut self.stance { Some(value) } else { None };
        let applied = match &mut self.applied {
            Applied::Value(value) | Applied::Undivided(value) | Applied::Rounded(value) => Some(value),
            Applied::Nothing | Applied::Adoptable | Applied::Unknown => None,
        };
        let original = if let Original::Was(value) = original { value.as_mut() } else { None };
        [declared, applied, left.as_mut(), original, sent, form.flatten()].into_iter().flatten()
    }
}

impl Claim {
    pub fn takeover(&self) -> Option<&Takeover> {
        if let Self::LostTo(takeover) = self { Some(takeover) } else { None }
    }
}

impl Stance {
    /// The stance of a manager whose value has become `declared` under another layout.
    pub fn reshaped(declared: Option<FieldValue>, claim: Claim, is_dropping: bool) -> Self {
        match declared {
            Some(FieldValue::EmptyList) => Self::Declares(FieldValue::EmptyList, Claim::None),
            Some(value) => Self::Declares(value, claim),
            None if is_dropping => Self::Drops,
            None => Self::Released,
        }
    }
}

impl Applied {
    /// This, once its value has become `value` under another layout.
    pub fn reshaped(&self, value: Option<FieldValue>) -> Self {
        match (value, self) {
            (Some(value), Self::Rounded(_)) => Self::Rounded(value),
            (Some(value), _) => Self::Value(value),
            (None, Self::Value(_) | Self::Undivided(_) | Self::Rounded(_)) => Self::Nothing,
            (None, Self::Nothing | Self::Adoptable | Self::Unknown) => self.clone(),
        }
    }
}

impl Original {
    pub fn map(&self, change: impl FnOnce(Option<&FieldValue>) -> Option<FieldValue>) -> Self {
        match self {
            Self::NeverWritten => Self::NeverWritten,
            Self::Was(value) => Self::Was(change(value.as_ref())),
        }
    }
}
