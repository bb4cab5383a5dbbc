//! Which objects the agent watches.

use crate::cluster::Kubeconfig;
use crate::cluster::kinds::Kind;
use crate::cluster::scope::Scoping;
use fieldwarden_service::Usage;

/// Besides every custom resource.
const DEFAULT_KINDS: [&str; 15] = [
    "admissionregistration.k8s.io.MutatingWebhookConfiguration",
    "admissionregistration.k8s.io.ValidatingWebhookConfiguration",
    "apps.DaemonSet",
    "apps.Deployment",
    "apps.StatefulSet",
    "autoscaling.HorizontalPodAutoscaler",
    "batch.CronJob",
    "batch.Job",
    "core.ConfigMap",
    "core.Service",
    "networking.k8s.io.Ingress",
    "rbac.authorization.k8s.io.ClusterRole",
    "rbac.authorization.k8s.io.ClusterRoleBinding",
    "rbac.authorization.k8s.io.Role",
    "rbac.authorization.k8s.io.RoleBinding",
];

/// They change all the time, and nobody declares them.
const NEVER_WATCHED: [&str; 5] =
    ["core.Pod", "apps.ReplicaSet", "core.Event", "events.k8s.io.Event", "coordination.k8s.io.Lease"];

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Watching a cluster")]
pub struct Watching {
    /// Only these kinds, such as apps.Deployment; `default` stands for the usual ones, which leave out Secrets
    #[arg(long, value_delimiter = ',', value_name = "KIND,...")]
    kinds: Vec<String>,
    /// Only these namespaces
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    namespaces: Vec<String>,
    #[command(flatten)]
    pub scoping: Scoping,
    #[command(flatten)]
    pub kubeconfig: Kubeconfig,
}

impl Watching {
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }

    pub(super) fn named_kinds(&self) -> impl Iterator<Item = &str> {
        self.kinds.iter().map(|name| name.trim()).filter(|name| !["", "default"].contains(name))
    }

    pub(super) fn check(&self) -> Result<(), Usage> {
        let is_called = |never: &str, name: &str| {
            let short = never.rsplit('.').next().unwrap_or_default();
            [never, short, &format!("{short}s")].iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        if let Some(name) = self.named_kinds().find(|name| NEVER_WATCHED.iter().any(|never| is_called(never, name))) {
            return Err(Usage(format!(
                "{name} is never watched, as it changes all the time; name the kind that owns it"
            )));
        }
        let is_namespace = |name: &&String| {
            !name.trim().is_empty()
                && name.trim().bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
        };
        if let Some(name) = self.namespaces.iter().find(|name| !is_namespace(name)) {
            return Err(Usage(format!("--namespaces has \"{name}\", which is not the name of a namespace")));
        }
        self.scoping.check()
    }

    pub(super) fn wants(&self, kind: &Kind) -> bool {
        let is_default = (self.kinds.is_empty() || self.kinds.iter().any(|name| name.trim() == "default"))
            && (kind.is_custom() || DEFAULT_KINDS.contains(&kind.name.as_str()))
            && (kind.is_namespaced || self.namespaces.is_empty());
        (is_default || self.named_kinds().any(|name| kind.is_called(name)))
            && kind.can_be_watched
            && !NEVER_WATCHED.contains(&kind.name.as_str())
    }

    /// `None` is the whole cluster.
    pub(super) fn namespaces_of(&self, is_namespaced: bool) -> Vec<Option<String>> {
        let named: std::collections::BTreeSet<_> =
            self.namespaces.iter().map(|name| Some(name.trim().to_owned())).collect();
        if named.is_empty() || !is_namespaced { vec![None] } else { named.into_iter().collect() }
    }
}
