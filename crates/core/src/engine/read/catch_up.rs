//! Learns from `live` which writes have landed, and what others have changed.

use std::collections::BTreeMap;

use super::attribution::outside_writer;
use super::landing::land;
use super::tree::{InFlight, ROOT, SiteId, Tree};
use crate::document::Text;
use crate::engine::model::{Change, Entry, Event, EventKind, FieldValue, Head, Stage, Write, name_changes};

pub fn catch_up(tree: &mut Tree<'_>, head: &mut Head) -> Vec<Event> {
    let mut landed = BTreeMap::<_, Vec<Change>>::new();
    let mut outside = BTreeMap::<Text, Vec<Change>>::new();
    // Below a change or a write in flight, differences say nothing new.
    let (mut is_explained, mut is_awaited) = (vec![false; tree.len()], vec![false; tree.len()]);
    let has_vanished = !tree.exists() && tree.ids().any(|id| was_seen(tree, id));
    is_explained[ROOT] = !tree.exists();

    for id in tree.ids() {
        let parent = tree[id].parent;
        (is_explained[id], is_awaited[id]) = (is_explained[parent], is_awaited[parent]);
        if tree[id].field.is_none() {
            continue;
        }
        tree[id].in_flight = stale_read(tree, id);
        if tree[id].in_flight.is_none() {
            while let Some(at) = tree[id].writes().iter().position(|write| has_landed(tree, id, write)) {
                let write = tree.field_mut(id).writes.remove(at);
                let key = (write.manager.clone(), write.patches.last().copied());
                let form = write.value.clone();
                landed.entry(key).or_default().push(land(tree, head, id, write, form));
            }
            tree[id].in_flight = awaited_write(tree, id);
        }
        is_awaited[id] |= tree[id].in_flight.as_ref().is_some_and(|write| write.is_stale_read);
        if !is_awaited[id]
            && let Some((writer, change)) = notice_outside_change(tree, id)
        {
            if !is_explained[id] {
                outside.entry(writer).or_default().push(change);
            }
            is_explained[id] |= tree[id].is_unit;
        }
    }
    if has_vanished && !is_awaited[ROOT] {
        outside.insert(Text::default(), vec![Change { before: Some(FieldValue::Exists.shown()), ..Change::default() }]);
    }

    let landed = landed.into_iter().map(|((manager, decision_id), changes)| {
        let summary = format!("a read showed the write to {}", name_changes(&changes));
        Event { decision_id, ..Event::new(EventKind::Landed, &manager, summary, changes) }
    });
    let outside = outside.into_iter().map(|(writer, changes)| {
        let who = if writer.is_empty() { "someone who does not call the broker" } else { &writer };
        let did = if tree.exists() { "changed" } else { "deleted" };
        Event::new(EventKind::OutsideChange, &writer, format!("{who} {did} {}", name_changes(&changes)), changes)
    });
    landed.chain(outside).collect()
}

fn was_seen(tree: &Tree<'_>, id: SiteId) -> bool {
    tree[id].field.as_ref().is_some_and(|field| field.is_declared() && field.seen.is_some() && tree[id].is_visible)
}

fn has_landed(tree: &Tree<'_>, id: SiteId, write: &Write) -> bool {
    let site = &tree[id];
    // A removed `writeOnly` value looks the same as one that was never shown.
    let is_visible = site.is_visible || write.value.is_some() || write.before.is_some();
    // So does a value that equals its `missingMeans`, while it is still there.
    let is_still_there = write.value.is_none() && site.live.is_some() && tree.shows(id, write.before.as_ref());
    write.is_open()
        && tree.exists()
        && is_visible
        && !is_still_there
        && site.queued_value().is_none()
        && tree.shows(id, write.value.as_ref())
}

/// The latest write, if this read shows the value from before one that landed a moment ago.
fn stale_read(tree: &Tree<'_>, id: SiteId) -> Option<InFlight> {
    let recent = |write: &'_ Write| match write.stage {
        Stage::Landed { until } if tree.now() < until => Some(until),
        Stage::Unconfirmed | Stage::Accepted { .. } | Stage::Presumed { .. } | Stage::Landed { .. } => None,
    };
    let (latest, until) = tree[id].writes().iter().rev().find_map(|write| Some((write, recent(write)?)))?;
    let shows_earlier =
        tree[id].writes().iter().any(|write| recent(write).is_some() && tree.shows(id, write.before.as_ref()));
    let could_be_old = id == ROOT || tree.exists() || tree[ROOT].in_flight.is_some();
    // If a later write puts the old value back, the read may as well be fresh. That is where the field is heading either way.
    let back = tree[id].writes().iter().rev().find(|write| write.is_open() && tree.shows(id, write.value.as_ref()));
    let Write { manager, value, .. } = back.unwrap_or(latest);
    (could_be_old && shows_earlier && !tree.shows(id, latest.value.as_ref())).then(|| InFlight {
        manager: manager.clone(),
        value: value.clone(),
        until,
        is_stale_read: true,
    })
}

fn awaited_write(tree: &Tree<'_>, id: SiteId) -> Option<InFlight> {
    let (write, until) =
        tree[id].writes().iter().rev().find_map(|write| Some((write, write.awaited_until(tree.now())?)))?;
    Some(InFlight { manager: write.manager.clone(), value: write.value.clone(), until, is_stale_read: false })
}

fn notice_outside_change(tree: &mut Tree<'_>, id: SiteId) -> Option<(Text, Change)> {
    let field = tree[id].field.clone().filter(|_| tree[id].is_visible)?;
    let is_outdated =
        |entry: &Entry| entry.footprint.rewrite.as_ref().is_some_and(|rewrite| !tree.shows(id, rewrite.form.as_ref()));
    for entry in field.entries.iter().filter(|entry| is_outdated(entry)).collect::<Vec<_>>() {
        tree.field_mut(id).entry_mut(&entry.manager)?.footprint.rewrite = None;
    }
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
    let field = tree.field_mut(id);
    (field.seen, field.writer) = (seen, writer.clone());
    Some((writer, change))
}
