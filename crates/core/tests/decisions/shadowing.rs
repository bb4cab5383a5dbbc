//! What a candidate policy would do otherwise, and what it no longer protects.

use fieldwarden_core::engine::shadow::{Call, compare};
use fieldwarden_core::engine::{ResourceKey, Review};
use fieldwarden_core::policy::{Losses, Policy};

use crate::resource::{Resource, wish};

fn policy(text: &str) -> Policy {
    Policy::load(&format!("kind: k\n{text}")).0.unwrap()
}

fn divergences(resource: &Resource, candidate: &str, call: &Call) -> Vec<String> {
    let (broker, key) = (&resource.0, ResourceKey::default());
    let found =
        compare(&broker.state, [broker.policy.as_ref().unwrap(), &policy(candidate)], call, broker.environment(&key));
    Vec::from_iter(found.iter().map(|found| {
        let sides =
            found.sides.each_ref().map(|side| format!("{} {}", side.outcome, side.value.clone().unwrap_or_default()));
        format!("{}{}: {}", if found.is_removal { "-" } else { "" }, found.path, sides.join(" > "))
    }))
}

#[test]
fn a_sidecar_that_would_go_comes_first_whatever_the_format() {
    let live = r#"{"a":5,"items":[{"name":"app","v":1},{"name":"sidecar"}]}"#;
    let in_force = "fields: {items: {keys: [name]}}\nrules: [{path: a, mode: initial}]";
    let mut resource = Resource::new(in_force);
    resource.propose(&wish("me", r#"{"a":1,"items":[{"name":"app","v":1}]}"#, live));
    let deploy = Call::Propose(wish("me", r#"{"a":2,"items":[{"name":"app","v":2}]}"#, live));
    for format in ["", "format: jsonPatch"] {
        assert_eq!(
            divergences(&resource, format, &deploy),
            [r#"-items[name="sidecar"]: UPDATE {"name":"sidecar"} > UPDATE null"#, "a: UPDATE 5 > UPDATE 2"]
        );
        assert_eq!(divergences(&resource, &format!("{in_force}\n{format}"), &deploy), [""; 0]);
    }
}

#[test]
fn a_sidecar_that_would_go_is_not_crowded_out_by_the_defaults_that_would() {
    let defaults = String::from_iter((0..30).map(|number| format!(r#","default{number}":1"#)));
    let live = format!(r#"{{"items":[{{"name":"app","v":1{defaults}}},{{"name":"sidecar"}}]}}"#);
    let mut resource = Resource::new("fields: {items: {keys: [name]}}");
    resource.propose(&wish("me", r#"{"items":[{"name":"app","v":1}]}"#, &live));
    let found = divergences(&resource, "", &Call::Propose(wish("me", r#"{"items":[{"name":"app","v":2}]}"#, &live)));
    assert!(found.len() == 20 && found[0].starts_with(r#"-items[name="sidecar"]"#), "{found:?}");
}

#[test]
fn nothing_is_shown_that_either_policy_hides() {
    let hiding = "fields: {a: {sensitive: true}, set: {sensitive: true}, doc: {text: json}, doc.key: {sensitive: true}, b: {follows: next.a}}";
    let showing = "fields: {set: {list: set}}\nrules: [{path: '**', mode: never}]";
    let document =
        |mark: &str| format!(r#"{{"a":"{mark}","b":"{mark}","set":["{mark}"],"doc":"{{\"key\":\"{mark}\"}}"}}"#);
    let call = Call::Propose(wish("me", &document("hunter1"), &document("hunter2")));
    for (in_force, candidate) in [(hiding, showing), (showing, hiding)] {
        let found = divergences(&Resource::new(in_force), candidate, &call);
        assert!(found.len() == 4 && !found.concat().contains("hunter"), "{found:?}");
    }
}

#[test]
fn a_block_and_a_write_that_the_gate_would_amend_are_differences() {
    let (resource, proposal) =
        (Resource::new("rules: [{path: a, mode: initial}]"), wish("me", r#"{"a":1}"#, r#"{"a":2}"#));
    let review = Review {
        before: proposal.live.clone(),
        after: Some(proposal.desired.clone()),
        user: "u".into(),
        ..Review::default()
    };
    let blocking = divergences(&resource, "rules: [{path: a, mode: immutable}]", &Call::Propose(proposal));
    assert_eq!(blocking, [": NO_CHANGE null > BLOCKED null"]);
    let restraining = divergences(&resource, "rules: [{path: a, mode: initial, restrain: u}]", &Call::Admit(review));
    assert_eq!(restraining, ["a: PASS 1 > AMEND 2"]);
}

#[test]
fn only_what_is_not_covered_in_another_way_is_lost() {
    let old = policy(
        "fields: {a: {keys: [x]}, 'b.*': {list: set}, c.d: {sensitive: true}}\nrules: [{name: own, path: e.f, owner: o}]",
    );
    let wider =
        policy("fields: {a: {keys: [x]}, '**': {list: set}, c: {writeOnly: true}}\nrules: [{path: e.**, owner: o}]");
    assert_eq!(Losses::between(&old, &wider), Losses::default());
    let Losses { keys, secrets, rules } = Losses::between(&old, &policy("fields: {a: {keys: [y]}}"));
    assert_eq!([keys, secrets, rules].map(|lost| lost.join(" ")), ["a b.*", "c.d", "own (e.f)"]);
}

#[test]
fn a_summary_names_the_writer_whose_change_is_reverted() {
    let mut resource = Resource::new("attribution: managedFields");
    resource.propose(&wish("ci", r#"{"image":1}"#, r#"{"image":1}"#));
    let hotfix = r#"{"image":2,"metadata":{"managedFields":[{"manager":"kubectl-set","fieldsV1":{"f:image":{}}}]}}"#;
    let summary = resource.propose(&wish("ci", r#"{"image":1}"#, hotfix)).summary;
    assert_eq!(summary, "UPDATE: sends image; reverts the change by kubectl-set to image");
}

#[test]
fn a_secret_that_a_candidate_moves_or_copies_is_not_shown() {
    let hiding = "fields: {password: {sensitive: true}}";
    let mut proposal = wish("me", r#"{"password":"hunter1"}"#, r#"{"password":"hunter2","o":{"v":"x"}}"#);
    proposal.annotations.insert("p".into(), "hunter3".into());
    for candidate in [
        r#"fields: {password: {sensitive: true}, o: {follows: '{"v": live.password}'}}"#,
        "fields: {password: {aliasOf: adminPassword}}",
        "overrides: {p: {annotation: p, type: string, path: pasword}}",
    ] {
        let found = divergences(&Resource::new(hiding), candidate, &Call::Propose(proposal.clone()));
        assert!(!found.is_empty() && !found.concat().contains("hunter"), "{found:?}");
    }
}

#[test]
fn the_change_that_was_meant_is_not_crowded_out_by_the_defaults() {
    let defaults = String::from_iter((0..30).map(|number| format!(r#","default{number}":1"#)));
    let live = format!(r#"{{"items":[{{"name":"app","v":1,"unknown":1{defaults}}}],"size":5}}"#);
    let filled_in =
        String::from_iter((0..30).map(|number| format!(", 'items[*].default{number}': {{filledIn: true}}")));
    let mut resource = Resource::new(&format!("fields: {{items: {{keys: [name]}}{filled_in}}}"));
    resource.propose(&wish("me", r#"{"items":[{"name":"app","v":1}],"size":5}"#, &live));
    let deploy = Call::Propose(wish("me", r#"{"items":[{"name":"app","v":2}],"size":1}"#, &live));
    let found = divergences(&resource, "rules: [{path: size, mode: initial}]", &deploy);
    assert_eq!(found[..2], ["size: UPDATE 1 > UPDATE 5", r#"-items[name="app"].unknown: UPDATE 1 > UPDATE null"#]);
}
