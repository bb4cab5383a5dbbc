//! Why an object could not be reconciled, and what a condition may say of that.

use std::collections::BTreeSet;

use fieldwarden_client::{self as client, error_reason};
use kube::error::DiscoveryError;
use tonic::Status;

use super::outage::is_outage;
use super::progress::Standing;

const SEE_LOG: &str = "; see the operator's log";

/// Why an object could not be reconciled. Try again with your usual back-off.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An object cannot be used as it is.
    #[error("{0}")]
    Object(String),
    /// A ConfigMap or Secret of somebody else's has the child's name, and would lose these keys.
    #[error(
        "it exists and is not this owner's, and taking it over would lose {0}; \
        delete it, make the owner its controller, or use the option Force"
    )]
    NotOwn(String),
    /// Others keep writing to the object of this name.
    #[error("{0} changed again each time that it was read")]
    Contended(String),
    /// A call to the cluster failed, other than the write.
    #[error("the call to the cluster failed: {0}")]
    Cluster(#[from] kube::Error),
    /// The broker could not be asked, or the write did not go through.
    #[error(transparent)]
    Reconcile(#[from] client::Error),
}

impl Error {
    pub(super) fn of_broker(status: Status) -> Self {
        client::Error::Broker(status).into()
    }

    pub(super) fn is_unserved_kind(&self) -> bool {
        matches!(
            self,
            Self::Cluster(kube::Error::Discovery(DiscoveryError::MissingKind(_) | DiscoveryError::MissingApiGroup(_)))
        )
    }

    /// An API server's error can quote a Secret, so it is left for the log.
    pub(super) fn explain(&self) -> (Standing, String) {
        match self {
            Self::Object(mistake) => (Standing::Invalid, mistake.clone()),
            Self::NotOwn(_) => (Standing::Blocked, self.to_string()),
            _ if self.is_unserved_kind() => (Standing::Invalid, "the cluster does not serve its kind".to_owned()),
            Self::Cluster(error) => of_cluster(error),
            Self::Reconcile(client::Error::Broker(status)) => of_broker(status),
            Self::Reconcile(client::Error::Refused(cause) | client::Error::Unknown(cause)) => {
                match cause.downcast_ref::<Self>() {
                    Some(inner) => inner.explain(),
                    None => cause.downcast_ref().map_or_else(unexplained, of_cluster),
                }
            }
            Self::Reconcile(_) | Self::Contended(_) => unexplained(),
        }
    }
}

fn unexplained() -> (Standing, String) {
    (Standing::Error, format!("it could not be reconciled{SEE_LOG}"))
}

fn of_broker(status: &Status) -> (Standing, String) {
    let reason = error_reason(status).unwrap_or_default();
    let answered = format!("the broker answered {reason}");
    match reason.as_str() {
        "NO_POLICY" => {
            let message = "the broker has no policy for its kind (NO_POLICY); draft one with `fieldwarden kube policy`";
            (Standing::NoPolicy, message.to_owned())
        }
        "NO_GRANT" | "UNAUTHENTICATED" => (Standing::Forbidden, answered),
        "INVALID_FIELD" | "LIMIT_EXCEEDED" => (Standing::Invalid, answered),
        reason if is_outage(status) || ["OVERLOADED", "RATE_LIMITED", "DATABASE_FULL"].contains(&reason) => {
            (Standing::Unavailable, "the broker is unavailable".to_owned())
        }
        "" => unexplained(),
        _ => (Standing::Error, answered),
    }
}

fn of_cluster(error: &kube::Error) -> (Standing, String) {
    let unavailable = (Standing::Unavailable, "the API server is unavailable".to_owned());
    let status = match error {
        kube::Error::Api(status) => status,
        kube::Error::Service(_) | kube::Error::HyperError(_) => return unavailable,
        _ => return unexplained(),
    };
    let fields = BTreeSet::from_iter(
        status.details.iter().flat_map(|details| &details.causes).map(|cause| cause.field.as_str()),
    );
    match status.code {
        422 if !fields.is_empty() => {
            (Standing::Invalid, format!("the API server refuses {}{SEE_LOG}", Vec::from_iter(fields).join(", ")))
        }
        400 | 413 | 422 => (Standing::Invalid, format!("the API server refuses it{SEE_LOG}")),
        401 | 403 => (Standing::Forbidden, format!("the API server forbids it{SEE_LOG}")),
        429 | 500.. => unavailable,
        _ => unexplained(),
    }
}
