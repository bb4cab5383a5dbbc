//! `extends`: joins a policy and its base into one, before anything else reads it.

use std::collections::BTreeMap;

use super::Findings;
use super::lint::CLASHES;
use crate::document::yaml::{self, Content, Member, Mistake, Node, Position};
use crate::document::{Key, Pattern, Step, Text, TextFormat, Written, nearest};

/// Longer chains are circles, or mistakes.
/// Limit (policies): Bases in a chain of `extends`: {}. The policy does not load.
const MOST_BASES: usize = 8;
const SECRECY: [&str; 2] = ["sensitive", "writeOnly"];

/// The policies that another may extend, each by its name.
#[derive(Clone, Default)]
pub struct Bases(BTreeMap<Text, Node>);

impl Bases {
    /// Shipped policies, each as `builtin/KIND`.
    pub fn builtin<'t>(texts: impl IntoIterator<Item = &'t str>) -> Self {
        Self(texts.into_iter().filter_map(named).map(|(kind, node)| (format!("builtin/{kind}").into(), node)).collect())
    }

    /// Adds the policies that are read together, each under its `kind`. None of them can pass for a shipped one.
    pub fn with<'t>(mut self, texts: impl IntoIterator<Item = &'t str>) -> Self {
        self.0.extend(texts.into_iter().filter_map(named).filter(|(kind, _)| !kind.starts_with("builtin/")));
        self
    }

    /// The base that `text` names, or for an exception its kind, if it is none of these.
    pub fn missing_for(&self, text: &str) -> Option<Text> {
        let node = yaml::parse_one(text, "policy").ok()?;
        let name = Text::from(node.get(if node.get("for").is_some() { "kind" } else { "extends" })?.text().ok()?);
        (!self.0.contains_key(&name)).then_some(name)
    }

    /// The policy for `kind`, or else the shipped one.
    pub(super) fn of_kind(&self, kind: &str) -> Option<&Node> {
        self.0.get(kind).or_else(|| self.0.get(&*format!("builtin/{kind}")))
    }

    fn get(&self, extends: &Node) -> Result<&Node, Mistake> {
        let name = extends.text()?;
        self.0.get(name).ok_or_else(|| {
            let shipped = format!("builtin/{name}");
            let near =
                nearest(if self.0.contains_key(&*shipped) { &shipped } else { name }, self.0.keys().map(Text::as_str));
            let advice = near
                .first()
                .map_or("write builtin/KIND for a shipped policy".to_owned(), |near| format!("did you mean {near}?"));
            extends.mistake(format!("there is no base `{}`; {advice}", name.escape_debug()))
        })
    }
}

/// A file that cannot be read has mistakes of its own to report.
fn named(text: &str) -> Option<(Text, Node)> {
    let node = yaml::parse_one(text, "policy").ok().filter(|node| node.get("for").is_none())?;
    Some((node.get("kind")?.text().ok()?.into(), node))
}

/// `policy` with all that it inherits, if it has a base. What is inherited is placed where `extends` stands.
pub(super) fn resolve(policy: &Node, bases: &Bases, warnings: &mut Vec<Mistake>) -> Result<Option<Node>, Mistake> {
    let Some(extends) = policy.get("extends") else { return Ok(None) };
    let mut chain = vec![bases.get(extends)?];
    while let Some(further) = chain.last().and_then(|base| base.get("extends")) {
        if chain.len() == MOST_BASES {
            let shipped = format!("builtin/{}", extends.text()?);
            let hint =
                if bases.0.contains_key(&*shipped) { format!("; did you mean {shipped}?") } else { String::new() };
            return Err(extends.mistake(format!("the bases lead in a circle, or through more than {MOST_BASES}{hint}")));
        }
        chain.push(bases.get(&placed(further, extends.at))?);
    }
    let inherited = chain.into_iter().rev().map(|base| placed(base, extends.at));
    Ok(inherited.chain([policy.clone()]).reduce(|base, own| joined(&base, &own, warnings)))
}

/// A base's rule that an own one covers is no mistake: that is what extending is for.
pub(super) fn attribute_to_base(findings: &mut Findings, extends: Position) {
    findings.warnings.retain(|warning| warning.at != extends);
    for error in findings.errors.iter_mut().filter(|error| error.at == extends) {
        error.message.insert_str(0, "with this base: ");
    }
}

