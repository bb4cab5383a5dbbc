//! A deploy ends with the count that it should, or says that it has not.

use super::{Site, WEB, definition, deployment};
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn the_declared_count_returns_when_its_autoscaler_is_pruned() {
    let site = Site::start("horizontal-pod-autoscaler-controller");
    let web = |count: u32| deployment("web", &format!("replicas: {count},"), WEB);
    let count = || site.field("deployment/web", ".spec.replicas");
    let autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
        spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 3, maxReplicas: 3}}";
    site.apply("--as web --prune", &[&web(1), autoscaler]).success();
    eventually("3", async || count()).await;
    assert!(site.apply("--as web --prune --dry-run", &[&web(10)]).success().contains("spec.replicas: 3 -> 10"));
    site.apply("--as web --prune", &[&web(10)]).success();
    assert_eq!(count(), "10");

    site.cluster.define(&definition("keda.sh", "ScaledObject", "v1alpha1"));
    let paused = "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, spec: {scaleTargetRef: {name: web}},
        metadata: {name: web, annotations: {autoscaling.keda.sh/paused-replicas: '0'}}}";
    site.kubectl("create", &[paused]);
    site.cluster.ask("scale deployment/web --replicas=0");
    site.apply("--as web --prune", &[&web(10)]).success();
    assert_eq!(count(), "0");
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_change_that_may_have_been_lost_is_told_of_once() {
    let site = Site::start("");
    let policy = "{kind: apps.Deployment, extends: builtin/apps.Deployment, inFlightFor: 1ms, rules: [{path: spec.replicas, mode: onChange}]}";
    let remote = site.server.remote().await;
    apply_policy(&remote, policy).await;
    let web = |count: u32| deployment("web", &format!("replicas: {count},"), WEB);
    site.apply("--as web", &[&web(2)]).success();
    // A run that ended between the broker's answer and its confirmation.
    let desired = site.cluster.kubectl(&["create", "--dry-run=client", "-o", "json", "-f", "-"], &web(3));
    propose(
        &remote,
        &proposal(
            &resource("apps.Deployment", "default/web"),
            "web",
            &desired,
            Some(&site.cluster.get("deployment/web")),
        ),
    )
    .await;
    site.cluster.ask("scale deployment/web --replicas=40");
    let ran = site.apply("--as web", &[&web(3)]);
    assert!(ran.code == 3 && ran.stdout.contains("DISREGARDED") && ran.stdout.contains("To send it"), "{ran:?}");
    site.apply("--as web", &[&web(3)]).success();
    assert_eq!(site.field("deployment/web", ".spec.replicas"), "40");
}
