//! Kubernetes' own kinds, as far as they are known without a cluster.

pub struct KnownKind {
    pub name: &'static str,
    pub is_namespaced: bool,
    /// What kubectl takes for it, besides its kind and the plural of that.
    short_name: &'static str,
    /// The keys that lead to its pod template, if it has one.
    pub template: &'static [&'static str],
}

const fn namespaced(name: &'static str, short_name: &'static str) -> KnownKind {
    KnownKind { name, is_namespaced: true, short_name, template: &[] }
}

const fn cluster_wide(name: &'static str, short_name: &'static str) -> KnownKind {
    KnownKind { is_namespaced: false, ..namespaced(name, short_name) }
}

const fn workload(name: &'static str, short_name: &'static str) -> KnownKind {
    KnownKind { template: &["spec", "template"], ..namespaced(name, short_name) }
}

pub const KNOWN_KINDS: &[KnownKind] = &[
    workload("apps.DaemonSet", "ds"),
    workload("apps.Deployment", "deploy"),
    workload("apps.StatefulSet", "sts"),
    workload("batch.Job", "job"),
    KnownKind { template: &["spec", "jobTemplate", "spec", "template"], ..namespaced("batch.CronJob", "cj") },
    namespaced("autoscaling.HorizontalPodAutoscaler", "hpa"),
    namespaced("core.ConfigMap", "cm"),
    namespaced("core.PersistentVolumeClaim", "pvc"),
    namespaced("core.Secret", "secret"),
    namespaced("core.Service", "svc"),
    namespaced("core.ServiceAccount", "sa"),
    namespaced("networking.k8s.io.Ingress", "ing"),
    namespaced("networking.k8s.io.NetworkPolicy", "netpol"),
    namespaced("policy.PodDisruptionBudget", "pdb"),
    namespaced("rbac.authorization.k8s.io.Role", "role"),
    namespaced("rbac.authorization.k8s.io.RoleBinding", "rolebinding"),
    cluster_wide("admissionregistration.k8s.io.MutatingWebhookConfiguration", "mutatingwebhookconfiguration"),
    cluster_wide("admissionregistration.k8s.io.ValidatingWebhookConfiguration", "validatingwebhookconfiguration"),
    cluster_wide("core.Namespace", "ns"),
    cluster_wide("core.Node", "no"),
    cluster_wide("rbac.authorization.k8s.io.ClusterRole", "clusterrole"),
    cluster_wide("rbac.authorization.k8s.io.ClusterRoleBinding", "clusterrolebinding"),
];

/// What a pod template can name, and cannot run without.
pub const NEEDED_BY_PODS: [&str; 3] = ["core.ConfigMap", "core.Secret", "core.PersistentVolumeClaim"];

pub fn known_kind(name: &str) -> Option<&'static KnownKind> {
    KNOWN_KINDS.iter().find(|known| known.name == name)
}

/// Whether kubectl would take `spelling` for `kind`, as `deploy`, `Deployment` or `deployments.apps`.
pub fn is_spelt(kind: &str, spelling: &str) -> bool {
    let [lower, spelling] = [kind, spelling].map(str::to_lowercase);
    let Some((group, singular)) = lower.rsplit_once('.') else { return false };
    let (word, given_group) = spelling.split_once('.').unwrap_or((&spelling, group));
    let plurals = [format!("{singular}s"), format!("{singular}es"), format!("{}ies", singular.trim_end_matches('y'))];
    let is_short = known_kind(kind).is_some_and(|known| known.short_name == word);
    given_group == group && (word == singular || is_short || plurals.iter().any(|plural| plural == word))
}
