//! Reads a policy, finding all of its mistakes in one pass.

use std::cmp::Reverse;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use chrono::TimeDelta;
use sha2::{Digest, Sha256};

use super::expression::{Definitions, Expression, Variable};
use super::keys;
use foldhash::HashSet;

use super::{
    Bases, FieldTraits, FightTerms, ListKind, Override, PatchFormat, Policy, Rule, Target, UpdateGroup, Uses, extends,
    lint, matcher, secrecy,
};
use crate::document::yaml::{self, Content, Mistake, Node, Position};
use crate::document::{Path, Step, Text, Value};

/// Limit (policies): A policy: {:bytes}. The error is `LIMIT_EXCEEDED`.
pub const MAX_POLICY_BYTES: usize = 4 << 20;

/// Limit (policies): The value of `fight.after`: {}. The policy does not load.
const MOST_REVERTS: i64 = 1_000;

/// What is wrong with a policy, in the order of the file.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The policy cannot be used.
    pub errors: Vec<Mistake>,
    /// The policy can be used, but a part of it has no effect.
    pub warnings: Vec<Mistake>,
}

impl Policy {
    /// Reads a policy that extends none, such as a stored one.
    pub fn load(text: &str) -> (Option<Self>, Findings) {
        Self::load_with(text, &Bases::default())
    }

    /// Reads a policy from YAML or JSON. There is a policy exactly if there are no errors.
    pub fn load_with(text: &str, bases: &Bases) -> (Option<Self>, Findings) {
        let node = if text.len() > MAX_POLICY_BYTES {
            let message = format!("the policy is {} bytes, over the limit of 4 MiB", text.len());
            Err(Mistake { at: Position::START, message })
        } else {
            yaml::parse_one(text, "policy")
        };
        match node {
            Ok(node) => Self::from_node(&node, bases),
            Err(mistake) => (None, Findings { errors: vec![mistake], warnings: Vec::new() }),
        }
    }

    /// Reads a policy that is part of a larger file.
    pub fn from_node(node: &Node, bases: &Bases) -> (Option<Self>, Findings) {
        if node.get("for").is_some() {
            return Self::exception(node, bases);
        }
        let mut reader = Reader::default();
        let whole = match extends::resolve(node, bases, &mut reader.findings.warnings) {
            Ok(whole) => whole,
            Err(mistake) => return (None, Findings { errors: vec![mistake], warnings: Vec::new() }),
        };
        let mut policy = reader.policy(whole.as_ref().unwrap_or(node));
        let mut findings = reader.findings;
        lint::check(&policy, whole.as_ref().unwrap_or(node), &mut findings);
        if let Some((whole, extends)) = whole.zip(node.get("extends")) {
            extends::attribute_to_base(&mut findings, extends.at);
            policy.own_rules = node.get("rules").and_then(|rules| rules.items().ok()).map_or(0, <[_]>::len);
            policy.resolved = Some(extends::text(&whole)).filter(|_| findings.errors.is_empty());
            if policy.resolved.as_ref().is_some_and(|text| text.len() > MAX_POLICY_BYTES) {
                findings.errors.push(extends.mistake("with its base, the policy is over the limit of 4 MiB"));
            }
        }
        for mistakes in [&mut findings.errors, &mut findings.warnings] {
            mistakes.sort();
            mistakes.dedup();
        }
        (findings.errors.is_empty().then_some(policy), findings)
    }

