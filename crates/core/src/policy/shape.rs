//! What a policy says about one place in a document.

use std::cmp::Ordering;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::expression::Expression;

use super::{Compare, FieldTraits, ListKind, Policy, Range, Rule};
use crate::document::{Comparison, Listed, Path, Segment, Selector, States, Text, Value};

/// The traits and rules that apply at one place. Step from [`Policy::root`] to reach any other.
#[derive(Clone)]
pub struct Shape<'p> {
    policy: &'p Policy,
    states: States,
    /// The entries of `fields` that match, the strongest first.
    traits: SmallVec<[u32; 4]>,
    /// The rules that cover this place, in the policy's order.
    rules: SmallVec<[u32; 4]>,
    sensitive: bool,
    write_only: bool,
}

/// How a value divides into fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A scalar, or an atomic list or object: one field.
    Single,
    /// An object whose members are owned one by one.
    Members,
    /// A list whose items are owned one by one.
    Items,
}

/// An item of a list that is not atomic.
pub struct Item<'v> {
    /// Its name, in the document's spelling.
    pub segment: Segment,
    /// Its name, in the spelling that all equal items share.
    pub identity: Segment,
    pub value: &'v Value,
}

impl<'p> Shape<'p> {
    pub(super) fn root(policy: &'p Policy) -> Self {
        let (states, traits, rules) = Default::default();
        Self { policy, states, traits, rules, sensitive: false, write_only: false }.enter(policy.matcher.start())
    }

    fn enter(&self, states: States) -> Self {
        let mut shape = Self { states: States::new(), traits: SmallVec::new(), rules: self.rules.clone(), ..*self };
        if states.is_empty() {
            return shape;
        }
        for state in self.policy.matcher.notes(&states) {
            shape.traits.extend_from_slice(&state.fields);
            shape.rules.extend_from_slice(&state.rules);
        }
        shape.states = states;
        shape.traits.sort_unstable();
        shape.rules.sort_unstable();
        shape.rules.dedup();
        shape.write_only |= shape.find(|field| field.write_only) == Some(true);
        shape.sensitive |= shape.write_only || shape.find(|field| field.sensitive) == Some(true);
        shape
    }

    pub fn key(&self, key: &str) -> Self {
        self.enter(self.policy.matcher.after_key(&self.states, key))
    }

    /// The shape that all items of this list share.
    pub fn any_item(&self) -> Self {
        self.enter(self.policy.matcher.after_item(&self.states, |_| false))
    }

    pub fn child(&self, segment: &Segment) -> Self {
        segment.key().map_or_else(|| self.item(Listed::named(segment)), |key| self.key(key))
    }

    fn item(&self, item: Listed<'_>) -> Self {
        self.enter(self.policy.matcher.after_item(&self.states, |name| self.names(name, item)))
    }

    /// Whether `name`, in a pattern, means `item` of this list.
    pub fn names(&self, name: &Segment, item: Listed<'_>) -> bool {
        name.names(item, |selector, value| self.selects(selector, value))
    }

    pub fn at(&self, path: &Path) -> Self {
        path.segments().iter().fold(self.clone(), |shape, segment| shape.child(segment))
    }

    fn find<T>(&self, pick: impl Fn(&'p FieldTraits) -> Option<T>) -> Option<T> {
        self.traits.iter().find_map(|place| pick(&self.policy.fields[*place as usize]))
    }

    /// The rules that cover this place, each with its place in the policy.
    pub fn rules(&self) -> impl Iterator<Item = (usize, &'p Rule)> + use<'_, 'p> {
        self.rules.iter().map(|place| (*place as usize, &self.policy.rules[*place as usize]))
    }

    pub fn list_kind(&self) -> &'p ListKind {
        self.find(|field| field.list.as_ref()).unwrap_or(&ListKind::Atomic)
    }

