//! Prunes old events in the background.

use std::time::Duration;

use chrono::TimeDelta;

use super::{Broker, BrokerError};

/// Small enough that no statement keeps the embedded database's one connection for long.
const ROWS_PER_BATCH: usize = 500;
const REST_BETWEEN_BATCHES: Duration = Duration::from_millis(20);
const LONGEST_INTERVAL: Duration = Duration::from_secs(60);

impl Broker {
    /// Prunes all that is older than `retention`, and gives the number of rows.
    pub async fn prune(&self, retention: TimeDelta) -> Result<u64, BrokerError> {
        self.0.store.forget_old_passes().await?;
        self.0.store.forget_old_plans().await?;
        let (cutoff, mut total) = (self.now().await? - retention, 0);
        loop {
            match self.0.store.prune(cutoff, ROWS_PER_BATCH).await? {
                0 => return Ok(total),
                rows => total += rows,
            }
            tokio::time::sleep(REST_BETWEEN_BATCHES).await;
        }
    }

    pub async fn keep_pruning(self, retention: TimeDelta) {
        let interval = retention.to_std().unwrap_or_default().clamp(Duration::from_secs(1), LONGEST_INTERVAL);
        loop {
            match self.prune(retention).await {
                Ok(0) => {}
                Ok(rows) => tracing::info!(rows, "pruned the history"),
                Err(error) => tracing::warn!(%error, "could not prune the history"),
            }
            tokio::time::sleep(interval).await;
        }
    }
}
