//! A candidate policy beside the one in force.

use fieldwarden::proto::*;
use serde_json::{Value, json};

use crate::postgres::Postgres;
use crate::support::*;

fn pod(containers: Value) -> String {
    json!({"spec": {"template": {"spec": {"containers": containers}}}}).to_string()
}

fn report(server: &Server, kind: &str) -> Value {
    server.run(&format!("policy shadow {kind} -o json"), "").json()
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_candidate_that_would_delete_sidecars_is_found_out_on_every_replica_and_changes_nothing() {
    let postgres = Postgres::start();
    let servers = [postgres.serve(&[]), postgres.serve(&[])];
    let (remotes, ask) = ([servers[0].remote().await, servers[1].remote().await], |words: &str| {
        servers[0].run(words, "kind: apps.Deployment")
    });
    let deploy = |name, image| {
        let live = pod(json!([{"name": "app", "image": "1"}, {"name": "proxy"}]));
        proposal(&resource("apps.Deployment", name), "ci", &pod(json!([{"name": "app", "image": image}])), Some(&live))
    };
    for name in ["a", "b"] {
        propose(&remotes[0], &deploy(name, "1")).await;
    }
    ask("policy shadow apps.Deployment").fails_with(1, "has no candidate");
    for words in ["policy apply - --dry-run", "policy apply --shadow -"] {
        ask(words).fails_with(0, "for 2 stored resources, it loses the list keys of");
    }
    let state = || postgres.sql("SELECT state, base FROM fieldwarden.resources ORDER BY id");
    let before = state();
    assert_eq!(propose(&remotes[0], &deploy("a", "1")).await.outcome(), Outcome::NoChange);
    eventually("1", async || report(&servers[1], "apps.Deployment")["comparedCount"].take()).await;
    assert_eq!(state(), before);
    for (remote, name) in remotes.iter().zip(["a", "b"]) {
        assert!(propose(remote, &deploy(name, "2")).await.patch_json.contains("proxy"));
    }
    eventually("3", async || report(&servers[1], "apps.Deployment")["comparedCount"].take()).await;
    let printed = ask("policy shadow apps.Deployment").success();
    assert_eq!(
        printed.lines().filter(|line| line.contains(r#"containers[name="proxy"]"#) && line.contains("REMOVED")).count(),
        2,
        "{printed}"
    );

    ask("policy shadow apps.Deployment --promote").fails_with(0, "applied as revision 2");
    assert_eq!(ask("policy get apps.Deployment").success(), "kind: apps.Deployment");
    ask("policy shadow apps.Deployment --drop").fails_with(1, "has no candidate");
    let tried = ask("policy rollback apps.Deployment --to 1 --dry-run");
    assert!(!tried.stderr.contains("also named"), "{}", tried.stderr);
    tried.fails_with(0, "would be applied as revision 3");
    ask("policy apply --shadow -").success();
    ask("policy rollback apps.Deployment --to 1").fails_with(0, "applied as revision 3");
    ask("policy shadow apps.Deployment --promote").fails_with(1, "is at revision 3, not 2");
    ask("policy shadow apps.Deployment --drop").success();
    ask("policy rollback apps.Deployment --to 2").fails_with(0, "it removes or changes these rules");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn what_is_kept_is_bounded_and_has_no_secret_and_a_runaway_fails_no_call() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    apply_policy(&remote, "{kind: k, fields: {'*': {sensitive: true}}}").await;
    server
        .run("policy apply --shadow -", "{kind: k, rules: [{path: '**', mode: never}]}")
        .fails_with(0, "loses the secrecy of *");
    let secrets = Value::from_iter((0..30).map(|number| (format!("k{number}"), "hunter2"))).to_string();
    for number in 0..60 {
        propose(&remote, &proposal(&resource("k", &number.to_string()), "me", &secrets, Some("{}"))).await;
    }
    eventually("60", async || report(&server, "k")["differingCount"].take()).await;
    assert_eq!(report(&server, "k")["differences"].as_array().unwrap().len(), 1_000);
    assert!(!postgres.dump().contains("hunter2"));

    let runaway =
        "{kind: k, rules: [{path: a, when: 'live.l.all(x, live.l.all(y, live.l.all(z, true)))', mode: never}]}";
    server.run("policy apply --shadow -", runaway).success();
    let request = proposal(&resource("k", "slow"), "me", r#"{"a":1}"#, Some(&json!({"l": vec![0; 300]}).to_string()));
    assert_eq!(propose(&remote, &request).await.patch_json, r#"{"a":1}"#);
    eventually("REASON_POLICY_ERROR", async || {
        report(&server, "k").pointer("/differences/0/candidate/reason").cloned().unwrap_or_default()
    })
    .await;

    apply_policy(&remote, "kind: k").await;
    assert_eq!(report(&server, "k")["differences"], Value::Null);
    server.run("policy delete k", "").success();
    server.run("policy shadow k", "").fails_with(1, "has no candidate");
}

#[test]
#[ignore = "needs Postgres"]
fn a_start_says_when_it_replaces_a_revision() {
    let (postgres, folder) = (Postgres::start(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("k.policy.yaml"), "kind: k").unwrap();
    let start = || postgres.serve(&["--policies", folder.path().to_str().unwrap()]);
    let first = start();
    first.run("policy apply -", "{kind: k, rules: [{path: a, owner: scaler}]}").success();
    assert!(!first.log().contains("replaced"));
    let log = start().log();
    assert!(
        log.contains("has replaced revision 2") && log.contains("removes or changes these rules: rules[0] (a)"),
        "{log}"
    );
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn the_report_starts_with_what_was_meant_and_folds_the_servers_defaults() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    let deploy = |name: usize, image, replicas| {
        let mut live: Value =
            serde_json::from_str(&pod(json!([{"name": "app", "image": "1", "imagePullPolicy": "Always"}]))).unwrap();
        let mut desired: Value = serde_json::from_str(&pod(json!([{"name": "app", "image": image}]))).unwrap();
        (live["spec"]["replicas"], desired["spec"]["replicas"]) = (json!(1), json!(replicas));
        proposal(&resource("apps.Deployment", &name.to_string()), "ci", &desired.to_string(), Some(&live.to_string()))
    };
    server
        .run("policy apply --shadow -", "{kind: apps.Deployment, rules: [{path: spec.replicas, mode: initial}]}")
        .success();
    for name in 0..70 {
        propose(&remote, &deploy(name, "2", if name == 0 { 3 } else { 1 })).await;
    }
    eventually("70", async || report(&server, "apps.Deployment")["comparedCount"].take()).await;
    let printed = server.run("policy shadow apps.Deployment", "").success();
    let lines = Vec::from_iter(printed.lines());
    assert!(lines.len() < 8 && lines[3].contains("spec.replicas"), "{printed}");
    assert!(lines.last().unwrap().starts_with("70 differences in what the server fills in"), "{printed}");
}
