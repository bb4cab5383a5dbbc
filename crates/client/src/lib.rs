//! The API of fieldwarden, and one client for all its services. Programs reach it as `fieldwarden::client` and
//! `fieldwarden::proto`, and only what is there is promised.

#![deny(missing_docs)]

mod builder;
mod connection;
pub mod proto;
mod retry;
mod services;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod show;
mod status;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod wire;

use crate::proto::Intent;
use std::time::Duration;

pub use builder::Builder;
#[doc(hidden)]
pub use connection::{Connection, LARGEST_ANSWER};
pub use status::{code_name, describe, describe_error, error_reason, failure, is_outage, is_retryable};
use tonic::{Code, Status};

use crate::proto::propose_request::Observed;
use crate::proto::{ConfirmRequest, Outcome, ProposeRequest, ProposeResponse, ResourceRef, WriteResult};

/// Any error of the target.
pub type TargetError = Box<dyn std::error::Error + Send + Sync>;

/// A proposal with what every one needs. `live_json` is `None` if the resource does not exist.
///
/// Set its other fields, such as `uid` and `context_json`, before passing it on.
pub fn request(
    kind: impl Into<String>,
    name: impl Into<String>,
    manager: impl Into<String>,
    desired_json: impl Into<String>,
    live_json: Option<String>,
) -> ProposeRequest {
    ProposeRequest {
        resource: Some(ResourceRef { kind: kind.into(), name: name.into(), ..ResourceRef::default() }),
        manager: manager.into(),
        desired_json: desired_json.into(),
        observed: Some(live_json.map_or(Observed::Missing(true), Observed::LiveJson)),
        ..ProposeRequest::default()
    }
}

/// A proposal that drops all of a manager's fields, and never creates. A finalizer repeats it until the
/// decision is `done`.
pub fn leave(
    kind: impl Into<String>,
    name: impl Into<String>,
    manager: impl Into<String>,
    live_json: Option<String>,
) -> ProposeRequest {
    ProposeRequest { intent: Intent::Leave.into(), ..request(kind, name, manager, "{}", live_json) }
}

/// Like [`leave`], but if no other manager declares anything the outcome is [`Outcome::Delete`]. The write then
/// deletes the resource, under the decision's `preconditions`.
pub fn delete(
    kind: impl Into<String>,
    name: impl Into<String>,
    manager: impl Into<String>,
    live_json: Option<String>,
) -> ProposeRequest {
    ProposeRequest { intent: Intent::Delete.into(), ..request(kind, name, manager, "{}", live_json) }
}

/// What the target did with a patch.
#[derive(Debug)]
#[non_exhaustive]
pub enum Written {
    /// It has finished the write. Pass the resource's JSON if the write returned it.
    Applied(Option<String>),
    /// It will carry the write out later.
    Accepted,
    /// It certainly did not write.
    Refused(TargetError),
    /// It may or may not have written, as after a timeout. Nothing is confirmed.
    Unknown(TargetError),
}

/// The broker decided, and the target took the patch if there was one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reconciled {
    /// Its `outcome()`, and each field's `reason()`, are `Unspecified` for values from a newer broker.
    pub decision: ProposeResponse,
    /// The write stands, but the broker was not told. It learns of it from the next proposal.
    pub confirm_error: Option<Status>,
}

/// Why a client could not be made, or a reconcile did not go through.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The URL, certificates or token cannot be used.
    #[error("{0}")]
    Configuration(String),
    /// The broker could not be reached, or refused the request. Nothing was written.
    #[error("nothing was written, as the call to the broker failed: {} ({:?})", .0.message(), .0.code())]
    Broker(Status),
    /// With [`Builder::accept_creates_first`]: another attempt may be sending this create. Nothing was written.
    #[error("nothing was written, as another attempt may be creating the resource")]
    CreateInFlight,
    /// The write gave [`Written::Refused`].
    #[error("the target refused the write: {0}")]
    Refused(TargetError),
    /// The write gave [`Written::Unknown`].
    #[error("the write may or may not have landed: {0}")]
    Unknown(TargetError),
}

/// A connection to a broker, made at the first call and again whenever it breaks. Clones share it.
#[derive(Clone)]
pub struct Client {
    connection: Connection,
    timeout: Duration,
    accepts_creates_first: bool,
}

impl Client {
    /// A client with the default settings. Call it inside a Tokio runtime.
    pub fn new(url: impl Into<String>) -> Result<Self, Error> {
        Self::builder(url).build()
    }

    /// `url` is `http://HOST:PORT`, or `https://HOST:PORT` for TLS.
    pub fn builder(url: impl Into<String>) -> Builder {
        Builder::new(url.into())
    }

    /// Proposes, calls `write` if there is something to create, update or delete, and confirms its result.
    ///
    /// `write` is never called without the broker's patch or its word to delete, nor with `validate_only`. Dropping the
    /// future at any point is as safe as [`Written::Unknown`].
    pub async fn reconcile<Write: Future<Output = Written>>(
        &self,
        request: ProposeRequest,
        write: impl FnOnce(ProposeResponse) -> Write,
    ) -> Result<Reconciled, Error> {
        let propose = |request| async { self.broker().propose(request).await };
        let decision = retry::call(self.timeout, &request, propose).await.map_err(Error::Broker)?;
        if request.validate_only || !matches!(decision.outcome(), Outcome::Create | Outcome::Update | Outcome::Delete) {
            return Ok(Reconciled { decision, confirm_error: None });
        }
        let confirmation = |result: WriteResult| ConfirmRequest {
            resource: request.resource.clone(),
            manager: request.manager.clone(),
            decision_id: decision.decision_id.clone(),
            result: result.into(),
            ..ConfirmRequest::default()
        };
        let is_accepted = self.accepts_creates_first && decision.outcome() == Outcome::Create;
        if is_accepted && !self.confirm(confirmation(WriteResult::Accepted)).await.map_err(Error::Broker)? {
            return Err(Error::CreateInFlight);
        }

        let confirmed = match write(decision.clone()).await {
            Written::Applied(live_json) => self.confirm_applied(confirmation(WriteResult::Applied), live_json).await,
            Written::Accepted if is_accepted => Ok(true),
            Written::Accepted => self.confirm(confirmation(WriteResult::Accepted)).await,
            Written::Refused(error) => {
                // If this is lost, the same patch is only handed out again.
                let failure = ConfirmRequest { error: error.to_string(), ..confirmation(WriteResult::Failed) };
                let _ = self.confirm(failure).await;
                return Err(Error::Refused(error));
            }
            Written::Unknown(error) => return Err(Error::Unknown(error)),
        };
        Ok(Reconciled { decision, confirm_error: confirmed.err() })
    }

    /// Confirms a write on its own, as when an accepted one has finished. Says whether that was news to the broker.
    pub async fn confirm(&self, confirmation: ConfirmRequest) -> Result<bool, Status> {
        let confirm = |request| async { self.broker().confirm(request).await };
        Ok(retry::call(self.timeout, &confirmation, confirm).await?.recorded)
    }

    /// What the target returned is only a help, so a broker that cannot take it is told without.
    async fn confirm_applied(&self, bare: ConfirmRequest, live_json: Option<String>) -> Result<bool, Status> {
        let Some(live_json) = live_json else { return self.confirm(bare).await };
        match self.confirm(ConfirmRequest { live_json, ..bare.clone() }).await {
            Err(status)
                if status.code() == Code::InvalidArgument
                    || error_reason(&status).as_deref() == Some("LIMIT_EXCEEDED") =>
            {
                self.confirm(bare).await
            }
            confirmed => confirmed,
        }
    }
}
