//! Plugin protocols 5 and 6: the providers' processes, and a proxy before each provider.

mod codec;
mod connection;
pub mod messages;
mod process;
mod schemas;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Context;
use serde_json::json;
use tokio::net::UnixListener;
use tokio::sync::OnceCell;

pub use connection::Connection;
use process::Process;
use schemas::Schemas;

use crate::command::{Janitor, Provider, REATTACH_VARIABLE, Source};
use crate::run::Run;

/// All of one run's.
#[derive(Clone)]
pub struct Proxies {
    run: Arc<Run>,
    janitor: Arc<Janitor>,
    sockets: PathBuf,
    folder: PathBuf,
    started: Arc<Mutex<Vec<Arc<Process>>>>,
}

/// Stands before one provider, with all its aliases.
struct Proxy {
    all: Proxies,
    provider: Provider,
    /// For the connections that have not configured it.
    shared: Arc<Process>,
    schemas: OnceCell<Schemas>,
}

impl Proxies {
    pub fn new(run: &Arc<Run>, janitor: &Arc<Janitor>, sockets: &Path, folder: &Path) -> Self {
        let (run, janitor) = (Arc::clone(run), Arc::clone(janitor));
        Self { run, janitor, sockets: sockets.to_owned(), folder: folder.to_owned(), started: Arc::default() }
    }

    /// Gives the value of `TF_REATTACH_PROVIDERS` that leads to them.
    pub async fn serve(&self, providers: Vec<Provider>) -> anyhow::Result<String> {
        let shared = futures_util::future::join_all(providers.iter().map(|provider| self.start(provider))).await;
        let mut entries = serde_json::Map::new();
        for (number, (provider, shared)) in providers.into_iter().zip(shared).enumerate() {
            let (shared, socket) = (shared?, self.sockets.join(number.to_string()));
            let listener =
                UnixListener::bind(&socket).with_context(|| format!("cannot listen on {}", socket.display()))?;
            let entry = json!({
                "Protocol": "grpc",
                "ProtocolVersion": shared.protocol,
                "Pid": std::process::id(),
                // Terraform then leaves the process alone.
                "Test": true,
                "Addr": {"Network": "unix", "String": socket},
            });
            entries.insert(provider.address.clone(), entry);
            let proxy = Arc::new(Proxy { all: self.clone(), provider, shared, schemas: OnceCell::new() });
            tokio::spawn(async move {
                while let Ok((stream, _)) = listener.accept().await {
                    tokio::spawn(Connection::serve(Arc::clone(&proxy), stream));
                }
            });
        }
        serde_json::to_string(&entries).with_context(|| format!("cannot set {REATTACH_VARIABLE}"))
    }

    async fn start(&self, provider: &Provider) -> anyhow::Result<Arc<Process>> {
        let process = match &provider.source {
            Source::Running { url, protocol } => Process::attach(&provider.address, url, *protocol),
            Source::Program(program) => {
                Process::start(&provider.address, program, (&self.folder, &self.sockets), &self.janitor).await
            }
        };
        let process = Arc::new(process.with_context(|| format!("cannot start the provider {}", provider.address))?);
        self.started.lock().expect("no holder panics").push(Arc::clone(&process));
        Ok(process)
    }

    /// Ends every process, and tells of those that had crashed.
    pub async fn stop(&self) -> Vec<String> {
        let started = std::mem::take(&mut *self.started.lock().expect("no holder panics"));
        let crashes = futures_util::future::join_all(started.iter().map(|process| process.stop(&self.janitor))).await;
        crashes.into_iter().flatten().collect()
    }
}
