//! Reads JSON text strictly: no duplicate keys, bounded size and nesting.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Object, Text, Value};

/// The largest document, in bytes.
pub const MAX_BYTES: usize = 3 << 20;
/// The deepest nesting of objects and lists.
pub const MAX_DEPTH: usize = 100;

/// Why a text is not a document. No message quotes a value, which might be a secret.
#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("is {0} bytes, over the limit of 3 MiB for a document")]
    TooLarge(usize),
    #[error("is empty; send a JSON object such as {{}}")]
    Empty,
    #[error("is not valid JSON: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("must be a JSON object, not {0}")]
    NotAnObject(&'static str),
}

/// Reads a resource: an object, whose `null` members are left out at every depth.
pub fn parse_document(text: &str) -> Result<Value, JsonError> {
    if text.len() > MAX_BYTES {
        return Err(JsonError::TooLarge(text.len()));
    }
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().is_empty() {
        return Err(JsonError::Empty);
    }
    let mut input = serde_json::Deserializer::from_str(text);
    let value = Reader { depth_left: MAX_DEPTH, keep_nulls: false }.deserialize(&mut input)?;
    input.end()?;
    match value {
        Value::Object(_) => Ok(value),
        other => Err(JsonError::NotAnObject(other.kind())),
    }
}

/// Reads any JSON value as it stands.
pub fn parse_value(text: &str) -> Result<Value, serde_json::Error> {
    serde_json::from_str(text)
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        // Stored values sit inside a wrapper or two of their own.
        Reader { depth_left: MAX_DEPTH + 2, keep_nulls: true }.deserialize(input)
    }
}

#[derive(Clone, Copy)]
struct Reader {
    depth_left: usize,
    keep_nulls: bool,
}

impl Reader {
    fn nested<E: de::Error>(self) -> Result<Self, E> {
        match self.depth_left.checked_sub(1) {
            Some(depth_left) => Ok(Self { depth_left, ..self }),
            None => Err(E::custom(format_args!("nesting is over the limit of {MAX_DEPTH} levels"))),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Reader {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Int(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let reader = self.nested()?;
        let mut items = Vec::new();
        while let Some(item) = input.next_element_seed(reader)? {
            items.push(item);
        }
        Ok(Value::List(Arc::new(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let reader = self.nested()?;
        let mut members = Vec::new();
        while let Some(key) = input.next_key::<Text>()? {
            members.push((key, input.next_value_seed(reader)?));
        }
        let object = Object::from_members(members)
            .map_err(|key| de::Error::custom(format_args!("duplicate key {}", Value::Text(key).brief())))?;
        if self.keep_nulls || object.iter().all(|(_, value)| !value.is_null()) {
            return Ok(Value::Object(object));
        }
        Ok(Value::object(object.iter().filter(|(_, v)| !v.is_null()).map(|(k, v)| (k.clone(), v.clone()))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        parse_document(text).unwrap_err().to_string()
    }

    #[test]
    fn numbers_and_nul_come_back_exactly() {
        let text = r#"{"a":-9223372036854775808,"b":18446744073709551615,"c":0.1,"d":5e-324,"e":1.0,"f":"\u0000"}"#;
        assert_eq!(parse_document(text).unwrap().to_string(), text);
    }

    #[test]
    fn null_members_go_and_null_items_stay() {
        let document = parse_document(r#"{"a":null,"b":[null,{"c":null}]}"#).unwrap();
        assert_eq!(document.to_string(), r#"{"b":[null,{}]}"#);
    }

    #[test]
    fn a_duplicate_key_is_refused_even_when_one_is_null() {
        assert!(refusal(r#"{"x":{"a":null,"a":1}}"#).contains(r#"duplicate key "a""#));
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let nested = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
        assert!(parse_document(&nested(MAX_DEPTH)).is_ok());
        assert!(refusal(&nested(MAX_DEPTH + 1)).contains("limit of 100"));
    }

    #[test]
    fn a_refusal_does_not_quote_the_value() {
        assert_eq!(refusal(r#""hunter2""#), "must be a JSON object, not a string");
    }
}
