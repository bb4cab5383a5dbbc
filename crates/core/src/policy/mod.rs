//! Policies: what the data of one kind of resource is, and who decides each field.

mod alias;
mod conversion;
mod exception;
pub mod expression;
mod extends;
mod groups;
pub mod import;
pub mod keys;
mod lint;
mod load;
mod losses;
mod matcher;
mod mode;
mod overrides;
mod rule;
mod schema;
mod secrecy;
mod shape;
mod shipped;
mod terms;
mod traits;

use crate::document::{Step, Value};
use chrono::TimeDelta;
use std::sync::Arc;

pub use alias::Alias;
pub use conversion::{Conversion, ConversionKind};
pub use exception::{Target, with_rule};
pub use extends::Bases;
pub use groups::UpdateGroup;
pub use load::{Findings, MAX_POLICY_BYTES};
pub use losses::Losses;
pub use mode::{Limit, Mode};
pub use overrides::{Override, OverrideType};
pub use rule::{OnDrop, Rule, names_manager};
pub use schema::schema;
pub use secrecy::{Hiding, Secrecy};
pub use shape::{Defect, Form, Item, Shape};
pub use shipped::{BUILTIN, SHIPPED, default_for_kubernetes};
pub use terms::Terms;
pub use traits::{Compare, FieldTraits, KeyExpression, ListKind, Range};

use crate::document::{Matcher, Path, Pattern, Text};

/// A checked and compiled policy.
#[derive(Debug)]
pub struct Policy {
    pub kind: Text,
    /// Set for an exception: a policy that has only rules, for some resources of its kind.
    pub target: Option<Target>,
    /// The version of the target's API that it describes.
    pub target_version: Option<Text>,
    pub version_field: Option<Path>,
    /// Where a connector finds the name of a resource.
    pub name_field: Option<Path>,
    pub format: PatchFormat,
    pub read_lag: TimeDelta,
    pub in_flight_for: TimeDelta,
    pub fight: FightTerms,
    pub annotation_prefix: Option<Text>,
    /// Whether writers' names are read from Kubernetes' `managedFields`.
    pub reads_managed_fields: bool,
    /// The pattern that wins a trait comes first.
    pub fields: Arc<Vec<FieldTraits>>,
    pub rules: Vec<Arc<Rule>>,
    /// With exceptions, where the rules of each broader one start, and last those of the kind.
    pub layers: Vec<usize>,
    /// How many of the rules are its own. Those of its base come after them.
    pub own_rules: usize,
    pub overrides: Arc<[Override]>,
    pub update_groups: Arc<[UpdateGroup]>,
    pub aliases: Vec<Alias>,
    /// The whole policy as one text, if it extends another.
    pub resolved: Option<String>,
    pub conversions: Vec<Conversion>,
    pub uses: Uses,
    /// Differs between two policies if they could divide a document into fields differently.
    pub layout: Text,
    /// Whether any field is `sensitive` or `writeOnly`.
    pub has_secrets: bool,
    pub has_hidden: bool,
    /// Differs between two policies if one could show what the other does not. Empty if it shows everything.
    pub secrecy: Text,
    /// Whether any expression reads `now`.
    pub reads_now: bool,
    /// The keys that lead to each part of `live` or `next` that an expression reads.
    pub live_reads: Vec<Vec<Text>>,
    /// The top-level members that its patterns name.
    top_members: foldhash::HashSet<Text>,
    matcher: Matcher<matcher::Matched>,
}

/// The traits that cost a walk through each document, so that other policies need not pay for it.
#[derive(Clone, Copy, Debug)]
pub struct Uses {
    pub text: bool,
    pub caseless: bool,
    pub nullable: bool,
    pub read_only: bool,
    pub clearing: bool,
    /// `follows`, `pending` or `range`, which work one value out from others.
    pub derivation: bool,
    /// Keys by expression, or with a dot.
    pub unusual_keys: bool,
}

/// How a patch is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PatchFormat {
    /// RFC 7396.
    Merge,
    /// RFC 6902.
    JsonPatch,
}

/// When set-backs count as a fight, and what follows.
#[derive(Clone, Copy, Debug)]
pub struct FightTerms {
    pub after: u64,
    /// How soon each must follow the one before.
    pub within: TimeDelta,
    /// For how long a manager then leaves the field alone.
    pub back_off: Option<TimeDelta>,
    pub is_ignored: bool,
}

impl FightTerms {
    pub(crate) const SHORT: TimeDelta = TimeDelta::minutes(10);
    pub const DEFAULT: Self = Self { after: 3, within: TimeDelta::hours(24), back_off: None, is_ignored: false };

