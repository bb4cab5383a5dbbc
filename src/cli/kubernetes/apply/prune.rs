//! Finds what a manager declared and the input no longer has.

use std::collections::BTreeSet;

use super::plan::Plan;
use super::reconcile::Reconciler;
use crate::cli::kubernetes::object::Identity;
use crate::cli::{list, output};
use crate::proto::{ListResourcesRequest, Selector};

/// Without `takes_all`, those whose loss takes data or other objects along are only named.
pub async fn leftovers(reconciler: &Reconciler<'_>, plan: &Plan, takes_all: bool) -> anyhow::Result<Vec<Identity>> {
    let options = reconciler.options;
    let selector =
        Selector { manager: options.manager.clone(), scope: Some(options.scope.clone()), ..Selector::default() };
    let request = ListResourcesRequest { selector: Some(selector), ..ListResourcesRequest::default() };
    let declared = list::resources(&reconciler.remote, request, usize::MAX).await?.resources;
    let in_input = plan.objects.iter().filter_map(|object| object.identity.namespace.as_deref());
    let namespaces: BTreeSet<_> = in_input.chain(options.namespace.as_deref()).collect();

    let mut leftovers = Vec::new();
    for resource in declared
        .into_iter()
        .filter(|found| found.managers.contains(&options.manager))
        .filter_map(|found| found.resource)
    {
        let identity = Identity::from(resource);
        let namespace = identity.namespace.as_deref();
        if plan.named.contains(&identity) || namespace.is_some_and(|namespace| !namespaces.contains(namespace)) {
            continue;
        }
        if !takes_all && (namespace.is_none() || identity.kind == "core.PersistentVolumeClaim") {
            output::note(format_args!(
                "warning: {identity} is no longer in the input, and stays; --prune-all would delete it"
            ));
        } else {
            leftovers.push(identity);
        }
    }
    Ok(leftovers)
}
