//! Each cure that `fights` prints ends its fight, unless the output says that it would not.

use serde_json::Value;

use super::Gated;
use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::support::*;

fn deployment(name: &str, count: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: default}}, spec: {{{count} selector: {{matchLabels: {{app: web}}}},
          template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: web, image: 'web:1'}}]}}}}}}}}"
    )
}

/// Waits for a fight over `path`, and gives its writers.
async fn writers(server: &Server, resource: &str, path: &str) -> Vec<String> {
    eventually(true, async || !fight(server, resource, path).is_null()).await;
    let sides = fight(server, resource, path)["sides"].as_array().unwrap().clone();
    sides.iter().map(|side| side["writer"].as_str().unwrap_or_default().to_owned()).collect()
}

fn fight(server: &Server, resource: &str, path: &str) -> Value {
    let found = server.run(&format!("fights {resource} -o json"), "").json()["resources"][0]["fights"].clone();
    let mut fights = found.as_array().into_iter().flatten();
    fights.find(|fight| fight["path"].as_str().unwrap_or_default() == path).cloned().unwrap_or_default()
}

fn remedy(server: &Server, resource: &str, winner: &str) -> Value {
    let found = server.run(&format!("fights {resource} -o json"), "").json()["resources"][0]["remedies"].clone();
    found
        .as_array()
        .unwrap()
        .iter()
        .find(|remedy| remedy["winner"].as_str().unwrap_or_default() == winner)
        .unwrap()
        .clone()
}

fn cure(server: &Server, resource: &str, winner: &str) {
    assert_eq!(remedy(server, resource, winner)["binding"], true, "{}", server.run("fights", "").stdout);
    server.run("policy apply -", &server.run(&format!("fights {resource} --winner {winner}"), "").success()).success();
}

