//! The exceptions in force, by the resources that they are for. Finding a resource's costs the same however many there are.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::BrokerError;
use super::catalog::PolicyInForce;
use crate::document::Text;
use crate::engine::ResourceKey;
use crate::policy::Policy;

#[derive(Default)]
pub struct Exceptions(HashMap<Text, HashMap<Text, OfScope>>);

#[derive(Default)]
struct OfScope {
    by_name: HashMap<Text, Exception>,
    by_prefix: HashMap<Text, Exception>,
    prefix_lengths: BTreeSet<usize>,
}

pub struct Exception {
    pub in_force: PolicyInForce,
    /// Its rules, those of the broader exceptions, and the kind's policy.
    joined: OnceLock<Policy>,
}

impl Exceptions {
    pub fn add(&mut self, ResourceKey { scope, kind, name }: ResourceKey, in_force: PolicyInForce) {
        let own = self.0.entry(kind).or_default().entry(scope).or_default();
        let exception = Exception { in_force, joined: OnceLock::new() };
        match name.strip_suffix('*') {
            Some(prefix) => {
                own.prefix_lengths.insert(prefix.len());
                own.by_prefix.insert(prefix.into(), exception)
            }
            None => own.by_name.insert(name, exception),
        };
    }

    pub fn all(&self) -> impl Iterator<Item = &PolicyInForce> {
        let scopes = self.0.values().flat_map(HashMap::values);
        scopes.flat_map(|own| own.by_name.values().chain(own.by_prefix.values())).map(|exception| &exception.in_force)
    }

    /// Each with the name that it is for, or a prefix and `*`.
    pub fn of(&self, kind: &str, scope: &str) -> impl Iterator<Item = (String, &PolicyInForce)> {
        self.0.get(kind).and_then(|scopes| scopes.get(scope)).into_iter().flat_map(|own| {
            let by_name = own.by_name.iter().map(|(name, exception)| (name.to_string(), &exception.in_force));
            by_name.chain(own.by_prefix.iter().map(|(prefix, exception)| (format!("{prefix}*"), &exception.in_force)))
        })
    }

    /// The one for exactly this resource.
    pub fn own(&self, key: &ResourceKey) -> Option<&PolicyInForce> {
        Some(&self.0.get(&key.kind)?.get(&key.scope)?.by_name.get(&key.name)?.in_force)
    }

    /// The narrowest first.
    fn covering<'s>(&'s self, key: &ResourceKey) -> impl Iterator<Item = &'s Exception> {
        self.0.get(&key.kind).and_then(|scopes| scopes.get(&key.scope)).into_iter().flat_map(|own| {
            let lengths = own.prefix_lengths.range(..=key.name.len()).rev();
            let by_prefix = lengths.filter_map(|length| own.by_prefix.get(key.name.get(..*length)?));
            own.by_name.get(&key.name).into_iter().chain(by_prefix)
        })
    }

    /// The kind's `policy` with the exceptions for `key`.
    pub fn applied_to<'s>(&'s self, policy: &'s Policy, key: &ResourceKey) -> Result<&'s Policy, BrokerError> {
        let Some(Exception { joined, .. }) = self.covering(key).next() else { return Ok(policy) };
        if let Some(joined) = joined.get() {
            return Ok(joined);
        }
        let made = self.join(policy, key)?;
        Ok(joined.get_or_init(|| made))
    }

    /// The same for any policy, made anew each time.
    pub fn join(&self, policy: &Policy, key: &ResourceKey) -> Result<Policy, BrokerError> {
        let compiled = self.covering(key).map(|exception| exception.in_force.compiled.as_ref().map(Arc::as_ref));
        let compiled = compiled.collect::<Option<Vec<_>>>();
        Ok(policy.with_exceptions(&compiled.ok_or_else(|| BrokerError::UnreadablePolicy(key.to_string().into()))?))
    }

    pub fn has_any_for(&self, key: &ResourceKey) -> bool {
        self.covering(key).next().is_some()
    }
}
