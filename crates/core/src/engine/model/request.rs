//! What the engine is asked.

use std::collections::BTreeMap;

use uuid::Uuid;

use super::Custody;
use super::hold::Hold;
use super::resource::ResourceKey;
use super::secret::DigestKey;
use super::time::{Time, format_time};
use super::write::WriteResult;
use crate::document::{Path, Text, Value};
use crate::policy::PatchFormat;
use crate::policy::expression::TooMuchWork;

/// Limit (what is stored): Managers of one resource: {}. The error is `LIMIT_EXCEEDED`.
pub const MAX_MANAGERS: usize = 256;

/// All that the engine needs from the world, which it never reads itself.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub resource: &'a ResourceKey,
    pub now: Time,
    /// The id of this decision, should it need a new one.
    pub fresh_id: Uuid,
    pub digest_key: &'a DigestKey,
    /// How many times the database has been recovered after a restore.
    pub recoveries: i64,
    /// The pauses that select this resource and this manager.
    pub pauses: &'a [Hold],
    /// An agent is known to watch the resource.
    pub is_watched: bool,
    /// In whole thousands, and at most [`Self::MOST_FIELDS`].
    pub most_fields: usize,
}

impl Environment<'_> {
    /// Limit (what is stored): Fields of a resource in one call, counting the objects and lists on the way to them: {}.
    /// The error is `LIMIT_EXCEEDED`.
    pub const MOST_FIELDS: usize = 50_000;
}

/// What a manager wants, and what it saw. No `Debug`: the documents may hold secrets.
#[derive(Clone, Default)]
pub struct Proposal {
    /// Set if nobody has asked, and this stands for a write of the whole of `desired`: the user who makes it.
    pub unasked_by: Option<Text>,
    pub manager: Text,
    pub desired: Value,
    /// `None` if the resource is missing.
    pub live: Option<Value>,
    pub uid: Text,
    pub annotations: BTreeMap<Text, Text>,
    pub context: Option<Value>,
    pub source: Option<Source>,
    pub intent: Intent,
    pub remove: Vec<Path>,
    pub force: bool,
    pub all_or_nothing: bool,
    /// A missing resource is not created.
    pub update_only: bool,
    /// It has only some of the manager's wishes, so a field that comes or goes is no change of mind.
    pub is_partial: bool,
    /// `None` for the policy's.
    pub format: Option<PatchFormat>,
    pub include_document: bool,
    pub explain_all: bool,
    pub validate_only: bool,
    pub custody: Option<Box<Custody>>,
    /// An uncached read has shown that the target's versions went back.
    pub went_back: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Intent {
    /// `desired` is all that the manager wants, from now on.
    #[default]
    Declare,
    /// A one-off change, which leaves no declaration, claim or last-applied value.
    Edit,
    /// The manager wants nothing any more.
    Leave,
    /// The same, and the resource goes too if nobody else wants anything of it.
    Delete,
}

impl Proposal {
    /// The manager, unless nothing is remembered of what it wants.
    pub fn declarer(&self) -> Option<&Text> {
        match self.intent {
            Intent::Declare | Intent::Leave | Intent::Delete => Some(&self.manager),
            Intent::Edit => None,
        }
    }

    pub fn is_leaving(&self) -> bool {
        self.intent.is_leaving()
    }
}

impl Intent {
    /// Whether `desired` is ignored.
    pub fn is_leaving(self) -> bool {
        match self {
            Self::Leave | Self::Delete => true,
            Self::Declare | Self::Edit => false,
        }
    }
}

/// Where a desired document comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub name: Text,
    pub uid: Text,
    pub generation: i64,
}

impl Source {
    /// What its generations are counted under.
    pub fn identity(&self) -> &Text {
        if self.uid.is_empty() { &self.name } else { &self.uid }
    }
}

/// What became of a patch. No `Debug`: `live` and `error` may hold secrets.
#[derive(Clone)]
pub struct Confirmation {
    pub manager: Text,
    /// `None` for this manager's write in flight.
    pub decision_id: Option<Uuid>,
    pub result: WriteResult,
    pub live: Option<Value>,
    pub error: String,
}

/// A write by anyone, as someone who watches the target saw it. No `Debug`: the documents may hold secrets.
#[derive(Clone, Default)]
pub struct Observation {
    pub uid: Text,
    /// It increases with each write.
    pub version: i64,
    /// `None` if the resource was created.
    pub before: Option<Value>,
    /// `None` if the resource was deleted.
    pub after: Option<Value>,
    /// Who made all of these changes, if that is known.
    pub writer: Text,
    /// For whom it has acted, unless a review says so.
    pub user: Text,
    /// Who wrote the values of `before`, as far as the observer knows.
    pub before_writer: Text,
    /// That of `before`, if one write led from it to `after`, or else zero.
    pub before_version: i64,
    /// The writes that were let through at that version.
    pub passed: Vec<super::Passed>,
    /// If it is older than what is known, the observer will check whether the versions went back, and tell of it again.
    pub asks_if_older: bool,
    /// The observer has missed what led to `after`, and `before` is only a copy of that. Of a deletion it knows no uid.
    pub is_listed: bool,
    pub went_back: bool,
}

/// A request that gets no answer, and changes nothing.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EngineError {
    #[error(
        "`remove` works only in an edit; set intent to INTENT_EDIT, or leave the fields out of desired_json to drop them"
    )]
    RemoveWithoutEdit,
    #[error(
        "source generation {sent} is older than {known}, which this manager has already sent; read the source again"
    )]
    OldGeneration { sent: i64, known: i64 },
    #[error("the resource is at the limit of {MAX_MANAGERS} managers; release those that are gone")]
    TooManyManagers,
    #[error(
        "the resource is over the limit of {},000 fields, or of 8 MiB for all their paths; make a part of it `atomic`", .0 / 1_000
    )]
    TooManyFields(usize),
    #[error("this manager has {0} writes in flight; give the decision_id of the one to confirm")]
    AmbiguousConfirmation(usize),
    #[error("`{path}` overlaps a hold by {holder} until {}: {because}; wait for it, or lift it", format_time(*until))]
    HoldOverlaps { path: String, holder: Text, until: Time, because: Text },
    #[error("the resource is at the limit of {0} held paths; lift a hold, or hold a path above them")]
    TooManyHolds(usize),
    #[error(transparent)]
    TooMuchWork(#[from] TooMuchWork),
}
