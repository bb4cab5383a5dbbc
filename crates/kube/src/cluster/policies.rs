//! Finds a kind's policy, and gives it one if it has never had any.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use kube::api::ApiResource;
use tonic::Code;

use super::kinds::{Kind, discover, unknown};
use crate::cluster::{Cluster, Kubeconfig};
use crate::object::path;
use fieldwarden_client::Client;
use fieldwarden_client::proto::{ApplyPoliciesRequest, GetPolicyRequest, PolicyFile};
use fieldwarden_core::document::{Value, json};
use fieldwarden_core::policy::BUILTIN;
use fieldwarden_core::policy::{Policy, default_for_kubernetes, import};

/// A kind with its policy.
#[derive(Clone)]
pub struct Governed {
    /// In the version that the policy describes.
    pub resource: ApiResource,
    pub policy: Arc<Policy>,
    /// The texts to apply, if the broker does not have the policy yet.
    pub draft: Option<Vec<String>>,
}

pub struct Drafter<'c> {
    cluster: &'c Cluster,
    /// The latest OpenAPI document, by its path. Kinds come in the order of their groups.
    schemas: HashMap<String, Value>,
}

impl<'c> Drafter<'c> {
    pub fn new(cluster: &'c Cluster) -> Self {
        Self { cluster, schemas: HashMap::new() }
    }

    /// The kind's policy last, after its base if that is not shipped.
    pub async fn draft(&mut self, kind: &Kind) -> anyhow::Result<Vec<String>> {
        let name = &kind.name;
        let extending = |base: &str| format!("kind: {name}\nextends: {base}/{name}\n");
        if BUILTIN.missing_for(&extending("builtin")).is_none() {
            return Ok(vec![extending("builtin")]);
        }
        let schemas = match &kind.definition {
            Some(definition) => definition,
            None => {
                self.open_api(kind.preferred()).await.with_context(|| format!("cannot read the schema of {name}"))?
            }
        };
        let described = import::kinds(std::slice::from_ref(schemas));
        let found =
            described.iter().find(|found| found.policy_kind() == *name && found.has_version(&kind.preferred().version));
        let text = found.with_context(|| format!("the cluster has not published a schema for {name}"))?.import().text;
        Ok(vec![text.replacen("kind: ", "kind: schema/", 1), extending("schema") + super::filled_in::rules_for(name)])
    }

    async fn open_api(&mut self, resource: &ApiResource) -> anyhow::Result<&Value> {
        let path =
            format!("/openapi/v3/{}/{}", if resource.group.is_empty() { "api" } else { "apis" }, resource.api_version);
        if !self.schemas.contains_key(&path) {
            let text = self.cluster.get_path(&path).await?;
            self.schemas =
                [(path.clone(), tokio::task::spawn_blocking(move || json::parse_value(&text)).await??)].into();
        }
        Ok(&self.schemas[&path])
    }

    /// It stores nothing.
    pub async fn governed(&mut self, remote: &Client, kind: &Kind) -> anyhow::Result<Governed> {
        let name = &kind.name;
        match stored(remote, name, 0).await? {
            Some(text) => Governed::by(kind, vec![text], false),
            None if was_deleted(remote, name).await? => {
                bail!("the policy for {name} was deleted; bring it back with `fieldwarden policy rollback`")
            }
            None => Governed::by(kind, self.draft(kind).await?, true),
        }
    }
}

impl Governed {
    /// With the policy that the broker has, if it has one.
    pub async fn stored(remote: &Client, kind: &Kind) -> anyhow::Result<Option<Self>> {
        stored(remote, &kind.name, 0).await?.map(|text| Self::by(kind, vec![text], false)).transpose()
    }

    /// With what stands in at the broker for a policy that it does not have.
    pub fn by_default(kind: &Kind) -> anyhow::Result<Self> {
        Self::under(kind, Arc::clone(default_for_kubernetes(&kind.name).context("there is no default policy")?), None)
    }

