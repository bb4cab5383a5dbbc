//! An outage under Flux, from the hold to the fix.

use super::{Gated, events};
use crate::cluster::Cluster;
use crate::postgres::{Postgres, free_port};
use crate::support::*;

/// What Git has: the shop with its generated ConfigMap, and another team's.
fn commit(release: u8, of_others: u8) -> String {
    let deployment = |name: &str, image: String, config: String| {
        format!(
            "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: default}}, spec: {{selector: {{matchLabels: {{app: web}}}},
              template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: web, image: '{image}', envFrom: [{config}]}}]}}}}}}}}"
        )
    };
    let config = format!("web-{}", release.max(2));
    [
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {config}, namespace: default}}}}"),
        deployment("web", format!("web:{release}"), format!("{{configMapRef: {{name: {config}}}}}")),
        deployment("api", format!("api:{of_others}"), String::new()),
    ]
    .join("\n---\n")
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_hold_keeps_the_rollback_while_others_ship_and_the_broker_goes_away() {
    let (postgres, address) = (Postgres::start(), format!("127.0.0.1:{}", free_port()));
    let serve = || postgres.serve(&["--listen", &address]);
    let server = serve();
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce --scope prod").await;
    let cluster = &gated.cluster;
    let live = || cluster.ask("get deploy -o jsonpath={..image},{..configMapRef.name}");
    let maps = || cluster.ask("get configmaps -o jsonpath={..metadata.name}");
    // Her kubeconfig gives her name.
    let on_call = |server: &Server, words: &str| {
        let mut fieldwarden = command();
        run(
            fieldwarden
                .env("KUBECONFIG", cluster.path("kubeconfig"))
                .args(words.split(' '))
                .args(["--server", &server.url]),
            "",
        )
    };
    cluster.flux("all", &commit(1, 1)).success();
    cluster.flux("all", &commit(2, 1)).success();

    let hold = "hold deploy/web -n default --path spec.template --for 8h --because crashes";
    on_call(&server, &format!("{hold} --as admin")).fails_with(1, "only in other scopes: 'prod'");
    on_call(&server, hold).fails_with(2, "only in other scopes: 'prod'");
    let held = on_call(&server, &format!("{hold} --scope prod"));
    assert!(held.stderr.is_empty() && held.stdout.starts_with("admin holds spec.template"), "{held:?}");
    assert!(held.stdout.contains("It binds every other writer"), "{held:?}");
    cluster.ask("set image deploy/web web=web:1");

    cluster.flux("all", &commit(2, 2)).success();
    assert_eq!(live(), "api:2 web:1,web-2");
    assert!(server.run("list --blocked", "").success().contains("default/web"));
    assert_eq!(events(&server, "deployment web -n default", "STOPPED").len(), 1);

    // The gate reads the holds before it judges the deletion of a ConfigMap.
    gated.by("bob", "delete configmap web-2").fails_with(1, "apps.Deployment default/web needs web-2. admin holds");
    drop(server);
    cluster.flux("all", &commit(2, 3)).success();
    assert_eq!(live(), "api:3 web:1,web-2");
    gated.by("bob", "delete configmap web-2").fails_with(1, "admin holds");
    let server = serve();

    // The fix renames the ConfigMap. All is applied, and Flux reports the one thing that it could not prune.
    cluster.flux("all", &commit(3, 4)).fails_with(1, "PruneFailed");
    assert_eq!((live().as_str(), maps().as_str()), ("api:4 web:1,web-2", "web-2 web-3"));
    eventually(true, async || {
        cluster.flux("all", &commit(3, 4));
        server
            .run("blame deploy/web -n default --scope prod", "")
            .stdout
            .contains(r#"kustomize-controller wants "web:3""#)
    })
    .await;

    assert!(on_call(&server, "lift deploy/web -n default --scope prod --as bob").success().contains("held by admin"));
    on_call(&server, "lift deploy/web -n default --scope prod").success();
    cluster.flux("all", &commit(3, 4)).success();
    assert_eq!((live().as_str(), maps().as_str()), ("api:4 web:3,web-3", "web-3"));
    assert!(!server.run("list --blocked", "").success().contains("default/web"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_freeze_leaves_an_unchanged_kustomization_ready_beside_an_autoscaler() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start("horizontal-pod-autoscaler-controller"), &server, "--gate enforce").await;
    let (cluster, git) = (&gated.cluster, commit(2, 1).replace("spec: {selector", "spec: {replicas: 2, selector"));
    cluster.flux("all", &git).success();
    cluster.ask("autoscale deployment/web --min=5 --max=8");
    eventually("5", async || cluster.ask("get deploy web -o jsonpath={.spec.replicas}")).await;
    let paused = server.run("pause -n default --because sale", "");
    assert!(paused.stderr.is_empty() && paused.stdout.contains("It binds every writer"), "{paused:?}");
    assert!(!cluster.flux("all", &git).success().contains("configured"));
    assert!(!server.run("list --blocked", "").success().contains("default/web"));
}
