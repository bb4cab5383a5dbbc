//! `propose` and `confirm`.

use std::path::PathBuf;

use super::output::{self, Output, cell};
use super::values::{self, Resource};
use super::{Client, Dial, Exit, Outcome, Usage, files};
use crate::document::duration;
use crate::proto::propose_request::Observed;
use crate::proto::{self, ConfirmRequest, ProposeRequest, ProposeResponse};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("observed").required(true), after_help = "\
Examples:
  fieldwarden propose gke.NodePool web --as terraform --desired pool.yaml --missing
  kubectl get deploy web -o json --show-managed-fields |
    fieldwarden propose apps.Deployment shop/web --as ci --desired web.yaml --live - -o patch")]
pub struct Propose {
    #[command(flatten)]
    resource: Resource,
    /// The manager whose wish this is
    #[arg(long = "as", value_name = "MANAGER")]
    manager: String,
    /// What it wants, as JSON or YAML; - is stdin
    #[arg(long, value_name = "FILE", required_unless_present_any = ["remove", "leave", "delete"])]
    desired: Option<PathBuf>,
    /// What the target has
    #[arg(long, value_name = "FILE", group = "observed")]
    live: Option<PathBuf>,
    /// The resource does not exist
    #[arg(long, group = "observed")]
    missing: bool,
    /// Tells a recreated resource from the old one
    #[arg(long, default_value = "", hide_default_value = true)]
    uid: String,
    /// An annotation of the resource, for the policy's overrides
    #[arg(long = "annotation", value_name = "NAME=VALUE", value_parser = parse_annotation)]
    annotations: Vec<(String, String)>,
    /// Facts for the policy's expressions, as JSON or YAML
    #[arg(long, value_name = "FILE")]
    context: Option<PathBuf>,
    /// Change only the fields named, once, and claim nothing
    #[arg(long)]
    edit: bool,
    /// In an edit, a path to delete
    #[arg(long, value_name = "PATH", requires = "edit")]
    remove: Vec<String>,
    /// Drop all of this manager's fields; repeat it until it says done
    #[arg(long, conflicts_with_all = ["desired", "edit", "delete"])]
    leave: bool,
    /// The same, but answer DELETE if no other manager declares anything
    #[arg(long, conflicts_with_all = ["desired", "edit"])]
    delete: bool,
    /// Never create: a missing resource blocks
    #[arg(long)]
    update_only: bool,
    /// Take fields that other managers claim
    #[arg(long)]
    force: bool,
    /// Send nothing if any field is blocked
    #[arg(long)]
    all_or_nothing: bool,
    /// Exit with 3 if any field is blocked, even if there is a patch for the others
    #[arg(long)]
    fail_if_blocked: bool,
    /// Live is fresh, and its version is lower than before because the target has been restored
    #[arg(long)]
    went_back: bool,
    /// Where the wish comes from, such as a commit, for the history
    #[arg(long, value_name = "TEXT")]
    source: Option<String>,
    /// How to write the patch [default: as the policy says]
    #[arg(long)]
    format: Option<PatchFormat>,
    /// Also give the whole resource after the patch
    #[arg(long)]
    include_document: bool,
    /// Also explain the fields that are in sync
    #[arg(long)]
    explain_all: bool,
    /// Decide, but record nothing
    #[arg(long, visible_alias = "validate-only")]
    dry_run: bool,
    /// How to print the answer
    #[arg(short, long, default_value = "table")]
    output: Printing,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PatchFormat {
    /// RFC 7396
    Merge,
    /// RFC 6902
    #[value(alias = "jsonPatch")]
    JsonPatch,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Printing {
    /// The patch, and a reason for each field
    Table,
    /// The API's own message
    Json,
    /// Only the patch, if there is one; the summary goes to stderr
    Patch,
}

fn parse_annotation(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or_else(|| "expected NAME=VALUE".to_owned())
}

impl Propose {
    fn request(&self) -> anyhow::Result<ProposeRequest> {
        let paths = [&self.desired, &self.live, &self.context];
        if paths.iter().filter(|path| path.as_deref() == Some("-".as_ref())).count() > 1 {
            return Err(Usage("only one file can be stdin".to_owned()).into());
        }
        let [desired, live, context] = paths.map(|path| path.as_deref().map(files::read_document).transpose());
        Ok(ProposeRequest {
            custody: None,
            went_back: self.went_back,
            resource: None,
            manager: self.manager.clone(),
            desired_json: desired?.unwrap_or("{}".to_owned()),
            observed: Some(live?.map_or(Observed::Missing(true), Observed::LiveJson)),
            uid: self.uid.clone(),
            annotations: self.annotations.iter().cloned().collect(),
            context_json: context?.unwrap_or_default(),
            intent: match (self.edit, self.leave, self.delete) {
                (true, ..) => proto::Intent::Edit,
                (_, true, _) => proto::Intent::Leave,
                (.., true) => proto::Intent::Delete,
                _ => proto::Intent::Unspecified,
            }
            .into(),
            update_only: self.update_only,
            partial: false,
            ignore_holds: false,
            remove: self.remove.clone(),
            force: self.force,
            all_or_nothing: self.all_or_nothing,
            format: match self.format {
                None => proto::PatchFormat::Unspecified,
                Some(PatchFormat::Merge) => proto::PatchFormat::Merge,
                Some(PatchFormat::JsonPatch) => proto::PatchFormat::JsonPatch,
            }
            .into(),
            include_document: self.include_document,
            explain_all: self.explain_all,
            validate_only: self.dry_run,
            source: self.source.clone().map(|name| proto::Source { name, ..Default::default() }),
        })
    }

    pub async fn run(self, dial: &Dial) -> Outcome {
        let request = self.request()?;
        let remote = dial.connect().await?;
        let request = ProposeRequest { resource: Some(self.resource.to_proto(&remote).await?), ..request };
        let answer = remote.broker().propose(request).await?.into_inner();
        match self.output {
            Printing::Json => output::json(&answer)?,
            Printing::Table => print_answer(&answer)?,
            Printing::Patch => {
                output::note(&answer.summary);
                if needs_confirming(&answer) {
                    output::note(format_args!("decision {}", answer.decision_id));
                }
                next_steps(&answer).iter().for_each(output::note);
                if !answer.patch_json.is_empty() {
                    output::say(&answer.patch_json)?;
                }
            }
        }
        if answer.lacks_managed_fields {
            output::note(
                "note: live has no metadata.managedFields, so other writers have no names; pass kubectl --show-managed-fields",
            );
        }
        let is_blocked = matches!(answer.outcome(), proto::Outcome::Blocked | proto::Outcome::Rejected)
            || (self.fail_if_blocked && answer.fields.iter().any(|field| field.blocked));
        Ok(if is_blocked { Exit::Blocked } else { Exit::Done })
    }
}

fn needs_confirming(answer: &ProposeResponse) -> bool {
    (!answer.patch_json.is_empty() || answer.outcome() == proto::Outcome::Delete) && !answer.decision_id.is_empty()
}

/// What the caller needs besides the patch.
fn next_steps(answer: &ProposeResponse) -> Vec<String> {
    let read = answer.preconditions.clone().unwrap_or_default();
    let done = if answer.done { "nothing of this manager is left" } else { "" };
    let lines = [
        ("update group", &*answer.update_group),
        ("only if its uid is", &read.uid),
        ("only if its version is", &read.version_json),
        ("done", done),
    ];
    lines.into_iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label}: {text}")).collect()
}

fn print_answer(answer: &ProposeResponse) -> anyhow::Result<()> {
    output::say(&answer.summary)?;
    for (label, text) in [("patch", &answer.patch_json), ("document", &answer.document_json)] {
        if !text.is_empty() {
            output::say(format_args!("{label}: {text}"))?;
        }
    }
    next_steps(answer).iter().try_for_each(output::say)?;
    if needs_confirming(answer) {
        let write = if answer.patch_json.is_empty() { "deletion" } else { "patch" };
        output::say(format_args!(
            "decision: {} (once the {write} is sent, tell `fieldwarden confirm`)",
            answer.decision_id
        ))?;
    }
    if let Some(after) = answer.requeue_after {
        output::say(format_args!(
            "ask again in: {}",
            duration::format(chrono::TimeDelta::seconds(after.seconds.max(1)))
        ))?;
    }
    if !answer.fields.is_empty() {
        output::say("")?;
        let row = |field: &proto::FieldDecision| {
            vec![
                cell(values::path(&field.path)),
                cell(values::reason_name(field.reason())),
                values::owners(&field.owners),
                cell(&field.message),
            ]
        };
        output::table(&["FIELD", "REASON", "OWNER", "WHY"], answer.fields.iter().map(row))?;
    }
    if answer.omitted_field_count > 0 {
        output::say(format_args!("and {} more", answer.omitted_field_count))?;
    }
    answer.warnings.iter().try_for_each(|warning| {
        output::say(format_args!("\nwarning {} {}: {}", warning.code, values::path(&warning.path), warning.message))
    })
}

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  fieldwarden confirm gke.NodePool web --as terraform --decision 0b7e5c1a-6f0d-4c59-9d53-1f2f6a9c8e21 --result applied")]
pub struct Confirm {
    #[command(flatten)]
    resource: Resource,
    /// The manager that was given the patch
    #[arg(long = "as", value_name = "MANAGER")]
    manager: String,
    /// The decision's id [default: the manager's accepted write]
    #[arg(long, value_name = "ID", default_value = "", hide_default_value = true)]
    decision: String,
    /// What the target did
    #[arg(long, default_value = "applied")]
    result: WriteResult,
    /// If applied: the resource as the write returned it
    #[arg(long, value_name = "FILE")]
    live: Option<PathBuf>,
    /// If failed: the target's error, for the history
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    error: String,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum WriteResult {
    /// It has finished the write
    Applied,
    /// It will carry it out later
    Accepted,
    /// It refused it, or it was never sent
    Failed,
}

impl Confirm {
    pub async fn run(self, remote: &Client) -> Outcome {
        let result = match self.result {
            WriteResult::Applied => proto::WriteResult::Applied,
            WriteResult::Accepted => proto::WriteResult::Accepted,
            WriteResult::Failed => proto::WriteResult::Failed,
        };
        let why_not = match self.decision.as_str() {
            "" => "this manager has no accepted write; pass the --decision that `propose` printed",
            _ => "this decision has been confirmed or seen already, or is not this manager's on this resource",
        };
        let live_json = self.live.as_deref().map(files::read_document).transpose()?.unwrap_or_default();
        let request = ConfirmRequest {
            resource: Some(self.resource.to_proto(remote).await?),
            manager: self.manager,
            decision_id: self.decision,
            result: result.into(),
            live_json,
            error: self.error,
        };
        let answer = remote.broker().confirm(request).await?.into_inner();
        match (self.output.is_json(), answer.recorded) {
            (true, _) => output::json(&answer)?,
            (_, true) => output::say("recorded")?,
            (_, false) => output::say(format_args!("nothing to record: {why_not}"))?,
        }
        Ok(Exit::Done)
    }
}
