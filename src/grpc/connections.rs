//! Accepts connections, up to a limit, and drops those that never start to speak HTTP/2.

use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::server::Connected;

use super::Tls;
use super::access::Identity;
use super::limits::Places;
use crate::document::Text;
use crate::telemetry::Limit;

/// After the preface, keepalive pings find a client that has gone silent.
const LONGEST_HANDSHAKE: Duration = Duration::from_secs(10);
const PREFACE: &[u8; 24] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

/// The other end of a connection.
#[derive(Default)]
pub(super) struct Peer {
    /// Without its port.
    pub address: Text,
    pub certificate: Option<Identity>,
}

trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

pub(super) struct Connection {
    /// What the handshake has read, and the server has yet to.
    preface: &'static [u8],
    transport: Box<dyn Transport>,
    peer: Arc<Peer>,
    _place: OwnedSemaphorePermit,
}

/// The listener closes when the stream is dropped.
pub(super) fn accept(
    listener: TcpListener,
    tls: Option<Tls>,
    most: u32,
) -> UnboundedReceiverStream<io::Result<Connection>> {
    let ((ready, connections), places) =
        (mpsc::unbounded_channel(), Places::new(most, "connections", Limit::Connections));
    tokio::spawn(async move {
        loop {
            let accepted = tokio::select! { accepted = listener.accept() => accepted, () = ready.closed() => return };
            let Ok((socket, address)) =
                accepted.inspect_err(|error| tracing::warn!(%error, "cannot accept a connection"))
            else {
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                continue;
            };
            let Ok(place) = places.take(1) else { continue };
            let (ready, opening) = (ready.clone(), open(socket, address, tls.clone(), place));
            tokio::spawn(async move {
                match tokio::time::timeout(LONGEST_HANDSHAKE, opening).await.unwrap_or_else(|late| Err(late.into())) {
                    Ok(connection) => drop(ready.send(Ok(connection))),
                    Err(error) => tracing::debug!(%address, %error, "a handshake failed"),
                }
            });
        }
    });
    connections.into()
}

async fn open(
    socket: TcpStream,
    address: SocketAddr,
    tls: Option<Tls>,
    place: OwnedSemaphorePermit,
) -> io::Result<Connection> {
    socket.set_nodelay(true)?;
    let (mut transport, certificate): (Box<dyn Transport>, _) = match tls {
        Some(tls) => tls.accept(socket).await.map(|(stream, certificate)| (Box::new(stream) as _, certificate))?,
        None => (Box::new(socket), None),
    };
    let mut start = [0; PREFACE.len()];
    transport.read_exact(&mut start).await?;
    if start != *PREFACE {
        return Err(io::Error::other("the client does not speak HTTP/2"));
    }
    let peer = Arc::new(Peer { address: address.ip().to_string().into(), certificate });
    Ok(Connection { preface: PREFACE, transport, peer, _place: place })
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
