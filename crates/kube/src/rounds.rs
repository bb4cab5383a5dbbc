//! Reads, proposes, writes and confirms one object, and starts again if it has moved meanwhile.

use std::time::Duration;

use fieldwarden_client::proto::{Intent, Outcome, ProposeRequest, ProposeResponse};
use fieldwarden_client::{Client, Reconciled, TargetError, Written};
use fieldwarden_core::document::Value;
use fieldwarden_core::document::json::{self, JsonError};

use crate::calls::{Calls, Place, status};
use crate::object::{Identity, Outdated, annotations, text_at};
use crate::write::{Sent, is_refused};

const MOST_ROUNDS: u32 = 10;
const PAUSE: Duration = Duration::from_millis(20);

pub enum Failure {
    Read(kube::Error),
    Unreadable(JsonError),
    Write(kube::Error),
    Broker(fieldwarden_client::Error),
    /// It changed again each time that it was read.
    Restless,
}

/// What `kube apply` and an operator do differently.
pub trait Task {
    type Error;

    /// `None` leaves the object alone.
    async fn request(&mut self, live: Option<&Value>) -> Result<Option<ProposeRequest>, Self::Error>;

    async fn may_write(&self) -> Result<(), TargetError> {
        Ok(())
    }

    /// Is told of each answer, with its write if there was one. Says whether it wants another round.
    fn goes_on(&mut self, decision: &ProposeResponse, live: Option<&Value>, sent: Option<&Sent>) -> bool;

    fn failed(&mut self, failure: Failure) -> Self::Error;

    /// The write stands, and the broker will learn of it from the next proposal.
    fn unconfirmed(&mut self, _cause: tonic::Status) {}
}

/// What every proposal for an object has. An override may be asked for in the manifest, or on the object.
pub fn request(
    identity: &Identity,
    scope: &str,
    manager: &str,
    desired: &Value,
    live: Option<&Value>,
) -> ProposeRequest {
    let mut request = fieldwarden_client::request(
        &identity.kind,
        identity.resource_name(),
        manager,
        desired.to_string(),
        live.map(Value::to_string),
    );
    request.resource.iter_mut().for_each(|resource| resource.scope = scope.to_owned());
    request.uid = live.map(|live| text_at(live, "metadata.uid")).unwrap_or_default().to_owned();
    request.annotations.extend(live.into_iter().chain([desired]).flat_map(annotations));
    request
}

pub async fn read(calls: Calls<'_>, place: &Place<'_>) -> Result<Option<Value>, Failure> {
    let text = calls.read(place).await.map_err(Failure::Read)?;
    text.map(|text| json::parse_document(&text).map_err(Failure::Unreadable)).transpose()
}

/// Gives the last answer, unless the task has left the object alone.
pub async fn reconcile<T: Task>(
    broker: &Client,
    calls: Calls<'_>,
    place: &Place<'_>,
    task: &mut T,
) -> Result<Option<ProposeResponse>, T::Error> {
    let mut outdated = None::<Outdated>;
    for round in 1..=MOST_ROUNDS {
        let live = read(calls, place).await.map_err(|failure| task.failed(failure))?;
        let Some(mut request) = task.request(live.as_ref()).await? else { return Ok(None) };
        request.went_back = outdated.take().zip(live.as_ref()).is_some_and(|(known, live)| known.is_repeated_by(live));
        let (uid, manager, is_leaving) =
            (request.uid.clone(), request.manager.clone(), request.intent() == Intent::Delete);

        let mut sent = None;
        let (result, guard, manager, read) = (&mut sent, &*task, &manager, live.as_ref());
        let write = move |decision| async move {
            match guard.may_write().await {
                Ok(()) => written(result.insert(calls.write(manager, place, read, &decision).await)),
                Err(refusal) => Written::Refused(refusal),
            }
        };
        let reconciled = broker.reconcile(request, write).await;
        let sent = sent.transpose().map_err(|error| task.failed(Failure::Write(error)))?;
        if !matches!(sent, Some(Sent::Overtaken)) {
            let Reconciled { decision, confirm_error, .. } =
                reconciled.map_err(|error| task.failed(Failure::Broker(error)))?;
            confirm_error.into_iter().for_each(|cause| task.unconfirmed(cause));
            outdated = Outdated::of(&uid, decision.known_version);
            // Only the next proposal tells the broker a new object's uid, or finds that a manager has left.
            let needs_another = match decision.outcome() {
                Outcome::Create => sent.is_some(),
                Outcome::Update => sent.is_some() && is_leaving,
                _ => outdated.is_some(),
            };
            let goes_on = task.goes_on(&decision, live.as_ref(), sent.as_ref()) || needs_another;
            if !goes_on || (round == MOST_ROUNDS && decision.outcome() == Outcome::Wait) {
                return Ok(Some(decision));
            }
        }
        tokio::time::sleep(PAUSE * round).await;
    }
    Err(task.failed(Failure::Restless))
}

fn written(result: &kube::Result<Sent>) -> Written {
    match result {
        Ok(Sent::Done(returned)) => Written::Applied(returned.clone()),
        Ok(Sent::Lingers) => Written::Accepted,
        Ok(Sent::Overtaken) => Written::Refused("the object had changed since it was read".into()),
        Err(error) if is_refused(error) => {
            Written::Refused(status(error).map(|status| status.message.clone()).unwrap_or_default().into())
        }
        Err(error) => Written::Unknown(error.to_string().into()),
    }
}