    /// Its paths are checked against its kind's policy, if that is among `bases`.
    fn exception(node: &Node, bases: &Bases) -> (Option<Self>, Findings) {
        let mut reader = Reader { is_exception: true, ..Reader::default() };
        let policy = reader.policy(node);
        for member in node.members().unwrap_or_default() {
            let key = member.key.as_str();
            if !["apiVersion", "kind", "for", "rules"].contains(&key)
                && keys::POLICY.iter().any(|known| known.name == key)
            {
                let message = format!("an exception has only rules; `{key}` belongs in the policy for {}", policy.kind);
                reader.error(Mistake { at: member.at, message });
            }
        }
        let mut findings = reader.findings;
        match bases.of_kind(&policy.kind).and_then(|base| Self::from_node(base, bases).0) {
            Some(base) => lint::check(&base.with_exceptions(&[&policy]), node, &mut findings),
            None => {
                lint::check(&policy, node, &mut findings);
                findings.warnings.clear();
            }
        }
        findings.errors.sort();
        (findings.errors.is_empty().then_some(policy), findings)
    }
}

impl Policy {
    fn compile_fields(&mut self, mut fields: Vec<FieldTraits>) {
        fields.sort_by_cached_key(|field| Reverse((field.pattern.literal_steps(), field.pattern.to_string())));
        self.fields = fields.into();
        self.matcher = matcher::compile(&self.fields, &self.rules, &self.update_groups, &self.aliases);
        self.conversions = self.fields.iter().flat_map(FieldTraits::conversions).collect();
        self.layout = layout(&self.fields);
        self.has_secrets = self.fields.iter().any(FieldTraits::is_secret);
        self.has_hidden = self.fields.iter().any(FieldTraits::hides);
        self.secrecy = secrecy::digest(&self.fields);
    }
}

/// Reads on past a mistake, keeping it.
#[derive(Default)]
pub(super) struct Reader {
    findings: Findings,
    pub(super) is_exception: bool,
    override_names: Vec<Text>,
    definitions: Definitions,
    reads_now: bool,
    live_reads: Vec<Vec<Text>>,
}

impl Reader {
    fn policy(&mut self, node: &Node) -> Policy {
        if self.known_keys(node, keys::POLICY) && node.get("kind").is_none() {
            self.error(node.mistake("a policy needs a `kind`, such as `kind: apps.Deployment`"));
        }
        self.get(node, "apiVersion", |version| version.choice(&[("fieldwarden/v1", ())]));

        let overrides = self.get(node, "overrides", Node::members).unwrap_or_default();
        self.override_names = overrides.iter().map(|member| member.key.clone()).collect();
        self.define(node);
        let overrides = overrides.iter().filter_map(|member| Override::read(self, member)).collect();

        let fields = self.get(node, "fields", Node::members).unwrap_or_default();
        let mut fields: Vec<_> = fields.iter().filter_map(|member| FieldTraits::read(self, member)).collect();
        let aliases: Vec<_> = fields.iter().filter_map(|field| field.alias.clone()).collect();
        secrecy::share_with_aliases(&mut fields, &aliases);

        let rules = self.get(node, "rules", Node::items).unwrap_or_default();
        let rules: Vec<_> =
            rules.iter().enumerate().map(|(place, rule)| Arc::new(Rule::read(self, place, rule))).collect();

        let groups = self.get(node, "updateGroups", Node::items).unwrap_or_default();
        let update_groups: Vec<_> = groups.iter().map(|group| UpdateGroup::read(self, group)).collect();
        let version_field = node.get("versionField").and_then(|path| self.path(path));
        let formats = [("merge", PatchFormat::Merge), ("jsonPatch", PatchFormat::JsonPatch)];
        let mut policy = Policy {
            kind: node.get("kind").and_then(|kind| self.name(kind)).unwrap_or_default(),
            target: node.get("for").map(|target| Target::read(self, target)),
            layers: Vec::new(),
            target_version: node.get("targetVersion").and_then(|version| self.name(version)),
            top_members: top_members(&fields, &rules, &update_groups, version_field.as_ref()),
            version_field,
            name_field: node.get("nameField").and_then(|path| self.path(path)),
            format: self.get(node, "format", |format| format.choice(&formats)).unwrap_or(PatchFormat::Merge),
            read_lag: self.get(node, "readLag", Node::duration).unwrap_or_default(),
            in_flight_for: self.get(node, "inFlightFor", Node::duration).unwrap_or(TimeDelta::minutes(15)),
            fight: self.fight(node.get("fight")),
            annotation_prefix: self.get(node, "annotationPrefix", Node::text).map(Text::from),
            reads_managed_fields: self.get(node, "attribution", |n| n.choice(&[("managedFields", ())])).is_some(),
            layout: Text::default(),
            has_secrets: false,
            has_hidden: false,
            secrecy: Text::default(),
            reads_now: self.reads_now,
            live_reads: std::mem::take(&mut self.live_reads),
            matcher: Default::default(),
            conversions: Vec::new(),
            uses: uses(&fields),
            resolved: None,
            own_rules: rules.len(),
            update_groups: update_groups.into(),
            aliases,
            fields: Arc::default(),
            rules,
            overrides,
        };
        policy.compile_fields(fields);
        // Which copies of a secret there are shows only once the patterns can be matched.
        let copies = secrecy::copies(&policy);
        if !copies.is_empty() {
            // Nothing shares them yet.
            let mut fields = Arc::into_inner(std::mem::take(&mut policy.fields)).unwrap_or_default();
            copies.into_iter().for_each(|(pattern, secrecy)| secrecy::raise(&mut fields, pattern, secrecy));
            policy.compile_fields(fields);
        }
        policy
    }

