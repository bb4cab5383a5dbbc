//! The same cases for the operator packages of both languages. Their operator has only the grants to propose and force,
//! and watches no child, so within the five minutes of a resync only the broker wakes it.

use std::process::Command;
use std::time::{Duration, Instant};

use fieldwarden::client::Client;
use fieldwarden::kubernetes::{Children, Reconciler};
use serde_json::{Value, json};
use tonic::Status;

use super::{go_program, scripted};
use crate::access::{EVERYTHING, holder_of, secret, tokens};
use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::relay::{Fault, Relay};
use crate::support::*;

struct World {
    cluster: Cluster,
    server: Server,
    _postgres: Postgres,
}

fn config_map(name: &str, data: Value) -> Value {
    json!({"object": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}})
}

fn deployment(name: &str, label: &str, image: &str) -> Value {
    let template =
        json!({"metadata": {"labels": {"app": label}}, "spec": {"containers": [{"name": "app", "image": image}]}});
    let spec = json!({"replicas": 2, "selector": {"matchLabels": {"app": label}}, "template": template});
    json!({"object": {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}})
}

fn service(name: &str, label: &str) -> Value {
    let spec = json!({"selector": {"app": label}, "ports": [{"port": 80, "targetPort": 0}]});
    json!({"object": {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}})
}

fn with(mut child: Value, option: &str, value: impl Into<Value>) -> Value {
    child[option] = value.into();
    child
}

impl World {
    fn start() -> Self {
        let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
        cluster.define(include_str!("../../../examples/operator/crd.yaml"));
        let grants = format!(
            "{}grants: [{{callers: 'token:admin', allow: {EVERYTHING}, managers: '*'}}, \
            {{callers: 'token:operator', allow: [propose, force], managers: app-operator}}]",
            tokens(&["admin", "operator"])
        );
        Self {
            server: postgres.serve(&["--access-file", &cluster.file("access.yaml", &grants)]),
            cluster,
            _postgres: postgres,
        }
    }

    fn run(&self, words: &str, stdin: &str) -> String {
        let mut command = command();
        command.env("FIELDWARDEN_TOKEN", secret("admin")).args(words.split(' ')).args(["--server", &self.server.url]);
        run(&mut command, stdin).success()
    }

    /// Each new script is a new generation.
    fn script(&self, app: &str, script: Value) {
        let metadata = json!({"name": app, "annotations": {"script": script.to_string()}});
        let app = json!({"apiVersion": "example.com/v1", "kind": "App", "metadata": metadata, "spec": {"image": script.to_string()}});
        self.cluster.kubectl(&["apply", "--server-side", "-f", "-"], &app.to_string());
    }

    async fn wants(&self, app: &str, children: &[Value], reason: &str) -> String {
        self.script(app, json!({"children": children}));
        self.says(app, reason).await
    }

    /// Waits for the reason of this generation, and gives its message.
    async fn says(&self, app: &str, reason: &str) -> String {
        let mut message = String::new();
        eventually((true, reason.to_owned(), String::new()), async || {
            let app: Value = serde_json::from_str(&self.cluster.get(&format!("apps/{app}"))).unwrap();
            let condition = &app["status"]["conditions"][0];
            let [actual, told] =
                ["reason", "message"].map(|key| condition[key].as_str().unwrap_or_default().to_owned());
            message.clone_from(&told);
            let why = if actual == reason { String::new() } else { told };
            (condition["observedGeneration"] == app["metadata"]["generation"], actual, why)
        })
        .await;
        message
    }

    fn read(&self, object: &str, template: &str) -> String {
        self.cluster.kubectl(&["get", object, "--ignore-not-found", "-o", &format!("jsonpath={template}")], "")
    }

    fn has(&self, object: &str) -> bool {
        !self.read(object, "{.metadata.name}").is_empty()
    }

