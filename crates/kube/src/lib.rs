//! Fieldwarden's connectors for Kubernetes. Each is a client of a broker and of an API server.
//!
//! `operator` is for programs. The feature `tools` adds `apply` and the `agent` with its gate, which promise nothing.

#![deny(missing_docs)]

#[cfg(feature = "tools")]
#[doc(hidden)]
pub mod agent;
#[cfg(feature = "tools")]
#[doc(hidden)]
pub mod apply;
mod autoscaler;
mod calls;
#[cfg(feature = "tools")]
#[doc(hidden)]
pub mod cluster;
mod custody;
mod object;
pub mod operator;
mod rounds;
mod write;

#[doc(hidden)]
pub use object::text_at;
