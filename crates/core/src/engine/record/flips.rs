//! Follows the caller's changes of mind.

use super::recorded::Recorded;
use crate::engine::model::{FieldValue, Flip, hash};
use crate::engine::read::Reading;
use crate::engine::tree::ROOT;

pub fn record(reading: &Reading<'_>, recorded: &mut Recorded) {
    let (tree, name) = (&reading.tree, &reading.proposal.manager);
    let wishes = |id| [tree[id].entry(name), recorded.fields[id].as_ref().and_then(|field| field.entry(name))];
    let changes =
        recorded.news.iter().map(|id| (*id, wishes(*id).map(|entry| entry.and_then(|entry| entry.declared()))));
    let changes =
        changes.filter(|(id, [old, new])| *id != ROOT && !reading.is_adopting && !tree.is_same_wish(*id, *old, *new));
    let changes = Vec::from_iter(changes.take(Flip::MOST).map(|(id, wishes)| (id, wishes.map(mark))));
    for (id, wishes) in changes {
        let (flips, field) = (&mut recorded.head.manager_mut(name).flips, hash(&tree.path(id).to_string()));
        if Flip::note(flips, field, wishes, tree.now(), tree.policy.fight.flips_within()) {
            recorded.flipping.push(id);
        }
    }
}

/// A wish is stored in the clear or as a keyed digest, and its mark says no more than that does.
fn mark(wish: Option<&FieldValue>) -> i64 {
    match wish {
        None => 0,
        Some(FieldValue::Secret(digest)) => i64::from_be_bytes(std::array::from_fn(|at| digest.canonical[at])),
        Some(wish) => hash(&wish.shown().to_string()),
    }
}
