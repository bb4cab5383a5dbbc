//! The kinds that a cluster serves.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use kube::api::{ApiResource, GroupVersionKind};
use kube::discovery::{Discovery, Scope, verbs};

use crate::cluster::Cluster;
pub use crate::object::kind_name;
use crate::object::{path, text_at};
use fieldwarden_core::document::{Path, Value, json, nearest};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::Api;

/// The groups of Kubernetes itself that end in `.k8s.io`. Others that do, such as the Gateway API's, are custom.
const BUILT_IN: [&str; 19] = [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "internal.apiserver",
    "metrics",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
    "storagemigration",
];

pub type Kinds = BTreeMap<String, Kind>;

#[derive(Clone)]
pub struct Kind {
    /// Such as `apps.Deployment`.
    pub name: String,
    /// The preferred one first. There is at least one.
    pub versions: Vec<ApiResource>,
    pub is_namespaced: bool,
    pub can_be_watched: bool,
    /// The definition that is about to make it, if the cluster does not have it yet.
    pub definition: Option<Value>,
}

impl Kind {
    pub fn preferred(&self) -> &ApiResource {
        &self.versions[0]
    }

    pub fn is_custom(&self) -> bool {
        let group = &self.preferred().group;
        group.contains('.') && group.strip_suffix(".k8s.io").is_none_or(|name| !BUILT_IN.contains(&name))
    }

    /// By its full name, or as kubectl would take it.
    pub fn is_called(&self, name: &str) -> bool {
        let ApiResource { kind, plural, group, .. } = self.preferred();
        [&self.name, kind, plural, &format!("{plural}.{group}")].iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// What a CustomResourceDefinition defines.
    pub fn defined_by(definition: &Value) -> Option<Self> {
        let [group, kind, plural] =
            ["spec.group", "spec.names.kind", "spec.names.plural"].map(|path| text_at(definition, path));
        let served = definition
            .get("spec")?
            .get("versions")?
            .as_list()?
            .iter()
            .filter(|version| version.get("served") == Some(&Value::Bool(true)));
        let resource = |version: &Value| {
            ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, text_at(version, "name"), kind), plural)
        };
        let mut versions: Vec<_> = served.map(resource).collect();
        versions.sort_by_cached_key(|resource| Reverse(kube::core::Version::parse(&resource.version).priority()));
        let is_namespaced = text_at(definition, "spec.scope") == "Namespaced";
        (!versions.is_empty()).then(|| Self {
            name: kind_name(group, kind),
            versions,
            is_namespaced,
            can_be_watched: true,
            definition: Some(definition.clone()),
        })
    }
}

pub async fn discover(cluster: &Cluster) -> anyhow::Result<Kinds> {
    let discovery = Discovery::new(cluster.client.clone()).run_aggregated().await;
    let discovery =
        discovery.with_context(|| format!("cannot ask the cluster at {} for its kinds", cluster.address))?;
    let mut kinds = Kinds::new();
    for group in discovery.groups() {
        let preferred = group.preferred_version_or_latest();
        let versions = [preferred].into_iter().chain(group.versions().filter(|version| *version != preferred));
        for (resource, abilities) in versions.flat_map(|version| group.versioned_resources(version)) {
            let name = kind_name(&resource.group, &resource.kind);
            let new = || Kind {
                name: name.clone(),
                versions: Vec::new(),
                is_namespaced: abilities.scope == Scope::Namespaced,
                can_be_watched: abilities.supports_operation(verbs::LIST) && abilities.supports_operation(verbs::WATCH),
                definition: None,
            };
            kinds.entry(name.clone()).or_insert_with(new).versions.push(resource);
        }
    }
    Ok(kinds)
}

/// Discovery also lacks a kind while its definition is not served, or its aggregated API is down.
pub async fn ensure_gone(cluster: &Cluster, name: &str) -> anyhow::Result<()> {
    let (group, kind) = name.rsplit_once('.').unwrap_or_default();
    let definitions =
        Api::<CustomResourceDefinition>::all(cluster.client.clone()).list_metadata(&Default::default()).await?;
    let names = definitions.into_iter().filter_map(|definition| definition.metadata.name);
    for name in names.filter(|name| name.split_once('.').is_some_and(|(_, own)| own == group)) {
        let is_its = definition(cluster, &name).await?.is_some_and(|found| text_at(&found, "spec.names.kind") == kind);
        ensure!(!is_its, "the cluster does not serve its kind just now, but has the definition {name}");
    }
    let services = json::parse_value(&cluster.get_path("/apis/apiregistration.k8s.io/v1/apiservices").await?)?;
    let is_its =
        |service: &&Value| text_at(service, "spec.group") == group && !text_at(service, "spec.service.name").is_empty();
    match services.get("items").and_then(Value::as_list).unwrap_or_default().iter().find(is_its) {
        Some(service) => bail!(
            "the cluster does not serve its kind just now, but has the APIService {}",
            text_at(service, "metadata.name")
        ),
        None => Ok(()),
    }
}

/// By a list, which needs no more permission than a watch does.
pub async fn definition(cluster: &Cluster, name: &str) -> anyhow::Result<Option<Value>> {
    let named = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions?fieldSelector=metadata.name%3D{name}");
    let listed = json::parse_value(&cluster.get_path(&named).await?)?;
    Ok(listed.get("items").and_then(|items| items.as_list()?.first()).cloned())
}

pub fn unknown(kinds: &Kinds, name: &str) -> String {
    let near = nearest(name, kinds.keys().map(String::as_str)).first().map(|near| format!("; did you mean {near}?"));
    format!("the cluster has no kind {name}{}", near.unwrap_or_default())
}

/// The field that a write to `scale` changes. Only its definition says which that is in a custom resource.
pub async fn scaled_field(cluster: &Cluster, kind: &Kind, version: &str) -> Option<Path> {
    if !kind.is_custom() {
        let can_scale =
            ["apps.Deployment", "apps.StatefulSet", "core.ReplicationController"].contains(&kind.name.as_str());
        return can_scale.then(|| path(&["spec", "replicas"]));
    }
    let ApiResource { plural, group, .. } = kind.preferred();
    let definition = definition(cluster, &format!("{plural}.{group}")).await.ok()??;
    let versions = definition.get("spec")?.get("versions")?.as_list()?;
    let keys =
        text_at(versions.iter().find(|own| text_at(own, "name") == version)?, "subresources.scale.specReplicasPath");
    Some(path(&Vec::from_iter(keys.strip_prefix('.')?.split('.'))))
}
