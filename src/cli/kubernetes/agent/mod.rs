//! `kube agent`: watches a cluster, and tells a broker of each write.

mod backlog;
mod choice;
mod gate;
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

use super::cluster::Cluster;
use super::scope::{Bound, SecondCluster};
use crate::cli::describe;
use crate::cli::logging::{Logging, signalled};
use crate::cli::remote::Dial;
use crate::cli::serve::bind;
use crate::cli::{Outcome, Remote, Usage};
use crate::telemetry;
use backlog::Backlog;
use restores::Restores;
use roster::Roster;
use supervise::Supervisor;
use tonic::{Code, Status};

/// How long a stopping agent goes on telling the broker of what it has seen.
const DRAIN_TIME: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fieldwarden kube agent --server https://broker:7411 --token-file token --scope prod
  fieldwarden kube agent --kinds default,core.Secret --namespaces shop,blog
  fieldwarden kube agent --gate warn --gate-listen 0.0.0.0:8443 --gate-cert-file tls.crt --gate-key-file tls.key")]
pub struct Command {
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

impl Command {
    pub async fn run(self, dial: &Dial) -> Outcome {
        self.logging
            .around(self.metrics_listen.is_some(), async |telemetry| {
                let (agent, stop) = (Agent::new(self.watching).await?, signalled()?.shared());
                if let Some(address) = &self.metrics_listen {
                    let listener = bind("--metrics-listen", address).await?;
                    tracing::info!(address = %listener.local_addr()?, "answering /metrics, /livez and /readyz");
                    let is_ready = agent.has_caught_up.subscribe();
                    tokio::spawn(telemetry::serve_http(
                        listener,
                        telemetry.scraped.clone(),
                        is_ready,
                        "it has not caught up yet\n",
                    ));
                }
                // It answers from the start, so that no write waits for a broker that is away.
                let (gate, serving) = self.gate.open(&agent, stop.clone()).await?.unzip();
                let start = async {
                    let remote = connect(dial).await?;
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
            })
            .await
    }
}

/// The broker may start after the agent.
async fn connect(dial: &Dial) -> anyhow::Result<Remote> {
    let mut has_warned = false;
    loop {
        match dial.connect().await {
            Err(error) if !error.is::<Usage>() => {
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!("{error:#}; trying again every second");
                }
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            connected => return connected,
        }
    }
}

pub struct Agent {
    cluster: Cluster,
    watching: Watching,
    roster: Roster,
    has_caught_up: Sender<bool>,
    restores: Restores,
}

impl Agent {
    pub async fn new(watching: Watching) -> anyhow::Result<Self> {
        watching.check()?;
        telemetry::start_agent_gauges();
        Ok(Self {
            cluster: watching.kubeconfig.connect().await?,
            watching,
            roster: Roster::default(),
            has_caught_up: Sender::new(false),
            restores: Restores::default(),
        })
    }

    /// It waits for a cluster or a broker that is away, and fails if the broker refuses.
    pub async fn find_scope(&self, remote: &Remote, second: SecondCluster) -> anyhow::Result<String> {
        let mut has_warned = false;
        loop {
            match self.watching.scoping.bind(&self.cluster, remote, second, false).await {
                Ok(Bound { scope, notice }) => {
                    notice.inspect(|notice| tracing::warn!("{notice}"));
                    return Ok(scope);
                }
                Err(error)
                    if error.downcast_ref().is_some_and(|status: &Status| {
                        [Code::FailedPrecondition, Code::InvalidArgument].contains(&status.code())
                    }) =>
                {
                    return Err(error);
                }
                Err(error) if !std::mem::replace(&mut has_warned, true) => {
                    tracing::warn!("{}; trying again", describe(&error))
                }
                Err(_) => {}
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    pub async fn run(self, remote: Remote, scope: String, stop: impl Future<Output = ()>) {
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
        () = supervisor.run(self.has_caught_up) => {}
        () = self.restores.notice(&self.cluster, &self.roster) => {}
        () = stop => {}
                }
        self.roster.lock().values_mut().flatten().for_each(|followed| followed.tasks.abort_all());
        if tokio::time::timeout(DRAIN_TIME, backlog.drain()).await.is_err() {
            tracing::warn!(writes = backlog.readings().0, "stopping before the broker has been told of everything");
        }
    }
}
