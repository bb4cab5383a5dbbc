//! Policies: what the data of one kind of resource is, and who decides each field.

pub mod expression;
pub mod import;
mod lint;
mod load;
mod matcher;
mod mode;
mod overrides;
mod rule;
mod shape;
mod terms;
mod traits;

use chrono::TimeDelta;

pub use load::{Findings, MAX_POLICY_BYTES};
pub use mode::{Limit, Mode};
pub use overrides::{Override, OverrideType};
pub use rule::{OnDrop, Rule, names_manager};
pub use shape::{Form, Item, Shape};
pub use terms::Terms;
pub use traits::{Compare, FieldTraits, ListKind, Range};

use crate::document::{Matcher, Path, Text};

/// The JSON Schema of a policy file, for editors.
pub const SCHEMA: &str = include_str!("schema.json");

/// A checked and compiled policy.
#[derive(Debug)]
pub struct Policy {
    pub kind: Text,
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
    pub overrides: Vec<Override>,
    /// Differs between two policies if they could divide a document into fields differently.
    pub layout: Text,
    /// Whether any field is `sensitive` or `writeOnly`.
    pub has_secrets: bool,
    /// Whether any expression reads `now`.
    pub reads_now: bool,
    matcher: Matcher<matcher::Place>,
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
