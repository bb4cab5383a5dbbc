//! Brings all of an owner's children up to date, and prunes those that it no longer has.

use std::collections::BTreeSet;

use fieldwarden_client::proto::{DeclaredResource, Outcome};
use fieldwarden_core::document::Value;

use super::children::Wanted;
use super::located::Located;
use super::progress::Standing;
use super::{Child, Reconciler};
use crate::object::{Identity, path};

/// Marks at the broker what `sync` has applied, so that it prunes nothing of `apply`'s.
pub const SET: &str = "children";
/// A child that has not been brought up to date may still need one of these.
pub const NEEDED_BY_PODS: [&str; 4] =
    ["core.ConfigMap", "core.Secret", "core.PersistentVolumeClaim", "core.ServiceAccount"];
const LABELS: [&str; 4] = ["spec", "template", "metadata", "labels"];

impl Reconciler {
    pub(super) async fn sync_children(&self, owner: &Located, mut wanted: Vec<Wanted>) -> Vec<Child> {
        let declared = match self.declared(owner).await {
            Ok(declared) => declared,
            Err(error) => return vec![Child::failed(String::new(), error)],
        };
        let known = BTreeSet::from_iter(declared.iter().filter_map(|found| found.resource.clone()).map(Identity::from));
        for next in wanted.iter_mut().filter(|next| !known.contains(&next.identity)) {
            if let Err(error) = self.check_takeover(owner, next).await {
                next.located = Err(error);
            }
        }
        let gone = leftovers(SET, &declared, &wanted);
        let gone = Vec::from_iter(gone.into_iter().map(|gone| (may_be_needed(&gone, &wanted), gone)));
        let mut results = self.keep_all(owner, wanted).await;
        let is_settled = results.iter().all(|result| result.standing() == Standing::InSync);
        for (may_be_needed, gone) in gone {
            results.push(match may_be_needed && !is_settled {
                true => Child::put_off(gone.to_string()),
                false => self.remove(owner, self.leftover(SET, gone).await).await,
            });
        }
        results
    }

    /// Services come last, so that they can tell whether their pods have got their labels.
    async fn keep_all(&self, owner: &Located, wanted: Vec<Wanted>) -> Vec<Child> {
        let mut wanted = Vec::from_iter(wanted.into_iter().enumerate());
        wanted.sort_by_key(|(_, next)| next.identity.kind == "core.Service");
        let (mut results, mut stuck_labels) = (Vec::new(), Vec::new());
        for (place, mut next) in wanted {
            let at = |keys| next.located.as_ref().ok()?.object.at(&path(keys)).cloned();
            let (labels, selector) = (at(&LABELS), at(&["spec", "selector"]).unwrap_or_default());
            next.keeps_selector =
                next.identity.kind == "core.Service" && stuck_labels.iter().any(|labels| selects(&selector, labels));
            let result = self.keep(owner, next).await;
            stuck_labels.extend(labels.filter(|_| lacks_its_labels(&result)));
            results.push((place, result));
        }
        results.sort_by_key(|(place, _)| *place);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

pub fn leftovers(set: &str, declared: &[DeclaredResource], wanted: &[Wanted]) -> Vec<Identity> {
    let wanted = BTreeSet::from_iter(wanted.iter().map(|next| &next.identity));
    let of_set = declared.iter().filter(|found| found.sets.iter().any(|name| name == set));
    of_set
        .filter_map(|found| found.resource.clone())
        .map(Identity::from)
        .filter(|found| !wanted.contains(found))
        .collect()
}

/// For while some child is not in sync. That may be the successor, or the very same under a name that is unknown.
fn may_be_needed(gone: &Identity, wanted: &[Wanted]) -> bool {
    NEEDED_BY_PODS.contains(&gone.kind.as_str())
        || wanted.iter().any(|next| next.located.is_err() || next.identity.kind == gone.kind)
}

fn lacks_its_labels(workload: &Child) -> bool {
    workload.decision.as_ref().is_none_or(|decision| {
        decision.outcome() == Outcome::Rejected
            || decision.fields.iter().any(|field| field.blocked && field.path.starts_with(&LABELS.join(".")))
    })
}

fn selects(selector: &Value, labels: &Value) -> bool {
    let terms = Vec::from_iter(selector.as_object().into_iter().flat_map(|terms| terms.iter()));
    !terms.is_empty() && terms.iter().all(|(key, value)| labels.get(key) == Some(value))
}
