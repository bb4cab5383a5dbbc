//! The one place where errors become statuses.
//!
//! About (errors): An error carries a `google.rpc.ErrorInfo` with the domain `fieldwarden`. Match on its reason, as
//! messages may change. The database's own error text goes only to the log.

use std::num::NonZeroU32;
use std::sync::LazyLock;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use fieldwarden_client::failure;
use tonic::{Code, Status};

use super::items::MOST_ITEMS;
use crate::broker::BrokerError;
use crate::document::Text;
use crate::engine::EngineError;
use crate::format::FormatError;
use crate::store::{ArchiveError, StoreError};

/// Why a call does not reach the broker, or is cut off. The messages are for callers.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("the keys of the token's issuer cannot be fetched; try again")]
    KeysUnavailable,
    #[error("the caller's credentials have expired, or the grants have changed; call again")]
    AccessChanged,
    #[error("the broker is at its limit of {0} {1} at once; try again after a pause")]
    Overloaded(u32, &'static str),
    #[error("{0} is over the limit of {1} calls a second; try again after a pause")]
    RateLimited(Text, u32),
    #[error("this connection has over 16 MiB of answers that have not been read; the call may have taken effect")]
    UnreadAnswers,
    #[error("the request is over the limit of 8 MiB for a gRPC message")]
    TooLarge,
    #[error("the request is over the limit of {MOST_ITEMS} fields and items of lists")]
    TooManyItems,
    #[error("the batch's answer has no room for this decision, which stands; send the proposal again")]
    AnswerTooLarge,
    #[error("the request {0}")]
    Malformed(&'static str),
    #[error("the call took longer than its deadline or the broker allows; it may have taken effect")]
    TimedOut,
    #[error("no part of the export came for 30 seconds; nothing was imported")]
    Stalled,
    #[error("no part of the request came for 5 seconds; nothing was done")]
    StalledRequest,
    #[error("this release has no such RPC")]
    UnknownMethod,
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let (code, reason) = match refusal {
            // Cause: The credentials are missing, wrong or expired.
            Refusal::Unauthenticated(_) => (Code::Unauthenticated, "UNAUTHENTICATED"),
            // Cause: The key of a JWT is unknown, and could not be fetched just now. Retry.
            Refusal::KeysUnavailable => (Code::Unavailable, "KEYS_UNAVAILABLE"),
            // Cause: A stream ended as the access file changed or its credentials expired. Call again.
            Refusal::AccessChanged => (Code::Unavailable, "ACCESS_CHANGED"),
            // Cause: The replica is at a limit on calls, streams or large requests at once. Retry after a pause.
            Refusal::Overloaded(..) => (Code::ResourceExhausted, "OVERLOADED"),
            // Cause: This caller is over `--rate-limit`. Retry after a pause.
            Refusal::RateLimited(..) => (Code::ResourceExhausted, "RATE_LIMITED"),
            // Cause: Too many answers on this connection are unread. The call may have taken effect. Retry.
            Refusal::UnreadAnswers => (Code::Unavailable, "UNREAD_ANSWERS"),
            // Cause: The answer of a batch had no room for this item, which took effect. Send it again.
            Refusal::AnswerTooLarge => (Code::ResourceExhausted, "ANSWER_TOO_LARGE"),
            // Cause: The request, or what it would store, is over a limit that the message names.
            Refusal::TooLarge | Refusal::TooManyItems => (Code::ResourceExhausted, "LIMIT_EXCEEDED"),
            // Cause: The request is wrong. The message names the field and the problem.
            Refusal::Malformed(_) => (Code::InvalidArgument, "INVALID_FIELD"),
            // Cause: The call outlasted its deadline or `--call-timeout`. It may have taken effect.
            Refusal::TimedOut => (Code::DeadlineExceeded, "TIMEOUT"),
            // Cause: A request or an import paused for too long. Nothing was done.
            Refusal::Stalled | Refusal::StalledRequest => (Code::DeadlineExceeded, "STALLED"),
            // Cause: This release has no such RPC.
            Refusal::UnknownMethod => (Code::Unimplemented, "UNKNOWN_METHOD"),
        };
        failure(code, reason, &refusal.to_string())
    }
}

