//! Pauses that are set ahead, have exceptions or run out, and grants for one namespace.

use chrono::TimeDelta;
use fieldwarden::internal::broker::ManualClock;
use fieldwarden::proto::*;

use crate::access::{secret, tokens};
use crate::certificates::Keys;
use crate::message;
use crate::postgres::Postgres;
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_pause_begins_on_time_lets_its_exceptions_through_and_expires_in_the_history() {
    let (postgres, clock, start) = (Postgres::start(), ManualClock::default(), chrono::Utc::now());
    let at = |hours| clock.set(start + TimeDelta::hours(hours));
    at(0);
    let (broker, remote) = postgres.serve_with_clock(&clock, 1 << 20).await;
    apply_policy(&remote, "{kind: k, rules: [{path: a, mode: initial}]}").await;
    let (web, other) = (resource("k", "shop/web"), resource("k", "blog/web"));
    let outcome = async |target: &ResourceRef, manager: &str| {
        let mut request = proposal(target, manager, r#"{"b":1}"#, Some("{}"));
        request.validate_only = true;
        propose(&remote, &request).await.outcome()
    };
    let pause = message!(PauseRequest {
        selector: message!(Selector { name: "shop/*" }),
        start_time: Timestamp::from(start + TimeDelta::hours(1)),
        duration: Duration::from(std::time::Duration::from_secs(7_200)),
        exceptions: vec!["on-call".to_owned()],
        because: "sale"
    });
    let hold = message!(HoldRequest {
        resource: web.clone(),
        manager: "alice",
        paths: vec!["c".to_owned()],
        duration: pause.duration,
        because: "why"
    });
    remote.admin().hold(hold).await.unwrap();
    assert_eq!(remote.admin().pause(pause).await.unwrap().into_inner().resource_count, 1);
    propose(&remote, &proposal(&other, "ci", "{}", Some("{}"))).await;

    assert_eq!(outcome(&web, "ci").await, Outcome::Update);
    at(1);
    let outcomes = [outcome(&web, "ci").await, outcome(&web, "on-call/alice").await, outcome(&other, "ci").await];
    assert_eq!(outcomes, [Outcome::Blocked, Outcome::Update, Outcome::Update]);
    at(3);
    assert_eq!(outcome(&web, "ci").await, Outcome::Update);

    for _ in 0..2 {
        broker.note_expiries().await.unwrap();
    }
    let types = async |name: &str, include_pauses: bool| {
        let filter =
            message!(EventFilter { kind: "k", name: name, scope: String::new(), include_pauses: include_pauses });
        let page =
            remote.history().list_events(message!(ListEventsRequest { filter: filter })).await.unwrap().into_inner();
        Vec::from_iter(page.events.iter().rev().map(Event::r#type))
    };
    use EventType::{Hold, HoldExpired, Pause, PauseExpired};
    assert_eq!(types("shop/web", true).await, [Hold, Pause, PauseExpired, HoldExpired]);
    assert_eq!(types("sho*", true).await, [Hold, Pause, PauseExpired, HoldExpired]);
    assert_eq!(types("shop/web", false).await, [Hold, HoldExpired]);
    assert_eq!(types("blog/*", true).await, types("blog/web", false).await);
}

#[test]
#[ignore = "needs Postgres"]
fn a_freeze_says_what_it_covers_and_ending_one_leaves_the_next() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let ask = |words: &str| server.run(words, "data: {}");
    ask("propose core.ConfigMap web -n shop --as ci --desired - --missing").success();
    let mistaken = ask("pause --scope shop --because sale --dry-run");
    assert!(mistaken.stderr.contains("no resource has been seen in the scope") && mistaken.stdout.contains("0 known"));
    assert!(ask("pause -n shop --because outage").success().contains("It covers 1 known resource,"));
    assert!(
        ask("pause -n shop --from 2h --for 1d --except alice --because sale").success().contains("will be paused from")
    );
    ask("pause -n shop --from 2020-01-01 --for 1d --because late")
        .fails_with(1, "would make the pause end at 2020-01-02");
    ask("pause -n= --because all").fails_with(2, "expected one namespace");
    assert!(ask("history core.ConfigMap shop/web").success().contains("except for alice"));

    ask("pause -n shop --for 1m --because brief").success();
    assert!(ask("pause --list").success().contains("outage"));
    ask("pause -n shop --because outage").success();

    let export = ask("export").success();
    assert!(ask("resume -n shop").success().starts_with("1 pause ended\nstill set: name=shop/*, except for alice"));
    ask("resume -n shop").fails_with(1, "no pause in force has this selector\nstill set");
    assert!(ask("list -n shop").success().contains("shop/web") && !ask("list -n sho").success().contains("shop/web"));

    let second = Postgres::start();
    let imported = second.serve(&[]);
    imported.run("import", &export).success();
    let pauses = imported.run("pause --list -o json", "").json();
    assert!(
        pauses["pauses"][0]["exceptions"][0] == "alice" && pauses["pauses"][0]["startTime"].is_string(),
        "{pauses}"
    );
}

#[test]
#[ignore = "needs Postgres and OpenSSL"]
fn a_grant_for_one_namespace_reaches_no_further() {
    let (postgres, keys) = (Postgres::start(), Keys::new());
    let all = "allow: [propose, read, hold, pause, policies, admin], managers: '*'";
    let grants =
        format!("grants: [{{callers: 'token:root', {all}}}, {{callers: 'token:team', {all}, names: 'shop/*'}}]");
    let server = postgres.serve(&["--access-file", &keys.write("access.yaml", &(tokens(&["root", "team"]) + &grants))]);
    let by = |caller: &str, words: &str| {
        server.run(&format!("{words} --token-file {}", keys.write(caller, &secret(caller))), "kind: k")
    };
    let hold = |name: &str| format!("hold core.ConfigMap {name} --as me --for 1h --because why");
    for words in [&hold("blog/web"), "pause -n blog --because theirs", "pause --yes --because everyone"] {
        by("root", words).success();
    }
    for words in [
        &hold("shop/web"),
        "pause -n shop --because own",
        "pause core.ConfigMap shop/w* --because own",
        "resume -n shop",
    ] {
        by("team", words).success();
    }
    let beyond = [
        &hold("blog/web"),
        &hold("shop"),
        "pause --yes --because all",
        "pause core.ConfigMap sho* --because wide",
        "resume",
    ];
    let reads = [
        "blame core.ConfigMap blog/web",
        "history -n blog",
        "list -n blog",
        "forget core.ConfigMap blog/web",
        "export",
    ];
    for words in beyond.into_iter().chain(reads).chain(["policy apply -", "policy delete core.ConfigMap"]) {
        by("team", words).fails_with(1, "PERMISSION_DENIED");
    }
    for words in ["list", "history", "pause --list", "history core.ConfigMap shop/web"] {
        let shown = by("team", words).success();
        assert!(shown.contains("shop/") && !shown.contains("blog"), "{words}: {shown}");
    }
    assert!(by("team", "history -n shop").success().contains("everyone"));
}
