//! A list that a merge patch sends whole must not lose the `writeOnly` values in it.

use foldhash::HashMap;

use super::decider::Decider;
use super::verdict::{Fault, Ruling, Verdict, Why};
use crate::engine::tree::{Effect, SiteId};
use crate::policy::PatchFormat;

/// A merge patch cannot rewrite a list without the `writeOnly` values in it. Says if anything stopped.
pub fn keep_secrets_in_lists(decider: &mut Decider<'_, '_>) -> bool {
    if !decider.tree.policy.has_secrets {
        return false;
    }
    let mut secrets = HashMap::default();
    let lists = decider
        .verdicts
        .sends()
        .filter_map(|(id, effect)| Some((id, decider.tree.rewritten_list(id, effect.value())?)));
    let stopped: Vec<_> = lists
        .filter_map(|(id, list)| {
            Some((id, (*secrets.entry(list).or_insert_with(|| unsupplied_secret(decider, list)))?))
        })
        .collect();
    for &(id, secret) in &stopped {
        if let Some(verdict) = &mut decider.verdicts.by_site[id] {
            verdict.stop(&Verdict::stays(Why::PolicyError(Fault::SecretInList(secret)), Ruling::DEFAULT));
        }
    }
    !stopped.is_empty()
}

pub fn unsupplied_secret(decider: &Decider<'_, '_>, list: SiteId) -> Option<SiteId> {
    let tree = decider.tree;
    let is_there = |id: SiteId| {
        tree[id].mask().is_some()
            || tree.hidden(id).is_some()
            || decider.verdict(id).is_some_and(|verdict| verdict.presumes_hidden_value(&tree[id]))
    };
    let is_supplied =
        |id: SiteId| decider.verdict(id).is_some_and(|verdict| verdict.why == Why::InSync && !tree[id].is_removed);
    let is_rewritten =
        |id: SiteId| tree.upwards(id).any(|above| decider.effect(above).is_some_and(Effect::replaces_subtree));
    let is_checked = tree.policy.has_secrets && decider.reading.format == PatchFormat::Merge;
    is_checked.then(|| tree.subtree(list).find(|id| is_there(*id) && !is_supplied(*id) && !is_rewritten(*id)))?
}
