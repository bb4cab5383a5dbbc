//! One resource in a broker in memory, for tests that call the engine themselves.

use std::sync::Arc;

use fieldwarden_core::document::json;
use fieldwarden_core::engine::{self, *};
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::{Broker, MemoryBroker};

pub struct Resource(pub MemoryBroker);

pub fn wish(manager: &str, desired: &str, live: &str) -> Proposal {
    let live = (!live.is_empty()).then(|| json::parse_document(live).unwrap());
    Proposal { manager: manager.into(), desired: json::parse_document(desired).unwrap(), live, ..Proposal::default() }
}

impl Resource {
    pub fn new(policy: &str) -> Self {
        let mut resource = Self(MemoryBroker::default());
        resource.set_policy(policy);
        resource
    }

    pub fn set_policy(&mut self, policy: &str) {
        self.0.policy = Some(Arc::new(Policy::load(&format!("kind: k\n{policy}")).0.unwrap()));
    }

    pub fn decide(&self, proposal: &Proposal, pauses: &[Hold]) -> Result<Decided, EngineError> {
        let key = ResourceKey::default();
        engine::propose(
            &self.0.state,
            self.0.policy.as_ref().unwrap(),
            proposal,
            Environment { pauses, ..self.0.environment(&key) },
        )
    }

    pub fn propose(&mut self, proposal: &Proposal) -> Decision {
        self.0.propose(&ResourceKey::default(), proposal).unwrap()
    }

    /// Says whether anything was recorded.
    pub fn confirm(
        &mut self,
        manager: &str,
        decision_id: Option<uuid::Uuid>,
        result: WriteResult,
    ) -> Result<bool, String> {
        let events = self.0.history.len();
        self.0.confirm(
            &ResourceKey::default(),
            &Confirmation { manager: manager.into(), decision_id, result, live: None, error: "no room".to_owned() },
        )?;
        Ok(self.0.history.len() > events)
    }

    pub fn apply(&mut self, proposal: &Proposal) {
        let id = self.propose(proposal).id;
        assert_eq!(self.confirm(&proposal.manager, id, WriteResult::Applied), Ok(true));
    }

    pub fn history(&self) -> Vec<String> {
        let change = |change: &Change| {
            format!(
                " [{} {} > {}]",
                change.path,
                change.before.clone().unwrap_or_default(),
                change.after.clone().unwrap_or_default()
            )
        };
        self.0
            .history
            .iter()
            .map(|event| {
                format!(
                    "{} {}: {}{}",
                    event.kind,
                    event.manager,
                    event.summary,
                    event.changes.iter().map(change).collect::<String>()
                )
            })
            .collect()
    }
}
