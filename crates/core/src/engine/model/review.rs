//! A write by someone who does not ask, before it is stored, and what is remembered of one that was stopped.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::Time;
use crate::document::{Text, Value};

/// No `Debug`: the documents may hold secrets.
#[derive(Clone, Default)]
pub struct Review {
    pub uid: Text,
    /// That of `before`, or zero.
    pub version: i64,
    /// `None` for a creation.
    pub before: Option<Value>,
    /// `None` for a deletion.
    pub after: Option<Value>,
    /// The name that the writer gives itself.
    pub writer: Text,
    /// The name that it has proved.
    pub user: Text,
    pub exemption: Exemption,
    pub context: Option<Value>,
    pub annotations: BTreeMap<Text, Text>,
    /// The write goes ahead as it is, whatever the answer.
    pub warn_only: bool,
    pub validate_only: bool,
    /// The writer will try again by itself, so what is held is kept from its write instead of failing it.
    pub is_reconciler: bool,
    pub round: Round,
}

/// Others may change a write after one review, so a target can ask twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Round {
    #[default]
    Only,
    /// It keeps fields, and leaves refusing a held one to the last.
    Early,
    /// It sees what will be stored, and can only refuse.
    Last,
}

/// What does not bind a write. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exemption {
    #[default]
    None,
    Pauses,
    AllButHolds,
    All,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Admission {
    Passes,
    /// This is to be stored instead.
    Amended(Value),
    Refused,
}

/// A write that was let through. It may never have been stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passed {
    pub writer: Text,
    pub user: Text,
    /// A hash of each change's path and value, in ascending order.
    pub marks: Vec<i64>,
}

impl Passed {
    /// Of the writes that passed at one version, the one that made the changes with `marks`, unless that is in doubt.
    /// Others may have added to a write after its review.
    pub fn that_made<'p>(passed: &'p [Self], marks: &[i64], writer: &str) -> Option<&'p Self> {
        let fits = |one: &&Self| {
            // A write that the target rejected must not pass for a part of somebody else's.
            let is_same_writer = if one.marks.len() == marks.len() {
                writer.is_empty() || one.writer.is_empty() || one.writer == writer
            } else {
                one.writer == writer
            };
            is_same_writer && one.marks.iter().all(|mark| marks.binary_search(mark).is_ok())
        };
        let most = passed.iter().filter(fits).map(|one| one.marks.len()).max()?;
        let is_whole = most == marks.len();
        let mut fitting = passed.iter().filter(fits).filter(|one| !is_whole || one.marks.len() == most);
        fitting.next().filter(|first| fitting.all(|other| (&other.user, &other.writer) == (&first.user, &first.writer)))
    }
}

/// The stopped writes that the history has, so that a retry needs no second event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stops(pub Vec<Stop>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    /// A hash of who was stopped where, and by what.
    pub cause: i64,
    /// A hash of the values that they wanted.
    pub values: i64,
    pub at: Time,
}

impl Stops {
    /// Says whether it is news. A writer that stamps each try with the time has new values for ever, so few count.
    pub fn add(&mut self, stop: Stop) -> bool {
        const MOST: usize = 32;
        const MOST_OF_ONE_CAUSE: usize = 5;
        self.0.retain(|earlier| stop.at < earlier.at + TimeDelta::days(1));
        let alike = Vec::from_iter(self.0.iter().filter(|earlier| earlier.cause == stop.cause));
        let is_news = alike.len() < MOST_OF_ONE_CAUSE && alike.iter().all(|earlier| earlier.values != stop.values);
        if is_news {
            self.0.insert(0, stop);
            self.0.truncate(MOST);
        }
        is_news
    }
}
