//! The files of `deploy/policies`, which are built in.

use std::sync::LazyLock;

use super::Bases;

/// The names and texts of the shipped policies, their bases and their scenarios.
pub const SHIPPED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

/// What `extends: builtin/KIND` can name.
pub static BUILTIN: LazyLock<Bases> = LazyLock::new(|| {
    Bases::builtin(SHIPPED.iter().filter(|(name, _)| !name.ends_with(".scenario.yaml")).map(|(_, text)| *text))
});
