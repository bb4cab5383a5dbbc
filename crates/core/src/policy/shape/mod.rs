//! What a policy says about one place in a document.

mod clearing;
mod defect;
mod incoming;
mod naming;
mod outgoing;
mod secrets;

use std::cmp::Ordering;

use smallvec::SmallVec;

pub use defect::Defect;
pub use naming::Item;

use super::FightTerms;
use super::expression::Expression;
use super::secrecy::{is_password, suggests_credential};
use super::{Compare, FieldTraits, Hiding, ListKind, Mode, OnDrop, Policy, Range, Rule};
use crate::document::{Comparison, Listed, Path, Segment, States, Text, TextFormat, Value};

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
    read_only: bool,
    hiding: Option<Hiding>,
    nullable: bool,
    caseless: bool,
    /// How many objects and lists are around this place.
    depth: u8,
    /// The first of the policy's update groups that covers this place, or their number.
    group: u32,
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

impl<'p> Shape<'p> {
    pub(super) fn root(policy: &'p Policy) -> Self {
        let (states, traits, rules, sensitive, write_only, nullable, caseless, depth) = Default::default();
        let group = policy.update_groups.len() as u32;
        let above = Self {
            policy,
            states,
            traits,
            rules,
            sensitive,
            write_only,
            nullable,
            caseless,
            depth,
            group,
            read_only: false,
            hiding: None,
        };
        Self { depth, ..above.enter(policy.matcher.start()) }
    }

    fn enter(&self, states: States) -> Self {
        let (rules, depth) = (self.rules.clone(), self.depth.saturating_add(1));
        // In YAML a key with no value means something, and a string is sent whole, so a `null` in one is a value.
        let nullable = self.nullable
            || (self.policy.uses.text && self.text().is_some() && self.find(|field| field.nullable).is_none());
        let mut shape =
            Self { states: States::new(), traits: SmallVec::new(), rules, nullable, caseless: false, depth, ..*self };
        if states.is_empty() {
            return shape;
        }
        for state in self.policy.matcher.notes(&states) {
            shape.traits.extend_from_slice(&state.fields);
            shape.rules.extend_from_slice(&state.rules);
            shape.group = state.group.map_or(shape.group, |group| group.min(shape.group));
        }
        shape.states = states;
        shape.traits.sort_unstable();
        shape.rules.sort_unstable();
        shape.rules.dedup();
        shape.write_only |= shape.find(|field| field.write_only) == Some(true);
        shape.sensitive |= shape.write_only || shape.find(|field| field.sensitive) == Some(true);
        shape.read_only |= shape.find(|field| field.read_only) == Some(true);
        shape.nullable = shape.find(|field| field.nullable).unwrap_or(shape.nullable);
        shape.caseless = shape.find(|field| field.caseless) == Some(true);
        shape.hiding = match (self.hiding, shape.find(|field| field.hidden)) {
            (Some(Hiding::Revealed), own) if own != Some(Hiding::Always) => self.hiding,
            (above, own) => own.or(above),
        };
        shape
    }

    pub fn key(&self, key: &str) -> Self {
        let mut shape = self.enter(self.after_key(&self.policy.matcher, &self.states, key));
        match shape.hiding {
            Some(Hiding::Credentials | Hiding::Strings) if is_password(key) => shape.hiding = Some(Hiding::Values),
            Some(Hiding::Credentials) if suggests_credential(key) => shape.hiding = Some(Hiding::Strings),
            _ => {}
        }
        shape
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

    pub fn at(&self, path: &Path) -> Self {
        path.segments().iter().fold(self.clone(), |shape, segment| shape.child(segment))
    }

    fn find<T>(&self, pick: impl Fn(&'p FieldTraits) -> Option<T>) -> Option<T> {
        self.traits.iter().find_map(|place| pick(&self.policy.fields[*place as usize]))
    }

    /// The rules that may decide this place, each with its place in the policy. `readOnly` leaves them no say.
    pub fn rules(&self) -> impl Iterator<Item = (usize, &'p Rule)> + use<'_, 'p> {
        let covering = self.rules.iter().map(|place| (*place as usize, &*self.policy.rules[*place as usize]));
        let of_trait = self.read_only.then(|| (usize::MAX, Rule::read_only()));
        covering.filter(|(_, rule)| rule.decides && !self.read_only).chain(of_trait)
    }

    pub fn fight_terms(&self) -> FightTerms {
        let is_ignored = self.rules.iter().any(|place| self.policy.rules[*place as usize].ignores_fights);
        FightTerms { is_ignored, ..self.policy.fight }
    }

    pub fn list_kind(&self) -> &'p ListKind {
        let default =
            || if matches!(self.text(), Some(TextFormat::Split(_))) { &ListKind::Set } else { &ListKind::Atomic };
        self.find(|field| field.list.as_ref()).unwrap_or_else(default)
    }

    /// How the string here holds a document, if it does.
    pub fn text(&self) -> Option<&'p TextFormat> {
        self.find(|field| field.text.as_ref())
    }

    pub fn is_caseless(&self) -> bool {
        self.caseless
    }

    /// Whether some trait makes a decision rest on live's value here, although nobody declares it.
    pub fn reads_live(&self) -> bool {
        self.caseless || self.find(|field| field.reads_live().then_some(())).is_some()
    }

    pub fn is_nullable(&self) -> bool {
        self.nullable
    }

    /// Whether the defaults inside this object apply only while it exists.
    pub fn is_optional(&self) -> bool {
        self.find(|field| field.optional) == Some(true)
    }

    /// Whether the item, `whole` object or resource around this place is invalid without it.
    pub fn is_required(&self) -> bool {
        self.find(|field| field.required) == Some(true)
    }