    /// The names of the key fields, if this is a keyed list.
    pub fn key_fields(&self) -> &'p [Text] {
        match self.list_kind() {
            ListKind::Keyed(keys) => keys,
            _ => &[],
        }
    }

    pub fn is_ordered(&self) -> bool {
        self.find(|field| field.ordered) == Some(true) && matches!(self.list_kind(), ListKind::Keyed(_) | ListKind::Set)
    }

    pub fn is_whole(&self) -> bool {
        self.find(|field| field.whole) == Some(true)
    }

    /// Whether an object or list here is one field, whatever it holds.
    pub fn is_atomic(&self) -> bool {
        // Live cannot say which items of a `writeOnly` list exist, or whether a `whole` one does.
        let is_unseen_unit = self.write_only && (self.is_whole() || *self.list_kind() != ListKind::Atomic);
        self.find(|field| field.atomic) == Some(true)
            || self.follows().is_some()
            || self.pending().is_some()
            || is_unseen_unit
    }

    pub fn missing_means(&self) -> Option<&'p Value> {
        self.find(|field| field.missing_means.as_ref())
    }

    pub fn range(&self) -> Option<&'p Range> {
        self.find(|field| field.range.as_ref())
    }

    pub fn follows(&self) -> Option<&'p Expression> {
        self.find(|field| field.follows.as_ref())
    }

    pub fn pending(&self) -> Option<&'p Expression> {
        self.find(|field| field.pending.as_ref())
    }

    pub fn one_of(&self) -> &'p [Text] {
        self.find(|field| field.one_of.as_deref()).unwrap_or_default()
    }

    pub fn is_sensitive(&self) -> bool {
        self.sensitive
    }

    pub fn is_write_only(&self) -> bool {
        self.write_only
    }

    /// Whether something at or below this place can matter although nobody declares it.
    pub fn is_watched(&self) -> bool {
        self.write_only || self.policy.matcher.notes(&self.states).any(|place| place.is_watched) || self.may_be_absent()
    }

    pub fn may_be_absent(&self) -> bool {
        self.rules().any(|(_, rule)| rule.mode.removes())
    }

    /// The members of this object that matter even where they are missing.
    pub fn watched_keys(&self) -> impl Iterator<Item = &'p Text> + use<'_, 'p> {
        self.policy.matcher.notes(&self.states).flat_map(|place| &place.watched_keys)
    }

    pub fn form(&self, value: &Value) -> Form {
        match value {
            Value::Object(_) if !self.is_atomic() => Form::Members,
            Value::List(items) if !self.is_atomic() && self.can_name(items) => Form::Items,
            _ => Form::Single,
        }
    }

    /// Whether each item can have a path of its own, which must never spell out a secret.
    fn can_name(&self, items: &[Value]) -> bool {
        let is_secret =
            |shape: Self, value: Option<&Value>| shape.sensitive || value.is_some_and(|v| shape.holds_secret(v));
        match self.list_kind() {
            ListKind::Atomic => false,
            ListKind::Positional => true,
            ListKind::Set => {
                !self.policy.has_secrets || !items.iter().any(|item| is_secret(self.any_item(), Some(item)))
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
        let (kind, any_item) = (self.list_kind(), self.any_item());
        let mut counts = HashMap::<Selector, usize>::default();
        let name = |(index, value): (usize, &'v Value)| {
            let selector = match kind {
                ListKind::Keyed(keys) if !value.is_null() => Selector::Keys(
                    keys.iter().map(|key| (key.clone(), value.get(key).cloned().unwrap_or_default())).collect(),
                ),
                ListKind::Keyed(_) | ListKind::Set => Selector::Value(value.clone()),
                _ => return Item { segment: Segment::Index(index), identity: Segment::Index(index), value },
            };
            let shared = any_item.canonical_selector(&selector);
            let nth = *counts.entry(shared.clone()).and_modify(|count| *count += 1).or_insert(1);
            Item { segment: Segment::Item { selector, nth }, identity: Segment::Item { selector: shared, nth }, value }
        };
        items.iter().enumerate().map(name).collect()
    }

    /// The spelling of `segment` that all equal items of this list share.
    pub fn identity(&self, segment: &Segment) -> Segment {
        match segment {
            Segment::Item { selector, nth } => {
                Segment::Item { selector: self.any_item().canonical_selector(selector), nth: *nth }
            }
            other => other.clone(),
        }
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

    /// The one spelling shared by all values that are equal here, by `compare` and `missingMeans`.
    pub fn canonical(&self, value: &Value) -> Value {
        if self.states.is_empty() {
            return value.canonical();
        }
        let parsed = match self.find(|field| field.compare.as_ref()) {
            Some(Compare::By(comparison)) => comparison.canonical(value),
            Some(Compare::Normalize(expression)) => expression.normalize(value).map(|normal| normal.canonical()),
            None => None,
        };
        let member = |(key, value): (&Text, &Value)| {
            let shape = self.key(key);
            let value = shape.canonical(value);
            shape.missing_means().is_none_or(|default| shape.canonical(default) != value).then(|| (key.clone(), value))
        };
        parsed.unwrap_or_else(|| match value {
            Value::Object(object) => Value::object(object.iter().filter_map(member)),
            Value::List(items) => {
                Value::list(items.iter().enumerate().map(|(at, item)| self.within_list(at, item).canonical(item)))
            }
            scalar => scalar.canonical(),
        })
    }

    /// The shape of an item that has no name, because its list is read as one value.
    fn within_list(&self, index: usize, item: &Value) -> Self {
        self.item(Listed::unnamed(index, item))
    }

    pub fn same(&self, a: &Value, b: &Value) -> bool {
        a == b || self.canonical(a) == self.canonical(b)
    }

    /// How `a` compares to `b`, or `None` if they cannot be ordered.
    pub fn order(&self, a: &Value, b: &Value) -> Option<Ordering> {
        match self.find(|field| field.compare.as_ref()) {
            Some(Compare::By(comparison)) => comparison.order(a, b),
            _ => Comparison::Exact.order(&self.canonical(a), &self.canonical(b)),
        }
    }

    /// Whether `value`, or anything in it, is sensitive.
    pub fn holds_secret(&self, value: &Value) -> bool {
        self.policy.has_secrets && self.any_within(value, &|shape| shape.sensitive)
    }

    /// `value` without what is `writeOnly` in it, or `None` if that is all of it.
    pub fn without_write_only(&self, value: &Value) -> Option<Value> {
        Some(match value {
            _ if self.write_only => return None,
            _ if !self.policy.has_secrets || self.states.is_empty() => value.clone(),
            Value::Object(object) => Value::object(
                object.iter().filter_map(|(key, v)| Some((key.clone(), self.key(key).without_write_only(v)?))),
            ),
            Value::List(items) => Value::list(
                items.iter().enumerate().filter_map(|(at, v)| self.within_list(at, v).without_write_only(v)),
            ),
            scalar => scalar.clone(),
        })
    }

    /// Whether `value`, or anything in it, is `writeOnly`.
    pub fn holds_write_only(&self, value: &Value) -> bool {
        self.policy.has_secrets && self.any_within(value, &|shape| shape.write_only)
    }

    fn any_within(&self, value: &Value, wanted: &dyn Fn(&Self) -> bool) -> bool {
        wanted(self)
            || match value {
                _ if self.states.is_empty() => false,
                Value::Object(object) => object.iter().any(|(key, member)| self.key(key).any_within(member, wanted)),
                Value::List(items) => {
                    items.iter().enumerate().any(|(at, item)| self.within_list(at, item).any_within(item, wanted))
                }
                _ => false,
            }
    }
}
