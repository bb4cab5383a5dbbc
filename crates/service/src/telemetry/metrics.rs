//! The process's meter, and what every daemon counts.

use std::sync::OnceLock;

use opentelemetry::KeyValue;
use opentelemetry::metrics::{Counter, Meter, UpDownCounter};

/// The most series of one counter.
pub const MOST_SERIES: usize = 30_000;

struct Shared {
    meter: Meter,
    failed_reloads: Counter<u64>,
    stale_files: UpDownCounter<i64>,
    shed: Counter<u64>,
}

static SHARED: OnceLock<Shared> = OnceLock::new();

/// `None` if metrics are off.
pub fn meter() -> Option<&'static Meter> {
    SHARED.get().map(|shared| &shared.meter)
}

pub(super) fn start(meter: Meter) {
    let shared = SHARED.get_or_init(|| Shared {
        // Metric (each replica).
        failed_reloads: meter
            .u64_counter("fieldwarden.failed_reloads")
            .with_description("Changes of the access file or certificates that could not be loaded")
            .build(),
        // Metric (each replica). It is above 0 from a failed reload until that file loads.
        stale_files: meter
            .i64_up_down_counter("fieldwarden.stale_files")
            .with_description("Access files and certificates whose latest change is not in force")
            .build(),
        // Metric (each replica) by limit. The limit is `calls`, `memory`, `streams`, `connections` or `rate`.
        shed: meter
            .u64_counter("fieldwarden.shed")
            .with_description("Calls and connections turned away by a limit")
            .build(),
        meter,
    });
    // A series that starts above zero hides its first increase from an alert.
    count_reload(false, false);
    LIMITS.into_iter().for_each(|limit| shared.shed.add(0, &[KeyValue::new("limit", limit)]));
}

/// Whether the reload before this one had failed, and whether this one has.
pub(crate) fn count_reload(had_failed: bool, has_failed: bool) {
    if let Some(shared) = SHARED.get() {
        shared.failed_reloads.add(has_failed.into(), &[]);
        shared.stale_files.add(i64::from(has_failed) - i64::from(had_failed), &[]);
    }
}

/// What a caller was turned away by.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Calls,
    Memory,
    Streams,
    Connections,
    Rate,
}

const LIMITS: [&str; 5] = ["calls", "memory", "streams", "connections", "rate"];

impl Limit {
    pub fn count_shed(self) {
        SHARED.get().inspect(|shared| shared.shed.add(1, &[KeyValue::new("limit", LIMITS[self as usize])]));
    }
}
