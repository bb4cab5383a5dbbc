//! Times the web page's views of a resource with 100,000 events, of one with 5,000 fields, and of 500 with 10,000 or
//! 100,000 events between them, on a real Postgres. Run it with `cargo bench --bench pages`. It needs curl.

#[allow(dead_code, reason = "the system tests use the rest")]
#[path = "../tests/system/postgres.rs"]
mod postgres;
#[path = "../tests/support/mod.rs"]
mod support;

use std::process::Command;

use chrono::{SecondsFormat, Utc};
use fieldwarden::client::Client;
use fieldwarden::proto::{ObserveRequest, ResourceRef, observe_request};
use futures_util::{StreamExt, stream};
use postgres::{Postgres, free_port};
use support::{apply_policy, proposal, propose, resource, run};

const EVENTS: usize = 100_000;
const FIELDS: usize = 5_000;
const RESOURCES: usize = 500;
const SAMPLES: usize = 7;

/// The median in milliseconds, and the page's size in bytes.
fn time(url: &str) -> (f64, usize) {
    let fetch = |_| {
        let ran = run(Command::new("curl").args(["-sSfL", "--noproxy", "*", "-w", "%{stderr}%{time_total}", url]), "");
        let seconds = ran.stderr.clone();
        let bytes = ran.success().len();
        (seconds.parse::<f64>().unwrap() * 1e3, bytes)
    };
    let mut samples = Vec::from_iter((0..SAMPLES).map(fetch));
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    samples[SAMPLES / 2]
}

/// Outside writes to `RESOURCES` resources, by four writers in turn.
async fn write_to_many(remote: &Client, scope: &str, events: usize) {
    let write = async |number: usize| {
        let (round, name) = (number / RESOURCES, format!("shop/web-{}", number % RESOURCES));
        let request = ObserveRequest {
            resource: Some(ResourceRef { scope: scope.to_owned(), ..resource("widget", &name) }),
            version: 1 + round as i64,
            writer: format!("writer-{}", round % 4),
            before_json: format!(r#"{{"size":{round}}}"#),
            result: Some(observe_request::Result::AfterJson(format!(r#"{{"size":{}}}"#, round + 1))),
            ..Default::default()
        };
        remote.broker().observe(request).await.unwrap();
    };
    stream::iter(0..events).map(write).buffered(16).collect::<()>().await;
}

#[tokio::main]
async fn main() {
    let postgres = Postgres::start();
    // Only filling is faster for it: the views write nothing.
    postgres.sql("ALTER SYSTEM SET fsync = off; SELECT pg_reload_conf()");
    let site = format!("127.0.0.1:{}", free_port());
    let server = postgres.serve(&["--ui-listen", &site]);
    let remote = server.remote().await;
    apply_policy(&remote, "kind: widget").await;

    let wide = serde_json::Value::from_iter((0..FIELDS).map(|key| (format!("key-{key}"), key))).to_string();
    propose(&remote, &proposal(&resource("widget", "wide"), "deploy", &wide, Some(&wide))).await;

    let document = |image, size| format!(r#"{{"image":{image},"size":{size},"region":"north"}}"#);
    let mut early = String::new();
    // A round leaves three events: a landed write, an outside change and a decision.
    for round in 0..EVENTS.div_ceil(3) {
        let (desired, live) = (document(round + 1, 0), document(round, round));
        propose(&remote, &proposal(&resource("widget", "old"), "deploy", &desired, Some(&live))).await;
        if round == 0 {
            early = Utc::now().to_rfc3339_opts(SecondsFormat::Micros, true);
        }
    }
    write_to_many(&remote, "busier", 100_000).await;
    write_to_many(&remote, "busy", 10_000).await;
    let count = "VACUUM ANALYZE; SELECT sum(json_array_length(events::json -> 'events')) FROM fieldwarden.commits";
    println!("{} events\n\n| view | ms | bytes |\n| --- | --- | --- |", postgres.sql(count));

    for (name, view) in [
        ("the overview, with a timeline of 10,000 events", "?scope=busy".to_owned()),
        ("the same with 100,000", "?scope=busier".to_owned()),
        ("the same of all scopes", String::new()),
        ("a resource with many events", "resource?kind=widget&name=old".to_owned()),
        ("the same, before nearly all of them", format!("resource?kind=widget&name=old&at={early}")),
        ("a field in every event", "field?kind=widget&name=old&path=image".to_owned()),
        ("a field only in the first", "field?kind=widget&name=old&path=region".to_owned()),
        ("a resource with many fields", "resource?kind=widget&name=wide".to_owned()),
    ] {
        let (milliseconds, bytes) = time(&format!("http://{site}/{view}"));
        println!("| {name} | {milliseconds:.1} | {bytes} |");
    }
}
