//! What a plan leaves for its apply.

use std::collections::{BTreeMap, BTreeSet};

use fieldwarden_core::document::Value;
use serde::{Deserialize, Serialize};

use super::holds::Change;
use super::policies::PolicyTexts;
use super::recording::Record;
use super::remote::Named;
use super::wishes::Wish;
use crate::command::Intent;

/// Resources are by [`Kind::key`](super::kinds::Kind::key).
#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    /// For the digests of sensitive values.
    pub salt: String,
    pub intent: Intent,
    pub workspace: Option<String>,
    /// By kind. The apply must find the same names and fields as the plan, whatever is in force by then.
    pub policies: BTreeMap<String, PolicyTexts>,
    /// For each resource that exists, and that a rule covers.
    pub notes: BTreeMap<String, Note>,
    /// All that the plan would write, so that holds can be checked again.
    pub changes: BTreeMap<String, Change>,
    pub created_kinds: BTreeSet<String>,
    /// What the refresh has found.
    pub drift: BTreeMap<String, Record>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    pub named: Named,
    pub wishes: Vec<Wish>,
    /// The prior state, as the broker may see it.
    pub live: Value,
    /// Some of the configuration, perhaps a bound, is known only after apply.
    pub has_unknowns: bool,
    /// `ignore_changes` may have put live's value in the place of a wish.
    pub is_in_doubt: bool,
    pub progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Progress {
    Planned,
    /// Terraform has asked for a write, whatever became of it.
    Touched,
    Replaced,
}

impl Ledger {
    pub fn new(intent: Intent, workspace: Option<String>) -> Self {
        Self { salt: hex::encode(rand::random::<[u8; 16]>()), intent, workspace, ..Self::default() }
    }
}
