//! Writes what was decided as a merge patch, a JSON Patch, a full document and an update mask.

mod json_patch;
mod merge;

use crate::document::{Path, Value};
use crate::engine::decide::{Verdicts, Why};
use crate::engine::model::FieldValue;
use crate::engine::read::{Effect, ROOT, Reading, SiteId, View};
use crate::policy::PatchFormat;

/// A patch, and the paths that it changes.
pub struct Patch {
    pub body: Value,
    pub update_mask: Vec<Path>,
}

pub fn write(reading: &Reading<'_>, verdicts: &Verdicts<'_>) -> Patch {
    let tree = &reading.tree;
    let effects = verdicts.effects(tree);
    let patched = View::new(tree, effects.iter().cloned(), reading.declarer);
    let unmasked =
        tree.policy.has_secrets.then(|| View::new(tree, unmasking(reading, verdicts).chain(effects), reading.declarer));
    let unmasked = unmasked.as_ref().unwrap_or(&patched);
    let body = match reading.format {
        _ if !tree.exists() => patched.document(tree).clone(),
        PatchFormat::JsonPatch => json_patch::write(tree, &patched, unmasked),
        PatchFormat::Merge => merge::write(tree, &patched, unmasked),
    };
    Patch { body, update_mask: merge::update_mask(tree, &patched) }
}

/// The whole resource after `effects`, with the values in flight or queued.
pub fn document(reading: &Reading<'_>, verdicts: &Verdicts<'_>) -> Value {
    let effects = verdicts.effects(&reading.tree);
    reading
        .after(&unmasking(reading, verdicts).chain(effects).collect::<Vec<_>>())
        .as_sent(&reading.tree, ROOT)
        .cloned()
        .unwrap_or_else(Value::empty_object)
}

/// Live's mask is never copied: the caller's own value stands if it is in sync, and else none.
fn unmasking<'a>(reading: &'a Reading<'_>, verdicts: &'a Verdicts<'_>) -> impl Iterator<Item = (SiteId, Effect)> + 'a {
    let tree = &reading.tree;
    tree.ids().filter(|id| *id != ROOT && tree.policy.has_secrets).filter_map(move |id| {
        let site = &tree[id];
        let is_in_sync = verdicts.by_site[id].as_ref().is_some_and(|verdict| verdict.why == Why::InSync);
        let own = site.wish.clone().filter(|wish| is_in_sync && wish.is_single() && !site.is_visible);
        let masked = site.mask();
        // A mask can stand for a whole object. The caller's values inside it then take its place.
        let is_replaced = || {
            tree.subtree(id).skip(1).any(|inner| {
                verdicts.by_site[inner].as_ref().is_some_and(|v| v.why == Why::InSync || v.effect.is_some())
            })
        };
        let unmasked = masked
            .filter(|_| !is_replaced())
            .and(tree.as_read(id))
            .map(|live| site.shape.without_write_only(live).map(FieldValue::Value).into());
        own.map(Effect::Set).or(unmasked).map(|effect| (id, effect))
    })
}
