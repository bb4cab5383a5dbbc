//! What one field has, or should have.

use std::sync::Arc;

use super::secret::Digest;
use crate::document::{Path, Segment, Value};

/// What a field is, or should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FieldValue {
    Value(Value),
    /// A sensitive or hidden value, as it is stored.
    Secret(Digest),
    /// The presence of the resource, a list item or an object.
    Exists,
    /// The order of these items of a list.
    Order(Arc<[Segment]>),
    /// No field, but it keeps an emptied list from being removed.
    EmptyList,
}

impl FieldValue {
    pub fn as_value(&self) -> Option<&Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    pub fn as_hidden(&self) -> Option<&Digest> {
        if let Self::Secret(digest) = self { digest.is_hidden.then_some(digest) } else { None }
    }

    /// Whether it stands for all that is at its place, leaving no room for fields below.
    pub fn is_single(&self) -> bool {
        matches!(self, Self::Value(_) | Self::Secret(_))
    }

    /// How it reads in the history and in `blame`.
    pub fn shown(&self) -> Value {
        match self {
            Self::Value(value) => value.clone(),
            Self::Secret(digest) => Value::Text(digest.shown()),
            Self::Exists => Value::empty_object(),
            Self::Order(items) => {
                Value::list(items.iter().map(|item| Path::default().child(item.clone()).to_string().into()))
            }
            Self::EmptyList => Value::list([]),
        }
    }
}

/// Stands for a value with a secret in it that could not be joined. It matches no value.
pub const UNKNOWN_SECRET: FieldValue =
    FieldValue::Secret(Digest { exact: [0; 16], canonical: [0; 16], is_hidden: false });
