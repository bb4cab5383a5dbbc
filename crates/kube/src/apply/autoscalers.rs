//! Finds the autoscalers around the objects of the input.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Context;
use fieldwarden_core::document::Value;
use tokio::time::Instant;

use super::plan::Object;
use crate::autoscaler::{self, AUTOSCALER, Autoscaler, SCALED_OBJECT};
use crate::cluster::Cluster;
use crate::object::{Identity, metadata_list, text_at};

const DELETION_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Autoscalers(BTreeMap<Identity, Value>);

impl Autoscalers {
    /// One in the input stands in for the one of its name in the cluster.
    pub async fn find(cluster: &Cluster, objects: &[Object]) -> anyhow::Result<Self> {
        let scalable = objects
            .iter()
            .filter_map(|object| autoscaler::scalable_in(object.identity.namespace.as_deref(), &object.desired));
        let mut all = BTreeMap::new();
        for namespace in BTreeSet::from_iter(scalable) {
            let listed = autoscaler::list(&cluster.client, namespace).await;
            all.extend(
                listed.with_context(|| {
                    format!("it is not known whether an autoscaler sets the replicas in {namespace}")
                })?,
            );
        }
        let declared =
            objects.iter().filter(|object| [AUTOSCALER, SCALED_OBJECT].contains(&object.identity.kind.as_str()));
        all.extend(declared.map(|object| (object.identity.clone(), object.desired.clone())));
        Ok(Self(all))
    }

    /// The same, once those that are `removed` have gone and can scale no more, or the time for that is up.
    pub async fn find_after(
        cluster: &Cluster,
        objects: &[Object],
        removed: &BTreeSet<Identity>,
    ) -> anyhow::Result<Self> {
        let deadline = Instant::now() + DELETION_TIMEOUT;
        loop {
            let found = Self::find(cluster, objects).await?;
            if found.going(removed).next().is_none() || Instant::now() >= deadline {
                return Ok(found);
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    /// Those that are `removed`, and those that KEDA made for one.
    pub fn going(&self, removed: &BTreeSet<Identity>) -> impl Iterator<Item = (&Identity, Autoscaler)> {
        self.each().filter(|(identity, _)| self.is_going(identity, removed))
    }

    pub fn staying(&self, removed: &BTreeSet<Identity>) -> Vec<Autoscaler> {
        self.each()
            .filter(|(identity, _)| !self.is_going(identity, removed))
            .map(|(_, autoscaler)| autoscaler)
            .collect()
    }

    fn each(&self) -> impl Iterator<Item = (&Identity, Autoscaler)> {
        self.0.iter().map(|(identity, object)| (identity, Autoscaler::of(identity.namespace.as_deref(), object)))
    }

    fn is_going(&self, identity: &Identity, removed: &BTreeSet<Identity>) -> bool {
        let is_removed = |owner: &Value| {
            let name = text_at(owner, "name").to_owned();
            text_at(owner, "kind") == "ScaledObject"
                && removed.contains(&Identity { kind: SCALED_OBJECT.to_owned(), name, ..identity.clone() })
        };
        removed.contains(identity) || metadata_list(&self.0[identity], "ownerReferences").iter().any(is_removed)
    }
}
