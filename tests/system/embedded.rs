//! The embedded database over a long time, on a full disk, and from an earlier release.

use std::path::Path;
use std::process::Command;

use fieldwarden::client::Client;
use fieldwarden::client::error_reason;
use fieldwarden::internal::broker::{Broker, ManualClock, Options};
use fieldwarden::internal::grpc;
use fieldwarden::internal::store::{Embedded, Store};
use fieldwarden::proto::*;
use futures_util::future::join_all;
use rand::distr::{Alphanumeric, SampleString};
use rand::{SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use crate::bounds::{members, mib_in_status};
use crate::overload::verdict;
use crate::story;
use crate::support::*;

/// A value of 900 kB that does not compress.
fn long_wish(round: u64) -> ProposeRequest {
    let desired = format!(r#"{{"a":"{}"}}"#, Alphanumeric.sample_string(&mut StdRng::seed_from_u64(round), 900_000));
    proposal(&resource("gke.NodePool", &format!("pool-{}", round % 5)), "me", &desired, Some("{}"))
}

/// The kernel takes back the pages of the program, which is large before it is optimised, rather than kill it.
fn check_peak(server: &Server) {
    let mib = mib_in_status(server, "VmHWM:") - mib_in_status(server, "RssFile:");
    println!("the peak was {mib} MiB");
    assert!(mib < 480);
}

fn mib_in(folder: &Path) -> u64 {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>() >> 20
}

#[tokio::test]
#[ignore = "writes hundreds of megabytes"]
async fn its_folder_levels_off() {
    let folder = tempfile::tempdir().unwrap();
    let server = Server::start(&["--data-dir", folder.path().to_str().unwrap(), "--retention", "1s"]);
    let remote = server.remote().await;
    for round in 0..60 {
        reconcile(&remote, &long_wish(round)).await;
    }
    println!("{} MiB", mib_in(folder.path()));
    assert!(mib_in(folder.path()) < 200, "{}", server.log());
}

#[tokio::test]
#[ignore = "needs the right to make a mount namespace"]
async fn a_full_disk_is_named_and_does_no_damage() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"mount -t tmpfs -o size=200m none "$0" && exec "$1" serve --data-dir "$0/data""#;
    let server =
        Server::start_with(Command::new("unshare").args(["-rm", "sh", "-c", script]).arg(folder.path()).arg(BINARY));
    let (remote, filler) =
        (server.remote().await, format!("/proc/{}/root{}/filler", server.id(), folder.path().display()));
    reconcile(&remote, &long_wish(0)).await;
    std::fs::write(&filler, vec![0; 200 << 20]).unwrap_err();

    let refusal = remote.broker().propose(long_wish(1)).await.unwrap_err();
    assert_eq!(error_reason(&refusal).as_deref(), Some("DATABASE_FULL"));
    server.run("blame gke.NodePool pool-0", "").success();
    std::fs::remove_file(filler).unwrap();
    assert_eq!(reconcile(&remote, &long_wish(1)).await.outcome(), Outcome::Update);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "writes hundreds of megabytes"]
async fn the_largest_documents_stay_under_the_cap_on_memory() {
    let folder = tempfile::tempdir().unwrap();
    let server = Server::start(&["--data-dir", folder.path().to_str().unwrap(), "--call-timeout", "5m"]);
    let remote = server.remote().await;
    apply_policy(&remote, "kind: k").await;
    let ask = async |name: &str, manager: &str, desired: Value| {
        let request = proposal(&resource("k", name), manager, &desired.to_string(), Some("{}"));
        let answer = remote.broker().propose(request.clone()).await;
        if let Ok(answer) = &answer {
            remote.broker().confirm(confirmation(&request, answer.get_ref(), WriteResult::Applied)).await.unwrap();
        }
        verdict(answer)
    };
    let long = |manager: &str| json!({manager: "x".repeat((3 << 20) - 20)});
    assert_eq!(join_all(["a", "b", "c"].map(|name| ask(name, "me", long("me")))).await, ["OK"; 3]);
    assert_eq!(ask("a", "other", long("other")).await, "LIMIT_EXCEEDED");
    assert_eq!(join_all(["d", "e", "f"].map(|name| ask(name, "me", members(25_000, 1)))).await, ["OK"; 3]);
    assert_eq!(join_all(["g", "h", "i"].map(|name| ask(name, "me", members(50_000, 1)))).await, ["LIMIT_EXCEEDED"; 3]);
    server.run("export", "").success();
    check_peak(&server);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "writes tens of megabytes"]
async fn an_export_that_is_not_read_holds_up_no_call_and_stays_whole() {
    let folder = tempfile::tempdir().unwrap();
    let server = Server::start(&["--data-dir", folder.path().to_str().unwrap()]);
    let remote = server.remote().await;
    for round in 0..15 {
        let mut request = long_wish(round);
        request.resource = Some(resource("gke.NodePool", &round.to_string()));
        reconcile(&remote, &request).await;
    }
    let expected = server.run("export", "").success();
    let mut stalled = server.remote().await.admin().export(ExportRequest::default()).await.unwrap().into_inner();
    let mut exported = stalled.message().await.unwrap().unwrap().data;
    assert_eq!(reconcile(&remote, &long_wish(10)).await.outcome(), Outcome::Update);
    while let Some(part) = stalled.message().await.unwrap() {
        exported.extend(part.data);
    }
    assert!(expected.len() > 10 << 20 && exported == expected.as_bytes());
    check_peak(&server);
}

#[test]
#[ignore = "starts the embedded database many times"]
fn a_first_start_that_is_killed_at_any_step_leaves_a_folder_that_starts() {
    for sign in ["unfinished", "postgres/pgdata", "postgres/.oliphaunt.json"] {
        let folder = tempfile::tempdir().unwrap();
        let mut first =
            Process::start(command().args(["serve", "--listen", "127.0.0.1:0", "--data-dir"]).arg(folder.path()));
        while !folder.path().join(sign).exists() {
            assert!(first.child.try_wait().unwrap().is_none(), "{}", first.log());
        }
        drop(first);
        let server = Server::start(&["--data-dir", folder.path().to_str().unwrap()]);
        server.run("policy get gke.NodePool", "").success();
    }
}

/// The embedded database has no `COPY`, no other role and no lz4.
fn as_statements(dump: &str) -> String {
    let (mut sql, mut table) = (String::new(), None);
    for line in dump.lines().filter(|line| !line.contains(" OWNER TO ") && !line.contains(" SET COMPRESSION ")) {
        let literal =
            |text: &str| if text == "\\N" { "NULL".to_owned() } else { format!("E'{}'", text.replace('\'', "''")) };
        match (line.strip_prefix("COPY "), table) {
            (Some(rest), _) => table = rest.strip_suffix(" FROM stdin;"),
            (_, Some(_)) if line == "\\." => table = None,
            (_, Some(table)) => {
                sql += &format!(
                    "INSERT INTO {table} VALUES ({});\n",
                    Vec::from_iter(line.split('\t').map(literal)).join(", ")
                );
            }
            (None, None) => sql += &format!("{line}\n"),
        }
    }
    sql
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts the embedded database many times"]
async fn a_folder_with_what_each_release_stored_gives_the_same_answers() {
    for answers in files("tests/fixtures", "answers.json") {
        let (read, folder) =
            (|name| std::fs::read_to_string(answers.with_file_name(name)).unwrap(), tempfile::tempdir().unwrap());
        let start = || tokio::task::block_in_place(|| Embedded::start(folder.path()).unwrap());
        let earlier = start();
        let mut connection = PgConnection::connect(&earlier.database().url).await.unwrap();
        connection.execute(AssertSqlSafe(as_statements(&read("dump.sql")))).await.unwrap();
        connection.close().await.unwrap();
        tokio::task::block_in_place(|| drop(earlier));

        let (embedded, clock) = (start(), ManualClock::default());
        clock.set(story::end());
        let store = Store::open(&embedded.database()).await.unwrap();
        let broker = Broker::start(store.clone(), Options { clock: Some(clock), ..Options::default() }).await.unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(grpc::serve(broker, listener, grpc::Options::default(), std::future::pending()));
        let actual = story::answers(&Client::new(&address).unwrap()).await;
        store.close().await;
        tokio::task::block_in_place(|| drop(embedded));
        assert_eq!(actual, serde_json::from_str::<serde_json::Value>(&read("answers.json")).unwrap());
    }
}
