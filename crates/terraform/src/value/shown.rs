//! What the broker is told of a document.

use fieldwarden_core::document::Value;
use fieldwarden_core::policy::Shape;
use fieldwarden_core::policy::import::terraform::Type;
use sha2::{Digest, Sha256};

use super::is_unknown;

/// A file's content can be longer than the broker takes a whole document to be.
const LONGEST_TEXT: usize = 16 << 10;

/// The attributes that only the provider sets. A rule may read them, but nobody writes them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outputs {
    Included,
    LeftOut,
}

/// A sensitive value becomes a digest. That has `salt` unless the policy calls the place sensitive too, since the broker
/// may then show it.
pub fn shown(value: &Value, (of_type, shape): (&Type, &Shape<'_>), outputs: Outputs, salt: &str) -> Value {
    match value {
        Value::Text(text) if text.len() > LONGEST_TEXT => digest("long", "", value),
        Value::List(items) => {
            let inner = (of_type.inner(None), &shape.any_item());
            Value::list(items.iter().map(|item| shown(item, inner, outputs, salt)))
        }
        Value::Object(members) => Value::object(members.iter().filter_map(|(key, member)| {
            let shape = shape.key(key);
            let member = match of_type.attribute(key) {
                Some(attribute) if attribute.is_output && outputs == Outputs::LeftOut => return None,
                Some(attribute) if attribute.is_sensitive && !is_unknown(member) => {
                    digest("sensitive", if shape.is_sensitive() { "" } else { salt }, member)
                }
                _ => shown(member, (of_type.inner(Some(key)), &shape), outputs, salt),
            };
            Some((key.clone(), member))
        })),
        scalar => scalar.clone(),
    }
}

fn digest(label: &str, salt: &str, value: &Value) -> Value {
    let digest = Sha256::new().chain_update(salt).chain_update(value.to_string()).finalize();
    format!("({label} {})", hex::encode(&digest[..16])).into()
}

/// `value` with each `false` and `0` that `other` has where it has nothing. The old plugin SDK cannot tell those apart.
pub fn fill_in_zeros(value: &Value, other: &Value) -> Value {
    match (value, other) {
        (Value::Object(own), Value::Object(others)) => {
            let changes = others.iter().filter_map(|(key, other)| match own.get(key) {
                Some(member) => Some((key.clone(), Some(fill_in_zeros(member, other)))),
                None => matches!(other, Value::Bool(false) | Value::Int(0)).then(|| (key.clone(), Some(other.clone()))),
            });
            Value::Object(own.with_changes(changes.collect()))
        }
        (Value::List(own), Value::List(others)) if own.len() == others.len() => {
            Value::list(own.iter().zip(others.iter()).map(|(item, other)| fill_in_zeros(item, other)))
        }
        _ => value.clone(),
    }
}
