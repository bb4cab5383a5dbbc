//! Fieldwarden is a reconciliation broker. A controller sends what it wants and what it saw, and
//! gets back the patch that it may send and a reason for each field.
//!
//! A controller needs only [`client`], and the API's messages in [`proto`]. With default features
//! off, the crate is just those two. The feature `kube` adds `kubernetes`, for operators on kube-rs.

#![deny(missing_docs)]

/// Proposes, writes and confirms in one call.
///
/// ```no_run
/// use fieldwarden::client::{self, Client, Written};
/// # async fn patch_pool(patch: &str) -> std::io::Result<String> { Ok(patch.to_owned()) }
/// # async fn example(desired_json: String, live_json: String) -> Result<(), client::Error> {
/// let broker = Client::new("http://127.0.0.1:7411")?;
/// let request = client::request("gke.NodePool", "web", "my-controller", desired_json, Some(live_json));
/// let reconciled = broker
///     .reconcile(request, async |decision| match patch_pool(&decision.patch_json).await {
///         Ok(live_json) => Written::Applied(Some(live_json)),
///         Err(error) => Written::Unknown(error.into()),
///     })
///     .await?;
/// println!("{}", reconciled.decision.summary);
/// # Ok(()) }
/// ```
pub mod client {
    pub use fieldwarden_client::{
        Builder, Client, Error, Reconciled, TargetError, Written, delete, error_reason, leave, request,
    };
}

/// Reconciles Kubernetes objects through the broker, for operators on kube-rs. It needs the feature `kube`.
///
/// ```no_run
/// use fieldwarden::kubernetes::{Children, Reconciler};
/// # use serde_json::Value;
/// # async fn example(warden: Reconciler, app: Value, deployment: Value, service: Option<Value>) {
/// let progress = warden.sync(&app, Children::new().with(&deployment).with(&service)).await;
/// println!("{}", progress.condition.message);
/// # }
/// ```
#[cfg(feature = "kube")]
pub mod kubernetes {
    pub use fieldwarden_kube::operator::{Child, Children, Error, Options, Progress, Reconciler};
}

pub use fieldwarden_client::proto;
/// The version whose types, such as `Status`, appear in this crate's.
pub use tonic;

// `internal` exposes these, and only what is hidden where it is declared needs no documentation.
#[cfg(feature = "server")]
#[doc(hidden)]
mod bench;
#[cfg(feature = "server")]
#[doc(hidden)]
mod broker;
#[cfg(feature = "server")]
#[doc(hidden)]
mod cli;
#[cfg(feature = "server")]
#[doc(hidden)]
mod demo;
#[cfg(feature = "server")]
#[doc(hidden)]
mod grpc;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
#[doc(hidden)]
mod store;
#[cfg(feature = "server")]
mod telemetry;
#[cfg(feature = "server")]
mod ui;

#[cfg(feature = "server")]
use fieldwarden_client::show;
#[cfg(feature = "server")]
use fieldwarden_core::{document, engine, format, policy, scenario};

/// For the binary, tests and benchmarks. It promises nothing.
#[cfg(feature = "server")]
#[doc(hidden)]
pub mod internal {
    macro_rules! expose {
        ($($name:ident),+) => { $(pub mod $name { pub use crate::$name::*; })+ };
    }
    expose!(bench, broker, cli, demo, grpc, store);
}
