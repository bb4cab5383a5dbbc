//! The writes of those who do not ask, and the agents that tell of them.

use fieldwarden_client::wire;
use prost::Message;

use super::access::{Caller, Permission};
use super::present;
use super::request::{self, Checked, bad};
use crate::broker::{Broker, BrokerError, Weight};
use crate::document::Value;
use crate::engine::{Admission, Admitted, Exemption, Observation, Review};
use crate::proto::{self, AdmitRequest, AdmitResponse, ObserveRequest, ObserveResponse, observe_request};
use crate::store::Start;

const MOST_RECORDED_PATHS: usize = 1_000;

pub(super) async fn observe(broker: &Broker, caller: &Caller, request: ObserveRequest) -> Checked<ObserveResponse> {
    let key = request::resource(request.resource.as_ref())?;
    caller.may_on(Permission::Observe, &key)?;
    let after = if let Some(observe_request::Result::AfterJson(after)) = &request.result { after } else { "" };
    let weight = Weight::of_request(request.encoded_len(), &[&request.before_json, after]);
    let start = match request.before_version {
        // A review of a creation has no uid yet.
        _ if request.created => Some(Start::new(&key, "", 0)),
        0 => None,
        version => Some(Start::new(&key, &request.uid, version)),
    };
    let (recorded, newer) = broker.observe(&key, &caller.actor(), start, weight, move || observation(&request)).await?;
    tracing::debug!(resource = %key, fields = recorded.len(), "observed");
    let paths = recorded.iter().take(MOST_RECORDED_PATHS).map(ToString::to_string);
    Ok(ObserveResponse {
        recorded_paths: present::fitting(paths, present::LIST_BYTES),
        known_version: newer.unwrap_or_default(),
    })
}

fn observation(request: &ObserveRequest) -> Checked<Observation> {
    let (before, after) = match &request.result {
        Some(observe_request::Result::AfterJson(after)) => {
            let before = (!request.created).then(|| request::document("before_json", &request.before_json));
            (before.transpose()?, Some(request::document("after_json", after)?))
        }
        Some(observe_request::Result::Deleted(true)) => (Some(Value::empty_object()), None),
        Some(observe_request::Result::Deleted(false)) | None => {
            return Err(bad("after_json or deleted", "is required"));
        }
    };
    if request.version <= 0 {
        return Err(bad("version", "must be above zero, and higher with each write"));
    }
    let (uid, writer) =
        (request::optional_name("uid", &request.uid)?, request::optional_name("writer", &request.writer)?);
    Ok(Observation {
        uid,
        version: request.version,
        before,
        after,
        writer,
        before_version: if request.created { 0 } else { request.before_version },
        passed: Vec::new(),
        asks_if_older: request.ask_if_older && !request.went_back,
        went_back: request.went_back,
    })
}

pub(super) async fn admit(broker: &Broker, caller: &Caller, request: AdmitRequest) -> Checked<AdmitResponse> {
    let key = request::resource(request.resource.as_ref())?;
    caller.may_on(Permission::Observe, &key)?;
    let weight =
        Weight::of_request(request.encoded_len(), &[&request.before_json, &request.after_json, &request.context_json]);
    let Admitted { admission, fields, messages, .. } =
        broker.admit(&key, &caller.actor(), weight, move || review(&request)).await?;
    let (admission, document_json) = match admission {
        Admission::Passes => (proto::Admission::Pass, String::new()),
        Admission::Amended(document) => (proto::Admission::Amend, document.to_string()),
        Admission::Refused => (proto::Admission::Refuse, String::new()),
    };
    tracing::debug!(resource = %key, admission = admission.as_str_name(), "reviewed");
    Ok(AdmitResponse {
        admission: admission.into(),
        document_json,
        messages,
        fields: present::fitting(fields.iter().map(wire::field), present::LIST_BYTES / 8),
    })
}

fn review(request: &AdmitRequest) -> Checked<Review> {
    if request.before_json.is_empty() && request.after_json.is_empty() {
        return Err(bad("before_json or after_json", "is required"));
    }
    Ok(Review {
        uid: request::optional_name("uid", &request.uid)?,
        version: request.before_version,
        before: request::optional_document("before_json", &request.before_json)?,
        after: request::optional_document("after_json", &request.after_json)?,
        writer: request::optional_name("writer", &request.writer)?,
        user: request::name("user", &request.user)?,
        exemption: match request::known("exemption", request.exemption)? {
            proto::Exemption::Unspecified => Exemption::None,
            proto::Exemption::Pauses => Exemption::Pauses,
            proto::Exemption::AllButHolds => Exemption::AllButHolds,
            proto::Exemption::All => Exemption::All,
        },
        context: request::optional_document("context_json", &request.context_json)?,
        annotations: request.annotations.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        warn_only: request.warn_only,
        validate_only: request.validate_only,
        is_reconciler: request.reconciler,
    })
}

pub(super) async fn report_agent(broker: &Broker, caller: &Caller, request: proto::ReportAgentRequest) -> Checked<()> {
    const LARGEST_REPORT: usize = 512 << 10;
    let agent = request.agent.ok_or_else(|| bad("agent", "is required"))?;
    if agent.encoded_len() > LARGEST_REPORT {
        return Err(BrokerError::over_limit("agent", "is over the limit of 512 KiB"));
    }
    request::name("agent.id", &agent.id)?;
    let routed = agent
        .routes
        .iter()
        .flat_map(|route| [&route.kinds, &route.deleted_kinds, &route.unseen_scale_kinds, &route.namespaces]);
    let lists = [&agent.kinds, &agent.skipped_kinds, &agent.namespaces].into_iter().chain(routed);
    for text in [&agent.scope, &agent.cluster, &agent.version].into_iter().chain(lists.flatten()) {
        request::optional_name("a name in agent", text)?;
    }
    caller.may_observe_in(&agent.scope, &agent.kinds)?;
    broker.report_agent(agent, request.leaving).await
}

pub(super) async fn list_agents(
    broker: &Broker,
    caller: &Caller,
    request: proto::ListAgentsRequest,
) -> Checked<proto::ListAgentsResponse> {
    let reads = caller.reads_some("", request.scope.as_deref(), "")?;
    let mut agents = broker.agents().await?;
    agents.retain(|agent| {
        request.scope.as_ref().is_none_or(|scope| *scope == agent.scope) && reads.touches(None, Some(&agent.scope), "")
    });
    for agent in &mut agents {
        let scope = Some(agent.scope.as_str());
        let may_see_kind = |kind: &String| reads.touches(Some(kind), scope, "");
        let may_see_namespace = |namespace: &String| reads.touches(None, scope, &format!("{namespace}/*"));
        let mut kinds = vec![&mut agent.kinds, &mut agent.skipped_kinds];
        for route in &mut agent.routes {
            route.namespaces.retain(may_see_namespace);
            kinds.extend([&mut route.kinds, &mut route.deleted_kinds, &mut route.unseen_scale_kinds]);
        }
        kinds.into_iter().for_each(|kinds| kinds.retain(may_see_kind));
        // An empty list would stand for all.
        for namespace in agent.namespaces.iter_mut().filter(|namespace| !may_see_namespace(namespace)) {
            "(other)".clone_into(namespace);
        }
        agent.namespaces.dedup();
    }
    Ok(proto::ListAgentsResponse { agents: present::fitting(agents.into_iter(), present::LIST_BYTES) })
}
