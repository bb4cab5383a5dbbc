//! The history has each stored write once, with its writer and its user, however late the observer is.

use std::collections::VecDeque;

use chrono::TimeDelta;
use fieldwarden_core::document::merged;
use fieldwarden_core::document::{Text, Value};
use fieldwarden_core::engine::{Confirmation, EventKind, Observation, Proposal, ResourceKey, Review, WriteResult};
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::{Broker, MemoryBroker};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::generate::pick;
use super::world::{Checked, STEPS_PER_HISTORY};

const FIELDS: [&str; 3] = ["a", "b", "c"];

/// Its writer and user, the field or nothing for the resource, and the value afterwards.
type Change = (Text, Text, String, Option<Value>);

#[derive(Default)]
struct Target {
    /// Each version, the latest last.
    documents: Vec<Option<Value>>,
    uid: Text,
    unobserved: VecDeque<Observation>,
    changes: Vec<Change>,
    is_opaque: bool,
}

impl Target {
    fn live(&self) -> Option<Value> {
        self.documents.last().cloned().flatten()
    }

    fn version(&self) -> i64 {
        self.documents.len() as i64
    }

    fn store(&mut self, writer: &str, user: &str, mut after: Option<Value>) {
        let (before, before_version) = (self.live(), self.version());
        let version = if self.is_opaque { format!("v{before_version}").into() } else { Value::Int(before_version + 1) };
        after.iter_mut().for_each(|after| after.set(&"etag".parse().unwrap(), version.clone()).unwrap());
        let mut note = |path: &str, value| self.changes.push((writer.into(), user.into(), path.to_owned(), value));
        match (&before, &after) {
            (Some(before), Some(after)) => {
                let changed = FIELDS.iter().filter(|name| before.get(name) != after.get(name));
                changed.for_each(|name| note(name, after.get(name).cloned()));
            }
            _ => note("", after.as_ref().map(|_| Value::empty_object())),
        }
        if before.is_none() {
            self.uid = format!("uid{before_version}").into();
        }
        self.documents.push(after.clone());
        self.unobserved.push_back(Observation {
            uid: self.uid.clone(),
            version: self.version(),
            before_version: if before.is_some() { before_version } else { 0 },
            before,
            after,
            writer: writer.into(),
            ..Observation::default()
        });
    }
}

