//! Learns the name of an outside writer from Kubernetes' `metadata.managedFields`.

use chrono::DateTime;

use super::{ROOT, SiteId, Tree};
use crate::document::{Segment, Text, Value, check_name};
use crate::engine::model::Time;

/// Each is searched for every field, so beyond this no writer is named.
/// Limit (documents): Entries of `metadata.managedFields`: {}. The call succeeds, but the broker names no writer from
/// them.
const MOST_ENTRIES: usize = 256;

/// The manager of the latest entry that lists the field at `id`, or nothing.
pub fn outside_writer(tree: &Tree<'_>, id: SiteId) -> Text {
    attributed(tree, id).into_iter().max_by_key(|entry| time_of(entry)).map(manager_of).unwrap_or_default()
}

/// The manager that lists the field at `id`, if no other does. A write that changes a value takes it from all others.
pub fn sole_writer(tree: &Tree<'_>, id: SiteId) -> Text {
    let mut managers = attributed(tree, id).into_iter().map(manager_of);
    managers.next().filter(|first| managers.all(|other| other == *first)).unwrap_or_default()
}

/// Whether `manager` declares the field at `id`, if it uses server-side apply.
pub fn is_applied_by(tree: &Tree<'_>, id: SiteId, manager: &str) -> Option<bool> {
    let is_own = |entry: &&Value| manager_of(entry) == manager && entry.get("operation") == Some(&"Apply".into());
    let entry = all_entries(tree).iter().find(is_own)?;
    tree.policy.reads_managed_fields.then(|| !entries_of(tree, std::slice::from_ref(entry), id).is_empty())
}

/// Whether live has a value at `id` that none of its entries lists. In a write, that is a default or what a webhook has added.
pub fn is_unlisted(tree: &Tree<'_>, id: SiteId) -> bool {
    tree.policy.reads_managed_fields
        && tree[id].live.is_some()
        && !all_entries(tree).is_empty()
        && attributed(tree, id).is_empty()
}

/// Whether live's value at `id` came through the `scale` subresource, which leaves no entry for a count of zero.
pub fn is_scaled(tree: &Tree<'_>, id: SiteId) -> bool {
    let (Some(&Value::Int(count)), true) = (tree[id].live, tree.policy.reads_managed_fields) else { return false };
    let is_scale = |entry: &&Value| entry.get("subresource") == Some(&"scale".into());
    let entries = attributed(tree, id);
    if entries.is_empty() { count == 0 } else { entries.iter().all(is_scale) }
}

pub fn time_of(entry: &Value) -> Option<Time> {
    Some(DateTime::parse_from_rfc3339(entry.get("time")?.as_str()?).ok()?.to_utc())
}

pub fn manager_of(entry: &Value) -> Text {
    entry.get("manager").and_then(Value::as_str).filter(|name| check_name(name).is_ok()).unwrap_or_default().into()
}

pub fn all_entries<'a>(tree: &Tree<'a>) -> &'a [Value] {
    tree.managed_fields.are_read.set(true);
    tree[ROOT].live.and_then(crate::policy::managed_fields).unwrap_or_default()
}

fn attributed<'a>(tree: &Tree<'a>, id: SiteId) -> Vec<&'a Value> {
    if tree.policy.reads_managed_fields { entries_of(tree, all_entries(tree), id) } else { Vec::new() }
}

/// Those of `entries` that list the field at `id`.
pub fn entries_of<'a>(tree: &Tree<'a>, entries: &'a [Value], id: SiteId) -> Vec<&'a Value> {
    let entries = if entries.len() <= MOST_ENTRIES { entries } else { &[] };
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
