//! Reads what it takes to see a resource as it was.

use sqlx::Row;
use uuid::Uuid;

use super::resources::stored_text;
use super::{ResourceId, Store, StoreError, StoredText, Within};
use crate::engine::Time;

const UNDO_BYTES_PER_READ: i64 = 256 << 10;

/// A commit's place in the history of its resource.
type Position = (Time, i64);

/// A resource at one moment.
pub struct Past {
    pub now: Time,
    pub revision: Uuid,
    pub text: Option<StoredText>,
    /// The latest of the commits since the moment that was asked for.
    pub latest: Option<Position>,
}

impl Store {
    /// `most_bytes` is for the state together with the longest step on the way back to `at`.
    pub async fn read_past(
        &self,
        id: ResourceId,
        at: Option<Time>,
        most_bytes: usize,
    ) -> Result<Within<Past>, StoreError> {
        const PAST: &str = "
            SELECT statement_timestamp(), revision, bytes, CASE WHEN bytes <= $3 THEN state END,
                CASE WHEN bytes <= $3 THEN base END, latest.at, latest.seq
            FROM fieldwarden.settings
            LEFT JOIN fieldwarden.resources ON id = $1
            LEFT JOIN LATERAL (
                SELECT at, seq, max(octet_length(undo)) OVER () AS longest FROM fieldwarden.commits
                WHERE resource_id = $1 AND at > $2 AND undo <> '' ORDER BY at DESC, seq DESC LIMIT 1) latest ON true,
            LATERAL (
                SELECT coalesce(octet_length(state), 0)::bigint + coalesce(octet_length(base), 0) + coalesce(longest, 0)
                AS bytes) sized";
        let row =
            self.session().await?.fetch_one(sqlx::query(PAST).bind(id.0).bind(at).bind(most_bytes as i64)).await?;
        Ok(match row.try_get::<i64, _>(2)? as usize {
            bytes if bytes > most_bytes => Within::Needs(bytes),
            _ => Within::Fits(Past {
                now: row.try_get(0)?,
                revision: row.try_get(1)?,
                text: stored_text(&row, 3)?,
                latest: row.try_get::<Option<Time>, _>(5)?.zip(row.try_get(6)?),
            }),
        })
    }

    /// Some steps from the commit at `from` back toward `at`, and where the next would start if there were any.
    pub async fn undos(
        &self,
        id: ResourceId,
        at: Time,
        from: Position,
    ) -> Result<(Vec<String>, Option<Position>), StoreError> {
        const UNDOS: &str = "
            SELECT at, seq, undo FROM (
                SELECT *, sum(octet_length(undo)) OVER (ORDER BY at DESC, seq DESC) - octet_length(undo) AS bytes_before
                FROM (SELECT at, seq, undo FROM fieldwarden.commits
                    WHERE resource_id = $1 AND at > $2 AND (at, seq) <= ($3, $4) AND undo <> ''
                    ORDER BY at DESC, seq DESC LIMIT 500) latest) sized
            WHERE bytes_before < $5 ORDER BY at DESC, seq DESC";
        let query = sqlx::query(UNDOS).bind(id.0).bind(at).bind(from.0).bind(from.1).bind(UNDO_BYTES_PER_READ);
        let rows = self.fetch(query).await?;
        let next = rows.last().map(|row| Ok::<_, sqlx::Error>((row.try_get(0)?, row.try_get::<i64, _>(1)? - 1)));
        Ok((rows.iter().map(|row| row.try_get(2)).collect::<Result<_, _>>()?, next.transpose()?))
    }

    /// Commits before this may have been pruned.
    pub async fn horizon(&self) -> Result<Option<Time>, StoreError> {
        Ok(self
            .session()
            .await?
            .fetch_one(sqlx::query("SELECT horizon FROM fieldwarden.settings"))
            .await?
            .try_get(0)?)
    }
}
