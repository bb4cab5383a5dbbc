//! Tells whether a write that the broker is shown is one of the patches that it has handed out.

use super::differences::Difference;
use crate::document::Value;
use crate::engine::model::{FieldValue, Head, OpenPatch, Write, WriteResult};
use crate::engine::tree::{ROOT, SiteId, Tree, is_zero};

/// The open patches, made from `version`, all of whose changes are among those from `before` to `after`.
pub fn carried_patches<'h>(
    head: &'h Head,
    before: &mut Tree<'_>,
    after: &Tree<'_>,
    version: i64,
    writer: &str,
) -> Vec<&'h OpenPatch> {
    let is_carried = |patch: &&OpenPatch| {
        let of_patch =
            |id| after[id].writes().iter().filter(|write| write.is_part_of(patch.id)).map(move |write| (id, write));
        let writes = Vec::from_iter(after.ids().flat_map(of_patch));
        let earlier = Vec::from_iter(writes.iter().map(|(id, _)| before.site_at(&after.path(*id))));
        let has_changed = |(id, was): (SiteId, SiteId)| {
            if id == ROOT { before.exists() != after.exists() } else { before[was].live != after[id].live }
        };
        // Where versions cannot be compared, what the patch was to replace has to be there still.
        let is_from_this_version = |((id, write), was): (&(SiteId, &Write), &SiteId)| {
            let is_as_read = || *id == ROOT || !before[*was].is_visible || before.shows(*was, write.before.as_ref());
            if patch.version == 0 { is_as_read() } else { patch.version == version }
        };
        // The target may rewrite a value beyond recognition, and then the manager's own name has to do.
        writes.iter().map(|(id, _)| *id).zip(earlier.iter().copied()).any(has_changed)
            && writes.iter().zip(&earlier).all(is_from_this_version)
            && writes.iter().all(|(_, write)| !write.has_expired(after.now(), after.policy.in_flight_for))
            && writes.iter().all(|(id, write)| shows(after, *id, write) || (*id != ROOT && writer == patch.manager))
    };
    head.patches.iter().filter(|patch| patch.result != Some(WriteResult::Failed)).filter(is_carried).collect()
}

/// How a change in a write that carries a patch relates to that patch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Own,
    /// A default, or a value on its way, that comes along with the patch.
    Implied,
    /// Something new, which the target or its webhooks may have added on the way.
    Added,
    Foreign,
}

pub fn relation_to(patch: &OpenPatch, change: &Difference, before: &Tree<'_>, after: &Tree<'_>) -> Relation {
    let writes = |id: SiteId| after[id].writes().iter().filter(|write| write.is_part_of(patch.id));
    let replaces = |id: SiteId| writes(id).any(|write| write.value.as_ref().is_none_or(FieldValue::is_single));
    // A list that is sent whole has the values that the target has queued or accepted.
    let is_awaited =
        |write: &Write| write.unseen_until(after.now()).is_some() && after.shows(change.site, write.value.as_ref());
    let is_carried_along = after[change.site].list.is_some()
        && (after[change.site].shape.pending().is_some() || after[change.site].writes().iter().any(is_awaited));
    let mut within = after.subtree(change.site).take(if change.is_order { 1 } else { usize::MAX });
    let site = &after[change.site];
    match site.live.filter(|_| before[change.was].live.is_none()) {
        _ if within.any(|id| writes(id).next().is_some()) || after.upwards(change.site).any(replaces) => Relation::Own,
        _ if is_carried_along => Relation::Implied,
        Some(added) if site.shape.is_filled_in(added) => Relation::Implied,
        Some(_) => Relation::Added,
        None => Relation::Foreign,
    }
}

fn shows(tree: &Tree<'_>, id: SiteId, write: &Write) -> bool {
    let is_inside_live = |wanted| tree[id].live.map_or(is_zero(wanted), |live| contains(live, wanted));
    match &write.value {
        value if id == ROOT => value.is_some() == tree.exists(),
        _ if !tree.exists() => false,
        value => {
            !tree[id].is_visible
                || tree.shows(id, value.as_ref())
                || value.as_ref().and_then(FieldValue::as_value).is_some_and(is_inside_live)
        }
    }
}

/// Targets add defaults to a value, and leave out its zeros.
fn contains(live: &Value, wanted: &Value) -> bool {
    if let Some(members) = wanted.as_object() {
        members.iter().all(|(key, member)| live.get(key).map_or(is_zero(member), |own| contains(own, member)))
    } else if let Some((own, items)) = live.as_list().zip(wanted.as_list()) {
        let mut own = own.iter();
        items.iter().all(|item| own.any(|own| contains(own, item)))
    } else {
        live == wanted
    }
}
