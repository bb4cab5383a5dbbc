//! What scenarios cannot say of the gate: pauses, users and the history.

use chrono::TimeDelta;
use fieldwarden_core::document::{Pattern, json};
use fieldwarden_core::engine::{
    Admission, DigestKey, Exemption, FOREVER, Hold, Observation, Proposal, ResourceKey, Review,
};
use fieldwarden_core::format::decode_state;
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::{Broker, MemoryBroker};

fn broker() -> MemoryBroker {
    let mut broker = MemoryBroker::default();
    broker.policy = Policy::load("{kind: k, rules: [{path: size, owner: scaler}]}").0.map(Into::into);
    broker
}

fn paused() -> MemoryBroker {
    let mut broker = broker();
    broker.pauses = vec![Hold::new(None, vec![Pattern::everything()], "sale".into(), broker.now, FOREVER)];
    broker
}

/// An empty text is no document.
fn review(user: &str, before: &str, after: &str) -> Review {
    let [before, after] = [before, after].map(|text| json::parse_document(text).ok());
    Review { before, after, version: 1, user: user.into(), ..Review::default() }
}

fn is_refused(broker: &mut MemoryBroker, review: &Review) -> bool {
    broker.admit(&ResourceKey::default(), review).unwrap().0 == Admission::Refused
}

#[test]
fn a_pause_refuses_all_but_the_exempt_and_a_rules_owner() {
    let (mut broker, [old, resized, changed]) = (paused(), [r#"{"size":1}"#, r#"{"size":2}"#, r#"{"size":1,"a":1}"#]);
    for (before, after) in [(old, resized), (old, changed), ("", old), (old, "")] {
        assert!(is_refused(&mut broker, &review("bob", before, after)), "{before} {after}");
        assert!(!is_refused(&mut broker, &Review { exemption: Exemption::Pauses, ..review("bob", before, after) }));
        assert_eq!(is_refused(&mut broker, &review("scaler", before, after)), after != resized);
    }
    assert!(!is_refused(&mut broker, &review("bob", old, old)));
}

#[test]
fn a_refusal_is_recorded_once_and_ever_new_values_only_a_few_times() {
    let mut broker = paused();
    let stamped = |stamp: u32| review("bob", "{}", &format!(r#"{{"stamp":{stamp}}}"#));
    assert!(is_refused(&mut broker, &Review { validate_only: true, ..stamped(0) }) && broker.history.is_empty());
    assert!((0..3).all(|_| is_refused(&mut broker, &stamped(0))));
    assert_eq!(Vec::from_iter(broker.history.iter().map(|event| &event.summary)), ["bob was kept from changing stamp"]);
    assert!((1..100).all(|stamp| is_refused(&mut broker, &stamped(stamp))));
    assert_eq!(broker.history.len(), 5);
    broker.now += TimeDelta::days(1);
    assert!(is_refused(&mut broker, &stamped(0)) && broker.history.len() == 6);
}

#[test]
fn a_change_gets_its_user_unless_that_is_in_doubt() {
    let user_after = |reviews: &[(&str, &str)], stored: &str, before_version| {
        let mut broker = broker();
        assert!(reviews.iter().all(|(user, after)| !is_refused(&mut broker, &review(user, "{}", after))));
        assert!(broker.history.is_empty());
        let Review { before, after, .. } = review("", "{}", stored);
        let observation = Observation { before, after, version: 2, before_version, ..Observation::default() };
        broker.observe(&ResourceKey::default(), &observation).unwrap();
        broker.history[0].user.to_string()
    };
    let [a, b, both] = [r#"{"a":1}"#, r#"{"b":1}"#, r#"{"a":1,"b":1}"#];
    assert_eq!(user_after(&[("anna", a), ("ben", b), ("anna", a)], a, 1), "anna");
    assert_eq!(user_after(&[("anna", a), ("ben", both)], both, 1), "ben");
    assert_eq!(user_after(&[("anna", a)], both, 1), "anna");
    assert_eq!(user_after(&[("anna", "")], "", 1), "anna");
    assert_eq!(user_after(&[("anna", a), ("ben", a)], a, 1), "");
    assert_eq!(user_after(&[("anna", a), ("ben", b)], both, 1), "");
    assert_eq!(user_after(&[("anna", a)], r#"{"a":2}"#, 1), "");
    assert_eq!(user_after(&[("anna", a)], a, 5), "");
}

#[test]
fn restrain_needs_a_mode_that_can_keep_a_value() {
    for rule in [
        "restrain: helm",
        "mode: never, restrain: helm",
        "owner: a, others: immutable, restrain: '*'",
        "mode: initial, restrain: 'kube*'",
    ] {
        let errors = Policy::load(&format!("{{kind: k, rules: [{{path: a, {rule}}}]}}")).1.errors;
        assert!(errors[0].message.starts_with("`restrain`"), "{rule}: {errors:?}");
    }
}

#[test]
fn a_restrained_writers_last_value_carries_over_from_format_2() {
    // As release c430e36 stored it, once helm had written 2 and the scaler 9.
    const STORED: &str = r#"{"format":2,"head":{"layout":"e3b0c44298fc1c14","keyId":217277270,"managers":[],"observed":{"uid":"","version":3,"at":1798744975310426,"fields":[{"path":"size","at":1798744975310426,"values":[{"writer":"scaler","digest":8998439854296907757,"shown":[9]},{"writer":"helm","digest":1911560743065599517,"shown":[2]}]}]}},"fields":[]}"#;
    let key = ResourceKey { kind: "k".into(), name: "n".into(), ..ResourceKey::default() };
    let passes = |size: u32| {
        let mut broker = MemoryBroker::default();
        let policy = "{kind: k, rules: [{path: size, owner: scaler, others: onChange, restrain: helm}]}";
        broker.policy = Policy::load(policy).0.map(Into::into);
        broker.digest_key = DigestKey::new(b"a-made-up-key-for-a-test-of-old-states-0123");
        broker.state = decode_state(STORED).unwrap();
        let review = Review { writer: "helm".into(), ..review("", r#"{"size":9}"#, &format!(r#"{{"size":{size}}}"#)) };
        broker.admit(&key, &review).unwrap().0 == Admission::Passes
    };
    assert_eq!([passes(2), passes(3)], [false, true]);
}

#[test]
fn the_warning_names_only_a_manager_that_will_set_it_back() {
    let warns = |rules: &str, is_paused: bool| {
        let (mut broker, key) = (broker(), ResourceKey::default());
        let document = json::parse_document(r#"{"a":1}"#).unwrap();
        let proposal =
            Proposal { manager: "op".into(), desired: document.clone(), live: Some(document), ..Proposal::default() };
        broker.propose(&key, &proposal).unwrap();
        broker.policy = Policy::load(&format!("{{kind: k, rules: [{rules}]}}")).0.map(Into::into);
        broker.pauses = if is_paused { paused().pauses } else { Vec::new() };
        let review = Review { is_reconciler: true, ..review("bob", r#"{"a":1}"#, r#"{"a":2}"#) };
        broker.admit(&key, &review).unwrap().1.join(" ").contains("will set it back")
    };
    assert_eq!([warns("", false), warns("{path: a, mode: onChange}", false), warns("", true)], [true, false, false]);
}
