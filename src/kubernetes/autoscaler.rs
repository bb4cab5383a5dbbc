//! Which objects an autoscaler sizes: the context `hasAutoscaler`.

use fieldwarden_core::document::Value;

use super::object::{Identity, kind_name, path, text_at};

pub struct Autoscaler {
    target: Identity,
    /// KEDA also wakes its target from zero.
    is_keda: bool,
}

impl Autoscaler {
    /// From a HorizontalPodAutoscaler, or KEDA's ScaledObject.
    pub fn of(namespace: Option<&str>, autoscaler: &Value) -> Self {
        let given = |key: &str, default| {
            Some(text_at(autoscaler, &format!("spec.scaleTargetRef.{key}")))
                .filter(|text| !text.is_empty())
                .unwrap_or(default)
        };
        let group = given("apiVersion", "apps/v1").rsplit_once('/').map_or("", |(group, _)| group);
        // The autoscaler still finds a Deployment under the group that it had long ago.
        let kind = kind_name(if group == "extensions" { "apps" } else { group }, given("kind", "Deployment"));
        let target = Identity { kind, namespace: namespace.map(str::to_owned), name: given("name", "").to_owned() };
        let owners =
            autoscaler.at(&path(&["metadata", "ownerReferences"])).and_then(Value::as_list).unwrap_or_default();
        let has_label =
            autoscaler.at(&path(&["metadata", "labels", "app.kubernetes.io/managed-by"])).and_then(Value::as_str)
                == Some("keda-operator");
        let is_keda = text_at(autoscaler, "kind") == "ScaledObject"
            || has_label
            || owners.iter().any(|owner| text_at(owner, "kind") == "ScaledObject");
        Self { target, is_keda }
    }
}

/// Where the HorizontalPodAutoscalers are listed that could size `desired`.
pub fn list_path(namespace: Option<&str>, desired: &Value) -> Option<String> {
    let namespace = namespace.filter(|_| desired.at(&path(&["spec", "replicas"])).is_some())?;
    Some(format!("/apis/autoscaling/v2/namespaces/{namespace}/horizontalpodautoscalers"))
}

/// At zero replicas an autoscaler does nothing.
pub fn context<'a>(
    mut autoscalers: impl Iterator<Item = &'a Autoscaler>,
    object: &Identity,
    live: Option<&Value>,
) -> String {
    let is_at_zero = live.and_then(|live| live.at(&path(&["spec", "replicas"]))) == Some(&Value::Int(0));
    format!(r#"{{"hasAutoscaler":{}}}"#, autoscalers.any(|one| one.target == *object && (one.is_keda || !is_at_zero)))
}
