//! Reads YAML 1.2 (and so JSON) into a tree that remembers where each part was written.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Location, Spanned};

use super::json::MAX_DEPTH;
use super::{Text, Value, did_you_mean, number_as_json};

/// A line and column, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u64,
    pub column: u64,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };
}

impl From<Location> for Position {
    fn from(location: Location) -> Self {
        Self { line: location.line().max(1), column: location.column().max(1) }
    }
}

/// Something wrong at a place in a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[error("{}:{}: {message}", at.line, at.column)]
pub struct Mistake {
    pub at: Position,
    pub message: String,
}

/// A part of a YAML document.
#[derive(Clone, Debug)]
pub struct Node {
    pub at: Position,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<Member>),
}

/// A key of a map with its value.
#[derive(Clone, Debug)]
pub struct Member {
    pub key: Text,
    pub at: Position,
    pub node: Node,
}

/// Reads every document in `text`, leaving out empty ones.
pub fn parse(text: &str) -> Result<Vec<Node>, Mistake> {
    let text = text.trim_start_matches('\u{feff}');
    let documents: Vec<Spanned<Raw>> =
        serde_saphyr::from_str_multiple_with_options(text, options(text)).map_err(|error| {
            let at = error.location().map_or(Position::START, Position::from);
            let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            let message = message.split_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
            Mistake { at, message: message.to_owned() }
        })?;
    let filled = documents.into_iter().filter(|raw| !matches!(raw.value, Raw::Scalar(Value::Null)));
    filled.map(|raw| locate(raw, text)).collect()
}

/// Reads a text that must hold exactly one document, which is `what`.
pub fn parse_one(text: &str, what: &str) -> Result<Node, Mistake> {
    let mut documents = parse(text)?.into_iter();
    match (documents.next(), documents.next()) {
        (Some(only), None) => Ok(only),
        (_, Some(second)) => Err(second.mistake(format!("a second document starts here; keep one {what} in a file"))),
        (None, None) => Err(Mistake { at: Position::START, message: format!("the file holds no {what}") }),
    }
}

/// The documents as kubectl reads them, by YAML 1.1: `0644` is octal, and `yes` is true. An error quotes nothing.
pub fn parse_manifests(text: &str) -> Result<Vec<Value>, Mistake> {
    let mut options = options(text);
    (options.strict_booleans, options.legacy_octal_numbers, options.allow_numeric_underscores) = (false, true, true);
    let documents: Vec<serde_json::Value> = serde_saphyr::from_str_multiple_with_options(
        text.trim_start_matches('\u{feff}'),
        options,
    )
    .map_err(|error| {
        let is_duplicate = error.to_string().contains("duplicate");
        let message = if is_duplicate { "this key is given twice" } else { "this is not valid YAML" }.to_owned();
        Mistake { at: error.location().map_or(Position::START, Position::from), message }
    })?;
    let convert = |document: &serde_json::Value| {
        super::json::parse_value(&document.to_string())
            .map_err(|error| Mistake { at: Position::START, message: error.to_string() })
    };
    documents.iter().map(convert).collect()
}

/// The text of each document, after how many lines it starts. A text with one document, or a mistake, stays whole.
pub fn split(text: &str) -> Vec<(u64, &str)> {
    let is_marker =
        |line: &str| line.strip_prefix("---").is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace));
    let (mut starts, mut offset) = (vec![(0, 0)], 0);
    for (lines, line) in (0..).zip(text.split_inclusive('\n')) {
        starts.extend((offset > 0 && is_marker(line)).then_some((lines, offset)));
        offset += line.len();
    }
    if starts.len() == 1 || parse(text).map_or(true, |documents| documents.len() < 2) {
        return vec![(0, text)];
    }
    let ends = starts.iter().skip(1).map(|(_, start)| *start).chain([text.len()]);
    let parts = starts.iter().zip(ends).map(|(&(lines, start), end)| (lines, &text[start..end]));
    parts.filter(|(_, part)| parse(part).map_or(true, |documents| !documents.is_empty())).collect()
}