    /// Whether `value` may well be the target's own doing, since it fills that in or never takes it.
    pub fn is_filled_in(&self, value: &Value) -> bool {
        self.find(|field| field.filled_in) == Some(true)
            || self.is_never_sent()
            || self.follows().is_some()
            || self.missing_means().is_some_and(|default| self.same(default, value))
    }

    /// A rule with a condition is about what a manager sends, so only one without can say that the target sets a field.
    pub fn is_never_sent(&self) -> bool {
        let rule = self.rules().map(|(_, rule)| rule).find(|rule| rule.when.is_none() && !rule.is_of_exception);
        rule.is_some_and(|rule| rule.owner.is_none() && rule.mode == Mode::Never)
    }

    /// Whether the policy's patterns go on into an object here, and none into a list.
    pub fn expects_object(&self) -> bool {
        let places = || self.policy.matcher.notes(&self.states);
        places().any(|place| place.expects_object)
            && !places().any(|place| place.expects_list)
            && self.find(|field| field.list.as_ref()).is_none()
    }

    /// Its place among the policy's update groups. What is in none comes after them all.
    pub fn update_group(&self) -> usize {
        self.group as usize
    }

    /// Whether one of `rule`'s patterns ends at exactly this place.
    pub fn is_named_by(&self, rule: &Rule) -> bool {
        self.naming_rules().any(|naming| std::ptr::eq(naming, rule))
    }

    /// The rules with `prune` that name exactly this place.
    pub fn pruning_rules(&self) -> impl Iterator<Item = &'p Rule> + use<'_, 'p> {
        self.naming_rules().filter(|rule| rule.prunes)
    }

    fn naming_rules(&self) -> impl Iterator<Item = &'p Rule> + use<'_, 'p> {
        let places = self.policy.matcher.notes(&self.states).flat_map(|place| &place.rules);
        places.map(|place| &*self.policy.rules[*place as usize])
    }

    /// A trait that is meant for an object or list at exactly this place. A wildcard at the end of a pattern, or `**`
    /// in it, may well match other things too.
    pub fn container_trait(&self) -> Option<&'static str> {
        self.find(FieldTraits::container_trait)
    }

    /// The names of the key fields, if this is a keyed list.
    pub fn key_fields(&self) -> &'p [Text] {
        match self.list_kind() {
            ListKind::Keyed(keys) => keys,
            _ => &[],
        }
    }

    pub fn is_ordered(&self) -> bool {
        self.find(|field| field.ordered) == Some(true) && self.list_kind().names_items()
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
        self.find(|field| field.missing_means.as_ref()).or_else(|| self.clear_with())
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

    /// The expressions that its value may be worked out from.
    pub fn sources(&self) -> impl Iterator<Item = &'p Expression> + use<'p> {
        let bounds = self.range().into_iter().flat_map(|range| range.min.iter().chain(&range.max));
        bounds.chain(self.follows()).chain(self.pending())
    }

    pub fn one_of(&self) -> &'p [Vec<Text>] {
        self.find(|field| field.one_of.as_deref()).unwrap_or_default()
    }

    pub fn is_sensitive(&self) -> bool {
        self.sensitive
    }

    pub fn is_write_only(&self) -> bool {
        self.write_only
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// Whether something at or below this place can matter although nobody declares it.
    pub fn is_watched(&self) -> bool {
        self.write_only || self.policy.matcher.notes(&self.states).any(|place| place.is_watched) || self.may_be_absent()
    }

    pub fn may_be_restored(&self) -> bool {
        self.rules().any(|(_, rule)| rule.on_drop == Some(OnDrop::Restore))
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

    /// The one spelling shared by all values that are equal here, by `compare`, `missingMeans` and `readOnly`.
    pub fn canonical(&self, value: &Value) -> Value {
        if self.states.is_empty() {
            return value.canonical();
        }
        // What the target adds to a value that is one field must not make it differ.
        let value = &self.without_read_only(value);
        let parsed = match self.find(|field| field.compare.as_ref()) {
            Some(Compare::By(comparison)) => comparison.canonical(value),
            Some(Compare::Normalize(expression)) => expression.normalize(value).map(|normal| normal.canonical()),
            None => None,
        };
        let member = |(key, given): (&Text, &Value)| {
            let shape = self.key(key);
            let value = shape.canonical(given);
            let is_default = shape
                .missing_means()
                .into_iter()
                .chain(shape.clear_with())
                .any(|default| shape.canonical(default) == value);
            let is_cleared =
                value.is_empty_container() && shape.clear_with().is_none() && shape.cleared(given).is_some();
            (!is_default && !is_cleared).then(|| (self.member_identity(key), value))
        };
        parsed.unwrap_or_else(|| match value {
            Value::Object(object) => Value::object(object.iter().filter_map(member)),
            Value::List(items) => {
                Value::list(items.iter().enumerate().map(|(at, item)| self.within_list(at, item).canonical(item)))
            }
            scalar => scalar.canonical(),
        })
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

    /// `value` with each member and item as `change` makes it. A member for which that gives nothing goes.
    fn map_parts(&self, value: &Value, change: impl Fn(&Self, &Value) -> Option<Value>) -> Value {
        match value {
            Value::Object(object) => {
                Value::object(object.iter().filter_map(|(key, v)| Some((key.clone(), change(&self.key(key), v)?))))
            }
            Value::List(items) => Value::list(
                items.iter().enumerate().map(|(at, v)| change(&self.within_list(at, v), v).unwrap_or_default()),
            ),
            scalar => scalar.clone(),
        }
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
