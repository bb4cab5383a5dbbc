//! What the offline and the system tests share: the binary as a process, and requests.
#![allow(dead_code, unused_imports, reason = "each of the two test programs uses a part")]

mod scenarios;

use std::fmt::Debug;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};

use fieldwarden::client::{self, Client, Reconciled, Written};
use fieldwarden::proto::propose_request::Observed;
use fieldwarden::proto::*;
pub use scenarios::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_fieldwarden");

/// Builds a message of the API, whose types cannot be written as literals outside their crate.
#[macro_export]
macro_rules! message {
    ($type:ty { $($field:ident: $value:expr),* $(,)? }) => {{
        let mut message = <$type>::default();
        $(message.$field = $value.into();)*
        message
    }};
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.success()).unwrap()
    }

    #[track_caller]
    pub fn fails_with(&self, code: i32, text: &str) {
        assert!(self.code == code && (self.stderr.contains(text) || self.stdout.contains(text)), "{self:#?}");
    }
}

pub fn run(command: &mut Command, stdin: &str) -> Ran {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned
        .unwrap_or_else(|error| panic!("cannot run {:?}; .ci/install installs it: {error}", command.get_program()));
    // A command need not read its input.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// The binary, deaf to the variables of whoever runs the tests.
pub fn command() -> Command {
    let mut command = Command::new(BINARY);
    command.env_clear();
    command
}

pub fn fieldwarden(arguments: &[&str]) -> Ran {
    run(command().args(arguments), "")
}

pub fn signal(process: u32, name: &str) {
    run(Command::new("sh").args(["-c", &format!("kill -s {name} {process}")]), "").success();
}

/// Waits for up to a minute for `actual` to give what is `expected`.
pub async fn eventually<T: PartialEq<U> + Debug, U: Debug>(expected: U, mut actual: impl AsyncFnMut() -> T) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    loop {
        let latest = actual().await;
        if latest == expected {
            return;
        }
        assert!(std::time::Instant::now() < deadline, "waited a minute for {expected:?}, and still have {latest:?}");
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
}

/// A process that is killed when this is dropped, with all that it printed to stderr.
pub struct Process {
    pub child: Child,
    log: tempfile::NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let spawned = command.stdin(Stdio::null()).stderr(File::create(log.path()).unwrap()).spawn();
        let child = spawned.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
        Self { child, log }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let status = self.child.wait();
        if std::thread::panicking() {
            let log = std::fs::read_to_string(self.log.path()).unwrap_or_default();
            let end = &log[log.ceil_char_boundary(log.len().saturating_sub(20_000))..];
            eprintln!("process {} ended with {status:?}, and last logged:\n{end}", self.child.id());
        }
    }
}

/// A `serve` process on a port of its own. Dropping it is `kill -9`.
pub struct Server {
    process: Process,
    pub url: String,
}

impl Server {
    pub fn start(arguments: &[&str]) -> Self {
        Self::start_with(command().arg("serve").args(arguments))
    }

    pub fn start_with(command: &mut Command) -> Self {
        let mut process = Process::start(command.env("FIELDWARDEN_LISTEN", "127.0.0.1:0").stdout(Stdio::piped()));
        let mut line = String::new();
        BufReader::new(process.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let url = line.trim().strip_prefix("fieldwarden is listening on ");
        Self { url: url.unwrap_or_else(|| panic!("the broker did not start: {}", process.log())).to_owned(), process }
    }

    pub fn log(&self) -> String {
        self.process.log()
    }

    pub fn id(&self) -> u32 {
        self.process.child.id()
    }

    pub async fn remote(&self) -> Client {
        Client::new(&self.url).unwrap()
    }

    /// Runs a command against this broker. Its words are separated by spaces.
    pub fn run(&self, words: &str, stdin: &str) -> Ran {
        run(command().args(words.split(' ')).args(["--server", &self.url]), stdin)
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.process.child.wait().unwrap()
    }

    pub fn terminate(mut self) -> ExitStatus {
        signal(self.id(), "TERM");
        self.wait()
    }
}

pub fn resource(kind: &str, name: &str) -> ResourceRef {
    message!(ResourceRef { kind: kind, name: name })
}

/// `live` is `None` for a resource that is missing.
pub fn proposal(resource: &ResourceRef, manager: &str, desired: &str, live: Option<&str>) -> ProposeRequest {
    let observed = live.map_or(Observed::Missing(true), |live| Observed::LiveJson(live.to_owned()));
    message!(ProposeRequest { resource: resource.clone(), manager: manager, desired_json: desired, observed: observed })
}

pub fn confirmation(request: &ProposeRequest, answer: &ProposeResponse, result: WriteResult) -> ConfirmRequest {
    message!(ConfirmRequest {
        resource: request.resource.clone(),
        manager: &request.manager,
        decision_id: &answer.decision_id,
        result: result
    })
}

pub async fn propose(remote: &Client, request: &ProposeRequest) -> ProposeResponse {
    remote.broker().propose(request.clone()).await.unwrap().into_inner()
}

/// Proposes, and confirms the patch as applied if there is one.
pub async fn reconcile(remote: &Client, request: &ProposeRequest) -> ProposeResponse {
    let answer = propose(remote, request).await;
    if !answer.patch_json.is_empty() {
        remote.broker().confirm(confirmation(request, &answer, WriteResult::Applied)).await.unwrap();
    }
    answer
}

pub async fn apply_policy(remote: &Client, text: &str) -> AppliedPolicy {
    let request = message!(ApplyPoliciesRequest { files: vec![message!(PolicyFile { text: text })] });
    remote.policies().apply_policies(request).await.unwrap().into_inner().results.remove(0)
}

/// Claims a field of many resources, kills the broker at once, and finds every claim after a restart.
pub async fn claims_survive_a_kill(start: impl Fn() -> Server) {
    let pools: Vec<_> = (0..20).map(|number| resource("gke.NodePool", &format!("pool-{number}"))).collect();
    let server = start();
    let remote = server.remote().await;
    for pool in &pools {
        assert_eq!(
            propose(&remote, &proposal(pool, "first", r#"{"nodeCount":3}"#, Some("{}"))).await.outcome(),
            Outcome::Update
        );
    }
    drop(server);

    let server = start();
    let remote = server.remote().await;
    for pool in &pools {
        let answer = propose(&remote, &proposal(pool, "second", r#"{"nodeCount":5}"#, Some("{}"))).await;
        assert_eq!((answer.outcome(), answer.fields[0].owners[0].name.as_str()), (Outcome::Blocked, "first"));
    }
}

/// Proposes through the client library, with a target that takes every patch.
pub async fn reconcile_with(client: &Client, request: ProposeRequest) -> Result<Reconciled, client::Error> {
    client.reconcile(request, async |_| Written::Applied(None)).await
}
