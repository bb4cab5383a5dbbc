//! Scenarios: stories played against a simulated target and a simulated clock.

mod check;
mod format;
mod formats;
mod memory;
mod play;

pub use format::{Action, LoadedPolicy, Problem, Scenario, Sources, parse};
pub use memory::MemoryBroker;
pub use play::{Broker, Failure, Played, Reconcile, play};
