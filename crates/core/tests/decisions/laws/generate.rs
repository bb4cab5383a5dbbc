//! Random policies and documents over one small schema, so that managers often meet.

use fieldwarden_core::policy::Bases;
use std::collections::BTreeMap;
use std::sync::Arc;

use fieldwarden_core::document::{Object, Value, json};
use fieldwarden_core::policy::Policy;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

/// The ways in which each part of the schema can be divided into fields and stored.
const LAYOUTS: &[&[&str]] = &[
    &["", "", "obj: {atomic: true}", "obj: {whole: true}"],
    &[
        "",
        "items: {keys: [k]}",
        "items: {keys: [k]}",
        "items: {keys: [k, v]}",
        "items: {keys: {k: value.k}}",
        "items: {keys: [k], ordered: true}",
        "items: {list: positional}",
    ],
    &["", "tags: {list: set}", "tags: {list: set, ordered: true}", "tags: {list: positional}"],
    &["", "token: {sensitive: true}"],
];
const TRAITS: &[&[&str]] = &[
    &["", "probe: {oneOf: [exec, tcp]}"],
    &["", "a: {missingMeans: 0}", "a: {clearWith: 0}"],
    &["", "", "", "obj.x: {clearWith: 0}", "tags: {clearWith: []}"],
    &["", "", "opt: {nullable: true}"],
    &["", "secret: {sensitive: true}", "secret: {writeOnly: true}"],
    &["", "", "", "obj.y: {sensitive: true}"],
];
/// How the target and the managers write documents. See `spelling.rs`.
const SPELLINGS: &[&[&str]] = &[
    &["", "", "", "obj: {text: json}", "obj: {text: yaml}"],
    &["", "", "", "", "items: {text: json, nullable: false}", "items: {text: yaml, nullable: false}"],
    &["", "", "", "tags: {text: {split: ','}}"],
    &["", "", "", "obj: {members: caseless}"],
    &["", "", "", "alias: {aliasOf: token}", "alias: {aliasOf: obj}", "alias: {aliasOf: items}"],
    &["", "", "", "", "class: {list: set}"],
];
const EXPRESSIONS: &[&[&str]] = &[
    &[
        "",
        "size: {range: {min: next.?min, max: next.?max}}",
        "size: {range: {min: next.?min, max: next.?max, requested: clamp}}",
        "size: {range: {max: next.?max, live: reject, when: has(next.a)}}",
    ],
    &["", "class: {pending: live.?queued}"],
    &["", "", "'items[*].w': {pending: item.?queued}"],
];
const FOLLOWER: &str = "b: {follows: next.?size}";
const RULE_PATHS: &[&str] = &["a", "b", "size", "max", "obj", "items", "tags", "probe", "class", "secret"];
const INNER_RULE_PATHS: &[&str] = &["obj.x", "items[*].w", "probe.exec"];
const MODES: &[&str] = &[
    "mode: initial",
    "mode: onChange",
    "mode: onChange",
    "mode: onChange, onDrop: remove",
    "mode: atLeast",
    "mode: atMost",
    "mode: never",
    "mode: immutable",
    "mode: absent",
    "onDrop: keep",
    "onDrop: restore",
    "onDrop: restore",
    "owner: m0",
    "owner: m1, others: onChange",
    "precedence: [m0, m1]",
    "prune: true",
    "prune: true",
];
const CONDITIONS: &[&str] =
    &["", "", "", ", when: 'next.?a.orValue(0) > 1'", ", when: 'next.min > 0'", ", when: manager == 'm2'"];
const SETTINGS: &[&[&str]] = &[
    &["", "readLag: 30s"],
    &["", "", "", "fight: {after: 1, then: backoff}"],
    &["", "", "", "versionField: etag"],
    &["", "format: jsonPatch"],
    &["", "", "", "updateGroups: [{name: first, path: [a, obj.x, tags]}, {name: second, path: [size, items]}]"],
];

pub const MANAGERS: [&str; 3] = ["m0", "m1", "m2"];
/// They do not ask. Rules restrain the first.
pub const WRITERS: [&str; 2] = ["w1", "w2"];
pub const HOLDS: &[&str] =
    &["**", "a", "size", "obj", "obj.x", "items", "items[k=1]", "items[1]", "items[*].w", "tags", "probe.tcp"];
