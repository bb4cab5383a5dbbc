//! What is remembered of the writes that someone watched, whether or not a manager declares their fields. It serves to show
//! them, and to find fights.

use chrono::TimeDelta;

use super::versions::LONGEST_LAG;
use super::{Observation, Time, Want};
use crate::document::{Path, Text, Value};

const MOST_FIELDS: usize = 64;
const MOST_WRITERS: usize = 8;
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
    /// Which of the writer's Kustomizations, applications or releases it was, if the object said so.
    pub deployer: Text,
    /// It came through the `scale` subresource.
    pub is_scaling: bool,
}

impl LastValue {
    /// Its field manager, or else its user.
    pub fn name(&self) -> &str {
        if self.writer.is_empty() { &self.user } else { &self.writer }
    }

    pub fn has_writer_of(&self, other: &Self) -> bool {
        self.name() == other.name() && self.deployer == other.deployer
    }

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
            // Who made and deleted the resource outlasts it.
            self.fields.retain(|field| field.path.is_root());
            self.wants.clear();
        }
        (self.uid, self.version, self.at) = (observation.uid.clone(), observation.version, now);
        self.is_deleted = observation.after.is_none();
    }

    /// Notes a field's value from before and after a write. If that has set the field back, gives both with their writers.
    pub fn note(&mut self, path: &Path, values: [LastValue; 2], now: Time) -> Option<[LastValue; 2]> {
        // An item that comes or goes takes what was known of its fields along.
        self.fields.retain(|field| field.path == *path || !field.path.starts_with(path));
        // And an item no longer has the value with which it came.
        let above = self.fields.iter_mut().filter(|field| field.path != *path && path.starts_with(&field.path));
        for shown in above.filter_map(|field| field.values.first_mut()?.shown.as_mut()) {
            *shown = Value::empty_object();
        }
        if let Some(field) = self.fields.iter_mut().find(|field| field.path == *path) {
            return field.note(values, now);
        }
        self.make_room(now)?;
        self.fields.push_mut(ObservedField { path: path.clone(), ..ObservedField::default() }).note(values, now)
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

    /// A field with several recent writers stays, or a slow fight beside many other changes would never be seen.
    fn make_room(&mut self, now: Time) -> Option<()> {
        if self.fields.len() >= MOST_FIELDS {
            let is_contested = |field: &ObservedField| {
                let has_other_writer =
                    |last: &LastValue| !last.name().is_empty() && !last.has_writer_of(&field.values[0]);
                field.values.iter().any(has_other_writer) && now < field.changed_at + TimeDelta::days(1)
            };
            let idle = self.fields.iter().enumerate().filter(|(_, field)| field.changed_at < now);
            let (oldest, field) = idle.min_by_key(|(_, field)| (is_contested(field), field.changed_at))?;
            let is_spare = || self.fields.iter().all(is_contested) && field.changed_at + TimeDelta::hours(1) <= now;
            if is_contested(field) && !is_spare() {
                return None;
            }
            self.fields.remove(oldest);
        }
        Some(())
    }
}

impl ObservedField {
    fn note(&mut self, [before, after]: [LastValue; 2], now: Time) -> Option<[LastValue; 2]> {
        let replaced = self.values.first().filter(|latest| latest.digest == before.digest).cloned().unwrap_or(before);
        self.put_first(replaced.clone());
        let is_as_last_time = |own: &LastValue| own.has_writer_of(&after) && own.digest == after.digest;
        let is_set_back =
            !after.name().is_empty() && !replaced.has_writer_of(&after) && self.values.iter().any(is_as_last_time);
        self.put_first(after.clone());
        self.changed_at = now;
        is_set_back.then_some([replaced, after])
    }

    fn put_first(&mut self, value: LastValue) {
        self.values.retain(|last| !last.name().is_empty() && !last.has_writer_of(&value));
        self.values.insert(0, value);
        self.values.truncate(MOST_WRITERS);
    }
}
