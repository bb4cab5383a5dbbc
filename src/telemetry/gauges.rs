//! The gauges. Their names and labels are promised; docs/reference/metrics.md lists them.
//!
//! About (the whole database): One replica at a time reports these, under a 15-second lease, so `sum` and `max` over
//! the replicas both give the truth. They are refreshed every 5 seconds, and lapse for up to 20 if that replica is
//! killed. A count of zero has no series. Over OTLP, Prometheus keeps an ended series for five minutes: use `max`
//! there, and expect a count to fall that much later.

use std::collections::HashMap;
use std::sync::Arc;

use opentelemetry::KeyValue;

use super::labels::OVERFLOW;
use super::{Cache, metrics};
use crate::engine::{Fight, ResourceKey};
use crate::show;

/// The state of a replica at one moment.
pub struct Readings {
    pub is_database_up: bool,
    pub idle_connections: u64,
    pub used_connections: u64,
    pub cache_bytes: [(Cache, u64); 2],
    /// Empty on all replicas but one, so that their sum is right.
    pub census: Arc<Census>,
}

/// What there is in the whole database.
#[derive(Default)]
pub struct Census {
    pub counts: Vec<Count>,
    pub pauses: u64,
    pub fights: Vec<NamedFight>,
    /// The scope of each, and whether it has gone quiet.
    pub agents: Vec<(String, bool)>,
}

/// The labels of a fight that is going on.
pub struct NamedFight(Vec<KeyValue>);

impl NamedFight {
    pub fn of(key: &ResourceKey, fight: &Fight) -> Self {
        let writers = Vec::from_iter(fight.sides.iter().map(|side| show::writer(&fight.name_of(side)).to_owned()));
        Self::new([&key.scope, &key.kind, &key.name, show::path(&fight.path.to_string()), &writers.join(", ")])
    }

    pub fn overflow() -> Self {
        Self::new([OVERFLOW; 5])
    }

    /// None is a name that Prometheus gives its targets, such as `namespace`, which it would rename.
    fn new(values: [&str; 5]) -> Self {
        const LONGEST_VALUE: usize = 320;
        let label = |(name, value): (_, &str)| {
            KeyValue::new(name, value[..value.floor_char_boundary(LONGEST_VALUE)].to_owned())
        };
        Self(["scope", "kind", "resource", "field", "writers"].into_iter().zip(values).map(label).collect())
    }
}

/// The resources of one kind in one condition.
pub struct Count {
    pub kind: String,
    pub condition: String,
    pub resources: u64,
    /// For writes in flight, the seconds since the first was handed out.
    pub age: Option<f64>,
}

type Series = Vec<(Vec<KeyValue>, f64)>;

/// Kinds past the limit share a label, and are then one series.
fn merged(series: impl Iterator<Item = (Vec<KeyValue>, f64)>, merge: fn(f64, f64) -> f64) -> Series {
    let mut values = HashMap::new();
    for (labels, value) in series {
        values.entry(labels).and_modify(|old| *old = merge(*old, value)).or_insert(value);
    }
    values.into_iter().collect()
}

/// Calls `read` whenever metrics are collected.
pub fn observe(read: impl Fn() -> Readings + Clone + Send + Sync + 'static) {
    let Some(metrics) = metrics() else { return };
    let gauge = |name: &'static str,
                 unit: &'static str,
                 meaning: &'static str,
                 series: Box<dyn Fn(Readings) -> Series + Send + Sync>| {
        let (gauge, read) =
            (metrics.meter.f64_observable_gauge(name).with_unit(unit).with_description(meaning), read.clone());
        gauge
            .with_callback(move |gauge| series(read()).iter().for_each(|(labels, value)| gauge.observe(*value, labels)))
            .build();
    };
    let kind = |count: &Count| metrics.kinds.label("kind", &count.kind);

    let resources = move |readings: Readings| {
        let series = |count: &Count| {
            (vec![kind(count), KeyValue::new("condition", count.condition.clone())], count.resources as f64)
        };
        merged(readings.census.counts.iter().map(series), |a, b| a + b)
    };
    // Metric (the whole database) by kind, condition. It is `blocked`, `fighting`, `held`, `overridden` or `in_flight`,
    // as for `fieldwarden list`.
    gauge("fieldwarden.resources", "", "Resources in a condition", Box::new(resources));

    let ages = move |readings: Readings| {
        merged(readings.census.counts.iter().filter_map(|count| Some((vec![kind(count)], count.age?))), f64::max)
    };
    // Metric (the whole database) by kind. That is a write which was accepted and has not landed.
    gauge("fieldwarden.in_flight.age", "s", "The age of the oldest write in flight", Box::new(ages));

    let pauses =
        |Readings { census, .. }| Vec::from_iter((census.pauses > 0).then(|| (Vec::new(), census.pauses as f64)));
    // Metric (the whole database).
    gauge("fieldwarden.pauses", "", "Pauses in force", Box::new(pauses));

    let fights = |Readings { census, .. }| merged(census.fights.iter().map(|fight| (fight.0.clone(), 1.0)), f64::max);
    // Metric (the whole database) by scope, kind, resource, field, writers.
    gauge("fieldwarden.fight.active", "", "One for each fight that is going on", Box::new(fights));

    let agents = |Readings { census, .. }| {
        let series =
            |(scope, is_quiet): &(String, bool)| (vec![KeyValue::new("scope", scope.clone())], f64::from(!is_quiet));
        merged(census.agents.iter().take(1_000).map(series), |a, b| a + b)
    };
    // Metric (the whole database) by scope. It stays at zero for a week after the last one has gone quiet.
    gauge("fieldwarden.agents", "", "The agents that are running in a scope that has had one", Box::new(agents));

    let is_up = |readings: Readings| vec![(Vec::new(), readings.is_database_up.into())];
    // Metric (each replica). It is 1 or 0.
    gauge("fieldwarden.database.up", "", "Whether the database answers this replica", Box::new(is_up));

    let caches =
        |readings: Readings| readings.cache_bytes.map(|(cache, bytes)| (vec![cache.label()], bytes as f64)).into();
    // Metric (each replica) by cache.
    gauge("fieldwarden.cache.size", "By", "The memory that a cache takes", Box::new(caches));

    // Metric (each replica) by db_client_connection_pool_name, db_client_connection_state. The state is `idle` or
    // `used`.
    let connections = metrics.meter.i64_observable_up_down_counter("db.client.connection.count");
    let connections = connections.with_unit("{connection}").with_description("Connections to the database");
    let report = move |counter: &dyn opentelemetry::metrics::AsyncInstrument<i64>| {
        let Readings { idle_connections, used_connections, .. } = read();
        for (state, count) in [("idle", idle_connections), ("used", used_connections)] {
            let pool = KeyValue::new("db.client.connection.pool.name", "fieldwarden");
            counter.observe(count as i64, &[pool, KeyValue::new("db.client.connection.state", state)]);
        }
    };
    connections.with_callback(report).build();
}
