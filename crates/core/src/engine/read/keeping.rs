//! Takes some of the differences out of a later document again.

use foldhash::HashSet;

use super::differences::{Difference, Parts, items, members};
use crate::document::{Path, Segment, Value};
use crate::policy::{Policy, Shape};

/// The later of `documents`, with what the earlier has at each of `kept`. All else stays as it was written.
pub fn keeping(policy: &Policy, documents: [Option<&Value>; 2], kept: &[&Difference]) -> Value {
    let paths = |is_order| kept.iter().filter(move |kept| kept.is_order == is_order).map(|kept| kept.path.clone());
    let ways = kept.iter().flat_map(|kept| (0..=kept.path.segments().len()).map(|length| kept.path.prefix(length)));
    let keeper = Keeper { values: paths(false).collect(), orders: paths(true).collect(), ways: ways.collect() };

    keeper.restore(&policy.root(), &Path::default(), documents).unwrap_or_else(Value::empty_object)
}

struct Keeper {
    values: HashSet<Path>,
    orders: HashSet<Path>,
    /// The places at and above both.
    ways: HashSet<Path>,
}

/// A member or item, with its place in the earlier document if it had one.
type Part = (Option<usize>, Segment, Value);

impl Keeper {
    fn restore(&self, shape: &Shape<'_>, path: &Path, values @ [before, after]: [Option<&Value>; 2]) -> Option<Value> {
        if self.values.contains(path) {
            return before.cloned();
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
            if self.orders.contains(path) {
                restore_order(&mut parts);
            }
            Value::list(parts.into_iter().map(|(.., value)| value))
        } else {
            let parts = self.parts(shape, path, values.map(|value| members(shape, value)));
            Value::object(parts.into_iter().filter_map(|(_, name, value)| Some((name.key()?.clone(), value))))
        };
        // An object or list that was made only to hold what is kept out goes too.
        if restored.is_empty_container() {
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
        parts
    }
}

/// New items stay where they are.
fn restore_order(parts: &mut [Part]) {
    let mut old = Vec::from_iter(parts.iter().filter(|(place, ..)| place.is_some()).cloned());
    old.sort_by_key(|(place, ..)| *place);
    parts.iter_mut().filter(|(place, ..)| place.is_some()).zip(old).for_each(|(part, old)| *part = old);
}