    /// A manager's own changes of mind are often daily, so they count only if they come as fast as a back-off ends.
    pub fn flips_within(self) -> TimeDelta {
        if self.within == Self::DEFAULT.within { Self::SHORT } else { self.within }
    }
}

impl Policy {
    /// The shape of a whole resource, from which the shape of any place in it is reached.
    pub fn root(&self) -> Shape<'_> {
        Shape::root(self)
    }

    /// The value of the version field, if that is a whole number or the text of one.
    pub fn version_in(&self, document: &Value) -> Option<i64> {
        document.at(self.version_field.as_ref()?)?.as_version()
    }

    pub fn lacks_managed_fields(&self, live: &Value) -> bool {
        self.reads_managed_fields && managed_fields(live).is_none()
    }

    /// Whether the policy names top-level members, and `document` has none of them.
    pub fn names_nothing_in(&self, document: &Value) -> bool {
        let members = document.as_object().into_iter().flat_map(|object| object.iter());
        !self.top_members.is_empty() && members.map(|(key, _)| key).all(|key| !self.top_members.contains(key))
    }

    /// The member of `document` that looks like the resource, if the whole does not: a call's answer or request has been passed.
    pub fn envelope_member<'v>(&self, document: &'v Value) -> Option<&'v Text> {
        let wraps = |value: &Value| {
            value.as_list().unwrap_or(std::slice::from_ref(value)).iter().any(|inner| !self.names_nothing_in(inner))
        };
        let members = document.as_object().filter(|_| self.names_nothing_in(document))?;
        members.iter().find(|(_, member)| wraps(member)).map(|(key, _)| key)
    }

    /// What `pattern` covers under other names, through the aliases.
    pub fn aliased(&self, pattern: &Pattern) -> Vec<Pattern> {
        self.aliases.iter().flat_map(|alias| alias.moved(pattern)).collect()
    }

    /// `patterns`, and what they cover through the aliases.
    pub fn with_aliased(&self, patterns: &[Pattern]) -> Vec<Pattern> {
        patterns.iter().cloned().chain(patterns.iter().flat_map(|pattern| self.aliased(pattern))).collect()
    }

    /// Where the field that a caller knows as `path` is.
    pub fn real_path(&self, path: &Path) -> Path {
        self.aliases.iter().find_map(|alias| alias.moved_path(path)).unwrap_or_else(|| path.clone())
    }

    /// Whether any value is hidden or sensitive.
    pub fn conceals(&self) -> bool {
        !self.secrecy.is_empty()
    }

    /// Whether a field may be secret only because its value is worked out from a secret.
    pub fn may_derive_secrets(&self) -> bool {
        self.conceals() && self.uses.derivation
    }

    /// The shape of a place that `pattern` matches, with a name that no policy has for each wildcard.
    pub fn typical(&self, pattern: &Pattern) -> Shape<'_> {
        pattern.0.iter().fold(self.root(), |shape, step| match step {
            Step::Literal(segment) => shape.child(segment),
            Step::AnyItem => shape.any_item(),
            Step::AnyKey | Step::AnyDepth => shape.key("\0"),
        })
    }

    /// That of the most secret field which the annotation of `entry` supplies.
    pub fn secrecy_of_override(&self, entry: &Override) -> Secrecy {
        let supplied = |other: &Override| {
            let is_read = |read: &expression::Read| {
                read.variable == expression::Variable::Overrides
                    && read.keys.first().is_none_or(|name| *name == other.name)
            };
            let followers = self
                .fields
                .iter()
                .filter(|field| field.follows.as_ref().is_some_and(|follows| follows.places().iter().any(is_read)));
            let shapes = followers
                .map(|field| self.typical(&field.pattern))
                .chain(other.path.as_ref().map(|path| self.root().at(path)));
            shapes.map(|shape| shape.secrecy().max(shape.any_item().secrecy())).max()
        };
        let sharing = self.overrides.iter().filter(|other| self.conceals() && other.annotation == entry.annotation);
        sharing.filter_map(supplied).max().unwrap_or_default()
    }
}

/// The kind of a Terraform resource is this, and then its type.
pub const TERRAFORM_PREFIX: &str = "terraform.";

/// Where `attribution: managedFields` looks.
pub const MANAGED_FIELDS: [&str; 2] = ["metadata", "managedFields"];

pub fn managed_fields(document: &Value) -> Option<&[Value]> {
    MANAGED_FIELDS.into_iter().try_fold(document, Value::get)?.as_list()
}
