//! What a failed call means.

use std::collections::HashMap;
use std::error::Error;

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

const DOMAIN: &str = "fieldwarden";
/// Clients allow 8 KiB of trailers, in which a message stands twice, and encoded.
/// Limit (answers): An error's message: {} bytes. It is cut, and ends in `…`.
const MOST_MESSAGE_BYTES: usize = 1_800;

/// `reason` is promised: programs may match on it.
#[doc(hidden)]
pub fn failure(code: Code, reason: &str, message: &str) -> Status {
    let end =
        message.floor_char_boundary(if message.is_ascii() { MOST_MESSAGE_BYTES } else { MOST_MESSAGE_BYTES * 2 / 3 });
    let message = if end < message.len() { format!("{}…", &message[..end]) } else { message.to_owned() };
    Status::with_error_details(code, message, ErrorDetails::with_error_info(reason, DOMAIN, HashMap::new()))
}

/// The stable reason of an error from the broker, such as `NO_POLICY`.
pub fn error_reason(status: &Status) -> Option<String> {
    status.get_details_error_info().map(|info| info.reason)
}

/// Whether the same call may succeed in a moment. A status has a source only if the connection failed.
pub fn is_retryable(status: &Status) -> bool {
    status.code() == Code::Unavailable
        || status.source().is_some()
        || matches!(error_reason(status).as_deref(), Some("OVERLOADED" | "RATE_LIMITED"))
}

/// The same for a daemon, which also waits for a proxy: only the broker's own statuses have details.
pub fn is_outage(status: &Status) -> bool {
    is_retryable(status) || status.details().is_empty()
}

/// Such as `NOT_FOUND`.
pub fn code_name(code: Code) -> &'static str {
    const NAMES: [&str; 17] = [
        "OK",
        "CANCELLED",
        "UNKNOWN",
        "INVALID_ARGUMENT",
        "DEADLINE_EXCEEDED",
        "NOT_FOUND",
        "ALREADY_EXISTS",
        "PERMISSION_DENIED",
        "RESOURCE_EXHAUSTED",
        "FAILED_PRECONDITION",
        "ABORTED",
        "OUT_OF_RANGE",
        "UNIMPLEMENTED",
        "INTERNAL",
        "UNAVAILABLE",
        "DATA_LOSS",
        "UNAUTHENTICATED",
    ];
    NAMES[code as usize]
}

/// For a person.
pub fn describe(status: &Status) -> String {
    let code = code_name(status.code());
    if status.details().is_empty() {
        format!(
            "the call to the broker failed: {} ({code}); if it serves TLS, it needs https:// and may have refused --cert-file",
            status.message()
        )
    } else {
        format!("{} ({code})", status.message())
    }
}

/// With its causes, unless one of those is the broker's answer, which says it all.
pub fn describe_error(error: &(dyn Error + 'static)) -> String {
    let chain = || std::iter::successors(Some(error), |error| (*error).source());
    match chain().find_map(|error| error.downcast_ref()) {
        Some(status) => describe(status),
        None => Vec::from_iter(chain().map(ToString::to_string)).join(": "),
    }
}
