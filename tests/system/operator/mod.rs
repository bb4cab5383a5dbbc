//! The example operators, beside Kubernetes' own autoscaler, a sidecar injector and a person.

mod children;
mod scripted;

use std::path::{Path, PathBuf};
use std::process::Command;

use fieldwarden::client::{self, Client, Written};
use fieldwarden::proto::{ProposeRequest, ProposeResponse};
use futures_util::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use kube::api::{Api, Patch, PatchParams};
use serde_json::json;

use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::relay::{Fault, Relay};
use crate::support::{BINARY, Process, Server, eventually, repository};

const APP: &str = "{apiVersion: example.com/v1, kind: App, metadata: {name: web}, spec: {image: 'web:1', replicas: 2}}";
const SIDECAR: &str = r#"{"spec":{"template":{"spec":{"containers":[{"name":"proxy","image":"proxy:1"}]}}}}"#;
/// With no metrics, an autoscaler still scales to its minimum.
const AUTOSCALE: [&str; 4] = ["autoscale", "deployment/web", "--min=5", "--max=8"];

fn cluster_with_app() -> Cluster {
    let cluster = Cluster::start("horizontal-pod-autoscaler-controller");
    cluster.define(include_str!("../../../examples/operator/crd.yaml"));
    cluster.kubectl(&["create", "-f", "-"], APP);
    cluster
}

fn rust_operator() -> PathBuf {
    let program = Path::new(BINARY).with_file_name("examples/operator");
    assert!(program.exists(), "build it first, with `cargo build --example operator`");
    program
}

fn go_program(package: &str) -> PathBuf {
    let program = Path::new(BINARY).with_file_name(format!("go-{}", package.replace('/', "-")));
    let mut go = Command::new("go");
    go.current_dir(repository("clients/go/controller")).env("GOWORK", "off");
    assert!(
        go.args(["build", "-buildvcs=false", "-o"])
            .arg(&program)
            .arg(format!("./{package}"))
            .status()
            .unwrap()
            .success()
    );
    program
}

fn start_operator(program: &Path, cluster: &Cluster, broker: &str) -> Process {
    Process::start(Command::new(program).arg(broker).env_clear().env("KUBECONFIG", cluster.path("kubeconfig")))
}

fn read(cluster: &Cluster, template: &str) -> String {
    cluster.kubectl(&["get", "deployment/web", "--ignore-not-found", "-o", &format!("jsonpath={template}")], "")
}

/// Waits for the count and the images.
async fn becomes(cluster: &Cluster, expected: &str) {
    eventually(expected, async || read(cluster, "{.spec.replicas} {.spec.template.spec.containers[*].image}")).await;
}

/// How often the Deployment's spec has been written.
fn generation(cluster: &Cluster) -> u32 {
    read(cluster, "{.metadata.generation}").parse().unwrap()
}

