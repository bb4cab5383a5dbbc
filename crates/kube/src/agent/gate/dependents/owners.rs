//! The garbage collector deletes an object along with its owners. The gate refuses that too, but the collector tries
//! again until it finds the gate away. So it is safer to keep the owner, where the gate is shown its deletion.

use fieldwarden_core::document::Value;
use futures_util::{StreamExt, stream};

use super::{Deletion, PATIENCE_WITH_THE_CLUSTER, tell};
use crate::agent::watch::read;
use crate::object::{kind_name, metadata_list, resource_name, text_at};

/// References can form a circle.
const LONGEST_CHAIN: usize = 6;
const READS_AT_ONCE: usize = 16;

impl Deletion<'_> {
    /// What cannot be read in time is left to the refusal of the collector.
    pub(super) async fn to_owner(&self) -> Option<String> {
        let (namespace, deleted) = (&self.request.namespace, self.request.old());
        let prefix = if namespace.is_empty() { String::new() } else { format!("{namespace}/") };
        let holds = self.holds_among(|key| key.name.starts_with(&prefix) && !self.request.orphans());
        let uid = text_at(&deleted, "metadata.uid");
        let checks = Vec::from_iter(holds.into_iter().map(|(key, hold)| async move {
            let object = self.read(&key.kind, &key.name).await?;
            let is_live = text_at(&object, "metadata.deletionTimestamp").is_empty();
            (is_live && self.goes_with(&object, uid, LONGEST_CHAIN).await).then(|| tell((key, hold)))
        }));
        let mut objections = stream::iter(checks).buffered(READS_AT_ONCE).filter_map(std::future::ready);
        let why = tokio::time::timeout(PATIENCE_WITH_THE_CLUSTER, objections.next()).await.ok()??;
        Some(format!("Deleting {} would delete what it owns. {why}", self.request.object_name()))
    }

    /// An object goes once all its owners have.
    async fn goes_with(&self, object: &Value, uid: &str, steps_left: usize) -> bool {
        let owners = metadata_list(object, "ownerReferences");
        for reference in owners.iter().filter(|reference| text_at(reference, "uid") != uid) {
            let Some(steps_left) = steps_left.checked_sub(1) else { return false };
            let Some(owner) = self.owner(object, reference).await else { return false };
            if !Box::pin(self.goes_with(&owner, uid, steps_left)).await {
                return false;
            }
        }
        !owners.is_empty()
    }

    async fn owner(&self, object: &Value, reference: &Value) -> Option<Value> {
        let group = text_at(reference, "apiVersion").split_once('/').map_or("", |(group, _)| group);
        let kind = kind_name(group, text_at(reference, "kind"));
        let namespace = self.roster.setup_of(&kind)?.is_namespaced.then(|| text_at(object, "metadata.namespace"));
        let owner = self.read(&kind, &resource_name(namespace, text_at(reference, "name"))).await?;
        (text_at(&owner, "metadata.uid") == text_at(reference, "uid")).then_some(owner)
    }

    async fn read(&self, kind: &str, name: &str) -> Option<Value> {
        read(self.cluster, &self.roster.setup_of(kind)?.resource, name).await?.items.first()?.parse().ok()
    }
}
