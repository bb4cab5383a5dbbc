//! What all Kubernetes objects have in common.

use crate::document::{Path, Segment, Value};

/// The text at some keys with dots between them, or nothing.
pub fn text_at<'v>(object: &'v Value, keys: &str) -> &'v str {
    keys.split('.').try_fold(object, Value::get).and_then(Value::as_str).unwrap_or_default()
}

pub fn annotation<'v>(object: &'v Value, name: &str) -> Option<&'v str> {
    object.get("metadata")?.get("annotations")?.get(name)?.as_str()
}

pub fn path(keys: &[&str]) -> Path {
    keys.iter().map(|key| Segment::Key((*key).into())).collect()
}

/// Its name at the broker.
pub fn resource_name(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or(name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

/// Takes out what is never recorded or shown. kubectl's annotation is a copy of the whole manifest, secrets included.
pub fn strip(object: &mut Value) {
    object.take(&path(&["status"]));
    object.take(&path(&["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"]));
}
