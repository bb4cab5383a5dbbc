//! Reads JSON text strictly: no duplicate keys, bounded size and nesting. Numbers stay as they were written.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use serde_json::value::RawValue;

use super::{Object, Text, Value};

/// Limit (documents): A document: {:bytes}. The error is `LIMIT_EXCEEDED`.
pub const MAX_BYTES: usize = 3 << 20;
/// Limit (documents): The nesting of objects and lists: {} levels. The error is `INVALID_FIELD`.
pub const MAX_DEPTH: usize = 100;
/// Limit (documents): Values in a document, counting each object and list too: {}. The error is `LIMIT_EXCEEDED`.
pub const MAX_VALUES: usize = 100_000;

/// Why a text is not a document. No message quotes a value, which might be a secret.
#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("is {0} bytes, over the limit of 3 MiB for a document")]
    TooLarge(usize),
    #[error("is over the limit of 100,000 values for a document")]
    TooManyValues,
    #[error("is empty; send a JSON object such as {{}}")]
    Empty,
    #[error("is not valid JSON: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("must be a JSON object, not {0}")]
    NotAnObject(&'static str),
}

/// Reads a resource, which is an object.
pub fn parse_document(text: &str) -> Result<Value, JsonError> {
    if text.len() > MAX_BYTES {
        return Err(JsonError::TooLarge(text.len()));
    }
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().is_empty() {
        return Err(JsonError::Empty);
    }
    let values_left = Cell::new(MAX_VALUES + 1);
    let value = parse_counting(text, MAX_DEPTH, &values_left)
        .map_err(|error| if values_left.get() == 0 { JsonError::TooManyValues } else { error.into() })?;
    match value {
        Value::Object(_) => Ok(value),
        other => Err(JsonError::NotAnObject(other.kind())),
    }
}

/// Reads any JSON value as it stands.
pub fn parse_value(text: &str) -> Result<Value, serde_json::Error> {
    // Stored values sit inside a wrapper or two of their own.
    parse_counting(text, MAX_DEPTH + 2, &usize::MAX.into())
}

pub(super) fn parse(text: &str, depth: usize) -> Result<Value, serde_json::Error> {
    parse_counting(text, depth, &(MAX_VALUES + 1).into())
}

/// It fails on reaching zero.
fn parse_counting(text: &str, depth: usize, values_left: &Cell<usize>) -> Result<Value, serde_json::Error> {
    let (mut input, numbers) =
        (serde_json::Deserializer::from_str(text), Numbers { rest: text.into(), passed: 0.into() });
    let value = Reader { depth_left: depth, values_left, numbers: &numbers }.deserialize(&mut input)?;
    input.end().map(|()| value)
}

/// Only from JSON text that is in memory.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        parse_value(<&RawValue>::deserialize(input)?.get()).map_err(de::Error::custom)
    }
}

/// Finds the spelling of a number that the parser has rounded to a double. The parser's own `arbitrary_precision`
/// would change how every other library in the program reads numbers.
struct Numbers<'t> {
    rest: Cell<&'t str>,
    /// How many integers the parser has read in `rest`.
    passed: Cell<usize>,
}

impl<'t> Numbers<'t> {
    fn pass(&self, integer: Value) -> Value {
        self.passed.set(self.passed.get() + 1);
        integer
    }

    /// The number that the parser has just read.
    fn latest(&self) -> Option<&'t str> {
        std::iter::from_fn(|| self.next()).nth(self.passed.take())
    }

    fn next(&self) -> Option<&'t str> {
        let (rest, mut is_in_string, mut is_escaped) = (self.rest.get(), false, false);
        let start = rest.bytes().position(|byte| {
            is_in_string ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            !is_in_string && (byte == b'-' || byte.is_ascii_digit())
        })?;
        let after = rest[start..].trim_start_matches(|c: char| c.is_ascii_digit() || "+-.eE".contains(c));
        self.rest.set(after);
        Some(&rest[start..rest.len() - after.len()])
    }
}

#[derive(Clone, Copy)]
struct Reader<'n, 't> {
    depth_left: usize,
    values_left: &'n Cell<usize>,
    numbers: &'n Numbers<'t>,
}

impl Reader<'_, '_> {
    fn nested<E: de::Error>(self) -> Result<Self, E> {
        match self.depth_left.checked_sub(1) {
            Some(depth_left) => Ok(Self { depth_left, ..self }),
            None => Err(E::custom(format_args!("nesting is over the limit of {MAX_DEPTH} levels"))),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        self.values_left.update(|left| left - 1);
        match self.values_left.get() {
            0 => Err(de::Error::custom(JsonError::TooManyValues)),
            _ => input.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Reader<'_, '_> {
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
        Ok(self.numbers.pass(Value::Int(value)))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(self.numbers.pass(value.into()))
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<Value, E> {
        self.numbers.latest().map(|text| Value::Decimal(text.into())).ok_or_else(|| E::custom("expected a number"))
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
        Object::from_members(members)
            .map(Value::Object)
            .map_err(|key| de::Error::custom(format_args!("duplicate key {}", Value::Text(key).brief())))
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
    fn any_number_comes_back_as_it_was_written() {
        let text = r#"{"a":[1,"2 \"3.5\\",-0,1.10,7,8,1E+3],"b4":null,"c":340282366920938463463374607431768211455,"d":1e-400}"#;
        assert_eq!(parse_document(text).unwrap().to_string(), text);
    }

    #[test]
    fn numbers_are_equal_only_if_they_are_exactly_equal() {
        let canonical = |text| parse_value(text).unwrap().canonical().to_string();
        assert_eq!(["1e3", "1000.00", "-0", "0.50", "1e20"].map(canonical), ["1000", "1000", "0", "0.5", "1e+20"]);
        assert_eq!(["12345678901234567.890", "1234567890123456789e-2"].map(canonical), ["1234567890123456789e-2"; 2]);
        assert_ne!(canonical("100000000000000000001"), canonical("100000000000000000000"));
    }

    #[test]
    fn null_members_can_be_left_out_and_null_items_stay() {
        let document = parse_document(r#"{"a":null,"b":[null,{"c":null}]}"#).unwrap();
        assert_eq!(document.without_nulls().to_string(), r#"{"b":[null,{}]}"#);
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
