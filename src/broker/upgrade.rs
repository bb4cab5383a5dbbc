//! A stored policy keeps the base that it was applied with. This finds those that have a newer one, and applies them again.

use std::collections::HashMap;

use super::policies::{Checked, check};
use super::shipped::was_shipped;
use super::{Actor, Applied, Broker, BrokerError, PolicyFile, shipped_policies};
use crate::document::Text;
use crate::policy::{BUILTIN, Policy};
use crate::store::{PolicyRevision, Reach};

const POLICIES_PER_READ: usize = 500;

#[derive(Default)]
pub struct Outdated {
    policies: Vec<Checked>,
    /// Of the policies that do not fit their newest base.
    pub mistakes: Vec<String>,
    /// The kinds whose base was drafted from a cluster by a release that hid nothing.
    pub drafts: Vec<Text>,
}

impl Outdated {
    pub fn kinds(&self) -> impl Iterator<Item = &Text> {
        self.policies.iter().map(|checked| &checked.policy.kind)
    }
}

impl Broker {
    /// Among the policies that are `allowed`.
    pub async fn outdated_policies(&self, allowed: &Reach) -> Result<Outdated, BrokerError> {
        let mut in_force = Vec::<PolicyRevision>::new();
        loop {
            let after = in_force.last().map(|last| last.key.clone()).unwrap_or_default();
            let listed = self.0.store.policies(&allowed.whole_kinds(), false, &after, POLICIES_PER_READ).await?;
            if listed.is_empty() {
                return self.compute(true, move || outdated(&in_force)).await;
            }
            for PolicyRevision { key, revision, .. } in listed {
                in_force.extend(self.0.store.policy(&key, Some(revision)).await?);
            }
        }
    }

    /// Applies all that `outdated` has, or none.
    pub async fn upgrade_policies(
        &self,
        actor: &Actor,
        outdated: &mut Outdated,
        validate_only: bool,
    ) -> Result<Vec<Applied>, BrokerError> {
        let mut policies = std::mem::take(&mut outdated.policies);
        for Checked { policy, warnings, .. } in &mut policies {
            warnings.extend(self.consequences(policy).await?);
        }
        self.apply(actor, policies, validate_only).await
    }
}

fn outdated(in_force: &[PolicyRevision]) -> Outdated {
    let kind_of = |file: PolicyFile| Some((Policy::load_with(&file.text, &BUILTIN).0?.kind, file.text));
    let shipped: HashMap<_, _> = shipped_policies().into_iter().filter_map(kind_of).collect();
    let newest = |stored: &PolicyRevision| {
        shipped
            .get(&stored.key.kind)
            .filter(|_| was_shipped(stored))
            .or(stored.text.as_ref())
            .cloned()
            .unwrap_or_default()
    };
    let texts = Vec::from_iter(in_force.iter().map(newest));
    let (bases, mut outdated) = (BUILTIN.clone().with(texts.iter().map(String::as_str)), Outdated::default());
    for (stored, text) in in_force.iter().zip(texts) {
        let is_old_draft =
            || Policy::load(&text).0.is_some_and(|policy| policy.reads_managed_fields && !policy.has_hidden);
        if let Some(kind) = stored.key.kind.strip_prefix("schema/").filter(|_| is_old_draft()) {
            outdated.drafts.push(kind.into());
        }
        // One whose base is gone, or out of this caller's reach, has no newer one.
        let is_as_stored = stored.text.as_ref() == Some(&text);
        if is_as_stored && (stored.resolved.is_none() || bases.missing_for(&text).is_some()) {
            continue;
        }
        match check(
            vec![PolicyFile { name: stored.key.kind.to_string(), text, expected_revision: Some(stored.revision) }],
            &bases,
        ) {
            Ok(checked) => outdated
                .policies
                .extend(checked.into_iter().filter(|new| !is_as_stored || new.policy.resolved != stored.resolved)),
            Err(error) => outdated.mistakes.push(error.to_string()),
        }
    }
    outdated
}
