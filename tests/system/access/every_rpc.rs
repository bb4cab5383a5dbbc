//! Calls every RPC that reflection shows, as everyone who should not get in.

use crate::support::eventually;
use std::collections::{BTreeMap, BTreeSet};

use fieldwarden::proto::*;
use http_body_util::Full;
use prost::Message;
use prost::bytes::Bytes;
use serde_json::json;
use tonic::transport::Channel;
use tonic::{Code, Status};
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;
use tonic_reflection::pb::v1::{ServerReflectionRequest, server_reflection_response::MessageResponse};
use tower::ServiceExt;

use super::jwt::Signer;
use super::{EVERYTHING, holder_of, secret, tokens};
use crate::certificates::Keys;
use crate::message;
use crate::postgres::Postgres;
use crate::support::*;

const PERMISSIONS: [&str; 8] = ["propose", "force", "observe", "read", "hold", "pause", "policies", "admin"];
/// Each has every permission, but not for what the requests name.
const NARROW: [(&str, &str); 3] =
    [("kind", "managers: me, kinds: other"), ("scope", "managers: me, scopes: other"), ("manager", "managers: other")];

/// A valid request, the permissions that it needs, and which of `NARROW` are refused.
type Case = (Vec<u8>, &'static str, &'static str);

fn cases(pause_id: &str) -> BTreeMap<&'static str, Case> {
    let target = || message!(ResourceRef { kind: "k", name: "r", scope: "prod" });
    let selector = || message!(Selector { kind: "k", scope: "prod".to_owned() });
    let filter = || message!(EventFilter { kind: "k", scope: "prod".to_owned() });
    let plan = || message!(PlanRef { scope: "prod", manager: "me", id: "p" });
    let mut forced = proposal(&target(), "me", "{}", None);
    forced.force = true;
    let an_hour = Duration::from(std::time::Duration::from_secs(3_600));
    let (as_manager, in_scope) = ("kind scope manager", "kind scope");
    macro_rules! of {
        ($($request:tt)+) => { message!($($request)+).encode_to_vec() };
    }
    BTreeMap::from([
        ("BrokerService/Propose", (forced.encode_to_vec(), "propose force", as_manager)),
        (
            "BrokerService/Confirm",
            (
                of!(ConfirmRequest { resource: target(), manager: "me", result: WriteResult::Failed }),
                "propose",
                as_manager,
            ),
        ),
        // Its items are refused one by one, which batches.rs tests.
        ("BrokerService/Batch", (Vec::new(), "propose", "")),
        (
            "BrokerService/Observe",
            (
                of!(ObserveRequest { resource: target(), version: 1, result: observe_request::Result::Deleted(true) }),
                "observe",
                in_scope,
            ),
        ),
        ("BrokerService/ListKnown", (of!(ListKnownRequest { scope: "prod", kind: "k" }), "observe", in_scope)),
        (
            "BrokerService/Admit",
            (of!(AdmitRequest { resource: target(), user: "u", after_json: "{}" }), "observe", in_scope),
        ),
        (
            "BrokerService/ReportAgent",
            (
                of!(ReportAgentRequest {
                    agent: message!(Agent { id: "a", scope: "prod", kinds: vec!["k".to_owned()] })
                }),
                "observe",
                in_scope,
            ),
        ),
        (
            "BrokerService/ListDeclared",
            (of!(ListDeclaredRequest { scope: "prod", manager: "me" }), "propose", "scope manager"),
        ),
        ("BrokerService/WatchWakeups", (of!(WatchWakeupsRequest { scope: "prod", manager: "me" }), "propose", "scope")),
        ("BrokerService/SavePlan", (of!(SavePlanRequest { plan: plan() }), "propose", "scope manager")),
        ("BrokerService/GetPlan", (of!(GetPlanRequest { plan: plan() }), "propose", "scope manager")),
        (
            "PolicyService/ApplyPolicies",
            (of!(ApplyPoliciesRequest { files: vec![message!(PolicyFile { text: "kind: k" })] }), "policies", in_scope),
        ),
        (
            "PolicyService/DeletePolicy",
            (of!(DeletePolicyRequest { kind: "k", expected_revision: 9 }), "policies", in_scope),
        ),
        ("PolicyService/RollbackPolicy", (of!(RollbackPolicyRequest { kind: "k", revision: 1 }), "policies", in_scope)),
        (
            "PolicyService/StartShadow",
            (of!(StartShadowRequest { file: message!(PolicyFile { text: "kind: k" }) }), "policies", in_scope),
        ),
        ("PolicyService/EndShadow", (of!(EndShadowRequest { kind: "k" }), "policies", in_scope)),
        ("PolicyService/GetShadow", (of!(GetShadowRequest { kind: "k" }), "read", "kind")),
        // Either `read` or `observe` is enough.
        ("PolicyService/GetPolicy", (of!(GetPolicyRequest { kind: "k" }), "", "kind")),
        ("PolicyService/ListPolicyRevisions", (of!(ListPolicyRevisionsRequest { kind: "k" }), "read", "kind")),
        ("PolicyService/ListPolicies", (Vec::new(), "read", "")),
        ("HistoryService/Blame", (of!(BlameRequest { resource: target() }), "read", in_scope)),
        ("HistoryService/ListEvents", (of!(ListEventsRequest { filter: filter() }), "read", in_scope)),
        ("HistoryService/WatchEvents", (of!(WatchEventsRequest { filter: filter() }), "read", in_scope)),
        ("HistoryService/ListResources", (of!(ListResourcesRequest { selector: selector() }), "read", in_scope)),
        ("HistoryService/GetTimeline", (of!(GetTimelineRequest { selector: selector() }), "read", in_scope)),
        ("HistoryService/ListAgents", (of!(ListAgentsRequest { scope: selector().scope }), "read", "scope")),
        ("AdminService/ListHolds", (of!(ListHoldsRequest { scope: target().scope }), "", "scope")),
        ("HistoryService/ListFights", (of!(ListFightsRequest { selector: selector() }), "read", in_scope)),
        (
            "AdminService/Hold",
            (
                of!(HoldRequest { resource: target(), manager: "me", duration: an_hour, because: "why" }),
                "hold",
                as_manager,
            ),
        ),
        ("AdminService/Lift", (of!(LiftRequest { resource: target(), manager: "me" }), "hold", as_manager)),
        (
            "AdminService/Pause",
            (of!(PauseRequest { selector: selector(), because: "why", validate_only: true }), "pause", in_scope),
        ),
        ("AdminService/Resume", (of!(ResumeRequest { id: pause_id, validate_only: true }), "pause", in_scope)),
        ("AdminService/ListPauses", (Vec::new(), "read", "")),
        ("AdminService/Release", (of!(ReleaseRequest { resource: target(), manager: "me" }), "admin", in_scope)),
        (
            "AdminService/Transfer",
            (of!(TransferRequest { resource: target(), manager: "me", new_manager: "you" }), "admin", in_scope),
        ),
        ("AdminService/Forget", (of!(ForgetRequest { resource: target() }), "admin", in_scope)),
        ("AdminService/Scrub", (of!(ScrubRequest { kind: "k" }), "admin", in_scope)),
        // Either of `propose` and `observe` will do.
        ("BrokerService/BindScope", (of!(BindScopeRequest { scope: "prod".to_owned() }), "", "scope")),
        // It covers only the kinds that the caller may change.
        ("PolicyService/UpgradePolicies", (Vec::new(), "policies", "")),
        ("AdminService/Recover", (Vec::new(), "admin", in_scope)),
        ("AdminService/Export", (Vec::new(), "admin read", in_scope)),
        ("AdminService/Import", (Vec::new(), "admin policies", in_scope)),
        ("ServerReflection/ServerReflectionInfo", (Vec::new(), "", "")),
    ])
}

