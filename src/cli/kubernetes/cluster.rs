//! The connection to an API server.

use std::path::PathBuf;

use anyhow::Context;
use kube::Config;
use kube::config::KubeConfigOptions;

pub use crate::kubernetes::calls::{Calls, Place, status};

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
        let read = async {
            anyhow::Ok(match &self.kubeconfig {
                Some(path) => {
                    Config::from_custom_kubeconfig(kube::config::Kubeconfig::read_from(path)?, &options).await?
                }
                None if self.context.is_some() => Config::from_kubeconfig(&options).await?,
                None => Config::infer().await?,
            })
        };
        let mut config = read.await.context("cannot find a cluster; set KUBECONFIG or pass --kubeconfig")?;
        // As with kubectl, a proxy from the environment is not for a cluster on this machine.
        config.proxy_url.take_if(|_| matches!(config.cluster_url.host(), Some("localhost" | "127.0.0.1" | "[::1]")));
        Ok(Cluster { address: config.cluster_url.to_string(), client: config.try_into()? })
    }
}

#[derive(Clone)]
pub struct Cluster {
    pub client: kube::Client,
    pub address: String,
}

impl Cluster {
    pub async fn get_path(&self, path: &str) -> kube::Result<String> {
        Calls(&self.client).get_path(path).await
    }
}
