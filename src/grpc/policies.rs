//! PolicyService.

use tonic::Request;

use super::access::{Caller, Permission};
use super::request::{self, bad};
use super::{Api, Reply, present, reply, token};
use crate::broker::{Applied, BrokerError, PolicyFile};
use crate::engine::ResourceKey;
use crate::policy::MAX_POLICY_BYTES;
use crate::proto::policy_service_server::PolicyService;
use crate::proto::{self, UpgradePoliciesRequest, UpgradePoliciesResponse, *};
use crate::store::{Finding, PolicyRevision};

const DEFAULT_PAGE: usize = 100;

#[tonic::async_trait]
impl PolicyService for Api {
    async fn apply_policies(&self, request: Request<ApplyPoliciesRequest>) -> Reply<ApplyPoliciesResponse> {
        let (caller, request) = Caller::of(request)?;
        if request.files.is_empty() && request.prune_scopes.is_empty() {
            return Err(bad("files", "must have at least one policy").into());
        }
        let files = request.files.into_iter().map(file).collect::<Result<_, _>>()?;
        let scopes = request.prune_scopes.iter().map(|scope| request::optional_name("prune_scopes", scope));
        let scopes = scopes.collect::<Result<Vec<_>, _>>()?;
        scopes.iter().try_for_each(|scope| caller.may_govern_in(scope))?;
        let (results, pruned) = self
            .broker
            .apply_policies(&caller.actor(), (files, &scopes), &caller.governs(), request.validate_only)
            .await?;
        reply(ApplyPoliciesResponse {
            results: results.into_iter().map(applied).collect(),
            pruned: pruned.into_iter().map(policy).collect(),
        })
    }

    async fn upgrade_policies(&self, request: Request<UpgradePoliciesRequest>) -> Reply<UpgradePoliciesResponse> {
        let (caller, UpgradePoliciesRequest { validate_only }) = Caller::of(request)?;
        let mut outdated = self.broker.outdated_policies(&caller.governs()).await?;
        let results = self.broker.upgrade_policies(&caller.actor(), &mut outdated, validate_only).await?;
        reply(UpgradePoliciesResponse {
            results: results.into_iter().map(applied).collect(),
            mistakes: outdated.mistakes,
            outdated_drafts: outdated.drafts.iter().map(ToString::to_string).collect(),
        })
    }

    async fn get_policy(&self, request: Request<GetPolicyRequest>) -> Reply<GetPolicyResponse> {
        let (caller, GetPolicyRequest { kind, revision, resolved, exception, exceptions_scope }) = Caller::of(request)?;
        let key = key(&kind, exception)?;
        let found = self
            .broker
            .policy(&key, Some(revision).filter(|revision| *revision != 0), &caller.reads_policy(&key)?)
            .await?;
        let text = if resolved { found.whole() } else { found.text.as_deref() }.map(str::to_owned);
        let exception_texts = match exceptions_scope {
            Some(scope) => self.broker.exception_texts(&key.kind, &scope, &caller.watches_in(&scope)?).await?,
            None => Vec::new(),
        };
        reply(GetPolicyResponse { policy: Some(policy(PolicyRevision { text, ..found })), exception_texts })
    }

    async fn list_policies(&self, request: Request<ListPoliciesRequest>) -> Reply<ListPoliciesResponse> {
        let (caller, ListPoliciesRequest { page_size, page_token, include_exceptions }) = Caller::of(request)?;
        let size = request::page_size(page_size, DEFAULT_PAGE)?;
        let (scope, kind, name) = token::decode("page_token", b"policies", &page_token)?.unwrap_or_default();
        let (after, reads) = (ResourceKey { scope, kind, name }, caller.reads());
        let found = self
            .broker
            .store()
            .policies(&reads, include_exceptions, &after, size + 1)
            .await
            .map_err(BrokerError::from)?;
        let last = (found.len() > size).then(|| &found[size - 1].key);
        let next_page_token = token::encode(b"policies", last.map(|key| (&key.scope, &key.kind, &key.name)));
        reply(ListPoliciesResponse { policies: found.into_iter().take(size).map(policy).collect(), next_page_token })
    }

    async fn delete_policy(&self, request: Request<DeletePolicyRequest>) -> Reply<DeletePolicyResponse> {
        let (caller, DeletePolicyRequest { kind, expected_revision, exception }) = Caller::of(request)?;
        let key = key(&kind, exception)?;
        caller.may_govern(&key)?;
        let deletion = self.broker.delete_policy(&caller.actor(), &key, expected_revision).await?;
        reply(DeletePolicyResponse { policy: Some(policy(deletion)) })
    }

    async fn list_policy_revisions(
        &self,
        request: Request<ListPolicyRevisionsRequest>,
    ) -> Reply<ListPolicyRevisionsResponse> {
        let (caller, ListPolicyRevisionsRequest { kind, page_size, page_token, exception }) = Caller::of(request)?;
        let (key, size) = (key(&kind, exception)?, request::page_size(page_size, DEFAULT_PAGE)?);
        let reads =
            if key.name.is_empty() { caller.reads_some(&key.kind, None, "")? } else { caller.reads_policy(&key)? };
        let asked = key.to_string();
        let before = token::decode("page_token", asked.as_bytes(), &page_token)?;
        let found = self.broker.policy_revisions(&key, before, size + 1, &reads).await?;
        let next_page_token = token::encode(asked.as_bytes(), (found.len() > size).then(|| found[size - 1].revision));
        reply(ListPolicyRevisionsResponse {
            policies: found.into_iter().take(size).map(policy).collect(),
            next_page_token,
        })
    }

