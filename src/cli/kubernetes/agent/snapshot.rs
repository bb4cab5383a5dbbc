//! One object at one version, and who brought it there.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use kube::api::{ApiResource, ObjectMeta};
use serde::Deserialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::cli::kubernetes::object::{path, strip, text_at};
use crate::document::json::{self, JsonError};
use crate::document::{Value, check_name};

/// An object that is not parsed yet, so that an odd one cannot fail the list that it is in.
#[derive(Clone)]
pub struct Unparsed {
    pub metadata: ObjectMeta,
    text: Box<RawValue>,
}

impl std::fmt::Debug for Unparsed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.metadata.name.fmt(f)
    }
}

impl<'de> Deserialize<'de> for Unparsed {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize, Default)]
        struct Head {
            metadata: Names,
        }
        #[derive(Deserialize, Default)]
        #[serde(rename_all = "camelCase")]
        struct Names {
            name: Option<String>,
            namespace: Option<String>,
            uid: Option<String>,
            resource_version: Option<String>,
        }
        let text = Box::<RawValue>::deserialize(deserializer)?;
        let Names { name, namespace, uid, resource_version } =
            serde_json::from_str::<Head>(text.get()).unwrap_or_default().metadata;
        Ok(Self { metadata: ObjectMeta { name, namespace, uid, resource_version, ..ObjectMeta::default() }, text })
    }
}

impl kube::Resource for Unparsed {
    type DynamicType = ApiResource;
    type Scope = kube::core::DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

/// Kept as text, which takes a fraction of the memory.
#[derive(Clone)]
pub struct Snapshot {
    /// What can be recorded of the object.
    pub text: Arc<str>,
    /// Equal for two snapshots that differ only in the server's bookkeeping.
    pub digest: [u8; 16],
}

impl Snapshot {
    pub fn of(object: &Unparsed) -> Result<Self, JsonError> {
        let mut document = json::parse_document(object.text.get())?;
        strip(&mut document);
        // The items of a list come without the first two, and a watch has them.
        for keys in [&["apiVersion"][..], &["kind"], &["metadata", "resourceVersion"], &["metadata", "generation"]] {
            document.take(&path(keys));
        }
        let text = document.to_string().into();
        document.take(&path(&["metadata", "managedFields"]));
        let digest = Sha256::digest(document.to_string());
        Ok(Self { text, digest: std::array::from_fn(|at| digest[at]) })
    }

    /// For a policy that would take `managedFields` for a field.
    pub fn without_managed_fields(&self) -> String {
        let mut document = json::parse_value(&self.text).unwrap_or_default();
        document.take(&path(&["metadata", "managedFields"]));
        document.to_string()
    }

    /// Who made the one write that led here from `before`: the only manager whose entry is newer or has gained a field.
    /// One that only removes a field leaves no trace.
    pub fn writer_since(&self, before: &Self) -> String {
        let [before, after] = [before, self].map(|snapshot| {
            let document = json::parse_value(&snapshot.text).unwrap_or_default();
            document.at(&path(&["metadata", "managedFields"])).and_then(Value::as_list).unwrap_or_default().to_vec()
        });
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
        let mut names = BTreeSet::from_iter(names).into_iter();
        names.next().filter(|name| names.next().is_none() && check_name(name).is_ok()).unwrap_or_default().to_owned()
    }
}

fn has_all(fields: Option<&Value>, part: Option<&Value>) -> bool {
    let mut wanted = part.and_then(Value::as_object).into_iter().flat_map(|part| part.iter());
    fields.is_some() && wanted.all(|(name, inner)| has_all(fields.and_then(|fields| fields.get(name)), Some(inner)))
}
