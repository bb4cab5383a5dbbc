//! `overrides`: what a resource's annotations may change.

use std::cmp::Ordering;

use super::expression::Expression;
use super::keys;
use super::load::Reader;
use crate::document::yaml::{Member, Node};
use crate::document::{Comparison, Path, Text, Value, number_as_json};

/// A setting that an annotation may supply.
#[derive(Debug)]
pub struct Override {
    pub name: Text,
    pub annotation: Text,
    /// The member to read, if the annotation is a JSON object.
    pub key: Option<Text>,
    pub kind: OverrideType,
    pub min: Option<Value>,
    pub max: Option<Value>,
    pub allowed: Option<Vec<Value>>,
    pub when: Option<Expression>,
    pub path: Option<Path>,
    pub appends: bool,
    pub default: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverrideType {
    String,
    Bool,
    Number,
    Duration,
    Quantity,
    List,
}

impl OverrideType {
    /// Reads a value of this type from an annotation's text or from JSON.
    pub fn parse(self, given: &Value) -> Option<Value> {
        if let (Self::List, Value::List(items)) = (self, given) {
            return items.iter().map(|item| Self::String.parse(item)).collect::<Option<Vec<_>>>().map(Value::list);
        }
        let text = match given {
            Value::Text(text) => text.trim().to_owned(),
            Value::Null | Value::List(_) | Value::Object(_) => return None,
            scalar => scalar.to_string(),
        };
        match self {
            Self::String => Some(text.into()),
            Self::Bool => text.to_ascii_lowercase().parse().ok().map(Value::Bool),
            Self::Number => number_as_json(&text),
            Self::Duration | Self::Quantity => {
                let value = Value::from(text);
                self.comparison().canonical(&value).map(|_| value)
            }
            Self::List => {
                Some(Value::list(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(Value::from)))
            }
        }
    }

    /// This type in a sentence, with an example.
    pub fn description(self) -> &'static str {
        match self {
            Self::String => "a string",
            Self::Bool => "true or false",
            Self::Number => "a number such as 0.5",
            Self::Duration => "a duration such as 90s or 2h",
            Self::Quantity => "a quantity such as 500m or 2Gi",
            Self::List => "a comma-separated list",
        }
    }

    fn comparison(self) -> Comparison {
        match self {
            Self::Duration => Comparison::Duration,
            Self::Quantity => Comparison::Quantity,
            _ => Comparison::Exact,
        }
    }
}

impl Override {
    /// The limit that `value` breaks, as the end of a sentence.
    pub fn broken_limit(&self, value: &Value) -> Option<String> {
        let order = |a: &Value, b: &Value| self.kind.comparison().order(a, b);
        if let Some(min) = self.min.as_ref().filter(|min| order(value, min) == Some(Ordering::Less)) {
            return Some(format!("the policy allows no less than {min}"));
        }
        if let Some(max) = self.max.as_ref().filter(|max| order(value, max) == Some(Ordering::Greater)) {
            return Some(format!("the policy allows no more than {max}"));
        }
        let allowed = self.allowed.as_ref()?;
        let is_allowed =
            |item: &Value| allowed.iter().any(|one| one == item || order(one, item) == Some(Ordering::Equal));
        let items = value.as_list().unwrap_or(std::slice::from_ref(value));
        (!items.iter().all(is_allowed))
            .then(|| format!("the policy allows only {}", Value::list(allowed.iter().cloned())))
    }

    pub(super) fn read(reader: &mut Reader, member: &Member) -> Option<Self> {
        use OverrideType as Type;
        let node = &member.node;
        if reader.known_keys(node, keys::OVERRIDE) {
            for key in ["annotation", "type"].into_iter().filter(|key| node.get(key).is_none()) {
                reader.error(node.mistake(format!(
                    "an override needs `{key}`, as in {{annotation: example.com/size, type: number}}"
                )));
            }
        }
        let types = [
            ("string", Type::String),
            ("bool", Type::Bool),
            ("number", Type::Number),
            ("duration", Type::Duration),
            ("quantity", Type::Quantity),
            ("list", Type::List),
        ];
        let annotation = reader.get(node, "annotation", Node::text).map(Text::from);
        let key = reader.get(node, "key", Node::text).map(Text::from);
        let when = reader.expression(node, "when");
        let path = node.get("path").and_then(|path| reader.path(path));
        let appends =
            reader.get(node, "merge", |merge| merge.choice(&[("replace", false), ("append", true)])) == Some(true);
        let kind = reader.get(node, "type", |kind| kind.choice(&types))?;

        let typed = |kind: Type| {
            move |n: &Node| kind.parse(&n.value()).ok_or_else(|| n.mistake(format!("expected {}", kind.description())))
        };
        let item_kind = if kind == Type::List { Type::String } else { kind };
        let is_ordered = matches!(kind, Type::Number | Type::Duration | Type::Quantity);
        let mut bound = |key| match node.get(key) {
            Some(limit) if !is_ordered => {
                reader.error(
                    limit.mistake(format!("`{key}` needs a number, duration or quantity; for this type use `allowed`")),
                );
                None
            }
            _ => reader.get(node, key, typed(kind)),
        };
        let (min, max) = (bound("min"), bound("max"));
        if min
            .as_ref()
            .zip(max.as_ref())
            .is_some_and(|(min, max)| kind.comparison().order(min, max) == Some(Ordering::Greater))
        {
            reader.error(node.mistake("`min` is above `max`, so no value would be allowed"));
        }
        if let Some(merge) = node.get("merge").filter(|_| node.get("path").is_none() || (appends && kind != Type::List))
        {
            reader.error(merge.mistake("`merge` needs a `path`, and `append` needs `type: list`"));
        }
        let allowed = node
            .get("allowed")
            .map(|list| list.one_or_many().iter().filter_map(|n| reader.accept(typed(item_kind)(n))).collect());
        let default = node.get("default").filter(|n| !n.is_null()).and_then(|n| reader.accept(typed(kind)(n)));
        Some(Self {
            name: member.key.clone(),
            annotation: annotation?,
            key,
            kind,
            min,
            max,
            allowed,
            when,
            path,
            appends,
            default,
        })
    }
}
