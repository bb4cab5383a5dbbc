//! Carries a manager's notes from a plan to its apply, which may run on another machine.

use chrono::TimeDelta;
use sha2::{Digest, Sha256};
use sqlx::Row;

use super::{Store, StoreError};

/// Limit (what is stored): The age of a saved plan: {}. The error is `PLAN_NOT_FOUND`.
const KEPT_FOR: TimeDelta = TimeDelta::days(30);

pub struct PlanName(Vec<u8>);

impl PlanName {
    /// No name has a control character.
    pub fn new(scope: &str, manager: &str, id: &str) -> Self {
        Self(Sha256::digest([scope, manager, id].join("\n")).to_vec())
    }
}

impl Store {
    pub async fn save_plan(&self, name: &PlanName, notes: &[u8]) -> Result<(), StoreError> {
        let insert = sqlx::query(
            "INSERT INTO fieldwarden.plans (name, notes) VALUES ($1, $2)
             ON CONFLICT (name) DO UPDATE SET notes = excluded.notes, saved_at = excluded.saved_at",
        );
        self.fetch(insert.bind(&name.0).bind(notes)).await.map(drop)
    }

    pub async fn plan(&self, name: &PlanName) -> Result<Option<Vec<u8>>, StoreError> {
        let select = sqlx::query("SELECT notes FROM fieldwarden.plans WHERE name = $1 AND saved_at >= now() - $2");
        let rows = self.fetch(select.bind(&name.0).bind(KEPT_FOR)).await?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
    }

    pub async fn forget_old_plans(&self) -> Result<(), StoreError> {
        self.fetch(sqlx::query("DELETE FROM fieldwarden.plans WHERE saved_at < now() - $1").bind(KEPT_FOR))
            .await
            .map(drop)
    }
}
