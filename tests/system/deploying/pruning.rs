//! What a prune or a delete takes, and what it leaves.

use fieldwarden::kubernetes::Reconciler;
use serde_json::json;

use super::{Site, WEB, config_map, definition, deployment};
use crate::support::*;

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn a_set_prunes_only_what_it_applied() {
    let site = Site::start("");
    for namespace in ["prod", "staging"] {
        site.cluster.ask(&format!("create namespace {namespace}"));
    }
    let [web, settings, stray] =
        [deployment("web", "", WEB), config_map("settings", "a: b"), config_map("stray, namespace: prod", "a: b")];
    site.apply("--as web -n prod --prune", &[&web, &settings]).success();
    site.apply("--as web -n staging --prune", &[&web, &settings, &stray]).success();
    assert_eq!(site.names("-n prod deployments,configmaps"), "web settings stray");
    site.apply("--as web -n prod --prune", &[&web, &settings]).success();
    assert_eq!(site.names("-n prod configmaps"), "settings stray");

    let shared = config_map("settings, namespace: prod", "a: b");
    site.apply("--as web -n staging --prune", &[&web, &settings, &shared]).success();
    assert_eq!(site.names("-n prod configmaps"), "settings");
    assert!(site.apply("--as web -n staging --prune", &[&web, &settings]).success().contains(r#"in the set "prod""#));
    assert_eq!(site.field("-n prod configmap/settings", ".data.a"), "b");

    let other = config_map("other", "a: b");
    site.apply("--as web -n staging --prune", &[&other]).fails_with(1, "--prune-unrelated");
    assert_eq!(site.names("-n staging deployments,configmaps"), "web settings");
    site.apply("--as web -n staging --prune --prune-unrelated", &[&other]).success();
    assert_eq!(site.names("-n staging deployments,configmaps"), "other");

    site.apply("--as cd --prune", &[&config_map("one, namespace: prod", "a: b")]).success();
    site.apply("--as cd --prune", &[&config_map("two, namespace: staging", "a: b")]).fails_with(1, "--prune-unrelated");
    site.apply("--as cd --prune", &[&config_map("renamed, namespace: prod", "a: b")]).success();
    assert_eq!(site.names("-n prod configmaps"), "renamed settings");
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn what_is_shared_or_taken_over_stays() {
    let site = Site::start("");
    let policy = |more| {
        format!(
            "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {{name: open}}\nspec: {{podSelector: {{}}, ingress: [{{}}] {more} }}"
        )
    };
    site.kubectl("apply", &[&config_map("shared", "theirs: a")]);
    site.kubectl("create", &[&policy(", egress: [{}]")]);
    let [anchor, shared, moving] =
        [config_map("anchor", "a: b"), config_map("shared", "own: b"), config_map("moving", "a: b")];
    site.apply("--as web --prune", &[&anchor, &shared, &moving, &policy("")]).success();
    assert_eq!(site.field("configmap/shared", ".data"), r#"{"own":"b","theirs":"a"}"#);
    site.helm("install --take-ownership", &[&moving]);

    let said = site.apply("--as web --prune", &[&anchor]).success();
    assert!(said.contains("has not declared data.theirs") && said.contains("helm has written or deployed"), "{said}");
    assert_eq!(site.field("configmap/shared", ".data"), r#"{"theirs":"a"}"#);
    assert_eq!(site.field("configmap/moving", ".data"), r#"{"a":"b"}"#);
    assert_eq!(site.field("networkpolicy/open", ".spec.ingress"), "[{}]");
    assert!(!site.apply("--as web --prune", &[&anchor]).success().contains("shared"));

    site.apply("--as web", &[&shared]).success();
    site.delete("--as web --force", &[&shared]).fails_with(2, "--force");
    site.delete("--as web --delete-shared", &[&shared]).success();
    assert_eq!(site.names("configmaps"), "anchor moving");
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn a_namespace_stays_while_it_is_paused_or_lived_in() {
    let site = Site::start("");
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    let (phase, own) = (|| site.field("namespace/shop", ".status.phase"), deployment("own", "", WEB));
    site.apply("--as shop -n shop", &[namespace, &own]).success();
    let owned = claim.replace(
        "name: data",
        "name: owned, ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: db, uid: a}]",
    );
    let (theirs, kept) =
        (deployment("theirs", "", WEB), config_map("kept, annotations: {helm.sh/resource-policy: keep}", ""));
    for (theirs, name) in
        [(&*theirs, "shop/theirs"), (claim, "shop/data"), (&owned, "shop/owned"), (&kept, "shop/kept")]
    {
        site.kubectl("create -n shop", &[theirs]);
        let ran = site.delete("--as shop -n shop", &[namespace, &own]);
        assert!(ran.code == 3 && ran.stdout.contains(name) && phase() == "Active", "{ran:?}");
        site.kubectl("delete -n shop --wait=false", &[theirs]);
    }
    site.server.run("pause -n shop --for 1h --because freeze", "").success();
    let ran = site.delete("--as shop -n shop", &[namespace]);
    assert!(ran.code == 3 && ran.stdout.contains("freeze") && phase() == "Active", "{ran:?}");
    let pause = site.postgres.sql("SELECT id FROM fieldwarden.pauses");
    site.server.run(&format!("resume {pause}"), "").success();
    site.delete("--as shop -n shop", &[namespace]).success();
    assert_eq!(phase(), "Terminating");
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_kind_that_is_not_served_just_now_is_not_gone() {
    let site = Site::start("");
    let (gears, anchor) = (definition("example.com", "Gear", "v1"), config_map("anchor", "a: b"));

    site.apply(
        "--as web --prune",
        &[&anchor, &gears, "{apiVersion: example.com/v1, kind: Gear, metadata: {name: g}, size: 1}"],
    )
    .success();
    let serve = async |is_served: bool| {
        site.cluster.ask(&format!(r#"patch crd/gears.example.com --type=json -p [{{"op":"replace","path":"/spec/versions/0/served","value":{is_served}}}]"#));
        eventually(is_served, async || site.cluster.ask("get --raw /apis").contains("example.com")).await;
    };
    serve(false).await;
    site.apply("--as web --prune", &[&anchor]).fails_with(1, "has the definition gears.example.com");
    serve(true).await;
    eventually(true, async || site.apply("--as web --prune", &[&anchor]).stdout.contains("Gear default/g: deleted"))
        .await;
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn an_operator_deletes_only_its_own() {
    let site = Site::start("");
    site.kubectl("create", &[&config_map("owner", ""), &config_map("shared", "theirs: a")]);
    let warden = Reconciler::new(
        fieldwarden::client::Client::builder(&site.server.url).build().unwrap(),
        site.cluster.client().await,
        "op",
    );
    let owner: serde_json::Value = serde_json::from_str(&site.cluster.get("configmap/owner")).unwrap();
    let child =
        |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"own": "b"}});
    let children = [child("shared"), child("made")];
    assert!(warden.finalize(&owner, "example.com/op", &children).await.unwrap().is_none());
    for child in &children {
        warden.apply(&owner, child).await.unwrap();
    }
    site.cluster.ask("delete configmap/owner --wait=false");
    warden.finalize(&owner, "example.com/op", &children).await.unwrap();
    assert_eq!(site.names("configmaps"), "shared");
    assert_eq!(site.field("configmap/shared", ".data"), r#"{"theirs":"a"}"#);
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn what_an_add_on_labelled_another_tool_has_back_or_a_held_object_needs_stays() {
    let site = Site::start("");
    let account = |more| format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: app {more} }} }}");
    let [anchor, applied, owner, released] =
        ["anchor", "applied", "owner", "released"].map(|name| config_map(name, "a: b"));
    site.helm("install", &[&account(""), &released]);
    site.apply("--as web", &[&anchor, &applied, &owner, &released, &account(", annotations: {role: admin}")]).success();

    // Neither of these changes anything. Kubernetes' times are in seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    site.kubectl("apply --server-side --field-manager argocd-controller", &[&applied]);
    site.helm("upgrade", &[&account(""), &released]);
    let reference = format!(
        "{{apiVersion: v1, kind: ConfigMap, name: owner, uid: {}}}",
        site.field("configmap/owner", ".metadata.uid")
    );
    site.kubectl("create", &[&config_map(&format!("held, ownerReferences: [{reference}]"), "")]);
    site.server.run("hold core.ConfigMap default/held --as alice --for 1h --because evidence", "").success();

    let ran = site.apply("--as web --prune", &[&anchor]);
    assert!(ran.code == 3 && ran.stdout.contains("It owns core.ConfigMap default/held"), "{ran:?}");
    assert_eq!(site.names("configmaps,serviceaccounts"), "anchor applied held owner released app");
    assert_eq!(site.field("serviceaccount/app", ".metadata.annotations.role"), "");
}
