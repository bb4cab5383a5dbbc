//! YAML inside a string. The library's own writer cannot be told how to spell a scalar.

use std::fmt::Write as _;

use foldhash::HashSet;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, StructureStyle};

use super::{Key, MOST_INDENTS, Parts, Written, too_deep};
use crate::document::{Text, Value, number_as_json};

/// `None` if there are only comments.
pub fn read(text: &str, depth: usize) -> Result<Option<Written>, String> {
    let mut reader = Reader { events: Parser::new_from_str(text), text };
    let document = reader.node(depth)?;
    if document.is_some() && reader.node(depth)?.is_some() {
        return Err("holds several YAML documents".to_owned());
    }
    Ok(document)
}

struct Reader<'t> {
    events: Parser<'t, StrInput<'t>>,
    text: &'t str,
}

impl Reader<'_> {
    /// `None` at the end of a list, of an object or of the text.
    fn node(&mut self, depth: usize) -> Result<Option<Written>, String> {
        while let Some(next) = self.events.next_event() {
            let (event, span) = next.map_err(|error| format!("is not valid YAML at line {}", error.marker().line()))?;
            if event.anchor_id().is_some() || event.is_alias() || event.tag().is_some() {
                return Err(format!("has a YAML anchor or tag, on line {}", span.start.line()));
            }
            let inner = || depth.checked_sub(1).ok_or_else(too_deep);
            return Ok(Some(match event {
                Event::Scalar { value, style, .. } => self.scalar(&value, style, span),
                Event::SequenceStart { style, .. } => {
                    let depth = inner()?;
                    let items = std::iter::from_fn(|| self.node(depth).transpose());
                    Written::list(items.collect::<Result<_, _>>()?, style == StructureStyle::Flow)
                }
                Event::MappingStart { style, .. } => {
                    Written::object(self.members(inner()?, span.start.line())?, style == StructureStyle::Flow)
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ => continue,
            }));
        }
        Ok(None)
    }

    fn members(&mut self, depth: usize, line: usize) -> Result<Vec<(Key, Written)>, String> {
        let (mut members, mut names) = (Vec::new(), HashSet::default());
        while let Some(Written { value, parts, .. }) = self.node(depth)? {
            let Parts::Scalar(spelling) = parts else {
                return Err(format!("has a key that is no scalar, in the object on line {line}"));
            };
            let name = if let Value::Text(name) = value { name } else { spelling.clone().unwrap_or_default() };
            if !names.insert(name.clone()) {
                return Err(format!("has a key twice, in the object on line {line}"));
            }
            members.extend(self.node(depth)?.map(|member| (Key { name, spelling }, member)));
        }
        Ok(members)
    }

    fn scalar(&self, content: &str, style: ScalarStyle, span: Span) -> Written {
        let (value, spelling) = match style {
            ScalarStyle::Plain { .. } => (plain_value(content), Some(content).filter(|content| !content.is_empty())),
            ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. } => {
                (content.into(), span.slice(self.text))
            }
            _ => (content.into(), None),
        };
        let fits_a_line = |spelling: &&str| !spelling.contains(['\n', '\r']) && !spelling.starts_with("---");
        Written::scalar(value, spelling.filter(fits_a_line).filter(|text| !text.starts_with("...")).map(Text::from))
    }
}

/// By YAML 1.2. Readers differ on digits with a leading zero, such as an AWS account's number, so those are text.
fn plain_value(text: &str) -> Value {
    let digits = text.trim_start_matches(['+', '-']);
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ if digits.strip_prefix('0').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) => text.into(),
        _ => number_as_json(text).unwrap_or_else(|| text.into()),
    }
}

pub fn write(document: &Written) -> String {
    let mut text = String::new();
    write_block(&mut text, document, 0);
    text
}

fn is_block(node: &Written, level: usize) -> bool {
    node.value.is_container() && !node.value.is_empty_container() && !node.is_inline && level < MOST_INDENTS
}

/// Writes whole lines, of which the first is indented already.
fn write_block(out: &mut String, node: &Written, level: usize) {
    let indent = "  ".repeat(level);
    if !is_block(node, level) {
        match (&node.parts, node.value.as_str().filter(|text| suits_literal_block(text))) {
            (Parts::Scalar(None), Some(text)) if level > 0 => {
                out.push_str(if text.ends_with('\n') { "|" } else { "|-" });
                text.lines().for_each(|line| out.extend(["\n", if line.is_empty() { "" } else { &indent }, line]));
            }
            _ => write_inline(out, node, false),
        }
        return out.push('\n');
    }
    for (at, item) in node.items().iter().enumerate() {
        out.extend([if at == 0 { "" } else { &indent }, "- "]);
        write_block(out, item, level + 1);
    }
    for (at, (key, member)) in node.members().iter().enumerate() {
        let key = key_text(key, false);
        let colon = if key.starts_with("? ") { format!("\n{indent}:") } else { ":".to_owned() };
        let gap = if is_block(member, level + 1) { format!("\n{indent}  ") } else { " ".to_owned() };
        out.extend([if at == 0 { "" } else { &indent }, &key, &colon, &gap]);
        write_block(out, member, level + 1);
    }
}

fn write_inline(out: &mut String, node: &Written, is_in_brackets: bool) {
    match &node.parts {
        Parts::Scalar(spelling) => out.push_str(&scalar_text(&node.value, spelling.as_deref(), is_in_brackets)),
        Parts::Items(items) => {
            out.push('[');
            for (at, item) in items.iter().enumerate() {
                out.push_str(if at == 0 { "" } else { ", " });
                write_inline(out, item, true);
            }
            out.push(']');
        }
        Parts::Members(members) => {
            out.push('{');
            for (at, (key, member)) in members.iter().enumerate() {
                out.extend([if at == 0 { "" } else { ", " }, &key_text(key, true), ": "]);
                write_inline(out, member, true);
            }
            out.push('}');
        }
    }
}

/// YAML has another form for keys of more than 1,024 characters.
fn key_text(key: &Key, is_in_brackets: bool) -> String {
    let text = scalar_text(&Value::Text(key.name.clone()), key.spelling.as_deref(), is_in_brackets);
    if text.len() > 1_000 { format!("? {text}") } else { text }
}

fn scalar_text(value: &Value, spelling: Option<&str>, is_in_brackets: bool) -> String {
    let may_stand = |text: &&str| {
        let is_quoted = text.starts_with(['"', '\'']);
        is_quoted || !is_in_brackets || !(text.contains([',', '[', ']', '{', '}', '?']) || text.starts_with(':'))
    };
    match (spelling.or(value.as_str().filter(|text| needs_no_quotes(text))).filter(may_stand), value) {
        (Some(spelling), _) => spelling.to_owned(),
        (None, Value::Text(_)) => value.to_string().chars().fold(String::new(), |mut quoted, c| {
            let _ = if is_printable(c) { quoted.write_char(c) } else { write!(quoted, "\\u{:04x}", u32::from(c)) };
            quoted
        }),
        (None, _) => value.to_string(),
    }
}

/// Whether every version of YAML reads it as this text.
fn needs_no_quotes(text: &str) -> bool {
    const WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.ends_with(|c: char| c != ':' && c != ' ')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " _-./:@=*[]".contains(c))
        && !text.contains(": ")
        && !WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn suits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.strip_suffix('\n').unwrap_or(text).ends_with(char::is_whitespace)
        && text.chars().all(|c| c == '\n' || is_printable(c))
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !['\u{2028}', '\u{2029}', '\u{feff}', '\u{fffe}', '\u{ffff}'].contains(&c)
}
