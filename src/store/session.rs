//! One connection in use. Every statement goes through here, so none outlasts the database.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::{Connection, PgConnection, Postgres};

use tokio::sync::OwnedSemaphorePermit;

use super::{Store, StoreError};
use crate::telemetry;

/// Even if the database answers probes, one connection can be stuck.
const LONGEST_STATEMENT: Duration = Duration::from_secs(30);

pub(super) type Query<'q> = sqlx::query::Query<'q, Postgres, PgArguments>;

/// A replica that freezes in a transaction must not keep its locks for long.
pub(super) const BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'";

/// What a connection is used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    ReadResources,
    WriteResources,
    ReadSettings,
    /// All that no decision waits for. It gets half the pool, so that watches and exports cannot stop controllers.
    Other,
}

impl Purpose {
    /// Its name in spans and metrics.
    pub fn summary(self) -> &'static str {
        ["read resources", "write resources", "settings", "query"][self as usize]
    }
}

pub(super) struct Session {
    /// `None` only while it is dropped.
    connection: Option<PoolConnection<Postgres>>,
    store: Store,
    purpose: Purpose,
    _share: Option<OwnedSemaphorePermit>,
    is_in_statement: bool,
    is_in_transaction: bool,
}

impl Store {
    pub(super) async fn session_for(&self, purpose: Purpose) -> Result<Session, StoreError> {
        let acquire = async {
            let share = match purpose {
                Purpose::Other => Arc::clone(&self.spare_connections).acquire_owned().await.ok(),
                _ => None,
            };
            Ok((self.pool.acquire().await?, share))
        };
        let (connection, _share) = self.while_up(acquire).await?;
        let (connection, store) = (Some(connection), self.clone());
        Ok(Session { connection, store, purpose, _share, is_in_statement: false, is_in_transaction: false })
    }

    pub(super) async fn session(&self) -> Result<Session, StoreError> {
        self.session_for(Purpose::Other).await
    }

    /// Runs one statement by itself.
    pub(super) async fn fetch(&self, query: Query<'_>) -> Result<Vec<PgRow>, StoreError> {
        self.session().await?.fetch(query).await
    }

    async fn while_up<T>(&self, work: impl Future<Output = sqlx::Result<T>>) -> Result<T, StoreError> {
        let mut is_up = self.is_up.clone();
        tokio::select! {
            biased;
            Ok(_) = is_up.wait_for(|is_up| !is_up) => Err(StoreError::Unavailable("it does not answer probes".to_owned())),
            result = tokio::time::timeout(LONGEST_STATEMENT, work) => {
                Ok(result.map_err(|_| StoreError::Unavailable("a statement took too long".to_owned()))??)
            }
        }
    }
}

impl Session {
    pub async fn fetch(&mut self, query: Query<'_>) -> Result<Vec<PgRow>, StoreError> {
        let (started, summary) = (Instant::now(), self.purpose.summary());
        let _span = telemetry::database_span(summary);
        let rows = match self.store.prepares_statements || self.is_in_transaction {
            true => self.run(query).await,
            false => self.run_in_transaction(query).await,
        };
        let error = rows.as_ref().err().map(StoreError::class);
        telemetry::metrics().inspect(|metrics| metrics.statement(summary, error, started.elapsed()));
        rows
    }

    async fn run(&mut self, query: Query<'_>) -> Result<Vec<PgRow>, StoreError> {
        let (store, connection) = self.start()?;
        let rows = store.while_up(query.fetch_all(&mut *connection)).await;
        // Otherwise each connection would keep room for the largest statement that it has seen.
        connection.shrink_buffers();
        self.finish(rows)
    }

    /// Parsing and running are two exchanges, and only a transaction keeps a pooler on one server for both.
    async fn run_in_transaction(&mut self, query: Query<'_>) -> Result<Vec<PgRow>, StoreError> {
        self.is_in_transaction = true;
        self.execute(BEGIN).await?;
        let rows = self.run(query).await?;
        self.execute("COMMIT").await?;
        self.is_in_transaction = false;
        Ok(rows)
    }

    /// Runs a statement that always gives one row.
    pub async fn fetch_one(&mut self, query: Query<'_>) -> Result<PgRow, StoreError> {
        self.fetch(query).await?.pop().ok_or(sqlx::Error::RowNotFound.into())
    }

    /// Starts a transaction with `statement`. Dropping the session rolls it back.
    pub async fn begin(mut self, statement: &'static str) -> Result<Self, StoreError> {
        self.is_in_transaction = true;
        self.execute(statement).await.map(|()| self)
    }

    pub async fn commit(mut self) -> Result<(), StoreError> {
        self.execute("COMMIT").await?;
        self.is_in_transaction = false;
        Ok(())
    }

    pub async fn execute(&mut self, statements: &'static str) -> Result<(), StoreError> {
        let (store, connection) = self.start()?;
        let result = store.while_up(sqlx::Executor::execute(connection, statements)).await;
        self.finish(result.map(drop))
    }

    fn start(&mut self) -> Result<(&Store, &mut PgConnection), StoreError> {
        self.is_in_statement = true;
        Ok((&self.store, self.connection.as_deref_mut().ok_or(sqlx::Error::PoolClosed)?))
    }

    fn finish<T>(&mut self, result: Result<T, StoreError>) -> Result<T, StoreError> {
        // A connection that is read-only stays so, and the next may reach a new primary.
        self.is_in_statement = matches!(result, Err(StoreError::Unavailable(_) | StoreError::ReadOnly(_)));
        result.map_err(|error| self.store.check_room(0).err().unwrap_or(error))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else { return };
        if self.is_in_statement && self.store.folder.is_none() {
            // It may be stuck, and would then take a place in the pool for ever.
            drop(connection.detach());
        } else if let (true, Ok(runtime)) = (self.is_in_transaction, tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move {
                if sqlx::Executor::execute(&mut *connection, "ROLLBACK").await.is_err() {
                    connection.close_on_drop();
                }
            });
        }
    }
}
