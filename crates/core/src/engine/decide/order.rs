//! The order of items: in `ordered` lists, and where an item is known by its place.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::decider::Decider;
use super::verdict::{Release, Rival, Ruling, Verdict, Via, Why};
use crate::document::Segment;
use crate::engine::model::FieldValue;
use crate::engine::read::arrange;
use crate::engine::tree::{Effect, SiteId, Tree};

/// Restoring the caller's order must not break one that another manager claims and live shows.
pub fn respect_other_orders(decider: &Decider<'_, '_>, id: SiteId, verdict: &mut Verdict<'_>) {
    let tree = decider.tree;
    let (Some(Effect::Set(FieldValue::Order(own))), true) = (&verdict.effect, verdict.ruling.is_plain_enforce()) else {
        return;
    };
    let in_tree = |order: &[Segment]| order.iter().filter_map(|item| tree.child(id, item)).collect::<Vec<_>>();
    let holders = tree[id]
        .entries()
        .iter()
        .filter(|entry| entry.has_claim() && entry.manager != *decider.manager() && tree[id].holds.own.is_none());
    let others: Vec<_> = holders
        .filter_map(|entry| match entry.declared() {
            Some(order @ FieldValue::Order(items))
                if tree.shows(id, Some(order)) && tree.same(id, order, &FieldValue::Order(own.clone())) =>
            {
                Some((entry, in_tree(items).into_iter().filter(|item| tree[*item].live.is_some()).collect::<Vec<_>>()))
            }
            _ => None,
        })
        .collect();
    let own = in_tree(own);
    let live: Vec<_> = tree[id].children.iter().copied().filter(|item| tree[*item].live.is_some()).collect();
    let new = own.iter().copied().filter(|item| tree[*item].live.is_none()).collect();
    let simplest = arrange(live, new, &own);
    let places: HashMap<_, _> = simplest.iter().enumerate().map(|(place, item)| (*item, place)).collect();
    if others.iter().all(|(_, order)| order.iter().map(|item| places[item]).is_sorted()) {
        return;
    }
    match sort_to_satisfy(&simplest, &places, others.iter().map(|(_, order)| order).chain([&own])) {
        Some(sorted) => {
            verdict.effect = Some(Effect::Set(FieldValue::Order(
                sorted.into_iter().map(|item| tree[item].segment.clone()).collect(),
            )))
        }
        None if decider.reading.proposal.force => {}
        None => {
            let rivals = others.iter().map(|(entry, _)| Rival { site: id, manager: entry.manager.clone() }).collect();
            verdict.stop(&Verdict::stays(Why::OwnedByOther(rivals), Ruling::DEFAULT));
        }
    }
}

/// A topological sort that otherwise keeps to `items`. `None` if the orders form a cycle.
fn sort_to_satisfy<'o>(
    items: &[SiteId],
    places: &HashMap<SiteId, usize>,
    orders: impl Iterator<Item = &'o Vec<SiteId>>,
) -> Option<Vec<SiteId>> {
    let (mut followers, mut waits_for) = (vec![Vec::new(); items.len()], vec![0; items.len()]);
    for pair in orders.flat_map(|order| order.windows(2)) {
        followers[places[&pair[0]]].push(places[&pair[1]]);
        waits_for[places[&pair[1]]] += 1;
    }
    let mut ready: BinaryHeap<_> = (0..items.len()).filter(|place| waits_for[*place] == 0).map(Reverse).collect();
    let mut sorted = Vec::new();
    while let Some(Reverse(place)) = ready.pop() {
        sorted.push(items[place]);
        for &follower in &followers[place] {
            waits_for[follower] -= 1;
            ready.extend((waits_for[follower] == 0).then_some(Reverse(follower)));
        }
    }
    (sorted.len() == items.len()).then_some(sorted)
}

/// A positional or repeated item is added only after the one before it, and removed only if all
/// after it are. Says if anything stopped.
pub fn keep_sequences(decider: &mut Decider<'_, '_>) -> bool {
    let tree = decider.tree;
    let mut has_stopped = false;
    let mut items: Vec<_> = decider
        .verdicts
        .sends()
        .filter_map(|(id, effect)| Some((place(&tree[id].segment)?, id, *effect == Effect::Remove)))
        .collect();
    items.sort_unstable();
    let added = items.iter().filter(|(_, id, is_removal)| !is_removal && tree[*id].live.is_none());
    let removed = items.iter().rev().filter(|(_, _, is_removal)| *is_removal);

    for &(place, id, _) in added.filter(|(place, ..)| *place > 0) {
        let before = neighbour(tree, id, place - 1);
        if !before.is_some_and(|before| tree[before].live.is_some() || decider.effect(before).is_some()) {
            let stuck = before.and_then(|before| {
                Some(decider.verdict(before).filter(|v| v.is_stuck())?.clone().via(Via::Neighbour, before))
            });
            decider.stop_subtree(id, &stuck.unwrap_or(Verdict::stays(Why::AwaitsNeighbour, Ruling::DEFAULT)));
            has_stopped = true;
        }
    }
    for &(place, id, _) in removed {
        let stays = |after: &SiteId| tree[*after].live.is_some() && decider.effect(*after) != Some(&Effect::Remove);
        if let Some(after) = neighbour(tree, id, place + 1).filter(stays) {
            let delayed = decider
                .verdict(after)
                .filter(|v| v.is_stuck() && tree[after].desired.is_none())
                .map(|v| v.clone().via(Via::Neighbour, after));
            decider.stop_subtree(
                id,
                &delayed.unwrap_or(Verdict::stays(Why::Released(Release::ItemsFollow), Ruling::DEFAULT)),
            );
            has_stopped = true;
        }
    }
    has_stopped
}

/// An item's place, from 0, among those that only their order tells apart.
fn place(segment: &Segment) -> Option<usize> {
    match segment {
        Segment::Key(_) => None,
        Segment::Index(index) => Some(*index),
        Segment::Item { nth, .. } => Some(nth - 1),
    }
}

fn neighbour(tree: &Tree<'_>, id: SiteId, place: usize) -> Option<SiteId> {
    let segment = match &tree[id].segment {
        Segment::Item { selector, .. } => Segment::Item { selector: selector.clone(), nth: place + 1 },
        Segment::Key(_) | Segment::Index(_) => Segment::Index(place),
    };
    tree.child(tree[id].parent, &segment)
}
