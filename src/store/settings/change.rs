//! Changes the settings, one transaction at a time.

use sqlx::Row;

use super::PolicyRevision;
use super::policies::policy_digest;
use crate::document::{Pattern, Text};
use crate::engine::{Event, FOREVER, Pause, ResourceKey, Time};
use crate::format::{self, Origin};
use crate::store::session::Session;
use crate::store::{ResourceId, StoreError, tags};
use uuid::Uuid;

/// A transaction in which no other change of settings, and no write of a resource, can run.
pub struct SettingsChange {
    pub(in crate::store) session: Session,
    /// By the database's clock, once the lock was taken.
    pub now: Time,
}

impl SettingsChange {
    pub async fn latest_policy(&mut self, key: &ResourceKey) -> Result<Option<PolicyRevision>, StoreError> {
        self.session.policy(key, None).await
    }

    /// The exceptions in force in `scopes`, without their text.
    pub async fn exceptions_in(&mut self, scopes: &[Text]) -> Result<Vec<PolicyRevision>, StoreError> {
        self.session.exceptions_in(scopes).await
    }

    pub async fn add_policy(&mut self, policy: &PolicyRevision) -> Result<(), StoreError> {
        let (text, source) = (policy.whole(), policy.resolved.as_ref().and(policy.text.as_deref()));
        let insert = sqlx::query("INSERT INTO fieldwarden.policies VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)");
        let insert = insert.bind(policy.key.kind.as_str()).bind(policy.revision).bind(text).bind(policy_digest(text));
        let insert = insert.bind(policy.created_at).bind(policy.caller.as_str()).bind(source);
        self.session.fetch(insert.bind(policy.key.scope.as_str()).bind(policy.key.name.as_str())).await.map(drop)
    }

    pub async fn pauses(&mut self) -> Result<Vec<Pause>, StoreError> {
        self.session.open_pauses(self.now).await
    }

    pub async fn expired_pauses(&mut self) -> Result<Vec<Pause>, StoreError> {
        self.session.expired_pauses(self.now).await
    }

    pub async fn add_pause(
        &mut self,
        Pause { id, selector, hold, starts, exceptions, set_by }: &Pause,
    ) -> Result<(), StoreError> {
        let insert = sqlx::query(
            "INSERT INTO fieldwarden.pauses VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, NULL, $10, $11, $12)",
        )
        .bind(id)
        .bind(selector.kind.as_str())
        .bind(selector.scope.as_deref())
        .bind(selector.name.as_str())
        .bind(selector.manager.as_str())
        .bind(hold.paths.iter().map(Pattern::to_string).collect::<Vec<_>>())
        .bind(hold.because.as_str())
        .bind(hold.since)
        .bind((hold.until != FOREVER).then_some(hold.until))
        .bind(starts)
        .bind(Vec::from_iter(exceptions.iter().map(ToString::to_string)))
        .bind(set_by.as_str());
        self.session.fetch(insert).await.map(drop)
    }

    pub async fn end_pause(&mut self, id: Uuid) -> Result<(), StoreError> {
        self.session
            .fetch(
                sqlx::query("UPDATE fieldwarden.pauses SET resumed_at = least($2, expires_at) WHERE id = $1")
                    .bind(id)
                    .bind(self.now),
            )
            .await
            .map(drop)
    }

    /// The digest key if the database holds it, and its fingerprint if there is a key at all.
    pub async fn digest_key(&mut self) -> Result<(Option<Vec<u8>>, Option<Vec<u8>>), StoreError> {
        let row = self
            .session
            .fetch_one(sqlx::query("SELECT digest_key, digest_key_fingerprint FROM fieldwarden.settings"))
            .await?;
        Ok((row.try_get(0)?, row.try_get(1)?))
    }

    pub async fn set_digest_key(&mut self, stored: Option<&[u8]>, fingerprint: &[u8]) -> Result<(), StoreError> {
        let update = sqlx::query("UPDATE fieldwarden.settings SET digest_key = $1, digest_key_fingerprint = $2");
        self.session.fetch(update.bind(stored).bind(fingerprint)).await.map(drop)
    }

    /// Outdates every state, and every watch cursor: the events that it was after may be gone.
    pub async fn count_recovery(&mut self) -> Result<(), StoreError> {
        self.session.execute(crate::store::connect::CONTINUE_TRANSACTION_IDS).await?;
        self.session
            .execute("UPDATE fieldwarden.settings SET recoveries = recoveries + 1, epoch = gen_random_uuid()")
            .await
    }

    /// Adds an event that belongs to no one resource; `about` has what it does name.
    pub async fn record(&mut self, about: &ResourceKey, origin: Origin, event: Event) -> Result<(), StoreError> {
        const INSERT: &str = "
            INSERT INTO fieldwarden.commits (resource_id, at, xid, scope, kind, name, tags, events, undo)
            SELECT $1, $2, pg_current_xact_id()::text::bigint + xid_offset, $3, $4, $5, $6, $7, '' FROM fieldwarden.settings";
        let events = vec![event];
        let insert = sqlx::query(INSERT)
            .bind(ResourceId::from(about).0)
            .bind(self.now)
            .bind(about.scope.as_str())
            .bind(about.kind.as_str());
        let insert = insert
            .bind(about.name.as_str())
            .bind(tags::of_commit(about, &events))
            .bind(format::encode_events(origin, events));
        self.session.fetch(insert).await.map(drop)
    }

    /// Gives the settings a new revision, so that every replica reads them again.
    pub async fn commit(mut self) -> Result<(), StoreError> {
        self.session.execute("UPDATE fieldwarden.settings SET revision = gen_random_uuid()").await?;
        self.session.commit().await
    }
}
