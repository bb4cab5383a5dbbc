//! Every RPC, with who may call it and which limit it counts against. One that is not here is refused.

use super::access::Permission::{self, Admin, Hold, Pause, Policies, Propose, Read};
use super::limits::Lane;

#[derive(Clone, Copy)]
pub(super) enum Needs {
    Nothing,
    AnyGrant,
    /// On something. The handler checks that it is on what the request names.
    Grant(Permission),
}

pub(super) struct Method {
    pub name: &'static str,
    pub needs: Needs,
    pub lane: Lane,
    /// Its client sends a stream of messages, for as long as it likes.
    pub has_many_requests: bool,
}

const fn method(name: &'static str, needs: Needs, lane: Lane) -> Method {
    Method { name, needs, lane, has_many_requests: false }
}

const fn call(name: &'static str, permission: Permission) -> Method {
    method(name, Needs::Grant(permission), Lane::Calls)
}

const fn with_many_requests(method: Method) -> Method {
    Method { has_many_requests: true, ..method }
}

const METHODS: &[Method] = &[
    method("fieldwarden.v1.BrokerService/Propose", Needs::Grant(Propose), Lane::Proposals),
    call("fieldwarden.v1.BrokerService/Confirm", Propose),
    method("fieldwarden.v1.BrokerService/Batch", Needs::Grant(Propose), Lane::Proposals),
    call("fieldwarden.v1.BrokerService/ListDeclared", Propose),
    method("fieldwarden.v1.BrokerService/WatchWakeups", Needs::Grant(Propose), Lane::Streams),
    method("fieldwarden.v1.BrokerService/Observe", Needs::Grant(Permission::Observe), Lane::Proposals),
    call("fieldwarden.v1.BrokerService/ListKnown", Permission::Observe),
    method("fieldwarden.v1.BrokerService/Admit", Needs::Grant(Permission::Observe), Lane::Proposals),
    method("fieldwarden.v1.BrokerService/BindScope", Needs::AnyGrant, Lane::Calls),
    call("fieldwarden.v1.BrokerService/ReportAgent", Permission::Observe),
    call("fieldwarden.v1.BrokerService/SavePlan", Propose),
    call("fieldwarden.v1.BrokerService/GetPlan", Propose),
    call("fieldwarden.v1.PolicyService/ApplyPolicies", Policies),
    call("fieldwarden.v1.PolicyService/UpgradePolicies", Policies),
    call("fieldwarden.v1.PolicyService/DeletePolicy", Policies),
    call("fieldwarden.v1.PolicyService/RollbackPolicy", Policies),
    method("fieldwarden.v1.PolicyService/GetPolicy", Needs::AnyGrant, Lane::Calls),
    call("fieldwarden.v1.PolicyService/StartShadow", Policies),
    call("fieldwarden.v1.PolicyService/EndShadow", Policies),
    call("fieldwarden.v1.PolicyService/GetShadow", Read),
    call("fieldwarden.v1.PolicyService/ListPolicies", Read),
    call("fieldwarden.v1.PolicyService/ListPolicyRevisions", Read),
    call("fieldwarden.v1.HistoryService/Blame", Read),
    call("fieldwarden.v1.HistoryService/ListEvents", Read),
    call("fieldwarden.v1.HistoryService/ListResources", Read),
    call("fieldwarden.v1.HistoryService/ListFights", Read),
    call("fieldwarden.v1.HistoryService/ListAgents", Read),
    call("fieldwarden.v1.HistoryService/GetTimeline", Read),
    method("fieldwarden.v1.HistoryService/WatchEvents", Needs::Grant(Read), Lane::Streams),
    call("fieldwarden.v1.AdminService/Hold", Hold),
    call("fieldwarden.v1.AdminService/Lift", Hold),
    method("fieldwarden.v1.AdminService/ListHolds", Needs::AnyGrant, Lane::Calls),
    call("fieldwarden.v1.AdminService/Pause", Pause),
    call("fieldwarden.v1.AdminService/Resume", Pause),
    call("fieldwarden.v1.AdminService/ListPauses", Read),
    call("fieldwarden.v1.AdminService/Release", Admin),
    call("fieldwarden.v1.AdminService/Transfer", Admin),
    call("fieldwarden.v1.AdminService/Forget", Admin),
    call("fieldwarden.v1.AdminService/Recover", Admin),
    call("fieldwarden.v1.AdminService/Scrub", Admin),
    method("fieldwarden.v1.AdminService/Export", Needs::Grant(Admin), Lane::Archives),
    with_many_requests(method("fieldwarden.v1.AdminService/Import", Needs::Grant(Admin), Lane::Archives)),
    with_many_requests(method(
        "grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
        Needs::AnyGrant,
        Lane::Streams,
    )),
    with_many_requests(method(
        "grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
        Needs::AnyGrant,
        Lane::Streams,
    )),
    method("grpc.health.v1.Health/Check", Needs::Nothing, Lane::HealthChecks),
    method("grpc.health.v1.Health/Watch", Needs::Nothing, Lane::HealthWatches),
];

pub(super) fn find(path: &str) -> Option<&'static Method> {
    let name = path.strip_prefix('/')?;
    METHODS.iter().find(|method| method.name == name)
}
