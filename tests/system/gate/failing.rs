//! When the gate must not, or cannot, stop a write.

use std::process::Command;

use super::{Gated, events};
use crate::certificates::Keys;
use crate::cluster::{Cluster, logs};
use crate::postgres::{Postgres, free_port};
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn without_a_broker_that_answers_the_known_holds_bind_and_other_writes_pass_with_a_warning() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    for words in ["namespace frozen", "configmap held", "configmap free"] {
        gated.cluster.ask(&format!("create {words}"));
    }
    server.run("pause -n frozen --because sale", "").success();
    server.run("hold cm/held -n default --as alice --for 1h --because outage", "").success();
    // The gate reads the holds before it judges the deletion of a ConfigMap.
    gated.by("bob", "delete configmap free --dry-run=server").success();
    let check = |trouble: &str| {
        gated.by("bob", "create configmap new -n frozen").fails_with(1, "paused");
        gated.by("bob", &format!("label configmap held {trouble}=yes")).fails_with(1, "alice holds");
        gated.by("bob", "delete namespace frozen").fails_with(1, "paused");
        gated.by("alice", &format!("label configmap held {trouble}=yes")).success();
        gated.by("bob", &format!("label configmap free {trouble}=yes"))
    };

    let read_only = |is_on| {
        postgres.sql(&format!("ALTER SYSTEM SET default_transaction_read_only = {is_on}; SELECT pg_reload_conf()"));
    };
    read_only(true);
    assert_eq!(check("read-only").code, 0);
    gated.by("bob", "label configmap held again=yes").fails_with(1, "The history may not show this");
    read_only(false);
    assert_eq!(events(&server, "core.ConfigMap default/held", "STOPPED"), [""; 0], "nothing could be stored");

    // Had the API server given up on the webhook, there would be no warning.
    let is_warned = |ran: Ran| assert!(ran.code == 0 && ran.stderr.contains("passes unchecked"), "{ran:?}");
    signal(server.id(), "STOP");
    is_warned(check("frozen"));
    signal(server.id(), "CONT");
    postgres.crash();
    is_warned(check("no-database"));
    drop(server);
    is_warned(check("killed"));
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
