//! What the broker needs to know to tell whose a Kubernetes object is. `clients/go/controller/custody.go` has the same.

use fieldwarden_core::document::{Value, json};

use crate::calls::Calls;
use crate::object::{Identity, kind_name, metadata_list, text_at};
use fieldwarden_client::proto::Custody;

pub const NAMESPACE: &str = "core.Namespace";

const NO_CONTENT: [&str; 5] = ["apiVersion", "kind", "**.metadata", "status", "spec.replicas"];

const BOOKKEEPING: [&str; 10] = [
    "apiVersion",
    "kind",
    "status",
    "metadata.name",
    "metadata.namespace",
    r#"metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]"#,
    r#"metadata.annotations["meta.helm.sh/release-name"]"#,
    r#"metadata.annotations["meta.helm.sh/release-namespace"]"#,
    r#"metadata.labels["app.kubernetes.io/managed-by"]"#,
    r#"metadata.labels["kubernetes.io/metadata.name"]"#,
];

/// The field managers of Helm, Argo CD, Flux, kubectl and Terraform. Any server-side apply of content counts too.
const DEPLOYERS: [&str; 10] = [
    "helm",
    "argocd-controller",
    "argocd-application-controller",
    "helm-controller",
    "kustomize-controller",
    "kubectl",
    "kubectl-client-side-apply",
    "kubectl-replace",
    "HashiCorp",
    "Terraform",
];

/// The workloads and claims, each with its group and its name in URLs.
const OCCUPANTS: [(&str, &str, &str); 9] = [
    ("apps", "Deployment", "deployments"),
    ("apps", "StatefulSet", "statefulsets"),
    ("apps", "DaemonSet", "daemonsets"),
    ("batch", "CronJob", "cronjobs"),
    ("batch", "Job", "jobs"),
    ("", "PersistentVolumeClaim", "persistentvolumeclaims"),
    ("apps", "ReplicaSet", "replicasets"),
    ("", "ReplicationController", "replicationcontrollers"),
    ("", "Pod", "pods"),
];

#[allow(clippy::field_reassign_with_default, reason = "an operator builds this with messages that are non-exhaustive")]
pub fn custody(object: &Identity) -> Custody {
    let texts = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
    let mut custody = Custody::default();
    custody.no_content = texts(&NO_CONTENT);
    custody.bookkeeping = texts(&BOOKKEEPING);
    custody.deployers = texts(&DEPLOYERS);
    if object.kind == NAMESPACE {
        custody.inner_name_prefix = format!("{}/", object.name);
    }
    custody
}

/// A workload or claim in `namespace` that is not going, by itself or with an owner. One that another workload owns
/// goes or stays with that.
pub async fn occupant(
    cluster: &kube::Client,
    namespace: &str,
    is_going: impl Fn(&Identity) -> bool,
) -> kube::Result<Option<Identity>> {
    for (group, kind, plural) in OCCUPANTS {
        let root = if group.is_empty() { "/api".to_owned() } else { format!("/apis/{group}") };
        let listed = Calls(cluster).get_path(&format!("{root}/v1/namespaces/{namespace}/{plural}")).await?;
        let listed = json::parse_value(&listed).map_err(|error| kube::Error::Service(error.into()))?;
        let speaks_for_it = |owner: &Value| {
            let (group, kind) =
                (text_at(owner, "apiVersion").rsplit_once('/').map_or("", |(group, _)| group), text_at(owner, "kind"));
            let identity = |namespace| Identity {
                kind: kind_name(group, kind),
                namespace,
                name: text_at(owner, "name").to_owned(),
            };
            OCCUPANTS.iter().any(|occupant| (occupant.0, occupant.1) == (group, kind))
                || [Some(namespace.to_owned()), None].map(identity).iter().any(&is_going)
        };
        let stands_alone = |item: &&Value| {
            !metadata_list(item, "ownerReferences").iter().any(speaks_for_it)
                && text_at(item, "metadata.deletionTimestamp").is_empty()
        };
        let identity = |item: &Value| Identity {
            kind: kind_name(group, kind),
            namespace: Some(namespace.to_owned()),
            name: text_at(item, "metadata.name").to_owned(),
        };
        let items = listed.get("items").and_then(Value::as_list).unwrap_or_default();
        if let Some(found) = items.iter().filter(stands_alone).map(identity).find(|found| !is_going(found)) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
