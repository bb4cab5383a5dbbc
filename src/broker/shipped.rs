//! The files of `deploy/policies`, which are built into the binary.

use std::sync::LazyLock;

use super::PolicyFile;
use crate::policy::Bases;

/// The names and texts of the shipped policies, their bases and their scenarios.
pub const SHIPPED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

/// What `extends: builtin/KIND` can name.
pub static BUILTIN: LazyLock<Bases> = LazyLock::new(|| {
    Bases::builtin(SHIPPED.iter().filter(|(name, _)| !name.ends_with(".scenario.yaml")).map(|(_, text)| *text))
});

pub fn shipped_policies() -> Vec<PolicyFile> {
    let policies = SHIPPED.iter().filter(|(name, _)| name.ends_with(".policy.yaml"));
    policies
        .map(|(name, text)| PolicyFile { name: (*name).to_owned(), text: (*text).to_owned(), expected_revision: None })
        .collect()
}
