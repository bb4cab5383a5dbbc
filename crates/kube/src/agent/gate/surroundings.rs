//! What the gate must know besides the object: its autoscaler, and whether its namespace is being deleted.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::Namespace;

use kube::api::ApiResource;
use kube::runtime::watcher::{self, Event};
use tokio::sync::oneshot;

use crate::agent::Agent;

use crate::agent::snapshot::Unparsed;
use crate::agent::watch::api;
use crate::autoscaler::{Autoscaler, context};
use crate::calls::status;
use crate::object::{Identity, text_at};
use fieldwarden_core::document::Value;
use kube::api::GroupVersionKind;

const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// What matters of each object that one watch sees, by its namespace and name.
type Seen<T> = Arc<RwLock<BTreeMap<(String, String), T>>>;

#[derive(Default)]
pub struct Surroundings {
    autoscalers: Seen<Autoscaler>,
    scaled_objects: Seen<Autoscaler>,
    ending_namespaces: Seen<()>,
}

impl Surroundings {
    pub async fn follow(&self, agent: &Agent) {
        let ending =
            |_: &str, object: &Value| (!text_at(object, "metadata.deletionTimestamp").is_empty()).then_some(());
        let mut lists =
            vec![follow(agent, ApiResource::erase::<Namespace>(&()), None, &self.ending_namespaces, ending)];
        let scaled_objects = ApiResource::from_gvk(&GroupVersionKind::gvk("keda.sh", "v1alpha1", "ScaledObject"));
        for namespace in agent.watching.namespaces_of(true) {
            let read = |own: &str, object: &Value| Some(Autoscaler::of(Some(own), object));
            lists.push(follow(
                agent,
                ApiResource::erase::<HorizontalPodAutoscaler>(&()),
                namespace.clone(),
                &self.autoscalers,
                read,
            ));
            lists.push(follow(agent, scaled_objects.clone(), namespace, &self.scaled_objects, read));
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
        let namespace = object.namespace.clone().unwrap_or_default();
        let seen =
            [&self.autoscalers, &self.scaled_objects].map(|seen| seen.read().unwrap_or_else(PoisonError::into_inner));
        let near = seen.iter().flat_map(|all| {
            all.range((namespace.clone(), String::new())..).take_while(|((own, _), _)| *own == namespace)
        });
        context(near.map(|(_, autoscaler)| autoscaler), object, live)
    }
}

/// Keeps `seen` current for as long as the process runs. What it gives is ready after the first list or failure.
fn follow<T: Send + Sync + 'static>(
    agent: &Agent,
    resource: ApiResource,
    namespace: Option<String>,
    seen: &Seen<T>,
    read: fn(&str, &Value) -> Option<T>,
) -> oneshot::Receiver<()> {
    let mut events = agent.restores.watch(api(&agent.cluster, &resource, namespace.as_deref()), Default::default());
    let (seen, (starting, started)) = (Arc::clone(seen), oneshot::channel());
    let key = |object: &Unparsed| {
        (object.metadata.namespace.clone().unwrap_or_default(), object.metadata.name.clone().unwrap_or_default())
    };
    let entry = move |object: &Unparsed| Some((key(object), read(&key(object).0, &object.parse().ok()?)?));
    tokio::spawn(async move {
        let (mut listed, mut starting) = (Vec::new(), Some(starting));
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
                // Most clusters have no KEDA.
                Err(watcher::Error::InitialListFailed(error))
                    if status(&error).is_some_and(|status| status.code == 404) =>
                {
                    starting = None;
                    tokio::time::sleep(5 * RETRY_PAUSE).await;
                }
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
