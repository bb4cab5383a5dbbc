//! `prune`: what no manager declares goes from the objects and lists that a rule names.

use super::absent;
use super::decider::Decider;
use super::verdict::{Verdict, Why};
use crate::engine::model::Intent;
use crate::engine::tree::{Site, SiteId};

/// The removal of a member or item that the caller does not declare, if it is pruned.
pub fn removal<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let tree = decider.tree;
    let (site, parent) = (&tree[id], tree[id].parent);
    let is_candidate =
        tree[parent].may_prune() && tree.is_present(parent) && site.desired.is_none() && tree.has_value(id);
    if !is_candidate || decider.reading.proposal.intent != Intent::Declare {
        return None;
    }
    let ruling = decider.ruling(parent).ok()?;
    let is_named = ruling.rule.is_some_and(|rule| rule.prunes && tree[parent].shape.is_named_by(rule));
    // An item takes its fields along, as a dropped one does. Their rules are about writing them.
    let has_a_say =
        |inner: &Site<'_>| inner.item == tree[parent].item && inner.live.is_some() && !inner.shape.is_read_only();
    let mut ruled = tree.subtree(id).filter(|inner| *inner == id || has_a_say(&tree[*inner]));
    if !is_named
        || tree.subtree(id).any(|inner| is_in_use(decider, inner))
        || ruled.any(|inner| is_protected(decider, inner))
    {
        return None;
    }
    Some(match tree.write_in_flight(id) {
        Some(writing) => Verdict::stays(Why::InFlight(writing), ruling),
        None => absent::removal_of_value(decider, id, ruling),
    })
}

fn is_in_use(decider: &Decider<'_, '_>, id: SiteId) -> bool {
    let site = &decider.tree[id];
    site.is_version
        || site.queued.is_some()
        || site.holds.other.or(site.holds.inside).or(site.holds.own).is_some()
        || site.entries().iter().any(|entry| entry.is_active() && entry.manager != *decider.manager())
        || site.writes().iter().any(|write| write.is_open() && write.value.is_some())
}

fn is_protected(decider: &Decider<'_, '_>, id: SiteId) -> bool {
    decider.ruling_and_following(id).ok().is_none_or(|(ruling, follows)| {
        let is_removable = ruling.is_plain_enforce() || ruling.mode.removes();
        follows || !is_removable || ruling.rule.is_some_and(|rule| rule.keeps_dropped())
    })
}
