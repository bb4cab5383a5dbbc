//! One story that leaves every kind of state and event behind, and all that can be asked about it.

use chrono::TimeDelta;
use fieldwarden::client::Client;
use fieldwarden::internal::broker::ManualClock;
use fieldwarden::proto::*;
use fieldwarden_core::engine::Time;
use serde_json::json;

use crate::message;
use crate::support::*;

const POLICY: &str = "
kind: shop
readLag: 1h
inFlightFor: 1h
fight: {after: 1, within: 1h}
fields:
  ports: {keys: [port], ordered: true}
  tags: {list: set}
  token: {sensitive: true}
  password: {writeOnly: true}
  size: {range: {max: 5, requested: clamp}}
overrides:
  tier: {annotation: tier, type: string, path: tier}
rules:
  - {name: scaled, path: replicas, owner: hpa, others: onChange}
";
const DESIRED: &str = r#"{"replicas":2,"image":"v1","ports":[{"port":80},{"port":53}],"tags":[],"token":"t\u0000","password":"p","args":[1]}"#;
const LIVE: &str =
    r#"{"replicas":9,"image":"v1","ports":[{"port":80},{"port":53}],"token":"t\u0000","password":"***","args":[1]}"#;

pub fn start() -> Time {
    "2020-01-07T12:00:00Z".parse().unwrap()
}

pub fn end() -> Time {
    start() + TimeDelta::minutes(30)
}

pub fn in_scope(name: &str, scope: &str) -> ResourceRef {
    message!(ResourceRef { kind: "shop", name: name, scope: scope })
}

