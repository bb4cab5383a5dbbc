//! `fields`: what the data is.

use super::expression::{Binding, Expression, ExpressionError, Variable};
use super::keys;
use super::load::Reader;
use super::{Alias, Hiding, Secrecy};
use crate::document::yaml::{Content, Member, Mistake, Node};
use crate::document::{Comparison, Pattern, Step, Text, TextFormat, Value};

/// The traits that one pattern gives. `None` leaves a trait to other patterns.
#[derive(Debug, Default)]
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
    /// Groups of members, of each of which the object has one at most.
    pub one_of: Option<Vec<Vec<Text>>>,
    pub pending: Option<Expression>,
    pub sensitive: Option<bool>,
    pub write_only: Option<bool>,
    pub read_only: Option<bool>,
    pub text: Option<TextFormat>,
    /// `members: caseless`.
    pub caseless: Option<bool>,
    pub alias: Option<Alias>,
    pub nullable: Option<bool>,
    pub clear_with: Option<Value>,
    pub optional: Option<bool>,
    pub required: Option<bool>,
    pub filled_in: Option<bool>,
    pub hidden: Option<Hiding>,
}

/// How the items of a list are told apart.
#[derive(Debug, PartialEq, Eq)]
pub enum ListKind {
    Keyed(Vec<Text>),
    Computed(Vec<KeyExpression>),
    Set,
    Positional,
    Atomic,
}

/// A key that is worked out from an item.
#[derive(Debug)]
pub struct KeyExpression {
    pub name: Text,
    pub expression: Expression,
}

impl PartialEq for KeyExpression {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.expression.source() == other.expression.source()
    }
}

impl Eq for KeyExpression {}

impl KeyExpression {
    /// `null` if the expression says that the item has none.
    pub fn of(&self, item: &Value) -> Result<Value, ExpressionError> {
        // Most keys are plain paths, and a long list would spend a decision's budget on them.
        let path = self.expression.as_plain_path();
        match path.and_then(|read| read.keys.iter().try_fold(item, |value, key| value.get(key))) {
            Some(found) => Ok(found.without_nulls()),
            None => self.expression.evaluate(&|_| Binding::Json(item.without_nulls())).map(Option::unwrap_or_default),
        }
    }
}

impl ListKind {
    /// Whether an item keeps its name wherever it moves.
    pub fn names_items(&self) -> bool {
        matches!(self, Self::Keyed(_) | Self::Computed(_) | Self::Set)
    }

    /// The names of the keys in an item's path.
    pub fn key_names(&self) -> Vec<&Text> {
        match self {
            Self::Keyed(keys) => keys.iter().collect(),
            Self::Computed(keys) => keys.iter().map(|key| &key.name).collect(),
            Self::Set | Self::Positional | Self::Atomic => Vec::new(),
        }
    }

    /// Tells keys by expression from any others.
    pub fn recipe(&self) -> Option<Text> {
        let Self::Computed(keys) = self else { return None };
        Some(
            Vec::from_iter(keys.iter().map(|key| format!("{}={}", key.name, key.expression.source()))).join(",").into(),
        )
    }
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

    pub fn hides(&self) -> bool {
        self.hidden.is_some_and(|hiding| hiding != Hiding::Revealed)
    }

    /// The most that it asks for.
    pub fn secrecy(&self) -> Secrecy {
        if self.is_secret() {
            Secrecy::Sensitive
        } else if self.hides() {
            Secrecy::Hidden
        } else {
            Secrecy::Plain
        }
    }

    /// Whether a decision may rest on live's value here, or on all its members, although nobody declares it.
    pub(super) fn reads_live(&self) -> bool {
        // Each trait is named, so that a new one does not compile until it has an answer.
        let Self {
            missing_means,
            range,
            follows,
            one_of,
            pending,
            text,
            caseless,
            // These count only for what is declared, or else make the place one that is always read.
            pattern: _,
            list: _,
            ordered: _,
            atomic: _,
            whole: _,
            compare: _,
            sensitive: _,
            write_only: _,
            read_only: _,
            alias: _,
            nullable: _,
            clear_with: _,
            optional: _,
            required: _,
            filled_in: _,
            hidden: _,
        } = self;
        (missing_means.is_some() || range.is_some() || follows.is_some() || pending.is_some())
            || (one_of.is_some() || text.is_some() || *caseless == Some(true))
    }

