//! Reconciles Kubernetes objects through the broker, for operators on kube-rs. It needs the feature `kube`.
//!
//! ```no_run
//! use fieldwarden::kubernetes::{Error, Reconciler};
//! # use std::time::Duration;
//! # use serde_json::Value;
//! # async fn example(warden: Reconciler, app: Value, deployment: Value) -> Result<Option<Duration>, Error> {
//! if let Some(finalizing) = warden.finalize(&app, "example.com/deployment", &[&deployment]).await? {
//!     return Ok(Some(finalizing.requeue_after));
//! }
//! let applied = warden.apply(&app, &deployment).await?;
//! Ok(Some(applied.requeue_after))
//! # }
//! ```

pub(crate) mod autoscaler;
pub(crate) mod calls;
pub(crate) mod custody;
mod located;
pub(crate) mod object;
mod progress;
pub(crate) mod write;

use std::sync::Arc;

use fieldwarden_core::document::{Value, json};
pub use progress::Progress;
use serde::Serialize;

use crate::client::{self, Client, Written};
use crate::proto::{Custody, Intent, Outcome, ProposeRequest, ProposeResponse, Source};
use autoscaler::Autoscaler;
use calls::Calls;
use located::{Kinds, Located};
use object::{Identity, Outdated, annotations, metadata_list, text_at};
use write::{OVERTAKEN, Sent, is_refused};

const MOST_ROUNDS: usize = 5;

