//! An answer's way to a client that may not read it.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::handshake::Transport;
use super::peers::{Peer, Serving, Unread};

/// A stream that waits for its next message keeps the peer from being idle. One that waits for the client does not.
pub(super) struct Answer<B> {
    body: B,
    peer: Arc<Peer>,
    waiting: Option<Serving>,
}

impl<B> Answer<B> {
    pub fn new(body: B, peer: Arc<Peer>) -> Self {
        Self { body, peer, waiting: None }
    }
}

impl<B: Body<Data = Bytes> + Unpin> Body for Answer<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        let Self { body, peer, waiting } = &mut *self;
        let serving = waiting.take().unwrap_or_else(|| Serving::new(peer));
        let polled = Pin::new(body).poll_frame(context);
        *waiting = polled.is_pending().then_some(serving);
        polled.map_ok(|frame| frame.map_data(|bytes| Bytes::from_owner(Unread::new(bytes, peer))))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// Reads no further request while the socket is full. HTTP/2 would go on, and queue an answer for each.
pub(super) struct Paced {
    transport: Box<dyn Transport>,
    peer: Arc<Peer>,
    is_full: bool,
    reader: Option<Waker>,
}

impl Paced {
    pub fn new(transport: Box<dyn Transport>, peer: Arc<Peer>) -> Self {
        Self { transport, peer, is_full: false, reader: None }
    }

    fn note_written(&mut self, written: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        // A server speaks only once it has heard a request, or the start of HTTP/2.
        self.peer.note_opened();
        self.is_full = written.is_pending();
        if let Some(reader) = self.reader.take_if(|_| written.is_ready()) {
            reader.wake();
        }
        written
    }
}

impl AsyncRead for Paced {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.is_full {
            self.reader = Some(context.waker().clone());
            return Poll::Pending;
        }
        Pin::new(&mut self.transport).poll_read(context, buffer)
    }
}

impl AsyncWrite for Paced {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.transport).poll_write(context, bytes);
        self.note_written(written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.transport).poll_write_vectored(context, parts);
        self.note_written(written)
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
