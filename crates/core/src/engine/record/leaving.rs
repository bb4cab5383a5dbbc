//! What a manager that leaves, or changes its mind about deleting, no longer has in the state.

use super::recorded::Recorded;
use crate::engine::model::{Manager, Stage, Write};
use crate::engine::read::Reading;
use crate::engine::tree::ROOT;

/// Only its generations stay, to keep an old replica of it out.
pub fn forget_manager(reading: &Reading<'_>, recorded: &mut Recorded) {
    let (tree, name) = (&reading.tree, &reading.proposal.manager);
    // Others still have to know of a write that a read may not show.
    let is_over =
        |write: &Write| write.manager == *name && !write.has_landed() && (!tree.exists() || write.purpose.is_wish());
    let mut had_entries = false;
    for id in tree.ids() {
        let Some(field) = &recorded.fields[id] else { continue };
        had_entries |= field.entry(name).is_some();
        if field.entry(name).is_some() || field.removal(name).is_some() || field.writes.iter().any(is_over) {
            let field = recorded.field_mut(tree, id);
            field.entries.retain(|entry| entry.manager != *name);
            field.removals.retain(|removal| removal.manager != *name);
            field.writes.retain(|write| !is_over(write));
        }
    }
    if had_entries {
        recorded.news.insert(0, ROOT);
    }
    let managers = &mut recorded.head.managers;
    managers.retain(|manager| manager.name != *name || !manager.generations.is_empty());
    for manager in managers.iter_mut().filter(|manager| manager.name == *name) {
        *manager =
            Manager { name: name.clone(), generations: std::mem::take(&mut manager.generations), ..Manager::default() };
    }
}

/// A deletion that was never confirmed is forgotten once its manager asks for something else.
pub fn take_back_deletion(reading: &Reading<'_>, recorded: &mut Recorded) {
    let is_own = |write: &Write| {
        write.manager == reading.proposal.manager && write.value.is_none() && write.stage == Stage::Unconfirmed
    };
    if !reading.proposal.is_leaving() && reading.tree[ROOT].writes().iter().any(is_own) {
        recorded.field_mut(&reading.tree, ROOT).writes.retain(|write| !is_own(write));
    }
}
