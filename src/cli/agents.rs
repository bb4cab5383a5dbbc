//! `agents`.

use super::output::{self, Output, cell};
use super::{Client, Exit, Outcome};
use crate::proto::{Agent, ListAgentsRequest};
use crate::show;

#[derive(clap::Args)]
pub struct Agents {
    /// Only those of this scope
    #[arg(long)]
    scope: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Agents {
    pub async fn run(self, remote: &Client) -> Outcome {
        let answer = remote.history().list_agents(ListAgentsRequest { scope: self.scope }).await?.into_inner();
        if self.output.is_json() {
            output::json(&answer)?;
        } else if answer.agents.is_empty() {
            output::say("no agents; start one with `fieldwarden kube agent`")?;
        } else {
            output::table(
                &["SCOPE", "AGENT", "VERSION", "LAST HEARD", "GATE", "WATCHES"],
                answer.agents.iter().map(row),
            )?;
        }
        Ok(Exit::Done)
    }
}

fn row(agent: &Agent) -> Vec<Vec<String>> {
    let heard = show::time(agent.report_time.as_ref()) + if agent.quiet { " (QUIET)" } else { "" };
    [show::scope(&agent.scope), &agent.id, &agent.version, &heard, &show::gate(agent), &show::watched(agent)]
        .map(cell)
        .into()
}
