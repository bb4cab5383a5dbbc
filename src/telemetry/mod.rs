//! Logs, traces and metrics, and the HTTP endpoints that serve metrics and probes.
//!
//! A call only ever writes to memory. Exporters run on threads of their own, and drop what a slow
//! collector does not take.

mod agent;
mod export;
mod gauges;
mod http;
mod labels;
mod logs;
mod metrics;
mod spans;
mod transport;

pub use agent::{AgentReadings, Fate, Reviewed, Reviews, observe_agent, start_agent_gauges};
pub use export::Telemetry;
pub use gauges::{Census, Count, Readings, observe};
pub use http::serve_http;
pub use logs::LogFormat;
pub use metrics::{Cache, Decider, Limit, metrics};
pub use spans::{CallSpan, database_span, inject_trace, outgoing_span, step_span, trace_id};
