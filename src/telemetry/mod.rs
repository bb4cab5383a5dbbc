//! What the broker measures.

mod gauges;
mod labels;
mod metrics;

pub use fieldwarden_service::telemetry::{CallSpan, Limit, database_span, step_span, trace_id};
pub use gauges::{Census, Count, NamedFight, Readings, observe};
pub use metrics::{Cache, Decider, metrics};
