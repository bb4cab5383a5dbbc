//! Secrets reach no table, log, error or reason.

use fieldwarden::proto::*;

use crate::postgres::Postgres;
use crate::support::*;

const POLICY: &str = r#"
kind: vault
fields:
  users: {keys: [name]}
  users[*].password: {writeOnly: true}
  tls: {atomic: true}
  tls.key: {sensitive: true}
  tokens: {sensitive: true}
  pin: {sensitive: true, range: {max: 5}}
  copy: {follows: next.?tokens.?api}
overrides:
  token: {annotation: token, type: string, path: tokens.extra}
  pin: {annotation: pin, type: number, path: pin}
rules:
  - {path: byKey, when: 'next[next.tokens.api] > 1'}
  - {path: byCast, when: 'int(next.tokens.api) > 1'}
"#;

/// Every secret starts with this.
const MARK: &str = "s3cr3t";

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_secret_in_any_position_is_in_no_dump_log_or_answer() {
    let postgres = Postgres::start();
    let server = postgres.serve(&["--log-level", "trace"]);
    let (remote, vault) = (server.remote().await, resource("vault", "main"));
    apply_policy(&remote, POLICY).await;
    let document = |n: u8| {
        format!(
            r#"{{"users":[{{"name":"a","password":"{MARK}-item{n}"}}],"tls":{{"key":"{MARK}-atomic{n}"}},"tokens":{{"api":"{MARK}-map{n}"}},"copy":"{MARK}-map{n}"}}"#
        )
    };
    let with = |extra: &str| document(1).replacen('{', &format!("{{{extra},"), 1);
    let steps = [
        ("app", document(1), None, WriteResult::Applied),
        ("app", document(2), Some(document(3)), WriteResult::Failed),
        ("app", document(2), Some(document(3)), WriteResult::Accepted),
        ("rival", document(4), Some(document(2)), WriteResult::Applied),
        ("app", with(r#""byKey":1,"byCast":1"#), Some(document(2)), WriteResult::Applied),
        ("app", with(&format!(r#""pin":"{MARK}-unordered""#)), Some(document(5)), WriteResult::Applied),
        ("app", "{}".to_owned(), Some(document(6)), WriteResult::Applied),
    ];
    let (mut shown, mut patches) = (String::new(), String::new());
    for (manager, desired, live, result) in steps {
        let mut request = proposal(&vault, manager, &desired, live.as_deref());
        request.explain_all = true;
        request.annotations =
            [("token".to_owned(), format!("{MARK}-override")), ("pin".to_owned(), format!("{MARK}-invalid"))].into();
        let answer = propose(&remote, &request).await;
        let mut confirmation = confirmation(&request, &answer, result);
        (confirmation.live_json, confirmation.error) = (document(6), format!("the target refused {MARK}-error"));
        remote.broker().confirm(confirmation).await.unwrap();
        shown += &format!("{:?} {:?} {}", answer.fields, answer.warnings, answer.summary);
        patches += &answer.patch_json;
    }
    for malformed in [format!(r#"{{"tokens":{MARK}}}"#), format!(r#""{MARK}""#)] {
        shown += remote.broker().propose(proposal(&vault, "app", &malformed, None)).await.unwrap_err().message();
    }
    shown += &(server.run("blame vault main -o json", "").success()
        + &server.run("history --limit 0 -o json", "").success());

    let (dump, log) = (postgres.dump(), server.log());
    assert!(
        patches.contains("s3cr3t-override")
            && patches.contains("s3cr3t-item1")
            && shown.contains("is missing")
            && shown.contains("OVERRIDE_INVALID")
    );
    assert!(dump.contains("tokens.api") && log.contains("decided"));
    for (place, text) in [("an answer", shown), ("the dump", dump), ("the log", log)] {
        assert_eq!(
            text.find(MARK).map(|at| text[at.saturating_sub(200)..].chars().take(260).collect::<String>()),
            None,
            "in {place}"
        );
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_value_that_becomes_sensitive_is_in_no_later_blame_or_commit() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let (remote, document) = (server.remote().await, format!(r#"{{"token":"{MARK}"}}"#));
    let mut vaults =
        ["proposed", "released"].map(|name| proposal(&resource("vault", name), "app", &document, Some(&document)));
    apply_policy(&remote, "kind: vault").await;
    for request in &vaults {
        propose(&remote, request).await;
    }
    let blame = || server.run("blame vault proposed", "").success();
    assert!(blame().contains(MARK));
    apply_policy(&remote, "{kind: vault, fields: {token: {sensitive: true}}}").await;
    assert!(!blame().contains(MARK));

    let copies = || postgres.dump().matches(MARK).count();
    let before = copies();
    vaults[0].manager = "bystander".to_owned();
    propose(&remote, &vaults[0]).await;
    server.run("release vault released --as app", "").success();
    assert_eq!(
        postgres.sql(&format!("SELECT count(*) FROM fieldwarden.resources WHERE concat(state, base) LIKE '%{MARK}%'")),
        "0"
    );
    assert!(copies() <= before - 2, "the commits have copied the value");
}