    async fn delete(&self, app: &str) {
        self.cluster.ask(&format!("delete apps/{app} --wait=false"));
        eventually(false, async || self.has(&format!("apps/{app}"))).await;
    }

    fn events(&self, app: &str) -> Vec<String> {
        let words =
            format!("get events --field-selector involvedObject.name={app} --sort-by .metadata.resourceVersion");
        self.cluster
            .ask(&format!("{words} -o jsonpath={{.items[*].reason}}"))
            .split_whitespace()
            .map(str::to_owned)
            .collect()
    }

    async fn meets_every_case(&self) {
        self.a_changed_label_holds_back_neither_the_image_nor_the_traffic().await;
        self.a_shared_value_goes_with_the_last_owner().await;
        self.children_that_never_existed_keep_no_owner().await;
        self.an_owner_that_was_never_reconciled_takes_its_object_along().await;
        self.the_broker_wakes_a_blocked_owner().await;
        self.only_what_is_its_own_and_not_needed_is_pruned().await;
        self.nobody_elses_data_is_lost().await;
        self.a_held_workload_keeps_what_its_pods_need().await;
        self.an_orphan_is_not_pruned_by_a_namesake().await;
        self.options_are_passed_on().await;
        self.an_invalid_child_is_named_without_its_values().await;
        self.an_outage_costs_one_timeout().await;
    }

    async fn a_changed_label_holds_back_neither_the_image_nor_the_traffic(&self) {
        let message =
            self.wants("label", &[service("label", "web"), deployment("label", "web", "web:1")], "InSync").await;
        assert_eq!(message, "all children are in sync");
        let message =
            self.wants("label", &[service("label", "shop"), deployment("label", "shop", "web:2")], "Blocked").await;
        assert!(
            message.contains("apps.Deployment default/label") && message.contains("NEEDS_REPLACEMENT"),
            "{message}"
        );
        assert_eq!(self.read("deployment/label", "{.spec.template.metadata.labels.app} {..image}"), "web web:2");
        assert_eq!(self.read("service/label", "{.spec.selector.app}"), "web");
        self.wants("label", &[deployment("label", "shop", "web:2")], "Blocked").await;
        assert!(!self.has("service/label"));
        self.wants("label", &[service("label", "shop"), deployment("label", "shop", "web:2")], "Blocked").await;
        assert!(!self.has("service/label"), "it would select no pods");
    }

