//! The fields that someone has set back, whether a manager or a writer that was watched.

use indexmap::IndexMap;

use super::{LastValue, SetBacks, Time};
use crate::document::Path;
use crate::policy::FightTerms;

const MOST_CONTESTS: usize = 1_000;
const MOST_SIDES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contests(pub IndexMap<Path, Contest, foldhash::fast::RandomState>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contest {
    /// Those who have set the field back, and those whose values they replaced.
    pub sides: Vec<Side>,
    /// The history has the start of its fight, and not yet the end.
    pub is_announced: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Side {
    pub last: LastValue,
    /// When it last took part.
    pub at: Time,
    pub set_backs: SetBacks,
}

impl Contests {
    /// `own` has taken the place of `replaced` again.
    pub fn count(&mut self, path: &Path, [replaced, own]: [LastValue; 2], now: Time, terms: FightTerms) {
        if !self.0.contains_key(path) && !self.make_room(now) {
            return;
        }
        let contest = self.0.entry(path.clone()).or_default();
        contest.note(replaced, now);
        contest.note(own, now).set_backs.count(now, terms);
    }

    pub fn set_backs(&self, path: &Path, manager: &str) -> Option<&SetBacks> {
        self.0.get(path)?.sides.iter().find(|side| side.is_manager(manager)).map(|side| &side.set_backs)
    }

    pub fn take_back(&mut self, path: &Path, manager: &str, at: Time, terms: FightTerms) {
        let sides = self.0.get_mut(path).into_iter().flat_map(|contest| &mut contest.sides);
        sides.filter(|side| side.is_manager(manager)).for_each(|side| side.set_backs.take_back(at, terms));
    }

    pub fn sides_mut(&mut self) -> impl Iterator<Item = (&Path, &mut Side)> {
        self.0.iter_mut().flat_map(|(path, contest)| contest.sides.iter_mut().map(move |side| (path, side)))
    }

    /// Only one that has been quiet for an hour goes, or a fight over more fields than fit would never be seen.
    fn make_room(&mut self, now: Time) -> bool {
        if self.0.len() < MOST_CONTESTS {
            return true;
        }
        let is_idle = |contest: &Contest| !contest.is_announced && contest.at() + chrono::TimeDelta::hours(1) < now;
        let idle = self.0.values().position(is_idle);
        idle.and_then(|place| self.0.shift_remove_index(place)).is_some()
    }
}

impl Contest {
    pub fn at(&self) -> Time {
        self.sides.iter().map(|side| side.at).max().unwrap_or_default()
    }

    pub fn has_fought(&self) -> bool {
        self.sides.iter().any(|side| side.set_backs.fought.is_some())
    }

    fn note(&mut self, last: LastValue, now: Time) -> &mut Side {
        let earlier = self.sides.extract_if(.., |side| side.last.has_writer_of(&last)).next();
        if self.sides.len() >= MOST_SIDES {
            let weight = |place: &usize| (self.sides[*place].set_backs.latest(), self.sides[*place].at);
            self.sides.remove((0..self.sides.len()).min_by_key(weight).unwrap_or_default());
        }
        let set_backs = earlier.map(|side| side.set_backs).unwrap_or_default();
        self.sides.push_mut(Side { last: last.cut_short(), at: now, set_backs })
    }
}

impl Side {
    pub fn is_manager(&self, manager: &str) -> bool {
        self.last.writer == manager && self.last.deployer.is_empty()
    }
}
