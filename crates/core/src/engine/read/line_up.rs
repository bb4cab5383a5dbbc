//! Makes the tree of one call.

use super::inputs::Inputs;
use super::variables::Variables;
use super::view::View;
use crate::document::{Path, Segment};
use crate::engine::model::EngineError;
use crate::engine::tree::Tree;

impl<'a> Tree<'a> {
    /// Lines up the documents and the state of one call. What it gives is complete.
    pub fn new(inputs: &'a Inputs<'a>) -> Result<Self, EngineError> {
        Self::of_branch(inputs, &[])
    }

    /// For a call that changes only `paths`. It leaves out the stored fields that cannot bear on them.
    pub fn around<'p>(inputs: &'a Inputs<'a>, paths: impl Iterator<Item = &'p Path>) -> Result<Self, EngineError> {
        let common = |a: &'p [Segment], b: &'p [Segment]| &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()];
        let way = paths.map(Path::segments).reduce(common).unwrap_or_default();
        // An item or a caseless member has several names, and a secret can taint a field anywhere.
        let is_plain = !inputs.policy.uses.caseless && !inputs.policy.may_derive_secrets();
        // What is in a `whole` object is looked at together.
        let shapes = way.iter().scan(inputs.policy.root(), |shape, step| {
            (is_plain && !step.is_item() && !shape.is_whole()).then(|| *shape = shape.child(step))
        });
        Self::of_branch(inputs, &way[..shapes.count()])
    }

    fn of_branch(inputs: &'a Inputs<'a>, branch: &[Segment]) -> Result<Self, EngineError> {
        let (proposal, state, variables) = (inputs.proposal, inputs.state(), &inputs.overridden.variables);
        let expected = if branch.is_empty() { state.fields.len() } else { 0 };
        let mut tree = Self::bare(inputs.policy, inputs.environment, variables.live.as_ref(), expected);
        tree.with_nulls = variables.as_read.as_ref().filter(|live| live.has_null_members());
        tree.declare(&variables.desired);
        tree.remember(&state.fields, branch);
        tree.mark_removed(&proposal.remove);
        tree.survey();
        tree.size.check()?;
        tree.mark_defects();
        tree.mark_derived_secrets();
        tree.mark_holds(inputs.holds.iter(), &proposal.manager);
        tree.read_queues(variables);
        Ok(tree)
    }

    /// Asks each `pending` expression what the target has queued.
    fn read_queues(&mut self, variables: &Variables<'_>) {
        for id in self.ids() {
            if let Some(pending) = self[id].shape.pending().filter(|_| self.is_in_existing_unit(id)) {
                let queued =
                    pending.evaluate(&|variable| variables.bind_at(self, id, &View::of_live(), variable)).transpose();
                let is_live = |value: &_| self.live_value(id).is_some_and(|live| self[id].shape.same(live, value));
                self[id].queued = queued.filter(|queued| !queued.as_ref().is_ok_and(is_live));
            }
        }
    }
}
