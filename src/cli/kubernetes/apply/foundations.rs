//! A namespace or a definition takes all that is in it along, so it goes only if nothing there is needed.

use std::collections::BTreeSet;

use super::plan::{DEFINITION, Object};
use super::reconcile::Reconciler;
use crate::cli::kubernetes::kinds::{Kind, Kinds};
use crate::cli::kubernetes::object::Identity;
use crate::cli::kubernetes::object::text_at;
use crate::cli::list;
use crate::document::{Value, json};
use crate::proto::{ListResourcesRequest, ResourceCondition, ResourceSummary, Selector};

/// What a run knows of the objects around a foundation.
pub struct Company<'a> {
    pub kinds: &'a Kinds,
    pub staying: &'a BTreeSet<Identity>,
    /// It may still be listed, in a dry run or while it waits for finalizers.
    pub removed: &'a BTreeSet<Identity>,
}

impl Company<'_> {
    /// An object that would go with `foundation`, and must not.
    pub async fn needing(&self, reconciler: &Reconciler<'_>, foundation: &Object) -> anyhow::Result<Option<Identity>> {
        let Identity { kind, name, .. } = &foundation.identity;
        let (own, others) = if kind == DEFINITION {
            let is_defined = |kind: &&Kind| format!("{}.{}", kind.preferred().plural, kind.preferred().group) == *name;
            let Some(defined) = self.kinds.values().filter(|kind| kind.definition.is_none()).find(is_defined) else {
                return Ok(None);
            };
            let resource = defined.preferred();
            let path = format!("/apis/{}/{}?limit={}", resource.api_version, resource.plural, self.removed.len() + 1);
            let listed = json::parse_value(&reconciler.cluster.get_path(&path).await?)?;
            let identity = |item: &Value| Identity {
                kind: defined.name.clone(),
                namespace: defined.is_namespaced.then(|| text_at(item, "metadata.namespace").to_owned()),
                name: text_at(item, "metadata.name").to_owned(),
            };
            let items = listed.get("items").and_then(Value::as_list).unwrap_or_default();
            (self.staying.iter().find(|object| object.kind == defined.name), Vec::from_iter(items.iter().map(identity)))
        } else {
            let scope = Some(reconciler.options.scope.clone());
            let selector = Selector { name: format!("{name}/*"), scope, ..Selector::default() };
            let request = ListResourcesRequest { selector: Some(selector), ..ListResourcesRequest::default() };
            let listed = list::resources(&reconciler.remote, request, usize::MAX).await?.resources;
            // An earlier run has deleted it, and it waits for its finalizers.
            let is_going = |found: &ResourceSummary| {
                found.managers == [reconciler.options.manager.as_str()]
                    && found.conditions().eq([ResourceCondition::InFlight])
            };
            let claimed = listed
                .into_iter()
                .filter(|found| !found.managers.is_empty() && !is_going(found))
                .filter_map(|found| found.resource);
            (
                self.staying.iter().find(|object| object.namespace.as_ref() == Some(name)),
                claimed.map(Identity::from).collect(),
            )
        };
        Ok(own.cloned().or(others.into_iter().find(|object| !self.removed.contains(object))))
    }
}
