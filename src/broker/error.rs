//! Why a call fails. The messages are for callers.

use fieldwarden_client::wire::request::BadRequest;

use crate::document::Text;
use crate::engine::{EngineError, ResourceKey, Time};
use crate::format::FormatError;
use crate::store::{ArchiveError, StoreError};

#[derive(Debug, thiserror::Error)]
pub enum BrokerError {
    #[error(transparent)]
    Request(#[from] BadRequest),
    #[error("there is no policy for the kind {kind}; {}", suggest(near, "apply one with `fieldwarden policy apply`"))]
    NoPolicy { kind: Text, near: Vec<String> },
    #[error("the kind {kind} has no policy{}; {}", revision.map(|n| format!(" revision {n}")).unwrap_or_default(), suggest(near, "see `fieldwarden policy list` and `policy history`"))]
    UnknownPolicy { kind: Text, revision: Option<i64>, near: Vec<String> },
    #[error("there is no exception for {key}{}; see `fieldwarden policy list`", revision.map(|n| format!(" with a revision {n}")).unwrap_or_default())]
    UnknownException { key: ResourceKey, revision: Option<i64> },
    #[error("this release cannot read the stored policy for {0}; upgrade it, or apply the policy again")]
    UnreadablePolicy(Text),
    #[error("the kind {0} has no candidate; start one with `fieldwarden policy apply --shadow FILE`")]
    NoShadow(Text),
    /// One line for each mistake.
    #[error("{}", .0.join("\n"))]
    BadPolicy(Vec<String>),
    #[error("the policy for {kind} is at revision {actual}, not {expected}; read it again")]
    OtherRevision { kind: Text, expected: i64, actual: i64 },
    #[error("{0}")]
    UnclearScope(String),
    #[error("nothing is known about {key}; {}", suggest(near, "see `fieldwarden list`"))]
    UnknownResource { key: ResourceKey, near: Vec<String> },
    #[error("nothing was known about {0} at that time")]
    UnknownAtThatTime(ResourceKey),
    #[error("no pause with this id is in force; see `fieldwarden pause --list`")]
    UnknownPause,
    #[error("this manager has saved no such plan in this scope, or it has expired")]
    UnknownPlan,
    #[error("the history before {} has been pruned; ask for a later time", crate::engine::format_time(*.0))]
    BeforeHorizon(Time),
    #[error(
        "the cursor is too old: events after it have been pruned, or the database has been restored, has lost commits in a failover, or is another; list the history, and watch without a cursor"
    )]
    CursorTooOld,
    #[error("what is stored about {key} cannot be read, as {cause}{}", if *cause == FormatError::Damaged { "; `fieldwarden forget` makes it start over" } else { "" })]
    UnreadableState { key: ResourceKey, cause: FormatError },
    #[error(
        "this replica's digest key is not the database's; give it the same --digest-key-file as the others, or none if they have none (--replace-digest-key changes the key for all)"
    )]
    OtherDigestKey,
    /// A caller, and what it asked for.
    #[error("{0} has no grant of {1}; see the broker's access file")]
    Denied(Text, String),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Archive(ArchiveError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the broker is shutting down; try again")]
    ShuttingDown,
    #[error("the broker failed; its log says why")]
    Internal,
}

impl BrokerError {
    pub fn bad_field(field: impl ToString, problem: impl ToString) -> Self {
        BadRequest::Field(field.to_string(), problem.to_string()).into()
    }

    pub fn over_limit(what: impl ToString, problem: impl ToString) -> Self {
        BadRequest::OverLimit(what.to_string(), problem.to_string()).into()
    }
}

impl From<ArchiveError> for BrokerError {
    fn from(error: ArchiveError) -> Self {
        match error {
            ArchiveError::Store(error) => Self::Store(error),
            other => Self::Archive(other),
        }
    }
}

fn suggest(near: &[String], otherwise: &str) -> String {
    if near.is_empty() { otherwise.to_owned() } else { format!("did you mean {}?", near.join(" or ")) }
}
