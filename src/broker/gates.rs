//! Whether a gate stands before a write, from what the running agents report.

use std::fmt;

use crate::proto::{Agent, GateMode, GateRoute};

/// Why nothing stops a writer that does not ask. A later one is nearer to stopping it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// Kubernetes calls no webhook for these.
    NeverSent,
    /// A hold binds all the same, and an exception cannot be applied.
    NoPolicy,
    NoAgent,
    NoGate,
    NotRegistered,
    Kind(String),
    Namespace(String),
    OnlyWarns,
    RegistrationUnknown,
    Conditional,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NeverSent => write!(f, "Kubernetes shows no webhook the writes to this kind"),
            Self::NoPolicy => write!(f, "its kind has no policy to add to; make one with `fieldwarden kube policy`"),
            Self::NoAgent => write!(f, "no agent is running in this scope"),
            Self::NoGate => write!(f, "no gate is running in this scope; start the agent with `--gate enforce`"),
            Self::NotRegistered => write!(f, "no webhook of the cluster leads to the gate"),
            Self::Kind(kind) => write!(f, "the gate does not see {kind}"),
            Self::Namespace(namespace) => write!(f, "the gate does not see the namespace {namespace}"),
            Self::OnlyWarns => write!(f, "the gate only warns; run it with `--gate enforce`"),
            Self::RegistrationUnknown => {
                write!(f, "the agent may not read the webhooks, so it cannot tell what the gate sees")
            }
            Self::Conditional => write!(f, "the gate's webhook has conditions of its own, and may not be called"),
        }
    }
}

/// For an update. `agents` are those of one scope.
pub fn gap(agents: &[Agent], kind: &str, namespace: Option<&str>) -> Option<Gap> {
    if kind.starts_with("admissionregistration.k8s.io.") {
        return Some(Gap::NeverSent);
    }
    nearest(agents, kind, namespace, |route| route.kinds.iter().any(|sent| sent == kind))
}

pub fn gap_for_deletion(agents: &[Agent], kind: &str, namespace: Option<&str>) -> Option<Gap> {
    nearest(agents, kind, namespace, |route| route.deleted_kinds.iter().any(|sent| sent == kind))
}

/// For whichever kinds it sees.
pub fn gap_for_any_kind(agents: &[Agent], namespace: Option<&str>) -> Option<Gap> {
    nearest(agents, "any kind", namespace, |route| !route.kinds.is_empty())
}

/// `None` if a gate enforces on some route that `sends` the write.
fn nearest(agents: &[Agent], kind: &str, namespace: Option<&str>, sends: impl Fn(&GateRoute) -> bool) -> Option<Gap> {
    let gaps = agents.iter().map(|agent| gap_of(agent, kind, namespace, &sends));
    gaps.collect::<Option<Vec<_>>>().map(|gaps| gaps.into_iter().max().unwrap_or(Gap::NoAgent))
}

fn gap_of(agent: &Agent, kind: &str, namespace: Option<&str>, sends: impl Fn(&GateRoute) -> bool) -> Option<Gap> {
    let has_namespace = |route: &&GateRoute| {
        namespace.is_none_or(|namespace| {
            let is_among = |names: &[String]| names.iter().any(|name| name == namespace);
            is_among(&route.namespaces) != route.except && (agent.namespaces.is_empty() || is_among(&agent.namespaces))
        })
    };
    let of_kind = Vec::from_iter(agent.routes.iter().filter(|route| sends(route)));
    let routes = Vec::from_iter(of_kind.iter().copied().filter(has_namespace));
    Some(match agent.gate() {
        GateMode::Unspecified => Gap::NoGate,
        GateMode::Warn => Gap::OnlyWarns,
        GateMode::Enforce if agent.routes_unknown => Gap::RegistrationUnknown,
        GateMode::Enforce if agent.routes.is_empty() => Gap::NotRegistered,
        GateMode::Enforce if of_kind.is_empty() => Gap::Kind(kind.to_owned()),
        GateMode::Enforce if routes.is_empty() => Gap::Namespace(namespace.unwrap_or_default().to_owned()),
        GateMode::Enforce if routes.iter().all(|route| route.conditional) => Gap::Conditional,
        GateMode::Enforce => return None,
    })
}
