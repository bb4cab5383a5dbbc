//! Finds the holds and pauses over each change of a write.

use crate::document::{Path, Pattern, Segment, Text};
use crate::engine::model::{Exemption, Hold, Review};
use crate::engine::read::{Difference, Inputs, LinedUp, Relation, carried_patches, relation_to};
use crate::engine::tree::ROOT;
use crate::policy::names_manager;

/// What binds one change, before any rule is looked at.
#[derive(Clone, Copy, Default)]
pub struct Bond<'a> {
    /// Another user's.
    pub hold: Option<&'a Hold>,
    pub pause: Option<&'a Hold>,
    /// No rule restrains it: its user holds it, or the broker has applied the rules to it in a patch.
    pub is_free: bool,
}

pub fn bonds<'a>(
    write: &mut LinedUp<'a>,
    inputs: &'a [Inputs<'a>; 2],
    review: &Review,
    pauses: &'a [Hold],
) -> Vec<Bond<'a>> {
    let holds = || inputs.each_ref().map(|inputs| Vec::from_iter(&inputs.holds));
    let pauses = Vec::from_iter(pauses.iter().filter(|_| review.exemption < Exemption::Pauses));
    let held = covers(write, holds(), &review.user);
    let paused = covers(write, [pauses.clone(), pauses.clone()], &review.user);
    let bond = |(held, paused): (Bond<'a>, Bond<'a>)| Bond {
        hold: held.hold,
        pause: paused.hold,
        is_free: held.is_free || review.exemption >= Exemption::AllButHolds,
    };
    let mut bonds = Vec::from_iter(held.into_iter().zip(paused).map(bond));

    // Holds and pauses bind a patch as they do its manager.
    for patch in
        carried_patches(&inputs[0].state().head, &mut write.before, &write.after, review.version, &review.writer)
    {
        let mut binding = pauses.clone();
        binding.retain(|pause| !pause.exceptions.iter().any(|name| names_manager(name, &patch.manager)));
        let its_holds = covers(write, holds(), &patch.manager);
        let its_pauses = covers(write, [binding.clone(), binding], &review.user);
        let writes = write.after.ids().flat_map(|id| write.after[id].writes());
        let first_sent = writes.filter(|write| write.is_part_of(patch.id)).map(|write| write.since).min();
        for (at, (change, bond)) in write.changes.iter().zip(&mut bonds).enumerate() {
            let relation = relation_to(patch, change, &write.before, &write.after);
            if relation != Relation::Foreign {
                // The broker has made the patch with the earlier holds in view.
                let is_unmet = |hold: &&Hold| relation != Relation::Own || Some(hold.since) >= first_sent;
                bond.hold = bond.hold.and(its_holds[at].hold).filter(is_unmet);
                bond.pause = bond.pause.and(its_pauses[at].hold);
                bond.is_free |= relation != Relation::Added;
            }
        }
    }
    for (change, bond) in write.changes.iter().zip(&mut bonds) {
        free_finalizers(write, change, bond);
    }
    bonds
}

/// A finalizer that is held back would leak what it guards, so only a rule that names finalizers binds them.
fn free_finalizers(write: &LinedUp<'_>, change: &Difference, bond: &mut Bond<'_>) {
    const FINALIZERS: [&str; 2] = ["metadata", "finalizers"];
    let finalizers = || Path::from_iter(FINALIZERS.map(|key| Segment::Key(key.into())));
    if write.after.policy.reads_managed_fields && change.path.starts_with(&finalizers()) {
        let start = Pattern::from(&finalizers());
        let mut paths = write.after[change.site].shape.rules().flat_map(|(_, rule)| &rule.paths);
        let is_named = paths.any(|path| path.0.starts_with(&start.0));
        *bond = Bond { is_free: bond.is_free || !is_named, ..Bond::default() };
    }
}

/// `holds` are as pinned to each of the two documents.
fn covers<'a>(write: &mut LinedUp<'a>, [before, after]: [Vec<&'a Hold>; 2], user: &Text) -> Vec<Bond<'a>> {
    write.before.mark_holds_anew(before.into_iter(), user);
    write.after.mark_holds_anew(after.into_iter(), user);
    let cover = |change: &Difference| {
        let marks = [(&write.before, change.was), (&write.after, change.site)].map(|(tree, id)| (tree, tree[id].holds));
        let hold = if change.site == ROOT {
            over_resource(write, user)
        } else {
            let counts_inside = !change.is_order;
            marks
                .iter()
                .find_map(|(tree, marks)| Some(tree.holds[marks.other.or(marks.inside.filter(|_| counts_inside))?]))
        };
        Bond { hold, pause: None, is_free: marks.iter().any(|(_, marks)| marks.own.is_some()) }
    };
    write.changes.iter().map(cover).collect()
}

/// Any pause stops a creation or a deletion. A hold stops a creation, as it does a manager's, only if that sets what it holds.
fn over_resource<'a>(LinedUp { before, after, .. }: &LinedUp<'a>, user: &Text) -> Option<&'a Hold> {
    let binds = |hold: &&Hold| hold.holder.as_ref().is_none_or(|holder| holder != user && before.exists());
    let held_field = |id| {
        let (marks, is_leaf) = (after[id].holds, after.subtree(id).nth(1).is_none());
        Some(after.holds[marks.other.or(marks.inside.filter(|_| is_leaf))?]).filter(|_| after[id].live.is_some())
    };
    before.holds.iter().copied().rfind(binds).or_else(|| after.ids().find_map(held_field))
}