/// As YAML, with a line for each pattern under `fields`.
pub(super) fn text(policy: &Node) -> String {
    fn written(node: &Node, inline_from: isize) -> Written {
        match &node.content {
            Content::Scalar(value) => value.into(),
            Content::List(items) => {
                Written::list(items.iter().map(|item| written(item, inline_from - 1)).collect(), inline_from <= 0)
            }
            Content::Map(members) => {
                let member = |Member { key, node, .. }: &Member| {
                    let levels = if key == "rules" { 3 } else { inline_from - 1 };
                    (Key::from(key), written(node, if inline_from > 0 { levels } else { 0 }))
                };
                Written::object(members.iter().map(member).collect(), inline_from <= 0)
            }
        }
    }
    TextFormat::Yaml.write(&written(policy, 2))
}

fn placed(node: &Node, at: Position) -> Node {
    let content = match &node.content {
        Content::Scalar(_) => node.content.clone(),
        Content::List(items) => Content::List(items.iter().map(|item| placed(item, at)).collect()),
        Content::Map(members) => {
            Content::Map(members.iter().map(|m| Member { key: m.key.clone(), at, node: placed(&m.node, at) }).collect())
        }
    };
    Node { at, content }
}

fn members(node: &Node) -> &[Member] {
    node.members().unwrap_or_default()
}

/// `own`'s members, then those of `base` that it lacks.
fn united(base: &[Member], own: &[Member]) -> Vec<Member> {
    let taken: foldhash::HashSet<_> = own.iter().map(|member| &member.key).collect();
    own.iter().chain(base.iter().filter(|member| !taken.contains(&member.key))).cloned().collect()
}

/// What has the wrong form stays as it is, for the reader to report.
fn joined(base: &Node, own: &Node, warnings: &mut Vec<Mistake>) -> Node {
    let mut all = united(members(base), members(own));
    all.retain(|member| member.key != "extends");
    for Member { key, node, .. } in &mut all {
        let Some((base, own)) = base.get(key).zip(own.get(key)) else { continue };
        node.content = match (key.as_str(), own.items(), own.members()) {
            ("rules", Ok(rules), _) => Content::List([rules, base.items().unwrap_or_default()].concat()),
            ("overrides" | "define", _, Ok(named)) => Content::Map(united(members(base), named)),
            ("fields", _, Ok(fields)) => Content::Map(joined_fields(members(base), fields, warnings)),
            _ => continue,
        };
    }
    Node { at: own.at, content: Content::Map(all) }
}

fn joined_fields(base: &[Member], own: &[Member], warnings: &mut Vec<Mistake>) -> Vec<Member> {
    let with_pattern = |field: &Member| (field.key.parse::<Pattern>().unwrap_or_default(), field.clone());
    let mut inherited: Vec<_> = base.iter().map(with_pattern).collect();
    let mut own: Vec<_> = own.iter().map(with_pattern).collect();
    for (pattern, field) in &mut own {
        let Content::Map(traits) = &mut field.node.content else { continue };
        for undoing in traits.extract_if(.., |own| undoes_secrecy(pattern, own, &inherited)) {
            let message =
                format!("`{}: false` has no effect, as a policy cannot undo the secrecy of its base", undoing.key);
            warnings.push(Mistake { at: undoing.at, message });
        }
        let given = traits.clone();
        // A narrower pattern of the base would otherwise win.
        for (narrower, field) in inherited.iter_mut().filter(|(narrower, _)| pattern.names_all_of(narrower)) {
            let Content::Map(base_traits) = &mut field.node.content else { continue };
            base_traits.retain(|base| given.iter().all(|own| !replaces(own, base)));
            if narrower == pattern {
                traits.append(base_traits);
            }
        }
    }
    inherited.retain(|(pattern, field)| !members(&field.node).is_empty() && own.iter().all(|(own, _)| own != pattern));
    own.into_iter().chain(inherited).map(|(_, field)| field).collect()
}

fn undoes_secrecy(pattern: &Pattern, own: &Member, inherited: &[(Pattern, Member)]) -> bool {
    let is_secret = |(secret, field): &(Pattern, Member)| {
        let may_meet =
            pattern.0.len() >= secret.0.len() || [pattern, secret].iter().any(|p| p.0.contains(&Step::AnyDepth));
        may_meet && secret.overlaps(pattern) && field.node.get(&own.key).is_some_and(|on| on.boolean() == Ok(true))
    };
    SECRECY.contains(&own.key.as_str()) && own.node.boolean() == Ok(false) && inherited.iter().any(is_secret)
}

/// A trait replaces the same one, and those that it cannot be combined with.
fn replaces(own: &Member, base: &Member) -> bool {
    let (pair, is_on) = ((own.key.as_str(), base.key.as_str()), own.node.boolean() != Ok(false));
    let clashes = CLASHES.iter().chain(&[("list", "atomic")]).any(|&(a, b)| pair == (a, b) || pair == (b, a));
    pair.0 == pair.1 || pair == ("aliasOf", "encode") || (is_on && clashes && !SECRECY.contains(&pair.1))
}
