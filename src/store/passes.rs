//! Carries a write's user from its review to its observation, which may reach another replica.

use sha2::{Digest, Sha256};
use sqlx::Row;
use uuid::Uuid;

use super::{ResourceId, Store, StoreError};
use crate::engine::{Passed, ResourceKey};

/// With more tries than this from one version, the user is in doubt.
const MOST_PASSES: usize = 1_000;

/// One version of one resource.
#[derive(Clone, Copy)]
pub struct Start(Uuid);

impl Start {
    pub fn new(key: &ResourceKey, uid: &str, version: i64) -> Self {
        let digest = Sha256::new()
            .chain_update(ResourceId::from(key).0)
            .chain_update(version.to_be_bytes())
            .chain_update(uid)
            .finalize();
        Self(Uuid::from_bytes(std::array::from_fn(|at| digest[at])))
    }
}

impl Store {
    pub async fn add_pass(&self, start: Start, Passed { writer, user, marks }: &Passed) -> Result<(), StoreError> {
        let insert =
            sqlx::query("INSERT INTO fieldwarden.passes (start, writer, user_name, marks) VALUES ($1, $2, $3, $4)");
        self.fetch(insert.bind(start.0).bind(writer.as_str()).bind(user.as_str()).bind(marks)).await.map(drop)
    }

    pub async fn passes(&self, start: Start) -> Result<Vec<Passed>, StoreError> {
        let select =
            sqlx::query("SELECT DISTINCT writer, user_name, marks FROM fieldwarden.passes WHERE start = $1 LIMIT $2");
        let rows = self.fetch(select.bind(start.0).bind(MOST_PASSES as i64 + 1)).await?;
        let passed = |row: &sqlx::postgres::PgRow| {
            Ok(Passed {
                writer: row.try_get::<&str, _>(0)?.into(),
                user: row.try_get::<&str, _>(1)?.into(),
                marks: row.try_get(2)?,
            })
        };
        rows.iter().filter(|_| rows.len() <= MOST_PASSES).map(passed).collect()
    }

    pub async fn forget_old_passes(&self) -> Result<(), StoreError> {
        self.fetch(sqlx::query("DELETE FROM fieldwarden.passes WHERE at < now() - interval '15 minutes'"))
            .await
            .map(drop)
    }
}
