//! Labels whose values come from callers, who must not be able to add series without end.

use std::hash::BuildHasher;
use std::sync::{Arc, PoisonError, RwLock};

use opentelemetry::KeyValue;

/// Limit (metrics): A kind, manager or rule in a label: {} bytes. It is cut.
const LONGEST_VALUE: usize = 100;
pub(super) const OVERFLOW: &str = "(other)";

/// Takes the first values that it is given as they are, and all later ones as one.
pub(super) struct Values {
    most: usize,
    seen: RwLock<foldhash::HashSet<Arc<str>>>,
}

impl Values {
    pub fn new(most: usize) -> Self {
        Self { most, seen: RwLock::default() }
    }

    pub fn label(&self, key: &'static str, value: &str) -> KeyValue {
        let value = &value[..value.floor_char_boundary(LONGEST_VALUE)];
        let known = |seen: &foldhash::HashSet<Arc<str>>| match seen.get(value) {
            Some(value) => Some(KeyValue::new(key, Arc::clone(value))),
            None => (seen.len() >= self.most).then(|| KeyValue::new(key, OVERFLOW)),
        };
        if let Some(label) = known(&self.seen.read().unwrap_or_else(PoisonError::into_inner)) {
            return label;
        }
        let mut seen = self.seen.write().unwrap_or_else(PoisonError::into_inner);
        known(&seen).unwrap_or_else(|| {
            seen.insert(value.into());
            KeyValue::new(key, value.to_owned())
        })
    }
}

/// Bounds the combinations of labels, of which there could be far more than of their values.
pub(super) struct Series {
    most: usize,
    seen: RwLock<foldhash::HashSet<u64>>,
}

impl Series {
    pub fn new(most: usize) -> Self {
        Self { most, seen: RwLock::default() }
    }

    /// If there is no room for this series of `metric`, takes the `details` out of its labels.
    pub fn fit(&self, metric: usize, labels: &mut [KeyValue], details: &[&str]) {
        let series = foldhash::quality::FixedState::default().hash_one((metric, &*labels));
        let seen = self.seen.read().unwrap_or_else(PoisonError::into_inner);
        let (is_known, has_room) = (seen.contains(&series), seen.len() < self.most);
        drop(seen);
        if !is_known && has_room {
            self.seen.write().unwrap_or_else(PoisonError::into_inner).insert(series);
        } else if !is_known {
            let details = labels.iter_mut().filter(|label| details.contains(&label.key.as_str()));
            details.for_each(|label| label.value = OVERFLOW.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_beyond_the_limit_keeps_its_kind() {
        let series = Series::new(1);
        let fitted = |manager: &'static str| {
            let mut labels = [KeyValue::new("kind", "k"), KeyValue::new("manager", manager)];
            series.fit(0, &mut labels, &["manager"]);
            labels.map(|label| label.value.to_string()).join(" ")
        };
        assert_eq!(["first", "second", "first"].map(fitted), ["k first", "k (other)", "k first"]);
    }
}
