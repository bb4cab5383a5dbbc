//! What `blame` shows of a stored state.

use chrono::TimeDelta;
use fieldwarden_core::engine::blame::{self, FieldBlame};
use fieldwarden_core::engine::{self, Confirmation, Hold, OwnerBasis, Reason, ResourceKey, WriteResult, intervene};
use fieldwarden_core::scenario::Broker;

use crate::resource::{Resource, wish};

fn blamed(resource: &Resource, path: &str) -> Option<FieldBlame> {
    blame::fields(&resource.0.state, &[], resource.0.now).into_iter().find(|field| field.path.to_string() == path)
}

fn is_held(resource: &Resource, path: &str) -> bool {
    blamed(resource, path).unwrap().owners[0].0.basis == OwnerBasis::Hold
}

#[test]
fn a_hold_on_an_index_shows_on_its_item_and_is_lifted_by_either_name() {
    let (first, swapped) = (r#"{"l":[{"k":1,"v":0},{"k":2,"v":0}]}"#, r#"{"l":[{"k":2,"v":0},{"k":1,"v":0}]}"#);
    for name in ["l[1].v", "l[k=2].v"] {
        let mut resource = Resource::new("fields: {l: {keys: [k]}}");
        resource.apply(&wish("a", first, ""));
        let (now, paths) = (resource.0.now, vec!["l[1].v".parse().unwrap()]);
        let hold = Hold::new(Some("on-call".into()), paths, "".into(), now, now + TimeDelta::hours(1));
        resource.0.hold(&ResourceKey::default(), hold).unwrap();
        for live in [first, swapped] {
            resource.propose(&wish("a", first, live));
            assert_eq!([is_held(&resource, "l[k=1].v"), is_held(&resource, "l[k=2].v")], [false, true]);
        }
        assert_eq!(intervene::lift(&resource.0.state, "on-call", &["l[k=1]".parse().unwrap()], now), None);
        resource.0.keep(intervene::lift(&resource.0.state, "on-call", &[name.parse().unwrap()], now));
        assert!(!is_held(&resource, "l[k=2].v"), "lifting {name} left the hold");
    }
}

#[test]
fn a_removal_by_rule_shows_only_while_it_does_not_stick() {
    for (after, shown) in [("{}", None), (r#"{"x":1}"#, Some(Reason::MustBeAbsent))] {
        let mut resource = Resource::new("rules: [{path: x, mode: absent}]");
        let decision_id = resource.propose(&wish("a", "{}", r#"{"x":1}"#)).id;
        let (result, live) = (WriteResult::Applied, wish("a", "{}", after).live);
        let confirmation = Confirmation { manager: "a".into(), decision_id, result, live, error: String::new() };
        resource.0.confirm(&ResourceKey::default(), &confirmation).unwrap();
        assert_eq!(blamed(&resource, "x").map(|field| field.wishes[0].unmet.unwrap()), shown);
    }
}

#[test]
fn a_fight_over_an_absent_field_shows() {
    let mut resource = Resource::new("fight: {after: 1, within: 10m}\nrules: [{path: x, mode: absent}]");
    (0..2).for_each(|_| resource.apply(&wish("a", "{}", r#"{"x":1}"#)));
    assert_eq!(blamed(&resource, "x").unwrap().wishes[0].fight_until, Some(resource.0.now + TimeDelta::minutes(10)));
}

#[test]
fn a_value_is_concealed_as_soon_as_a_policy_calls_it_secret() {
    let mut resource = Resource::new("");
    resource.apply(&wish("a", r#"{"token":"hunter","size":77}"#, ""));
    let key = ResourceKey::default();
    let mut concealed = |policy| {
        resource.set_policy(policy);
        let state = engine::concealed(&resource.0.state, resource.0.policy.as_ref()?, resource.0.environment(&key));
        state.map(|state| format!("{state:?}"))
    };
    assert_eq!(concealed("fields: {other: {sensitive: true}}"), None);
    let shown = concealed("fields: {token: {sensitive: true}}").unwrap();
    assert!(!shown.contains("hunter") && shown.contains("77"), "{shown}");

    resource.propose(&wish("bystander", "{}", r#"{"token":"hunter","size":77}"#));
    assert!(!format!("{:?}", resource.0.state).contains("hunter"));
}
