//! Compares wishes with each other and with live, as the policy says they compare.

use foldhash::HashMap;

use super::{InFlight, ROOT, SiteId, Tree};
use crate::document::{Path, Segment, Text, Value};
use crate::engine::model::{FieldValue, Told, hash};
use crate::policy::Form;

impl<'a> Tree<'a> {
    /// Whether the resource, item or `whole` object around a site is in live.
    pub fn is_in_existing_unit(&self, id: SiteId) -> bool {
        id == ROOT || self.is_present(self[id].unit)
    }

    /// Whether live has an object or list here that can hold what the caller puts in it.
    pub fn is_present(&self, id: SiteId) -> bool {
        let site = &self[id];
        let is_like_desired = |live: &Value| {
            site.desired
                .filter(|_| !site.wish.as_ref().is_some_and(FieldValue::is_single))
                .is_none_or(|desired| desired.kind() == live.kind())
        };
        site.live_form.is_some_and(|form| form != Form::Single) && site.live.is_some_and(is_like_desired)
    }

    /// Whether this is an item or `whole` object that live does not have.
    pub fn is_missing_unit(&self, id: SiteId) -> bool {
        self[id].is_unit && self.live_value(id).is_none()
    }

    /// The `oneOf` member at or above `id` that live does not have, if live has another instead.
    pub fn replaced_member(&self, id: SiteId) -> Option<SiteId> {
        self.upwards(id).take_while(|site| self[*site].is_gone() && *site != ROOT).find(|site| {
            let parent = &self[self[*site].parent];
            let is_in_live = |name: &Text| {
                parent.live.and_then(|live| live.get(name)).is_some_and(|live| !parent.shape.key(name).is_cleared(live))
            };
            let is_member = |group: &&Vec<Text>| self[*site].segment.key().is_some_and(|key| group.contains(key));
            parent.shape.one_of().iter().filter(is_member).flatten().any(is_in_live)
        })
    }

    /// A site with a write in flight that decides what is at `id`: itself, or one above that is
    /// being created, replaced or removed.
    pub fn write_in_flight(&self, id: SiteId) -> Option<SiteId> {
        let decides = |site: SiteId, write: &InFlight| {
            site == id || self[site].is_unit || write.value.as_ref().is_none_or(FieldValue::is_single)
        };
        self.upwards(id).find(|site| self[*site].in_flight.as_ref().is_some_and(|write| decides(*site, write)))
    }

    /// The list or `text` string that a merge patch has to send whole to write `value` here.
    pub fn rewritten_list(&self, id: SiteId, value: Option<&FieldValue>) -> Option<SiteId> {
        let is_whole = matches!(value, Some(FieldValue::Order(_))) || self[id].shape.text().is_some();
        self[id].list.or(is_whole.then_some(id))
    }

    /// Whether there is something to remove: a value other than what its absence means, or a hidden one.
    pub fn has_value(&self, id: SiteId) -> bool {
        !self.shows(id, None) || self.hidden(id).is_some()
    }

