//! Which objects an autoscaler sizes: the context `hasAutoscaler`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;

use super::plan::{Identity, Object};
use crate::cli::kubernetes::cluster::Cluster;
use crate::cli::kubernetes::kinds::kind_name;
use crate::cli::kubernetes::object::{path, text_at};
use crate::document::{Value, json};

const AUTOSCALER: &str = "autoscaling.HorizontalPodAutoscaler";
const SCALED_OBJECT: &str = "keda.sh.ScaledObject";

/// For each target, whether its autoscaler is KEDA's, which also wakes it from zero.
pub struct Autoscalers(BTreeMap<Identity, bool>);

impl Autoscalers {
    /// One in the input stands in for the one of its name in the cluster.
    pub async fn find(cluster: &Cluster, objects: &[Object]) -> anyhow::Result<Self> {
        let has_count = |object: &&Object| object.desired.at(&path(&["spec", "replicas"])).is_some();
        let namespaces: BTreeSet<_> =
            objects.iter().filter(has_count).filter_map(|object| object.identity.namespace.as_ref()).collect();
        let mut all = BTreeMap::new();
        for namespace in namespaces {
            let listed = cluster
                .get_path(&format!("/apis/autoscaling/v2/namespaces/{namespace}/horizontalpodautoscalers"))
                .await;
            let listed = listed.with_context(|| {
                format!(
                    "nothing was written, as it is not known whether an autoscaler sets the replicas in {namespace}"
                )
            })?;
            for autoscaler in json::parse_value(&listed)?.get("items").and_then(Value::as_list).unwrap_or_default() {
                let name = text_at(autoscaler, "metadata.name").to_owned();
                all.insert(
                    Identity { kind: AUTOSCALER.to_owned(), namespace: Some(namespace.clone()), name },
                    autoscaler.clone(),
                );
            }
        }
        let declared =
            objects.iter().filter(|object| [AUTOSCALER, SCALED_OBJECT].contains(&object.identity.kind.as_str()));
        all.extend(declared.map(|object| (object.identity.clone(), object.desired.clone())));

        let mut targets = BTreeMap::new();
        for (identity, autoscaler) in all {
            let given = |key: &str, default| {
                Some(text_at(&autoscaler, &format!("spec.scaleTargetRef.{key}")))
                    .filter(|text| !text.is_empty())
                    .unwrap_or(default)
            };
            let group = given("apiVersion", "apps/v1").rsplit_once('/').map_or("", |(group, _)| group);
            // The autoscaler still finds a Deployment under the group that it had long ago.
            let kind = kind_name(if group == "extensions" { "apps" } else { group }, given("kind", "Deployment"));
            let target = Identity { kind, namespace: identity.namespace, name: given("name", "").to_owned() };
            let owners =
                autoscaler.at(&path(&["metadata", "ownerReferences"])).and_then(Value::as_list).unwrap_or_default();
            let has_label =
                autoscaler.at(&path(&["metadata", "labels", "app.kubernetes.io/managed-by"])).and_then(Value::as_str)
                    == Some("keda-operator");
            let is_keda = identity.kind == SCALED_OBJECT
                || has_label
                || owners.iter().any(|owner| text_at(owner, "kind") == "ScaledObject");
            *targets.entry(target).or_default() |= is_keda;
        }
        Ok(Self(targets))
    }

    /// At zero replicas an autoscaler does nothing.
    pub fn sizes(&self, object: &Identity, live: Option<&Value>) -> bool {
        let is_at_zero = live.and_then(|live| live.at(&path(&["spec", "replicas"]))) == Some(&Value::Int(0));
        self.0.get(object).is_some_and(|is_keda| *is_keda || !is_at_zero)
    }
}
