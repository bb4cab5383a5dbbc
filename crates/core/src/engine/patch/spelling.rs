//! The request's own documents, from which a patch takes its strings and its spelling.

use crate::document::Value;
use crate::engine::model::Proposal;
use crate::engine::tree::{ROOT, SiteId, Tree};

#[derive(Clone, Copy)]
pub struct Spelling<'t, 'a> {
    pub tree: &'t Tree<'a>,
    pub proposal: &'t Proposal,
}

impl<'t> Spelling<'t, '_> {
    /// `value` as the target takes it at `id`.
    pub fn outgoing(&self, id: SiteId, value: &Value) -> Value {
        let desired = self
            .find(Some(&self.proposal.desired), id, &|item| self.tree[item].desired.map(|_| self.tree[item].position));
        let shape = &self.tree[id].shape;
        shape.outgoing(&shape.without_read_only(value), self.live(id), desired)
    }

    /// What the target has at `id`, which is not inside a `text` string.
    pub fn live(&self, id: SiteId) -> Option<&'t Value> {
        self.tree[id].live.and(self.find(self.proposal.live.as_ref(), id, &|item| Some(self.tree[item].live_index)))
    }

    fn find(
        &self,
        document: Option<&'t Value>,
        id: SiteId,
        place: &dyn Fn(SiteId) -> Option<usize>,
    ) -> Option<&'t Value> {
        if id == ROOT {
            return document;
        }
        let parent = self.find(document, self.tree[id].parent, place)?;
        self.tree[id].segment.key().map_or_else(|| parent.as_list()?.get(place(id)?), |key| parent.get(key))
    }
}
