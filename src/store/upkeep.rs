//! What the embedded database cannot do for itself, as it has no background processes.

use std::time::Duration;

use sqlx::Row;

use super::{Store, StoreError};

const INTERVAL: Duration = Duration::from_millis(500);
const LOG_BYTES_BETWEEN_ROUNDS: i64 = 32 << 20;
/// Postgres stops for good if its log cannot grow. This leaves it room to prune and to shut down.
/// Limit (what is stored): The least free space on the embedded database's disk: {:bytes}. Writes get `DATABASE_FULL`.
const SPARE_BYTES: u64 = 48 << 20;

impl Store {
    /// Frees the space of old rows and of the log, each time that enough has been written.
    pub async fn keep_tidy(self) {
        let mut rounds = 0_u64;
        while self.folder.is_some() {
            tokio::time::sleep(INTERVAL).await;
            // Statistics go out of date as the tables double.
            match self.tidy((rounds + 1).is_power_of_two()).await {
                Ok(was_due) => rounds += u64::from(was_due),
                Err(error) => tracing::debug!(%error, "could not vacuum the database"),
            }
        }
    }

    async fn tidy(&self, analyses: bool) -> Result<bool, StoreError> {
        const WRITTEN: &str = "SELECT (pg_current_wal_insert_lsn() - redo_lsn)::bigint FROM pg_control_checkpoint()";
        let mut session = self.session().await?;
        let written: i64 = session.fetch_one(sqlx::query(WRITTEN)).await?.try_get(0)?;
        // On a full disk only pruning writes, and what it frees is needed at once.
        let is_due = written > if self.check_room(0).is_ok() { LOG_BYTES_BETWEEN_ROUNDS } else { 64 << 10 };
        if is_due {
            session.execute(if analyses { "VACUUM ANALYZE" } else { "VACUUM" }).await?;
            session.execute("CHECKPOINT").await?;
        }
        Ok(is_due)
    }

    /// Whether the embedded database's disk can take `bytes` more, in a table and in the log.
    pub(super) fn check_room(&self, bytes: usize) -> Result<(), StoreError> {
        let Some(folder) = &self.folder else { return Ok(()) };
        match rustix::fs::statvfs(&**folder).map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize)) {
            Ok(free) if free < SPARE_BYTES + 2 * bytes as u64 => {
                Err(StoreError::Full(format!("the disk of {} has only {} MiB free", folder.display(), free >> 20)))
            }
            _ => Ok(()),
        }
    }
}
