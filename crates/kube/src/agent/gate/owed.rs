//! An applier removes only what it has on record as its own. So a removal that a hold keeps back must stay on that
//! record, or it would never be sent again.

use fieldwarden_core::document::{Path, Value, json};

use super::review::MANAGED_FIELDS;
use crate::cluster::metadata::{LAST_APPLIED, annotation};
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

fn for_client_side_apply(kept: &mut Value, old: &Value, held: &[Path]) {
    let manifest = |object: &Value| json::parse_document(annotation(object, LAST_APPLIED)?).ok();
    let (Some(earlier), Some(sent)) = (manifest(old), manifest(kept)) else { return };
    let mut owed = sent.clone();
    for place in held.iter().filter(|place| sent.at(place).is_none()) {
        if let Some(value) = earlier.at(place) {
            // Only a place in a positional list can be out of reach, and such a list is sent whole.
            let _ = owed.set(place, value.clone());
        }
    }
    if owed != sent {
        set(kept, &["metadata", "annotations", LAST_APPLIED], owed.to_string().as_str().into());
    }
}

fn set(object: &mut Value, keys: &[&str], value: Value) {
    // The way is only of keys, so there is always a place.
    let _ = object.set(&path(keys), value);
}
