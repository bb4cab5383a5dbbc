//! Leaving and deleting, where the resource as a whole decides the answer.

use super::verdict::{Ruling, Verdict, Why};
use crate::engine::model::{Intent, Proposal, Stage, Write};
use crate::engine::read::{Reading, Sharing};
use crate::engine::tree::{Effect, ROOT, Tree};

/// `None` if the fields decide, each as if the caller had dropped it.
pub fn of_resource<'a>(reading: &Reading<'_>) -> Option<Verdict<'a>> {
    let (tree, proposal) = (&reading.tree, reading.proposal);
    let why = match &tree[ROOT].in_flight {
        _ if !proposal.is_leaving() => return None,
        Some(_) => Why::InFlight(ROOT),
        None if !tree.exists() => unseen_creation(tree).unwrap_or(Why::Forgotten),
        None if matches!(reading.sharing, Some(Sharing::OtherSet(_))) => Why::InOtherSet,
        None if proposal.intent == Intent::Leave || reading.sharing.is_some() || !is_only_declarer(tree, proposal) => {
            return None;
        }
        None => match tree.holds.iter().rposition(|hold| hold.holder.as_ref() != Some(&proposal.manager)) {
            Some(hold) => Why::Held(hold),
            None => {
                return Some(Verdict { effect: Some(Effect::Remove), ..Verdict::stays(Why::Deleted, Ruling::DEFAULT) });
            }
        },
    };
    Some(Verdict::stays(why, Ruling::DEFAULT))
}

fn unseen_creation(tree: &Tree<'_>) -> Option<Why> {
    let is_creation = |write: &&Write| write.value.is_some() && write.stage == Stage::Unconfirmed;
    let until =
        tree[ROOT].writes().iter().filter(is_creation).map(|write| write.sent_at + tree.policy.read_lag).max()?;
    (tree.now() < until).then_some(Why::Unseen(until))
}

/// What the caller has dropped and could not remove yet still counts as its own.
fn is_only_declarer(tree: &Tree<'_>, proposal: &Proposal) -> bool {
    let (manager, entries) = (&proposal.manager, || tree.ids().flat_map(|id| tree[id].entries()));
    let needs_no_part =
        proposal.custody.as_ref().is_some_and(|custody| custody.deletes_shared || custody.is_controller);
    (needs_no_part || entries().any(|entry| entry.manager == *manager && entry.is_active()))
        && entries().all(|entry| entry.manager == *manager || entry.declared().is_none())
}
