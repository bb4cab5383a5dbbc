//! What a state keeps, for how long, and what the history says of interventions.

use chrono::TimeDelta;
use fieldwarden_core::document::Value;
use fieldwarden_core::engine::{self, *};
use fieldwarden_core::scenario::Broker;

use crate::resource::{Resource, wish};

fn hold(resource: &mut Resource, paths: &[&str]) {
    let (now, paths) = (resource.0.now, paths.iter().map(|path| path.parse().unwrap()).collect());
    let hold = Hold::new(Some("on-call".into()), paths, "a sale".into(), now, now + TimeDelta::hours(1));
    resource.0.hold(&ResourceKey::default(), hold).unwrap();
}

#[test]
fn the_history_names_what_is_held() {
    let mut resource = Resource::new("");
    hold(&mut resource, &["x", "**"]);
    let event = &resource.0.history[0];
    assert!(event.summary.contains("x, the whole resource"), "{}", event.summary);
    assert_eq!(Vec::from_iter(event.changes.iter().map(|change| change.path.to_string())), ["x", "**"]);
}

#[test]
fn lifting_one_path_of_a_hold_leaves_the_pins_of_the_others() {
    let (mut resource, live) = (Resource::new("fields: {l: {keys: [k]}}"), r#"{"l":[{"k":1},{"k":2}]}"#);
    hold(&mut resource, &["l[0]", "l[1]"]);
    resource.propose(&wish("a", live, live));
    resource.0.keep(intervene::lift(&resource.0.state, "on-call", &["l[0]".parse().unwrap()], resource.0.now));
    assert_eq!(Vec::from_iter(resource.0.state.head.holds[0].pins.iter().map(|pin| pin.at.to_string())), ["l[k=2]"]);
}

#[test]
fn the_next_deadline_is_the_first_that_is_still_to_come() {
    let mut resource = Resource::new("");
    hold(&mut resource, &["x"]);
    let (state, end) = (&resource.0.state, resource.0.now + TimeDelta::hours(1));
    let after = |now| state.next_deadline(now, resource.0.policy.as_ref().unwrap());
    assert_eq!((after(resource.0.now), after(end)), (Some(end), None));
}

#[test]
fn nothing_is_left_of_an_old_removal_or_of_an_adopted_field_that_was_dropped() {
    let mut resource = Resource::new("rules: [{path: x, mode: absent}, {path: y, mode: onChange}]");
    resource.apply(&wish("a", r#"{"y":1}"#, r#"{"x":1,"y":2}"#));
    resource.0.now += TimeDelta::days(1);
    resource.propose(&wish("a", "{}", r#"{"y":2}"#));
    assert_eq!(resource.0.state.fields, []);
}

#[test]
fn a_landed_write_keeps_only_what_tells_a_stale_read() {
    let mut resource = Resource::new("readLag: 1m");
    resource.apply(&wish("a", r#"{"x":1}"#, "{}"));
    let write = &resource.0.state.fields[0].writes[0];
    assert_eq!((write.has_landed(), &write.purpose, &write.claim_before), (true, &Purpose::Incidental, &None));
}

#[test]
fn after_a_recovery_claims_stay_and_values_are_adopted() {
    let (mut resource, key) = (Resource::new("rules: [{path: y, mode: onChange}]"), ResourceKey::default());
    resource.apply(&wish("a", r#"{"x":1,"y":1}"#, ""));
    let outcome = |manager, desired| {
        let environment = Environment { recoveries: 1, ..resource.0.environment(&key) };
        let (policy, proposal) = (resource.0.policy.as_ref().unwrap(), wish(manager, desired, r#"{"x":1,"y":7}"#));
        engine::propose(&resource.0.state, policy, &proposal, environment).unwrap().decision.outcome
    };
    assert_eq!((outcome("a", r#"{"x":1,"y":2}"#), outcome("b", r#"{"x":2}"#)), (Outcome::NoChange, Outcome::Blocked));
}

#[test]
fn an_idle_manager_that_makes_room_takes_only_its_own_removals_along() {
    let mut resource = Resource::new("rules: [{path: x, mode: absent}]");
    for number in 0..=MAX_MANAGERS {
        resource.apply(&wish(&format!("m{number}"), "{}", r#"{"x":1}"#));
    }
    let field = &resource.0.state.fields[0];
    assert_eq!((field.removal("m0"), field.removals.len()), (None, MAX_MANAGERS));
}

#[test]
fn an_absence_from_a_list_deletes_only_what_was_observed_before_it() {
    for uid in ["one", ""] {
        let mut resource = Resource::new("");
        let mut is_deleted_after = |observation: &Observation| {
            resource.0.observe(&ResourceKey::default(), observation).unwrap();
            resource.0.state.head.observed.is_deleted
        };
        let absence = |version| Observation { version, is_listed: true, ..Observation::default() };
        let creation = |uid: &str, version| Observation {
            uid: uid.into(),
            version,
            after: Some(Value::object([("x", Value::Int(1))])),
            ..Observation::default()
        };
        let steps = [absence(5), creation(uid, 10), absence(9), absence(10), absence(20), creation("two", 15)];
        assert_eq!(steps.each_ref().map(&mut is_deleted_after), [false, false, false, false, true, false], "{uid}");
    }
}