    async fn a_shared_value_goes_with_the_last_owner(&self) {
        self.cluster.ask("create configmap shared --from-literal other=1");
        self.wants("first", &[config_map("shared", json!({"x": "a", "y": "a"}))], "InSync").await;
        // It is paused, and so does not write its own values when the first has gone.
        self.wants("second", &[config_map("shared", json!({"x": "b", "y": "b"}))], "Blocked").await;
        self.run("pause --manager app-operator/default/second --because test", "");
        self.delete("first").await;
        self.wants("second", &[config_map("shared", json!({"y": "b"}))], "Blocked").await;
        assert_eq!(self.read("configmap/shared", "{.data}"), r#"{"other":"1","x":"a","y":"a"}"#);
        self.resume();
        self.says("second", "InSync").await;
        assert_eq!(self.read("configmap/shared", "{.data}"), r#"{"other":"1","y":"b"}"#);

        self.wants("third", &[config_map("shared", json!({"y": "c"}))], "Blocked").await;
        self.delete("second").await;
        self.says("third", "InSync").await;
        self.delete("third").await;
        assert_eq!(self.read("configmap/shared", "{.data}"), r#"{"other":"1"}"#);
    }

    fn resume(&self) {
        let pauses: Value = serde_json::from_str(&self.run("pause --list -o json", "")).unwrap();
        self.run(&format!("resume {}", pauses["pauses"][0]["id"].as_str().unwrap()), "");
    }

    async fn children_that_never_existed_keep_no_owner(&self) {
        let of_kind =
            |version, kind| json!({"object": {"apiVersion": version, "kind": kind, "metadata": {"name": "odd"}}});
        let (unruled, unserved) = (of_kind("v1", "LimitRange"), of_kind("example.com/v1", "Missing"));
        let children = [
            unruled.clone(),
            unserved,
            config_map("", json!({})),
            config_map("a/b", json!({})),
            config_map("odd", json!({})),
        ];
        let message = self.wants("odd", &children, "NoPolicy").await;
        assert!(
            message.starts_with("core.LimitRange default/odd: ") && message.contains("not serve its kind"),
            "{message}"
        );
        assert!(self.has("configmap/odd"));
        self.delete("odd").await;
        assert!(!self.has("configmap/odd"));

        self.script("single", json!({"single": true, "children": [unruled]}));
        eventually(r#"["example.com/single"]"#, async || self.read("apps/single", "{.metadata.finalizers}")).await;
        self.delete("single").await;
    }

    /// As when the broker was away from before the owner's first reconcile until its deletion.
    async fn an_owner_that_was_never_reconciled_takes_its_object_along(&self) {
        self.wants("early", &[], "InSync").await;
        self.cluster.ask(r#"patch apps/early --type=json -p [{"op":"add","path":"/metadata/finalizers/-","value":"example.com/single"}]"#);
        let child = self.owned_by("early", config_map("early", json!({"a": "1"})));
        self.cluster.kubectl(&["create", "-f", "-"], &child["object"].to_string());
        self.cluster.ask("delete apps/early --wait=false");
        eventually(r#"["example.com/single"]"#, async || self.read("apps/early", "{.metadata.finalizers}")).await;
        self.script("early", json!({"single": true, "children": [child]}));
        eventually([false; 2], async || ["apps/early", "configmap/early"].map(|object| self.has(object))).await;
    }

    fn owned_by(&self, app: &str, mut child: Value) -> Value {
        let uid = self.read(&format!("apps/{app}"), "{.metadata.uid}");
        child["object"]["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "example.com/v1", "kind": "App", "name": app, "uid": uid, "controller": true}]);
        child
    }

    async fn the_broker_wakes_a_blocked_owner(&self) {
        let wants =
            async |value: &str, reason| self.wants("wake", &[config_map("wake", json!({"a": value}))], reason).await;
        wants("1", "InSync").await;
        self.run("hold core.ConfigMap default/wake --as on-call --for 1h --because test", "");
        wants("2", "Blocked").await;
        self.run("lift core.ConfigMap default/wake --as on-call", "");
        self.says("wake", "InSync").await;

        let frozen =
            "{kind: core.ConfigMap, extends: builtin/core.ConfigMap, rules: [{path: data.a, mode: immutable}]}";
        self.run("policy apply -", frozen);
        wants("3", "Blocked").await;
        self.run("policy rollback core.ConfigMap --to 1", "");
        self.says("wake", "InSync").await;
        assert_eq!(self.read("configmap/wake", "{.data.a}"), "3");
        assert_eq!(self.events("wake"), ["Blocked", "Unblocked", "Blocked", "Unblocked"]);
    }

    async fn only_what_is_its_own_and_not_needed_is_pruned(&self) {
        self.cluster.ask("create configmap theirs --from-literal other=1");
        let maps = ["v1", "v2", "theirs", "applied"].map(|name| config_map(name, json!({"a": "1"})));
        let [old, new, theirs, applied] = maps;
        self.script("prune", json!({"single": true, "children": [applied]}));
        self.says("prune", "InSync").await;
        self.wants("prune", &[old, theirs, deployment("prune", "web", "web:1")], "InSync").await;
        self.run("hold apps.Deployment default/prune --as on-call --for 1h --because test", "");
        let message = self.wants("prune", &[new, deployment("prune", "web", "web:2")], "Blocked").await;
        assert!(
            self.has("configmap/v1") && message.contains("core.ConfigMap default/v1: it is removed once"),
            "{message}"
        );
        self.run("lift apps.Deployment default/prune --as on-call", "");
        self.says("prune", "InSync").await;
        assert_eq!(["v1", "v2", "applied"].map(|name| self.has(&format!("configmap/{name}"))), [false, true, true]);
        assert_eq!(self.read("configmap/theirs", "{.data}"), r#"{"other":"1"}"#);

        self.run("hold core.ConfigMap default/v2 --as on-call --for 1h --because test", "");
        self.wants("prune", &[], "Blocked").await;
        assert_eq!(["configmap/v2", "deployment/prune"].map(|object| self.has(object)), [true, false]);
        self.run("lift core.ConfigMap default/v2 --as on-call", "");
        eventually(false, async || self.has("configmap/v2")).await;
    }

    async fn nobody_elses_data_is_lost(&self) {
        self.cluster.ask("create secret generic login --from-literal password=theirs");
        self.cluster.ask("create configmap precious --from-literal theirs=1");
        let login = |password: &str| json!({"object": {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"password": password}}});
        self.wants("data", &[], "InSync").await;
        let precious = self.owned_by("data", config_map("precious", json!({"own": "1"})));
        let message = self.wants("data", &[login("mine"), precious.clone()], "Blocked").await;
        assert!(message.contains("would lose password") && message.contains("would lose theirs"), "{message}");
        assert_eq!(self.read("secret/login", "{.data.password}"), "dGhlaXJz");
        self.wants("data", &[login("theirs")], "InSync").await;
        self.wants("data", &[login("next"), config_map("registry", json!({"own": "1"}))], "InSync").await;
        self.cluster.ask(r#"patch configmap/registry --type=merge -p {"data":{"theirs":"1"}}"#);

        let mut elsewhere = precious.clone();
        elsewhere["object"]["metadata"]["namespace"] = json!("kube-system");
        self.wants("data", &[elsewhere, precious], "Invalid").await;
        self.delete("data").await;
        for name in ["precious", "registry"] {
            assert_eq!(self.read(&format!("configmap/{name}"), "{.data}"), r#"{"theirs":"1"}"#);
        }
    }

    async fn a_held_workload_keeps_what_its_pods_need(&self) {
        self.wants("held", &[config_map("held", json!({"a": "1"})), deployment("held", "web", "web:1")], "InSync")
            .await;
        self.run("hold apps.Deployment default/held --as on-call --for 1h --because test", "");
        self.cluster.ask("delete apps/held --wait=false");
        self.says("held", "Deleting").await;
        assert!(self.has("configmap/held") && self.has("deployment/held"));
        self.run("lift apps.Deployment default/held --as on-call", "");
        eventually([false; 2], async || ["apps/held", "configmap/held"].map(|object| self.has(object))).await;
        let is_listed = |words| self.run(words, "").contains("default/held");
        assert_eq!(["list core.ConfigMap", "list core.ConfigMap --gone"].map(is_listed), [false, true]);
    }

    async fn an_orphan_is_not_pruned_by_a_namesake(&self) {
        self.wants("orphan", &[], "InSync").await;
        self.wants("orphan", &[self.owned_by("orphan", config_map("orphan", json!({"a": "1"})))], "InSync").await;
        self.cluster.ask("delete apps/orphan --cascade=orphan --wait=false");
        eventually(r#"["orphan"]"#, async || self.read("apps/orphan", "{.metadata.finalizers}")).await;
        self.cluster.ask(r#"patch apps/orphan --type=merge -p {"metadata":{"finalizers":null}}"#);
        self.wants("orphan", &[], "InSync").await;
        assert_eq!(self.read("configmap/orphan", "{.data.a}"), "1");
    }

    async fn options_are_passed_on(&self) {
        let both = config_map("options", json!({"a": "2", "b": "2"}));
        self.script("options", json!({"dryRun": true, "children": [both]}));
        self.says("options", "InSync").await;
        assert!(!self.has("configmap/options") && self.read("apps/options", "{.metadata.finalizers}").is_empty());
        self.wants("options", &[with(config_map("absent", json!({})), "updateOnly", true)], "Blocked").await;
        assert!(!self.has("configmap/absent"));

        self.wants("rival", &[config_map("options", json!({"a": "1"}))], "InSync").await;
        self.wants("options", &[with(both.clone(), "allOrNothing", true)], "Rejected").await;
        assert_eq!(self.read("configmap/options", "{.data}"), r#"{"a":"1"}"#);
        self.wants("options", &[with(both, "force", true)], "InSync").await;
        assert_eq!(self.read("configmap/options", "{.data}"), r#"{"a":"2","b":"2"}"#);

        self.wants("options", &[deployment("options", "web", "web:1")], "InSync").await;
        self.cluster.ask("scale deployment/options --replicas 7");
        let scaled = with(deployment("options", "web", "web:2"), "context", json!({"hasAutoscaler": true}));
        self.wants("options", &[scaled], "InSync").await;
        assert_eq!(self.read("deployment/options", "{.spec.replicas} {..image}"), "7 web:2");
    }

    async fn an_invalid_child_is_named_without_its_values(&self) {
        let mut wrong = service("invalid", "web");
        wrong["object"]["spec"]["type"] = json!("hunter2");
        let message = self.wants("invalid", &[wrong], "Invalid").await;
        assert_eq!(message, "core.Service default/invalid: the API server refuses spec.type; see the operator's log");
        let is_listed = || self.run("list core.Service --blocked", "").contains("default/invalid");
        eventually(true, async || is_listed()).await;
        self.delete("invalid").await;
        assert!(!is_listed());
    }

    async fn an_outage_costs_one_timeout(&self) {
        let apps = ["a", "b", "c", "d", "e", "f", "g"];
        signal(self.server.id(), "STOP");
        let stopped = Instant::now();
        for app in apps {
            self.script(app, json!({"children": [config_map(app, json!({}))]}));
        }
        for app in apps {
            assert_eq!(self.says(app, "Unavailable").await, "the broker is unavailable");
        }
        assert!(
            stopped.elapsed() < Duration::from_secs(10) * (apps.len() as u32 - 1),
            "each has waited for its own timeout"
        );
        signal(self.server.id(), "CONT");
        self.says("g", "InSync").await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn the_rust_package_keeps_and_prunes_children() {
    let world = World::start();
    tokio::spawn(scripted::run(holder_of(&world.server, "operator").await, world.cluster.client().await));
    world.meets_every_case().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres, Kubernetes and Go"]
async fn the_go_package_keeps_and_prunes_children() {
    let (mut operator, world) = (Command::new(go_program("internal/scripted")), World::start());
    operator.env_clear().env("KUBECONFIG", world.cluster.path("kubeconfig"));
    let _operator = Process::start(operator.args([&world.server.url, &secret("operator")]));
    world.meets_every_case().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_failed_confirmation_is_reported_and_its_creation_is_still_the_owners_own() {
    let (postgres, cluster) = (Postgres::start(), super::cluster_with_app());
    let server = postgres.serve(&[]);
    let relay = Relay::start(server.remote().await).await;
    let warden = Reconciler::new(Client::new(&relay.url).unwrap(), cluster.client().await, "app-operator");
    let app: Value = serde_json::from_str(&cluster.get("apps/web")).unwrap();
    relay.confirmations.lock().unwrap().faults = [Fault::Refuse(Status::internal("lost"))].into();
    let children = || Children::new().with(&service("web", "web")["object"]);
    let progress = warden.sync(&app, children()).await;
    assert_eq!(progress.children[0].confirm_error.as_ref().map(Status::message), Some("lost"));

    cluster.ask("delete apps/web --wait=false");
    assert_eq!(warden.sync(&app, children()).await.condition.reason, "Deleting");
    assert_eq!(cluster.ask("get apps/web service/web --ignore-not-found"), "");
}
