//! What an operator adds to the rounds of a reconcile.

use fieldwarden_client::proto::{Intent, Outcome, ProposeRequest, ProposeResponse, Source};
use fieldwarden_client::{self as client, TargetError, Written};
use fieldwarden_core::document::Value;
use tonic::Status;

use super::children::{Options, Wanted};
use super::located::Located;
use super::progress::{self, Standing};
use super::{Child, Error, Reconciler, takeover};
use crate::autoscaler::{self, Autoscaler};
use crate::calls::{self, Calls};
use crate::custody;
use crate::object::{Identity, path, text_at};
use crate::rounds::{self, Failure, Task};
use crate::write::{Sent, is_refused};

const OWNER_DELETED: &str = "its owner is being deleted";

/// The rounds of one object of one owner.
struct Asking<'a> {
    reconciler: &'a Reconciler,
    owner: &'a Located,
    wanted: &'a Wanted,
    intent: Intent,
    has_created: bool,
    confirm_error: Option<Status>,
}

impl Asking<'_> {
    fn desired(&self, live: Option<&Value>) -> Value {
        let mut desired = self.wanted.located.as_ref().map_or(Value::empty_object(), |located| located.object.clone());
        let selector = path(&["spec", "selector"]);
        if self.wanted.keeps_selector
            && let Some(kept) = live.and_then(|live| live.at(&selector))
        {
            // The way is only of keys, so there is always a place.
            let _ = desired.set(&selector, kept.clone());
        }
        desired
    }

    async fn proposal(&self, live: Option<&Value>) -> Result<ProposeRequest, Error> {
        let Self { reconciler, owner, wanted: Wanted { identity, options, set, .. }, intent, .. } = *self;
        reconciler.check_broker(owner).await?;
        let desired = self.desired(live);
        let mut request = rounds::request(identity, &reconciler.scope, &reconciler.manager(owner), &desired, live);
        request.set_intent(intent);
        (request.validate_only, request.partial) = (reconciler.is_dry_run, intent == Intent::Leave);
        if intent == Intent::Unspecified {
            request.all_or_nothing = options.is_all_or_nothing;
            // A new Service would select no pods.
            request.update_only = options.is_update_only || self.wanted.keeps_selector;
            request.force = options.is_forced;
        }
        request.context_json = self.context(&desired, live).await?;
        let source = request.source.insert(Source::default());
        source.name = owner.identity.resource_name();
        source.uid = text_at(&owner.object, "metadata.uid").to_owned();
        source.generation = progress::generation(&owner.object).unwrap_or_default();
        let custody = request.custody.insert(custody::custody(identity));
        custody.set = (*set).to_owned();
        custody.is_controller = live.is_some_and(|live| owner.controls(live));
        custody.is_shareable = takeover::holds_data(identity);
        if intent == Intent::Delete && live.is_some() {
            custody.contains = reconciler.contents(identity, &owner.identity).await?;
        }
        Ok(request)
    }

    async fn context(&self, desired: &Value, live: Option<&Value>) -> Result<String, Error> {
        let Wanted { identity, options: Options { context, .. }, .. } = self.wanted;
        let mut facts = serde_json::Map::new();
        // They are read after the object, so that one which has scaled it cannot be missed.
        if self.intent == Intent::Unspecified
            && !context.contains_key("hasAutoscaler")
            && let Some(namespace) = autoscaler::scalable_in(identity.namespace.as_deref(), desired)
        {
            let all = autoscaler::list(&self.reconciler.cluster, namespace).await?;
            let all = Vec::from_iter(all.iter().map(|(_, one)| Autoscaler::of(Some(namespace), one)));
            facts.insert("hasAutoscaler".to_owned(), autoscaler::sizes(all.iter(), identity, live).into());
        }
        facts.extend(context.clone());
        Ok(serde_json::Value::Object(facts).to_string())
    }

    async fn run(&mut self) -> Result<ProposeResponse, Error> {
        let Self { reconciler: Reconciler { broker, cluster, .. }, wanted, .. } = *self;
        if let Ok(located) = &wanted.located {
            return Ok(rounds::reconcile(broker, Calls(cluster), &located.place(), self).await?.unwrap_or_default());
        }
        // A kind that is no longer served has no objects, so the answer has nothing to write.
        let unasked = async |_| Written::Refused("the cluster does not serve its kind".into());
        let answer = broker.reconcile(self.proposal(None).await?, unasked).await;
        answer.map(|answer| answer.decision).map_err(|error| self.failed(Failure::Broker(error)))
    }

    async fn result(&mut self) -> Child {
        let (answer, name) = (self.run().await, self.wanted.identity.to_string());
        let mut child = answer
            .map_or_else(|error| Child::failed(name.clone(), error), |answer| Child::answered(name.clone(), answer));
        (child.confirm_error, child.is_unwanted) = (self.confirm_error.take(), self.intent != Intent::Unspecified);
        child
    }
}

