//! Serves HTTP or gRPC on a socket. Every port has the same limits, so that no client can keep the others out.

mod answers;
mod connection;
mod handshake;
mod peers;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use bytes::Bytes;
use hyper::body::Incoming;
pub use peers::Peer;
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::{Semaphore, watch};
use tower::{BoxError, Service};

use crate::Usage;
use crate::telemetry::Limit;
use crate::tls::Tls;
use handshake::Socket;
use peers::Peers;

pub const MOST_CONNECTIONS: u32 = 4_096;
/// For the database, the watches of a cluster, the logs and the like.
const SPARE_FILES: u64 = 1_100;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

/// How a port is spoken to.
#[derive(Clone)]
pub struct Entrance {
    pub tls: Option<Tls>,
    pub needs_certificate: bool,
    pub most_connections: u32,
    /// Without it, the port speaks only HTTP/1.1.
    pub http2: Option<Http2>,
}

#[derive(Clone, Copy)]
pub struct Http2 {
    pub streams_per_connection: u32,
    /// When a client is asked to connect anew.
    pub connection_age: Option<Duration>,
}

impl Entrance {
    pub fn http(tls: Option<Tls>, most_connections: u32) -> Self {
        Self { tls, needs_certificate: false, most_connections, http2: None }
    }
}

/// How many connections each of a process's ports may have. If clients could use up its files, it could no longer reach
/// its database.
pub fn connections_per_port(wanted: u32, ports: usize) -> std::io::Result<u32> {
    let ports = ports.max(1) as u64;
    let files = rlimit::increase_nofile_limit(u64::from(wanted) * ports + SPARE_FILES)?;
    let each = u64::from(wanted).min(files.saturating_sub(SPARE_FILES).max(files / 2) / ports) as u32;
    if each < wanted {
        tracing::warn!("the limit of {files} open files leaves room for only {each} connections to each port");
    }
    Ok(each)
}

pub async fn bind(flag: &str, address: &str) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).await.map_err(|error| match error.kind() {
        std::io::ErrorKind::AddrInUse => {
            anyhow!("cannot listen on {address}: it is in use; stop what uses it, or pass another {flag}")
        }
        std::io::ErrorKind::InvalidInput => {
            Usage(format!("{flag} {address} is not an address such as 127.0.0.1:7411")).into()
        }
        _ => anyhow!("cannot listen on {address}: {error}"),
    })
}

pub enum Port {
    Network(TcpListener),
    Private(UnixListener),
}

impl Port {
    async fn accept(&self) -> std::io::Result<(Socket, String)> {
        Ok(match self {
            Self::Network(listener) => {
                let (socket, address) = listener.accept().await?;
                (Socket::Network(socket), address.ip().to_string())
            }
            Self::Private(listener) => (Socket::Private(listener.accept().await?.0), String::new()),
        })
    }
}

/// What answers requests. Each has an `Arc<Peer>` among its extensions.
pub trait Routes:
    Service<http::Request<Incoming>, Response = http::Response<Self::Body>, Error = Infallible, Future: Send>
    + Clone
    + Send
    + Sync
    + 'static
{
    type Body: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + Unpin + 'static;
}

impl<S, Body> Routes for S
where
    S: Service<http::Request<Incoming>, Response = http::Response<Body>, Error = Infallible, Future: Send>,
    S: Clone + Send + Sync + 'static,
    Body: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + Unpin + 'static,
{
    type Body = Body;
}

/// Serves until `stop` is ready, and then until the requests under way are answered.
pub async fn serve(port: Port, entrance: Entrance, routes: impl Routes, stop: impl Future<Output = ()>) {
    let (peers, places) = (Arc::<Peers>::default(), Arc::new(Semaphore::new(entrance.most_connections as usize)));
    let stopping = watch::Sender::new(());
    let accepting = async {
        loop {
            let accepted =
                port.accept().await.inspect_err(|error| tracing::warn!(%error, "cannot accept a connection"));
            let Ok((socket, address)) = accepted else {
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                continue;
            };
            if places.available_permits() == 0 {
                Limit::Connections.count_shed();
                if !peers.dismiss_idlest() {
                    continue;
                }
            }
            let place = Arc::clone(&places).acquire_owned().await;
            let (entry, stop) = (peers.enter(address), stopping.subscribe());
            let serving = connection::serve(socket, entry, entrance.clone(), routes.clone(), stop);
            tokio::spawn(async move { (serving.await, place) });
        }
    };
    tokio::select! { () = accepting => {}, () = stop => {} }
    drop(port);
    stopping.send_replace(());
    stopping.closed().await;
}
