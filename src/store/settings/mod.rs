//! What every decision depends on besides its resource: policies, pauses and the digest key.
//! They share one revision, so one read tells a replica whether its copy is current.

mod change;
mod policies;

pub use change::SettingsChange;
pub use policies::{PolicyHead, PolicyRevision};
use sqlx::Row;
use sqlx::postgres::PgRow;
use uuid::Uuid;

use super::session::Session;
use super::{Purpose, Selector, Store, StoreError};
use crate::document::{Pattern, Text};
use crate::engine::{FOREVER, Hold, Pause, ResourceKey, Time};

/// The settings at one revision.
pub struct Settings {
    pub revision: Uuid,
    pub digest_key: Option<Vec<u8>>,
    pub digest_key_fingerprint: Option<Vec<u8>>,
    pub recoveries: i64,
    /// The policies in force.
    pub policies: Vec<PolicyHead>,
    /// The pauses that have not been resumed.
    pub pauses: Vec<Pause>,
    pub shadows: Vec<super::Shadow>,
}

fn pause(row: &PgRow) -> sqlx::Result<Pause> {
    let text = |column| row.try_get::<&str, _>(column).map(Text::from);
    // If a path cannot be read, pausing too much is the safer mistake.
    let paths = row
        .try_get::<Vec<String>, _>("paths")?
        .iter()
        .map(|path| path.parse().unwrap_or(Pattern::everything()))
        .collect();
    let until = row.try_get::<Option<Time>, _>("expires_at")?.unwrap_or(FOREVER);
    Ok(Pause {
        id: row.try_get("id")?,
        selector: Selector {
            kind: text("kind")?,
            scope: row.try_get::<Option<&str>, _>("scope")?.map(Text::from),
            name: text("name")?,
            manager: text("manager")?,
        },
        hold: Hold::new(None, paths, text("because")?, row.try_get("created_at")?, until),
        starts: row.try_get("starts_at")?,
        exceptions: row.try_get::<Vec<String>, _>("exceptions")?.into_iter().map(Text::from).collect(),
        set_by: text("set_by")?,
    })
}

impl Session {
    /// Those that have run out, and that nobody has ended yet.
    async fn expired_pauses(&mut self, now: Time) -> Result<Vec<Pause>, StoreError> {
        const EXPIRED: &str =
            "SELECT * FROM fieldwarden.pauses WHERE expires_at <= $1 AND resumed_at IS NULL ORDER BY expires_at, id";
        Ok(self.fetch(sqlx::query(EXPIRED).bind(now)).await?.iter().map(pause).collect::<Result<_, _>>()?)
    }

    /// Those that bind or are set ahead. When one was set or ended does not count, as the clock may have gone back since.
    async fn open_pauses(&mut self, now: Time) -> Result<Vec<Pause>, StoreError> {
        const OPEN: &str = "
            SELECT * FROM fieldwarden.pauses
            WHERE resumed_at IS NULL AND $1 < coalesce(expires_at, 'infinity') ORDER BY created_at, id";
        Ok(self.fetch(sqlx::query(OPEN).bind(now)).await?.iter().map(pause).collect::<Result<_, _>>()?)
    }
}

impl Store {
    /// The settings as of one moment. The text of a policy whose digest is `known` is left out.
    pub async fn settings(&self, known: &[&[u8]]) -> Result<Settings, StoreError> {
        let mut session = self
            .session_for(Purpose::ReadSettings)
            .await?
            .begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            .await?;
        let row = session
            .fetch_one(sqlx::query(
                "SELECT revision, digest_key, digest_key_fingerprint, recoveries FROM fieldwarden.settings",
            ))
            .await?;
        let policies = session.policy_heads(known).await?;
        let pauses = session
            .fetch(sqlx::query("SELECT * FROM fieldwarden.pauses WHERE resumed_at IS NULL ORDER BY created_at, id"))
            .await?;
        let shadows = session.fetch(sqlx::query("SELECT * FROM fieldwarden.shadows")).await?;
        session.commit().await?;

        Ok(Settings {
            revision: row.try_get(0)?,
            digest_key: row.try_get(1)?,
            digest_key_fingerprint: row.try_get(2)?,
            recoveries: row.try_get(3)?,
            policies,
            pauses: pauses.iter().map(pause).collect::<Result<_, _>>()?,
            shadows: shadows.iter().map(super::shadows::shadow).collect::<Result<_, _>>()?,
        })
    }

