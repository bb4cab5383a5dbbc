//! Learns the name of an outside writer from Kubernetes' `metadata.managedFields`.

use chrono::DateTime;

use super::tree::{ROOT, SiteId, Tree};
use crate::document::{Segment, Selector, Text, Value, check_name, json};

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
    let entries = live.and_then(|live| live.get("metadata")?.get("managedFields")?.as_list()).unwrap_or_default();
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
    let names_item = |name: &str| match (name.split_once(':'), site.live) {
        (Some(("i", index)), Some(_)) => index.parse() == Ok(site.live_index),
        (Some(("v", value)), Some(item)) => {
            json::parse_value(value).is_ok_and(|value| Selector::Value(value).selects(item))
        }
        (Some(("k", keys)), Some(item)) => json::parse_value(keys).is_ok_and(|keys| {
            keys.as_object().is_some_and(|keys| {
                Selector::Keys(keys.iter().map(|(k, v)| (k.clone(), v.clone())).collect()).selects(item)
            })
        }),
        _ => false,
    };
    let inner = match &site.segment {
        Segment::Key(key) => fields.get(&format!("f:{key}")),
        Segment::Index(_) | Segment::Item { .. } => fields
            .as_object()
            .and_then(|object| object.iter().find(|(name, _)| names_item(name)))
            .map(|(_, inner)| inner),
    };
    // What Kubernetes holds as one value is listed with nothing inside.
    let inner = inner?;
    Some(1 + if inner.is_empty_container() && site.live.is_some() { 0 } else { depth(tree, inner, rest)? })
}
