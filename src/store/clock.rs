//! Reckons the database's time between two reads.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use chrono::TimeDelta;

use crate::engine::Time;

/// Two clocks drift apart by microseconds in this time, and one that is set is noticed after it at the latest.
const LONGEST_RECKONING: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Clock(Mutex<Option<Reading>>);

/// The database told the time after it was asked, so what is reckoned from this is never behind.
#[derive(Clone, Copy)]
struct Reading {
    asked_at: Instant,
    told: Time,
}

impl Reading {
    fn at(self, instant: Instant) -> Option<Time> {
        let elapsed = instant.checked_duration_since(self.asked_at).filter(|elapsed| *elapsed < LONGEST_RECKONING)?;
        Some(self.told + TimeDelta::microseconds(elapsed.as_micros() as i64))
    }
}

impl Clock {
    /// An earlier reading stays while it agrees with this one, as it is then the closer of the two.
    pub fn note(&self, [asked_at, answered_at]: [Instant; 2], told: Time) {
        let mut best = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let span = best.and_then(|best| Some(best.at(asked_at)?..=best.at(answered_at)?));
        if !span.is_some_and(|span| span.contains(&told)) {
            *best = Some(Reading { asked_at, told });
        }
    }

    pub fn at(&self, instant: Instant) -> Option<Time> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).as_ref()?.at(instant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each reading is when it was asked, when it was answered and what it told. All are in milliseconds.
    fn reckoned(readings: &[(u64, u64, i64)], at: u64) -> Option<i64> {
        let (clock, start) = (Clock::default(), Instant::now());
        let instant = |after| start + Duration::from_millis(after);
        for &(asked, answered, told) in readings {
            clock.note([instant(asked), instant(answered)], Time::from_timestamp_millis(told).unwrap());
        }
        clock.at(instant(at)).map(|time| time.timestamp_millis())
    }

    #[test]
    fn the_reading_that_was_delayed_least_counts() {
        assert_eq!(reckoned(&[(0, 2, 5_001), (100, 150, 5_140)], 200), Some(5_201));
        assert_eq!(reckoned(&[(0, 50, 5_040), (100, 102, 5_101)], 200), Some(5_201));
    }

    #[test]
    fn a_clock_that_was_set_either_way_counts_from_the_next_reading() {
        assert_eq!(reckoned(&[(0, 2, 5_001), (100, 102, 9_101)], 200), Some(9_201));
        assert_eq!(reckoned(&[(0, 2, 5_001), (100, 102, 1_101)], 200), Some(1_201));
    }

    #[test]
    fn nothing_is_reckoned_from_a_reading_that_is_a_second_old() {
        assert_eq!([999, 1_000].map(|at| reckoned(&[(0, 2, 5_000)], at)), [Some(5_999), None]);
        assert_eq!(reckoned(&[], 0), None);
    }
}
