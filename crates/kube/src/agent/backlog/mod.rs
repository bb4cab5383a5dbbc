//! Holds the writes that the agent has seen until the broker has been told of them, each object's in their order.

mod catch_up;
mod queue;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use catch_up::{FirstList, Listed};
pub use queue::{Change, WatchedWrite};
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tonic::{Code, Status};

use super::roster::Roster;
use super::snapshot::{Snapshot, Unparsed};
use crate::cluster::Cluster;
use crate::object::Outdated;
use fieldwarden_client::Client;
use fieldwarden_client::{describe, is_outage};

use crate::agent::metrics::Delivery;
use fieldwarden_client::proto::{ObserveRequest, ObserveResponse, ResourceRef, observe_request};
use fieldwarden_service::telemetry::outgoing_span;
use kube::api::ObjectList;
use queue::Queue;

/// Limit (the agent and the gate): The agent's backlog with each write on its own: {:bytes}. Writes to one object are
/// merged.
const ROOMY_BYTES: usize = 32 << 20;
/// Limit (the agent and the gate): The agent's backlog in all: {:bytes}. New writes are dropped.
const MOST_BYTES: usize = 64 << 20;
const CALLS_AT_ONCE: usize = 16;
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// An object's kind and name.
pub type Key = (Arc<str>, String);

#[derive(Default)]
struct Queues {
    by_object: HashMap<Key, Queue>,
    bytes: usize,
}

pub struct Backlog {
    remote: Client,
    scope: String,
    cluster: Cluster,
    roster: Roster,
    queues: Mutex<Queues>,
    calls: Semaphore,
    catching_up: Semaphore,
    is_broker_away: AtomicBool,
    /// For each kind, the latest refusal that was logged.
    refusals: Mutex<HashMap<Arc<str>, Code>>,
}

impl Backlog {
    pub fn new(remote: Client, scope: String, cluster: Cluster, roster: Roster) -> Self {
        let (queues, is_broker_away, refusals) = Default::default();
        let (calls, catching_up) = (Semaphore::new(CALLS_AT_ONCE), Semaphore::new(1));
        Self { remote, scope, cluster, roster, queues, calls, catching_up, is_broker_away, refusals }
    }

