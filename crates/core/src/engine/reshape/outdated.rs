//! Last-applied values that can no longer be trusted. Against them an unchanged wish would pass for an
//! edit, so they are forgotten and their managers adopt again.

use std::borrow::Cow;
use std::sync::Arc;

use crate::engine::model::{Applied, Claim, Entry, Environment, FieldValue, State};

pub fn forget<'s>(state: &'s State, environment: Environment<'_>) -> Cow<'s, State> {
    let mut state = Cow::Borrowed(state);
    if state.head.digest_key_id != environment.digest_key.id() {
        forget_digests(state.to_mut());
        state.to_mut().head.digest_key_id = environment.digest_key.id();
    }
    if state.head.recoveries != environment.recoveries {
        forget_all_that_was_applied(state.to_mut());
        state.to_mut().head.recoveries = environment.recoveries;
    }
    state
}

/// Digests made under another key match nothing.
fn forget_digests(state: &mut State) {
    let is_secret = |value: Option<&FieldValue>| matches!(value, Some(FieldValue::Secret(_)));
    let has_secret = |entry: &Entry| is_secret(entry.declared()) || is_secret(entry.last_applied());
    for field in state.fields.iter_mut().filter(|field| field.entries.iter().any(has_secret)).map(Arc::make_mut) {
        (field.seen, field.mask, field.writes, field.removals) = Default::default();
        for entry in &mut field.entries {
            (entry.applied, entry.footprint.rewrite) = (Applied::Unknown, None);
        }
    }
}

/// A restored state knows nothing of the writes since its backup. Claims and holds stay: they only keep writes back.
fn forget_all_that_was_applied(state: &mut State) {
    for field in state.fields.iter_mut().map(Arc::make_mut) {
        (field.writes, field.removals) = Default::default();
        field.seen.take_if(|_| field.is_hidden);
        for entry in &mut field.entries {
            (entry.applied, entry.withheld_under, entry.footprint) = Default::default();
            if !entry.has_claim() {
                entry.set_claim(Claim::None, entry.since);
            }
        }
    }
    state.fields.retain(|field| !field.is_empty());
    state.head.patches.clear();
    state.head.managers.iter_mut().for_each(|manager| manager.has_adopted = false);
}
