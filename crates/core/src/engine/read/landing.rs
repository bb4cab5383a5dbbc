//! What follows when a write lands or fails, whether a read or a confirmation says so.

use super::tree::{ROOT, SiteId, Tree};
use crate::engine::model::{Change, Claim, Entry, Field, FieldValue, Head, Purpose, Rewrite, Stage, Write};

/// Lands a write that has been taken out of its field. `form` is what the target made of it.
pub fn land(tree: &mut Tree<'_>, head: &mut Head, id: SiteId, write: Write, form: Option<FieldValue>) -> Change {
    let now = tree.now();
    let is_rewritten = write.value.is_some() && !tree.same_or_both_missing(id, form.as_ref(), write.value.as_ref());
    let is_unchanged = tree.same_or_both_missing(id, form.as_ref(), write.before.as_ref());
    let was_ignored = is_rewritten && is_unchanged;
    if id == ROOT {
        head.manager_mut(&write.manager).has_adopted = true;
    }
    if write.value.as_ref().is_none_or(FieldValue::is_single) && !was_ignored {
        clear_below(tree, id, &write);
    }

    if write.value == Some(FieldValue::Exists) && write.before.is_none() && tree[id].is_unit {
        forget_hidden_values(tree, id, &write);
    }

    let is_write_only = !tree[id].is_visible;
    let replaces_own = tree[id].entry(&write.manager).is_some_and(|entry| {
        entry.footprint.left.is_some()
            && tree.same_or_both_missing(id, entry.footprint.left.as_ref(), write.before.as_ref())
    });
    let field = tree.field_mut(id);
    field.is_hidden = is_write_only && form.as_ref().is_some_and(FieldValue::is_single);
    if !is_unchanged {
        field.writer = write.manager.clone();
    }
    field.seen = form.clone();
    match (&write.purpose, field.entry_mut(&write.manager)) {
        (Purpose::Declared(declared), Some(entry)) => {
            let rewrite = write.value.clone().filter(|_| is_rewritten).map(|sent| Rewrite {
                sent,
                form: form.clone(),
                was_ignored,
            });
            entry.land(declared.clone(), write.before.clone(), form.clone(), rewrite, now);
        }
        (Purpose::Incidental, Some(entry)) if replaces_own => entry.footprint.left = form.clone(),
        (Purpose::Drop, _) => {
            field.entries.retain(|entry| entry.manager != write.manager || entry.declared().is_some())
        }
        (Purpose::Declared(_) | Purpose::Incidental | Purpose::Edit, _) => {}
    }
    if write.took_claim {
        settle_taken_claims(tree, id, &write, was_ignored);
    }

    let change = change_of(tree, id, &write, form.as_ref());
    let read_lag = tree.policy.read_lag;
    if !read_lag.is_zero() && !is_unchanged && !is_write_only {
        let stage = Stage::Landed { until: now + read_lag };
        tree.field_mut(id).writes.push(Write {
            stage,
            value: form,
            patches: Vec::new(),
            purpose: Purpose::Incidental,
            ..write
        });
    }
    change
}

/// Undoes what handing out a write did.
pub fn fail(tree: &mut Tree<'_>, id: SiteId, write: &Write) -> Change {
    let now = tree.now();
    if let Some(entry) = tree.field_mut(id).entry_mut(&write.manager) {
        if write.took_claim {
            entry.lose_claim(now);
        }
        if write.is_revert {
            entry.reverts.take_back(write.since);
        }
    }
    if matches!(write.stage, Stage::Presumed { .. }) {
        take_back_presumption(tree.field_mut(id), write);
    }
    if write.took_claim {
        settle_taken_claims(tree, id, write, true);
    }
    change_of(tree, id, write, write.value.as_ref())
}

/// What the target has is unknown again, so the value or its removal is sent once more.
fn take_back_presumption(field: &mut Field, write: &Write) {
    (field.seen, field.is_hidden) = (None, true);
    match field.entry_mut(&write.manager) {
        Some(entry) => entry.forget_applied(),
        None if write.purpose == Purpose::Drop => {
            let mut dropping = Entry::new(&write.manager, write.since);
            dropping.start_dropping(write.since);
            dropping.footprint.left = Some(FieldValue::Exists);
            field.entries.push(dropping);
        }
        None => {}
    }
}

pub fn change_of(tree: &Tree<'_>, id: SiteId, write: &Write, after: Option<&FieldValue>) -> Change {
    let change = tree[id].field.as_ref().map(|field| Change::at(&field.path)).unwrap_or_default();
    Change { before: write.before.as_ref().map(FieldValue::shown), after: after.map(FieldValue::shown), ..change }
}

/// A removal or a single value leaves nothing below it, so the drops there are done.
fn clear_below(tree: &mut Tree<'_>, id: SiteId, write: &Write) {
    for below in tree.subtree(id).skip(1).filter(|below| tree[*below].field.is_some()).collect::<Vec<_>>() {
        let field = tree.field_mut(below);
        (field.seen, field.is_hidden) = (None, false);
        field.entries.retain(|entry| entry.manager != write.manager || !entry.is_dropping());
    }
}

/// Something new has none of the `writeOnly` values that its predecessor had, and no read would say so.
fn forget_hidden_values(tree: &mut Tree<'_>, id: SiteId, write: &Write) {
    let is_sent_along = |field: &Field| {
        field.writer == write.manager && field.entry(&write.manager).is_some_and(|entry| entry.declared().is_some())
    };
    let is_left_over = |field: &Field| field.is_hidden && !is_sent_along(field);
    for below in
        tree.subtree(id).filter(|below| tree[*below].field.as_deref().is_some_and(is_left_over)).collect::<Vec<_>>()
    {
        let field = tree.field_mut(below);
        (field.seen, field.is_hidden) = (None, false);
        for entry in &mut field.entries {
            entry.forget_applied();
            entry.footprint.left = None;
        }
    }
}

/// The claims that a write took are gone for good, or go back to holders that still want them.
fn settle_taken_claims(tree: &mut Tree<'_>, id: SiteId, write: &Write, give_back: bool) {
    let now = tree.now();
    let was_taken = |entry: &Entry| *entry.claim() == Claim::LostTo(write.manager.clone());
    // A write takes claims above it, inside it, and on the other members of a `oneOf`.
    let rivals_from = |id: &SiteId| !tree[*id].shape.one_of().is_empty() || tree[*id].clash == Some(*id);
    let top = tree.upwards(id).filter(rivals_from).last().unwrap_or(id);
    let is_own_write = |other: &SiteId| {
        *other != id && tree[*other].writes().iter().any(|w| w.manager == write.manager && w.is_open())
    };
    let sites = tree
        .upwards(top)
        .skip(1)
        .chain(tree.subtree(top))
        .filter(|id| tree[*id].entries().iter().any(was_taken) && !is_own_write(id));
    for site in sites.collect::<Vec<_>>() {
        let holder = tree[site].entries().iter().find_map(Entry::claimed);
        let agrees: Vec<_> = tree[site]
            .entries()
            .iter()
            .map(|entry| {
                entry.declared().is_some_and(|wish| holder.as_ref().is_none_or(|held| tree.same(site, held, wish)))
            })
            .collect();
        for (entry, agrees) in tree.field_mut(site).entries.iter_mut().zip(agrees).filter(|(entry, _)| was_taken(entry))
        {
            entry.set_claim(if give_back && agrees { Claim::Held } else { Claim::None }, now);
        }
    }
}
