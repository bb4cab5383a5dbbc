//! What the server and other tools keep in an object's metadata.

use fieldwarden_core::document::{Value, check_name};

use crate::object::{metadata_list, path, text_at};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn annotation<'v>(object: &'v Value, name: &str) -> Option<&'v str> {
    object.get("metadata")?.get("annotations")?.get(name)?.as_str()
}

/// Takes out what is never recorded or shown. kubectl's annotation is a copy of the whole manifest, secrets included.
pub fn strip(object: &mut Value) {
    object.take(&path(&["status"]));
    object.take(&path(&["metadata", "annotations", LAST_APPLIED]));
}

/// Who made the one write from `before` to `after`: the only manager whose entry is newer or has gained a field.
/// One that only removes a field leaves no trace.
pub fn writer_between(before: &Value, after: &Value) -> String {
    let [before, after] = [before, after].map(|object| metadata_list(object, "managedFields"));
    let is_as_before = |entry: &Value| {
        let is_same = |old: &&Value| {
            ["manager", "operation", "subresource", "time"].iter().all(|key| old.get(key) == entry.get(key))
        };
        before.iter().filter(is_same).any(|old| has_all(old.get("fieldsV1"), entry.get("fieldsV1")))
    };
    // The server makes this entry up when an object is first applied to.
    let names = after
        .iter()
        .filter(|entry| !is_as_before(entry))
        .map(|entry| text_at(entry, "manager"))
        .filter(|name| *name != "before-first-apply");
    let mut names = std::collections::BTreeSet::from_iter(names).into_iter();
    names.next().filter(|name| names.next().is_none() && check_name(name).is_ok()).unwrap_or_default().to_owned()
}

fn has_all(fields: Option<&Value>, part: Option<&Value>) -> bool {
    let mut wanted = part.and_then(Value::as_object).into_iter().flat_map(|part| part.iter());
    fields.is_some() && wanted.all(|(name, inner)| has_all(fields.and_then(|fields| fields.get(name)), Some(inner)))
}
