//! `/metrics`, `/livez` and `/readyz`.

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use prometheus::{Registry, TEXT_FORMAT, TextEncoder};
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::listen::{Entrance, Listener};

/// The process is alive while it answers at all, and ready while `is_ready` is true.
pub fn start(
    listener: TcpListener,
    scraped: Registry,
    is_ready: watch::Receiver<bool>,
    why_not: &'static str,
) -> std::io::Result<()> {
    tracing::info!(address = %listener.local_addr()?, "answering /metrics, /livez and /readyz");
    let readiness = move || {
        std::future::ready(match *is_ready.borrow() {
            true => (StatusCode::OK, "ready\n"),
            false => (StatusCode::SERVICE_UNAVAILABLE, why_not),
        })
    };
    let metrics = async move || {
        let text = tokio::task::spawn_blocking(move || TextEncoder.encode_to_string(&scraped.gather()).ok()).await;
        text.ok()
            .flatten()
            .map(|text| ([(header::CONTENT_TYPE, TEXT_FORMAT)], text))
            .ok_or(StatusCode::INTERNAL_SERVER_ERROR)
    };
    let routes =
        Router::new().route("/livez", get("alive\n")).route("/readyz", get(readiness)).route("/metrics", get(metrics));
    tokio::spawn(axum::serve(Listener::new(listener, Entrance::http(None)), routes).into_future());
    Ok(())
}
