//! A field's value as one JSON value: a scalar is itself, any other value is `[value]`, and objects are marks.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;

use super::FormatError;
use crate::document::{Path, Value};
use crate::engine::{Digest, FieldValue, Kept};

/// `null` for none.
pub fn encode(wish: Option<&FieldValue>) -> Value {
    match wish {
        None => Value::Null,
        Some(FieldValue::Value(value)) if value.is_container() || value.is_null() => Value::list([value.clone()]),
        Some(FieldValue::Value(scalar)) => scalar.clone(),
        Some(FieldValue::Secret(digest)) => {
            let secret = ("secret", BASE64.encode([digest.exact, digest.canonical].concat()).into());
            Value::object([secret].into_iter().chain(digest.is_hidden.then(|| ("shown", Value::Text(digest.shown())))))
        }
        Some(order @ FieldValue::Order(_)) => Value::object([("order", order.shown())]),
        Some(FieldValue::Exists) => Value::empty_object(),
        Some(FieldValue::EmptyList) => Value::list([]),
    }
}

pub fn decode(stored: Value) -> Result<Option<FieldValue>, FormatError> {
    Ok(Some(match &stored {
        Value::Null => return Ok(None),
        Value::List(items) => items.first().cloned().map_or(FieldValue::EmptyList, FieldValue::Value),
        Value::Object(marks) if marks.is_empty() => FieldValue::Exists,
        Value::Object(_) => secret(&stored).or_else(|| order(&stored)).ok_or(FormatError::Damaged)?,
        _ => FieldValue::Value(stored),
    }))
}

fn secret(stored: &Value) -> Option<FieldValue> {
    let bytes = BASE64.decode(stored.get("secret")?.as_str()?).ok()?;
    let (exact, canonical) = bytes.split_first_chunk()?;
    Some(FieldValue::Secret(Digest {
        exact: *exact,
        canonical: canonical.try_into().ok()?,
        is_hidden: stored.get("shown").is_some(),
    }))
}

fn order(stored: &Value) -> Option<FieldValue> {
    let item = |name: &Value| name.as_str()?.parse::<Path>().ok()?.segments().first().cloned();
    Some(FieldValue::Order(stored.get("order")?.as_list()?.iter().map(item).collect::<Option<_>>()?))
}

pub fn required(stored: Value) -> Result<FieldValue, FormatError> {
    decode(stored)?.ok_or(FormatError::Damaged)
}

pub fn encode_kept(kept: &Kept) -> String {
    BASE64.encode([&kept.of[..], &kept.encrypted].concat())
}

pub fn decode_kept(text: &str) -> Result<Kept, FormatError> {
    let bytes = BASE64.decode(text).map_err(|_| FormatError::Damaged)?;
    let (of, encrypted) = bytes.split_first_chunk().ok_or(FormatError::Damaged)?;
    Ok(Kept { of: *of, encrypted: encrypted.into() })
}
