//! What is remembered of the writes that someone watched, whether or not a manager declares their fields. It serves to show
//! them, and to find fights.

use super::versions::LONGEST_LAG;
use super::{Observation, Time, Want};
use crate::document::{Path, Text, Value};
use crate::policy::Fight;

const MOST_FIELDS: usize = 64;
const MOST_WRITERS: usize = 4;
const MOST_USERS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    /// These four are of the latest observation.
    pub uid: Text,
    pub version: i64,
    pub at: Time,
    pub is_deleted: bool,
    pub fields: Vec<ObservedField>,
    pub wants: Vec<Want>,
    /// Each recent user, with the field manager that they last had here.
    pub users: Vec<(Text, Text)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObservedField {
    pub path: Path,
    pub changed_at: Time,
    /// Each recent writer's last value, the latest first. Only the first may be of an unknown writer.
    pub values: Vec<LastValue>,
    pub fight_until: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LastValue {
    /// Empty if it is not known.
    pub writer: Text,
    pub user: Text,
    /// Of the canonical value.
    pub digest: u64,
    /// Cut short, or redacted. `None` for a removal.
    pub shown: Option<Value>,
    /// The latest times at which this writer set another's value back to its own.
    pub returns: Vec<Time>,
    /// How often it has, since it last paused for a whole window.
    pub return_count: u64,
}

impl LastValue {
    /// As the state keeps it.
    pub fn cut_short(self) -> Self {
        const MOST_BYTES: usize = 200;
        Self { shown: self.shown.map(|shown| shown.cut_short(MOST_BYTES)), ..self }
    }
}

impl Observed {
    pub fn is_news(&self, observation: &Observation, now: Time) -> bool {
        let is_newer = observation.version > self.version;
        if observation.uid == self.uid && !self.uid.is_empty() {
            // A deletion that shows only by an absence has no version of its own.
            !self.is_deleted && (is_newer || observation.after.is_none())
        } else {
            // Versions start again if the whole target is rebuilt.
            is_newer || (observation.uid != self.uid && now > self.at + LONGEST_LAG)
        }
    }

    pub fn advance(&mut self, observation: &Observation, now: Time) {
        if observation.uid != self.uid || observation.after.is_none() {
            self.fields.clear();
            self.wants.clear();
        }
        (self.uid, self.version, self.at) = (observation.uid.clone(), observation.version, now);
        self.is_deleted = observation.after.is_none();
    }

    /// Notes each field's value from before and after a write.
    pub fn note(&mut self, changes: Vec<(Path, [LastValue; 2])>, now: Time, fight: Fight) {
        let mut newcomers = Vec::new();
        for (path, values) in changes {
            // An item that comes or goes takes what was known of its fields along.
            self.fields
                .retain(|field| field.path == path || !field.path.starts_with(&path) || field.fight(now).is_some());
            match self.fields.iter_mut().find(|field| field.path == path) {
                Some(field) => field.note(values, now, fight),
                None => newcomers.push((path, values)),
            }
        }
        for (path, values) in newcomers {
            if !self.make_room(now, fight) {
                return;
            }
            let mut field = ObservedField { path, ..ObservedField::default() };
            field.note(values, now, fight);
            self.fields.push(field);
        }
    }

    pub fn note_user(&mut self, user: &Text, writer: &Text) {
        if !user.is_empty() && !writer.is_empty() && !self.users.contains(&(user.clone(), writer.clone())) {
            self.users.retain(|(known, _)| known != user);
            self.users.insert(0, (user.clone(), writer.clone()));
            self.users.truncate(MOST_USERS);
        }
    }

    /// What is known of a field of the resource with this uid.
    pub fn field(&self, uid: &str, path: &Path) -> Option<&ObservedField> {
        self.fields.iter().find(|field| field.path == *path && self.uid == uid)
    }

    /// A field that may be fought over stays, or a fight over more fields than fit would never be seen.
    fn make_room(&mut self, now: Time, fight: Fight) -> bool {
        let is_idle = |field: &ObservedField| {
            field.changed_at < now
                && field.values.iter().flat_map(|last| &last.returns).all(|at| *at + fight.within <= now)
        };
        if self.fields.len() >= MOST_FIELDS {
            let idle = self.fields.iter().enumerate().filter(|(_, field)| is_idle(field));
            let Some((oldest, _)) = idle.min_by_key(|(_, field)| field.changed_at) else { return false };
            self.fields.remove(oldest);
        }
        true
    }
}

impl ObservedField {
    /// When the fight ends, if there is one.
    pub fn fight(&self, now: Time) -> Option<Time> {
        self.fight_until.filter(|until| now < *until)
    }

    fn note(&mut self, [before, after]: [LastValue; 2], now: Time, fight: Fight) {
        if self.values.first().is_none_or(|latest| latest.digest != before.digest) {
            self.put_first(before);
        }
        let is_overwriting =
            self.values.first().is_some_and(|earlier| !earlier.writer.is_empty() && earlier.writer != after.writer);
        let is_return =
            is_overwriting && self.values.iter().any(|own| own.writer == after.writer && own.digest == after.digest);
        self.put_first(after);
        self.changed_at = now;
        for last in &mut self.values {
            last.returns.retain(|at| now < *at + fight.within);
            if last.returns.is_empty() {
                last.return_count = 0;
            }
        }
        if let Some(own) = self.values.first_mut().filter(|_| is_return) {
            own.returns.push(now);
            own.returns.drain(..own.returns.len().saturating_sub(fight.after));
            own.return_count += 1;
            let returning = self.values.iter().map(|last| last.returns.len()).filter(|returns| *returns > 0);
            if returning.clone().count() > 1 && returning.sum::<usize>() >= fight.after {
                self.fight_until = Some(now + fight.within);
            }
        }
    }

    fn put_first(&mut self, value: LastValue) {
        self.values.retain(|last| !last.writer.is_empty());
        let earlier = self.values.extract_if(.., |last| last.writer == value.writer).next().unwrap_or_default();
        self.values.insert(0, LastValue { returns: earlier.returns, return_count: earlier.return_count, ..value });
        self.values.truncate(MOST_WRITERS);
    }
}
