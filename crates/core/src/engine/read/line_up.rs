//! Makes the tree of one call.

use super::inputs::Inputs;
use super::tree::Tree;
use super::variables::Variables;
use super::view::View;

impl<'a> Tree<'a> {
    /// Lines up the documents and the state of one call. What it gives is complete.
    pub fn new(inputs: &'a Inputs<'a>) -> Self {
        let (proposal, state, variables) = (inputs.proposal, inputs.state(), &inputs.overridden.variables);
        let mut tree = Self::bare(inputs.policy, inputs.environment, variables.live.as_ref(), state.fields.len());
        tree.with_nulls = variables.as_read.as_ref().filter(|live| live.has_null_members());
        tree.declare(&variables.desired);
        tree.remember(&state.fields);
        tree.mark_removed(&proposal.remove);
        tree.survey();
        tree.mark_defects();
        tree.mark_derived_secrets();
        tree.mark_holds(&inputs.holds, &proposal.manager);
        tree.read_queues(variables);
        tree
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
