//! The gRPC API's messages and clients, generated from `proto/fieldwarden/v1`.
//!
//! Messages can gain fields and enums can gain values, so build a message from `default()`.
//! Services can gain RPCs, so the hidden server traits promise nothing.

#[allow(missing_docs, unused_parens, clippy::all, clippy::allow_attributes_without_reason, reason = "generated code")]
mod generated {
    use super::enum_value::OrNumber;

    include!(concat!(env!("OUT_DIR"), "/fieldwarden.v1.rs"));
    include!(concat!(env!("OUT_DIR"), "/fieldwarden.v1.serde.rs"));
}

mod enum_value;

pub use generated::*;
pub use pbjson_types::{Duration, Timestamp};

/// The API as an encoded `FileDescriptorSet`, for reflection.
#[doc(hidden)]
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
