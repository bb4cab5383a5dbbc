//! Scenarios: stories played against a simulated target and a simulated clock.

mod check;
mod format;
mod memory;
mod play;

pub use check::{formats_agree, merged};
pub use format::{Action, LoadedPolicy, Problem, Scenario, parse};
pub use memory::MemoryBroker;
pub use play::{Broker, Failure, Played, Reconcile, play};
