//! A wish as one JSON value: a scalar is itself, any other value is `[value]`, and objects are marks.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;

use super::FormatError;
use crate::document::{Path, Value};
use crate::engine::{Digest, Wish};

/// `null` for none.
pub fn encode(wish: Option<&Wish>) -> Value {
    match wish {
        None => Value::Null,
        Some(Wish::Value(value)) if value.is_container() || value.is_null() => Value::list([value.clone()]),
        Some(Wish::Value(scalar)) => scalar.clone(),
        Some(Wish::Secret(digest)) => {
            Value::object([("secret", BASE64.encode([digest.exact, digest.canonical].concat()).into())])
        }
        Some(order @ Wish::Order(_)) => Value::object([("order", order.shown())]),
        Some(Wish::Exists) => Value::empty_object(),
        Some(Wish::EmptyList) => Value::list([]),
    }
}

pub fn decode(stored: Value) -> Result<Option<Wish>, FormatError> {
    Ok(Some(match &stored {
        Value::Null => return Ok(None),
        Value::List(items) => items.first().cloned().map_or(Wish::EmptyList, Wish::Value),
        Value::Object(marks) if marks.is_empty() => Wish::Exists,
        Value::Object(_) => secret(&stored).or_else(|| order(&stored)).ok_or(FormatError::Damaged)?,
        _ => Wish::Value(stored),
    }))
}

fn secret(stored: &Value) -> Option<Wish> {
    let bytes = BASE64.decode(stored.get("secret")?.as_str()?).ok()?;
    let (exact, canonical) = bytes.split_first_chunk()?;
    Some(Wish::Secret(Digest { exact: *exact, canonical: canonical.try_into().ok()? }))
}

fn order(stored: &Value) -> Option<Wish> {
    let item = |name: &Value| name.as_str()?.parse::<Path>().ok()?.segments().first().cloned();
    Some(Wish::Order(stored.get("order")?.as_list()?.iter().map(item).collect::<Option<_>>()?))
}
