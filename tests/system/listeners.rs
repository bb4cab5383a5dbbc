//! Clients that take connections and say nothing, that do not read, or that speak something else.

use std::process::Command;
use std::time::Duration;

use fieldwarden::proto::broker_service_client::BrokerServiceClient;
use fieldwarden::proto::*;
use futures_util::future::join_all;
use http_body_util::Full;
use prost::Message;
use prost::bytes::Bytes;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::transport::{Channel, Endpoint};
use tower::ServiceExt;

use crate::bounds::check_peak;
use crate::certificates::Keys;
use crate::cluster::Cluster;
use crate::gate::Gated;
use crate::overload::{capped, verdict};
use crate::postgres::Postgres;
use crate::probes::Probes;
use crate::support::*;

const HTTP2_START: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

async fn connections(address: &str, count: usize, said: &[u8]) -> Vec<TcpStream> {
    fieldwarden_service::listen::connections_per_port(4_096, 4).unwrap();
    let mut open = Vec::new();
    for _ in 0..count {
        let mut connection = TcpStream::connect(address).await.unwrap();
        connection.write_all(said).await.unwrap();
        open.push(connection);
    }
    open
}

async fn are_closed_soon(connections: Vec<TcpStream>) {
    for mut connection in connections {
        let end = tokio::time::timeout(Duration::from_secs(60), connection.read_to_end(&mut Vec::new())).await;
        assert!(end.is_ok(), "a connection was still open after a minute");
    }
}

