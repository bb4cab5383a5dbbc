//! `serve`.

use std::path::{Path, PathBuf};

use super::{Exit, Outcome, files, output};
use crate::server::{self, Config, Policies, Started};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fieldwarden serve
  fieldwarden serve --kube
  fieldwarden serve --database-url postgres://warden@db/fieldwarden --policies ./policies
  fieldwarden serve --listen 0.0.0.0:7411 --tls-cert-file tls.crt --tls-key-file tls.key --access-file access.yaml")]
pub struct Serve {
    /// A folder of policies to apply at every start, or `builtin` to give the shipped ones to kinds that have none; it
    /// can be repeated
    #[arg(long, env = "FIELDWARDEN_POLICIES", value_name = "DIR|builtin")]
    policies: Vec<PathBuf>,
    #[command(flatten)]
    config: Config,
}

impl Serve {
    pub async fn run(self) -> Outcome {
        let (builtin, folders): (Vec<_>, Vec<_>) =
            self.policies.into_iter().partition(|path| path == Path::new("builtin"));
        let policies = Policies { own: files::read_policies(&folders)?, with_shipped: !builtin.is_empty() };
        server::run(self.config, policies, greet).await.map(|()| Exit::Done)
    }
}

fn greet(Started { url, page_url, place, has_shipped, is_watching, is_open_to_all }: Started<'_>) {
    let mut flags = if url == "http://127.0.0.1:7411" { String::new() } else { format!(" --server {url}") };
    if url.starts_with("https") {
        flags += " --ca-file CA";
    }
    if !is_open_to_all {
        flags += " --token-file TOKEN";
    }
    let next = if is_watching {
        "fieldwarden fights"
    } else if has_shipped && is_open_to_all {
        "echo 'nodeCount: 3' | fieldwarden propose gke.NodePool web --as me --desired - --missing"
    } else {
        "fieldwarden policy list"
    };
    let page = page_url.map(|url| format!("Its web page is at {url}\n")).unwrap_or_default();
    // A broker that nobody reads the output of serves all the same.
    let _ = output::say(format_args!(
        "fieldwarden is listening on {url}\n{page}Its data is in {place}. Try next:\n\n  {next}{flags}\n"
    ));
}
