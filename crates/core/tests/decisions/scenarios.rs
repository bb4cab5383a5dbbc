//! Every scenario, against the engine alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use fieldwarden_core::engine::{Reason, WarningCode};
use fieldwarden_core::scenario::{MemoryBroker, play};

use crate::scenario_files::all_scenarios;

#[test]
fn every_scenario_passes() {
    let failures = all_scenarios().into_iter().flat_map(|(file, scenario)| {
        play(&scenario, &mut MemoryBroker::default())
            .failures
            .into_iter()
            .map(move |failure| format!("{file}:{}: {}", failure.at.line, failure.message))
    });
    assert_eq!(failures.collect::<Vec<_>>().join("\n"), "");
}

/// Reasons are the product, so a change to any sentence shows up here for review.
#[test]
fn every_reason_and_warning_reads_as_it_did() {
    let mut sentences = BTreeMap::<_, BTreeSet<_>>::new();
    for reconcile in
        all_scenarios().iter().flat_map(|(_, scenario)| play(scenario, &mut MemoryBroker::default()).reconciles)
    {
        let fields =
            reconcile.decision.fields.into_iter().map(|field| (field.reason.name(), field.path, field.message));
        let warnings =
            reconcile.decision.warnings.into_iter().map(|warning| (warning.code.name(), warning.path, warning.message));
        for (name, path, message) in fields.chain(warnings) {
            sentences.entry(name).or_default().insert(format!("{path}: {message}"));
        }
    }
    assert_eq!(sentences.len(), Reason::NAMED.len() + WarningCode::NAMED.len(), "a reason or warning has no scenario");
    let mut text = String::new();
    for (name, sentences) in sentences {
        // These two say little, and say it of every field.
        let shown = if ["IN_SYNC", "CREATED"].contains(&name) { 10 } else { usize::MAX };
        writeln!(
            text,
            "{name}\n{}",
            sentences.iter().take(shown).map(|sentence| format!("  {sentence}\n")).collect::<String>()
        )
        .unwrap();
    }
    insta::assert_snapshot!("reasons", text);
}
