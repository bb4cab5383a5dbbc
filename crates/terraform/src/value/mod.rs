//! Terraform's values, which are MessagePack, and the documents that stand for them at the broker.

mod fields;
mod shown;

use fieldwarden_core::document::{Value, number_as_json};
use fieldwarden_core::policy::import::terraform::Type;
pub use rmpv::Value as Raw;

pub use fields::{Field, attribute_around, covered_fields, keeps, place, put};
pub use shown::{Outputs, fill_in_zeros, shown};

use crate::plugin::messages::DynamicValue;

/// Stands for a value that is known only after apply.
pub const UNKNOWN: &str = "(known after apply)";

pub fn decode(value: Option<&DynamicValue>) -> anyhow::Result<Raw> {
    match value.map(|value| &value.msgpack[..]) {
        None => Ok(Raw::Nil),
        Some(mut bytes) => Ok(rmpv::decode::read_value(&mut bytes)?),
    }
}

pub fn encode(value: &Raw) -> Option<DynamicValue> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).expect("writing to memory cannot fail");
    Some(DynamicValue { msgpack: bytes.into() })
}

pub fn is_null(value: Option<&DynamicValue>) -> bool {
    const NIL: [u8; 1] = [0xc0];
    value.is_none_or(|value| value.msgpack[..] == NIL)
}

pub fn is_unknown(value: &Value) -> bool {
    value.as_str() == Some(UNKNOWN)
}

/// One spelling for what providers take to be the same: it has no attribute that is null or empty, and its sets are
/// sorted. It has nothing that is write-only, but may have secrets.
pub fn document(raw: &Raw, of_type: &Type) -> Value {
    match raw {
        Raw::Nil | Raw::Binary(_) => Value::Null,
        Raw::Ext(..) => UNKNOWN.into(),
        Raw::Boolean(value) => Value::Bool(*value),
        Raw::Integer(number) => number_as_json(&number.to_string()).unwrap_or_default(),
        Raw::F32(_) | Raw::F64(_) => raw.as_f64().and_then(Value::from_double).unwrap_or_default(),
        Raw::String(text) => String::from_utf8_lossy(text.as_bytes()).as_ref().into(),
        Raw::Array(items) => match &items[..] {
            // A value of any type comes with that type.
            [Raw::Binary(_), value] => document(value, &Type::Any),
            _ => {
                let mut items = Vec::from_iter(items.iter().map(|item| document(item, of_type.inner(None))));
                if matches!(of_type, Type::Set(_)) {
                    items.sort_by_cached_key(Value::to_string);
                }
                Value::list(items)
            }
        },
        Raw::Map(members) => Value::object(members.iter().filter_map(|(key, member)| {
            let key = key.as_str()?;
            let (attribute, value) = (of_type.attribute(key), document(member, of_type.inner(Some(key))));
            let is_blank = value.is_empty_container() || value.as_str() == Some("");
            let is_left_out = value.is_null() || attribute.is_some_and(|attribute| attribute.is_write_only || is_blank);
            (!is_left_out).then_some((key, value))
        })),
    }
}

/// A bound that a value has been moved to.
pub fn scalar(value: &Value) -> Option<Raw> {
    match value {
        Value::Int(number) => Some((*number).into()),
        Value::Uint(number) => Some((*number).into()),
        Value::Decimal(number) => number.parse::<f64>().ok().map(Raw::from),
        Value::Text(text) => Some(text.as_str().into()),
        Value::Null | Value::Bool(_) | Value::List(_) | Value::Object(_) => None,
    }
}
