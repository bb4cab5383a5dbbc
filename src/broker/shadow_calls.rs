//! Tries calls under a candidate policy, one at a time and after they have been answered. What does not fit in the
//! queue is only counted, so a slow candidate holds up no caller.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use uuid::Uuid;

use super::load::LoadedResource;
use super::{Broker, Weight};
use crate::engine::Hold;
use crate::engine::shadow::{Call, Divergence, compare};
use crate::policy::Policy;
use crate::store::{Finding, MOST_FINDINGS, ShadowCalls};

const QUEUE_KIB: usize = 64 << 10;
const STORING_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_PATH: usize = 1 << 10;

/// A call, with all that it was decided on.
pub(super) struct ShadowCall {
    candidate: (Uuid, Arc<Policy>),
    loaded: LoadedResource,
    pauses: Vec<Hold>,
    call: Call,
    weight: Weight,
}

type Queued = (Box<ShadowCall>, OwnedSemaphorePermit);

#[derive(Default)]
struct Unstored {
    calls: ShadowCalls,
    findings: HashMap<i64, Finding>,
}

pub(super) struct ShadowQueue {
    queue: mpsc::UnboundedSender<Queued>,
    waiting: tokio::sync::Mutex<mpsc::UnboundedReceiver<Queued>>,
    room: Arc<Semaphore>,
    unstored: Mutex<HashMap<Uuid, Unstored>>,
}

impl Default for ShadowQueue {
    fn default() -> Self {
        let (queue, waiting) = mpsc::unbounded_channel();
        Self { queue, waiting: waiting.into(), room: Semaphore::new(QUEUE_KIB).into(), unstored: Mutex::default() }
    }
}

impl ShadowCall {
    /// `None` if the resource's kind has no candidate.
    pub fn of(loaded: &LoadedResource, pauses: &[Hold], call: Call) -> Option<Box<Self>> {
        let candidate = loaded.catalog.shadows.get(&loaded.key.kind)?.clone();
        Some(Box::new(Self {
            candidate,
            weight: loaded.weight(),
            loaded: loaded.without_share(),
            pauses: pauses.to_vec(),
            call,
        }))
    }

    fn run(&self) -> Option<Vec<Finding>> {
        let Self { loaded, call, .. } = self;
        let (exceptions, candidate) = (&loaded.catalog.exceptions, &*self.candidate.1);
        let joined =
            exceptions.has_any_for(&loaded.key).then(|| exceptions.join(candidate, &loaded.key)).transpose().ok()?;
        let policies = [loaded.policy().ok()?, joined.as_ref().unwrap_or(candidate)];
        let environment = loaded.environment(&self.pauses).ok()?;
        let finding = |Divergence { path, is_removal, rank, sides }| Finding {
            scope: loaded.key.scope.clone(),
            name: loaded.key.name.clone(),
            manager: call.writer().into(),
            path: path.to_string().chars().take(LONGEST_PATH).collect(),
            is_removal,
            rank,
            sides: sides.map(|side| {
                let value = side.value.map(|value| value.to_string()).unwrap_or_default();
                (side.outcome, side.reason.map(|reason| reason.name().into()), value)
            }),
            at: loaded.snapshot.now,
        };
        Some(compare(loaded.state().ok()?, policies, call, environment).into_iter().map(finding).collect())
    }
}

impl ShadowQueue {
    fn unstored(&self) -> MutexGuard<'_, HashMap<Uuid, Unstored>> {
        self.unstored.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn submit(&self, call: Option<Box<ShadowCall>>) {
        let Some(call) = call else { return };
        match Arc::clone(&self.room).try_acquire_many_owned(call.weight.kib().clamp(16, QUEUE_KIB) as u32) {
            Ok(room) => drop(self.queue.send((call, room))),
            Err(_) => self.note(call.candidate.0, None),
        }
    }

    /// `None` for a call that was not compared.
    fn note(&self, candidate: Uuid, found: Option<Vec<Finding>>) {
        let mut unstored = self.unstored();
        let Unstored { calls, findings } = unstored.entry(candidate).or_default();
        let Some(found) = found else { return calls.skipped += 1 };
        calls.compared += 1;
        calls.differing += i64::from(!found.is_empty());
        for finding in found {
            if findings.len() < MOST_FINDINGS * (1 + usize::from(finding.rank.is_grave())) {
                findings.insert(finding.place(), finding);
            }
        }
    }
}

impl Broker {
    /// Never returns.
    pub async fn keep_trying_candidates(self) {
        let shadow_calls = &self.0.shadow_calls;
        let trying = async {
            let mut waiting = shadow_calls.waiting.lock().await;
            while let Some((call, _room)) = waiting.recv().await {
                let (candidate, share) = (call.candidate.0, self.share(call.weight).await);
                let found = tokio::task::spawn_blocking(move || (call.run(), share).0).await;
                shadow_calls.note(candidate, found.ok().flatten());
            }
        };
        let storing = async {
            loop {
                tokio::time::sleep(STORING_INTERVAL).await;
                let unstored = std::mem::take(&mut *shadow_calls.unstored());
                for (id, Unstored { calls, findings }) in unstored {
                    if let Err(error) =
                        self.0.store.add_findings(id, calls, &Vec::from_iter(findings.into_values())).await
                    {
                        tracing::debug!(%error, "could not store what was found of a candidate");
                        shadow_calls.unstored().entry(id).or_default().calls.skipped += calls.compared + calls.skipped;
                    }
                }
            }
        };
        tokio::select! { () = trying => {}, () = storing => {} }
    }
}
