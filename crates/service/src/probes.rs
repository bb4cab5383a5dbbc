//! `/metrics`, `/livez` and `/readyz`.

use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use prometheus::{Registry, TEXT_FORMAT, TextEncoder};
use tokio::net::TcpListener;
use tokio::sync::{Mutex, watch};

use crate::listen::{Entrance, Port, serve};

/// The process is alive while it answers at all, and ready while `is_ready` is true.
pub fn start(
    listener: TcpListener,
    most_connections: u32,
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
    // Scrapes take turns, or many at once would each take a thread and a copy of all series.
    let scraped = Arc::new(Mutex::new(scraped));
    let metrics = async move || {
        let scraped = scraped.lock_owned().await;
        let text = tokio::task::spawn_blocking(move || TextEncoder.encode_to_string(&scraped.gather()).ok()).await;
        text.ok()
            .flatten()
            .map(|text| ([(header::CONTENT_TYPE, TEXT_FORMAT)], text))
            .ok_or(StatusCode::INTERNAL_SERVER_ERROR)
    };
    let routes =
        Router::new().route("/livez", get("alive\n")).route("/readyz", get(readiness)).route("/metrics", get(metrics));
    tokio::spawn(serve(
        Port::Network(listener),
        Entrance::http(None, most_connections),
        routes,
        std::future::pending(),
    ));
    Ok(())
}
