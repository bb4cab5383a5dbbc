//! BrokerService.

use crate::document::Value;
use crate::policy::Policy;
use crate::scenario::{self, MemoryBroker};
use prost::Message;
use sha2::{Digest, Sha256};
use std::sync::Arc;
use tonic::Request;

use super::access::{Caller, Permission};
use super::outsiders;
use super::request::{self, Checked, MAX_MESSAGE_BYTES, bad};
use super::{Api, Reply, present, reply, tally};
use crate::broker::{Answer, BrokerError, Fingerprint, ScopeWish, Unparsed, Weight};
use crate::engine::{Action, Confirmation, Custody, FieldDecision, Intent, Outcome, Proposal, Source, WriteResult};
use crate::policy::PatchFormat;
use crate::proto::broker_service_server::BrokerService;
use crate::proto::propose_request::Observed;
use crate::proto::{self, ConfirmRequest, ConfirmResponse, ProposeRequest, ProposeResponse};
use crate::telemetry::metrics;

const MOST_REMOVED_PATHS: usize = 10_000;
/// An answer with more fields than this takes long enough to write that other calls would wait.
const HEAVY_FIELDS: usize = 500;

#[tonic::async_trait]
impl BrokerService for Api {
    async fn propose(&self, request: Request<ProposeRequest>) -> Reply<ProposeResponse> {
        let (caller, mut request) = Caller::of(request)?;
        let (key, manager) =
            (request::resource(request.resource.as_ref())?, request::name("manager", &request.manager)?);
        caller.may_as(Permission::Propose, &manager, &key)?;
        if request.force {
            caller.may_as(Permission::Force, &manager, &key)?;
        }
        let (fingerprint, is_counted) = (fingerprint(&mut request), !request.validate_only);
        let answer = self.broker.propose(&key, &caller.actor(), fingerprint, request).await?;
        let decision = &answer.decision;
        if let Some(metrics) = metrics().filter(|_| is_counted) {
            tally::count(decision, &metrics.of(&key.kind, &manager));
        }
        tracing::debug!(resource = %key, %manager, id = decision.id.map(tracing::field::display), summary = decision.summary, "decided");
        reply(self.broker.compute(decision.fields.len() > HEAVY_FIELDS, move || response(&answer)).await?)
    }

    async fn confirm(&self, request: Request<ConfirmRequest>) -> Reply<ConfirmResponse> {
        let (caller, request) = Caller::of(request)?;
        let key = request::resource(request.resource.as_ref())?;
        caller.may_as(Permission::Propose, &request::name("manager", &request.manager)?, &key)?;
        let weight = Weight::of_request(request.encoded_len(), &[&request.live_json]);
        let recorded = self.broker.confirm(&key, &caller.actor(), weight, move || confirmation(&request)).await?;
        tracing::debug!(resource = %key, recorded, "confirmed");
        reply(ConfirmResponse { recorded })
    }

    async fn observe(&self, request: Request<proto::ObserveRequest>) -> Reply<proto::ObserveResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(outsiders::observe(&self.broker, &caller, request).await?)
    }

    async fn admit(&self, request: Request<proto::AdmitRequest>) -> Reply<proto::AdmitResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(outsiders::admit(&self.broker, &caller, request).await?)
    }

    async fn bind_scope(&self, request: Request<proto::BindScopeRequest>) -> Reply<proto::BindScopeResponse> {
        let (caller, request) = Caller::of(request)?;
        let wish = ScopeWish {
            cluster: request::optional_name("cluster", &request.cluster)?,
            scope: request.scope.as_deref().map(|scope| request::optional_name("scope", scope)).transpose()?,
            fallback: request::optional_name("fallback_scope", &request.fallback_scope)?,
            rebinds: request.rebind,
        };
        let found = self.broker.bind_scope(&wish, |scope| caller.may_work_in(scope), request.validate_only).await?;
        let others = found.others.iter().map(ToString::to_string);
        reply(proto::BindScopeResponse {
            scope: found.scope.to_string(),
            other_scopes: present::fitting(others, present::LIST_BYTES),
        })
    }
}

/// Covers every field but the text of live, present and future, without copying the two documents.
fn fingerprint(request: &mut ProposeRequest) -> Fingerprint {
    let desired = std::mem::take(&mut request.desired_json);
    let live =
        if let Some(Observed::LiveJson(live)) = &mut request.observed { std::mem::take(live) } else { String::new() };
    let parts = [&request.encode_to_vec(), desired.as_bytes()];
    let digest = parts
        .iter()
        .fold(Sha256::new(), |digest, part| digest.chain_update(part.len().to_le_bytes()).chain_update(part));
    request.desired_json = desired;
    if let Some(Observed::LiveJson(place)) = &mut request.observed {
        *place = live;
    }
    digest.finalize().into()
}

