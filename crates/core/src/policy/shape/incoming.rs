//! Turns a caller's documents into those that the engine sees, in which all is ordinary fields.

use foldhash::HashMap;

use super::{Form, Shape};
use crate::document::json::MAX_DEPTH;
use crate::document::{TextFormat, Value, Written};
use crate::policy::ListKind;

/// Starts what stands in for a string that holds no document. The cause follows, so the string goes no further.
pub(super) const UNREADABLE: &str = "(unreadable) it ";

impl Shape<'_> {
    /// What the caller declares with `value`.
    pub fn declared(&self, value: &Value) -> Value {
        let value = self.opened(value, true);
        self.without_nulls(&if self.policy.aliases.is_empty() { value } else { self.without_aliases(&value) })
    }

    /// `live` with the document in place of each `text` string.
    pub fn opened_live(&self, live: &Value) -> Value {
        self.opened(live, false)
    }

    /// `value` without the `null` members that are no values.
    pub fn without_nulls(&self, value: &Value) -> Value {
        match self.states.is_empty() {
            _ if !self.policy.uses.nullable => value.without_nulls(),
            true if self.nullable => value.clone(),
            true => value.without_nulls(),
            false => self
                .map_parts(value, |shape, part| (shape.nullable || !part.is_null()).then(|| shape.without_nulls(part))),
        }
    }

    /// A caller may pass the document itself, where `takes_documents`. Live must have a string.
    pub(super) fn opened(&self, value: &Value, takes_documents: bool) -> Value {
        if !self.policy.uses.text || self.states.is_empty() {
            return value.clone();
        }
        let document = match (self.text(), value) {
            (None, _) | (_, Value::Null) => return self.opened_parts(value, takes_documents),
            (_, Value::Text(text)) if text.starts_with(UNREADABLE) => return value.clone(),
            (Some(format), Value::Text(text)) => self.read(format, text).map(|document| document.value),
            (Some(format), _) if takes_documents && self.can_hold(format, value) => Ok(value.clone()),
            (Some(_), other) => Err(format!("is {} that the policy's `text` does not describe", other.kind())),
        };
        document.map_or_else(|cause| format!("{UNREADABLE}{cause}").into(), |v| self.opened_parts(&v, takes_documents))
    }

    pub(super) fn opened_parts(&self, value: &Value, takes_documents: bool) -> Value {
        self.map_parts(value, |shape, part| Some(shape.opened(part, takes_documents)))
    }

    /// A blank string holds an empty document.
    pub(super) fn read(&self, format: &TextFormat, text: &str) -> Result<Written, String> {
        let empty = || match self.list_kind() {
            ListKind::Atomic => Written::object(Vec::new(), false),
            _ => Written::list(Vec::new(), false),
        };
        Ok(format.read(text, MAX_DEPTH.saturating_sub(self.depth.into()))?.unwrap_or_else(empty))
    }

    /// An item with the separator in it would come back as two.
    fn can_hold(&self, format: &TextFormat, value: &Value) -> bool {
        match format {
            TextFormat::Json | TextFormat::Yaml => value.is_container(),
            TextFormat::Split(_) => {
                self.read(format, &format.write(&value.into())).is_ok_and(|read| read.value == *value)
            }
        }
    }

    fn without_aliases(&self, value: &Value) -> Value {
        if self.states.is_empty() {
            return value.clone();
        }
        let mut value = value.clone();
        let places = self.policy.matcher.notes(&self.states).flat_map(|place| &place.aliases);
        for alias in places.map(|place| &self.policy.aliases[*place as usize]) {
            let target = self.at(&alias.to);
            let Some(given) = value.take(&alias.from).filter(|given| target.nullable || !given.is_null()) else {
                continue;
            };
            let given = target.without_nulls(&target.opened(&alias.encoded(&given), true));
            let merged = target.merged(value.at(&alias.to), &given);
            // The way is only of keys, so there is always a place.
            let _ = value.set(&alias.to, merged);
        }
        self.map_parts(&value, |shape, part| Some(shape.without_aliases(part)))
    }

    /// The fields of both. Where they have the same one, `winner`'s stands.
    fn merged(&self, other: Option<&Value>, winner: &Value) -> Value {
        match (other.filter(|other| self.form(other) == self.form(winner)), self.form(winner), winner) {
            (Some(Value::Object(other)), Form::Members, Value::Object(members)) => {
                let names = self.names_in(other);
                let merged = members.iter().map(|(key, winner)| {
                    let key = names(key);
                    (key.clone(), Some(self.key(&key).merged(other.get(&key), winner)))
                });
                Value::Object(other.with_changes(merged.collect()))
            }
            (Some(Value::List(other)), Form::Items, Value::List(items)) => {
                let places: HashMap<_, _> = self.items(other).into_iter().map(|item| item.identity).zip(0..).collect();
                let mut merged = other.to_vec();
                for item in self.items(items) {
                    match places.get(&item.identity) {
                        Some(&at) => merged[at] = self.child(&item.segment).merged(Some(&other[at]), item.value),
                        None => merged.push(item.value.clone()),
                    }
                }
                Value::list(merged)
            }
            _ => winner.clone(),
        }
    }
}
