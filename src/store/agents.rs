//! What each agent last reported.

use sqlx::Row;

use super::{Store, StoreError};
use crate::engine::Time;
use crate::proto::Agent;

const MOST_OF_ONE_SCOPE: i64 = 32;

impl Store {
    /// A scope's last agent stays listed for a week, so that its silence shows. One that has a successor soon goes.
    pub async fn report_agent(&self, agent: &Agent, now: Time) -> Result<(), StoreError> {
        const REPORT: &str = "
            WITH gone AS (
                DELETE FROM fieldwarden.agents WHERE (scope, id) <> ($1, $2) AND (
                    reported_at < $3 - CASE WHEN scope = $1 THEN interval '10 minutes' ELSE interval '7 days' END
                    OR (scope, id) IN (SELECT scope, id FROM fieldwarden.agents WHERE scope = $1 ORDER BY reported_at DESC OFFSET $5)))
            INSERT INTO fieldwarden.agents VALUES ($1, $2, $3, $4)
            ON CONFLICT (scope, id) DO UPDATE SET reported_at = $3, report = $4";
        let report = serde_json::to_string(agent).unwrap_or_default();
        let query =
            sqlx::query(REPORT).bind(&agent.scope).bind(&agent.id).bind(now).bind(report).bind(MOST_OF_ONE_SCOPE);
        self.fetch(query).await.map(drop)
    }

    /// Changes whenever [`Self::agents`] would give other reports.
    pub async fn digest_of_agents(&self, since: Time) -> Result<String, StoreError> {
        const DIGEST: &str = "
            SELECT coalesce(string_agg(hashtextextended(report, 0)::text, ' ' ORDER BY scope, id), '')
            FROM fieldwarden.agents WHERE reported_at > $1";
        Ok(self
            .fetch(sqlx::query(DIGEST).bind(since))
            .await?
            .first()
            .map(|row| row.try_get(0))
            .transpose()?
            .unwrap_or_default())
    }

    /// Those that have reported after `since`, by scope.
    pub async fn agents(&self, since: Time) -> Result<Vec<Agent>, StoreError> {
        const AGENTS: &str =
            "SELECT report, reported_at FROM fieldwarden.agents WHERE reported_at > $1 ORDER BY scope, id";
        let mut agents = Vec::new();
        for row in self.fetch(sqlx::query(AGENTS).bind(since)).await? {
            // A newer release may have reported more than this one can read.
            if let Ok(mut agent) = serde_json::from_str::<Agent>(row.try_get(0)?) {
                agent.report_time = Some(row.try_get::<Time, _>(1)?.into());
                agents.push(agent);
            }
        }
        Ok(agents)
    }
}
