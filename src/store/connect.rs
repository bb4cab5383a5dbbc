//! Opens the database: connects and migrates.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::postgres::PgPoolOptions;
use sqlx::{Connection, Executor, PgConnection, Row, SqlSafeStr};
use tokio::sync::{Semaphore, watch};

use super::Store;
use super::hosts::{Hosts, Primary, Unfit};
use super::probe::{self, Probe};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that has been idle for longer is tested before use, as its server may have restarted.
const TRUSTED_IDLE_TIME: Duration = Duration::from_secs(1);

/// Where the database is. No `Debug`: the URL may hold a password.
#[derive(Clone)]
pub struct Database {
    pub url: String,
    pub connections: u32,
    /// That of the embedded database, which takes one connection and cannot go away.
    pub folder: Option<PathBuf>,
    /// False for a pooler that may send each transaction to a server that has not seen the statement.
    pub prepares_statements: bool,
}

impl Database {
    pub fn at(url: impl Into<String>) -> Self {
        Self { url: url.into(), connections: 10, folder: None, prepares_statements: true }
    }

    pub fn is_embedded(&self) -> bool {
        self.folder.is_some()
    }

    async fn connect(&self) -> Result<(Hosts, Primary), ConnectError> {
        let hosts = Hosts::of(self)?;
        let primary = hosts.find_primary(CONNECT_TIMEOUT, None).await?;
        Ok((hosts, primary))
    }

    /// Its name and host, if a broker has used it. This changes nothing.
    pub async fn describe_used(&self) -> Result<String, ConnectError> {
        let (hosts, Primary { place, mut connection, .. }) = self.connect().await?;
        let row = connection
            .fetch_one("SELECT current_database()::text, to_regclass('fieldwarden.settings') IS NOT NULL")
            .await?;
        let place = format!("the database {} on {}", row.try_get::<&str, _>(0)?, hosts.options[place].get_host());
        if row.try_get(1)? { Ok(place) } else { Err(ConnectError::Unused(place)) }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("the database URL is not valid; it looks like postgres://user:password@host:5432/database")]
    BadUrl,
    #[error("the database URL {0}")]
    Setting(String),
    #[error("cannot connect to the database: {0}")]
    Unreachable(String),
    #[error("the database is Postgres {0}; version 15 or later is needed")]
    TooOld(u32),
    #[error("the database's encoding is {0}, which cannot hold all text; create it with ENCODING 'UTF8'")]
    Encoding(String),
    #[error(
        "the database has been migrated by a newer release (to version {0}) and was left untouched; upgrade this one"
    )]
    Newer(i64),
    #[error("cannot use the database: {0}")]
    Unfit(Unfit),
    #[error("{0} has no fieldwarden data; check the URL, and restore the backup first")]
    Unused(String),
    #[error("cannot migrate the database: {0}")]
    Migration(String),
}

impl From<sqlx::Error> for ConnectError {
    fn from(error: sqlx::Error) -> Self {
        Self::Migration(match super::StoreError::from(error) {
            super::StoreError::Unavailable(cause)
            | super::StoreError::ReadOnly(cause)
            | super::StoreError::Full(cause)
            | super::StoreError::Refused(cause) => cause,
        })
    }
}

impl Store {
    /// Connects, and brings the schema up to date. Any number of replicas may do so at once.
    pub async fn open(database: &Database) -> Result<Self, ConnectError> {
        let (hosts, Primary { place, mut connection, timeline }) = database.connect().await?;
        let migrated = migrate(&mut connection).await;
        // The embedded database's one session outlives its connections, and so would their statements.
        if database.is_embedded() {
            connection.clear_cached_statements().await?;
        }
        connection.close().await?;
        migrated?;

        let (is_embedded, (found_at, primary_since)) = (database.is_embedded(), watch::channel(Instant::now()));
        let pool = PgPoolOptions::new()
            .max_connections(if database.is_embedded() { 1 } else { database.connections })
            .acquire_timeout(CONNECT_TIMEOUT)
            .acquire_slow_threshold(CONNECT_TIMEOUT)
            .after_connect(move |connection, _| Box::pin(set_up(connection, is_embedded)))
            .test_before_acquire(false)
            .before_acquire(move |connection, idle| {
                let is_to_primary = idle.age <= primary_since.borrow().elapsed();
                Box::pin(async move {
                    Ok(is_to_primary && (idle.idle_for < TRUSTED_IDLE_TIME || is_alive(connection).await))
                })
            });
        let pool = if database.is_embedded() { pool.idle_timeout(None).max_lifetime(None) } else { pool }
            .connect_lazy_with(hosts.options[place].clone());
        let ((up, is_up), waits_for_standby) = (watch::channel(true), Arc::default());
        if !database.is_embedded() {
            let (pool, waits_for_standby) = (pool.clone(), Arc::clone(&waits_for_standby));
            tokio::spawn(Probe { hosts, place, timeline, pool, up, waits_for_standby, found_at }.keep_checking());
        }
        let (folder, prepares_statements) = (database.folder.as_deref().map(Arc::from), database.prepares_statements);
        let spare_connections = Arc::new(Semaphore::new(database.connections.div_ceil(2) as usize));
        Ok(Self {
            pool,
            folder,
            prepares_statements,
            spare_connections,
            is_up,
            waits_for_standby,
            clock: Arc::default(),
        })
    }
}

