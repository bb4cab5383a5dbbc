//! What comes before HTTP.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};

use super::{Entrance, Peer};
use crate::tls::subject;

const NEEDS_TLS: &str = "HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain\r\nconnection: close\r\n\r\n\
    This port speaks TLS; write https://\n";

pub(super) trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

pub(super) enum Socket {
    Network(TcpStream),
    Private(UnixStream),
}

pub(super) async fn open(socket: Socket, entrance: &Entrance, peer: &Peer) -> io::Result<Box<dyn Transport>> {
    let mut socket = match socket {
        Socket::Network(socket) => socket,
        Socket::Private(socket) => return Ok(Box::new(socket)),
    };
    socket.set_nodelay(true)?;
    let Some(tls) = &entrance.tls else { return Ok(Box::new(socket)) };
    let mut start = [0; 4];
    socket.peek(&mut start).await?;
    if [b"GET ", b"HEAD", b"POST"].contains(&&start) {
        socket.write_all(NEEDS_TLS.as_bytes()).await?;
        socket.shutdown().await?;
        // Closing with a request unread would reset the connection, and the client might miss the answer.
        tokio::io::copy(&mut socket, &mut tokio::io::sink()).await?;
        return Err(io::Error::other("the client does not speak TLS"));
    }
    let stream = tls.accept(socket).await?;
    match stream.get_ref().1.peer_certificates().and_then(<[_]>::first) {
        Some(certificate) => drop(subject(certificate).map(|subject| peer.certificate.set(subject))),
        None if entrance.needs_certificate => return Err(io::Error::other("the client has no certificate")),
        None => {}
    }
    Ok(Box::new(stream))
}
