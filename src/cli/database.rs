//! `migrate` and `recover`.

use super::intervene::Rehearsal;
use super::output;
use super::{Dial, Exit, Outcome, Usage};
use crate::broker::{self, Actor};
use crate::proto::{Intervention, RecoverRequest, RecoverResponse};
use crate::server::database::Postgres;
use crate::store::Store;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  fieldwarden migrate --database-url postgres://warden@db/fieldwarden")]
pub struct Migrate {
    #[command(flatten)]
    postgres: Postgres,
}

impl Migrate {
    pub async fn run(self) -> Outcome {
        let database = self.postgres.database().ok_or_else(|| Usage("`migrate` needs --database-url".to_owned()))?;
        Store::open(&database).await?.close().await;
        output::say("the database is up to date").map(|()| Exit::Done)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
What a backup says was last applied is old, so an old wish could pass for a new edit. Run this before any
controller reaches the restored data: with --database-url it needs no broker.

Example:
  fieldwarden recover --database-url postgres://warden@db/fieldwarden --yes")]
pub struct Recover {
    #[command(flatten)]
    postgres: Postgres,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    rehearsal: Rehearsal,
}

impl Recover {
    pub async fn run(self, dial: &Dial) -> Outcome {
        let (database, validate_only) = (self.postgres.database(), self.rehearsal.dry_run);
        let place = match &database {
            Some(database) => database.describe_used().await?,
            None => dial.server.clone(),
        };
        output::ask_first(
            &format!("Make every manager adopt each resource again, in {place}?"),
            self.yes || validate_only,
        )?;
        let answer = match database {
            Some(database) => {
                // Opening would migrate it, which a dry run must not.
                if !validate_only {
                    broker::recover(&Store::open(&database).await?, &Actor::default()).await?;
                }
                let result =
                    Intervention { changed: true, summary: broker::RECOVERY_SUMMARY.to_owned(), paths: Vec::new() };
                RecoverResponse { result: Some(result) }
            }
            None => dial.connect().await?.admin().recover(RecoverRequest { validate_only }).await?.into_inner(),
        };
        let summary = answer.result.as_ref().map_or("", |result| &result.summary);
        self.rehearsal.print(&answer, &format!("{place}: {summary}"))
    }
}
