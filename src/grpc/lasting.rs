//! The body of an answer that goes on after the call has returned.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http_body::Frame;
use prost::bytes::Bytes;
use tonic::Status;
use tonic::body::Body;

/// It keeps its place among the streams. When `end` is ready it ends with that status, between two messages.
pub(super) struct Lasting {
    pub body: Option<Body>,
    pub end: BoxFuture<'static, Status>,
    pub _place: Option<Arc<super::limits::Place>>,
}

impl http_body::Body for Lasting {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Self { body: Some(body), end, .. } = &mut *self else { return Poll::Ready(None) };
        let Poll::Ready(status) = end.poll_unpin(context) else { return Pin::new(body).poll_frame(context) };
        self.body = None;
        let mut trailers = http::HeaderMap::new();
        Poll::Ready(Some(status.add_header(&mut trailers).map(|()| Frame::trailers(trailers))))
    }

    fn is_end_stream(&self) -> bool {
        self.body.as_ref().is_none_or(Body::is_end_stream)
    }
}