    fn queues(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps the count of bytes right around a change to one queue.
    fn with_queue<T>(&self, key: &Key, change: impl FnOnce(&mut Queue, usize) -> T) -> T {
        let Queues { by_object, bytes } = &mut *self.queues();
        let queue = by_object.entry(key.clone()).or_insert_with(|| Queue::new(Instant::now()));
        let before = queue.bytes();
        let result = change(queue, *bytes);
        *bytes = *bytes - before + queue.bytes();
        result
    }

    pub fn add(self: &Arc<Self>, key: Key, write: WatchedWrite) {
        let needs_sender = self.with_queue(&key, |queue, bytes| {
            if bytes > MOST_BYTES {
                Delivery::Dropped.count();
                return false;
            }
            queue.add(write, Instant::now(), bytes > ROOMY_BYTES);
            !std::mem::replace(&mut queue.has_sender, true)
        });
        if needs_sender {
            tokio::spawn(Arc::clone(self).send_all(key));
        }
    }

    async fn send_all(self: Arc<Self>, key: Key) {
        let next_due = |queue: &mut Queue, _| {
            queue.has_sender = queue.first().is_some();
            queue.first().map(|(due, _)| *due)
        };
        while let Some(due) = self.with_queue(&key, next_due) {
            tokio::time::sleep_until(due).await;
            let _turn = self.calls.acquire().await;
            let first = self.with_queue(&key, |queue, _| {
                queue.is_sending = queue.first().is_some();
                queue.first().cloned()
            });
            if let Some((_, write)) = first {
                self.send(&key, write).await;
                self.with_queue(&key, |queue, _| queue.finish_first());
            }
        }
    }

    async fn send(&self, (kind, name): &Key, WatchedWrite { uid, version, before_version, change }: WatchedWrite) {
        let resource = Some(ResourceRef { kind: kind.to_string(), name: name.clone(), scope: self.scope.clone() });
        let mut message = ObserveRequest {
            resource,
            uid,
            version,
            before_version,
            ask_if_older: true,
            kubernetes: true,
            result: Some(observe_request::Result::Deleted(true)),
            ..Default::default()
        };
        if let Some(Change { before, listed_at, after, writer, keeps_managed_fields }) = change {
            // This write would overtake the catching up.
            if let Some((snapshot, version)) = before.clone().zip(listed_at) {
                let listed = Listed { uid: message.uid.clone(), version, snapshot };
                self.tell_as_found(kind, name, listed.observation(keeps_managed_fields)).await;
            }
            let text = |snapshot: Snapshot| snapshot.for_policy(keeps_managed_fields);
            message.created = before.is_none();
            message.before_json = before.map(text).unwrap_or_default();
            message.result = Some(observe_request::Result::AfterJson(text(after)));
            message.writer = writer;
        }
        let mut answer = self.observe(&message).await;
        if let Some(known) = answer.as_ref().ok().map(|answer| answer.known_version).filter(|known| *known != 0) {
            let live = self.read(kind, name).await.and_then(|found| found.items.first()?.parse().ok());
            let outdated = Outdated::of(&message.uid, known).zip(live);
            message.went_back = outdated.is_some_and(|(outdated, live)| outdated.is_repeated_by(&live));
            message.ask_if_older = false;
            answer = self.observe(&message).await;
        }
        let Err(status) = answer else { return Delivery::Sent.count() };
        Delivery::Skipped.count();
        if self.refusals.lock().unwrap_or_else(PoisonError::into_inner).insert(Arc::clone(kind), status.code())
            != Some(status.code())
        {
            tracing::warn!("skipping a write to {kind} {}: {}", name.escape_debug(), describe(&status));
        }
    }

    async fn observe(&self, message: &ObserveRequest) -> Result<ObserveResponse, Status> {
        self.patiently(|| async {
            let mut request = tonic::Request::new(message.clone());
            request.set_timeout(CALL_TIMEOUT);
            outgoing_span("fieldwarden.v1.BrokerService/Observe", self.remote.broker().observe(request)).await
        })
        .await
    }

    /// Calls until the broker answers.
    async fn patiently<T, Call>(&self, call: impl Fn() -> Call) -> Result<T, Status>
    where
        Call: Future<Output = Result<tonic::Response<T>, Status>>,
    {
        let answer = loop {
            match call().await {
                Err(status) if is_worth_waiting(&status) => {
                    if !self.is_broker_away.swap(true, Ordering::Relaxed) {
                        tracing::warn!("keeping writes until the broker takes them: {}", describe(&status));
                    }
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
                answer => break answer,
            }
        };
        if self.is_broker_away.swap(false, Ordering::Relaxed) {
            tracing::info!("the broker answers again");
        }
        answer.map(tonic::Response::into_inner)
    }

    async fn read(&self, kind: &str, name: &str) -> Option<ObjectList<Unparsed>> {
        let resource = self.roster.setup_of(kind)?.resource;
        tokio::time::timeout(CALL_TIMEOUT, super::watch::read(&self.cluster, &resource, name)).await.ok()?
    }

    /// How many writes wait, and how long the oldest has been due.
    pub fn readings(&self) -> (u64, Duration) {
        let queues = self.queues();
        let oldest = queues.by_object.values().filter_map(|queue| Some(queue.first()?.0)).min();
        (
            queues.by_object.values().map(|queue| queue.len() as u64).sum(),
            oldest.map(|due| due.elapsed()).unwrap_or_default(),
        )
    }

    pub fn forget_the_quiet(&self) {
        self.queues().by_object.retain(|_, queue| queue.has_sender || !queue.is_at_rest(Instant::now()));
    }

    /// Waits until no write is due.
    pub async fn drain(&self) {
        while !self.readings().1.is_zero() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

/// Whether the trouble is with the broker or the credentials, and not with this one object.
fn is_worth_waiting(status: &Status) -> bool {
    is_outage(status) || matches!(status.code(), Code::Unauthenticated | Code::DeadlineExceeded)
}
