//! What is decided for one field, and why.

use chrono::TimeDelta;

use crate::document::{Path, Text, Value};
use crate::engine::model::{FOREVER, FieldValue, Reason, Time};
use crate::engine::tree::{Effect, Site, SiteId, Tree};
use crate::policy::expression::ExpressionError;
use crate::policy::{Mode, Rule};

/// How soon a caller should come back for its next update group.
const BETWEEN_GROUPS: TimeDelta = TimeDelta::seconds(5);

/// The rule that decides a field, and its mode for the caller.
#[derive(Clone, Copy)]
pub struct Ruling<'a> {
    pub rule: Option<&'a Rule>,
    pub mode: Mode,
}

impl Ruling<'_> {
    pub const DEFAULT: Self = Self { rule: None, mode: Mode::Enforce };

    pub fn prunes(&self) -> bool {
        self.rule.is_some_and(|rule| rule.prunes)
    }

    /// The managers below a rule's `owner` take no claims, which would outlast the rule. They only respect each other's values.
    pub fn is_owner_with(&self, manager: &str) -> bool {
        self.mode.enforces() && self.rule.is_some_and(|rule| rule.is_owned_by([manager, ""]))
    }

    pub fn is_plain_enforce(&self) -> bool {
        self.rule.is_none_or(Rule::is_plain_enforce)
    }
}

#[derive(Clone)]
pub struct Verdict<'a> {
    pub why: Why,
    /// Set if the reason is another field's.
    pub via: Option<(Via, SiteId)>,
    pub effect: Option<Effect>,
    pub ruling: Ruling<'a>,
    pub claim: Gain,
    /// The declared value needs no write to become last-applied: it is in sync, or disregarded.
    pub settles: bool,
    /// The effect is the caller's declared value, or stands in for it.
    pub is_own_value: bool,
    /// The effect puts back a value that was already last-applied.
    pub is_revert: bool,
    /// What the reason was before the field was adjusted.
    pub unadjusted: Option<Reason>,
}

/// What the caller gains in claims.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gain {
    None,
    Take,
    /// Take it, and end these claims.
    Seize(Vec<Rival>),
}

/// Another manager's claim that stands in the way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rival {
    pub site: SiteId,
    pub manager: Text,
}

/// How another field's reason came to be this one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    /// It would be displaced by this write.
    Displaces,
    /// It would have to be adjusted for this write.
    Adjusts,
    /// It is the item or object that this field is in.
    Within,
    /// It is part of the same creation.
    CreatedWith,
    /// It is the item before or after this one.
    Neighbour,
}

/// A reason, with what its sentence needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Why {
    InSync,
    /// An unchanged `writeOnly` value that was never sent, so the target may have another.
    Unverifiable,
    EchoedMask,
    Created,
    Changed,
    DriftReverted,
    Taken,
    Clamped(Bound),
    AdjustedToBound(Bound),
    AdjustedToFollow,
    AdjustedForMember(SiteId),
    Dropped,
    /// Nobody but the caller declares anything of the resource.
    Deleted,
    Restored,
    /// Under `mode: absent`, or under `prune`. So are the next two.
    MustBeAbsent,
    /// The target put a default in its place when it was removed.
    Defaulted,
    /// The target kept it when it was removed. The removal goes only with a patch that is sent anyway.
    RemovalIgnored,
    InitialOnly,
    DriftKept,
    Adopted,
    /// The value was accepted, or sent long ago and never confirmed, and live has since moved on to another.
    Overtaken {
        was_accepted: bool,
    },
    Satisfied,
    NeverSent,
    Follows,
    Rewritten {
        was_ignored: bool,
    },
    DropIgnored,
    Released(Release),
    /// The caller leaves for one set of its manifests, and another still has the resource.
    InOtherSet,
    /// A dropped field that is gone already, or was none. It is forgotten without a word.
    Forgotten,
    /// A write to this site is in flight.
    InFlight(SiteId),
    /// A write to this site, in the same list, is in flight.
    ListInFlight(SiteId),
    /// What the caller would send must have the result of the write in flight at this site, which is not known.
    CannotCarry(SiteId),
    /// The same for a write that a change of layout has blurred, until then.
    Blurred(Time),
    Queued,
    /// Until then, a read may not show the caller's unconfirmed write.
    Unseen(Time),
    /// The item before this one is not there.
    AwaitsNeighbour,
    /// The changes of this update group go first.
    AwaitsGroup(usize),
    /// A write of this other update group is in flight, until then.
    GroupInFlight(usize, Time),
    /// The resource is missing, and the caller does not create it.
    Missing,
    /// A place in the tree's holds.
    Held(usize),
    OwnedByOther(Vec<Rival>),
    NeedsReplacement,
    BackingOff(Time),
    PolicyError(Fault),
    OutOfRange(Bound),
    /// `live: reject`.
    LiveOutOfRange(Bound),
    Invalid(Flaw),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Release {
    DeclaredBy(Text),
    NeverApplied,
    ChangedSince,
    /// An item that is known by its place is another one now.
    Replaced,
    Kept,
    NothingToRestore,
    /// A key of its item is worked out from it.
    NamesItem,
    /// Only the caller's own fields go from an item or `whole` object, as these others are in it.
    HasOthers(Vec<Path>),
    /// Nothing goes from one that others have a part in, as it cannot do without the caller's field at this site.
    Required(SiteId),
    /// The caller leaves a resource that is not only its own, and did not add this.
    NotAdded,
    /// Later items would shift into its place.
    ItemsFollow,
}

