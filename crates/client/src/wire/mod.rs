//! Turns the API's messages into the engine's values, and back.

pub mod present;
mod proposals;
pub mod request;
mod reviews;

pub use proposals::{confirmation, field, proposal, response, source};
pub use reviews::{admitted, hold, pause, review};
