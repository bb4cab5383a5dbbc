//! The garbage collector deletes an object along with its owner, so a hold on it has to keep the owner too.

use std::collections::HashMap;

use fieldwarden_core::document::json;

use super::reconcile::Reconciler;
use crate::calls::{Calls, Place};
use crate::cluster::kinds::Kinds;
use crate::object::{Identity, metadata_list, text_at};
use fieldwarden_client::proto::{ListResourcesRequest, ResourceCondition, Selector};

/// For the uid of each owner of a held object, that object. One that this user may not read has no known owner.
pub async fn held_by_owner(reconciler: &Reconciler<'_>, kinds: &Kinds) -> anyhow::Result<HashMap<String, Identity>> {
    let selector = Selector { scope: Some(reconciler.scope.clone()), ..Selector::default() };
    let request = ListResourcesRequest {
        selector: Some(selector),
        condition: ResourceCondition::Held.into(),
        ..Default::default()
    };
    let held = reconciler.remote.list_resources(request, usize::MAX).await?.resources;
    let mut owned = HashMap::new();
    for identity in held.into_iter().filter_map(|found| found.resource).map(Identity::from) {
        let Some(kind) = kinds.get(&identity.kind) else { continue };
        let place =
            Place { resource: kind.preferred(), namespace: identity.namespace.as_deref(), name: &identity.name };
        let Ok(Some(text)) = Calls(&reconciler.cluster.client).read(&place).await else { continue };
        for owner in metadata_list(&json::parse_value(&text)?, "ownerReferences") {
            owned.insert(text_at(owner, "uid").to_owned(), identity.clone());
        }
    }
    Ok(owned)
}
