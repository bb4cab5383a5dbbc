//! Counts how often one writer has set one field back.

use chrono::TimeDelta;

use super::time::Time;
use crate::policy::FightTerms;

/// A fight is going on until its writer has been quiet for so many of its latest intervals, within these bounds.
const QUIET_INTERVALS: i32 = 3;
const SHORTEST_QUIET: TimeDelta = TimeDelta::minutes(10);
const LONGEST_QUIET: TimeDelta = TimeDelta::days(1);

/// A manager may set a field back this often at once, and from then on once in each interval.
const BURST: i32 = 100;
const HOT_INTERVAL: TimeDelta = TimeDelta::seconds(10);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SetBacks {
    /// The latest three: two give the interval, and the last may yet fail.
    pub times: Vec<Time>,
    /// How many there have been, each soon enough after the one before, and since when.
    pub run: u64,
    pub run_since: Time,
    /// The latest run that was long enough.
    pub fought: Option<Fought>,
    /// When the whole burst is available again.
    pub rested_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fought {
    pub count: u64,
    pub since: Time,
    /// It is going on until then.
    pub until: Time,
}

impl SetBacks {
    pub fn latest(&self) -> Option<Time> {
        self.times.last().copied()
    }

    pub fn before_latest(&self) -> Option<Time> {
        self.times.iter().nth_back(1).copied()
    }

    /// When the fight ends, if one is going on.
    pub fn fight_until(&self, now: Time) -> Option<Time> {
        self.fought.map(|fought| fought.until).filter(|until| now < *until)
    }

    /// One more set-back in this run starts it again.
    pub fn end_fight(&mut self, now: Time) {
        self.fought.iter_mut().for_each(|fought| fought.until = fought.until.min(now));
    }

    /// Whether the present run is a fight.
    pub fn is_fight(&self, terms: FightTerms) -> bool {
        self.fought.is_some() && self.run >= terms.after
    }

    pub fn count(&mut self, now: Time, terms: FightTerms) {
        if self.latest().is_none_or(|latest| latest + terms.within <= now) {
            self.times.clear();
            (self.run, self.run_since) = (0, now);
        }
        self.times.push(now);
        self.times.drain(..self.times.len().saturating_sub(3));
        self.run += 1;
        self.rested_at = self.rested_at.max(now) + HOT_INTERVAL;
        self.judge(terms);
    }

    /// The set-back that was counted `at` that time has failed.
    pub fn take_back(&mut self, at: Time, terms: FightTerms) {
        let Some(place) = self.times.iter().rposition(|time| *time == at) else { return };
        if self.is_fight(terms) {
            self.fought = None;
        }
        self.times.remove(place);
        self.run = self.run.saturating_sub(1);
        self.rested_at -= HOT_INTERVAL;
        self.judge(terms);
    }

    fn judge(&mut self, terms: FightTerms) {
        if terms.is_ignored {
            self.fought = None;
        } else if let Some(latest) = self.latest().filter(|_| self.run >= terms.after) {
            let interval = self.before_latest().map_or(TimeDelta::zero(), |before| latest - before);
            let quiet = (interval * QUIET_INTERVALS).clamp(SHORTEST_QUIET, LONGEST_QUIET);
            // A manager that is backed off has not gone quiet.
            let until = latest + quiet.max(terms.back_off.unwrap_or_default());
            self.fought = Some(Fought { count: self.run, since: self.run_since, until });
        }
    }

    /// Until when a manager may not set the field back again, if that is after `now`.
    pub fn backed_off_until(&self, now: Time, terms: FightTerms) -> Option<Time> {
        let by_policy = terms.back_off.filter(|_| self.is_fight(terms)).zip(self.latest());
        let by_pace = self.rested_at - HOT_INTERVAL * (BURST - 1);
        let until = by_policy.map_or(by_pace, |(length, latest)| by_pace.max(latest + length));
        (now < until).then_some(until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minute(number: i64) -> Time {
        Time::default() + TimeDelta::minutes(number)
    }

    fn counted(minutes: &[i64]) -> SetBacks {
        let mut set_backs = SetBacks::default();
        minutes.iter().for_each(|number| set_backs.count(minute(*number), FightTerms::DEFAULT));
        set_backs
    }

    #[test]
    fn a_fight_lasts_three_of_its_latest_intervals_and_from_ten_minutes_to_a_day() {
        let until = |minutes: &[i64]| counted(minutes).fought.map(|fought| fought.until);
        assert_eq!(until(&[0, 10]), None);
        assert_eq!(until(&[0, 10, 20]), Some(minute(50)));
        assert_eq!(until(&[0, 10, 11]), Some(minute(21)));
        assert_eq!(until(&[0, 1_000, 2_000]), Some(minute(2_000 + 1_440)));
        assert_eq!(until(&[0, 10, 10 + 1_440]), None);
    }

    #[test]
    fn a_failed_set_back_leaves_what_those_before_it_made() {
        for minutes in [&[0, 10, 20][..], &[0, 10, 20, 25]] {
            let (last, earlier) = minutes.split_last().unwrap();
            let mut set_backs = counted(minutes);
            set_backs.take_back(minute(*last), FightTerms::DEFAULT);
            assert_eq!(set_backs.fought, counted(earlier).fought);
        }
    }

    #[test]
    fn after_a_hundred_at_once_there_is_one_in_ten_seconds() {
        let (mut set_backs, mut allowed) = (SetBacks::default(), 0);
        for tenth in 0..6_000 {
            let now = minute(0) + TimeDelta::milliseconds(100 * tenth);
            if set_backs.backed_off_until(now, FightTerms::DEFAULT).is_none() {
                set_backs.count(now, FightTerms::DEFAULT);
                allowed += 1;
            }
        }
        assert_eq!(allowed, 100 + 59);
    }
}
