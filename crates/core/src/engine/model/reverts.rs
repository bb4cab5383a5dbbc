//! Counts how often a manager has set a field back.

use super::time::Time;
use crate::policy::Fight;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reverts {
    pub times: Vec<Time>,
    pub fight_until: Option<Time>,
}

impl Reverts {
    /// When the fight ends, if there is one.
    pub fn fight(&self, now: Time) -> Option<Time> {
        self.fight_until.filter(|until| now < *until)
    }

    pub fn count(&mut self, now: Time, fight: Fight) {
        self.forget_old(now, fight);
        self.times.push(now);
        self.times.drain(..self.times.len().saturating_sub(fight.after + 1));
        self.fight_until = (self.times.len() >= fight.after).then(|| now + fight.within);
    }

    /// The revert that was counted `at` that time has failed.
    pub fn take_back(&mut self, at: Time) {
        if let Some(place) = self.times.iter().rposition(|time| *time == at) {
            self.times.remove(place);
            self.fight_until = None;
        }
    }

    /// The moments at which a revert leaves the window, or the fight ends.
    pub fn deadlines(&self, fight: Fight) -> impl Iterator<Item = Time> {
        self.times.iter().map(move |at| *at + fight.within).chain(self.fight_until)
    }

    pub fn forget_old(&mut self, now: Time, fight: Fight) {
        self.times.retain(|at| now < *at + fight.within);
        self.fight_until = self.fight(now);
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    const FIGHT: Fight = Fight { after: 2, within: TimeDelta::minutes(10), backs_off: false };

    fn minute(number: i64) -> Time {
        Time::default() + TimeDelta::minutes(number)
    }

    fn counted(minutes: &[i64]) -> Reverts {
        let mut reverts = Reverts::default();
        minutes.iter().for_each(|number| reverts.count(minute(*number), FIGHT));
        reverts
    }

    #[test]
    fn a_fight_needs_enough_reverts_inside_the_window_and_lasts_one_window() {
        assert_eq!(counted(&[0, 10]).fight(minute(10)), None);
        assert_eq!([18, 19].map(|now| counted(&[0, 9]).fight(minute(now))), [Some(minute(19)), None]);
        assert_eq!(Vec::from_iter(counted(&[0, 9]).deadlines(FIGHT)), [10, 19, 19].map(minute));
    }

    #[test]
    fn one_more_time_is_kept_than_makes_a_fight_in_case_the_last_fails() {
        let mut reverts = counted(&[0, 1, 2, 3]);
        reverts.take_back(minute(3));
        assert_eq!(reverts, Reverts { times: vec![minute(1), minute(2)], fight_until: None });
    }
}
