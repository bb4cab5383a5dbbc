//! `kube`.

mod manifests;

use fieldwarden_kube::agent;
use fieldwarden_kube::apply::{self, Ending, Input, Line};
use fieldwarden_kube::cluster::{self, Kubeconfig};

use super::{Dial, Exit, Outcome, output};
use manifests::Files;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record who changes each field in a cluster, and find the fights. It only reads
    #[command(after_help = "\
Examples:
  fieldwarden kube agent --server https://broker:7411 --token-file token --scope prod
  fieldwarden kube agent --kinds default,core.Secret --namespaces shop,blog
  fieldwarden kube agent --gate warn --gate-listen 0.0.0.0:8443 --gate-cert-file tls.crt --gate-key-file tls.key")]
    Agent(agent::Config),
    /// Like `kubectl apply`, but by the policies
    #[command(after_help = "\
Examples:
  helm template web ./chart -n shop --dry-run=server --take-ownership |
    fieldwarden kube apply -f - --as web -n shop --prune
  fieldwarden kube apply -f manifests/ --as platform --dry-run")]
    Apply {
        #[command(flatten)]
        files: Files,
        #[command(flatten)]
        apply: apply::Apply,
    },
    /// Delete the objects that are this manager's own, and take what it added out of the others
    Delete {
        #[command(flatten)]
        files: Files,
        #[command(flatten)]
        options: apply::Options,
    },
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
        let input = async |files, options: &apply::Options| {
            options.check()?;
            anyhow::Ok(Input { manifests: manifests::read(&files)?, broker: dial.connect().await?, print })
        };
        match self {
            Self::Agent(config) => agent::run(config, async || dial.connect().await).await.map(|()| Exit::Done),
            Self::Apply { files, apply } => apply.run(input(files, &apply.options).await?).await.map(exit),
            Self::Delete { files, options } => options.delete(input(files, &options).await?).await.map(exit),
            Self::Policy { kind, kubeconfig } => {
                output::file_text(&cluster::draft(&kubeconfig, &kind).await?.join("---\n")).map(|()| Exit::Done)
            }
        }
    }
}

fn print(line: Line) {
    match line {
        // A reader that has gone must not stop a deploy halfway.
        Line::Result(text) => drop(output::say(text)),
        Line::Note(text) => output::note(text),
    }
}

fn exit(ending: Ending) -> Exit {
    match ending {
        Ending::Done => Exit::Done,
        Ending::Blocked => Exit::Blocked,
        Ending::Failed => Exit::Failed,
    }
}
