//! Learns from `live` which writes have landed, and what others have changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use uuid::Uuid;

use super::in_flight::{accepted_write, stale_read, unverifiable_write};
use super::landing::land;
use crate::document::Text;
use crate::engine::model::{
    Aftermath, Change, Event, EventKind, Field, FieldValue, Head, Told, Write, name_changes, resolved_takeovers,
};
use crate::engine::tree::{ROOT, SiteId, Tree, outside_writer};

pub struct CaughtUp {
    pub landed: Vec<Event>,
    /// By their writer.
    pub outside: BTreeMap<Text, Vec<(SiteId, Change)>>,
}

/// Only the sites for which `is_read` holds are looked at. A write lands only if live `is_later` than it.
pub fn catch_up(
    tree: &mut Tree<'_>,
    head: &mut Head,
    is_read: impl Fn(SiteId) -> bool,
    is_later: impl Fn(&Head, &Write) -> bool,
) -> CaughtUp {
    let mut landed = BTreeMap::<_, Vec<Change>>::new();
    let mut outside = BTreeMap::<Text, Vec<_>>::new();
    // Below a change or a write in flight, differences say nothing new.
    let (mut is_explained, mut is_awaited) = (vec![false; tree.len()], vec![false; tree.len()]);
    let unseen_failures = failed_patches_that_do_not_show(tree);
    let mut has_vanished = false;
    is_explained[ROOT] = !tree.exists();

    for id in tree.ids() {
        let parent = tree[id].parent;
        (is_explained[id], is_awaited[id]) = (is_explained[parent], is_awaited[parent]);
        if tree[id].field.is_none() || !is_read(id) {
            continue;
        }
        if tree.is_unreadable(id) {
            tree[id].in_flight = unverifiable_write(tree, id).map(Box::new);
            continue;
        }
        tree[id].in_flight = stale_read(tree, id).map(Box::new);
        if tree[id].in_flight.is_none() {
            while let Some(at) = next_to_land(tree, id, &unseen_failures, &|write| is_later(head, write)) {
                let write = tree.field_mut(id).writes.remove(at);
                let key = (write.manager.clone(), write.patches.last().copied());
                let form = write.value.clone();
                // Someone else may have made the resource while this creation was lost.
                if id == ROOT && shows_all_of(tree, &write) {
                    head.manager_mut(&write.manager).has_created = true;
                }
                // A write that was reported failed may only look landed, and the observer knows who made it.
                let told = (write.has_failed() && head.is_watched(tree.environment)).then(|| head.told.clone());
                let change = land(tree, head, id, write, form, 0);
                match told {
                    Some(told) => head.told = told,
                    None => landed.entry(key).or_default().push(change),
                }
            }
            tree[id].in_flight = accepted_write(tree, id).map(Box::new);
        } else if tree[id].in_flight.as_ref().is_some_and(|write| write.is_in_doubt) {
            // Mark the landed write as contradicted, since the open write may expire first.
            tree.field_mut(id).latest_landed_mut().into_iter().for_each(|write| write.is_contradicted = true);
        }
        is_awaited[id] |= tree[id].in_flight.as_ref().is_some_and(|write| write.is_stale_read);
        if !is_awaited[id] {
            forget_what_no_longer_shows(tree, id);
        }
        if !is_awaited[id]
            && let Some((writer, change)) = notice_outside_change(tree, id)
        {
            has_vanished |= !tree.exists();
            if !is_explained[id] {
                outside.entry(writer).or_default().push((id, change));
            }
            is_explained[id] |= tree[id].is_unit;
        }
    }
    let fields = tree.ids().filter_map(|id| Some((id, tree[id].field.as_deref()?)));
    for (id, manager, claim) in resolved_takeovers(fields) {
        let now = tree.now();
        tree.field_mut(id).set_claim(&manager, claim, now);
    }
    if has_vanished && !is_awaited[ROOT] {
        outside.insert(Text::default(), vec![(ROOT, Change::deletion())]);
    }

    let landed = landed.into_iter().map(|((manager, decision_id), changes)| {
        let summary = format!("a read showed the write to {}", name_changes(&changes));
        Event { decision_id, ..Event::new(EventKind::Landed, &manager, summary, changes) }
    });
    CaughtUp { landed: landed.collect(), outside }
}

/// Puts what a read has shown into the history, so that a first observer does not tell of it again.
pub fn tell_outside_changes(
    tree: &Tree<'_>,
    head: &mut Head,
    outside: BTreeMap<Text, Vec<(SiteId, Change)>>,
) -> Vec<Event> {
    let read = Told::new(&Text::default(), [0, tree.version().unwrap_or_default()], tree.now());
    let mut events = Vec::new();
    for (writer, changes) in outside {
        let (sites, changes): (Vec<_>, _) = changes.into_iter().unzip();
        for id in sites {
            head.tell(read.clone(), tree.mark_of(id, tree.observe(id).as_ref()), tree.environment);
        }
        events.push(Event::outside_change(&writer, changes));
    }
    events
}

