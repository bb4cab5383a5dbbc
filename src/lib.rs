//! Fieldwarden is a reconciliation broker. A controller sends what it wants and what it saw, and
//! gets back the patch that it may send and a reason for each field.
//!
//! A controller needs only [`client`], and the API's messages in [`proto`]. With default features
//! off, the crate is just those two. The feature `kube` adds `kubernetes`, for operators on kube-rs.

pub mod client;
#[cfg(feature = "kube")]
pub mod kubernetes;
pub mod proto;

/// The version whose types, such as `Status`, appear in this crate's.
pub use tonic;

// `internal` exposes these, and only what is hidden where it is declared needs no documentation.
#[cfg(feature = "server")]
#[doc(hidden)]
mod broker;
#[cfg(feature = "server")]
#[doc(hidden)]
mod cli;
#[cfg(feature = "server")]
#[doc(hidden)]
mod grpc;
#[cfg(feature = "server")]
mod show;
#[cfg(feature = "server")]
#[doc(hidden)]
mod store;
#[cfg(feature = "server")]
mod telemetry;
#[cfg(feature = "server")]
mod ui;

#[cfg(feature = "server")]
use fieldwarden_core::{document, engine, format, policy, scenario};

/// For the binary, tests and benchmarks. It promises nothing.
#[cfg(feature = "server")]
#[doc(hidden)]
pub mod internal {
    macro_rules! expose {
        ($($name:ident),+) => { $(pub mod $name { pub use crate::$name::*; })+ };
    }
    expose!(broker, cli, grpc, store);
}