/// Why the policy cannot decide a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Expression(ExpressionError),
    Unsettled,
    Unordered(Value, Value),
    NeverAdjusted,
    /// The caller has only the mask of a `writeOnly` value that is to be created.
    MaskInCreation,
    /// The list holds this `writeOnly` value, which the caller does not supply.
    SecretInList(SiteId),
    /// The tree has a defect at this site.
    Defect(SiteId),
    NullInMerge,
    /// The write would give this item other keys.
    ChangesKey(SiteId),
    /// No update group can go without another.
    GroupsDepend,
}

/// Why a request makes no sense.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    EditOfMissing,
    RemovedAndDesired,
    BoundsCrossed(Bound, Bound),
    TwoMembers(Text, Text),
    Defect(SiteId),
    /// A document is a wrapper, with the resource in this member.
    Envelope {
        is_live: bool,
        member: Text,
    },
    /// Live is the target's report of an error.
    ErrorAsLive,
    /// An edit has changes of these two update groups.
    SpansGroups(usize, usize),
}

/// One end of a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bound {
    pub is_max: bool,
    pub value: Value,
    /// The field that it is, if it is a plain path.
    pub field: Option<Path>,
}

impl Why {
    pub fn reason(&self) -> Reason {
        match self {
            Self::InSync | Self::Unverifiable | Self::EchoedMask => Reason::InSync,
            Self::Created => Reason::Created,
            Self::Changed => Reason::Changed,
            Self::DriftReverted => Reason::DriftReverted,
            Self::Taken => Reason::Taken,
            Self::Clamped(_) => Reason::Clamped,
            Self::AdjustedToBound(_) | Self::AdjustedToFollow | Self::AdjustedForMember(_) => Reason::Adjusted,
            Self::Dropped | Self::Deleted => Reason::Dropped,
            Self::Restored => Reason::Restored,
            Self::MustBeAbsent | Self::Defaulted | Self::RemovalIgnored => Reason::MustBeAbsent,
            Self::InitialOnly => Reason::InitialOnly,
            Self::DriftKept | Self::Adopted | Self::Overtaken { .. } => Reason::DriftKept,
            Self::Satisfied => Reason::Satisfied,
            Self::NeverSent | Self::Follows => Reason::NeverSent,
            Self::Rewritten { .. } | Self::DropIgnored => Reason::Rewritten,
            Self::Released(_) | Self::Forgotten | Self::InOtherSet => Reason::Released,
            Self::InFlight(_)
            | Self::ListInFlight(_)
            | Self::CannotCarry(_)
            | Self::Blurred(_)
            | Self::Queued
            | Self::Unseen(_)
            | Self::AwaitsNeighbour
            | Self::AwaitsGroup(_)
            | Self::GroupInFlight(..) => Reason::Pending,
            Self::Missing => Reason::Missing,
            Self::Held(_) => Reason::Held,
            Self::OwnedByOther(_) => Reason::OwnedByOther,
            Self::NeedsReplacement => Reason::NeedsReplacement,
            Self::BackingOff(_) => Reason::BackingOff,
            Self::PolicyError(_) => Reason::PolicyError,
            Self::OutOfRange(_) | Self::LiveOutOfRange(_) => Reason::OutOfRange,
            Self::Invalid(_) => Reason::Invalid,
        }
    }
}

