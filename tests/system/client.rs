//! The Rust client, against a real broker.

use std::time::Duration;

use fieldwarden::client::{self, Client, Error, Reconciled, Written};
use fieldwarden::proto::{EventFilter, EventType, Outcome, ProposeRequest, ProposeResponse, Reason};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::postgres::{Postgres, free_port};
use crate::relay::{Fault, Relay};
use crate::support::Server;
use crate::{message, story};

/// Wants 2 where live has 1.
fn update(name: &str) -> ProposeRequest {
    client::request("gke.NodePool", name, "me", r#"{"size":2}"#, Some(r#"{"size":1}"#.to_owned()))
}

fn create(name: &str) -> ProposeRequest {
    client::request("gke.NodePool", name, "me", r#"{"size":2}"#, None)
}

async fn no_write(decision: ProposeResponse) -> Written {
    panic!("it wrote {}", decision.patch_json)
}

async fn applied(_: ProposeResponse) -> Written {
    Written::Applied(None)
}

fn outcome(reconciled: Result<Reconciled, Error>) -> Outcome {
    reconciled.unwrap().decision.outcome()
}

fn broker_error(reconciled: Result<Reconciled, Error>) -> Status {
    match reconciled {
        Err(Error::Broker(status)) => status,
        other => panic!("{other:?}"),
    }
}

/// What the broker was told of a resource's writes, in order.
async fn confirmed(server: &Server, name: &str) -> String {
    let filter = message!(EventFilter { name: name, r#type: EventType::Confirmation });
    let events = story::events(&server.remote().await, &filter, 0).await;
    events.iter().rev().map(|event| event.summary.split(':').next().unwrap()).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn each_result_of_a_write_is_confirmed_as_it_should_be() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let broker = Client::new(&server.url).unwrap();
    let cases = [
        ("applied", Written::Applied(Some(r#"{"size":2}"#.to_owned())), "", "APPLIED"),
        ("not-json", Written::Applied(Some("<html>".to_owned())), "", "APPLIED"),
        ("too-large", Written::Applied(Some(format!(r#"{{"a":"{}"}}"#, "x".repeat(4 << 20)))), "", "APPLIED"),
        ("accepted", Written::Accepted, "", "ACCEPTED"),
        ("refused", Written::Refused("over quota".into()), "the target refused the write: over quota", "FAILED"),
        ("unknown", Written::Unknown("timed out".into()), "the write may or may not have landed: timed out", ""),
    ];
    for (name, written, error, told) in cases {
        let write = async |decision: ProposeResponse| {
            assert_eq!(decision.patch_json, r#"{"size":2}"#);
            written
        };
        let reconciled = broker.reconcile(update(name), write).await;
        assert_eq!(reconciled.err().map(|error| error.to_string()).unwrap_or_default(), error);
        assert_eq!(confirmed(&server, name).await, told, "{name}");
    }
    assert_eq!(outcome(broker.reconcile(update("accepted"), no_write).await), Outcome::Wait);
    let mut rival = update("applied");
    (rival.manager, rival.desired_json) = ("rival".to_owned(), r#"{"size":3}"#.to_owned());
    assert_eq!(outcome(broker.reconcile(rival, no_write).await), Outcome::Blocked);
    let mut trial = update("trial");
    trial.validate_only = true;
    assert_eq!(outcome(broker.reconcile(trial, no_write).await), Outcome::Update);

    let rewritten = async |_| Written::Applied(Some(r#"{"size":4}"#.to_owned()));
    broker.reconcile(update("rewritten"), rewritten).await.unwrap();
    let again = client::request("gke.NodePool", "rewritten", "me", r#"{"size":2}"#, Some(r#"{"size":4}"#.to_owned()));
    assert_eq!(broker.reconcile(again, no_write).await.unwrap().decision.fields[0].reason(), Reason::Rewritten);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn only_what_may_pass_is_retried_and_a_failed_confirmation_is_no_error() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let relay = Relay::start(server.remote().await).await;
    let broker = Client::new(&relay.url).unwrap();
    let exhausted = |reason| {
        let details = ErrorDetails::with_error_info(reason, "fieldwarden", []);
        Fault::Refuse(Status::with_error_details(Code::ResourceExhausted, "", details))
    };
    let proposals = || std::mem::take(&mut relay.proposals.lock().unwrap().calls);

    relay.proposals.lock().unwrap().faults =
        [Fault::LoseAnswer, exhausted("OVERLOADED"), exhausted("RATE_LIMITED")].into();
    relay.confirmations.lock().unwrap().faults = [Fault::LoseAnswer].into();
    assert!(broker.reconcile(update("retried"), applied).await.unwrap().confirm_error.is_none());
    assert_eq!((proposals(), confirmed(&server, "retried").await.as_str()), (4, "APPLIED"));

    relay.proposals.lock().unwrap().faults = [exhausted("LIMIT_EXCEEDED")].into();
    let refusal = broker_error(broker.reconcile(update("large"), no_write).await);
    assert_eq!((client::error_reason(&refusal).as_deref(), proposals()), (Some("LIMIT_EXCEEDED"), 1));

    relay.confirmations.lock().unwrap().faults = [Fault::Refuse(Status::internal("broken"))].into();
    assert_eq!(broker.reconcile(update("untold"), applied).await.unwrap().confirm_error.unwrap().message(), "broken");

    relay.proposals.lock().unwrap().faults = [Fault::FromTheFuture].into();
    let decision = broker.reconcile(update("newer"), no_write).await.unwrap().decision;
    assert_eq!((decision.outcome(), decision.fields[0].reason()), (Outcome::Unspecified, Reason::Unspecified));

    let printed = serde_json::to_value(&decision).unwrap();
    assert_eq!((&printed["outcome"], &printed["fields"][0]["reason"]), (&99.into(), &999.into()));

    relay.proposals.lock().unwrap().faults = [Fault::Stall].into();
    let hasty = Client::builder(&relay.url).timeout(Duration::from_millis(300)).build().unwrap();
    assert_eq!(broker_error(hasty.reconcile(update("stalled"), no_write).await).code(), Code::DeadlineExceeded);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn without_a_broker_nothing_is_written_and_its_return_is_noticed() {
    let (postgres, address) = (Postgres::start(), format!("127.0.0.1:{}", free_port()));
    let hasty = Client::builder(format!("http://{address}")).timeout(Duration::from_millis(500)).build().unwrap();
    let refusal = broker_error(hasty.reconcile(update("web"), no_write).await);
    assert!(matches!(refusal.code(), Code::Unavailable | Code::DeadlineExceeded), "{refusal}");

    let trace_id = "4bf92f3577b34da6a3ce929d0e0e4736";
    let broker = Client::builder(format!("http://{address}"))
        .trace_context(move |headers| {
            drop(headers.insert("traceparent".into(), format!("00-{trace_id}-00f067aa0ba902b7-01")))
        })
        .build()
        .unwrap();
    for name in ["before", "after"] {
        let server = postgres.serve(&["--listen", &address]);
        assert_eq!(outcome(broker.reconcile(update(name), applied).await), Outcome::Update);
        let events = story::events(&server.remote().await, &message!(EventFilter { name: name }), 0).await;
        assert!(events.len() > 1 && events.iter().all(|event| event.trace_id == trace_id), "{events:?}");
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_create_that_is_accepted_first_is_never_sent_twice() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let relay = Relay::start(server.remote().await).await;
    let broker = Client::builder(&relay.url).accept_creates_first().build().unwrap();

    assert!(broker.reconcile(create("crashed"), async |_| Written::Unknown("a crash".into())).await.is_err());
    assert_eq!(outcome(broker.reconcile(create("crashed"), no_write).await), Outcome::Wait);

    assert!(broker.reconcile(create("refused"), async |_| Written::Refused("no".into())).await.is_err());
    assert_eq!(outcome(broker.reconcile(create("refused"), applied).await), Outcome::Create);
    assert_eq!(confirmed(&server, "refused").await, "ACCEPTED FAILED ACCEPTED APPLIED");

    relay.confirmations.lock().unwrap().faults = [Fault::Refuse(Status::internal("")), Fault::LoseAnswer].into();
    assert_eq!(broker_error(broker.reconcile(create("untold"), no_write).await).code(), Code::Internal);
    assert!(matches!(broker.reconcile(create("untold"), no_write).await, Err(Error::CreateInFlight)));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_finalizer_deletes_under_the_preconditions_and_is_then_done() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let broker = Client::new(&server.url).unwrap();
    broker.reconcile(create("web"), applied).await.unwrap();
    let live = || Some(r#"{"size":2,"etag":"7"}"#.to_owned());
    let mut leaving = client::leave("gke.NodePool", "web", "me", live());
    leaving.validate_only = true;
    assert_eq!(broker.reconcile(leaving, no_write).await.unwrap().decision.patch_json, r#"{"etag":"7","size":null}"#);

    let mut deleting = client::delete("gke.NodePool", "web", "me", live());
    deleting.uid = "u1".to_owned();
    let decision = broker.reconcile(deleting, applied).await.unwrap().decision;
    let read = decision.preconditions.clone().unwrap();
    assert_eq!(
        (decision.outcome(), decision.done, &*read.uid, &*read.version_json),
        (Outcome::Delete, false, "u1", "\"7\"")
    );
    assert_eq!(confirmed(&server, "web").await, "APPLIED APPLIED");
    assert!(broker.reconcile(client::delete("gke.NodePool", "web", "me", None), no_write).await.unwrap().decision.done);
}
