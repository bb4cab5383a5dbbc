//! Each command reaches the cluster that was meant, under that cluster's scope.

use super::{Site, config_map};
use crate::cluster::{Cluster, logs};
use crate::support::*;
use crate::watching::changes;

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn a_broken_kubeconfig_is_an_error_even_in_a_pod() {
    let site = Site::start("");
    let [good, missing] = ["kubeconfig", "missing"].map(|name| site.cluster.path(name).display().to_string());
    let broken = site.cluster.file("broken", "clusters: [hunter2");
    let apply = |list: &str| {
        let mut command = site.cluster.fieldwarden(&site.server.url, "apply --as web -f -");
        command.env("KUBECONFIG", list).env("KUBERNETES_SERVICE_HOST", "127.0.0.1").env("KUBERNETES_SERVICE_PORT", "1");
        run(&mut command, &config_map("a", ""))
    };
    apply(&missing).fails_with(1, "KUBECONFIG names no file that exists");
    let ran = apply(&format!("{good}:{broken}"));
    ran.fails_with(1, "is not a valid kubeconfig");
    assert!(!ran.stderr.contains("hunter2"));
    apply(&site.cluster.file("empty", "")).fails_with(1, "cannot use the kubeconfig");
    apply(&format!("{missing}:{good}")).success();
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_scope_is_one_clusters_and_is_found_without_its_flag() {
    let (site, second) = (Site::start(""), Cluster::start(""));
    let settings = |value| config_map("settings", &format!("a: '{value}'"));
    site.apply("--as web --scope prod", &[&settings(1)]).success();
    site.server
        .run("hold core.ConfigMap default/settings --scope prod --as alice --for 1h --because outage", "")
        .success();
    assert_eq!(site.apply("--as web", &[&settings(2)]).code, 3);

    site.cluster.ask("create serviceaccount ci");
    site.cluster.ask("create role ci --verb=* --resource=configmaps");
    site.cluster.ask("create rolebinding ci --role=ci --serviceaccount=default:ci");
    let narrow = std::fs::read_to_string(site.cluster.path("kubeconfig"))
        .unwrap()
        .replace("user: {", "user: {as: 'system:serviceaccount:default:ci', ");
    let as_ci = format!("--as web --kubeconfig {}", site.cluster.file("ci", &narrow));
    site.apply(&as_ci, &[&settings(2)]).fails_with(1, "pass --scope");
    assert_eq!(site.apply(&format!("{as_ci} --scope prod"), &[&settings(2)]).code, 3);

    second.apply(&site.server, "--as web --scope prod", &settings(2)).fails_with(1, "--rebind");
    site.apply("--as web --scope prdo", &[&settings(2)]).fails_with(1, "'prod', where something is held");
    site.apply("--as web --scope= --rebind", &[&settings(1)]).success();
    second.apply(&site.server, "--as web", &settings(2)).fails_with(1, "the default scope is another cluster's");
    run(&mut second.fieldwarden(&site.server.url, "agent"), "").fails_with(1, "--scope");

    let kubeconfig = second.path("kubeconfig").display().to_string();
    let watching = site.postgres.serve(&["--kube", "--kubeconfig", &kubeconfig, "--kinds", "core.ConfigMap"]);
    eventually(true, async || watching.log().contains("watching https")).await;
    assert!(watching.log().contains("has the scope 'local'"), "{}", watching.log());
    second.apply(&site.server, "--as web", &settings(2)).success();
    second.ask("label configmap/settings by=hand");
    eventually(["kubectl-label metadata.labels.by hand"], async || {
        changes(&site.server, "core.ConfigMap default/settings --scope local")
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn recording_and_applying_go_on_after_a_restore_of_etcd() {
    let site = Site::start("");
    let [applied, deleted] = [config_map("applied", "a: '0'"), config_map("deleted", "a: '0'")];
    site.apply("--as web", &[&applied, &deleted]).success();
    site.cluster.ask("create configmap watched --from-literal=a=b");
    let agent = site.cluster.agent(&site.server.url, "--kinds core.ConfigMap").await;
    site.cluster.back_up();

    // So many writes that the restored cluster does not reach their versions again.
    let filler = Vec::from_iter(
        (0..300).map(|number| format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s{number}}}}}")),
    );
    site.kubectl("create", &[&filler.join("\n---\n")]);
    site.apply("--as web", &[&config_map("applied", "a: '1'")]).success();
    site.delete("--as web", &[&deleted]).success();
    site.cluster.ask("label configmap/watched lost=yes");
    let recorded = async || changes(&site.server, "core.ConfigMap default/watched");
    eventually(["kubectl-label metadata.labels.lost yes"], recorded).await;

    let _restored = site.cluster.restore().await;
    site.apply("--as web", &[&config_map("applied", "a: '2'"), &config_map("deleted", "a: '2'")]).success();
    assert_eq!(["applied", "deleted"].map(|name| site.field(&format!("configmap/{name}"), ".data.a")), ["2", "2"]);
    logs(&agent, "versions went back").await;
    eventually(2, async || recorded().await.len()).await;
    site.cluster.ask("label configmap/watched after=yes");
    eventually(true, async || recorded().await.contains(&"kubectl-label metadata.labels.after yes".to_owned())).await;
}
