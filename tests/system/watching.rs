//! The agent, beside a real API server.

use serde_json::json;

use crate::cluster::{Cluster, logs};
use crate::postgres::{Postgres, free_port};
use crate::support::*;

/// The outside changes in a resource's history, the oldest first.
pub fn changes(server: &Server, resource: &str) -> Vec<String> {
    let ran = server.run(&format!("history {resource} --type OUTSIDE_CHANGE --limit 0 -o json"), "");
    let history: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
    let mut lines = Vec::new();
    for event in history["events"].as_array().into_iter().flatten().rev() {
        for change in event["changes"].as_array().unwrap() {
            let [writer, path, after] = [&event["manager"], &change["path"], &change["afterJson"]];
            lines.push([writer, path, after].map(|text| text.as_str().unwrap_or("-")).join(" ").replace('"', ""));
        }
    }
    lines
}

fn set(cluster: &Cluster, object: &str, writer: &str, patch: serde_json::Value) {
    cluster.ask(&format!("patch {object} --field-manager={writer} --type=merge -p {patch}"));
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn each_change_is_recorded_once_through_restarts_of_everything() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let listen = format!("127.0.0.1:{}", free_port());
    let serve = || postgres.serve(&["--listen", &listen]);
    let server = serve();
    for name in ["busy", "quiet", "doomed"] {
        cluster.ask(&format!("create configmap {name} --from-literal=n=0"));
    }
    server.run("policy apply -", SHOWN_DATA).success();
    let start = async |server: &Server| cluster.agent(&server.url, "--kinds configmaps --namespaces default").await;
    let write = |writer: &str, value: &str| set(&cluster, "cm/busy", writer, json!({"data": {"n": value}}));
    let mut expected = Vec::new();
    let mut shows = async |server: &Server, lines: &[&'static str]| {
        expected.extend_from_slice(lines);
        eventually(expected.clone(), async || changes(server, "core.ConfigMap default/busy")).await;
    };

    let (first, second) = (start(&server).await, start(&server).await);
    write("anna", "1");
    shows(&server, &["anna data.n 1"]).await;
    drop((first, second));

    let agent = start(&server).await;
    drop(server);
    write("ben", "2");
    write("anna", "3");
    logs(&agent, "keeping writes until the broker takes them").await;
    let server = serve();
    shows(&server, &["ben data.n 2", "anna data.n 3"]).await;

    let api_server = cluster.restart(None).await;
    write("ben", "4");
    shows(&server, &["ben data.n 4"]).await;

    // A new API server knows no version from before it started, so the agent's watch has expired.
    signal(agent.child.id(), "STOP");
    let api_server = cluster.restart(Some(api_server)).await;
    write("anna", "5");
    write("ben", "6");
    cluster.ask("delete cm/doomed");
    let _api_server = cluster.restart(Some(api_server)).await;
    signal(agent.child.id(), "CONT");
    shows(&server, &["ben data.n 6"]).await;
    eventually(["- - -"], async || changes(&server, "core.ConfigMap default/doomed")).await;
    assert_eq!(postgres.sql("SELECT name FROM fieldwarden.resources ORDER BY 1"), "default/busy\ndefault/doomed");
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn the_next_agent_records_what_became_of_known_values_while_none_ran() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    let start = async || cluster.agent(&server.url, "--kinds deployments --namespaces default").await;
    let history = |name: &str| changes(&server, &format!("apps.Deployment default/{name}"));
    let create = |name: &str| cluster.ask(&format!("create deployment {name} --image=web:1 --field-manager=maker"));
    let names = ["changed", "same", "remade", "gone", "back", "busy"];
    names.into_iter().chain(["unknown"]).for_each(|name| _ = create(name));

    let agent = start().await;
    let container = json!({"name": "web", "image": "web:2", "env": [{"name": "A", "value": "hunter2"}]});
    let template = json!({"spec": {"containers": [container, {"name": "side", "image": "side:1"}]}});
    let first = json!({"metadata": {"labels": {"a": "1"}}, "spec": {"replicas": 2, "template": template}});
    for name in names {
        set(&cluster, &format!("deploy/{name}"), "anna", first.clone());
        cluster.ask(&format!("set image deploy/{name} side=side:2 --field-manager=anna"));
        eventually(true, async || history(name).last().is_some_and(|line| line.ends_with("image side:2"))).await;
    }
    let known = history("same");
    cluster.ask("delete deploy/back");
    eventually(true, async || history("back").len() > known.len()).await;
    drop(agent);

    set(&cluster, "deploy/changed", "ben", json!({"metadata": {"labels": {"a": null}}, "spec": {"replicas": 5}}));
    set(&cluster, "deploy/same", "ben", json!({"spec": {"minReadySeconds": 5}}));
    set(&cluster, "deploy/unknown", "ben", json!({"spec": {"replicas": 5}}));
    cluster.ask("delete deploy/remade deploy/gone");
    create("remade");
    create("back");
    set(&cluster, "deploy/busy", "ben", json!({"spec": {"replicas": 5}}));
    let _agent = start().await;
    set(&cluster, "deploy/busy", "carl", json!({"spec": {"replicas": 6}}));
    eventually(["ben spec.replicas 5", "carl spec.replicas 6"], async || history("busy").split_off(known.len())).await;
    eventually(["- metadata.labels.a -", "ben spec.replicas 5"], async || history("changed").split_off(known.len()))
        .await;
    eventually(true, async || history("remade").contains(&"- metadata.labels.app remade".to_owned())).await;
    let listed = || server.run("list apps.Deployment", "").success();
    eventually(false, async || listed().contains("default/gone")).await;
    assert!(
        ["back", "busy", "changed", "same", "remade"].iter().all(|name| listed().contains(&format!("default/{name}")))
    );
    for name in ["gone", "remade", "back"] {
        let told = server.run(&format!("history apps.Deployment default/{name}"), "").success();
        assert_eq!(told.matches("deleted").count(), 1, "{told}");
    }
    assert_eq!((history("same"), history("unknown")), (known, Vec::new()));
    let blame = server.run("blame apps.Deployment default/changed", "").success();
    assert!(
        blame.lines().any(|line| line.starts_with("spec.replicas") && line.contains(" 5 ") && line.contains("ben")),
        "{blame}"
    );
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn the_next_agent_records_what_became_of_a_managers_objects_and_invents_nothing() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    let start = async || cluster.agent(&server.url, "--kinds deployments --namespaces default").await;
    let history = |name: &str| changes(&server, &format!("apps.Deployment default/{name}"));
    let create = |name: &str| format!("create deployment {name} --image=web:1");
    let manifest = |name: &str, flags: &str| cluster.ask(&format!("{} {flags}--dry-run=client -o yaml", create(name)));

    let agent = start().await;
    for name in ["applied", "same", "swapped", "twice", "watched"] {
        cluster.apply(&server, "--as ci", &manifest(name, "")).success();
    }
    set(&cluster, "deploy/watched", "anna", json!({"spec": {"replicas": 2}}));
    eventually(["anna spec.replicas 2"], async || history("watched")).await;
    drop(agent);

    cluster.ask("set image deploy/watched web=web:2 --field-manager=ben");
    cluster.ask("delete deploy/swapped deploy/twice");
    cluster.ask(&create("twice"));
    let _agent = start().await;
    cluster.ask(&create("swapped"));
    cluster.ask("delete deploy/twice");
    cluster.apply(&server, "--as ci", &manifest("applied", "--replicas=3 ")).success();

    let drift = "ben spec.template.spec.containers[name=web].image web:2";
    eventually(["anna spec.replicas 2", drift], async || history("watched")).await;
    assert!(server.run("blame apps.Deployment default/watched --path spec.template", "").success().contains("web:2"));
    assert_eq!([history("applied"), history("same")], [[""; 0]; 2]);
    assert!(server.run("history apps.Deployment default/swapped", "").success().contains("deleted"));
    let claimed = server.run("list apps.Deployment --manager ci", "").success();
    assert!(
        claimed.contains("default/same") && !claimed.contains("swapped") && !claimed.contains("twice"),
        "{claimed}"
    );
}

