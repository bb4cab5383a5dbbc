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

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_removal_that_a_hold_keeps_back_lands_after_it_under_either_kind_of_apply() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce --gate-reconcilers argo").await;
    let cluster = &gated.cluster;
    let as_flux = |git: &str| drop(cluster.flux("shop", git).success());
    let as_argo = |git: &str| drop(cluster.kubectl(&["--as=argo", "--as-group=system:masters", "apply", "-f-"], git));
    let live = || cluster.ask("get deploy web -o jsonpath={..labels.team},{..containers[*].name},{..env[*].name}");

    for apply in [&as_flux as &dyn Fn(&str), &as_argo] {
        for (path, fixed, landed) in [
            ("spec.template", deployment("web:2", "b"), "b,web,"),
            (
                r#"spec.template.spec.containers[name="web"].image"#,
                deployment("web:2", "b").replace("[{name: web", "[{name: app"),
                "b,app,",
            ),
        ] {
            apply(&deployment("web:1", "a").replace("image:", "env: [{name: BAD, value: x}], image:"));
            server
                .run(&format!("hold deploy/web -n default --as alice --path {path} --for 1h --because x"), "")
                .success();
            for _ in 0..2 {
                apply(&fixed);
                assert_eq!(live(), "b,web,BAD", "{path}");
            }
            server.run("lift deploy/web -n default --as alice", "").success();
            apply(&fixed);
            assert_eq!(live(), landed, "{path}");
            cluster.ask("delete deploy web");
        }
    }
}
