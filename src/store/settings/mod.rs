//! What every decision depends on besides its resource: policies, pauses and the digest key.
//! They share one revision, so one read tells a replica whether its copy is current.

mod change;

pub use change::SettingsChange;
use sha2::{Digest, Sha256};
use sqlx::postgres::PgRow;
use sqlx::{QueryBuilder, Row};
use uuid::Uuid;

use super::session::Session;
use super::{Purpose, Reach, Selector, Store, StoreError};
use crate::document::{Pattern, Text};
use crate::engine::{FOREVER, Hold, Time};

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

pub struct PolicyHead {
    pub kind: Text,
    pub revision: i64,
    pub digest: Vec<u8>,
    /// `None` if the reader has this text already.
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyRevision {
    pub kind: Text,
    pub revision: i64,
    /// `None` if it was not asked for, or this revision is a deletion.
    pub text: Option<String>,
    /// The same with all that it inherited, if it extends another.
    pub resolved: Option<String>,
    pub is_deletion: bool,
    pub created_at: Time,
    pub caller: Text,
}

impl PolicyRevision {
    /// The text that decides.
    pub fn whole(&self) -> Option<&str> {
        self.resolved.as_deref().or(self.text.as_deref())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pause {
    pub id: Uuid,
    pub selector: Selector,
    pub hold: Hold,
    /// When it begins, if it was set ahead.
    pub starts: Option<Time>,
    pub exceptions: Vec<Text>,
}

impl Pause {
    pub fn is_in_force(&self, now: Time) -> bool {
        self.start_after(now).is_none() && self.hold.is_active(now)
    }

    pub fn start_after(&self, now: Time) -> Option<Time> {
        self.starts.filter(|starts| now < *starts)
    }
}

const POLICY_COLUMNS: &str = "kind, revision, body IS NULL AS is_deletion, created_at, caller";
const POLICY_TEXTS: &str = "coalesce(source, body) AS text, CASE WHEN source IS NOT NULL THEN body END AS resolved";
const NO_POLICY_TEXTS: &str = "NULL::text AS text, NULL::text AS resolved";

fn policy_revision(row: &PgRow) -> sqlx::Result<PolicyRevision> {
    Ok(PolicyRevision {
        kind: row.try_get::<&str, _>("kind")?.into(),
        revision: row.try_get("revision")?,
        text: row.try_get("text")?,
        resolved: row.try_get("resolved")?,
        is_deletion: row.try_get("is_deletion")?,
        created_at: row.try_get("created_at")?,
        caller: row.try_get::<&str, _>("caller")?.into(),
    })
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
    })
}

pub(super) fn policy_digest(text: Option<&str>) -> Vec<u8> {
    Sha256::digest(text.unwrap_or_default()).to_vec()
}

impl Session {
    /// A revision of a kind's policy with its text; the latest for `None`.
    async fn policy(&mut self, kind: &str, revision: Option<i64>) -> Result<Option<PolicyRevision>, StoreError> {
        let sql = format!(
            "SELECT {POLICY_COLUMNS}, {POLICY_TEXTS} FROM fieldwarden.policies WHERE kind = $1 AND revision = coalesce($2, revision) ORDER BY revision DESC LIMIT 1"
        );
        let rows = self.fetch(sqlx::query(sqlx::AssertSqlSafe(sql)).bind(kind).bind(revision)).await?;
        Ok(rows.first().map(policy_revision).transpose()?)
    }

    /// Those that have run out, and that nobody has ended yet.
    async fn expired_pauses(&mut self, now: Time) -> Result<Vec<Pause>, StoreError> {
        const EXPIRED: &str =
            "SELECT * FROM fieldwarden.pauses WHERE expires_at <= $1 AND resumed_at IS NULL ORDER BY expires_at, id";
        Ok(self.fetch(sqlx::query(EXPIRED).bind(now)).await?.iter().map(pause).collect::<Result<_, _>>()?)
    }

