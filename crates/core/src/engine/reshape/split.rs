//! Splits a stored value into the fields that the policy now sees in it.

use indexmap::IndexMap;

use super::Stored;
use crate::document::{Segment, Text, Value};
use crate::engine::model::{Entry, FieldValue, Footprint, Original, Purpose, Rewrite, Stance, Write};
use crate::policy::{Form, Shape};

/// The parts of a value, by identity: each with its name, its place and its value.
type Parts = IndexMap<Segment, (Segment, usize, FieldValue)>;

struct Splitter<'s, 'p> {
    shape: &'s Shape<'p>,
    is_unit: bool,
    /// The key fields, which belong to the item's presence.
    keys: &'s [Text],
}

/// Splits one level: what goes below is split in its turn.
pub fn split(stored: &mut Stored, shape: &Shape<'_>, is_unit: bool, keys: &[Text]) {
    let splitter = Splitter { shape, is_unit, keys };
    let seen = splitter.parts(stored.field.seen.as_ref());
    stored.field.seen = splitter.rest(stored.field.seen.as_ref()).or(seen.as_ref().map(|_| FieldValue::Exists));
    for entry in std::mem::take(&mut stored.field.entries) {
        splitter.entry(entry, stored);
    }
    for write in std::mem::take(&mut stored.field.writes) {
        splitter.write(write, stored);
    }
    for (segment, inner) in &mut stored.below {
        if let Some(seen) = &seen {
            inner.field.seen = seen.get(&shape.identity(segment)).map(|(_, _, wish)| wish.clone());
        }
    }
}

impl Splitter<'_, '_> {
    /// `None` unless this is a value that now has parts.
    fn parts(&self, wish: Option<&FieldValue>) -> Option<Parts> {
        let value = wish?.as_value()?;
        let part = |value: &Value| FieldValue::Value(value.clone());
        match self.shape.form(value) {
            Form::Single => None,
            Form::Members => {
                let members = value.as_object()?.iter().filter(|(key, _)| !self.keys.contains(key));
                Some(
                    members
                        .map(|(key, value)| {
                            (Segment::Key(self.shape.member_identity(key)), (Segment::Key(key.clone()), 0, part(value)))
                        })
                        .collect(),
                )
            }
            Form::Items => {
                let items = self
                    .shape
                    .items(value.as_list()?)
                    .into_iter()
                    .enumerate()
                    .filter(|(_, item)| !item.value.is_null() || self.shape.any_item().is_nullable());
                Some(items.map(|(place, item)| (item.identity, (item.segment, place, part(item.value)))).collect())
            }
        }
    }

    /// What is left at this place once the parts have gone below.
    fn rest(&self, wish: Option<&FieldValue>) -> Option<FieldValue> {
        let Some(parts) = self.parts(wish) else { return wish.cloned() };
        let is_list = wish?.as_value()?.as_list().is_some();
        match (self.is_unit, parts.is_empty(), is_list) {
            (true, ..) | (_, true, false) => Some(FieldValue::Exists),
            (_, true, true) => Some(FieldValue::EmptyList),
            (_, false, _) => (is_list && self.shape.is_ordered())
                .then(|| FieldValue::Order(parts.into_values().map(|(segment, ..)| segment).collect())),
        }
    }

    fn entry(&self, entry: Entry, stored: &mut Stored) {
        let Footprint { left, original, rewrite } = &entry.footprint;
        let (sent, form) = rewrite.as_ref().map(|rewrite| (&rewrite.sent, rewrite.form.as_ref())).unzip();
        let first = if let Original::Was(value) = original { value.as_ref() } else { None };
        let [declared, applied, left_parts, first, sent, form] =
            [entry.declared(), entry.last_applied(), left.as_ref(), first, sent, form.flatten()]
                .map(|value| self.parts(value));
        if declared.is_none() && applied.is_none() {
            return stored.field.entries.push(entry);
        }
        let known = [&declared, &applied].into_iter().flatten().flatten();
        let names: IndexMap<_, _> = known.rev().map(|(identity, (segment, ..))| (identity, segment)).collect();
        for (identity, segment) in names.into_iter().rev() {
            let part = |parts: &Option<Parts>| parts.as_ref()?.get(identity).map(|(_, _, value)| value.clone());
            let rewrite = part(&sent).filter(|sent| Some(sent) != part(&form).as_ref()).zip(rewrite.as_ref());
            stored.below.entry(segment.clone()).or_default().field.entries.push(Entry {
                stance: Stance::reshaped(part(&declared), entry.claim().clone(), entry.is_active()),
                position: declared.as_ref().and_then(|parts| parts.get(identity)).map_or(0, |(_, place, _)| *place),
                applied: entry.applied.reshaped(part(&applied)),
                footprint: Footprint {
                    left: part(&left_parts),
                    original: original.map(|_| part(&first)),
                    rewrite: rewrite.map(|(sent, whole)| Rewrite {
                        sent,
                        form: part(&form),
                        was_ignored: whole.was_ignored,
                    }),
                },

                ..entry.clone()
            });
        }
        let [declared, applied, left] =
            [entry.declared(), entry.last_applied(), left.as_ref()].map(|value| self.rest(value));
        if declared.is_some() || (entry.is_dropping() && left.is_some()) {
            stored.field.entries.push(Entry {
                stance: Stance::reshaped(declared, entry.claim().clone(), true),
                applied: entry.applied.reshaped(applied),
                footprint: Footprint {
                    left,
                    original: original.map(|value| value.map(|_| FieldValue::Exists)),
                    rewrite: None,
                },
                ..entry
            });
        }
    }

    fn write(&self, write: Write, stored: &mut Stored) {
        let Some(value) = self.parts(write.value.as_ref()) else { return stored.field.writes.push(write) };
        let before = self.parts(write.before.as_ref()).unwrap_or_default();
        let purpose = |wish: Option<&FieldValue>| match (&write.purpose, wish) {
            (Purpose::Declared(_), Some(wish)) => Purpose::Declared(wish.clone()),
            (Purpose::Declared(_), None) => Purpose::Drop,
            (Purpose::Drop | Purpose::Absent | Purpose::Incidental | Purpose::Edit, _) => write.purpose.clone(),
        };
        for (identity, (segment, place, _)) in
            value.iter().chain(before.iter().filter(|(identity, _)| !value.contains_key(*identity)))
        {
            let part = |parts: &Parts| parts.get(identity).map(|(_, _, wish)| wish.clone());
            let inner = Write {
                purpose: purpose(part(&value).as_ref()),
                value: part(&value),
                place: segment.is_item().then_some(*place),
                before: part(&before),
                cancels: None,
                earlier: write
                    .earlier
                    .iter()
                    .map(|earlier| self.parts(earlier.as_ref()).and_then(|parts| part(&parts)))
                    .collect(),
                is_revert: false,
                ..write.clone()
            };
            stored.below.entry(segment.clone()).or_default().field.writes.push(inner);
        }
        if let Some(rest) = self.rest(write.value.as_ref()).filter(|rest| *rest != FieldValue::EmptyList) {
            stored.field.writes.push(Write {
                purpose: purpose(Some(&rest)),
                value: Some(rest),
                before: self.rest(write.before.as_ref()),
                earlier: Vec::new(),
                cancels: None,
                ..write
            });
        }
    }
}
