//! Many writers at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::{Patch, PatchParams};
use kube::runtime::watcher;
use serde_json::json;

use super::{Gated, events};
use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::support::*;

/// Writes its own name into a ConfigMap whenever that changes.
async fn operate(maps: Api<ConfigMap>, name: String, own: &'static str, applies: bool, writes: Arc<AtomicU32>) {
    let wanted = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"key": own}});
    let params = PatchParams { field_manager: Some(own.to_owned()), force: applies, ..PatchParams::default() };
    let patch = if applies { Patch::Apply(wanted) } else { Patch::Merge(wanted) };
    let only = watcher::Config::default().fields(&format!("metadata.name={name}"));
    let mut changes = watcher::watcher(maps.clone(), only).ready_chunks(1_000).boxed();
    while changes.next().await.is_some() {
        writes.fetch_add(1, SeqCst);
        maps.patch(&name, &params, &patch).await.unwrap();
    }
}

async fn writes_a_second(writes: &AtomicU32) -> u32 {
    let (before, began) = (writes.load(SeqCst), Instant::now());
    tokio::time::sleep(Duration::from_secs(1)).await;
    (f64::from(writes.load(SeqCst) - before) / began.elapsed().as_secs_f64()).ceil() as u32
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_hot_loop_ends_under_either_policy_that_fights_prints() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let maps = Api::<ConfigMap>::default_namespaced(gated.cluster.client().await);
    for (winner, applies) in [("anna", false), ("ben", false), ("anna", true), ("ben", true)] {
        let (name, writes, mut operators) =
            (format!("{winner}-{applies}"), Arc::default(), tokio::task::JoinSet::new());
        gated.cluster.ask(&format!("create configmap {name} --from-literal=key=first"));
        for own in ["anna", "ben"] {
            operators.spawn(operate(maps.clone(), name.clone(), own, applies, Arc::clone(&writes)));
        }
        let remedy = || server.run(&format!("fights core.ConfigMap default/{name} --winner {winner}"), "");
        eventually(0, async || remedy().code).await;
        let before = writes_a_second(&writes).await;
        server.run("policy apply -", &remedy().success()).success();
        eventually(0, async || writes_a_second(&writes).await).await;
        println!("{winner} wins, server-side apply {applies}: {before} writes a second, and then 0");
        assert!(before > 0 && operators.try_join_next().is_none());
        assert_eq!(maps.get(&name).await.unwrap().data.unwrap()["key"], winner);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn of_fifty_concurrent_writes_each_stored_one_is_recorded_once_with_its_user() {
    let postgres = Postgres::start();
    let (server, replica) = (postgres.serve(&[]), postgres.serve(&[]));
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let _other_agent = gated.cluster.agent(&replica.url, "--kinds core.ConfigMap").await;
    let client = gated.cluster.client().await;
    for name in ["a", "b", "c", "d", "e"] {
        gated.cluster.ask(&format!("create configmap {name} --from-literal=key=first"));
    }
    let write = async |number: usize| {
        let (name, user) = (["a", "b", "c", "d", "e"][number / 10], format!("user{number}"));
        let (key, options) = match number % 5 {
            0 => (format!("no key {number}"), ""),
            1 => (format!("key{number}"), "?dryRun=All"),
            _ => (format!("key{number}"), ""),
        };
        let request = http::Request::patch(format!("/api/v1/namespaces/default/configmaps/{name}{options}"))
            .header("Content-Type", "application/merge-patch+json")
            .header("Impersonate-User", &user)
            .header("Impersonate-Group", "system:masters");
        let written = client.request_text(request.body(json!({"data": {&key: "x"}}).to_string().into()).unwrap()).await;
        assert_eq!(written.is_err(), number.is_multiple_of(5), "{written:?}");
        (number % 5 > 1).then(|| format!("{user} data.{key}"))
    };
    let mut stored = Vec::from_iter(futures_util::future::join_all((0..50).map(write)).await.into_iter().flatten());
    stored.sort();
    let recorded = || {
        let mut recorded = events(&server, "core.ConfigMap", "OUTSIDE_CHANGE");
        recorded.retain(|event| event.contains("data."));
        recorded.sort();
        recorded
    };
    eventually(stored, async || recorded()).await;
    assert_eq!(
        server.run("history -n default --limit 0 -o json", "").json()["events"].as_array().unwrap().len(),
        35,
        "with the creations"
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn an_edit_that_a_manager_reverts_at_once_and_a_creation_have_their_users() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, labels: {tier: gold}}, data: {key: one}}";
    let apply = || gated.cluster.apply(&server, "--as deploy", map).success();
    apply();
    let mut expected = Vec::new();
    for number in 0..10 {
        gated.by(&format!("user{number}"), "label configmap shop --overwrite tier=free").success();
        apply();
        expected.push(format!("user{number} metadata.labels.tier"));
    }
    eventually(expected, async || events(&server, "core.ConfigMap default/shop", "OUTSIDE_CHANGE")).await;
    assert_eq!(events(&server, "--user user3", "OUTSIDE_CHANGE"), ["user3 metadata.labels.tier"]);

    gated.by("mallory", "create rolebinding boss --clusterrole=admin --user=mallory").success();
    eventually(["mallory -"], async || {
        events(&server, "rbac.authorization.k8s.io.RoleBinding default/boss", "OUTSIDE_CHANGE")
    })
    .await;
    gated.by("bob", "label configmap shop colour=red").success();
    let blame = || server.run("blame core.ConfigMap default/shop --path metadata.labels.colour -o json", "").json();
    eventually(Some("bob".to_owned()), async || blame()["fields"][0]["user"].as_str().map(str::to_owned)).await;
    assert!(blame()["fields"][0]["writeTime"].is_string());
}
