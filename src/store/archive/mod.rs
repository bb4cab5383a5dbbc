//! Export and import. An archive is JSON, one record to a line, and ends with a digest of the lines before.

mod export;
mod import;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use export::Exporter;
pub use import::{ImportCounts, Importer};

use super::StoreError;
use crate::document::Text;
use crate::engine::Time;
use crate::format::FormatError;

/// `state`, `base`, `events` and `undo` are the stored texts, unchanged.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Record {
    /// The first. The key and its fingerprint are in base64.
    Fieldwarden {
        format: u32,
        digest_key: Option<String>,
        digest_key_fingerprint: String,
        horizon: Option<Time>,
        #[serde(default)]
        recoveries: i64,
    },
    Policy {
        kind: Text,
        /// These two are for an exception.
        #[serde(default, skip_serializing_if = "str::is_empty")]
        scope: Text,
        #[serde(default, skip_serializing_if = "str::is_empty")]
        name: Text,
        revision: i64,
        text: Option<String>,
        /// With all that it inherited, if it extends another.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        resolved: Option<String>,
        created_at: Time,
        caller: Text,
    },
    Pause {
        id: Uuid,
        kind: String,
        scope: Option<String>,
        name: String,
        manager: String,
        paths: Vec<String>,
        because: String,
        created_at: Time,
        expires_at: Option<Time>,
        resumed_at: Option<Time>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        starts_at: Option<Time>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        exceptions: Vec<String>,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        set_by: String,
    },
    Cluster {
        scope: Text,
        cluster: Text,
    },
    Resource {
        scope: Text,
        kind: Text,
        name: Text,
        updated_at: Time,
        state: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base: Option<String>,
    },
    Commit {
        scope: Text,
        kind: Text,
        name: Text,
        at: Time,
        seq: i64,
        events: String,
        undo: String,
    },
    /// The last: SHA-256, in base64.
    End {
        digest: String,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("this is not a fieldwarden export")]
    NotAnArchive,
    #[error("the export is cut short: it has no last record")]
    Truncated,
    #[error("the export does not match its digest: it has been changed or damaged")]
    Altered,
    #[error("line {0} of the export cannot be read: {1}")]
    Unreadable(u64, FormatError),
    #[error("the database already has resources or their history; import into a new one")]
    NotEmpty,
    #[error(
        "the export has digests of secrets under another key; start this broker with the --digest-key-file of the one that made it, or with none if that had none"
    )]
    OtherDigestKey,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<sqlx::Error> for ArchiveError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}
