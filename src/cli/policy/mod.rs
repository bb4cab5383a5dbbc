//! `policy`.

mod offline;
mod shadow;
mod upgrade;

use std::path::PathBuf;

use similar::TextDiff;

use super::output::{self, Output, cell};
use super::{Client, Dial, Exit, Outcome, Usage, files, values};
use crate::document::shell_word;
use crate::policy;
use crate::proto::{self, *};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find every mistake in policy files, with no broker
    Check {
        /// Files, or folders with *.policy.yaml
        #[arg(required = true, value_name = "FILE-OR-FOLDER")]
        paths: Vec<PathBuf>,
    },
    /// Give every policy its newest base, as after an upgrade of the broker
    Upgrade(upgrade::Upgrade),
    /// Put policies in force: all of them or none
    Apply {
        /// Files, or folders with *.policy.yaml
        #[arg(required = true, value_name = "FILE-OR-FOLDER")]
        paths: Vec<PathBuf>,
        /// With one file: fail unless its kind is at this revision; 0 expects no policy
        #[arg(long, value_name = "N")]
        expected_revision: Option<i64>,
        /// With one file: only run it beside the policy in force, for `policy shadow` to report
        #[arg(long)]
        shadow: bool,
        /// Also delete the exceptions that these files lack, in the scopes given
        #[arg(long, requires = "scope", conflicts_with = "shadow")]
        prune: bool,
        /// A scope to prune; "" is the default one. Repeat it for more
        #[arg(long, requires = "prune")]
        scope: Vec<String>,
        /// Say what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Show what a kind's candidate would have done otherwise, or end it
    Shadow(shadow::Shadow),
    /// Print a kind's policy, or an exception
    Get {
        #[command(flatten)]
        which: Which,
        /// An earlier revision
        #[arg(long, value_name = "N")]
        revision: Option<i64>,
        /// With all that it inherits through `extends`
        #[arg(long)]
        resolved: bool,
        #[command(flatten)]
        output: Output,
    },
    /// List the policies and exceptions in force
    List(Output),
    /// Show a kind's revisions, each with what it changed
    History {
        #[command(flatten)]
        which: Which,
        /// How many, the latest first
        #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(i32).range(1..=1_000))]
        limit: i32,
        #[command(flatten)]
        output: Output,
    },
    /// Put an earlier revision's text in force again, as a new revision
    Rollback {
        #[command(flatten)]
        which: Which,
        /// The revision to go back to
        #[arg(long, value_name = "N")]
        to: i64,
        /// Say what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Fail unless the kind is at this revision
        #[arg(long, value_name = "N")]
        expected_revision: Option<i64>,
        #[command(flatten)]
        output: Output,
    },
    /// End a kind's policy, so that its proposals are refused, or end an exception
    Delete {
        #[command(flatten)]
        which: Which,
        /// Fail unless the kind is at this revision
        #[arg(long, value_name = "N")]
        expected_revision: Option<i64>,
        #[command(flatten)]
        output: Output,
    },
    /// Draft a policy from a CustomResourceDefinition or an OpenAPI v3 document, with no broker
    #[command(after_help = "\
The policies go to stdout, and what could not be carried over to stderr.

Examples:
  fieldwarden policy import crds.yaml > operator.policy.yaml
  fieldwarden policy import crds.yaml --kind Certificate > certificate.policy.yaml
  kubectl get --raw /openapi/v3/apis/batch/v1 | fieldwarden policy import - --kind CronJob")]
    Import {
        /// YAML or JSON; - is stdin
        file: PathBuf,
        /// As in the object's `kind`; outside Kubernetes, the schema's name [default: all in the file]
        #[arg(long)]
        kind: Option<String>,
        /// Such as v1 or example.com/v1 [default: the stored version, or the only one]
        #[arg(long, value_name = "VERSION")]
        api_version: Option<String>,
    },
    /// Print the JSON Schema of policy files, for editors
    Schema,
}

/// A kind's policy, or one of its exceptions.
#[derive(clap::Args, Clone, Default)]
pub struct Which {
    /// The kind that the policy governs, such as apps.Deployment
    kind: String,
    /// For an exception: the name or prefix in its `for`
    name: Option<String>,
    /// For an exception: the scope in its `for`
    #[arg(long, requires = "name")]
    scope: Option<String>,
}

impl Which {
    pub fn of_kind(kind: &str) -> Self {
        Self { kind: kind.to_owned(), ..Self::default() }
    }

    fn of(policy: &Policy) -> Self {
        let (scope, name) = policy.exception.clone().map(|target| (target.scope, target.name)).unzip();
        Self { kind: policy.kind.clone(), name, scope: scope.filter(|scope| !scope.is_empty()) }
    }