async fn reflect(channel: &Channel, question: MessageRequest) -> MessageResponse {
    let mut request = tonic::Request::new(tokio_stream::once(ServerReflectionRequest {
        host: String::new(),
        message_request: Some(question),
    }));
    request.metadata_mut().insert("authorization", format!("Bearer {}", secret("root")).parse().unwrap());
    let mut answers =
        ServerReflectionClient::new(channel.clone()).server_reflection_info(request).await.unwrap().into_inner();
    answers.message().await.unwrap().unwrap().message_response.unwrap()
}

async fn methods(channel: &Channel) -> BTreeSet<String> {
    let MessageResponse::ListServicesResponse(listed) =
        reflect(channel, MessageRequest::ListServices(String::new())).await
    else {
        panic!()
    };
    let mut methods = BTreeSet::from(["grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo".to_owned()]);
    for service in listed.service {
        let MessageResponse::FileDescriptorResponse(files) =
            reflect(channel, MessageRequest::FileContainingSymbol(service.name)).await
        else {
            panic!()
        };
        let file = prost_types::FileDescriptorProto::decode(&files.file_descriptor_proto[0][..]).unwrap();
        for service in &file.service {
            methods.extend(
                service.method.iter().map(|method| format!("{}.{}/{}", file.package(), service.name(), method.name())),
            );
        }
    }
    methods
}

