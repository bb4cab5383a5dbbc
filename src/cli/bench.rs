//! `bench`: loads a broker over gRPC, and checks each answer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use super::output::{self, Output, cell};
use super::{Client, Dial, Exit, Outcome, values};
use crate::bench::{Case, POLICY, Shape, Tally, Worker, deployment_policy, work};
use crate::proto::{self, ApplyPoliciesRequest, PolicyFile};

/// Few enough that the broker sheds none of them.
const MOST_PREPARED_AT_ONCE: usize = 32;
const LONGEST_WARM_UP: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(after_help = "\
It applies policies for the kinds bench.Widget and bench.Deployment and leaves its resources behind, so give it
a broker of its own. --server may be a list, separated by commas, to spread the workers over replicas.

Example:
  fieldwarden bench --case change --workers 32 --duration 10s")]
pub struct Bench {
    /// What each call does
    #[arg(long, default_value = "no-change")]
    case: Case,
    /// How many resources; workers share none
    #[arg(long, default_value_t = 1_000, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    resources: u32,
    /// How many values each manager declares
    #[arg(long, default_value_t = 50, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    leaves: u32,
    /// How many items of a keyed list, with four values each
    #[arg(long, default_value_t = 5, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=100_000))]
    items: u32,
    /// How many managers declare values on each resource
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    managers: u32,
    /// How many calls are under way at once
    #[arg(long, default_value_t = 32, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    workers: u32,
    /// Offer this many calls a second, as far as the workers allow, and count those that are shed
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rate: Option<u32>,
    /// How long to measure
    #[arg(long, default_value = "5s", value_parser = values::parse_duration)]
    duration: proto::Duration,
    #[command(flatten)]
    output: Output,
}

/// The JSON output. Its names are promised.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    case: Case,
    /// A change is one call: its proposal and its confirmation, also in a batch.
    calls: usize,
    seconds: f64,
    rate: f64,
    p50_ms: f64,
    p99_ms: f64,
    errors: usize,
    /// With `--rate`, the calls that an overloaded broker refused. They are not errors.
    shed: usize,
    /// The slowest worker's rate over the mean.
    slowest_worker_share: f64,
}

impl Bench {
    pub async fn run(self, dial: &Dial) -> Outcome {
        let remotes = try_join_all(dial.server.split(',').map(async |server| dial.to(server).connect().await)).await?;
        let files = [POLICY.to_owned(), deployment_policy()].map(|text| PolicyFile { text, ..Default::default() });
        remotes[0]
            .policies()
            .apply_policies(ApplyPoliciesRequest {
                prune_scopes: Vec::new(),
                files: files.into(),
                validate_only: false,
            })
            .await?;
        let workers = self.prepare(&remotes).await?;

        let (length, pace) = (
            Duration::try_from(self.duration)?,
            self.rate
                .map(|rate| Duration::from_secs(self.workers.into()).div_f64(rate.into()).max(Duration::from_nanos(1))),
        );
        let warmed = try_join_all(
            workers.into_iter().map(|worker| tokio::spawn(work(worker, length.min(LONGEST_WARM_UP), pace))),
        )
        .await?;
        // Whoever samples the server's CPU reads these two lines.
        output::note("measuring");
        let (start, progress) = (Instant::now(), output::progress(length.as_millis() as u64, "ms"));
        let mut working = std::pin::pin!(try_join_all(
            warmed.into_iter().map(|(worker, _)| tokio::spawn(work(worker, length, pace)))
        ));
        let worked = loop {
            if let Ok(worked) = tokio::time::timeout(Duration::from_millis(200), &mut working).await {
                break worked?;
            }
            progress.set_position(start.elapsed().as_millis() as u64);
        };
        let seconds = start.elapsed().as_secs_f64();
        progress.finish_and_clear();
        output::note("measured");
        self.report(worked.into_iter().map(|(_, tally)| tally).collect(), seconds)
    }

    async fn prepare(&self, remotes: &[Client]) -> anyhow::Result<Vec<Worker>> {
        let shape = Arc::new(Shape::new(self.case, self.leaves as usize, self.items as usize, self.managers as usize));
        let (scope, count) = (format!("bench-{:08x}", rand::random::<u32>()), self.workers as usize);
        let resources = if self.case == Case::Contend { count } else { count.max(self.resources as usize) };
        let progress = output::progress(resources as u64, "resources made");
        let prepared = (0..count).zip(remotes.iter().cycle()).map(|(number, remote)| {
            let mut worker = Worker::new(remote, Arc::clone(&shape), &scope, (number..resources).step_by(count));
            let progress = progress.clone();
            async move { tokio::spawn(async move { worker.create(&progress).await.map(|()| worker) }).await? }
        });
        let workers = stream::iter(prepared)
            .buffered(MOST_PREPARED_AT_ONCE)
            .try_collect()
            .await
            .context("cannot make the resources");
        progress.finish_and_clear();
        workers
    }

    fn report(&self, tallies: Vec<Tally>, seconds: f64) -> Outcome {
        let mut latencies: Vec<_> = tallies.iter().flat_map(|tally| &tally.latencies).collect();
        latencies.sort_unstable();
        let calls = latencies.len();
        let percentile =
            |percent: usize| latencies.get(calls * percent / 100).map_or(0.0, |latency| latency.as_secs_f64() * 1e3);
        let slowest = tallies.iter().map(|tally| tally.latencies.len()).min().unwrap_or(0);
        let report = Report {
            case: self.case,
            calls,
            seconds,
            rate: calls as f64 / seconds,
            p50_ms: percentile(50),
            p99_ms: percentile(99),
            errors: tallies.iter().map(|tally| tally.errors).sum(),
            shed: tallies.iter().map(|tally| tally.shed).sum(),
            slowest_worker_share: (slowest * tallies.len()) as f64 / calls.max(1) as f64,
        };
        if let Some(error) = tallies.iter().find_map(|tally| tally.first_error.as_ref()) {
            output::note(format_args!("first error: {error:#}"));
        }
        let figures = [
            calls.to_string(),
            format!("{:.0}", report.rate),
            format!("{:.2}", report.p50_ms),
            format!("{:.2}", report.p99_ms),
            report.errors.to_string(),
            report.shed.to_string(),
        ];
        if self.output.is_json() {
            output::json(&report)
        } else {
            output::table(&["CALLS", "PER SECOND", "P50 MS", "P99 MS", "ERRORS", "SHED"], [figures.map(cell).into()])
        }?;
        Ok(if report.errors == 0 { Exit::Done } else { Exit::Failed })
    }
}
