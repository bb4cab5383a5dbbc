//! With all its caches and batching, the broker answers exactly as the plain engine does.

use std::sync::Arc;

use chrono::TimeDelta;
use fieldwarden::internal::broker::ManualClock;
use fieldwarden::internal::demo::RemoteBroker;
use fieldwarden::proto::Outcome;
use fieldwarden_core::document::merged;
use fieldwarden_core::document::{Pattern, Value, yaml::Position};
use fieldwarden_core::engine::{Confirmation, Decision, Hold, Proposal, ResourceKey, Time, WriteResult};
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::{Broker, LoadedPolicy, MemoryBroker};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::postgres::Postgres;
use crate::support::{proposal, propose, reconcile, resource};

const POLICIES: [&str; 5] = [
    "{kind: k, rules: [{path: a, when: live.status.?b.orValue(0) == 1, mode: never}]}",
    "{kind: k, inFlightFor: 2m, readLag: 1m}",
    "{kind: k, fight: {after: 1, within: 3m, then: backoff}}",
    "{kind: k, rules: [{path: a, when: now.getMinutes() % 4 < 2, mode: never}]}",
    "{kind: k, rules: [{path: b, mode: onChange}]}",
];
const RESOURCES: usize = 6;

/// One resource, as the plain engine has it and as two replicas do.
struct Pair {
    key: ResourceKey,
    plain: MemoryBroker,
    replicas: [RemoteBroker; 2],
    target: Value,
    wishes: [Value; 2],
    random: StdRng,
}

impl Pair {
    fn step(&mut self, now: Time) {
        let Self { key, plain, replicas, target, wishes, random } = self;
        let (replica, manager) = (&mut replicas[random.random_range(0..2)], random.random_range(0..2));
        let name = ["first", "second"][manager].into();
        let some_change = |random: &mut StdRng| {
            Value::object([(*["a", "b"].choose(random).unwrap(), Value::Int(random.random_range(0..2)))])
        };
        plain.set_time(now);
        // Most steps repeat a request, which is what the cache of answers is for.
        match random.random_range(0..20) {
            0 => *target = merged(Some(target), &some_change(random)),
            1 => wishes[manager] = merged(Some(&wishes[manager]), &some_change(random)),
            2 => {
                let hold = Hold::new(
                    Some(name),
                    vec![Pattern::everything()],
                    "a test".into(),
                    now,
                    now + TimeDelta::minutes(2),
                );
                assert_eq!(replica.hold(key, hold.clone()), plain.hold(key, hold));
            }
            3 => assert_eq!(
                replica.release(key, &name, &[Pattern::everything()]),
                plain.release(key, &name, &[Pattern::everything()])
            ),
            _ => {
                let status = Value::object([("status", some_change(random))]);
                let proposal = Proposal {
                    manager: name.clone(),
                    desired: wishes[manager].clone(),
                    live: Some(merged(Some(target), &status)),
                    ..Proposal::default()
                };
                let (served, expected) =
                    (replica.propose(key, &proposal).unwrap(), plain.propose(key, &proposal).unwrap());
                let comparable = |decision: &Decision| {
                    let mut answer = Decision { id: None, ..decision.clone() };
                    // This is for the broker's own metrics, and is no part of the API.
                    answer.fields.iter_mut().for_each(|field| field.is_retry = false);
                    (decision.id.is_some(), answer)
                };
                assert_eq!(comparable(&served), comparable(&expected));
                let result = [WriteResult::Applied, WriteResult::Applied, WriteResult::Accepted, WriteResult::Failed]
                    .get(random.random_range(0..5));
                if let Some((patch, &result)) = served.patch.as_ref().zip(result) {
                    if result == WriteResult::Applied {
                        *target = merged(Some(target), patch);
                    }
                    let confirmation = |decision: &Decision| Confirmation {
                        manager: name.clone(),
                        decision_id: decision.id,
                        result,
                        live: None,
                        error: String::new(),
                    };
                    assert_eq!(
                        replica.confirm(key, &confirmation(&served)),
                        plain.confirm(key, &confirmation(&expected))
                    );
                }
            }
        }
    }
}

#[test]
#[ignore = "needs Postgres"]
fn two_caching_replicas_answer_as_the_plain_engine_does() {
    let (postgres, clock, runtime) =
        (Postgres::start(), ManualClock::default(), tokio::runtime::Runtime::new().unwrap());
    // One has room for everything, and the other keeps losing what it has.
    let remotes =
        [8 << 20, 40 << 10].map(|cache_bytes| runtime.block_on(postgres.serve_with_clock(&clock, cache_bytes)).1);
    let replicas = || {
        remotes.clone().map(|remote| RemoteBroker { remote, clock: clock.clone(), runtime: runtime.handle().clone() })
    };
    let mut pairs: Vec<_> = (0..RESOURCES)
        .map(|number| Pair {
            key: ResourceKey { kind: "k".into(), name: format!("r{number}").into(), ..ResourceKey::default() },
            plain: MemoryBroker::default(),
            replicas: replicas(),
            target: Value::empty_object(),
            wishes: [("a", 1), ("b", 0)].map(|(name, value)| Value::object([(name, Value::Int(value))])),
            random: StdRng::seed_from_u64(number as u64),
        })
        .collect();
    for round in 0..120 {
        if round % 10 == 0 {
            let text = POLICIES[round / 10 % POLICIES.len()].to_owned();
            let policy = LoadedPolicy {
                policy: Arc::new(Policy::load(&text).0.unwrap()),
                text,
                file: None,
                at: Position::START,
            };
            replicas()[round / 10 % 2].set_policy(&policy).unwrap();
            pairs.iter_mut().for_each(|pair| pair.plain.set_policy(&policy).unwrap());
        }
        let now = clock.now() + TimeDelta::seconds(30);
        clock.set(now);
        // Side by side, so that their reads and writes share statements.
        std::thread::scope(|scope| {
            pairs.iter_mut().for_each(|pair| drop(scope.spawn(move || (0..8).for_each(|_| pair.step(now)))))
        });
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_call_that_changes_nothing_takes_no_transaction_id() {
    let postgres = Postgres::start();
    postgres.sql("ALTER SYSTEM SET autovacuum = off; SELECT pg_reload_conf()");
    let server = postgres.serve(&[]);
    let (remote, pool) = (server.remote().await, resource("gke.NodePool", "web"));
    reconcile(&remote, &proposal(&pool, "me", r#"{"nodeCount":3}"#, None)).await;
    let next_id = || postgres.sql("SELECT pg_snapshot_xmax(pg_current_snapshot())");
    let before = next_id();
    for beat in [1, 1, 1, 2, 3] {
        let live = format!(r#"{{"nodeCount":3,"status":{beat}}}"#);
        assert_eq!(
            propose(&remote, &proposal(&pool, "me", r#"{"nodeCount":3}"#, Some(&live))).await.outcome(),
            Outcome::NoChange
        );
    }
    assert_eq!(next_id(), before);
    propose(&remote, &proposal(&pool, "me", r#"{"nodeCount":4}"#, Some("{}"))).await;
    assert_ne!(next_id(), before);
}
