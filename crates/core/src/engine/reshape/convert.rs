//! Carries a state over to a policy that reads documents differently: with other `text`, aliases, caseless members or
//! nulls. What cannot be carried exactly is adopted again.

use std::sync::Arc;

use crate::document::{Path, Pattern, Text};
use crate::engine::model::{Entry, Field, FieldValue, State};
use crate::policy::{Conversion, ConversionKind, Policy};

/// How the conversions of the policy in force differ from those under which a state was stored.
pub struct Difference<'a> {
    stored: &'a [Conversion],
    lost: Vec<&'a Conversion>,
    gained: Vec<&'a Conversion>,
}

impl<'a> Difference<'a> {
    pub fn new(stored: &'a [Conversion], policy: &'a Policy) -> Self {
        let only_in =
            |some: &'a [Conversion], others: &[Conversion]| some.iter().filter(|one| !others.contains(one)).collect();
        Self { stored, lost: only_in(stored, &policy.conversions), gained: only_in(&policy.conversions, stored) }
    }

    /// `state` with its records where `policy` has their fields, and its values as `policy` reads them.
    pub fn apply(&self, state: &State, policy: &Policy) -> State {
        let mut new = state.clone();
        let lost =
            self.lost.iter().filter(|lost| matches!(lost.kind, ConversionKind::Alias | ConversionKind::Caseless));
        // Under these, what a manager declares next may have names or parts that its records lack.
        let renaming: Vec<_> =
            lost.chain(self.gained.iter().filter(|gained| gained.kind == ConversionKind::Nullable)).collect();
        let mut adopts = false;
        new.fields.retain_mut(|field| {
            let field = Arc::make_mut(field);
            if renaming.iter().any(|conversion| conversion.at.covers(&field.path) || may_contain(field, &conversion.at))
            {
                field.entries.iter_mut().for_each(Entry::start_over);
            }
            let is_kept = follow_alias(field, policy);
            adopts |= !is_kept;
            let shape = policy.root().at(&field.path);
            for stored in field.values_mut() {
                if let FieldValue::Value(value) = stored {
                    *value = shape.declared(value);
                }
            }
            is_kept
        });
        if adopts || !renaming.is_empty() {
            new.head.managers.iter_mut().for_each(|manager| manager.has_adopted = false);
        }
        new
    }

    /// Whether the records at and below `path` are of values that the target would no longer recognise: documents
    /// that are strings again, or digests of what is now read otherwise.
    pub fn is_obscured(&self, path: &Path, field: &Field) -> bool {
        let was_text = |lost: &&Conversion| {
            lost.kind == ConversionKind::Text && (lost.at.covers(path) || may_contain(field, &lost.at))
        };
        let is_in_digest = |changed: &&Conversion| {
            let parent = path.prefix(path.segments().len().saturating_sub(1));
            has_value(field, |value| matches!(value, FieldValue::Secret(_)))
                && changed.at.overlaps(&path.into())
                && !changed.at.covers(&parent)
        };
        self.lost.iter().any(was_text) || self.lost.iter().chain(&self.gained).any(is_in_digest)
    }

    /// The expressions that named the items of the list at `path`.
    pub fn stored_recipe(&self, path: &Path) -> Option<Text> {
        let mut keys = self.stored.iter().filter(|stored| stored.kind == ConversionKind::Keys);
        keys.find(|keys| keys.at.names_all_of(&path.into())).map(|keys| keys.detail.clone())
    }
}

/// Moves a record from under an alias. A digest cannot be encoded, so that one is given up.
fn follow_alias(field: &mut Field, policy: &Policy) -> bool {
    let Some((alias, path)) = policy.aliases.iter().find_map(|alias| Some((alias, alias.moved_path(&field.path)?)))
    else {
        return true;
    };
    field.path = path;
    for stored in field.values_mut() {
        if let FieldValue::Value(value) = stored {
            *value = alias.encoded(value);
        }
    }
    !alias.encodes || !has_value(field, |value| matches!(value, FieldValue::Secret(_)))
}

/// Whether one of the field's values could have a place in it that `pattern` names.
fn may_contain(field: &Field, pattern: &Pattern) -> bool {
    has_value(field, |stored| stored.as_value().is_some_and(|value| value.is_container()))
        && pattern.overlaps(&(&field.path).into())
}

fn has_value(field: &Field, wanted: impl Fn(&FieldValue) -> bool) -> bool {
    field.clone().values_mut().any(|value| wanted(value))
}
