//! Exact decimal numbers, and Kubernetes quantities such as `100m` and `1Gi`.

use bigdecimal::{BigDecimal, ToPrimitive};

use super::{Text, Value};

/// Longer texts and larger exponents would make arithmetic slow, so they do not parse.
/// Limit (documents): A number that keeps its value and compares exactly: {} characters.
const MOST_BYTES: usize = 400;
const LARGEST_EXPONENT: u32 = 999;

/// Parses a decimal number with an optional exponent, such as `50` or `1.024E8`.
pub fn parse_number(text: &str) -> Option<BigDecimal> {
    let (number, suffix) = split_decimal(text)?;
    scale_by_exponent(number, suffix)
}

/// The one spelling of a JSON number. Stored digests are made of it, so it must not change.
pub(super) fn canonical(written: &Text) -> Value {
    let Some(number) = parse_number(written) else { return Value::Decimal(written.clone()) };
    let whole = number.to_i64().map(Value::Int).or(number.to_u64().map(Value::Uint)).filter(|_| number.is_integer());
    let is_exact = |double: &Value| parse_number(&double.to_string()).as_ref() == Some(&number);
    whole.or_else(|| written.parse().ok().and_then(Value::from_double).filter(is_exact)).unwrap_or_else(|| {
        let (digits, scale) = number.normalized().into_bigint_and_exponent();
        Value::Decimal(format!("{digits}e{}", -scale).into())
    })
}

/// A number as people type it, such as `.5` or `+1`, in JSON's grammar.
pub fn number_as_json(text: &str) -> Option<Value> {
    let number = parse_number(text)?;
    super::json::parse_value(text).or_else(|_| super::json::parse_value(&number.to_string())).ok()
}

/// Parses a Kubernetes quantity.
pub fn parse_quantity(text: &str) -> Option<BigDecimal> {
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    let (number, suffix) = split_decimal(text)?;
    if let Some(at) = BINARY.iter().position(|unit| *unit == suffix) {
        return Some(number * BigDecimal::from(1u64 << (10 * (at + 1))));
    }
    match DECIMAL.iter().position(|unit| *unit == suffix) {
        Some(at) => Some(times_ten_to(number, 3 * at as i64 - 9)),
        None => scale_by_exponent(number, suffix),
    }
}

/// Splits off a signed number with no exponent.
pub(super) fn split_decimal(text: &str) -> Option<(BigDecimal, &str)> {
    if text.len() > MOST_BYTES {
        return None;
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
    let (whole, fraction) = unsigned[..end].split_once('.').unwrap_or((&unsigned[..end], ""));
    let digits: bigdecimal::num_bigint::BigInt = format!("{whole}{fraction}").parse().ok()?;
    let number = BigDecimal::new(digits, fraction.len() as i64);
    Some((if text.starts_with('-') { -number } else { number }, &unsigned[end..]))
}

fn scale_by_exponent(number: BigDecimal, suffix: &str) -> Option<BigDecimal> {
    if suffix.is_empty() {
        return Some(number);
    }
    let exponent: i32 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
    (exponent.unsigned_abs() <= LARGEST_EXPONENT).then(|| times_ten_to(number, exponent.into()))
}

fn times_ten_to(number: BigDecimal, exponent: i64) -> BigDecimal {
    let (digits, scale) = number.into_bigint_and_exponent();
    BigDecimal::new(digits, scale - exponent)
}
