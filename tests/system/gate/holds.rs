//! The ways past a hold, and what `hold` says.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Gated, events};
use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::support::*;

impl Gated {
    /// Registers a webhook that moves each image to a mirror, and gives a Deployment with the label `mesh` a sidecar.
    async fn add_rewriter(&self, name: &str) {
        let rewrite = async |body: axum::body::Bytes| {
            let request = serde_json::from_slice::<Value>(&body).unwrap()["request"].take();
            let (object, containers) = (&request["object"], "/spec/template/spec/containers");
            let image = object.pointer(containers).unwrap()[0]["image"].as_str().unwrap().trim_start_matches("mirror/");
            let mut patch =
                vec![json!({"op": "add", "path": format!("{containers}/0/image"), "value": format!("mirror/{image}")})];
            if object["metadata"]["labels"]["mesh"].is_string() && object.pointer(containers).unwrap()[1].is_null() {
                patch.push(json!({"op": "add", "path": format!("{containers}/-"), "value": {"name": "proxy", "image": "proxy:1"}}));
            }
            let patch = BASE64_STANDARD.encode(Value::from(patch).to_string());
            let response = json!({"uid": request["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch});
            let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
            ([("content-type", "application/json")], review.to_string())
        };

        let address = self.keys.serve(axum::Router::new().route("/", axum::routing::post(rewrite))).await;

        let webhook = json!({
            "name": "rewriter.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": format!("https://{address}/"), "caBundle": BASE64_STANDARD.encode(self.keys.read("ca.crt"))},
            "rules": [{"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"], "operations": ["*"]}],
        });
        let configuration = json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": name}, "webhooks": [webhook],
        });
        self.cluster.kubectl(&["create", "-f", "-"], &configuration.to_string());
        eventually("mirror/web:1", async || {
            self.cluster.ask("create deploy probe --image=web:1 --dry-run=server -o jsonpath={..image}")
        })
        .await;
    }
}

