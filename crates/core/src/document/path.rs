//! The name of one place in a document, such as `backends[group="a"].capacityScaler`.

use std::fmt;
use std::sync::Arc;

use super::{Text, Value};

/// How a list item is told from the others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    /// `[port=53,protocol="UDP"]`; a missing key is `null`.
    Keys(Arc<[(Text, Value)]>),
    /// `[="x"]`, in a set.
    Value(Value),
}

/// One step of a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    /// A member of an object.
    Key(Text),
    /// `[0]`.
    Index(usize),
    /// The `nth` item, counted from 1, that the selector matches.
    Item { selector: Selector, nth: usize },
}

/// What is known of a list item that a pattern may name.
#[derive(Clone, Copy, Default)]
pub struct Listed<'a> {
    /// Its name in paths, unless its list is read as one value.
    pub name: Option<&'a Segment>,
    pub index: Option<usize>,
    pub values: [Option<&'a Value>; 2],
}

impl<'a> Listed<'a> {
    pub fn named(name: &'a Segment) -> Self {
        Self { name: Some(name), ..Self::default() }
    }

    pub fn unnamed(index: usize, value: &'a Value) -> Self {
        Self { name: None, index: Some(index), values: [Some(value), None] }
    }
}

impl Selector {
    /// Whether `item` has these keys or this value, with no policy to say how they compare.
    pub fn selects(&self, item: &Value) -> bool {
        let same = |a: &Value, b: &Value| a == b || a.canonical() == b.canonical();
        match self {
            Self::Keys(keys) => keys.iter().all(|(key, value)| same(item.get(key).unwrap_or(&Value::Null), value)),
            Self::Value(value) => same(item, value),
        }
    }

    /// The least item that this selector matches.
    pub fn to_item(&self) -> Value {
        match self {
            Self::Keys(keys) => Value::object(keys.iter().filter(|(_, value)| !value.is_null()).cloned()),
            Self::Value(value) => value.clone(),
        }
    }
}

impl Segment {
    pub fn key(&self) -> Option<&Text> {
        match self {
            Self::Key(key) => Some(key),
            _ => None,
        }
    }

    /// About how much room it takes in a path.
    pub fn weight(&self) -> usize {
        const LEAST: usize = 16;
        LEAST.max(match self {
            Self::Key(key) => key.len(),
            Self::Index(_) => 0,
            Self::Item { selector: Selector::Value(value), .. } => value.least_bytes(),
            Self::Item { selector: Selector::Keys(keys), .. } => {
                keys.iter().map(|(key, value)| key.len() + value.least_bytes()).sum()
            }
        })
    }

    pub fn is_item(&self) -> bool {
        self.key().is_none()
    }

    /// Whether this segment of a pattern names `item`. A selector may give only some of an item's keys, and
    /// without `[#n]` it names every repeat. `selects` says whether a value has what a selector gives.
    pub fn names(&self, item: Listed<'_>, selects: impl Fn(&Selector, &Value) -> bool) -> bool {
        match (self, item.name) {
            (Self::Key(_), _) => false,
            (Self::Index(index), name) => name == Some(self) || item.index == Some(*index),
            (Self::Item { selector: wanted, nth: wanted_nth }, name) => {
                let (by_name, nth) = match name {
                    Some(Self::Item { selector, nth }) => (Some(selector.to_item()), *nth),
                    Some(_) => (None, 1),
                    None => (None, *wanted_nth),
                };
                let mut values = by_name.iter().chain(item.values.into_iter().flatten());
                [1, nth].contains(wanted_nth) && values.any(|value| selects(wanted, value))
            }
        }
    }

    /// Writes this segment, after a dot unless it is the `first`.
    pub(super) fn write(&self, f: &mut fmt::Formatter<'_>, first: bool) -> fmt::Result {
        match self {
            Self::Key(key) if is_bare(key) => {
                f.write_str(if first { "" } else { "." })?;
                f.write_str(key)
            }
            Self::Key(key) => write!(f, "[{}]", Value::Text(key.clone())),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Item { selector, nth: 1 } => write!(f, "[{selector}]"),
            Self::Item { selector, nth } => write!(f, "[{selector}][#{nth}]"),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => write!(f, "={value}"),
            Self::Keys(keys) => keys.iter().enumerate().try_for_each(|(at, (key, value))| {
                f.write_str(if at == 0 { "" } else { "," })?;
                if is_bare(key) {
                    write!(f, "{key}={value}")
                } else {
                    write!(f, "{}={value}", Value::Text(key.clone()))
                }
            }),
        }
    }
}

pub(super) fn starts_bare(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_'
}

pub(super) fn continues_bare(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn is_bare(key: &str) -> bool {
    key.starts_with(starts_bare) && key.bytes().all(|byte| continues_bare(byte.into()))
}

/// A place in a document. The empty path is the document itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(Arc<[Segment]>);

impl Path {
    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn child(&self, segment: Segment) -> Self {
        self.0.iter().cloned().chain([segment]).collect()
    }

    /// Its first `length` segments.
    pub fn prefix(&self, length: usize) -> Self {
        self.0.iter().take(length).cloned().collect()
    }

    /// Whether this is `other` or lies below it.
    pub fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }
}

impl FromIterator<Segment> for Path {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, segment)| segment.write(f, at == 0))
    }
}