    fn exception(&self) -> Option<ExceptionTarget> {
        self.name.clone().map(|name| ExceptionTarget { scope: self.scope.clone().unwrap_or_default(), name })
    }

    fn label(&self) -> String {
        let [name, scope] = [&self.name, &self.scope].map(|text| text.clone().unwrap_or_default());
        values::resource_name(Some(&ResourceRef { kind: self.kind.clone(), name, scope }))
    }

    /// What to say of it once `deletion` has ended it.
    fn way_back(&self, deletion: i64) -> String {
        let name = self.name.iter().map(|name| format!(" {}", shell_word(name)));
        let scope = self.scope.iter().map(|scope| format!(" --scope {}", shell_word(scope)));
        let words = shell_word(&self.kind) + &String::from_iter(name.chain(scope));
        format!("`fieldwarden policy rollback {words} --to {}` brings it back", deletion - 1)
    }
}

impl Command {
    pub async fn run(self, dial: &Dial) -> Outcome {
        let remote = || dial.connect();
        match self {
            Self::Check { paths } => return offline::check(&paths),
            Self::Import { file, kind, api_version } => offline::import(&file, kind.as_deref(), api_version.as_deref()),
            Self::Schema => output::raw(format!("{:#}\n", policy::schema()).as_bytes()),
            Self::Shadow(command) => command.run(&remote().await?).await,
            Self::Apply { paths, expected_revision, shadow: true, dry_run, output, .. } => {
                shadow::start(read(&paths, expected_revision)?, dial, dry_run, &output).await
            }
            Self::Apply { mut paths, expected_revision, shadow: false, prune, scope, dry_run, output } => {
                // The last exception may have been taken out of its folder.
                paths.retain(|path| {
                    !prune || !path.is_dir() || files::in_folder(path, "policy").map_or(true, |found| !found.is_empty())
                });
                let files = read(&paths, expected_revision)?;
                let request = ApplyPoliciesRequest { files, validate_only: dry_run, prune_scopes: scope };
                let answer = remote().await?.policies().apply_policies(request).await?.into_inner();
                if output.is_json() {
                    output::json(&answer)
                } else {
                    answer.results.iter().try_for_each(|result| print_applied(result, dry_run))?;
                    answer.pruned.iter().try_for_each(|deletion| print_pruned(deletion, dry_run))
                }
            }
            Self::Upgrade(command) => command.run(&remote().await?).await,
            Self::Get { which, revision, resolved, output } => {
                let found = get(&remote().await?, &which, revision.unwrap_or(0), resolved).await?;
                if output.is_json() {
                    output::json(&GetPolicyResponse { policy: Some(found), exception_texts: Vec::new() })
                } else {
                    output::file_text(&found.text)
                }
            }
            Self::List(output) => list(&remote().await?, &output).await,
            Self::History { which, limit, output } => history(&remote().await?, &which, limit, &output).await,
            Self::Rollback { which, to, expected_revision, dry_run, output } => {
                let answer = roll_back(&remote().await?, &which, to, expected_revision, dry_run).await?;
                if output.is_json() {
                    output::json(&answer)
                } else {
                    print_applied(&answer.result.unwrap_or_default(), dry_run)
                }
            }
            Self::Delete { which, expected_revision, output } => {
                let answer = remote()
                    .await?
                    .policies()
                    .delete_policy(DeletePolicyRequest {
                        kind: which.kind.clone(),
                        exception: which.exception(),
                        expected_revision,
                    })
                    .await?
                    .into_inner();
                let deletion = answer.policy.as_ref().map_or(1, |deletion| deletion.revision);
                let done = format!("{}: deleted; {}", which.label(), which.way_back(deletion));
                if output.is_json() { output::json(&answer) } else { output::say(done) }
            }
        }
        .map(|()| Exit::Done)
    }
}

fn read(paths: &[PathBuf], expected_revision: Option<i64>) -> anyhow::Result<Vec<proto::PolicyFile>> {
    let files = files::read_policies(paths)?;
    if expected_revision.is_some() && files.len() > 1 {
        return Err(Usage("--expected-revision needs exactly one policy".to_owned()).into());
    }
    Ok(files
        .into_iter()
        .map(|file| proto::PolicyFile { text: file.text, file_name: output::escape(&file.name), expected_revision })
        .collect())
}