impl Task for Asking<'_> {
    type Error = Error;

    async fn request(&mut self, live: Option<&Value>) -> Result<Option<ProposeRequest>, Error> {
        self.proposal(live).await.map(Some)
    }

    /// A replica with an old copy of the owner must not bring back what another has just finalized.
    async fn may_write(&self) -> Result<(), TargetError> {
        if self.intent == Intent::Unspecified && !self.reconciler.is_alive(self.owner).await? {
            return Err(OWNER_DELETED.into());
        }
        Ok(())
    }

    /// Only the next answer can say that a deletion is done.
    fn goes_on(&mut self, decision: &ProposeResponse, _: Option<&Value>, sent: Option<&Sent>) -> bool {
        self.has_created |= sent.is_some() && decision.outcome() == Outcome::Create;
        sent.is_some() && decision.outcome() == Outcome::Delete
    }

    fn unconfirmed(&mut self, cause: Status) {
        tracing::warn!(child = %self.wanted.identity, "the broker will learn of the write from the next proposal: {}", cause.message());
        self.reconciler.shared.outage.note(Some(&cause));
        self.confirm_error = Some(cause);
    }

    fn failed(&mut self, failure: Failure) -> Error {
        match failure {
            Failure::Read(error) => error.into(),
            Failure::Unreadable(error) => Error::Object(format!("the object {error}")),
            Failure::Write(error) if is_refused(&error) => client::Error::Refused(error.into()).into(),
            Failure::Write(error) => client::Error::Unknown(error.into()).into(),
            Failure::Broker(error) => {
                if let client::Error::Broker(status) = &error {
                    self.reconciler.shared.outage.note(Some(status));
                }
                error.into()
            }
            Failure::Restless => Error::Contended(self.wanted.identity.resource_name()),
        }
    }
}

impl Reconciler {
    fn asking<'a>(&'a self, owner: &'a Located, wanted: &'a Wanted, intent: Intent) -> Asking<'a> {
        Asking { reconciler: self, owner, wanted, intent, has_created: false, confirm_error: None }
    }

    pub(super) async fn keep(&self, owner: &Located, wanted: Wanted) -> Child {
        if let Err(error) = wanted.located {
            let result = Child::failed(wanted.identity.to_string(), error);
            self.announce(owner, &result).await;
            return result;
        }
        let mut asking = self.asking(owner, &wanted, Intent::Unspecified);
        let result = asking.result().await;
        // Another replica may have finalized the owner just before the creation, and found nothing to delete.
        if asking.has_created && matches!(self.is_alive(owner).await, Ok(false)) {
            self.remove(owner, wanted).await;
            return Child::failed(result.name, client::Error::Refused(OWNER_DELETED.into()).into());
        }
        self.announce(owner, &result).await;
        result
    }

    /// Deletes what is the owner's own, and takes what the owner added out of anything else.
    pub(super) async fn remove(&self, owner: &Located, gone: Wanted) -> Child {
        let result = self.end(owner, gone, Intent::Delete).await;
        self.announce(owner, &result).await;
        result
    }

    /// Leaves the object as it is, so that no later owner of the same name takes it for its own.
    pub(super) async fn release(&self, owner: &Located, orphan: Wanted) -> Child {
        self.end(owner, orphan, Intent::Leave).await
    }

    async fn end(&self, owner: &Located, gone: Wanted, intent: Intent) -> Child {
        let gone = match gone.located {
            Err(error) if !error.is_unserved_kind() => return Child::failed(gone.identity.to_string(), error),
            _ => gone,
        };
        let result = self.asking(owner, &gone, intent).result().await;
        let is_missing = async || match &gone.located {
            Ok(located) => matches!(self.read(located).await, Ok(None)),
            Err(_) => true,
        };
        if result.standing() == Standing::NoPolicy && is_missing().await { Child::gone(result.name) } else { result }
    }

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
