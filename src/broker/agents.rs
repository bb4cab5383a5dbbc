//! Knows which agents are running, and what they cover.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, PoisonError, RwLock};

use chrono::TimeDelta;

use super::{Broker, BrokerError};
use crate::engine::ResourceKey;
use crate::proto::{self, Agent};

/// An agent reports every ten seconds.
/// Limit (the agent and the gate): The time since an agent's last report: {}. It counts as quiet.
const LONGEST_SILENCE: TimeDelta = TimeDelta::seconds(45);

/// The running agents, as of a few seconds ago. Advice rests on this, and who records an outside change, but no decision.
#[derive(Default)]
pub(super) struct Running(RwLock<(String, ByScope)>);

type ByScope = HashMap<String, Arc<[Agent]>>;

impl Running {
    pub fn of_scope(&self, scope: &str) -> Arc<[Agent]> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).1.get(scope).cloned().unwrap_or_default()
    }

    /// Those that `keep` picks, by name.
    pub fn scopes(&self, keep: impl Fn(&Agent) -> bool) -> BTreeSet<String> {
        let running = self.0.read().unwrap_or_else(PoisonError::into_inner);
        running.1.iter().filter(|(_, agents)| agents.iter().any(&keep)).map(|(scope, _)| scope.clone()).collect()
    }

    pub fn watches(&self, key: &ResourceKey) -> bool {
        let running = self.0.read().unwrap_or_else(PoisonError::into_inner);
        running.1.get(key.scope.as_str()).is_some_and(|agents| agents.iter().any(|agent| watches(agent, key)))
    }
}

pub(super) fn watches(agent: &Agent, key: &ResourceKey) -> bool {
    let is_in_namespace = |(own, _): (&str, &str)| agent.namespaces.iter().any(|namespace| namespace == own);
    agent.kinds.binary_search_by(|kind| kind.as_str().cmp(&key.kind)).is_ok()
        && (agent.namespaces.is_empty() || key.name.split_once('/').is_none_or(is_in_namespace))
}

impl Broker {
    pub async fn report_agent(&self, mut agent: Agent, is_leaving: bool) -> Result<(), BrokerError> {
        agent.kinds.sort();
        (agent.report_time, agent.quiet) = (None, false);
        // One that leaves counts as silent from now on.
        let at = self.now().await? - if is_leaving { LONGEST_SILENCE } else { TimeDelta::zero() };
        self.0.store.report_agent(&agent, at).await?;
        self.refresh_agents().await
    }

    pub fn has_agent(&self, scope: &str) -> bool {
        !self.0.agents.of_scope(scope).is_empty()
    }

    /// With those that have gone quiet, unless another has taken over their scope.
    pub async fn agents(&self) -> Result<Vec<Agent>, BrokerError> {
        let now = self.now().await?;
        let mut agents = self.0.store.agents(now - TimeDelta::days(7)).await?;
        let since = proto::Timestamp::from(now - LONGEST_SILENCE);
        for agent in &mut agents {
            agent.quiet = agent.report_time.is_none_or(|at| (at.seconds, at.nanos) <= (since.seconds, since.nanos));
        }
        let running: HashSet<_> = agents.iter().filter(|agent| !agent.quiet).map(|agent| agent.scope.clone()).collect();
        agents.retain(|agent| !agent.quiet || !running.contains(&agent.scope));
        Ok(agents)
    }

    /// By an agent that is running or has gone quiet, so that its history can still be asked for.
    pub(super) async fn is_watched_anywhere(&self, kind: &str) -> Result<bool, BrokerError> {
        let has_policy = self.current_catalog().await?.in_force(kind).is_some();
        Ok(!has_policy && self.agents().await?.iter().any(|agent| agent.kinds.iter().any(|own| own == kind)))
    }

    pub(super) async fn refresh_agents(&self) -> Result<(), BrokerError> {
        let since = self.now().await? - LONGEST_SILENCE;
        let (digest, running) = (self.0.store.digest_of_agents(since).await?, &self.0.agents.0);
        if running.read().unwrap_or_else(PoisonError::into_inner).0 != digest {
            let mut by_scope = HashMap::<_, Vec<_>>::new();
            for agent in self.0.store.agents(since).await? {
                by_scope.entry(agent.scope.clone()).or_default().push(agent);
            }
            *running.write().unwrap_or_else(PoisonError::into_inner) =
                (digest, by_scope.into_iter().map(|(scope, agents)| (scope, agents.into())).collect());
        }
        Ok(())
    }
}
