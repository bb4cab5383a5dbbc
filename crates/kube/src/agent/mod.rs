//! `kube agent`: watches a cluster, and tells a broker of each write.

mod backlog;
mod choice;
mod gate;
mod metrics;
mod reports;
mod restores;
mod roster;
mod snapshot;
mod supervise;
mod watch;

use std::sync::Arc;
use std::time::Duration;

pub use choice::Watching;
use futures_util::FutureExt;
use tokio::sync::watch::Sender;

use backon::{ConstantBuilder, Retryable};
use fieldwarden_client::{Client, describe_error};
use fieldwarden_service::listen::{MOST_CONNECTIONS, bind, connections_per_port};
use fieldwarden_service::process::{Logging, signalled};
use fieldwarden_service::{Usage, probes};

use crate::cluster::Cluster;
use crate::cluster::scope::{Bound, SecondCluster};
use backlog::Backlog;
use reports::Reporter;
use restores::Restores;
use roster::Roster;
use supervise::Supervisor;
use tonic::{Code, Status};

/// How long a stopping agent goes on telling the broker of what it has seen.
const DRAIN_TIME: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Config {
    /// Where to answer /metrics, /livez and /readyz over HTTP, such as 127.0.0.1:7412
    #[arg(long, env = "FIELDWARDEN_METRICS_LISTEN", value_name = "HOST:PORT")]
    metrics_listen: Option<String>,
    #[command(flatten)]
    logging: Logging,
    #[command(flatten)]
    watching: Watching,
    #[command(flatten)]
    gate: gate::Flags,
}

/// Runs until a signal. `connect` is tried until it gives a broker, which may start after the agent.
pub async fn run(config: Config, connect: impl AsyncFn() -> anyhow::Result<Client>) -> anyhow::Result<()> {
    let work = async |telemetry: &fieldwarden_service::telemetry::Telemetry| {
        let (mut agent, stop) = (Agent::new(config.watching).await?, signalled()?.shared());
        // For the probes and for the gate.
        let connections = connections_per_port(MOST_CONNECTIONS, 2)?;
        if let Some(address) = &config.metrics_listen {
            let (listener, is_ready) = (bind("--metrics-listen", address).await?, agent.has_caught_up.subscribe());
            probes::start(listener, connections, telemetry.scraped.clone(), is_ready, "it has not caught up yet\n")?;
        }
        // It answers from the start, so that no write waits for a broker that is away.
        let (gate, serving) = config.gate.open(&agent, connections, stop.clone()).await?.unzip();
        agent.gate.clone_from(&gate);
        let start = async {
            let remote = keep_trying(|| connect(), |error| error.is::<Usage>()).await?;
            let scope = agent.find_scope(&remote, SecondCluster::Stops).await?;
            if let Some(gate) = &gate {
                gate.connect(remote.clone(), scope.clone(), &agent).await;
            }
            anyhow::Ok((remote, scope))
        };
        let started = tokio::select! { started = start => Some(started?), () = stop.clone() => None };
        if let Some((remote, scope)) = started {
            agent.run(remote, scope, stop).await;
        }
        if let Some(serving) = serving {
            let _ = tokio::time::timeout(DRAIN_TIME, serving).await;
        }
        Ok(())
    };
    config.logging.around(config.metrics_listen.is_some(), work).await
}

/// Logs only the first failure.
async fn keep_trying<T, Attempt: Future<Output = anyhow::Result<T>>>(
    attempt: impl FnMut() -> Attempt,
    is_final: impl Fn(&anyhow::Error) -> bool,
) -> anyhow::Result<T> {
    let mut has_warned = false;
    let warn = |error: &anyhow::Error, _| {
        if !std::mem::replace(&mut has_warned, true) {
            tracing::warn!("{}; trying again every second", describe_error(&**error));
        }
    };
    attempt.retry(ConstantBuilder::new().without_max_times()).when(|error| !is_final(error)).notify(warn).await
}

pub struct Agent {
    cluster: Cluster,
    watching: Watching,
    roster: Roster,
    has_caught_up: Sender<bool>,
    restores: Restores,
    gate: Option<Arc<gate::Gate>>,
}

impl Agent {
    pub async fn new(watching: Watching) -> anyhow::Result<Self> {
        watching.check()?;
        metrics::start_gauges();
        Ok(Self {
            cluster: watching.kubeconfig.connect().await?,
            watching,
            roster: Roster::default(),
            has_caught_up: Sender::new(false),
            restores: Restores::default(),
            gate: None,
        })
    }

    /// It waits for a cluster or a broker that is away, and fails if the broker refuses.
    pub async fn find_scope(&self, remote: &Client, second: SecondCluster) -> anyhow::Result<String> {
        let is_refusal = |status: &Status| [Code::FailedPrecondition, Code::InvalidArgument].contains(&status.code());
        let bind = || self.watching.scoping.bind(&self.cluster, remote, second, false);
        let Bound { scope, notice } = keep_trying(bind, |error| error.downcast_ref().is_some_and(is_refusal)).await?;
        notice.inspect(|notice| tracing::warn!("{notice}"));
        Ok(scope)
    }

    pub async fn run(self, remote: Client, scope: String, stop: impl Future<Output = ()>) {
        let cluster = crate::cluster::scope::identity(&self.cluster).await.unwrap_or_default();
        let namespaces = self.watching.namespaces_of(true).into_iter().flatten().collect();
        let reporter =
            Reporter::new(remote.clone(), self.roster.clone(), scope.clone(), cluster, namespaces, self.gate);
        let backlog = Arc::new(Backlog::new(remote.clone(), scope, self.cluster.clone(), self.roster.clone()));
        let supervisor = Supervisor::new(
            self.cluster.clone(),
            self.watching,
            remote,
            Arc::clone(&backlog),
            self.roster.clone(),
            self.restores.clone(),
        );
        tokio::select! {
        () = supervisor.run(self.has_caught_up, &reporter) => {}
        () = self.restores.notice(&self.cluster, &self.roster) => {}
        () = stop => {}
                }
        reporter.report(true).await;
        self.roster.lock().values_mut().flatten().for_each(|followed| followed.tasks.abort_all());
        if tokio::time::timeout(DRAIN_TIME, backlog.drain()).await.is_err() {
            tracing::warn!(writes = backlog.readings().0, "stopping before the broker has been told of everything");
        }
    }
}
