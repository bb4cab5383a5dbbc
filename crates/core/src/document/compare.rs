//! The ways in which two spellings can be the same value, and one value can be less than another.

use std::cmp::Ordering;

use bigdecimal::BigDecimal;
use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};

use super::{Value, Version, duration, json, parse_number, parse_quantity};

/// How the values of a field compare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    Exact,
    Number,
    Quantity,
    Duration,
    Timestamp,
    Version,
    Caseless,
    Dns,
    Json,
    JsonUnordered,
    /// The values, least first.
    Order(Vec<Value>),
}

/// A value's place in an order. Only ranks from the same comparison are ever compared.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Decimal(BigDecimal),
    Duration(TimeDelta),
    Instant(DateTime<Utc>),
    Version(Version),
    Place(usize),
}

impl Comparison {
    /// The one spelling shared by all values equal to `value`, or `None` if it does not parse.
    /// Each such spelling parses itself, so it never equals a value that does not.
    pub fn canonical(&self, value: &Value) -> Option<Value> {
        Some(match self {
            Self::Exact | Self::Order(_) => return None,
            Self::Caseless => value.as_str()?.to_lowercase().into(),
            Self::Dns => {
                let name = value.as_str()?;
                name.strip_suffix('.').unwrap_or(name).to_ascii_lowercase().into()
            }
            Self::Json => embedded_json(value)?.to_string().into(),
            Self::JsonUnordered => unordered(&embedded_json(value)?).to_string().into(),
            _ => match self.rank(value)? {
                Rank::Decimal(number) => {
                    let (digits, scale) = number.normalized().into_bigint_and_exponent();
                    format!("{digits}e{}", -scale).into()
                }
                Rank::Duration(length) => format!("{}ns", length.num_nanoseconds()?).into(),
                Rank::Instant(time) => time.to_rfc3339_opts(SecondsFormat::Nanos, true).into(),
                Rank::Version(version) => version.to_string().into(),
                Rank::Place(_) => return None,
            },
        })
    }

    /// How `a` compares to `b`, or `None` if one of them has no place in the order.
    pub fn order(&self, a: &Value, b: &Value) -> Option<Ordering> {
        Some(self.rank(a)?.cmp(&self.rank(b)?))
    }

    pub fn can_order(&self) -> bool {
        !matches!(self, Self::Caseless | Self::Dns | Self::Json | Self::JsonUnordered)
    }

    fn rank(&self, value: &Value) -> Option<Rank> {
        let written = match value {
            Value::Text(text) => text.to_string(),
            number if number.is_number() => number.to_string(),
            _ => String::new(),
        };
        match self {
            Self::Exact if value.is_number() => parse_number(&value.canonical().to_string()).map(Rank::Decimal),
            Self::Number => parse_number(&written).map(Rank::Decimal),
            Self::Quantity => parse_quantity(&written).map(Rank::Decimal),
            Self::Duration => duration::parse(&written).map(Rank::Duration),
            Self::Timestamp => DateTime::parse_from_rfc3339(&written).ok().map(|time| Rank::Instant(time.to_utc())),
            Self::Version => Version::parse(&written).map(Rank::Version),
            Self::Order(values) => values.iter().position(|v| v.canonical() == value.canonical()).map(Rank::Place),
            _ => None,
        }
    }
}

/// The JSON in a string; or an object or list, which is JSON already.
fn embedded_json(value: &Value) -> Option<Value> {
    match value {
        Value::Text(text) => json::parse_value(text).ok().map(|parsed| parsed.canonical()),
        other => other.is_container().then(|| other.canonical()),
    }
}

