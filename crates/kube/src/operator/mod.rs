//! The operator package, which programs reach as `fieldwarden::kubernetes`. `clients/go/controller` has the same rules.

mod children;
mod events;
mod failure;
mod finalize;
mod located;
mod outage;
mod progress;
mod sync;
mod takeover;
mod task;
mod wakeups;

use std::sync::Arc;

pub use children::{Children, Options};
pub use failure::Error;
use fieldwarden_client::Client;
use fieldwarden_client::proto::DeclaredResource;
use fieldwarden_core::document::{Value, json};
pub use progress::{Child, Progress};
use serde::Serialize;

use crate::calls::Calls;
use located::{Kinds, Located};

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
    finalizer: String,
    is_dry_run: bool,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    kinds: Kinds,
    outage: outage::Outage,
    owners: wakeups::Owners,
    blocked: events::Blocked,
}

impl Reconciler {
    /// Keep `controller` the same in all replicas and releases.
    pub fn new(broker: Client, cluster: kube::Client, controller: impl Into<String>) -> Self {
        let controller = controller.into();
        let finalizer = format!("fieldwarden/{}", controller.replace('/', "."));
        Self { broker, cluster, controller, scope: String::new(), finalizer, is_dry_run: false, shared: Arc::default() }
    }

    /// The cluster's name at a broker that serves several, as its agent has it.
    #[must_use]
    pub fn scope(self, scope: impl Into<String>) -> Self {
        Self { scope: scope.into(), ..self }
    }

    /// The one that [`Self::sync`] puts on owners, instead of `fieldwarden/CONTROLLER`.
    #[must_use]
    pub fn finalizer(self, finalizer: impl Into<String>) -> Self {
        Self { finalizer: finalizer.into(), ..self }
    }

    /// One that only asks. It writes nothing to the cluster, and the broker records nothing.
    #[must_use]
    pub fn dry_run(&self) -> Self {
        Self { is_dry_run: true, ..self.clone() }
    }

    /// Makes the cluster have these children of the owner, as far as the broker allows. A child of an earlier call that
    /// is no longer among them is deleted if it is the owner's own, and otherwise loses what the owner added. So do all,
    /// once the owner is being deleted.
    ///
    /// Errors are logged with `tracing`, and are in the progress too.
    pub async fn sync(&self, owner: &impl Serialize, children: Children) -> Progress {
        let owner = to_value(owner);
        let given = owner.as_ref().cloned().unwrap_or_default();
        let progress = match self.locate_owner(owner).await {
            Ok(owner) => {
                let wanted = self.prepare(&owner, sync::SET, children).await;
                match self.finalize_with(&owner, &self.finalizer, sync::SET, wanted).await {
                    finalize::Owner::Lives(wanted) => Progress::of(&given, self.sync_children(&owner, wanted).await),
                    finalize::Owner::Goes(results) => Progress::finalizing(&given, results),
                }
            }
            Err(error) => Progress::of(&given, vec![Child::failed(String::new(), error)]),
        };
        for Child { name, error, .. } in &progress.children {
            error.iter().for_each(|error| tracing::warn!(child = name, "{error}"));
        }
        progress
    }

    /// Keeps one object, as [`Self::sync`] does, but never removes it. Without a namespace it gets its owner's.
    pub async fn apply(&self, owner: &impl Serialize, desired: &impl Serialize) -> Result<Progress, Error> {
        self.apply_with(owner, desired, Options::default()).await
    }

    /// The same, with options.
    pub async fn apply_with(
        &self,
        owner: &impl Serialize,
        desired: &impl Serialize,
        options: Options,
    ) -> Result<Progress, Error> {
        let owner = self.locate_owner(to_value(owner)).await?;
        let wanted = self.prepare_one(&owner, "", to_value(desired), options).await;
        Progress::applied(&owner.object, self.keep(&owner, wanted).await).or_first_error()
    }

    /// For an operator that calls [`Self::apply`]. Call it first in each reconcile. While the owner lives, it adds the
    /// finalizer and gives `None`.
    ///
    /// Once the owner is being deleted, it deletes each of `objects` that is the owner's own, and takes what the owner added
    /// out of the others. It removes the finalizer only when all that is done. Apply nothing if it gives `Some`.
    pub async fn finalize(
        &self,
        owner: &impl Serialize,
        finalizer: &str,
        objects: &[impl Serialize],
    ) -> Result<Option<Progress>, Error> {
        let owner = self.locate_owner(to_value(owner)).await?;
        let given = self.prepare(&owner, "", objects.iter().fold(Children::new(), Children::with)).await;
        match self.finalize_with(&owner, finalizer, "", given).await {
            finalize::Owner::Lives(_) => Ok(None),
            finalize::Owner::Goes(results) => Progress::finalizing(&owner.object, results).or_first_error().map(Some),
        }
    }

    async fn locate_owner(&self, owner: Result<Value, Error>) -> Result<Located, Error> {
        let owner = self.shared.kinds.locate(&self.cluster, owner?, None).await?;
        self.shared.owners.add(&owner.identity);
        Ok(owner)
    }

    fn manager(&self, owner: &Located) -> String {
        format!("{}/{}", self.controller, owner.identity.resource_name())
    }

    async fn declared(&self, owner: &Located) -> Result<Vec<DeclaredResource>, Error> {
        self.check_broker(owner).await?;
        let declared = self.broker.declared(&self.scope, &self.manager(owner)).await;
        self.shared.outage.note(declared.as_ref().err());
        declared.map_err(Error::of_broker)
    }

    async fn read(&self, object: &Located) -> Result<Option<Value>, Error> {
        Calls(&self.cluster).read(&object.place()).await?.as_deref().map(parse).transpose()
    }
}

fn to_value(object: &impl Serialize) -> Result<Value, Error> {
    parse(&serde_json::to_string(object).map_err(|_| Error::Object("the object cannot be written as JSON".to_owned()))?)
}

fn parse(text: &str) -> Result<Value, Error> {
    json::parse_value(text).map_err(|error| Error::Object(format!("the object {error}")))
}
