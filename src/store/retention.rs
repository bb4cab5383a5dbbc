//! Prunes the history. Current ownership is never pruned.

use sqlx::Row;

use super::{Store, StoreError};
use crate::engine::Time;

/// The horizon moves in the statement that deletes, so no reader sees one without the other.
/// Replicas that prune at the same time skip each other's rows.
const PRUNE: &str = "
    WITH pruned AS (
        DELETE FROM fieldwarden.commits WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM fieldwarden.commits WHERE at < $1 ORDER BY at, seq LIMIT $2 FOR UPDATE SKIP LOCKED))
        RETURNING xid, seq
    ), ended AS (
        DELETE FROM fieldwarden.pauses WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM fieldwarden.pauses WHERE least(expires_at, resumed_at) < $1 FOR UPDATE SKIP LOCKED))
        RETURNING id
    ), forgotten AS (
        DELETE FROM fieldwarden.resources WHERE is_forgotten AND ctid = ANY(ARRAY(
            SELECT ctid FROM fieldwarden.resources WHERE is_forgotten AND updated_at < $1 LIMIT $2 FOR UPDATE SKIP LOCKED))
        RETURNING id
    ), counted AS (
        SELECT (SELECT count(*) FROM pruned) + (SELECT count(*) FROM ended) + (SELECT count(*) FROM forgotten) AS rows
    )
    UPDATE fieldwarden.settings
    SET horizon = greatest(horizon, $1), (pruned_xid, pruned_seq) = (
        SELECT * FROM (SELECT xid, seq FROM pruned UNION ALL SELECT pruned_xid, pruned_seq) marks
        ORDER BY xid DESC, seq DESC NULLS FIRST LIMIT 1)
    FROM counted WHERE counted.rows > 0
    RETURNING counted.rows";

impl Store {
    /// Deletes one batch of what ended before `cutoff`, and gives the number of rows.
    pub async fn prune(&self, cutoff: Time, batch: usize) -> Result<u64, StoreError> {
        let rows = self.fetch(sqlx::query(PRUNE).bind(cutoff).bind(batch as i64)).await?;
        Ok(rows.first().map(|row| row.try_get::<i64, _>(0)).transpose()?.unwrap_or(0) as u64)
    }
}
