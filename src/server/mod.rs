//! Puts a broker together, with its database, listeners and background work, and runs it until a signal.
//!
//! About (commands): The variable of a switch is `true` or `false`, `1` or `0`, or `yes` or `no`.

pub mod database;
mod network;

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use chrono::TimeDelta;
use clap::builder::BoolishValueParser;
use fieldwarden_kube::agent::{Agent, Watching};
use fieldwarden_kube::cluster::SecondCluster;
use fieldwarden_service::process::{Logging, signalled};
use fieldwarden_service::telemetry::Telemetry;
use fieldwarden_service::{Usage, probes};
use futures_util::FutureExt;

use crate::broker::{Actor, Broker, Options, PolicyFile, shipped_policies};
use crate::client::Client;
use crate::grpc;
use crate::show;
use crate::store::{Database, Reach, Store};
use database::Running;
use network::Network;

const SHORTEST_DIGEST_KEY: usize = 32;

#[derive(clap::Args)]
pub struct Config {
    #[command(flatten)]
    postgres: database::Postgres,
    /// The most connections to the database that calls use; one more probes it
    #[arg(long, env = "FIELDWARDEN_DATABASE_CONNECTIONS", default_value_t = 10, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000))]
    database_connections: u32,
    /// The folder of the embedded database, which is used without --database-url [default: fieldwarden, in the user's data folder]
    #[arg(long, env = "FIELDWARDEN_DATA_DIR", value_name = "DIR", conflicts_with = "database_url")]
    data_dir: Option<PathBuf>,

    /// How long events are kept
    #[arg(long, env = "FIELDWARDEN_RETENTION", default_value = "90d", value_name = "DURATION", value_parser = show::parse_duration)]
    retention: crate::proto::Duration,
    /// A file with the key for digests of secrets, to keep it out of the database
    #[arg(long, env = "FIELDWARDEN_DIGEST_KEY_FILE", value_name = "FILE")]
    digest_key_file: Option<PathBuf>,
    /// Replace the database's digest key with the file's or, without one, with a new one
    #[arg(long, env = "FIELDWARDEN_REPLACE_DIGEST_KEY", value_parser = BoolishValueParser::new())]
    replace_digest_key: bool,
    /// The most memory that caches take, in MiB
    #[arg(long, env = "FIELDWARDEN_CACHE_MIB", default_value_t = 96, value_name = "N")]
    cache_mib: u32,
    /// Also watch the cluster of the current kubeconfig, as `kube agent` does
    #[arg(long, env = "FIELDWARDEN_KUBE", value_parser = BoolishValueParser::new())]
    kube: bool,
    #[command(flatten)]
    logging: Logging,
    #[command(flatten)]
    watching: Watching,
    #[command(flatten)]
    network: Network,
}

fn read_digest_key(file: &Path) -> anyhow::Result<Vec<u8>> {
    let bytes = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let key = bytes.trim_ascii();
    ensure!(
        key.len() >= SHORTEST_DIGEST_KEY,
        "the digest key in {} has fewer than {SHORTEST_DIGEST_KEY} bytes; make one with `openssl rand -hex 32`",
        file.display()
    );
    Ok(key.to_vec())
}

/// What is applied at the start.
pub struct Policies {
    pub own: Vec<PolicyFile>,
    /// The shipped ones go to kinds that have none.
    pub with_shipped: bool,
}

/// What a person needs to know of a broker that has started.
pub struct Started<'a> {
    pub url: &'a str,
    pub page_url: Option<&'a str>,
    /// Where its data is.
    pub place: &'a str,
    pub has_shipped: bool,
    pub is_watching: bool,
    pub is_open_to_all: bool,
}