    async fn start_shadow(&self, request: Request<proto::StartShadowRequest>) -> Reply<proto::StartShadowResponse> {
        let (caller, request) = Caller::of(request)?;
        let file = file(request.file.ok_or_else(|| bad("file", "is required"))?)?;
        let (in_force, warnings) =
            self.broker.start_shadow(&caller.actor(), file, &caller.governs(), request.validate_only).await?;
        reply(proto::StartShadowResponse { policy: Some(policy(PolicyRevision { text: None, ..in_force })), warnings })
    }

    async fn get_shadow(&self, request: Request<proto::GetShadowRequest>) -> Reply<proto::GetShadowResponse> {
        let (caller, request) = Caller::of(request)?;
        let kind = request::name("kind", &request.kind)?;
        let (shadow, findings) = self.broker.shadow(&kind, &caller.reads_some(&kind, None, "")?).await?;
        reply(proto::GetShadowResponse {
            text: shadow.source,
            create_time: Some(present::timestamp(shadow.created_at)),
            policy_revision: shadow.revision,
            compared_count: shadow.calls.compared,
            differing_count: shadow.calls.differing,
            skipped_count: shadow.calls.skipped,
            differences: present::fitting(
                findings.into_iter().map(|found| difference(&kind, found)),
                present::LIST_BYTES,
            ),
        })
    }

    async fn end_shadow(&self, request: Request<proto::EndShadowRequest>) -> Reply<proto::EndShadowResponse> {
        let (caller, proto::EndShadowRequest { kind, promote, validate_only }) = Caller::of(request)?;
        let kind = request::name("kind", &kind)?;
        caller.may_on_all(Permission::Policies, &kind, None)?;
        let result = self.broker.end_shadow(&caller.actor(), &kind, promote, validate_only).await?;
        reply(proto::EndShadowResponse { result: result.map(applied) })
    }

    async fn rollback_policy(&self, request: Request<RollbackPolicyRequest>) -> Reply<RollbackPolicyResponse> {
        let (caller, RollbackPolicyRequest { kind, revision, expected_revision, exception }) = Caller::of(request)?;
        let key = key(&kind, exception)?;
        caller.may_govern(&key)?;
        let result = self.broker.roll_back_policy(&caller.actor(), &key, revision, expected_revision).await?;
        reply(RollbackPolicyResponse { result: Some(applied(result)) })
    }
}

fn key(kind: &str, exception: Option<ExceptionTarget>) -> Result<ResourceKey, BrokerError> {
    let of_kind = ResourceKey::of_kind(&request::name("kind", kind)?);
    let Some(ExceptionTarget { scope, name }) = exception else { return Ok(of_kind) };
    let scope = request::optional_name("exception.scope", &scope)?;
    Ok(ResourceKey { scope, name: request::name("exception.name", &name)?, ..of_kind })
}

fn policy(policy: PolicyRevision) -> Policy {
    let ResourceKey { scope, kind, name } = policy.key;
    Policy {
        kind: kind.into(),
        exception: (!name.is_empty()).then(|| ExceptionTarget { scope: scope.into(), name: name.into() }),
        revision: policy.revision,
        text: policy.text.unwrap_or_default(),
        create_time: Some(present::timestamp(policy.created_at)),
        caller: policy.caller.to_string(),
        deleted: policy.is_deletion,
    }
}

fn applied(applied: Applied) -> AppliedPolicy {
    AppliedPolicy {
        policy: Some(policy(PolicyRevision { text: None, ..applied.policy })),
        changed: applied.is_changed,
        warnings: applied.warnings,
    }
}

fn file(file: proto::PolicyFile) -> Result<PolicyFile, BrokerError> {
    let name = request::optional_name("files.file_name", &file.file_name)?.to_string();
    if file.text.len() > MAX_POLICY_BYTES {
        return Err(BrokerError::over_limit(
            format!("the policy {name}"),
            format!("is {} bytes, over the limit of 4 MiB", file.text.len()),
        ));
    }
    Ok(PolicyFile { name, text: file.text, expected_revision: file.expected_revision })
}

fn difference(kind: &str, found: Finding) -> proto::ShadowDifference {
    let [in_force, candidate] = found.sides.map(|(outcome, reason, value_json)| {
        let reason = present::reason(reason.and_then(|name| crate::engine::Reason::from_name(&name)));
        Some(proto::ShadowResult { outcome, reason, value_json })
    });
    proto::ShadowDifference {
        resource: Some(proto::ResourceRef {
            kind: kind.to_owned(),
            name: found.name.into(),
            scope: found.scope.into(),
        }),
        manager: found.manager.into(),
        path: found.path,
        removal: found.is_removal,
        server_default: found.rank == crate::engine::shadow::Rank::ServerDefault,
        in_force,
        candidate,
        update_time: Some(present::timestamp(found.at)),
    }
}
