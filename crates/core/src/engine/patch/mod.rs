//! Writes what was decided as a merge patch, a JSON Patch, a full document and an update mask.

mod json_patch;
mod merge;
mod spelling;

use self::spelling::Spelling;
use crate::document::{Path, Value};
use crate::engine::decide::{Verdicts, Why};
use crate::engine::model::FieldValue;
use crate::engine::read::{Reading, View};
use crate::engine::tree::{Effect, ROOT, SiteId};
use crate::policy::PatchFormat;

/// One result, which each format spells in its own way.
pub struct Outlook<'r> {
    reading: &'r Reading<'r>,
    /// Where the patch writes.
    patched: View,
    /// The resource as it will be, with the values in flight or queued. Whatever a format has to send whole comes
    /// from here, so that it undoes no other write. `None` if it is `patched`.
    future: Option<View>,
}

impl<'r> Outlook<'r> {
    pub fn new(reading: &'r Reading<'r>, verdicts: &Verdicts<'_>) -> Self {
        let effects = verdicts.effects(&reading.tree);
        let patched = View::new(&reading.tree, effects.iter().cloned(), reading.declarer);
        let has_more = reading.tree.policy.has_secrets || !reading.awaited.is_empty();
        let future = has_more.then(|| reading.after(&unmasking(reading, verdicts).chain(effects).collect::<Vec<_>>()));
        Self { reading, patched, future }
    }

    fn future(&self) -> &View {
        self.future.as_ref().unwrap_or(&self.patched)
    }

    fn spelling(&self) -> Spelling<'_, 'r> {
        Spelling { tree: &self.reading.tree, proposal: self.reading.proposal }
    }

    /// In the caller's format.
    pub fn patch(&self) -> Value {
        let tree = &self.reading.tree;
        match self.reading.format {
            _ if !tree.exists() => self.spelling().outgoing(ROOT, self.patched.document(tree)),
            PatchFormat::JsonPatch => json_patch::write(self.spelling(), &self.patched, self.future()),
            PatchFormat::Merge => merge::write(self.spelling(), &self.patched, self.future()),
        }
    }

    pub fn update_mask(&self) -> Vec<Path> {
        merge::update_mask(&self.reading.tree, &self.patched)
    }

    /// `None` while it would lack a write in flight.
    pub fn document(&self) -> Option<Value> {
        self.future()
            .as_sent(&self.reading.tree, ROOT)
            .filter(|_| self.reading.unknown_results.is_empty() && self.reading.blurred_until().is_none())
            .map(|document| self.spelling().outgoing(ROOT, document))
    }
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
        let unmasked = masked.filter(|_| !is_replaced()).and(tree.as_read(id)).map(|live| {
            site.shape.without_write_only(live).map_or(Effect::LeaveOut, |rest| Effect::Set(FieldValue::Value(rest)))
        });
        own.map(Effect::Set).or(unmasked).map(|effect| (id, effect))
    })
}
