//! Takes some of the differences out of a later document again.

use foldhash::{HashMap, HashSet};

use super::differences::{Parts, items, members};
use crate::document::{Path, Segment, Value};
use crate::policy::{ListKind, Policy, Shape};

/// What a place gets instead of what was written.
#[derive(Clone, PartialEq)]
pub enum Instead {
    OldValue,
    OldOrder,
    Value(Option<Value>),
}

/// The later of `documents`, but for `places`. All else stays as it was written.
pub fn keeping<'p>(
    policy: &Policy,
    documents: [Option<&Value>; 2],
    places: impl Iterator<Item = (&'p Path, &'p Instead)>,
) -> Value {
    let places = HashMap::from_iter(places);
    let ways = places.keys().flat_map(|path| (0..=path.segments().len()).map(|length| path.prefix(length))).collect();
    Keeper { places, ways }.restore(&policy.root(), &Path::default(), documents).unwrap_or_else(Value::empty_object)
}

struct Keeper<'p> {
    places: HashMap<&'p Path, &'p Instead>,
    /// The paths at and above them.
    ways: HashSet<Path>,
}

/// A member or item, with its place in the earlier document if it had one.
type Part = (Option<usize>, Segment, Value);

impl Keeper<'_> {
    fn restore(&self, shape: &Shape<'_>, path: &Path, values @ [before, after]: [Option<&Value>; 2]) -> Option<Value> {
        match self.places.get(path) {
            Some(Instead::OldValue) => return before.cloned(),
            Some(Instead::Value(value)) => return value.as_ref().map(|value| shape.outgoing(value, after, before)),
            Some(Instead::OldOrder) | None => {}
        }
        if !self.ways.contains(path) {
            return after.cloned();
        }
        if shape.text().is_some() && values.into_iter().flatten().any(|value| value.as_str().is_some()) {
            let opened = values.map(|value| value.map(|value| shape.opened_live(value)));
            let restored = self.restore_parts(shape, path, opened.each_ref().map(Option::as_ref));
            return if restored == opened[0] {
                before.cloned()
            } else {
                Some(shape.outgoing(&restored?, after, before))
            };
        }
        self.restore_parts(shape, path, values)
    }

    fn restore_parts(
        &self,
        shape: &Shape<'_>,
        path: &Path,
        values @ [before, _]: [Option<&Value>; 2],
    ) -> Option<Value> {
        let restored = if values.into_iter().flatten().any(|value| value.as_list().is_some()) {
            let mut parts = self.parts(shape, path, values.map(|value| items(shape, value)));
            if self.places.get(path) == Some(&&Instead::OldOrder) {
                restore_order(&mut parts);
            }
            Value::list(parts.into_iter().map(|(.., value)| value))
        } else {
            let parts = self.parts(shape, path, values.map(|value| members(shape, value)));
            Value::object(parts.into_iter().filter_map(|(_, name, value)| Some((name.key()?.clone(), value))))
        };
        // An object or list that was made only to hold what is kept out goes too.
        if restored.is_empty_container() || (before.is_none() && shape.without_nulls(&restored).is_empty_container()) {
            before.filter(|before| !before.is_container()).or(before.and(Some(&restored))).cloned()
        } else {
            Some(restored)
        }
    }

    /// What comes back goes where it was.
    fn parts(&self, shape: &Shape<'_>, path: &Path, [before, after]: [Parts<'_>; 2]) -> Vec<Part> {
        let part = |identity: &Segment, name: &Segment| {
            let values = [&before, &after].map(|parts| parts.get(identity).map(|(_, value)| *value));
            let value = self.restore(&shape.child(name), &path.child(name.clone()), values)?;
            Some((before.get_index_of(identity), name.clone(), value))
        };
        let mut parts = Vec::from_iter(after.iter().filter_map(|(identity, (name, _))| part(identity, name)));
        let gone = before.iter().filter(|(identity, _)| !after.contains_key(*identity));
        for back in gone.filter_map(|(identity, (name, _))| part(identity, name)) {
            let place = parts.iter().rposition(|(place, ..)| place.is_some() && *place < back.0);
            parts.insert(place.map_or(0, |place| place + 1), back);
        }
        if *shape.list_kind() == ListKind::Positional {
            close_gaps(&mut parts, &before);
        }
        parts
    }
}

/// An item that is known by its place must not move up. So what was before it stays too, or else it is not added.
fn close_gaps(parts: &mut Vec<Part>, before: &Parts<'_>) {
    let mut at = 0;
    while let Some((_, Segment::Index(index), _)) = parts.get(at) {
        match before.get_index(at) {
            _ if *index == at => {}
            Some((_, (name, value))) => parts.insert(at, (Some(at), name.clone(), (*value).clone())),
            None => parts.truncate(at),
        }
        at += 1;
    }
}

/// New items stay where they are.
fn restore_order(parts: &mut [Part]) {
    let mut old = Vec::from_iter(parts.iter().filter(|(place, ..)| place.is_some()).cloned());
    old.sort_by_key(|(place, ..)| *place);
    parts.iter_mut().filter(|(place, ..)| place.is_some()).zip(old).for_each(|(part, old)| *part = old);
}
