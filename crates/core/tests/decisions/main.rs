//! The engine from outside: the scenarios, the laws, and what neither can say.

mod admitting;
mod blame;
mod bounds;
mod engine;
mod entries;
mod laws;
mod likeness;
mod remembering;
mod resource;
#[path = "../../../../tests/support/scenarios.rs"]
mod scenario_files;
mod scenarios;
mod shadowing;
