//! Lets concurrent calls share a statement. A call never joins one that has already begun.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use tokio::sync::{Semaphore, mpsc, oneshot};
use uuid::Uuid;

use crate::store::{NewCommit, Purpose, ResourceId, Snapshot, Store, StoreError};
use crate::telemetry;

const MOST_CALLS_PER_BATCH: usize = 128;
/// A commit of more bytes has a statement of its own, so that small ones do not wait for it.
const MOST_BYTES_PER_SHARED_COMMIT: usize = 64 << 10;
/// A longer state is fetched by itself, once there is memory for it.
const MOST_BYTES_PER_SHARED_READ: usize = 32 << 10;
/// Batches are larger, and so cheaper, if one runs at a time. The next waits this long for it.
const PATIENCE: Duration = Duration::from_millis(5);
/// Ending a statement costs its connection, which callers with short deadlines must not make a habit.
const SHORTEST_ABANDONED: Duration = Duration::from_secs(1);
const MOST_BATCHES_AT_ONCE: usize = 4;
/// A batch starts once the other tasks have had this many turns without adding to it. More gain nothing measurable.
const QUIET_TURNS: usize = 4;

type Outcome<T> = Result<T, StoreError>;

pub struct Batcher<Request, Reply>(mpsc::UnboundedSender<(Request, oneshot::Sender<Outcome<Reply>>)>);

impl<Request: Send + 'static, Reply: Send + 'static> Batcher<Request, Reply> {
    /// `run` gives one outcome for each request. The queue is as long as the calls that are let in.
    fn start<Run>(run: impl Fn(Vec<Request>) -> Run + Send + 'static) -> Self
    where
        Run: Future<Output = Vec<Outcome<Reply>>> + Send + 'static,
    {
        let (sender, mut queue) = mpsc::unbounded_channel::<(Request, oneshot::Sender<_>)>();
        tokio::spawn(async move {
            let places = Arc::new(Semaphore::new(MOST_BATCHES_AT_ONCE));
            let (mut calls, mut was_shared) = (Vec::new(), false);
            while let Ok(place) = Arc::clone(&places).acquire_owned().await
                && queue.recv_many(&mut calls, MOST_CALLS_PER_BATCH).await > 0
            {
                // Calls that come one at a time would only be delayed.
                if was_shared {
                    gather(&mut queue, &mut calls).await;
                }
                was_shared = calls.len() > 1;
                let (requests, mut callers): (Vec<_>, Vec<_>) =
                    calls.drain(..).filter(|(_, caller)| !caller.is_closed()).unzip();
                // A panic must cost these calls, and not all that come after them.
                let mut running =
                    Box::pin(AssertUnwindSafe(run(requests)).catch_unwind().map(Result::unwrap_or_default));
                if let Ok(outcomes) = tokio::time::timeout(PATIENCE, &mut running).await {
                    answer(callers, outcomes);
                    continue;
                }
                tokio::spawn(async move {
                    let is_unwanted = async {
                        tokio::time::sleep(SHORTEST_ABANDONED).await;
                        join_all(callers.iter_mut().map(oneshot::Sender::closed)).await
                    };
                    tokio::select! {
                        outcomes = running => answer(callers, outcomes),
                        // Dropping the statement ends it.
                        _ = is_unwanted => {}
                    }
                    drop(place);
                });
            }
        });
        Self(sender)
    }

    pub async fn submit(&self, request: Request) -> Outcome<Reply> {
        let (caller, outcome) = oneshot::channel();
        // If the task has ended, the request is dropped, and so is the other end of `outcome`.
        let _ = self.0.send((request, caller));
        outcome.await.unwrap_or_else(|_| Err(StoreError::Unavailable("its statement was given up".to_owned())))
    }
}

/// Lets the calls that are being decided join, as a statement costs as much as several rows. It waits for no clock.
async fn gather<Call>(queue: &mut mpsc::UnboundedReceiver<Call>, calls: &mut Vec<Call>) {
    let mut quiet_turns = 0;
    while quiet_turns < QUIET_TURNS && calls.len() < MOST_CALLS_PER_BATCH {
        tokio::task::yield_now().await;
        let before = calls.len();
        calls.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(MOST_CALLS_PER_BATCH - before));
        quiet_turns = if calls.len() == before { quiet_turns + 1 } else { 0 };
    }
}

/// A caller that has gone needs no answer.
fn answer<Reply>(callers: Vec<oneshot::Sender<Reply>>, outcomes: Vec<Reply>) {
    callers.into_iter().zip(outcomes).for_each(|(caller, outcome)| drop(caller.send(outcome)));
}

/// Runs `all` for the requests together or, if the database refuses that, one by one, so that one
/// bad row fails one call.
async fn together_or_apart<'r, Request, Reply, Run>(
    requests: &'r [Request],
    all: impl Fn(&'r [Request]) -> Run,
) -> Vec<Outcome<Reply>>
where
    Run: Future<Output = Outcome<Vec<Reply>>>,
{
    if requests.is_empty() {
        return Vec::new();
    }
    match all(requests).await {
        Ok(replies) => replies.into_iter().map(Ok).collect(),
        Err(StoreError::Refused(_)) if requests.len() > 1 => {
            let mut outcomes = Vec::new();
            for request in requests.chunks(1) {
                outcomes.push(all(request).await.map(|mut replies| replies.swap_remove(0)));
            }
            outcomes
        }
        Err(error) => requests.iter().map(|_| Err(error.clone())).collect(),
    }
}

pub fn reads(store: Store) -> Batcher<(ResourceId, Option<Uuid>), Snapshot> {
    Batcher::start(move |wanted| {
        let store = store.clone();
        async move { together_or_apart(&wanted, |wanted| store.read(wanted, MOST_BYTES_PER_SHARED_READ)).await }
    })
}

/// The reply says whether the commit was stored, or lost a race.
pub fn writes(store: Store) -> Batcher<NewCommit, bool> {
    Batcher::start(move |commits| {
        let store = store.clone();
        async move { together_or_apart(&commits, |commits| write(&store, commits)).await }
    })
}

pub async fn commit(batcher: &Batcher<NewCommit, bool>, store: &Store, commit: NewCommit) -> Outcome<bool> {
    if commit.bytes() > MOST_BYTES_PER_SHARED_COMMIT {
        return Ok(!store.write(&[&commit]).await?.is_empty());
    }
    let _span = telemetry::database_span(Purpose::WriteResources.summary());
    batcher.submit(commit).await
}

async fn write(store: &Store, commits: &[NewCommit]) -> Outcome<Vec<bool>> {
    let mut tried: Vec<_> = commits.iter().collect();
    tried.sort_by_key(|commit| commit.id);
    // Of two commits to one resource, only one can win.
    tried.dedup_by_key(|commit| commit.id);
    let stored = store.write(&tried).await?;
    let winners: foldhash::HashSet<_> =
        tried.iter().filter(|commit| stored.contains(&commit.id)).map(|commit| commit.version).collect();
    Ok(commits.iter().map(|commit| winners.contains(&commit.version)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_batch_that_panics_fails_only_its_own_calls() {
        let batcher = Batcher::start(async |divisors: Vec<u32>| divisors.iter().map(|by| Ok(6 / by)).collect());
        assert!(batcher.submit(0).await.is_err());
        assert_eq!(batcher.submit(2).await.unwrap(), 3);
    }
}
