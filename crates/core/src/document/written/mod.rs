//! Documents inside strings. Whatever reads such a string may tell `on` from `"on"`, so a document is rewritten with
//! the spelling and the order that it had.

mod json;
mod yaml;

use super::{Text, Value};

/// How a string holds a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TextFormat {
    Json,
    Yaml,
    /// A list of strings with this between them.
    Split(Text),
}

/// A value, and how it was written.
#[derive(Clone, Debug)]
pub struct Written {
    pub value: Value,
    pub parts: Parts,
    /// An object or list stands on one line.
    pub is_inline: bool,
}

#[derive(Clone, Debug)]
pub enum Parts {
    /// Its spelling, if it has one that can stand on any line.
    Scalar(Option<Text>),
    Items(Vec<Written>),
    Members(Vec<(Key, Written)>),
}

#[derive(Clone, Debug)]
pub struct Key {
    pub name: Text,
    pub spelling: Option<Text>,
}

impl Written {
    fn scalar(value: Value, spelling: Option<Text>) -> Self {
        Self { value, parts: Parts::Scalar(spelling), is_inline: false }
    }

    pub fn list(items: Vec<Self>, is_inline: bool) -> Self {
        Self { value: Value::list(items.iter().map(|item| item.value.clone())), parts: Parts::Items(items), is_inline }
    }

    pub fn object(members: Vec<(Key, Self)>, is_inline: bool) -> Self {
        let value = Value::object(members.iter().map(|(key, member)| (key.name.clone(), member.value.clone())));
        Self { value, parts: Parts::Members(members), is_inline }
    }

    pub fn items(&self) -> &[Self] {
        if let Parts::Items(items) = &self.parts { items } else { &[] }
    }

    pub fn members(&self) -> &[(Key, Self)] {
        if let Parts::Members(members) = &self.parts { members } else { &[] }
    }
}

impl From<&Text> for Key {
    fn from(name: &Text) -> Self {
        Self { name: name.clone(), spelling: None }
    }
}

impl From<&Value> for Written {
    fn from(value: &Value) -> Self {
        let parts = match value {
            Value::List(items) => Parts::Items(items.iter().map(Self::from).collect()),
            Value::Object(object) => Parts::Members(object.iter().map(|(key, v)| (key.into(), v.into())).collect()),
            _ => Parts::Scalar(None),
        };
        Self { value: value.clone(), parts, is_inline: false }
    }
}

impl TextFormat {
    /// The object or list in `text`, which may nest `depth` levels. An error ends a sentence, and quotes nothing.
    pub fn read(&self, text: &str, depth: usize) -> Result<Option<Written>, String> {
        let text = text.trim_start_matches('\u{feff}');
        let document = match self {
            Self::Split(separator) => {
                let items = text.split(separator.as_str()).map(str::trim).filter(|item| !item.is_empty());
                Some(Written::list(items.map(|item| Written::scalar(item.into(), None)).collect(), true))
            }
            Self::Json if text.trim().is_empty() => None,
            Self::Json => Some(json::read(text, depth)?),
            Self::Yaml => yaml::read(text, depth)?,
        };
        // Almost any words are a YAML scalar, and they are not for the broker to replace.
        match document.filter(|document| !document.value.is_null()) {
            Some(document) if !document.value.is_container() => Err("holds neither an object nor a list".to_owned()),
            document => Ok(document),
        }
    }

    pub fn write(&self, document: &Written) -> String {
        match self {
            Self::Json => json::write(document),
            Self::Yaml => yaml::write(document),
            Self::Split(separator) => {
                let text = |item: &Written| item.value.as_str().map_or_else(|| item.value.to_string(), str::to_owned);
                Vec::from_iter(document.items().iter().map(text)).join(separator)
            }
        }
    }
}

/// Indenting without end would let a small document grow a hundredfold.
const MOST_INDENTS: usize = 24;

fn too_deep() -> String {
    format!("nests the document deeper than the limit of {} levels", super::json::MAX_DEPTH)
}

#[cfg(test)]
mod tests;
