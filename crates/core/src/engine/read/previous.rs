//! Lets a manager's first proposal drop what another tool applied before it.

use std::sync::Arc;

use super::inputs::Inputs;
use crate::document::PatternSet;
use crate::engine::learn::Incarnation;
use crate::engine::model::{Custody, EngineError, Entry, Field, FieldValue, Intent, Proposal};
use crate::engine::tree::{SiteId, Tree, outside_writer};

impl Inputs<'_> {
    /// Takes the fields of `previous` that the manager no longer declares as though it had applied them itself.
    pub fn starting_from_previous(mut self) -> Result<Self, EngineError> {
        let (proposal, state) = (self.proposal, self.state());
        let is_first = proposal.intent == Intent::Declare
            && proposal.live.is_some()
            && state.fields.is_empty()
            && state.head.managers.iter().all(|manager| !manager.has_adopted);
        let custody = proposal.custody.as_ref().filter(|_| is_first);
        let Some((custody, previous)) = custody.and_then(|custody| Some((custody, custody.previous.clone()?))) else {
            return Ok(self);
        };
        let earlier = Proposal { desired: previous, annotations: Default::default(), ..proposal.clone() };
        let fields = dropped(
            &Tree::new(&Inputs::new(state, self.policy, &earlier, self.environment))?,
            Tree::new(&self)?,
            custody,
            proposal,
        );
        match &mut self.incarnation {
            Incarnation::New(fresh, _) => fresh.fields = fields,
            Incarnation::Same | Incarnation::Replaced => self.stored.to_mut().fields = fields,
        }
        Ok(self)
    }
}

fn dropped(earlier: &Tree<'_>, mut present: Tree<'_>, custody: &Custody, proposal: &Proposal) -> Vec<Arc<Field>> {
    let declared = earlier.ids().filter(|id| earlier[*id].is_declared());
    let pairs = Vec::from_iter(declared.map(|id| (id, present.site_at(&earlier.path(id)))));
    if !is_successor(earlier, &present, &pairs, custody) {
        return Vec::new();
    }
    let field = |id: SiteId| {
        let wish = earlier.seal(id, earlier[id].wish.as_ref()?);
        let mut entry = Entry::new(&proposal.manager, earlier.now());
        entry.declare(wish.clone(), earlier[id].position);
        entry.settle(wish.clone());
        entry.footprint.left = Some(wish);
        let (seen, writer) = (earlier.observe(id), outside_writer(earlier, id));
        Some(Arc::new(Field { path: earlier.path(id), seen, writer, entries: vec![entry], ..Field::default() }))
    };
    // An order leaves nothing to remove, and an empty object such as kubectl's `annotations: {}` may have been filled since.
    let is_dropped = |(id, now): &(SiteId, SiteId)| {
        let site = &earlier[*id];
        present[*now].desired.is_none()
            && site.live.is_some()
            && (site.is_unit || site.wish.as_ref().is_some_and(FieldValue::is_single))
    };
    pairs.into_iter().filter(is_dropped).filter_map(|(id, _)| field(id)).collect()
}

/// An add-on's few fields do not replace somebody's whole manifest. A successor still has most of its values, or half
/// and no new one. One of them is unchanged.
fn is_successor(earlier: &Tree<'_>, present: &Tree<'_>, pairs: &[(SiteId, SiteId)], custody: &Custody) -> bool {
    let values_outside = |patterns: &[_]| {
        let left_out = PatternSet::from_iter(patterns);
        let is_value = |id: SiteId| earlier[id].wish.as_ref().is_some_and(FieldValue::is_single);
        Vec::from_iter(pairs.iter().filter(|(id, _)| is_value(*id) && !left_out.covers(&earlier.path(*id))))
    };
    let mut values = values_outside(&custody.no_content);
    if values.is_empty() {
        values = values_outside(&custody.bookkeeping);
    }
    let kept = values.iter().filter(|(_, now)| present[*now].desired.is_some()).count();
    let is_new =
        |id: SiteId| present[id].wish.as_ref().is_some_and(FieldValue::is_single) && present[id].live.is_none();
    (kept * 2 > values.len() || (kept * 2 == values.len() && !present.ids().any(is_new)))
        && values
            .iter()
            .any(|(id, now)| earlier.same_or_both_missing(*id, earlier[*id].wish.as_ref(), present[*now].wish.as_ref()))
}
