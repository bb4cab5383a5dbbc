//! The operator's commands.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::postgres::Postgres;
use crate::support::{Server, command, run};

/// Proposes a creation, so that no file is needed for live.
fn declare(server: &Server, name: &str, manager: &str, desired: &str) -> crate::support::Ran {
    server.run(&format!("propose gke.NodePool {name} --as {manager} --desired - --missing -o json"), desired)
}

fn event_count(server: &Server) -> usize {
    server.run("history --limit 0 -o json", "").json()["events"].as_array().unwrap().len()
}

#[test]
#[ignore = "needs Postgres"]
fn holds_and_pauses_block_until_they_are_ended_and_a_dry_run_changes_nothing() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let decision = declare(&server, "web", "ci", "size: 1").json()["decisionId"].as_str().unwrap().to_owned();
    assert_eq!(
        server.run(&format!("confirm gke.NodePool web --as ci --decision {decision}"), "").success(),
        "recorded\n"
    );

    let steps = [
        ("hold gke.NodePool web --as on-call --path size --for 1h --because sale", 3),
        ("lift gke.NodePool web --as on-call", 0),
        ("pause gke.NodePool w* --because freeze", 3),
        ("resume gke.NodePool w*", 0),
        ("forget gke.NodePool web", 0),
    ];
    for (step, exit_of_proposal) in steps {
        let events = event_count(&server);
        assert!(server.run(&format!("{step} --dry-run"), "").success().starts_with("dry run"));
        assert_eq!(event_count(&server), events, "{step}");
        server.run(step, "").success();
        assert!(event_count(&server) > events, "{step}");
        assert_eq!(declare(&server, "web", "ci", "size: 1").code, exit_of_proposal, "{step}");
    }
    server.run("pause --because freeze", "").fails_with(2, "--yes");
    assert!(
        server
            .run("hold gke.NodePool web --as on-call --path sise --for 1h --because sale", "")
            .stderr
            .contains("did you mean size?")
    );
    server
        .run("hold gke.NodePool web --as another --for 1h --because sale", "")
        .fails_with(1, "overlaps a hold by on-call");
}

#[test]
#[ignore = "needs Postgres"]
fn a_change_that_spans_resources_asks_first_and_can_be_run_again() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    for (name, manager) in [("a", "old"), ("b", "old"), ("c", "old"), ("d", "old/child")] {
        declare(&server, name, manager, "size: 1").success();
    }
    let managers = || {
        postgres.sql("SELECT string_agg(name || ':' || array_to_string(owners, ','), ' ' ORDER BY name) FROM fieldwarden.ownership")
    };
    server.run("transfer --as old --to new", "").fails_with(2, "Transfer old on 3 resources?");
    assert!(server.run("transfer --as old --to new --dry-run", "").success().contains("3 resources would change"));
    assert_eq!(managers(), "a:old b:old c:old d:old/child");
    // As if a first run had been cut short after one resource.
    server.run("transfer gke.NodePool a --as old --to new", "").success();
    assert!(server.run("transfer --as old --to new --yes", "").success().starts_with("2 resources changed"));
    assert_eq!(managers(), "a:new b:new c:new d:old/child");
    assert_eq!(server.run("release --as new --yes -o json", "").json()["results"].as_array().unwrap().len(), 3);
    assert_eq!(managers(), "d:old/child");
}

#[test]
#[ignore = "needs Postgres"]
fn policies_have_revisions_and_a_folder_is_applied_whole_or_not_at_all() {
    let (postgres, folder) = (Postgres::start(), tempfile::tempdir().unwrap());
    let server = postgres.serve(&[]);
    let write =
        |name: &str, text: &str| std::fs::write(folder.path().join(format!("{name}.policy.yaml")), text).unwrap();
    let apply = || server.run(&format!("policy apply {}", folder.path().display()), "");
    write("a", "kind: a\n");
    write("b", "kind: b\n");
    assert_eq!(apply().success(), "a: applied as revision 1\nb: applied as revision 1\n");
    write("a", "kind: a\nfields: {key: {sensitive: true}}\n");
    write("b", "kind: b\nreadLag: never\n");
    apply().fails_with(1, "b.policy.yaml:2:10: expected a duration");
    assert_eq!(server.run("policy get a", "").success(), "kind: a\n");
    write("b", "kind: b\n");
    let applied = apply().success();
    assert_eq!(applied, "a: applied as revision 2\nb: unchanged at revision 1\n");

    server.run("policy apply - --expected-revision 1", "kind: a").fails_with(1, "(ABORTED)");
    assert!(server.run("policy history a", "").success().contains("\n+fields: {key: {sensitive: true}}\n"));
    assert_eq!(
        server.run("policy rollback a --to 1 --expected-revision 2", "").success(),
        "a: applied as revision 3\n  warning: it loses the secrecy of key; such values are then stored and shown in the clear\n"
    );
    assert_eq!(server.run("policy get a", "").success(), "kind: a\n");
    server.run("policy delete a", "").success();
    server.run("propose a x --as me --desired - --missing", "{}").fails_with(1, "no policy for the kind a");
}

