//! What the gate must know besides the object: its autoscaler, its namespace, and the webhooks that lead here.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::admissionregistration::v1::{MutatingWebhookConfiguration, ValidatingWebhookConfiguration};
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::Namespace;

use kube::api::ApiResource;
use kube::runtime::watcher::{self, Event};
use tokio::sync::oneshot;

use super::registration::{Judgeable, Labels, Webhook};
use crate::agent::Agent;
use crate::agent::snapshot::Unparsed;
use crate::agent::watch::api;
use crate::autoscaler::{Autoscaler, context};
use crate::calls::status;
use crate::object::{Identity, path, text_at};
use fieldwarden_client::proto::GateRoute;
use fieldwarden_core::document::Value;
use kube::api::GroupVersionKind;

const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// What matters of each object that one watch sees, by its namespace and name.
type Seen<T> = Arc<Objects<T>>;

struct Objects<T> {
    all: RwLock<BTreeMap<(String, String), T>>,
    is_listed: AtomicBool,
}

impl<T> Default for Objects<T> {
    fn default() -> Self {
        Self { all: RwLock::default(), is_listed: AtomicBool::default() }
    }
}

impl<T> Objects<T> {
    fn read(&self) -> RwLockReadGuard<'_, BTreeMap<(String, String), T>> {
        self.all.read().unwrap_or_else(PoisonError::into_inner)
    }
}

struct KnownNamespace {
    labels: Labels,
    is_ending: bool,
}

#[derive(Default)]
pub struct Surroundings {
    autoscalers: Seen<Autoscaler>,
    scaled_objects: Seen<Autoscaler>,
    namespaces: Seen<KnownNamespace>,
    /// The mutating ones, and the validating ones.
    webhooks: [Seen<Vec<Webhook>>; 2],
}

impl Surroundings {
    pub async fn follow(&self, agent: &Agent) {
        let namespace = |_: &str, object: &Value| {
            let labels = object
                .at(&path(&["metadata", "labels"]))
                .and_then(Value::as_object)
                .into_iter()
                .flat_map(|labels| labels.iter());
            Some(KnownNamespace {
                labels: labels
                    .filter_map(|(name, value)| Some((name.to_string(), value.as_str()?.to_owned())))
                    .collect(),
                is_ending: !text_at(object, "metadata.deletionTimestamp").is_empty(),
            })
        };
        let mut lists = vec![follow(agent, ApiResource::erase::<Namespace>(&()), None, &self.namespaces, namespace)];
        let configurations = [
            ApiResource::erase::<MutatingWebhookConfiguration>(&()),
            ApiResource::erase::<ValidatingWebhookConfiguration>(&()),
        ];
        for (resource, seen) in configurations.into_iter().zip(&self.webhooks) {
            lists.push(follow(agent, resource, None, seen, |_, configuration| Some(Webhook::all_in(configuration))));
        }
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
        self.namespaces.read().get(&(String::new(), namespace.to_owned())).is_some_and(|known| known.is_ending)
    }

    /// `None` if the webhooks cannot be read.
    pub fn routes(&self, certificate: &[u8], kinds: &[Judgeable]) -> Option<Vec<GateRoute>> {
        self.webhooks[0].is_listed.load(Ordering::Relaxed).then_some(())?;
        let namespaces =
            self.namespaces.read().iter().map(|((_, name), known)| (name.clone(), known.labels.clone())).collect();
        let webhooks = Vec::from_iter(
            self.webhooks.iter().flat_map(|seen| Vec::from_iter(seen.read().values().flatten().cloned())),
        );
        Some(webhooks.iter().filter_map(|webhook| webhook.route(certificate, kinds, &namespaces)).collect())
    }

    pub fn context(&self, object: &Identity, live: Option<&Value>) -> String {
        let namespace = object.namespace.clone().unwrap_or_default();
        let seen = [&self.autoscalers, &self.scaled_objects].map(|seen| seen.read());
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
        let objects = seen;
        let seen = || objects.all.write().unwrap_or_else(PoisonError::into_inner);
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitApply(object)) => listed.extend(entry(&object)),
                Ok(Event::InitDone) => {
                    let mut seen = seen();
                    seen.retain(|(own, _), _| namespace.as_ref().is_some_and(|namespace| own != namespace));
                    seen.extend(listed.drain(..));
                    objects.is_listed.store(true, Ordering::Relaxed);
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
