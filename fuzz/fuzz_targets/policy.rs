//! A text gives either a policy or errors, and a policy can decide.
#![no_main]

use std::sync::Arc;

use fieldwarden_core::document::json;
use fieldwarden_core::engine::{Proposal, ResourceKey};
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::{Broker, MemoryBroker};

const DESIRED: &str = r#"{"nodeCount":1,"scalingConfig":{"desiredSize":9,"maxSize":5},"backends":[{"group":"a"}]}"#;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (policy, findings) = Policy::load(text);
    assert_eq!(policy.is_some(), findings.errors.is_empty());
    let mut broker = MemoryBroker::default();
    broker.policy = policy.map(Arc::new);
    let proposal =
        Proposal { manager: "m".into(), desired: json::parse_document(DESIRED).unwrap(), ..Proposal::default() };
    // A refusal is an answer too; only a panic or a hang is a finding.
    let _ = broker.propose(&ResourceKey::default(), &proposal);
});
