//! Lengths of time in Go's grammar, plus `d` for 24 hours.

use bigdecimal::{BigDecimal, ToPrimitive};
use chrono::TimeDelta;

use super::number::split_decimal;

const SECOND: i64 = 1_000_000_000;
const UNITS: [(&str, i64); 9] = [
    ("d", 86_400 * SECOND),
    ("h", 3_600 * SECOND),
    ("m", 60 * SECOND),
    ("s", SECOND),
    ("ms", 1_000_000),
    ("us", 1_000),
    ("ns", 1),
    ("µs", 1_000),
    ("μs", 1_000),
];

/// Parses a duration such as `1h30m`, `1.5s` or `90d`. Like Go's, it ends at about 292 years.
pub fn parse(text: &str) -> Option<TimeDelta> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(TimeDelta::zero());
    }
    let mut nanoseconds = 0i64;
    loop {
        let (count, after) = split_decimal(rest).filter(|_| !rest.starts_with(['+', '-']))?;
        let (unit, after) = after.split_at(after.find(|c: char| c.is_ascii_digit() || c == '.').unwrap_or(after.len()));
        let (_, size) = UNITS.iter().find(|(name, _)| *name == unit)?;
        nanoseconds = nanoseconds.checked_add((count * BigDecimal::from(*size)).to_i64()?)?;
        rest = after;
        if rest.is_empty() {
            return Some(TimeDelta::nanoseconds(if text.starts_with('-') { -nanoseconds } else { nanoseconds }));
        }
    }
}

/// Writes a duration as people do, such as `1h30m`, to the millisecond.
pub fn format(duration: TimeDelta) -> String {
    let mut left = duration.num_milliseconds().abs();
    let mut text = String::from(if duration < TimeDelta::zero() { "-" } else { "" });
    for (unit, nanoseconds) in &UNITS[..5] {
        let size = nanoseconds / 1_000_000;
        if left >= size {
            text.push_str(&format!("{}{unit}", left / size));
            left %= size;
        }
    }
    if duration.num_milliseconds() == 0 { "0s".to_owned() } else { text }
}