    async fn pauses_at(&mut self, at: Time) -> Result<Vec<Pause>, StoreError> {
        const IN_FORCE: &str = "
            SELECT * FROM fieldwarden.pauses
            WHERE created_at <= $1 AND $1 < coalesce(least(expires_at, resumed_at), 'infinity') ORDER BY created_at, id";
        Ok(self.fetch(sqlx::query(IN_FORCE).bind(at)).await?.iter().map(pause).collect::<Result<_, _>>()?)
    }
}

impl Store {
    /// The settings as of one moment. The text of a policy whose digest is `known` is left out.
    pub async fn settings(&self, known: &[&[u8]]) -> Result<Settings, StoreError> {
        const HEADS: &str = "
            SELECT kind, revision, digest, CASE WHEN digest <> ALL($1) THEN body END
            FROM (SELECT DISTINCT ON (kind) * FROM fieldwarden.policies ORDER BY kind, revision DESC) latest WHERE body IS NOT NULL";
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
        let policies = session.fetch(sqlx::query(HEADS).bind(known)).await?;
        let pauses = session
            .fetch(sqlx::query("SELECT * FROM fieldwarden.pauses WHERE resumed_at IS NULL ORDER BY created_at, id"))
            .await?;
        let shadows = session.fetch(sqlx::query("SELECT * FROM fieldwarden.shadows")).await?;
        session.commit().await?;
        let head = |row: &PgRow| {
            Ok(PolicyHead {
                kind: row.try_get::<&str, _>(0)?.into(),
                revision: row.try_get(1)?,
                digest: row.try_get(2)?,
                text: row.try_get(3)?,
            })
        };
        Ok(Settings {
            revision: row.try_get(0)?,
            digest_key: row.try_get(1)?,
            digest_key_fingerprint: row.try_get(2)?,
            recoveries: row.try_get(3)?,
            policies: policies.iter().map(head).collect::<sqlx::Result<_>>()?,
            pauses: pauses.iter().map(pause).collect::<Result<_, _>>()?,
            shadows: shadows.iter().map(super::shadows::shadow).collect::<Result<_, _>>()?,
        })
    }

    pub async fn now(&self) -> Result<Time, StoreError> {
        Ok(self.session().await?.fetch_one(sqlx::query("SELECT statement_timestamp()")).await?.try_get(0)?)
    }

    pub async fn policy(&self, kind: &str, revision: Option<i64>) -> Result<Option<PolicyRevision>, StoreError> {
        self.session().await?.policy(kind, revision).await
    }

    /// The policies in force for the kinds after `after`, without their text.
    pub async fn policies(&self, reach: &Reach, after: &str, limit: usize) -> Result<Vec<PolicyRevision>, StoreError> {
        let mut sql = QueryBuilder::new(format!(
            "SELECT * FROM (SELECT DISTINCT ON (kind) {POLICY_COLUMNS}, {NO_POLICY_TEXTS} FROM fieldwarden.policies WHERE kind > "
        ));
        reach.push_condition(false, sql.push_bind(after));
        sql.push(" ORDER BY kind, revision DESC) latest WHERE NOT is_deletion ORDER BY kind LIMIT ")
            .push_bind(limit as i64);
        let rows = self.fetch(sql.build()).await?;
        Ok(rows.iter().map(policy_revision).collect::<Result<_, _>>()?)
    }

    /// A kind's revisions below `before`, the latest first, without their text.
    pub async fn policy_revisions(
        &self,
        kind: &str,
        before: i64,
        limit: usize,
    ) -> Result<Vec<PolicyRevision>, StoreError> {
        let sql = format!(
            "SELECT {POLICY_COLUMNS}, {NO_POLICY_TEXTS} FROM fieldwarden.policies WHERE kind = $1 AND revision < $2 ORDER BY revision DESC LIMIT $3"
        );
        let rows = self.fetch(sqlx::query(sqlx::AssertSqlSafe(sql)).bind(kind).bind(before).bind(limit as i64)).await?;
        Ok(rows.iter().map(policy_revision).collect::<Result<_, _>>()?)
    }

    /// Those that have been set and have not ended, whether or not they have begun.
    pub async fn pauses_at(&self, at: Time) -> Result<Vec<Pause>, StoreError> {
        self.session().await?.pauses_at(at).await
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
