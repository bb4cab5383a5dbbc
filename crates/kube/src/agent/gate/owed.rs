//! An applier removes only what it has on record as its own. So a removal that a hold keeps back must stay on that
//! record, or it would never be sent again.

use fieldwarden_core::document::{Path, Value};

use super::last_applied::{manifest, restored};
use super::review::MANAGED_FIELDS;
use crate::cluster::metadata::LAST_APPLIED;
use crate::object::{metadata_list, path, text_at};

/// `kept` is the object as it will be stored, and `held` the places where it has `old`'s value.
pub fn keep_on_record(kept: &mut Value, old: &Value, writer: &str, held: &[Path]) {
    if !held.is_empty() {
        for_server_side_apply(kept, old, writer);
        for_client_side_apply(kept, old, held);
    }
}

/// To list a field that has gone does no harm, and the first apply after the hold takes it off.
fn for_server_side_apply(kept: &mut Value, old: &Value, writer: &str) {
    let is_own =
        |entry: &Value| ["manager", "operation", "subresource"].map(|key| text_at(entry, key)) == [writer, "Apply", ""];
    let Some(earlier) = metadata_list(old, "managedFields").iter().find(|entry| is_own(entry)) else { return };
    let mut entries = metadata_list(kept, "managedFields").to_vec();
    match entries.iter_mut().find(|entry| is_own(entry)) {
        Some(entry) => {
            let fields = [&*entry, earlier].map(|entry| entry.get("fieldsV1").cloned().unwrap_or_default());
            set(entry, &["fieldsV1"], union(&fields[0], &fields[1]));
        }
        None => entries.push(earlier.clone()),
    }
    set(kept, MANAGED_FIELDS, Value::list(entries));
}

fn union(one: &Value, other: &Value) -> Value {
    let Some(mut members) = one.as_object().cloned() else { return other.clone() };
    for (name, inner) in other.as_object().into_iter().flat_map(|other| other.iter()) {
        let both = members.get(name).map_or_else(|| inner.clone(), |own| union(own, inner));
        members.insert(name.clone(), both);
    }
    Value::Object(members)
}

/// What was kept out must leave the record too, or the next patch would edit what is not there.
fn for_client_side_apply(kept: &mut Value, old: &Value, held: &[Path]) {
    let (Some(earlier), Some(sent)) = (manifest(old), manifest(kept)) else { return };
    let owed =
        held.iter().try_fold(sent.clone(), |owed, place| restored([Some(&earlier), Some(&owed)], place.segments()));
    if let Some(owed) = owed.filter(|owed| *owed != sent) {
        set(kept, &["metadata", "annotations", LAST_APPLIED], owed.to_string().as_str().into());
    }
}

fn set(object: &mut Value, keys: &[&str], value: Value) {
    // The way is only of keys, so there is always a place.
    let _ = object.set(&path(keys), value);
}
