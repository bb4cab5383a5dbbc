//! A request, read.

use foldhash::HashMap;

use super::effect::Effect;
use super::tree::{SiteId, Tree};
use super::variables::Variables;
use super::view::View;
use crate::document::Value;
use crate::engine::model::{FieldValue, Proposal};
use crate::policy::PatchFormat;

/// What stays the same from round to round.
pub struct Reading<'a> {
    pub tree: &'a Tree<'a>,
    pub variables: &'a Variables<'a>,
    pub proposal: &'a Proposal,
    pub format: PatchFormat,
    /// This is the caller's first proposal for a resource that exists.
    pub is_adopting: bool,
    /// Live, with the values in flight or queued.
    pub awaited: Vec<(SiteId, Effect)>,
    pub before: View,
    /// For each list with a write in flight, a site of such a write.
    pub busy_lists: HashMap<SiteId, SiteId>,
    /// For each object that goes with the removals in flight inside it, a site of one of them.
    pub emptying: HashMap<SiteId, SiteId>,
}

impl<'a> Reading<'a> {
    pub fn new(tree: &'a Tree<'a>, variables: &'a Variables<'a>, has_adopted: bool) -> Self {
        let proposal = variables.proposal;
        let awaited: Vec<_> = tree.ids().filter_map(|id| Some((id, awaited_effect(tree, id)?))).collect();
        let in_flight = tree.ids().filter(|id| tree[*id].in_flight.is_some());
        let list_of = |id: SiteId| {
            tree[id].list.or(matches!(tree[id].in_flight.as_ref()?.value, Some(FieldValue::Order(_))).then_some(id))
        };
        Self {
            tree,
            variables,
            proposal,
            format: proposal.format.unwrap_or(tree.policy.format),
            is_adopting: !has_adopted && !proposal.is_edit,
            before: View::new(tree, awaited.iter().cloned(), ""),
            awaited,
            emptying: emptying(tree),
            busy_lists: in_flight.filter_map(|id| Some((list_of(id)?, id))).collect(),
        }
    }

    /// The manager whose stored declarations no longer count.
    pub fn redeclaring(&self) -> &str {
        if self.proposal.is_edit { "" } else { &self.proposal.manager }
    }

    /// The resource once `effects` are applied, with the values in flight or queued.
    pub fn after(&self, effects: &[(SiteId, Effect)]) -> View {
        View::new(self.tree, self.awaited.iter().chain(effects).cloned(), self.redeclaring())
    }
}

/// The patch that is in flight may remove such an object whole, and with it whatever is put there meanwhile.
fn emptying(tree: &Tree<'_>) -> HashMap<SiteId, SiteId> {
    let is_removal = |id: &SiteId| {
        tree[*id].live.is_some() && tree[*id].in_flight.as_ref().is_some_and(|write| write.value.is_none())
    };
    let (mut going, mut emptying) = (HashMap::<SiteId, usize>::default(), HashMap::default());
    for removal in tree.ids().filter(is_removal) {
        for above in tree.upwards(removal).skip(1).take_while(|above| !tree[*above].is_unit) {
            let members = going.entry(above).or_default();
            *members += 1;
            if tree[above].live.and_then(Value::as_object).is_none_or(|object| object.iter().len() != *members) {
                break;
            }
            emptying.insert(above, removal);
        }
    }
    emptying
}

fn awaited_effect(tree: &Tree<'_>, id: SiteId) -> Option<Effect> {
    let site = &tree[id];
    match site.in_flight.as_ref().map(|write| &write.value) {
        // Only a digest of a sensitive value is stored. The caller may know the value.
        Some(Some(secret @ FieldValue::Secret(_))) => {
            site.wish.clone().filter(|wish| tree.same(id, wish, secret)).map(Effect::Set)
        }
        Some(value) => Some(value.clone().into()),
        None => site.queued_value().map(|value| Effect::Set(FieldValue::Value(value.clone()))),
    }
}