pub async fn tell(remote: &Client, clock: &ManualClock) {
    let (web, api, db, old) =
        (in_scope("web", ""), in_scope("api", "prod"), in_scope("db", "prod"), in_scope("old", ""));
    clock.set(start());
    let tick = || clock.set(clock.now() + TimeDelta::minutes(1));
    let step = async |request: ProposeRequest, result: Option<WriteResult>, live: &str| {
        tick();
        let answer = propose(remote, &request).await;
        if let Some(result) = result {
            let mut confirmation = confirmation(&request, &answer, result);
            (confirmation.live_json, confirmation.error) = (live.to_owned(), "no".to_owned());
            assert!(remote.broker().confirm(confirmation).await.unwrap().into_inner().recorded, "{answer:?}");
        }
    };
    let an_hour = || Duration::from(std::time::Duration::from_secs(3_600));
    apply_policy(remote, "kind: shop").await;
    apply_policy(remote, POLICY).await;
    // It is last seen before the recovery, and all others after it.
    step(proposal(&in_scope("restored", ""), "argo/web", DESIRED, None), Some(WriteResult::Applied), "").await;
    remote.admin().recover(RecoverRequest::default()).await.unwrap();

    let mut from_source = proposal(&web, "argo/web", DESIRED, None);
    from_source.source = Some(message!(Source { name: "git", uid: "s1", generation: 4 }));
    step(from_source, Some(WriteResult::Applied), "").await;
    step(proposal(&web, "argo/web", DESIRED, Some(&LIVE.replace("v1", "by-hand"))), Some(WriteResult::Applied), "")
        .await;
    step(proposal(&web, "argo/web", &DESIRED.replace(r#""p""#, r#""***""#), Some(LIVE)), None, "").await;
    step(proposal(&web, "helm", r#"{"image":"v2"}"#, Some(LIVE)), None, "").await;
    let mut hold = message!(HoldRequest {
        resource: web.clone(),
        manager: "on-call",
        paths: vec!["args".to_owned(), "tags".to_owned()],
        duration: an_hour(),
        because: "a sale"
    });
    remote.admin().hold(hold.clone()).await.unwrap();
    remote
        .admin()
        .lift(message!(LiftRequest { resource: web.clone(), manager: "on-call", paths: vec!["tags".to_owned()] }))
        .await
        .unwrap();
    step(proposal(&web, "argo/web", &DESIRED.replace(r#","args":[1]"#, ""), Some(LIVE)), None, "").await;

    let mut overridden = proposal(&api, "argo/api", r#"{"size":9,"cpu":"250m"}"#, Some(r#"{"size":1}"#));
    (overridden.annotations, overridden.uid) = ([("tier".to_owned(), "gold".to_owned())].into(), "u1".to_owned());
    step(overridden.clone(), Some(WriteResult::Failed), "").await;
    overridden.uid = "u2".to_owned();
    step(overridden, Some(WriteResult::Applied), r#"{"size":5,"cpu":"1","tier":"gold"}"#).await;
    let mut forced = proposal(&api, "helm", r#"{"tier":"iron"}"#, Some(r#"{"size":5,"cpu":"1","tier":"gold"}"#));
    forced.force = true;
    step(forced, None, "").await;

    step(proposal(&db, "terraform", r#"{"class":"small"}"#, None), None, "").await;
    step(
        proposal(&db, "terraform", r#"{"class":"large","password":"p"}"#, Some(r#"{"class":"small"}"#)),
        Some(WriteResult::Accepted),
        "",
    )
    .await;
    remote
        .admin()
        .transfer(message!(TransferRequest { resource: db.clone(), manager: "terraform", new_manager: "tofu" }))
        .await
        .unwrap();
    let mut edit = proposal(&db, "cli", r#"{"zone":"b"}"#, None);
    edit.intent = Intent::Edit.into();
    step(edit, None, "").await;

    step(proposal(&old, "gone", r#"{"a":1}"#, Some(r#"{"a":1}"#)), None, "").await;
    remote.admin().release(message!(ReleaseRequest { resource: old.clone(), manager: "gone" })).await.unwrap();
    tick();
    remote.admin().forget(message!(ForgetRequest { resource: old })).await.unwrap();
    let pause = |scope: &str| {
        message!(PauseRequest { selector: message!(Selector { scope: scope.to_owned() }), because: "a freeze" })
    };
    let ended = remote.admin().pause(pause("prod")).await.unwrap().into_inner().pause.unwrap();
    tick();
    remote.admin().resume(message!(ResumeRequest { id: ended.id })).await.unwrap();
    remote.admin().pause(pause("staging")).await.unwrap();
    hold.resource = Some(in_scope("unseen", "staging"));
    remote.admin().hold(hold).await.unwrap();
    clock.set(end());
}

/// Goes on from [`tell`], with what does not go smoothly: a dispute, ignored removals, a failed takeover, a pinned hold.
pub async fn tell_of_troubles(remote: &Client) {
    const LIVE: &str = r#"{"ports":[{"port":80},{"port":53}],"limits":{"cpu":1,"memory":2},"debug":true,"public":true,"zone":"a","id":12345678901234567.89}"#;
    let old = in_scope("old", "");
    let step = async |manager, desired, force, result: Option<WriteResult>| {
        let mut request = proposal(&old, manager, desired, Some(LIVE));
        request.force = force;
        let answer = propose(remote, &request).await;
        if let Some(result) = result {
            let mut confirmation = confirmation(&request, &answer, result);
            confirmation.live_json = LIVE.to_owned();
            assert!(remote.broker().confirm(confirmation).await.unwrap().into_inner().recorded, "{answer:?}");
        }
    };
    let wish =
        r#"{"ports":[{"port":80},{"port":53}],"limits":{"cpu":1},"id":12345678901234567.89,"zone":"a","chaos":1}"#;
    let (with_public, helms) = (wish.replacen('{', r#"{"public":true,"#, 1), r#"{"limits":{"memory":2}}"#);
    let rules = format!("{POLICY}  - {{path: chaos, mode: never}}\n");
    apply_policy(remote, &rules).await;
    step("argo/web", &with_public, false, None).await;
    step("helm", helms, false, None).await;
    let rules = format!("{rules}  - {{path: debug, mode: absent}}\n");
    apply_policy(remote, &rules.replace("fields:", "fields:\n  limits: {atomic: true}")).await;
    let (paths, duration) = (vec!["ports[1]".to_owned()], Duration::from(std::time::Duration::from_secs(3_600)));
    let hold = message!(HoldRequest {
        resource: old.clone(),
        manager: "on-call",
        paths: paths,
        duration: duration,
        because: "a test"
    });
    remote.admin().hold(hold).await.unwrap();
    step("argo/web", wish, false, Some(WriteResult::Applied)).await;
    step("tofu", r#"{"zone":"b"}"#, true, Some(WriteResult::Failed)).await;
    step("argo/api", r#"{"zone":"c"}"#, true, None).await;
}

pub async fn events(remote: &Client, filter: &EventFilter, page_size: i32) -> Vec<Event> {
    let (mut events, mut request) =
        (Vec::new(), message!(ListEventsRequest { filter: filter.clone(), page_size: page_size }));
    loop {
        let page = remote.history().list_events(request.clone()).await.unwrap().into_inner();
        events.extend(page.events);
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            return events;
        }
    }
}

/// Blame now and earlier, the history, the lists and the next decisions, less their wording.
pub async fn answers(remote: &Client) -> serde_json::Value {
    let (mut blames, mut decisions) = (Vec::new(), Vec::new());
    for (name, scope) in
        [("web", ""), ("api", "prod"), ("db", "prod"), ("old", ""), ("unseen", "staging"), ("restored", "")]
    {
        for time in [3, 13, 30].map(|minutes| Timestamp::from(start() + TimeDelta::minutes(minutes))) {
            let blame =
                remote.history().blame(message!(BlameRequest { resource: in_scope(name, scope), time: time })).await;
            blames.push(blame.map_or_else(|status| json!(status.code() as i32), |blame| json!(blame.into_inner())));
        }
        for manager in ["argo/web", "argo/api", "tofu"] {
            let mut request = proposal(&in_scope(name, scope), manager, DESIRED, Some(LIVE));
            (request.validate_only, request.explain_all) = (true, true);
            let answer = propose(remote, &request).await;
            let reasons: Vec<_> =
                answer.fields.iter().map(|field| format!("{} {:?}", field.path, field.reason())).collect();
            decisions.push(json!([answer.outcome(), answer.patch_json, answer.policy_revision, reasons.join(", ")]));
        }
    }
    let mut resources = remote.history().list_resources(ListResourcesRequest::default()).await.unwrap().into_inner();
    // Earlier releases gave these only in `blames`.
    for summary in &mut resources.resources {
        (summary.holds, summary.blocks) = Default::default();
    }
    json!({"blames": blames, "decisions": decisions, "resources": resources, "events": events(remote, &EventFilter::default(), 0).await})
}

/// A value is stored in the clear, hidden and scrubbed, and its successor is in flight, for a tool that deploys whole objects.
pub async fn tell_of_hiding(remote: &Client) {
    let vault = resource("vault", "main");
    let mut request = proposal(&vault, "tool", r#"{"token":"first","peers":[{"name":"a"}]}"#, None);
    request.custody = Some(message!(Custody { set: "prod" }));
    apply_policy(remote, "{kind: vault, fields: {peers: {keys: [name]}}}").await;
    let live = r#"{"token":"first","peers":[{"name":"a","id":7}]}"#;
    let mut created = confirmation(&request, &propose(remote, &request).await, WriteResult::Applied);
    created.live_json = live.to_owned();
    remote.broker().confirm(created).await.unwrap();
    apply_policy(remote, "{kind: vault, fields: {peers: {keys: [name]}, token: {hidden: true}}}").await;
    remote.admin().scrub(message!(ScrubRequest { kind: "vault" })).await.unwrap();
    let next = proposal(&vault, "tool", r#"{"token":"second","peers":[{"name":"a"}]}"#, Some(live));
    let accepted = confirmation(&next, &propose(remote, &next).await, WriteResult::Accepted);
    remote.broker().confirm(accepted).await.unwrap();
    remote
        .broker()
        .bind_scope(message!(BindScopeRequest { cluster: "uid-1", scope: "prod".to_owned() }))
        .await
        .unwrap();
}
