//! Export and import, and the data that this release stored.

use fieldwarden::client::Client;
use fieldwarden::internal::broker::ManualClock;
use fieldwarden::proto::*;

use crate::postgres::Postgres;
use crate::support::*;
use crate::{message, story};

async fn export(remote: &Client) -> Vec<u8> {
    let (mut parts, mut file) =
        (remote.admin().export(ExportRequest::default()).await.unwrap().into_inner(), Vec::new());
    while let Some(part) = parts.message().await.unwrap() {
        file.extend(part.data);
    }
    file
}

async fn import(remote: &Client, file: &[u8]) -> Result<(), String> {
    let parts: Vec<_> = file.chunks(1_000).map(|data| message!(ImportRequest { data: data })).collect();
    remote.admin().import(tokio_stream::iter(parts)).await.map(drop).map_err(|status| status.message().to_owned())
}

#[cfg(feature = "embedded")]
#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_move_from_the_embedded_database_to_a_real_one_changes_no_answer() {
    let (postgres, folder) = (Postgres::start(), tempfile::tempdir().unwrap());
    let (embedded, real) =
        (Server::start(&["--data-dir", folder.path().join("data").to_str().unwrap()]), postgres.serve(&[]));
    story::tell(&embedded.remote().await, &ManualClock::default()).await;
    let file = folder.path().join("broker.export").display().to_string();
    embedded.run(&format!("export {file}"), "").success();
    assert!(real.run(&format!("import {file}"), "").success().starts_with("imported 5 resources"));

    let [before, after] = [story::answers(&embedded.remote().await).await, story::answers(&real.remote().await).await];
    assert_eq!(before, after);
    assert!(after["decisions"][0].to_string().contains("password InSync"), "{}", after["decisions"][0]);
    for command in
        ["blame shop web -o json", "blame shop api --scope prod -o json", "blame shop db --scope prod -o json"]
    {
        assert_eq!(embedded.run(command, "").json()["fields"], real.run(command, "").json()["fields"]);
    }

    // And back again, which needs a database with no resources.
    real.run(&format!("export {file}"), "").success();
    embedded.run(&format!("import {file}"), "").fails_with(1, "import into a new one");
    let fresh = Server::start(&["--data-dir", folder.path().join("fresh").to_str().unwrap()]);
    fresh.run("import -", &std::fs::read_to_string(&file).unwrap()[..3_000]).fails_with(1, "cut short");
    fresh.run(&format!("import {file}"), "").success();
    assert_eq!(story::answers(&fresh.remote().await).await, before);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_truncated_or_damaged_export_is_refused_and_changes_nothing() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let (remote, whole) =
        (server.remote().await, std::fs::read_to_string(repository("tests/fixtures/format-1/export")).unwrap());
    let before = export(&remote).await;
    let without_last_line = &whole[..=whole.trim_end().rfind('\n').unwrap()];
    let mut lines: Vec<_> = whole.split_inclusive('\n').collect();
    lines.remove(12);
    let first_policy = whole.split_inclusive('\n').nth(1).unwrap();
    let damaged = [
        (String::new(), "not a fieldwarden export"),
        ("kind: shop\n".to_owned(), "not a fieldwarden export"),
        (whole[..whole.len() / 2].to_owned(), "cut short"),
        (without_last_line.to_owned(), "cut short"),
        (lines.concat(), "does not match its digest"),
        (whole.replacen("gold", "lead", 1), "does not match its digest"),
        (whole.replacen(r#"\"fields\":["#, r#"\"fields\":"#, 1), "does not match its digest"),
        (whole.replacen(first_policy, &first_policy.repeat(2), 1), "changed or damaged"),
        (whole.repeat(2), "cannot be read"),
        (whole.replacen(r#""format":1"#, r#""format":999"#, 1), "a newer release wrote"),
    ];
    for (file, cause) in damaged {
        let refusal = import(&remote, file.as_bytes()).await.unwrap_err();
        assert!(refusal.contains(cause), "{cause}: {refusal}");
        assert_eq!(export(&remote).await, before);
    }

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("key"), "k".repeat(32)).unwrap();
    let keyed =
        postgres.serve(&["--digest-key-file", folder.path().join("key").to_str().unwrap(), "--replace-digest-key"]);
    assert!(import(&keyed.remote().await, whole.as_bytes()).await.unwrap_err().contains("under another key"));
}

#[test]
#[ignore = "needs Postgres"]
fn a_row_that_was_damaged_before_the_export_costs_only_itself() {
    let (original, copy) = (Postgres::start(), Postgres::start());
    let (server, imported) = (original.serve(&[]), copy.serve(&[]));
    let claim = |server: &Server, name, manager| {
        server
            .run(&format!("propose gke.NodePool {name} --as {manager} --desired - --missing"), &format!("a: {manager}"))
    };
    ["damaged", "sound"].into_iter().for_each(|name| drop(claim(&server, name, "first").success()));
    original.sql("UPDATE fieldwarden.resources SET state = '{' WHERE name = 'damaged'; UPDATE fieldwarden.commits SET events = '{' WHERE name = 'damaged'");
    imported.run("import", &server.run("export", "").success()).fails_with(0, "has 2 damaged rows");
    assert!(imported.log().contains("gke.NodePool damaged"));
    claim(&imported, "damaged", "second").fails_with(1, "DATA_LOSS");
    assert!(imported.run("blame gke.NodePool sound", "").success().contains("first"));
}

/// Run with `FIELDWARDEN_WRITE_FIXTURE=format-N` to store a new format's data. A released one's never changes.
#[tokio::test]
#[ignore = "needs Postgres"]
async fn what_each_release_stored_gives_the_same_answers() {
    let clock = ManualClock::default();
    if let Ok(name) = std::env::var("FIELDWARDEN_WRITE_FIXTURE") {
        let (postgres, folder) = (Postgres::start(), repository("tests/fixtures").join(name));
        let (_, remote) = postgres.serve_with_clock(&clock, 0).await;
        story::tell(&remote, &clock).await;
        story::tell_of_troubles(&remote).await;
        story::tell_of_hiding(&remote).await;
        std::fs::create_dir_all(&folder).unwrap();
        // These lines are for one version of psql only.
        let dump: String = postgres
            .dump()
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("\\restrict") && !line.starts_with("\\unrestrict"))
            .collect();
        std::fs::write(folder.join("dump.sql"), dump).unwrap();
        std::fs::write(folder.join("export"), export(&remote).await).unwrap();
        std::fs::write(folder.join("answers.json"), format!("{:#}\n", story::answers(&remote).await)).unwrap();
    }

    clock.set(story::end());
    let fixtures = files("tests/fixtures", "answers.json");
    assert!(!fixtures.is_empty());
    for answers in fixtures {
        let read = |name| std::fs::read_to_string(answers.with_file_name(name)).unwrap();
        let expected: serde_json::Value = serde_json::from_str(&read("answers.json")).unwrap();
        let (restored, imported) = (Postgres::start(), Postgres::start());
        restored.sql(&read("dump.sql"));
        import(&imported.serve_with_clock(&clock, 0).await.1, read("export").as_bytes()).await.unwrap();
        for postgres in [restored, imported] {
            let (_, remote) = postgres.serve_with_clock(&clock, 0).await;
            assert_eq!(story::answers(&remote).await, expected, "{}", answers.display());

            // A new cluster's transaction ids are lower than the stored ones, and watches must go on all the same.
            let mut watch = remote.history().watch_events(WatchEventsRequest::default()).await.unwrap().into_inner();
            propose(&remote, &proposal(&resource("shop", "new"), "me", "{}", None)).await;
            let (_start, first) = (watch.message().await.unwrap(), watch.message().await.unwrap());
            assert_eq!(first.unwrap().event.unwrap().resource.unwrap().name, "new");
        }
    }
}
