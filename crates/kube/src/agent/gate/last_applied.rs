//! The manifest that a client-side `kubectl apply` leaves in an annotation, and works out its next patch from.

use fieldwarden_core::document::{Segment, Selector, Value, json};

use crate::cluster::metadata::{LAST_APPLIED, annotation};

pub fn manifest(object: &Value) -> Option<Value> {
    json::parse_document(annotation(object, LAST_APPLIED)?).ok()
}

/// A manifest may leave out a key that the server fills in, such as a port's protocol.
fn position(list: Option<&Value>, keys: &Value) -> Option<usize> {
    let given = |item: &Value| {
        let keys = keys.as_object().into_iter().flat_map(|keys| keys.iter());
        Vec::from_iter(keys.filter_map(|(key, value)| Some(item.get(key)? == value)))
    };
    let matches = list?.as_list()?.iter().map(given).enumerate().filter(|(_, same)| same.iter().all(|same| *same));
    matches.filter(|(_, same)| !same.is_empty()).max_by_key(|(_, same)| same.len()).map(|(at, _)| at)
}

fn item<'v>(list: Option<&'v Value>, keys: &Value) -> Option<&'v Value> {
    list?.as_list()?.get(position(list, keys)?)
}

/// `sent`, with what `earlier` has at `place`.
pub fn restored([earlier, sent]: [Option<&Value>; 2], place: &[Segment]) -> Option<Value> {
    let (Some((step, rest)), Some(container)) = (place.split_first(), sent) else { return earlier.cloned() };
    if let (Segment::Key(key), Some(members)) = (step, container.as_object()) {
        let inner = restored([earlier.and_then(|earlier| earlier.get(key)), container.get(key)], rest);
        return Some(Value::Object(members.with_changes(vec![(key.clone(), inner)])));
    }
    // Any other list, and any text, is sent whole.
    let (Segment::Item { selector, .. }, Some(items)) = (step, container.as_list()) else { return sent.cloned() };
    let (at, inner) = match selector {
        Selector::Keys(_) => {
            let keys = selector.to_item();
            (position(sent, &keys), restored([item(earlier, &keys), item(sent, &keys)], rest))
        }
        Selector::Value(value) => {
            let had = earlier.and_then(Value::as_list).is_some_and(|items| items.contains(value));
            (items.iter().position(|item| item == value), had.then(|| value.clone()))
        }
    };
    let mut items = items.to_vec();
    items.splice(at.map_or(items.len()..items.len(), |at| at..at + 1), inner);
    Some(Value::list(items))
}

/// The `fieldsV1` of its writer, without what the manifest has dropped. The server credits the writer with the default
/// that takes the place of such a field, although nobody asked for it.
pub fn without_dropped(fields: &Value, manifests: [Option<&Value>; 2]) -> Option<Value> {
    let (Some(members), [Some(_), sent]) = (fields.as_object(), manifests) else { return Some(fields.clone()) };
    sent?;
    let rest = Value::object(members.iter().filter_map(|(name, inner)| {
        let manifests = manifests.map(|manifest| match name.split_once(':')? {
            ("f", key) => manifest?.get(key),
            ("k", keys) => item(manifest, &json::parse_value(keys).ok()?),
            _ => None,
        });
        Some((name.clone(), without_dropped(inner, manifests)?))
    }));
    (members.is_empty() || !rest.is_empty_container()).then_some(rest)
}
