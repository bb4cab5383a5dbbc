//! A restrained writer and a manager with the same wishes leave the same target.
//!
//! Both play one history on targets of their own. The writer uses server-side apply: it sends live with its wishes put
//! in, and without what it has stopped declaring.

use chrono::TimeDelta;
use fieldwarden_core::document::merged;
use fieldwarden_core::document::{Path, Value};
use fieldwarden_core::engine::{Admission, Confirmation, Observation, Proposal, ResourceKey, Review, WriteResult};
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::{Broker, MemoryBroker};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::admitting::Gate;
use super::generate::pick;
use super::world::{Checked, STEPS_PER_HISTORY};

const NAME: &str = "git";
const FIELDS: [&str; 5] = ["a", "obj.x", "items[k=1].w", "size", "max"];
const MODES: [&str; 6] = [
    "mode: initial",
    "mode: onChange",
    "mode: atLeast",
    "mode: atMost",
    "owner: scaler",
    "owner: scaler, others: onChange",
];

struct Side {
    broker: MemoryBroker,
    target: Value,
    version: i64,
}

impl Side {
    fn store(&mut self, writer: &str, after: Value) {
        self.version += 1;
        let (before, version) = (Some(std::mem::replace(&mut self.target, after.clone())), self.version);
        let observation =
            Observation { version, before, after: Some(after), writer: writer.into(), ..Observation::default() };
        self.broker.observe(&ResourceKey::default(), &observation).unwrap();
    }

    fn propose(&mut self, wishes: &Value) {
        let (key, live) = (ResourceKey::default(), Some(self.target.clone()));
        let proposal = Proposal { manager: NAME.into(), desired: wishes.clone(), live, ..Proposal::default() };
        let decision = self.broker.propose(&key, &proposal).unwrap();
        if let Some(patch) = decision.patch {
            self.target = merged(Some(&self.target), &patch);
            let (decision_id, result, live) = (decision.id, WriteResult::Applied, Some(self.target.clone()));
            let confirmation = Confirmation { manager: NAME.into(), decision_id, result, live, error: String::new() };
            self.broker.confirm(&key, &confirmation).unwrap();
        }
    }

    fn apply<G: Gate>(&mut self, mut after: Value, wishes: &Value) {
        let entry =
            Value::object([("manager", NAME.into()), ("operation", "Apply".into()), ("fieldsV1", listed(wishes))]);
        after.set(&path("metadata.managedFields"), Value::list([entry])).unwrap();
        let (before, after) = (Some(self.target.clone()), Some(after));
        let review = Review { before, after, writer: NAME.into(), ..Review::default() };
        let mut stored = match G::admit(&mut self.broker, &review) {
            Admission::Passes => review.after.unwrap(),
            Admission::Amended(document) => document,
            Admission::Refused => return,
        };
        stored.unset(&path("metadata"));
        self.store(NAME, stored);
    }
}

/// As Kubernetes lists the fields of `wishes`.
fn listed(wishes: &Value) -> Value {
    match (wishes.as_object(), wishes.as_list()) {
        (Some(object), _) => Value::object(object.iter().map(|(key, inner)| (format!("f:{key}"), listed(inner)))),
        (_, Some([item])) => Value::object([(r#"k:{"k":1}"#, listed(item))]),
        _ => Value::empty_object(),
    }
}

fn path(text: &str) -> Path {
    text.parse().unwrap()
}

fn number(document: &Value, name: &str) -> Option<i64> {
    document.get(name)?.to_string().parse().ok()
}

/// The target would reject any other.
fn is_valid(document: &Value) -> bool {
    number(document, "size").zip(number(document, "max")).is_none_or(|(size, max)| size <= max)
}

fn policy(rules: &str, extra: &str) -> Option<std::sync::Arc<Policy>> {
    let fields = format!("items: {{keys: [k]}}, size: {{range: {{max: next.?max}}}}, {extra}");
    let (policy, findings) =
        Policy::load(&format!("{{kind: k, attribution: managedFields, fields: {{{fields}}}, rules: [{rules}]}}"));
    Some(policy.unwrap_or_else(|| panic!("{findings:?}")).into())
}

pub fn play<G: Gate>(seed: u64) -> Checked {
    let random = &mut StdRng::seed_from_u64(seed);
    let restrained = Vec::from_iter(FIELDS[..4].iter().copied().filter(|_| random.random_bool(0.7)));
    let rule = |field: &&str| format!("{{path: '{field}', {}, restrain: {NAME}}}", pick(random, &MODES));
    let rules = Vec::from_iter(restrained.iter().map(rule)).join(", ");
    // Neither is ever the one to add or remove the object or the item.
    let start = fieldwarden_core::document::json::parse_document(r#"{"obj": {"y": 0}, "items": [{"k": 1}]}"#).unwrap();
    let (mut wishes, mut applied) = (start.clone(), start.clone());
    let mut sides = [(); 2].map(|()| Side { broker: MemoryBroker::default(), target: start.clone(), version: 0 });
    sides.iter_mut().for_each(|side| side.broker.policy = policy(&rules, ""));
    let (mut log, mut has_run) = (vec![rules.clone()], false);

    for step in 0..STEPS_PER_HISTORY {
        let (field, value) = (pick(random, &FIELDS), Value::Int(random.random_range(0..4)));
        let changed = |document: &Value, is_removal: bool| {
            let mut document = document.clone();
            if is_removal {
                document.unset(&path(field))
            } else {
                document.set(&path(field), value.clone()).unwrap()
            }
            document
        };
        sides.iter_mut().for_each(|side| side.broker.now += TimeDelta::hours(1));
        // A manager's first proposal adopts all its fields at once, and a writer each field as it first writes it.
        if !has_run {
            FIELDS.iter().for_each(|field| wishes.set(&path(field), Value::Int(2)).unwrap());
        }
        match random.random_range(0..10) {
            0..4 if has_run => {
                let (after, writer) =
                    (changed(&sides[0].target, random.random_bool(0.1)), format!("other{}", step % 7));
                if is_valid(&after) {
                    log.push(format!("{writer} stores {after}"));
                    sides.iter_mut().for_each(|side| side.store(&writer, after.clone()));
                }
                continue;
            }
            4 => {
                let extra = pick(random, &["", "token: {sensitive: true}", "tags: {list: set}"]);
                sides.iter_mut().for_each(|side| side.broker.policy = policy(&rules, extra));
            }
            5..8 if has_run && is_valid(&changed(&wishes, false)) => wishes = changed(&wishes, false),
            // What becomes of a dropped field that no rule restrains is the writer's own affair.
            8 if has_run && restrained.contains(&field) => wishes = changed(&wishes, true),
            _ => {}
        }
        let mut after = sides[1].target.clone();
        for field in FIELDS.map(path) {
            match wishes.at(&field) {
                Some(value) => after.set(&field, value.clone()).unwrap(),
                None if applied.at(&field).is_some() => after.unset(&field),
                None => {}
            }
        }
        // The gate does not repair a write that was invalid as it was sent.
        if !is_valid(&after) {
            return Ok(());
        }
        log.push(format!("{NAME} wants {wishes}"));
        sides[0].propose(&wishes);
        sides[1].apply::<G>(after, &wishes);
        (applied, has_run) = (wishes.clone(), true);
        let [by_manager, by_writer] = sides.each_ref().map(|side| &side.target);
        if by_manager != by_writer {
            return Err(format!(
                "seed {seed}: a manager leaves {by_manager}, a writer {by_writer}\n{}",
                log.join("\n")
            ));
        }
        log.push(format!("   {by_manager}"));
    }
    Ok(())
}