fn unordered(value: &Value) -> Value {
    match value {
        Value::Object(object) => Value::object(object.iter().map(|(key, value)| (key.clone(), unordered(value)))),
        Value::List(items) => {
            let mut items: Vec<_> = items.iter().map(unordered).collect();
            items.sort_by_cached_key(Value::to_string);
            items.dedup();
            if items.len() == 1 { items.swap_remove(0) } else { Value::list(items) }
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use Comparison as C;
    use Ordering::{Equal, Greater, Less};

    use super::*;

    fn value(text: &str) -> Value {
        json::parse_value(text).unwrap()
    }

    #[test]
    fn spellings_of_one_value_share_a_canonical_form() {
        for (comparison, a, b, same) in [
            (C::Number, r#""1.024E8""#, "102400000", true),
            (C::Number, r#""0.0""#, "-0", true),
            (C::Number, r#""9007199254740993""#, "9007199254740992", false),
            (C::Quantity, r#""100m""#, "0.1", true),
            (C::Quantity, r#""1.5Gi""#, r#""1536Mi""#, true),
            (C::Quantity, r#""1E""#, r#""1e18""#, true),
            (C::Quantity, r#""1G""#, r#""1Gi""#, false),
            (C::Duration, r#""1.5d""#, r#""36h0m0s""#, true),
            (C::Duration, r#""-1m""#, r#""1m""#, false),
            (C::Timestamp, r#""2030-01-07T13:00:00+01:00""#, r#""2030-01-07T12:00:00.000Z""#, true),
            (C::Version, r#""v1.29.0""#, r#""1.29""#, true),
            (C::Version, r#""1.10""#, r#""1.1""#, false),
            (C::Caseless, r#""ÉU""#, r#""éu""#, true),
            (C::Dns, r#""A.example.""#, r#""a.example""#, true),
            (C::Json, r#""{\"a\": 1.0, \"b\": [1,2]}""#, r#""{\"b\":[1,2],\"a\":1}""#, true),
            (C::Json, r#""[1,2]""#, r#""[2,1]""#, false),
            (C::JsonUnordered, r#""{\"a\":[2,1,1],\"b\":[3]}""#, r#""{\"a\":[1,2],\"b\":3}""#, true),
        ] {
            let (x, y) = (comparison.canonical(&value(a)).unwrap(), comparison.canonical(&value(b)).unwrap());
            assert_eq!(x == y, same, "{comparison:?} {a} {b}");
        }
    }

    #[test]
    fn what_does_not_parse_has_no_canonical_form() {
        for (comparison, text) in [
            (C::Number, "1_0"),
            (C::Number, "."),
            (C::Number, "1.2.3"),
            (C::Number, "1e99999999"),
            (C::Quantity, "1KiB"),
            (C::Quantity, "1K"),
            (C::Duration, "5"),
            (C::Duration, "1h-1m"),
            (C::Duration, "999999d"),
            (C::Version, "latest"),
        ] {
            assert_eq!(comparison.canonical(&text.into()), None, "{comparison:?} {text}");
        }
    }

    #[test]
    fn values_are_ordered_by_what_they_mean() {
        let tiers = C::Order(vec!["M10".into(), "M140".into()]);
        for (comparison, a, b, order) in [
            (C::Exact, "9007199254740993", "9007199254740992.0", Some(Greater)),
            (C::Exact, "1", "1.0", Some(Equal)),
            (C::Exact, "12345678901234567.89", "12345678901234567.88", Some(Greater)),
            (C::Exact, r#""1""#, "2", None),
            (C::Quantity, r#""1G""#, r#""1Gi""#, Some(Less)),
            (C::Version, r#""1.30.0-rc9""#, r#""1.30-rc10""#, Some(Less)),
            (C::Version, r#""1.30.0-rc1""#, r#""1.30""#, Some(Less)),
            (C::Version, r#""1.10""#, r#""1.9""#, Some(Greater)),
            (tiers.clone(), r#""M140""#, r#""M10""#, Some(Greater)),
            (tiers, r#""M25""#, r#""M10""#, None),
        ] {
            assert_eq!(comparison.order(&value(a), &value(b)), order, "{comparison:?} {a} {b}");
        }
    }
}
