//! Which objects an autoscaler sizes: the context `hasAutoscaler`.

use fieldwarden_core::document::{Value, json};

use crate::calls::{Calls, status};
use crate::object::{Identity, kind_name, metadata_list, path, text_at};

pub const AUTOSCALER: &str = "autoscaling.HorizontalPodAutoscaler";
pub const SCALED_OBJECT: &str = "keda.sh.ScaledObject";
const KEDA_API: &str = "/apis/keda.sh/v1alpha1";

pub struct Autoscaler {
    pub target: Identity,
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
        let owners = metadata_list(autoscaler, "ownerReferences");
        let has_label =
            autoscaler.at(&path(&["metadata", "labels", "app.kubernetes.io/managed-by"])).and_then(Value::as_str)
                == Some("keda-operator");
        let is_keda = text_at(autoscaler, "kind") == "ScaledObject"
            || has_label
            || owners.iter().any(|owner| text_at(owner, "kind") == "ScaledObject");
        Self { target, is_keda }
    }
}

/// The namespace in which an autoscaler could size `desired`.
pub fn scalable_in<'n>(namespace: Option<&'n str>, desired: &Value) -> Option<&'n str> {
    namespace.filter(|_| desired.at(&path(&["spec", "replicas"])).is_some())
}

/// The HorizontalPodAutoscalers in `namespace`, and KEDA's ScaledObjects, as a paused one has none of the former.
pub async fn list(cluster: &kube::Client, namespace: &str) -> kube::Result<Vec<(Identity, Value)>> {
    let has_code = |error: &kube::Error, code| status(error).is_some_and(|status| status.code == code);
    let calls = Calls(cluster);
    let own = calls.get_path(&format!("/apis/autoscaling/v2/namespaces/{namespace}/horizontalpodautoscalers")).await?;
    let of_keda = match calls.get_path(&format!("{KEDA_API}/namespaces/{namespace}/scaledobjects")).await {
        Err(error) if has_code(&error, 404) => None,
        // A cluster forbids a list before it looks whether it has the kind.
        Err(error)
            if has_code(&error, 403) && calls.get_path(KEDA_API).await.is_err_and(|error| has_code(&error, 404)) =>
        {
            None
        }
        listed => Some(listed?),
    };
    let mut all = Vec::new();
    for (kind, text) in [(AUTOSCALER, own)].into_iter().chain(of_keda.map(|text| (SCALED_OBJECT, text))) {
        let listed = json::parse_value(&text).map_err(|error| kube::Error::Service(error.into()))?;
        for item in listed.get("items").and_then(Value::as_list).unwrap_or_default() {
            let name = text_at(item, "metadata.name").to_owned();
            all.push((Identity { kind: kind.to_owned(), namespace: Some(namespace.to_owned()), name }, item.clone()));
        }
    }
    Ok(all)
}

/// Whether one of them sets the object's count. At zero replicas only KEDA does.
pub fn sizes<'a>(
    mut autoscalers: impl Iterator<Item = &'a Autoscaler>,
    object: &Identity,
    live: Option<&Value>,
) -> bool {
    let is_at_zero = live.and_then(|live| live.at(&path(&["spec", "replicas"]))) == Some(&Value::Int(0));
    autoscalers.any(|one| one.target == *object && (one.is_keda || !is_at_zero))
}

#[cfg(feature = "tools")]
pub fn context<'a>(
    autoscalers: impl Iterator<Item = &'a Autoscaler>,
    object: &Identity,
    live: Option<&Value>,
) -> String {
    format!(r#"{{"hasAutoscaler":{}}}"#, sizes(autoscalers, object, live))
}
