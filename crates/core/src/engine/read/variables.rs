//! What expressions see.

use super::view::View;
use crate::document::{Text, Value};
use crate::engine::model::{Environment, Proposal};
use crate::engine::tree::{SiteId, Tree, outside_writer};
use crate::policy::expression::{Binding, Variable};
use crate::policy::{OverrideType, Policy};

/// The variables that are the same for every field.
#[derive(Clone)]
pub struct Variables<'a> {
    pub policy: &'a Policy,
    pub environment: Environment<'a>,
    pub proposal: &'a Proposal,
    /// The desired document, with overrides applied.
    pub desired: Value,
    /// These, like `desired`, have no `null` members: to the engine, such a member is missing.
    pub live: Option<Value>,
    pub context: Option<Value>,
    /// Live with its `null` members.
    pub as_read: Option<Value>,
    /// The value of each override, as an object.
    pub overrides: Value,
}

impl Variables<'_> {
    /// A variable's value outside any field, where nothing is about to be written.
    pub fn bind(&self, variable: Variable) -> Binding {
        let or_empty = |document: &Option<Value>| document.clone().unwrap_or_else(Value::empty_object);
        Binding::Json(match variable {
            Variable::Desired => self.desired.clone(),
            Variable::Live | Variable::Next => or_empty(&self.live),
            Variable::Item
            | Variable::OuterItem
            | Variable::LiveOuterItem
            | Variable::DesiredValue
            | Variable::LiveValue
            | Variable::Value => Value::Null,
            Variable::Key | Variable::Writer => "".into(),
            Variable::Manager => Value::Text(self.proposal.manager.clone()),
            Variable::Scope => Value::Text(self.environment.resource.scope.clone()),
            Variable::Name => Value::Text(self.environment.resource.name.clone()),
            Variable::Annotations => {
                Value::object(self.proposal.annotations.iter().map(|(k, v)| (k.clone(), Value::Text(v.clone()))))
            }
            Variable::Context => or_empty(&self.context),
            Variable::Overrides => {
                let durations = self.policy.overrides.iter().filter(|entry| entry.kind == OverrideType::Duration);
                return Binding::WithDurations(
                    self.overrides.clone(),
                    durations.map(|entry| entry.name.clone()).collect(),
                );
            }
            Variable::Now => return Binding::Time(self.environment.now),
        })
    }

    /// A variable's value for the field at `id`, if `next` is what gets written.
    pub fn bind_at(&self, tree: &Tree<'_>, id: SiteId, next: &View, variable: Variable) -> Binding {
        let site = &tree[id];
        let value = match variable {
            Variable::Next => return Binding::Json(next.document(tree).clone()),
            Variable::Item | Variable::OuterItem => {
                let item = |item| next.value(tree, item).or_else(|| tree[item].desired.or(tree[item].live).cloned());
                return Binding::Json(tree.start_in_next(id, variable).and_then(item).unwrap_or_default());
            }
            Variable::LiveOuterItem => tree.outer_item(id).and_then(|item| tree[item].live),
            Variable::DesiredValue => site.desired,
            Variable::LiveValue => tree.live_value(id),
            Variable::Key => return Binding::Json(Value::Text(site.segment.key().cloned().unwrap_or_default())),
            Variable::Writer => return Binding::Json(Value::Text(writer(tree, id))),
            Variable::Desired
            | Variable::Live
            | Variable::Manager
            | Variable::Scope
            | Variable::Name
            | Variable::Annotations
            | Variable::Context
            | Variable::Overrides
            | Variable::Now
            | Variable::Value => return self.bind(variable),
        };
        Binding::Json(value.cloned().unwrap_or_default())
    }
}

/// Who last changed the field at `id`, or nothing.
pub fn writer(tree: &Tree<'_>, id: SiteId) -> Text {
    if let Some(known) = &tree[id].known_writer {
        return known.clone();
    }
    let known = tree[id].field.as_ref().filter(|field| field.knows_writer());
    known.map_or_else(|| outside_writer(tree, id), |field| field.writer.clone())
}
