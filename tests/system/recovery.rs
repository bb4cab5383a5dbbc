//! A restore from backup.

use fieldwarden::client::Client;

use crate::postgres::Postgres;
use crate::support::*;

const POLICY: &str = "{kind: db, rules: [{path: size, mode: onChange}]}";

async fn patch(remote: &Client, manager: &str, desired: &str, live: &str) -> String {
    reconcile(remote, &proposal(&resource("db", "orders"), manager, desired, Some(live))).await.patch_json
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn after_a_restore_recover_keeps_an_old_wish_from_undoing_an_autoscaler() {
    let original = Postgres::start();
    let server = original.serve(&[]);
    let remote = server.remote().await;
    apply_policy(&remote, POLICY).await;
    patch(&remote, "me", r#"{"size":10,"tier":"gold"}"#, r#"{"size":10,"tier":"gold"}"#).await;
    let backup = original.dump();
    let wish = r#"{"size":20,"tier":"gold"}"#;
    assert_eq!(patch(&remote, "me", wish, r#"{"size":10,"tier":"gold"}"#).await, r#"{"size":20}"#);
    let scaled = r#"{"size":80,"tier":"gold"}"#;
    assert_eq!(patch(&remote, "me", wish, scaled).await, "");

    type Recover = fn(&Postgres, &Server) -> Ran;
    let ways: [(Recover, &str); 3] = [
        (|_, server| server.run("recover --dry-run", ""), r#"{"size":20}"#),
        (|_, server| server.run("recover --yes", ""), ""),
        (|postgres, _| fieldwarden(&["recover", "--yes", "--database-url", &postgres.url]), ""),
    ];
    for (recover, expected) in ways {
        let restored = Postgres::start();
        restored.sql(&backup);
        assert!(fieldwarden(&["migrate", "--database-url", &restored.url]).success().contains("up to date"));
        let server = restored.serve(&[]);
        server.run("recover", "").fails_with(2, "--yes");
        assert!(recover(&restored, &server).success().contains("adopts each resource again"));

        let remote = server.remote().await;
        assert_eq!(patch(&remote, "rival", r#"{"tier":"iron"}"#, scaled).await, "", "claims stay");
        assert_eq!(patch(&remote, "me", wish, scaled).await, expected);
        assert_eq!(patch(&remote, "me", r#"{"size":90,"tier":"gold"}"#, scaled).await, r#"{"size":90}"#);
        assert_eq!(server.run("history", "").success().contains("RECOVER"), expected.is_empty());
    }
}

#[test]
#[ignore = "needs Postgres"]
fn recover_refuses_a_database_that_no_broker_has_used_and_leaves_it_empty() {
    let postgres = Postgres::start();
    for flag in ["--yes", "--dry-run"] {
        fieldwarden(&["recover", flag, "--database-url", &postgres.url]).fails_with(1, "has no fieldwarden data");
    }
    assert_eq!(postgres.sql("SELECT to_regnamespace('fieldwarden') IS NULL"), "t");
    let mut ambiguous = command();
    ambiguous.env("FIELDWARDEN_DATABASE_URL", &postgres.url).args([
        "recover",
        "--yes",
        "--server",
        "http://127.0.0.1:1",
    ]);
    run(&mut ambiguous, "").fails_with(2, "either --server or");
}
