//! The fields of a document, worked out without the engine.

use std::collections::HashMap;

use fieldwarden_core::document::{Path, Segment, Value};
use fieldwarden_core::policy::{Form, Policy, Shape};

/// Each field with its value; `{}` for the presence of an item or object.
pub fn fields(policy: &Policy, document: Option<&Value>) -> HashMap<Path, Value> {
    let mut fields = HashMap::new();
    for (key, value) in document
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|object| object.iter())
        .filter(|(key, _)| *key != "etag")
    {
        add(&policy.root().key(key), Path::default().child(Segment::Key(key.clone())), value, &[], &mut fields);
    }
    fields
}

fn add(
    shape: &Shape<'_>,
    path: Path,
    value: &Value,
    keys: &[fieldwarden_core::document::Text],
    fields: &mut HashMap<Path, Value>,
) {
    match (shape.form(value), value) {
        (Form::Members, Value::Object(object)) => {
            for (key, member) in object.iter().filter(|(key, _)| !keys.contains(key)) {
                add(&shape.key(key), path.child(Segment::Key(key.clone())), member, &[], fields);
            }
            if object.is_empty() || shape.is_whole() || path.segments().last().is_some_and(Segment::is_item) {
                fields.insert(path, Value::empty_object());
            }
        }
        (Form::Items, Value::List(items)) => {
            for item in shape.items(items) {
                add(&shape.child(&item.segment), path.child(item.identity), item.value, shape.key_fields(), fields);
            }
        }
        _ => drop(fields.insert(path, value.clone())),
    }
}

/// An empty object that gains or loses members has not changed: it exists either way.
pub fn differences(policy: &Policy, before: Option<&Value>, after: &Value) -> Vec<Path> {
    let (before, after) = (fields(policy, before), fields(policy, Some(after)));
    let exists = |fields: &HashMap<Path, Value>, path: &Path| match fields.get(path) {
        Some(value) => *value == Value::empty_object(),
        None => fields.keys().any(|inner| inner.starts_with(path)),
    };
    let differs =
        |path: &&Path| before.get(*path) != after.get(*path) && !(exists(&before, path) && exists(&after, path));
    before.keys().chain(after.keys()).filter(differs).cloned().collect()
}

pub fn identity(policy: &Policy, path: &Path) -> Path {
    let mut shape = policy.root();
    path.segments()
        .iter()
        .map(|segment| {
            let identity = shape.identity(segment);
            shape = shape.child(segment);
            identity
        })
        .collect()
}

/// A hold may name an item of a positional list by its content. This is `path` under that name.
pub fn named_by_key(document: &Value, path: &Path) -> Option<Path> {
    let printed = path.to_string();
    let (index, rest) = printed.strip_prefix("items[")?.split_once(']')?;
    let Value::List(items) = document.get("items")? else { return None };
    format!("items[k={}]{rest}", items.get(index.parse::<usize>().ok()?)?.get("k")?).parse().ok()
}