async fn beside_a_rewriter(name: &str) -> (Ran, String) {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    gated.add_rewriter(name).await;
    let manifest = |image, team| super::reconcilers::deployment(image, team);
    let apply = |image, team| {
        let file = gated.cluster.file("web.yaml", &format!("---\n{}", manifest(image, team)));
        gated.by("bob", &format!("apply --server-side --force-conflicts -f {file}"))
    };
    let live = || gated.cluster.ask("get deploy web -o jsonpath={.metadata.labels.team},{..image}");
    apply("web:1", "a").success();
    server.run("hold deploy/web -n default --as alice --path spec.template --for 1h --because outage", "").success();

    apply("web:1", "b").success();
    gated.cluster.flux("shop", &manifest("web:2", "c")).success();
    apply("web:2", "d").fails_with(1, "alice holds");
    assert_eq!(live(), "c,mirror/web:1");
    (gated.by("bob", "label deploy web mesh=on"), live())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn what_an_earlier_webhook_adds_to_a_held_field_is_kept_out_and_refuses_nothing() {
    let (labelled, live) = beside_a_rewriter("rewriter").await;
    assert_eq!((labelled.code, live.as_str()), (0, "c,mirror/web:1"), "{labelled:?}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_later_webhook_does_not_defeat_a_hold() {
    let (labelled, live) = beside_a_rewriter("zzz-rewriter").await;
    assert_eq!(live, "c,mirror/web:1");
    labelled.fails_with(1, "alice holds");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn neither_version_zero_nor_a_namespace_nor_what_the_pods_need_gets_past_a_hold() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    for words in [
        "namespace shop",
        "namespace other",
        "deploy web --image=web:1 -n shop",
        "secret generic key -n shop",
        "secret generic unused -n shop",
    ] {
        gated.cluster.ask(&format!("create {words}"));
    }
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop},
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    gated.cluster.kubectl(&["create", "-f", "-"], &format!("---\n{claim}"));
    let volumes =
        r#"[{"name":"a","secret":{"secretName":"key"}},{"name":"b","persistentVolumeClaim":{"claimName":"data"}}]"#;
    gated
        .cluster
        .ask(&format!(r#"patch deploy web -n shop -p {{"spec":{{"template":{{"spec":{{"volumes":{volumes}}}}}}}}}"#));
    server.run("hold deploy/web -n shop --as alice --path spec.template --for 1h --because outage", "").success();

    let mut object: Value = serde_json::from_str(&gated.cluster.ask("get deploy web -n shop -o json")).unwrap();
    object["metadata"]["resourceVersion"] = "0".into();
    object["spec"]["template"]["spec"]["containers"][0]["image"] = "web:2".into();
    let replace = format!("replace -f {}", gated.cluster.file("web.json", &object.to_string()));
    for words in [
        &replace,
        "delete namespace shop",
        "delete secret key -n shop",
        "delete pvc data -n shop",
        "delete --raw /api/v1/namespaces/shop/secrets",
    ] {
        gated.by("bob", words).fails_with(1, "alice holds");
    }
    for (user, words) in [
        ("bob", "namespace other"),
        ("bob", "secret unused -n shop --ignore-not-found"),
        ("alice", "secret key -n shop"),
        ("alice", "namespace shop"),
    ] {
        let ran = gated.by(user, &format!("delete {words} --wait=false"));
        assert!(ran.code == 0 && ran.stderr.is_empty(), "{ran:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_pause_lets_a_leader_renew_its_lock_and_nothing_else() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    gated.cluster.ask("create configmap lock");
    server.run("pause -n default --because sale", "").success();
    for time in 1..3 {
        gated
            .by(
                "operator",
                &format!("annotate configmap lock --overwrite control-plane.alpha.kubernetes.io/leader=at-{time}"),
            )
            .success();
    }
    for words in [
        "label configmap lock a=b",
        "create ingress web --rule=/=web:80",
        "create role reader --verb=get --resource=pods",
    ] {
        gated.by("operator", words).fails_with(1, "paused");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_hold_says_when_it_binds_nobody_and_a_correct_one_has_no_warning() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    cluster.define(include_str!("../../../examples/operator/crd.yaml"));
    cluster.ask("create deploy web --image=web:1");
    let hold = |cluster: &Cluster, words: &str| {
        let mut fieldwarden = command();
        fieldwarden.env("KUBECONFIG", cluster.path("kubeconfig")).arg("hold").args(words.split(' '));
        let ran = run(fieldwarden.args(["--for", "1h", "--because", "test", "--dry-run", "--server", &server.url]), "");
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.stderr
    };
    let warns = |cluster: &Cluster, words: &str, expected: &str| {
        let warnings = hold(cluster, words);
        assert!(warnings.contains(expected), "{words}: {warnings}");
    };
    warns(&cluster, "deploy/web -n default --as admin", "no agent is running");
    let agent = cluster.agent(&server.url, "").await;
    warns(&cluster, "deploy/web -n default", "no gate is running");
    drop(agent);

    let gated = Gated::start(cluster, &server, "--gate enforce").await;
    let cluster = &gated.cluster;
    for words in [
        "deploy/web -n default",
        "deployment web -n default --path spec.template",
        "apps.Deployment default/web --path spec.paused",
    ] {
        assert_eq!(hold(cluster, words), "");
    }
    warns(cluster, "deploy/dns -n kube-system", "does not see the namespace kube-system");
    warns(cluster, "app/web -n default", "does not see example.com.App");
    warns(cluster, "apps.Deployment web", "lacks its namespace");
    warns(cluster, "deploy/wbe -n default", "the cluster has no apps.Deployment default/wbe");
    warns(cluster, "deploy/web -n default --path spec.tempalte", "did you mean template");
    warns(cluster, "deploy/web -n default --path spec.template.spec.containers.image", "is a list");
    warns(cluster, "deploy/web -n default --path metadata.finalizers", "stops no write to metadata.finalizers");
    for (words, expected) in [
        ("-n defualt", "the cluster has no core.Namespace defualt"),
        ("deploy/web -n default --path spec.tempalte", "did you mean template"),
        ("-n default --manager flux", "the history has no write by flux"),
        ("-n default --except Admin", "knows Admin as admin"),
    ] {
        let mut pause = command();
        pause.env("KUBECONFIG", cluster.path("kubeconfig")).arg("pause").args(words.split(' '));
        let ran = run(pause.args(["--because", "test", "--dry-run", "--server", &server.url]), "");
        assert!(ran.stderr.contains(expected) && ran.stdout.contains("`kubectl scale` go on"), "{words}: {ran:?}");
    }
    gated.by("alice@example.com", "label deploy web a=b").success();
    eventually(true, async || {
        hold(cluster, "deploy/web -n default --as alice").contains("knows alice as alice@example.com")
    })
    .await;
    assert!(server.run("agents", "").success().contains("enforce, 13 kinds, not in kube-system, warden"));

    let remove = |rule: u8| {
        format!(
            r#"patch mutatingwebhookconfiguration zz-warden-fieldwarden-gate.warden --type=json -p [{{"op":"remove","path":"/webhooks/0/rules/{rule}"}}]"#
        )
    };
    cluster.ask(&remove(15));
    eventually(true, async || hold(cluster, "deploy/web -n default").contains("does not see deletions of core.Secret"))
        .await;
    cluster.ask("delete mutatingwebhookconfigurations,validatingwebhookconfigurations --all");
    eventually(true, async || {
        hold(cluster, "deploy/web -n default").contains("no webhook of the cluster leads to the gate")
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_kind_without_a_policy_is_recorded_and_held_under_the_defaults() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    server.run("policy delete core.ConfigMap", "").success();
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    gated.cluster.ask("create configmap app --from-literal=password=hunter2");
    eventually(["admin -"], async || events(&server, "core.ConfigMap default/app", "OUTSIDE_CHANGE")).await;
    server.run("hold cm/app -n default --as alice --for 1h --because outage", "").success();
    gated.by("bob", "label configmap app a=b").fails_with(1, "alice holds");
    assert!(!postgres.dump().contains("hunter2"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_helm_upgrade_that_removes_the_autoscaler_says_how_to_get_its_count() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start("horizontal-pod-autoscaler-controller"), &server, "--gate enforce").await;
    let (cluster, count) = (&gated.cluster, || gated.cluster.ask("get deploy web -o jsonpath={.spec.replicas}"));
    let mut told = cluster.helm("install", "").stderr;
    eventually("5", async || count()).await;
    let upgrade = cluster.helm("upgrade", "--force-conflicts --set autoscaled=false").stderr;
    let command = upgrade.split("Then run: kubectl ").nth(1).unwrap().split(['"', '\n']).next().unwrap();
    cluster.ask(command);
    assert_eq!(count(), "2");
    told += &run(cluster.tool("helm").args(["rollback", "web", "1", "--force-conflicts"]), "").stderr;
    assert!(!(told + &upgrade).contains("unchecked") && gated.reviews("unchecked") == 0);
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_definition_stays_while_one_of_its_objects_is_held_or_paused() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    cluster.ask(&format!("create -f {}", repository("tests/fixtures/widget.crd.yaml").display()));
    cluster.ask("wait crd/widgets.example.com --for=condition=Established");
    let widget = "---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: one, namespace: default}}";
    cluster.kubectl(&["create", "-f", "-"], widget);
    let gated = Gated::start(cluster, &server, "--gate enforce").await;
    let delete = |user| gated.by(user, "delete crd/widgets.example.com --dry-run=server");

    server.run("hold example.com.Widget default/one --as alice --for 1h --because outage", "").success();
    delete("bob").fails_with(1, "would delete all its objects. alice holds example.com.Widget default/one");
    delete("alice").success();
    server.run("lift example.com.Widget default/one --as alice", "").success();

    server.run("pause -n kube-public --because elsewhere", "").success();
    assert_eq!(delete("bob").stderr, "");
    server.run("pause -n default --except alice --because sale", "").success();
    delete("bob").fails_with(1, "Writes to example.com.Widget default/one are paused");
    delete("alice").success();
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn the_last_owner_of_a_held_object_stays_and_so_does_what_kubernetes_would_clean_up() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let cluster = &gated.cluster;
    let own = |object: &str, owners: &[&str]| {
        let reference = |name: &&str| {
            let uid = cluster.ask(&format!("get cm/{name} -o jsonpath={{.metadata.uid}}"));
            serde_json::json!({"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid})
        };
        let patch =
            serde_json::json!({"metadata": {"ownerReferences": Value::from_iter(owners.iter().map(reference))}});
        cluster.ask(&format!("patch {object} --type=merge -p {patch}"));
    };
    for words in
        ["cm top", "cm middle", "cm left", "cm right", "cm shared", "deploy web --image=web:1", "job once --image=a:1"]
    {
        cluster.ask(&format!("create {words}"));
    }
    own("cm/middle", &["top"]);
    own("deploy/web", &["middle"]);
    own("cm/shared", &["left", "right"]);
    for object in ["deploy/web", "cm/shared", "job/once"] {
        server.run(&format!("hold {object} -n default --as alice --for 1h --because outage"), "").success();
    }

    let delete = |user, words: &str| gated.by(user, &format!("delete {words} --dry-run=server"));
    for words in ["cm/middle", "cm/top", "cm/top --cascade=foreground"] {
        delete("bob", words).fails_with(1, "would delete what it owns. alice holds apps.Deployment default/web");
    }
    for (user, words) in [("bob", "cm/top --cascade=orphan"), ("bob", "cm/left"), ("alice", "cm/top")] {
        let ran = delete(user, words);
        assert!(ran.code == 0 && ran.stderr.is_empty(), "{ran:?}");
    }
    delete("system:serviceaccount:kube-system:ttl-after-finished-controller", "job/once").fails_with(1, "alice holds");
    for words in ["delete cm/shared", "label cm/shared a=b", "delete cm/shared"] {
        gated.by("bob", words).fails_with(1, "alice holds");
    }
    assert_eq!(events(&server, "core.ConfigMap default/shared", "STOPPED").len(), 2);

    gated.by("bob", "label cm/left a=b --field-manager=argocd").success();
    gated.by("bob", "delete cm/left").success();
    let latest = || server.run("history cm/left -n default --type OUTSIDE_CHANGE --limit 1", "").success();
    eventually(true, async || latest().contains("deleted")).await;
    assert!(latest().contains("(bob)") && !latest().contains("argocd"), "{}", latest());
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn the_claims_of_a_held_stateful_set_stay() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let storage = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    let set = format!(
        "---\n{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: db}}, spec: {{selector: {{matchLabels: {{a: b}}}},
        volumeClaimTemplates: [{{metadata: {{name: data}}, {storage}}}], template: {{metadata: {{labels: {{a: b}}}},
        spec: {{containers: [{{name: db, image: 'db:1', volumeMounts: [{{name: data, mountPath: /data}}]}}]}}}}}}}}"
    );
    let claim =
        |name| format!("\n---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {name}}}, {storage}}}");
    gated.cluster.kubectl(&["create", "-f", "-"], &(set + &claim("data-db-0") + &claim("data-db-copy-0")));
    for paths in ["--path spec.replicas ", "--path spec.template ", ""] {
        server.run(&format!("hold sts/db -n default --as alice {paths}--for 1h --because outage"), "").success();
        let delete = |name| gated.by("bob", &format!("delete pvc/{name} --dry-run=server"));
        delete("data-db-0").fails_with(1, "default/db needs data-db-0. alice holds it until");
        assert_eq!(delete("data-db-copy-0").stderr, "");
        server.run("lift sts/db -n default --as alice", "").success();
    }
}