pub const MEMBERS: &[&str] = &[
    "a", "b", "size", "min", "max", "obj", "obj", "items", "items", "items", "tags", "probe", "class", "secret",
    "token", "opt",
];
/// A double cannot tell the two of a pair apart.
pub const LONG_NUMBERS: &[&str] = &[
    "12345678901234567.89",
    "12345678901234567.88",
    "340282366920938463463374607431768211455",
    "340282366920938463463374607431768211454",
];

/// What a policy may have.
#[derive(Clone, Copy, PartialEq)]
pub enum Variety {
    Everything,
    /// Every field is plain `enforce`.
    OnlyClaims,
    /// Rules have no condition and are on top-level members only, so they mean the same under every layout.
    PlainRules,
}

#[derive(Clone)]
pub struct Recipe {
    variety: Variety,
    layout: Vec<&'static str>,
    traits: Vec<&'static str>,
    settings: Vec<&'static str>,
    rules: Vec<String>,
    has_follower: bool,
}

pub fn pick<T: Copy>(random: &mut StdRng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

fn one_of_each(random: &mut StdRng, choices: &[&[&'static str]]) -> Vec<&'static str> {
    choices.iter().map(|choices| pick(random, choices)).filter(|choice| !choice.is_empty()).collect()
}

impl Recipe {
    pub fn random(random: &mut StdRng, variety: Variety) -> Self {
        let mut traits = [one_of_each(random, TRAITS), one_of_each(random, SPELLINGS)].concat();
        if variety == Variety::Everything {
            traits.extend(one_of_each(random, EXPRESSIONS));
        }
        let (layout, settings) = (one_of_each(random, LAYOUTS), one_of_each(random, SETTINGS));
        Self { variety, layout, traits, settings, rules: Vec::new(), has_follower: false }.with_other_rules(random)
    }

    pub fn with_another_layout(&self, random: &mut StdRng) -> Self {
        Self { layout: one_of_each(random, LAYOUTS), ..self.clone() }
    }

    pub fn with_other_rules(&self, random: &mut StdRng) -> Self {
        let rules = (0..random.random_range(0..5)).map(|_| self.rule(random)).collect();
        Self { rules, has_follower: self.variety != Variety::OnlyClaims && random.random_bool(0.4), ..self.clone() }
    }

    pub fn with_first_rule(&self, rule: String) -> Self {
        Self { rules: [&[rule], &self.rules[..]].concat(), ..self.clone() }
    }

    fn rule(&self, random: &mut StdRng) -> String {
        let (path, condition) = match self.variety {
            Variety::Everything => (pick(random, &[RULE_PATHS, INNER_RULE_PATHS].concat()), pick(random, CONDITIONS)),
            Variety::OnlyClaims | Variety::PlainRules => (pick(random, RULE_PATHS), ""),
        };
        let has_secret = path == "secret" || (path == "obj" && self.has("obj.y"));
        let mode = match pick(random, MODES) {
            _ if self.variety == Variety::OnlyClaims => {
                pick(random, &["precedence: [m0, m1]", "precedence: [m2]", "prune: true"])
            }
            "onDrop: restore" if has_secret => "mode: onChange",
            mode => mode,
        };
        let path = if mode == "prune: true" && random.random_bool(0.5) {
            pick(random, &["obj", "items", "tags"])
        } else {
            path
        };
        let can_restrain = ["initial", "onChange", "atLeast", "atMost", "owner"].iter().any(|word| mode.contains(word));
        let restrain = if can_restrain { ", restrain: w1" } else { "" };
        format!("{{path: '{path}', {mode}{condition}{restrain}}}")
    }

    pub fn has(&self, text: &str) -> bool {
        self.fields().iter().chain(&self.settings).any(|line| line.contains(text))
            || self.rules.iter().any(|rule| rule.contains(text))
    }

    fn fields(&self) -> Vec<&'static str> {
        [&self.layout[..], &self.traits, if self.has_follower { &[FOLLOWER] } else { &[] }].concat()
    }

    pub fn text(&self) -> String {
        policy_text("kind: example", &self.fields(), &self.settings, &self.rules)
    }

    pub fn with_traits(&self, traits: &[&'static str]) -> Self {
        Self { traits: [&self.traits, traits].concat(), ..self.clone() }
    }

    pub fn policy(&self) -> Arc<Policy> {
        load(&self.text(), &Bases::default())
    }

    /// The same policy, as it is stored if it takes its traits and its last rules from a base.
    pub fn extending_policy(&self) -> Arc<Policy> {
        let (own_rules, inherited_rules) = self.rules.split_at(self.rules.len() / 2);
        let base = policy_text("kind: base", &self.fields()[self.layout.len()..], &self.settings, inherited_rules);
        let own = policy_text("kind: example\nextends: base", &self.layout, &[], own_rules);
        load(load(&own, &Bases::default().with([base.as_str()])).resolved.as_ref().unwrap(), &Bases::default())
    }
}

fn policy_text(head: &str, fields: &[&str], settings: &[&str], rules: &[String]) -> String {
    let mut by_pattern = BTreeMap::<_, Vec<_>>::new();
    for (pattern, traits) in fields.iter().map(|field| field.split_once(": {").unwrap()) {
        by_pattern.entry(pattern).or_default().push(traits.strip_suffix('}').unwrap());
    }
    let fields =
        Vec::from_iter(by_pattern.iter().map(|(pattern, traits)| format!("{pattern}: {{{}}}", traits.join(", "))));
    format!("{head}\nfields: {{{}}}\n{}\nrules: [{}]", fields.join(", "), settings.join("\n"), rules.join(", "))
}

fn load(text: &str, bases: &Bases) -> Arc<Policy> {
    let (policy, findings) = Policy::load_with(text, bases);
    Arc::new(policy.unwrap_or_else(|| panic!("{text}\n{findings:?}")))
}

pub fn number(random: &mut StdRng) -> Value {
    match random.random_bool(0.06) {
        true => json::parse_value(pick(random, LONG_NUMBERS)).unwrap(),
        false => Value::Int(random.random_range(0..4)),
    }
}

/// Now and then with a `null`, which is no field.
fn some_members(random: &mut StdRng, names: &[&'static str]) -> Vec<(&'static str, Value)> {
    let unset = random.random_bool(0.15).then_some(("unset", Value::Null));
    let mut maybe = |name| if random.random_bool(0.6) { Some((name, number(random))) } else { None };
    names.iter().filter_map(|name| maybe(*name)).chain(unset).collect()
}

fn member(random: &mut StdRng, name: &str) -> Value {
    let some_keys = |random: &mut StdRng| {
        let mut keys: Vec<i64> = (0..4).filter(|_| random.random_bool(0.5)).collect();
        keys.extend(random.random_bool(0.1).then_some(1));
        if random.random_bool(0.3) {
            keys.shuffle(random);
        }
        keys.into_iter().map(Value::Int).collect::<Vec<_>>()
    };
    match name {
        "obj" | "items" if random.random_bool(0.05) => number(random),
        "obj" => Value::object(some_members(random, &["x", "y"])),
        "probe" => Value::object([(pick(random, &["exec", "tcp"]), number(random))]),
        "items" => Value::list(
            some_keys(random)
                .into_iter()
                .map(|key| Value::object([vec![("k", key)], some_members(random, &["v", "w"])].concat())),
        ),
        "tags" => Value::list(some_keys(random).iter().map(|tag| format!("t{tag}").into())),
        "opt" if random.random_bool(0.4) => Value::Null,
        "secret" | "token" => format!("hunter-{name}-{}", random.random_range(0..4)).into(),
        "min" => Value::Int(random.random_range(0..3)),
        "max" => Value::Int(random.random_range(1..5)),
        _ => number(random),
    }
}

/// `document` with a few members set, changed inside or removed.
pub fn vary(random: &mut StdRng, document: &Value, changes: usize) -> Value {
    (0..changes).fold(document.clone(), |document, _| {
        let name = pick(random, MEMBERS);
        vary_member(random, &document, name)
    })
}

pub fn vary_member(random: &mut StdRng, document: &Value, name: &str) -> Value {
    let mut object: Object = document.as_object().cloned().unwrap_or_default();
    match (object.get(name).cloned(), random.random_range(0..4)) {
        (Some(_), 0) => drop(object.remove(name)),
        (Some(mut items @ Value::List(_)), 1 | 2) if name == "items" && !items.is_empty_container() => {
            let at = random.random_range(0..items.as_list().unwrap().len());
            match pick(random, &["", "v", "w"]) {
                "" => items.unset(&format!("[{at}]").parse().unwrap()),
                inner => items.set(&format!("[{at}].{inner}").parse().unwrap(), number(random)).unwrap(),
            }
            object.insert(name.into(), items);
        }
        _ => object.insert(name.into(), member(random, name)),
    }
    Value::Object(object)
}
