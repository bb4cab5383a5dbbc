//! The fields of a resource that a rule covers, and the way to each in a raw value.

use std::collections::HashMap;

use fieldwarden_core::document::{Path, Segment, Value};
use fieldwarden_core::policy::import::terraform::{Attribute, Type};
use fieldwarden_core::policy::{Form, Mode, Rule, Shape};

use super::{Raw, document};

pub struct Field {
    /// As its own document spells it.
    pub path: Path,
    pub value: Value,
}

/// Whether `rule` can leave live's value in place of what `manager` wants.
pub fn keeps(rule: &Rule, manager: &str) -> bool {
    match rule.mode_for(manager) {
        Mode::Initial | Mode::OnChange | Mode::AtLeast | Mode::AtMost => rule.decides,
        Mode::Never | Mode::Immutable | Mode::Enforce | Mode::Absent => false,
    }
}

/// By the spelling of their paths that all documents share.
pub fn covered_fields(document: &Value, root: &Shape<'_>, manager: &str) -> HashMap<Path, Field> {
    let mut found = HashMap::new();
    let mut waiting = vec![(Path::default(), document, root.clone())];
    while let Some((path, value, shape)) = waiting.pop() {
        let inner = |segment: Segment, value| (path.child(segment.clone()), value, shape.child(&segment));
        match (shape.form(value), value) {
            (Form::Members, Value::Object(members)) => {
                waiting.extend(members.iter().map(|(key, member)| inner(Segment::Key(key.clone()), member)));
            }
            (Form::Items, Value::List(items)) => {
                waiting.extend(shape.items(items).into_iter().map(|item| inner(item.segment, item.value)));
            }
            _ if shape.range().is_some() || shape.rules().any(|(_, rule)| keeps(rule, manager)) => {
                found.insert(Path::from_iter(root.identities(&path)), Field { path, value: value.clone() });
            }
            _ => {}
        }
    }
    found
}

/// Sets a value in a document, with an empty item for each that must come before it.
pub fn put(document: &mut Value, path: &Path, value: Value) {
    for (length, segment) in path.segments().iter().enumerate() {
        let Segment::Index(index) = segment else { continue };
        for earlier in (0..*index).map(|earlier| path.prefix(length).child(Segment::Index(earlier))) {
            if document.at(&earlier).is_none() {
                let _ = document.set(&earlier, Value::empty_object());
            }
        }
    }
    // Only the repeat of a key can still be out of reach, and then nothing is kept there.
    let _ = document.set(path, value);
}

/// A member that a map lacks is added to it, as null. `None` if a block on the way is missing or unknown.
pub fn place<'r>(raw: &'r mut Raw, (of_type, shape): (&Type, &Shape<'_>), path: &[Segment]) -> Option<&'r mut Raw> {
    let Some((segment, rest)) = path.split_first() else { return Some(raw) };
    if raw.is_nil() && matches!(of_type, Type::Map(_)) {
        *raw = Raw::Map(Vec::new());
    }
    let inner = match (raw, segment) {
        (Raw::Map(members), Segment::Key(key)) => {
            let at = members.iter().position(|(own, _)| own.as_str() == Some(key));
            if at.is_none() && matches!(of_type, Type::Map(_)) {
                &mut members.push_mut((key.as_str().into(), Raw::Nil)).1
            } else {
                &mut members[at?].1
            }
        }
        (Raw::Array(items), _) if !matches!(of_type, Type::Any) => {
            let documents = Vec::from_iter(items.iter().map(|item| document(item, of_type.inner(None))));
            &mut items[shape.items(&documents).iter().position(|item| item.identity == *segment)?]
        }
        _ => return None,
    };
    place(inner, (of_type.inner(segment.key().map(|key| key.as_str())), &shape.child(segment)), rest)
}

/// The attribute that has the value at `path`, and its own path. Terraform plans and checks it as a whole.
pub fn attribute_around<'t>(resource: &'t Type, path: &Path) -> Option<(Path, &'t Attribute)> {
    let (mut of_type, mut found) = (resource, None);
    for (at, segment) in path.segments().iter().enumerate() {
        let key = segment.key().map(|key| key.as_str());
        if let Some(attribute) = key.and_then(|key| of_type.attribute(key)) {
            found = Some((path.prefix(at + 1), attribute));
            if !attribute.is_nested {
                break;
            }
        }
        of_type = of_type.inner(key);
    }
    found
}
