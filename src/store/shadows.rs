//! Candidate policies, and what has been found of each.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::postgres::PgRow;
use uuid::Uuid;

use super::{SettingsChange, Store, StoreError, tags};
use crate::document::Text;
use crate::engine::Time;
use crate::engine::shadow::Rank;

/// Limit (policies): Differences that one shadow policy keeps in all: {}.
pub const MOST_FINDINGS: usize = 1_000;

#[derive(Clone)]
pub struct Shadow {
    pub id: Uuid,
    pub kind: Text,
    pub source: String,
    /// With all that it inherits.
    pub whole: String,
    /// The one that was in force when it was started.
    pub revision: i64,
    pub created_at: Time,
    pub calls: ShadowCalls,
}

#[derive(Clone, Copy, Default)]
pub struct ShadowCalls {
    pub compared: i64,
    pub differing: i64,
    pub skipped: i64,
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub scope: Text,
    pub name: Text,
    pub manager: Text,
    pub path: String,
    pub is_removal: bool,
    #[serde(default)]
    pub rank: Rank,
    /// The outcome, the reason and the value's JSON, under the policy in force and under the candidate.
    pub sides: [(String, Option<Text>, String); 2],
    pub at: Time,
}

impl Finding {
    /// A later one with the same takes its place.
    pub fn place(&self) -> i64 {
        tags::tag("finding", &[&*self.scope, &self.name, &self.manager, &self.path].join("\0"))
    }
}

pub(super) fn shadow(row: &PgRow) -> sqlx::Result<Shadow> {
    Ok(Shadow {
        id: row.try_get("id")?,
        kind: row.try_get::<&str, _>("kind")?.into(),
        source: row.try_get("source")?,
        whole: row.try_get("body")?,
        revision: row.try_get("revision")?,
        created_at: row.try_get("created_at")?,
        calls: ShadowCalls {
            compared: row.try_get("compared")?,
            differing: row.try_get("differing")?,
            skipped: row.try_get("skipped")?,
        },
    })
}

impl SettingsChange {
    /// Gives the one that the kind had.
    pub async fn end_shadow(&mut self, kind: &str) -> Result<Option<Shadow>, StoreError> {
        let ended = self
            .session
            .fetch(sqlx::query("DELETE FROM fieldwarden.shadows WHERE kind = $1 RETURNING *").bind(kind))
            .await?;
        Ok(ended.first().map(shadow).transpose()?)
    }

    /// What a replica has yet to store is lost too, as it is for the old id.
    pub async fn restart_shadow(&mut self, kind: &str) -> Result<(), StoreError> {
        match self.end_shadow(kind).await? {
            Some(old) => self.start_shadow(kind, [&old.source, &old.whole], old.revision).await,
            None => Ok(()),
        }
    }

    pub async fn start_shadow(
        &mut self,
        kind: &str,
        [source, whole]: [&str; 2],
        revision: i64,
    ) -> Result<(), StoreError> {
        self.end_shadow(kind).await?;
        let insert = sqlx::query("INSERT INTO fieldwarden.shadows VALUES (gen_random_uuid(), $1, $2, $3, $4, $5)");
        self.session.fetch(insert.bind(kind).bind(source).bind(whole).bind(revision).bind(self.now)).await.map(drop)
    }
}

impl Store {
    /// With its findings, the gravest and then the latest first.
    pub async fn shadow(&self, kind: &str) -> Result<Option<(Shadow, Vec<Finding>)>, StoreError> {
        const FINDINGS: &str = "SELECT finding FROM fieldwarden.shadow_differences WHERE shadow_id = $1";
        let rows = self.fetch(sqlx::query("SELECT * FROM fieldwarden.shadows WHERE kind = $1").bind(kind)).await?;
        let Some(shadow) = rows.first().map(shadow).transpose()? else { return Ok(None) };
        let rows = self.fetch(sqlx::query(FINDINGS).bind(shadow.id)).await?;
        let mut findings: Vec<Finding> =
            rows.iter().filter_map(|row| serde_json::from_str(row.try_get(0).ok()?).ok()).collect();
        findings.sort_by_cached_key(|found| {
            (found.rank, !found.is_removal, Reverse(found.at), found.name.clone(), found.path.clone(), found.place())
        });
        Ok(Some((shadow, findings)))
    }

    /// No two of `findings` may have the same place. It does nothing if the candidate has ended.
    pub async fn add_findings(&self, id: Uuid, calls: ShadowCalls, findings: &[Finding]) -> Result<(), StoreError> {
        // The candidate's row is locked first, so replicas take turns.
        const COUNT: &str = "
            UPDATE fieldwarden.shadows SET compared = compared + $2, differing = differing + $3, skipped = skipped + $4
            WHERE id = $1 RETURNING id";
        const ADD: &str = "
            INSERT INTO fieldwarden.shadow_differences SELECT $1, * FROM unnest($2::bigint[], $3::bool[], $4::timestamptz[], $5::text[])
            ON CONFLICT (shadow_id, place) DO UPDATE SET (is_removal, at, finding) = (excluded.is_removal, excluded.at, excluded.finding)";
        // The column `is_removal` stands for all that is grave.
        const TRIM: &str = "
            DELETE FROM fieldwarden.shadow_differences WHERE shadow_id = $1 AND place IN (
                SELECT place FROM fieldwarden.shadow_differences WHERE shadow_id = $1 ORDER BY is_removal DESC, at DESC OFFSET $2)";
        let mut session = self.session().await?.begin(super::session::BEGIN).await?;
        let count = sqlx::query(COUNT).bind(id).bind(calls.compared).bind(calls.differing).bind(calls.skipped);
        if !session.fetch(count).await?.is_empty() && !findings.is_empty() {
            let add = sqlx::query(ADD)
                .bind(id)
                .bind(Vec::from_iter(findings.iter().map(Finding::place)))
                .bind(Vec::from_iter(findings.iter().map(|finding| finding.rank.is_grave())))
                .bind(Vec::from_iter(findings.iter().map(|finding| finding.at)))
                .bind(Vec::from_iter(
                    findings.iter().map(|finding| serde_json::to_string(finding).unwrap_or_default()),
                ));
            session.fetch(add).await?;
            session.fetch(sqlx::query(TRIM).bind(id).bind(MOST_FINDINGS as i64)).await?;
        }
        session.commit().await
    }
}
