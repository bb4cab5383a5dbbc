//! What the laws need to know of documents and policies, worked out without the engine.

use fieldwarden_core::engine::{Action, FieldDecision};
use std::collections::HashMap;

use fieldwarden_core::document::{Path, Segment, Selector, Text, Value};
use fieldwarden_core::engine::{Decision, FieldValue, State};
use fieldwarden_core::policy::expression::{Binding, Variable};
use fieldwarden_core::policy::{Form, Policy, Rule, Shape};

use super::target::EXISTENCE;
use super::world::{Step, World};

/// What a patch does to the target as it really is, with its accepted writes done and its queued values in place.
pub struct Impact {
    pub before: Value,
    pub after: Value,
    /// The fields that differ, apart from those in members where the read missed an outside change.
    pub changed: Vec<Path>,
}

impl Impact {
    /// `None` if there is no patch, or the target refuses it.
    pub fn of(world: &World, step: &Step, decision: &Decision) -> Option<Self> {
        let (target, before) = (&world.target, world.target.finished());
        let after = target.unqueued(&target.patched(before.as_ref(), decision)?);
        let before = before.map_or(Value::empty_object(), |before| target.unqueued(&before));
        let mut changed = differences(world.policy(), &before, &after);
        changed.retain(|path| is_told(step, member(path)));
        Some(Self { before, after, changed })
    }
}

pub fn sent(decision: &Decision) -> impl Iterator<Item = &FieldDecision> {
    decision.fields.iter().filter(|field| field.action != Action::None)
}

pub fn is_told(step: &Step, member: &str) -> bool {
    !step.read.untold.contains(member) && !step.read.untold.contains(EXISTENCE)
}

/// The top-level member that `path` is in.
pub fn member(path: &Path) -> &str {
    path.segments().first().and_then(Segment::key).map_or(EXISTENCE, |key| key)
}

/// Each field with its value; `{}` for the presence of an item or object.
pub fn fields(policy: &Policy, document: &Value) -> HashMap<Path, Value> {
    let mut fields = HashMap::new();
    for (key, value) in document.as_object().unwrap().iter().filter(|(key, _)| *key != "etag") {
        add(&policy.root().key(key), Path::default().child(Segment::Key(key.clone())), value, &[], &mut fields);
    }
    fields
}

fn add(shape: &Shape<'_>, path: Path, value: &Value, keys: &[Text], fields: &mut HashMap<Path, Value>) {
    match (shape.form(value), value) {
        (Form::Members, Value::Object(object)) => {
            for (key, member) in object.iter().filter(|(key, _)| !keys.contains(key)) {
                add(&shape.key(key), path.child(Segment::Key(key.clone())), member, &[], fields);
            }
            let is_empty = value.without_nulls().is_empty_container();
            if is_empty || shape.is_whole() || path.segments().last().is_some_and(Segment::is_item) {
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
pub fn differences(policy: &Policy, before: &Value, after: &Value) -> Vec<Path> {
    let (before, after) = (fields(policy, before), fields(policy, after));
    let exists = |fields: &HashMap<Path, Value>, path: &Path| match fields.get(path) {
        Some(value) => *value == Value::empty_object(),
        None => fields.keys().any(|inner| inner.starts_with(path)),
    };
    let differs =
        |path: &&Path| before.get(*path) != after.get(*path) && !(exists(&before, path) && exists(&after, path));
    let mut differing: Vec<_> = before.keys().chain(after.keys()).filter(differs).cloned().collect();
    differing.sort_by_cached_key(Path::to_string);
    differing.dedup();
    differing
}

pub fn identity(policy: &Policy, path: &Path) -> Path {
    let mut shape = policy.root();
    let identity = |segment| {
        let identity = shape.identity(segment);
        shape = shape.child(segment);
        identity
    };
    path.segments().iter().map(identity).collect()
}

/// The rule that decides `path` for the caller, if `next` is what gets written. An error if a condition fails.
pub fn rule<'p>(policy: &'p Policy, step: &Step, next: &Value, path: &Path) -> Result<Option<&'p Rule>, ()> {
    let bind = |variable| match variable {
        Variable::Manager => Binding::Json(Value::Text(step.proposal.manager.clone())),
        _ => Binding::Json(next.without_nulls()),
    };
    for (_, rule) in policy.root().at(path).rules() {
        if rule.when.as_ref().map_or(Ok(true), |when| when.holds(&bind)).map_err(drop)? {
            return Ok(Some(rule));
        }
    }
    Ok(None)
}

/// Each claim in `state`: whose it is, on what, and for which value.
pub fn claims(state: &State) -> Vec<(&Text, &Path, &FieldValue)> {
    let entries = state.fields.iter().flat_map(|field| field.entries.iter().map(|entry| (&field.path, entry)));
    let holders = entries.filter(|(_, entry)| entry.has_claim());
    holders.map(|(path, entry)| (&entry.manager, path, entry.declared().unwrap())).collect()
}

/// Whether `document` has all of `part` at `path`, however its lists are ordered and their items named.
pub fn has_at(document: &Value, path: &[Segment], part: &Value) -> bool {
    let Some((segment, rest)) = path.split_first() else { return has(document, part) };
    let items = || document.as_list().unwrap_or_default().iter();
    match segment {
        Segment::Key(key) => document.get(key).is_some_and(|inner| has_at(inner, rest, part)),
        Segment::Index(_) => items().any(|item| has_at(item, rest, part)),
        Segment::Item { selector, .. } => {
            items().any(|item| has(item, &selector.to_item()) && has_at(item, rest, part))
        }
    }
}

fn has(value: &Value, part: &Value) -> bool {
    match (value, part) {
        (Value::Object(_), Value::Object(part)) => {
            part.iter().all(|(key, part)| value.get(key).is_some_and(|value| has(value, part)))
        }
        (Value::List(items), Value::List(parts)) => parts.iter().all(|part| items.iter().any(|item| has(item, part))),
        _ => value == part,
    }
}

/// The item of `items` that `path` is in.
pub fn item<'d>(document: &'d Value, path: &Path) -> Option<&'d Value> {
    let to_item = path.segments().get(..2).filter(|_| member(path) == "items")?;
    let is_keyed = !matches!(to_item[1], Segment::Item { selector: Selector::Value(_), .. });
    document.at(&to_item.iter().cloned().collect()).filter(|_| is_keyed)
}
