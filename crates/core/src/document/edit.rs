//! Reads and writes one place in a document, with no policy: selectors match by plain equality.

use std::sync::Arc;

use super::{Path, Segment, Value};

/// A path leads past the end of a list, or to a repeat that is not the next one.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is past the end of its list")]
pub struct EditError(Path);

impl Value {
    /// The value at `path`.
    pub fn at(&self, path: &Path) -> Option<&Value> {
        path.segments().iter().try_fold(self, |value, segment| match segment {
            Segment::Key(key) => value.get(key),
            item => value.as_list().and_then(|items| items.get(position(items, item)?)),
        })
    }

    /// Sets the value at `path`, making whatever leads to it.
    pub fn set(&mut self, path: &Path, value: Value) -> Result<(), EditError> {
        *self = with(Some(self), path.segments(), value).ok_or_else(|| EditError(path.clone()))?;
        Ok(())
    }

    /// Removes the value at `path`, and the objects above it that held nothing else.
    pub fn take(&mut self, path: &Path) -> Option<Value> {
        let taken = self.at(path)?.clone();
        self.unset(path);
        for above in (1..path.segments().len()).rev().map(|length| path.prefix(length)) {
            if !self.at(&above).is_some_and(Value::is_empty_container) {
                break;
            }
            self.unset(&above);
        }
        Some(taken)
    }

    /// Removes the value at `path`, if there is one.
    pub fn unset(&mut self, path: &Path) {
        if let Some(changed) = without(self, path.segments()) {
            *self = changed;
        }
    }
}

/// Where the item is, or the list's length if it would be the next one.
fn position(items: &[Value], segment: &Segment) -> Option<usize> {
    match segment {
        Segment::Key(_) => None,
        Segment::Index(index) => (*index <= items.len()).then_some(*index),
        Segment::Item { selector, nth } => {
            let matching = items.iter().enumerate().filter(|(_, item)| selector.selects(item));
            matching.map(|(at, _)| at).chain([items.len()]).nth(nth - 1)
        }
    }
}

fn with(parent: Option<&Value>, segments: &[Segment], value: Value) -> Option<Value> {
    let Some((segment, rest)) = segments.split_first() else {
        return Some(value);
    };
    if let Segment::Key(key) = segment {
        let mut object = parent.and_then(Value::as_object).cloned().unwrap_or_default();
        object.insert(key.clone(), with(object.get(key), rest, value)?);
        return Some(Value::Object(object));
    }
    let mut items = parent.and_then(Value::as_list).unwrap_or_default().to_vec();
    let at = position(&items, segment)?;
    if at == items.len() {
        items.push(Value::Null);
        if let Segment::Item { selector, .. } = segment {
            let keys = selector.to_item();
            items[at] = match (&keys, &value) {
                // A new item has the keys that its path names.
                (Value::Object(keys), Value::Object(members)) if rest.is_empty() => {
                    items[at] = Value::object(members.iter().chain(keys.iter()).map(|(k, v)| (k.clone(), v.clone())));
                    return Some(Value::List(Arc::new(items)));
                }
                _ => keys,
            };
        }
    }
    items[at] = with(Some(&items[at]), rest, value)?;
    Some(Value::List(Arc::new(items)))
}

fn without(parent: &Value, segments: &[Segment]) -> Option<Value> {
    let (segment, rest) = segments.split_first()?;
    if let Segment::Key(key) = segment {
        let mut object = parent.as_object()?.clone();
        let removed = object.remove(key)?;
        if !rest.is_empty() {
            object.insert(key.clone(), without(&removed, rest)?);
        }
        return Some(Value::Object(object));
    }
    let mut items = parent.as_list()?.to_vec();
    let at = position(&items, segment).filter(|at| *at < items.len())?;
    if rest.is_empty() {
        items.remove(at);
    } else {
        items[at] = without(&items[at], rest)?;
    }
    Some(Value::List(Arc::new(items)))
}
