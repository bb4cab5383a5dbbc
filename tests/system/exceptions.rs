//! Exceptions: their revisions, who sees them, and pruning. Also the end of a fight, which takes a clock.

use chrono::TimeDelta;
use fieldwarden::internal::broker::ManualClock;
use fieldwarden::proto::*;

use crate::access::{EVERYTHING, secret, tokens};
use crate::message;
use crate::postgres::Postgres;
use crate::support::*;

fn exception(scope: &str, name: &str, mode: &str) -> String {
    format!("{{kind: k, for: {{scope: '{scope}', name: '{name}'}}, rules: [{{path: size, mode: {mode}}}]}}\n")
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn an_exception_binds_only_its_resources_outlasts_the_kinds_policy_and_is_exported() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    server.run("policy apply -", &exception("prod", "shop/web", "initial")).fails_with(1, "no policy for the kind k");
    server.run("policy apply -", "{kind: k}").success();
    server
        .run(
            "policy apply -",
            &[exception("prod", "shop/web", "initial"), exception("prod", "shop/*", "atLeast")].join("---\n"),
        )
        .success();
    server.run("policy apply -", "{kind: k, readLag: 0s}").success();
    server
        .run("policy apply -", "{kind: k, for: {name: a}, fields: {size: {sensitive: false}}}")
        .fails_with(1, "has only rules");
    let reasons = async |server: &Server| {
        let mut reasons = Vec::new();
        for (scope, name) in [("prod", "shop/web"), ("prod", "shop/api"), ("prod", "shop"), ("", "shop/web")] {
            let target = message!(ResourceRef { kind: "k", scope: scope, name: name });
            let mut request = proposal(&target, "op", r#"{"size":2}"#, Some(r#"{"size":5}"#));
            request.validate_only = true;
            reasons.push(propose(&server.remote().await, &request).await.fields[0].reason());
        }
        reasons
    };
    let expected = [Reason::InitialOnly, Reason::Satisfied, Reason::Changed, Reason::Changed];
    assert_eq!(reasons(&server).await, expected);

    let deleted = server.run("policy delete k shop/web --scope prod", "").success();
    assert_eq!(reasons(&server).await[0], Reason::Satisfied);
    server.run(deleted.split('`').nth(1).unwrap().trim_start_matches("fieldwarden "), "").success();
    assert_eq!(server.run("policy history k shop/web --scope prod", "").success().matches("revision").count(), 3);
    assert_eq!(server.run("policy history k", "").success().matches("revision").count(), 2);

    let (other, file) = (Postgres::start(), tempfile::tempdir().unwrap());
    let (copy, file) = (other.serve(&[]), file.path().join("export").display().to_string());
    server.run(&format!("export {file}"), "").success();
    copy.run(&format!("import {file}"), "").success();
    assert_eq!(reasons(&copy).await, expected);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_team_sees_changes_and_prunes_only_its_own_exceptions() {
    let (postgres, folder) = (Postgres::start(), tempfile::tempdir().unwrap());
    let write = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let grants = format!(
        "grants:
  - {{callers: 'token:root', allow: {EVERYTHING}, managers: '*'}}
  - {{callers: 'token:team', allow: [read, policies], scopes: prod, names: 'shop/*'}}"
    );
    let server = Server::start(&[
        "--database-url",
        &postgres.url,
        "--access-file",
        &write("access", &(tokens(&["root", "team"]) + &grants)),
    ]);
    let by = |who: &str, words: &str, stdin: &str| {
        server.run(&format!("{words} --token-file {}", write(who, &secret(who))), stdin)
    };
    let theirs = [exception("prod", "bank/vault", "initial"), exception("test", "shop/vault", "initial")];
    by("root", "policy apply -", &format!("{{kind: k}}\n---\n{}", theirs.join("---\n"))).success();

    for text in
        theirs.iter().cloned().chain([exception("prod", "sho*", "initial"), "{kind: k, readLag: 1s}".to_owned()])
    {
        by("team", "policy apply -", &text).fails_with(1, "no grant of `policies`");
    }
    for words in [
        "get k bank/vault --scope prod",
        "history k shop/vault --scope test",
        "delete k bank/vault --scope prod",
        "delete k",
    ] {
        by("team", &format!("policy {words}"), "").fails_with(1, "no grant");
    }
    let (prune, web) = (
        format!("policy apply {} --prune --scope", folder.path().display()),
        write("web.policy.yaml", &exception("prod", "shop/web", "initial")),
    );
    let api = write("api.policy.yaml", &exception("prod", "shop/api", "initial"));
    by("team", &format!("{prune} prod"), "").success();
    by("team", &format!("{prune} test"), "").fails_with(1, "no grant");
    let seen = ["policy list", "policy get k", "history"].map(|words| by("team", words, "").success()).concat();
    assert!(seen.contains("k shop/web in prod") && !seen.contains("vault"), "{seen}");

    let listed = || {
        Vec::from_iter(
            ["web", "api", "bank/vault", "shop/vault"]
                .map(|name| by("root", "policy list", "").success().contains(name)),
        )
    };
    std::fs::remove_file(api).unwrap();
    assert!(
        by("team", &format!("{prune} prod --dry-run"), "").success().contains("k shop/api in prod: would be pruned")
    );
    assert_eq!(listed(), [true; 4]);
    by("team", &format!("{prune} prod"), "").success();
    assert_eq!(listed(), [true, false, true, true]);
    std::fs::remove_file(web).unwrap();
    by("root", &format!("{prune} prod"), "").success();
    assert_eq!(listed(), [false, false, false, true]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_slow_fight_starts_and_ends_in_the_history_and_is_still_listed_since() {
    let (postgres, clock, start) = (Postgres::start(), ManualClock::default(), chrono::Utc::now());
    let (broker, remote) = postgres.serve_with_clock(&clock, 0).await;
    apply_policy(&remote, "kind: k").await;
    for round in 0..4 {
        clock.set(start + TimeDelta::hours(round));
        reconcile(
            &remote,
            &proposal(&resource("k", "web"), "op", r#"{"size":2}"#, Some(&format!(r#"{{"size":{}}}"#, 5 + round))),
        )
        .await;
    }
    let look = async |hours, since_time: Option<Timestamp>| {
        clock.set(start + TimeDelta::hours(hours));
        broker.note_expiries().await.unwrap();
        let found = remote.history().list_fights(message!(ListFightsRequest { since_time: since_time })).await.unwrap();
        let events = remote.history().list_events(ListEventsRequest::default()).await.unwrap().into_inner().events;
        let told = events.iter().filter(|event| [EventType::Fight, EventType::FightEnded].contains(&event.r#type()));
        let states = found.into_inner().resources.into_iter().flat_map(|found| found.fights).map(|fight| fight.state());
        (Vec::from_iter(states), Vec::from_iter(told.map(Event::r#type)))
    };
    let both = vec![EventType::FightEnded, EventType::Fight];
    assert_eq!(look(5, None).await, (vec![FightState::GoingOn], vec![EventType::Fight]));
    assert_eq!(look(7, None).await, (vec![], both.clone()));
    assert_eq!(look(48, Some(start.into())).await, (vec![FightState::Over], both.clone()));
    assert_eq!(look(48, Some((start + TimeDelta::hours(4)).into())).await, (vec![], both));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_manager_in_a_hot_loop_is_backed_off_after_a_hundred_whatever_the_policy() {
    let (postgres, clock, start) = (Postgres::start(), ManualClock::default(), chrono::Utc::now());
    clock.set(start);
    let (_, remote) = postgres.serve_with_clock(&clock, 64).await;
    apply_policy(&remote, "{kind: k, rules: [{path: size, fight: ignore}]}").await;
    let request = proposal(&resource("k", "web"), "op", r#"{"size":2}"#, Some(r#"{"size":5}"#));
    let updates_of = async |calls| {
        let mut updates = 0;
        for _ in 0..calls {
            updates += u32::from(reconcile(&remote, &request).await.outcome() == Outcome::Update);
        }
        updates
    };
    assert_eq!(updates_of(120).await, 1 + 100, "the first is a change");
    assert_eq!(propose(&remote, &request).await.fields[0].reason(), Reason::BackingOff);
    clock.set(start + TimeDelta::seconds(10));
    assert_eq!(updates_of(5).await, 1);
}
