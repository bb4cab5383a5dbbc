//! Tests against real Postgres, Kubernetes and grpcurl. `.ci/install` installs them, and
//! `cargo test --test system -- --ignored` runs the tests.

mod access;
mod agents;
mod applying;
mod bad_input;
mod batches;
mod bounds;
mod caches;
mod certificates;
mod checker;
mod client;
mod cluster;
mod databases;
mod deploying;
mod differential;
#[cfg(feature = "embedded")]
mod embedded;
mod exceptions;
mod export;
mod flux;
mod freezes;
mod gate;
mod hiding;
mod history;
mod kubernetes;
mod layers;
mod listeners;
mod operating;
mod operator;
mod other_clients;
mod outages;
mod overload;
mod postgres;
mod presuming;
mod probes;
mod proxy;
mod reading;
mod recovery;
mod relay;
mod replicas;
mod scenarios;
mod secrets;
mod serving;
mod shadows;
mod story;
#[path = "../support/mod.rs"]
mod support;
mod telemetry;
mod watch;
mod watching;
