//! Tells whether a write that the broker is shown is one of the patches that it has handed out.

use super::{ROOT, SiteId, Tree};
use crate::document::Value;
use crate::engine::model::{FieldValue, Head, OpenPatch, Write};

/// Whether going from `before` to `after` has all the changes of an unconfirmed patch that was made from `version`.
pub fn carries_a_patch(head: &Head, before: &mut Tree<'_>, after: &Tree<'_>, version: i64, writer: &str) -> bool {
    let is_carried = |patch: &OpenPatch| {
        let of_patch =
            |id| after[id].writes().iter().filter(|write| write.is_part_of(patch.id)).map(move |write| (id, write));
        let writes = Vec::from_iter(after.ids().flat_map(of_patch));
        let mut has_changed = |id: SiteId| {
            let was = before.site_at(&after.path(id));
            if id == ROOT { before.exists() != after.exists() } else { before[was].live != after[id].live }
        };
        // The target may rewrite a value beyond recognition, and then the manager's own name has to do.
        writes.iter().any(|(id, _)| has_changed(*id))
            && writes.iter().all(|(id, write)| shows(after, *id, write) || (*id != ROOT && writer == patch.manager))
    };
    head.patches.iter().filter(|patch| patch.version == version || patch.version == 0).any(is_carried)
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

fn is_zero(value: &Value) -> bool {
    value.is_empty_container() || [Value::Null, Value::Bool(false), Value::Int(0), "".into()].contains(value)
}
