//! The engine from outside: the scenarios, the laws, and what neither can say.

mod engine;
mod laws;
#[path = "../../../../tests/support/scenarios.rs"]
mod scenario_files;
mod scenarios;