fn claim(name: impl ToString) -> ProposeRequest {
    proposal(&resource("gke.NodePool", &name.to_string()), "me", r#"{"a":1}"#, Some("{}"))
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn idle_connections_to_any_port_keep_nobody_out_under_a_cap_on_files_and_memory() {
    let (postgres, probes, page) = (Postgres::start(), Probes::at_free_port(), Probes::at_free_port());
    let script = r#"ulimit -n 1024 && ulimit -d 524288 && exec "$@""#;
    let mut serve = Command::new("sh");
    serve.args(["-c", script, "sh", BINARY, "serve", "--policies", "builtin", "--database-url", &postgres.url]);
    let server = Server::start_with(serve.args(["--metrics-listen", &probes.address, "--ui-listen", &page.address]));
    let (grpc, remote) = (server.url.trim_start_matches("http://"), server.remote().await);
    let mut watch = remote.history().watch_events(WatchEventsRequest::default()).await.unwrap().into_inner();

    let asked_once = b"GET /favicon.ico HTTP/1.1\r\nhost: localhost\r\n\r\n";
    let mut silent = Vec::new();
    for (address, said) in [(&*probes.address, &asked_once[..]), (&page.address, asked_once), (grpc, HTTP2_START)] {
        let _idle = connections(address, 1_200, said).await;
        silent.extend(connections(address, 50, b"").await);
        silent.extend(connections(address, 50, b"GET / HTTP/1.1\r\nhost: never-finished").await);
        assert_eq!([probes.get("livez").0, probes.get("readyz").0, page.get("").0], [200; 3], "{address}");
        reconcile_with(&server.remote().await, claim(address)).await.unwrap();
    }
    assert!(probes.sum("fieldwarden_shed_total", &[r#"limit="connections""#]) > 3_000.0);
    are_closed_soon(silent).await;

    // A watch is never idle, however long it has had nothing to tell.
    let is_last = |event: Event| event.resource.unwrap().name == grpc;
    while !watch.message().await.unwrap().unwrap().event.is_some_and(is_last) {}
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and Kubernetes"]
async fn the_gate_answers_although_all_its_connections_are_taken() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let gated = Gated::start(Cluster::start(""), &server, "--gate enforce").await;
    let (before, silent) = (gated.reviews("passed"), connections(&gated.address, 4_200, b"").await);
    gated.cluster.ask("create configmap crowded");
    assert!(gated.reviews("passed") > before);
    are_closed_soon(silent).await;
}

/// Sends a proposal, and never reads its answer. Gives the code of a refusal, and what keeps the stream open.
async fn ask_without_reading(channel: Channel, request: &ProposeRequest) -> (String, Option<tonic::body::Body>) {
    let message = request.encode_to_vec();
    let body = Bytes::from([&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat());
    let call = http::Request::post("/fieldwarden.v1.BrokerService/Propose").header("content-type", "application/grpc");
    match channel.oneshot(call.body(tonic::body::Body::new(Full::new(body))).unwrap()).await {
        Ok(response) => match tonic::Status::from_header_map(response.headers()) {
            Some(status) => (verdict::<()>(Err(status)), None),
            None => ("OK".to_owned(), Some(response.into_body())),
        },
        Err(_) => ("closed".to_owned(), None),
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn clients_that_never_read_take_bounded_memory_and_others_are_served() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let server = capped(&postgres, &["--metrics-listen", &probes.address]);
    let remote = server.remote().await;
    // Its answer has a megabyte, and comes from the cache.
    let document = serde_json::Value::from_iter((0..100).map(|key| (format!("k{key}"), "x".repeat(3_400)))).to_string();
    let mut wordy = proposal(&resource("gke.NodePool", "wordy"), "me", &document, Some(&document));
    wordy.explain_all = true;
    propose(&remote, &wordy).await;
    let whole = propose(&remote, &wordy).await;
    assert!(whole.encoded_len() > 1_000_000);

    let deaf = Endpoint::from_shared(server.url.clone()).unwrap().initial_stream_window_size(1_024);
    let (channel, mut unread) = (deaf.connect().await.unwrap(), Vec::new());
    for _ in 0..40 {
        unread.push(ask_without_reading(channel.clone(), &wordy).await);
    }
    let verdicts = Vec::from_iter(unread.iter().map(|(verdict, _)| verdict.as_str()));
    assert_eq!(verdicts, [["OK"; 17].as_slice(), &["UNREAD_ANSWERS"; 23]].concat());
    unread.clear();
    let again = async || verdict(BrokerServiceClient::new(channel.clone()).propose(claim("again")).await);
    eventually("OK", again).await;

    let (mut channels, before) = (Vec::new(), probes.sum("fieldwarden_shed_total", &[r#"limit="memory""#]));
    for _ in 0..40 {
        let channel = deaf.connect().await.unwrap();
        unread.extend(join_all((0..15).map(|_| ask_without_reading(channel.clone(), &wordy))).await);
        channels.push(channel);
        assert_eq!(propose(&remote, &wordy).await, whole);
    }
    // Four of them fit in 64 MiB.
    assert!(probes.sum("fieldwarden_shed_total", &[r#"limit="memory""#]) - before >= 36.0);
    check_peak(&server);
}

#[test]
#[ignore = "needs Postgres"]
fn curl_is_told_what_the_port_speaks() {
    let (postgres, keys) = (Postgres::start(), Keys::new());
    let plain = postgres.serve(&[]);
    let secure =
        postgres.serve(&["--tls-cert-file", &keys.path("server.crt"), "--tls-key-file", &keys.path("server.key")]);
    let curl = |url: &str, flags: &str| {
        let mut curl = Command::new("curl");
        curl.args(["-isS", "--noproxy", "*", "--cacert", &keys.path("ca.crt")]).args(flags.split(' '));
        run(curl.arg(format!("{url}/fieldwarden.v1.BrokerService/Propose")), "").success()
    };
    for server in [&plain, &secure] {
        for flags in ["--http1.1", "--http1.1 -d {}", "--http2-prior-knowledge", "--http2-prior-knowledge --json {}"] {
            let printed = curl(&server.url, flags);
            assert!(printed.contains(" 415") && printed.contains("This port speaks gRPC"), "{flags}: {printed}");
        }
        let printed = curl(&server.url, r#"--http2-prior-knowledge -H content-type:application/grpc -d {"a":1}"#);
        assert!(printed.contains("is%20not%20a%20gRPC%20message"), "{printed}");
    }
    assert!(
        curl(&secure.url.replace("https", "http"), "--http1.1").ends_with("This port speaks TLS; write https://\n")
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_request_that_stalls_gives_up_its_place() {
    let postgres = Postgres::start();
    let server = capped(&postgres, &["--max-calls", "1", "--call-timeout", "1h"]);
    let channel = Endpoint::from_shared(server.url.clone()).unwrap().connect().await.unwrap();
    let never = futures_util::stream::pending::<Result<http_body::Frame<Bytes>, tonic::Status>>();
    let call = http::Request::post("/fieldwarden.v1.BrokerService/Propose").header("content-type", "application/grpc");
    let answering = channel.oneshot(call.body(tonic::body::Body::new(http_body_util::StreamBody::new(never))).unwrap());
    let answer = tokio::time::timeout(Duration::from_secs(60), answering).await.unwrap().unwrap();
    assert_eq!(verdict::<()>(Err(tonic::Status::from_header_map(answer.headers()).unwrap())), "STALLED");
    propose(&server.remote().await, &claim("next")).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn an_export_that_has_ended_frees_its_place_although_it_is_not_read() {
    let postgres = Postgres::start();
    let server = capped(&postgres, &[]);
    let deaf = Endpoint::from_shared(server.url.clone()).unwrap().initial_stream_window_size(16);
    let mut admin = admin_service_client::AdminServiceClient::new(deaf.connect().await.unwrap());
    let _unread =
        [admin.export(ExportRequest::default()).await.unwrap(), admin.export(ExportRequest::default()).await.unwrap()];
    eventually(0, async || server.run("export", "").code).await;
}
