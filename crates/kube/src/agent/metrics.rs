//! What the agent measures.
//!
//! About (each agent): `kube agent --metrics-listen` serves these. Each replica of an agent sees every write, so take
//! the `max` of the `fieldwarden_agent_` metrics over replicas. A review goes to one replica, so `sum` those.

use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry::metrics::Counter;

use fieldwarden_service::telemetry::meter;

/// What became of a write that the agent saw.
#[derive(Clone, Copy)]
pub enum Delivery {
    Sent,
    /// It is told together with another.
    Merged,
    /// The backlog had no room.
    Dropped,
    /// The object is too large or odd, or the broker refused it.
    Skipped,
}

const DELIVERIES: [&str; 4] = ["sent", "merged", "dropped", "skipped"];

static WRITES: LazyLock<Option<Counter<u64>>> = LazyLock::new(|| {
    // Metric (each agent) by result. A write is `sent` to the broker, `merged` with another, `dropped` from a full
    // backlog, or `skipped` because the object is too large or the broker refused it.
    let counter = meter()?
        .u64_counter("fieldwarden.agent.writes")
        .with_description("Writes that the agent saw, by what became of them")
        .build();
    DELIVERIES.into_iter().for_each(|delivery| counter.add(0, &[KeyValue::new("result", delivery)]));
    Some(counter)
});

impl Delivery {
    pub fn count(self) {
        WRITES.iter().for_each(|writes| writes.add(1, &[KeyValue::new("result", DELIVERIES[self as usize])]));
    }
}

#[derive(Default)]
pub struct AgentReadings {
    pub backlog: u64,
    /// How long the oldest write has been due.
    pub lag: Duration,
    /// How many kinds are watched, failing and skipped.
    pub kinds: [u64; 3],
}

static READ: OnceLock<Box<dyn Fn() -> AgentReadings + Send + Sync>> = OnceLock::new();

pub fn observe_agent(read: impl Fn() -> AgentReadings + Send + Sync + 'static) {
    READ.get_or_init(|| Box::new(read));
}

/// They show zero until there is something to read, so that an agent which never reaches its broker raises an alert.
pub fn start_gauges() {
    let Some(meter) = meter() else { return };
    LazyLock::force(&WRITES);
    let read = || READ.get().map(|read| read()).unwrap_or_default();
    // Metric (each agent).
    meter
        .u64_observable_gauge("fieldwarden.agent.backlog")
        .with_description("Writes that the broker has yet to be told of")
        .with_callback(move |gauge| gauge.observe(read().backlog, &[]))
        .build();
    // Metric (each agent).
    meter
        .f64_observable_gauge("fieldwarden.agent.lag")
        .with_description("How long the oldest of them has waited")
        .with_unit("s")
        .with_callback(move |gauge| gauge.observe(read().lag.as_secs_f64(), &[]))
        .build();
    // Metric (each agent) by state. The state is `watched`, `failing` or `skipped`.
    meter
        .u64_observable_gauge("fieldwarden.agent.kinds")
        .with_description("The kinds that the agent is to watch, by how that goes")
        .with_callback(move |gauge| {
            for (state, count) in ["watched", "failing", "skipped"].into_iter().zip(read().kinds) {
                gauge.observe(count, &[KeyValue::new("state", state)]);
            }
        })
        .build();
}

/// What the gate made of a write or, while it only warns, would have.
#[derive(Clone, Copy)]
pub enum Reviewed {
    Passed,
    Amended,
    Refused,
    /// It passed, as the broker could not be asked or gave no answer.
    Unchecked,
    /// It was a dry run, and would have been amended or refused.
    DryRun,
}

const RESULTS: [&str; 5] = ["passed", "amended", "refused", "unchecked", "dry-run"];

/// Counts the gate's reviews.
pub struct Reviews(Option<Counter<u64>>, KeyValue);

impl Reviews {
    pub fn start(mode: &'static str) -> Self {
        // Metric (each agent) by result, mode. The result is `passed`, `amended`, `refused` or `unchecked`, or
        // `dry-run` for a dry run that is stopped. In the mode `warn`, it is what `enforce` would have done. The API
        // server may review one write several times, and dry runs count too.
        let counter = meter().map(|meter| {
            meter
                .u64_counter("fieldwarden.gate.reviews")
                .with_description("Writes that the gate was shown, by its answer")
                .build()
        });
        let reviews = Self(counter, KeyValue::new("mode", mode));
        RESULTS.into_iter().for_each(|result| reviews.add(0, result));
        reviews
    }

    pub fn count(&self, reviewed: Reviewed) {
        self.add(1, RESULTS[reviewed as usize]);
    }

    fn add(&self, count: u64, result: &'static str) {
        self.0.iter().for_each(|counter| counter.add(count, &[KeyValue::new("result", result), self.1.clone()]));
    }
}
