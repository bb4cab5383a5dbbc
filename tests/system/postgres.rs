//! A Postgres of a test's own, and brokers on it.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use fieldwarden::client::Client;
use fieldwarden::internal::broker::{Broker, ManualClock, Options};
use fieldwarden::internal::grpc;
use fieldwarden::internal::store::{Database, Store};

use crate::support::{Server, run};

const NOBODY: u32 = 65_534;

pub struct Postgres {
    folder: tempfile::TempDir,
    pub port: u16,
    pub url: String,
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Debian keeps the server's programs off the PATH.
pub fn program(name: &str) -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .map(|version| version.unwrap().path().join("bin").join(name));
    versions.chain([PathBuf::from("/usr/sbin").join(name)]).filter(|path| path.exists()).max().unwrap_or(name.into())
}

impl Postgres {
    fn without_data() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        // initdb refuses root.
        if folder.path().metadata().unwrap().uid() == 0 {
            std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        Self { folder, port, url: format!("postgres://warden@127.0.0.1:{port}/postgres") }
    }

    /// A copy that follows this one.
    pub fn standby(&self) -> Self {
        let standby = Self::without_data();
        run(standby.command("pg_basebackup").args(["-d", &self.url, "-D", "data", "-R", "-N", "-c", "fast"]), "")
            .success();
        standby.resume();
        standby
    }

    pub fn start() -> Self {
        let postgres = Self::without_data();
        run(
            postgres.command("initdb").args([
                "-D",
                "data",
                "-U",
                "warden",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-locale",
                "--no-sync",
            ]),
            "",
        )
        .success();
        postgres.resume();
        postgres
    }

    /// A file in its folder, which only its user can read.
    pub fn file(&self, name: &str, text: &str) -> String {
        let (path, owner) = (self.folder.path().join(name), self.folder.path().metadata().unwrap());
        std::fs::write(&path, text).unwrap();
        std::os::unix::fs::chown(&path, Some(owner.uid()), Some(owner.gid())).unwrap();
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
        path.display().to_string()
    }

    /// Runs as its user, in its folder.
    pub fn command(&self, name: &str) -> Command {
        let (mut command, owner) = (Command::new(program(name)), self.folder.path().metadata().unwrap());
        command.current_dir(&self.folder).uid(owner.uid()).gid(owner.gid());
        command
    }

    pub fn resume(&self) {
        self.resume_with(self.command("pg_ctl"));
    }

    /// `pg_ctl` is a command that ends up running that program.
    pub fn resume_with(&self, mut pg_ctl: Command) {
        let options = format!("-p {} -c listen_addresses=127.0.0.1 -c unix_socket_directories=", self.port);
        run(pg_ctl.args(["start", "-w", "-D", "data", "-l", "log", "-o", &options]), "").success();
    }

    /// Stops it with no chance to write anything more.
    pub fn crash(&self) {
        run(self.command("pg_ctl").args(["stop", "-D", "data", "-m", "immediate"]), "");
    }

    /// Rows as lines, and columns separated by `|`.
    pub fn sql(&self, statements: &str) -> String {
        run(self.command("psql").args([&self.url, "-XAtq", "-v", "ON_ERROR_STOP=1"]), statements)
            .success()
            .trim_end()
            .to_owned()
    }

    /// Resources can still be read, and a change of one fails as on a full disk.
    pub fn fill(&self) {
        self.sql(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
            CREATE TRIGGER no_room BEFORE INSERT ON fieldwarden.commits EXECUTE FUNCTION no_room()",
        );
    }

    pub fn make_room(&self) {
        self.sql("DROP FUNCTION no_room CASCADE");
    }

    pub fn dump(&self) -> String {
        run(self.command("pg_dump").arg(&self.url), "").success()
    }

    /// A broker process with the shipped policies.
    pub fn serve(&self, arguments: &[&str]) -> Server {
        Server::start(&[&["--database-url", &self.url, "--policies", "builtin"], arguments].concat())
    }

    /// A broker inside the test, whose time is `clock`'s.
    pub async fn serve_with_clock(&self, clock: &ManualClock, cache_bytes: u64) -> (Broker, Client) {
        let store = Store::open(&Database { connections: 4, ..Database::at(&self.url) }).await.unwrap();
        let broker = Broker::start(store, Options { clock: Some(clock.clone()), cache_bytes, ..Options::default() })
            .await
            .unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(grpc::serve(broker.clone(), listener, grpc::Options::default(), std::future::pending()));
        (broker, Client::new(&address).unwrap())
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
