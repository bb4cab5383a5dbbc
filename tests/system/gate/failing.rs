//! When the gate must not, or cannot, stop a write.

use std::process::Command;

use super::{Gated, events};
use crate::certificates::Keys;
use crate::cluster::{Cluster, logs};
use crate::postgres::{Postgres, free_port};
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn without_a_broker_that_answers_writes_pass_with_the_gates_own_warning() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    server.run("pause -n default --because sale", "").success();
    let create = |name: &str| gated.by("bob", &format!("create configmap {name}"));
    // Had the API server given up on the webhook, there would be no warning.
    let passes = |name: &str| {
        let ran = create(name);
        assert!(ran.code == 0 && ran.stderr.contains("passes unchecked"), "{ran:?}");
    };
    create("first").fails_with(1, "paused");

    signal(server.id(), "STOP");
    passes("frozen");
    signal(server.id(), "CONT");
    create("second").fails_with(1, "paused");
    postgres.crash();
    passes("no-database");
    drop(server);
    passes("killed");
    assert_eq!(gated.reviews("unchecked"), 3);
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_gate_that_warns_says_what_it_would_do_and_does_nothing() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate warn").await;
    let policy = "{kind: core.ConfigMap, extends: builtin/core.ConfigMap, fields: {data: {hidden: false}},
        rules: [{path: data, mode: initial, restrain: '*'}]}";
    server.run("policy apply -", policy).success();
    gated.cluster.ask("create configmap own --from-literal=key=0");
    let set = |value: u32| {
        let ran = gated.by("bob", &format!(r#"patch cm/own -p {{"data":{{"key":"{value}"}}}}"#));
        assert_eq!(gated.cluster.ask("get cm/own -o jsonpath={.data.key}"), value.to_string());
        ran.stderr
    };
    assert!(set(1).contains(r#"would amend this: data.key stays "0""#));
    server.run("hold core.ConfigMap own -n default --as alice --for 1h --because outage", "").success();
    assert!(set(2).contains("would amend this"), "the rule comes first");
    assert!(gated.by("bob", "label cm/own a=b").stderr.contains("would refuse this: alice holds"));
    eventually(["admin -", "bob data.key", "bob data.key", "bob metadata.labels.a"], async || {
        events(&server, "core.ConfigMap default/own", "OUTSIDE_CHANGE")
    })
    .await;
    assert!(server.run("history -n default", "").success().contains("would have been kept"));
}

#[tokio::test]
#[ignore = "needs Kubernetes and OpenSSL"]
async fn it_answers_before_its_broker_does_only_known_clients_and_with_its_latest_certificate() {
    let (cluster, keys, address) = (Cluster::start(""), Keys::new(), format!("127.0.0.1:{}", free_port()));
    keys.issue("ca", "client", "");
    let [certificate, key, authority] = ["server.crt", "server.key", "ca.crt"].map(|name| keys.path(name));
    let flags = format!(
        "--gate-listen {address} --gate-cert-file {certificate} --gate-key-file {key} --gate-client-ca-file {authority}"
    );
    let absent = format!("http://127.0.0.1:{}", free_port());
    let agent = Process::start(&mut cluster.fieldwarden(&absent, &format!("agent --gate enforce {flags}")));
    logs(&agent, "answering /admit").await;
    let ask = |authority: &str, client: &[&str], body: &str| {
        let mut curl = Command::new("curl");
        curl.args(["-sS", "--noproxy", "*", "--cacert", &keys.path(authority), "--data-binary", body]).args(client);
        run(curl.arg(format!("https://{address}/admit")), "")
    };
    let (client, review) =
        (["--cert", &keys.path("client.crt"), "--key", &keys.path("client.key")], r#"{"request":{"uid":"u"}}"#);
    let answer = ask("ca.crt", &client, review).json();
    assert_eq!((&answer["response"]["uid"], &answer["response"]["allowed"]), (&"u".into(), &true.into()));
    assert_eq!(ask("ca.crt", &client, "nonsense").stdout, "expected an AdmissionReview\n");
    assert_ne!(ask("ca.crt", &[], review).code, 0);

    keys.authority("next");
    keys.issue("next", "server", "IP:127.0.0.1");
    eventually(0, async || ask("next.crt", &client, review).code).await;
}
