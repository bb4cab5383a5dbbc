//! Keeps the gauges current. Those of the whole database come from one replica, which has a lease.

use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::watch;
use uuid::Uuid;

use super::{Broker, BrokerError};
use crate::engine::ResourceKey;
use crate::store::Condition;
use crate::telemetry::{self, Cache, Census, NamedFight, Readings};

const INTERVAL: Duration = Duration::from_secs(5);
/// Limit (metrics): Series of `fieldwarden_fight_active`: {}. One more has `(other)` in every label.
const MOST_NAMED_FIGHTS: usize = 500;
/// Limit (metrics): Series of `fieldwarden_fight_active` for one resource: {}.
const MOST_NAMED_OF_ONE_RESOURCE: usize = 10;
const LEASE: Duration = Duration::from_secs(15);

impl Broker {
    /// Runs until `stop` is ready, and then leaves the lease to another replica.
    pub async fn keep_gauges(self, stop: impl Future<Output = ()>) {
        if telemetry::metrics().is_none() {
            return;
        }
        let (replica, (latest, reported)) =
            (Uuid::new_v4(), watch::channel((Instant::now(), Arc::<Census>::default())));
        let broker = self.clone();
        telemetry::observe(move || {
            let (leased_at, census) = reported.borrow().clone();
            broker.readings(if leased_at.elapsed() < LEASE { census } else { Arc::default() })
        });
        let refresh = async {
            loop {
                let started = Instant::now();
                latest.send_replace((started, Arc::new(self.leased_census(replica).await.unwrap_or_default())));
                tokio::time::sleep(INTERVAL).await;
            }
        };
        tokio::select! { () = refresh => {}, () = stop => {} }
        latest.send_replace((Instant::now(), Arc::default()));
        // If this fails, the lease runs out by itself.
        let _ = self.0.store.lease_reporting(replica, Duration::ZERO).await;
    }

    /// With nothing to report no lease is taken, so a quiet database stays unwritten.
    async fn leased_census(&self, replica: Uuid) -> Result<Census, BrokerError> {
        let (mut census, agents) = (self.0.store.census().await?, self.agents().await?);
        let is_empty = census.counts.is_empty() && census.pauses == 0 && agents.is_empty();
        if is_empty || !self.0.store.lease_reporting(replica, LEASE).await? {
            return Ok(Census::default());
        }
        census.agents = agents.into_iter().map(|agent| (agent.scope, agent.quiet)).collect();
        if census.counts.iter().any(|count| count.condition == "fighting") {
            census.fights = self.named_fights().await?;
        }
        Ok(census)
    }

    /// Those beyond the limits are one more, with no names.
    async fn named_fights(&self) -> Result<Vec<NamedFight>, BrokerError> {
        let fighting = Some((Condition::Fighting, TimeDelta::zero()));
        let page = self.list(Default::default(), fighting, None, MOST_NAMED_FIGHTS).await?;
        let keys = Vec::from_iter(page.resources.into_iter().map(|listed| listed.key));
        let read = |key: ResourceKey| async move { self.fights_going_on(&key).await.map(|fights| (key, fights)) };
        let found: Vec<_> = futures_util::stream::iter(keys).map(read).buffered(16).try_collect().await?;
        // Each resource gets one before any gets a second.
        let mut ranked = Vec::new();
        for (key, fights) in &found {
            ranked.extend(
                fights.iter().take(MOST_NAMED_OF_ONE_RESOURCE).enumerate().map(|(rank, fight)| (rank, key, fight)),
            );
        }
        ranked.sort_by_key(|(rank, ..)| *rank);
        let has_more = page.next.is_some() || ranked.len() > MOST_NAMED_FIGHTS;
        let named = ranked.into_iter().take(MOST_NAMED_FIGHTS).map(|(_, key, fight)| NamedFight::of(key, fight));
        Ok(named.chain(has_more.then(NamedFight::overflow)).collect())
    }

    fn readings(&self, census: Arc<Census>) -> Readings {
        let ((idle_connections, used_connections), caches) = (self.0.store.connections(), &self.0.caches);
        let is_database_up = *self.0.store.availability().borrow();
        let cache_bytes = [(Cache::Answers, caches.answers.weight()), (Cache::States, caches.states.weight())];
        Readings { is_database_up, idle_connections, used_connections, cache_bytes, census }
    }
}
