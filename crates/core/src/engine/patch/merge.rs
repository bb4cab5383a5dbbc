//! RFC 7396 merge patches, and update masks, which stop at lists as they do.

use super::spelling::Spelling;
use crate::document::{Path, Value};
use crate::engine::read::{How, View};
use crate::engine::tree::{ROOT, SiteId, Tree};

/// Lists and `text` strings are sent whole, as they stand in `future`.
pub fn write(spelling: Spelling<'_, '_>, patched: &View, future: &View) -> Value {
    let (tree, mut patch) = (spelling.tree, at(spelling, patched, future, ROOT));
    if let Some((path, version)) =
        tree.policy.version_field.as_ref().and_then(|path| Some((path, tree[ROOT].live?.at(path)?)))
    {
        // The version field is never in a list, so there is always a place for it.
        let _ = patch.set(path, version.clone());
    }
    patch
}

fn at(spelling: Spelling<'_, '_>, patched: &View, future: &View, id: SiteId) -> Value {
    let Some((changed, value)) = patched.changed(id).and_then(|changed| Some((changed, changed.value.as_ref()?)))
    else {
        return Value::Null;
    };
    let tree = spelling.tree;
    let whole = || {
        let replaced = spelling.live(id).map(|live| tree[id].shape.without_read_only(live));
        replacing(replaced.as_ref(), &spelling.outgoing(id, value))
    };
    match changed.how {
        How::Replaced => whole(),
        _ if value.as_list().is_some() || tree[id].shape.text().is_some() => {
            spelling.outgoing(id, future.as_sent(tree, id).unwrap_or(value))
        }
        How::Built if !tree.subtree(id).any(|inner| !tree[inner].is_visible) || tree[id].clash.is_some() => whole(),
        How::Built | How::Edited => {
            let member =
                |child: &SiteId| Some((tree[*child].segment.key()?.clone(), at(spelling, patched, future, *child)));
            Value::object(changed.children.iter().filter_map(member))
        }
    }
}

/// An object that replaces another is sent whole, with `null` for the members that go.
fn replacing(live: Option<&Value>, value: &Value) -> Value {
    let Some((live, object)) = live.and_then(Value::as_object).zip(value.as_object()) else { return value.clone() };
    // A `null` that is a value stays only if the patch does not name it.
    let staying = object
        .iter()
        .filter(|(_, member)| !member.is_null())
        .map(|(key, member)| (key.clone(), replacing(live.get(key), member)));
    Value::object(
        staying
            .chain(live.iter().filter(|(key, _)| object.get(key).is_none()).map(|(key, _)| (key.clone(), Value::Null))),
    )
}

pub fn update_mask(tree: &Tree<'_>, patched: &View) -> Vec<Path> {
    let (mut mask, mut waiting) = (Vec::new(), vec![ROOT]);
    while let Some(id) = waiting.pop() {
        let is_object = |value: &Option<Value>| value.as_ref().is_some_and(|value| value.as_object().is_some());
        match patched.changed(id).filter(|changed| {
            is_object(&changed.value) && tree[id].shape.text().is_none() && !changed.children.is_empty()
        }) {
            Some(changed) => waiting.extend(changed.children.iter().rev()),
            None if id == ROOT => {}
            None => mask.push(tree.path(id)),
        }
    }
    mask
}
