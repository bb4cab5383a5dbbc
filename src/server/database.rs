//! Names, starts and stops a database.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;

use crate::store::{Database, Store};

const CLOSING_TIME: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Postgres {
    /// A Postgres, 15 or later; use the variable if the URL has a password
    #[arg(long, env = "FIELDWARDEN_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,
    /// For a pooler in transaction mode that cannot follow them, such as PgBouncer before 1.21
    #[arg(long, env = "FIELDWARDEN_NO_PREPARED_STATEMENTS", value_parser = BoolishValueParser::new())]
    no_prepared_statements: bool,
}

impl Postgres {
    pub fn database(&self) -> Option<Database> {
        let at = |url| Database { prepares_statements: !self.no_prepared_statements, ..Database::at(url) };
        self.database_url.as_deref().map(at)
    }
}

/// A database, and whatever must live as long as it is used.
pub type Running = (Database, Box<dyn Send>);

#[cfg(feature = "embedded")]
pub async fn start_embedded(folder: PathBuf) -> anyhow::Result<Running> {
    let embedded = tokio::task::spawn_blocking(move || crate::store::Embedded::start(&folder)).await??;
    Ok((embedded.database(), Box::new(embedded)))
}

#[cfg(not(feature = "embedded"))]
pub async fn start_embedded(_: PathBuf) -> anyhow::Result<Running> {
    Err(anyhow::anyhow!(
        "this build has no embedded database; build it with the `embedded` feature, or give `serve` a --database-url"
    ))
}

/// Closes the connections, and then stops the database if it is this process's own.
pub async fn stop(store: &Store, database: Box<dyn Send>) -> anyhow::Result<()> {
    // A database that is away cannot be said goodbye to.
    let _ = tokio::time::timeout(CLOSING_TIME, store.close()).await;
    Ok(tokio::task::spawn_blocking(move || drop(database)).await?)
}
