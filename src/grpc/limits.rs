//! How much runs at once, and how often one caller may call. What is past a limit is refused, never queued.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use governor::{DefaultKeyedRateLimiter, Quota};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::status::Refusal;
use crate::document::Text;
use crate::telemetry::Limit;

/// Each keeps a transaction open, and so a connection to the database.
/// Limit (each replica): Exports and imports at once: {}. The error is `OVERLOADED`.
const MOST_ARCHIVES: u32 = 2;
const FORGET_CALLERS_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Proposals at once, and as many other calls.
    pub calls: u32,
    /// Of one caller. All together may have a quarter more, so that one who leaves them open shuts nobody out.
    pub streams: u32,
    /// To each port.
    pub connections: u32,
    pub calls_per_second: Option<NonZeroU32>,
    pub call_timeout: Duration,
    pub connection_age: Option<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        let call_timeout = Duration::from_secs(30);
        Self {
            calls: 1_024,
            streams: 256,
            connections: fieldwarden_service::listen::MOST_CONNECTIONS,
            calls_per_second: None,
            call_timeout,
            connection_age: None,
        }
    }
}

/// Calls that share a limit. A flood of proposals thus leaves room to confirm, and to pause whoever sends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    Proposals,
    Calls,
    Streams,
    Archives,
    HealthChecks,
    HealthWatches,
}

impl Lane {
    /// Its calls go on after their response has begun.
    pub fn is_lasting(self) -> bool {
        matches!(self, Self::Streams | Self::Archives | Self::HealthWatches)
    }
}

pub(super) struct Places {
    free: Arc<Semaphore>,
    most: u32,
    what: &'static str,
    limit: Limit,
}

impl Places {
    pub fn new(most: u32, what: &'static str, limit: Limit) -> Self {
        Self { free: Arc::new(Semaphore::new(most as usize)), most, what, limit }
    }

    pub fn take(&self, count: u32) -> Result<OwnedSemaphorePermit, Refusal> {
        Arc::clone(&self.free).try_acquire_many_owned(count).map_err(|_| {
            self.limit.count_shed();
            Refusal::Overloaded(self.most, self.what)
        })
    }
}

/// What a call keeps for as long as it lasts.
pub(super) struct Place {
    _in_lane: OwnedSemaphorePermit,
    _of_caller: Option<OwnedSemaphorePermit>,
}

pub(super) struct Limiter {
    lanes: [Places; 6],
    streams_of_a_caller: u32,
    streams_by_caller: Mutex<HashMap<Text, Places>>,
    rate: Option<RateLimit>,
}

impl Limiter {
    pub fn new(limits: Limits) -> Self {
        let lanes = [
            Places::new(limits.calls, "proposals", Limit::Calls),
            Places::new(limits.calls, "calls", Limit::Calls),
            Places::new(limits.streams + limits.streams / 4, "streams", Limit::Streams),
            Places::new(MOST_ARCHIVES, "exports and imports", Limit::Streams),
            Places::new(limits.connections, "health checks", Limit::Calls),
            Places::new(limits.connections, "watches of health", Limit::Streams),
        ];
        let rate = limits.calls_per_second.map(RateLimit::start);
        Self { lanes, streams_of_a_caller: limits.streams, streams_by_caller: Mutex::default(), rate }
    }

    pub fn enter(&self, lane: Lane, caller: &Text) -> Result<Place, Refusal> {
        let _of_caller = (lane == Lane::Streams).then(|| self.stream_of(caller)).transpose()?;
        Ok(Place { _in_lane: self.lanes[lane as usize].take(1)?, _of_caller })
    }

    fn stream_of(&self, caller: &Text) -> Result<OwnedSemaphorePermit, Refusal> {
        let mut by_caller = self.streams_by_caller.lock().unwrap_or_else(PoisonError::into_inner);
        by_caller.retain(|_, places| places.free.available_permits() < places.most as usize);
        let new = || Places::new(self.streams_of_a_caller, "streams of one caller", Limit::Streams);
        by_caller.entry(caller.clone()).or_insert_with(new).take(1)
    }
}

/// The limits as they apply to one caller.
#[derive(Clone)]
pub(super) struct Allowance {
    pub limiter: Arc<Limiter>,
    /// Its name, or else its address.
    pub caller: Text,
}

impl Allowance {
    pub fn check_rate(&self) -> Result<(), Refusal> {
        self.limiter.rate.as_ref().map_or(Ok(()), |rate| rate.check(&self.caller))
    }

    /// Up to `wanted` more places among the proposals. Half of all stay free for calls that have none yet.
    pub fn spare_places(&self, wanted: usize) -> Option<OwnedSemaphorePermit> {
        let Places { free, most, .. } = &self.limiter.lanes[Lane::Proposals as usize];
        let spare = free.available_permits().saturating_sub(*most as usize / 2);
        Arc::clone(free).try_acquire_many_owned(wanted.min(spare) as u32).ok()
    }
}

/// A caller may use a second's calls at once.
struct RateLimit {
    per_second: NonZeroU32,
    callers: Arc<DefaultKeyedRateLimiter<Text>>,
}

impl RateLimit {
    fn start(per_second: NonZeroU32) -> Self {
        let callers = Arc::new(DefaultKeyedRateLimiter::keyed(Quota::per_second(per_second)));
        let remembered = Arc::downgrade(&callers);
        tokio::spawn(async move {
            while remembered.upgrade().map(|callers| callers.retain_recent()).is_some() {
                tokio::time::sleep(FORGET_CALLERS_INTERVAL).await;
            }
        });
        Self { per_second, callers }
    }

    fn check(&self, caller: &Text) -> Result<(), Refusal> {
        self.callers.check_key(caller).map_err(|_| {
            Limit::Rate.count_shed();
            Refusal::RateLimited(caller.clone(), self.per_second.get())
        })
    }
}
