//! The command line and the policies for Kubernetes, against a real API server.

use fieldwarden_core::document::json;
use fieldwarden_core::policy::{Policy, import};

use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::support::{Server, command, files, run};
use serde_json::json;

fn manifest(image: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  replicas: 1
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec: {{containers: [{{name: web, image: '{image}'}}]}}"
    )
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn a_new_image_goes_through_and_the_scaled_count_stays() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    let context = cluster.file("context.yaml", "hasAutoscaler: true");
    cluster.kubectl(&["create", "-f", "-"], &manifest("web:1"));
    cluster.kubectl(&["scale", "deployment/web", "--replicas=7"], "");

    let propose = |image: &str, format: &str| {
        let live = cluster.file("live.json", &cluster.get("deployment/web"));
        let words = "propose apps.Deployment default/web --as ci --desired - -o patch";
        server.run(&format!("{words} --live {live} --context {context} --format {format}"), &manifest(image)).success()
    };
    for (image, format, patch_type) in [("web:2", "merge", "merge"), ("web:3", "json-patch", "json")] {
        cluster.kubectl(&["patch", "deployment/web", "--type", patch_type, "-p", &propose(image, format)], "");
        let now = cluster.kubectl(
            &["get", "deployment/web", "-o", "jsonpath={.spec.replicas} {.spec.template.spec.containers[0].image}"],
            "",
        );
        assert_eq!((now, propose(image, format)), (format!("7 {image}"), String::new()));
    }

    cluster.kubectl(&["set", "image", "deployment/web", "web=web:by-hand"], "");
    assert!(propose("web:3", "merge").contains("web:3"));
    assert_eq!(server.run("history --type OUTSIDE_CHANGE -o json", "").json()["events"][0]["manager"], "kubectl-set");
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn under_the_shipped_policies_an_unchanged_manifest_changes_nothing() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    let mut kinds = std::collections::BTreeSet::new();
    for path in files("tests/fixtures/manifests", ".yaml") {
        let (name, manifest) = (path.file_name().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        let kind = name.split('.').take(2).collect::<Vec<_>>().join(".");
        let live = cluster.file("live.json", &cluster.kubectl(&["create", "-f", "-", "-o", "json"], &manifest));
        for _ in 0..2 {
            let answer =
                server.run(&format!("propose {kind} {name} --as ci --desired - --live {live} -o json"), &manifest);
            let answer = answer.json();
            assert_eq!(answer["outcome"], "OUTCOME_NO_CHANGE", "{name}: {answer:#}");
        }
        kinds.insert(kind);
    }
    assert_eq!(kinds.len(), 8, "{kinds:?}");
}

#[test]
#[ignore = "needs Kubernetes"]
fn every_kind_of_a_live_api_server_imports_to_a_clean_policy() {
    let cluster = Cluster::start("");
    let get = |path: &str| json::parse_value(&cluster.kubectl(&["get", "--raw", path], "")).unwrap();
    let mut policies = std::collections::BTreeMap::new();
    for (path, _) in get("/openapi/v3").get("paths").unwrap().as_object().unwrap().iter() {
        for kind in import::kinds(&[get(&format!("/openapi/v3/{path}"))]) {
            let text = kind.import().text;
            let (policy, findings) = Policy::load(&text);
            assert!(findings.errors.is_empty() && findings.warnings.is_empty(), "{}: {findings:?}\n{text}", kind.name);
            policies.insert(policy.unwrap().kind, text);
        }
    }
    println!("{} kinds", policies.len());
    assert!(policies.len() > 100);
    for line in [
        "  spec.template.spec.containers[*].ports: {keys: [containerPort, protocol]}\n",
        "  spec.template.spec.containers[*].ports[*].protocol: {missingMeans: \"TCP\"}\n",
        "  spec.template.spec.containers[*].resources.limits.*: {compare: quantity}\n",
        "  spec.selector: {atomic: true}\n",
        "      - status\n",
    ] {
        assert!(policies["apps.Deployment"].contains(line), "{line} is not in\n{}", policies["apps.Deployment"]);
    }
}

const DOOR: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: doors.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Door, plural: doors}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                tls: {type: object, properties: {enabled: {type: boolean, default: true}}}
                timeout: {type: integer, nullable: true, default: 30}
                zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                disk:
                  type: object
                  properties: {size: {type: integer}, class: {type: string}}
                  x-kubernetes-validations: [{rule: self == oldSelf}]
";

/// Proposes as `ci`, sends the JSON Patch if there is one, and gives the answer.
fn reconcile(
    cluster: &Cluster,
    server: &Server,
    (kind, object): (&str, &str),
    wish: &str,
    desired: &str,
) -> serde_json::Value {
    let live = cluster.file("live.json", &cluster.get(object));
    let ran = server
        .run(&format!("propose {kind} {object} --as ci {wish} --live {live} --format json-patch -o json"), desired);
    let answer: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    if let Some(patch) = answer["patchJson"].as_str().filter(|patch| !patch.is_empty()) {
        cluster.kubectl(&["patch", object, "--type", "json", "-p", patch], "");
    }
    answer
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn an_imported_policy_sends_what_the_server_takes() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    cluster.define(DOOR);
    server.run("policy apply -", &run(command().args(["policy", "import", "-"]), DOOR).success()).success();
    cluster.kubectl(&["create", "-f", "-"], "{apiVersion: example.com/v1, kind: Door, metadata: {name: a}, spec: {}}");
    let declare = |desired: &str| reconcile(&cluster, &server, ("example.com.Door", "door/a"), "--desired -", desired);

    let spec = json!({"tls": {"enabled": true}, "timeout": null, "zone": "a", "disk": {"size": 1}});
    declare(&json!({"spec": spec}).to_string());
    assert_eq!(serde_json::from_str::<serde_json::Value>(&cluster.get("door/a")).unwrap()["spec"], spec);
    assert_eq!(declare(&json!({"spec": spec}).to_string())["outcome"], "OUTCOME_NO_CHANGE");
    let changed = declare("spec: {tls: {enabled: true}, timeout: null, zone: b, disk: {size: 1, class: fast}}");
    assert_eq!(changed["summary"], "BLOCKED: blocked on spec.disk.class, spec.zone (NEEDS_REPLACEMENT)");
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn string_data_rotates_a_password_and_leaving_takes_only_what_was_declared() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    cluster
        .kubectl(&["create", "secret", "generic", "db", "--from-literal=password=old", "--from-literal=theirs=x"], "");
    let call = |wish: &str, desired: &str| reconcile(&cluster, &server, ("core.Secret", "secret/db"), wish, desired);
    let data = || cluster.kubectl(&["get", "secret/db", "-o", "jsonpath={.data}"], "");

    call(
        "--desired -",
        "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: default}, stringData: {password: new}}",
    );
    assert_eq!(data(), r#"{"password":"bmV3","theirs":"eA=="}"#);
    let [first, second] = [(); 2].map(|()| call("--leave", "")["done"] == true);
    assert_eq!((first, second, data().as_str()), (false, true, r#"{"theirs":"eA=="}"#));
}