/// A dry run applies the old text without storing it. A broker that knew no such flag would roll back for real.
async fn roll_back(
    remote: &Client,
    which: &Which,
    revision: i64,
    expected_revision: Option<i64>,
    dry_run: bool,
) -> anyhow::Result<proto::RollbackPolicyResponse> {
    if !dry_run {
        let request = RollbackPolicyRequest {
            kind: which.kind.clone(),
            revision,
            expected_revision,
            exception: which.exception(),
        };
        return Ok(remote.policies().rollback_policy(request).await?.into_inner());
    }
    let file_name = format!("revision {revision}");
    let text = get(remote, which, revision, true).await?.text;
    anyhow::ensure!(!text.is_empty(), "{file_name} is a deletion, and has no text to go back to");
    let trial = ApplyPoliciesRequest {
        files: vec![proto::PolicyFile { text, file_name, expected_revision }],
        validate_only: true,
        prune_scopes: Vec::new(),
    };
    Ok(proto::RollbackPolicyResponse {
        result: remote.policies().apply_policies(trial).await?.into_inner().results.pop(),
    })
}

fn print_applied(result: &AppliedPolicy, dry_run: bool) -> anyhow::Result<()> {
    let policy = result.policy.clone().unwrap_or_default();
    let did = match (result.changed, dry_run) {
        (false, _) => "unchanged at",
        (true, false) => "applied as",
        (true, true) => "would be applied as",
    };
    output::say(format_args!("{}: {did} revision {}", Which::of(&policy).label(), policy.revision))?;
    result.warnings.iter().try_for_each(|warning| output::say(format_args!("  warning: {warning}")))
}

fn print_pruned(deletion: &Policy, dry_run: bool) -> anyhow::Result<()> {
    let which = Which::of(deletion);
    let did =
        if dry_run { "would be pruned".to_owned() } else { format!("pruned; {}", which.way_back(deletion.revision)) };
    output::say(format_args!("{}: {did}", which.label()))
}

pub(super) async fn get(remote: &Client, which: &Which, revision: i64, resolved: bool) -> anyhow::Result<Policy> {
    Ok(remote
        .policies()
        .get_policy(GetPolicyRequest {
            kind: which.kind.clone(),
            revision,
            resolved,
            exception: which.exception(),
            exceptions_scope: None,
        })
        .await?
        .into_inner()
        .policy
        .unwrap_or_default())
}

pub(super) async fn all(remote: &Client, include_exceptions: bool) -> anyhow::Result<ListPoliciesResponse> {
    let mut all = ListPoliciesResponse::default();
    loop {
        let page = remote
            .policies()
            .list_policies(ListPoliciesRequest {
                page_size: 1_000,
                page_token: all.next_page_token,
                include_exceptions,
            })
            .await?
            .into_inner();
        all = ListPoliciesResponse { policies: [all.policies, page.policies].concat(), ..page };
        if all.next_page_token.is_empty() {
            return Ok(all);
        }
    }
}

async fn list(remote: &Client, output: &Output) -> anyhow::Result<()> {
    let all = all(remote, true).await?;
    let row = |policy: &Policy| {
        vec![cell(Which::of(policy).label()), cell(policy.revision), cell(values::time(policy.create_time.as_ref()))]
    };
    match output.is_json() {
        true => output::json(&all),
        false if all.policies.is_empty() => output::say("no policies; add one with `fieldwarden policy apply FILE`"),
        false => output::table(&["KIND", "REVISION", "APPLIED"], all.policies.iter().map(row)),
    }
}

async fn history(remote: &Client, which: &Which, limit: i32, output: &Output) -> anyhow::Result<()> {
    let request = ListPolicyRevisionsRequest {
        kind: which.kind.clone(),
        page_size: limit,
        page_token: String::new(),
        exception: which.exception(),
    };
    let page = remote.policies().list_policy_revisions(request).await?.into_inner();
    if output.is_json() {
        return output::json(&page);
    }
    for Policy { revision, create_time, caller, deleted, .. } in &page.policies {
        let by = if caller.is_empty() { String::new() } else { format!(" by {caller}") };
        output::say(format_args!(
            "revision {revision}: {} {}{by}",
            if *deleted { "deleted" } else { "applied" },
            values::time(create_time.as_ref())
        ))?;
        let texts = async |resolved| {
            let before =
                if *revision > 1 { get(remote, which, revision - 1, resolved).await?.text } else { String::new() };
            anyhow::Ok([before, get(remote, which, *revision, resolved).await?.text])
        };
        let [before, after] = match texts(false).await? {
            // Only its base has changed.
            [before, after] if before == after => texts(true).await?,
            different => different,
        };
        let [before, after] = [before, after].map(|text| text.replace("\r\n", "\n"));
        output::say(
            TextDiff::configure()
                .timeout(std::time::Duration::from_secs(2))
                .diff_lines(&before, &after)
                .unified_diff()
                .missing_newline_hint(false),
        )?;
    }
    Ok(())
}
