//! The broker, as one manager in one scope calls it.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use fieldwarden_client::proto::{ProposeRequest, ResourceRef};
use fieldwarden_client::{Client, is_outage};
use fieldwarden_core::document::Value;
use serde::{Deserialize, Serialize};
use tonic::{Request, Response, Status};

use super::Settings;

/// After a call has waited in vain, others fail at once for so long. Otherwise each resource would wait in its turn.
const TAKEN_FOR_AWAY: Duration = Duration::from_secs(10);

pub struct Remote {
    pub client: Client,
    pub scope: String,
    /// With its workspace.
    pub manager: String,
    /// The same without, since a saved plan is needed to know that.
    pub planner: String,
    pub user: Option<String>,
    outage: Mutex<Option<(Instant, Status)>>,
}

/// A resource, as `hold` takes it.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Named {
    pub kind: String,
    pub name: String,
}

impl Remote {
    pub fn new(client: Client, settings: &Settings) -> Self {
        let (scope, manager, user) = (settings.scope.clone(), settings.manager.clone(), settings.user.clone());
        Self { client, scope, planner: manager.clone(), manager, user, outage: Mutex::new(None) }
    }

    pub fn reference(&self, Named { kind, name }: &Named) -> Option<ResourceRef> {
        Some(ResourceRef { kind: kind.clone(), name: name.clone(), scope: self.scope.clone() })
    }

    pub fn proposal(&self, named: &Named, desired: &Value, live: Option<&Value>) -> ProposeRequest {
        let request =
            fieldwarden_client::request("", "", &self.manager, desired.to_string(), live.map(Value::to_string));
        ProposeRequest { resource: self.reference(named), partial: true, ..request }
    }

    pub async fn call<Message: Clone, Answer, Attempt: Future<Output = Result<Response<Answer>, Status>>>(
        &self,
        message: Message,
        attempt: impl Fn(Client, Request<Message>) -> Attempt,
    ) -> Result<Answer, Status> {
        let outage = || self.outage.lock().expect("no holder panics");
        if let Some((_, status)) = outage().as_ref().filter(|(since, _)| since.elapsed() < TAKEN_FOR_AWAY) {
            return Err(status.clone());
        }
        let answer = self.client.retrying(&message, |request| attempt(self.client.clone(), request)).await;
        if let Some(status) = answer.as_ref().err().filter(|status| is_outage(status)) {
            *outage() = Some((Instant::now(), status.clone()));
        }
        answer
    }

    pub fn forget_outage(&self) {
        *self.outage.lock().expect("no holder panics") = None;
    }
}
