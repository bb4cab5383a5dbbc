//! The names that items and members have in paths, and which of them are the same.

use crate::document::Object;
use foldhash::HashMap;

use super::Shape;
use crate::document::{Listed, Matcher, Path, Segment, Selector, States, Text, Value};
use crate::policy::{KeyExpression, ListKind};

/// An item of a list that is not atomic.
pub struct Item<'v> {
    /// Its name, in the document's spelling.
    pub segment: Segment,
    /// Its name, in the spelling that all equal items share.
    pub identity: Segment,
    pub value: &'v Value,
}

impl Shape<'_> {
    /// Whether `name`, in a pattern, means `item` of this list.
    pub fn names(&self, name: &Segment, item: Listed<'_>) -> bool {
        name.names(item, |selector, value| self.selects(selector, value))
    }

    /// Whether each item can have a path of its own, which must never spell out a secret.
    pub(super) fn can_name(&self, items: &[Value]) -> bool {
        let is_secret =
            |shape: Self, value: Option<&Value>| shape.sensitive || value.is_some_and(|v| shape.holds_secret(v));
        match self.list_kind() {
            ListKind::Atomic => false,
            ListKind::Positional => true,
            ListKind::Set => {
                !self.policy.conceals()
                    || !items
                        .iter()
                        .any(|item| is_secret(self.any_item(), Some(item)) || self.any_item().holds_hidden(item))
            }
            ListKind::Computed(keys) => {
                !self.policy.has_secrets
                    || !items.iter().any(|item| keys.iter().any(|key| self.reads_secret(key, item)))
            }
            ListKind::Keyed(keys) => items.iter().all(|item| {
                matches!(item, Value::Object(_) | Value::Null)
                    && !(self.policy.has_secrets
                        && keys.iter().any(|key| is_secret(self.any_item().key(key), item.get(key))))
            }),
        }
    }

    /// Names the items of a list whose form is [`Form::Items`].
    pub fn items<'v>(&self, items: &'v [Value]) -> Vec<Item<'v>> {
        let any_item = self.any_item();
        let mut counts = HashMap::<Selector, usize>::default();
        let name = |(index, value): (usize, &'v Value)| {
            let Some(selector) = self.selector(value) else {
                return Item { segment: Segment::Index(index), identity: Segment::Index(index), value };
            };
            let shared = any_item.canonical_selector(&selector);
            let nth = *counts.entry(shared.clone()).and_modify(|count| *count += 1).or_insert(1);
            Item { segment: Segment::Item { selector, nth }, identity: Segment::Item { selector: shared, nth }, value }
        };
        items.iter().enumerate().map(name).collect()
    }

    /// The spelling of `segment` that all equal items of this list, or members of this object, share.
    pub fn identity(&self, segment: &Segment) -> Segment {
        match segment {
            Segment::Item { selector, nth } => {
                Segment::Item { selector: self.any_item().canonical_selector(selector), nth: *nth }
            }
            Segment::Key(key) => Segment::Key(self.member_identity(key)),
            Segment::Index(_) => segment.clone(),
        }
    }

    /// Whether documents are divided as far as `path` goes, and in the way in which it names their items.
    pub fn leads_to_field(&self, path: &Path) -> bool {
        let step = |shape: Self, segment: &Segment| {
            let kind = shape.list_kind();
            let fits = match segment {
                Segment::Key(_) => true,
                Segment::Index(_) => *kind == ListKind::Positional,
                Segment::Item { selector: Selector::Value(_), .. } => *kind == ListKind::Set,
                Segment::Item { selector: Selector::Keys(keys), .. } => {
                    keys.iter().map(|(key, _)| key).eq(kind.key_names())
                }
            };
            (fits && !shape.is_atomic()).then(|| shape.child(segment))
        };
        path.segments().iter().try_fold(self.clone(), step).is_some()
    }

    /// The same for each segment of a path from here.
    pub fn identities(&self, path: &Path) -> Vec<Segment> {
        let step = |shape: &mut Self, segment| Some(std::mem::replace(shape, shape.child(segment)).identity(segment));
        path.segments().iter().scan(self.clone(), step).collect()
    }

    /// Whether `item` of this list has the keys or the value that `wanted` names.
    fn selects(&self, wanted: &Selector, item: &Value) -> bool {
        let found = match wanted {
            Selector::Keys(keys) => Selector::Keys(
                keys.iter().map(|(key, _)| (key.clone(), item.get(key).cloned().unwrap_or_default())).collect(),
            ),
            Selector::Value(_) => Selector::Value(item.clone()),
        };
        let any_item = self.any_item();
        any_item.canonical_selector(wanted) == any_item.canonical_selector(&found)
    }

    fn canonical_selector(&self, selector: &Selector) -> Selector {
        let key = |(name, value): &(Text, Value)| {
            let shape = self.key(name);
            let value = if value.is_null() { shape.missing_means().unwrap_or(value) } else { value };
            (name.clone(), shape.canonical(value))
        };
        match selector {
            Selector::Keys(keys) => Selector::Keys(keys.iter().map(key).collect()),
            Selector::Value(value) => Selector::Value(self.canonical(value)),
        }
    }

    /// The shape of an item that has no name, because its list is read as one value.
    pub(super) fn within_list(&self, index: usize, item: &Value) -> Self {
        self.item(Listed { name: self.computed_name(item).as_ref(), ..Listed::unnamed(index, item) })
    }

    /// What tells `item` from the others in this list, unless its place does. A key that cannot be worked out is missing.
    pub fn selector(&self, item: &Value) -> Option<Selector> {
        Some(match self.list_kind() {
            ListKind::Positional | ListKind::Atomic => return None,
            ListKind::Keyed(keys) if !item.is_null() => Selector::Keys(
                keys.iter().map(|key| (key.clone(), item.get(key).cloned().unwrap_or_default())).collect(),
            ),
            ListKind::Computed(keys) if !item.is_null() => {
                Selector::Keys(keys.iter().map(|key| (key.name.clone(), key.of(item).unwrap_or_default())).collect())
            }
            ListKind::Keyed(_) | ListKind::Computed(_) | ListKind::Set => Selector::Value(item.clone()),
        })
    }

    /// The spelling of a member's name that all equal names share.
    pub fn member_identity(&self, name: &Text) -> Text {
        if self.is_caseless() { name.to_lowercase().into() } else { name.clone() }
    }

    /// Gives a member's name as `object`, which is here, spells it.
    pub(super) fn names_in(&self, object: &Object) -> impl Fn(&Text) -> Text {
        let names = object.iter().filter(|_| self.is_caseless()).map(|(name, _)| (self.member_identity(name), name));
        let names: HashMap<_, _> = names.collect();
        move |name| names.get(&self.member_identity(name)).map_or(name, |own| own).clone()
    }

    /// Steps other patterns than the policy's, such as those of holds, to a member of this object.
    pub fn after_key<T>(&self, matcher: &Matcher<T>, states: &States, key: &str) -> States {
        if self.is_caseless() { matcher.after_caseless_key(states, key) } else { matcher.after_key(states, key) }
    }

    /// Calls `found` with the notes of `matcher` that `value` and each thing in it reach.
    pub fn search<T>(&self, matcher: &Matcher<T>, states: &States, value: &Value, found: &mut impl FnMut(&T)) {
        matcher.notes(states).for_each(&mut *found);
        if states.is_empty() {
            return;
        }
        for (key, member) in value.as_object().into_iter().flat_map(|object| object.iter()) {
            self.key(key).search(matcher, &self.after_key(matcher, states, key), member, found);
        }
        for (index, item) in value.as_list().unwrap_or_default().iter().enumerate() {
            let name = self.computed_name(item);
            let listed = Listed { name: name.as_ref(), ..Listed::unnamed(index, item) };
            self.item(listed).search(
                matcher,
                &matcher.after_item(states, |name| self.names(name, listed)),
                item,
                found,
            );
        }
    }

    /// Such a name is not among the item's members, so a pattern could not find it there.
    fn computed_name(&self, item: &Value) -> Option<Segment> {
        let selector = matches!(self.list_kind(), ListKind::Computed(_)).then(|| self.selector(item))??;
        Some(Segment::Item { selector, nth: 1 })
    }

    /// Whether `key` reads a secret of `item`, which is in this list.
    fn reads_secret(&self, key: &KeyExpression, item: &Value) -> bool {
        key.expression.places().iter().any(|read| {
            let shape = read.keys.iter().fold(self.any_item(), |shape, key| shape.key(key));
            let value = read.keys.iter().try_fold(item, |value, key| value.get(key));
            shape.sensitive || value.is_some_and(|value| shape.holds_secret(value))
        })
    }
}