/// Why an object could not be reconciled. Try again with your usual back-off.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An object cannot be used as it is, or its owner has gone.
    #[error("{0}")]
    Object(String),
    /// A call to the cluster failed, other than the write.
    #[error("the call to the cluster failed: {0}")]
    Cluster(#[from] kube::Error),
    /// The broker could not be asked, or the write did not go through.
    #[error(transparent)]
    Reconcile(#[from] client::Error),
}

/// Keeps the objects that an operator makes for its owners, which are usually its custom resources.
///
/// Each owner has its own manager, `CONTROLLER/NAMESPACE/NAME`. An operator with several kinds of owner needs a
/// reconciler, and a controller's name, for each.
#[derive(Clone)]
pub struct Reconciler {
    broker: Client,
    cluster: kube::Client,
    controller: String,
    scope: String,
    kinds: Arc<Kinds>,
}

impl Reconciler {
    /// Keep `controller` the same in all replicas and releases.
    pub fn new(broker: Client, cluster: kube::Client, controller: impl Into<String>) -> Self {
        Self { broker, cluster, controller: controller.into(), scope: String::new(), kinds: Arc::default() }
    }

    /// The cluster's name at a broker that serves several, as its agent has it.
    #[must_use]
    pub fn scope(self, scope: impl Into<String>) -> Self {
        Self { scope: scope.into(), ..self }
    }

    /// Reads the object, and writes as much of `desired` as the broker allows. Without a namespace it gets its owner's.
    pub async fn apply(&self, owner: &impl Serialize, desired: &impl Serialize) -> Result<Progress, Error> {
        let owner = self.kinds.locate(&self.cluster, owner, None).await?;
        let desired = self.kinds.locate(&self.cluster, desired, Some(&owner)).await?;
        Ok(Progress::applied(&owner.object, self.rounds(&owner, &desired, Intent::Unspecified).await?))
    }

    /// Call it first in each reconcile. While the owner lives, it adds the finalizer and gives `None`.
    ///
    /// Once the owner is being deleted, it deletes each of `objects` that is the owner's own, and takes what the owner added
    /// out of the others. It removes the finalizer only when all that is done. Apply nothing if it gives `Some`.
    pub async fn finalize(
        &self,
        owner: &impl Serialize,
        finalizer: &str,
        objects: &[impl Serialize],
    ) -> Result<Option<Progress>, Error> {
        let owner = self.kinds.locate(&self.cluster, owner, None).await?;
        let Some(current) = self.current(&owner).await? else {
            return Ok(Some(Progress::finalizing(&owner.object, None)));
        };
        if !is_being_deleted(&current) {
            return self.set_finalizer(&owner, &current, finalizer, true).await.map(|()| None);
        }
        let mut unfinished = None;
        for object in objects {
            let object = self.kinds.locate(&self.cluster, object, Some(&owner)).await?;
            if self.is_orphaned(&current, &object).await? {
                continue;
            }
            let decision = self.rounds(&owner, &object, Intent::Delete).await?;
            unfinished = unfinished.or(Some(decision).filter(|decision| !decision.done));
        }
        if unfinished.is_none() {
            self.set_finalizer(&owner, &current, finalizer, false).await?;
        }
        Ok(Some(Progress::finalizing(&owner.object, unfinished)))
    }

    /// With `--cascade=orphan`, the garbage collector takes the references away and then its own finalizer.
    async fn is_orphaned(&self, owner: &Value, object: &Located) -> Result<bool, Error> {
        let refers = |object| {
            metadata_list(object, "ownerReferences")
                .iter()
                .any(|reference| text_at(reference, "uid") == text_at(owner, "metadata.uid"))
        };
        let live = if refers(&object.object) { self.read(object).await? } else { None };
        Ok(metadata_list(owner, "finalizers").contains(&"orphan".into())
            || live.as_ref().is_some_and(|live| !refers(live)))
    }

    async fn rounds(&self, owner: &Located, object: &Located, intent: Intent) -> Result<ProposeResponse, Error> {
        let mut outdated = None::<Outdated>;
        for _ in 0..MOST_ROUNDS {
            let live = self.read(object).await?;
            let mut is_overtaken = false;
            let mut request = self.request(owner, object, live.as_ref(), intent).await?;
            request.went_back =
                outdated.zip(live.as_ref()).is_some_and(|(outdated, live)| outdated.is_repeated_by(live));
            outdated = None;
            let uid = request.uid.clone();
            let reconciled = self
                .broker
                .reconcile(request, |decision| {
                    self.write((owner, object, intent), live.as_ref(), decision, &mut is_overtaken)
                })
                .await;
            let decision = match reconciled {
                Err(_) if is_overtaken => continue,
                reconciled => reconciled?.decision,
            };
            // Only the next proposal tells the broker a new object's uid, or finds that a manager has left.
            let is_leaving =
                intent == Intent::Delete && matches!(decision.outcome(), Outcome::Update | Outcome::Delete);
            outdated = Outdated::of(&uid, decision.known_version);
            if !(is_leaving || decision.outcome() == Outcome::Create || outdated.is_some()) {
                return Ok(decision);
            }
        }
        Err(Error::Object(format!("{} changed again each time that it was read", object.identity.resource_name())))
    }

    async fn write(
        &self,
        (owner, object, intent): (&Located, &Located, Intent),
        live: Option<&Value>,
        decision: ProposeResponse,
        is_overtaken: &mut bool,
    ) -> Written {
        // A replica with an old copy of the owner must not bring back what another has just finalized.
        if intent != Intent::Delete {
            match self.current(owner).await {
                Ok(Some(current)) if !is_being_deleted(&current) => {}
                Ok(_) => return Written::Refused("its owner is being deleted".into()),
                Err(error) => return Written::Refused(error.into()),
            }
        }
        match Calls(&self.cluster).write(&self.manager(owner), &object.place(), live, &decision).await {
            Ok(Sent::Done(returned)) => Written::Applied(returned),
            Ok(Sent::Lingers) => Written::Accepted,
            Ok(Sent::Overtaken) => {
                *is_overtaken = true;
                Written::Refused(OVERTAKEN.into())
            }
            Err(error) if is_refused(&error) => Written::Refused(error.into()),
            Err(error) => Written::Unknown(error.into()),
        }
    }

    fn manager(&self, owner: &Located) -> String {
        format!("{}/{}", self.controller, owner.identity.resource_name())
    }

    async fn request(
        &self,
        owner: &Located,
        object: &Located,
        live: Option<&Value>,
        intent: Intent,
    ) -> Result<ProposeRequest, Error> {
        let Located { identity, object: desired, .. } = object;
        let mut request = client::request(
            &identity.kind,
            identity.resource_name(),
            self.manager(owner),
            desired.to_string(),
            live.map(Value::to_string),
        );
        request.resource.iter_mut().for_each(|resource| resource.scope.clone_from(&self.scope));
        request.uid = live.map(|live| text_at(live, "metadata.uid")).unwrap_or_default().to_owned();
        request.annotations.extend(live.into_iter().chain([desired]).flat_map(annotations));
        request.set_intent(intent);
        let (name, uid) = (owner.identity.resource_name(), text_at(&owner.object, "metadata.uid").to_owned());
        request.source =
            Some(Source { name, uid, generation: progress::generation(&owner.object).unwrap_or_default() });
        // They are read after the object, so that one which has scaled it cannot be missed.
        if let Some(namespace) =
            autoscaler::scalable_in(identity.namespace.as_deref(), desired).filter(|_| intent != Intent::Delete)
        {
            let all = autoscaler::list(&self.cluster, namespace).await?;
            let all = Vec::from_iter(all.iter().map(|(_, one)| Autoscaler::of(Some(namespace), one)));
            request.context_json = autoscaler::context(all.iter(), identity, live);
        }
        let is_controller = |reference: &Value| {
            reference.get("controller") == Some(&Value::Bool(true))
                && text_at(reference, "uid") == text_at(&owner.object, "metadata.uid")
        };
        request.custody = Some(Custody {
            is_controller: live.is_some_and(|live| metadata_list(live, "ownerReferences").iter().any(is_controller)),
            contains: if intent == Intent::Delete && live.is_some() {
                self.contents(identity, &owner.identity).await?
            } else {
                String::new()
            },
            ..custody::custody(identity)
        });
        Ok(request)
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

    async fn read(&self, object: &Located) -> Result<Option<Value>, Error> {
        Calls(&self.cluster).read(&object.place()).await?.as_deref().map(parse).transpose()
    }

    /// The owner as it is now, unless it has gone or been replaced.
    async fn current(&self, owner: &Located) -> Result<Option<Value>, Error> {
        let uid = text_at(&owner.object, "metadata.uid");
        if uid.is_empty() {
            return Err(Error::Object("the owner has no uid; pass the object that the cluster gave".to_owned()));
        }
        Ok(self.read(owner).await?.filter(|current| text_at(current, "metadata.uid") == uid))
    }

    async fn set_finalizer(
        &self,
        owner: &Located,
        current: &Value,
        finalizer: &str,
        is_wanted: bool,
    ) -> Result<(), Error> {
        let (own, all) = (Value::from(finalizer), metadata_list(current, "finalizers"));
        if all.contains(&own) == is_wanted {
            return Ok(());
        }
        let next = all.iter().filter(|other| **other != own).cloned().chain(is_wanted.then(|| own.clone()));
        let version = text_at(current, "metadata.resourceVersion");
        let patch = Value::object([(
            "metadata",
            Value::object([("finalizers", Value::list(next)), ("resourceVersion", version.into())]),
        )]);
        match Calls(&self.cluster)
            .patch(&owner.place(), &calls::params(&self.controller), &patch.to_string(), "application/merge-patch+json")
            .await
        {
            Err(kube::Error::Api(status)) if status.code == 404 && !is_wanted => Ok(()),
            patched => Ok(patched.map(drop)?),
        }
    }
}

fn is_being_deleted(object: &Value) -> bool {
    !text_at(object, "metadata.deletionTimestamp").is_empty()
}

fn parse(text: &str) -> Result<Value, Error> {
    json::parse_value(text).map_err(|error| Error::Object(format!("the object {error}")))
}
