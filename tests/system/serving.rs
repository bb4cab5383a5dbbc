//! The server as a process: reflection, health, shutdown and policies at the start.

use std::process::Command;

use fieldwarden::proto::*;
use sqlx::{Connection, Executor};
use tonic::Code;

use crate::postgres::Postgres;
use crate::support::*;

#[test]
#[ignore = "needs Postgres and grpcurl"]
fn grpcurl_lists_describes_and_calls_by_reflection_alone() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let address = server.url.trim_start_matches("http://");
    let grpcurl = |flags: &[&str], words: &[&str]| {
        run(Command::new("grpcurl").arg("-plaintext").args(flags).arg(address).args(words), "")
    };
    assert!(grpcurl(&[], &["list"]).success().contains("fieldwarden.v1.BrokerService\n"));
    assert!(
        grpcurl(&[], &["describe", "fieldwarden.v1.ProposeRequest"]).success().contains("string desired_json = 3;")
    );
    assert_eq!(grpcurl(&[], &["grpc.health.v1.Health/Check"]).json()["status"], "SERVING");
    let request = r#"{"resource": {"kind": "gke.NodePool", "name": "web"}, "manager": "me", "desiredJson": "{\"nodeCount\": 3}", "missing": true}"#;
    let answer = grpcurl(&["-d", request], &["fieldwarden.v1.BrokerService/Propose"]).json();
    assert_eq!((&answer["outcome"], &answer["patchJson"]), (&"OUTCOME_CREATE".into(), &r#"{"nodeCount":3}"#.into()));
    grpcurl(&["-d", "{}"], &["fieldwarden.v1.BrokerService/Propose"]).fails_with(67, "INVALID_FIELD");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn sigterm_lets_a_call_finish_and_one_past_the_limit_is_refused() {
    let postgres = Postgres::start();
    let mut server = postgres.serve(&["--max-calls", "1"]);
    let (remote, request) =
        (server.remote().await, proposal(&resource("gke.NodePool", "web"), "me", r#"{"a":1}"#, None));
    let mut blocker = sqlx::PgConnection::connect(&postgres.url).await.unwrap();
    blocker.execute("SELECT pg_advisory_lock(7411, 2)").await.unwrap();

    let (waiting, waiting_request) = (remote.clone(), request.clone());
    let call = tokio::spawn(async move { propose(&waiting, &waiting_request).await });
    eventually("1", async || postgres.sql("SELECT count(*) FROM pg_locks WHERE NOT granted")).await;
    assert_eq!(remote.broker().propose(request).await.unwrap_err().code(), Code::ResourceExhausted);
    signal(server.id(), "TERM");
    eventually(true, async || server.log().contains("stopping")).await;
    blocker.close().await.unwrap();
    assert_eq!(call.await.unwrap().outcome(), Outcome::Create);
    assert!(tokio::task::spawn_blocking(move || server.wait()).await.unwrap().success());
}

#[test]
#[ignore = "needs Postgres"]
fn a_real_database_gets_only_the_policies_that_are_asked_for() {
    let (postgres, folder) = (Postgres::start(), tempfile::tempdir().unwrap());
    let server = Server::start(&["--database-url", &postgres.url]);
    assert!(server.run("policy list", "").success().starts_with("no policies"));
    server.run("policy apply -", "kind: mine\nreadLag: 1s").success();

    std::fs::write(folder.path().join("mine.policy.yaml"), "kind: mine").unwrap();
    let with_folder = [
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--database-url",
        &postgres.url,
        "--policies",
        folder.path().to_str().unwrap(),
    ];
    drop(Server::start(&with_folder[1..]));
    assert_eq!(server.run("policy get mine", "").success(), "kind: mine");

    std::fs::write(folder.path().join("mine.policy.yaml"), "kind: mine\nrulez: []").unwrap();
    fieldwarden(&with_folder).fails_with(1, "mine.policy.yaml:2:1: unknown key `rulez`; did you mean `rules`?");
    assert_eq!(server.run("policy get mine", "").success(), "kind: mine");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn data_from_a_newer_release_is_refused_and_left_untouched() {
    let postgres = Postgres::start();
    let server = postgres.serve(&["--cache-mib", "0"]);
    let propose = |name| server.run(&format!("propose gke.NodePool {name} --as me --desired - --missing"), "a: 1");
    ["newer", "damaged", "sound"].into_iter().for_each(|name| drop(propose(name).success()));
    postgres.sql(r#"UPDATE fieldwarden.resources SET state = '{"format":999}' WHERE name = 'newer'; UPDATE fieldwarden.resources SET state = '{' WHERE name = 'damaged'"#);
    propose("newer").fails_with(1, "a newer release wrote");
    server.run("forget gke.NodePool newer", "").fails_with(1, "a newer release wrote");
    assert_eq!(postgres.sql("SELECT state FROM fieldwarden.resources WHERE name = 'newer'"), r#"{"format":999}"#);
    propose("sound").success();
    assert_eq!(postgres.sql("SELECT name FROM fieldwarden.ownership"), "sound");
    propose("damaged").fails_with(1, "DATA_LOSS");
    server.run("forget gke.NodePool damaged", "").success();
    propose("damaged").success();

    postgres.sql("INSERT INTO fieldwarden.migrations VALUES (9999, 'from the future', now(), true, '', 0)");
    fieldwarden(&["serve", "--listen", "127.0.0.1:0", "--database-url", &postgres.url])
        .fails_with(1, "migrated by a newer release");
}
