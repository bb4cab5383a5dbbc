//! Keeps one watch going for each kind that is wanted, as definitions and policies come and go.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{FutureExt, StreamExt};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::Api;
use kube::core::PartialObjectMeta;
use kube::runtime::watcher;
use tokio::sync::watch::{Sender, channel};
use tokio::sync::{Mutex, Notify};
use tokio::task::JoinSet;

use super::backlog::Backlog;
use super::choice::Watching;
use super::reports::Reporter;
use super::restores::Restores;
use super::roster::{Followed, KindSetup, Roster};
use super::watch::{Health, Watch, api};
use crate::agent::metrics::{AgentReadings, observe_agent};
use crate::cluster::Cluster;
use crate::cluster::kinds::{self, Kind};
use crate::cluster::policies::{Drafter, Governed, may_draft, was_deleted};
use fieldwarden_client::is_outage;
use fieldwarden_client::{Client, describe_error};

/// How often kinds and policies are read again, and how soon after a failure or a new definition.
const ROUND: Duration = Duration::from_secs(30);
const SOON: Duration = Duration::from_secs(1);
/// A definition's schema is published a moment after it is served.
const QUICK_ROUNDS: u32 = 5;
const PATIENCE_WITH_A_SCHEMA: Duration = Duration::from_secs(10);
const REDRAFT_AFTER: Duration = Duration::from_secs(3_600);

struct DraftFailure {
    at: Instant,
    /// As an aggregated API does that has just gone down.
    has_hung: bool,
}

pub struct Supervisor {
    cluster: Cluster,
    watching: Watching,
    remote: Client,
    backlog: Arc<Backlog>,
    roster: Roster,
    restores: Restores,
    /// The groups whose schemas could not be read or drafted from, and when. They are not tried again at each round.
    undraftable: Mutex<HashMap<String, DraftFailure>>,
    /// The kinds of which the log has said that they have no policy.
    unruled: Mutex<HashSet<String>>,
}

impl Supervisor {
    pub fn new(
        cluster: Cluster,
        watching: Watching,
        remote: Client,
        backlog: Arc<Backlog>,
        roster: Roster,
        restores: Restores,
    ) -> Self {
        let measured = (Arc::clone(&backlog), roster.clone());
        observe_agent(move || {
            let (backlog, lag) = measured.0.readings();
            AgentReadings { backlog, lag, kinds: measured.1.counts() }
        });
        Self {
            cluster,
            watching,
            remote,
            backlog,
            roster,
            restores,
            undraftable: Mutex::default(),
            unruled: Mutex::default(),
        }
    }

    pub async fn run(self, has_caught_up: Sender<bool>, reporter: &Reporter) {
        let definitions = Notify::new();
        tokio::join!(
            self.keep_rounds(&definitions, has_caught_up, reporter),
            self.notice_definitions(&definitions),
            reporter.keep_reporting()
        );
    }

    async fn keep_rounds(&self, definitions: &Notify, has_caught_up: Sender<bool>, reporter: &Reporter) {
        let (mut quick_rounds, mut is_failing) = (0, false);
        loop {
            match self.round().await {
                Ok(()) => is_failing = false,
                Err(error) if !std::mem::replace(&mut is_failing, true) => {
                    tracing::warn!("{}; trying again", describe_error(&*error))
                }
                Err(_) => {}
            }
            if !is_failing && !*has_caught_up.borrow() {
                self.catch_up(reporter).await;
                has_caught_up.send_replace(true);
            }
            self.backlog.forget_the_quiet();
            quick_rounds -= u32::from(quick_rounds > 0);
            tokio::time::sleep(SOON).await;
            let rest = if is_failing || quick_rounds > 0 { Duration::ZERO } else { ROUND };
            if tokio::time::timeout(rest, definitions.notified()).await.is_ok() {
                quick_rounds = QUICK_ROUNDS;
            }
            if quick_rounds > 0 {
                self.undraftable.lock().await.retain(|_, failure| failure.has_hung);
            }
        }
    }

    /// Without permission to watch CRDs, a new definition shows at the next round.
    async fn notice_definitions(&self, changed: &Notify) {
        let api = Api::<PartialObjectMeta<CustomResourceDefinition>>::all(self.cluster.client.clone());
        let mut events = watcher::watcher(api, watcher::Config::default().page_size(50)).boxed();
        while let Some(event) = events.next().await {
            match event {
                Ok(watcher::Event::Init | watcher::Event::InitApply(_)) => {}
                Ok(_) => changed.notify_one(),
                Err(_) => tokio::time::sleep(QUICK_ROUNDS * SOON).await,
            }
        }
    }