/// Nothing depends on either step, so a database that refuses one is used all the same.
async fn set_up(connection: &mut PgConnection, is_embedded: bool) -> sqlx::Result<()> {
    // It may have been swapped for a restored copy.
    let _ = connection.execute(CONTINUE_TRANSACTION_IDS).await;
    if !is_embedded {
        // A call that is given up closes its connection. This makes Postgres notice, and stop the statement.
        let _ = connection.execute("SET client_connection_check_interval = '250ms'").await;
    }
    Ok(())
}

async fn is_alive(connection: &mut PgConnection) -> bool {
    matches!(tokio::time::timeout(probe::TIMEOUT, connection.ping()).await, Ok(Ok(())))
}

/// `sqlx::migrate!` would find the files, but has sqlx, tokio and rustls compiled a second time.
fn migrator() -> Migrator {
    let migrations = [
        ("create", include_str!("../../migrations/0001_create.sql")),
        ("policy source", include_str!("../../migrations/0002_policy_source.sql")),
        ("clusters and hidden values", include_str!("../../migrations/0003_clusters_and_hidden_values.sql")),
    ];
    let numbered = (1..).zip(migrations).map(|(version, (description, sql))| {
        Migration::new(version, description.into(), MigrationType::Simple, sql.into_sql_str(), false)
    });
    Migrator::with_migrations(numbered.collect())
}

async fn migrate(connection: &mut PgConnection) -> Result<(), ConnectError> {
    if let Some(major @ ..15) = connection.server_version_num().map(|version| version / 10_000) {
        return Err(ConnectError::TooOld(major));
    }
    let mut transaction = connection.begin().await?;
    let encoding: String =
        sqlx::query_scalar("SELECT current_setting('server_encoding')").fetch_one(&mut *transaction).await?;
    if !["UTF8", "SQL_ASCII"].contains(&encoding.as_str()) {
        return Err(ConnectError::Encoding(encoding));
    }
    let mut migrator = migrator();
    // The migrator's own lock is a session's, which a pooler does not keep.
    migrator.set_locking(false).dangerous_set_table_name("fieldwarden.migrations");
    transaction.execute(PREPARE_SCHEMA).await?;
    migrator.run_direct(None, &mut *transaction, false).await.map_err(|error| match error {
        MigrateError::VersionMissing(version) => ConnectError::Newer(version),
        other => ConnectError::Migration(other.to_string()),
    })?;
    transaction.execute(CONTINUE_TRANSACTION_IDS).await?;
    Ok(transaction.commit().await?)
}

/// `IF NOT EXISTS` would need the right to create schemas even if this one exists.
const PREPARE_SCHEMA: &str = "
    SET LOCAL client_min_messages = warning;
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SELECT pg_advisory_xact_lock(7411, 1);
    DO $$ BEGIN IF to_regnamespace('fieldwarden') IS NULL THEN CREATE SCHEMA fieldwarden; END IF; END $$";

/// A dump that is restored to another cluster has events from transactions that are yet to come there.
pub(super) const CONTINUE_TRANSACTION_IDS: &str = "
    UPDATE fieldwarden.settings SET xid_offset = latest.xid + 1, epoch = gen_random_uuid()
    FROM (SELECT greatest(max(xid), (SELECT pruned_xid FROM fieldwarden.settings)) AS xid FROM fieldwarden.commits) latest
    WHERE latest.xid >= pg_snapshot_xmax(pg_current_snapshot())::text::bigint + xid_offset";
