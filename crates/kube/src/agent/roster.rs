//! The kinds that the agent is to watch, and how that goes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kube::api::ApiResource;
use tokio::sync::watch::Receiver;
use tokio::task::JoinSet;

use super::watch::Health;
use fieldwarden_core::document::Path;
use fieldwarden_core::policy::Policy;

/// How a kind is read.
#[derive(Clone, PartialEq)]
pub struct KindSetup {
    /// In the version that its policy describes.
    pub resource: ApiResource,
    pub is_namespaced: bool,
    pub is_custom: bool,
    pub reads_managed_fields: bool,
}

/// The watches of one kind. They end when it is dropped.
pub struct Followed {
    pub setup: KindSetup,
    pub policy: Arc<Policy>,
    /// The field that its `scale` writes, if that is known.
    pub count: Option<Path>,
    /// Where each of the watches is, and how it goes. `None` is the whole cluster.
    pub namespaces: Vec<Option<String>>,
    pub health: Vec<Receiver<Health>>,
    pub tasks: JoinSet<()>,
}

impl Followed {
    pub fn health(&self) -> Health {
        self.health.iter().map(|health| *health.borrow()).max().unwrap_or(Health::Starting)
    }
}

/// For each kind, its watches or why it has none.
type Kinds = BTreeMap<String, Result<Followed, String>>;

#[derive(Clone, Default)]
pub struct Roster(Arc<Mutex<Kinds>>);

impl Roster {
    pub fn lock(&self) -> MutexGuard<'_, Kinds> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many kinds are watched, failing and skipped.
    pub fn counts(&self) -> [u64; 3] {
        let mut counts = [0; 3];
        for followed in self.lock().values() {
            counts[match followed.as_ref().map(Followed::health) {
                Ok(Health::Watching) => 0,
                Ok(Health::Failing | Health::Starting) => 1,
                Ok(Health::Forbidden) | Err(_) => 2,
            }] += 1;
        }
        counts
    }

    pub fn watched_and_skipped(&self) -> (Vec<String>, Vec<String>) {
        let kinds = self.lock();
        let is_watched =
            |kind: &String| kinds[kind].as_ref().is_ok_and(|followed| followed.health() == Health::Watching);
        kinds.keys().cloned().partition(is_watched)
    }

    pub fn policy_of(&self, kind: &str) -> Option<Arc<Policy>> {
        Some(Arc::clone(&self.lock().get(kind)?.as_ref().ok()?.policy))
    }

    pub fn setup_of(&self, kind: &str) -> Option<KindSetup> {
        Some(self.lock().get(kind)?.as_ref().ok()?.setup.clone())
    }

    /// Where the kind is watched. `None` stands for the whole cluster.
    pub fn namespaces_of(&self, kind: &str) -> Vec<Option<String>> {
        self.lock().get(kind).into_iter().flatten().flat_map(|followed| followed.namespaces.clone()).collect()
    }

    /// A kind that can be listed, a built-in one if there is any, and where.
    pub fn any_watched(&self) -> Option<(ApiResource, Option<String>)> {
        let kinds = self.lock();
        let watched = kinds.values().flatten().filter(|followed| followed.health() == Health::Watching);
        let followed = watched.min_by_key(|followed| followed.setup.is_custom)?;
        Some((followed.setup.resource.clone(), followed.namespaces.first()?.clone()))
    }

    /// A kind's name, terms and count, by its name in URLs.
    pub fn find(&self, group: &str, plural: &str) -> Option<(String, KindSetup, Option<Path>)> {
        self.lock().iter().find_map(|(name, followed)| {
            let Followed { setup, count, .. } = followed.as_ref().ok()?;
            (setup.resource.group == group && setup.resource.plural == plural)
                .then(|| (name.clone(), setup.clone(), count.clone()))
        })
    }
}
