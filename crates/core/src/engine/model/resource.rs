//! The name of a resource.

use std::fmt;

use crate::document::Text;
use crate::policy::{Policy, Target};

/// The name of a resource.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceKey {
    pub scope: Text,
    pub kind: Text,
    pub name: Text,
}

impl fmt::Display for ResourceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.kind, if self.name.is_empty() { "" } else { " " }, self.name)?;
        if self.scope.is_empty() { Ok(()) } else { write!(f, " in {}", self.scope) }
    }
}

impl ResourceKey {
    /// Stands for the kind as a whole, as the name of its policy does.
    pub fn of_kind(kind: &Text) -> Self {
        Self { kind: kind.clone(), ..Self::default() }
    }

    /// What `policy` is for. An exception's name may end in `*`.
    pub fn of_policy(policy: &Policy) -> Self {
        let Target { scope, name } = policy.target.clone().unwrap_or_default();
        Self { scope, kind: policy.kind.clone(), name }
    }

    /// That of a Kubernetes object that has one.
    pub fn namespace(&self) -> Option<&str> {
        self.name.split_once('/').map(|(namespace, _)| namespace)
    }
}
