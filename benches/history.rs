//! Times the operator's queries over gRPC on a real Postgres, at a tenth of the size and then at the
//! whole: 100,000 resources and 2 million events. Run it with `cargo bench --bench history`.

#[allow(dead_code, reason = "the system tests use the rest")]
#[path = "../tests/system/postgres.rs"]
mod postgres;
#[path = "../tests/support/mod.rs"]
mod support;

use std::ops::Range;
use std::time::{Instant, SystemTime};

use fieldwarden::client::Client;
use fieldwarden::proto::*;
use futures_util::{StreamExt, stream};
use postgres::Postgres;
use support::{apply_policy, proposal, propose};

const RESOURCES: usize = 100_000;
const KINDS: usize = 10;
/// Each round but the first leaves three events: a landed write, an outside change and a decision.
const ROUNDS: usize = 7;
const SAMPLES: usize = 15;

fn widget(number: usize) -> ResourceRef {
    let (kind, scope) = (format!("kind-{}", number % KINDS), format!("scope-{}", number % 97));
    message!(ResourceRef { kind: kind, scope: scope, name: format!("widget-{number}") })
}

/// Gives a resource its history. Returns the id of its last decision.
async fn live_through(remote: &Client, number: usize) -> String {
    let (resource, manager) = (widget(number), format!("manager-{}", number % 23));
    let document = |image, size| format!(r#"{{"image":{image},"size":{size},"labels":{{"team-{}":1}}}}"#, number % 53);
    let mut decision = String::new();
    for round in 0..ROUNDS {
        let request = proposal(&resource, &manager, &document(round + 1, 0), Some(&document(round, round)));
        decision = propose(remote, &request).await.decision_id;
    }
    if number.is_multiple_of(100) {
        propose(remote, &proposal(&resource, "rival", r#"{"image":0}"#, Some(&document(ROUNDS, ROUNDS)))).await;
        let a_day = Duration::from(std::time::Duration::from_secs(86_400));
        let hold = message!(HoldRequest { resource: resource, manager: "on-call", duration: a_day, because: "bench" });
        remote.admin().hold(hold).await.unwrap();
    }
    decision
}

async fn fill(remote: &Client, numbers: Range<usize>) {
    stream::iter(numbers).map(|number| live_through(remote, number)).buffer_unordered(128).count().await;
}

enum Query {
    Blame(BlameRequest),
    History(EventFilter),
    List(Selector, ResourceCondition),
}

impl Query {
    /// How many rows the first page has.
    async fn ask(&self, remote: &Client) -> usize {
        let mut client = remote.history();
        match self {
            Self::Blame(request) => client.blame(request.clone()).await.unwrap().into_inner().fields.len(),
            Self::History(filter) => {
                let request = message!(ListEventsRequest { filter: filter.clone() });
                client.list_events(request).await.unwrap().into_inner().events.len()
            }
            Self::List(selector, condition) => {
                let request = message!(ListResourcesRequest { selector: selector.clone(), condition: *condition });
                client.list_resources(request).await.unwrap().into_inner().resources.len()
            }
        }
    }

    /// The median in milliseconds, and the rows.
    async fn time(&self, remote: &Client) -> (f64, usize) {
        let (rows, mut times) = (self.ask(remote).await, Vec::new());
        for _ in 0..SAMPLES {
            let start = Instant::now();
            self.ask(remote).await;
            times.push(start.elapsed());
        }
        times.sort();
        (times[SAMPLES / 2].as_secs_f64() * 1e3, rows)
    }
}

fn queries(early: Timestamp, decision: &str) -> Vec<(&'static str, Query)> {
    macro_rules! history { ($($filter:tt)*) => { Query::History(message!(EventFilter { $($filter)* })) } }
    macro_rules! list {
        ($($selector:tt)*) => { Query::List(message!(Selector { $($selector)* }), ResourceCondition::Unspecified) }
    }
    let those = |condition| Query::List(Selector::default(), condition);
    vec![
        ("blame", Query::Blame(message!(BlameRequest { resource: widget(1) }))),
        ("blame --at", Query::Blame(message!(BlameRequest { resource: widget(1), time: early }))),
        ("history", Query::History(EventFilter::default())),
        ("history of a kind", history!(kind: "kind-1")),
        ("history of a resource", history!(kind: "kind-1", name: "widget-1")),
        ("history --scope", history!(scope: "scope-1".to_owned())),
        ("history --manager", history!(manager: "manager-1")),
        ("history --manager, rare", history!(manager: "rival")),
        ("history --path", history!(path: "labels.team-1")),
        ("history --path, a pattern", history!(path: "labels.*")),
        ("history --reason, rare", history!(reason: Reason::OwnedByOther)),
        ("history --type, rare", history!(r#type: EventType::Hold)),
        ("history --decision", history!(decision_id: decision)),
        ("history --since", history!(start_time: early)),
        ("history --until", history!(end_time: early)),
        ("list", those(ResourceCondition::Unspecified)),
        ("list of a kind", list!(kind: "kind-1")),
        ("list --scope", list!(scope: "scope-1".to_owned())),
        ("list --manager", list!(manager: "manager-1")),
        ("list --manager, rare", list!(manager: "rival")),
        ("list --blocked", those(ResourceCondition::Blocked)),
        ("list --fighting", those(ResourceCondition::Fighting)),
        ("list --held", those(ResourceCondition::Held)),
        ("list --overridden", those(ResourceCondition::Overridden)),
        ("list --stuck", those(ResourceCondition::InFlight)),
    ]
}

#[tokio::main]
async fn main() {
    let postgres = Postgres::start();
    // Only filling is faster for it: the queries write nothing.
    postgres.sql("ALTER SYSTEM SET fsync = off; SELECT pg_reload_conf()");
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    for kind in 0..KINDS {
        apply_policy(&remote, &format!("kind: kind-{kind}")).await;
    }
    fill(&remote, 1..500).await;
    let decision = live_through(&remote, 0).await;
    let queries = queries(chrono::DateTime::<chrono::Utc>::from(SystemTime::now()).into(), &decision);

    let mut columns = Vec::new();
    for numbers in [500..RESOURCES / 10, RESOURCES / 10..RESOURCES] {
        fill(&remote, numbers.clone()).await;
        let count = "VACUUM ANALYZE; SELECT sum(json_array_length(events::json -> 'events')) FROM fieldwarden.commits";
        println!("{} resources, {} events", numbers.end, postgres.sql(count));
        columns.push(stream::iter(&queries).then(|(_, query)| query.time(&remote)).collect::<Vec<_>>().await);
    }
    println!("\n| query | rows | a tenth, ms | all, ms | ratio |\n| --- | --- | --- | --- | --- |");
    for (((name, _), (tenth, _)), (whole, rows)) in queries.iter().zip(&columns[0]).zip(&columns[1]) {
        println!("| {name} | {rows} | {tenth:.1} | {whole:.1} | {:.1} |", whole / tenth);
    }
    println!("\nThe database takes {}.", postgres.sql("SELECT pg_size_pretty(pg_database_size('postgres'))"));
}
