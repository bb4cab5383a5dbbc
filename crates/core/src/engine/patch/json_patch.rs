//! RFC 6902 JSON Patches. All tests come first, so each speaks of the document as it was read.

use super::spelling::Spelling;
use std::collections::VecDeque;

use foldhash::HashSet;

use crate::document::{Segment, Value};
use crate::engine::read::{Changed, How, View};
use crate::engine::tree::{ROOT, SiteId, Tree};
use crate::policy::Shape;

/// An object that live does not show can only be written whole, as it stands in `future`.
pub fn write(spelling: Spelling<'_, '_>, patched: &View, future: &View) -> Value {
    let tree = spelling.tree;
    let mut writer = Writer {
        tree,
        spelling,
        patched,
        future,
        tests: Vec::new(),
        operations: Vec::new(),
        guarded: Default::default(),
    };
    if let Some((path, version)) =
        tree.policy.version_field.as_ref().and_then(|path| Some((path, tree[ROOT].live?.at(path)?)))
    {
        let pointer =
            path.segments().iter().filter_map(Segment::key).fold(String::new(), |pointer, key| member(&pointer, key));
        writer.tests.push(operation("test", &pointer, Some(version)));
    }
    writer.change(ROOT, "");
    Value::list(writer.tests.into_iter().chain(writer.operations))
}

struct Writer<'t, 'a> {
    tree: &'t Tree<'a>,
    spelling: Spelling<'t, 'a>,
    patched: &'t View,
    future: &'t View,
    tests: Vec<Value>,
    operations: Vec<Value>,
    guarded: HashSet<SiteId>,
}

fn member(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

fn operation(name: &str, pointer: &str, value: Option<&Value>) -> Value {
    Value::object(
        [("op", name.into()), ("path", pointer.into())].into_iter().chain(value.map(|value| ("value", value.clone()))),
    )
}

impl Writer<'_, '_> {
    fn change(&mut self, id: SiteId, pointer: &str) {
        let Some(changed) = self.patched.changed(id) else { return };
        let is_in_live = self.tree[id].live.is_some();
        match (changed.how, &changed.value) {
            (How::Edited, Some(value)) if self.tree[id].shape.text().is_some() => self.replace_text(id, value, pointer),
            (How::Edited, Some(Value::List(_))) => self.edit_list(id, changed, pointer),
            (How::Edited, _) => {
                for (child, key) in
                    changed.children.iter().filter_map(|child| Some((*child, self.tree[*child].segment.key()?)))
                {
                    self.change(child, &member(pointer, key));
                }
            }
            (How::Built, Some(value)) if !self.tree[id].segment.is_item() => {
                self.put("add", pointer, id, self.future.as_sent(self.tree, id).unwrap_or(value))
            }
            (_, Some(value)) => self.put(if is_in_live { "replace" } else { "add" }, pointer, id, value),
            (_, None) if is_in_live => self.operations.push(operation("remove", pointer, None)),
            // A `writeOnly` value that live does not show cannot be removed, only cleared.
            (_, None) => self.operations.push(operation("add", pointer, Some(&Value::Null))),
        }
    }

    fn put(&mut self, name: &str, pointer: &str, id: SiteId, value: &Value) {
        self.operations.push(operation(name, pointer, Some(&self.spelling.outgoing(id, value))));
    }

    /// The string carries the fields of others, so it must still be the one that was read.
    fn replace_text(&mut self, id: SiteId, value: &Value, pointer: &str) {
        self.test_scalars(&self.tree[id].shape, self.spelling.live(id).unwrap_or(&Value::Null), pointer);
        self.put("replace", pointer, id, self.future.as_sent(self.tree, id).unwrap_or(value));
    }

    fn edit_list(&mut self, list: SiteId, changed: &Changed, pointer: &str) {
        let tree = self.tree;
        let is_removed = |item: SiteId| self.patched.changed(item).is_some_and(|changed| changed.value.is_none());
        let live: Vec<_> = tree[list].children.iter().copied().filter(|item| tree[*item].live.is_some()).collect();
        let (removed, kept): (Vec<_>, Vec<_>) = live.into_iter().partition(|item| is_removed(*item));
        for &item in kept.iter().filter(|item| self.patched.changed(**item).is_some()).chain(removed.iter().rev()) {
            self.guard(item, pointer);
            self.change(item, &format!("{pointer}/{}", tree[item].live_index));
        }

        // The items before `place` are where they belong, and `rest` follows them.
        let mut rest = VecDeque::from(kept);
        for (place, &item) in changed.items.iter().enumerate() {
            let (to, displaced) = (format!("{pointer}/{place}"), rest.front().copied());
            let offset = tree[item].live.and_then(|_| rest.iter().position(|other| *other == item));
            if offset != Some(0) {
                displaced.into_iter().chain(offset.map(|_| item)).for_each(|item| self.guard(item, pointer));
            }
            match offset {
                Some(0) => {}
                Some(offset) => {
                    let from = format!("{pointer}/{}", place + offset);
                    self.operations.push(Value::object([
                        ("op", "move".into()),
                        ("from", from.into()),
                        ("path", to.into()),
                    ]));
                }
                None => {
                    // An item that is known by its place must land at that place, or fail.
                    let is_appended = displaced.is_none() && !matches!(tree[item].segment, Segment::Index(_));
                    let to = if is_appended { format!("{pointer}/-") } else { to };
                    self.patched.as_sent(tree, item).into_iter().for_each(|value| self.put("add", &to, item, value));
                }
            }
            offset.and_then(|offset| rest.remove(offset));
        }
    }

    /// Tests that the item is still at the place where it was read.
    fn guard(&mut self, item: SiteId, list_pointer: &str) {
        let site = &self.tree[item];
        let Some(live) =
            self.spelling.live(item).map(|live| site.shape.without_nulls(live)).filter(|_| self.guarded.insert(item))
        else {
            return;
        };
        let pointer = format!("{list_pointer}/{}", site.live_index);
        let keys = self.tree[site.parent].shape.key_fields();
        let tests = self.tests.len();
        // Repeated keys do not tell items apart.
        if matches!(site.segment, Segment::Item { nth: 1, .. }) {
            for (key, value) in keys.iter().filter_map(|key| Some((key, live.get(key)?))) {
                self.test_scalars(&site.shape.key(key), value, &member(&pointer, key));
            }
        }
        if self.tests.len() == tests {
            self.test_scalars(&site.shape, &live, &pointer);
        }
    }

    /// Objects are not tested whole: the target's own copy may have `null` members that a read leaves out.
    fn test_scalars(&mut self, shape: &Shape<'_>, value: &Value, pointer: &str) {
        match value {
            _ if shape.is_sensitive() || (shape.text().is_some() && shape.holds_secret(&shape.opened_live(value))) => {}
            Value::Object(object) => {
                object.iter().for_each(|(key, value)| self.test_scalars(&shape.key(key), value, &member(pointer, key)))
            }
            Value::List(items) if shape.holds_secret(&shape.opened_live(value)) || items.is_empty() => {}
            Value::List(items) => items
                .iter()
                .enumerate()
                .for_each(|(at, item)| self.test_scalars(&shape.any_item(), item, &format!("{pointer}/{at}"))),
            scalar @ (Value::Null
            | Value::Bool(_)
            | Value::Int(_)
            | Value::Uint(_)
            | Value::Decimal(_)
            | Value::Text(_)) => self.tests.push(operation("test", pointer, Some(scalar))),
        }
    }
}
