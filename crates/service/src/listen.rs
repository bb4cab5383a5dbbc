//! Accepts connections up to a limit, and hands them on once their handshake is done, so that a slow one holds up no other.

use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use anyhow::anyhow;
use futures_util::Stream;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tonic::transport::server::Connected;

use crate::Usage;
use crate::telemetry::Limit;
use crate::tls::{Subject, Tls, subject};

const LONGEST_HANDSHAKE: Duration = Duration::from_secs(10);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

/// What a client must do to be let in.
#[derive(Clone)]
pub struct Entrance {
    pub tls: Option<Tls>,
    pub needs_certificate: bool,
    pub most_connections: u32,
    /// What it must send first.
    pub preface: &'static [u8],
}

impl Entrance {
    pub fn http(tls: Option<Tls>) -> Self {
        Self { tls, needs_certificate: false, most_connections: 10_000, preface: b"" }
    }

    /// After the preface, keepalive pings find a client that has gone silent.
    pub fn grpc(tls: Option<Tls>, most_connections: u32) -> Self {
        Self { most_connections, preface: b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", ..Self::http(tls) }
    }
}

/// The other end of a connection.
#[derive(Default)]
pub struct Peer {
    /// Without its port.
    pub address: String,
    pub certificate: Option<Subject>,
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

trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

pub struct Connection {
    /// What the handshake has read, and the server has yet to.
    preface: &'static [u8],
    transport: Box<dyn Transport>,
    peer: Arc<Peer>,
    _place: OwnedSemaphorePermit,
}

/// The socket closes when this is dropped.
pub struct Listener {
    ready: mpsc::UnboundedReceiver<Connection>,
}

impl Listener {
    pub fn new(socket: TcpListener, entrance: Entrance) -> Self {
        let (sender, ready) = mpsc::unbounded_channel();
        tokio::spawn(accept(socket, entrance, sender));
        Self { ready }
    }
}

async fn accept(listener: TcpListener, entrance: Entrance, ready: mpsc::UnboundedSender<Connection>) {
    let places = Arc::new(Semaphore::new(entrance.most_connections as usize));
    loop {
        let accepted = tokio::select! { accepted = listener.accept() => accepted, () = ready.closed() => return };
        let Ok((socket, address)) = accepted.inspect_err(|error| tracing::warn!(%error, "cannot accept a connection"))
        else {
            tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            continue;
        };
        let Ok(place) = Arc::clone(&places).try_acquire_owned() else {
            Limit::Connections.count_shed();
            continue;
        };
        let (ready, opening) = (ready.clone(), open(socket, address, entrance.clone(), place));
        tokio::spawn(async move {
            match tokio::time::timeout(LONGEST_HANDSHAKE, opening).await.unwrap_or_else(|late| Err(late.into())) {
                Ok(connection) => drop(ready.send(connection)),
                Err(error) => tracing::debug!(%address, %error, "a handshake failed"),
            }
        });
    }
}

async fn open(
    socket: TcpStream,
    address: SocketAddr,
    entrance: Entrance,
    place: OwnedSemaphorePermit,
) -> io::Result<Connection> {
    socket.set_nodelay(true)?;
    let mut peer = Peer { address: address.ip().to_string(), certificate: None };
    let mut transport: Box<dyn Transport> = match entrance.tls {
        Some(tls) => {
            let stream = tls.accept(socket).await?;
            match stream.get_ref().1.peer_certificates().and_then(<[_]>::first) {
                Some(certificate) => peer.certificate = subject(certificate),
                None if entrance.needs_certificate => return Err(io::Error::other("the client has no certificate")),
                None => {}
            }
            Box::new(stream)
        }
        None => Box::new(socket),
    };
    let mut start = vec![0; entrance.preface.len()];
    transport.read_exact(&mut start).await?;
    if start != entrance.preface {
        return Err(io::Error::other("the client does not speak HTTP/2"));
    }
    Ok(Connection { preface: entrance.preface, transport, peer: Arc::new(peer), _place: place })
}

impl Stream for Listener {
    type Item = io::Result<Connection>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.ready.poll_recv(context).map(|connection| connection.map(Ok))
    }
}

impl axum::serve::Listener for Listener {
    type Io = Connection;
    type Addr = ();

    async fn accept(&mut self) -> (Connection, ()) {
        match self.ready.recv().await {
            Some(connection) => (connection, ()),
            None => std::future::pending().await,
        }
    }

    fn local_addr(&self) -> io::Result<()> {
        Ok(())
    }
}

impl Connected for Connection {
    type ConnectInfo = Arc<Peer>;

    fn connect_info(&self) -> Arc<Peer> {
        Arc::clone(&self.peer)
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        match self.preface {
            [] => Pin::new(&mut self.transport).poll_read(context, buffer),
            _ => Pin::new(&mut self.preface).poll_read(context, buffer),
        }
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.transport).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.transport).poll_write_vectored(context, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.transport.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_shutdown(context)
    }
}
