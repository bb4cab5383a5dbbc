//! `kube apply` and `kube delete`.

mod autoscalers;
mod dependents;
mod foundations;
mod input;
mod misspelt;
mod plan;
mod prune;
mod reconcile;
mod refusal;
mod releases;
mod report;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::cluster::Kubeconfig;
use super::kinds;
use super::scope::{Bound, Scoping, SecondCluster};
use crate::cli::output;
use crate::cli::remote::Dial;
use crate::cli::{Exit, Outcome, Usage};
use anyhow::{Context, bail};
use autoscalers::Autoscalers;

use plan::{Object, Planner, is_foundation};
use reconcile::{Reconciler, Wish};

const OBJECTS_AT_ONCE: usize = 16;
/// Kubernetes takes no longer name for a field manager.
const LONGEST_MANAGER: usize = 128;
const DEFINITION_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Manifests {
    /// A file, a folder of *.yaml, *.yml and *.json, or - for stdin
    #[arg(short, long, required = true, value_name = "FILE|FOLDER|-")]
    filename: Vec<PathBuf>,
    /// Also read the folders below
    #[arg(short = 'R', long)]
    recursive: bool,
    /// The manager whose manifests these are, such as the name of a release
    #[arg(long = "as", value_name = "MANAGER")]
    manager: String,
    /// For objects that name none. With --as, it names the set of manifests [default: the kubeconfig's]
    #[arg(short, long)]
    namespace: Option<String>,
    #[command(flatten)]
    scoping: Scoping,
    /// Go on without the input's Helm hooks, which this cannot run
    #[arg(long)]
    skip_hooks: bool,
    /// Also delete an object that this manager did not make, or that another tool has written to since
    #[arg(long)]
    delete_shared: bool,
    /// Show what would change, and write and record nothing
    #[arg(long)]
    dry_run: bool,
    /// Where the manifests come from, such as a commit, for the history
    #[arg(long, value_name = "TEXT")]
    source: Option<String>,
    #[command(flatten)]
    kubeconfig: Kubeconfig,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  helm template web ./chart -n shop --dry-run=server --take-ownership |
    fieldwarden kube apply -f - --as web -n shop --prune
  fieldwarden kube apply -f manifests/ --as platform --dry-run")]
pub struct Apply {
    #[command(flatten)]
    manifests: Manifests,
    /// Delete what was applied with this --as and -n, and the input no longer has
    #[arg(long)]
    prune: bool,
    /// With --prune: also PersistentVolumeClaims, and objects without a namespace
    #[arg(long, requires = "prune")]
    prune_all: bool,
    /// With --prune: go on although the input shares no object with what was applied before
    #[arg(long, requires = "prune")]
    prune_unrelated: bool,
    /// Take fields that other managers claim, and replace values of a Secret that this manager has not applied before
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct Delete {
    #[command(flatten)]
    manifests: Manifests,
}

impl Manifests {
    /// Reads and checks everything, and writes nothing.
    async fn open(&self, dial: &Dial, force: bool) -> anyhow::Result<(Reconciler<'_>, Vec<input::Manifest>)> {
        if self.manager.is_empty() || self.manager.len() > LONGEST_MANAGER {
            return Err(Usage(format!("--as needs a name of at most {LONGEST_MANAGER} bytes")).into());
        }
        self.scoping.check()?;
        let manifests = input::read(&self.filename, self.recursive)?;
        let (cluster, remote) = tokio::try_join!(self.kubeconfig.connect(), dial.connect())?;
        let Bound { scope, notice } = self.scoping.bind(&cluster, &remote, SecondCluster::Stops, self.dry_run).await?;
        notice.inspect(|notice| output::note(format_args!("note: {notice}")));
        Ok((
            Reconciler {
                cluster,
                remote,
                scope,
                options: self,
                force,
                releases: Default::default(),
                held_by_owner: Default::default(),
            },
            manifests,
        ))
    }
}

/// How the objects so far have fared.
struct Progress<'r> {
    reconciler: &'r Reconciler<'r>,
    exit: Exit,
    is_incomplete: bool,
    staying: BTreeSet<super::object::Identity>,
    removed: BTreeSet<super::object::Identity>,
}

/// A reader that has gone must not stop a deploy halfway.
fn print(text: String) {
    let _ = output::say(text);
}

impl<'r> Progress<'r> {
    fn new(reconciler: &'r Reconciler<'r>) -> Self {
        Self { reconciler, exit: Exit::Done, is_incomplete: false, staying: BTreeSet::new(), removed: BTreeSet::new() }
    }

    /// Reconciles them, and prints their reports.
    async fn run(&mut self, objects: Vec<&Object>, wish: Wish<'_>) {
        let reconciler = self.reconciler;
        let mut reports =
            stream::iter(&objects).map(|object| reconciler.reconcile(object, wish)).buffered(OBJECTS_AT_ONCE);
        for object in &objects {
            let Some(report) = reports.next().await else { break };
            self.exit = worse(self.exit, report.exit);
            self.is_incomplete |= report.is_incomplete;
            if report.is_removed { &mut self.removed } else { &mut self.staying }.insert(object.identity.clone());
            print(report.lines.join("\n"));
        }
    }

    /// Namespaces and definitions go last.
    async fn remove(&mut self, objects: &[Object], kinds: &kinds::Kinds, wish: Wish<'_>) -> anyhow::Result<()> {
        if !objects.is_empty() {
            self.reconciler.held_by_owner.get_or_try_init(|| dependents::held_by_owner(self.reconciler, kinds)).await?;
        }
        let (foundations, others): (Vec<_>, _) = objects.iter().partition(|object| is_foundation(&object.identity));
        self.run(others, wish).await;
        for foundation in foundations {
            let company =
                foundations::Company { reconciler: self.reconciler, staying: &self.staying, removed: &self.removed };
            match company.needing(&foundation.identity).await? {
                Some(inner) => {
                    self.exit = worse(self.exit, if matches!(wish, Wish::Delete) { Exit::Blocked } else { Exit::Done });
                    print(format!("{}: kept, as it would take {inner} along", foundation.identity));
                }
                None => self.run(vec![foundation], wish).await,
            }
        }
        Ok(())
    }

    /// Gives the objects whose autoscalers were just removed their declared counts.
    async fn take_back_counts(&mut self, objects: &[Object], before: Autoscalers) -> anyhow::Result<()> {
        let freed = BTreeSet::from_iter(before.going(&self.removed).map(|(_, autoscaler)| autoscaler.target));
        let freed = Vec::from_iter(objects.iter().filter(|object| freed.contains(&object.identity)));
        if freed.is_empty() {
            return Ok(());
        }
        let Reconciler { cluster, options, .. } = self.reconciler;
        let after =
            if options.dry_run { before } else { Autoscalers::find_after(cluster, objects, &self.removed).await? };
        self.run(freed, Wish::Apply(&after.staying(&self.removed))).await;
        match after.going(&self.removed).next().filter(|_| !options.dry_run) {
            Some((lingering, _)) => {
                bail!("{lingering} has not gone yet, and may change the count again; apply once more when it has")
            }
            None => Ok(()),
        }
    }
}

fn worse(a: Exit, b: Exit) -> Exit {
    if a == Exit::Failed || b == Exit::Done { a } else { b }
}

impl Apply {
    pub async fn run(self, dial: &Dial) -> Outcome {
        let (reconciler, manifests) = self.manifests.open(dial, self.force).await?;
        let mut planner = Planner::new(&reconciler, kinds::discover(&reconciler.cluster).await?);
        let plan = planner.plan(manifests, true).await?;
        let found = Autoscalers::find(&reconciler.cluster, &plan.objects).await.context("nothing was written")?;
        let autoscalers = found.staying(&BTreeSet::new());
        // Whether it may list them is better known before the first write.
        let leftovers = if self.prune { prune::leftovers(&reconciler, &plan, &self).await? } else { Vec::new() };
        let objects = planner.store_drafts(plan.objects).await?;

        let mut progress = Progress::new(&reconciler);
        let (foundations, others) = objects.iter().partition(|object| is_foundation(&object.identity));
        progress.run(foundations, Wish::Apply(&autoscalers)).await;
        if !self.manifests.dry_run && progress.exit != Exit::Failed {
            planner.await_definitions(&objects, DEFINITION_TIMEOUT).await?;
        }
        progress.run(others, Wish::Apply(&autoscalers)).await;
        if progress.is_incomplete && !leftovers.is_empty() {
            output::note("nothing was pruned, as not everything was applied");
        } else {
            let leftovers = planner.locate(leftovers).await?;
            let pruned = progress.remove(&leftovers, &planner.kinds, Wish::Prune).await;
            progress.take_back_counts(&objects, found).await?;
            pruned?;
        }
        Ok(progress.exit)
    }
}

impl Delete {
    pub async fn run(self, dial: &Dial) -> Outcome {
        let (reconciler, manifests) = self.manifests.open(dial, false).await?;
        let mut planner = Planner::new(&reconciler, kinds::discover(&reconciler.cluster).await?);
        let plan = planner.plan(manifests, false).await?;
        let mut progress = Progress::new(&reconciler);
        progress.remove(&plan.objects, &planner.kinds, Wish::Delete).await?;
        Ok(progress.exit)
    }
}
