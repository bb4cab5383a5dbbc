//! `policy upgrade`.

use anyhow::{Context, ensure};

use super::print_applied;
use crate::cli::output::{self, Output};
use crate::client::Client;
use crate::proto::{ApplyPoliciesRequest, UpgradePoliciesRequest, UpgradePoliciesResponse};
use fieldwarden_kube::cluster::{Kubeconfig, redraft};

#[derive(clap::Args)]
pub struct Upgrade {
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    kubeconfig: Kubeconfig,
    #[command(flatten)]
    output: Output,
}

impl Upgrade {
    pub async fn run(&self, remote: &Client) -> anyhow::Result<()> {
        let mut answer = self.upgrade(remote).await?;
        let redrafted = self.redraft(remote, &mut answer).await;
        if self.output.is_json() {
            output::json(&answer)?;
        } else if answer == UpgradePoliciesResponse::default() {
            output::say("Every policy has its newest base.")?;
        } else {
            answer.results.iter().try_for_each(|result| print_applied(result, self.dry_run))?;
        }
        let left = answer.outdated_drafts.join(", ");
        redrafted.with_context(|| {
            format!("the policies for {left} were drafted from a cluster, and need one to be drafted again")
        })?;
        ensure!(
            left.is_empty(),
            "this cluster does not serve {left}; run this again with a kubeconfig for one that does. If none does any more, \
             first apply {{kind: schema/KIND, extends: builtin/kubernetes.Object, fields: {{spec: {{hidden: strings}}}}}}"
        );
        ensure!(
            answer.mistakes.is_empty(),
            "some policies do not fit their newest base, and stay as they are:\n{}",
            answer.mistakes.join("\n")
        );
        Ok(())
    }

    async fn upgrade(&self, remote: &Client) -> anyhow::Result<UpgradePoliciesResponse> {
        Ok(remote
            .policies()
            .upgrade_policies(UpgradePoliciesRequest { validate_only: self.dry_run })
            .await?
            .into_inner())
    }

    /// Applies a new base for each outdated draft, and then the policies that extend those.
    async fn redraft(&self, remote: &Client, answer: &mut UpgradePoliciesResponse) -> anyhow::Result<()> {
        if answer.outdated_drafts.is_empty() {
            return Ok(());
        }
        for file in redraft(&self.kubeconfig, &answer.outdated_drafts).await? {
            let request =
                ApplyPoliciesRequest { prune_scopes: Vec::new(), files: vec![file], validate_only: self.dry_run };
            for result in remote.policies().apply_policies(request).await?.into_inner().results {
                let base = result.policy.as_ref().map(|policy| policy.kind.as_str()).unwrap_or_default();
                answer.outdated_drafts.retain(|kind| base.strip_prefix("schema/") != Some(kind));
                answer.results.push(result);
            }
        }
        if !self.dry_run {
            let again = self.upgrade(remote).await?;
            answer.results.extend(again.results);
            answer.mistakes = again.mistakes;
        }
        Ok(())
    }
}
