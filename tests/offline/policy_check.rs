//! What reading a policy finds.

use fieldwarden_core::policy::BUILTIN;
use fieldwarden_core::policy::{Policy, schema};

fn findings(text: &str) -> String {
    let (_, findings) = Policy::load_with(text, &BUILTIN);
    let errors = findings.errors.iter().map(|mistake| format!("error {mistake}\n"));
    errors.chain(findings.warnings.iter().map(|mistake| format!("warning {mistake}\n"))).collect()
}

#[test]
fn all_mistakes_are_found_in_one_run() {
    insta::assert_snapshot!(findings(
        r#"kind: example.Thing
readlag: 30s
inFlightFor: soon
fight: {after: 0, then: retreat}
fields:
  spec..replicas: {}
  ports: {keys: [port, port], atomic: true}
  tags: {list: set, sensitive: true}
  users: {keys: [name]}
  users[*].name: {sensitive: true}
  users[role="admin"].token: {sensitive: true}
  auth: {atomic: true}
  auth.password: {writeOnly: true}
  size: {compare: quantiy, range: {min: nxet.min}}
  host: {compare: dns, range: {max: "next.max +"}}
  args: {list: positional, ordered: true}
  cpu: {compare: {normalize: next.cpu}}
overrides:
  sync: {annotation: example.com/sync, type: bool, max: 3, default: perhaps}
rules:
  - {path: spec, mode: onChange}
  - {path: spec.replicas, owner: hpa, mode: initial}
  - {path: "volumes[*].size", mode: immutable}
  - {path: auth, when: overrides.snyc, onDrop: restore}
  - {pth: status, others: enforce}
"#
    ));
}

#[test]
fn a_secret_may_not_be_named_in_a_way_that_would_miss_it() {
    for fields in [
        r#"{l: {list: set}, 'l[k=1].s': {sensitive: true}}"#,
        r#"{l: {list: positional}, 'l[k=1].s': {writeOnly: true}}"#,
        r#"{l: {keys: [k]}, 'l[0].s': {sensitive: true}}"#,
    ] {
        assert!(findings(&format!("{{kind: k, fields: {fields}}}")).contains("would miss it"), "{fields}");
    }
    assert_eq!(findings("{kind: k, fields: {l: {keys: [k]}, 'l[k=1].s': {sensitive: true}}}"), "");
}

#[test]
fn an_alias_bomb_and_a_policy_past_the_limit_are_refused() {
    let levels: String =
        (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}, *a{0}]\n", level - 1)).collect();
    assert!(findings(&format!("kind: k\na0: &a0 [x]\n{levels}")).contains("too large or too complex"));
    assert!(findings(&format!("kind: k\n#{}", "x".repeat(4 << 20))).contains("over the limit of 4 MiB"));
}

#[test]
fn mistakes_in_how_documents_are_read_and_sent_are_found() {
    insta::assert_snapshot!(findings(
        r#"kind: example.Thing
versionField: conf.etag
updateGroups:
  - {name: size, path: size}
  - {name: size, path: [size.max, "args[*].x"]}
  - {path: paused}
fields:
  conf: {text: toml}
  env: {text: json}
  env.token: {writeOnly: true}
  hosts: {text: {split: ","}, sensitive: true}
  users: {keys: {who: value.token, what: "1", where: next.a}}
  users[*].token: {sensitive: true}
  headers: {members: caseless, keys: [name]}
  old: {aliasOf: new, compare: number}
  older: {aliasOf: old}
  "items[*].a": {aliasOf: b}
  plain: {encode: base64}
  taints: {keys: [key], clearWith: [{key: none}]}
  "taints[*]": {clearWith: {}}
  ttl: {clearWith: null}
  blob: {atomic: true}
rules:
  - {path: labels, prune: true}
  - {path: labels.kept, mode: never}
  - {path: blob, prune: true}
  - {path: tags, prune: true, mode: onChange}
  - {path: old.a, mode: never}
"#
    ));
}

#[test]
fn what_does_not_fit_a_base_is_pointed_out() {
    for (policy, finding) in [
        (
            "extends: apps.Deployment",
            "error 2:10: there is no base `apps.Deployment`; did you mean builtin/apps.Deployment?",
        ),
        ("extends: builtin/core.Secret\nfields: {data: {sensitive: false}}", "cannot undo the secrecy of its base"),
        ("extends: builtin/core.Secret\nfields: {stringData.conf: {text: yaml}}", "cannot have `text` on either side"),
        (
            "extends: builtin/core.Secret\nfields: {stringData.conf: {compare: json}}",
            "no effect on an alias; give it to `data`",
        ),
    ] {
        let found = findings(&format!("kind: k\n{policy}"));
        assert!(found.contains(finding), "{found}");
    }
    assert_eq!(findings("{kind: k, extends: builtin/apps.Deployment, rules: [{path: spec, mode: never}]}"), "");
}

#[test]
fn the_schema_has_exactly_the_words_that_are_read() {
    /// Each `enum`, with a policy that has another word there.
    fn probes(schema: &serde_json::Value, around: &dyn Fn(&str) -> String, found: &mut Vec<(String, Vec<String>)>) {
        if let Ok(words) = serde_json::from_value(schema["enum"].clone()) {
            found.push((around("qqqqqqqq"), words));
        }
        for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
            probes(inner, &|text| around(&format!("{{{key}: {text}}}")), found);
        }
        for inner in schema["anyOf"].as_array().into_iter().flatten().filter(|inner| inner.get("properties").is_some())
        {
            probes(inner, around, found);
        }
        for (key, form) in [("items", "[X]"), ("additionalProperties", "{f: X}")] {
            if schema[key].is_object() {
                probes(&schema[key], &|text| around(&form.replace('X', text)), found);
            }
        }
    }
    let mut found = Vec::new();
    probes(&schema(), &str::to_owned, &mut found);
    assert!(found.len() > 12, "{found:?}");
    for (policy, words) in found {
        let findings = findings(&policy);
        let line =
            findings.lines().find(|line| line.contains("`qqqqqqqq`")).unwrap_or_else(|| panic!("{policy}: {findings}"));
        let listed = line.split_once("; expected ").unwrap().1.trim_start_matches("one of ");
        let sorted = |words: Vec<&str>| std::collections::BTreeSet::from_iter(words.into_iter().map(str::to_owned));
        assert_eq!(
            sorted(listed.split(", ").collect()),
            sorted(words.iter().map(String::as_str).collect()),
            "{policy}"
        );
    }
}
