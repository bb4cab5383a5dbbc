//! The database goes away, or fills up, and comes back.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use fieldwarden::client::error_reason;
use fieldwarden::proto::*;
use tonic::{Code, Request};

use crate::postgres::{Postgres, program};
use crate::probes::Probes;
use crate::proxy::Proxy;
use crate::support::*;
use crate::{message, story};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn while_the_database_is_away_calls_are_unavailable_and_then_service_resumes() {
    let (postgres, probes) = (Postgres::start(), Probes::at_free_port());
    let proxy = Proxy::start(postgres.port).await;
    let server = Server::start(&[
        "--database-url",
        &proxy.database_url,
        "--policies",
        "builtin",
        "--metrics-listen",
        &probes.address,
    ]);
    let (remote, request) = (server.remote().await, proposal(&resource("gke.NodePool", "web"), "me", "{}", Some("{}")));
    let crash = |is_away| if is_away { postgres.crash() } else { postgres.resume() };
    for set_away in [&crash as &dyn Fn(bool), &|is_away| proxy.stall(is_away)] {
        // The second answer is one that the broker could repeat from its cache.
        for _ in 0..2 {
            eventually(true, async || remote.broker().propose(request.clone()).await.is_ok()).await;
        }
        eventually(200, async || probes.get("readyz").0).await;

        set_away(true);
        // The promise is two seconds. A broker that waited for its statement's own limit would miss this by far.
        let mut impatient = Request::new(request.clone());
        impatient.set_timeout(std::time::Duration::from_secs(8));
        let began = std::time::Instant::now();
        let refusal = remote.broker().propose(impatient).await.unwrap_err();
        println!("the first call failed after {:?}", began.elapsed());
        assert_eq!(
            (refusal.code(), refusal.message()),
            (Code::Unavailable, "the broker's database is unavailable; it is safe to try again")
        );
        eventually(503, async || probes.get("readyz").0).await;
        assert_eq!(probes.get("livez").0, 200);
        set_away(false);
    }
    eventually(true, async || remote.broker().propose(request.clone()).await.is_ok()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_call_whose_commit_is_not_heard_of_can_be_repeated() {
    let postgres = Postgres::start();
    let proxy = Proxy::start(postgres.port).await;
    let server = Server::start(&["--database-url", &proxy.database_url, "--policies", "builtin"]);
    let (remote, request) =
        (server.remote().await, proposal(&resource("gke.NodePool", "web"), "me", r#"{"a":1}"#, Some("{}")));
    let filter = message!(EventFilter { name: "web" });
    let events = async || Vec::from_iter(story::events(&remote, &filter, 0).await.iter().map(Event::r#type));

    proxy.cut_after_next_commit();
    assert_eq!(remote.broker().propose(request.clone()).await.unwrap_err().code(), Code::Unavailable);
    assert_eq!(events().await, [EventType::OwnerChange, EventType::Decision]);
    let answer = propose(&remote, &request).await;
    assert_eq!(answer.patch_json, r#"{"a":1}"#);

    proxy.cut_after_next_commit();
    let applied = confirmation(&request, &answer, WriteResult::Applied);
    assert_eq!(remote.broker().confirm(applied.clone()).await.unwrap_err().code(), Code::Unavailable);
    assert!(!remote.broker().confirm(applied).await.unwrap().into_inner().recorded);
    assert_eq!(events().await, [EventType::Confirmation, EventType::OwnerChange, EventType::Decision]);
}

/// Restarts Postgres with a small file system at `folder`, which only it sees. Gives the path by which others can.
fn mount_small_disk(postgres: &Postgres, folder: &std::path::Path) -> std::path::PathBuf {
    let data = postgres.sql("SHOW data_directory");
    let owner = std::fs::metadata(&data).unwrap();
    let (user, group) = (owner.uid(), owner.gid());
    let (mut unshare, is_root) = (Command::new("unshare"), std::fs::metadata("/proc/self").unwrap().uid() == 0);
    let (namespaces, options, as_owner) = match is_root {
        true => ("-m", format!("uid={user},"), format!("setpriv --reuid {user} --regid {group} --clear-groups")),
        false => ("-rm", String::new(), format!("unshare --map-user {user} --map-group {group}")),
    };
    let script = format!(r#"mount -t tmpfs -o {options}size=4m,mode=700 none "$0" && exec {as_owner} "$@""#);
    unshare
        .current_dir(format!("{data}/.."))
        .args([namespaces, "sh", "-c", &script])
        .arg(folder)
        .arg(program("pg_ctl"));
    postgres.crash();
    postgres.resume_with(unshare);
    let process = std::fs::read_to_string(format!("{data}/postmaster.pid")).unwrap();
    format!("/proc/{}/root{}", process.lines().next().unwrap(), folder.display()).into()
}

#[tokio::test]
#[ignore = "needs Postgres, and the right to make a mount namespace"]
async fn a_full_disk_gives_an_error_and_does_no_damage() {
    let (postgres, folder) = (Postgres::start(), tempfile::tempdir().unwrap());
    let filler = mount_small_disk(&postgres, folder.path()).join("filler");
    postgres.sql(&format!(
        "CREATE TABLESPACE small LOCATION '{}'; ALTER ROLE warden SET default_tablespace = small",
        folder.path().display()
    ));
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    let claim = |number: usize, manager| {
        proposal(
            &resource("gke.NodePool", &format!("pool-{number}")),
            manager,
            &format!(r#"{{"a":"{manager}"}}"#),
            Some("{}"),
        )
    };
    let settled = proposal(&resource("gke.NodePool", "settled"), "me", r#"{"a":1}"#, Some(r#"{"a":1}"#));
    propose(&remote, &settled).await;
    std::fs::write(&filler, vec![0; 4 << 20]).unwrap_err();

    let mut stored = 0;
    let refusal = loop {
        match remote.broker().propose(claim(stored, "first")).await {
            Ok(_) => stored += 1,
            Err(refusal) => break refusal,
        }
    };
    assert_eq!((refusal.code(), error_reason(&refusal).as_deref()), (Code::ResourceExhausted, Some("DATABASE_FULL")));
    assert_eq!(propose(&remote, &settled).await.outcome(), Outcome::NoChange);
    let counts = "SELECT count(*), (SELECT count(*) FROM fieldwarden.commits WHERE name LIKE 'pool%') FROM fieldwarden.resources WHERE name LIKE 'pool%'";
    assert_eq!(postgres.sql(counts), format!("{stored}|{stored}"));

    std::fs::remove_file(filler).unwrap();
    for number in 0..=stored {
        let expected = if number < stored { Outcome::Blocked } else { Outcome::Update };
        assert_eq!(propose(&remote, &claim(number, "second")).await.outcome(), expected);
    }
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_database_that_is_half_restored_counts_as_away() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    let request = proposal(&resource("gke.NodePool", "web"), "ci", r#"{"nodeCount":3}"#, Some("{}"));
    reconcile(&remote, &request).await;
    postgres.sql("CREATE TABLE kept AS TABLE fieldwarden.settings; DELETE FROM fieldwarden.settings");
    let status = remote.broker().propose(request.clone()).await.unwrap_err();
    assert_eq!(error_reason(&status).as_deref(), Some("DATABASE_UNAVAILABLE"));
    eventually(true, async || server.log().contains("it is empty, as during a restore")).await;
    postgres.sql("INSERT INTO fieldwarden.settings TABLE kept");
    assert_eq!(propose(&remote, &request).await.outcome(), Outcome::Update);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn after_the_clock_has_gone_back_just_the_pauses_that_bind_are_shown() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    let pool = |name| proposal(&resource("gke.NodePool", name), "ci", r#"{"nodeCount":3}"#, Some("{}"));
    for name in ["ended", "binding"] {
        server.run(&format!("pause gke.NodePool {name} --for 10m --because {name}"), "").success();
    }
    // As if the one had expired, and the other been set, while the clock was an hour ahead.
    postgres.sql(
        "UPDATE fieldwarden.pauses SET resumed_at = expires_at WHERE name = 'ended';
        UPDATE fieldwarden.pauses SET created_at = created_at + '1h', expires_at = expires_at + '1h' WHERE name = 'binding';
        UPDATE fieldwarden.settings SET revision = gen_random_uuid()",
    );
    let listed = remote.admin().list_pauses(ListPausesRequest::default()).await.unwrap().into_inner().pauses;
    assert_eq!(Vec::from_iter(listed.iter().map(|pause| &pause.because)), ["binding"]);
    for (name, outcome) in [("ended", Outcome::Update), ("binding", Outcome::Blocked)] {
        assert_eq!(propose(&remote, &pool(name)).await.outcome(), outcome);
        let blame = server.run(&format!("blame gke.NodePool {name}"), "").success();
        assert_eq!(blame.contains("is paused"), name == "binding", "{blame}");
    }
}
