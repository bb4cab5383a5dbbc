//! What an operator adds to the rounds of a reconcile.

use fieldwarden_client::proto::{Intent, Outcome, ProposeRequest, ProposeResponse, Source};
use fieldwarden_client::{self as client, TargetError};
use fieldwarden_core::document::Value;

use super::located::Located;
use super::{Error, Reconciler, is_being_deleted, progress};
use crate::autoscaler::{self, Autoscaler};
use crate::object::{Identity, metadata_list, text_at};
use crate::rounds::{self, Failure, Task};
use crate::write::{Sent, is_refused};
use crate::{calls, custody};

/// One object of one owner.
#[derive(Clone, Copy)]
pub struct Child<'a> {
    pub reconciler: &'a Reconciler,
    pub owner: &'a Located,
    pub object: &'a Located,
    pub intent: Intent,
}

impl Task for Child<'_> {
    type Error = Error;

    async fn request(&mut self, live: Option<&Value>) -> Result<Option<ProposeRequest>, Error> {
        let Self { reconciler, owner, object: Located { identity, object: desired, .. }, intent } = *self;
        let manager = format!("{}/{}", reconciler.controller, owner.identity.resource_name());
        let mut request = rounds::request(identity, &reconciler.scope, &manager, desired, live);
        request.set_intent(intent);
        let source = request.source.insert(Source::default());
        source.name = owner.identity.resource_name();
        source.uid = text_at(&owner.object, "metadata.uid").to_owned();
        source.generation = progress::generation(&owner.object).unwrap_or_default();
        // They are read after the object, so that one which has scaled it cannot be missed.
        if let Some(namespace) =
            autoscaler::scalable_in(identity.namespace.as_deref(), desired).filter(|_| intent != Intent::Delete)
        {
            let all = autoscaler::list(&reconciler.cluster, namespace).await?;
            let all = Vec::from_iter(all.iter().map(|(_, one)| Autoscaler::of(Some(namespace), one)));
            request.context_json = autoscaler::context(all.iter(), identity, live);
        }
        let is_controller = |reference: &Value| {
            reference.get("controller") == Some(&Value::Bool(true))
                && text_at(reference, "uid") == text_at(&owner.object, "metadata.uid")
        };
        let custody = request.custody.insert(custody::custody(identity));
        custody.is_controller =
            live.is_some_and(|live| metadata_list(live, "ownerReferences").iter().any(is_controller));
        if intent == Intent::Delete && live.is_some() {
            custody.contains = reconciler.contents(identity, &owner.identity).await?;
        }
        Ok(Some(request))
    }

    /// A replica with an old copy of the owner must not bring back what another has just finalized.
    async fn may_write(&self) -> Result<(), TargetError> {
        if self.intent != Intent::Delete
            && self.reconciler.current(self.owner).await?.is_none_or(|now| is_being_deleted(&now))
        {
            return Err("its owner is being deleted".into());
        }
        Ok(())
    }

    /// Only the next answer can say that a deletion is done.
    fn goes_on(&mut self, decision: &ProposeResponse, _: Option<&Value>, _: Option<&Sent>) -> bool {
        decision.outcome() == Outcome::Delete
    }

    fn failed(&mut self, failure: Failure) -> Error {
        match failure {
            Failure::Read(error) => error.into(),
            Failure::Unreadable(error) => Error::Object(format!("the object {error}")),
            Failure::Write(error) if is_refused(&error) => client::Error::Refused(error.into()).into(),
            Failure::Write(error) => client::Error::Unknown(error.into()).into(),
            Failure::Broker(error) => error.into(),
            Failure::Restless => Error::Object(format!(
                "{} changed again each time that it was read",
                self.object.identity.resource_name()
            )),
        }
    }
}

impl Reconciler {
    /// What of somebody else's would go along with `object`.
    async fn contents(&self, object: &Identity, owner: &Identity) -> Result<String, Error> {
        if object.kind != custody::NAMESPACE {
            return Ok(String::new());
        }
        match custody::occupant(&self.cluster, &object.name, |going| going == owner).await {
            Err(error) if calls::status(&error).is_some_and(|status| status.code == 403) => {
                Ok("what this operator may not list".to_owned())
            }
            found => Ok(found?.map(|inner| format!("{} {}", inner.kind, inner.resource_name())).unwrap_or_default()),
        }
    }
}