impl<'a> Verdict<'a> {
    /// Nothing is sent.
    pub fn stays(why: Why, ruling: Ruling<'a>) -> Self {
        Self {
            why,
            via: None,
            effect: None,
            ruling,
            claim: Gain::None,
            settles: false,
            is_own_value: false,
            is_revert: false,
            unadjusted: None,
        }
    }

    /// Nothing is sent, and the declared value becomes last-applied.
    pub fn settled(why: Why, ruling: Ruling<'a>) -> Self {
        Self { settles: true, ..Self::stays(why, ruling) }
    }

    /// The caller's value is sent.
    pub fn sends(why: Why, effect: Effect, ruling: Ruling<'a>) -> Self {
        Self { effect: Some(effect), is_own_value: true, ..Self::stays(why, ruling) }
    }

    pub fn via(self, via: Via, site: SiteId) -> Self {
        Self { via: self.via.or(Some((via, site))), ..self }
    }

    pub fn reason(&self) -> Reason {
        if self.is_removal_by_rule() && self.ruling.prunes() { Reason::Pruned } else { self.why.reason() }
    }

    /// Whether a rule wants the field gone, whoever set it.
    pub fn is_removal_by_rule(&self) -> bool {
        self.why.reason() == Reason::MustBeAbsent
    }

    /// A `writeOnly` value that is adopted or echoed is taken to exist, although nobody here wrote it.
    pub fn presumes_hidden_value(&self, site: &Site<'_>) -> bool {
        let is_secret = !site.is_visible && site.wish.as_ref().is_some_and(FieldValue::is_single);
        is_secret && self.via.is_none() && matches!(self.why, Why::EchoedMask | Why::Adopted | Why::InitialOnly)
    }

    /// Whether the caller has to wait for this field, or cannot have it.
    pub fn is_stuck(&self) -> bool {
        self.effect.is_none() && (self.reason().is_blocked() || self.reason() == Reason::Pending)
    }

    /// When what the field waits for is known to end.
    pub fn known_end(&self, tree: &Tree<'_>) -> Option<Time> {
        if let Why::InFlight(site) | Why::ListInFlight(site) | Why::CannotCarry(site) = self.why {
            tree[site].in_flight.as_ref().map(|write| write.until)
        } else if let Why::Held(hold) = self.why {
            Some(tree.holds[hold].until).filter(|until| *until != FOREVER)
        } else if let Why::BackingOff(until) | Why::Unseen(until) | Why::Blurred(until) | Why::GroupInFlight(_, until) =
            self.why
        {
            Some(until)
        } else if let Why::AwaitsGroup(_) = self.why {
            Some(tree.now() + BETWEEN_GROUPS)
        } else {
            None
        }
    }

    /// Takes back this verdict's effect, for the reason that `obstacle` gives.
    pub fn stop(&mut self, obstacle: &Self) {
        if self.why == Why::RemovalIgnored {
            // It was only going along, so nothing waits for it.
            self.effect = None;
            return;
        }
        // A manager that only waits keeps its place in the race.
        let keeps_claim = self.claim == Gain::Take && obstacle.reason() == Reason::Pending;
        let ruling =
            if obstacle.via.is_some() && obstacle.ruling.rule.is_some() { obstacle.ruling } else { self.ruling };
        let claim = if keeps_claim { Gain::Take } else { Gain::None };
        *self = Self { via: obstacle.via, claim, ..Self::stays(obstacle.why.clone(), ruling) };
    }
}