async fn call(channel: &Channel, method: &str, message: &[u8], authorization: Option<&str>) -> Code {
    let frame = Bytes::from([&[0][..], &(message.len() as u32).to_be_bytes(), message].concat());
    let request = http::Request::post(format!("/{method}")).header("content-type", "application/grpc");
    let request = authorization.into_iter().fold(request, |request, value| request.header("authorization", value));
    let response =
        channel.clone().oneshot(request.body(tonic::body::Body::new(Full::new(frame))).unwrap()).await.unwrap();
    Status::from_header_map(response.headers()).map_or(Code::Ok, |status| status.code())
}

fn access_file(signer: &Signer) -> String {
    let mut grants = vec![("root".to_owned(), format!("allow: {EVERYTHING}, managers: '*'"))];
    grants.extend(NARROW.map(|(name, limits)| (name.to_owned(), format!("allow: {EVERYTHING}, {limits}"))));
    grants.extend(PERMISSIONS.map(|missing| {
        let others = Vec::from_iter(PERMISSIONS.into_iter().filter(|other| *other != missing));
        (format!("no-{missing}"), format!("allow: {others:?}, managers: '*'"))
    }));
    let names = Vec::from_iter(grants.iter().map(|(name, _)| name.as_str()).chain(["ungranted"]));
    let lines =
        String::from_iter(grants.iter().map(|(name, terms)| format!("  - {{callers: 'token:{name}', {terms}}}\n")));
    format!(
        "{}{}grants:\n  - {{callers: 'jwt:*', allow: {EVERYTHING}, managers: '*'}}\n{lines}",
        tokens(&names),
        signer.issuers()
    )
}

#[tokio::test]
#[ignore = "needs Postgres and OpenSSL"]
async fn only_health_is_open_and_each_rpc_needs_its_grant() {
    let (postgres, keys) = (Postgres::start(), Keys::new());
    let signer = Signer::publishing(&keys, "first");
    let server =
        postgres.serve(&["--access-file", &keys.write("access.yaml", &access_file(&signer)), "--log-level", "trace"]);
    let (root, channel) =
        (holder_of(&server, "root").await, Channel::from_shared(server.url.clone()).unwrap().connect().await.unwrap());
    apply_policy(&root, "kind: k").await;
    let pause =
        message!(PauseRequest { selector: message!(Selector { kind: "k", scope: "prod".to_owned() }), because: "why" });
    let cases = cases(&root.admin().pause(pause).await.unwrap().into_inner().pause.unwrap().id);

    let bearer = |token: String| Some(format!("Bearer {token}"));
    let strangers = [
        None,
        bearer(secret("wrong")),
        bearer(signer.sign(json!({"exp": 1_000}))),
        bearer(signer.unsigned()),
        bearer(String::new()),
        Some(format!("Basic {}", secret("root"))),
    ];
    let methods = methods(&channel).await;
    assert!(methods.len() > cases.len());
    for method in methods {
        if method.starts_with("grpc.health.") {
            assert_eq!(call(&channel, &method, &[], None).await, Code::Ok);
            continue;
        }
        let (request, needed, refused) =
            cases.get(method.rsplit('.').next().unwrap()).unwrap_or_else(|| panic!("add a case for {method}"));
        for stranger in &strangers {
            assert_eq!(
                call(&channel, &method, request, stranger.as_deref()).await,
                Code::Unauthenticated,
                "{method} {stranger:?}"
            );
        }
        let without = PERMISSIONS.map(|name| (secret(&format!("no-{name}")), needed.contains(name)));
        let narrow = NARROW.map(|(name, _)| (secret(name), refused.contains(name)));
        let others = [(secret("ungranted"), true), (secret("root"), false), (signer.sign(json!({})), false)];
        for (token, is_refused) in without.into_iter().chain(narrow).chain(others) {
            let mut code = Code::ResourceExhausted;
            // An export that was dropped keeps its place for a moment.
            eventually(false, async || {
                code = call(&channel, &method, request, bearer(token.clone()).as_deref()).await;
                code == Code::ResourceExhausted
            })
            .await;
            assert_eq!(
                (code == Code::PermissionDenied, code == Code::Unauthenticated),
                (is_refused, false),
                "{method} {token}: {code}"
            );
        }
    }
    assert_eq!(call(&channel, "fieldwarden.v1.AdminService/Future", &[], None).await, Code::Unimplemented);
    assert!(!server.log().contains("secret-of") && !server.log().contains("eyJ"));
}