fn options(text: &str) -> serde_saphyr::Options {
    // Every node takes a byte of text, so only aliases can exceed this.
    let nodes = text.len() + 100_000;
    serde_saphyr::options! {
        strict_booleans: true,
        reject_unsupported_tags: true,
        allow_numeric_underscores: false,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH + 8,
            max_nodes: nodes,
            max_events: 2 * nodes,
            max_documents: 100_000,
            max_total_scalar_bytes: text.len() + (8 << 20),
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 100_000 },
    }
}

fn locate(raw: Spanned<Raw>, text: &str) -> Result<Node, Mistake> {
    let at = raw.referenced.into();
    let content = match raw.value {
        Raw::Scalar(value) => Content::Scalar(as_meant(value, raw.defined, text)?),
        Raw::List(items) => Content::List(items.into_iter().map(|item| locate(item, text)).collect::<Result<_, _>>()?),
        Raw::Map(members) => {
            let mut keys = foldhash::HashSet::default();
            let member = |(key, value): (Spanned<String>, _)| {
                refuse_broken_json(key.defined, text)?;
                let (at, key) = (key.referenced.into(), Text::from(key.value));
                if !keys.insert(key.clone()) {
                    let message = format!("duplicate key {}: in JSON every key is text", Value::Text(key).brief());
                    return Err(Mistake { at, message });
                }
                Ok(Member { key, at, node: locate(value, text)? })
            };
            Content::Map(members.into_iter().map(member).collect::<Result<_, _>>()?)
        }
    };
    Ok(Node { at, content })
}

fn written(location: Location, text: &str) -> &str {
    let bytes = location.span().byte_offset().zip(location.span().byte_len());
    bytes.and_then(|(start, len)| text.get(start as usize..(start + len) as usize)).unwrap_or_default()
}

/// A scalar with all its digits, unless it may have been meant as something else.
fn as_meant(value: Value, location: Location, text: &str) -> Result<Value, Mistake> {
    refuse_broken_json(location, text)?;
    let written = written(location, text);
    match written.trim_start_matches(['+', '-']).strip_prefix('0') {
        // `0644` is 420 to kubectl and 644 in YAML 1.2. Either guess could end up in a patch.
        Some(digits) if value.is_number() && !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            Err(Mistake {
                at: location.into(),
                message: format!(
                    "{written} could be octal, decimal or text; write 0o{digits}, {digits} or \"{written}\""
                ),
            })
        }
        _ if matches!(value, Value::Decimal(_)) => Ok(number_as_json(written).unwrap_or(value)),
        _ => Ok(value),
    }
}

/// JSON with a comment or without a comma can still be YAML, in which the next member is part of some text.
fn refuse_broken_json(location: Location, text: &str) -> Result<(), Mistake> {
    let written = written(location, text);
    let is_broken = !written.starts_with(['"', '\''])
        && (written.contains('"')
            || written.split_whitespace().any(|word| word.starts_with("//") || word.starts_with("/*")))
        && text.trim_start().strip_prefix('{').is_some_and(|members| members.trim_start().starts_with(['"', '/']));
    let message = "this looks like JSON with a comment or a missing comma; correct it, or put this text in quotes";
    if is_broken { Err(Mistake { at: location.into(), message: message.to_owned() }) } else { Ok(()) }
}

