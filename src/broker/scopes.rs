//! Keeps two clusters from sharing a scope, and finds a cluster's scope for a caller that names none.

use super::{Broker, BrokerError};
use crate::document::Text;
use crate::engine::name_some;
use crate::store::{Binding, Condition, Reach, Selector};
use chrono::TimeDelta;

/// Limit (what is stored): Scopes that are bound to clusters: {}. The error is `LIMIT_EXCEEDED`.
const MOST_SCOPES: usize = 10_000;

pub struct ScopeWish {
    /// Empty if the caller cannot tell.
    pub cluster: Text,
    pub scope: Option<Text>,
    pub fallback: Text,
    pub rebinds: bool,
}

pub struct FoundScope {
    pub scope: Text,
    /// The cluster's others.
    pub others: Vec<Text>,
    needs_binding: bool,
}

impl Broker {
    /// `permit` says whether the caller may work in the scope that is found.
    pub async fn bind_scope(
        &self,
        wish: &ScopeWish,
        permit: impl Fn(&str) -> Result<(), BrokerError>,
        validate_only: bool,
    ) -> Result<FoundScope, BrokerError> {
        let found = find(&self.0.store.bindings().await?, wish)?;
        permit(&found.scope)?;
        // A flag that is forgotten or mistyped must not pass a hold.
        for other in found.others.iter().filter(|_| wish.scope.is_none() || found.needs_binding) {
            if self.has_hold_or_pause(other).await? {
                return Err(BrokerError::UnclearScope(format!(
                    "this cluster also has the scope '{other}', where something is held or paused; pass that as --scope, or another with --rebind"
                )));
            }
        }
        if validate_only || !found.needs_binding {
            return Ok(found);
        }
        // Two new clusters may race for one scope.
        let mut change = self.change_settings().await?;
        let bindings = change.bindings().await?;
        if bindings.len() >= MOST_SCOPES && !wish.rebinds {
            return Err(BrokerError::over_limit(
                "the broker",
                format!("is at the limit of {MOST_SCOPES} scopes of clusters"),
            ));
        }
        let found = find(&bindings, wish)?;
        permit(&found.scope)?;
        if wish.rebinds {
            change.unbind(&wish.cluster).await?;
        }
        change.bind(&found.scope, &wish.cluster).await?;
        change.commit().await?;
        Ok(found)
    }

    async fn has_hold_or_pause(&self, scope: &Text) -> Result<bool, BrokerError> {
        let selector = Selector { scope: Some(scope.clone()), ..Selector::default() };
        let held =
            self.list((selector, Reach::Everything), Some((Condition::Held, TimeDelta::zero())), None, 1).await?;
        let pauses = self.pauses().await?;
        Ok(!held.resources.is_empty() || pauses.iter().any(|pause| pause.selector.scope.as_ref() == Some(scope)))
    }
}

fn find(bindings: &[Binding], wish: &ScopeWish) -> Result<FoundScope, BrokerError> {
    let own =
        Vec::from_iter(bindings.iter().filter(|binding| binding.cluster == wish.cluster).map(|binding| &binding.scope));
    let is_taken =
        |scope: &Text| bindings.iter().any(|binding| binding.scope == *scope && binding.cluster != wish.cluster);
    let unclear = |problem: String| Err(BrokerError::UnclearScope(problem));
    let scope = match (&wish.scope, &own[..]) {
        (Some(scope), _) => scope.clone(),
        (None, [only]) => (*only).clone(),
        (None, [first, ..]) if first.is_empty() => Text::default(),
        (None, [_, _, ..]) => {
            return unclear(format!(
                "this cluster is known under the scopes {}; pass --scope, and add --rebind to make that its only one",
                name_some(own.iter().map(|scope| format!("'{scope}'")))
            ));
        }
        (None, []) if wish.cluster.is_empty() && bindings.iter().any(|binding| !binding.scope.is_empty()) => {
            return unclear("the broker knows clusters by name, and this user may not get the namespace kube-system to tell which this is; pass --scope".to_owned());
        }
        (None, [])
            if !wish.rebinds && is_taken(&Text::default()) && !wish.cluster.is_empty() && !wish.fallback.is_empty() =>
        {
            if is_taken(&wish.fallback) {
                format!("{}-{}", wish.fallback, wish.cluster).into()
            } else {
                wish.fallback.clone()
            }
        }
        (None, []) => Text::default(),
    };
    if wish.cluster.is_empty() {
        return Ok(FoundScope { scope, others: Vec::new(), needs_binding: false });
    }
    if is_taken(&scope) && !wish.rebinds {
        let name = if scope.is_empty() { "the default scope".to_owned() } else { format!("the scope '{scope}'") };
        return unclear(format!(
            "{name} is another cluster's; give this one its own with --scope, or if it is that cluster rebuilt, pass --rebind"
        ));
    }
    let others = Vec::from_iter(own.iter().filter(|other| ***other != scope).map(|other| (*other).clone()));
    let needs_binding = !own.contains(&&scope) || (wish.rebinds && !others.is_empty());
    Ok(FoundScope { scope, others: if wish.rebinds { Vec::new() } else { others }, needs_binding })
}
