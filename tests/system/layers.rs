//! A small change to a large state stores little, and nobody can tell.

use fieldwarden::proto::*;
use serde_json::{Value, json};

use crate::postgres::Postgres;
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_layer_shows_in_every_replica_view_and_export_and_keeps_no_new_secret() {
    let (postgres, copy) = (Postgres::start(), Postgres::start());
    let servers = [postgres.serve(&[]), postgres.serve(&["--cache-mib", "0"])];
    let (remotes, web) = ([servers[0].remote().await, servers[1].remote().await], resource("k", "web"));
    apply_policy(&remotes[0], "kind: k").await;
    let mut live = Value::from_iter((0..60).map(|number| (format!("k{number}"), json!("first"))));
    live["token"] = json!("hunter2");
    let mut has_base = Vec::new();
    for round in 0..30 {
        let before = live.to_string();
        live[format!("k{round}")] = json!(round);
        let answer = reconcile(&remotes[round % 2], &proposal(&web, "me", &live.to_string(), Some(&before))).await;
        assert_eq!(answer.patch_json, json!({format!("k{round}"): round}).to_string());
        let viewed =
            postgres.sql("SELECT jsonb_object_agg(path, value) FROM fieldwarden.ownership WHERE owners = '{me}'");
        assert_eq!(serde_json::from_str::<Value>(&viewed).unwrap(), live);
        has_base.push(postgres.sql("SELECT base IS NOT NULL FROM fieldwarden.resources"));
    }
    assert!(has_base.iter().filter(|has| *has == "t").count() > 20, "{has_base:?}");

    let imported = copy.serve(&[]);
    imported.run("import", &servers[0].run("export", "").success()).success();
    let blame = |server: &Server| server.run("blame k web -o json", "").json()["fields"].take();
    assert_eq!(blame(&imported), blame(&servers[1]));

    apply_policy(&remotes[0], "{kind: k, fields: {token: {sensitive: true}}}").await;
    let settled = proposal(&web, "me", &live.to_string(), Some(&live.to_string()));
    assert_eq!(propose(&remotes[0], &settled).await.outcome(), Outcome::NoChange);
    assert_eq!(postgres.sql("SELECT concat(state, base) LIKE '%hunter2%' FROM fieldwarden.resources"), "f");
}
