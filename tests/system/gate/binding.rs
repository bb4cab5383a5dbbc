//! Who is stopped, and who carries on.

use super::{Gated, events};
use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::support::*;

const CONTROLLERS: &str =
    "horizontal-pod-autoscaler-controller,deployment-controller,garbage-collector-controller,namespace-controller";
const WEB: &str = "apps.Deployment default/web";

fn web(cluster: &Cluster) -> String {
    cluster.ask("get deployment/web -o jsonpath={.spec.replicas},{.spec.template.spec.containers[0].image}")
}

async fn play(manager_flags: &str) {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start_with(CONTROLLERS, manager_flags), &server, "--gate enforce").await;
    helm_leaves_the_autoscalers_count(&gated, &server).await;
    a_hold_binds_all_but_its_holder(&gated, &server);
    a_held_object_outlasts_its_owner(&gated, &server).await;
    a_freeze_stops_deploys_and_nothing_else(&gated, &server).await;
    assert_eq!(gated.reviews("unchecked"), 0);
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn beside_controllers_with_one_account() {
    play("").await;
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn beside_controllers_with_an_account_each() {
    play("--use-service-account-credentials").await;
}

async fn helm_leaves_the_autoscalers_count(Gated { cluster, .. }: &Gated, server: &Server) {
    cluster.helm("install", "--server-side=false").success();
    eventually("5,web:1", async || web(cluster)).await;
    let ways = ["--server-side=false", "--server-side=true --force-conflicts", "--server-side=true --force-conflicts"];
    for (number, way) in (2..).zip(ways) {
        let ran = cluster.helm("upgrade", &format!("{way} --set image=web:{number}"));
        assert!(ran.code == 0 && ran.stderr.contains("spec.replicas stays 5, not 2"), "{ran:?}");
        assert!(ran.stderr.contains("an autoscaler sets the count"), "{ran:?}");
        assert_eq!(web(cluster), format!("5,web:{number}"));
    }
    assert_eq!(events(server, WEB, "STOPPED"), ["admin spec.replicas"]);
    let counts = events(server, &format!("{WEB} --path spec.replicas"), "OUTSIDE_CHANGE");
    assert!(
        matches!(&counts[..], [creation, only] if creation == "admin -" && only.starts_with("system:")),
        "{counts:?}"
    );
}

fn a_hold_binds_all_but_its_holder(gated: &Gated, server: &Server) {
    server.run(&format!("hold {WEB} --as alice --path spec.template --for 1h --because outage"), "").success();
    gated.by("alice", "set image deployment/web web=web:hotfix").success();
    let refusals = [
        gated.cluster.helm("upgrade", "--server-side=true --force-conflicts --set image=web:5"),
        gated.by("bob", "set image deployment/web web=web:5"),
        gated.by("bob", "set image deployment/web web=web:5 --field-manager=alice"),
        gated.by("bob", "delete deployment/web"),
    ];
    for refusal in refusals {
        for told in ["alice holds", " until 20", ": outage"] {
            refusal.fails_with(1, told);
        }
    }
    assert_eq!(web(&gated.cluster), "5,web:hotfix");
    server.run(&format!("lift {WEB} --as alice"), "").success();
}

async fn a_held_object_outlasts_its_owner(gated: &Gated, server: &Server) {
    let cluster = &gated.cluster;
    let children = ["deployment/api", "secret/needed", "secret/spare", "cm/spare"];
    let left = || cluster.ask(&format!("get {} -o name --ignore-not-found", children.join(" ")));
    for cascade in ["background", "foreground"] {
        for words in
            ["deployment api --image=api:1 --replicas=0", "secret generic needed", "secret generic spare", "cm spare"]
        {
            cluster.ask(&format!("create {words}"));
        }
        cluster
            .ask(r#"patch deployment/api -p {"spec":{"template":{"spec":{"imagePullSecrets":[{"name":"needed"}]}}}}"#);
        // The gate is not shown the deletion of a Lease.
        cluster.kubectl(
            &["create", "-f", "-"],
            "---\n{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: app}}",
        );
        let uid = cluster.ask("get lease/app -o jsonpath={.metadata.uid}");
        let owner = format!(r#"{{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","name":"app","uid":"{uid}"}}"#);
        for child in children {
            cluster.ask(&format!(r#"patch {child} --type=merge -p {{"metadata":{{"ownerReferences":[{owner}]}}}}"#));
        }
        server
            .run("hold deploy/api -n default --as alice --path spec.template --for 1h --because outage", "")
            .success();

        let refused = gated.reviews("refused");
        gated.by("bob", &format!("delete lease/app --cascade={cascade} --wait=false")).success();
        eventually("deployment.apps/api\nsecret/needed", async || left().trim().to_owned()).await;
        eventually(true, async || gated.reviews("refused") >= refused + 4).await;
        assert_eq!(left().trim(), "deployment.apps/api\nsecret/needed", "{cascade}");
        assert_eq!(cluster.ask("get deployment/api -o jsonpath={.metadata.deletionTimestamp}"), "", "{cascade}");

        server.run("lift deploy/api -n default --as alice", "").success();
        eventually("", async || left() + &cluster.ask("get lease/app --ignore-not-found")).await;
    }
}

async fn a_freeze_stops_deploys_and_nothing_else(gated: &Gated, server: &Server) {
    let cluster = &gated.cluster;
    let exists = |object: &str| !cluster.ask(&format!("get {object} --ignore-not-found")).is_empty();
    let patch =
        |user: &str, object: &str, patch: &str| gated.by(user, &format!("patch {object} --type=merge -p {patch}"));
    let owned = |is_controller: bool| {
        let uid = cluster.ask("get cm/parent -o jsonpath={.metadata.uid}");
        let owner = format!(
            r#"{{"apiVersion":"v1","kind":"ConfigMap","name":"parent","uid":"{uid}","controller":{is_controller}}}"#
        );
        format!(r#"{{"metadata":{{"ownerReferences":[{owner}]}}}}"#)
    };
    let (guarded, unguarded) =
        (r#"{"metadata":{"finalizers":["example.com/guard"]}}"#, r#"{"metadata":{"finalizers":null}}"#);
    for words in [
        "namespace old",
        "cm -n old slow",
        "cm parent",
        "cm child",
        "cm derived",
        "deployment idle --image=idle:1 --replicas=0",
    ] {
        cluster.ask(&format!("create {words}"));
    }
    patch("operator", "cm/child", &owned(false)).success();
    patch("operator", "cm/derived", &owned(true)).success();
    patch("operator", "-n old cm/slow", guarded).success();
    cluster.ask("delete namespace/old --wait=false");
    server.run("pause --yes --except alice --because sale", "").success();

    for words in [
        "set image deployment/web web=web:6",
        "create configmap new",
        "delete service/web",
        "create cm new --dry-run=server",
    ] {
        gated.by("bob", words).fails_with(1, "are paused: sale");
    }
    gated.by("bob", "set image deployment/web web=web:6 --field-manager=alice").fails_with(1, "are paused");
    gated.by("system:serviceaccount:kube-system:deployer", "delete service/web").fails_with(1, "are paused");
    let accounts =
        cluster.ask("get clusterrolebindings -o jsonpath={range.items[*]}{.metadata.name}={.subjects[0].name},{end}");
    let accounts = accounts.split(',').filter(|binding| binding.starts_with("system:controller:"));
    let accounts =
        accounts.map(|binding| format!("system:serviceaccount:kube-system:{}", binding.split('=').nth(1).unwrap()));
    let client = cluster.client().await;
    for user in accounts.chain(["system:apiserver".to_owned()]) {
        let deletion = http::Request::delete("/api/v1/namespaces/default/services/web?dryRun=All");
        let deletion = deletion.header("Impersonate-User", &user).header("Impersonate-Group", "system:masters");
        client.request_text(deletion.body(Vec::new()).unwrap()).await.unwrap_or_else(|error| panic!("{user}: {error}"));
    }

    patch("alice", "hpa/web", r#"{"spec":{"minReplicas":6}}"#).success();
    eventually("6,web:hotfix", async || web(cluster)).await;
    gated.by("keda", "scale deployment/idle --replicas=1").success();
    let revision =
        || cluster.ask(r"get deployment/web -o jsonpath={.metadata.annotations.deployment\.kubernetes\.io/revision}");
    let before = revision();
    gated.by("alice", "set image deployment/web web=web:7").success();
    eventually(true, async || revision() != before).await;

    patch("operator", "service/web --subresource=status", r#"{"status":{"conditions":[]}}"#).success();
    patch("operator", "cm/derived", r#"{"data":{"key":"new"}}"#).success();
    patch("operator", "cm/parent", guarded).success();
    gated.by("alice", "delete cm/parent --wait=false").success();
    patch("operator", "cm/parent", r#"{"metadata":{"finalizers":null,"labels":{"cleaned":"yes"}}}"#).success();
    eventually(false, async || exists("cm/child")).await;
    patch("operator", "-n old cm/slow", r#"{"data":{"key":"last"}}"#).success();
    patch("operator", "-n old cm/slow", unguarded).success();
    eventually(false, async || exists("namespace/old")).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_patch_from_the_broker_is_never_stopped() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let deploy = |flags: &str, values: &str, group: &str| {
        let chart = gated.cluster.helm("template", values).success().replace("shop-team", group);
        gated.cluster.apply(&server, &format!("--as web --prune {flags}"), &chart).success()
    };
    // The pause lets the manager through, but not the user as whom it writes.
    server.run("pause --yes --except web --because sale", "").success();
    deploy("", "", "first");
    server.run(&format!("hold {WEB} --as web --for 1h --because mine"), "").success();
    let upgraded = deploy("--prune-all", "--set image=web:2,extras=false,autoscaled=false", "second");
    assert!(
        upgraded.contains("RoleBinding default/web: updated") && upgraded.contains("report: deleted"),
        "{upgraded}"
    );
    assert_eq!((web(&gated.cluster).as_str(), gated.reviews("refused")), ("2,web:2", 0));
    gated.by("admin", "set image deployment/web web=web:3 --field-manager=web").fails_with(1, "web holds");
}