impl Unparsed for ProposeRequest {
    fn live(&self) -> &str {
        if let Some(Observed::LiveJson(live)) = &self.observed { live } else { "" }
    }

    fn weight(&self) -> Weight {
        let previous = self.custody.as_ref().map_or("", |custody| &custody.previous_json);
        Weight::of_request(self.encoded_len(), &[&self.desired_json, self.live(), &self.context_json, previous])
    }

    fn source(&self) -> Checked<Option<Source>> {
        let Some(proto::Source { name, uid, generation }) = &self.source else { return Ok(None) };
        let (name, uid) = (request::optional_name("source.name", name)?, request::optional_name("source.uid", uid)?);
        Ok(Some(Source { name, uid, generation: *generation }))
    }

    fn parse(&self) -> Checked<Proposal> {
        proposal(self)
    }

    fn inner_name_prefix(&self) -> Option<&str> {
        let prefix = &self.custody.as_ref()?.inner_name_prefix;
        (self.intent() == proto::Intent::Delete && !prefix.is_empty()).then_some(prefix)
    }
}

fn proposal(request: &ProposeRequest) -> Checked<Proposal> {
    let manager = request::name("manager", &request.manager)?;
    let live = match &request.observed {
        Some(Observed::LiveJson(live)) => Some(request::document("live_json", live)?),
        Some(Observed::Missing(true)) => None,
        Some(Observed::Missing(false)) => {
            return Err(bad("missing", "must not be false; pass what was read in live_json"));
        }
        None => {
            return Err(bad(
                "live_json or missing",
                "is required: pass what was read, or say that the resource does not exist",
            ));
        }
    };
    if request.remove.len() > MOST_REMOVED_PATHS {
        return Err(BrokerError::OverLimit(
            "remove".to_owned(),
            format!("is over the limit of {MOST_REMOVED_PATHS} paths"),
        ));
    }
    let intent = match request::known("intent", request.intent)? {
        proto::Intent::Unspecified => Intent::Declare,
        proto::Intent::Edit => Intent::Edit,
        proto::Intent::Leave => Intent::Leave,
        proto::Intent::Delete => Intent::Delete,
    };
    Ok(Proposal {
        manager,
        desired: if intent.is_leaving() {
            Value::empty_object()
        } else {
            request::document("desired_json", &request.desired_json)?
        },
        live,
        uid: request::optional_name("uid", &request.uid)?,
        annotations: request.annotations.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        context: request::optional_document("context_json", &request.context_json)?,
        source: request.source()?,
        intent,
        update_only: request.update_only,
        remove: request
            .remove
            .iter()
            .map(|path| path.parse().map_err(|error| bad("remove", format!("has a {error}"))))
            .collect::<Checked<_>>()?,
        force: request.force,
        all_or_nothing: request.all_or_nothing,
        format: match request::known("format", request.format)? {
            proto::PatchFormat::Unspecified => None,
            proto::PatchFormat::Merge => Some(PatchFormat::Merge),
            proto::PatchFormat::JsonPatch => Some(PatchFormat::JsonPatch),
        },
        include_document: request.include_document,
        explain_all: request.explain_all,
        validate_only: request.validate_only,
        custody: request.custody.as_ref().map(custody).transpose()?.map(Box::new),
        went_back: request.went_back,
    })
}

fn custody(custody: &proto::Custody) -> Checked<Custody> {
    const MOST_IN_A_LIST: usize = 100;
    if [&custody.no_content, &custody.bookkeeping, &custody.deployers].iter().any(|list| list.len() > MOST_IN_A_LIST) {
        return Err(BrokerError::OverLimit(
            "custody".to_owned(),
            format!("has a list over the limit of {MOST_IN_A_LIST}"),
        ));
    }
    let patterns =
        |field, texts: &[String]| texts.iter().map(|text| request::pattern(field, text)).collect::<Checked<_>>();
    Ok(Custody {
        no_content: patterns("custody.no_content", &custody.no_content)?,
        bookkeeping: patterns("custody.bookkeeping", &custody.bookkeeping)?,
        deployers: custody
            .deployers
            .iter()
            .map(|name| request::name("custody.deployers", name))
            .collect::<Checked<_>>()?,
        set: request::optional_name("custody.set", &custody.set)?,
        previous: request::optional_document("custody.previous_json", &custody.previous_json)?,
        last_run: request::time("custody.last_deploy_time", custody.last_deploy_time.as_ref())?
            .map(|time| request::name("custody.last_deployer", &custody.last_deployer).map(|name| (name, time)))
            .transpose()?,
        is_controller: custody.is_controller,
        deletes_shared: custody.delete_shared,
        contains: request::optional_name("custody.contains", &custody.contains)?,
    })
}

