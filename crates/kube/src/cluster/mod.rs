//! The connection to an API server, and what the tools learn of its cluster.

mod filled_in;
pub(crate) mod kinds;
pub(crate) mod metadata;
pub(crate) mod policies;
pub(crate) mod scope;
mod visit;

use std::env;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail, ensure};
use kube::Config;
use kube::config::{KubeConfigOptions, KubeconfigError};

pub use policies::{draft, redraft};
pub use scope::SecondCluster;
pub use visit::Visit;

use crate::calls::Calls;

#[derive(clap::Args, Clone, Default, PartialEq)]
pub struct Kubeconfig {
    /// The kubeconfig [default: KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Its context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Kubeconfig {
    pub async fn connect(&self) -> anyhow::Result<Cluster> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let (mut config, name) = match self.read()? {
            Some(file) => {
                let name = self.context.clone().or(file.current_context.clone());
                let config = Config::from_custom_kubeconfig(file, &options).await;
                (config.context("cannot use the kubeconfig; correct it, or pass another with --kubeconfig")?, name)
            }
            None if self.context.is_some() => {
                bail!("--context needs a kubeconfig; set KUBECONFIG or pass --kubeconfig")
            }
            None => {
                (Config::incluster().ok().context("cannot find a cluster; set KUBECONFIG or pass --kubeconfig")?, None)
            }
        };
        // As with kubectl, a proxy from the environment is not for a cluster on this machine.
        config.proxy_url.take_if(|_| matches!(config.cluster_url.host(), Some("localhost" | "127.0.0.1" | "[::1]")));
        Ok(Cluster {
            address: config.cluster_url.to_string(),
            name: name.unwrap_or_default(),
            client: config.try_into()?,
        })
    }

    /// `None` only if no kubeconfig is named or present. One that is broken must not lead to the pod's own cluster.
    fn read(&self) -> anyhow::Result<Option<kube::config::Kubeconfig>> {
        let is_there = |path: &PathBuf| path.try_exists().unwrap_or(true);
        let paths = match (&self.kubeconfig, env::var_os("KUBECONFIG").filter(|list| !list.is_empty())) {
            (Some(path), _) => vec![path.clone()],
            (None, Some(list)) => {
                // As kubectl does, it passes over the missing files of a list.
                let paths = Vec::from_iter(env::split_paths(&list).filter(is_there));
                ensure!(!paths.is_empty(), "KUBECONFIG names no file that exists: {}", list.display());
                paths
            }
            (None, None) => Vec::from_iter(dirs::home_dir().map(|home| home.join(".kube/config")).filter(is_there)),
        };
        paths.iter().try_fold(None::<kube::config::Kubeconfig>, |earlier, path| {
            // A parser's message may quote the file, which has credentials.
            let next = kube::config::Kubeconfig::read_from(path).map_err(|error| match error {
                KubeconfigError::ReadConfig(cause, _) => {
                    anyhow!("cannot read the kubeconfig {}: {cause}", path.display())
                }
                _ => anyhow!("{} is not a valid kubeconfig", path.display()),
            })?;
            Ok(Some(match earlier {
                Some(earlier) => earlier.merge(next)?,
                None => next,
            }))
        })
    }
}

#[derive(Clone)]
pub struct Cluster {
    pub client: kube::Client,
    pub address: String,
    /// Its context in the kubeconfig, if there is one.
    pub name: String,
}

impl Cluster {
    pub async fn get_path(&self, path: &str) -> kube::Result<String> {
        Calls(&self.client).get_path(path).await
    }
}
