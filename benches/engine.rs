//! The engine alone: no socket, no database and no cache. Run it with `cargo bench --bench engine`.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion};
use fieldwarden::internal::bench::{POLICY, Shape};
use fieldwarden_core::document::json::parse_document;
use fieldwarden_core::engine::{self, Proposal, ResourceKey};
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::MemoryBroker;

fn proposal(desired: &str, live: &str) -> Proposal {
    let parse = |text| parse_document(text).unwrap();
    Proposal { manager: "bench".into(), desired: parse(desired), live: Some(parse(live)), ..Proposal::default() }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let (policy, key) = (Policy::load(POLICY).0.unwrap(), ResourceKey::default());
    for leaves in [50, 500, 5_000] {
        let (desired, live) = Shape::widget(leaves, 0);
        let (same, changed) = (proposal(&desired, &live), proposal(&Shape::widget(leaves, 1).0, &live));
        let mut broker = MemoryBroker::default();
        broker.keep(engine::propose(&broker.state, &policy, &same, broker.environment(&key)).unwrap().commit);
        let decide = |proposal| engine::propose(&broker.state, &policy, proposal, broker.environment(&key)).unwrap();
        assert!(decide(&same).commit.is_none() && decide(&changed).decision.patch.is_some());

        let mut group = criterion.benchmark_group("engine");
        group.bench_function(BenchmarkId::new("parse", leaves), |b| b.iter(|| proposal(black_box(&desired), &live)));
        group.bench_function(BenchmarkId::new("no change", leaves), |b| b.iter(|| decide(black_box(&same))));
        group.bench_function(BenchmarkId::new("one change", leaves), |b| b.iter(|| decide(black_box(&changed))));
    }
    criterion.final_summary();
}