    pub async fn now(&self) -> Result<Time, StoreError> {
        Ok(self.session().await?.fetch_one(sqlx::query("SELECT statement_timestamp()")).await?.try_get(0)?)
    }

    /// Those that have been set and have not ended, whether or not they have begun.
    pub async fn pauses_at(&self, at: Time) -> Result<Vec<Pause>, StoreError> {
        const OPEN_THEN: &str = "
            SELECT * FROM fieldwarden.pauses
            WHERE created_at <= $1 AND $1 < coalesce(least(expires_at, resumed_at), 'infinity') ORDER BY created_at, id";
        Ok(self.fetch(sqlx::query(OPEN_THEN).bind(at)).await?.iter().map(pause).collect::<Result<_, _>>()?)
    }

    pub async fn open_pauses(&self, now: Time) -> Result<Vec<Pause>, StoreError> {
        self.session().await?.open_pauses(now).await
    }

    /// The texts that were in force for a resource: its exceptions, the narrowest first, and then its kind's policy.
    pub async fn policies_at(&self, key: &ResourceKey, at: Time) -> Result<Vec<String>, StoreError> {
        const IN_FORCE: &str = "
            SELECT body FROM (
                SELECT DISTINCT ON (name) name, body FROM fieldwarden.policies
                WHERE kind = $1 AND created_at <= $4
                    AND (name = '' OR scope = $2 AND (name = $3 OR right(name, 1) = '*' AND starts_with($3, left(name, -1))))
                ORDER BY name, revision DESC) latest
            WHERE body IS NOT NULL ORDER BY name = $3 DESC, length(name) DESC";
        let query = sqlx::query(IN_FORCE).bind(key.kind.as_str()).bind(key.scope.as_str()).bind(key.name.as_str());
        Ok(self.fetch(query.bind(at)).await?.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?)
    }

    /// Those that were in force at some time between the two, the latest first. One that was resumed lasts until then.
    pub async fn pauses_between(&self, start: Time, end: Time) -> Result<Vec<Pause>, StoreError> {
        const BETWEEN: &str = "
            SELECT * FROM (
                SELECT id, kind, scope, name, manager, paths, because, created_at, starts_at, exceptions, set_by,
                    least(expires_at, resumed_at) AS expires_at
                FROM fieldwarden.pauses) ended
            WHERE coalesce(starts_at, created_at) < least(expires_at, $2) AND $1 < coalesce(expires_at, 'infinity')
            ORDER BY created_at DESC, id LIMIT 2000";
        Ok(self.fetch(sqlx::query(BETWEEN).bind(start).bind(end)).await?.iter().map(pause).collect::<Result<_, _>>()?)
    }

    pub async fn expired_pauses(&self, now: Time) -> Result<Vec<Pause>, StoreError> {
        self.session().await?.expired_pauses(now).await
    }

    /// Waits for the writes under way, and keeps new ones out until the change is committed or dropped.
    pub async fn change_settings(&self) -> Result<SettingsChange, StoreError> {
        // A replica that freezes while it has the lock must not stop the others for long.
        const LOCK: &str =
            "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'; SELECT pg_advisory_xact_lock(7411, 2)";
        let mut session = self.session().await?.begin(LOCK).await?;
        let now = session.fetch_one(sqlx::query("SELECT statement_timestamp()")).await?.try_get(0)?;
        Ok(SettingsChange { session, now })
    }
}
