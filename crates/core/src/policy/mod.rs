//! Policies: what the data of one kind of resource is, and who decides each field.

mod alias;
mod amend;
mod conversion;
pub mod expression;
mod extends;
mod groups;
pub mod import;
mod lint;
mod load;
mod losses;
mod matcher;
mod mode;
mod overrides;
mod rule;
mod shape;
mod terms;
mod traits;

use crate::document::Value;
use chrono::TimeDelta;

pub use alias::Alias;
pub use amend::{Award, with_award};
pub use conversion::{Conversion, ConversionKind};
pub use extends::Bases;
pub use groups::UpdateGroup;
pub use load::{Findings, MAX_POLICY_BYTES};
pub use losses::Losses;
pub use mode::{Limit, Mode};
pub use overrides::{Override, OverrideType};
pub use rule::{OnDrop, Rule, names_manager};
pub use shape::{Defect, Form, Item, Shape};
pub use terms::Terms;
pub use traits::{Compare, FieldTraits, KeyExpression, ListKind, Range};

use crate::document::{Matcher, Path, Pattern, Text};

/// The JSON Schema of a policy file, for editors.
pub const SCHEMA: &str = include_str!("schema.json");

/// A checked and compiled policy.
#[derive(Debug)]
pub struct Policy {
    pub kind: Text,
    /// The version of the target's API that it describes.
    pub target_version: Option<Text>,
    pub version_field: Option<Path>,
    pub format: PatchFormat,
    pub read_lag: TimeDelta,
    pub in_flight_for: TimeDelta,
    pub fight: Fight,
    pub annotation_prefix: Option<Text>,
    /// Whether writers' names are read from Kubernetes' `managedFields`.
    pub reads_managed_fields: bool,
    /// The pattern that wins a trait comes first.
    pub fields: Vec<FieldTraits>,
    pub rules: Vec<Rule>,
    /// How many of the rules are its own. Those of its base come after them.
    pub own_rules: usize,
    pub overrides: Vec<Override>,
    pub update_groups: Vec<UpdateGroup>,
    pub aliases: Vec<Alias>,
    /// The whole policy as one text, if it extends another.
    pub resolved: Option<String>,
    pub conversions: Vec<Conversion>,
    pub uses: Uses,
    /// Differs between two policies if they could divide a document into fields differently.
    pub layout: Text,
    /// Whether any field is `sensitive` or `writeOnly`.
    pub has_secrets: bool,
    /// Whether any expression reads `now`.
    pub reads_now: bool,
    /// The keys that lead to each part of `live` or `next` that an expression reads.
    pub live_reads: Vec<Vec<Text>>,
    matcher: Matcher<matcher::Place>,
}

/// The traits that cost a walk through each document, so that other policies need not pay for it.
#[derive(Debug)]
pub struct Uses {
    pub text: bool,
    pub caseless: bool,
    pub nullable: bool,
    pub clearing: bool,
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

/// When reverting drift counts as a fight, and what follows.
#[derive(Clone, Copy, Debug)]
pub struct Fight {
    pub after: usize,
    pub within: TimeDelta,
    pub backs_off: bool,
}

impl Policy {
    /// The shape of a whole resource, from which the shape of any place in it is reached.
    pub fn root(&self) -> Shape<'_> {
        Shape::root(self)
    }

    /// The value of the version field, if that is a whole number or the text of one.
    pub fn version_in(&self, document: &Value) -> Option<i64> {
        match document.at(self.version_field.as_ref()?)? {
            Value::Int(version) => Some(*version),
            other => other.as_str()?.parse().ok(),
        }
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

    /// Whether the annotation that `entry` reads also supplies a sensitive field.
    pub fn is_secret_override(&self, entry: &Override) -> bool {
        let is_followed = |other: &Override| {
            let followed =
                self.fields.iter().filter(|field| field.is_secret()).filter_map(|field| field.follows.as_ref());
            followed.flat_map(|follows| follows.places()).any(|read| {
                read.variable == expression::Variable::Overrides
                    && read.keys.first().is_none_or(|name| *name == other.name)
            })
        };
        let supplies_secret = |other: &Override| {
            let shape = other.path.as_ref().map(|path| self.root().at(path));
            shape.is_some_and(|shape| shape.is_sensitive() || shape.any_item().is_sensitive()) || is_followed(other)
        };
        self.has_secrets
            && self.overrides.iter().filter(|other| other.annotation == entry.annotation).any(supplies_secret)
    }
}
