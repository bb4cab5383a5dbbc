//! The revisions of policies. Each is known by what it is for: a kind, and for an exception also a scope and a name.

use sha2::{Digest, Sha256};
use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, QueryBuilder, Row};

use crate::document::Text;
use crate::engine::{ResourceKey, Time};
use crate::store::listing::resource_key;
use crate::store::session::Session;
use crate::store::{Reach, Store, StoreError};

pub struct PolicyHead {
    pub key: ResourceKey,
    pub revision: i64,
    pub digest: Vec<u8>,
    /// `None` if the reader has this text already.
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyRevision {
    pub key: ResourceKey,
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

const COLUMNS: &str = "kind, scope, name, revision, body IS NULL AS is_deletion, created_at, caller";
const TEXTS: &str = "coalesce(source, body) AS text, CASE WHEN source IS NOT NULL THEN body END AS resolved";
const NO_TEXTS: &str = "NULL::text AS text, NULL::text AS resolved";
const LATEST: &str = "DISTINCT ON (kind, scope, name)";
const LATEST_FIRST: &str = "ORDER BY kind, scope, name, revision DESC";

fn policy_revision(row: &PgRow) -> sqlx::Result<PolicyRevision> {
    Ok(PolicyRevision {
        key: resource_key(row)?,
        revision: row.try_get("revision")?,
        text: row.try_get("text")?,
        resolved: row.try_get("resolved")?,
        is_deletion: row.try_get("is_deletion")?,
        created_at: row.try_get("created_at")?,
        caller: row.try_get::<&str, _>("caller")?.into(),
    })
}

pub(super) fn policy_digest(text: Option<&str>) -> Vec<u8> {
    Sha256::digest(text.unwrap_or_default()).to_vec()
}

impl Session {
    /// A revision with its text; the latest for `None`.
    pub(super) async fn policy(
        &mut self,
        key: &ResourceKey,
        revision: Option<i64>,
    ) -> Result<Option<PolicyRevision>, StoreError> {
        let sql = format!(
            "SELECT {COLUMNS}, {TEXTS} FROM fieldwarden.policies
            WHERE (kind, scope, name) = ($1, $2, $3) AND revision = coalesce($4, revision) ORDER BY revision DESC LIMIT 1"
        );
        let query =
            sqlx::query(AssertSqlSafe(sql)).bind(key.kind.as_str()).bind(key.scope.as_str()).bind(key.name.as_str());
        Ok(self.fetch(query.bind(revision)).await?.first().map(policy_revision).transpose()?)
    }

    /// Those in force. The text of one whose digest is `known` is left out.
    pub(super) async fn policy_heads(&mut self, known: &[&[u8]]) -> Result<Vec<PolicyHead>, StoreError> {
        let sql = format!(
            "SELECT kind, scope, name, revision, digest,
                CASE WHEN digest NOT IN (SELECT unnest($1::bytea[])) THEN body END AS text
            FROM (SELECT {LATEST} * FROM fieldwarden.policies {LATEST_FIRST}) latest WHERE body IS NOT NULL"
        );
        let head = |row: &PgRow| {
            let (revision, digest, text) = (row.try_get("revision")?, row.try_get("digest")?, row.try_get("text")?);
            Ok(PolicyHead { key: resource_key(row)?, revision, digest, text })
        };
        Ok(self
            .fetch(sqlx::query(AssertSqlSafe(sql)).bind(known))
            .await?
            .iter()
            .map(head)
            .collect::<sqlx::Result<_>>()?)
    }

    pub(super) async fn exceptions_in(&mut self, scopes: &[Text]) -> Result<Vec<PolicyRevision>, StoreError> {
        let sql = format!(
            "SELECT * FROM (SELECT {LATEST} {COLUMNS}, {NO_TEXTS} FROM fieldwarden.policies
            WHERE name <> '' AND scope = ANY($1) {LATEST_FIRST}) latest WHERE NOT is_deletion"
        );
        let rows =
            self.fetch(sqlx::query(AssertSqlSafe(sql)).bind(Vec::from_iter(scopes.iter().map(Text::as_str)))).await?;
        Ok(rows.iter().map(policy_revision).collect::<Result<_, _>>()?)
    }
}

impl Store {
    pub async fn policy(&self, key: &ResourceKey, revision: Option<i64>) -> Result<Option<PolicyRevision>, StoreError> {
        self.session().await?.policy(key, revision).await
    }

    /// The policies in force that come `after` that one, without their text.
    pub async fn policies(
        &self,
        reach: &Reach,
        includes_exceptions: bool,
        after: &ResourceKey,
        limit: usize,
    ) -> Result<Vec<PolicyRevision>, StoreError> {
        let mut sql = QueryBuilder::new(format!(
            "SELECT * FROM (SELECT {LATEST} {COLUMNS}, {NO_TEXTS} FROM fieldwarden.policies WHERE (kind, scope, name) > ("
        ));
        sql.separated(", ")
            .push_bind(after.kind.as_str())
            .push_bind(after.scope.as_str())
            .push_bind(after.name.as_str());
        reach.push_condition(false, sql.push(") AND (name = ''"));
        reach.push_condition(true, sql.push(" OR ").push_bind(includes_exceptions));
        sql.push(format!(") {LATEST_FIRST}) latest WHERE NOT is_deletion ORDER BY kind, scope, name LIMIT "));
        let rows = self.fetch(sql.push_bind(limit as i64).build()).await?;
        Ok(rows.iter().map(policy_revision).collect::<Result<_, _>>()?)
    }

    /// The revisions below `before`, the latest first, without their text.
    pub async fn policy_revisions(
        &self,
        key: &ResourceKey,
        before: i64,
        limit: usize,
    ) -> Result<Vec<PolicyRevision>, StoreError> {
        let sql = format!(
            "SELECT {COLUMNS}, {NO_TEXTS} FROM fieldwarden.policies
            WHERE (kind, scope, name) = ($1, $2, $3) AND revision < $4 ORDER BY revision DESC LIMIT $5"
        );
        let query =
            sqlx::query(AssertSqlSafe(sql)).bind(key.kind.as_str()).bind(key.scope.as_str()).bind(key.name.as_str());
        let rows = self.fetch(query.bind(before).bind(limit as i64)).await?;
        Ok(rows.iter().map(policy_revision).collect::<Result<_, _>>()?)
    }
}