fn has_no_cure(server: &Server, resource: &str, winner: &str, why: &str) {
    server.run(&format!("fights {resource} --winner {winner}"), "").fails_with(1, why);
    assert_ne!(remedy(server, resource, winner)["binding"], true);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn flux_against_the_real_autoscaler_ends_by_its_ignore_rule_its_manifest_or_the_gate() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start("horizontal-pod-autoscaler-controller"));
    let server = postgres.serve(&[]);
    let agent = cluster.agent(&server.url, "").await;
    let (web, manifest) = ("apps.Deployment default/web", deployment("web", "replicas: 2,"));
    let count = |cluster: &Cluster| cluster.ask("get deploy web -o jsonpath={.spec.replicas}");
    // With no metrics, an autoscaler still scales to its minimum, and a new one does so at once.
    let scale_to = async |cluster: &Cluster, size: u8| {
        cluster.ask("delete hpa web --ignore-not-found");
        cluster.ask(&format!("autoscale deployment/web --min={size} --max={size}"));
        eventually(size.to_string(), async || count(cluster)).await;
    };
    cluster.flux("shop", &manifest).success();
    for size in [5, 7, 4] {
        scale_to(&cluster, size).await;
        assert!(cluster.flux("shop", &manifest).success().contains("configured"));
    }
    assert_eq!(writers(&server, web, "spec.replicas").await, ["kube-controller-manager", "kustomize-controller"]);
    assert!(server.log().contains("a fight has started: kustomize-controller keeps setting spec.replicas back"));
    assert_eq!(super::events(&server, web, "FIGHT"), ["- spec.replicas"]);
    assert!(server.run("fights --scope=", "").success().contains("going on"));
    assert!(server.run("fights apps.Deployment web", "").stderr.contains("nothing named web has been seen"));

    has_no_cure(&server, web, "kustomize-controller", "no rule restrains that");
    has_no_cure(&server, web, "kube-controller-manager", "The rule autoscaled says so already");
    has_no_cure(&server, web, "kube-controller-manager", "no gate is running");
    let fixes = remedy(&server, web, "kube-controller-manager")["sourceFixes"].clone();
    assert!(
        fixes[0]
            .as_str()
            .unwrap()
            .starts_with("Take spec.replicas out of the manifests of the Kustomization flux-system/shop")
    );
    let (_, ignoring) = fixes[1].as_str().unwrap().split_once('\n').unwrap();
    scale_to(&cluster, 6).await;
    assert!(cluster.flux_with("shop", ignoring, &manifest).success().contains("unchanged"));
    cluster.flux("shop", &deployment("web", "")).success();
    assert_eq!(count(&cluster), "6");

    drop(agent);
    let gated = Gated::start(cluster, &server, "--gate enforce").await;
    assert_eq!(remedy(&server, web, "kube-controller-manager")["binding"], true);
    assert_eq!(fight(&server, web, "spec.replicas")["state"], "FIGHT_STATE_GOING_ON");
    gated.cluster.flux("shop", &manifest).success();
    assert_eq!(count(&gated.cluster), "6");
    assert_eq!(fight(&server, web, "spec.replicas")["state"], "FIGHT_STATE_HELD_OFF");
    assert_eq!(super::events(&server, web, "FIGHT_ENDED"), ["- spec.replicas"]);
    assert!(!server.run("list apps.Deployment --fighting", "").success().contains("web"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_label_or_finalizer_that_one_adds_and_another_strips_goes_to_the_winner() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let label = ("metadata.labels.vpn", [r#"{"labels":{"vpn":"on"}}"#, r#"{"labels":null}"#]);
    let finalizer = (r#"metadata.finalizers[="a.io/b"]"#, [r#"{"finalizers":["a.io/b"]}"#, r#"{"finalizers":null}"#]);
    for (number, ((path, [added, stripped]), winner)) in
        [(label, "adder"), (label, "stripper"), (finalizer, "adder"), (finalizer, "stripper")].into_iter().enumerate()
    {
        let (name, resource) = (format!("map{number}"), format!("core.ConfigMap default/map{number}"));
        let write = |who: &str| {
            let metadata = if who == "adder" { added } else { stripped };
            let patch =
                format!(r#"patch configmap {name} --field-manager={who} --type=merge -p {{"metadata":{metadata}}}"#);
            gated.by(who, &patch).success();
            gated.cluster.ask(&format!("get configmap {name} -o jsonpath={{.metadata.labels}}{{.metadata.finalizers}}"))
        };
        gated.cluster.ask(&format!("create configmap {name}"));
        ["adder", "stripper"].repeat(4).into_iter().for_each(|who| drop(write(who)));
        assert_eq!(writers(&server, &resource, path).await, ["adder", "stripper"]);
        if (path, winner) == (finalizer.0, "stripper") {
            has_no_cure(&server, &resource, winner, "lets every new list item pass");
            continue;
        }
        cure(&server, &resource, winner);
        let (won, loser) = (write(winner), if winner == "adder" { "stripper" } else { "adder" });
        assert_eq!([write(loser), write(loser)], [won.clone(), won], "{path} for {winner}");
        eventually("FIGHT_STATE_HELD_OFF", async || fight(&server, &resource, path)["state"].clone()).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn what_no_rule_can_bind_is_found_and_gets_no_exception() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let cluster = &gated.cluster;
    let hook =
        "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook},
        webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None,
          clientConfig: {url: 'https://127.0.0.1:1/', caBundle: Cg==}}]}";
    let inject = r#"patch validatingwebhookconfiguration hook --field-manager=cainjector -p {"webhooks":[{"name":"a.example.com","clientConfig":{"caBundle":"Y2E="}}]}"#;
    for _ in 0..4 {
        cluster.flux("shop", &deployment("twice", "replicas: 2,")).success();
        cluster.flux("base", &deployment("twice", "replicas: 3,")).success();
        cluster.flux("idle", &deployment("idle", "replicas: 2,")).success();
        gated.by("downscaler", "scale deploy idle --replicas=0").success();
        cluster.flux("hooks", hook).success();
        cluster.ask(inject);
        gated.by("operator", "create configmap gone --field-manager=operator").success();
        gated.by("janitor", "delete configmap gone").success();
    }

    let (twice, [base, shop]) = (
        "apps.Deployment default/twice",
        ["base", "shop"].map(|name| format!("kustomize-controller/flux-system/{name}")),
    );
    assert_eq!(writers(&server, twice, "spec.replicas").await, [&*base, &shop]);
    has_no_cure(&server, twice, &shop, "knows both writers as kustomize-controller");
    assert!(
        remedy(&server, twice, &shop)["sourceFixes"][0]
            .as_str()
            .unwrap()
            .contains("out of the manifests of the Kustomization flux-system/base")
    );

    let (hook, bundle) = (
        "admissionregistration.k8s.io.ValidatingWebhookConfiguration hook",
        r#"webhooks[name="a.example.com"].clientConfig.caBundle"#,
    );
    assert_eq!(writers(&server, hook, bundle).await, ["cainjector", "kustomize-controller"]);
    has_no_cure(&server, hook, "cainjector", "Kubernetes shows no webhook");

    let gone = "core.ConfigMap default/gone";
    assert_eq!(writers(&server, gone, "").await, ["janitor", "operator"]);
    has_no_cure(&server, gone, "operator", "no rule stops a creation or a deletion");

    let idle = "apps.Deployment default/idle";
    assert_eq!(writers(&server, idle, "spec.replicas").await, ["downscaler", "kustomize-controller"]);
    has_no_cure(&server, idle, "kustomize-controller", "writes through `scale`");
    let told = server.run(&format!("fights {idle} --winner downscaler"), "");
    assert!(
        told.stderr.contains("kept out too, even a rollback") && told.stdout.contains("others: initial"),
        "{told:?}"
    );
    cure(&server, idle, "downscaler");
    assert!(cluster.flux("idle", &deployment("idle", "replicas: 2,")).success().contains("unchanged"));
    assert_eq!(cluster.ask("get deploy idle -o jsonpath={.spec.replicas}"), "0");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn helm_upgrades_with_hooks_rollbacks_and_jobs_make_no_fight() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start("deployment-controller"));
    let server = postgres.serve(&[]);
    let _agent = cluster.agent(&server.url, "").await;
    std::fs::create_dir_all(cluster.path("chart/templates")).unwrap();
    cluster.file("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    let hook = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: migrate\n  annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}\n";
    cluster.file("chart/templates/hook.yaml", hook);
    let web = deployment("web", "replicas: 2,").replace("'web:1'", "'web:{{ .Values.tag }}'");
    cluster.file("chart/templates/web.yaml", &format!("# A comment, so that this is not read as JSON.\n{web}"));
    cluster.ask("create cronjob report --image=report --schedule=@daily");
    let helm =
        |words: &str| run(cluster.tool("helm").current_dir(cluster.path("")).args(words.split(' ')), "").success();
    for round in 0..5 {
        helm(&format!("upgrade --install web ./chart --set tag={}", round % 2));
        cluster.ask("rollout restart deploy/web --field-manager=restarter");
        cluster.ask("create job report-now --from=cronjob/report");
        cluster.ask("delete job report-now");
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
    helm("rollback web");
    cluster.ask("create configmap last");
    eventually(1, async || super::events(&server, "core.ConfigMap default/last", "OUTSIDE_CHANGE").len()).await;
    assert!(super::events(&server, "core.ConfigMap default/migrate", "OUTSIDE_CHANGE").len() >= 9);
    assert_eq!(server.run("fights --since 1h", "").success(), "no fights\n");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn no_cure_loses_kubectls_value_breaks_a_manifest_or_restrains_the_winner() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    let _agent = cluster.agent(&server.url, "--namespaces default").await;
    let git = |colour: &str| {
        let map = format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: look, namespace: default}}, data: {{colour: {colour}}}}}"
        );
        [map, deployment("web", "")].join("\n---\n")
    };
    cluster.ask("create deploy own --image=web:1");
    for _ in 0..5 {
        cluster.flux("shop", &git("red")).success();
        cluster.ask(r#"patch configmap look -p {"data":{"colour":"blue"}}"#);
        cluster.ask("set image deploy/web web=web:2 --field-manager=updater");
        cluster.ask("rollout pause deploy/own");
        cluster.ask("rollout resume deploy/own");
    }
    let first_fix = |resource: &str, winner: &str| remedy(&server, resource, winner)["sourceFixes"][0].to_string();
    writers(&server, "cm default/look", "data.colour").await;
    assert!(first_fix("cm default/look", "kubectl-patch").contains("Give data.colour kubectl's value"));
    assert!(cluster.flux("shop", &git("blue")).success().contains("Deployment/default/web configured"));
    assert_eq!(cluster.ask("get configmap look -o jsonpath={.data.colour}"), "blue");
    writers(&server, "deploy default/web", r#"spec.template.spec.containers[name="web"].image"#).await;
    assert!(first_fix("deploy default/web", "updater").contains("cannot be without an image"));
    writers(&server, "deploy default/own", "spec.paused").await;
    server.run("fights deploy default/own --winner (unknown)", "").fails_with(1, "may be kubectl-rollout's own");

    assert!(server.run("fights -n shop", "").stderr.contains("watches only in default"));
    assert_eq!(server.run("fights deploy -n default", "").stderr, "");
}
