//! A replica decides a change from its caches, without a read. Whatever they have missed must still count.

use chrono::TimeDelta;
use fieldwarden::client::{Client, error_reason};
use fieldwarden::internal::store::{Database, NewCommit, Snapshot, Store};
use fieldwarden::proto::*;
use fieldwarden_core::engine::{ResourceKey, State};
use uuid::Uuid;

use crate::postgres::Postgres;
use crate::probes::Probes;
use crate::support::*;

/// A change of the count from one less.
fn resize(name: &str, count: u32) -> ProposeRequest {
    let [desired, live] = [count, count - 1].map(|count| format!(r#"{{"count":{count}}}"#));
    proposal(&resource("k", name), "ci", &desired, Some(&live))
}

/// Two replicas, of which the first has just resized each of `names` to 1.
async fn replicas(postgres: &Postgres, names: &[&str]) -> ([Server; 2], [Client; 2]) {
    let servers = [postgres.serve(&[]), postgres.serve(&[])];
    let remotes = [servers[0].remote().await, servers[1].remote().await];
    apply_policy(&remotes[0], "kind: k").await;
    for name in names {
        reconcile(&remotes[0], &resize(name, 1)).await;
    }
    (servers, remotes)
}

/// Gives the first replica a fresh reckoning of the time, without which it would presume nothing.
async fn ask_about_another(remote: &Client) {
    propose(remote, &proposal(&resource("k", &Uuid::new_v4().to_string()), "ci", "{}", Some("{}"))).await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn changes_through_one_replica_seldom_read_and_those_through_two_in_turn_seldom_lose_a_race() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let servers = [postgres.serve(&["--metrics-listen", &probes.address]), postgres.serve(&[])];
    let remotes = [servers[0].remote().await, servers[1].remote().await];
    apply_policy(&remotes[0], "kind: k").await;
    for count in 1..=100 {
        assert_eq!(reconcile(&remotes[0], &resize("own", count)).await.outcome(), Outcome::Update);
    }
    let reads = probes.sum("db_client_operation_duration_seconds_count", &["read resources"]);
    assert!((1.0..100.0).contains(&reads), "{reads} reads for 200 calls");

    let lost_races = || probes.sum("fieldwarden_lost_races_total", &[]);
    let before = lost_races();
    for (count, remote) in (1..=100).zip(remotes.iter().cycle()) {
        assert_eq!(reconcile(remote, &resize("shared", count)).await.outcome(), Outcome::Update);
    }
    assert!(lost_races() <= before + 2.0, "{before} and then {}", lost_races());
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn what_another_replica_has_stored_since_decides() {
    let postgres = Postgres::start();
    let ([_first, second], [one, other]) = replicas(&postgres, &["held", "confirmed", "paused", "ruled"]).await;

    second.run("hold k held --as alice --for 1h --because outage", "").success();
    ask_about_another(&one).await;
    assert_eq!(propose(&one, &resize("held", 2)).await.fields[0].reason(), Reason::Held);

    let request = resize("confirmed", 2);
    let applied = confirmation(&request, &propose(&other, &request).await, WriteResult::Applied);
    ask_about_another(&one).await;
    assert!(one.broker().confirm(applied).await.unwrap().into_inner().recorded);

    ask_about_another(&one).await;
    second.run("pause k paused --because sale", "").success();
    assert_eq!(propose(&one, &resize("paused", 2)).await.fields[0].reason(), Reason::Held);

    ask_about_another(&one).await;
    apply_policy(&other, "{kind: k, rules: [{path: count, mode: initial}]}").await;
    assert_eq!(propose(&one, &resize("ruled", 2)).await.outcome(), Outcome::NoChange);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn an_error_is_not_given_from_a_state_that_is_out_of_date() {
    let postgres = Postgres::start();
    let ([_first, second], [one, _]) = replicas(&postgres, &[]).await;
    let of_generation = |generation: i64| {
        let source = crate::message!(Source { name: "web", generation: generation });
        ProposeRequest { source: Some(source), ..resize("pool", 1) }
    };
    reconcile(&one, &of_generation(5)).await;
    assert!(one.broker().propose(of_generation(4)).await.is_err());
    second.run("forget k pool", "").success();
    ask_about_another(&one).await;
    assert_eq!(propose(&one, &of_generation(4)).await.outcome(), Outcome::Update);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_row_that_has_gone_does_not_come_back_from_a_cache() {
    let postgres = Postgres::start();
    let (_servers, [one, _]) = replicas(&postgres, &["pool"]).await;
    postgres.sql("DELETE FROM fieldwarden.resources");
    ask_about_another(&one).await;
    propose(&one, &proposal(&resource("k", "pool"), "other", r#"{"disk":1}"#, Some("{}"))).await;
    assert_eq!(postgres.sql("SELECT managers FROM fieldwarden.resources WHERE name = 'pool'"), "other");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_database_that_takes_no_change_still_answers_a_retry_that_needs_none() {
    let postgres = Postgres::start();
    let (_servers, [one, other]) = replicas(&postgres, &["pool"]).await;
    let request = resize("pool", 2);
    let decided = propose(&other, &request).await;
    ask_about_another(&one).await;
    postgres.fill();
    if let Err(status) = one.broker().propose(request.clone()).await {
        assert_eq!(error_reason(&status).as_deref(), Some("DATABASE_FULL"));
    }
    assert_eq!(propose(&one, &request).await.decision_id, decided.decision_id);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_presumed_time_counts_only_if_the_databases_clock_has_just_passed_it() {
    let postgres = Postgres::start();
    let store = Store::open(&Database::at(&postgres.url)).await.unwrap();
    for (seconds, is_trusted) in [(0, true), (60, false), (-60, false)] {
        let key = ResourceKey { kind: "k".into(), name: seconds.to_string().into(), ..ResourceKey::default() };
        let read = async || store.read(&[((&key).into(), None)], 0).await.unwrap().remove(0);
        let found = read().await;
        let presumed = Snapshot { now: found.now + TimeDelta::seconds(seconds), is_presumed: true, ..found };
        assert_eq!(read().await.bears_out(&presumed), is_trusted, "{seconds}");
        let (state, history) = (State::default(), Default::default());
        let commit = NewCommit::new(&key, &presumed, (&state, &Default::default()), &state, history, Uuid::new_v4());
        assert_eq!(store.write(&[&commit]).await.unwrap().len(), usize::from(is_trusted), "{seconds}");
    }
}
