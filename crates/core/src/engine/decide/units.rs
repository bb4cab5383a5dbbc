//! How much of a dropped list item or `whole` object goes. Others may have put things in it, or made it.

use super::decider::Decider;
use super::dropping::still_shows;
use super::verdict::{Release, Ruling};
use crate::engine::model::Entry;
use crate::engine::read::{Part, remains};
use crate::engine::tree::SiteId;
use crate::policy::{Form, OnDrop};

/// Why the unit at `id`, which no other manager declares, does not go whole. `None` if it does.
pub fn reason_to_stay(decider: &Decider<'_, '_>, id: SiteId, ruling: Ruling<'_>) -> Option<Release> {
    if !decider.tree[id].is_unit
        || decider.tree[id].live_form == Some(Form::Single)
        || goes_with_all(decider, id, ruling)
    {
        return None;
    }
    let others = remains(decider.tree, id, &|inner| part(decider, inner));
    if others.is_empty() {
        return None;
    }
    let paths = || Release::HasOthers(others.into_iter().map(|remnant| remnant.path).collect());
    Some(required_field(decider, id).map_or_else(paths, Release::Required))
}

/// One of the caller's fields that `unit` cannot do without, and that no other manager would keep there.
pub fn required_field(decider: &Decider<'_, '_>, unit: SiteId) -> Option<SiteId> {
    let tree = decider.tree;
    let is_own = |id: SiteId| decider.own_entry(id).is_some_and(Entry::is_active);
    let is_others = |id: SiteId| {
        tree[id].entries().iter().any(|entry| entry.manager != *decider.manager() && entry.declared().is_some())
    };
    let mut required = tree.subtree(unit).skip(1).filter(|id| tree[*id].unit == unit && tree[*id].shape.is_required());
    required.find(|id| tree[*id].live.is_some() && tree.subtree(*id).any(is_own) && !tree.subtree(*id).any(is_others))
}

/// Whether it takes along whatever outsiders have added. One that only groups items, as a role's binding does, does not.
fn goes_with_all(decider: &Decider<'_, '_>, id: SiteId, ruling: Ruling<'_>) -> bool {
    let tree = decider.tree;
    let is_own_value = |inner: SiteId| {
        tree[inner].item == tree[id].item
            && tree[inner].live_form != Some(Form::Items)
            && decider.own_entry(inner).is_some_and(|entry| entry.is_active() && entry.footprint.left.is_some())
    };
    let is_own_work = decider.own_entry(id).is_some_and(Entry::has_added) && tree.subtree(id).skip(1).any(is_own_value);
    is_own_work
        || ruling.rule.is_some_and(|rule| rule.on_drop == Some(OnDrop::Remove) && tree[id].shape.is_named_by(rule))
}

/// Whoever has an entry here is dropping it, as nobody declares anything of the unit.
fn part(decider: &Decider<'_, '_>, id: SiteId) -> Part {
    let site = &decider.tree[id];
    let mut left =
        site.entries().iter().filter(|entry| entry.is_active()).filter_map(|entry| entry.footprint.left.as_ref());
    if !left.any(|left| still_shows(decider, id, left)) {
        Part::Unclaimed
    } else if site.live_form.is_none_or(|form| form == Form::Single)
        || (site.is_unit && decider.ruling(id).is_ok_and(|ruling| goes_with_all(decider, id, ruling)))
    {
        Part::Ignored
    } else {
        Part::Entered
    }
}
