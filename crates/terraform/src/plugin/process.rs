//! One running provider.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, bail};
use bytes::Bytes;
use http::uri::PathAndQuery;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Status};

use super::codec::Untouched;
use crate::command::Janitor;

/// A provider refuses to start without it. It is public, and no secret.
const COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");
/// As long as Terraform waits for each.
const LONGEST_START: Duration = Duration::from_secs(60);
const LONGEST_END: Duration = Duration::from_secs(2);
const MOST_LINES_OF_A_PANIC: usize = 100;

pub struct Process {
    pub protocol: u32,
    pub channel: Channel,
    address: String,
    /// `None` if somebody else runs it.
    running: Mutex<Option<Running>>,
}

struct Running {
    child: Child,
    id: u32,
    panic: JoinHandle<String>,
}

impl Process {
    pub fn attach(address: &str, url: &str, protocol: u32) -> anyhow::Result<Self> {
        let channel = Endpoint::from_shared(url.to_owned())?.connect_lazy();
        Ok(Self { protocol, channel, address: address.to_owned(), running: Mutex::new(None) })
    }

    pub async fn start(
        address: &str,
        program: &Path,
        (folder, sockets): (&Path, &Path),
        janitor: &Janitor,
    ) -> anyhow::Result<Self> {
        let mut command = Command::new(program);
        command.current_dir(folder).env(COOKIE.0, COOKIE.1);
        command.env("PLUGIN_PROTOCOL_VERSIONS", "5,6").env("PLUGIN_UNIX_SOCKET_DIR", sockets);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let (mut child, id) = janitor.spawn(&mut command)?;
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("its output is piped")?;
        let (mut stdout, panic) = (BufReader::new(stdout), tokio::spawn(panic_in(stderr)));

        let mut greeting = String::new();
        let _ = timeout(LONGEST_START, stdout.read_line(&mut greeting)).await;
        let [_, version @ ("5" | "6"), network, place, ..] = Vec::from_iter(greeting.trim().split('|'))[..] else {
            let crash = Running { child, id, panic }.end(janitor).await;
            bail!(
                "it did not answer in plugin protocol 5 or 6{}",
                crash.map(|how| format!(": {how}")).unwrap_or_default()
            );
        };
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });
        let url = format!("{}://{place}", if network == "unix" { "unix" } else { "http" });
        let running = Mutex::new(Some(Running { child, id, panic }));
        let process = Self { running, ..Self::attach(address, &url, version.parse()?)? };
        tokio::spawn(drain_output(process.client()));
        Ok(process)
    }

    fn client(&self) -> Grpc<Channel> {
        Grpc::new(self.channel.clone()).max_decoding_message_size(usize::MAX)
    }

    /// Calls a method of the provider's service.
    pub async fn call(&self, method: &str, message: Bytes) -> Result<Bytes, Status> {
        self.call_path(format!("/tfplugin{}.Provider/{method}", self.protocol), message).await
    }

    async fn call_path(&self, path: String, message: Bytes) -> Result<Bytes, Status> {
        let (mut client, path) = (self.client(), PathAndQuery::try_from(path).expect("a method's name is a path"));
        client.ready().await.map_err(|_| self.gone())?;
        match client.unary(Request::new(message), path, Untouched).await {
            Err(status) if std::error::Error::source(&status).is_some() => Err(self.gone()),
            answer => answer.map(tonic::Response::into_inner),
        }
    }

    /// Terraform takes this code for a crash.
    pub fn gone(&self) -> Status {
        Status::unavailable(format!("the provider {} does not answer", self.address))
    }

    /// Says how it had ended, if that was by itself.
    pub async fn stop(&self, janitor: &Janitor) -> Option<String> {
        let mut running = self.running.lock().await.take()?;
        if running.child.try_wait().is_ok_and(|status| status.is_none()) {
            let shutdown = self.call_path("/plugin.GRPCController/Shutdown".to_owned(), Bytes::new());
            let _ = timeout(LONGEST_END, shutdown).await;
        }
        let crash = running.end(janitor).await?;
        Some(format!("The provider {} crashed: {crash}", self.address))
    }
}

impl Running {
    async fn end(mut self, janitor: &Janitor) -> Option<String> {
        let status = timeout(LONGEST_END, self.child.wait()).await.ok().and_then(Result::ok);
        let _ = self.child.kill().await;
        janitor.forget(self.id);
        let status = status.filter(|status| !status.success())?;
        let panic = timeout(LONGEST_END, self.panic).await.ok().and_then(Result::ok).unwrap_or_default();
        Some(format!("{status}\n{panic}").trim_end().to_owned())
    }
}

/// The rest is its log, which may have its configuration.
async fn panic_in(stderr: ChildStderr) -> String {
    let (mut lines, mut panic) = (BufReader::with_capacity(1 << 16, stderr).split(b'\n'), Vec::new());
    while let Ok(Some(line)) = lines.next_segment().await {
        let is_start = line.starts_with(b"panic: ") || line.starts_with(b"fatal error: ");
        let is_part = !panic.is_empty() && panic.len() < MOST_LINES_OF_A_PANIC && !line.starts_with(b"{");
        if is_start || is_part {
            panic.push(String::from_utf8_lossy(&line).into_owned());
        }
    }
    panic.join("\n")
}

/// What a provider prints goes into this stream, and it stalls if nobody reads that.
async fn drain_output(mut client: Grpc<Channel>) -> Option<()> {
    client.ready().await.ok()?;
    let path = PathAndQuery::from_static("/plugin.GRPCStdio/StreamStdio");
    let mut stream = client.server_streaming(Request::new(Bytes::new()), path, Untouched).await.ok()?.into_inner();
    while stream.message().await.ok()?.is_some() {}
    Some(())
}
