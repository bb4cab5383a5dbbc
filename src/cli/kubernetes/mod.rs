//! `kube`: a client of both a broker and a Kubernetes API server. The broker knows nothing of either side of it.

mod agent;
mod apply;
mod cluster;
mod filled_in;
mod kinds;
mod object;
mod policies;
mod scope;

pub use agent::{Agent, Watching};
use anyhow::Context;
pub use cluster::Kubeconfig;
pub use policies::redraft;
pub use scope::SecondCluster;

use super::remote::Dial;
use super::{Exit, Outcome, output};
use crate::kubernetes::autoscaler;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record who changes each field in a cluster, and find the fights. It only reads
    Agent(agent::Command),
    /// Like `kubectl apply`, but by the policies
    Apply(apply::Apply),
    /// Delete the objects that are this manager's own, and take what it added out of the others
    Delete(apply::Delete),
    /// Print the policy that a kind without one would get, for `policy apply`
    Policy {
        /// Such as example.com.Widget
        kind: String,
        #[command(flatten)]
        kubeconfig: Kubeconfig,
    },
}

impl Command {
    pub async fn run(self, dial: &Dial) -> Outcome {
        match self {
            Self::Agent(command) => command.run(dial).await,
            Self::Apply(command) => command.run(dial).await,
            Self::Delete(command) => command.run(dial).await,
            Self::Policy { kind, kubeconfig } => {
                let cluster = kubeconfig.connect().await?;
                let kinds = kinds::discover(&cluster).await?;
                let found = kinds
                    .values()
                    .find(|known| known.is_called(&kind))
                    .with_context(|| kinds::unknown(&kinds, &kind))?;
                output::file_text(&policies::Drafter::new(&cluster).draft(found).await?.join("---\n"))
                    .map(|()| Exit::Done)
            }
        }
    }
}