    /// Whether the field matters even when nobody declares it.
    pub(super) fn needs_watching(&self) -> bool {
        self.range.is_some() || self.follows.is_some() || self.pending.is_some() || self.write_only == Some(true)
    }

    /// The traits that decide where fields begin and end, and how they are stored.
    pub(super) fn layout(&self) -> String {
        let list = match &self.list {
            Some(ListKind::Keyed(keys)) => keys.join(","),
            Some(computed @ ListKind::Computed(_)) => format!("={}", computed.recipe().unwrap_or_default()),
            Some(ListKind::Set) => "=set".to_owned(),
            Some(ListKind::Positional) => "=positional".to_owned(),
            Some(ListKind::Atomic) => "=atomic".to_owned(),
            None => String::new(),
        };
        let is_one_value = (self.follows.is_some() || self.pending.is_some()).then_some(true);
        let flags = [self.ordered, self.atomic, self.whole, self.sensitive, self.write_only, is_one_value];
        let flags: String = flags.iter().map(|flag| flag.map_or('-', |on| if on { 'y' } else { 'n' })).collect();
        // The traits from here on add nothing unless they are used, as the digest of all this is stored.
        let text = self.text.as_ref().map(|format| match format {
            TextFormat::Json | TextFormat::Yaml => " text".to_owned(),
            TextFormat::Split(_) => " split".to_owned(),
        });
        let switch = |name, on: Option<bool>| on.map(|on| format!(" {name}={on}"));
        let alias = self.alias.as_ref().map(|alias| format!(" alias={} {}", alias.target(), alias.encodes));
        let conversions = [
            text,
            alias,
            switch("caseless", self.caseless),
            switch("nullable", self.nullable),
            self.hidden.map(|hiding| format!(" hidden={}", hiding as u8)),
        ];
        format!("{} {list} {flags}{}\n", self.pattern, String::from_iter(conversions.into_iter().flatten()))
    }

    /// See [`Shape::container_trait`](super::Shape::container_trait).
    pub(super) fn container_trait(&self) -> Option<&'static str> {
        let is_exact =
            matches!(self.pattern.0.last(), Some(Step::Literal(_))) && !self.pattern.0.contains(&Step::AnyDepth);
        let traits = [
            ("keys", self.list.as_ref().is_some_and(|kind| !kind.key_names().is_empty())),
            ("list", matches!(self.list, Some(ListKind::Set | ListKind::Positional))),
            ("oneOf", self.one_of.is_some()),
            ("members", self.caseless == Some(true)),
            ("whole", self.whole == Some(true)),
        ];
        traits.into_iter().find(|(_, is_set)| is_exact && *is_set).map(|(name, _)| name)
    }

    pub(super) fn read(reader: &mut Reader, member: &Member) -> Option<Self> {
        let node = &member.node;
        reader.known_keys(node, keys::TRAITS);
        let pattern: Option<Pattern> = reader.parse(&member.key, member.at);
        let kinds = [("set", 0), ("positional", 1), ("atomic", 2)];
        let list = reader.get(node, "list", |list| list.choice(&kinds)).map(|kind| match kind {
            0 => ListKind::Set,
            1 => ListKind::Positional,
            _ => ListKind::Atomic,
        });
        let keys = node.get("keys").map(|keys| read_keys(reader, keys));
        Some(Self {
            list: keys.or(list),
            ordered: reader.get(node, "ordered", Node::boolean),
            atomic: reader.get(node, "atomic", Node::boolean),
            whole: reader.get(node, "whole", Node::boolean),
            compare: node.get("compare").and_then(|compare| read_compare(reader, compare)),
            missing_means: node.get("missingMeans").map(|value| value.value().without_nulls()).filter(|v| !v.is_null()),
            range: node.get("range").map(|range| read_range(reader, range)),
            follows: reader.expression(node, "follows"),
            one_of: node.get("oneOf").map(|groups| read_groups(reader, groups)),
            pending: reader.expression(node, "pending"),
            sensitive: reader.get(node, "sensitive", Node::boolean),
            write_only: reader.get(node, "writeOnly", Node::boolean),
            read_only: reader.get(node, "readOnly", Node::boolean),
            text: node.get("text").and_then(|text| read_text(reader, text)),
            caseless: reader.get(node, "members", |members| members.choice(&[("exact", false), ("caseless", true)])),
            alias: read_alias(reader, node, pattern.as_ref()),
            nullable: reader.get(node, "nullable", Node::boolean),
            clear_with: reader.get(node, "clearWith", |value| match value.value().without_nulls() {
                Value::Null => Err(value.mistake("a removal is sent as null already; give the value that clears it")),
                value => Ok(value),
            }),
            optional: reader.get(node, "optional", Node::boolean),
            required: reader.get(node, "required", Node::boolean),
            filled_in: reader.get(node, "filledIn", Node::boolean),
            hidden: reader.get(node, "hidden", read_hiding),
            pattern: pattern?,
        })
    }
}

