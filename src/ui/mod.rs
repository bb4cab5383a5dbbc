//! The web page. It only reads, and does so as a client of the API with its visitor's token, so the same grants and
//! limits hold as for any caller.

mod address;
mod cards;
mod changes;
mod event;
mod field;
mod front;
mod layout;
mod moment;
mod plot;
mod resource;
mod search;
mod timeline;
mod tree;
mod values;
mod visitor;

use std::net::IpAddr;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header, uri::Authority};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tokio::net::TcpListener;
use tonic::transport::Channel;

use fieldwarden_service::listen::{Entrance, Port, serve};
use fieldwarden_service::tls::Tls;

const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; form-action 'self'; \
         base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
];

pub struct Site {
    pub listener: TcpListener,
    pub tls: Option<Tls>,
    pub url: String,
    /// There is no access file.
    pub is_open_to_all: bool,
}

impl Site {
    pub async fn serve(self, broker: Channel, most_connections: u32) {
        let routes = Router::new()
            .route("/", get(front::page))
            .route("/resource", get(resource::page))
            .route("/field", get(field::page))
            .route("/event", get(event::page))
            .route("/style.css", get(([(header::CONTENT_TYPE, "text/css; charset=utf-8")], include_str!("style.css"))))
            .route("/refresh.js", get(([(header::CONTENT_TYPE, "text/javascript")], include_str!("refresh.js"))))
            .route("/favicon.ico", get(StatusCode::NO_CONTENT))
            .fallback(async || layout::Failure::from(tonic::Status::not_found("there is no such page")))
            .layer(middleware::from_fn_with_state(self.is_open_to_all, guard))
            .with_state::<()>(broker);
        let entrance = Entrance::http(self.tls, most_connections);
        serve(Port::Network(self.listener), entrance, routes, std::future::pending()).await;
    }
}

async fn guard(State(is_open_to_all): State<bool>, request: Request, next: Next) -> Response {
    // Another site can point a name of its own at loopback, and then read whatever answers there.
    let mut response = match is_open_to_all && !is_for_loopback(&request) {
        true => (StatusCode::MISDIRECTED_REQUEST, "without an access file, this page answers only as localhost\n")
            .into_response(),
        false => next.run(request).await,
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn is_for_loopback(request: &Request) -> bool {
    let given = request.headers().get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    given.is_some_and(|given| {
        let host = given.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    })
}
