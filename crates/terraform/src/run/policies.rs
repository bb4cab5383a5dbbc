//! A kind's policy, as the broker has it. A type that has none gets one from its provider's schema.

use anyhow::{anyhow, bail};
use fieldwarden_client::proto::{ApplyPoliciesRequest, GetPolicyRequest, GetPolicyResponse, PolicyFile};
use fieldwarden_core::document::Value;
use fieldwarden_core::policy::import::terraform::{self, Type};
use fieldwarden_core::policy::{BUILTIN, Bases, Policy};
use serde::{Deserialize, Serialize};
use tonic::{Code, Status};

use super::remote::Remote;

#[derive(Clone, Serialize, Deserialize)]
pub struct PolicyTexts {
    /// With all that it inherits.
    policy: String,
    /// Those of the run's scope.
    exceptions: Vec<String>,
}

impl PolicyTexts {
    pub fn load(&self, kind: &str) -> anyhow::Result<(Policy, Vec<Policy>)> {
        let bases = Bases::default().with([self.policy.as_str()]);
        let exceptions = self.exceptions.iter().map(|exception| load(kind, exception, &bases));
        Ok((load(kind, &self.policy, &bases)?, exceptions.collect::<anyhow::Result<_>>()?))
    }
}

impl Remote {
    async fn policy(&self, kind: &str) -> Result<Option<PolicyTexts>, Status> {
        let exceptions_scope = Some(self.scope.clone());
        let request =
            GetPolicyRequest { kind: kind.to_owned(), resolved: true, exceptions_scope, ..Default::default() };
        let answer = self.call(request, async |client, request| client.policies().get_policy(request).await).await;
        let GetPolicyResponse { policy, exception_texts } = match answer {
            Err(status) if status.code() == Code::NotFound => return Ok(None),
            answer => answer?,
        };
        Ok(Some(PolicyTexts { policy: policy.unwrap_or_default().text, exceptions: exception_texts }))
    }

    pub async fn policy_or_draft(&self, kind: &str, type_name: &str, schema: &Type) -> anyhow::Result<PolicyTexts> {
        if let Some(found) = self.policy(kind).await? {
            return Ok(found);
        }
        self.draft(kind, type_name, schema).await?;
        let drafted = self.policy(kind).await?;
        drafted.ok_or_else(|| {
            anyhow!("the policy for {kind} was deleted; bring it back with `fieldwarden policy rollback`")
        })
    }

    /// What the schema says goes into a base, so that the policy itself stays short. One that is there by now stays.
    async fn draft(&self, kind: &str, type_name: &str, schema: &Type) -> anyhow::Result<()> {
        let base = terraform::draft(type_name, schema).text.replacen("kind: ", "kind: schema/", 1);
        for text in [base, format!("kind: {kind}\nextends: schema/{kind}\n")] {
            let file = PolicyFile { text, file_name: format!("the draft for {kind}"), expected_revision: Some(0) };
            let request = ApplyPoliciesRequest { files: vec![file], ..Default::default() };
            let applied =
                self.call(request, async |client, request| client.policies().apply_policies(request).await).await;
            match applied.as_ref().map_err(Status::code) {
                Ok(_) | Err(Code::Aborted) => {}
                Err(Code::PermissionDenied) => bail!(
                    "{kind} has no policy, and this caller may not apply one. Have someone with the `policies` grant run a \
                     wrapped plan, or: tofu providers schema -json | fieldwarden policy import - --kind {type_name} | \
                     fieldwarden policy apply -"
                ),
                Err(_) => drop(applied?),
            }
        }
        Ok(())
    }

    /// The policy that a kind has, or else the rules that it will get.
    pub async fn policy_or_shipped(&self, kind: &str) -> anyhow::Result<Policy> {
        match self.policy(kind).await? {
            Some(texts) => Ok(texts.load(kind)?.0),
            None => {
                load(kind, &format!("{{kind: k, extends: {}}}", Value::from(terraform::shipped_base(kind))), &BUILTIN)
            }
        }
    }
}

fn load(kind: &str, text: &str, bases: &Bases) -> anyhow::Result<Policy> {
    let (policy, findings) = Policy::load_with(text, bases);
    policy.ok_or_else(|| anyhow!("the policy for {kind} cannot be read: {}", findings.errors[0].message))
}
