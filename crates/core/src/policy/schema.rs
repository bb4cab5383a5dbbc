//! The JSON Schema of a policy file, for editors.

use serde_json::{Map, Value, json};

use super::Mode;
use super::keys::{Form, Key, POLICY, TRAITS};
use super::lint::CLASHES;

pub fn schema() -> Value {
    let mut schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "fieldwarden policy",
        "description": "What the data of one kind of resource is, and who decides each field. `fieldwarden policy check` \
            also checks patterns, expressions and how entries affect each other.",
    });
    json_patch::merge(&mut schema, &of_map(POLICY));
    schema
}

fn of_map(keys: &[Key]) -> Value {
    let property = |key: &Key| {
        let mut property = of_form(&key.form);
        property["description"] = key.about.into();
        if let Some(default) = key.default {
            property["default"] = default.parse::<i64>().map_or(default.into(), Value::from);
        }
        (key.name.to_owned(), property)
    };
    let required = Vec::from_iter(keys.iter().filter(|key| key.is_required).map(|key| key.name));
    let mut map = json!({
        "type": if required.is_empty() { json!(["object", "null"]) } else { json!("object") },
        "additionalProperties": false,
        "properties": Map::from_iter(keys.iter().map(property)),
        "required": required,
    });
    if keys.iter().map(|key| key.name).eq(TRAITS.iter().map(|key| key.name)) {
        let is_on = json!({"not": {"const": false}});
        let clash = |(a, b): &(&str, &str)| json!({"not": {"type": "object", "required": [a, b], "properties": {*a: is_on, *b: is_on}}});
        map["allOf"] = CLASHES.iter().map(clash).collect();
    }
    map
}

fn of_form(form: &Form) -> Value {
    const DURATION: &str = r"^\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(d|h|ms|m|s|us|µs|μs|ns))+)$";
    match form {
        Form::Any => json!({}),
        Form::Flag => json!({"type": "boolean"}),
        Form::Count => json!({"type": "integer", "minimum": 1}),
        Form::Text => json!({"type": "string"}),
        Form::Name => json!({"type": "string", "minLength": 1, "maxLength": 1024}),
        Form::Path | Form::Pattern => json!({"type": "string", "minLength": 1}),
        Form::Duration => json!({"anyOf": [{"type": "string", "pattern": DURATION}, {"const": 0}]}),
        Form::Expression => json!({"type": ["string", "number", "boolean", "null"], "minLength": 1, "maxLength": 4096}),
        Form::Keys => json!({"anyOf": [of_form(&Form::Several(&Form::Text)), of_form(&Form::Definitions)]}),
        Form::Definitions => json!({"type": ["object", "null"], "additionalProperties": of_form(&Form::Expression)}),
        Form::Words(words) => json!({"enum": words}),
        Form::Modes(fits) => json!({"enum": Vec::from_iter(Mode::all().filter(|mode| fits(*mode)).map(Mode::name))}),
        Form::Several(one) => json!({"anyOf": [of_form(one), {"type": ["array", "null"], "items": of_form(one)}]}),
        Form::Either(forms) => json!({"anyOf": Vec::from_iter(forms.iter().map(of_form))}),
        Form::Map(keys) => of_map(keys),
        Form::ListOf(keys) => json!({"type": ["array", "null"], "items": of_map(keys)}),
        Form::MapOf(keys) => json!({"type": ["object", "null"], "additionalProperties": of_map(keys)}),
    }
}
