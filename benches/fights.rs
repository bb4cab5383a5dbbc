//! Times `fights` and a decision beside 1,000 fights and 1,000 exceptions, on a real Postgres. Run it with
//! `cargo bench --bench fights`.

#[allow(dead_code, reason = "the system tests use the rest")]
#[path = "../tests/system/postgres.rs"]
mod postgres;
#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use fieldwarden::client::Client;
use fieldwarden::proto::ProposeRequest;
use postgres::Postgres;
use support::{Server, proposal, propose, reconcile, resource};

const MANY: usize = 1_000;
const KIND: &str = "apps.Deployment";

fn request(number: usize, live_count: usize) -> ProposeRequest {
    let document = |count| format!(r#"{{"metadata":{{"name":"web"}},"spec":{{"replicas":{count}}}}}"#);
    proposal(&resource(KIND, &format!("shop/web-{number}")), "deploy", &document(2), Some(&document(live_count)))
}

async fn start_fight(remote: &Client, number: usize) {
    for count in 3..7 {
        reconcile(remote, &request(number, count)).await;
    }
}

async fn median_milliseconds(samples: usize, mut work: impl AsyncFnMut(usize)) -> f64 {
    let mut times = Vec::new();
    for sample in 0..samples {
        let started = Instant::now();
        work(sample).await;
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    times[samples / 2]
}

async fn print_row(server: &Server, remote: &Client, title: &str, resources: usize) {
    let command = async |words: &str| median_milliseconds(21, async |_| drop(server.run(words, "").success())).await;
    let (one, all) = (command(&format!("fights {KIND} shop/web-0")).await, command("fights").await);
    // Each has another live value, so that no cache can answer.
    let decide = async |sample: usize| {
        let mut request = request(sample % resources, 10 + sample);
        request.validate_only = true;
        propose(remote, &request).await;
    };
    println!("| {title} | {one:.1} | {all:.1} | {:.3} |", median_milliseconds(5 * MANY, decide).await);
}

#[tokio::main]
async fn main() {
    let postgres = Postgres::start();
    // Only filling is faster for it: what is timed writes nothing.
    postgres.sql("ALTER SYSTEM SET fsync = off; SELECT pg_reload_conf()");
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    println!(
        "| fights, exceptions | `fights KIND NAME`, ms | `fights`, ms | a decision, ms |\n| --- | --- | --- | --- |"
    );

    start_fight(&remote, 0).await;
    print_row(&server, &remote, "1, 0", 1).await;
    for number in 1..MANY {
        start_fight(&remote, number).await;
    }
    print_row(&server, &remote, "1,000, 0", MANY).await;
    let exception = |number| {
        format!(
            "{{kind: {KIND}, for: {{name: shop/web-{number}}}, rules: [{{path: metadata.labels.l{number}, owner: other}}]}}\n"
        )
    };
    server.run("policy apply -", &Vec::from_iter((0..MANY).map(exception)).join("---\n")).success();
    print_row(&server, &remote, "1,000, 1,000", MANY).await;
}
