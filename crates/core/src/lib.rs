//! The part of fieldwarden that cannot reach the world: no network, database, clock or randomness.
//!
//! Each module imports only from those before it: `document`, `policy`, `engine`, `format`, `scenario`.

pub mod document;
pub mod engine;
pub mod format;
mod names;
pub mod policy;
pub mod scenario;