    fn by(kind: &Kind, texts: Vec<String>, is_draft: bool) -> anyhow::Result<Self> {
        let name = &kind.name;
        let bases = BUILTIN.clone().with(texts[..texts.len() - 1].iter().map(String::as_str));
        let (policy, findings) = Policy::load_with(&texts[texts.len() - 1], &bases);
        let policy =
            policy.ok_or_else(|| anyhow!("the policy for {name} cannot be read: {}", findings.errors[0].message))?;
        let secrets = [&["data", ""][..], &["stringData", ""], &["metadata", "annotations", ""]];
        ensure!(
            name != "core.Secret" || secrets.iter().all(|keys| policy.root().at(&path(keys)).is_sensitive()),
            "the policy for core.Secret would let its data or annotations be recorded; give it `extends: builtin/core.Secret`"
        );
        Self::under(kind, Arc::new(policy), is_draft.then_some(texts))
    }

    fn under(kind: &Kind, policy: Arc<Policy>, draft: Option<Vec<String>>) -> anyhow::Result<Self> {
        let name = &kind.name;
        let version = policy.target_version.as_deref().unwrap_or(&kind.preferred().version);
        let resource =
            kind.versions.iter().find(|resource| resource.version == version || resource.api_version == version);
        let resource = resource.with_context(|| {
            format!("the policy for {name} has `targetVersion: {version}`, which the cluster does not serve")
        })?;
        Ok(Self { resource: resource.clone(), policy, draft })
    }
}

pub async fn was_deleted(remote: &Client, kind: &str) -> anyhow::Result<bool> {
    Ok(stored(remote, kind, 1).await?.is_some())
}

/// Asks before a schema is read, which can have megabytes.
pub async fn may_draft(remote: &Client, kind: &str) -> anyhow::Result<bool> {
    let text = format!("kind: {}", Value::from(kind));
    let files = vec![PolicyFile { text, expected_revision: Some(0), ..Default::default() }];
    match remote
        .policies()
        .apply_policies(ApplyPoliciesRequest { files, validate_only: true, ..Default::default() })
        .await
    {
        Err(status) if [Code::PermissionDenied, Code::Aborted].contains(&status.code()) => Ok(false),
        tried => tried.map(|_| true).map_err(Into::into),
    }
}

async fn stored(remote: &Client, kind: &str, revision: i64) -> anyhow::Result<Option<String>> {
    match remote
        .policies()
        .get_policy(GetPolicyRequest { kind: kind.to_owned(), revision, resolved: true, ..Default::default() })
        .await
    {
        Err(status) if status.code() == Code::NotFound => Ok(None),
        found => Ok(found?.into_inner().policy.map(|policy| policy.text)),
    }
}

impl Governed {
    /// Applies the draft. A policy that is there by now stays, whoever made it.
    pub async fn store(&mut self, remote: &Client) -> anyhow::Result<()> {
        let kind = &self.policy.kind;
        for text in self.draft.take().into_iter().flatten() {
            let files =
                vec![PolicyFile { text, file_name: format!("the draft for {kind}"), expected_revision: Some(0) }];
            match remote.policies().apply_policies(ApplyPoliciesRequest { files, ..Default::default() }).await {
                Err(status) if status.code() == Code::Aborted => {}
                Err(status) if status.code() == Code::PermissionDenied => bail!(
                    "{kind} has no policy, and this caller may not apply one; have someone with the `policies` grant run \
                     `fieldwarden kube policy {kind} | fieldwarden policy apply -`"
                ),
                applied => drop(applied?),
            }
        }
        Ok(())
    }
}

/// The bases that `kinds` would get from `kubeconfig`'s cluster today. Those that it does not serve are left out.
pub async fn redraft(kubeconfig: &Kubeconfig, kinds: &[String]) -> anyhow::Result<Vec<PolicyFile>> {
    let cluster = kubeconfig.connect().await?;
    let (served, mut drafter, mut files) = (discover(&cluster).await?, Drafter::new(&cluster), Vec::new());
    for kind in kinds.iter().filter_map(|kind| served.get(kind)) {
        if let [base, _] = &drafter.draft(kind).await?[..] {
            files.push(PolicyFile {
                text: base.clone(),
                file_name: format!("the draft for {}", kind.name),
                expected_revision: None,
            });
        }
    }
    Ok(files)
}

/// The texts that `kind` would get if it had no policy.
pub async fn draft(kubeconfig: &Kubeconfig, kind: &str) -> anyhow::Result<Vec<String>> {
    let cluster = kubeconfig.connect().await?;
    let kinds = discover(&cluster).await?;
    let found = kinds.values().find(|known| known.is_called(kind)).with_context(|| unknown(&kinds, kind))?;
    Drafter::new(&cluster).draft(found).await
}