impl Node {
    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake { at: self.at, message: message.into() }
    }

    fn unexpected(&self, expected: &str) -> Mistake {
        let found = match &self.content {
            Content::Scalar(Value::Null) => "nothing".to_owned(),
            Content::Scalar(value) => value.brief(),
            Content::List(_) => "a list".to_owned(),
            Content::Map(_) => "a map".to_owned(),
        };
        self.mistake(format!("expected {expected}, found {found}"))
    }

    pub fn value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => Value::list(items.iter().map(Self::value)),
            Content::Map(members) => Value::object(members.iter().map(|m| (m.key.clone(), m.node.value()))),
        }
    }

    /// The value, which must be an object.
    pub fn document(&self) -> Result<Value, Mistake> {
        match &self.content {
            Content::Map(_) => Ok(self.value()),
            _ => Err(self.unexpected("a map")),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Scalar(Value::Null))
    }

    pub fn text(&self) -> Result<&str, Mistake> {
        match &self.content {
            Content::Scalar(Value::Text(text)) => Ok(text),
            _ => Err(self.unexpected("text")),
        }
    }

    pub fn boolean(&self) -> Result<bool, Mistake> {
        match &self.content {
            Content::Scalar(Value::Bool(value)) => Ok(*value),
            _ => Err(self.unexpected("true or false")),
        }
    }

    /// A length of time that is not negative, such as `90s`.
    pub fn duration(&self) -> Result<chrono::TimeDelta, Mistake> {
        let parsed = match &self.content {
            Content::Scalar(Value::Int(0)) => Some(chrono::TimeDelta::zero()),
            Content::Scalar(Value::Text(text)) => super::duration::parse(text),
            _ => None,
        };
        parsed
            .filter(|d| *d >= chrono::TimeDelta::zero())
            .ok_or_else(|| self.unexpected("a duration such as 90s, 15m or 2h"))
    }

    /// The items of a list. A key with nothing after it is an empty one.
    pub fn items(&self) -> Result<&[Node], Mistake> {
        match &self.content {
            Content::List(items) => Ok(items),
            Content::Scalar(Value::Null) => Ok(&[]),
            _ => Err(self.unexpected("a list")),
        }
    }

    /// The items of a list, or this node as a list of one.
    pub fn one_or_many(&self) -> &[Node] {
        self.items().unwrap_or(std::slice::from_ref(self))
    }

    /// The members of a map. A key with nothing after it is an empty one.
    pub fn members(&self) -> Result<&[Member], Mistake> {
        match &self.content {
            Content::Map(members) => Ok(members),
            Content::Scalar(Value::Null) => Ok(&[]),
            _ => Err(self.unexpected("a map")),
        }
    }

    /// The value of `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.members().ok()?.iter().find(|member| member.key == key).map(|member| &member.node)
    }

    pub fn required(&self, key: &str) -> Result<&Node, Mistake> {
        self.get(key).ok_or_else(|| self.mistake(format!("`{key}` is missing here")))
    }

    /// One mistake for each key of this map that is not `known`, or one if it is no map.
    pub fn unknown_keys(&self, known: &[&str]) -> Vec<Mistake> {
        let members = match self.members() {
            Ok(members) => members,
            Err(mistake) => return vec![mistake],
        };
        let unknown = members.iter().filter(|member| !known.contains(&member.key.as_str()));
        unknown
            .map(|Member { key, at, .. }| Mistake {
                at: *at,
                message: format!("unknown key `{}`; {}", key.escape_debug(), did_you_mean(key, known)),
            })
            .collect()
    }

    /// The meaning of this word among `choices`.
    pub fn choice<T: Clone>(&self, choices: &[(&str, T)]) -> Result<T, Mistake> {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        let word = self.text().map_err(|_| self.unexpected(&format!("one of {}", names.join(", "))))?;
        let chosen = choices.iter().find(|(name, _)| *name == word).map(|(_, meaning)| meaning.clone());
        chosen.ok_or_else(|| {
            self.mistake(format!("unknown value `{}`; {}", word.escape_debug(), did_you_mean(word, &names)))
        })
    }
}