pub async fn run(config: Config, policies: Policies, greet: fn(Started<'_>)) -> anyhow::Result<()> {
    config
        .logging
        .around(config.network.is_scraped(), async |telemetry| config.serve(policies, greet, telemetry).await)
        .await
}

impl Config {
    async fn serve(self, policies: Policies, greet: fn(Started<'_>), telemetry: &Telemetry) -> anyhow::Result<()> {
        // All that can be wrong with the flags is found before the slow start of a database.
        let sockets = self.network.open(self.kube).await?;
        let agent = match self.kube {
            true => Some(Agent::new(self.watching.clone()).await?),
            false if self.watching.is_set() => {
                return Err(Usage("the flags for watching a cluster need --kube".to_owned()).into());
            }
            false => None,
        };
        let digest_key = self.digest_key_file.as_deref().map(read_digest_key).transpose()?;
        let signalled = signalled()?.shared();

        let ((database, running), place) = self.database().await?;
        let store = Store::open(&database).await?;
        let options = Options {
            digest_key,
            replace_digest_key: self.replace_digest_key,
            cache_bytes: u64::from(self.cache_mib) << 20,
            clock: None,
        };
        let broker = Broker::start(store.clone(), options).await?;
        let has_shipped = database.is_embedded() || policies.with_shipped;
        apply_policies(&broker, policies.own, has_shipped).await?;
        tokio::spawn(name_outdated_policies(broker.clone()));

        let pruning = tokio::spawn(broker.clone().keep_pruning(TimeDelta::seconds(self.retention.seconds)));
        let tidying = tokio::spawn(store.clone().keep_tidy());
        let trying = tokio::spawn(broker.clone().keep_trying_candidates());
        let expiring = tokio::spawn(broker.clone().keep_noting_expiries());
        let gauges = tokio::spawn(broker.clone().keep_gauges(signalled.clone()));
        let (limits, access) = (sockets.options.limits, sockets.options.access.clone());
        if let Some(listener) = sockets.http {
            probes::start(
                listener,
                limits.connections,
                telemetry.scraped.clone(),
                store.availability(),
                "the database does not answer\n",
            )?;
        }
        greet(Started {
            url: &sockets.url,
            page_url: sockets.ui.as_ref().map(|site| site.url.as_str()),
            place: &place,
            has_shipped,
            is_watching: self.kube,
            is_open_to_all: sockets.is_open_to_all,
        });
        let watching = async {
            match agent {
                Some(agent) => watch(agent, broker.clone(), signalled.clone()).await,
                None => Ok(()),
            }
        };
        let showing = async {
            let Some(site) = sockets.ui else { return Ok(()) };
            let (channel, serving) = grpc::serve_privately(broker.clone(), limits, access)?;
            tokio::select! { served = serving => served, () = site.serve(channel, limits.connections) => Ok(()), () = signalled.clone() => Ok(()) }
        };
        tokio::try_join!(
            grpc::serve(broker.clone(), sockets.grpc, sockets.options, signalled.clone()),
            watching,
            showing
        )?;
        [pruning, tidying, trying, expiring].iter().for_each(tokio::task::JoinHandle::abort);
        gauges.await?;
        database::stop(&store, running).await
    }

    /// The database, and where it is in words.
    async fn database(&self) -> anyhow::Result<(Running, String)> {
        if let Some(database) = self.postgres.database() {
            let database = Database { connections: self.database_connections, ..database };
            return Ok(((database, Box::new(())), "Postgres".to_owned()));
        }
        let default = || dirs::data_local_dir().map(|folder| folder.join("fieldwarden"));
        let folder = self.data_dir.clone().or_else(default).context("this user has no data folder; pass --data-dir")?;
        let place = folder.display().to_string();
        Ok((database::start_embedded(folder).await?, place))
    }
}

/// The agent is a client like any other, through a socket that only this user can open.
async fn watch(agent: Agent, broker: Broker, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let (channel, serving) = grpc::serve_privately(broker, Default::default(), Default::default())?;
    let watching = async {
        let (remote, mut stop) = (Client::over(channel), std::pin::pin!(stop));
        tokio::select! {
        scope = agent.find_scope(&remote, SecondCluster::GetsOwnScope) => agent.run(remote, scope?, stop).await,
        () = &mut stop => {}
        }
        Ok(())
    };
    tokio::select! { served = serving => served, watched = watching => watched }
}

async fn apply_policies(broker: &Broker, own: Vec<PolicyFile>, with_shipped: bool) -> anyhow::Result<()> {
    let (mut applied, _) = broker.apply_policies(&Actor::default(), (own, &[]), &Reach::Everything, false).await?;
    if with_shipped {
        applied.extend(broker.fill_policies(shipped_policies()).await?);
    }
    for result in applied.iter().filter(|result| result.is_changed) {
        let (kind, revision) = (&result.policy.key, result.policy.revision);
        match revision - 1 {
            0 => tracing::debug!(%kind, "applied a policy"),
            // Someone may have applied that one by hand, to end a fight.
            replaced => {
                tracing::warn!(%kind, "--policies has replaced revision {replaced}; `policy rollback` brings it back until the next start")
            }
        }
        result.warnings.iter().for_each(|warning| tracing::warn!(%kind, "{warning}"));
    }
    Ok(())
}

async fn name_outdated_policies(broker: Broker) {
    let Ok(outdated) = broker.outdated_policies(&Reach::Everything).await else { return };
    let kinds =
        std::collections::BTreeSet::from_iter(outdated.kinds().chain(&outdated.drafts).map(|kind| kind.as_str()));
    if !kinds.is_empty() {
        tracing::warn!(
            "these policies have a newer base, which may hide or protect more: {}; `fieldwarden policy upgrade` takes them all",
            Vec::from_iter(kinds).join(", ")
        );
    }
}
