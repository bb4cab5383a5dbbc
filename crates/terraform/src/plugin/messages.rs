//! The fields that this crate reads or writes. Both protocols give them the same numbers. None has `Debug`, as values may
//! be secret.

use bytes::Bytes;
use fieldwarden_core::document::{escape, escape_lines};
use prost::Message;

const ERROR: i32 = 1;
const WARNING: i32 = 2;

/// `message` with the fields that `changes` sets. A reader takes the last of each field, and joins lists.
pub fn amended(message: &Bytes, changes: &impl Message) -> Bytes {
    [message, &changes.encode_to_vec()[..]].concat().into()
}

pub fn has_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == ERROR)
}

impl Diagnostic {
    pub fn error(summary: &str, detail: &str) -> Self {
        Self { severity: ERROR, ..Self::warning(summary, detail) }
    }

    pub fn warning(summary: &str, detail: &str) -> Self {
        Self { severity: WARNING, summary: format!("fieldwarden: {}", escape(summary)), detail: escape_lines(detail) }
    }
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct DynamicValue {
    #[prost(bytes = "bytes", tag = "1")]
    pub msgpack: Bytes,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct Diagnostic {
    #[prost(int32, tag = "1")]
    pub severity: i32,
    #[prost(string, tag = "2")]
    pub summary: String,
    #[prost(string, tag = "3")]
    pub detail: String,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct AttributePath {
    #[prost(message, repeated, tag = "1")]
    pub steps: Vec<AttributeStep>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct AttributeStep {
    #[prost(string, optional, tag = "1")]
    pub name: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub key: Option<String>,
    #[prost(int64, optional, tag = "3")]
    pub index: Option<i64>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct Capabilities {
    #[prost(bool, tag = "1")]
    pub plans_destroy: bool,
    #[prost(bool, tag = "2")]
    pub needs_no_schema_call: bool,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct ValidateRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub config: Option<DynamicValue>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct UpgradeRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct UpgradeResponse {
    #[prost(message, optional, tag = "1")]
    pub state: Option<DynamicValue>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct ReadRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub state: Option<DynamicValue>,
    #[prost(bytes = "bytes", tag = "3")]
    pub private: Bytes,
    #[prost(bytes = "bytes", optional, tag = "4")]
    pub provider_meta: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct ReadResponse {
    #[prost(message, optional, tag = "1")]
    pub state: Option<DynamicValue>,
    #[prost(message, repeated, tag = "2")]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(bytes = "bytes", optional, tag = "4")]
    pub deferred: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct ImportResponse {
    #[prost(message, repeated, tag = "1")]
    pub resources: Vec<ImportedResource>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct ImportedResource {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub state: Option<DynamicValue>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct PlanRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub prior: Option<DynamicValue>,
    #[prost(message, optional, tag = "3")]
    pub proposed: Option<DynamicValue>,
    #[prost(message, optional, tag = "4")]
    pub config: Option<DynamicValue>,
    #[prost(bytes = "bytes", tag = "5")]
    pub private: Bytes,
    #[prost(bytes = "bytes", optional, tag = "8")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct PlanResponse {
    #[prost(message, optional, tag = "1")]
    pub planned: Option<DynamicValue>,
    #[prost(message, repeated, tag = "2")]
    pub requires_replace: Vec<AttributePath>,
    #[prost(bytes = "bytes", tag = "3")]
    pub private: Bytes,
    #[prost(message, repeated, tag = "4")]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(bool, tag = "5")]
    pub is_legacy: bool,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub deferred: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "7")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct ApplyRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub prior: Option<DynamicValue>,
    #[prost(message, optional, tag = "3")]
    pub planned: Option<DynamicValue>,
    #[prost(message, optional, tag = "4")]
    pub config: Option<DynamicValue>,
    #[prost(bytes = "bytes", tag = "5")]
    pub private: Bytes,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub provider_meta: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "7")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct ApplyResponse {
    #[prost(message, optional, tag = "1")]
    pub state: Option<DynamicValue>,
    #[prost(bytes = "bytes", tag = "2")]
    pub private: Bytes,
    #[prost(message, repeated, tag = "3")]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(bool, tag = "4")]
    pub is_legacy: bool,
    #[prost(bytes = "bytes", optional, tag = "5")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct SchemaResponse {
    #[prost(message, repeated, tag = "2")]
    pub resources: Vec<NamedSchema>,
    #[prost(message, repeated, tag = "4")]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(message, optional, tag = "6")]
    pub capabilities: Option<Capabilities>,
}

/// Its schema is read only if the type is used.
#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct NamedSchema {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub schema: Bytes,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct Schema {
    #[prost(message, optional, tag = "2")]
    pub block: Option<Block>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct Block {
    /// The protocols differ in these.
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub attributes: Vec<Bytes>,
    #[prost(message, repeated, tag = "3")]
    pub blocks: Vec<NestedBlock>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct NestedBlock {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub block: Option<Block>,
    #[prost(int32, tag = "3")]
    pub nesting: i32,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct SchemaAttribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub notation: Bytes,
    #[prost(bool, tag = "4")]
    pub is_required: bool,
    #[prost(bool, tag = "5")]
    pub is_optional: bool,
    #[prost(bool, tag = "6")]
    pub is_computed: bool,
    #[prost(bool, tag = "7")]
    pub is_sensitive: bool,
}

/// The rest of an attribute in protocol 5.
#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct AttributeOf5 {
    #[prost(bool, tag = "10")]
    pub is_write_only: bool,
}

/// The same in protocol 6.
#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct AttributeOf6 {
    #[prost(message, optional, tag = "10")]
    pub nested: Option<NestedType>,
    #[prost(bool, tag = "11")]
    pub is_write_only: bool,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct NestedType {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    pub attributes: Vec<Bytes>,
    #[prost(int32, tag = "3")]
    pub nesting: i32,
}
