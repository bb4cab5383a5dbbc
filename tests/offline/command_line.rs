//! The commands that need no broker.

use std::process::Stdio;

use crate::support::{command, fieldwarden, repository, run};

const POLICY: &str =
    "kind: pool\nrules:\n  - {path: size, mode: initial}\n  - {name: unused, path: zone, mode: never}\n";
const SCENARIOS: &str = "\
scenario: the size is kept
policy: pool.policy.yml
target: &pool {size: 5}
steps:
  - {propose: me, desired: {size: 1}, expect: {outcome: NO_CHANGE, document: *pool}}
---
scenario: the label is <sent>
policy: pool.policy.yml
target: {size: 5}
steps:
  - propose: me
    desired: {label: a}
    expect:
      patch: {label: b}
";

/// Runs in a folder that has these files.
fn in_folder(files: &[(&str, &str)], arguments: &[&str]) -> crate::support::Ran {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    run(command().args(arguments).current_dir(&folder), "")
}

fn test(arguments: &[&str]) -> crate::support::Ran {
    in_folder(&[("pool.policy.yml", POLICY), ("pool.scenario.yaml", SCENARIOS)], &[&["test", "."], arguments].concat())
}

#[test]
fn a_failure_shows_its_file_line_step_and_difference() {
    let ran = test(&[]);
    assert_eq!(ran.code, 1);
    insta::assert_snapshot!(ran.stdout);
}

#[test]
fn a_filter_selects_by_title_and_matching_nothing_fails() {
    assert_eq!(test(&["--filter", "SIZE"]).success(), "1 passed, 0 failed\n");
    test(&["--filter", "no such title"]).fails_with(1, "nothing was checked");
}

#[test]
fn results_come_as_json_and_as_junit() {
    let report: serde_json::Value = serde_json::from_str(&test(&["-o", "json"]).stdout).unwrap();
    assert_eq!(
        (&report["failed"], &report["scenarios"][1]["failures"][0]["line"], &report["unreachedRules"][0]["rule"]),
        (&1.into(), &14.into(), &"unused".into())
    );
    let junit = test(&["-o", "junit"]).stdout;
    assert!(
        junit.contains(r#"tests="2""#)
            && junit.contains(r#"failures="1""#)
            && junit.contains("the label is &lt;sent&gt;"),
        "{junit}"
    );
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let saved = |text: &str| format!("\u{feff}# saved on Windows\n---\n{text}---\n").replace('\n', "\r\n");
    let files = [("pool.policy.yml", &saved(POLICY)[..]), ("pool.scenario.yml", &saved(SCENARIOS))];
    assert!(in_folder(&files, &["test", "."]).stdout.ends_with("1 passed, 1 failed\n"));
}

#[test]
fn a_scenario_that_checks_nothing_or_has_an_unknown_key_fails() {
    let run = |text| in_folder(&[("story", text)], &["test", "story"]);
    run("scenario: idle\nsteps: [{propose: me, desired: {}}]").fails_with(1, "story:1:1: this scenario checks nothing");
    run("scenario: typo\nsteps: [{propose: me, desired: {}, expect: {outcom: CREATE}}]")
        .fails_with(1, "story:2:45: unknown key `outcom`; did you mean `outcome`?");
    run("").fails_with(1, "holds no scenario");
    in_folder(&[], &["test", "."]).fails_with(1, "has no *.scenario.yaml");
}

#[test]
fn every_kind_of_check_can_fail() {
    let checks = [
        "outcome: WAIT",
        "patch: null",
        "document: {}",
        "reasons: {a: DROPPED}",
        "reasons: {b: CREATED}",
        "owners: {a: you}",
        "warnings: [FIGHT]",
        "says: [unsaid]",
        "hides: [stored-value]",
        "target: {a: 2}",
        "requeueAfter: 5m",
    ];
    let scenarios = checks.map(|check| {
        format!("scenario: s\nsteps: [{{propose: me, desired: {{a: stored-value}}, expect: {{{check}}}}}]\n")
    });
    in_folder(&[("all", &scenarios.join("---\n"))], &["test", "all"])
        .fails_with(1, &format!("0 passed, {} failed", checks.len()));
}

#[test]
fn the_shipped_policies_are_clean_and_all_their_rules_are_tested() {
    let folder = repository("deploy/policies").display().to_string();
    assert!(fieldwarden(&["policy", "check", &folder]).success().ends_with(", 0 mistakes\n"));
    assert_eq!(fieldwarden(&["test", &folder]).success().lines().count(), 1);
}

#[test]
fn policy_check_names_file_line_and_column() {
    let ran = in_folder(
        &[("a.policy.yaml", "kind: k\nrules: [{path: a, mode: intial}]")],
        &["policy", "check", "a.policy.yaml"],
    );
    ran.fails_with(1, "a.policy.yaml:2:25: error: unknown value `intial`; did you mean `initial`?");
}

#[test]
fn bad_usage_exits_with_2() {
    fieldwarden(&["propose", "kind", "name", "--as", "me", "--desired", "file"]).fails_with(2, "--missing");
    fieldwarden(&["blame", "kind", "name", "--at", "yesterday"]).fails_with(2, "such as 2h");
    fieldwarden(&["serve", "--listen", "nowhere"]).fails_with(2, "such as 127.0.0.1:7411");
}

#[test]
fn a_port_in_use_is_one_plain_line() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let ran = fieldwarden(&["serve", "--listen", &taken.local_addr().unwrap().to_string()]);
    ran.fails_with(1, "it is in use");
    assert_eq!(ran.stderr.lines().count(), 1);
}

#[test]
fn a_reader_that_goes_away_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command().args(["policy", "schema"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_document_that_could_be_misread_is_refused_before_any_call() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("pool.json", "{\"minSize\": 1, // raised\n\"maxSize\": 5}", "is not valid JSON"),
        ("pool.JSON", "{\"minSize\": 1\n\"maxSize\": 5}", "is not valid JSON"),
        ("pool.yaml", "size: !Ref PoolSize", "!Ref"),
        ("pool.yaml", "1: a\n'1': b", "duplicate"),
        ("pool.yaml", "{kind: List, items: []}", "is a List"),
        ("pool.json", r#"{"apiVersion": "v1", "kind": "SecretList", "items": []}"#, "is a List"),
    ];
    for (name, text, cause) in cases {
        let file = folder.path().join(name);
        std::fs::write(&file, text).unwrap();
        fieldwarden(&["propose", "k", "n", "--as", "me", "--missing", "--desired", file.to_str().unwrap()])
            .fails_with(1, cause);
    }
}
