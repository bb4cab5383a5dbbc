//! Random policies and documents over one small schema, so that managers often meet.

use std::sync::Arc;

use fieldwarden_core::document::{Object, Value, json};
use fieldwarden_core::policy::Policy;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

/// The ways in which each part of the schema can be divided into fields.
const LAYOUTS: &[&[&str]] = &[
    &["", "obj: {atomic: true}", "obj: {whole: true}"],
    &[
        "",
        "items: {keys: [k]}",
        "items: {keys: [k]}",
        "items: {keys: [k, v]}",
        "items: {keys: [k], ordered: true}",
        "items: {list: positional}",
    ],
    &["", "tags: {list: set}", "tags: {list: set, ordered: true}", "tags: {list: positional}"],
];
const TRAITS: &[&[&str]] = &[
    &["", "probe: {oneOf: [exec, tcp]}"],
    &["", "a: {missingMeans: 0}"],
    &["", "secret: {sensitive: true}", "secret: {writeOnly: true}"],
];
const EXPRESSIONS: &[&[&str]] = &[
    &[
        "",
        "size: {range: {min: next.?min, max: next.?max}}",
        "size: {range: {min: next.?min, max: next.?max, requested: clamp}}",
        "size: {range: {max: next.?max, live: reject, when: has(next.a)}}",
    ],
    &["", "b: {follows: next.?size}"],
    &["", "class: {pending: live.?queued}"],
];
const RULE_PATHS: &[&str] = &["a", "b", "size", "max", "obj", "items", "tags", "probe", "class", "secret"];
const INNER_RULE_PATHS: &[&str] = &["obj.x", "items[*].w", "probe.exec"];
const MODES: &[&str] = &[
    "mode: initial",
    "mode: onChange",
    "mode: onChange, onDrop: remove",
    "mode: atLeast",
    "mode: atMost",
    "mode: never",
    "mode: immutable",
    "mode: absent",
    "onDrop: keep",
    "onDrop: restore",
    "owner: m0",
    "owner: m1, others: onChange",
    "precedence: [m0, m1]",
];
const CONDITIONS: &[&str] =
    &["", "", "", ", when: 'next.?a.orValue(0) > 1'", ", when: 'next.min > 0'", ", when: manager == 'm2'"];

pub const MANAGERS: [&str; 3] = ["m0", "m1", "m2"];
pub const HOLDS: &[&str] =
    &["**", "a", "size", "obj", "obj.x", "items", "items[k=1]", "items[*].w", "tags", "probe.tcp"];

/// What a policy may have.
#[derive(Clone, Copy, PartialEq)]
pub enum Variety {
    Everything,
    /// Every field is plain `enforce`.
    OnlyClaims,
    /// Rules are on top-level members only, so they mean the same under every layout.
    AnyLayout,
}

#[derive(Clone)]
pub struct Recipe {
    layout: Vec<&'static str>,
    rest: String,
    traits: Vec<&'static str>,
}

fn one_of_each(random: &mut StdRng, choices: &[&[&'static str]]) -> Vec<&'static str> {
    choices.iter().map(|choices| *choices.choose(random).unwrap()).filter(|choice| !choice.is_empty()).collect()
}

impl Recipe {
    pub fn random(random: &mut StdRng, variety: Variety) -> Self {
        let mut traits = one_of_each(random, TRAITS);
        if variety == Variety::Everything {
            traits.extend(one_of_each(random, EXPRESSIONS));
        }
        let paths =
            if variety == Variety::Everything { [RULE_PATHS, INNER_RULE_PATHS].concat() } else { RULE_PATHS.to_vec() };
        let modes = if variety == Variety::OnlyClaims { &["precedence: [m0, m1]", "precedence: [m2]"] } else { MODES };
        let conditions = if variety == Variety::Everything { CONDITIONS } else { &[""] };
        let rule = |random: &mut StdRng| {
            let (path, mode) = (paths.choose(random).unwrap(), modes.choose(random).unwrap());
            let mode = if *path == "secret" && mode.contains("restore") { "mode: onChange" } else { mode };
            format!("{{path: '{path}', {mode}{}}}", conditions.choose(random).unwrap())
        };
        let rules: Vec<_> = (0..random.random_range(0..5)).map(|_| rule(random)).collect();
        let timing =
            ["", "readLag: 30s", "fight: {after: 1, then: backoff}", "versionField: etag"].choose(random).unwrap();
        Self { layout: one_of_each(random, LAYOUTS), traits, rest: format!("{timing}\nrules: [{}]", rules.join(", ")) }
    }

    pub fn with_another_layout(&self, random: &mut StdRng) -> Self {
        Self { layout: one_of_each(random, LAYOUTS), ..self.clone() }
    }

    pub fn text(&self) -> String {
        format!("kind: example\nfields: {{{}}}\n{}", [&self.layout[..], &self.traits].concat().join(", "), self.rest)
    }

    pub fn policy(&self) -> Arc<Policy> {
        let (policy, findings) = Policy::load(&self.text());
        Arc::new(policy.unwrap_or_else(|| panic!("{}\n{findings:?}", self.text())))
    }
}

fn number(random: &mut StdRng) -> Value {
    Value::Int(random.random_range(0..4))
}

fn some_members(random: &mut StdRng, names: &[&str]) -> Vec<(String, Value)> {
    let mut member = |name: &str| random.random_bool(0.6).then(|| (name.to_owned(), number(random)));
    names.iter().filter_map(|name| member(name)).collect()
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
        "probe" => Value::object([(*["exec", "tcp"].choose(random).unwrap(), number(random))]),
        "items" => Value::list(
            some_keys(random)
                .into_iter()
                .map(|key| Value::object([vec![("k".to_owned(), key)], some_members(random, &["v", "w"])].concat())),
        ),
        "tags" => Value::list(some_keys(random)),
        "secret" => format!("hunter{}", number(random)).into(),
        "min" => Value::Int(random.random_range(0..3)),
        "max" => Value::Int(random.random_range(1..5)),
        _ => number(random),
    }
}

/// `document` with a few members set, changed inside or removed.
pub fn vary(random: &mut StdRng, document: &Value, changes: usize) -> Value {
    const NAMES: &[&str] =
        &["a", "b", "size", "min", "max", "obj", "obj", "items", "items", "items", "tags", "probe", "class", "secret"];
    let mut object: Object = document.as_object().cloned().unwrap_or_default();
    for _ in 0..changes {
        let name = *NAMES.choose(random).unwrap();
        match (object.get(name).cloned(), random.random_range(0..4)) {
            (Some(_), 0) => drop(object.remove(name)),
            (Some(mut items @ Value::List(_)), 1 | 2) if name == "items" && !items.is_empty_container() => {
                let at = random.random_range(0..items.as_list().unwrap().len());
                match random.random_bool(0.3) {
                    true => items.unset(&format!("[{at}]").parse().unwrap()),
                    false => items
                        .set(&format!("[{at}].{}", ["v", "w"].choose(random).unwrap()).parse().unwrap(), number(random))
                        .unwrap(),
                }
                object.insert(name.into(), items);
            }
            _ => object.insert(name.into(), member(random, name)),
        }
    }
    Value::Object(object)
}

pub fn empty() -> Value {
    json::parse_document("{}").unwrap()
}
