//! One object at one version, and who brought it there.

use std::borrow::Cow;
use std::sync::Arc;

use kube::api::{ApiResource, ObjectMeta};
use serde::Deserialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::cluster::metadata::{strip, writer_between};
use crate::object::path;
use fieldwarden_core::document::Value;
use fieldwarden_core::document::json::{self, JsonError};

/// An object that is not parsed yet, so that an odd one cannot fail the list that it is in.
#[derive(Clone)]
pub struct Unparsed {
    pub metadata: ObjectMeta,
    text: Box<RawValue>,
}

impl Unparsed {
    pub fn parse(&self) -> Result<Value, JsonError> {
        json::parse_document(self.text.get())
    }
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
        let mut document = object.parse()?;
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

    /// A policy that does not read `managedFields` would take it for a field.
    pub fn for_policy(&self, keeps_managed_fields: bool) -> String {
        if keeps_managed_fields {
            return self.text.to_string();
        }
        let mut document = json::parse_value(&self.text).unwrap_or_default();
        document.take(&path(&["metadata", "managedFields"]));
        document.to_string()
    }

    pub fn writer_since(&self, before: Option<&Self>) -> String {
        let [before, after] =
            [before, Some(self)].map(|snapshot| json::parse_value(&snapshot?.text).ok()).map(Option::unwrap_or_default);
        writer_between(&before, &after)
    }
}
