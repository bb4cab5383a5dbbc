//! Many clients work through three broker processes while things fail, and what they saw is then
//! checked against the pure engine. The seed fixes the choices of each client and the order of
//! faults, but not how they interleave.
//!
//! For a long run: `FIELDWARDEN_OPERATIONS=1000000 FIELDWARDEN_SEED=2 cargo test --release --test system checker::no -- --ignored --nocapture`

mod clients;
mod faults;
mod operation;
mod verify;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rand::SeedableRng;
use rand::rngs::StdRng;

use clients::{Call, Clients, RESOURCES};
use faults::{Fault, System};

const CLIENTS: u64 = 12;

struct Plan<'a> {
    seed: u64,
    /// It goes on until this many calls have been answered, and each of `faults` has happened.
    answers: usize,
    faults: &'a [Fault],
    /// SQL that makes the system break a promise.
    bug: &'a str,
}

/// Gives the violations, one at most for each resource.
async fn run(Plan { seed, answers, faults, bug }: Plan<'_>) -> Vec<String> {
    let mut system = System::start().await;
    let clients = Arc::new(Clients::start(system.remotes.clone()).await);
    system.postgres.sql(bug);
    let working: Vec<_> =
        (0..CLIENTS).map(|number| tokio::spawn(Arc::clone(&clients).work(seed * CLIENTS + number))).collect();

    let (mut random, mut happened) = (StdRng::seed_from_u64(seed), BTreeMap::<Fault, usize>::new());
    for round in 0.. {
        for _ in 0..1 + answers / 25_000 {
            clients.await_more_answers(250).await;
        }
        if clients.answers.load(Ordering::SeqCst) >= answers && round >= faults.len() {
            break;
        }
        if let Some(fault) = faults.iter().cycle().nth(round) {
            system.suffer(*fault, &mut random).await;
            *happened.entry(*fault).or_default() += 1;
        }
    }
    clients.is_done.store(true, Ordering::SeqCst);
    futures_util::future::try_join_all(working).await.unwrap();
    // A call that a client gave up on may still be under way.
    let postgres = system.stop_brokers();

    let (calls, mut violations, mut unknown_but_stored) = (clients.calls.lock().unwrap(), Vec::new(), 0);
    for resource in 0..RESOURCES {
        match verify::check(&postgres, resource, calls.iter().filter(|call| call.resource == resource).collect()) {
            Ok(count) => unknown_but_stored += count,
            Err(violation) => violations.push(violation),
        }
    }
    let answered = clients.answers.load(Ordering::SeqCst);
    println!("{answered} calls answered; {} failed, of which {unknown_but_stored} took effect", calls.len() - answered);
    let unrecorded = calls.iter().filter_map(Call::answer).filter(|answer| answer.is_unrecorded).count();
    println!("{unrecorded} reviews were answered as unrecorded");
    println!("{} faults: {happened:?}", happened.values().sum::<usize>());
    violations
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn no_fault_breaks_the_serial_order_or_loses_an_acknowledged_change() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (seed, answers) = (setting("FIELDWARDEN_SEED", 1) as u64, setting("FIELDWARDEN_OPERATIONS", 3_000));
    assert_eq!(run(Plan { seed, answers, faults: &Fault::ALL, bug: "" }).await, [""; 0]);
}

fn trigger(when: &str, body: &str) -> String {
    format!(
        "CREATE FUNCTION bug() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; RETURN NEW; END $$; CREATE TRIGGER bug {when} FOR EACH ROW EXECUTE FUNCTION bug()"
    )
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn it_catches_planted_bugs() {
    let bugs = [
        ("a cached state passes for current", trigger("BEFORE UPDATE ON fieldwarden.resources", "NEW.version = OLD.version"), &[][..]),
        ("a cached policy passes for current", trigger("BEFORE UPDATE ON fieldwarden.settings", "NEW.revision = OLD.revision"), &[]),
        ("events are lost", trigger("AFTER INSERT ON fieldwarden.commits", "DELETE FROM fieldwarden.commits WHERE seq = NEW.seq AND seq % 20 = 0"), &[]),
        (
            "commits are acknowledged before they are durable",
            "ALTER SYSTEM SET synchronous_commit = off; ALTER SYSTEM SET wal_writer_delay = '10s'; SELECT pg_reload_conf()".to_owned(),
            &[Fault::CrashPostgres; 2],
        ),
    ];
    for (name, bug, faults) in bugs {
        let violations = run(Plan { seed: 1, answers: 500, faults, bug: &bug }).await;
        println!("{name}: {}", violations.first().unwrap_or_else(|| panic!("nothing was found when {name}")));
    }
}
