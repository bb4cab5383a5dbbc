//! `hold`, `lift` and `forget`.

use serde::Serialize;

use super::output::{self, Output, say};
use super::values::{self, Resource};
use super::{Client, Exit, Outcome};
use crate::proto::{self, *};

#[derive(clap::Args)]
pub struct Rehearsal {
    /// Say what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub output: Output,
}

impl Rehearsal {
    pub fn print(&self, answer: &impl Serialize, line: &str) -> Outcome {
        let line = if self.dry_run { format!("dry run, nothing changed: {line}") } else { line.to_owned() };
        if self.output.is_json() { output::json(answer) } else { say(line) }.map(|()| Exit::Done)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  fieldwarden hold apps.Deployment shop/web --as on-call --path spec.replicas --for 1h --because 'sale traffic'")]
pub struct Hold {
    #[command(flatten)]
    resource: Resource,
    /// The holder, who alone may write there meanwhile
    #[arg(long = "as", value_name = "MANAGER")]
    manager: String,
    /// What to hold [default: the whole resource]
    #[arg(long = "path", value_name = "PATTERN")]
    paths: Vec<String>,
    /// How long
    #[arg(long = "for", value_name = "DURATION", value_parser = values::parse_duration)]
    duration: proto::Duration,
    /// Why; those whom it blocks are told
    #[arg(long, value_name = "TEXT")]
    because: String,
    #[command(flatten)]
    rehearsal: Rehearsal,
}

impl Hold {
    pub async fn run(self, remote: &Client) -> Outcome {
        let Self { resource, manager, paths, duration, because, rehearsal } = self;
        let request = HoldRequest {
            resource: resource.to_proto(),
            manager,
            paths,
            duration: Some(duration),
            because,
            validate_only: rehearsal.dry_run,
        };
        let answer = remote.admin().hold(request).await?.into_inner();
        answer.warnings.iter().for_each(|warning| output::note(format_args!("warning: {warning}")));
        let hold = answer.hold.clone().unwrap_or_default();
        rehearsal.print(
            &answer,
            &format!(
                "{} holds {} until {}",
                hold.manager,
                hold.paths.join(", "),
                values::time(hold.expire_time.as_ref())
            ),
        )
    }
}

#[derive(clap::Args)]
pub struct Lift {
    #[command(flatten)]
    resource: Resource,
    /// The holder
    #[arg(long = "as", value_name = "MANAGER")]
    manager: String,
    /// Only held paths under this pattern
    #[arg(long = "path", value_name = "PATTERN")]
    paths: Vec<String>,
    #[command(flatten)]
    rehearsal: Rehearsal,
}

impl Lift {
    pub async fn run(self, remote: &Client) -> Outcome {
        let request = LiftRequest {
            resource: self.resource.to_proto(),
            manager: self.manager,
            paths: self.paths,
            validate_only: self.rehearsal.dry_run,
        };
        let answer = remote.admin().lift(request).await?.into_inner();
        self.rehearsal.print(&answer, &answer.result.clone().unwrap_or_default().summary)
    }
}

#[derive(clap::Args)]
pub struct Forget {
    #[command(flatten)]
    resource: Resource,
    #[command(flatten)]
    rehearsal: Rehearsal,
}

impl Forget {
    pub async fn run(self, remote: &Client) -> Outcome {
        let answer = remote
            .admin()
            .forget(ForgetRequest { resource: self.resource.to_proto(), validate_only: self.rehearsal.dry_run })
            .await?
            .into_inner();
        self.rehearsal.print(&answer, &answer.result.clone().unwrap_or_default().summary)
    }
}
