//! More than a broker takes: calls, bytes, streams and connections.

use std::process::Command;

use fieldwarden::client::{Client, error_reason};
use fieldwarden::proto::*;
use futures_util::future::join_all;
use sqlx::{Connection, Executor, PgConnection};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tonic::codec::CompressionEncoding;
use tonic::{Code, Request, Response, Status};

use crate::message;
use crate::postgres::Postgres;
use crate::probes::Probes;
use crate::support::*;

pub fn capped(postgres: &Postgres, flags: &[&str]) -> Server {
    let serve = [
        "-c",
        r#"ulimit -d 524288 && exec "$@""#,
        "sh",
        BINARY,
        "serve",
        "--policies",
        "builtin",
        "--database-url",
        &postgres.url,
    ];
    Server::start_with(Command::new("sh").args(serve).args(flags))
}

pub fn verdict<T>(result: Result<Response<T>, Status>) -> String {
    result.map_or_else(|status| error_reason(&status).unwrap_or_else(|| status.to_string()), |_| "OK".to_owned())
}

fn claim(name: impl ToString, bytes: usize) -> ProposeRequest {
    let desired = format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes - 8));
    proposal(&resource("gke.NodePool", &name.to_string()), "me", &desired, Some("{}"))
}

/// Until the connection closes, every call that would store something waits.
pub async fn block_writes(postgres: &Postgres) -> PgConnection {
    let mut blocker = PgConnection::connect(&postgres.url).await.unwrap();
    blocker.execute("SELECT pg_advisory_lock(7411, 2)").await.unwrap();
    blocker
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn each_limit_is_exact_under_a_memory_cap() {
    let postgres = Postgres::start();
    let server = capped(&postgres, &[]);
    let remote = server.remote().await;
    let propose = async |request| verdict(remote.broker().propose(request).await);
    let apply = async |text: String| {
        let request = message!(ApplyPoliciesRequest { files: vec![message!(PolicyFile { text: text })] });
        verdict(remote.policies().apply_policies(request).await)
    };
    for (over, [size, field, policy]) in [(0, ["OK"; 3]), (1, ["LIMIT_EXCEEDED", "INVALID_FIELD", "INVALID_POLICY"])] {
        assert_eq!(propose(claim("document", (3 << 20) + over)).await, size);
        assert_eq!(apply(format!("kind: k #{}", "x".repeat((4 << 20) + over - 9))).await, size);
        let mut message = claim("message", 10);
        message.annotations.insert("filler".to_owned(), "x".repeat(7 << 20));
        let missing = (8 << 20) + over - prost::Message::encoded_len(&message);
        message.annotations.get_mut("filler").unwrap().push_str(&"x".repeat(missing));
        assert_eq!(propose(message).await, size);

        let (nested, long) =
            (format!("{}1{}", r#"{"a":"#.repeat(100 + over), "}".repeat(100 + over)), "n".repeat(1_024 + over));
        assert_eq!(propose(proposal(&resource("k", "nested"), "me", &nested, None)).await, field);
        assert_eq!(propose(proposal(&resource("k", &long), "me", "{}", None)).await, field);
        assert_eq!(propose(proposal(&resource("k", "r"), &long, "{}", None)).await, field);
        assert_eq!(
            propose(proposal(&message!(ResourceRef { kind: "k", name: "r", scope: &long }), "me", "{}", None)).await,
            field
        );
        assert_eq!(apply(format!("kind: {long}")).await, policy);
        let expression = format!("name == '{}'", "x".repeat((4 << 10) + over - 10));
        assert_eq!(apply(format!(r#"{{kind: e, rules: [{{path: a, when: "{expression}"}}]}}"#)).await, policy);
        let page = message!(ListEventsRequest { page_size: 1_000 + over as i32 });
        assert_eq!(verdict(remote.history().list_events(page).await), field);
    }
    for number in 1..=257 {
        let request = proposal(&resource("k", "crowded"), &format!("m{number}"), r#"{"a":1}"#, Some(r#"{"a":1}"#));
        assert_eq!(propose(request).await, if number <= 256 { "OK" } else { "LIMIT_EXCEEDED" });
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn large_requests_are_shed_under_a_memory_cap_even_if_they_arrive_compressed() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let server = capped(&postgres, &["--metrics-listen", &probes.address]);
    let remote = server.remote().await;
    let compressing = remote.broker().send_compressed(CompressionEncoding::Gzip);
    assert_eq!(verdict(compressing.clone().propose(claim("bomb", 64 << 20)).await), "LIMIT_EXCEEDED");
    let mut crumbs = claim("crumbs", 10);
    crumbs.remove = vec![String::new(); 4_000_000];
    let mut nested = claim("crumbs", 10);
    nested.custody = Some(message!(Custody { deployers: crumbs.remove.clone() }));
    for request in [crumbs, nested] {
        let batch = message!(BatchRequest { proposals: vec![request.clone()] });
        let refusals = [compressing.clone().propose(request).await.err(), compressing.clone().batch(batch).await.err()];
        assert!(refusals.iter().all(|status| status.as_ref().unwrap().message().contains("20000 fields and items")));
    }

    for (round, broker) in [remote.broker(), compressing].into_iter().enumerate() {
        let shed = || probes.sum("fieldwarden_shed_total", &[r#"limit="memory""#]);
        let (blocker, before) = (block_writes(&postgres).await, shed());
        let flood = Vec::from_iter((0..40).map(|number| {
            let (mut broker, mut request) = (broker.clone(), claim(format!("{round}-{number}"), 10));
            request.annotations.insert("filler".to_owned(), "x".repeat(7 << 20));
            tokio::spawn(async move { verdict(broker.propose(request).await) })
        }));
        // Nine of 7 MiB fit in 64.
        eventually(31.0, async || shed() - before).await;
        let mut small = claim("small", 10);
        small.validate_only = true;
        assert_eq!(verdict(remote.broker().propose(small).await), "OK");
        blocker.close().await.unwrap();
        let mut verdicts = Vec::from_iter(join_all(flood).await.into_iter().map(Result::unwrap));
        verdicts.sort();
        assert_eq!(verdicts, [["OK"; 9].as_slice(), &["OVERLOADED"; 31]].concat());
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_flood_of_proposals_is_shed_while_other_calls_and_the_connection_go_on() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let server = capped(&postgres, &["--max-calls", "8", "--metrics-listen", &probes.address]);
    let (remote, blocker) = (server.remote().await, block_writes(&postgres).await);
    let flood = Vec::from_iter((0..3_000).map(|number| {
        let mut broker = remote.broker();
        tokio::spawn(async move { verdict(broker.propose(claim(number, 2_000)).await) })
    }));
    eventually(2_992.0, async || probes.sum("fieldwarden_shed_total", &[r#"limit="calls""#])).await;
    assert_eq!(verdict(remote.admin().list_pauses(ListPausesRequest::default()).await), "OK");
    blocker.close().await.unwrap();
    let verdicts = join_all(flood).await;
    let count = |wanted| verdicts.iter().filter(|verdict| verdict.as_ref().unwrap() == wanted).count();
    assert_eq!((count("OK"), count("OVERLOADED")), (8, 2_992));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_deadline_ends_a_call_and_frees_its_place() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let server = capped(&postgres, &["--max-calls", "1", "--call-timeout", "1h", "--metrics-listen", &probes.address]);
    let (remote, _blocker) = (server.remote().await, block_writes(&postgres).await);
    let mut request = Request::new(claim("slow", 10));
    request.set_timeout(std::time::Duration::from_millis(300));
    // The client's own timer says CANCELLED, if it is first.
    assert!(matches!(
        remote.broker().propose(request).await.unwrap_err().code(),
        Code::DeadlineExceeded | Code::Cancelled
    ));
    eventually(1.0, async || probes.sum("rpc_server_call_duration_seconds_count", &["Propose"])).await;
    let mut next = claim("next", 10);
    next.validate_only = true;
    assert_eq!(verdict(remote.broker().propose(next).await), "OK");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn postgres_stops_working_for_a_call_that_has_ended() {
    let postgres = Postgres::start();
    let server = capped(&postgres, &["--call-timeout", "1s"]);
    let (remote, mut blocker) = (server.remote().await, block_writes(&postgres).await);
    blocker.execute("BEGIN; LOCK fieldwarden.commits").await.unwrap();
    for request in [claim("shared", 10), claim("alone", 100_000)] {
        assert_eq!(verdict(remote.broker().propose(request).await), "TIMEOUT");
    }
    let queries = (0..20).map(async |_| verdict(remote.history().list_events(ListEventsRequest::default()).await));
    assert_eq!(join_all(queries).await, ["TIMEOUT"; 20]);

    let waiting =
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ 'WITH given|events'";
    let given_up = std::time::Instant::now();
    eventually("0", async || postgres.sql(waiting)).await;
    // The broker's own limit on a statement must not be what has ended them.
    assert!(given_up.elapsed().as_secs() < 25);
    blocker.close().await.unwrap();
    assert_eq!(postgres.sql("SELECT count(*) FROM fieldwarden.resources"), "0");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_call_with_no_deadline_has_the_brokers_own() {
    let postgres = Postgres::start();
    let server = postgres.serve(&["--call-timeout", "1s"]);
    let _blocker = block_writes(&postgres).await;
    assert_eq!(verdict(server.remote().await.broker().propose(claim("slow", 10)).await), "TIMEOUT");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn one_hot_loop_does_not_use_up_the_rate_of_others() {
    let (postgres, file) = (Postgres::start(), tempfile::NamedTempFile::new().unwrap());
    let tokens = crate::access::tokens(&["hot", "calm"]);
    std::fs::write(&file, format!("{tokens}grants: [{{callers: '*', allow: propose, managers: me}}]")).unwrap();
    let server = postgres.serve(&["--rate-limit", "2", "--access-file", file.path().to_str().unwrap()]);
    let (hot, calm) = (crate::access::holder_of(&server, "hot").await, crate::access::holder_of(&server, "calm").await);
    let verdicts = join_all((0..200).map(async |_| verdict(hot.broker().propose(claim("r", 10)).await))).await;
    assert_eq!(std::collections::BTreeSet::from_iter(verdicts), ["OK", "RATE_LIMITED"].map(str::to_owned).into());
    assert_eq!(verdict(calm.broker().propose(claim("r", 10)).await), "OK");
    // The library waits its turn.
    let client = Client::builder(&server.url).token(crate::access::secret("hot")).build().unwrap();
    reconcile_with(&client, claim("r", 10)).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn as_many_watchers_as_allowed_all_get_an_event_under_a_memory_cap() {
    let postgres = Postgres::start();
    let server = capped(&postgres, &[]);
    let remote = server.remote().await;
    let watch = async || remote.history().watch_events(WatchEventsRequest::default()).await;
    let watches = Vec::from_iter(join_all((0..256).map(|_| watch())).await.into_iter().map(Result::unwrap));
    assert_eq!(verdict(watch().await), "OVERLOADED");
    propose(&remote, &claim("seen", 10)).await;
    for watch in watches {
        let mut events = watch.into_inner();
        while events.message().await.unwrap().unwrap().event.is_none_or(|event| event.resource.unwrap().name != "seen")
        {
        }
    }
    eventually("OK", async || verdict(watch().await)).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_caller_that_leaves_its_watches_open_shuts_nobody_out() {
    let postgres = Postgres::start();
    let access = crate::access::tokens(&["leaky", "other"]) + "grants: [{callers: '*', allow: read}]";
    let server = capped(&postgres, &["--access-file", &postgres.file("access.yaml", &access)]);
    let mut open = Vec::new();
    for (caller, most) in [("leaky", 256), ("other", 64)] {
        let remote = crate::access::holder_of(&server, caller).await;
        let watch = async || remote.history().watch_events(WatchEventsRequest::default()).await;
        open.extend(join_all((0..most).map(|_| watch())).await.into_iter().map(Result::unwrap));
        assert_eq!(verdict(watch().await), "OVERLOADED", "{caller}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn connections_that_say_nothing_are_limited_and_then_dropped() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let server = capped(&postgres, &["--max-connections", "200", "--metrics-listen", &probes.address]);
    let remote = server.remote().await;
    propose(&remote, &claim("served", 10)).await;
    let mut idle = Vec::new();
    for _ in 0..250 {
        idle.push(TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap());
    }
    eventually(51.0, async || probes.sum("fieldwarden_shed_total", &[r#"limit="connections""#])).await;
    propose(&remote, &claim("served", 10)).await;
    for mut connection in idle {
        let end = tokio::time::timeout(std::time::Duration::from_secs(60), connection.read(&mut [0])).await;
        assert_eq!(end.unwrap().unwrap_or(0), 0);
    }
    propose(&server.remote().await, &claim("served", 10)).await;
}
