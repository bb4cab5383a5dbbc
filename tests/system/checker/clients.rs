//! Controllers and operators that act at random, and write down all that they see.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fieldwarden::client::error_reason;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tonic::{Code, Status};
use uuid::Uuid;

use super::faults::{BROKERS, Remotes};
use super::operation::{Answer, Operation, key};
use crate::support::eventually;

pub const RESOURCES: usize = 4;
const MANAGERS: [&str; 3] = ["first", "second", "third"];
const FIELDS: [&str; 3] = ["a", "b", "c"];
const RULES: [&str; 4] = [
    "",
    "{path: a, mode: onChange, restrain: third}",
    "{path: b, owner: second}",
    "{path: c, precedence: [third, first]}",
];

#[derive(Debug)]
pub struct Call {
    pub id: u128,
    pub resource: usize,
    pub operation: Operation,
    pub began: Instant,
    pub ending: Ending,
}

#[derive(Debug)]
pub enum Ending {
    Answered(Instant, Answer),
    /// It may take effect at any time after it began, or never.
    Unknown,
    /// Its error says that it took no effect.
    NotStored,
}

impl Ending {
    fn of(result: Result<Answer, Status>) -> Self {
        let answer = match result {
            Ok(answer) => answer,
            Err(status) if error_reason(&status).as_deref() == Some("DATABASE_FULL") => return Self::NotStored,
            Err(status) if status.details().is_empty() => return Self::Unknown,
            Err(status) if matches!(status.code(), Code::Unavailable | Code::DeadlineExceeded) => return Self::Unknown,
            // No operation has any other error, so the engine will not agree with this.
            Err(status) => Answer { text: status.to_string(), ..Answer::default() },
        };
        Self::Answered(Instant::now(), answer)
    }
}

impl Call {
    pub fn answer(&self) -> Option<&Answer> {
        if let Ending::Answered(_, answer) = &self.ending { Some(answer) } else { None }
    }
}

pub struct Clients {
    remotes: Remotes,
    /// What the target has of each resource, and then what each manager wants of it.
    documents: Mutex<[[Value; 4]; RESOURCES]>,
    /// The latest write to each resource, as a watcher would tell of it.
    watched: Mutex<[Option<Operation>; RESOURCES]>,
    last_id: AtomicU64,
    pub calls: Mutex<Vec<Call>>,
    pub answers: AtomicUsize,
    pub is_done: AtomicBool,
}

/// No two texts are the same, so each is a new revision.
fn policy(resource: usize, rule: &str, mark: u64) -> Operation {
    Operation::ApplyPolicy(format!(
        "{{kind: kind{resource}, inFlightFor: 24h, fight: {{after: 2, within: 24h}}, rules: [{rule}]}} # {mark}"
    ))
}

impl Clients {
    /// Every broker gets to know every resource.
    pub async fn start(remotes: Remotes) -> Self {
        // With more fields a state is stored in layers. Half the resources have them.
        let documents = Mutex::new(std::array::from_fn(|resource| {
            let quiet = Value::from_iter((0..resource % 2 * 30).map(|number| (format!("n{number}"), 0)));
            [json!({"quiet": quiet}), json!({"a": 0, "quiet": quiet}), json!({"b": 0}), json!({"c": 0})]
        }));
        let (watched, last_id, calls, answers, is_done) = Default::default();
        let clients = Self { remotes, documents, watched, last_id, calls, answers, is_done };
        for resource in 0..RESOURCES {
            clients.call(0, resource, policy(resource, "", 0)).await;
            for broker in 0..BROKERS {
                clients.call(broker, resource, clients.proposal(resource, 0, false)).await;
            }
        }
        clients
    }

    pub async fn await_more_answers(&self, count: usize) {
        let wanted = self.answers.load(SeqCst) + count;
        eventually(true, async || self.answers.load(SeqCst) >= wanted).await;
    }

    pub async fn work(self: Arc<Self>, seed: u64) {
        let mut random = StdRng::seed_from_u64(seed);
        while !self.is_done.load(SeqCst) {
            let (broker, resource) = (random.random_range(0..BROKERS), random.random_range(0..RESOURCES));
            let (who, path) = (random.random_range(0..MANAGERS.len()), *FIELDS.choose(&mut random).unwrap());
            let manager = MANAGERS[who];
            // Most proposals repeat an earlier one, which is where a stale cache would show.
            let operation = match random.random_range(0..100) {
                0..2 => policy(resource, RULES.choose(&mut random).unwrap(), random.random()),
                2..5 => Operation::Hold { manager, path },
                5..12 => Operation::Lift { manager },
                roll @ 12..28 => {
                    let value = [Some(0), Some(1), None].choose(&mut random);
                    let patch = json!({ path: value });
                    match roll {
                        ..16 => self.change(resource, ["person", "script"][who % 2], &patch),
                        _ => json_patch::merge(&mut self.documents.lock().unwrap()[resource][1 + who], &patch),
                    }
                    continue;
                }
                // So some writes are told twice, some late and some never.
                28..40 => match self.watched.lock().unwrap()[resource].clone() {
                    Some(observation) => observation,
                    None => continue,
                },
                40..45 => {
                    let before = self.documents.lock().unwrap()[resource][0].clone();
                    let mut after = before.clone();
                    after[path] = json!(random.random_range(0..2));
                    Operation::Admit { before: before.to_string(), after: after.to_string(), user: manager }
                }
                roll => self.proposal(resource, who, roll == 99),
            };
            if let Some(patch) = self.call(broker, resource, operation).await {
                self.write(resource, manager, patch, &mut random).await;
            }
        }
    }

    fn proposal(&self, resource: usize, who: usize, force: bool) -> Operation {
        let documents = &self.documents.lock().unwrap()[resource];
        let mut live = documents[0].clone();
        live["status"] = json!(self.last_id.load(SeqCst) / 16);
        Operation::Propose {
            manager: MANAGERS[who],
            desired: documents[1 + who].to_string(),
            live: live.to_string(),
            force,
        }
    }

    fn change(&self, resource: usize, writer: &'static str, patch: &Value) {
        let live = &mut self.documents.lock().unwrap()[resource][0];
        let (before, version) = (live.to_string(), self.last_id.fetch_add(1, SeqCst) as i64 + 1);
        json_patch::merge(live, patch);
        self.watched.lock().unwrap()[resource] =
            Some(Operation::Observe { version, before, after: live.to_string(), writer });
    }

    /// Some writes fail, and some are never confirmed.
    async fn write(
        &self,
        resource: usize,
        manager: &'static str,
        (decision, patch): (Uuid, String),
        random: &mut StdRng,
    ) {
        let is_applied = random.random_bool(0.85);
        if is_applied {
            self.change(resource, manager, &serde_json::from_str(&patch).unwrap());
        }
        if random.random_bool(0.9) {
            self.call(random.random_range(0..BROKERS), resource, Operation::Confirm { manager, decision, is_applied })
                .await;
        }
    }

    /// Gives the patch to write, if there is one.
    async fn call(&self, broker: usize, resource: usize, operation: Operation) -> Option<(Uuid, String)> {
        let (id, remote) =
            (u128::from(self.last_id.fetch_add(1, SeqCst) + 1), self.remotes.read().unwrap()[broker].clone());
        let began = Instant::now();
        let ending = Ending::of(operation.send(&remote, &key(resource), id).await);
        let call = Call { id, resource, operation, began, ending };
        let patch = call.answer().map(|answer| answer.patch.clone());
        self.calls.lock().unwrap().push(call);
        if patch.is_some() {
            self.answers.fetch_add(1, SeqCst);
        } else {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        patch.flatten()
    }
}
