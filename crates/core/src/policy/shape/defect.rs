//! Values that cannot be divided into fields as the policy says.

use foldhash::HashMap;

use super::Shape;
use super::incoming::UNREADABLE;
use crate::document::{Text, Value};
use crate::policy::ListKind;
use crate::policy::expression::ExpressionError;

/// It quotes no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Defect {
    /// A `text` string holds no document, for this cause.
    Unreadable(Text),
    /// Two members of a caseless object have the same name.
    SameName(Text, Text),
    /// This key has a dot, and the items have it only as a path.
    DottedKey(Text),
    /// The key of an item cannot be worked out.
    Unnamed(ExpressionError),
    /// The policy goes on into an object, and this is a list of objects.
    ListForObject,
}

impl Shape<'_> {
    /// What is wrong with the caller's value here. If it `is_one_field`, also with anything in it.
    pub fn defect_in_desired(&self, value: &Value, is_one_field: bool) -> Option<Defect> {
        let own = |shape: &Self, value: &Value| shape.unreadable(value).or_else(|| shape.same_name(value));
        if let Some(defect) = self.list_for_object(value) {
            Some(defect)
        } else if is_one_field {
            self.first_within(value, &own)
        } else {
            own(self, value).or_else(|| self.dotted_key(value)).or_else(|| self.unnamed_item(value))
        }
    }

    /// The same for live. An item of someone else's that lacks a key is only carried along, and so is no defect.
    pub fn defect_in_live(&self, value: &Value, is_one_field: bool) -> Option<Defect> {
        let inner = || if is_one_field { self.first_within(value, &Self::unreadable) } else { self.dotted_key(value) };
        self.list_for_object(value).or_else(inner)
    }

    /// Terraform and Crossplane write an object as a list of one, which would switch off every rule about its members.
    pub fn list_for_object(&self, value: &Value) -> Option<Defect> {
        let has_object = value.as_list()?.iter().any(|item| item.as_object().is_some());
        (has_object && self.expects_object()).then_some(Defect::ListForObject)
    }

    fn first_within(&self, value: &Value, find: &impl Fn(&Self, &Value) -> Option<Defect>) -> Option<Defect> {
        find(self, value).or_else(|| match value {
            _ if self.states.is_empty() => None,
            Value::Object(object) => object.iter().find_map(|(key, member)| self.key(key).first_within(member, find)),
            Value::List(items) => {
                items.iter().enumerate().find_map(|(at, item)| self.within_list(at, item).first_within(item, find))
            }
            _ => None,
        })
    }

    fn unreadable(&self, value: &Value) -> Option<Defect> {
        self.text().and(value.as_str()?.strip_prefix(UNREADABLE)).map(|cause| Defect::Unreadable(cause.into()))
    }

    fn same_name(&self, value: &Value) -> Option<Defect> {
        let mut seen = HashMap::default();
        let mut names = value.as_object().filter(|_| self.is_caseless())?.iter().map(|(name, _)| name);
        names.find_map(|name| {
            Some(Defect::SameName(seen.insert(self.member_identity(name), name)?.clone(), name.clone()))
        })
    }

    fn dotted_key(&self, value: &Value) -> Option<Defect> {
        let items = value.as_list()?;
        let is_path = |key: &&Text| {
            key.contains('.')
                && items.iter().all(|item| item.get(key).is_none())
                && items.iter().any(|item| key.split('.').try_fold(item, Value::get).is_some())
        };
        self.key_fields().iter().find(is_path).cloned().map(Defect::DottedKey)
    }

    fn unnamed_item(&self, value: &Value) -> Option<Defect> {
        let ListKind::Computed(keys) = self.list_kind() else { return None };
        let mut items = value.as_list()?.iter().filter(|item| !item.is_null());
        items.find_map(|item| keys.iter().find_map(|key| key.of(item).err())).map(Defect::Unnamed)
    }
}
