//! Many proposals and confirmations in one call.

use fieldwarden::client::Client;
use fieldwarden::proto::*;

use crate::message;
use crate::overload::{block_writes, capped, verdict};
use crate::postgres::Postgres;
use crate::support::*;

fn wish(name: impl ToString, manager: &str, size: u32) -> ProposeRequest {
    proposal(&resource("gke.NodePool", &name.to_string()), manager, &format!(r#"{{"a":{size}}}"#), Some("{}"))
}

async fn send(remote: &Client, confirmations: Vec<ConfirmRequest>, proposals: Vec<ProposeRequest>) -> BatchResponse {
    let request = message!(BatchRequest { confirmations: confirmations, proposals: proposals });
    remote.broker().batch(request).await.unwrap().into_inner()
}

/// For each proposal, its outcome or the reason of its error.
fn results(answer: &BatchResponse) -> Vec<&str> {
    Vec::from_iter(answer.proposals.iter().map(|item| match &item.result {
        Some(propose_result::Result::Response(decision)) => decision.outcome().as_str_name(),
        Some(propose_result::Result::Error(error)) => &error.reason,
        _ => panic!("an item has no result"),
    }))
}

fn decision(item: &ProposeResult) -> &ProposeResponse {
    let Some(propose_result::Result::Response(decision)) = &item.result else { panic!("{item:?}") };
    decision
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn each_item_is_a_call_of_its_own_and_one_resource_goes_in_order() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    let unknown = proposal(&resource("no.Policy", "x"), "me", "{}", None);
    let mut broken = wish("c", "me", 1);
    broken.desired_json = "{".to_owned();
    let proposals = vec![wish("a", "me", 1), unknown, wish("a", "rival", 2), broken, wish("b", "me", 1)];
    let first = send(&remote, Vec::new(), proposals.clone()).await;
    assert_eq!(results(&first), ["OUTCOME_UPDATE", "NO_POLICY", "OUTCOME_BLOCKED", "INVALID_FIELD", "OUTCOME_UPDATE"]);
    for place in [0, 4] {
        assert_eq!(
            propose(&remote, &proposals[place]).await.decision_id,
            decision(&first.proposals[place]).decision_id
        );
    }

    // Without the confirmation before it, the second proposal would be a resend.
    let applied = confirmation(&proposals[0], decision(&first.proposals[0]), WriteResult::Applied);
    let confirmations = vec![applied.clone(), ConfirmRequest::default(), applied];
    let second = send(&remote, confirmations, vec![proposals[0].clone()]).await;
    let told = second.confirmations.iter().map(|item| match &item.result {
        Some(confirm_result::Result::Response(response)) => response.recorded.to_string(),
        Some(confirm_result::Result::Error(error)) => format!("{} {}", error.code, error.reason),
        _ => panic!("an item has no result"),
    });
    assert_eq!(Vec::from_iter(told), ["true", "3 INVALID_FIELD", "false"]);
    assert_ne!(decision(&second.proposals[0]).decision_id, decision(&first.proposals[0]).decision_id);

    for (count, expected) in [(0, "OK"), (256, "OK"), (257, "LIMIT_EXCEEDED")] {
        let request = message!(BatchRequest { proposals: Vec::from_iter((0..count).map(|name| wish(name, "me", 1))) });
        assert_eq!(verdict(remote.broker().batch(request).await), expected);
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_batch_gets_past_neither_the_grants_nor_the_rate() {
    let (postgres, file) = (Postgres::start(), tempfile::NamedTempFile::new().unwrap());
    let tokens = crate::access::tokens(&["narrow"]);
    std::fs::write(
        &file,
        format!("{tokens}grants: [{{callers: '*', allow: propose, managers: me, kinds: gke.NodePool}}]"),
    )
    .unwrap();
    let server = postgres.serve(&["--rate-limit", "10", "--access-file", file.path().to_str().unwrap()]);
    let remote = crate::access::holder_of(&server, "narrow").await;
    let mut forced = wish("a", "me", 1);
    forced.force = true;
    let elsewhere = proposal(&resource("core.Secret", "a"), "me", "{}", None);
    let foreign = confirmation(&wish("a", "other", 1), &ProposeResponse::default(), WriteResult::Failed);
    let answer = send(&remote, vec![foreign], vec![wish("a", "other", 1), forced, elsewhere, wish("a", "me", 1)]).await;
    assert_eq!(results(&answer), ["NO_GRANT", "NO_GRANT", "NO_GRANT", "OUTCOME_UPDATE"]);
    assert!(
        matches!(&answer.confirmations[0].result, Some(confirm_result::Result::Error(error)) if error.reason == "NO_GRANT")
    );

    let answer = send(&remote, Vec::new(), Vec::from_iter((0..256).map(|name| wish(name, "me", 1)))).await;
    assert!(results(&answer).iter().filter(|result| **result == "RATE_LIMITED").count() > 128);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn batches_leave_room_for_others_and_their_answers_fit_a_default_client() {
    let postgres = Postgres::start();
    let server = capped(&postgres, &["--max-calls", "8"]);
    let (remote, blocker) = (server.remote().await, block_writes(&postgres).await);
    let many = Vec::from_iter((0..256).map(|name| wish(name, "me", 1)));
    let stuck = tokio::spawn({
        let remote = remote.clone();
        async move { send(&remote, Vec::new(), many).await }
    });
    let is_waiting = "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'advisory'";
    eventually("t", async || postgres.sql(is_waiting)).await;
    let mut other = wish("other", "me", 1);
    other.validate_only = true;
    assert_eq!(verdict(remote.broker().propose(other).await), "OK");
    drop(blocker);
    assert_eq!(results(&stuck.await.unwrap()), ["OUTCOME_UPDATE"; 256]);

    let long = format!(r#"{{"a":"{}"}}"#, "x".repeat(1_200_000));
    let large = Vec::from_iter(
        (0..5).map(|name| proposal(&resource("gke.NodePool", &format!("l{name}")), "me", &long, Some("{}"))),
    );
    let answer = send(&remote, Vec::new(), large).await;
    let mut results = results(&answer);
    results.sort_unstable();
    assert_eq!(results, [["ANSWER_TOO_LARGE"; 3].as_slice(), &["OUTCOME_UPDATE"; 2]].concat());
}
