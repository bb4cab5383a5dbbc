//! An annotation that has an effect on a resource.

use crate::document::{Path, Pattern, Segment, Text, Value};
use crate::policy::{Policy, Secrecy};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OverrideInForce {
    pub name: Text,
    pub annotation: Text,
    pub path: Option<Path>,
    /// `None` if it is sensitive.
    pub value: Option<Value>,
}

impl OverrideInForce {
    pub fn is_secret_under(&self, policy: &Policy) -> bool {
        let entries = policy.overrides.iter().filter(|entry| entry.name == self.name);
        let of_place = self.path.iter().map(|path| policy.root().at(path).secrecy());
        entries.map(|entry| policy.secrecy_of_override(entry)).chain(of_place).any(|secrecy| secrecy != Secrecy::Plain)
    }
}

/// The annotation that supplied the desired value at `path`, if one did.
pub fn annotation_of<'a>(in_force: &'a [OverrideInForce], path: &Path) -> Option<&'a OverrideInForce> {
    in_force.iter().rev().find(|entry| {
        let Some(target) = entry.path.as_ref().filter(|target| Pattern::from(*target).covers(path)) else {
            return false;
        };
        // Of a list that is appended to, only the added items come from the annotation.
        match (path.segments().get(target.segments().len()), entry.value.as_ref().and_then(Value::as_list)) {
            (Some(Segment::Item { selector, .. }), Some(added)) => added.iter().any(|item| selector.selects(item)),
            _ => true,
        }
    })
}
