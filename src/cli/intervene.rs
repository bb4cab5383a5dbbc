//! `hold`, `lift` and `forget`.

use std::collections::BTreeSet;

use fieldwarden_kube::cluster::Visit;
use serde::Serialize;

use super::output::{self, Output, say};
use super::values::{self, Resource};
use super::{Client, Exit, Outcome, Usage};
use crate::engine::known_writers::is_short_for;
use crate::engine::name_some;
use crate::proto::{self, *};
use crate::show;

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
    /// The holder, who alone may write there meanwhile [default: your name in the kubeconfig's cluster, if that is the scope]
    #[arg(long = "as", value_name = "MANAGER")]
    manager: Option<String>,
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
        let resource = resource.to_proto(remote).await?;
        let visit = visit(remote, Some(&resource.scope)).await;
        let manager = holder(remote, &resource.scope, manager, visit.as_ref()).await?;
        let mut doubts = Vec::new();
        if let Some(visit) = &visit {
            doubts.extend(is_short_for(&manager, &visit.user).then(|| show::other_name(&manager, &visit.user)));
            doubts.extend(visit.doubts_about(&resource, &paths).await);
        }
        let request = HoldRequest {
            resource: Some(resource),
            manager,
            paths,
            duration: Some(duration),
            because,
            validate_only: rehearsal.dry_run,
        };
        let mut answer = remote.admin().hold(request).await?.into_inner();
        doubts.retain(|doubt| !answer.warnings.contains(doubt));
        answer.warnings.extend(doubts);
        answer.warnings.iter().for_each(|warning| output::note(format_args!("warning: {warning}")));
        let hold = answer.hold.clone().unwrap_or_default();
        let (paths, until) = (hold.paths.join(", "), values::time(hold.expire_time.as_ref()));
        rehearsal.print(&answer, &format!("{} holds {paths} until {until}\n{}", hold.manager, answer.binds))
    }
}

#[derive(clap::Args)]
pub struct Lift {
    #[command(flatten)]
    resource: Resource,
    /// The holder [default: as for `hold`]
    #[arg(long = "as", value_name = "MANAGER")]
    manager: Option<String>,
    /// Only held paths under this pattern
    #[arg(long = "path", value_name = "PATTERN")]
    paths: Vec<String>,
    #[command(flatten)]
    rehearsal: Rehearsal,
}

impl Lift {
    pub async fn run(self, remote: &Client) -> Outcome {
        let resource = self.resource.to_proto(remote).await?;
        let visit = if self.manager.is_none() { visit(remote, Some(&resource.scope)).await } else { None };
        let request = LiftRequest {
            manager: holder(remote, &resource.scope, self.manager, visit.as_ref()).await?,
            resource: Some(resource),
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
            .forget(ForgetRequest {
                resource: Some(self.resource.to_proto(remote).await?),
                validate_only: self.rehearsal.dry_run,
            })
            .await?
            .into_inner();
        self.rehearsal.print(&answer, &answer.result.clone().unwrap_or_default().summary)
    }
}

/// The kubeconfig's cluster, if an agent watches it for `scope`. It is not called unless there is such an agent.
pub async fn visit(remote: &Client, scope: Option<&str>) -> Option<Visit> {
    let agents = remote.history().list_agents(ListAgentsRequest { scope: scope.map(str::to_owned) }).await.ok()?;
    let clusters = agents.into_inner().agents.into_iter().map(|agent| agent.cluster);
    Visit::to(&Vec::from_iter(clusters.filter(|cluster| !cluster.is_empty()))).await
}

async fn holder(remote: &Client, scope: &str, given: Option<String>, visit: Option<&Visit>) -> anyhow::Result<String> {
    if let Some(holder) = given.or_else(|| Some(visit?.user.clone())) {
        return Ok(holder);
    }
    let agents = match remote.history().list_agents(ListAgentsRequest::default()).await {
        Err(status) if status.code() == tonic::Code::PermissionDenied => Vec::new(),
        answer => answer?.into_inner().agents,
    };
    let scopes = BTreeSet::from_iter(agents.iter().map(|agent| agent.scope.as_str()));
    let advice = if scopes.is_empty() || scopes.contains(scope) {
        "give the holder with --as; it has a default only where the kubeconfig's cluster is this scope's".to_owned()
    } else {
        let scopes = name_some(scopes.iter().map(|scope| format!("'{scope}'")));
        format!("agents run only in other scopes: {scopes}; pass one as --scope, or give the holder with --as")
    };
    Err(Usage(advice).into())
}
