//! One connection, from its handshake to its end.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use tokio::sync::watch;
use tokio::time::{error::Elapsed, sleep, timeout};
use tower::ServiceExt;

use super::answers::{Answer, Paced};
use super::handshake::{self, Socket};
use super::peers::{Entry, Serving};
use super::{Entrance, Http2, Routes};

/// Limit (each replica): The headers of a request: {:bytes}. The request is refused.
const MOST_HEADER_BYTES: usize = 32 << 10;
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(60);
/// For a request over HTTP/1.1, with its body. gRPC has deadlines of its own.
const LONGEST_REQUEST: Duration = Duration::from_secs(60);
/// For an idle client that has been asked to leave.
const TIME_TO_LEAVE: Duration = Duration::from_secs(5);

pub(super) async fn serve(
    socket: Socket,
    entry: Entry,
    entrance: Entrance,
    routes: impl Routes,
    mut stop: watch::Receiver<()>,
) {
    let peer = &entry.peer;
    let opened = tokio::select! {
        opened = handshake::open(socket, &entrance, peer) => opened,
        () = peer.idle_for_too_long() => return,
        () = peer.dismissed() => return,
        _ = stop.changed() => return,
    };
    let transport = match opened {
        Ok(transport) => TokioIo::new(Paced::new(transport, Arc::clone(peer))),
        Err(error) => return tracing::debug!(address = peer.address, %error, "a handshake failed"),
    };
    let answer = service_fn(|mut request: http::Request<_>| {
        let (peer, serving, is_http2) =
            (Arc::clone(peer), Serving::new(peer), request.version() == http::Version::HTTP_2);
        request.extensions_mut().insert(Arc::clone(&peer));
        let routes = routes.clone();
        async move {
            let answering = routes.oneshot(request);
            let Ok(response) = if is_http2 { answering.await } else { timeout(LONGEST_REQUEST, answering).await? };
            drop(serving);
            Ok::<_, Elapsed>(response.map(|body| Answer::new(body, peer)))
        }
    });
    let protocol = protocol(entrance.http2);
    let mut connection = pin!(protocol.serve_connection(transport, answer));
    let age = entrance.http2.and_then(|http2| http2.connection_age).unwrap_or(Duration::MAX);
    let is_dismissed = tokio::select! {
        _ = &mut connection => return,
        () = peer.dismissed() => true,
        () = peer.idle_for_too_long() => !peer.is_past_opening(),
        () = sleep(age) => false,
        _ = stop.changed() => false,
    };
    connection.as_mut().graceful_shutdown();
    if is_dismissed {
        // Its place is needed now. The goodbye still lets a gRPC client know that it may call again.
        return drop(connection.now_or_never());
    }
    let overstays = async {
        sleep(TIME_TO_LEAVE).await;
        peer.idle_for_too_long().await;
    };
    tokio::select! { _ = connection => {}, () = peer.dismissed() => {}, () = overstays => {} }
}

fn protocol(http2: Option<Http2>) -> Builder<TokioExecutor> {
    let mut protocol = Builder::new(TokioExecutor::new());
    protocol.http1().max_buf_size(MOST_HEADER_BYTES).writev(true);
    let Some(Http2 { streams_per_connection, .. }) = http2 else { return protocol.http1_only() };
    protocol
        .http2()
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .keep_alive_interval(KEEPALIVE_INTERVAL)
        .max_concurrent_streams(streams_per_connection)
        // Otherwise a client whose deadlines pass in an overload would lose its connection too.
        .max_pending_accept_reset_streams(streams_per_connection as usize);
    protocol
}
