//! A broker for one resource that is nothing but the engine.

use crate::document::Path;
use crate::engine::Observation;
use std::sync::Arc;

use uuid::Uuid;

use super::{Broker, LoadedPolicy};
use crate::document::{Pattern, Text};
use crate::engine::{
    self, Admission, Commit, Confirmation, Decision, DigestKey, Environment, Event, FightStage, Hold, Passed, Proposal,
    ResourceKey, Review, State, Time, intervene,
};
use crate::policy::{Policy, Target};

#[derive(Clone)]
pub struct MemoryBroker {
    /// With its exceptions.
    pub policy: Option<Arc<Policy>>,
    of_kind: Option<Arc<Policy>>,
    exceptions: Vec<Arc<Policy>>,
    pub state: State,
    pub history: Vec<Event>,
    pub now: Time,
    pub digest_key: DigestKey,
    pub pauses: Vec<Hold>,
    pub is_watched: bool,
    /// The writes that were let through, each with the version that it started from.
    passed: Vec<(i64, Passed)>,
    commits: u128,
}

impl Default for MemoryBroker {
    fn default() -> Self {
        let digest_key = DigestKey::new(b"nothing here is ever stored");
        Self {
            policy: None,
            of_kind: None,
            exceptions: Vec::new(),
            state: State::default(),
            history: Vec::new(),
            now: Time::default(),
            digest_key,
            pauses: Vec::new(),
            is_watched: false,
            passed: Vec::new(),
            commits: 0,
        }
    }
}

impl MemoryBroker {
    pub fn environment<'a>(&'a self, resource: &'a ResourceKey) -> Environment<'a> {
        Environment {
            resource,
            now: self.now,
            fresh_id: Uuid::from_u128(self.commits + 1),
            digest_key: &self.digest_key,
            recoveries: 0,
            pauses: &self.pauses,
            is_watched: self.is_watched,
            most_fields: Environment::MOST_FIELDS,
        }
    }

    pub fn keep(&mut self, commit: Option<Commit>) {
        if let Some(mut commit) = commit {
            engine::fights::announce(&self.state, &mut commit, self.now);
            self.state = commit.state;
            self.history.extend(commit.events);
            self.commits += 1;
        }
    }

    fn policy(&self) -> Result<&Policy, String> {
        self.policy.as_deref().ok_or_else(|| "there is no policy".to_owned())
    }
}

impl Broker for MemoryBroker {
    fn set_time(&mut self, now: Time) {
        self.now = now;
    }

    fn set_policy(&mut self, policy: &LoadedPolicy) -> Result<(), String> {
        let policy = Arc::clone(&policy.policy);
        if policy.target.is_some() {
            self.exceptions.retain(|old| old.target != policy.target);
            self.exceptions.push(policy);
            self.exceptions.sort_by_key(|exception| exception.target.as_ref().map(Target::breadth));
        } else {
            self.of_kind = Some(policy);
        }
        let exceptions = Vec::from_iter(self.exceptions.iter().map(Arc::as_ref));
        self.policy = self
            .of_kind
            .clone()
            .map(|policy| if exceptions.is_empty() { policy } else { Arc::new(policy.with_exceptions(&exceptions)) });
        Ok(())
    }

    fn propose(&mut self, resource: &ResourceKey, proposal: &Proposal) -> Result<Decision, String> {
        let decided = engine::propose(&self.state, self.policy()?, proposal, self.environment(resource))
            .map_err(|error| error.to_string())?;
        self.keep(decided.commit);
        Ok(decided.decision)
    }

    fn confirm(&mut self, resource: &ResourceKey, confirmation: &Confirmation) -> Result<(), String> {
        let commit = engine::confirm(&self.state, self.policy()?, confirmation, self.environment(resource))
            .map_err(|error| error.to_string())?;
        self.keep(commit);
        Ok(())
    }

    fn observe(&mut self, resource: &ResourceKey, observation: &Observation) -> Result<Vec<Path>, String> {
        let passed = self.passed.iter().filter(|(version, _)| *version == observation.before_version);
        let observation =
            &Observation { passed: passed.map(|(_, passed)| passed.clone()).collect(), ..observation.clone() };
        let commit = engine::observe(&self.state, self.policy()?, observation, self.environment(resource))
            .map_err(|error| error.to_string())?;
        let recorded = commit.iter().flat_map(Commit::outside_changes).collect();
        self.keep(commit);
        Ok(recorded)
    }

    fn admit(&mut self, resource: &ResourceKey, review: &Review) -> Result<(Admission, Vec<String>), String> {
        let review = &Review { writer: engine::writer_of(&self.state.head, review), ..review.clone() };
        let admitted = engine::admit(&self.state, self.policy()?, review, self.environment(resource))
            .map_err(|error| error.to_string())?;
        self.passed.extend(admitted.passed.map(|passed| (review.version, passed)));
        self.keep(admitted.commit);
        Ok((admitted.admission, admitted.messages))
    }

    fn fights(&mut self, _: &ResourceKey, stage: FightStage) -> Result<Vec<Path>, String> {
        Ok(self
            .state
            .fights()
            .into_iter()
            .filter(|fight| fight.stage(self.now) == stage)
            .map(|fight| fight.path)
            .collect())
    }

    fn hold(&mut self, _: &ResourceKey, hold: Hold) -> Result<(), String> {
        self.keep(Some(intervene::hold(&self.state, hold).map_err(|error| error.to_string())?));
        Ok(())
    }

    fn lift(&mut self, _: &ResourceKey, manager: &Text) -> Result<(), String> {
        self.keep(intervene::lift(&self.state, manager, &[Pattern::everything()], self.now));
        Ok(())
    }

    fn release(&mut self, _: &ResourceKey, manager: &Text, paths: &[Pattern]) -> Result<(), String> {
        self.keep(intervene::release(&self.state, manager, &self.policy()?.with_aliased(paths), self.now));
        Ok(())
    }

    fn transfer(&mut self, _: &ResourceKey, from: &Text, to: &Text) -> Result<(), String> {
        self.keep(intervene::transfer(&self.state, from, to));
        Ok(())
    }

    fn dump(&mut self) -> Result<String, String> {
        Ok(format!("{:?} {:?}", self.state, self.history))
    }
}
