//! All SQL, and the embedded database.
//!
//! Nothing here depends on session state, so it works behind a transaction pooler and on the
//! embedded database's one connection. No method holds one connection while it waits for another.
//!
//! # SQL views
//!
//! The tables are private, and only these views are promised. A read-only role can be given them alone. They need a
//! Postgres of your own, as the embedded database is out of reach.
//!
//! In both views a secret is `"(sensitive)"`, the presence of an item or object is `{}`, and NUL is U+FFFD. They leave
//! out damaged rows. They parse each row's JSON, so filter by `kind`, `name` or `time`. Only `time` has an index.
//!
//! ## `fieldwarden.ownership`
//!
//! There is one row for each field and each manager that declares it or is dropping it. A field that only an `absent`
//! rule removes has none.
//!
//! - `scope`, `kind`, `name` (text): The resource. No scope is `''`.
//! - `path` (text): The field.
//! - `value` (jsonb): What live last showed, or null.
//! - `writer` (text): Who last changed it, if known.
//! - `owners` (`text[]`): Its owners, if any.
//! - `owner_basis` (text): The first of `HOLD`, `RULE` and `CLAIM` that applies, or null.
//! - `owned_since` (timestamptz): Since when the first of the owners has owned it.
//! - `manager` (text): The manager that this row is about.
//! - `wanted` (jsonb): Its declared value. Null if it is dropping the field.
//! - `unmet_reason` (text): The reason why it did not get that value when it last asked, or null.
//! - `rule` (text): The rule that decided. Null for the default.
//!
//! ```sql
//! SELECT path, value, owners, manager, wanted, unmet_reason
//! FROM fieldwarden.ownership WHERE kind = 'apps.Deployment' AND name = 'shop/web';
//! ```
//!
//! ## `fieldwarden.history`
//!
//! There is one row for each change in each event. An event without changes has one row, with nulls from `path` to
//! `message`.
//!
//! - `event_id` (text): The event's id, as in the API. Do not sort by it.
//! - `time` (timestamptz): When it was stored.
//! - `type` (text): The type of event, such as `DECISION`.
//! - `scope`, `kind`, `name` (text): The resource. A part that the event lacks is `''`, such as the name for a change
//!   of policy.
//! - `manager` (text): Who acted or was acted on. For an outside change, the writer if known.
//! - `decision_id` (uuid): The decision that it belongs to, if any.
//! - `policy_revision` (bigint): The revision of the kind's policy at the time.
//! - `source_name`, `source_uid` (text): The proposal's `source`, if it had one.
//! - `source_generation` (bigint): That source's generation.
//! - `caller` (text): The authenticated caller. Null if there was no access file.
//! - `trace_id` (text): The call's trace, if it had one.
//! - `summary` (text): The event in one line.
//! - `path` (text): The field; a pattern for holds and pauses.
//! - `before`, `after` (jsonb): The values. For a field that was not sent, `after` is what was wanted. For
//!   `OWNER_CHANGE`, they are lists of owners.
//! - `reason` (text): In a decision or a `STOPPED` event, the field's reason.
//! - `rule` (text): The rule that decided. Null for the default.
//! - `message` (text): The reason's sentence, or a warning.
//! - `user_name` (text): The writer's authenticated user, if the gate saw the write or `Observe` was told. Otherwise
//!   null.
//!
//! The fields that were reverted most in the last day:
//!
//! ```sql
//! SELECT kind, name, path, manager, count(*) AS reverts
//! FROM fieldwarden.history WHERE time > now() - interval '1 day' AND reason = 'DRIFT_REVERTED'
//! GROUP BY 1, 2, 3, 4 ORDER BY reverts DESC;
//! ```

mod agents;
mod archive;
mod census;
mod clock;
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
pub use resources::{NewCommit, ResourceId, Snapshot, StoredRow, StoredText};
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
    clock: Arc<clock::Clock>,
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
