//! The writes of those who do not ask, and the agents that tell of them.

use chrono::TimeDelta;
use fieldwarden_client::wire;
use prost::Message;

use super::access::{Caller, Permission};
use super::request::{self, Checked, bad};
use super::{present, token};
use crate::broker::{Broker, BrokerError, Weight};
use crate::document::Value;
use crate::engine::{Hold, Observation, Pause, Selector};
use crate::proto::{self, AdmitRequest, AdmitResponse, ObserveRequest, ObserveResponse, observe_request};
use crate::store::{Condition, Search, Start};

/// Limit (answers): An observation's `recorded_paths`: {}. They are cut with no sign.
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
    let is_kubernetes = request.kubernetes;
    let (recorded, newer) =
        broker.observe(&key, &caller.actor(), start, (weight, is_kubernetes), move || observation(&request)).await?;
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
            let after = request::document("after_json", after)?;
            let before = match (request.created, request.listed) {
                (true, _) => None,
                (false, true) => Some(after.clone()),
                (false, false) => Some(request::document("before_json", &request.before_json)?),
            };
            (before, Some(after))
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
        user: request::optional_name("user", &request.user)?,
        before_writer: request::optional_name("before_writer", &request.before_writer)?,
        before_version: if request.created { 0 } else { request.before_version },
        passed: Vec::new(),
        asks_if_older: request.ask_if_older && !request.went_back,
        went_back: request.went_back,
        is_listed: request.listed && !request.created,
    })
}

pub(super) async fn known(
    broker: &Broker,
    caller: &Caller,
    request: proto::ListKnownRequest,
) -> Checked<proto::ListKnownResponse> {
    const NAMES_PER_PAGE: usize = 1_000;
    let (scope, kind) = (request::optional_name("scope", &request.scope)?, request::name("kind", &request.kind)?);
    let name = format!("{}*", request::optional_name("name_prefix", &request.name_prefix)?);
    caller.may_observe_in(&scope, &[request.kind])?;
    let asked = format!("{scope}\0{kind}\0{name}");
    let after = token::decode("page_token", asked.as_bytes(), &request.page_token)?;
    let selector = Selector { scope: Some(scope), kind, name: name.into(), ..Selector::default() };
    let all = Search { has_gone: true, ..Search::default() };
    let page = broker.search(all, (selector, caller.observes()), None, after, NAMES_PER_PAGE).await?;
    let names = |are_gone: bool| {
        page.resources
            .iter()
            .filter(|found| found.is_gone == are_gone)
            .map(|found| found.key.name.to_string())
            .collect()
    };
    Ok(proto::ListKnownResponse {
        names: names(false),
        gone_names: names(true),
        next_page_token: token::encode(asked.as_bytes(), page.next),
    })
}

pub(super) async fn admit(broker: &Broker, caller: &Caller, request: AdmitRequest) -> Checked<AdmitResponse> {
    let key = request::resource(request.resource.as_ref())?;
    caller.may_on(Permission::Observe, &key)?;
    let weight =
        Weight::of_request(request.encoded_len(), &[&request.before_json, &request.after_json, &request.context_json]);
    let is_kubernetes = request.kubernetes;
    let answer = wire::admitted(
        broker.admit(&key, &caller.actor(), (weight, is_kubernetes), move || Ok(wire::review(&request)?)).await?,
    );
    tracing::debug!(resource = %key, admission = answer.admission().as_str_name(), "reviewed");
    Ok(answer)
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

pub(super) async fn list_holds(
    broker: &Broker,
    caller: &Caller,
    request: proto::ListHoldsRequest,
) -> Checked<proto::ListHoldsResponse> {
    const RESOURCES_PER_PAGE: usize = 500;
    let scope = request::optional_name("scope", &request.scope)?;
    let (reach, after) =
        (caller.watches_in(&scope)?, token::decode("page_token", scope.as_bytes(), &request.page_token)?);
    let mut pauses = if request.page_token.is_empty() { broker.pauses().await? } else { Vec::new() };
    pauses.retain(|Pause { selector, .. }| {
        let kind = Some(selector.kind.as_str()).filter(|kind| !kind.is_empty());
        selector.selects_within(&scope, "") && reach.touches(kind, Some(&scope), &selector.name)
    });
    let selector = Selector { scope: Some(scope.clone()), ..Selector::default() };
    let page =
        broker.list((selector, reach), Some((Condition::Held, TimeDelta::zero())), after, RESOURCES_PER_PAGE).await?;
    let (keys, positions): (_, Vec<_>) = page.resources.into_iter().map(|listed| (listed.key, listed.position)).unzip();
    let (mut resources, mut next, mut bytes) = (Vec::new(), page.next, 0);
    for ((key, holds), position) in broker.holds_of(keys).await?.into_iter().zip(positions) {
        let pinned = |hold: &Hold| proto::Hold {
            paths: hold.patterns().map(ToString::to_string).collect(),
            ..present::hold(hold)
        };
        let held =
            proto::HeldResource { resource: Some(present::resource(&key)), holds: holds.iter().map(pinned).collect() };
        bytes += held.encoded_len();
        resources.push(held);
        if bytes > present::LIST_BYTES {
            next = Some(position);
            break;
        }
    }
    let (pauses, next_page_token) =
        (pauses.iter().map(present::pause).collect(), token::encode(scope.as_bytes(), next));
    Ok(proto::ListHoldsResponse { resources, pauses, next_page_token })
}
