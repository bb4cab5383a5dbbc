//! The counters and histograms. Their names and labels are promised; docs/reference/metrics.md lists them.
//!
//! About (metrics): These are the names at `/metrics`. Over OTLP they have dots, and no unit or `_total`:
//! `rpc_server_call_duration_seconds` is `rpc.server.call.duration`. A receiver that applies Prometheus's naming gives
//! the names below, which the dashboards and alerts need.
//!
//! About (decisions): Dry runs are not counted. A standing conflict counts again at each reconcile, so use the gauges
//! of the whole database for the number of resources affected. No label here has a resource's name or a concrete path.
//! `manager` and `owner` are the name before its first `/`, and `rule` is `(none)` where no rule applies. Prometheus's
//! `rate` and `increase` miss the event that begins a series, such as a manager's first hold since a restart.

use std::sync::OnceLock;
use std::time::Duration;

use fieldwarden_service::telemetry::{MOST_SERIES, call_attributes, meter, statement_attributes};
use opentelemetry::KeyValue;
use opentelemetry::metrics::{Counter, Histogram, Meter};

use super::labels::{Series, Values};

/// Limit (metrics): Managers in the labels of one process: {}. Further ones are `(other)`.
const MOST_MANAGERS: usize = 64;
/// Limit (metrics): Kinds in the labels of one process: {}. Further ones are `(other)`.
const MOST_KINDS: usize = 256;
/// Limit (metrics): Rules in the labels of one process: {}. Further ones are `(other)`.
const MOST_RULES: usize = 256;
/// Limit (metrics): Series of all counters of decisions together: {}. A new one has `(other)` for `manager`, `rule` and
/// `owner`, and keeps its other labels.
const MOST_DETAILED_SERIES: usize = 20_000;
// The SDK would drop every label of a series beyond its limit.
const _: () = assert!(MOST_DETAILED_SERIES + (MOST_KINDS + 1) * 32 <= MOST_SERIES);
/// Most calls take less than a millisecond.
const BUCKETS: [f64; 19] = [
    0.0001, 0.0002, 0.0003, 0.0005, 0.00075, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0,
    10.0, 30.0,
];
static METRICS: OnceLock<Metrics> = OnceLock::new();

/// `None` if metrics are off.
pub fn metrics() -> Option<&'static Metrics> {
    let meter = meter()?;
    Some(METRICS.get_or_init(|| start(meter)))
}

#[derive(Clone, Copy)]
pub enum Cache {
    Answers,
    States,
}

impl Cache {
    pub(super) fn label(self) -> KeyValue {
        KeyValue::new("cache", ["answers", "states"][self as usize])
    }
}

pub struct Metrics {
    pub(super) meter: Meter,
    pub(super) kinds: Values,
    managers: Values,
    rules: Values,
    series: Series,
    calls: Histogram<f64>,
    statements: Histogram<f64>,
    decisions: Counter<u64>,
    fields: Counter<u64>,
    drift: Counter<u64>,
    conflicts: Counter<u64>,
    fights: Counter<u64>,
    outside_changes: Counter<u64>,
    overrides: Counter<u64>,
    holds: Counter<u64>,
    cache_lookups: Counter<u64>,
    lost_races: Counter<u64>,
}

fn start(meter: &Meter) -> Metrics {
    let counter = |name: &'static str, meaning: &'static str| meter.u64_counter(name).with_description(meaning).build();
    let duration = |name: &'static str, meaning: &'static str| {
        meter.f64_histogram(name).with_description(meaning).with_unit("s").with_boundaries(BUCKETS.into()).build()
    };
    let metrics = Metrics {
        kinds: Values::new(MOST_KINDS),
        managers: Values::new(MOST_MANAGERS),
        rules: Values::new(MOST_RULES),
        series: Series::new(MOST_DETAILED_SERIES),
        // Metric (each replica) by rpc_system_name, rpc_method, rpc_response_status_code, error_type. Health checks are
        // left out. An unknown method is `_OTHER`, and only the broker's own faults have an `error_type`.
        calls: duration("rpc.server.call.duration", "How long calls take; for a stream, until it opens"),
        // Metric (each replica) by db_system_name, db_query_summary, error_type. The summary is `read resources`,
        // `write resources`, `settings`, or for any other `query`.
        statements: duration("db.client.operation.duration", "How long statements take"),
        // Metric (decisions) by kind, manager, outcome.
        decisions: counter("fieldwarden.decisions", "Proposals, by outcome"),
        // Metric (decisions) by kind, manager, rule, reason.
        fields: counter("fieldwarden.fields", "Fields of proposals that are not in sync, by reason"),
        // Metric (decisions) by kind, manager, rule, result. The result is `kept` or `reverted`. A write that is tried
        // again counts once.
        drift: counter("fieldwarden.drift", "Fields of proposals where an outside change is kept or reverted"),
        // Metric (decisions) by kind, manager, rule, owner.
        conflicts: counter("fieldwarden.conflicts", "Fields of proposals that another manager owns"),
        // Metric (decisions) by kind, manager, rule. Observed writers count as well as managers.
        fights: counter("fieldwarden.fights", "Times that a field in a fight is set back"),
        // Metric (decisions) by kind, manager. `manager` is the writer, or `(unknown)`.
        outside_changes: counter("fieldwarden.outside_changes", "Observed changes of fields, by their writer"),
        // Metric (decisions) by kind, manager, result. The result is `applied` for each field that was sent with an
        // override's value, or else `invalid` or `refused`.
        overrides: counter("fieldwarden.overrides", "Annotations whose value is sent, invalid or refused"),
        // Metric (decisions) by kind, manager.
        holds: counter("fieldwarden.holds", "Holds taken"),
        // Metric (each replica) by cache, result. The cache is `answers` or `states`, and the result `hit` or `miss`.
        cache_lookups: counter("fieldwarden.cache.lookups", "Times that a cache had what was current, or had not"),
        // Metric (each replica).
        lost_races: counter("fieldwarden.lost_races", "Commits that another came before, and were decided again"),
        meter: meter.clone(),
    };
    // A series that starts above zero hides its first increase from an alert.
    metrics.lost_races.add(0, &[]);
    metrics
}

