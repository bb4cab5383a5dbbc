//! Finds where in the cluster an object belongs.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use fieldwarden_core::document::Value;
use kube::api::{ApiResource, GroupVersionKind};
use kube::discovery::{self, Scope, pinned_kind};
use kube::error::DiscoveryError;

use super::Error;
use crate::calls::Place;
use crate::object::{Identity, kind_name, metadata_list, path, text_at};

pub struct Located {
    pub identity: Identity,
    pub object: Value,
    resource: ApiResource,
}

impl Located {
    pub fn place(&self) -> Place<'_> {
        Place { resource: &self.resource, namespace: self.identity.namespace.as_deref(), name: &self.identity.name }
    }

    /// Whether `object` has an owner reference to this.
    pub fn owns(&self, object: &Value) -> bool {
        self.reference_in(object).is_some()
    }

    pub fn controls(&self, object: &Value) -> bool {
        self.reference_in(object).is_some_and(|reference| reference.get("controller") == Some(&Value::Bool(true)))
    }

    fn reference_in<'o>(&self, object: &'o Value) -> Option<&'o Value> {
        let uid = text_at(&self.object, "metadata.uid");
        metadata_list(object, "ownerReferences").iter().find(|reference| text_at(reference, "uid") == uid)
    }
}

/// What the cluster has said of each kind, and whether it is namespaced.
#[derive(Default)]
pub struct Kinds(Mutex<HashMap<GroupVersionKind, (ApiResource, bool)>>);

impl Kinds {
    /// `owner` is given with a desired object.
    pub async fn locate(
        &self,
        cluster: &kube::Client,
        mut object: Value,
        owner: Option<&Located>,
    ) -> Result<Located, Error> {
        if owner.is_some() {
            object.take(&path(&["status"]));
        }
        let [api_version, kind, name, namespace] =
            ["apiVersion", "kind", "metadata.name", "metadata.namespace"].map(|keys| text_at(&object, keys));
        if [api_version, kind, name].contains(&"") {
            return Err(Error::Object("an object needs its apiVersion, kind and metadata.name".to_owned()));
        }
        if name.contains(['/', '%']) || name.trim_matches('.').is_empty() {
            return Err(Error::Object("a name cannot have / or %, or only dots".to_owned()));
        }
        if owner.is_some() && !text_at(&object, "metadata.resourceVersion").is_empty() {
            let problem = "was read from the cluster, and would claim every field; pass only what you want";
            return Err(Error::Object(format!("the desired {kind} {name} {problem}")));
        }
        let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
        let (resource, is_namespaced) = self.find(cluster, GroupVersionKind::gvk(group, version, kind)).await?;
        let given = Some(namespace.to_owned()).filter(|namespace| !namespace.is_empty());
        let namespace = given.or_else(|| owner?.identity.namespace.clone()).filter(|_| is_namespaced);
        if is_namespaced && namespace.is_none() {
            return Err(Error::Object(format!("the {kind} {name} needs a namespace")));
        }
        let is_elsewhere =
            |owner: &Located| owner.identity.namespace.is_some() && owner.identity.namespace != namespace;
        if is_namespaced && owner.is_some_and(|owner| is_elsewhere(owner) && owner.owns(&object)) {
            let problem = "its owner reference leads to another namespace, so Kubernetes would delete it at once";
            return Err(Error::Object(problem.to_owned()));
        }
        let identity = Identity { kind: kind_name(group, kind), namespace, name: name.to_owned() };
        Ok(Located { identity, object, resource })
    }

    /// For an object of which only the broker's names are known.
    pub async fn locate_known(&self, cluster: &kube::Client, identity: Identity) -> Result<Located, Error> {
        let (group, kind) = identity.kind.rsplit_once('.').unwrap_or_default();
        let group = discovery::group(cluster, if group == "core" { "" } else { group }).await?;
        let found = group.resources_by_stability().into_iter().find(|(resource, _)| resource.kind == kind);
        let (resource, _) =
            found.ok_or_else(|| kube::Error::Discovery(DiscoveryError::MissingKind(identity.kind.clone())))?;
        Ok(Located { identity, object: Value::empty_object(), resource })
    }

    async fn find(&self, cluster: &kube::Client, kind: GroupVersionKind) -> kube::Result<(ApiResource, bool)> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = known().get(&kind) {
            return Ok(found.clone());
        }
        let (resource, abilities) = pinned_kind(cluster, &kind).await.map_err(|error| match error {
            kube::Error::Api(status) if status.code == 404 => {
                kube::Error::Discovery(DiscoveryError::MissingKind(kind.kind.clone()))
            }
            other => other,
        })?;
        Ok(known().entry(kind).or_insert((resource, abilities.scope == Scope::Namespaced)).clone())
    }
}
