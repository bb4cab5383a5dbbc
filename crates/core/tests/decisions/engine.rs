//! What scenarios cannot say: sources, decision ids, JSON Patches, masks, pauses, keys and limits.

use chrono::TimeDelta;
use fieldwarden_core::document::Pattern;
use fieldwarden_core::engine::*;
use fieldwarden_core::format;
use fieldwarden_core::policy::PatchFormat;
use fieldwarden_core::scenario::Broker;

use crate::resource::{Resource, wish};

#[test]
fn a_proposal_that_changes_nothing_records_nothing() {
    let mut resource = Resource::new("readLag: 30s");
    resource.apply(&wish("a", r#"{"x":1}"#, ""));
    resource.0.now += TimeDelta::hours(1);
    let decided = resource.decide(&wish("a", r#"{"x":1}"#, r#"{"x":1,"status":{"beat":7}}"#), &[]).unwrap();
    assert_eq!((decided.decision.outcome, decided.decision.id, decided.commit), (Outcome::NoChange, None, None));
}

#[test]
fn a_trial_has_the_patch_but_no_id_and_takes_no_claim() {
    let mut resource = Resource::new("");
    let trial = resource.propose(&Proposal { validate_only: true, ..wish("a", r#"{"x":1}"#, "{}") });
    assert_eq!(
        (trial.patch.unwrap().to_string().as_str(), trial.id, &resource.0.state),
        (r#"{"x":1}"#, None, &State::default())
    );
}

#[test]
fn an_older_generation_of_the_same_source_is_refused() {
    let mut resource = Resource::new("");
    let from = |uid: &str, generation| Proposal {
        source: Some(Source { name: "web".into(), uid: uid.into(), generation }),
        ..wish("a", "{}", "{}")
    };
    resource.propose(&from("u1", 5));
    resource.propose(&from("u2", 1));
    assert_eq!(resource.decide(&from("u1", 4), &[]).unwrap_err(), EngineError::OldGeneration { sent: 4, known: 5 });
    assert!(resource.decide(&from("u1", 5), &[]).unwrap().commit.is_none());
    assert!(resource.decide(&Proposal { manager: "b".into(), ..from("u1", 4) }, &[]).is_ok());
}

#[test]
fn an_older_generation_is_still_refused_after_a_recreation_and_a_transfer() {
    let mut resource = Resource::new("");
    let from = |manager, generation| Proposal {
        source: Some(Source { name: "web".into(), uid: "s1".into(), generation }),
        ..wish(manager, r#"{"x":1}"#, r#"{"x":1}"#)
    };
    let too_old = EngineError::OldGeneration { sent: 4, known: 5 };
    resource.propose(&Proposal { uid: "first".into(), ..from("a", 5) });
    resource.propose(&Proposal { uid: "second".into(), ..wish("other", "{}", "{}") });
    assert_eq!(resource.decide(&from("a", 4), &[]).unwrap_err(), too_old);

    resource.propose(&from("a", 5));
    resource.0.transfer(&ResourceKey::default(), &"a".into(), &"heir".into()).unwrap();
    assert_eq!(resource.decide(&from("heir", 4), &[]).unwrap_err(), too_old);
}

#[test]
fn only_the_very_same_patch_keeps_its_decision_id() {
    let mut resource = Resource::new("");
    let first = resource.propose(&wish("a", r#"{"x":1,"y":1}"#, "{}")).id;
    assert_eq!(resource.propose(&wish("a", r#"{"x":1,"y":1}"#, r#"{"status":2}"#)).id, first);
    let rest = resource.propose(&wish("a", r#"{"x":1,"y":1}"#, r#"{"x":1}"#)).id;
    assert_ne!(rest, first);
    // The first patch carried what is left too, so its late failure takes nothing from the second.
    assert_eq!(resource.confirm("a", first, WriteResult::Failed), Ok(true));
    assert_eq!(resource.propose(&wish("b", r#"{"y":2}"#, r#"{"x":1}"#)).outcome, Outcome::Blocked);
    assert_eq!(resource.confirm("a", rest, WriteResult::Applied), Ok(true));
}

#[test]
fn accepted_may_be_followed_by_another_result_and_applied_by_none() {
    let mut resource = Resource::new("");
    let id = resource.propose(&wish("a", r#"{"x":1}"#, "{}")).id;
    assert_eq!(resource.confirm("a", None, WriteResult::Applied), Ok(false));
    assert_eq!(resource.confirm("b", id, WriteResult::Applied), Ok(false));
    assert_eq!(resource.confirm("a", id, WriteResult::Accepted), Ok(true));
    assert_eq!(resource.confirm("a", id, WriteResult::Accepted), Ok(false));
    assert_eq!(resource.confirm("a", None, WriteResult::Applied), Ok(true));
    assert_eq!(resource.confirm("a", id, WriteResult::Failed), Ok(false));
}

#[test]
fn with_two_writes_in_flight_a_confirmation_must_name_one() {
    let mut resource = Resource::new("");
    for desired in [r#"{"x":1}"#, r#"{"x":1,"y":1}"#] {
        let id = resource.propose(&wish("a", desired, "{}")).id;
        resource.confirm("a", id, WriteResult::Accepted).unwrap();
    }
    assert!(resource.confirm("a", None, WriteResult::Applied).unwrap_err().contains("2 writes in flight"));
}

#[test]
fn a_json_patch_guards_the_version_and_each_place_in_a_list() {
    let mut resource = Resource::new("versionField: meta.etag\nfields: {l: {keys: [k], ordered: true}}");
    resource.apply(&wish("a", r#"{"l":[{"k":1},{"k":2,"v":0},{"k":3}]}"#, ""));
    let live = r#"{"meta":{"etag":"e"},"l":[{"k":1},{"k":2,"v":0},{"k":3}]}"#;
    let decision = resource.propose(&Proposal {
        format: Some(PatchFormat::JsonPatch),
        ..wish("a", r#"{"a/b":{"c":1},"l":[{"k":3},{"k":2,"v":5},{"k":4}]}"#, live)
    });
    let operations: Vec<_> = decision.patch.unwrap().as_list().unwrap().iter().map(ToString::to_string).collect();
    let expected = [
        r#"{"op":"test","path":"/meta/etag","value":"e"}"#,
        r#"{"op":"test","path":"/l/1/k","value":2}"#,
        r#"{"op":"test","path":"/l/0/k","value":1}"#,
        r#"{"op":"test","path":"/l/2/k","value":3}"#,
        r#"{"op":"add","path":"/a~1b","value":{"c":1}}"#,
        r#"{"op":"replace","path":"/l/1/v","value":5}"#,
        r#"{"op":"remove","path":"/l/0"}"#,
        r#"{"from":"/l/1","op":"move","path":"/l/0"}"#,
        r#"{"op":"add","path":"/l/-","value":{"k":4}}"#,
    ];
    assert_eq!(operations, expected);
    assert_eq!(decision.update_mask.iter().map(ToString::to_string).collect::<Vec<_>>(), [r#"["a/b"].c"#, "l"]);
}

#[test]
fn a_pause_stops_even_a_holder_and_a_creation() {
    let mut resource = Resource::new("");
    let hold = |holder: Option<&str>, until| {
        Hold::new(holder.map(Into::into), vec![Pattern::everything()], "an incident".into(), Time::default(), until)
    };
    let in_an_hour = resource.0.now + TimeDelta::hours(1);
    resource.0.hold(&ResourceKey::default(), hold(Some("a"), in_an_hour)).unwrap();
    for (desired, live) in [(r#"{"x":1}"#, "{}"), (r#"{"x":1}"#, ""), ("{}", "")] {
        let decision = resource.decide(&wish("a", desired, live), &[hold(None, FOREVER)]).unwrap().decision;
        assert_eq!(
            (decision.outcome, decision.fields[0].reason, decision.requeue_after),
            (Outcome::Blocked, Reason::Held, Some(TimeDelta::minutes(5)))
        );
    }
    assert!(
        resource
            .0
            .hold(&ResourceKey::default(), hold(Some("b"), in_an_hour))
            .unwrap_err()
            .contains("overlaps a hold by a")
    );
}

#[test]
fn a_resource_has_at_most_256_managers_that_declare_something() {
    let mut resource = Resource::new("");
    for number in 0..MAX_MANAGERS {
        resource.propose(&wish(&format!("m{number}"), r#"{"x":1}"#, r#"{"x":1}"#));
    }
    assert_eq!(
        resource.decide(&wish("one-more", r#"{"x":1}"#, r#"{"x":1}"#), &[]).unwrap_err(),
        EngineError::TooManyManagers
    );
    resource.0.release(&ResourceKey::default(), &"m7".into(), &[Pattern::everything()]).unwrap();
    resource.propose(&wish("one-more", r#"{"x":1}"#, r#"{"x":1}"#));
    assert_eq!(
        (resource.0.state.head.managers.len(), resource.0.state.fields[0].entries.len()),
        (MAX_MANAGERS, MAX_MANAGERS)
    );
}

#[test]
fn under_a_new_digest_key_secrets_are_adopted_and_not_reset() {
    let mut resource =
        Resource::new("fields: {s: {sensitive: true}, w: {writeOnly: true}}\nrules: [{path: s, mode: onChange}]");
    resource.apply(&wish("a", r#"{"s":"old","w":"secret"}"#, ""));
    resource.0.digest_key = DigestKey::new(b"another key");
    let decision = resource.propose(&wish("a", r#"{"s":"old","w":"secret"}"#, r#"{"s":"rotated"}"#));
    assert_eq!(decision.patch.unwrap().to_string(), r#"{"w":"secret"}"#);
}

#[test]
fn a_removal_that_names_no_field_is_rejected() {
    let resource = Resource::new("fields: {l: {keys: [k, j]}}");
    let removing = |path: &str| {
        let edit = Proposal {
            intent: Intent::Edit,
            remove: vec![path.parse().unwrap()],
            ..wish("a", "{}", r#"{"l":[{"k":1,"j":2}],"atomic":[1]}"#)
        };
        resource.decide(&edit, &[]).unwrap().decision.outcome
    };
    assert_eq!(["l[0]", "l[k=1]", "l[k=1,j=2].k", "atomic[0]"].map(removing), [Outcome::Rejected; 4]);
    assert_eq!(["l[j=2,k=1]", "l[k=9,j=9]"].map(removing), [Outcome::Update, Outcome::NoChange]);
    let without_edit = Proposal { remove: vec!["l".parse().unwrap()], ..wish("a", "{}", "{}") };
    assert_eq!(resource.decide(&without_edit, &[]).unwrap_err(), EngineError::RemoveWithoutEdit);
}

#[test]
fn removing_what_is_already_missing_says_so() {
    let edit = Proposal { intent: Intent::Edit, remove: vec!["gone".parse().unwrap()], ..wish("a", "{}", "{}") };
    let decision = Resource::new("").propose(&Proposal { explain_all: true, ..edit });
    assert_eq!(decision.fields[0].message, "Already missing from live.");
}

#[test]
fn a_rejected_decision_reports_no_field_as_set_or_removed() {
    let mut resource = Resource::new("rules: [{path: zone, mode: immutable}]");
    let live = r#"{"dropped":1,"size":1,"zone":"a"}"#;
    resource.apply(&wish("a", live, ""));
    let decision = resource.propose(&Proposal { all_or_nothing: true, ..wish("a", r#"{"size":2,"zone":"b"}"#, live) });
    let actions: Vec<_> = decision.fields.iter().map(|field| field.action).collect();
    assert_eq!((decision.outcome, actions), (Outcome::Rejected, vec![Action::None; 3]));
}

#[test]
fn nobody_keeps_the_order_of_a_list_that_is_no_longer_ordered() {
    let list = r#"{"l":[{"k":1},{"k":2}]}"#;
    let mut resource = Resource::new("fields: {l: {keys: [k], ordered: true}}");
    let has_order = |resource: &Resource| {
        let mut entries = resource.0.state.fields.iter().flat_map(|field| &field.entries);
        entries.any(|entry| matches!(entry.declared(), Some(FieldValue::Order(_))))
    };
    resource.apply(&wish("a", list, ""));
    assert!(has_order(&resource));
    resource.0.policy = Resource::new("fields: {l: {keys: [k]}}").0.policy;
    resource.propose(&wish("b", "{}", list));
    assert!(!has_order(&resource));
}

#[test]
fn the_history_has_each_change_once() {
    let mut resource = Resource::new("fields: {n: {range: {max: 5}}, l: {keys: [k]}}");
    resource.propose(&wish("a", r#"{"n":1,"l":[{"k":1,"v":1}]}"#, ""));
    for _ in 0..2 {
        resource.propose(&Proposal { uid: "u1".into(), ..wish("b", r#"{"n":2}"#, r#"{"n":1,"l":[{"k":1,"v":1}]}"#) });
    }
    for _ in 0..2 {
        resource.propose(&wish("a", r#"{"n":9}"#, r#"{"n":3,"l":[]}"#));
    }
    let id = resource.propose(&wish("a", r#"{"n":1}"#, r#"{"n":3}"#)).id;
    resource.confirm("a", id, WriteResult::Failed).unwrap();
    resource.propose(&Proposal { uid: "u2".into(), ..wish("b", r#"{"n":2}"#, r#"{"n":2}"#) });
    resource.propose(&wish("b", r#"{"n":2}"#, ""));
    insta::assert_snapshot!(resource.history().join("\n"));
}

#[test]
fn a_long_number_that_format_1_rounded_is_no_change() {
    let policy = "rules: [{path: id, mode: onChange}]";
    let (exact, rounded) = (r#"{"id":12345678901234567.89}"#, r#"{"id":1.2345678901234568e16}"#);
    for (format, outcome) in [(1, Outcome::NoChange), (2, Outcome::Update)] {
        let mut resource = Resource::new(policy);
        resource.apply(&wish("a", rounded, ""));
        let stored = format::encode_state(&resource.0.state)
            .replace(&format!(r#""format":{}"#, format::FORMAT), &format!(r#""format":{format}"#));
        resource.0.state = format::decode_state(&stored).unwrap();
        assert_eq!(resource.propose(&wish("a", exact, r#"{"id":5}"#)).outcome, outcome, "{stored}");
    }
}

#[test]
fn a_success_may_follow_a_failure_but_a_failure_may_not() {
    let mut resource = Resource::new("");
    let id = resource.propose(&wish("a", r#"{"x":1}"#, "{}")).id;
    assert_eq!(resource.confirm("a", id, WriteResult::Failed), Ok(true));
    assert_eq!(resource.confirm("a", id, WriteResult::Failed), Ok(false));
    assert_eq!(resource.confirm("a", id, WriteResult::Accepted), Ok(true));
    assert_eq!(resource.confirm("a", id, WriteResult::Applied), Ok(true));
}

#[test]
fn only_those_who_ask_get_the_document_and_not_with_a_rejection() {
    let resource = Resource::new("fields: {x: {range: {max: 5}}}");
    let document = |desired, include_document| {
        let proposal = Proposal { include_document, ..wish("a", desired, r#"{"x":1}"#) };
        resource.decide(&proposal, &[]).unwrap().decision.document.map(|document| document.to_string())
    };
    assert_eq!(document(r#"{"x":2}"#, true).as_deref(), Some(r#"{"x":2}"#));
    assert_eq!((document(r#"{"x":2}"#, false), document(r#"{"x":9}"#, true)), (None, None));
}

#[test]
fn another_managers_patch_of_the_same_field_has_its_own_id() {
    let mut resource = Resource::new("rules: [{path: x, mode: onChange}]");
    let ids = [("a", r#"{"x":1}"#), ("b", r#"{"x":2}"#)]
        .map(|(manager, desired)| resource.propose(&wish(manager, desired, "{}")).id.unwrap());
    assert_ne!(ids[0], ids[1]);
}

#[test]
fn a_json_patch_knows_a_positional_item_by_the_lists_in_it() {
    let mut resource = Resource::new("format: jsonPatch\nfields: {l: {list: positional}}");
    let patch = resource.propose(&wish("a", r#"{"l":[{"v":1}]}"#, r#"{"l":[{"to":["x"]}]}"#)).patch.unwrap();
    assert_eq!(patch.as_list().unwrap()[0].to_string(), r#"{"op":"test","path":"/l/0/to/0","value":"x"}"#);
}
