//! What follows when a write lands or fails, whether a read or a confirmation says so.

use std::sync::Arc;

use crate::document::{Text, Value};
use crate::engine::model::{
    Aftermath, Change, Claim, Entry, Field, FieldValue, Head, Purpose, Rewrite, Stage, Told, Write,
};
use crate::engine::tree::{ROOT, SiteId, Tree, is_zero};

/// Lands a write that has been taken out of its field. `form` is what the target made of it, in `version` unless that is zero.
pub fn land(
    tree: &mut Tree<'_>,
    head: &mut Head,
    id: SiteId,
    mut write: Write,
    form: Option<FieldValue>,
    version: i64,
) -> Change {
    let mut is_rewritten = !tree.same_or_both_missing(id, form.as_ref(), write.value.as_ref());
    if is_rewritten && tree.same_or_both_missing(id, form.as_ref(), write.before.as_ref()) && !write.earlier.is_empty()
    {
        // What the resend found was already the target's form of this value, so an earlier try had landed.
        write.before = write.earlier.remove(0);
    }
    let is_still_queued = write.cancels.take_if(|queued| tree.has_queued(id, Some(queued))).is_some();
    let is_unchanged = tree.same_or_both_missing(id, form.as_ref(), write.before.as_ref());
    is_rewritten |= is_still_queued && is_unchanged;
    let was_ignored = is_rewritten
        && !has_adopted_as_filled_in(tree, id, &write)
        && (is_unchanged || tree.both_mean_missing(id, form.as_ref(), write.before.as_ref()));
    if id == ROOT {
        head.manager_mut(&write.manager).has_adopted = true;
    }
    if write.value.as_ref().is_none_or(FieldValue::is_single) && !was_ignored {
        clear_below(tree, id, &write);
    }
    if write.value == Some(FieldValue::Exists) && write.before.is_none() && tree[id].is_unit {
        forget_hidden_values(tree, id, &write);
    }
    tell_manager(tree, id, &write, form.as_ref(), is_rewritten.then_some(was_ignored));

    if !is_unchanged && tree[id].is_visible {
        let told = Told::new(&write.manager, [head.version_of(&write).unwrap_or_default(), version], tree.now());
        let patch = write.patches.last().map_or(0, |id| id.as_u128() as u16);
        head.tell(Told { patch, ..told }, tree.mark_of(id, form.as_ref()), tree.environment);
    }
    let (change, is_visible) = (change_of(tree, id, &write, form.as_ref()), tree[id].is_visible);
    let field = tree.field_mut(id);
    field.is_hidden = !is_visible && form.as_ref().is_some_and(FieldValue::is_single);
    field.seen = form.clone();

    if !is_unchanged {
        field.note_write(&write.manager, &Text::default(), Some(write.since));
    }
    if !is_unchanged || write.cancels.is_some() {
        expect_stale_reads(tree, id, write, form);
    }
    change
}

/// The first write of a list that the target already had, with its defaults filled in, changes nothing and is not ignored.
fn has_adopted_as_filled_in(tree: &Tree<'_>, id: SiteId, write: &Write) -> bool {
    let is_first = tree[id].entry(&write.manager).is_some_and(|entry| entry.footprint.left.is_none());
    let sent = write.value.as_ref().filter(|_| is_first).and_then(|value| tree.revealed(id, value));
    let lists =
        sent.as_ref().and_then(FieldValue::as_value).zip(tree[id].live).filter(|(sent, _)| sent.as_list().is_some());
    lists.is_some_and(|(sent, live)| is_filled_in_form(live, sent))
}

/// Whether `live` is `sent` with members added and zeros left out.
fn is_filled_in_form(live: &Value, sent: &Value) -> bool {
    if let Some((own, items)) = live.as_list().zip(sent.as_list()) {
        own.len() == items.len() && own.iter().zip(items).all(|(own, item)| is_filled_in_form(own, item))
    } else if let Some(members) = live.as_object().and(sent.as_object()) {
        members.iter().all(|(key, member)| live.get(key).map_or(is_zero(member), |own| is_filled_in_form(own, member)))
    } else {
        live == sent
    }
}

