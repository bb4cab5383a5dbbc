//! The largest inputs that the limits allow, under a cap of 512 MiB.

use fieldwarden::client::Client;
use fieldwarden::proto::history_service_client::HistoryServiceClient;
use fieldwarden::proto::*;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tonic::transport::Endpoint;

use crate::message;
use crate::overload::{capped, verdict};
use crate::postgres::Postgres;
use crate::probes::Probes;
use crate::support::*;

pub fn members(count: usize, value: u32) -> Value {
    Value::from_iter((0..count).map(|number| (format!("k{number}"), value)))
}

pub fn mib_in_status(server: &Server, label: &str) -> u32 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix(label)?.strip_suffix("kB")).unwrap();
    kib.trim().parse::<u32>().unwrap() >> 10
}

/// A pod's memory limit counts what is resident. This leaves room under one of 512 MiB.
pub fn check_peak(server: &Server) {
    let mib = mib_in_status(server, "VmHWM:");
    println!("the broker's peak was {mib} MiB");
    assert!(mib < 448);
}

async fn blamed_paths(remote: &Client, mut request: BlameRequest) -> Vec<String> {
    let mut paths = Vec::new();
    loop {
        let page = remote.history().blame(request.clone()).await.unwrap().into_inner();
        paths.extend(page.fields.into_iter().map(|field| field.path));
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            return paths;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn documents_with_the_most_fields_take_turns_and_larger_ones_are_refused() {
    let postgres = Postgres::start();
    // `capped` would also count unused stacks, and the address space that the allocator reserves 128 MiB at a time.
    let server = postgres.serve(&["--call-timeout", "5m"]);
    let remote = server.remote().await;
    apply_policy(&remote, "{kind: k, fields: {items: {keys: [name]}}}").await;
    let wish =
        |name: &str, manager, desired: Value| proposal(&resource("k", name), manager, &desired.to_string(), Some("{}"));
    let ask = async |request| verdict(remote.broker().propose(request).await);
    let with_key = |bytes| {
        let mut item = members(3_000, 1);
        item["name"] = json!("x".repeat(bytes));
        json!({"items": [item]})
    };

    let largest =
        [wish("a", "me", members(50_000, 1)), wish("b", "me", members(50_000, 1)), wish("c", "me", with_key(2_500))];
    let answers = join_all(largest.iter().map(|request| reconcile(&remote, request))).await;
    assert!(answers.iter().all(|answer| answer.outcome() == Outcome::Update));
    let paths = blamed_paths(&remote, message!(BlameRequest { resource: resource("k", "a") })).await;
    assert!(paths.len() == 50_000 && paths.is_sorted_by(|a, b| a < b));

    let deep = (0..90).fold(members(49_000, 1), |inner, _| json!({"a": inner}));
    for desired in
        [members(50_001, 1), members(250_000, 1), json!({"zeros": vec![0; 1_500_000]}), with_key(20_000), deep]
    {
        assert_eq!(ask(wish("d", "me", desired)).await, "LIMIT_EXCEEDED");
    }
    assert_eq!(ask(wish("a", "other", json!({"one": 1, "more": 2}))).await, "LIMIT_EXCEEDED");

    let mut verdicts = Vec::new();
    for manager in ["m1", "m2", "m3", "m4", "m5", "m6", "m7"] {
        verdicts.push(ask(wish("e", manager, json!({manager: "x".repeat(3_000_000)}))).await);
    }
    assert_eq!(verdicts, ["OK", "OK", "OK", "OK", "OK", "LIMIT_EXCEEDED", "LIMIT_EXCEEDED"]);
    let mut verdicts = Vec::new();
    for bytes in [1, 3_000_000] {
        for manager in (0..20).map(|number| format!("m{number}")) {
            let (desired, live) = (json!({"a": manager.repeat(bytes / 3 + 1)}).to_string(), r#"{"a":"first"}"#);
            verdicts.push(ask(proposal(&resource("k", "f"), &manager, &desired, Some(live))).await);
        }
    }
    assert!(verdicts[..28].iter().all(|verdict| verdict == "OK") && verdicts[39] == "LIMIT_EXCEEDED", "{verdicts:?}");
    check_peak(&server);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_long_fight_over_a_long_value_stores_little_and_can_be_looked_back_on() {
    let postgres = Postgres::start();
    let server = capped(&postgres, &[]);
    let (remote, pool) = (server.remote().await, resource("gke.NodePool", "web"));
    let [ours, theirs] = ["o", "t"].map(|letter| json!({"a": letter.repeat(900_000)}).to_string());
    reconcile(&remote, &proposal(&pool, "me", &ours, Some(&ours))).await;
    let blame = async |time| {
        let mut request = message!(BlameRequest { resource: pool.clone() });
        request.time = time;
        remote.history().blame(request).await.unwrap().into_inner()
    };
    let first = blame(None).await;
    for _ in 0..60 {
        assert_eq!(reconcile(&remote, &proposal(&pool, "me", &ours, Some(&theirs))).await.patch_json, ours);
    }
    assert_eq!(blame(first.time).await, first);
    let export = server.run("export", "").success();
    assert!(export.len() < 6 << 20, "{}", export.len());
    check_peak(&server);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn watchers_that_do_not_read_take_little_and_miss_nothing() {
    let postgres = Postgres::start();
    let server = capped(&postgres, &["--call-timeout", "5m"]);
    let remote = server.remote().await;
    let long = |round| Value::from_iter((0..20).map(|number| (format!("k{number}"), format!("{round}").repeat(1_500))));
    for round in 10..50 {
        reconcile(&remote, &proposal(&resource("gke.NodePool", "web"), "me", &long(round).to_string(), Some("{}")))
            .await;
    }
    let filter = message!(EventFilter { name: "web", start_time: Timestamp::default() });
    let endpoint = Endpoint::from_shared(server.url.clone()).unwrap().initial_stream_window_size(16 << 10);
    let channel = endpoint.initial_connection_window_size(64 << 20).connect().await.unwrap();
    let watch = async |_| {
        let request = message!(WatchEventsRequest { filter: filter.clone() });
        HistoryServiceClient::new(channel.clone()).watch_events(request).await.unwrap().into_inner()
    };
    let mut watches = join_all((0..256).map(watch)).await;
    let mut stored = crate::story::events(&remote, &filter, 0).await;
    while let Some(expected) = stored.pop() {
        let event = loop {
            if let Some(event) = watches[0].message().await.unwrap().unwrap().event {
                break event;
            }
        };
        assert_eq!(event, expected);
    }
    check_peak(&server);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn many_kinds_and_managers_lose_no_kind_in_the_metrics() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let server = postgres.serve(&["--metrics-listen", &probes.address]);
    let remote = server.remote().await;
    for kind in (0..40).map(|number| format!("k{number}")) {
        apply_policy(&remote, &format!("kind: {kind}")).await;
        let managers = Vec::from_iter((0..60).map(|number| format!("m{number}")));
        join_all(
            managers
                .iter()
                .map(async |name| propose(&remote, &proposal(&resource(&kind, name), name, "{}", Some("{}"))).await),
        )
        .await;
    }
    assert_eq!(probes.sum("fieldwarden_decisions_total", &[r#"kind="k39""#]), 60.0);
}