    /// Each definition is checked by itself, so that a mistake is reported where it is, whether or not it is used.
    fn define(&mut self, policy: &Node) {
        let mut examples = Vec::new();
        for member in self.get(policy, "define", Node::members).unwrap_or_default() {
            let Some(body) = self.source(&member.node) else { continue };
            let added = self.definitions.add(&member.key, &body);
            let example = self.accept(added.map_err(|message| Mistake { at: member.at, message }));
            examples.extend(example.map(|example| (example, &member.node)));
        }
        let variables = [Variable::OF_A_DECISION, &[Variable::Value]].concat();
        for (example, node) in examples {
            let problems = Expression::compile(&example, &variables, &self.override_names, &self.definitions).err();
            self.findings.errors.extend(problems.into_iter().flatten().map(|problem| node.mistake(problem)));
        }
    }

    fn fight(&mut self, node: Option<&Node>) -> FightTerms {
        let default = FightTerms::DEFAULT;
        let Some(node) = node else { return default };
        self.known_keys(node, keys::FIGHT);
        let count = |after: &Node| match after.value() {
            Value::Int(count @ 1..=MOST_REVERTS) => Ok(count.cast_unsigned()),
            _ => Err(after.mistake(format!("expected a number of reverts from 1 to {MOST_REVERTS}"))),
        };
        let within = self.get(node, "within", Node::duration);
        let backs_off = self.get(node, "then", |then| then.choice(&[("report", false), ("backoff", true)]));
        FightTerms {
            after: self.get(node, "after", count).unwrap_or(default.after),
            within: within.unwrap_or(default.within),
            back_off: (backs_off == Some(true)).then(|| within.unwrap_or(FightTerms::SHORT)),
            ..default
        }
    }

    pub(super) fn error(&mut self, mistake: Mistake) {
        self.findings.errors.push(mistake);
    }

    pub(super) fn accept<T>(&mut self, result: Result<T, Mistake>) -> Option<T> {
        result.map_err(|mistake| self.error(mistake)).ok()
    }

    /// Whether `node` is a map with only `known` keys. A key that is missing from one that is not
    /// has probably been misspelt, and needs no second message.
    pub(super) fn known_keys(&mut self, node: &Node, known: &[keys::Key]) -> bool {
        let unknown = node.unknown_keys(&Vec::from_iter(known.iter().map(|key| key.name)));
        let all_known = unknown.is_empty();
        self.findings.errors.extend(unknown);
        all_known
    }

