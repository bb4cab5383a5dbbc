//! BrokerService.

use fieldwarden_client::wire;
use prost::Message;
use sha2::{Digest, Sha256};
use tonic::Request;

use super::access::{Caller, Permission};
use super::limits::Allowance;
use super::request::{self, Checked};
use super::{Api, Reply, ReplyStream, batch, controllers, outsiders, present, reply, reply_stream, tally};
use crate::broker::{BrokerError, Fingerprint, ScopeWish, Unparsed, Weight};
use crate::engine::{Proposal, Source};
use crate::proto::broker_service_server::BrokerService;
use crate::proto::propose_request::Observed;
use crate::proto::{self, ConfirmRequest, ConfirmResponse, ProposeRequest, ProposeResponse};
use crate::store::PlanName;
use crate::telemetry::metrics;

/// An answer with more fields than this takes long enough to write that other calls would wait.
const HEAVY_FIELDS: usize = 500;

impl Api {
    pub(super) async fn decide(&self, caller: &Caller, mut request: ProposeRequest) -> Checked<ProposeResponse> {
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
        let is_heavy = decision.fields.len() > HEAVY_FIELDS;
        self.broker.compute(is_heavy, move || wire::response(&answer.decision, answer.policy_revision)).await
    }

    pub(super) async fn record(&self, caller: &Caller, request: ConfirmRequest) -> Checked<ConfirmResponse> {
        let key = request::resource(request.resource.as_ref())?;
        caller.may_as(Permission::Propose, &request::name("manager", &request.manager)?, &key)?;
        let weight = Weight::of_request(request.encoded_len(), &[&request.live_json]);
        let recorded =
            self.broker.confirm(&key, &caller.actor(), weight, move || Ok(wire::confirmation(&request)?)).await?;
        tracing::debug!(resource = %key, recorded, "confirmed");
        Ok(ConfirmResponse { recorded })
    }
}

#[tonic::async_trait]
impl BrokerService for Api {
    type WatchWakeupsStream = ReplyStream<proto::WatchWakeupsResponse>;

    async fn propose(&self, request: Request<ProposeRequest>) -> Reply<ProposeResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(self.decide(&caller, request).await?)
    }

    async fn confirm(&self, request: Request<ConfirmRequest>) -> Reply<ConfirmResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(self.record(&caller, request).await?)
    }

    async fn batch(&self, request: Request<proto::BatchRequest>) -> Reply<proto::BatchResponse> {
        let allowance = request.extensions().get::<Allowance>().cloned().ok_or(BrokerError::Internal)?;
        let (caller, request) = Caller::of(request)?;
        reply(batch::run(self, &caller, &allowance, request).await?)
    }

    async fn list_declared(&self, request: Request<proto::ListDeclaredRequest>) -> Reply<proto::ListDeclaredResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(controllers::declared(&self.broker, &caller, request).await?)
    }

    async fn watch_wakeups(&self, request: Request<proto::WatchWakeupsRequest>) -> Reply<Self::WatchWakeupsStream> {
        let (caller, request) = Caller::of(request)?;
        reply_stream(controllers::wakeups(&self.broker, caller, request).await?)
    }

    async fn observe(&self, request: Request<proto::ObserveRequest>) -> Reply<proto::ObserveResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(outsiders::observe(&self.broker, &caller, request).await?)
    }

    async fn list_known(&self, request: Request<proto::ListKnownRequest>) -> Reply<proto::ListKnownResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(outsiders::known(&self.broker, &caller, request).await?)
    }

    async fn admit(&self, request: Request<proto::AdmitRequest>) -> Reply<proto::AdmitResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(outsiders::admit(&self.broker, &caller, request).await?)
    }

    async fn report_agent(&self, request: Request<proto::ReportAgentRequest>) -> Reply<proto::ReportAgentResponse> {
        let (caller, request) = Caller::of(request)?;
        outsiders::report_agent(&self.broker, &caller, request).await?;
        reply(proto::ReportAgentResponse {})
    }

    async fn save_plan(&self, request: Request<proto::SavePlanRequest>) -> Reply<proto::SavePlanResponse> {
        let (caller, request) = Caller::of(request)?;
        let name = plan_name(&caller, request.plan)?;
        self.broker.store().save_plan(&name, &request.notes).await.map_err(BrokerError::from)?;
        reply(proto::SavePlanResponse {})
    }

    async fn get_plan(&self, request: Request<proto::GetPlanRequest>) -> Reply<proto::GetPlanResponse> {
        let (caller, request) = Caller::of(request)?;
        let notes = self.broker.store().plan(&plan_name(&caller, request.plan)?).await.map_err(BrokerError::from)?;
        reply(proto::GetPlanResponse { notes: notes.ok_or(BrokerError::UnknownPlan)? })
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

fn plan_name(caller: &Caller, plan: Option<proto::PlanRef>) -> Checked<PlanName> {
    let plan = plan.unwrap_or_default();
    let scope = request::optional_name("plan.scope", &plan.scope)?;
    let manager = request::name("plan.manager", &plan.manager)?;
    caller.may_propose_in(&scope, &manager)?;
    Ok(PlanName::new(&scope, &manager, &request::name("plan.id", &plan.id)?))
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
        Ok(wire::source(self)?)
    }

    fn parse(&self) -> Checked<Proposal> {
        if self.ignore_holds && !self.validate_only {
            return Err(request::bad("ignore_holds", "needs validate_only"));
        }
        Ok(wire::proposal(self)?)
    }

    fn ignores_holds(&self) -> bool {
        self.ignore_holds
    }

    fn inner_name_prefix(&self) -> Option<&str> {
        let prefix = &self.custody.as_ref()?.inner_name_prefix;
        (self.intent() == proto::Intent::Delete && !prefix.is_empty()).then_some(prefix)
    }
}
