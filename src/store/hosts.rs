//! Finds the host of a database that is fit to decide on.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Executor, PgConnection, Row};
use tokio::time::{Instant, timeout_at};

use super::{ConnectError, Database, tunnel, url};

/// Once a primary is found, how much longer the other hosts have to answer.
const WAIT_FOR_OTHERS: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("{}", .0.as_database_error().map_or(.0.to_string(), |refusal| refusal.message().to_owned()))]
    Silent(#[from] sqlx::Error),
    #[error("it did not answer")]
    Slow,
    #[error("it is a standby, whose rows may be old; connect to the primary")]
    Standby,
    #[error("it is read-only, and target_session_attrs is read-write")]
    ReadOnly,
    #[error(
        "it is a former primary, which lacks what its successor has stored; start the successor, or restart the broker to go back"
    )]
    Superseded,
    /// At any other level, a statement that has waited for a lock does not see what the lock's holder committed.
    #[error(
        "its transactions are {0}, so a write could miss a pause; \
        run ALTER ROLE CURRENT_USER SET default_transaction_isolation = 'read committed'"
    )]
    Isolation(String),
}

pub(super) struct Hosts {
    pub options: Vec<PgConnectOptions>,
    needs_writes: bool,
}

pub(super) struct Primary {
    /// Among the hosts.
    pub place: usize,
    pub connection: PgConnection,
    /// Known only if there are several hosts. Some hosted databases do not tell.
    pub timeline: Option<Timeline>,
}

impl Primary {
    fn is_before(&self, other: Timeline) -> bool {
        self.timeline.is_some_and(|own| own.is_before(other))
    }
}

/// Each promotion in a cluster starts a higher one.
#[derive(Clone, Copy)]
pub(super) struct Timeline {
    cluster: i64,
    number: i64,
}

impl Timeline {
    pub fn is_before(self, other: Self) -> bool {
        self.cluster == other.cluster && self.number < other.number
    }

    async fn of(connection: &mut PgConnection) -> Option<Self> {
        const TIMELINE: &str = "SELECT system_identifier, ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint \
            FROM pg_control_system()";
        let row = connection.fetch_one(TIMELINE).await.ok()?;
        Some(Self { cluster: row.try_get(0).ok()?, number: row.try_get(1).ok()? })
    }
}

impl Hosts {
    pub fn of(database: &Database) -> Result<Self, ConnectError> {
        let urls = url::by_host(&database.url)?;
        url::check_parameters(&urls[0])?;
        let options = |url| {
            let options = PgConnectOptions::from_url(url).map_err(|_| ConnectError::BadUrl)?;
            // Poolers refuse the start-up parameter, and no float is ever read.
            let options = options.extra_float_digits(None).application_name("fieldwarden").disable_statement_logging();
            let options = if database.prepares_statements { options } else { options.statement_cache_capacity(0) };
            tunnel::around(options, url).map_err(|error| ConnectError::Unreachable(error.to_string()))
        };
        let options = urls.iter().map(options).collect::<Result<_, _>>()?;
        Ok(Self { options, needs_writes: url::needs_writes(&urls[0])? })
    }

    pub fn name(&self, place: usize) -> String {
        format!("{}:{}", self.options[place].get_host(), self.options[place].get_port())
    }

    pub async fn check(&self, connection: &mut PgConnection) -> Result<(), Unfit> {
        const STANDING: &str = "SELECT pg_is_in_recovery(), current_setting('transaction_read_only') = 'on', \
            current_setting('transaction_isolation')";
        let row = connection.fetch_one(STANDING).await?;
        match (row.try_get(0)?, row.try_get(1)?, row.try_get(2)?) {
            (true, _, _) => Err(Unfit::Standby),
            (_, true, _) if self.needs_writes => Err(Unfit::ReadOnly),
            (_, _, "read committed") => Ok(()),
            (_, _, other) => Err(Unfit::Isolation(other.to_owned())),
        }
    }

    /// Asks all at once. A former primary may have come back, so none will do that is before another, or before `known`.
    pub async fn find_primary(&self, patience: Duration, known: Option<Timeline>) -> Result<Primary, ConnectError> {
        let ask = async |place| (place, self.ask(place, known).await);
        let mut asking = FuturesUnordered::from_iter((0..self.options.len()).map(ask));
        let (mut deadline, mut primaries) = (Instant::now() + patience, Vec::new());
        let mut troubles = Vec::from_iter(self.options.iter().map(|_| Unfit::Slow));
        while let Ok(Some((place, answer))) = timeout_at(deadline, asking.next()).await {
            match answer {
                Ok(primary) => {
                    primaries.push(primary);
                    deadline = deadline.min(Instant::now() + WAIT_FOR_OTHERS);
                }
                Err(trouble) => troubles[place] = trouble,
            }
        }
        let timelines = Vec::from_iter(primaries.iter().filter_map(|primary| primary.timeline));
        primaries.retain(|primary| !timelines.iter().any(|other| primary.is_before(*other)));
        primaries.into_iter().min_by_key(|primary| primary.place).ok_or_else(|| self.failure(troubles))
    }

    async fn ask(&self, place: usize, known: Option<Timeline>) -> Result<Primary, Unfit> {
        let mut connection = self.options[place].connect().await?;
        self.check(&mut connection).await?;
        let timeline = if self.options.len() > 1 { Timeline::of(&mut connection).await } else { None };
        let primary = Primary { place, connection, timeline };
        if known.is_some_and(|known| primary.is_before(known)) { Err(Unfit::Superseded) } else { Ok(primary) }
    }

    fn failure(&self, troubles: Vec<Unfit>) -> ConnectError {
        match <[_; 1]>::try_from(troubles) {
            Ok([trouble @ (Unfit::Silent(_) | Unfit::Slow)]) => ConnectError::Unreachable(trouble.to_string()),
            Ok([trouble]) => ConnectError::Unfit(trouble),
            Err(troubles) => {
                let named =
                    troubles.iter().enumerate().map(|(place, trouble)| format!("{} ({trouble})", self.name(place)));
                ConnectError::Unreachable(format!("none of its hosts will do: {}", Vec::from_iter(named).join(", ")))
            }
        }
    }
}
