//! Finds what a set of manifests had and the input no longer has. A set is its `--as` and its `-n` together.

use anyhow::bail;

use super::Apply;
use super::plan::{Plan, is_foundation};
use super::reconcile::Reconciler;
use crate::object::Identity;

use fieldwarden_client::proto::{ListResourcesRequest, ResourceSummary, Selector};
use fieldwarden_core::engine::name_some;

pub async fn leftovers(reconciler: &Reconciler<'_>, plan: &Plan, flags: &Apply) -> anyhow::Result<Vec<Identity>> {
    let (manager, set) = (&reconciler.options.manager, reconciler.namespace());
    let selector = Selector { manager: manager.clone(), scope: Some(reconciler.scope.clone()), ..Selector::default() };
    let request = ListResourcesRequest { selector: Some(selector), ..ListResourcesRequest::default() };
    let (mut leftovers, mut is_related) = (Vec::new(), false);
    let is_near = |identity: &Identity| plan.named.iter().any(|named| named.namespace == identity.namespace);
    for ResourceSummary { resource, managers, sets, .. } in
        reconciler.remote.list_resources(request, usize::MAX).await?.resources
    {
        let Some(identity) = resource.filter(|_| managers.contains(manager)).map(Identity::from) else { continue };
        let sets =
            Vec::from_iter(sets.iter().filter(|known| known.manager == *manager).map(|known| known.name.as_str()));
        // What an earlier release applied has no set, and belongs to that of its own namespace.
        let is_in_set = sets.contains(&set) || (sets.is_empty() && identity.namespace.as_deref() == Some(set));
        if plan.named.contains(&identity) {
            is_related |= is_in_set && !is_foundation(&identity);
        } else if !is_in_set {
            if sets.is_empty() && flags.options.namespace.is_none() && is_near(&identity) {
                reconciler.note(format!(
                    "warning: {identity} is not in the input, and stays, as it is not known to be of this set"
                ));
            }
        } else if !flags.prune_all && (identity.namespace.is_none() || identity.kind == "core.PersistentVolumeClaim") {
            // Its loss would take data or other objects along.
            reconciler
                .note(format!("warning: {identity} is no longer in the input, and stays; --prune-all would delete it"));
        } else {
            leftovers.push(identity);
        }
    }
    // One object in the input's own namespace may just have been renamed.
    let is_renaming = leftovers.len() <= 1 && leftovers.iter().all(is_near);
    if !is_related && !is_renaming && !flags.prune_unrelated {
        bail!(
            "nothing was written, as the input shares no object with what `--as {manager} -n {set}` applied before, and would prune {}; \
             give other manifests their own --as or -n, or pass --prune-unrelated to replace them all",
            name_some(leftovers.iter().map(ToString::to_string))
        );
    }
    Ok(leftovers)
}
