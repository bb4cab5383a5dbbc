//! An operator that keeps a Deployment for each `App`, and asks fieldwarden before it writes.
//!
//! ```sh
//! kubectl apply -f examples/operator/crd.yaml
//! cargo run --example operator -- http://127.0.0.1:7411
//! ```
//!
//! With `off` in place of the URL it writes all that it wants, and so fights an autoscaler.

use std::sync::Arc;
use std::time::Duration;

use fieldwarden::client::Client;
use fieldwarden::kubernetes::{Error, Reconciler};
use futures_util::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::reflector::ObjectRef;
use kube::runtime::watcher;
use kube::{Api, Resource, ResourceExt};
use serde_json::{Value, json};

const MANAGER: &str = "app-operator";

struct Context {
    cluster: kube::Client,
    warden: Option<Reconciler>,
}

fn app_resource() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk("example.com", "v1", "App"))
}

fn deployment_for(app: &DynamicObject) -> Value {
    let (name, spec) = (app.name_any(), &app.data["spec"]);
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "ownerReferences": [app.controller_owner_ref(&app_resource())]},
        "spec": {
            "replicas": spec["replicas"],
            "selector": {"matchLabels": {"app": name}},
            "template": {
                "metadata": {"labels": {"app": name}},
                "spec": {"containers": [{"name": "app", "image": spec["image"]}]},
            },
        },
    })
}

async fn reconcile(app: Arc<DynamicObject>, context: Arc<Context>) -> Result<Action, Error> {
    let (name, namespace, deployment) = (app.name_any(), app.namespace().unwrap_or_default(), deployment_for(&app));
    let Some(warden) = &context.warden else {
        let deployments = Api::<Deployment>::namespaced(context.cluster.clone(), &namespace);
        deployments.patch(&name, &PatchParams::apply(MANAGER).force(), &Patch::Apply(deployment)).await?;
        return Ok(Action::await_change());
    };

    let progress = match warden.finalize(&*app, "example.com/deployment", &[&deployment]).await? {
        Some(finalizing) => finalizing,
        None => warden.apply(&*app, &deployment).await?,
    };
    eprintln!("{namespace}/{name}: {}", progress.condition.message);
    Ok(Action::requeue(progress.requeue_after))
}

fn scaled_by(autoscaler: &HorizontalPodAutoscaler) -> Option<&str> {
    let target = &autoscaler.spec.as_ref()?.scale_target_ref;
    (target.kind == "Deployment").then_some(&target.name)
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let url = std::env::args().nth(1).ok_or(anyhow::anyhow!("usage: operator BROKER-URL|off"))?;
    let broker = (url != "off").then(|| Client::new(url)).transpose()?;
    let cluster = kube::Client::try_default().await?;
    let warden = broker.map(|broker| Reconciler::new(broker, cluster.clone(), MANAGER));
    let scaled_app = |autoscaler: HorizontalPodAutoscaler| {
        Some(ObjectRef::new_with(scaled_by(&autoscaler)?, app_resource()).within(&autoscaler.namespace()?))
    };
    let retry = |app: Arc<DynamicObject>, error: &Error, _| {
        eprintln!("{}: {error}", app.name_any());
        Action::requeue(Duration::from_secs(1))
    };
    Controller::new_with(Api::all_with(cluster.clone(), &app_resource()), watcher::Config::default(), app_resource())
        .owns(Api::<Deployment>::all(cluster.clone()), watcher::Config::default())
        .watches(Api::all(cluster.clone()), watcher::Config::default(), scaled_app)
        .shutdown_on_signal()
        .run(reconcile, retry, Arc::new(Context { cluster, warden }))
        .count()
        .await;
    Ok(())
}