/// `rewritten` is set if `form` is not what was sent, and says whether it is the value from before.
fn tell_manager(tree: &mut Tree<'_>, id: SiteId, write: &Write, form: Option<&FieldValue>, rewritten: Option<bool>) {
    let (now, manager, was_ignored) = (tree.now(), &write.manager, rewritten == Some(true));
    let left = tree[id].entry(manager).and_then(|entry| entry.footprint.left.as_ref());
    let replaces_own = left.is_some() && tree.same_or_both_missing(id, left, write.before.as_ref());
    let is_unit = tree[id].is_unit;
    let field = tree.field_mut(id);
    match (&write.purpose, field.entry_mut(manager)) {
        (Purpose::Declared(declared), Some(entry)) => {
            // An order is sent with other managers' items in it.
            let sent = if matches!(declared, FieldValue::Order(_)) { Some(declared) } else { write.value.as_ref() };
            let rewrite = rewritten.and(sent.cloned()).map(|sent| Rewrite { sent, form: form.cloned(), was_ignored });
            entry.land(declared.clone(), write.before.clone(), form.cloned(), rewrite);
            if was_ignored {
                entry.fall_back(write.claim_before.clone().unwrap_or(Claim::None), now);
            }
        }
        (Purpose::Drop, Some(entry)) if was_ignored => entry.note_ignored_drop(),
        (Purpose::Drop, _) => field.entries.retain(|entry| entry.manager != *manager || entry.declared().is_some()),
        (Purpose::Absent, _) => {
            let remains = if was_ignored { Aftermath::Ignored } else { Aftermath::Defaulted };
            field.note_removal(manager, form.cloned().map_or(Aftermath::Gone, remains), now);
        }
        // The item was created with its holder's value in place of this manager's.
        (Purpose::Incidental, Some(entry)) if was_ignored && is_unit && form.is_none() => {
            entry.footprint.rewrite = entry.declared().cloned().map(|sent| Rewrite { sent, form: None, was_ignored });
        }
        (Purpose::Incidental, Some(entry)) if replaces_own => entry.footprint.left = form.cloned(),
        (Purpose::Declared(_) | Purpose::Incidental | Purpose::Edit, _) => {}
    }
}

/// Keeps a write that has landed for as long as reads may lag.
fn expect_stale_reads(tree: &mut Tree<'_>, id: SiteId, mut write: Write, form: Option<FieldValue>) {
    if tree.policy.read_lag.is_zero() || !tree[id].is_visible {
        return;
    }
    // An earlier write above it, of one value or of none, is over: there is an object or a list there now.
    let is_over = |above: &SiteId| {
        let latest = tree[*above].writes().iter().rfind(|write| write.has_landed());
        form.is_some() && latest.is_some_and(|write| write.value.as_ref().is_none_or(FieldValue::is_single))
    };
    for above in tree.upwards(id).skip(1).filter(is_over).collect::<Vec<_>>() {
        tree.field_mut(above).latest_landed_mut().into_iter().for_each(|write| write.supersede(FieldValue::Exists));
    }
    // An item that another write has just added is where that one put it.
    if let Some(earlier) =
        tree[id].writes().iter().rfind(|earlier| earlier.has_landed()).filter(|earlier| earlier.value == form)
    {
        (write.place, write.sent_at) = (earlier.place, earlier.sent_at);
    }
    let until = tree.now() + tree.policy.read_lag;
    tree.field_mut(id).writes.push(write.into_landed(form, until));
    if let Some(mut field) = tree[id].field.take() {
        tree.keep_needed_values(id, &mut field, None);
        tree[id].field = Some(field);
    }
}

/// Undoes what handing out a write did.
pub fn fail(tree: &mut Tree<'_>, head: &mut Head, id: SiteId, write: Write) -> Change {
    let (now, change) = (tree.now(), change_of(tree, id, &write, write.value.as_ref()));
    let stage = Stage::Failed { until: now + tree.policy.in_flight_for };
    if write.is_revert {
        let terms = tree[id].shape.fight_terms();
        Arc::make_mut(&mut head.contests).take_back(&tree.path(id), &write.manager, write.since, terms);
    }
    let field = tree.field_mut(id);
    if let Some((claim, entry)) = write.claim_before.clone().zip(field.entry_mut(&write.manager)) {
        entry.fall_back(claim, now);
    }
    if matches!(write.stage, Stage::Presumed { .. }) {
        take_back_presumption(field, &write);
    }
    field.writes.push(Write { stage, claim_before: None, is_revert: false, ..write });
    change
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
        let before = field.seen.take();
        field.is_hidden = false;
        field.entries.retain(|entry| entry.manager != write.manager || !entry.is_dropping());
        if before.is_some() {
            expect_stale_reads(
                tree,
                below,
                Write { before, earlier: Vec::new(), cancels: None, place: None, ..write.clone() },
                None,
            );
        }
    }
}

/// Something new has none of the `writeOnly` values that its predecessor had, and no read would say so.
fn forget_hidden_values(tree: &mut Tree<'_>, id: SiteId, write: &Write) {
    let is_sent_along = |field: &Field| {
        let is_sent = |entry: &Entry| entry.declared().is_some() && entry.withheld_under.is_none();
        field.writer == write.manager && field.entry(&write.manager).is_some_and(is_sent)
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
