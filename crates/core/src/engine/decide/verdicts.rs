//! What is decided for all fields together.

use std::sync::Arc;

use super::verdict::{Bound, Verdict};
use crate::document::{Segment, Value};
use crate::engine::model::FieldValue;
use crate::engine::tree::{Effect, SiteId, Tree};

/// What a round decides.
#[derive(Default)]
pub struct Verdicts<'a> {
    pub by_site: Vec<Option<Verdict<'a>>>,
    /// For a site with no verdict of its own, the site above whose verdict speaks for it.
    pub covered_by: Vec<Option<SiteId>>,
    /// Live values that are beyond a bound which the patch does not move.
    pub outside_range: Vec<(SiteId, Value, Bound)>,
    /// Changes that turned out to need an adjustment that cannot be made.
    pub new_vetoes: Vec<(SiteId, Verdict<'a>)>,
    /// The update group that the patch is for.
    pub update_group: Option<usize>,
    /// The verdict on the resource is all that counts, so what the caller has declared stays as it was.
    pub is_about_resource: bool,
}

impl Verdicts<'_> {
    pub fn none(tree: &Tree<'_>) -> Self {
        Self { by_site: vec![None; tree.len()], covered_by: vec![None; tree.len()], ..Self::default() }
    }

    pub fn rejects(&self) -> bool {
        self.by_site.iter().flatten().any(|verdict| verdict.reason().rejects())
    }

    /// The places that the patch writes.
    pub fn sends(&self) -> impl Iterator<Item = (SiteId, &Effect)> {
        self.by_site.iter().enumerate().filter_map(|(id, verdict)| Some((id, verdict.as_ref()?.effect.as_ref()?)))
    }

    /// What the patch does. An order that is not sent still says where new items go.
    pub fn effects(&self, tree: &Tree<'_>) -> Vec<(SiteId, Effect)> {
        let mut effects: Vec<_> = self.sends().map(|(id, effect)| (id, effect.clone())).collect();
        let new_items = effects.iter().filter(|(id, _)| tree[*id].segment.is_item() && tree[*id].live.is_none());
        let mut lists: Vec<_> = new_items.map(|(id, _)| tree[*id].parent).collect();
        lists.sort_unstable();
        lists.dedup();
        for list in lists
            .into_iter()
            .filter(|list| self.by_site[*list].as_ref().is_some_and(|verdict| verdict.effect.is_none()))
        {
            if let Some(FieldValue::Order(declared)) = &tree[list].wish {
                effects.push((list, Effect::Set(FieldValue::Order(placing_new_items(tree, list, declared)))));
            }
        }
        effects
    }
}

/// The declared items in live's order, each new one just before the next declared one that is there.
fn placing_new_items(tree: &Tree<'_>, list: SiteId, declared: &[Segment]) -> Arc<[Segment]> {
    let mut next_in_live = usize::MAX;
    let mut placed: Vec<_> = declared
        .iter()
        .rev()
        .map(|item| {
            let in_live = tree.child(list, item).filter(|item| tree[*item].live.is_some());
            next_in_live = in_live.map_or(next_in_live, |item| tree[item].live_index);
            (next_in_live, item.clone())
        })
        .collect();
    placed.reverse();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, item)| item).collect()
}
