//! Keeps asking whether the database is there, and leads the pool to the host that is its primary.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sqlx::{Executor, PgConnection, PgPool, Row};
use tokio::sync::watch;

use super::ConnectError;
use super::hosts::{Hosts, Primary, Timeline, Unfit};

const INTERVAL: Duration = Duration::from_millis(250);
pub(super) const TIMEOUT: Duration = Duration::from_millis(1_500);
/// While the primary answers, this is how often the other hosts are asked whether one has been promoted.
const ROUNDS_BETWEEN_SEARCHES: u64 = 20;

/// Postgres does not end such a wait when its client goes, so each further write would cost it a connection.
const WAITS_FOR_STANDBY: &str = "
    SELECT CASE WHEN current_setting('synchronous_standby_names') = '' THEN false ELSE EXISTS (
        SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND application_name = 'fieldwarden'
            AND datname = current_database() AND query_start < now() - interval '2 seconds') END";

pub(super) struct Probe {
    pub hosts: Hosts,
    /// The host that the pool connects to.
    pub place: usize,
    pub timeline: Option<Timeline>,
    pub pool: PgPool,
    pub up: watch::Sender<bool>,
    pub waits_for_standby: Arc<AtomicBool>,
    /// A connection from before this may lead to a former primary.
    pub found_at: watch::Sender<Instant>,
}

impl Probe {
    /// Asks on a connection of its own, so that a busy pool does not look like an outage.
    pub async fn keep_checking(mut self) {
        let (mut connection, mut round) = (None, 0_u64);
        while !self.up.is_closed() {
            round += 1;
            let successor = if round.is_multiple_of(ROUNDS_BETWEEN_SEARCHES) { self.successor().await } else { None };
            let answer = match successor {
                Some(successor) => Ok(self.follow(successor).await),
                None => self.ask(connection.take()).await,
            };
            if self.up.send_if_modified(|is_up| std::mem::replace(is_up, answer.is_ok()) != answer.is_ok()) {
                match &answer {
                    Ok(_) => tracing::info!("the database answers again"),
                    Err(error) => tracing::warn!(%error, "the database is unavailable"),
                }
            }
            connection = answer.ok();
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn ask(&mut self, open: Option<PgConnection>) -> Result<PgConnection, ConnectError> {
        let started = Instant::now();
        if let Some(mut open) = open {
            match tokio::time::timeout(TIMEOUT, self.check(&mut open)).await {
                Ok(Ok(())) => return Ok(open),
                // One dead connection says little, so a new one is tried at once.
                Ok(Err(_)) => {}
                Err(_) => return Err(ConnectError::Unreachable(Unfit::Slow.to_string())),
            }
        }
        let primary = self.hosts.find_primary(TIMEOUT.saturating_sub(started.elapsed()), self.timeline).await?;
        Ok(self.follow(primary).await)
    }

    async fn check(&self, connection: &mut PgConnection) -> Result<(), Unfit> {
        self.hosts.check(connection).await?;
        let waits = connection.fetch_one(WAITS_FOR_STANDBY).await.and_then(|row| row.try_get(0)).unwrap_or(false);
        self.waits_for_standby.store(waits, Ordering::Relaxed);
        Ok(())
    }

    /// Otherwise a replica that started before a promotion, and one that started after it, would use two databases.
    async fn successor(&self) -> Option<Primary> {
        let own = self.timeline?;
        let found = self.hosts.find_primary(INTERVAL * 2, Some(own)).await.ok()?;
        found.timeline.is_some_and(|other| own.is_before(other)).then_some(found)
    }

    async fn follow(&mut self, Primary { place, connection, timeline }: Primary) -> PgConnection {
        if place != self.place {
            tracing::warn!("the database's primary is now {}", self.hosts.name(place));
            // This ends the statements, and the attempts to connect, that are under way on the former one.
            self.up.send_replace(false);
            tokio::time::sleep(INTERVAL).await;
            self.pool.set_connect_options(self.hosts.options[place].clone());
            self.found_at.send_replace(Instant::now());
        }
        (self.place, self.timeline) = (place, timeline);
        connection
    }
}
