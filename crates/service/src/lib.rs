//! What each of fieldwarden's daemons needs: listeners with their limits, TLS and its reloading, probes, telemetry and shutdown.

pub mod listen;
pub mod probes;
pub mod process;
pub mod reload;
pub mod telemetry;
pub mod tls;

/// The command was given wrongly, in a way that only running it could show.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);