#[test]
#[ignore = "needs Postgres"]
fn a_policy_keeps_the_base_that_it_was_applied_with() {
    let (postgres, elsewhere) = (Postgres::start(), Postgres::start());
    let server = postgres.serve(&[]);
    let (own, apply) = ("kind: own\nextends: base\n", |text: &str| server.run("policy apply -", text));
    let sends = |server: &Server| {
        server.run("propose own x --as me --desired - --missing --dry-run -o patch", "{a: 1, b: 1}").success()
    };
    apply(own).fails_with(1, "there is no base `base`");
    apply(&format!("{own}---\n{{kind: base, rules: [{{path: a, mode: never}}]}}")).success();
    apply("{kind: base, rules: [{path: b, mode: never}]}").success();
    assert_eq!(sends(&server), "{\"b\":1}\n");

    assert_eq!(
        apply(own).success(),
        "own: applied as revision 2\n  warning: it removes or changes these rules: rules[0] (a)\n"
    );
    assert_eq!(
        (apply(own).success().as_str(), sends(&server).as_str()),
        ("own: unchanged at revision 2\n", "{\"a\":1}\n")
    );
    assert!(server.run("policy history own --limit 1", "").success().contains("\n+  - path: b\n"));

    server.run("policy rollback own --to 1", "").success();
    let copy = elsewhere.serve(&[]);
    copy.run("import -", &server.run("export -", "").success()).success();
    for server in [&server, &copy] {
        assert_eq!((server.run("policy get own", "").success().as_str(), sends(server).as_str()), (own, "{\"b\":1}\n"));
        assert_eq!(
            server.run("policy get own --resolved", "").success(),
            "kind: own\nrules:\n  - path: a\n    mode: never\n"
        );
    }
}

#[test]
#[ignore = "needs Postgres"]
fn fields_in_strings_and_behind_aliases_show_in_blame_and_the_views() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let policy = "{kind: k, fields: {conf: {text: yaml}, conf.token: {sensitive: true}, old: {aliasOf: new}}}";
    server.run("policy apply -", policy).success();
    server
        .run("propose k x --as me --desired - --missing", r#"{conf: "level: info\ntoken: hunter2", old: 1}"#)
        .success();
    let held = server.run("hold k x --path old --path conf.level --as alice --for 1h --because test", "");
    assert!(!(held.stderr.clone() + &held.success()).contains("no manager declares"));
    let live = postgres.file("live.yaml", r#"{conf: "level: info\ntoken: hunter2", new: 1}"#);
    server.run(&format!("propose k x --as other --desired - --live {live}"), "{}").success();
    assert_eq!(
        postgres.sql("SELECT path, wanted, owners FROM fieldwarden.ownership ORDER BY path").trim(),
        "conf.level|\"info\"|{alice}\nconf.token|\"(sensitive)\"|{me}\nnew|1|{alice}"
    );
    let blamed = server.run("blame k x", "").success();
    assert!(blamed.contains("conf.level") && !(blamed + &postgres.dump()).contains("hunter2"));
}

#[test]
#[ignore = "needs Postgres"]
fn mistakes_get_near_names_and_terminals_get_plain_text_that_fits() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    declare(&server, "checkout", "ci", r#"{"\u001b[31m\u009b": "\u001b]0;title\u0007\u202e", "a-rather-long-name-for-a-field": "a value that is long enough to need wrapping"}"#).success();
    for asked in [
        "blame gke.NodePool chekout",
        "history gke.NodePool chekout",
        "forget gke.NodePool checkout --scope prod",
        "blame gke.Pool checkout",
    ] {
        server.run(asked, "").fails_with(1, "did you mean gke.NodePool checkout? (NOT_FOUND)");
    }
    server.run("blame gke.NodePool checkout --path a[", "").fails_with(1, "paths look like spec.replicas");
    server.run("list gke.Nodepool --blocked", "").fails_with(1, "did you mean gke.NodePool?");
    server.run("history --page-token x", "").fails_with(1, "INVALID_ARGUMENT");
    for words in ["blame gke.NodePool checkout", "history", "list", "policy list"] {
        let printed =
            run(command().args(words.split(' ')).env("FIELDWARDEN_SERVER", &server.url).env("COLUMNS", "70"), "")
                .success();
        assert!(
            printed
                .lines()
                .all(|line| line.chars().count() <= 70 && !line.contains(|c: char| c.is_control() || c == '\u{202e}')),
            "{printed}"
        );
    }
}

#[test]
#[ignore = "needs Postgres"]
fn the_watch_command_goes_on_where_it_was_after_an_outage() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    declare(&server, "before", "ci", "{}").success();
    let watching = ["watch", "--since", "1h", "--type", "decision", "-o", "json", "--server", &server.url];
    let mut watch = command().args(watching).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut names = BufReader::new(watch.stdout.take().unwrap()).lines().map(|line| {
        serde_json::from_str::<serde_json::Value>(&line.unwrap()).unwrap()["event"]["resource"]["name"].clone()
    });
    let first = names.next();
    postgres.crash();
    postgres.resume();
    declare(&postgres.serve(&[]), "after", "ci", "{}").success();
    let second = names.next();
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert_eq!([first, second], [Some("before".into()), Some("after".into())]);
}
