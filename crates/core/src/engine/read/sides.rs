//! A write that nobody asked about: the resource before it and after it.

use std::collections::BTreeMap;

use super::differences::{Difference, differences};
use super::inputs::Inputs;
use crate::document::{Text, Value};
use crate::engine::model::{EngineError, Environment, Proposal, State};
use crate::engine::tree::{ROOT, Tree};
use crate::policy::Policy;

/// No `Debug`: the documents may hold secrets.
pub struct Sides {
    before: Proposal,
    after: Proposal,
}

pub struct LinedUp<'a> {
    pub before: Tree<'a>,
    pub after: Tree<'a>,
    /// A creation or a deletion comes first.
    pub changes: Vec<Difference>,
}

impl Sides {
    pub fn new(documents: [Option<&Value>; 2]) -> Self {
        let [before, after] = documents.map(|live| Proposal {
            desired: Value::empty_object(),
            live: live.cloned(),
            unasked_by: Some(Text::default()),
            ..Proposal::default()
        });
        Self { before, after }
    }

    /// Gives every field of the later document a site, and not only those that change.
    pub fn with_every_field(mut self) -> Self {
        self.after.desired = self.after.live.clone().unwrap_or_else(Value::empty_object);
        self
    }

    pub fn of_uid(mut self, uid: &Text) -> Self {
        (self.before.uid, self.after.uid) = (uid.clone(), uid.clone());
        self
    }

    /// What a manager with the writer's wishes would ask.
    pub fn as_proposal(
        &self,
        [writer, user]: [&Text; 2],
        context: Option<&Value>,
        annotations: &BTreeMap<Text, Text>,
    ) -> Proposal {
        Proposal {
            manager: writer.clone(),
            unasked_by: Some(user.clone()),
            desired: self.after.live.clone().unwrap_or_else(Value::empty_object),
            live: self.before.live.clone(),
            context: context.cloned(),
            annotations: annotations.clone(),
            ..Proposal::default()
        }
    }

    pub fn inputs<'a>(
        &'a self,
        stored: &'a State,
        policy: &'a Policy,
        environment: Environment<'a>,
    ) -> [Inputs<'a>; 2] {
        [&self.before, &self.after].map(|side| Inputs::new(stored, policy, side, environment))
    }
}

impl<'a> LinedUp<'a> {
    /// `is_sent` is as for [`differences`].
    pub fn new(inputs: &'a [Inputs<'a>; 2], is_sent: bool) -> Result<Self, EngineError> {
        let (mut before, mut after) = (Tree::new(&inputs[0])?, Tree::new(&inputs[1])?);
        let mut changes = Vec::new();
        if before.exists() != after.exists() {
            changes.push(Difference::of_resource());
        }
        if after[ROOT].live.is_some() {
            changes.extend(differences(&mut before, &mut after, is_sent)?);
        }
        Ok(Self { before, after, changes })
    }
}
