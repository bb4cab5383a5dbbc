//! What is counted, how many series that makes, and a collector that is no help.
//! tests/observability has the dashboards and the OTLP receivers.

use fieldwarden::client::Client;
use fieldwarden::proto::*;
use futures_util::{StreamExt, stream};

use crate::postgres::{Postgres, free_port};
use crate::probes::Probes;
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn decisions_are_counted_by_what_they_did() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let server = postgres.serve(&["--metrics-listen", &probes.address]);
    let (remote, web) = (server.remote().await, resource("k", "secret-name"));
    apply_policy(&remote, "{kind: k, fight: {after: 1}, rules: [{name: scaled, path: size, mode: onChange}]}").await;
    let (wish, drifted) = (r#"{"size":1,"image":1}"#, Some(r#"{"size":2,"image":2}"#));
    reconcile(&remote, &proposal(&web, "argo/web", wish, None)).await;
    reconcile(&remote, &proposal(&web, "argo/web", wish, drifted)).await;
    let mut rival = proposal(&web, "helm", r#"{"image":3}"#, Some(wish));
    for validate_only in [false, false, false, true] {
        rival.validate_only = validate_only;
        propose(&remote, &rival).await;
    }
    server.run("blame k nothing", "").fails_with(1, "NOT_FOUND");

    let expected = [
        ("fieldwarden_decisions_total", r#"kind="k",manager="argo",outcome="UPDATE""#, 1.0),
        ("fieldwarden_decisions_total", r#"outcome="BLOCKED""#, 3.0),
        ("fieldwarden_fields_total", r#"reason="CREATED""#, 2.0),
        ("fieldwarden_drift_total", r#"result="kept",rule="scaled""#, 1.0),
        ("fieldwarden_drift_total", r#"result="reverted",rule="(none)""#, 1.0),
        ("fieldwarden_fights_total", r#"manager="argo""#, 1.0),
        ("fieldwarden_conflicts_total", r#"manager="helm",owner="argo""#, 3.0),
        ("rpc_server_call_duration_seconds_count", r#"rpc_method="fieldwarden.v1.BrokerService/Propose""#, 6.0),
        ("rpc_server_call_duration_seconds_count", r#"rpc_response_status_code="NOT_FOUND""#, 1.0),
    ];
    for (metric, labels, value) in expected {
        assert_eq!(probes.sum(metric, &Vec::from_iter(labels.split(','))), value, "{metric} {labels}");
    }
    let text = probes.get("metrics").1;
    assert!(text.contains(r#"le="0.0001""#) && !text.contains("secret-name") && !text.contains("image"), "{text}");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn fifteen_hundred_managers_make_fewer_series_than_that() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let server = postgres.serve(&["--metrics-listen", &probes.address]);
    let remote = server.remote().await;
    let play = async |number: usize| {
        let (pool, manager) = (resource("gke.NodePool", &format!("pool-{}", number / 3)), format!("\"m{number}\\"));
        reconcile(&remote, &proposal(&pool, &manager, &format!(r#"{{"a":{number},"b{number}":1}}"#), Some("{}"))).await;
        let unknown = proposal(&resource(&format!("kind-{number}"), "r"), &manager, "{}", None);
        remote.broker().propose(unknown).await.unwrap_err();
    };
    stream::iter(0..1_500).for_each_concurrent(16, play).await;
    assert_eq!(probes.sum("fieldwarden_decisions_total", &[]), 1_500.0);
    let series = probes.get("metrics").1.lines().filter(|line| !line.starts_with('#')).count();
    assert!(series < 1_000, "{series}");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_collector_that_is_down_or_silent_fails_no_call_and_the_trace_id_is_kept() {
    const TRACE_ID: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
    let (postgres, silent) = (Postgres::start(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let collectors = [
        (silent.local_addr().unwrap().port(), "grpc"),
        (silent.local_addr().unwrap().port(), "http/protobuf"),
        (free_port(), "grpc"),
    ];
    for (number, (port, protocol)) in collectors.into_iter().enumerate() {
        let endpoint = format!("http://127.0.0.1:{port}");
        // A call that waited for an export would outlast its own limit.
        let variables = [
            ("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str()),
            ("OTEL_EXPORTER_OTLP_PROTOCOL", protocol),
            ("OTEL_EXPORTER_OTLP_TIMEOUT", "600000"),
            ("OTEL_BSP_MAX_QUEUE_SIZE", "16"),
            ("OTEL_METRIC_EXPORT_INTERVAL", "10"),
        ];
        let serve = ["serve", "--database-url", &postgres.url, "--policies", "builtin", "--log-level", "debug"];
        let server = Server::start_with(command().envs(variables).args(serve));
        let traced = Client::builder(&server.url).trace_context(|headers| {
            headers.insert("traceparent".to_owned(), format!("00-{TRACE_ID}-00f067aa0ba902b7-01"));
        });
        let (remote, name) = (traced.build().unwrap(), format!("pool-{number}"));
        for _ in 0..300 {
            let answer =
                propose(&remote, &proposal(&resource("gke.NodePool", &name), "me", r#"{"a":1}"#, Some(r#"{"a":1}"#)))
                    .await;
            assert_eq!(answer.outcome(), Outcome::NoChange);
        }
        assert!(server.log().lines().any(|line| line.contains("decided") && line.contains(TRACE_ID)));
        assert_eq!(
            server.run(&format!("history gke.NodePool {name} -o json"), "").json()["events"][0]["traceId"],
            TRACE_ID
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn an_unknown_exporter_is_named_and_the_known_ones_go_on() {
    let (postgres, collector) = (Postgres::start(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (endpoint, (paths, received)) =
        (format!("http://{}", collector.local_addr().unwrap()), std::sync::mpsc::channel());
    let routes = axum::Router::new().fallback(async move |uri: http::Uri| paths.send(uri.to_string()).unwrap());
    tokio::spawn(axum::serve(collector, routes).into_future());
    let variables = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str()),
        ("OTEL_METRICS_EXPORTER", "prometheus"),
        ("OTEL_LOGS_EXPORTER", "console"),
        ("OTEL_TRACES_EXPORTER", "OTLP, console"),
    ];
    let server = Server::start_with(command().args(["serve", "--database-url", &postgres.url]).envs(variables));
    server.run("list", "").success();
    for warning in [
        r#"ignoring "prometheus" in OTEL_METRICS_EXPORTER; pass --metrics-listen"#,
        r#"ignoring "console" in OTEL_LOGS_EXPORTER"#,
        r#"ignoring "console" in OTEL_TRACES_EXPORTER"#,
    ] {
        assert!(server.log().contains(warning), "{}", server.log());
    }
    assert!(server.terminate().success());
    assert_eq!(std::collections::BTreeSet::from_iter(received.try_iter()), ["/v1/traces".to_owned()].into());
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_set_back_that_loses_the_race_for_its_version_counts_once_under_its_rule() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let server = postgres.serve(&["--metrics-listen", &probes.address]);
    let (remote, web, wish) = (server.remote().await, resource("k", "web"), r#"{"size":1}"#);
    apply_policy(&remote, "{kind: k, fight: {after: 1}, rules: [{name: sized, path: size}]}").await;
    reconcile(&remote, &proposal(&web, "me", wish, Some(wish))).await;
    for size in 2..7 {
        let request = proposal(&web, "me", wish, Some(&format!(r#"{{"size":{size}}}"#)));
        let lost = propose(&remote, &request).await;
        propose(&remote, &request).await;
        remote.broker().confirm(confirmation(&request, &lost, WriteResult::Failed)).await.unwrap();
        reconcile(&remote, &request).await;
        reconcile(&remote, &proposal(&web, "me", wish, Some(wish))).await;
    }
    for metric in ["fieldwarden_drift_total", "fieldwarden_fights_total"] {
        assert_eq!([probes.sum(metric, &[]), probes.sum(metric, &[r#"rule="sized""#])], [5.0; 2], "{metric}");
    }
}
