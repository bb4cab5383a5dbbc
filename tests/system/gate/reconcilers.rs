//! Writers that try again by themselves, as Flux does: a dry run first, and a write only if that shows a change.

use super::Gated;
use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::support::*;

pub fn deployment(image: &str, team: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web, namespace: default, labels: {{team: {team}}}}}, spec: {{selector: {{matchLabels: {{app: web}}}},
          template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: web, image: '{image}'}}]}}}}}}}}"
    )
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_held_field_is_kept_from_flux_and_shows_as_wanted_until_the_hold_ends() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let live = || gated.cluster.ask("get deploy web -o jsonpath={.metadata.labels.team},{..image}");
    let blocked = || server.run("list --blocked", "").success().contains("default/web");
    gated.cluster.flux("shop", &deployment("web:1", "a")).success();
    server
        .run("hold apps.Deployment default/web --as alice --path spec.template --for 1h --because outage", "")
        .success();
    gated.by("alice", "set image deploy/web web=web:0").success();

    gated.cluster.flux("shop", &deployment("web:1", "a")).success();
    let blame = server.run("blame apps.Deployment default/web", "").success();
    assert!(blame.contains(r#"kustomize-controller wants "web:1", and has been kept from it since"#), "{blame}");
    assert!(blocked());
    gated.cluster.flux("shop", &deployment("web:1", "b")).success();
    assert_eq!(live(), "b,web:0");

    // It stops wanting that, and then wants another.
    gated.cluster.flux("shop", &deployment("web:0", "b")).success();
    assert!(!blocked());
    gated.cluster.flux("shop", &deployment("web:2", "b")).success();
    assert!(blocked());
    server.run("lift apps.Deployment default/web --as alice", "").success();
    assert!(!blocked());
    gated.cluster.flux("shop", &deployment("web:2", "b")).success();
    assert_eq!(live(), "b,web:2");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn an_empty_list_from_flux_does_not_wipe_an_aggregated_role() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start("clusterrole-aggregation-controller"), &server, "--gate enforce").await;
    let kind = "rbac.authorization.k8s.io.ClusterRole";
    let cure = format!(
        "{{kind: {kind}, extends: builtin/{kind}, rules: [{{path: rules, mode: onChange, restrain: kustomize-controller}}]}}"
    );
    server.run("policy apply -", &cure).success();
    let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: all}, rules: [],
        aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: 'yes'}}]}}";
    gated.cluster.flux("shop", role).success();
    gated.cluster.ask("create clusterrole part --verb=get --resource=pods");
    gated.cluster.ask("label clusterrole part part=yes");
    eventually("pods", async || gated.cluster.ask("get clusterrole all -o jsonpath={.rules[0].resources[0]}")).await;
    for _ in 0..2 {
        assert!(gated.cluster.flux("shop", role).success().contains("unchanged"));
        assert_eq!(gated.cluster.ask("get clusterrole all -o jsonpath={.rules[0].resources[0]}"), "pods");
    }
}

/// Flux's server-side apply, and a client-side one as Argo CD's.
fn apply_as(cluster: &Cluster, who: &str, git: &str) {
    match who {
        "flux" => cluster.flux("shop", git).success(),
        _ => cluster.kubectl(&["--as", who, "--as-group=system:masters", "apply", "-f-"], git),
    };
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn after_a_hold_live_is_what_git_says_under_either_kind_of_apply() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce --gate-reconcilers argo").await;
    let cluster = &gated.cluster;
    let git = |name: &str, team: &str, container: &str| {
        deployment("web:1", team)
            .replacen("name: web", &format!("name: {name}"), 1)
            .replace("name: web, image", container)
    };
    let live = |name: &str| cluster.ask(&format!("get deploy {name} -o jsonpath={{..labels.team}},{{..containers}}"));
    let first = "name: web, env: [{name: A, value: a}, {name: B, value: b}], ports: [{name: http, containerPort: 80}, {containerPort: 90}], image";
    let renamed = first.replace("name: web", "name: app");
    let cases = [
        ("spec.template", vec![first.replace(", {containerPort: 90}", "").replace(", {name: B, value: b}", "")]),
        (
            "spec.template",
            vec![first.replace("80", "8080").replace("value: a", "valueFrom: {secretKeyRef: {name: s, key: k}}")],
        ),
        (
            r#"spec.template.spec.containers[name="web"].image"#,
            vec![renamed.clone(), renamed.replace(", {name: B, value: b}", "")],
        ),
    ];
    for who in ["flux", "argo"] {
        for (path, commits) in &cases {
            apply_as(cluster, who, &git("held", "first", first));
            let held = live("held").replacen("first", "later", 1);
            server
                .run(&format!("hold deploy/held -n default --as alice --path {path} --for 1h --because x"), "")
                .success();
            for commit in commits.iter().flat_map(|commit| [commit; 2]) {
                apply_as(cluster, who, &git("held", "later", commit));
                assert_eq!(live("held"), held, "{who}: {commit}");
            }
            server.run("lift deploy/held -n default --as alice", "").success();
            let both = ["held", "fresh"].map(|name| git(name, "later", commits.last().unwrap()));
            apply_as(cluster, who, &format!("---\n{}", both.join("\n---\n")));
            assert_eq!(live("held"), live("fresh"), "{who}");
            cluster.ask("delete deploy held fresh");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_count_that_git_drops_stays_the_scalers_and_a_deliberate_one_of_one_is_written() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let rule = r#"{path: spec.replicas, mode: onChange, restrain: [argo, kustomize-controller]}"#;
    server
        .run("policy apply -", &format!("{{kind: apps.Deployment, for: {{name: default/web}}, rules: [{rule}]}}"))
        .success();
    for who in ["flux", "argo"] {
        let apply = |team: &str, count: &str| {
            let git = deployment("web:1", team).replace("spec: {selector", &format!("spec: {{{count}selector"));
            apply_as(&gated.cluster, who, &git);
            gated.cluster.ask("get deploy web -o jsonpath={.spec.replicas}")
        };
        apply("a", "replicas: 2, ");
        gated.by("scaler", "scale deploy web --replicas=6").success();
        let counts =
            [("b", "replicas: 2, "), ("c", ""), ("d", "replicas: 1, ")].map(|(team, count)| apply(team, count));
        assert_eq!(counts, ["6", "6", "1"], "{who}");
        gated.cluster.ask("delete deploy web");
    }
}
