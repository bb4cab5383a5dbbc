//! Keeps asking whether the database is there, and leads the pool to the host that is its primary.

use std::time::{Duration, Instant};

use sqlx::{PgConnection, PgPool};
use tokio::sync::watch;

use super::ConnectError;
use super::hosts::{Hosts, Primary, Unfit};

const INTERVAL: Duration = Duration::from_millis(250);
pub(super) const TIMEOUT: Duration = Duration::from_millis(1_500);

pub(super) struct Probe {
    pub hosts: Hosts,
    /// The host that the pool connects to.
    pub place: usize,
    pub pool: PgPool,
    pub up: watch::Sender<bool>,
    /// A connection from before this may lead to a former primary.
    pub found_at: watch::Sender<Instant>,
}

impl Probe {
    /// Asks on a connection of its own, so that a busy pool does not look like an outage.
    pub async fn keep_checking(mut self) {
        let mut connection = None;
        while !self.up.is_closed() {
            let answer = self.ask(connection.take()).await;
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
            match tokio::time::timeout(TIMEOUT, self.hosts.check(&mut open)).await {
                Ok(Ok(())) => return Ok(open),
                // One dead connection says little, so a new one is tried at once.
                Ok(Err(_)) => {}
                Err(_) => return Err(ConnectError::Unreachable(Unfit::Slow.to_string())),
            }
        }
        let Primary { place, connection } = self.hosts.find_primary(TIMEOUT.saturating_sub(started.elapsed())).await?;
        if place != self.place {
            tracing::warn!("the database's primary is now {}", self.hosts.name(place));
            // This ends the statements, and the attempts to connect, that are under way on the former one.
            self.up.send_replace(false);
            tokio::time::sleep(INTERVAL).await;
            self.pool.set_connect_options(self.hosts.options[place].clone());
            self.place = place;
            self.found_at.send_replace(Instant::now());
        }
        Ok(connection)
    }
}
