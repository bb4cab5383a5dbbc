//! Logs, traces and metrics.
//!
//! A call only ever writes to memory. Exporters run on threads of their own, and drop what a slow
//! collector does not take.

mod export;
mod logs;
mod metrics;
mod spans;
mod transport;

pub use export::Telemetry;
pub use logs::LogFormat;
pub(crate) use metrics::count_reload;
pub use metrics::{Limit, MOST_SERIES, meter};
pub use spans::{
    CallSpan, call_attributes, database_span, inject_trace, outgoing_span, statement_attributes, step_span, trace_id,
};
