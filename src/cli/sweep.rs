//! `release` and `transfer`, on one resource or on many.

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use super::intervene::Rehearsal;
use super::output::{self, count};
use super::values::{self, Selection};
use super::{Client, Outcome, Usage};
use crate::proto::*;

const CALLS_AT_ONCE: usize = 16;
const MOST_RESOURCES_SHOWN: usize = 20;

/// A change to one manager, on one resource or on all of its resources that match.
#[derive(clap::Args)]
struct Sweep {
    #[command(flatten)]
    selection: Selection,
    /// The manager, exactly
    #[arg(long = "as", visible_alias = "manager", value_name = "MANAGER")]
    manager: String,
    /// Do not ask before changing several resources
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    rehearsal: Rehearsal,
}

/// The JSON output. Its names are promised.
#[derive(Serialize)]
struct Swept {
    results: Vec<SweptResource>,
}

#[derive(Serialize)]
struct SweptResource {
    resource: ResourceRef,
    result: Intervention,
}

impl Sweep {
    /// The resources that still have the manager, so a run that was cut short can simply be repeated.
    async fn resources(&self, remote: &Client, verb: &str) -> anyhow::Result<Vec<ResourceRef>> {
        let selector = self.selection.with_manager(remote, Some(&self.manager)).await?;
        let Selector { kind, name, scope, .. } = selector.clone();
        if !kind.is_empty() && !name.is_empty() && !name.ends_with('*') {
            return Ok(vec![ResourceRef { kind, name, scope: scope.unwrap_or_default() }]);
        }
        if self.manager.is_empty() {
            return Err(Usage("--as must name a manager".to_owned()).into());
        }
        let request = ListResourcesRequest { selector: Some(selector), ..Default::default() };
        let listed = remote.list_resources(request, usize::MAX).await?.resources;
        let resources: Vec<_> = listed
            .into_iter()
            .filter(|summary| summary.managers.contains(&self.manager))
            .filter_map(|summary| summary.resource)
            .collect();
        if resources.is_empty() {
            output::note(format_args!(
                "no resource has the manager {}; `fieldwarden list` shows the names in use",
                self.manager
            ));
        }
        let is_harmless = resources.is_empty() || self.rehearsal.dry_run;
        output::ask_first(
            &format!("{verb} {} on {}?", self.manager, count(resources.len(), "resource")),
            self.yes || is_harmless,
        )?;
        Ok(resources)
    }

    async fn run<Call>(&self, remote: &Client, verb: &str, change: impl Fn(ResourceRef) -> Call) -> Outcome
    where
        Call: Future<Output = Result<Option<Intervention>, tonic::Status>>,
    {
        let resources = self.resources(remote, verb).await?;
        let progress = output::progress(resources.len() as u64, "resources");
        let changes = stream::iter(resources).map(|resource| async {
            let result = change(resource.clone()).await?.unwrap_or_default();
            progress.inc(1);
            Ok::<_, tonic::Status>(SweptResource { resource, result })
        });
        let results: Vec<_> = changes.buffered(CALLS_AT_ONCE).try_collect().await?;
        progress.finish_and_clear();

        let line = |swept: &SweptResource| {
            output::escape(&format!("{}: {}", values::resource_name(Some(&swept.resource)), swept.result.summary))
        };
        let mut lines: Vec<_> = results
            .iter()
            .take(if self.rehearsal.dry_run { usize::MAX } else { MOST_RESOURCES_SHOWN })
            .map(line)
            .collect();
        if results.len() != 1 {
            let changed = count(results.iter().filter(|swept| swept.result.changed).count(), "resource");
            lines.insert(0, format!("{changed} {}", if self.rehearsal.dry_run { "would change" } else { "changed" }));
        }
        self.rehearsal.print(&Swept { results }, &lines.join("\n"))
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
No patch is sent: the fields keep their values, and other managers can claim them.

Examples:
  fieldwarden release apps.Deployment shop/web --as old-operator
  fieldwarden release --as old-operator --dry-run")]
pub struct Release {
    #[command(flatten)]
    sweep: Sweep,
    /// Only the fields under this pattern
    #[arg(long = "path", value_name = "PATTERN")]
    paths: Vec<String>,
}

impl Release {
    pub async fn run(self, remote: &Client) -> Outcome {
        let request = ReleaseRequest {
            resource: None,
            manager: self.sweep.manager.clone(),
            paths: self.paths,
            validate_only: self.sweep.rehearsal.dry_run,
        };
        let release = async |resource| {
            Ok(remote
                .admin()
                .release(ReleaseRequest { resource: Some(resource), ..request.clone() })
                .await?
                .into_inner()
                .result)
        };
        self.sweep.run(remote, "Release", &release).await
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  fieldwarden transfer --as terraform --to tofu --yes")]
pub struct Transfer {
    #[command(flatten)]
    sweep: Sweep,
    /// The name that takes over
    #[arg(long, value_name = "MANAGER")]
    to: String,
}

impl Transfer {
    pub async fn run(self, remote: &Client) -> Outcome {
        let request = TransferRequest {
            resource: None,
            manager: self.sweep.manager.clone(),
            new_manager: self.to,
            validate_only: self.sweep.rehearsal.dry_run,
        };
        let transfer = async |resource| {
            Ok(remote
                .admin()
                .transfer(TransferRequest { resource: Some(resource), ..request.clone() })
                .await?
                .into_inner()
                .result)
        };
        self.sweep.run(remote, "Transfer", &transfer).await
    }
}