fn set_image(cluster: &Cluster, image: &str) {
    cluster.kubectl(&["patch", "apps/web", "--type=merge", "-p", &format!(r#"{{"spec":{{"image":"{image}"}}}}"#)], "");
}

/// Makes the operator reconcile, until it gives this reason once more.
async fn reconciles_to(cluster: &Cluster, operator: &Process, outcome: &str) {
    let count = || operator.log().matches(&format!("default/web: {outcome}")).count();
    let before = count();
    cluster.kubectl(&["annotate", "apps/web", "--overwrite", &format!("poke={}", rand::random::<u64>())], "");
    eventually(true, async || count() > before).await;
}

async fn inject_sidecar(cluster: &Cluster, broker: &str) {
    let request =
        client::request("apps.Deployment", "default/web", "injector", SIDECAR, Some(cluster.get("deployment/web")));
    patch_as_told(cluster, broker, request).await;
}

async fn patch_as_told(cluster: &Cluster, broker: &str, request: ProposeRequest) {
    let write = async |decision: ProposeResponse| {
        let patch = ["patch", "deployment/web", "--type=merge", "-o", "json", "-p", &decision.patch_json];
        Written::Applied(Some(cluster.kubectl(&patch, "")))
    };
    Client::new(broker).unwrap().reconcile(request, write).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn the_rust_operator_lives_beside_others_and_cleans_up() {
    live_beside_an_autoscaler_a_sidecar_and_a_person(&rust_operator()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres, Kubernetes and Go"]
async fn the_go_operator_lives_beside_others_and_cleans_up() {
    live_beside_an_autoscaler_a_sidecar_and_a_person(&go_program("example")).await;
}

async fn live_beside_an_autoscaler_a_sidecar_and_a_person(program: &Path) {
    let (postgres, cluster) = (Postgres::start(), cluster_with_app());
    let server = postgres.serve(&[]);
    let relay = Relay::start(server.remote().await).await;
    let operator = start_operator(program, &cluster, &relay.url);
    becomes(&cluster, "2 web:1").await;
    inject_sidecar(&cluster, &server.url).await;

    for (expose, services) in [(true, "service/web\n"), (false, "")] {
        cluster.ask(&format!(r#"patch apps/web --type=merge -p {{"spec":{{"expose":{expose}}}}}"#));
        eventually(services, async || cluster.ask("get service/web --ignore-not-found -o name")).await;
        reconciles_to(&cluster, &operator, "InSync: all children are in sync").await;
    }

    let before = generation(&cluster);
    cluster.kubectl(&AUTOSCALE, "");
    becomes(&cluster, "5 web:1 proxy:1").await;
    reconciles_to(&cluster, &operator, "InSync").await;
    set_image(&cluster, "web:2");
    becomes(&cluster, "5 web:2 proxy:1").await;
    reconciles_to(&cluster, &operator, "InSync").await;
    assert_eq!(generation(&cluster), before + 2, "one write by the autoscaler, and one of the image");

    cluster.kubectl(&["delete", "hpa/web"], "");
    becomes(&cluster, "2 web:2 proxy:1").await;

    reconciles_to(&cluster, &operator, "InSync").await;
    cluster.kubectl(&["set", "image", "deployment/web", "app=web:by-hand"], "");
    becomes(&cluster, "2 web:2 proxy:1").await;
    let latest = |kind: &str| {
        server.run(&format!("history apps.Deployment --type {kind} -o json"), "").json()["events"][0].clone()
    };
    let edit = latest("OUTSIDE_CHANGE");
    assert_eq!(
        (&edit["manager"], &edit["changes"][0]["afterJson"]),
        (&"kubectl-set".into(), &r#""web:by-hand""#.into())
    );

    server.run("hold apps.Deployment default/web --as on-call --for 1h --because debugging", "").success();
    cluster.kubectl(&["set", "image", "deployment/web", "app=web:debug"], "");
    reconciles_to(&cluster, &operator, "Blocked").await;
    becomes(&cluster, "2 web:debug proxy:1").await;
    server.run("lift apps.Deployment default/web --as on-call", "").success();
    reconciles_to(&cluster, &operator, "InSync").await;
    becomes(&cluster, "2 web:2 proxy:1").await;

    relay.confirmations.lock().unwrap().faults = [Fault::Stall].into();
    set_image(&cluster, "web:3");
    eventually(0, async || relay.confirmations.lock().unwrap().faults.len()).await;
    drop(operator);
    let version = read(&cluster, "{.metadata.resourceVersion}");
    let operator = start_operator(program, &cluster, &server.url);
    for _ in 0..3 {
        reconciles_to(&cluster, &operator, "InSync").await;
    }
    assert_eq!(latest("LANDED")["changes"][0]["afterJson"], r#""web:3""#);
    becomes(&cluster, "2 web:3 proxy:1").await;
    assert_eq!(read(&cluster, "{.metadata.resourceVersion}"), version);

    let _second = start_operator(program, &cluster, &server.url);
    delete_with_two_replicas(&cluster, &server, &operator).await;
    eventually("InSync", async || cluster.ask("get apps/last -o jsonpath={.status.conditions[0].reason}")).await;
}

/// No garbage collector runs, so whatever goes is the operator's doing.
async fn delete_with_two_replicas(cluster: &Cluster, server: &Server, operator: &Process) {
    let remaining =
        async || cluster.ask("get apps,deployments -o name").split_whitespace().collect::<Vec<_>>().join(" ");
    let before = generation(cluster);
    for image in ["web:4", "web:5", "web:6"] {
        set_image(cluster, image);
        becomes(cluster, &format!("2 {image} proxy:1")).await;
    }
    assert_eq!(generation(cluster), before + 3);

    let leave = client::leave("apps.Deployment", "default/web", "injector", Some(cluster.get("deployment/web")));
    patch_as_told(cluster, &server.url, leave).await;
    server.run("release apps.Deployment default/web --as injector", "");
    server.run("hold apps.Deployment default/web --as on-call --for 1h --because evidence", "").success();
    cluster.ask("delete apps/web --wait=false");
    reconciles_to(cluster, operator, "Deleting: apps.Deployment default/web: BLOCKED").await;
    assert_eq!(remaining().await, "app.example.com/web deployment.apps/web");
    server.run("lift apps.Deployment default/web --as on-call", "").success();
    eventually("", remaining).await;

    for name in ["a", "b", "c"] {
        cluster.kubectl(&["create", "-f", "-"], &APP.replace("name: web", &format!("name: {name}")));
        cluster.ask(&format!("delete apps/{name} --wait=false"));
    }
    cluster.kubectl(&["create", "-f", "-"], &APP.replace("name: web", "name: last"));
    eventually("app.example.com/last deployment.apps/last", remaining).await;
    eventually(true, async || operator.log().contains("default/last: InSync")).await;

    cluster.kubectl(&["create", "-f", "-"], APP);
    becomes(cluster, "2 web:1").await;
    cluster.ask("delete apps/web --cascade=orphan --wait=false");
    eventually(r#"["orphan"]"#, async || cluster.ask("get apps/web -o jsonpath={.metadata.finalizers}")).await;
    becomes(cluster, "2 web:1").await;
}

/// An operator as most are written: it applies all that it wants whenever the Deployment changes.
async fn keep_forcing(cluster: kube::Client) {
    let (deployments, labels) = (Api::<Deployment>::namespaced(cluster, "default"), json!({"app": "web"}));
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "web:1"}]}});
    let spec = json!({"replicas": 2, "selector": {"matchLabels": labels}, "template": template});
    let wanted =
        Patch::Apply(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}));
    let mut changes = kube::runtime::watcher(deployments.clone(), Default::default()).boxed();
    while changes.next().await.is_some() {
        deployments.patch("web", &PatchParams::apply("app-operator").force(), &wanted).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Kubernetes"]
async fn without_the_broker_it_fights_the_autoscaler_and_a_broker_that_watches_names_both() {
    let (postgres, cluster) = (Postgres::start(), cluster_with_app());
    let kubeconfig = cluster.path("kubeconfig").display().to_string();
    let server = Server::start(&["--database-url", &postgres.url, "--kube", "--kubeconfig", &kubeconfig]);
    eventually(true, async || server.log().contains("watching https")).await;
    tokio::spawn(keep_forcing(cluster.client().await));
    becomes(&cluster, "2 web:1").await;
    assert_eq!(server.run("fights", "").success(), "no fights\n");
    cluster.kubectl(&AUTOSCALE, "");

    let fights = || server.run("fights -o json", "").json()["resources"][0].clone();
    eventually("spec.replicas", async || fights()["fights"][0]["path"].clone()).await;
    let sides = fights()["fights"][0]["sides"].as_array().unwrap().clone();
    let sides = Vec::from_iter(sides.iter().map(|side| format!("{} {}", side["writer"], side["valueJson"])));
    assert_eq!(sides, [r#""app-operator" "2""#, r#""kube-controller-manager" "5""#]);
    assert!(server.run("list --fighting", "").success().contains("default/web"));
    println!("{}", server.run("fights", "").success());

    let remedy = server.run("fights --winner kube-controller-manager", "").success();
    server.run("policy apply -", &remedy).success();
    assert_eq!(server.run("fights --winner kube-controller-manager", "").success(), remedy, "the rule is not repeated");
    let told = server.run("fights", "").success();
    assert!(told.contains("The rule fight-1 says so already") && told.contains("Nothing binds app-operator"), "{told}");
    assert!(remedy.contains("hasAutoscaler") && remedy.contains("helm") && remedy.contains("onDrop: keep"), "{remedy}");
    assert_eq!(server.run("policy get apps.Deployment default/web", "").success(), remedy);
    server.run("fights --winner app-operator", "").fails_with(1, "no rule restrains that");
}
