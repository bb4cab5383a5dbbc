//! Learns the name of an outside writer from Kubernetes' `metadata.managedFields`.

use chrono::DateTime;

use super::tree::{ROOT, SiteId, Tree};
use crate::document::{Segment, Text, Value, check_name};

/// Each is searched for every field, so beyond this no writer is named.
const MOST_ENTRIES: usize = 256;

/// The manager of the latest entry that lists the field at `id`, or nothing.
pub fn outside_writer(tree: &Tree<'_>, id: SiteId) -> Text {
    let time = |entry: &&Value| {
        entry.get("time").and_then(Value::as_str).and_then(|time| DateTime::parse_from_rfc3339(time).ok())
    };
    entries_of(tree, id).into_iter().max_by_key(time).map(manager).unwrap_or_default()
}

/// The manager that lists the field at `id`, if no other does. A write that changes a value takes it from all others.
pub fn sole_writer(tree: &Tree<'_>, id: SiteId) -> Text {
    let mut managers = entries_of(tree, id).into_iter().map(manager);
    managers.next().filter(|first| managers.all(|other| other == *first)).unwrap_or_default()
}

fn manager(entry: &Value) -> Text {
    entry.get("manager").and_then(Value::as_str).filter(|name| check_name(name).is_ok()).unwrap_or_default().into()
}

fn entries_of<'a>(tree: &Tree<'a>, id: SiteId) -> Vec<&'a Value> {
    let live = tree[ROOT].live.filter(|_| tree.policy.reads_managed_fields);
    let entries = live.and_then(|live| live.get("metadata")?.get("managedFields")?.as_list());
    let entries = entries.filter(|entries| entries.len() <= MOST_ENTRIES).unwrap_or_default();
    tree.managed_fields.are_read.set(true);
    let mut way: Vec<_> = tree.upwards(id).filter(|id| *id != ROOT).collect();
    way.reverse();
    let depths =
        Vec::from_iter(entries.iter().filter_map(|entry| Some((entry, depth(tree, entry.get("fieldsV1")?, &way)?))));
    // A manager that made a map and has lost all its members lists it just like one value.
    let deepest = depths.iter().map(|(_, depth)| *depth).max();
    depths.into_iter().filter(|(_, depth)| Some(*depth) == deepest).map(|(entry, _)| entry).collect()
}

/// How many steps of `way` lead to what `fields` lists, if that is its end or a value around it.
fn depth(tree: &Tree<'_>, fields: &Value, way: &[SiteId]) -> Option<usize> {
    let Some((&id, rest)) = way.split_first() else { return Some(0) };
    let site = &tree[id];
    let inner = match &site.segment {
        Segment::Key(key) => fields.get(&format!("f:{key}")),
        Segment::Index(_) | Segment::Item { .. } => tree.managed_fields.of_item(fields, site.live_index, site.live?),
    };
    // What Kubernetes holds as one value is listed with nothing inside.
    let inner = inner?;
    Some(1 + if inner.is_empty_container() && site.live.is_some() { 0 } else { depth(tree, inner, rest)? })
}
