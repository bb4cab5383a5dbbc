//! An operator that keeps a ConfigMap, a Deployment and perhaps a Service for each `App`, and asks fieldwarden before it writes.
//!
//! ```sh
//! kubectl apply -f examples/operator/crd.yaml
//! cargo run --example operator -- http://127.0.0.1:7411
//! ```

mod children;

use std::sync::Arc;
use std::time::Duration;

use children::{app_resource, deployment, service, settings};
use fieldwarden::kubernetes::{Children, Reconciler};
use futures_util::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::{ConfigMap, Service};
use kube::api::{DynamicObject, Patch};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::reflector::ObjectRef;
use kube::{Api, ResourceExt};

async fn reconcile(app: Arc<DynamicObject>, context: Arc<(kube::Client, Reconciler)>) -> kube::Result<Action> {
    let ((cluster, warden), name, namespace) = (&*context, app.name_any(), app.namespace().unwrap_or_default());
    let children = Children::new().with(&settings(&app)).with(&deployment(&app)).with(&service(&app));
    let progress = warden.sync(&*app, children).await;
    eprintln!("{namespace}/{name}: {}: {}", progress.condition.reason, progress.condition.message);
    let status = Patch::Merge(serde_json::json!({"status": {"conditions": [progress.condition]}}));
    let apps = Api::<DynamicObject>::namespaced_with(cluster.clone(), &namespace, &app_resource());
    apps.patch_status(&name, &Default::default(), &status).await?;
    Ok(Action::requeue(progress.requeue_after))
}

fn scaled_app(autoscaler: HorizontalPodAutoscaler) -> Option<ObjectRef<DynamicObject>> {
    let name = &autoscaler.spec.as_ref()?.scale_target_ref.name;
    Some(ObjectRef::new_with(name, app_resource()).within(&autoscaler.namespace()?))
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let url = std::env::args().nth(1).ok_or(anyhow::anyhow!("usage: operator BROKER-URL"))?;
    let cluster = kube::Client::try_default().await?;
    let warden = Reconciler::new(fieldwarden::client::Client::new(url)?, cluster.clone(), "app-operator");
    Controller::new_with(Api::all_with(cluster.clone(), &app_resource()), Default::default(), app_resource())
        .owns(Api::<ConfigMap>::all(cluster.clone()), Default::default())
        .owns(Api::<Deployment>::all(cluster.clone()), Default::default())
        .owns(Api::<Service>::all(cluster.clone()), Default::default())
        .watches(Api::all(cluster.clone()), Default::default(), scaled_app)
        .reconcile_on(warden.wakeups(app_resource()))
        .shutdown_on_signal()
        .run(reconcile, |_, _, _| Action::requeue(Duration::from_secs(1)), Arc::new((cluster, warden)))
        .count()
        .await;
    Ok(())
}