impl Metrics {
    pub fn call(&self, method: &'static str, status: &'static str, took: Duration) {
        self.calls.record(took.as_secs_f64(), &call_attributes(method, status).0);
    }

    pub fn statement(&self, summary: &'static str, error: Option<&'static str>, took: Duration) {
        let error = error.map(|error| KeyValue::new("error.type", error));
        self.statements
            .record(took.as_secs_f64(), &Vec::from_iter(statement_attributes(summary).into_iter().chain(error)));
    }

    pub fn cache_lookup(&self, cache: Cache, is_hit: bool) {
        self.cache_lookups.add(1, &[cache.label(), KeyValue::new("result", if is_hit { "hit" } else { "miss" })]);
    }

    pub fn lost_race(&self) {
        self.lost_races.add(1, &[]);
    }

    /// Counts what is decided for one manager on one kind.
    pub fn of(&self, kind: &str, manager: &str) -> Decider<'_> {
        Decider { metrics: self, labels: [self.kinds.label("kind", kind), self.manager("manager", manager)] }
    }

    /// What follows a `/` often names a resource.
    fn manager(&self, key: &'static str, name: &str) -> KeyValue {
        self.managers.label(key, name.split_once('/').map_or(name, |(family, _)| family))
    }
}

pub struct Decider<'m> {
    metrics: &'m Metrics,
    labels: [KeyValue; 2],
}

impl Decider<'_> {
    fn add<const N: usize>(&self, counter: &Counter<u64>, count: u64, more: [KeyValue; N]) {
        let mut labels = smallvec::SmallVec::<[_; 4]>::from_iter(self.labels.iter().cloned().chain(more));
        self.metrics.series.fit(std::ptr::from_ref(counter).addr(), &mut labels, &["manager", "rule", "owner"]);
        counter.add(count, &labels);
    }

    fn rule(&self, name: &str) -> KeyValue {
        if name.is_empty() { KeyValue::new("rule", "(none)") } else { self.metrics.rules.label("rule", name) }
    }

    pub fn decision(&self, outcome: &'static str) {
        self.add(&self.metrics.decisions, 1, [KeyValue::new("outcome", outcome)]);
    }

    pub fn fields(&self, count: u64, rule: &str, reason: &'static str) {
        self.add(&self.metrics.fields, count, [self.rule(rule), KeyValue::new("reason", reason)]);
    }

    pub fn drift(&self, count: u64, rule: &str, result: &'static str) {
        self.add(&self.metrics.drift, count, [self.rule(rule), KeyValue::new("result", result)]);
    }

    pub fn conflicts(&self, count: u64, rule: &str, owner: &str) {
        self.add(&self.metrics.conflicts, count, [self.rule(rule), self.metrics.manager("owner", owner)]);
    }

    pub fn fight(&self, rule: &str) {
        self.add(&self.metrics.fights, 1, [self.rule(rule)]);
    }

    pub fn outside_changes(&self, count: u64) {
        self.add(&self.metrics.outside_changes, count, []);
    }

    pub fn overrides(&self, count: u64, result: &'static str) {
        self.add(&self.metrics.overrides, count, [KeyValue::new("result", result)]);
    }

    pub fn hold(&self) {
        self.add(&self.metrics.holds, 1, []);
    }
}
