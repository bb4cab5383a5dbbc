//! What keeps the state and the work of a call small.

use chrono::TimeDelta;
use fieldwarden_core::document::Pattern;
use fieldwarden_core::engine::{MAX_MANAGERS, UnreadMembers, intervene};

use crate::resource::{Resource, wish};

#[test]
fn the_writes_of_released_managers_do_not_pile_up() {
    let mut resource = Resource::new("");
    let writes = |resource: &Resource| resource.0.state.fields.iter().map(|field| field.writes.len()).sum::<usize>();
    for manager in (0..600).map(|number| format!("m{number}")) {
        resource.propose(&wish(&manager, r#"{"a":1}"#, "{}"));
        resource.0.keep(intervene::release(&resource.0.state, &manager, &[Pattern::everything()], resource.0.now));
    }
    assert_eq!([writes(&resource), resource.0.state.head.patches.len()], [MAX_MANAGERS; 2]);
    resource.0.now += TimeDelta::hours(1);
    resource.propose(&wish("last", r#"{"a":1}"#, "{}"));
    assert_eq!([writes(&resource), resource.0.state.head.patches.len()], [1; 2]);
}

fn names(unread: &UnreadMembers) -> String {
    let name = |(key, parts): &(_, Option<UnreadMembers>)| {
        format!("{key}{}", parts.as_ref().map(|parts| format!("({})", names(parts))).unwrap_or_default())
    };
    Vec::from_iter(unread.0.iter().map(name)).join(" ")
}

#[test]
fn what_a_policy_or_a_manager_looks_at_is_never_unread() {
    let live =
        r#"{"metadata":{"managedFields":[],"version":"1"},"spec":{"a":1,"b":2},"status":{"ready":true,"seen":3}}"#;
    for (policy, expected) in [
        ("", "metadata spec(b) status"),
        ("versionField: metadata.version", "metadata(managedFields version) spec(b) status"),
        ("rules: [{path: spec.a, when: live.status.ready, mode: never}]", "metadata spec(b) status(seen)"),
        ("rules: [{path: spec.a, when: size(next) > 0, mode: never}]", ""),
        ("rules: [{path: spec.c, mode: absent}]", "metadata spec(b) status"),
        ("fields: {spec.b: {range: {max: next.status.seen}}}", "metadata status(ready)"),
        (
            "attribution: managedFields\nrules: [{path: spec.a, when: writer == 'x', mode: never}]",
            "metadata(version) spec(b) status",
        ),
    ] {
        let (mut resource, proposal) = (Resource::new(policy), wish("me", r#"{"spec":{"a":1}}"#, live));
        resource.propose(&proposal);
        assert_eq!(names(&resource.decide(&proposal, &[]).unwrap().unread.members), expected, "{policy}");
    }
}