pub fn play(seed: u64) -> Checked {
    let (random, key) = (&mut StdRng::seed_from_u64(seed), ResourceKey::default());
    let mut target = Target { is_opaque: random.random_bool(0.2), ..Target::default() };
    let mut broker = MemoryBroker::default();
    broker.is_watched = true;
    broker.policy = Policy::load("{kind: k, versionField: etag, rules: [{path: b, mode: onChange}]}").0.map(Into::into);
    let (mut wishes, mut log) = (Value::object([("a", Value::Int(0))]), Vec::new());
    target.store("maker", "", Some(wishes.clone()));

    for step in 0..STEPS_PER_HISTORY {
        broker.now += TimeDelta::seconds(1);
        let change = Value::object([(
            pick(random, &FIELDS),
            pick(random, &[Some(0), Some(1), Some(2), None]).map_or(Value::Null, Value::Int),
        )]);
        match (random.random_range(0..20), target.live()) {
            (0, Some(_)) => target.store("cleaner", "", None),
            (0..8, None) => target.store("maker", "", Some(merged(Some(&Value::empty_object()), &change))),
            (0..8, before) => {
                let (writer, user, after) =
                    (pick(random, &["kubectl", "helm"]), format!("user{step}"), merged(before.as_ref(), &change));
                let (uid, version, after) = (target.uid.clone(), target.version(), Some(after));
                let review = Review {
                    uid,
                    version,
                    before,
                    after,
                    writer: writer.into(),
                    user: user.as_str().into(),
                    ..Review::default()
                };
                broker.admit(&key, &review).unwrap();
                // The target rejects some. Another writer then makes the same change, and has not been reviewed.
                match random.random_range(0..10) {
                    0 => target.store("stranger", "", review.after),
                    _ if review.after != review.before => target.store(writer, &user, review.after),
                    _ => {}
                }
            }
            (8..14, Some(_)) => {
                wishes = merged(Some(&wishes), &change);
                let lag = pick(random, &[0, 0, 1, 2]);
                let of_this_uid = target.documents.iter().rev().map_while(Clone::clone).take(1 + lag);
                let (live, uid) = (of_this_uid.last(), target.uid.clone());
                let proposal =
                    Proposal { manager: "op".into(), desired: wishes.clone(), live, uid, ..Proposal::default() };
                let decision = broker.propose(&key, &proposal).unwrap();
                log.push(format!("op reads {:?}: {}", proposal.live.as_ref().map(Value::to_string), decision.summary));
                let Some(patch) = decision.patch else { continue };
                let result = if proposal.live == target.live() { WriteResult::Applied } else { WriteResult::Failed };
                if result == WriteResult::Applied {
                    target.store("op", "", Some(merged(target.live().as_ref(), &patch)));
                }
                let live = target.live().filter(|_| result == WriteResult::Applied);
                let confirmation =
                    Confirmation { manager: "op".into(), decision_id: decision.id, result, live, error: String::new() };
                // The observer may be the first to tell of it. Until a patch has failed, the same change by another passes for it.
                let is_alike = |write: &Observation| {
                    let has_value = |name: &&str| {
                        patch.get(name).is_some_and(|own| {
                            write.after.as_ref().is_some_and(|after| after.get(name).unwrap_or(&Value::Null) == own)
                        })
                    };
                    write.writer != "op" && FIELDS.iter().any(has_value)
                };
                while random.random_bool(0.5)
                    && !target.unobserved.front().is_some_and(is_alike)
                    && observe(&mut broker, &mut target, &mut log)
                {}
                broker.confirm(&key, &confirmation).unwrap();
            }
            _ => drop(observe(&mut broker, &mut target, &mut log)),
        }
        log.push(format!("   version {} is {}", target.version(), target.live().unwrap_or_default()));
    }
    while observe(&mut broker, &mut target, &mut log) {}

    let mut recorded = recorded(&broker);
    let missing = target
        .changes
        .iter()
        .filter(|real| recorded.iter().position(|own| own == *real).map(|at| recorded.remove(at)).is_none());
    let missing = Vec::from_iter(missing.cloned());
    // Without numbers, a manager's write cannot always be told from a later one with the same value.
    let is_exact = missing.is_empty() && recorded.is_empty();
    let has_all_values =
        missing.iter().all(|real| self::recorded(&broker).iter().any(|own| (&own.2, &own.3) == (&real.2, &real.3)));
    match is_exact || (target.is_opaque && has_all_values) {
        true => Ok(()),
        false => Err(format!("seed {seed}: it lacks {missing:?}, and invents {recorded:?}\n{}", log.join("\n"))),
    }
}

fn observe(broker: &mut MemoryBroker, target: &mut Target, log: &mut Vec<String>) -> bool {
    let Some(observation) = target.unobserved.pop_front() else { return false };
    let paths = broker.observe(&ResourceKey::default(), &observation).unwrap();
    log.push(format!(
        "observed version {} by {}: {:?}",
        observation.version,
        observation.writer,
        Vec::from_iter(paths.iter().map(ToString::to_string))
    ));
    true
}

fn recorded(broker: &MemoryBroker) -> Vec<Change> {
    let is_write = |event: &&fieldwarden_core::engine::Event| {
        matches!(event.kind, EventKind::OutsideChange | EventKind::Landed) || event.summary.starts_with("APPLIED")
    };
    let mut recorded = Vec::new();
    for event in broker.history.iter().filter(is_write) {
        // A creation stands for its fields.
        let count =
            if event.changes.first().is_some_and(|first| first.path.to_string().is_empty()) { 1 } else { usize::MAX };
        for change in event.changes.iter().take(count) {
            recorded.push((event.manager.clone(), event.user.clone(), change.path.to_string(), change.after.clone()));
        }
    }
    recorded
}
