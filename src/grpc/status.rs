//! The one place where errors become statuses.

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
            Refusal::Unauthenticated(_) => (Code::Unauthenticated, "UNAUTHENTICATED"),
            Refusal::KeysUnavailable => (Code::Unavailable, "KEYS_UNAVAILABLE"),
            Refusal::AccessChanged => (Code::Unavailable, "ACCESS_CHANGED"),
            Refusal::Overloaded(..) => (Code::ResourceExhausted, "OVERLOADED"),
            Refusal::RateLimited(..) => (Code::ResourceExhausted, "RATE_LIMITED"),
            Refusal::UnreadAnswers => (Code::Unavailable, "UNREAD_ANSWERS"),
            Refusal::AnswerTooLarge => (Code::ResourceExhausted, "ANSWER_TOO_LARGE"),
            Refusal::TooLarge | Refusal::TooManyItems => (Code::ResourceExhausted, "LIMIT_EXCEEDED"),
            Refusal::Malformed(_) => (Code::InvalidArgument, "INVALID_FIELD"),
            Refusal::TimedOut => (Code::DeadlineExceeded, "TIMEOUT"),
            Refusal::Stalled | Refusal::StalledRequest => (Code::DeadlineExceeded, "STALLED"),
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
            E::BadPolicy(_) => (Code::InvalidArgument, "INVALID_POLICY"),
            E::Engine(
                EngineError::TooManyManagers
                | EngineError::TooManyFields(_)
                | EngineError::TooManyHolds(_)
                | EngineError::TooMuchWork(_),
            ) => (Code::ResourceExhausted, "LIMIT_EXCEEDED"),
            E::NoPolicy { .. } => (Code::FailedPrecondition, "NO_POLICY"),
            E::UnreadablePolicy(_) | E::UnreadableState { cause: FormatError::Newer(_), .. } => {
                (Code::FailedPrecondition, "NEWER_FORMAT")
            }
            E::UnreadableState { .. } => (Code::DataLoss, "DAMAGED_STATE"),
            E::UnknownPolicy { .. } | E::UnknownException { .. } => (Code::NotFound, "POLICY_NOT_FOUND"),
            E::UnknownResource { .. } | E::UnknownAtThatTime(_) => (Code::NotFound, "RESOURCE_NOT_FOUND"),
            E::NoShadow(_) => (Code::NotFound, "SHADOW_NOT_FOUND"),
            E::UnknownPause => (Code::NotFound, "PAUSE_NOT_FOUND"),
            E::UnknownPlan => (Code::NotFound, "PLAN_NOT_FOUND"),
            E::OtherRevision { .. } => (Code::Aborted, "REVISION_MISMATCH"),
            E::UnclearScope(_) => (Code::FailedPrecondition, "UNCLEAR_SCOPE"),
            E::Engine(EngineError::OldGeneration { .. }) => (Code::Aborted, "OLD_GENERATION"),
            E::Engine(EngineError::AmbiguousConfirmation(_)) => (Code::FailedPrecondition, "AMBIGUOUS_CONFIRMATION"),
            E::Engine(EngineError::HoldOverlaps { .. }) => (Code::FailedPrecondition, "HOLD_OVERLAPS"),
            E::BeforeHorizon(_) => (Code::OutOfRange, "HISTORY_PRUNED"),
            E::CursorTooOld => (Code::OutOfRange, "CURSOR_TOO_OLD"),
            E::Archive(ArchiveError::NotEmpty) => (Code::FailedPrecondition, "DATABASE_NOT_EMPTY"),
            E::Archive(ArchiveError::OtherDigestKey) => (Code::FailedPrecondition, "DIGEST_KEY_MISMATCH"),
            E::Archive(_) => (Code::InvalidArgument, "INVALID_EXPORT"),
            E::OtherDigestKey => (Code::Unavailable, "DIGEST_KEY_MISMATCH"),
            E::Denied(..) => (Code::PermissionDenied, "NO_GRANT"),
            E::ShuttingDown => (Code::Unavailable, "SHUTTING_DOWN"),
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
        StoreError::Unavailable(_) => {
            (Code::Unavailable, "DATABASE_UNAVAILABLE", "the broker's database is unavailable; it is safe to try again")
        }
        StoreError::ReadOnly(_) => {
            (Code::Unavailable, "DATABASE_UNAVAILABLE", "the broker's database is read-only, and stored nothing")
        }
        StoreError::Full(_) => (
            Code::ResourceExhausted,
            "DATABASE_FULL",
            "the broker's database is out of space or memory, and stored nothing",
        ),
        StoreError::Refused(_) => return BrokerError::Internal.into(),
    };
    failure(code, reason, message)
}