    async fn catch_up(&self, reporter: &Reporter) {
        let watches: Vec<_> =
            self.roster.lock().values().flatten().flat_map(|followed| followed.health.clone()).collect();
        for mut health in watches {
            health.wait_for(|health| *health != Health::Starting).map(drop).await;
        }
        reporter.report(false).await;
        let [kinds, failing, skipped] = self.roster.counts();
        tracing::info!(kinds, failing, skipped, "watching {}", self.cluster.address);
    }

    async fn round(&self) -> anyhow::Result<()> {
        let served = kinds::discover(&self.cluster).await?;
        let unknown: Vec<_> =
            self.watching.named_kinds().filter(|name| !served.values().any(|kind| kind.is_called(name))).collect();
        // An API server that is starting lists its custom kinds late, so a watch goes only once it fails too.
        self.roster.lock().retain(|name, followed| {
            served.contains_key(name)
                || unknown.contains(&name.as_str())
                || followed.as_ref().is_ok_and(|followed| followed.health() == Health::Watching)
        });
        unknown.into_iter().for_each(|name| self.skip(name, kinds::unknown(&served, name)));
        let mut drafter = Drafter::new(&self.cluster);
        for kind in served.values().filter(|kind| self.watching.wants(kind)) {
            match self.follow(&mut drafter, kind).await {
                Err(error) if error.downcast_ref().is_some_and(is_outage) => return Err(error),
                Err(error) => self.skip(&kind.name, describe_error(&*error)),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn skip(&self, kind: &str, why: String) {
        let earlier = self.roster.lock().insert(kind.to_owned(), Err(why.clone()));
        if earlier.and_then(Result::err).as_ref() != Some(&why) {
            tracing::warn!("skipping {kind}: {why}");
        }
    }

    /// A kind that has no policy and gets none is still watched and gated.
    async fn governed(&self, drafter: &mut Drafter<'_>, kind: &Kind) -> anyhow::Result<Governed> {
        if let Some(governed) = Governed::stored(&self.remote, kind).await? {
            return Ok(governed);
        }
        let (name, group) = (&kind.name, &kind.preferred().group);
        let has_failed =
            self.undraftable.lock().await.get(group).is_some_and(|failure| failure.at.elapsed() < REDRAFT_AFTER);
        let why = if has_failed {
            "its schema cannot be read".to_owned()
        } else if was_deleted(&self.remote, name).await? {
            "`fieldwarden policy rollback` brings back the one that was deleted".to_owned()
        } else if !may_draft(&self.remote, name).await? {
            format!(
                "have someone with the `policies` grant run `fieldwarden kube policy {name} | fieldwarden policy apply -`"
            )
        } else {
            let (error, has_hung) =
                match tokio::time::timeout(PATIENCE_WITH_A_SCHEMA, drafter.governed(&self.remote, kind)).await {
                    Ok(Ok(mut governed)) => return governed.store(&self.remote).await.map(|()| governed),
                    Ok(Err(error)) if error.downcast_ref().is_some_and(is_outage) => return Err(error),
                    Ok(Err(error)) => (describe_error(&*error), false),
                    Err(_) => ("the cluster has not given its schema in 10 seconds".to_owned(), true),
                };
            self.undraftable.lock().await.insert(group.clone(), DraftFailure { at: Instant::now(), has_hung });
            error
        };
        if self.unruled.lock().await.insert(name.clone()) {
            tracing::warn!("{name} has no policy, so it is watched under the defaults: {why}");
        }
        Governed::by_default(kind)
    }

    async fn follow(&self, drafter: &mut Drafter<'_>, kind: &Kind) -> anyhow::Result<()> {
        let governed = self.governed(drafter, kind).await?;
        let setup = KindSetup {
            resource: governed.resource,
            is_namespaced: kind.is_namespaced,
            is_custom: kind.is_custom(),
            reads_managed_fields: governed.policy.reads_managed_fields,
        };
        if let Some(Ok(followed)) = self.roster.lock().get_mut(&kind.name)
            && followed.setup == setup
        {
            followed.policy = governed.policy;
            return Ok(());
        }
        let count = kinds::scaled_field(&self.cluster, kind, &setup.resource.version).await;
        let (mut tasks, mut health) = (JoinSet::new(), Vec::new());
        let namespaces = self.watching.namespaces_of(kind.is_namespaced);
        for namespace in &namespaces {
            let (api, (sender, receiver)) =
                (api(&self.cluster, &setup.resource, namespace.as_deref()), channel(Health::Starting));
            tasks.spawn(
                Watch::new(&kind.name, setup.clone(), Arc::clone(&self.backlog), self.restores.clone())
                    .run(api, sender),
            );
            health.push(receiver);
        }
        tracing::debug!("following {} in {}", kind.name, setup.resource.version);
        self.roster.lock().insert(
            kind.name.clone(),
            Ok(Followed { setup, policy: governed.policy, count, namespaces, health, tasks }),
        );
        Ok(())
    }
}
