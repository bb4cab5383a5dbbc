//! All SQL, and the embedded database.
//!
//! Nothing here depends on session state, so it works behind a transaction pooler and on the
//! embedded database's one connection. No method holds one connection while it waits for another.

mod agents;
mod archive;
mod census;
mod clusters;
mod connect;
#[cfg(feature = "embedded")]
mod embedded;
mod events;
mod hosts;
mod listing;
mod passes;
mod past;
mod plans;
mod probe;
mod reach;
mod resources;
mod retention;
mod scrub;
mod session;
mod settings;
mod shadows;
mod tags;
mod tunnel;
mod upkeep;
mod url;
mod watch;

pub use crate::engine::{Pause, Selector};
pub use archive::{ArchiveError, Exporter, ImportCounts, Importer};
pub use clusters::Binding;
pub use connect::{ConnectError, Database};
#[cfg(feature = "embedded")]
pub use embedded::{Embedded, EmbeddedError};
pub use events::{EventQuery, StoredCommit};
pub use listing::{Condition, ListQuery, ListedResource, Search};
pub use passes::Start;
pub use past::Past;
pub use plans::PlanName;
pub use reach::{Area, Names, Reach};
pub use resources::{NewCommit, ResourceId, Snapshot, StoredText};
pub use scrub::HistoryRow;
pub use session::Purpose;
pub use settings::{PolicyHead, PolicyRevision, Settings, SettingsChange};
pub use shadows::{Finding, MOST_FINDINGS, Shadow, ShadowCalls};
pub use watch::{Landmark, WatchPlace, WatchPosition};

use std::sync::Arc;

use tokio::sync::Semaphore;

/// A handle on the database. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    pool: sqlx::PgPool,
    /// That of the embedded database, if this is it.
    folder: Option<Arc<std::path::Path>>,
    prepares_statements: bool,
    /// The share of the pool that all but decisions may take.
    spare_connections: Arc<Semaphore>,
    /// Whether the database answered the latest probe.
    is_up: tokio::sync::watch::Receiver<bool>,
    /// A commit has been waiting for a synchronous standby for a while.
    waits_for_standby: Arc<std::sync::atomic::AtomicBool>,
}

/// What a read found, unless that has more bytes than it was allowed.
pub enum Within<T> {
    Fits(T),
    Needs(usize),
}

impl<T> Within<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Within<U> {
        match self {
            Self::Fits(found) => Within::Fits(change(found)),
            Self::Needs(bytes) => Within::Needs(bytes),
        }
    }
}

/// Why the database did not do what it was asked. Its text is for the log, never for a caller.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// A write that fails this way may or may not have been committed.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    #[error("the database is read-only: {0}")]
    ReadOnly(String),
    #[error("the database is out of space or memory: {0}")]
    Full(String),
    #[error("the database refused a statement: {0}")]
    Refused(String),
}

const POOLER_HINT: &str = "behind PgBouncer before 1.21, pass --no-prepared-statements";

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
        match (&error, code.as_ref()) {
            (_, "53100" | "53200") => Self::Full(error.to_string()),
            (_, "26000" | "42P05") => Self::Refused(format!("{error}; {POOLER_HINT}")),
            (_, "25006") => Self::ReadOnly(error.to_string()),
            // Connections, rollbacks, resources and shutdowns.
            (_, code) if ["08", "28", "3D", "40", "53", "57"].iter().any(|class| code.starts_with(class)) => {
                Self::Unavailable(error.to_string())
            }
            (sqlx::Error::Database(_) | sqlx::Error::ColumnDecode { .. } | sqlx::Error::RowNotFound, _) => {
                Self::Refused(error.to_string())
            }
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

impl StoreError {
    /// Its `error.type` in metrics.
    fn class(&self) -> &'static str {
        match self {
            Self::Unavailable(_) | Self::ReadOnly(_) => "unavailable",
            Self::Full(_) => "full",
            Self::Refused(_) => "refused",
        }
    }
}

impl Store {
    /// Follows whether the database answers.
    pub fn availability(&self) -> tokio::sync::watch::Receiver<bool> {
        self.is_up.clone()
    }

    pub fn is_embedded(&self) -> bool {
        self.folder.is_some()
    }

    /// How many connections are idle, and how many in use.
    pub fn connections(&self) -> (u64, u64) {
        let idle = self.pool.num_idle() as u64;
        (idle, u64::from(self.pool.size()).saturating_sub(idle))
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}
