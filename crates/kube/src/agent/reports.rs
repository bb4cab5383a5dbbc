//! Tells the broker that the agent is running, and what it covers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use fieldwarden_client::proto::{Agent, ReportAgentRequest};
use fieldwarden_client::{Client, describe};

use super::gate::Gate;
use super::roster::Roster;

const INTERVAL: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Reporter {
    remote: Client,
    roster: Roster,
    gate: Option<Arc<Gate>>,
    /// All that does not change.
    agent: Agent,
}

impl Reporter {
    pub fn new(
        remote: Client,
        roster: Roster,
        scope: String,
        cluster: String,
        namespaces: Vec<String>,
        gate: Option<Arc<Gate>>,
    ) -> Self {
        let mut agent = Agent::default();
        let host = std::env::var("HOSTNAME").unwrap_or_default();
        agent.id = format!("{host}-{:04x}", rand::random::<u16>()).trim_start_matches('-').to_owned();
        (agent.scope, agent.cluster, agent.namespaces) = (scope, cluster, namespaces);
        agent.version = env!("CARGO_PKG_VERSION").to_owned();

        Self { remote, roster, gate, agent }
    }

    async fn describe(&self) -> Agent {
        let mut agent = self.agent.clone();
        (agent.kinds, agent.skipped_kinds) = self.roster.watched_and_skipped();
        if let Some(gate) = &self.gate {
            gate.describe(&mut agent).await;
        }
        agent
    }

    pub async fn report(&self, is_leaving: bool) {
        self.send(self.describe().await, is_leaving).await;
    }

    async fn send(&self, agent: Agent, is_leaving: bool) {
        let mut request = ReportAgentRequest::default();
        (request.agent, request.leaving) = (Some(agent), is_leaving);
        if let Ok(Err(status)) = tokio::time::timeout(PATIENCE, self.remote.broker().report_agent(request)).await {
            tracing::debug!("cannot report to the broker: {}", describe(&status));
        }
    }

    /// A change, such as a webhook that was deleted, is reported at once.
    pub async fn keep_reporting(&self) {
        let (mut last, mut due) = (Agent::default(), Instant::now());
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let agent = self.describe().await;
            if agent != last || due <= Instant::now() {
                (last, due) = (agent.clone(), Instant::now() + INTERVAL);
                self.send(agent, false).await;
            }
        }
    }
}
