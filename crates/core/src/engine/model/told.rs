//! The writes that the history has from a proposal or a confirmation, and that an observer may yet tell of.

use sha2::{Digest, Sha256};

use super::versions::LONGEST_LAG;
use super::{Environment, Head, Observation, Time};
use crate::document::Text;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Told {
    /// Whose patch it was. Empty for outside changes that a read showed.
    pub manager: Text,
    /// Enough of its id to tell it from the patch before.
    pub patch: u16,
    /// The version that the patch was made from, or zero.
    pub from: i64,
    /// The version that it made or that was read, or zero.
    pub to: i64,
    /// A hash of each change's path and value.
    pub marks: Vec<i64>,
    pub at: Time,
}

impl Told {
    pub const CREATION: i64 = 1;
    pub const DELETION: i64 = 2;

    pub fn new(manager: &Text, [from, to]: [i64; 2], at: Time) -> Self {
        Self { manager: manager.clone(), patch: 0, from, to, marks: Vec::new(), at }
    }

    fn may_be_in(&self, version: i64) -> bool {
        if self.manager.is_empty() {
            self.to == 0 || version <= self.to
        } else {
            self.from < version && self.to <= version
        }
    }
}

impl Head {
    /// Whether an observer will tell of each write, and better than a read can: one by one, and with its user.
    pub fn is_watched(&self, environment: Environment<'_>) -> bool {
        let observed = &self.observed;
        environment.is_watched || (observed.version != 0 && environment.now < observed.at + LONGEST_LAG)
    }

    /// Adds `mark` to what is known of `write`.
    pub fn tell(&mut self, write: Told, mark: i64, environment: Environment<'_>) {
        // Where nobody watches, little is kept for a first observer.
        let (most_writes, most_marks) = if self.is_watched(environment) { (64, 256) } else { (2, 16) };
        let same = |told: &Told| write == Told { marks: Vec::new(), ..told.clone() };
        if !self.told.last().is_some_and(same) {
            self.told.retain(|told| write.at < told.at + LONGEST_LAG);
            self.told.push(write);
            self.told.drain(..self.told.len().saturating_sub(most_writes));
        }
        // A creation stands for all its fields.
        let is_open = |told: &&mut Told| told.marks.len() < most_marks && told.marks.last() != Some(&Told::CREATION);
        if let Some(told) = self.told.last_mut().filter(is_open) {
            told.marks.push(mark);
        }
    }

    /// Whether all that `observation` shows is one write of a manager, with what the target has added to it.
    pub fn is_told_whole(&self, observation: &Observation, writer: &str) -> bool {
        let is_one_write = observation.before_version != 0 || observation.before.is_none();
        let is_it = |told: &Told| {
            let is_its_manager = !writer.is_empty() && told.manager == writer;
            (told.to == observation.version && (is_one_write || is_its_manager))
                || (told.to == 0 && told.from != 0 && told.from == observation.before_version && is_its_manager)
        };
        self.told.iter().filter(|told| !told.manager.is_empty()).any(is_it)
    }

    /// Whether the history has this change. If so, the next one like it is news.
    pub fn take_told(&mut self, mark: i64, version: i64) -> bool {
        let mut candidates = self.told.iter_mut().filter(|told| told.may_be_in(version));
        candidates.any(|told| told.marks.iter().position(|own| *own == mark).map(|at| told.marks.remove(at)).is_some())
    }

    pub fn forget_told_up_to(&mut self, version: i64) {
        self.told.retain(|told| if told.to == 0 { !told.marks.is_empty() } else { told.to > version });
    }
}

pub fn hash(text: &str) -> i64 {
    let digest = Sha256::digest(text);
    i64::from_be_bytes(std::array::from_fn(|at| digest[at]))
}
