//! Applies patches, with an implementation that is not the one that makes them.

use super::{Value, json};

/// Marks a number that travels as text, since the library would round it.
const NUMBER: &str = "\0number ";

fn to_serde(value: &Value) -> serde_json::Value {
    match value {
        Value::Decimal(text) => format!("{NUMBER}{text}").into(),
        Value::List(items) => items.iter().map(to_serde).collect(),
        Value::Object(object) => object.iter().map(|(key, member)| (key.as_str(), to_serde(member))).collect(),
        scalar => serde_json::to_value(scalar).unwrap_or_default(),
    }
}

fn from_serde(value: serde_json::Value) -> Value {
    match value {
        serde_json::Value::String(text) => {
            text.strip_prefix(NUMBER).map_or(text.as_str().into(), |number| Value::Decimal(number.into()))
        }
        serde_json::Value::Array(items) => Value::list(items.into_iter().map(from_serde)),
        serde_json::Value::Object(members) => {
            Value::object(members.into_iter().map(|(key, member)| (key, from_serde(member))))
        }
        scalar => json::parse_value(&scalar.to_string()).unwrap_or_default(),
    }
}

/// `target` after a merge patch. A missing one is created as the patch has it.
pub fn merged(target: Option<&Value>, patch: &Value) -> Value {
    let Some(mut target) = target.map(to_serde) else { return patch.clone() };
    json_patch::merge(&mut target, &to_serde(patch));
    from_serde(target)
}

/// `target` after a JSON Patch, or why it would refuse it.
pub fn json_patched(target: &Value, patch: &Value) -> Result<Value, String> {
    let mut target = to_serde(target);
    let operations: json_patch::Patch = serde_json::from_value(to_serde(patch)).map_err(|error| error.to_string())?;
    json_patch::patch(&mut target, &operations)
        .map_err(|error| format!("the JSON Patch {patch} does not apply: {error}"))?;
    Ok(from_serde(target))
}