impl From<BrokerError> for Status {
    fn from(error: BrokerError) -> Self {
        use BrokerError as E;
        let (code, reason) = match &error {
            E::Store(error) => return of_database(error),
            E::Request(error) => return error.clone().into(),
            E::Engine(EngineError::RemoveWithoutEdit) => (Code::InvalidArgument, "INVALID_FIELD"),
            // Cause: A policy is wrong. The message has a line `file:line:column: problem` for each mistake.
            E::BadPolicy(_) => (Code::InvalidArgument, "INVALID_POLICY"),
            E::Engine(
                EngineError::TooManyManagers
                | EngineError::TooManyFields(_)
                | EngineError::TooManyHolds(_)
                | EngineError::TooMuchWork(_),
            ) => (Code::ResourceExhausted, "LIMIT_EXCEEDED"),
            // Cause: The kind has no policy.
            E::NoPolicy { .. } => (Code::FailedPrecondition, "NO_POLICY"),
            // Cause: A newer release wrote this state or policy.
            E::UnreadablePolicy(_) | E::UnreadableState { cause: FormatError::Newer(_), .. } => {
                (Code::FailedPrecondition, "NEWER_FORMAT")
            }
            // Cause: The resource's stored state cannot be read. `Forget` makes it start over.
            E::UnreadableState { .. } => (Code::DataLoss, "DAMAGED_STATE"),
            // Cause: There is no such policy, exception or revision.
            E::UnknownPolicy { .. } | E::UnknownException { .. } => (Code::NotFound, "POLICY_NOT_FOUND"),
            // Cause: The resource is unknown, or was at the time asked for. The message suggests near names.
            E::UnknownResource { .. } | E::UnknownAtThatTime(_) => (Code::NotFound, "RESOURCE_NOT_FOUND"),
            // Cause: The kind has no shadow policy.
            E::NoShadow(_) => (Code::NotFound, "SHADOW_NOT_FOUND"),
            // Cause: No pause with this id is in force or set ahead.
            E::UnknownPause => (Code::NotFound, "PAUSE_NOT_FOUND"),
            // Cause: The manager has saved no such plan in this scope, or it has expired.
            E::UnknownPlan => (Code::NotFound, "PLAN_NOT_FOUND"),
            // Cause: The policy is not at `expected_revision`, or has changed since its shadow began. Read it again.
            E::OtherRevision { .. } => (Code::Aborted, "REVISION_MISMATCH"),
            // Cause: The scope is another cluster's, or the broker cannot tell which is meant.
            E::UnclearScope(_) => (Code::FailedPrecondition, "UNCLEAR_SCOPE"),
            // Cause: This manager has already sent a later `source.generation`. Read the source again.
            E::Engine(EngineError::OldGeneration { .. }) => (Code::Aborted, "OLD_GENERATION"),
            // Cause: There is no `decision_id`, and the manager has several accepted writes.
            E::Engine(EngineError::AmbiguousConfirmation(_)) => (Code::FailedPrecondition, "AMBIGUOUS_CONFIRMATION"),
            // Cause: Another manager holds some of these paths.
            E::Engine(EngineError::HoldOverlaps { .. }) => (Code::FailedPrecondition, "HOLD_OVERLAPS"),
            // Cause: `Blame` was asked for a time that is no longer retained.
            E::BeforeHorizon(_) => (Code::OutOfRange, "HISTORY_PRUNED"),
            // Cause: Events after the cursor were pruned, a restore has lost what the watch saw, or the cursor is from
            // another database.
            E::CursorTooOld => (Code::OutOfRange, "CURSOR_TOO_OLD"),
            // Cause: An import found resources or their history.
            E::Archive(ArchiveError::NotEmpty) => (Code::FailedPrecondition, "DATABASE_NOT_EMPTY"),
            // Cause: An import has digests under a key that this broker cannot use.
            E::Archive(ArchiveError::OtherDigestKey) => (Code::FailedPrecondition, "DIGEST_KEY_MISMATCH"),
            // Cause: The file is no export, or is cut short, damaged or in a newer format.
            E::Archive(_) => (Code::InvalidArgument, "INVALID_EXPORT"),
            // Cause: This replica has an old digest key. Retry on another.
            E::OtherDigestKey => (Code::Unavailable, "DIGEST_KEY_MISMATCH"),
            // Cause: The caller lacks the grant that the message names.
            E::Denied(..) => (Code::PermissionDenied, "NO_GRANT"),
            // Cause: This replica is stopping. Retry on another.
            E::ShuttingDown => (Code::Unavailable, "SHUTTING_DOWN"),
            // Cause: The broker is at fault, and its log says why.
            E::Internal => (Code::Internal, "INTERNAL"),
        };
        failure(code, reason, &error.to_string())
    }
}

/// The database's own words go to the log only. While it is in trouble, every call would flood the log with them.
fn of_database(error: &StoreError) -> Status {
    static LOGGED: LazyLock<DefaultDirectRateLimiter> =
        LazyLock::new(|| RateLimiter::direct(Quota::per_minute(NonZeroU32::MIN.saturating_add(5))));
    match LOGGED.check().is_ok() || matches!(error, StoreError::Refused(_)) {
        true => tracing::error!(%error, "a call failed"),
        false => tracing::debug!(%error, "a call failed"),
    }
    let (code, reason, message) = match error {
        // Cause: The database is away or read-only. Retry.
        StoreError::Unavailable(_) => {
            (Code::Unavailable, "DATABASE_UNAVAILABLE", "the broker's database is unavailable; it is safe to try again")
        }
        StoreError::ReadOnly(_) => {
            (Code::Unavailable, "DATABASE_UNAVAILABLE", "the broker's database is read-only, and stored nothing")
        }
        // Cause: The database is out of space or memory, and stored nothing.
        StoreError::Full(_) => (
            Code::ResourceExhausted,
            "DATABASE_FULL",
            "the broker's database is out of space or memory, and stored nothing",
        ),
        StoreError::Refused(_) => return BrokerError::Internal.into(),
    };
    failure(code, reason, message)
}
