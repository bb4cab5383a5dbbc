//! A watch neither loses nor repeats an event.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chrono::TimeDelta;
use fieldwarden::client::Client;
use fieldwarden::internal::broker::ManualClock;
use fieldwarden::proto::*;
use sqlx::{Connection, Executor};
use tonic::Code;

use crate::postgres::Postgres;
use crate::support::*;
use crate::{message, story};

/// Takes up to `most` events from `cursor` on, and moves it. It stops early at the resource called `end`.
async fn take(remote: &Client, cursor: &mut String, most: usize) -> Result<Vec<Event>, Code> {
    let mut stream = remote
        .history()
        .watch_events(message!(WatchEventsRequest { cursor: &*cursor }))
        .await
        .map_err(|status| status.code())?
        .into_inner();
    let mut events = Vec::<Event>::new();
    while let Ok(Some(response)) = stream.message().await {
        *cursor = response.cursor;
        events.extend(response.event);
        if events.len() == most || events.last().is_some_and(is_end) {
            break;
        }
    }
    Ok(events)
}

fn is_end(event: &Event) -> bool {
    event.resource.as_ref().unwrap().name == "end"
}

fn by_resource(events: impl Iterator<Item = Event>) -> HashMap<String, Vec<String>> {
    let mut ids = HashMap::<_, Vec<_>>::new();
    events.for_each(|event| ids.entry(event.resource.unwrap().name).or_default().push(event.id));
    ids
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_watcher_that_keeps_being_cut_off_sees_each_event_of_16_writers_once_and_in_order() {
    let postgres = Postgres::start();
    let replicas = [postgres.serve(&[]), postgres.serve(&[])];
    let remotes = [replicas[0].remote().await, replicas[1].remote().await];
    let mut cursor = String::new();
    take(&remotes[0], &mut cursor, 0).await.unwrap();

    let is_done = Arc::new(AtomicBool::new(false));
    let writers: Vec<_> = (0..16)
        .map(|writer| {
            let (remote, is_done) = (remotes[writer % 2].clone(), Arc::clone(&is_done));
            tokio::spawn(async move {
                for round in (0..60).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                    let pool = resource("gke.NodePool", &format!("pool-{}", (writer + round) % 5));
                    reconcile(
                        &remote,
                        &proposal(&pool, &format!("w{writer}"), &format!(r#"{{"f{writer}":{round}}}"#), Some("{}")),
                    )
                    .await;
                }
            })
        })
        .collect();

    let mut seen = Vec::new();
    for cut in 0..60 {
        // Every tenth connection is to a replica that is killed afterwards.
        let doomed = (cut % 10 == 9).then(|| postgres.serve(&[]));
        let remote = if let Some(doomed) = &doomed { doomed.remote().await } else { remotes[cut % 2].clone() };
        seen.extend(take(&remote, &mut cursor, 1 + cut % 17).await.unwrap());
    }
    is_done.store(true, Ordering::Relaxed);
    futures_util::future::try_join_all(writers).await.unwrap();
    propose(&remotes[0], &proposal(&resource("gke.NodePool", "end"), "w", "{}", None)).await;
    seen.extend(take(&remotes[1], &mut cursor, usize::MAX).await.unwrap());

    let stored = story::events(&remotes[0], &EventFilter::default(), 0).await;
    assert!(seen.len() > 500);
    assert_eq!(
        by_resource(seen.into_iter()),
        by_resource(stored.into_iter().rev().filter(|event| event.r#type() != EventType::PolicyChange))
    );
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn an_event_that_commits_after_a_later_one_is_not_lost() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    let (mut cursor, pool) = (String::new(), |name| proposal(&resource("gke.NodePool", name), "w", "{}", None));
    take(&remote, &mut cursor, 0).await.unwrap();
    // The first write has its transaction id and sequence number, and then waits.
    let mut blocker = sqlx::PgConnection::connect(&postgres.url).await.unwrap();
    let stall = "SELECT pg_advisory_lock(1);
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
        CREATE TRIGGER stall AFTER INSERT ON fieldwarden.commits FOR EACH ROW WHEN (NEW.name = 'slow') EXECUTE FUNCTION stall()";
    blocker.execute(stall).await.unwrap();

    let (slow, end) = (pool("slow"), pool("end"));
    let overtake = async {
        while postgres.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") == "0" {
            tokio::task::yield_now().await;
        }
        propose(&remote, &end).await;
        // Several polls of the watch pass before the slow write commits.
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        blocker.close().await.unwrap();
    };
    let (_, (), seen) = tokio::join!(propose(&remote, &slow), overtake, take(&remote, &mut cursor, usize::MAX));
    assert_eq!(
        seen.unwrap().into_iter().map(|event| event.resource.unwrap().name).collect::<Vec<_>>(),
        ["slow", "end"]
    );
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_cursor_that_is_too_old_or_from_elsewhere_is_refused() {
    let (postgres, elsewhere, clock) = (Postgres::start(), Postgres::start(), ManualClock::default());
    let (broker, remote) = postgres.serve_with_clock(&clock, 0).await;
    let (mut old, mut fresh) = (String::new(), String::new());
    take(&remote, &mut old, 0).await.unwrap();
    story::tell(&remote, &clock).await;
    take(&remote, &mut fresh, 0).await.unwrap();
    broker.prune(TimeDelta::minutes(20)).await.unwrap();
    assert_eq!(take(&remote, &mut old, 0).await, Err(Code::OutOfRange));
    assert_eq!(take(&remote, &mut fresh, 0).await, Ok(Vec::new()));
    assert_eq!(take(&elsewhere.serve_with_clock(&clock, 0).await.1, &mut fresh, 0).await, Err(Code::OutOfRange));
    assert_eq!(take(&remote, &mut "nonsense".to_owned(), 0).await, Err(Code::InvalidArgument));
}

async fn touch(remote: &Client, name: &str) {
    let request = proposal(&resource("gke.NodePool", name), "w", "{}", None);
    eventually(true, async || remote.broker().propose(request.clone()).await.is_ok()).await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn after_an_import_and_a_sweep_a_watch_still_finds_what_is_left() {
    let (postgres, clock) = (Postgres::start(), ManualClock::default());
    let export = std::fs::read_to_string(repository("tests/fixtures/format-1/export")).unwrap();
    postgres.serve(&["--retention", "36500d"]).run("import", &export).success();
    clock.set(story::start() + TimeDelta::minutes(20));
    let (broker, remote) = postgres.serve_with_clock(&clock, 0).await;
    assert!(broker.prune(TimeDelta::minutes(10)).await.unwrap() > 0);
    touch(&remote, "end").await;

    let filter = message!(EventFilter { start_time: Timestamp::from(story::start()) });
    let mut watch =
        remote.history().watch_events(message!(WatchEventsRequest { filter: filter.clone() })).await.unwrap();
    let mut cursor = watch.get_mut().message().await.unwrap().unwrap().cursor;
    let (seen, stored) =
        (take(&remote, &mut cursor, usize::MAX).await.unwrap(), story::events(&remote, &filter, 0).await);
    assert!(seen.len() > 5);
    let ids = |events: Vec<Event>| std::collections::BTreeSet::from_iter(events.into_iter().map(|event| event.id));
    assert_eq!(ids(seen), ids(stored));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_watch_goes_on_after_a_failover_or_restore_unless_that_has_lost_what_it_saw() {
    let original = Postgres::start();
    let proxy = crate::proxy::Proxy::start(original.port).await;
    let server = Server::start(&["--database-url", &proxy.database_url, "--policies", "builtin"]);
    let (remote, mut early) = (server.remote().await, String::new());
    original.sql(&"SELECT pg_current_xact_id();".repeat(300));
    touch(&remote, "before").await;
    let (standby, restored) = (original.standby(), Postgres::start());
    standby.sql("SELECT pg_promote()");
    restored.sql(&original.dump());
    // These ids are given out again by the standby.
    original.sql(&"SELECT pg_current_xact_id();".repeat(10));
    take(&remote, &mut early, 0).await.unwrap();
    let mut late = early.clone();
    touch(&remote, "end").await;
    take(&remote, &mut late, usize::MAX).await.unwrap();

    proxy.lead_to(standby.port);
    touch(&remote, "end").await;
    standby.sql(&"SELECT pg_current_xact_id();".repeat(30));
    eventually(Err(Code::OutOfRange), async || take(&remote, &mut late.clone(), 0).await).await;
    assert!(is_end(&take(&remote, &mut early.clone(), 1).await.unwrap()[0]));

    // Its transaction ids are far lower, and the broker has not been restarted.
    proxy.lead_to(restored.port);
    touch(&remote, "after").await;
    eventually(Err(Code::OutOfRange), async || take(&remote, &mut early.clone(), 0).await).await;
    let mut fresh = String::new();
    take(&remote, &mut fresh, 0).await.unwrap();
    touch(&remote, "end").await;
    assert!(is_end(&take(&remote, &mut fresh, 1).await.unwrap()[0]));
}