const SHOWN_DATA: &str = "{kind: core.ConfigMap, extends: builtin/core.ConfigMap, fields: {data: {hidden: false}}}";

pub const BELL: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bells.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Bell, plural: bells}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_definition_comes_and_goes_and_an_odd_object_costs_only_itself() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    let agent = cluster.agent(&server.url, "").await;
    let create = |name: &str, spec: serde_json::Value| {
        let bell = json!({"apiVersion": "example.com/v1", "kind": "Bell", "metadata": {"name": name}, "spec": spec});
        cluster.kubectl(&["create", "-f", "-"], &bell.to_string());
    };
    for name in ["first", "second"] {
        cluster.define(BELL);
        create("deep", (0..110).fold(json!(1), |inner, _| json!([inner])));
        create(name, json!({"rings": 0}));
        let (object, resource, mut rings) = (format!("bell/{name}"), format!("example.com.Bell {name}"), 0);
        eventually(true, async || {
            rings += 1;
            set(&cluster, &object, "anna", json!({"spec": {"rings": rings}, "status": {"heard": rings}}));
            changes(&server, &resource).iter().any(|line| line.starts_with("anna spec.rings"))
        })
        .await;
        cluster.ask("delete crd/bells.example.com");
        eventually(Some("- - -".to_owned()), async || changes(&server, &resource).pop()).await;
        assert!(changes(&server, &resource).iter().all(|line| !line.contains("status")));
    }
    assert!(agent.log().contains("skipping example.com.Bell deep"), "{}", agent.log());
    assert!(server.run("policy get example.com.Bell", "").success().contains("extends: schema/example.com.Bell"));
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_forbidden_kind_is_named_once_and_no_secret_shows() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&["--log-level", "trace"]);
    cluster.ask("create serviceaccount reader");
    cluster.ask("create clusterrole reader --verb=list,watch --resource=secrets");
    cluster.ask("create clusterrolebinding reader --clusterrole=reader --serviceaccount=default:reader");
    cluster.ask(&format!("config set-credentials reader --token={}", cluster.ask("create token reader").trim()));
    cluster.ask("config set-context reader --cluster=local --user=reader");
    let apply = |writer: &str, password: &str| {
        let manifest =
            format!("{{apiVersion: v1, kind: Secret, metadata: {{name: db}}, stringData: {{key: {password}}}}}");
        cluster.kubectl(&["apply", "-f", "-", "--field-manager", writer], &manifest);
    };
    apply("anna", "hunter2-a");
    let agent = cluster.agent(&server.url, "--context reader --kinds core.Secret,core.Service --log-level trace").await;

    for _ in 0..4 {
        apply("ben", "hunter2-b");
        apply("anna", "hunter2-a");
    }
    eventually(8, async || changes(&server, "core.Secret default/db").len()).await;
    assert_eq!(changes(&server, "core.Secret default/db")[0], "ben data.key (sensitive)");
    let shown = ["fights", "history -o json", "blame core.Secret default/db", "export"];
    let shown = shown.map(|words| server.run(words, "").success());
    assert!(shown[0].contains("data.key"), "{}", shown[0]);
    for text in shown.into_iter().chain([agent.log(), server.log(), postgres.dump()]) {
        assert!(!text.contains("hunter2") && !text.contains("aHVudGVyMi"), "{text}");
    }
    assert_eq!(agent.log().matches("skipping core.Service").count(), 1, "{}", agent.log());
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_hot_field_takes_few_rows_and_still_shows_its_fight() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    server.run("policy apply -", SHOWN_DATA).success();
    cluster.ask("create configmap hot --from-literal=n=0");
    let _agent = cluster.agent(&server.url, "--kinds core.ConfigMap").await;
    let maps = kube::Api::<k8s_openapi::api::core::v1::ConfigMap>::default_namespaced(cluster.client().await);
    for writer in ["anna", "ben"].repeat(300).into_iter().chain(["last"]) {
        let params = kube::api::PatchParams { field_manager: Some(writer.to_owned()), ..Default::default() };
        maps.patch("hot", &params, &kube::api::Patch::Merge(json!({"data": {"n": writer}}))).await.unwrap();
    }
    let recorded = || changes(&server, "core.ConfigMap default/hot");
    eventually(Some("last data.n last".to_owned()), async || recorded().pop()).await;
    assert!(recorded().len() < 115, "{}", recorded().len());
    assert!(server.run("fights", "").success().contains("ben"));
}
