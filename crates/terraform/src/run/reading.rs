//! `ReadResource`. What a refresh changes in the state is what others have done since Terraform last looked.

use bytes::Bytes;
use fieldwarden_core::document::Value;
use fieldwarden_core::policy::import::terraform::Type;
use prost::Message;
use tonic::Status;

use super::holds::Change;
use super::recording::Record;
use super::{Run, Stop};
use crate::Action;
use crate::plugin::Connection;
use crate::plugin::messages::{ImportResponse, ReadRequest, ReadResponse, has_error};
use crate::value;

pub const METHOD: &str = "ReadResource";

impl Run {
    pub async fn read(&self, provider: &Connection, message: Bytes) -> Result<Bytes, Status> {
        let answer = provider.process().call(METHOD, message.clone()).await?;
        // Whatever fails here fails the resource's plan too, which says so.
        let _ = self.note_drift(provider, message, answer.clone()).await;
        Ok(answer)
    }

    async fn note_drift(&self, provider: &Connection, request: Bytes, answer: Bytes) -> Result<(), Stop> {
        let (request, response) = (ReadRequest::decode(request)?, ReadResponse::decode(answer)?);
        if response.state == request.state || has_error(&response.diagnostics) || response.deferred.is_some() {
            return Ok(());
        }
        let kind = self.kind(provider, &request.type_name).await?;
        let [before, after] = [&request.state, &response.state].map(|state| value::decode(state.as_ref()));
        let (before, after) = (kind.document(&before?), kind.document(&after?));
        let resource = self.resource(&kind, &before);
        if self.resource(&kind, &after).named != resource.named {
            self.state().replacements.note_planned(&resource.named);
        }
        if self.action == Action::Plan(None) {
            return Ok(());
        }
        let change = Change::between(&resource, &before, &after);

        let mut state = self.state();
        let is_imported = state.imported.contains(&(request.type_name, id(&before)));
        if resource.has_name && !is_imported && change.before != change.after {
            state.ledger.drift.insert(kind.key(&before), Record::Drift(change));
        }
        Ok(())
    }

    /// An import starts from a state that has little but an id, and what the first read adds is no change.
    pub fn note_import(&self, answer: &Bytes) {
        for imported in ImportResponse::decode(answer.clone()).unwrap_or_default().resources {
            let state = value::decode(imported.state.as_ref()).map(|raw| value::document(&raw, &Type::Any));
            self.state().imported.insert((imported.type_name, id(&state.unwrap_or_default())));
        }
    }
}

fn id(document: &Value) -> String {
    document.get("id").map(Value::to_string).unwrap_or_default()
}
