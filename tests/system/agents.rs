//! An agent that meets kinds which it cannot read, or may not give a policy.

use axum::routing::get;
use serde_json::json;

use crate::access::{secret, tokens};
use crate::certificates::Keys;
use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn an_aggregated_api_that_does_not_answer_is_named_and_does_not_keep_the_agent_from_starting() {
    let (postgres, cluster, keys) = (Postgres::start(), Cluster::start(""), Keys::new());
    let server = postgres.serve(&[]);
    let resource = |kind: &str| json!({"name": format!("{}s", kind.to_lowercase()), "singularName": "", "kind": kind, "namespaced": true, "verbs": ["list", "watch"]});
    let kinds = json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "example.org/v1", "resources": [resource("Gauge"), resource("Meter")]});
    let routes = axum::Router::new()
        .route("/apis", get(async || axum::http::StatusCode::NOT_FOUND))
        .route("/apis/example.org/v1", get(async move || ([("content-type", "application/json")], kinds.to_string())))
        .fallback(std::future::pending::<()>);
    let port = keys.serve(routes).await.port();
    cluster.ask("create service externalname stuck --external-name localhost");
    let service = json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.example.org"},
        "spec": {"group": "example.org", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
            "insecureSkipTLSVerify": true, "service": {"namespace": "default", "name": "stuck", "port": port}},
    });
    cluster.kubectl(&["create", "-f", "-"], &service.to_string());
    eventually(true, async || run(cluster.tool("kubectl").arg("api-resources"), "").stdout.contains("meters")).await;

    let agent = cluster.agent(&server.url, "").await;
    assert!(agent.log().contains("cannot follow example.org.Gauge for now"), "{}", agent.log());
    assert!(server.run("agents", "").success().contains("skips example.org.Gauge, example.org.Meter"));
    assert!(server.run("fights", "").stderr.contains("does not watch example.org.Gauge"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn an_agent_that_may_apply_no_policy_watches_every_kind_and_reads_no_schema() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let grants = "grants: [{callers: 'token:agent', allow: [observe, read]}]";
    let access = cluster.file("access.yaml", &(tokens(&["agent"]) + grants));
    let server = Server::start(&["--database-url", &postgres.url, "--access-file", &access]);
    let token = format!("--token-file {}", cluster.file("token", &secret("agent")));
    cluster.define(include_str!("../../examples/operator/crd.yaml"));
    let schemas_read = || {
        let metrics = cluster.ask("get --raw /metrics");
        Vec::from_iter(
            metrics
                .lines()
                .filter(|line| line.starts_with("apiserver_request_total") && line.contains("openapi"))
                .map(str::to_owned),
        )
    };
    let app = "{apiVersion: example.com/v1, kind: App, metadata: {name: web}, spec: {image: 'web:1', replicas: 2}}";
    cluster.kubectl(&["create", "-f", "-"], app);
    let before = schemas_read();
    assert!(!before.is_empty(), "kubectl has read one");

    let mut agent = cluster.agent(&server.url, &token).await;
    assert!(agent.log().contains("kinds=16 failing=0 skipped=0"), "{}", agent.log());
    assert_eq!(schemas_read(), before);
    cluster.ask(r#"patch app web --type=merge -p {"spec":{"replicas":3}}"#);
    eventually(true, async || {
        server.run(&format!("history app/web -n default {token}"), "").stdout.contains("spec.replicas")
    })
    .await;

    signal(agent.child.id(), "TERM");
    agent.child.wait().unwrap();
    assert!(server.run(&format!("agents {token}"), "").success().contains("QUIET"));
    assert!(server.run(&format!("fights {token}"), "").stderr.contains("has been quiet since"));
}
