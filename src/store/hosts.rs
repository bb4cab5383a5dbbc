//! Finds the host of a database that is fit to decide on.

use std::cmp::Reverse;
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

    /// Asks all at once. A former primary may have come back beside the new one, so the latest timeline wins.
    pub async fn find_primary(&self, patience: Duration) -> Result<Primary, ConnectError> {
        let mut asking = FuturesUnordered::from_iter((0..self.options.len()).map(|place| self.ask(place)));
        let (mut deadline, mut primaries) = (Instant::now() + patience, Vec::new());
        let mut troubles = Vec::from_iter(self.options.iter().map(|_| Unfit::Slow));
        while let Ok(Some((place, answer))) = timeout_at(deadline, asking.next()).await {
            match answer {
                Ok((connection, timeline)) => {
                    primaries.push((Primary { place, connection }, timeline));
                    deadline = deadline.min(Instant::now() + WAIT_FOR_OTHERS);
                }
                Err(trouble) => troubles[place] = trouble,
            }
        }
        let latest = primaries.into_iter().max_by_key(|(primary, timeline)| (timeline.clone(), Reverse(primary.place)));
        latest.map(|(primary, _)| primary).ok_or_else(|| self.failure(troubles))
    }

    async fn ask(&self, place: usize) -> (usize, Result<(PgConnection, Option<String>), Unfit>) {
        let ask = async {
            let mut connection = self.options[place].connect().await?;
            self.check(&mut connection).await?;
            let timeline = if self.options.len() > 1 { timeline(&mut connection).await } else { None };
            Ok((connection, timeline))
        };
        (place, ask.await)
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

/// In eight hexadecimal digits. Each promotion starts a higher one. Some hosted databases do not tell.
async fn timeline(connection: &mut PgConnection) -> Option<String> {
    connection.fetch_one("SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)").await.ok()?.try_get(0).ok()
}
