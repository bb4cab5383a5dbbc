//! Goes through all that is stored about a kind, and rewrites rows of its history.

use sqlx::Row;
use uuid::Uuid;

use super::resources::array_text;
use super::{ResourceId, Store, StoreError, Within, tags};
use crate::engine::{Event, ResourceKey, Time};
use crate::format::{self, Origin};

/// One row of a resource's history.
pub struct HistoryRow {
    pub at: Time,
    pub seq: i64,
    pub events: String,
    pub undo: String,
}

impl Store {
    /// Some resources of `kind`, forgotten ones too, in the order of their ids from `first` on.
    pub async fn resources_from(&self, kind: &str, first: Uuid, limit: usize) -> Result<Vec<ResourceKey>, StoreError> {
        const KEYS: &str =
            "SELECT scope, name FROM fieldwarden.resources WHERE kind = $1 AND id >= $2 ORDER BY id LIMIT $3";
        let rows = self.fetch(sqlx::query(KEYS).bind(kind).bind(first).bind(limit as i64)).await?;
        let key = |row: &sqlx::postgres::PgRow| {
            Ok(ResourceKey {
                scope: row.try_get::<&str, _>(0)?.into(),
                kind: kind.into(),
                name: row.try_get::<&str, _>(1)?.into(),
            })
        };
        rows.iter().map(key).collect()
    }

    /// The next rows after `after` that fit in `most_bytes`.
    pub async fn history_rows(
        &self,
        id: ResourceId,
        after: (Time, i64),
        most_bytes: usize,
    ) -> Result<Within<Vec<HistoryRow>>, StoreError> {
        const ROWS: &str = "
            SELECT at, seq, bytes, CASE WHEN bytes <= $4 THEN events END, CASE WHEN bytes <= $4 THEN undo END FROM (
                SELECT *, row_number() OVER so_far AS place,
                    sum(octet_length(events) + octet_length(undo)) OVER so_far AS bytes
                FROM (SELECT at, seq, events, undo FROM fieldwarden.commits
                      WHERE resource_id = $1 AND (at, seq) > ($2, $3) ORDER BY at, seq LIMIT 200) earliest
                WINDOW so_far AS (ORDER BY at, seq)) sized
            WHERE bytes <= $4 OR place = 1 ORDER BY at, seq";
        let mut found = Vec::new();
        for row in self.fetch(sqlx::query(ROWS).bind(id.0).bind(after.0).bind(after.1).bind(most_bytes as i64)).await? {
            let Some(events) = row.try_get(3)? else { return Ok(Within::Needs(row.try_get::<i64, _>(2)? as usize)) };
            found.push(HistoryRow { at: row.try_get(0)?, seq: row.try_get(1)?, events, undo: row.try_get(4)? });
        }
        Ok(Within::Fits(found))
    }

    /// Without an `undo`, the old one stays.
    pub async fn rewrite_history_row(
        &self,
        key: &ResourceKey,
        (at, seq): (Time, i64),
        (origin, events): (Origin, Vec<Event>),
        undo: Option<String>,
    ) -> Result<(), StoreError> {
        const REWRITE: &str = "
            UPDATE fieldwarden.commits
            SET (tags, events, undo) = ($4::text::bigint[], $5, coalesce($6, undo))
            WHERE (resource_id, at, seq) = ($1, $2, $3)";
        let (tags, events) = (array_text(&tags::of_commit(key, &events)), format::encode_events(origin, events));
        let rewrite = sqlx::query(REWRITE).bind(ResourceId::from(key).0).bind(at).bind(seq);
        self.fetch(rewrite.bind(tags).bind(events).bind(undo)).await.map(drop)
    }
}
