//! Counts what needs attention in the whole database, and chooses the one replica that reports it.

use std::time::Duration;

use sqlx::Row;
use sqlx::postgres::PgRow;
use uuid::Uuid;

use super::{Store, StoreError};
use crate::telemetry::{Census, Count};

/// Each part reads a partial index, so resources that are in order cost nothing.
const COUNT: &str = "
    SELECT kind, 'blocked', count(*), NULL::float8 FROM fieldwarden.resources WHERE is_blocked GROUP BY kind
    UNION ALL SELECT kind, 'overridden', count(*), NULL FROM fieldwarden.resources WHERE is_overridden GROUP BY kind
    UNION ALL SELECT kind, 'held', count(*), NULL FROM fieldwarden.resources WHERE held_until > now() GROUP BY kind
    UNION ALL SELECT kind, 'fighting', count(*), NULL FROM fieldwarden.resources WHERE fighting_until > now() GROUP BY kind
    UNION ALL SELECT kind, 'in_flight', count(*), extract(epoch FROM now() - min(in_flight_since))::float8
        FROM fieldwarden.resources WHERE in_flight_since IS NOT NULL GROUP BY kind";

impl Store {
    pub async fn census(&self) -> Result<Census, StoreError> {
        let count = |row: &PgRow| {
            let resources = row.try_get::<i64, _>(2)? as u64;
            Ok(Count { kind: row.try_get(0)?, condition: row.try_get(1)?, resources, age: row.try_get(3)? })
        };
        let counts = self.fetch(sqlx::query(COUNT)).await?.iter().map(count).collect::<sqlx::Result<_>>()?;
        let now = self.now().await?;
        Ok(Census {
            counts,
            pauses: self.open_pauses(now).await?.iter().filter(|pause| pause.is_in_force(now)).count() as u64,
            ..Census::default()
        })
    }

    /// Takes or renews the lease, unless another replica has it. A length of zero gives it up.
    pub async fn lease_reporting(&self, replica: Uuid, length: Duration) -> Result<bool, StoreError> {
        const LEASE: &str = "
            UPDATE fieldwarden.reporter SET replica = $1, until = now() + $2 * interval '1 second'
            WHERE replica = $1 OR until < now() RETURNING true";
        Ok(!self.fetch(sqlx::query(LEASE).bind(replica).bind(length.as_secs() as i64)).await?.is_empty())
    }
}
