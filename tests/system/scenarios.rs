//! Every scenario, through gRPC and Postgres.

use fieldwarden::internal::broker::ManualClock;
use fieldwarden::internal::demo::RemoteBroker;
use fieldwarden_core::scenario::play;

use crate::postgres::Postgres;
use crate::support::all_scenarios;

#[test]
#[ignore = "needs Postgres"]
fn every_scenario_passes_through_the_service() {
    let (postgres, clock, runtime) =
        (Postgres::start(), ManualClock::default(), tokio::runtime::Runtime::new().unwrap());
    // With no cache, every step reads what the one before has stored.
    let (_, remote) = runtime.block_on(postgres.serve_with_clock(&clock, 0));
    let mut broker = RemoteBroker { remote, clock, runtime: runtime.handle().clone() };
    let mut failures = Vec::new();
    for (file, scenario) in all_scenarios() {
        postgres.sql("DELETE FROM fieldwarden.resources; DELETE FROM fieldwarden.commits; DELETE FROM fieldwarden.policies WHERE name <> '';
            UPDATE fieldwarden.settings SET revision = gen_random_uuid()");
        failures.extend(
            play(&scenario, &mut broker)
                .failures
                .iter()
                .map(|failure| format!("{file}:{}: {}", failure.at.line, failure.message)),
        );
    }
    assert_eq!(failures.join("\n"), "");
}
