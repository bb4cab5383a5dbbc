//! How an object is named and read.

use fieldwarden_client::proto::ResourceRef;
use fieldwarden_core::document::{Path, Segment, Value, escape};

/// An object's kind, namespace and name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

impl Identity {
    pub fn resource_name(&self) -> String {
        resource_name(self.namespace.as_deref(), &self.name)
    }
}

impl From<ResourceRef> for Identity {
    fn from(ResourceRef { kind, name, .. }: ResourceRef) -> Self {
        match name.split_once('/') {
            Some((namespace, name)) => Self { kind, namespace: Some(namespace.to_owned()), name: name.to_owned() },
            None => Self { kind, namespace: None, name },
        }
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind, escape(&self.resource_name()))
    }
}

pub fn kind_name(group: &str, kind: &str) -> String {
    format!("{}.{kind}", if group.is_empty() { "core" } else { group })
}

/// The text at some keys with dots between them, or nothing.
pub fn text_at<'v>(object: &'v Value, keys: &str) -> &'v str {
    keys.split('.').try_fold(object, Value::get).and_then(Value::as_str).unwrap_or_default()
}

pub fn path(keys: &[&str]) -> Path {
    keys.iter().map(|key| Segment::Key((*key).into())).collect()
}

/// Its name at the broker.
pub fn resource_name(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or(name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

/// As a proposal or a review passes them to the policy.
pub fn annotations(object: &Value) -> impl Iterator<Item = (String, String)> {
    let all = object.get("metadata").and_then(|metadata| metadata.get("annotations")?.as_object());
    all.into_iter()
        .flat_map(|all| all.iter())
        .filter_map(|(name, value)| Some((name.to_string(), value.as_str()?.to_owned())))
}

pub fn metadata_list<'v>(object: &'v Value, key: &str) -> &'v [Value] {
    object.at(&path(&["metadata", key])).and_then(Value::as_list).unwrap_or_default()
}

/// The read that the broker has called outdated, by which a later one can show that the cluster was restored.
pub struct Outdated {
    uid: String,
    known_version: i64,
}

impl Outdated {
    pub fn of(uid: &str, known_version: i64) -> Option<Self> {
        (known_version != 0).then(|| Self { uid: uid.to_owned(), known_version })
    }

    /// `live` must be from an uncached read that began after the broker's answer.
    pub fn is_repeated_by(&self, live: &Value) -> bool {
        let version = text_at(live, "metadata.resourceVersion").parse::<i64>();
        text_at(live, "metadata.uid") == self.uid && version.is_ok_and(|version| version < self.known_version)
    }
}