/// A write that was reported failed has landed only if its whole patch shows. One field alone may be chance.
fn failed_patches_that_do_not_show(tree: &Tree<'_>) -> HashSet<Uuid> {
    let visible = tree.ids().filter(|id| tree[*id].is_visible);
    let writes = visible.flat_map(|id| tree[id].writes().iter().map(move |write| (id, write)));
    let unseen = writes.filter(|(id, write)| write.has_failed() && !is_shown(tree, *id, write));
    unseen.filter_map(|(_, write)| write.patches.last().copied()).collect()
}

fn shows_all_of(tree: &Tree<'_>, write: &Write) -> bool {
    let is_of_patch = |other: &&Write| other.patches.last() == write.patches.last();
    tree.ids()
        .filter(|id| tree[*id].is_visible)
        .all(|id| tree[id].writes().iter().filter(is_of_patch).all(|write| is_shown(tree, id, write)))
}

/// A place in the field's writes. One that is open lands last, as it is the likelier writer.
fn next_to_land(
    tree: &Tree<'_>,
    id: SiteId,
    unseen_failures: &HashSet<Uuid>,
    is_later: &dyn Fn(&Write) -> bool,
) -> Option<usize> {
    let first = |wanted: &dyn Fn(&Write) -> bool| {
        tree[id].writes().iter().position(|write| wanted(write) && is_later(write) && is_shown(tree, id, write))
    };
    let shows_whole = |write: &Write| write.patches.last().is_some_and(|patch| !unseen_failures.contains(patch));
    first(&|write| write.has_failed() && shows_whole(write)).or_else(|| first(&Write::is_open))
}

fn is_shown(tree: &Tree<'_>, id: SiteId, write: &Write) -> bool {
    let site = &tree[id];
    // A removed `writeOnly` value looks the same as one that was never shown.
    let is_visible = site.is_visible || write.value.is_some() || write.before.is_some();
    // So does a value that equals its `missingMeans`, while it is still there.
    let is_still_there = write.value.is_none() && !site.is_gone() && tree.shows(id, write.before.as_ref());
    tree.exists()
        && is_visible
        && !is_still_there
        && site.queued_value().is_none()
        && tree.shows(id, write.value.as_ref())
}

/// What is remembered of the target's answer to a write holds only while live still shows it.
fn forget_what_no_longer_shows(tree: &mut Tree<'_>, id: SiteId) {
    let remembers = |field: &&Arc<Field>| {
        !field.writes.is_empty()
            || !field.removals.is_empty()
            || field.entries.iter().any(|entry| entry.footprint.rewrite.is_some())
    };
    let Some(field) = tree[id].field.as_ref().filter(|field| tree[id].is_visible && remembers(field)).cloned() else {
        return;
    };
    for (at, entry) in field.entries.iter().enumerate() {
        if entry.footprint.rewrite.as_ref().is_some_and(|rewrite| !tree.shows(id, rewrite.form.as_ref())) {
            tree.field_mut(id).entries[at].footprint.rewrite = None;
        }
    }
    for (at, removal) in field.removals.iter().enumerate() {
        if removal.remains().is_some_and(|remains| !tree.shows(id, Some(remains))) {
            tree.field_mut(id).removals[at].aftermath = Aftermath::Gone;
        }
    }
    // A stale read that comes later may miss this change too, and not only the write before it.
    let latest = field.writes.iter().rfind(|write| write.lags_until(tree.now()).is_some());
    if latest.is_some_and(|write| !tree.shows(id, write.value.as_ref()) && tree[id].queued_value().is_none()) {
        tree.field_mut(id).latest_landed_mut().into_iter().for_each(|write| write.is_contradicted = true);
    }
}

fn notice_outside_change(tree: &mut Tree<'_>, id: SiteId) -> Option<(Text, Change)> {
    let field = tree[id].field.as_deref().filter(|_| tree[id].is_visible)?;
    let is_queued = tree.has_queued(id, field.seen.as_ref());
    let is_order = matches!(field.seen, Some(FieldValue::Order(_)));
    if !field.is_declared() || is_queued || tree.shows(id, field.seen.as_ref()) || (is_order && tree[id].live.is_none())
    {
        return None;
    }
    let (seen, writer) = (tree.observe(id), outside_writer(tree, id));
    if seen == field.seen {
        return None;
    }
    let change = Change {
        before: field.seen.as_ref().map(FieldValue::shown),
        after: seen.as_ref().map(FieldValue::shown),
        ..Change::at(&field.path)
    };
    let now = tree.now();
    let field = tree.field_mut(id);
    field.seen = seen;
    field.note_write(&writer, &Text::default(), Some(now));
    Some((writer, change))
}
