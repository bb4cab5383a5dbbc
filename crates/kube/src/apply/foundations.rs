//! A namespace or a definition takes all that is in it along, so it goes only if nothing there is needed.

use std::collections::BTreeSet;

use anyhow::Context;
use fieldwarden_core::document::{Value, json};

use super::plan::DEFINITION;
use super::reconcile::Reconciler;
use crate::calls::status;
use crate::cluster::kinds::{self, Kind};
use crate::custody;
use crate::object::{Identity, text_at};
use fieldwarden_client::proto::{ListResourcesRequest, ResourceCondition, ResourceSummary, Selector};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::{ApiResource, DynamicObject};
use kube::{Api, ResourceExt};

/// What a run knows of the objects around a foundation.
pub struct Company<'a> {
    pub reconciler: &'a Reconciler<'a>,
    pub staying: &'a BTreeSet<Identity>,
    /// It may still be listed, in a dry run or while it waits for finalizers.
    pub removed: &'a BTreeSet<Identity>,
}

impl Company<'_> {
    /// An object that would go with `foundation`, and must not.
    pub async fn needing(&self, foundation: &Identity) -> anyhow::Result<Option<Identity>> {
        let found = match foundation.kind.as_str() {
            DEFINITION => self.of_definition(&foundation.name).await,
            _ => self.in_namespace(&foundation.name).await,
        };
        found.with_context(|| format!("{foundation} stays, as it is not known what it would take along"))
    }

    async fn of_definition(&self, name: &str) -> anyhow::Result<Option<Identity>> {
        let cluster = &self.reconciler.cluster;
        let Some(definition) = kinds::definition(cluster, name).await? else { return Ok(None) };
        let defined = Kind::defined_by(&definition).context("it serves no version")?;
        if let Some(own) = self.staying.iter().find(|object| object.kind == defined.name) {
            return Ok(Some(own.clone()));
        }
        let resource = defined.preferred();
        let path = format!("/apis/{}/{}?limit={}", resource.api_version, resource.plural, self.removed.len() + 1);
        let listed = json::parse_value(&cluster.get_path(&path).await?)?;
        let identity = |item: &Value| Identity {
            kind: defined.name.clone(),
            namespace: defined.is_namespaced.then(|| text_at(item, "metadata.namespace").to_owned()),
            name: text_at(item, "metadata.name").to_owned(),
        };
        let items = listed.get("items").and_then(Value::as_list).unwrap_or_default();
        Ok(items.iter().map(identity).find(|object| !self.removed.contains(object)))
    }

    async fn in_namespace(&self, name: &str) -> anyhow::Result<Option<Identity>> {
        let Reconciler { cluster, remote, scope, options, .. } = self.reconciler;
        if let Some(own) = self.staying.iter().find(|object| object.namespace.as_deref() == Some(name)) {
            return Ok(Some(own.clone()));
        }
        let selector = Selector { name: format!("{name}/*"), scope: Some(scope.clone()), ..Selector::default() };
        let request = ListResourcesRequest { selector: Some(selector), ..ListResourcesRequest::default() };
        // An earlier run has deleted it, and it waits for its finalizers.
        let is_going = |found: &ResourceSummary| {
            found.managers == [options.manager.as_str()] && found.conditions().eq([ResourceCondition::InFlight])
        };
        let listed = remote.list_resources(request, usize::MAX).await?.resources.into_iter();
        let claimed =
            listed.filter(|found| !found.managers.is_empty() && !is_going(found)).filter_map(|found| found.resource);
        if let Some(claimed) = claimed.map(Identity::from).find(|object| !self.removed.contains(object)) {
            return Ok(Some(claimed));
        }
        match custody::occupant(&cluster.client, name, |object| self.removed.contains(object)).await? {
            None => self.kept_in(name).await,
            occupant => Ok(occupant),
        }
    }

    /// A Secret or ConfigMap that Helm has been told to keep, as far as this user may list them.
    async fn kept_in(&self, namespace: &str) -> anyhow::Result<Option<Identity>> {
        for resource in [ApiResource::erase::<Secret>(&()), ApiResource::erase::<ConfigMap>(&())] {
            let api =
                Api::<DynamicObject>::namespaced_with(self.reconciler.cluster.client.clone(), namespace, &resource);
            let listed = match api.list_metadata(&Default::default()).await {
                Err(error) if status(&error).is_some_and(|status| status.code == 403) => continue,
                listed => listed?,
            };
            if let Some(kept) = listed.iter().find(|object| {
                object.annotations().get("helm.sh/resource-policy").is_some_and(|policy| policy == "keep")
            }) {
                return Ok(Some(Identity {
                    kind: format!("core.{}", resource.kind),
                    namespace: Some(namespace.to_owned()),
                    name: kept.name_any(),
                }));
            }
        }
        Ok(None)
    }
}
