//! `policy apply --shadow` and `policy shadow`.

use indexmap::IndexMap;

use crate::cli::Usage;
use crate::cli::dial::Dial;
use crate::cli::output::{self, Output, cell, count, say};
use crate::cli::values::{self, value};
use crate::client::Client;
use crate::proto::{self, EndShadowRequest, GetShadowRequest, GetShadowResponse, ShadowDifference, StartShadowRequest};

const MOST_SHOWN: usize = 50;
const MOST_ROWS_PER_PATH: usize = 5;

pub async fn start(
    mut files: Vec<proto::PolicyFile>,
    dial: &Dial,
    dry_run: bool,
    output: &Output,
) -> anyhow::Result<()> {
    if files.len() != 1 {
        return Err(Usage("--shadow needs exactly one policy".to_owned()).into());
    }
    let request = StartShadowRequest { file: files.pop(), validate_only: dry_run };
    let answer = dial.connect().await?.policies().start_shadow(request).await?.into_inner();
    if output.is_json() {
        return output::json(&answer);
    }
    let (proto::Policy { kind, revision, .. }, runs) =
        (answer.policy.unwrap_or_default(), if dry_run { "would run" } else { "runs" });
    say(format_args!(
        "{kind}: the candidate {runs} beside revision {revision}; see `fieldwarden policy shadow {kind}`"
    ))?;
    answer.warnings.iter().try_for_each(|warning| say(format_args!("  warning: {warning}")))
}

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  fieldwarden policy apply --shadow new.policy.yaml
  fieldwarden policy shadow apps.Deployment
  fieldwarden policy shadow apps.Deployment --promote")]
pub struct Shadow {
    /// The kind that the policy governs, such as apps.Deployment
    kind: String,
    /// Put the candidate in force
    #[arg(long, conflicts_with = "drop")]
    promote: bool,
    /// End it, and forget what was found
    #[arg(long)]
    drop: bool,
    #[command(flatten)]
    output: Output,
}

impl Shadow {
    pub async fn run(self, remote: &Client) -> anyhow::Result<()> {
        let Self { kind, promote, drop, output } = self;
        if !(promote || drop) {
            let report = remote.policies().get_shadow(GetShadowRequest { kind }).await?.into_inner();
            return if output.is_json() { output::json(&report) } else { print(&report) };
        }
        let request = EndShadowRequest { kind: kind.clone(), promote, validate_only: false };
        let answer = remote.policies().end_shadow(request).await?.into_inner();
        match &answer.result {
            _ if output.is_json() => output::json(&answer),
            Some(applied) => super::print_applied(applied, false),
            None => say(format_args!("{kind}: the candidate was dropped")),
        }
    }
}

fn print(report: &GetShadowResponse) -> anyhow::Result<()> {
    let (since, compared) = (values::time(report.create_time.as_ref()), count(report.compared_count as usize, "call"));
    let skipped =
        if report.skipped_count == 0 { String::new() } else { format!(", and {} were skipped", report.skipped_count) };
    say(format_args!("{compared} compared since {since}; {} would differ{skipped}.", report.differing_count))?;
    if report.differences.is_empty() {
        return say("A change may show only when a manager's wish changes, as at its next deploy.");
    }
    say("")?;
    let (defaults, others): (Vec<_>, Vec<_>) = report.differences.iter().partition(|found| found.server_default);
    let mut by_path = IndexMap::<_, Vec<_>>::new();
    others.iter().for_each(|found| by_path.entry(&found.path).or_default().push(*found));
    // Each field is shown before any is shown again.
    let rows_per_path = (MOST_SHOWN / by_path.len().max(1)).clamp(1, MOST_ROWS_PER_PATH);
    let shown = Vec::from_iter(by_path.values().flat_map(|found| found.iter().take(rows_per_path)).take(MOST_SHOWN));
    if !shown.is_empty() {
        output::table(&["RESOURCE", "FIELD", "IN FORCE", "CANDIDATE"], shown.iter().map(|found| row(found)))?;
    }
    if others.len() > shown.len() {
        say(format_args!("and {} more; -o json has them", others.len() - shown.len()))?;
    }
    if let Some(first) = defaults.first() {
        let (defaults, example) = (count(defaults.len(), "difference"), output::escape(&first.path));
        say(format_args!("{defaults} in what the server fills in by itself, such as {example}; -o json has them"))?;
    }
    Ok(())
}

fn row(found: &ShadowDifference) -> Vec<Vec<String>> {
    let side = |result: &Option<proto::ShadowResult>, is_removal: bool| {
        let result = result.clone().unwrap_or_default();
        let why = if result.reason == 0 { result.outcome.clone() } else { values::reason_name(result.reason()) };
        match (result.value_json.as_str(), is_removal) {
            ("", true) => vec![format!("REMOVED ({why})")],
            ("", false) if found.path.is_empty() => cell(result.outcome),
            (json, _) => vec![format!("{} ({why})", value(json))],
        }
    };
    let resource = found.resource.clone().map(|resource| proto::ResourceRef { kind: String::new(), ..resource });
    let resource = vec![values::resource_name(resource.as_ref()), format!("by {}", found.manager)];
    vec![resource, cell(values::path(&found.path)), side(&found.in_force, false), side(&found.candidate, found.removal)]
}
