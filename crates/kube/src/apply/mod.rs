//! `kube apply` and `kube delete`.

mod autoscalers;
mod dependents;
mod foundations;

mod misspelt;
mod plan;
mod prune;
mod reconcile;
mod refusal;
mod releases;
mod report;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, bail};
use fieldwarden_client::Client;
use fieldwarden_core::document::Value;
use fieldwarden_service::Usage;
use futures_util::{StreamExt, stream};

use crate::cluster::scope::{Bound, Scoping, SecondCluster};
use crate::cluster::{Kubeconfig, kinds};
use crate::object::Identity;
use autoscalers::Autoscalers;
use plan::{Object, Planner, is_foundation};
use reconcile::{Reconciler, Wish};

const OBJECTS_AT_ONCE: usize = 16;
/// Kubernetes takes no longer name for a field manager.
/// Limit (the agent and the gate): The manager's name in `kube apply`: {} bytes.
const LONGEST_MANAGER: usize = 128;
const DEFINITION_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Manifest {
    /// Its file, and which object of that it is.
    pub origin: String,
    pub document: Value,
}

/// For the user to read.
pub enum Line {
    /// What became of an object.
    Result(String),
    Note(String),
}

/// How a run ends, the worst last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Done,
    Blocked,
    Failed,
}

/// What a run is given besides its flags.
pub struct Input {
    pub manifests: Vec<Manifest>,
    pub broker: Client,
    pub print: fn(Line),
}

#[derive(clap::Args)]
pub struct Options {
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
#[group(id = "applying")]
pub struct Apply {
    #[command(flatten)]
    pub options: Options,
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

impl Options {
    pub fn check(&self) -> Result<(), Usage> {
        if self.manager.is_empty() || self.manager.len() > LONGEST_MANAGER {
            return Err(Usage(format!("--as needs a name of at most {LONGEST_MANAGER} bytes")));
        }
        self.scoping.check()
    }

    /// It writes nothing to the cluster.
    async fn open(&self, remote: Client, print: fn(Line), force: bool) -> anyhow::Result<Reconciler<'_>> {
        let cluster = self.kubeconfig.connect().await?;
        let Bound { scope, notice } = self.scoping.bind(&cluster, &remote, SecondCluster::Stops, self.dry_run).await?;
        notice.inspect(|notice| print(Line::Note(format!("note: {notice}"))));
        let (releases, held_by_owner) = Default::default();
        Ok(Reconciler { cluster, remote, scope, options: self, print, force, releases, held_by_owner })
    }

    pub async fn delete(&self, Input { manifests, broker, print }: Input) -> anyhow::Result<Ending> {
        let reconciler = self.open(broker, print, false).await?;
        let mut planner = Planner::new(&reconciler, kinds::discover(&reconciler.cluster).await?);
        let plan = planner.plan(manifests, false).await?;
        let mut progress = Progress::new(&reconciler);
        progress.remove(&plan.objects, &planner.kinds, Wish::Delete).await?;
        Ok(progress.ending)
    }
}

/// How the objects so far have fared.
struct Progress<'r> {
    reconciler: &'r Reconciler<'r>,
    ending: Ending,
    is_incomplete: bool,
    staying: BTreeSet<Identity>,
    removed: BTreeSet<Identity>,
}

impl<'r> Progress<'r> {
    fn new(reconciler: &'r Reconciler<'r>) -> Self {
        Self {
            reconciler,
            ending: Ending::Done,
            is_incomplete: false,
            staying: BTreeSet::new(),
            removed: BTreeSet::new(),
        }
    }

    /// Reconciles them, and prints their reports.
    async fn run(&mut self, objects: Vec<&Object>, wish: Wish<'_>) {
        let reconciler = self.reconciler;
        let mut reports =
            stream::iter(&objects).map(|object| reconciler.reconcile(object, wish)).buffered(OBJECTS_AT_ONCE);
        for object in &objects {
            let Some(report) = reports.next().await else { break };
            self.ending = self.ending.max(report.ending);
            self.is_incomplete |= report.is_incomplete;
            if report.is_removed { &mut self.removed } else { &mut self.staying }.insert(object.identity.clone());
            (reconciler.print)(Line::Result(report.lines.join("\n")));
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
                    if matches!(wish, Wish::Delete) {
                        self.ending = self.ending.max(Ending::Blocked);
                    }
                    (self.reconciler.print)(Line::Result(format!(
                        "{}: kept, as it would take {inner} along",
                        foundation.identity
                    )));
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

impl Apply {
    pub async fn run(&self, Input { manifests, broker, print }: Input) -> anyhow::Result<Ending> {
        let reconciler = self.options.open(broker, print, self.force).await?;
        let mut planner = Planner::new(&reconciler, kinds::discover(&reconciler.cluster).await?);
        let plan = planner.plan(manifests, true).await?;
        let found = Autoscalers::find(&reconciler.cluster, &plan.objects).await.context("nothing was written")?;
        let autoscalers = found.staying(&BTreeSet::new());
        // Whether it may list them is better known before the first write.
        let leftovers = if self.prune { prune::leftovers(&reconciler, &plan, self).await? } else { Vec::new() };
        let objects = planner.store_drafts(plan.objects).await?;

        let mut progress = Progress::new(&reconciler);
        let (foundations, others) = objects.iter().partition(|object| is_foundation(&object.identity));
        progress.run(foundations, Wish::Apply(&autoscalers)).await;
        if !self.options.dry_run && progress.ending != Ending::Failed {
            planner.await_definitions(&objects, DEFINITION_TIMEOUT).await?;
        }
        progress.run(others, Wish::Apply(&autoscalers)).await;
        if progress.is_incomplete && !leftovers.is_empty() {
            reconciler.note("nothing was pruned, as not everything was applied".to_owned());
        } else {
            let leftovers = planner.locate(leftovers).await?;
            let pruned = progress.remove(&leftovers, &planner.kinds, Wish::Prune).await;
            progress.take_back_counts(&objects, found).await?;
            pruned?;
        }
        Ok(progress.ending)
    }
}
