//! An operator whose App lists its children as JSON. `clients/go/controller/internal/scripted` has its twin.

use std::sync::Arc;
use std::time::Duration;

use fieldwarden::client::Client;
use fieldwarden::kubernetes::{Children, Error, Options, Progress, Reconciler};
use futures_util::StreamExt;
use kube::ResourceExt;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch};
use kube::runtime::controller::{self, Action, Controller};
use serde_json::{Value, json};

fn app_resource() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk("example.com", "v1", "App"))
}

fn options(child: &Value) -> Options {
    let switches: [(_, fn(_) -> _); 3] =
        [("allOrNothing", Options::all_or_nothing), ("updateOnly", Options::update_only), ("force", Options::force)];
    let given = switches.into_iter().filter(|(name, _)| child[name] == true);
    let options = given.fold(Options::default(), |options, (_, switch)| switch(options));
    child["context"]
        .as_object()
        .into_iter()
        .flatten()
        .fold(options, |options, (name, value)| options.context(name, value.clone()))
}

async fn play(warden: &Reconciler, app: &DynamicObject) -> Result<Progress, Error> {
    let script: Value = serde_json::from_str(&app.annotations()["script"]).unwrap();
    let warden = if script["dryRun"] == true { warden.dry_run() } else { warden.clone() };
    let children = script["children"].as_array().unwrap();
    if script["single"] == true {
        return match warden.finalize(app, "example.com/single", &[&children[0]["object"]]).await? {
            Some(finalizing) => Ok(finalizing),
            None => warden.apply(app, &children[0]["object"]).await,
        };
    }
    let add = |all: Children, child: &Value| all.with_options(&child["object"], options(child));
    Ok(warden.sync(app, children.iter().fold(Children::new(), add)).await)
}

pub async fn run(broker: Client, cluster: kube::Client) {
    let reconcile = async |app: Arc<DynamicObject>, context: Arc<(kube::Client, Reconciler)>| {
        let progress = play(&context.1, &app).await?;
        let apps = Api::<DynamicObject>::namespaced_with(context.0.clone(), "default", &app_resource());
        let status = Patch::Merge(json!({"status": {"conditions": [progress.condition]}}));
        apps.patch_status(&app.name_any(), &Default::default(), &status).await?;
        Ok::<_, Error>(Action::requeue(progress.requeue_after))
    };
    let warden = Reconciler::new(broker, cluster.clone(), "app-operator");
    Controller::new_with(Api::all_with(cluster.clone(), &app_resource()), Default::default(), app_resource())
        // One worker, as in controller-runtime.
        .with_config(controller::Config::default().concurrency(1))
        .reconcile_on(warden.wakeups(app_resource()))
        .run(reconcile, |_, _, _| Action::requeue(Duration::from_secs(1)), Arc::new((cluster, warden)))
        .count()
        .await;
}
