//! Values that may be secret stay out of the database and of every answer, and those from before can be erased.

use fieldwarden::proto::{ObserveRequest, Outcome, observe_request};

use crate::deploying::{Site, config_map, definition, deployment};
use crate::postgres::Postgres;
use crate::support::*;
use crate::watching::changes;

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn by_default_nothing_that_may_be_secret_is_stored_or_printed() {
    let site = Site::start("");
    let typed = definition("example.com", "Vault", "v1").replace(
        "x-kubernetes-preserve-unknown-fields: true",
        "properties: {spec: {type: object, properties: {tier: {type: string}, privateKey: {type: string},
            extraEnv: {type: object, additionalProperties: {type: string}},
            values: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}",
    );
    site.cluster.define(&typed);
    site.cluster.define(&definition("example.com", "Blob", "v1"));
    let _agent = site.cluster.agent(&site.server.url, "").await;
    let objects = |value: &str| {
        let container = format!(
            "{{name: web, image: 'web:{value}', args: [hunter2-{value}], env: [{{name: DB, value: hunter2-{value}}}]}}"
        );
        [
            deployment("web", "", &container),
            config_map("app", &format!("app.ini: 'password=hunter2-{value}'")),
            format!("{{apiVersion: example.com/v1, kind: Blob, metadata: {{name: b}}, anything: [hunter2-{value}]}}"),
            format!(
                "{{apiVersion: example.com/v1, kind: Vault, metadata: {{name: v}},
                  spec: {{tier: tier-{value}, privateKey: hunter2-{value}, extraEnv: {{A: hunter2}}, values: {{url: hunter2-{value}, size: {}}}}}}}",
                value.len()
            ),
        ]
        .join("\n---\n")
    };
    for value in ["a", "bb", "a"] {
        site.kubectl("apply", &[&objects(value)]);
    }
    eventually(16, async || changes(&site.server, "example.com.Vault default/v").len()).await;
    let mut file = changes(&site.server, "core.ConfigMap default/app");
    let file = file.split_off(file.len() - 2);
    assert!(file.len() == 2 && file[0] != file[1] && file[0].contains("(hidden "), "{file:?}");

    let misspelt =
        "{apiVersion: v1, kind: Secret, metadata: {name: s, stringData: {a: hunter2-c}}, stringdata: {b: hunter2-c}}";
    let numeric = deployment(
        "web",
        "",
        "{name: web, image: 'web:a', env: [{name: DB, value: hunter2-d}, {name: PIN, value: 90817263}]}",
    );
    let misshapen = [
        deployment("web", "", "{name: web, image: 'web:a', env: {DB: hunter2-e}}"),
        deployment("new", "", "{name: web, image: 'web:a', env: [{name: DB, vaule: hunter2-e}]}"),
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, stringData: {a: hunter2-e}}".to_owned(),
        "{apiVersion: example.com/v1, kind: Vault, metadata: {name: v}, spec: {rootPasword: hunter2-e}}".to_owned(),
        "{apiVersion: example.com/v1, kind: Vault, metadata: {name: w}, spec: {tier: {a: hunter2-e}}}".to_owned(),
    ];
    let misshapen = Vec::from_iter(misshapen.iter().map(String::as_str));
    let runs = [
        site.apply("--as typist --dry-run", &misshapen),
        site.apply("--as typist", &misshapen),
        site.apply("--as ci --dry-run", &[&objects("c"), misspelt]),
        site.apply("--as ci", &[&objects("c"), misspelt]),
        site.apply("--as ci", &[&numeric]),
        site.server.run("history --limit 0 -o json", ""),
        site.server.run("blame apps.Deployment default/web", ""),
    ];
    assert_eq!(runs.each_ref().map(|ran| ran.code), [1, 1, 1, 1, 1, 0, 0], "{runs:#?}");
    assert!(runs[3].stdout.contains(r#"unknown field "stringdata""#), "{}", runs[3].stdout);
    assert!(runs[4].stdout.contains("cannot unmarshal number"), "{}", runs[4].stdout);
    let everything = format!("{runs:?} {}", site.postgres.dump());
    for secret in ["hunter2", "90817263"] {
        assert!(!everything.contains(secret), "{:?}", everything.lines().find(|line| line.contains(secret)));
    }
    assert!(["web:bb", "tier-bb"].iter().all(|plain| everything.contains(plain)));
    let shown = site.postgres.sql("SELECT wanted FROM fieldwarden.ownership WHERE path = 'spec.privateKey'");
    assert!(shown.starts_with(r#""(hidden "#), "{shown}");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn what_a_new_policy_conceals_leaves_every_answer_at_once_and_the_database_with_a_scrub() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    apply_policy(
        &remote,
        "{kind: k, fields: {tokens: {list: set}, codes: {list: set}, users: {keys: [name]}}, rules: [{path: pin, mode: initial}]}",
    )
    .await;
    let padding = String::from_iter((0..40).map(|number| format!(r#""p{number}":{number},"#)));
    let document = |n: usize| {
        format!(
            r#"{{{padding}"size":{n},"key":"hunter2-{n}","pin":"hunter2-{n}","tokens":["hunter2-{n}"],"codes":["hunter2-{n}"],"users":[{{"name":"a","pass":"hunter2-{n}"}}]}}"#
        )
    };
    let (mut first_time, [kept, forgotten]) = (String::new(), ["kept", "forgotten"].map(|name| resource("k", name)));
    for (target, n) in [&kept, &forgotten].into_iter().flat_map(|target| (1..=120).map(move |n| (target, n))) {
        reconcile(&remote, &proposal(target, "me", &document(n), Some(&document(n - 1)))).await;
        if first_time.is_empty() {
            first_time = postgres.sql(r#"SELECT to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')"#);
        }
    }
    let long = format!(r#"{{"users":[{{"name":"b","note":"{}","pass":"hunter2"}}]}}"#, "é".repeat(10))
        .replace("hunter2", &"hunter2".repeat(900));
    let observed = crate::message!(ObserveRequest {
        resource: kept.clone(),
        version: 1,
        before_json: "{}",
        result: observe_request::Result::AfterJson(long)
    });
    remote.broker().observe(observed).await.unwrap();
    server.run("forget k forgotten", "").success();

    let concealing = "{kind: k, fields: {key: {sensitive: true}, pin: {hidden: true}, tokens: {sensitive: true}, codes: {list: set, hidden: true}, users: {keys: [name]}, 'users[*].pass': {hidden: true}}}";
    assert!(server.run("policy apply -", concealing).success().contains("`fieldwarden scrub k`"));
    let answers = || {
        let commands =
            ["history --limit 0 -o json", "blame k kept -o json", &format!("blame k kept -o json --at {first_time}")];
        commands.map(|words| server.run(words, "").success()).concat()
    };
    let before = answers();
    assert!(
        !before.contains("hunter2") && before.contains("(hidden "),
        "{:?}",
        before.lines().find(|line| line.contains("hunter2"))
    );
    assert!(postgres.dump().contains("hunter2"));

    server.run("scrub k", "").fails_with(2, "--yes");
    assert!(server.run("scrub --yes", "").success().contains("1 state and"));
    let dump = postgres.dump();
    assert!(!dump.contains("hunter2"), "{:?}", dump.lines().find(|line| line.contains("hunter2")));
    assert!(server.run("scrub k", "").success().contains("nothing to erase"));
    assert!(!answers().contains("hunter2"));
    assert!(server.run(&format!("blame k kept --path size --at {first_time}"), "").success().contains(" 1 "));
    let again = propose(&remote, &proposal(&kept, "me", &document(120), Some(&document(120)))).await;
    assert_eq!(again.outcome(), Outcome::NoChange);
    assert!(!postgres.dump().contains("hunter2"));
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn one_command_gives_stored_policies_their_newer_bases() {
    let site = Site::start("");
    site.cluster.define(&definition("example.com", "Blob", "v1"));
    site.server.run("policy apply -", "{kind: schema/example.com.Blob, attribution: managedFields}\n---\n{kind: example.com.Blob, extends: schema/example.com.Blob}").success();
    site.server
        .run(
            "policy apply -",
            "{kind: core.Service, fight: {after: 9}}\n---\n{kind: own, extends: builtin/core.ConfigMap}",
        )
        .success();
    // As an earlier release would have stored them.
    site.postgres.sql(
        "UPDATE fieldwarden.policies SET source = NULL, body = 'kind: core.ConfigMap', digest = 'a' WHERE kind = 'core.ConfigMap';
         UPDATE fieldwarden.policies SET body = 'kind: own', digest = 'b' WHERE kind = 'own'",
    );
    let restarted = site.postgres.serve(&[]);
    eventually(true, async || {
        restarted.log().contains("core.ConfigMap, example.com.Blob, own; `fieldwarden policy upgrade`")
    })
    .await;

    let upgrade = format!("policy upgrade --kubeconfig {}", site.cluster.path("kubeconfig").display());
    restarted.run("policy upgrade --dry-run", "").fails_with(1, "example.com.Blob");
    restarted.run(&upgrade, "").success();
    for kind in ["core.ConfigMap", "own", "example.com.Blob"] {
        assert!(restarted.run(&format!("policy get {kind} --resolved"), "").success().contains("hidden"), "{kind}");
    }
    assert!(restarted.run("policy get core.Service", "").success().contains("after: 9"));
    assert!(restarted.run(&upgrade, "").success().contains("Every policy has its newest base"));

    let gone = "{kind: schema/example.com.Gone, attribution: managedFields}\n---\n{kind: example.com.Gone, extends: schema/example.com.Gone}";
    restarted.run("policy apply -", gone).success();
    assert!(restarted.run("scrub example.com.Gone", "").stderr.contains("hides nothing"));
    let advice = restarted.run(&upgrade, "").stderr;
    let (_, base) = advice.split_once("first apply ").unwrap();
    restarted.run("policy apply -", &base.replace("KIND", "example.com.Gone")).success();
    restarted.run(&upgrade, "").success();
    assert_eq!(restarted.run("scrub example.com.Gone", "").stderr, "");
}