    pub(super) fn get<'n, T>(
        &mut self,
        map: &'n Node,
        key: &str,
        read: impl FnOnce(&'n Node) -> Result<T, Mistake>,
    ) -> Option<T> {
        self.accept(read(map.get(key)?))
    }

    pub(super) fn parse<T: FromStr<Err: Display>>(&mut self, text: &str, at: Position) -> Option<T> {
        self.accept(text.parse().map_err(|error: T::Err| Mistake { at, message: error.to_string() }))
    }

    pub(super) fn path<T: FromStr<Err: Display>>(&mut self, node: &Node) -> Option<T> {
        let text = self.accept(node.text())?;
        self.parse(text, node.at)
    }

    pub(super) fn name(&mut self, node: &Node) -> Option<Text> {
        let name = self.accept(node.text())?;
        let checked = crate::document::check_name(name).map_err(|problem| node.mistake(format!("this name {problem}")));
        self.accept(checked).map(|()| name.into())
    }

    /// The expression under `key`, which may read all that a rule can.
    pub(super) fn expression(&mut self, map: &Node, key: &str) -> Option<Expression> {
        self.compile(map.get(key)?, Variable::OF_A_DECISION)
    }

    fn source(&mut self, node: &Node) -> Option<String> {
        self.accept(match &node.content {
            Content::Scalar(Value::Text(text)) => Ok(text.to_string()),
            Content::Scalar(literal) => Ok(literal.to_string()),
            _ => Err(node.mistake("expected an expression; put it in quotes if it starts with [ or {")),
        })
    }

    pub(super) fn compile(&mut self, node: &Node, variables: &[Variable]) -> Option<Expression> {
        let source = self.source(node)?;
        match Expression::compile(&source, variables, &self.override_names, &self.definitions) {
            Ok(expression) => {
                self.reads_now |= expression.reads(Variable::Now);
                let of_live =
                    expression.places().iter().filter(|read| [Variable::Live, Variable::Next].contains(&read.variable));
                self.live_reads.extend(of_live.map(|read| read.keys.clone()));
                Some(expression)
            }
            Err(problems) => {
                self.findings.errors.extend(problems.into_iter().map(|problem| node.mistake(problem)));
                None
            }
        }
    }
}

fn top_members(
    fields: &[FieldTraits],
    rules: &[Arc<Rule>],
    groups: &[UpdateGroup],
    version: Option<&Path>,
) -> HashSet<Text> {
    let patterns = fields.iter().map(|field| &field.pattern);
    let patterns =
        patterns.chain(rules.iter().flat_map(|rule| &rule.paths)).chain(groups.iter().flat_map(|group| &group.paths));
    let first = patterns.filter_map(|pattern| match pattern.0.first()? {
        Step::Literal(segment) => Some(segment),
        _ => None,
    });
    first.chain(version.and_then(|path| path.segments().first())).filter_map(|segment| segment.key().cloned()).collect()
}

fn uses(fields: &[FieldTraits]) -> Uses {
    let any = |has: fn(&FieldTraits) -> bool| fields.iter().any(has);
    Uses {
        text: any(|field| field.text.is_some()),
        caseless: any(|field| field.caseless == Some(true)),
        nullable: any(|field| field.nullable == Some(true) || field.text.is_some()),
        read_only: any(|field| field.read_only == Some(true)),
        clearing: any(|field| field.clear_with.is_some()),
        derivation: any(|field| field.follows.is_some() || field.pending.is_some() || field.range.is_some()),
        unusual_keys: any(|field| match &field.list {
            Some(ListKind::Keyed(keys)) => keys.iter().any(|key| key.contains('.')),
            kind => matches!(kind, Some(ListKind::Computed(_))),
        }),
    }
}

fn layout(fields: &[FieldTraits]) -> Text {
    let digest = fields.iter().fold(Sha256::new(), |digest, field| digest.chain_update(field.layout())).finalize();
    digest[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