fn read_hiding(node: &Node) -> Result<Hiding, Mistake> {
    let by_default = [("values", Hiding::Values), ("strings", Hiding::Strings), ("credentials", Hiding::Credentials)];
    let given = node.boolean().map(|is_on| if is_on { Hiding::Always } else { Hiding::Revealed });
    given
        .or_else(|_| node.choice(&by_default))
        .map_err(|_| node.mistake("expected true, false, values, strings or credentials"))
}

fn read_keys(reader: &mut Reader, node: &Node) -> ListKind {
    let Some(members) = node.members().ok().filter(|members| !members.is_empty()) else {
        return ListKind::Keyed(read_names(reader, node, 1));
    };
    let key = |Member { key, node, .. }: &Member| {
        let expression = reader.compile(node, &[Variable::Value])?;
        if !expression.reads(Variable::Value) {
            reader.error(node.mistake("a key must read the item, as in `value.destination.host`"));
        }
        Some(KeyExpression { name: key.clone(), expression })
    };
    ListKind::Computed(members.iter().filter_map(key).collect())
}

fn read_text(reader: &mut Reader, node: &Node) -> Option<TextFormat> {
    let expected = || node.mistake("expected json, yaml, or a separator as in {split: \",\"}");
    if !matches!(node.content, Content::Map(_)) {
        let format = node.choice(&[("json", TextFormat::Json), ("yaml", TextFormat::Yaml)]);
        return reader.accept(format.map_err(|_| expected()));
    }
    reader.known_keys(node, keys::TEXT).then_some(())?;
    let separator = node.get("split").and_then(|split| split.text().ok()).filter(|separator| !separator.is_empty());
    reader.accept(separator.map(|separator| TextFormat::Split(separator.into())).ok_or_else(expected))
}

fn read_alias(reader: &mut Reader, node: &Node, source: Option<&Pattern>) -> Option<Alias> {
    let encodes = reader.get(node, "encode", |encode| encode.choice(&[("base64", ())])).is_some();
    if let Some(encode) = node.get("encode").filter(|_| node.get("aliasOf").is_none()) {
        reader.error(encode.mistake("`encode` needs `aliasOf`"));
    }
    let path = node.get("aliasOf")?;
    let target = reader.path(path)?;
    reader.accept(Alias::new(source?, &target, encodes).map_err(|problem| path.mistake(problem)))
}

fn read_groups(reader: &mut Reader, node: &Node) -> Vec<Vec<Text>> {
    let listed = node.one_or_many();
    let are_lists = |group: &Node| matches!(group.content, Content::List(_));
    if !listed.iter().any(are_lists) {
        return vec![read_names(reader, node, 2)];
    }
    if !listed.iter().all(are_lists) {
        reader.error(node.mistake("list either names, as in [a, b], or groups of them, as in [[a, b], [c, d]]"));
    }
    listed.iter().filter(|group| are_lists(group)).map(|group| read_names(reader, group, 2)).collect()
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
    let keys_are_known = reader.known_keys(node, keys::COMPARE);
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
    if reader.known_keys(node, keys::RANGE) && node.get("min").or(node.get("max")).is_none() {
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
