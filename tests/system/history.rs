//! Blame, pages of events, lists, retention and the SQL views.

use chrono::TimeDelta;
use fieldwarden::client::Client;
use fieldwarden::internal::broker::ManualClock;
use fieldwarden::proto::*;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tonic::Code;

use crate::postgres::Postgres;
use crate::support::*;
use crate::{message, story};

async fn blame(remote: &Client, time: Option<Timestamp>) -> Result<BlameResponse, Code> {
    let mut request = message!(BlameRequest { resource: resource("k", "r") });
    request.time = time;
    remote.history().blame(request).await.map(tonic::Response::into_inner).map_err(|status| status.code())
}

async fn random_step(remote: &Client, random: &mut StdRng) {
    let target = resource("k", "r");
    let manager = *["a", "b", "c"].choose(random).unwrap();
    let document = |random: &mut StdRng| {
        let members = ["x", "y", "z"]
            .map(|name| format!(r#""{name}":{}"#, ["null", "0", "1", r#"{"n":1}"#].choose(random).unwrap()));
        format!(
            r#"{{{},"l":[{{"k":{},"v":{}}}]}}"#,
            members.join(","),
            random.random_range(0..3),
            random.random_range(0..2)
        )
    };
    let a_while = Duration::from(std::time::Duration::from_secs(300));
    // Refusals, such as that of an overlapping hold, are part of the history too.
    match random.random_range(0..20) {
        0 => drop(
            remote
                .admin()
                .hold(message!(HoldRequest { resource: target, manager: manager, duration: a_while, because: "test" }))
                .await,
        ),
        1 => drop(remote.admin().lift(message!(LiftRequest { resource: target, manager: manager })).await),
        2 => drop(remote.admin().release(message!(ReleaseRequest { resource: target, manager: manager })).await),
        3 => drop(
            remote
                .admin()
                .transfer(message!(TransferRequest { resource: target, manager: manager, new_manager: "a" }))
                .await,
        ),
        4 if random.random_bool(0.3) => drop(remote.admin().forget(message!(ForgetRequest { resource: target })).await),
        5 => drop(
            remote
                .admin()
                .pause(message!(PauseRequest {
                    selector: message!(Selector { manager: manager }),
                    duration: a_while,
                    because: "test"
                }))
                .await,
        ),
        6 => {
            let parts = [
                "fields: {l: {keys: [k]}}",
                "fields: {l: {keys: [k, v]}, x: {atomic: true}}",
                "rules: [{path: y, owner: b}]",
                "fight: {after: 1}",
            ];
            apply_policy(remote, &format!("kind: k\n{}", parts.choose(random).unwrap())).await;
        }
        _ => {
            let mut request = proposal(&target, manager, &document(random), Some(&document(random)));
            (request.force, request.all_or_nothing) = (random.random_bool(0.2), random.random_bool(0.1));
            let answer = propose(remote, &request).await;
            if let Some(result) = [WriteResult::Applied, WriteResult::Accepted, WriteResult::Failed]
                .get(random.random_range(0..4))
                .filter(|_| !answer.patch_json.is_empty())
            {
                remote.broker().confirm(confirmation(&request, &answer, *result)).await.unwrap();
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn blame_at_a_time_is_what_blame_said_then_right_up_to_the_horizon() {
    let (postgres, clock, mut random) = (Postgres::start(), ManualClock::default(), StdRng::seed_from_u64(1));
    let (broker, remote) = postgres.serve_with_clock(&clock, 1 << 20).await;
    clock.set(story::start());
    apply_policy(&remote, "kind: k").await;
    let mut said = Vec::new();
    for _ in 0..300 {
        random_step(&remote, &mut random).await;
        // Half of these moments are between changes, when holds and fights may have run out.
        for _ in 0..2 {
            said.push((clock.now(), blame(&remote, None).await));
            clock.set(clock.now() + TimeDelta::seconds(random.random_range(1..90)));
        }
    }
    for (time, then) in &said {
        assert_eq!(&blame(&remote, Some((*time).into())).await, then, "at {time}");
    }

    let (horizon, present) = (said[300].0, blame(&remote, None).await);
    let (other, _) = postgres.serve_with_clock(&clock, 0).await;
    let (pruned, pruned_by_other) =
        tokio::join!(broker.prune(clock.now() - horizon), other.prune(clock.now() - horizon));
    assert!(pruned.unwrap() + pruned_by_other.unwrap() > 100);
    assert_eq!(postgres.sql(&format!("SELECT count(*) FROM fieldwarden.history WHERE time < '{horizon}'")), "0");
    assert_eq!(blame(&remote, None).await, present);
    for (time, then) in &said[280..] {
        assert_eq!(
            &blame(&remote, Some((*time).into())).await,
            if *time < horizon { &Err(Code::OutOfRange) } else { then },
            "at {time}"
        );
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn each_filter_selects_its_events_at_any_page_size() {
    let (postgres, clock) = (Postgres::start(), ManualClock::default());
    let (broker, remote) = postgres.serve_with_clock(&clock, 0).await;
    story::tell(&remote, &clock).await;
    let an_hour = Duration::from(std::time::Duration::from_secs(3_600));
    let pause =
        message!(PauseRequest { selector: message!(Selector { name: "web" }), duration: an_hour, because: "a sale" });
    remote.admin().pause(pause).await.unwrap();
    let write = message!(AdmitRequest {
        resource: story::in_scope("web", ""),
        before_json: r#"{"args":[1]}"#,
        after_json: r#"{"args":[2]}"#,
        user: "bob"
    });
    remote.broker().admit(write).await.unwrap();
    clock.set(story::end() + TimeDelta::hours(2));
    broker.note_expiries().await.unwrap();
    story::tell_of_hiding(&remote).await;
    let all = story::events(&remote, &EventFilter::default(), 0).await;
    let types: std::collections::BTreeSet<_> = all.iter().map(|event| event.r#type).collect();
    assert_eq!(types, (1..).take_while(|number| EventType::try_from(*number).is_ok()).collect());

    let (decision, minute) =
        (all.iter().find(|event| event.r#type() == EventType::Confirmation).unwrap().decision_id.clone(), |n| {
            Timestamp::from(story::start() + TimeDelta::minutes(n))
        });
    let about = |event: &Event| event.resource.clone().unwrap();
    let touches = |event: &Event, paths: &[&str]| {
        event.changes.iter().any(|change| paths.iter().any(|path| change.path == *path))
    };
    type Matches<'a> = Box<dyn Fn(&Event) -> bool + 'a>;
    let cases: Vec<(EventFilter, Matches)> = vec![
        (EventFilter::default(), Box::new(|_| true)),
        (message!(EventFilter { kind: "shop" }), Box::new(|event| about(event).kind == "shop")),
        (message!(EventFilter { name: "api" }), Box::new(|event| about(event).name == "api")),
        (message!(EventFilter { scope: "prod".to_owned() }), Box::new(|event| about(event).scope == "prod")),
        (
            message!(EventFilter { kind: "shop", name: "db", scope: "prod".to_owned() }),
            Box::new(|event| about(event).name == "db"),
        ),
        (message!(EventFilter { manager: "argo" }), Box::new(|event| event.manager.starts_with("argo/"))),
        (message!(EventFilter { r#type: EventType::Hold }), Box::new(|event| event.r#type() == EventType::Hold)),
        (
            message!(EventFilter { reason: Reason::DriftReverted }),
            Box::new(|event| event.changes.iter().any(|change| change.reason() == Reason::DriftReverted)),
        ),
        (message!(EventFilter { decision_id: &decision }), Box::new(|event| event.decision_id == decision)),
        (
            message!(EventFilter { path: "ports[*].name" }),
            Box::new(|event| touches(event, &["", "**", "ports", "ports[port=80]", "ports[port=53]"])),
        ),
        (message!(EventFilter { path: "**.image" }), Box::new(|event| touches(event, &["", "**", "image"]))),
        (
            message!(EventFilter { start_time: minute(2), end_time: minute(4) }),
            Box::new(|event| [Some(minute(2)), Some(minute(3))].contains(&event.time)),
        ),
    ];
    for (filter, selects) in cases {
        let expected: Vec<_> = all.iter().filter(|event| selects(event)).map(|event| event.id.clone()).collect();
        assert!(!expected.is_empty(), "{filter:?}");
        for page_size in [1, 2, 100] {
            assert_eq!(
                story::events(&remote, &filter, page_size).await.into_iter().map(|event| event.id).collect::<Vec<_>>(),
                expected,
                "{filter:?}"
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn pages_stay_right_under_writes_and_a_token_fits_only_its_request() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    let write = async |number: usize| {
        drop(
            reconcile(
                &remote,
                &proposal(
                    &resource("gke.NodePool", &format!("p{}", number % 3)),
                    "me",
                    &format!(r#"{{"n":{number}}}"#),
                    Some("{}"),
                ),
            )
            .await,
        )
    };
    for number in 0..12 {
        write(number).await;
    }
    let before = story::events(&remote, &EventFilter::default(), 0).await;
    let (mut paged, mut request) = (Vec::new(), message!(ListEventsRequest { page_size: 4 }));
    while paged.is_empty() || !request.page_token.is_empty() {
        let page = remote.history().list_events(request.clone()).await.unwrap().into_inner();
        paged.extend(page.events);
        request.page_token = page.next_page_token;
        write(100 + paged.len()).await;
        if paged.len() == 4 {
            let elsewhere = message!(ListEventsRequest {
                filter: message!(EventFilter { manager: "me" }),
                page_token: &request.page_token
            });
            assert_eq!(remote.history().list_events(elsewhere).await.unwrap_err().code(), Code::InvalidArgument);
        }
    }
    assert_eq!(paged, before);

    let mut traced = tonic::Request::new(proposal(&resource("gke.NodePool", "traced"), "me", "{}", None));
    traced
        .metadata_mut()
        .insert("traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01".parse().unwrap());
    remote.broker().propose(traced).await.unwrap();
    assert_eq!(
        postgres.sql("SELECT trace_id FROM fieldwarden.history WHERE name = 'traced'"),
        "4bf92f3577b34da6a3ce929d0e0e4736"
    );
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn lists_select_by_name_manager_and_condition() {
    let (postgres, clock) = (Postgres::start(), ManualClock::default());
    let (_, remote) = postgres.serve_with_clock(&clock, 0).await;
    story::tell(&remote, &clock).await;
    let names = async |mut request: ListResourcesRequest| {
        let mut names = Vec::new();
        loop {
            request.page_size = 1;
            let page = remote.history().list_resources(request.clone()).await.unwrap().into_inner();
            names.extend(page.resources.into_iter().map(|summary| summary.resource.unwrap().name));
            request.page_token = page.next_page_token;
            if request.page_token.is_empty() {
                return names.join(" ");
            }
        }
    };
    let selectors = [
        (Selector::default(), "api db restored unseen web"),
        (message!(Selector { manager: "argo" }), "api restored web"),
        (message!(Selector { manager: "arg" }), ""),
        (message!(Selector { scope: "prod".to_owned() }), "api db"),
        (message!(Selector { scope: String::new() }), "restored web"),
        (message!(Selector { kind: "shop", name: "u*" }), "unseen"),
        (message!(Selector { name: "db" }), "db"),
        (message!(Selector { kind: "shop", name: "d" }), ""),
    ];
    for (selector, expected) in selectors {
        assert_eq!(
            names(message!(ListResourcesRequest { selector: selector.clone() })).await,
            expected,
            "{selector:?}"
        );
    }
    use ResourceCondition::*;
    for (condition, expected) in
        [(Blocked, "web"), (Fighting, ""), (Held, "unseen web"), (Overridden, "api"), (InFlight, "db")]
    {
        assert_eq!(names(message!(ListResourcesRequest { condition: condition })).await, expected, "{condition:?}");
    }
    // Its one set-back keeps a fight going for ten minutes.
    clock.set(story::start() + TimeDelta::minutes(12));
    let in_scope = message!(Selector { scope: String::new() });
    assert_eq!(names(message!(ListResourcesRequest { condition: Fighting, selector: in_scope })).await, "web");
    clock.set(story::end());
    let stuck = message!(ListResourcesRequest {
        condition: InFlight,
        min_in_flight_age: Duration::from(std::time::Duration::from_secs(3_600))
    });
    assert_eq!(names(stuck.clone()).await, "");
    clock.set(story::end() + TimeDelta::hours(2));
    assert_eq!(
        (names(stuck).await, names(message!(ListResourcesRequest { condition: Held })).await),
        ("db".to_owned(), String::new())
    );
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn the_views_say_what_blame_and_history_say_to_a_role_that_can_read_nothing_else() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    // The views go by the database's clock, so this story does too.
    story::tell(&remote, &ManualClock::default()).await;
    story::tell_of_troubles(&remote).await;
    postgres.sql("CREATE ROLE reader; GRANT USAGE ON SCHEMA fieldwarden TO reader; GRANT SELECT ON fieldwarden.ownership, fieldwarden.history TO reader");

    for (name, scope) in [("web", ""), ("api", "prod"), ("db", "prod"), ("old", "")] {
        let blame = remote
            .history()
            .blame(message!(BlameRequest { resource: story::in_scope(name, scope) }))
            .await
            .unwrap()
            .into_inner();
        let row = |field: &FieldOwnership, wish: &Wish| {
            let owners: Vec<_> = field.owners.iter().map(|owner| owner.name.as_str()).collect();
            let basis =
                field.owners.first().map_or("", |owner| owner.basis().as_str_name().trim_start_matches("OWNER_BASIS_"));
            let unmet = wish.unmet_reason().as_str_name().trim_start_matches("REASON_").replace("UNSPECIFIED", "");
            format!(
                "{}|{}|{}|{basis}|{}|{}|{unmet}|{}",
                field.path,
                field.value_json,
                owners.join(","),
                wish.manager,
                wish.value_json,
                wish.rule
            )
        };
        // The view has no row for a field that only a rule removes.
        let fields = blame.fields.iter().filter(|field| field.path != "debug");
        let mut expected: Vec<_> = fields.flat_map(|field| field.wishes.iter().map(|wish| row(field, wish))).collect();
        let columns = "path, value, array_to_string(owners, ','), owner_basis, manager, wanted, unmet_reason, rule";
        let mut rows: Vec<_> = postgres
            .sql(&format!("SET ROLE reader; SELECT {columns} FROM fieldwarden.ownership WHERE name = '{name}'"))
            .lines()
            .map(|row| row.replace(", ", ",").replace(": ", ":"))
            .collect();
        rows.sort();
        expected.sort();
        assert_eq!(rows, expected);
    }
    let events = story::events(&remote, &EventFilter::default(), 0).await;
    let counts = format!("{}|{}", events.len(), events.iter().map(|event| event.changes.len()).sum::<usize>());
    assert_eq!(
        postgres.sql("SET ROLE reader; SELECT count(DISTINCT event_id), count(path) FROM fieldwarden.history"),
        counts
    );
    assert_eq!(postgres.sql("SELECT has_table_privilege('reader', 'fieldwarden.settings', 'SELECT')"), "f");
}

#[test]
#[ignore = "needs Postgres"]
fn an_event_that_this_release_cannot_read_is_listed_as_unknown() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    server.run("propose gke.NodePool web --as me --desired - --missing", "a: 1").success();
    postgres.sql(r#"UPDATE fieldwarden.commits SET events = '{"format":999}' WHERE name = 'web'"#);
    let shown = server.run("history gke.NodePool web", "").success();
    assert!(shown.contains("a newer release wrote"), "{shown}");
}