    /// The live value, or what its absence means.
    pub fn live_value(&self, id: SiteId) -> Option<&'a Value> {
        let site = &self[id];
        let may_default = || {
            site.has_default
                && self.is_in_existing_unit(id)
                && !site.segment.is_item()
                && self.replaced_member(id).is_none()
        };
        site.live.or_else(|| site.shape.missing_means().filter(|_| may_default()))
    }

    /// Whether live shows `wish`; for `None`, whether it shows nothing.
    pub fn shows(&self, id: SiteId, wish: Option<&FieldValue>) -> bool {
        let site = &self[id];
        match wish {
            None => {
                site.is_cleared
                    || site.live.is_none_or(|live| {
                        site.shape.missing_means().is_some_and(|default| site.shape.same(default, live))
                    })
            }
            Some(FieldValue::Exists | FieldValue::EmptyList) => {
                self.is_present(id)
                    || (site.live.is_none() && !site.is_unit && self.live_value(id).is_some_and(Value::is_container))
            }
            Some(FieldValue::Order(items)) => {
                let indexes =
                    items.iter().filter_map(|item| self.child(id, item)).filter(|item| self[*item].live.is_some());
                self.is_in_existing_unit(id) && indexes.map(|item| self[item].live_index).is_sorted()
            }
            Some(FieldValue::Value(value)) => self.live_value(id).is_some_and(|live| site.shape.same(value, live)),
            Some(FieldValue::Secret(digest)) => {
                self.live_value(id).is_some_and(|live| self.digest(id, live).matches(digest))
            }
        }
    }

    /// What live shows, in a form that can be stored: nothing sensitive, and nothing from below.
    pub fn observe(&self, id: SiteId) -> Option<FieldValue> {
        let site = &self[id];
        Some(match site.live_form? {
            Form::Single => self.seal(id, &FieldValue::Value(site.live?.clone())),
            Form::Items if site.shape.is_ordered() && !site.is_unit => {
                let is_declared = |item: &&SiteId| self[**item].wish.is_some() || !self[**item].entries().is_empty();
                let items = site.children.iter().filter(|item| self[**item].live.is_some()).filter(is_declared);
                FieldValue::Order(items.map(|item| self[*item].segment.clone()).collect())
            }
            Form::Items | Form::Members => FieldValue::Exists,
        })
    }

    /// The same for the same value at the same place, however either is spelt.
    pub fn mark_of(&self, id: SiteId, value: Option<&FieldValue>) -> i64 {
        let digest = match value {
            None if id == ROOT => return Told::DELETION,
            _ if id == ROOT => return Told::CREATION,
            _ if self.both_mean_missing(id, value, None) => None,
            Some(FieldValue::Value(value)) => Some(self.digest(id, value).canonical),
            Some(FieldValue::Secret(digest)) => Some(digest.canonical),
            Some(FieldValue::Exists | FieldValue::Order(_) | FieldValue::EmptyList) | None => Some(Default::default()),
        };
        let way = self.upwards(id).take_while(|id| *id != ROOT);
        let path = Path::from_iter(way.map(|id| self[self[id].parent].shape.identity(&self[id].segment)));
        hash(&format!("{path} {digest:?}"))
    }

    /// Whether the target has `value` queued here.
    pub fn has_queued(&self, id: SiteId, value: Option<&FieldValue>) -> bool {
        let queued = self[id].queued_value().zip(value);
        queued.is_some_and(|(queued, value)| self.same(id, &FieldValue::Value(queued.clone()), value))
    }

    pub fn same(&self, id: SiteId, a: &FieldValue, b: &FieldValue) -> bool {
        a == b
            || match (a, b) {
                (FieldValue::Value(a), FieldValue::Value(b)) => self[id].shape.same(a, b),
                (FieldValue::Secret(a), FieldValue::Secret(b)) => a.matches(b),
                (FieldValue::Secret(digest), FieldValue::Value(value))
                | (FieldValue::Value(value), FieldValue::Secret(digest)) => self.digest(id, value).matches(digest),
                (FieldValue::Order(a), FieldValue::Order(b)) => self.orders_agree(id, a, b),
                _ => false,
            }
    }

    /// Like `same`, but an order of other items is another wish even if the two agree.
    pub fn is_same_wish(&self, id: SiteId, a: Option<&FieldValue>, b: Option<&FieldValue>) -> bool {
        let identities = |items: &[Segment]| items.iter().map(|item| self[id].shape.identity(item)).collect::<Vec<_>>();
        match (a, b) {
            (Some(FieldValue::Order(a)), Some(FieldValue::Order(b))) => a == b || identities(a) == identities(b),
            _ => self.same_or_both_missing(id, a, b),
        }
    }

    pub fn same_or_both_missing(&self, id: SiteId, a: Option<&FieldValue>, b: Option<&FieldValue>) -> bool {
        a.zip(b).map_or(a == b, |(a, b)| self.same(id, a, b))
    }

    /// Whether each is missing, or is what its absence means.
    pub fn both_mean_missing(&self, id: SiteId, a: Option<&FieldValue>, b: Option<&FieldValue>) -> bool {
        let default = self[id].shape.missing_means().map(|default| FieldValue::Value(default.clone()));
        [a, b].into_iter().all(|value| value.is_none() || self.same_or_both_missing(id, value, default.as_ref()))
    }

    /// Two orders differ only if they disagree on items that both have.
    fn orders_agree(&self, id: SiteId, a: &[Segment], b: &[Segment]) -> bool {
        let shape = &self[id].shape;
        let places: HashMap<_, _> = a.iter().enumerate().map(|(place, item)| (shape.identity(item), place)).collect();
        b.iter().filter_map(|item| places.get(&shape.identity(item))).is_sorted()
    }
}

/// Targets leave these out.
pub fn is_zero(value: &Value) -> bool {
    value.is_empty_container() || [Value::Null, Value::Bool(false), Value::Int(0), "".into()].contains(value)
}
