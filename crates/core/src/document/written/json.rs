//! JSON inside a string.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::{Key, MOST_INDENTS, Parts, Written, too_deep};
use crate::document::{Text, Value, json};

pub fn read(text: &str, depth: usize) -> Result<Written, String> {
    let problem = |error: serde_json::Error| match error.to_string() {
        cause if cause.starts_with("nesting") => too_deep(),
        cause if cause.starts_with("duplicate") => format!("has a key twice, on line {}", error.line()),
        _ => format!("is not valid JSON at line {}, column {}", error.line(), error.column()),
    };
    json::parse(text, depth).and_then(|value| with_spelling(&value, text.trim())).map_err(problem)
}

/// `value` is what `text` says.
fn with_spelling(value: &Value, text: &str) -> serde_json::Result<Written> {
    let parts = match value {
        Value::List(items) => {
            let texts: Vec<&RawValue> = serde_json::from_str(text)?;
            let items = items.iter().zip(texts).map(|(item, text)| with_spelling(item, text.get()));
            Parts::Items(items.collect::<Result<_, _>>()?)
        }
        Value::Object(object) => {
            let texts: IndexMap<Text, &RawValue> = serde_json::from_str(text)?;
            let member = |(name, text): (&Text, &&RawValue)| {
                Some(with_spelling(object.get(name)?, text.get()).map(|member| (Key::from(name), member)))
            };
            Parts::Members(texts.iter().filter_map(member).collect::<Result<_, _>>()?)
        }
        _ => Parts::Scalar(Some(text.into())),
    };
    Ok(Written { value: value.clone(), parts, is_inline: !text.contains('\n') })
}

pub fn write(document: &Written) -> String {
    let mut text = String::new();
    write_at(&mut text, document, Some(0));
    text
}

/// `level` is `None` inside something that stands on one line.
fn write_at(out: &mut String, node: &Written, level: Option<usize>) {
    let (open, close, parts): (_, _, Vec<_>) = match &node.parts {
        Parts::Scalar(Some(spelling)) => return out.push_str(spelling),
        Parts::Scalar(None) => return out.push_str(&node.value.to_string()),
        Parts::Items(items) => ('[', ']', items.iter().map(|item| (None, item)).collect()),
        Parts::Members(members) => ('{', '}', members.iter().map(|(key, member)| (Some(key), member)).collect()),
    };
    let level = level.filter(|level| !node.is_inline && !parts.is_empty() && *level < MOST_INDENTS);
    let new_line = |deeper| level.map(|level| format!("\n{}", "  ".repeat(level + deeper))).unwrap_or_default();
    out.push(open);
    for (at, (key, part)) in parts.into_iter().enumerate() {
        out.extend([if at == 0 { "" } else { "," }, &new_line(1)]);
        if let Some(key) = key {
            out.extend([Value::Text(key.name.clone()).to_string().as_str(), if level.is_some() { ": " } else { ":" }]);
        }
        write_at(out, part, level.map(|level| level + 1));
    }
    out.push_str(&new_line(0));
    out.push(close);
}
