//! An access file that changes under a running broker.

use fieldwarden::client::error_reason;
use fieldwarden::proto::*;
use tonic::Code;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;

use super::{holder_of, tokens};
use crate::postgres::Postgres;
use crate::probes::Probes;
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_token_that_is_taken_out_stops_working_and_its_watch_ends() {
    let (postgres, file) = (Postgres::start(), tempfile::NamedTempFile::new().unwrap());
    let grants = "grants: [{callers: ['token:old', 'token:new'], allow: read}]\n";
    std::fs::write(&file, tokens(&["old"]) + grants).unwrap();
    let probes = Probes::at_free_port();
    let server = postgres.serve(&["--access-file", file.path().to_str().unwrap(), "--metrics-listen", &probes.address]);
    let old = holder_of(&server, "old").await;
    let list = async || {
        old.policies().list_policies(ListPoliciesRequest::default()).await.map(drop).map_err(|status| status.code())
    };
    let mut watch = old.history().watch_events(WatchEventsRequest::default()).await.unwrap().into_inner();

    let channel = tonic::transport::Endpoint::from_shared(server.url.clone()).unwrap().connect().await.unwrap();
    let mut questions = tonic::Request::new(tokio_stream::pending());
    questions.metadata_mut().insert("authorization", format!("Bearer {}", super::secret("old")).parse().unwrap());
    let mut reflection =
        ServerReflectionClient::new(channel).server_reflection_info(questions).await.unwrap().into_inner();
    let counts = || ["failed_reloads_total", "stale_files"].map(|name| probes.sum(&format!("fieldwarden_{name}"), &[]));

    std::fs::write(&file, "grantz: []").unwrap();
    eventually(true, async || server.log().contains("1:1: unknown key `grantz`")).await;
    assert_eq!(list().await, Ok(()));
    assert_eq!(counts(), [1.0, 1.0]);

    // The grant still names the old token, which must not keep the file from loading.
    let made = fieldwarden(&["access", "token", "new"]);
    let entry = &made.stderr[made.stderr.find("tokens:").unwrap()..];
    std::fs::write(&file, format!("\u{feff}{entry}{grants}").replace('\n', "\r\n")).unwrap();
    eventually(Err(Code::Unauthenticated), list).await;
    let end = loop {
        match watch.message().await {
            Ok(message) => assert!(message.is_some()),
            Err(status) => break status,
        }
    };
    for end in [end, reflection.message().await.unwrap_err()] {
        assert_eq!(error_reason(&end).as_deref(), Some("ACCESS_CHANGED"));
    }
    assert_eq!(counts(), [1.0, 0.0]);
    run(command().env("FIELDWARDEN_TOKEN", made.stdout).args(["policy", "list", "--server", &server.url]), "")
        .success();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn an_import_does_not_outlast_its_grant() {
    let (postgres, file) = (Postgres::start(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, tokens(&["root"]) + "grants: [{callers: '*', allow: [admin, policies]}]").unwrap();
    let server = postgres.serve(&["--access-file", file.path().to_str().unwrap()]);
    let mut admin = holder_of(&server, "root").await.admin();
    let import = tokio::spawn(async move { admin.import(tokio_stream::pending()).await });
    eventually("1", async || postgres.sql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'")).await;
    std::fs::write(&file, "").unwrap();
    assert_eq!(error_reason(&import.await.unwrap().unwrap_err()).as_deref(), Some("ACCESS_CHANGED"));
}