fn confirmation(request: &ConfirmRequest) -> Checked<Confirmation> {
    let result = match request::known("result", request.result)? {
        proto::WriteResult::Unspecified => {
            return Err(bad("result", "is required; if it is unknown, as after a timeout, do not confirm"));
        }
        proto::WriteResult::Applied => WriteResult::Applied,
        proto::WriteResult::Accepted => WriteResult::Accepted,
        proto::WriteResult::Failed => WriteResult::Failed,
    };
    // Only a finished write has an outcome to learn from.
    let live_json = if result == WriteResult::Applied { &request.live_json } else { "" };
    Ok(Confirmation {
        manager: request::name("manager", &request.manager)?,
        decision_id: request::optional_id("decision_id", &request.decision_id)?,
        result,
        live: request::optional_document("live_json", live_json)?,
        error: request.error.clone(),
    })
}

/// The answer that a broker would give if it had `policy` and knew nothing of the resource.
pub fn first_answer(policy: Arc<Policy>, request: ProposeRequest) -> anyhow::Result<ProposeResponse> {
    let (key, mut broker) = (request::resource(request.resource.as_ref())?, MemoryBroker::default());
    (broker.policy, broker.now) = (Some(policy), chrono::Utc::now());
    let decision = scenario::Broker::propose(&mut broker, &key, &proposal(&request)?).map_err(anyhow::Error::msg)?;
    Ok(response(&Answer { decision: Arc::new(decision), policy_revision: 0, lacks_managed_fields: false }))
}

fn response(Answer { decision, policy_revision, lacks_managed_fields }: &Answer) -> ProposeResponse {
    let outcome = match decision.outcome {
        Outcome::Create => proto::Outcome::Create,
        Outcome::Update => proto::Outcome::Update,
        Outcome::NoChange => proto::Outcome::NoChange,
        Outcome::Wait => proto::Outcome::Wait,
        Outcome::Blocked => proto::Outcome::Blocked,
        Outcome::Rejected => proto::Outcome::Rejected,
        Outcome::Delete => proto::Outcome::Delete,
    };
    let warnings = decision.warnings.iter().map(|warning| proto::Warning {
        code: warning.code.to_string(),
        path: warning.path.to_string(),
        message: warning.message.clone(),
    });
    let mut response = ProposeResponse {
        decision_id: decision.id.map(|id| id.to_string()).unwrap_or_default(),
        outcome: outcome.into(),
        known_version: decision.known_version,
        patch_json: present::json(decision.patch.as_ref()),
        document_json: present::json(decision.document.as_ref()),
        update_mask: decision.update_mask.iter().map(ToString::to_string).collect(),
        fields: Vec::new(),
        warnings: present::fitting(warnings, present::LIST_BYTES / 8),
        summary: decision.summary.clone(),
        requeue_after: decision.requeue_after.map(present::duration),
        policy_revision: *policy_revision,
        format: if decision.format == PatchFormat::Merge {
            proto::PatchFormat::Merge
        } else {
            proto::PatchFormat::JsonPatch
        }
        .into(),
        omitted_field_count: 0,
        lacks_managed_fields: *lacks_managed_fields,
        update_group: decision.update_group.to_string(),
        done: decision.is_done,
        preconditions: decision.preconditions.as_ref().map(|read| proto::Preconditions {
            uid: read.uid.to_string(),
            version_json: present::json(read.version.as_ref()),
        }),
    };
    let room = (MAX_MESSAGE_BYTES / 2)
        .saturating_sub(response.encoded_len() + (64 << 10))
        .clamp(16 << 10, present::LIST_BYTES);
    response.fields = present::fitting(decision.fields.iter().map(field), room);
    if response.fields.len() < decision.fields.len() {
        let (blocked, others): (Vec<_>, Vec<_>) = decision.fields.iter().partition(|field| field.is_blocked);
        response.fields = present::fitting(blocked.into_iter().chain(others).map(field), room);
        response.omitted_field_count = (decision.fields.len() - response.fields.len()) as i32;
    }
    response
}

fn field(field: &FieldDecision) -> proto::FieldDecision {
    let action = match field.action {
        Action::None => proto::Action::None,
        Action::Set => proto::Action::Set,
        Action::Remove => proto::Action::Remove,
    };
    proto::FieldDecision {
        path: field.path.to_string(),
        action: action.into(),
        reason: present::reason(Some(field.reason)),
        message: field.message.clone(),
        owners: field.owners.iter().map(present::owner).collect(),
        desired_json: present::brief_json(field.desired.as_ref()),
        live_json: present::brief_json(field.live.as_ref()),
        next_json: present::brief_json(field.next.as_ref()),
        rule: field.rule.to_string(),
        annotation: field.annotation.to_string(),
        blocked: field.is_blocked,
        may_be_lost: field.may_be_lost,
    }
}
