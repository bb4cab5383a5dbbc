//! The scope in which a command works. The broker remembers each cluster's, so that a forgotten flag cannot pass a hold.

use anyhow::Context;
use fieldwarden_core::document::check_name;
use fieldwarden_core::document::json;

use crate::calls::status;
use crate::cluster::Cluster;
use crate::object::text_at;
use fieldwarden_client::Client;
use fieldwarden_client::proto::BindScopeRequest;
use fieldwarden_core::document::escape;
use fieldwarden_service::Usage;

#[derive(clap::Args, Clone, Default, PartialEq)]
pub struct Scoping {
    /// The cluster's name at the broker [default: the one that the broker knows it by]
    #[arg(long)]
    scope: Option<String>,
    /// Take the scope from the cluster that had it, as after a rebuild, and make it this cluster's only one
    #[arg(long)]
    rebind: bool,
}

/// What becomes of a new cluster that names no scope, if another has the default one.
#[derive(Clone, Copy, PartialEq)]
pub enum SecondCluster {
    Stops,
    GetsOwnScope,
}

pub struct Bound {
    pub scope: String,
    /// What the user should be told.
    pub notice: Option<String>,
}

impl Scoping {
    pub fn check(&self) -> Result<(), Usage> {
        let mut given = self.scope.iter().filter(|scope| !scope.is_empty());
        given.try_for_each(|scope| check_name(scope).map_err(|problem| Usage(format!("--scope {problem}"))))
    }

    pub async fn bind(
        &self,
        cluster: &Cluster,
        remote: &Client,
        second: SecondCluster,
        validate_only: bool,
    ) -> anyhow::Result<Bound> {
        let fallback = if check_name(&cluster.name).is_ok() { &cluster.name } else { "cluster" };
        let request = BindScopeRequest {
            cluster: identity(cluster)
                .await
                .with_context(|| format!("cannot ask the cluster at {} which one it is", cluster.address))?,
            scope: self.scope.clone(),
            fallback_scope: if second == SecondCluster::GetsOwnScope { fallback.to_owned() } else { String::new() },
            rebind: self.rebind,
            validate_only,
        };
        let answer = remote.broker().bind_scope(request).await?.into_inner();
        let notice = match answer.other_scopes.first() {
            Some(other) => {
                Some(format!("this cluster also has the scope '{other}', whose holds and pauses do not bind here"))
            }
            None if self.scope.is_none() && !answer.scope.is_empty() => Some(format!(
                "this cluster has the scope '{0}'; pass --scope '{0}' to the other commands",
                answer.scope
            )),
            None => None,
        };
        Ok(Bound { scope: answer.scope, notice: notice.map(|notice| escape(&notice).to_string()) })
    }
}

/// The uid of `kube-system`, or nothing if this user may neither get nor list that.
pub async fn identity(cluster: &Cluster) -> anyhow::Result<String> {
    for path in ["/api/v1/namespaces/kube-system", "/api/v1/namespaces?fieldSelector=metadata.name%3Dkube-system"] {
        let answer = match cluster.get_path(path).await {
            Err(error) if status(&error).is_some_and(|status| status.code == 403) => continue,
            answer => json::parse_value(&answer?)?,
        };
        let namespace = answer.get("items").and_then(|items| items.as_list()?.first()).unwrap_or(&answer);
        return Ok(text_at(namespace, "metadata.uid").to_owned());
    }
    Ok(String::new())
}
