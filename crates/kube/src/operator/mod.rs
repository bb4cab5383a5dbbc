//! The operator package, which programs reach as `fieldwarden::kubernetes`.

mod located;
mod progress;
mod task;

use std::sync::Arc;

use fieldwarden_client::proto::{Intent, ProposeResponse};
use fieldwarden_client::{self as client, Client};
use fieldwarden_core::document::{Value, json};
pub use progress::Progress;
use serde::Serialize;

use crate::calls::{self, Calls};
use crate::object::{metadata_list, text_at};
use crate::rounds;
use located::{Kinds, Located};
use task::Child;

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
        let mut child = Child { reconciler: self, owner, object, intent };
        Ok(rounds::reconcile(&self.broker, Calls(&self.cluster), &object.place(), &mut child)
            .await?
            .unwrap_or_default())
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
