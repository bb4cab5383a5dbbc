//! Which cluster each scope is.

use sqlx::Row;
use sqlx::postgres::PgRow;

use super::{SettingsChange, Store, StoreError};
use crate::document::Text;

const ALL: &str = "SELECT scope, cluster FROM fieldwarden.clusters ORDER BY scope";

pub struct Binding {
    pub scope: Text,
    pub cluster: Text,
}

fn bindings(rows: &[PgRow]) -> Result<Vec<Binding>, StoreError> {
    let binding = |row: &PgRow| {
        Ok(Binding { scope: row.try_get::<&str, _>(0)?.into(), cluster: row.try_get::<&str, _>(1)?.into() })
    };
    rows.iter().map(binding).collect()
}

impl Store {
    pub async fn bindings(&self) -> Result<Vec<Binding>, StoreError> {
        bindings(&self.fetch(sqlx::query(ALL)).await?)
    }
}

impl SettingsChange {
    pub async fn bindings(&mut self) -> Result<Vec<Binding>, StoreError> {
        bindings(&self.session.fetch(sqlx::query(ALL)).await?)
    }

    pub async fn bind(&mut self, scope: &str, cluster: &str) -> Result<(), StoreError> {
        const BIND: &str =
            "INSERT INTO fieldwarden.clusters VALUES ($1, $2) ON CONFLICT (scope) DO UPDATE SET cluster = $2";
        self.session.fetch(sqlx::query(BIND).bind(scope).bind(cluster)).await.map(drop)
    }

    pub async fn unbind(&mut self, cluster: &str) -> Result<(), StoreError> {
        self.session
            .fetch(sqlx::query("DELETE FROM fieldwarden.clusters WHERE cluster = $1").bind(cluster))
            .await
            .map(drop)
    }
}
