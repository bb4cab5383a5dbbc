//! Hands an HTTP server connections whose TLS handshake is done, so that a slow one holds up no other.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::Listener;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, mpsc};
use tokio_rustls::server::TlsStream;

use super::Tls;

const LONGEST_HANDSHAKE: Duration = Duration::from_secs(10);
const MOST_HANDSHAKES: usize = 1_024;

pub struct Secured {
    address: SocketAddr,
    ready: mpsc::Receiver<(TlsStream<TcpStream>, SocketAddr)>,
}

impl Secured {
    /// The socket closes when this is dropped.
    pub fn new(mut listener: TcpListener, tls: Tls, needs_certificate: bool) -> std::io::Result<Self> {
        let (address, (sender, ready), places) =
            (listener.local_addr()?, mpsc::channel(1), Arc::new(Semaphore::new(MOST_HANDSHAKES)));
        tokio::spawn(async move {
            loop {
                let (socket, peer) = tokio::select! { accepted = Listener::accept(&mut listener) => accepted, () = sender.closed() => return };
                let Ok(place) = Arc::clone(&places).try_acquire_owned() else { continue };
                let (tls, sender, _) = (tls.clone(), sender.clone(), socket.set_nodelay(true));
                tokio::spawn(async move {
                    match tokio::time::timeout(LONGEST_HANDSHAKE, tls.accept_any(socket)).await {
                        Ok(Ok((stream, is_known))) if is_known || !needs_certificate => {
                            drop(sender.send((stream, peer)).await)
                        }
                        Ok(Ok(_)) => tracing::debug!(%peer, "a client has no certificate"),
                        Ok(Err(error)) => tracing::debug!(%peer, %error, "a handshake failed"),
                        Err(_) => {}
                    }
                    drop(place);
                });
            }
        });
        Ok(Self { address, ready })
    }
}

impl Listener for Secured {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        match self.ready.recv().await {
            Some(connection) => connection,
            None => std::future::pending().await,
        }
    }

    fn local_addr(&self) -> std::io::Result<Self::Addr> {
        Ok(self.address)
    }
}
