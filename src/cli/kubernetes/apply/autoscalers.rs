//! Finds the autoscalers around the objects of the input.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;

use super::plan::Object;
use crate::cli::kubernetes::autoscaler::{Autoscaler, list_path};
use crate::cli::kubernetes::cluster::Cluster;
use crate::cli::kubernetes::object::{Identity, text_at};
use crate::document::{Value, json};

const AUTOSCALER: &str = "autoscaling.HorizontalPodAutoscaler";
const SCALED_OBJECT: &str = "keda.sh.ScaledObject";

/// One in the input stands in for the one of its name in the cluster.
pub async fn find<'a>(cluster: &Cluster, objects: &'a [Object]) -> anyhow::Result<Vec<Autoscaler>> {
    let list = |object: &'a Object| {
        let namespace = object.identity.namespace.as_ref()?;
        Some((namespace, list_path(Some(namespace), &object.desired)?))
    };
    let mut all = BTreeMap::new();
    for (namespace, path) in BTreeSet::from_iter(objects.iter().filter_map(list)) {
        let listed = cluster.get_path(&path).await;
        let listed = listed.with_context(|| {
            format!("nothing was written, as it is not known whether an autoscaler sets the replicas in {namespace}")
        })?;
        for autoscaler in json::parse_value(&listed)?.get("items").and_then(Value::as_list).unwrap_or_default() {
            let name = text_at(autoscaler, "metadata.name").to_owned();
            all.insert(
                Identity { kind: AUTOSCALER.to_owned(), namespace: Some(namespace.clone()), name },
                autoscaler.clone(),
            );
        }
    }
    let declared = objects.iter().filter(|object| [AUTOSCALER, SCALED_OBJECT].contains(&object.identity.kind.as_str()));
    all.extend(declared.map(|object| (object.identity.clone(), object.desired.clone())));

    Ok(all.iter().map(|(identity, autoscaler)| Autoscaler::of(identity.namespace.as_deref(), autoscaler)).collect())
}