enum Raw {
    Scalar(Value),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<String>, Spanned<Raw>)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Bool(value)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Int(value)))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Raw, E> {
        Ok(Raw::Scalar(value.into()))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Decimal(value.to_string().into())))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Decimal(value.to_string().into())))
    }

    fn visit_f64<E: serde::de::Error>(self, value: f64) -> Result<Raw, E> {
        Value::from_double(value).map(Raw::Scalar).ok_or_else(|| E::custom("JSON cannot hold this number"))
    }

    fn visit_str<E>(self, value: &str) -> Result<Raw, E> {
        Ok(Raw::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| input.next_element().transpose()).collect::<Result<_, _>>().map(Raw::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| input.next_entry().transpose()).collect::<Result<_, _>>().map(Raw::Map)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::json;

    fn read(text: &str) -> String {
        parse_one(text, "document").map_or_else(|mistake| mistake.to_string(), |node| node.value().to_string())
    }

    #[test]
    fn files_as_people_save_them_read_like_clean_ones() {
        let saved = [
            "\u{feff}a: {b: 1}\r\nc: {b: 1}\r\n",
            "---\n# note\na: &shared {b: 1}\nc: *shared\n---\n",
            "a: &shared\n  b: 1\nc:\n  <<: *shared\n...\n",
            "{\n\t\"a\": {\"b\":1},\n\t\"c\": {\"b\":1}\n}",
        ];
        for text in saved {
            assert_eq!(read(text), r#"{"a":{"b":1},"c":{"b":1}}"#, "{text:?}");
        }
    }

    #[test]
    fn json_reads_the_same_as_with_a_json_parser() {
        let text = r#"{"<<":{"a":1},"big":18446744073709551615,"bigger":18446744073709551617,"e":1e3,"f":1.0,"s":"\ud83d\ude00\u0000\/","n":"null","z":-0.0}"#;
        assert_eq!(read(text), json::parse_value(text).unwrap().to_string());
    }

    #[test]
    fn numbers_keep_all_their_digits() {
        let long = "9".repeat(50);
        assert_eq!(
            read(&format!("[12345678901234567.89, .5, +1.50, {long}]")),
            format!("[12345678901234567.89,0.5,1.50,{long}]")
        );
    }

    #[test]
    fn what_json_cannot_hold_is_refused() {
        for tagged in ["size: !Ref Size", "a: !Join [x, y]", "a: !If {b: 1}", "!Key a: 1", "--- !Doc\na: 1"] {
            assert!(read(tagged).contains("tag"), "{}", read(tagged));
        }
        assert_eq!(read("a: !!str 1"), r#"{"a":"1"}"#);
        for twice in ["{1: a, '1': b}", "{true: a, 'true': b}", "x: &x {1: a}\ny: {<<: *x, '1': b}"] {
            assert!(read(twice).contains("duplicate"), "{}", read(twice));
        }
        assert_eq!(read("x: &x {a: 1}\ny: {<<: *x, a: 2}"), r#"{"x":{"a":1},"y":{"a":2}}"#);
    }

    #[test]
    fn broken_json_is_not_read_as_yaml() {
        for members in [
            "\"min\": 1, // raised\n \"max\": 5",
            "\"min\": 1\n \"max\": 5",
            "\"min\": 1 /* low */",
            "// a note\n\"min\": 1",
        ] {
            assert!(parse(&format!("{{\n {members}\n}}")).is_err(), "{members}");
        }
        assert_eq!(read(r#"{"url": http://a, "b": "// c"}"#), r#"{"b":"// c","url":"http://a"}"#);
    }

    #[test]
    fn only_true_and_false_are_booleans() {
        assert_eq!(read("{country: NO, on: yes, 80: true}"), r#"{"80":true,"country":"NO","on":"yes"}"#);
    }

    #[test]
    fn ambiguous_text_names_its_cause() {
        assert_eq!(read("é: 1\nmode: 0644"), "2:7: 0644 could be octal, decimal or text; write 0o644, 644 or \"0644\"");
        assert_eq!(read("mode: 0o644"), r#"{"mode":420}"#);
        assert!(read("a: 1\na: 2").starts_with("2:1: duplicate"), "{}", read("a: 1\na: 2"));
        assert!(read("a: 1\n---\nb: 2").starts_with("3:1: a second document"));
    }
}
