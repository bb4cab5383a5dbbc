//! What the targets for ordered values share.

use std::cmp::Ordering;

use fieldwarden_core::document::{Comparison, Value};

/// Two values have one canonical form exactly if neither is ordered before the other.
pub fn check(comparison: &Comparison, text: &str) {
    let (a, b) = text.split_once(' ').unwrap_or((text, text));
    let (a, b) = (Value::from(a), Value::from(b));
    let order = comparison.order(&a, &b);
    assert_eq!(order, comparison.order(&b, &a).map(Ordering::reverse));
    let are_same = comparison.canonical(&a).zip(comparison.canonical(&b)).map(|(a, b)| a == b);
    assert_eq!(are_same, order.map(Ordering::is_eq));
}
