//! What a confirmation's `live` teaches when it is not the resource.

use fieldwarden_core::document::json;
use fieldwarden_core::engine::{Confirmation, Outcome, ResourceKey, WriteResult};
use fieldwarden_core::scenario::Broker;

use crate::resource::{Resource, wish};

const OPERATIONS: [&str; 5] = [
    r#"{"kind":"compute#operation","name":"operation-1","zone":"a","status":"RUNNING"}"#,
    r#"{"name":"operation-1","zone":"a","operationType":"SET_LABELS"}"#,
    r#"{"name":"operations/1","done":false}"#,
    r#"{"update":{"id":"1","status":"InProgress"}}"#,
    r#"{"kind":"Status","apiVersion":"v1","status":"Success"}"#,
];

/// The next outcome, after a write that was confirmed with `returned` and has left `next_read`.
fn outcome_after(desired: &str, before: &str, returned: &str, next_read: &str) -> Outcome {
    let mut resource = Resource::new("");
    let decision_id = resource.propose(&wish("me", desired, before)).id;
    let live = Some(json::parse_document(returned).unwrap());
    let confirmation =
        Confirmation { manager: "me".into(), decision_id, result: WriteResult::Applied, live, error: String::new() };
    resource.0.confirm(&ResourceKey::default(), &confirmation).unwrap();
    resource.propose(&wish("me", desired, next_read)).outcome
}

#[test]
fn a_field_that_an_operation_lacks_is_sent_again() {
    let whole = r#"{"name":"web","zone":"a","size":2,"tier":"gold"}"#;
    let without = r#"{"name":"web","zone":"a","size":2}"#;
    for operation in OPERATIONS {
        for (desired, before) in [
            (whole, without),
            (whole, ""),
            (r#"{"tier":"gold"}"#, without),
            (r#"{"name":"web","tier":"gold"}"#, without),
        ] {
            assert_eq!(
                outcome_after(desired, before, operation, without),
                Outcome::Update,
                "{operation} {desired} {before}"
            );
        }
    }
    for other in [r#"{"ok":true}"#, r#"{"name":"job-7"}"#, "{}"] {
        for before in [without, ""] {
            assert_eq!(outcome_after(whole, before, other, without), Outcome::Update, "{other} {before}");
        }
    }
}

#[test]
fn a_field_that_the_resource_itself_lacks_is_not() {
    for (desired, stored) in [
        (r#"{"size":2,"tier":"gold"}"#, r#"{"size":2}"#),
        (r#"{"tier":"gold"}"#, r#"{"size":2}"#),
        (r#"{"a":1,"b":1}"#, "{}"),
        (r#"{"title":"x","tier":"gold"}"#, r#"{"title":"x","name":"task-1","done":false}"#),
    ] {
        assert_eq!(outcome_after(desired, stored, stored, stored), Outcome::NoChange, "{desired}");
    }
}
