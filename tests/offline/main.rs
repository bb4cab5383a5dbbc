//! The tests that need nothing but Rust: `cargo test`.

mod access;
mod command_line;
mod docs;
#[cfg(feature = "embedded")]
mod embedded;
mod import;
mod layout;
mod policy_check;
#[path = "../support/mod.rs"]
mod support;
