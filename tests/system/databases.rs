//! The ways in which a broker is set before its database: a pooler, TLS, a clock of its own.

use std::process::Command;

use fieldwarden::internal::broker::ManualClock;
use fieldwarden::proto::*;
use futures_util::future::join_all;

use crate::certificates::Keys;
use crate::postgres::{Postgres, free_port};
use crate::support::*;
use crate::{message, story};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and PgBouncer"]
async fn everything_works_behind_pgbouncer_in_transaction_mode() {
    let (postgres, port) = (Postgres::start(), free_port());
    let users = postgres.file("users", r#""warden" """#);
    // Fewer servers than clients, taken in turn, so that no client keeps its session.
    let settings = format!(
        "[databases]\npostgres = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
        auth_type = trust\nauth_file = {users}\npool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n",
        postgres.port
    );
    let _pooler = Process::start(postgres.command("pgbouncer").arg(postgres.file("pgbouncer.ini", &settings)));
    eventually(true, async || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()).await;
    let url = format!("postgres://warden@127.0.0.1:{port}/postgres");
    let serve = || Server::start(&["--database-url", &url, "--no-prepared-statements", "--policies", "builtin"]);
    let servers =
        std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(serve)).map(|starting| starting.join().unwrap()));
    let remotes = [servers[0].remote().await, servers[1].remote().await];

    let mut watch = remotes[1].history().watch_events(WatchEventsRequest::default()).await.unwrap().into_inner();
    for round in 0..10 {
        let pool = resource("gke.NodePool", &format!("pool-{round}"));
        let race = (0..16).map(async |number| {
            let request = proposal(&pool, &format!("m{number}"), &format!(r#"{{"a":{number}}}"#), Some("{}"));
            reconcile(&remotes[number % 2], &request).await.outcome()
        });
        assert_eq!(join_all(race).await.into_iter().filter(|outcome| *outcome == Outcome::Update).count(), 1);
    }
    while watch.message().await.unwrap().unwrap().event.is_none_or(|event| event.resource.unwrap().name != "pool-9") {}
    story::tell(&remotes[0], &ManualClock::default()).await;
    let direct = postgres.serve(&[]);
    assert_eq!(story::answers(&remotes[1]).await, story::answers(&direct.remote().await).await);
    assert_eq!(servers[0].run("export -", "").success(), direct.run("export -", "").success());
    assert!(servers.iter().all(|server| !server.log().contains("ERROR")), "{}", servers[0].log());
}

#[test]
#[ignore = "needs Postgres and OpenSSL"]
fn tls_to_postgres_checks_the_server_and_no_error_shows_the_password() {
    let (postgres, keys) = (Postgres::start(), Keys::new());
    keys.authority("other");
    postgres.sql("ALTER SYSTEM SET ssl = on; CREATE ROLE secure SUPERUSER LOGIN PASSWORD 'hunter2'");
    for name in ["server.crt", "server.key"] {
        postgres.file(&format!("data/{name}"), &keys.read(name));
    }
    postgres.file("data/pg_hba.conf", "hostssl all secure all scram-sha-256\nhost all warden all trust\n");
    postgres.crash();
    postgres.resume();
    let url = |password: &str, authority: &str| {
        format!(
            "postgres://secure:{password}@127.0.0.1:{}/postgres?sslmode=verify-full&sslrootcert={}",
            postgres.port,
            keys.path(authority)
        )
    };

    let server =
        Server::start(&["--database-url", &url("hunter2", "ca.crt"), "--policies", "builtin", "--log-level", "trace"]);
    server.run("propose gke.NodePool web --as me --desired - --missing", "a: 1").success();
    assert!(!server.log().contains("hunter2"));
    for mode in ["require", "verify-ca"] {
        let by_another_name = url("hunter2", "ca.crt").replace("verify-full", mode).replace("127.0.0.1", "localhost");
        fieldwarden(&["migrate", "--database-url", &by_another_name]).success();
    }
    let trusting_the_system = |authority: &str| {
        let url = url("hunter2", authority).replace(&keys.path("system"), "system");
        run(command().env("SSL_CERT_FILE", keys.path("ca.crt")).args(["migrate", "--database-url", &url]), "")
    };
    trusting_the_system("system").success();
    trusting_the_system("other.crt").fails_with(1, "certificate");
    let wrong = [
        (url("hunter2", "other.crt").replace("verify-full", "require"), "certificate"),
        (url("hunter2", "ca.crt").replace("127.0.0.1", "localhost"), "not valid for name"),
        (url("hunter2", "absent.crt"), "cannot read"),
        (url("hunter2", "other.crt"), "certificate"),
        (url("hunter22", "ca.crt"), "password authentication failed"),
        (url("hunter2", "ca.crt").replace("postgres://", "mysql://"), "URL is not valid"),
        (url("hunter2/x", "ca.crt"), "URL is not valid"),
        (url("hunter2", "ca.crt").replace("verify-full", "disable&pasword=hunter2"), r#"is ignored name="pasword""#),
    ];
    for (url, cause) in wrong {
        let ran = fieldwarden(&["serve", "--listen", "127.0.0.1:0", "--database-url", &url]);
        ran.fails_with(1, cause);
        assert!(!ran.stderr.contains("hunter2"), "{ran:?}");
    }
    for name in ["serve", "migrate", "recover", "list"] {
        let variables =
            [("FIELDWARDEN_DATABASE_URL", url("hunter2", "ca.crt")), ("FIELDWARDEN_TOKEN", "hunter2".to_owned())];
        assert!(!run(command().envs(variables).args([name, "--help"]), "").success().contains("hunter2"));
    }
}

#[test]
#[ignore = "needs Postgres"]
fn a_database_at_another_isolation_level_is_refused_with_the_fix() {
    let postgres = Postgres::start();
    postgres.sql("ALTER DATABASE postgres SET default_transaction_isolation = 'repeatable read'");
    let refusal = fieldwarden(&["serve", "--listen", "127.0.0.1:0", "--database-url", &postgres.url]);
    refusal.fails_with(1, "its transactions are repeatable read");

    postgres.sql(refusal.stderr.split_once("; run ").unwrap().1);
    postgres.serve(&[]).run("propose gke.NodePool web --as me --desired - --missing", "a: 1").success();
    let late_change = "SET default_transaction_isolation = serializable; SELECT fieldwarden.locked_revision()";
    assert!(run(postgres.command("psql").arg(&postgres.url), late_change).stderr.contains("must be read committed"));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_standby_is_not_decided_on_until_it_is_promoted() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let remote = server.remote().await;
    let settled = proposal(&resource("gke.NodePool", "web"), "me", r#"{"a":1}"#, Some(r#"{"a":1}"#));
    let code = async || remote.broker().propose(settled.clone()).await.err().map(|status| status.code());
    assert_eq!(code().await, None);

    postgres.crash();
    eventually(true, async || server.log().contains("WARN")).await;
    postgres.file("data/standby.signal", "");
    postgres.resume();
    fieldwarden(&["serve", "--listen", "127.0.0.1:0", "--database-url", &postgres.url]).fails_with(1, "is a standby");
    // Long enough for several probes.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert_eq!(code().await, Some(tonic::Code::Unavailable));

    postgres.sql("SELECT pg_promote()");
    eventually(None, code).await;
}

#[tokio::test]
#[ignore = "needs Postgres and faketime"]
async fn replicas_whose_clocks_differ_agree_on_when_a_hold_ends() {
    let postgres = Postgres::start();
    // The program itself would stay as the broker's parent, and keep it from being killed.
    let library = run(Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]), "").success();
    let servers = ["+2d", "-2d"].map(|offset| {
        let variables = [("LD_PRELOAD", library.trim()), ("FAKETIME", offset), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")];
        Server::start_with(command().envs(variables).args([
            "serve",
            "--database-url",
            &postgres.url,
            "--policies",
            "builtin",
            "--log-level",
            "debug",
        ]))
    });

    let remotes = [servers[0].remote().await, servers[1].remote().await];
    for (number, holder) in remotes.iter().enumerate() {
        let pool = resource("gke.NodePool", &format!("pool-{number}"));
        let hold = async |length: std::time::Duration| {
            let request = message!(HoldRequest {
                resource: pool.clone(),
                manager: "on-call",
                duration: Duration::from(length),
                because: "why"
            });
            holder.admin().hold(request).await.unwrap();
        };
        let request = proposal(&pool, "me", r#"{"a":1}"#, Some("{}"));
        let outcomes =
            async || join_all(remotes.iter().map(async |remote| propose(remote, &request).await.outcome())).await;
        hold(std::time::Duration::from_secs(3_600)).await;
        assert_eq!(outcomes().await, [Outcome::Blocked; 2]);
        hold(std::time::Duration::from_secs(1)).await;
        eventually([Outcome::Update; 2], outcomes).await;
    }
    assert_ne!(servers[0].log()[..10], servers[1].log()[..10], "their logs show different days");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_read_only_database_is_named_as_the_cause_and_can_still_be_read() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let claim = |name| server.run(&format!("propose gke.NodePool {name} --as me --desired - --missing"), "a: 1");
    let set = |value| {
        postgres.sql(&format!("ALTER SYSTEM SET default_transaction_read_only = {value}; SELECT pg_reload_conf()"))
    };
    claim("first").success();
    set("on");
    eventually("on", async || postgres.sql("SHOW transaction_read_only")).await;
    claim("second").fails_with(1, "database is read-only");
    assert!(server.log().contains("read-only transaction"), "{}", server.log());
    server.run("blame gke.NodePool first", "").success();
    set("off");
    eventually(0, async || claim("second").code).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn of_several_hosts_the_latest_primary_is_used() {
    let former = Postgres::start();
    assert!(former.serve(&[]).terminate().success());
    let (next, dead) = (former.standby(), free_port());
    let url = |ports: &[u16], attributes: &str| {
        let hosts = Vec::from_iter(ports.iter().map(|port| format!("127.0.0.1:{port}"))).join(",");
        format!("postgres://warden:hunter2@{hosts}/postgres?target_session_attrs={attributes}")
    };
    let refused = fieldwarden(&["migrate", "--database-url", &url(&[dead, next.port], "any")]);
    refused.fails_with(1, &format!("127.0.0.1:{} (it is a standby", next.port));
    assert!(refused.stderr.contains(&format!("127.0.0.1:{dead} (")) && !refused.stderr.contains("hunter2"));
    fieldwarden(&["migrate", "--database-url", &url(&[next.port], "standby")]).fails_with(1, "needs the primary");

    let all = url(&[dead, former.port, next.port], "read-write");
    let claims = async |server: &Server, name: &str| {
        let request = proposal(&resource("gke.NodePool", name), "me", r#"{"a":1}"#, Some("{}"));
        eventually(true, async || server.remote().await.broker().propose(request.clone()).await.is_ok()).await;
    };
    let names =
        |postgres: &Postgres| postgres.sql("SELECT string_agg(name, ' ' ORDER BY name) FROM fieldwarden.resources");
    let server = Server::start(&["--database-url", &all]);
    claims(&server, "a").await;
    eventually("a", async || names(&next)).await;

    // A planned switch leaves the old connections open.
    former.sql("ALTER SYSTEM SET default_transaction_read_only = on; SELECT pg_reload_conf()");
    eventually(true, async || server.log().contains("it is read-only")).await;
    next.sql("SELECT pg_promote()");
    claims(&server, "b").await;
    former.sql("ALTER SYSTEM SET default_transaction_read_only = off; SELECT pg_reload_conf()");
    claims(&server, "c").await;
    claims(&Server::start(&["--database-url", &all]), "d").await;
    assert_eq!([names(&former), names(&next)], ["a", "a b c d"]);

    // It does not go back while the successor is away. One that starts meanwhile cannot know, and catches up later.
    next.crash();
    eventually(true, async || server.run("list", "").stderr.contains("unavailable")).await;
    let late = Server::start(&["--database-url", &all]);
    assert!(!late.run("list", "").success().contains(" d"));
    server.run("list", "").fails_with(1, "unavailable");
    next.resume();
    for server in [&server, &late] {
        eventually(true, async || server.run("list", "").stdout.contains(" d")).await;
    }
}

#[test]
#[ignore = "needs Postgres"]
fn a_safeguard_that_cannot_be_enforced_stops_the_start() {
    let postgres = Postgres::start();
    let migrate = |query: &str, variables: &[(&str, &str)]| {
        let url = format!("{}?{query}", postgres.url);
        run(command().args(["migrate", "--database-url", &url]).envs(variables.iter().copied()), "")
    };
    migrate("channel_binding=require", &[]).fails_with(1, "sets channel_binding, which cannot be enforced");
    migrate("", &[("PGCHANNELBINDING", "require")]).fails_with(1, "PGCHANNELBINDING");
    migrate("sslMode=verify-full", &[]).fails_with(1, "write sslmode");
    migrate("require_auth=scram-sha-256", &[]).fails_with(1, "require_auth");
    migrate("channel_binding=prefer&gssencmode=disable", &[("PGCHANNELBINDING", "require")]).success();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn writes_that_wait_for_a_standby_do_not_use_up_the_connections() {
    let postgres = Postgres::start();
    let server = postgres.serve(&["--call-timeout", "1s"]);
    let remote = server.remote().await;
    let claim =
        |name: usize| proposal(&resource("gke.NodePool", &name.to_string()), "me", r#"{"a":1}"#, Some(r#"{"a":1}"#));
    let ask = async |name| crate::overload::verdict(remote.broker().propose(claim(name)).await);
    assert_eq!(ask(0).await, "OK");
    postgres.sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()");
    let mut names = 1..;
    eventually("DATABASE_UNAVAILABLE", async || ask(names.next().unwrap()).await).await;
    let waiting = || postgres.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    let before = waiting();
    assert_eq!(join_all((100..300).map(ask)).await, ["DATABASE_UNAVAILABLE"; 200]);
    assert_eq!((waiting(), ask(0).await), (before, "OK".to_owned()));
    postgres.sql("ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf()");
    eventually("OK", async || ask(100).await).await;
}
