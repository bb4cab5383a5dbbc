//! The writers that are known by name: Kubernetes' own, and the usual deployers.

use crate::document::{Text, Value, check_name};

/// The service accounts of Kubernetes 1.34's controllers. Other accounts in kube-system may be anyone's deployer.
const CONTROLLERS: &[&str] = &[
    "attachdetach-controller",
    "bootstrap-signer",
    "certificate-controller",
    "clusterrole-aggregation-controller",
    "cronjob-controller",
    "daemon-set-controller",
    "deployment-controller",
    "device-taint-eviction-controller",
    "disruption-controller",
    "endpoint-controller",
    "endpointslice-controller",
    "endpointslicemirroring-controller",
    "ephemeral-volume-controller",
    "expand-controller",
    "generic-garbage-collector",
    "horizontal-pod-autoscaler",
    "job-controller",
    "kube-apiserver-serving-clustertrustbundle-publisher",
    "legacy-service-account-token-cleaner",
    "namespace-controller",
    "node-controller",
    "persistent-volume-binder",
    "pod-garbage-collector",
    "podcertificaterequestcleaner",
    "pv-protection-controller",
    "pvc-protection-controller",
    "replicaset-controller",
    "replication-controller",
    "resource-claim-controller",
    "resourcequota-controller",
    "root-ca-cert-publisher",
    "route-controller",
    "selinux-warning-controller",
    "service-account-controller",
    "service-cidrs-controller",
    "service-controller",
    "statefulset-controller",
    "storage-version-garbage-collector",
    "storage-version-migrator-controller",
    "token-cleaner",
    "ttl-after-finished-controller",
    "ttl-controller",
    "validatingadmissionpolicy-status-controller",
    "volumeattributesclass-protection-controller",
];

/// An API server that cannot bring its own roles up to date does not start.
pub fn is_control_plane(user: &str) -> bool {
    ["system:kube-controller-manager", "system:apiserver"].contains(&user)
        || user.strip_prefix("system:serviceaccount:kube-system:").is_some_and(|name| CONTROLLERS.contains(&name))
}

/// By its field manager, which for most of Kubernetes' controllers is the name of their program.
pub fn is_control_plane_manager(writer: &str) -> bool {
    ["kube-controller-manager", "kube-apiserver", "k3s"].contains(&writer) || CONTROLLERS.contains(&writer)
}

/// By its field manager. Kubernetes' autoscaler has that of the whole controller manager.
pub fn is_autoscaler(writer: &str) -> bool {
    ["kube-controller-manager", "k3s", "horizontal-pod-autoscaler", "keda", "keda-operator"].contains(&writer)
}

/// Whether `name` looks like a short form of `user`, as `alice` does of `oidc:Alice@example.com`.
pub fn is_short_for(name: &str, user: &str) -> bool {
    let words =
        |text: &str| Vec::from_iter(text.to_lowercase().split(|c: char| !c.is_alphanumeric()).map(str::to_owned));
    let own = words(name);
    name != user && words(user).windows(own.len()).any(|run| run == own)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deployer {
    Kustomization,
    HelmRelease,
    ArgoApplication,
    Helm,
    KubectlApply,
}

impl Deployer {
    pub fn with_field_manager(writer: &str) -> Option<Self> {
        Some(match writer {
            "kustomize-controller" => Self::Kustomization,
            "helm-controller" => Self::HelmRelease,
            "argocd-controller" | "argocd-application-controller" => Self::ArgoApplication,
            "helm" => Self::Helm,
            "kubectl-client-side-apply" => Self::KubectlApply,
            _ => return None,
        })
    }

    /// Which of its Kustomizations, applications or releases has stamped `object`, such as `flux-system/shop`.
    pub fn stamp(self, object: &Value) -> Option<Text> {
        let label = |name: &str| metadata(object, "labels", name);
        let annotation = |name: &str| metadata(object, "annotations", name);
        let of_flux = |group: &str| label(&format!("{group}/namespace")).zip(label(&format!("{group}/name")));
        let joined = |(namespace, name)| format!("{namespace}/{name}");
        let stamp = match self {
            Self::Kustomization => of_flux("kustomize.toolkit.fluxcd.io").map(joined),
            Self::HelmRelease => of_flux("helm.toolkit.fluxcd.io").map(joined),
            Self::Helm => {
                annotation("meta.helm.sh/release-namespace").zip(annotation("meta.helm.sh/release-name")).map(joined)
            }
            Self::ArgoApplication => annotation("argocd.argoproj.io/tracking-id")
                .and_then(|id| id.split(':').next())
                .or_else(|| label("argocd.argoproj.io/instance"))
                .or_else(|| label("app.kubernetes.io/instance"))
                .map(str::to_owned),
            Self::KubectlApply => None,
        };
        stamp.filter(|stamp| check_name(stamp).is_ok()).map(Text::from)
    }
}

fn metadata<'v>(object: &'v Value, map: &str, name: &str) -> Option<&'v str> {
    object.get("metadata")?.get(map)?.get(name)?.as_str()
}

/// Whether a deployer makes `object` anew at each run.
pub fn is_hook(object: &Value) -> bool {
    ["helm.sh/hook", "argocd.argoproj.io/hook"].iter().any(|name| metadata(object, "annotations", name).is_some())
}

/// Whether it is meant to go when its work is done. Its deletion mostly leaves no name that would show that.
pub fn is_short_lived(kind: &str, object: &Value) -> bool {
    kind == "batch.Job" || is_hook(object)
}
