//! Documents as the target and the managers write them: with strings that hold documents, with aliases and in other
//! cases. The laws judge the plain documents behind them.

use fieldwarden_core::document::{Text, TextFormat, Value, json, yaml};
use fieldwarden_core::policy::Policy;
use std::collections::BTreeMap;

fn map_members(document: &Value, change: impl Fn(&Text, &Value) -> (Text, Value)) -> Value {
    let Some(object) = document.as_object() else { return document.clone() };
    // A name in capitals has just been written, and so wins if a stale read has missed the other spelling.
    let (capitals, others): (Vec<_>, Vec<_>) =
        object.iter().partition(|(name, _)| name.starts_with(char::is_uppercase));
    let changed = BTreeMap::from_iter(others.into_iter().chain(capitals).map(|(name, value)| change(name, value)));
    Value::object(changed)
}

/// `plain` as the target has it.
pub fn written(policy: &Policy, plain: &Value) -> Value {
    map_members(plain, |name, value| {
        let text = match (policy.root().key(name).text(), value) {
            (None, _) | (_, Value::Null) => return (name.clone(), value.clone()),
            (Some(TextFormat::Split(_)), Value::List(items)) => {
                Vec::from_iter(items.iter().filter_map(Value::as_str)).join(", ")
            }
            (Some(TextFormat::Yaml), Value::List(items)) if !items.is_empty() => {
                items.iter().map(|item| format!("- {item}\n")).collect()
            }
            (Some(_), value) => value.to_string(),
        };
        (name.clone(), text.into())
    })
}

/// `plain` as `manager` declares it: one uses the alias, and another capitals.
pub fn declared(policy: &Policy, manager: &str, plain: &Value) -> Value {
    let cased = map_members(plain, |name, value| match manager == "m2" && policy.root().key(name).is_caseless() {
        true => (name.clone(), map_members(value, |name, value| (name.to_uppercase().into(), value.clone()))),
        false => (name.clone(), value.clone()),
    });
    let is_aliased = |name: &Text| manager == "m1" && policy.aliases.iter().any(|alias| alias.to.to_string() == **name);
    map_members(&written(policy, &cased), |name, value| {
        (if is_aliased(name) { "alias".into() } else { name.clone() }, value.clone())
    })
}

/// What a document that the target is sent means.
pub fn plain(policy: &Policy, written: &Value) -> Value {
    map_members(written, |name, value| {
        let shape = policy.root().key(name);
        let value = match shape.text().filter(|_| !value.is_null()).map(|format| (format, value.as_str().unwrap())) {
            None => value.clone(),
            Some((TextFormat::Json, text)) => json::parse_value(text).unwrap(),
            Some((TextFormat::Yaml, text)) => yaml::parse_one(text, "document").unwrap().value(),
            Some((TextFormat::Split(_), text)) => {
                Value::list(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(Value::from))
            }
        };
        let lowered = || map_members(&value, |name, value| (name.to_lowercase().into(), value.clone()));
        (name.clone(), if shape.is_caseless() { lowered() } else { value })
    })
}
