//! The files of `deploy/policies`, which are built in.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use super::{Bases, Policy};
use crate::document::Text;

/// The names and texts of the shipped policies, their bases and their scenarios.
pub const SHIPPED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

/// What `extends: builtin/KIND` can name.
pub static BUILTIN: LazyLock<Bases> = LazyLock::new(|| {
    Bases::builtin(SHIPPED.iter().filter(|(name, _)| !name.ends_with(".scenario.yaml")).map(|(_, text)| *text))
});

/// What stands in for the policy of a Kubernetes kind that has none: the shipped one, or else that of any object.
pub fn default_for_kubernetes(kind: &str) -> Option<&'static Arc<Policy>> {
    static BY_KIND: LazyLock<HashMap<Text, Arc<Policy>>> = LazyLock::new(|| {
        let texts = SHIPPED.iter().filter(|(name, _)| name.starts_with("k8s-") && !name.ends_with(".scenario.yaml"));
        let policies = texts.filter_map(|(_, text)| Policy::load_with(text, &BUILTIN).0);
        policies.map(|policy| (policy.kind.clone(), Arc::new(policy))).collect()
    });
    BY_KIND.get(kind).or_else(|| BY_KIND.get("kubernetes.Object"))
}
