//! A schema with its `$ref` and `allOf` followed.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::document::Value;

pub(super) fn text<'d>(object: &'d Value, key: &str) -> &'d str {
    object.get(key).and_then(Value::as_str).unwrap_or_default()
}

pub(super) fn items(list: Option<&Value>) -> impl Iterator<Item = &Value> {
    list.and_then(Value::as_list).unwrap_or_default().iter()
}

pub(super) fn members(object: Option<&Value>) -> impl Iterator<Item = (&str, &Value)> {
    object.and_then(Value::as_object).into_iter().flat_map(|all| all.iter().map(|(key, value)| (key.as_str(), value)))
}

#[derive(Clone)]
pub(super) struct Schema<'d> {
    document: &'d Value,
    /// All that apply, the nearest first.
    layers: Vec<&'d Value>,
    /// The references that were followed.
    pub references: Vec<&'d str>,
    pub has_broken_reference: bool,
}

impl<'d> Schema<'d> {
    pub fn new(document: &'d Value, schema: &'d Value) -> Self {
        Self::of_all(document, vec![schema])
    }

    fn of_all(document: &'d Value, layers: Vec<&'d Value>) -> Self {
        let mut schema = Self { document, layers, references: Vec::new(), has_broken_reference: false };
        let mut next = 0;
        while let Some(&layer) = schema.layers.get(next) {
            next += 1;
            let reference = text(layer, "$ref");
            if !reference.is_empty() && !schema.references.contains(&reference) {
                schema.references.push(reference);
                let target = resolve(document, reference);
                schema.has_broken_reference |= target.is_none();
                schema.layers.extend(target);
            }
            schema.layers.extend(items(layer.get("allOf")));
            schema.layers.extend(only_alternative(layer));
        }
        schema
    }

    pub fn all(&self, key: &str) -> impl Iterator<Item = &'d Value> {
        self.layers.iter().filter_map(move |layer| layer.get(key))
    }

    pub fn get(&self, key: &str) -> Option<&'d Value> {
        self.all(key).next()
    }

    pub fn text(&self, key: &str) -> &'d str {
        self.get(key).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn is(&self, key: &str) -> bool {
        self.get(key) == Some(&Value::Bool(true))
    }

    pub fn requires(&self, member: &str) -> bool {
        self.all("required").flat_map(|names| items(Some(names))).any(|name| name.as_str() == Some(member))
    }

    /// Whether one part calls `member` read-only, and only another requires it.
    pub fn takes_back_read_only(&self, member: &str) -> bool {
        let described = |layer: &'d Value| Some(Self::new(self.document, layer.get("properties")?.get(member)?));
        let is_required = |layer: &Value| items(layer.get("required")).any(|name| name.as_str() == Some(member));
        let says_read_only = |layer: &&'d Value| described(layer).is_some_and(|member| member.is("readOnly"));
        let (saying, silent): (Vec<_>, Vec<_>) = self.layers.iter().copied().partition(says_read_only);
        // In one part the two together mean that every answer has the member.
        !saying.is_empty() && !saying.into_iter().any(is_required) && silent.into_iter().any(is_required)
    }

    /// Equal for two schemas if all below them is the same. Two that only share a base differ.
    pub fn contents(&self) -> Vec<*const Value> {
        let has_parts =
            |layer: &&Value| ["properties", "items", "additionalProperties"].iter().any(|key| layer.get(key).is_some());
        let mut layers = Vec::from_iter(self.layers.iter().copied().filter(has_parts).map(std::ptr::from_ref));
        layers.sort();
        layers.dedup();
        layers
    }

    pub fn properties(&self) -> BTreeMap<&'d str, Self> {
        let mut layers = BTreeMap::<_, Vec<_>>::new();
        for (name, schema) in self.all("properties").flat_map(|properties| members(Some(properties))) {
            layers.entry(name).or_default().push(schema);
        }
        layers.into_iter().map(|(name, layers)| (name, Self::of_all(self.document, layers))).collect()
    }

    /// The names of the secret members anywhere in `schemas`, alternatives included.
    pub fn secret_names(mut schemas: Vec<Self>) -> BTreeSet<&'d str> {
        let (mut names, mut seen) = (BTreeSet::new(), HashSet::new());
        while let Some(schema) = schemas.pop() {
            for layer in schema.layers.iter().filter(|layer| seen.insert(std::ptr::from_ref(**layer))) {
                let of = |inner| Self::new(schema.document, inner);
                for (name, member) in members(layer.get("properties")).map(|(name, member)| (name, of(member))) {
                    let is_secret = member.is_secret() || member.inner("items").is_some_and(|item| item.is_secret());
                    names.extend(is_secret.then_some(name));
                    schemas.push(member);
                }
                let inner = ["items", "additionalProperties"].into_iter().filter_map(|key| layer.get(key));
                schemas.extend(inner.chain(items(layer.get("oneOf"))).chain(items(layer.get("anyOf"))).map(of));
            }
        }
        names
    }

    pub fn is_secret(&self) -> bool {
        self.is("writeOnly") || self.text("format") == "password"
    }

    /// The alternatives of its `oneOf` and `anyOf`.
    pub fn alternatives(&self) -> impl Iterator<Item = Self> {
        let all = self.all("oneOf").chain(self.all("anyOf")).flat_map(|all| items(Some(all)));
        all.map(|alternative| Self::new(self.document, alternative))
    }

    /// The schema under `items` or `additionalProperties`.
    pub fn inner(&self, key: &str) -> Option<Self> {
        let layers: Vec<_> = self.all(key).filter(|inner| inner.as_object().is_some()).collect();
        (!layers.is_empty()).then(|| Self::of_all(self.document, layers))
    }
}

/// OpenAPI 3.1 writes an optional value as one of it and null.
fn only_alternative(layer: &Value) -> Option<&Value> {
    let all = items(layer.get("anyOf")).chain(items(layer.get("oneOf")));
    let mut values = all.filter(|alternative| text(alternative, "type") != "null");
    values.next().filter(|_| values.next().is_none())
}

/// Follows a JSON pointer within the file.
fn resolve<'d>(document: &'d Value, reference: &str) -> Option<&'d Value> {
    reference.strip_prefix("#/")?.split('/').try_fold(document, |value, step| match value.as_list() {
        Some(list) => list.get(step.parse::<usize>().ok()?),
        None => value.get(&step.replace("~1", "/").replace("~0", "~")),
    })
}
