//! Tells the broker that the agent is running, and what it covers.

use std::time::Duration;

use fieldwarden_client::proto::{Agent, GateMode, ReportAgentRequest};
use fieldwarden_client::{Client, describe};

use super::roster::Roster;

const INTERVAL: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Reporter {
    remote: Client,
    roster: Roster,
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
        gate: GateMode,
    ) -> Self {
        let mut agent = Agent::default();
        let host = std::env::var("HOSTNAME").unwrap_or_default();
        agent.id = format!("{host}-{:04x}", rand::random::<u16>()).trim_start_matches('-').to_owned();
        (agent.scope, agent.cluster, agent.namespaces) = (scope, cluster, namespaces);
        agent.version = env!("CARGO_PKG_VERSION").to_owned();
        agent.set_gate(gate);
        Self { remote, roster, agent }
    }

    pub async fn report(&self, is_leaving: bool) {
        let mut request = ReportAgentRequest::default();
        request.agent.insert(self.agent.clone()).kinds = self.roster.watched_kinds();
        request.leaving = is_leaving;
        if let Ok(Err(status)) = tokio::time::timeout(PATIENCE, self.remote.broker().report_agent(request)).await {
            tracing::debug!("cannot report to the broker: {}", describe(&status));
        }
    }

    pub async fn keep_reporting(&self) {
        loop {
            tokio::time::sleep(INTERVAL).await;
            self.report(false).await;
        }
    }
}
