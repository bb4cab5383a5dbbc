//! What the gate must know besides the object: its autoscaler, and whether its namespace is being deleted.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use kube::api::ApiResource;
use kube::runtime::watcher::{self, Event};
use tokio::sync::oneshot;

use crate::cli::kubernetes::agent::choice::Watching;
use crate::cli::kubernetes::agent::snapshot::Unparsed;
use crate::cli::kubernetes::autoscaler::{Autoscaler, context};
use crate::cli::kubernetes::cluster::Cluster;
use crate::cli::kubernetes::object::{Identity, text_at};
use crate::document::Value;

const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// What matters of each object that one watch sees, by its namespace and name.
type Seen<T> = Arc<RwLock<BTreeMap<(String, String), T>>>;

#[derive(Default)]
pub struct Surroundings {
    autoscalers: Seen<Autoscaler>,
    ending_namespaces: Seen<()>,
}

impl Surroundings {
    pub async fn follow(&self, cluster: &Cluster, watching: &Watching) {
        let ending =
            |_: &str, object: &Value| (!text_at(object, "metadata.deletionTimestamp").is_empty()).then_some(());
        let mut lists =
            vec![follow(cluster, ApiResource::erase::<Namespace>(&()), None, &self.ending_namespaces, ending)];
        for namespace in watching.namespaces_of(true) {
            let (resource, read) = (ApiResource::erase::<HorizontalPodAutoscaler>(&()), |own: &str, object: &Value| {
                Some(Autoscaler::of(Some(own), object))
            });
            lists.push(follow(cluster, resource, namespace, &self.autoscalers, read));
        }
        futures_util::future::join_all(lists).await;
    }

    pub fn is_ending(&self, namespace: &str) -> bool {
        self.ending_namespaces
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .contains_key(&(String::new(), namespace.to_owned()))
    }

    pub fn context(&self, object: &Identity, live: Option<&Value>) -> String {
        let (all, namespace) = (
            self.autoscalers.read().unwrap_or_else(PoisonError::into_inner),
            object.namespace.clone().unwrap_or_default(),
        );
        let near = all.range((namespace.clone(), String::new())..).take_while(|((own, _), _)| *own == namespace);
        context(near.map(|(_, autoscaler)| autoscaler), object, live)
    }
}

/// Keeps `seen` current for as long as the process runs. What it gives is ready after the first list or failure.
fn follow<T: Send + Sync + 'static>(
    cluster: &Cluster,
    resource: ApiResource,
    namespace: Option<String>,
    seen: &Seen<T>,
    read: fn(&str, &Value) -> Option<T>,
) -> oneshot::Receiver<()> {
    let api: Api<Unparsed> = match &namespace {
        Some(namespace) => Api::namespaced_with(cluster.client.clone(), namespace, &resource),
        None => Api::all_with(cluster.client.clone(), &resource),
    };
    let (seen, (starting, started)) = (Arc::clone(seen), oneshot::channel());
    let key = |object: &Unparsed| {
        (object.metadata.namespace.clone().unwrap_or_default(), object.metadata.name.clone().unwrap_or_default())
    };
    let entry = move |object: &Unparsed| Some((key(object), read(&key(object).0, &object.parse().ok()?)?));
    tokio::spawn(async move {
        let (mut events, mut listed, mut starting) =
            (watcher::watcher(api, Default::default()).boxed(), Vec::new(), Some(starting));
        let seen = || seen.write().unwrap_or_else(PoisonError::into_inner);
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitApply(object)) => listed.extend(entry(&object)),
                Ok(Event::InitDone) => {
                    let mut seen = seen();
                    seen.retain(|(own, _), _| namespace.as_ref().is_some_and(|namespace| own != namespace));
                    seen.extend(listed.drain(..));
                    starting = None;
                }
                Ok(Event::Apply(object)) => {
                    let mut seen = seen();
                    seen.remove(&key(&object));
                    seen.extend(entry(&object));
                }
                Ok(Event::Delete(object)) => drop(seen().remove(&key(&object))),
                Err(error) => {
                    if starting.take().is_some() {
                        tracing::warn!("the gate works without knowing the {}: {error}", resource.plural);
                    }
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
            }
        }
    });
    started
}
