//! The command line and the policies for Kubernetes, against a real API server.

use fieldwarden_core::document::json;
use fieldwarden_core::policy::{Policy, import};

use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::support::files;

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
    assert_eq!(kinds.len(), 6, "{kinds:?}");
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
