//! A JSON value that is cheap to clone and keeps every number as it was written.

use std::fmt;

use std::sync::Arc;

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

/// An immutable string that is cheap to clone.
pub type Text = smol_str::SmolStr;

/// A JSON value. `==` compares spelling, so `1` differs from `1.0`; see [`Value::canonical`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Only for integers above `i64::MAX`.
    Uint(u64),
    /// Any other number, as JSON text.
    Decimal(Text),
    Text(Text),
    List(Arc<Vec<Value>>),
    Object(Object),
}

/// The members of a JSON object, sorted by key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Object(Arc<Vec<(Text, Value)>>);

impl Object {
    /// Builds an object, or returns a key that occurs twice.
    pub fn from_members(mut members: Vec<(Text, Value)>) -> Result<Self, Text> {
        members.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        match members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(pair[0].0.clone()),
            None => Ok(Self(Arc::new(members))),
        }
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(name, _)| name.as_str().cmp(key))
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.get_member(key).map(|(_, value)| value)
    }

    pub fn get_member(&self, key: &str) -> Option<(&Text, &Value)> {
        let (key, value) = &self.0[self.position(key).ok()?];
        Some((key, value))
    }

    pub fn insert(&mut self, key: Text, value: Value) {
        match self.position(&key) {
            Ok(at) => Arc::make_mut(&mut self.0)[at].1 = value,
            Err(at) => Arc::make_mut(&mut self.0).insert(at, (key, value)),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let at = self.position(key).ok()?;
        Some(Arc::make_mut(&mut self.0).remove(at).1)
    }

    /// This object with members replaced, added or (for `None`) removed, in one pass.
    pub fn with_changes(&self, changes: Vec<(Text, Option<Value>)>) -> Self {
        let mut members: Vec<_> = self.iter().map(|(k, v)| (k.clone(), Some(v.clone()))).collect();
        for (key, value) in changes {
            match self.position(&key) {
                Ok(at) => members[at].1 = value,
                Err(_) => members.push((key, value)),
            }
        }
        members.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &Value)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Of members with the same key, the first stays.
impl FromIterator<(Text, Value)> for Object {
    fn from_iter<I: IntoIterator<Item = (Text, Value)>>(members: I) -> Self {
        let mut members: Vec<_> = members.into_iter().collect();
        members.sort_by(|a, b| a.0.cmp(&b.0));
        members.dedup_by(|later, first| later.0 == first.0);
        Self(Arc::new(members))
    }
}

impl Value {
    pub fn empty_object() -> Self {
        Self::Object(Object::default())
    }

    pub fn object<K: Into<Text>>(members: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::List(Arc::new(items.into_iter().collect()))
    }

    pub fn as_object(&self) -> Option<&Object> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The member called `key`, if this is an object that has one.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_object()?.get(key)
    }

    /// A whole number, or the text of one.
    pub fn as_version(&self) -> Option<i64> {
        if let Self::Int(version) = self { Some(*version) } else { self.as_str()?.parse().ok() }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_container(&self) -> bool {
        matches!(self, Self::List(_) | Self::Object(_))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Uint(_) | Self::Decimal(_))
    }

    pub fn is_empty_container(&self) -> bool {
        self.as_list().is_some_and(<[_]>::is_empty) || self.as_object().is_some_and(Object::is_empty)
    }

    /// What kind of value this is, for messages that must not show the value.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::Uint(_) | Self::Decimal(_) => "a number",
            Self::Text(_) => "a string",
            Self::List(_) => "a list",
            Self::Object(_) => "an object",
        }
    }

    /// This value with each number in one spelling, so that `==` finds 1 equal to 1.0.
    pub fn canonical(&self) -> Self {
        self.map_decimals(&super::number::canonical)
    }

    /// This value as a program sees it that reads numbers into doubles.
    pub fn rounded(&self) -> Self {
        self.map_decimals(&|text| text.parse().ok().and_then(Self::from_double).unwrap_or_default())
    }

    /// `None` if it is not finite.
    pub fn from_double(number: f64) -> Option<Self> {
        serde_json::Number::from_f64(number).map(|number| Self::Decimal(number.to_string().into()))
    }

    fn map_decimals(&self, change: &impl Fn(&Text) -> Self) -> Self {
        match self {
            Self::Decimal(text) => change(text),
            Self::List(items) => Self::list(items.iter().map(|item| item.map_decimals(change))),
            Self::Object(object) => Self::object(object.iter().map(|(k, v)| (k.clone(), v.map_decimals(change)))),
            other => other.clone(),
        }
    }

    /// This value without members that are `null`. Items stay, since later ones would shift.
    pub fn without_nulls(&self) -> Self {
        match self {
            _ if !self.has_null_members() => self.clone(),
            Self::List(items) => Self::list(items.iter().map(Self::without_nulls)),
            Self::Object(object) => {
                Self::object(object.iter().filter(|(_, v)| !v.is_null()).map(|(k, v)| (k.clone(), v.without_nulls())))
            }
            other => other.clone(),
        }
    }

    pub fn has_null_members(&self) -> bool {
        self.has_within(&|value| {
            value.as_object().is_some_and(|object| object.iter().any(|(_, member)| member.is_null()))
        })
    }

    /// Whether this value, or anything in it, is `wanted`.
    pub fn has_within(&self, wanted: &impl Fn(&Self) -> bool) -> bool {
        wanted(self)
            || match self {
                Self::List(items) => items.iter().any(|item| item.has_within(wanted)),
                Self::Object(object) => object.iter().any(|(_, member)| member.has_within(wanted)),
                _ => false,
            }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        i64::try_from(number).map_or(Self::Uint(number), Self::Int)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Int(value) => serializer.serialize_i64(*value),
            Self::Uint(value) => serializer.serialize_u64(*value),
            Self::Decimal(text) => {
                serde_json::from_str::<&RawValue>(text).map_err(S::Error::custom)?.serialize(serializer)
            }
            Self::Text(value) => serializer.serialize_str(value),
            Self::List(items) => serializer.collect_seq(items.iter()),
            Self::Object(object) => serializer.collect_map(object.iter()),
        }
    }
}

/// Compact JSON text.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
