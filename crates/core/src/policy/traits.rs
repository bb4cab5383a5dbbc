//! `fields`: what the data is.

use super::expression::{Expression, Variable};
use super::load::Reader;
use crate::document::yaml::{Content, Member, Node};
use crate::document::{Comparison, Pattern, Text, Value};

pub(super) const TRAIT_KEYS: &[&str] = &[
    "keys",
    "list",
    "ordered",
    "atomic",
    "whole",
    "compare",
    "missingMeans",
    "range",
    "follows",
    "oneOf",
    "pending",
    "sensitive",
    "writeOnly",
];
pub(super) const RANGE_KEYS: &[&str] = &["min", "max", "when", "requested", "live"];

/// The traits that one pattern gives. `None` leaves a trait to other patterns.
#[derive(Debug)]
pub struct FieldTraits {
    pub pattern: Pattern,
    pub list: Option<ListKind>,
    pub ordered: Option<bool>,
    pub atomic: Option<bool>,
    pub whole: Option<bool>,
    pub compare: Option<Compare>,
    pub missing_means: Option<Value>,
    pub range: Option<Range>,
    pub follows: Option<Expression>,
    pub one_of: Option<Vec<Text>>,
    pub pending: Option<Expression>,
    pub sensitive: Option<bool>,
    pub write_only: Option<bool>,
}

/// How the items of a list are told apart.
#[derive(Debug, PartialEq, Eq)]
pub enum ListKind {
    Keyed(Vec<Text>),
    Set,
    Positional,
    Atomic,
}

#[derive(Debug)]
pub enum Compare {
    By(Comparison),
    Normalize(Expression),
}

/// Bounds on a value.
#[derive(Debug)]
pub struct Range {
    pub min: Option<Expression>,
    pub max: Option<Expression>,
    pub when: Option<Expression>,
    /// `requested: clamp`.
    pub clamps_requests: bool,
    /// `live: reject`.
    pub rejects_adjusting: bool,
}

impl Range {
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        [&self.min, &self.max, &self.when].into_iter().flatten()
    }
}

impl FieldTraits {
    pub fn is_secret(&self) -> bool {
        self.sensitive == Some(true) || self.write_only == Some(true)
    }

    /// Whether the field matters even when nobody declares it.
    pub(super) fn needs_watching(&self) -> bool {
        self.range.is_some() || self.follows.is_some() || self.pending.is_some() || self.write_only == Some(true)
    }

    /// The traits that decide where fields begin and end, and how they are stored.
    pub(super) fn layout(&self) -> String {
        let list = match &self.list {
            Some(ListKind::Keyed(keys)) => keys.join(","),
            Some(ListKind::Set) => "=set".to_owned(),
            Some(ListKind::Positional) => "=positional".to_owned(),
            Some(ListKind::Atomic) => "=atomic".to_owned(),
            None => String::new(),
        };
        let is_one_value = (self.follows.is_some() || self.pending.is_some()).then_some(true);
        let flags = [self.ordered, self.atomic, self.whole, self.sensitive, self.write_only, is_one_value];
        let flags: String = flags.iter().map(|flag| flag.map_or('-', |on| if on { 'y' } else { 'n' })).collect();
        format!("{} {list} {flags}\n", self.pattern)
    }

    pub(super) fn read(reader: &mut Reader, member: &Member) -> Option<Self> {
        let node = &member.node;
        reader.known_keys(node, TRAIT_KEYS);
        let pattern = reader.parse(&member.key, member.at);
        let kinds = [("set", 0), ("positional", 1), ("atomic", 2)];
        let list = reader.get(node, "list", |list| list.choice(&kinds)).map(|kind| match kind {
            0 => ListKind::Set,
            1 => ListKind::Positional,
            _ => ListKind::Atomic,
        });
        let keys = node.get("keys").map(|keys| ListKind::Keyed(read_names(reader, keys, 1)));
        Some(Self {
            list: keys.or(list),
            ordered: reader.get(node, "ordered", Node::boolean),
            atomic: reader.get(node, "atomic", Node::boolean),
            whole: reader.get(node, "whole", Node::boolean),
            compare: node.get("compare").and_then(|compare| read_compare(reader, compare)),
            missing_means: node.get("missingMeans").map(|value| value.value().without_nulls()).filter(|v| !v.is_null()),
            range: node.get("range").map(|range| read_range(reader, range)),
            follows: reader.expression(node, "follows"),
            one_of: node.get("oneOf").map(|members| read_names(reader, members, 2)),
            pending: reader.expression(node, "pending"),
            sensitive: reader.get(node, "sensitive", Node::boolean),
            write_only: reader.get(node, "writeOnly", Node::boolean),
            pattern: pattern?,
        })
    }
}

fn read_names(reader: &mut Reader, list: &Node, fewest: usize) -> Vec<Text> {
    let mut names = Vec::new();
    for node in list.one_or_many() {
        match reader.accept(node.text()).map(Text::from) {
            Some(name) if names.contains(&name) => reader.error(node.mistake(format!("`{name}` is listed twice"))),
            name => names.extend(name),
        }
    }
    if list.one_or_many().len() < fewest {
        reader.error(list.mistake(format!("list at least {fewest} of the field names, as in [name, protocol]")));
    }
    names
}

fn read_compare(reader: &mut Reader, node: &Node) -> Option<Compare> {
    if !matches!(node.content, Content::Map(_)) {
        let named = node.choice(&[
            ("exact", Comparison::Exact),
            ("number", Comparison::Number),
            ("quantity", Comparison::Quantity),
            ("duration", Comparison::Duration),
            ("timestamp", Comparison::Timestamp),
            ("version", Comparison::Version),
            ("caseless", Comparison::Caseless),
            ("dns", Comparison::Dns),
            ("json", Comparison::Json),
            ("jsonUnordered", Comparison::JsonUnordered),
        ]);
        return reader.accept(named).map(Compare::By);
    }
    let keys_are_known = reader.known_keys(node, &["order", "normalize"]);
    match (node.get("order"), node.get("normalize")) {
        (Some(order), None) => {
            let items = reader.accept(order.items())?;
            let values: Vec<_> = items.iter().map(Node::value).collect();
            let mut seen = std::collections::HashSet::new();
            for (item, value) in items.iter().zip(&values).filter(|(_, value)| !seen.insert(value.canonical())) {
                reader.error(item.mistake(format!("{value} is listed twice, so it has no one place in the order")));
            }
            Some(Compare::By(Comparison::Order(values)))
        }
        (None, Some(normalize)) => reader.compile(normalize, &[Variable::Value]).map(Compare::Normalize),
        _ => {
            if keys_are_known {
                reader.error(node.mistake("give either `order` or `normalize`"));
            }
            None
        }
    }
}

fn read_range(reader: &mut Reader, node: &Node) -> Range {
    if reader.known_keys(node, RANGE_KEYS) && node.get("min").or(node.get("max")).is_none() {
        reader.error(node.mistake("a range needs `min`, `max` or both"));
    }
    Range {
        min: reader.expression(node, "min"),
        max: reader.expression(node, "max"),
        when: reader.expression(node, "when"),
        clamps_requests: reader.get(node, "requested", |n| n.choice(&[("reject", false), ("clamp", true)]))
            == Some(true),
        rejects_adjusting: reader.get(node, "live", |n| n.choice(&[("adjust", false), ("reject", true)])) == Some(true),
    }
}
