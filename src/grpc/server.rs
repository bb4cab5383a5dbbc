//! Serves the API on a socket, with health and reflection.

use anyhow::Context;
use fieldwarden_service::listen::{Entrance, Listener};
use fieldwarden_service::tls::Tls;
use futures_util::{Stream, stream};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixListener;
use tonic::transport::server::Connected;
use tonic::transport::{Channel, Endpoint};

use tokio::net::TcpListener;
use tokio::sync::watch;
use tonic::codec::CompressionEncoding;
use tonic::transport::server::Server;

use super::budget::SMALL_REQUEST_BYTES;
use super::middleware::Middleware;
use super::request::MAX_MESSAGE_BYTES;
use super::{Access, Api, Limits, health, history, stopped};
use crate::broker::Broker;
use crate::proto::admin_service_server::AdminServiceServer;
use crate::proto::broker_service_server::BrokerServiceServer;
use crate::proto::history_service_server::HistoryServiceServer;
use crate::proto::policy_service_server::PolicyServiceServer;

/// How long calls under way get to finish once the server is stopping.
const DRAIN_TIME: Duration = Duration::from_secs(20);
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(60);

/// The default is plain HTTP/2, open to all.
#[derive(Default)]
pub struct Options {
    pub limits: Limits,
    pub tls: Option<Tls>,
    pub access: Access,
}

/// Serves until `stop` is ready, and then until the calls under way have finished.
pub async fn serve(
    broker: Broker,
    listener: TcpListener,
    Options { limits, tls, access }: Options,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    serve_on(broker, Listener::new(listener, Entrance::grpc(tls, limits.connections)), limits, access, stop).await
}

/// Serves a part of this process, until it is dropped. It gives a channel through a socket that only this user can open.
pub fn serve_privately(
    broker: Broker,
    limits: Limits,
    access: Access,
) -> anyhow::Result<(Channel, impl Future<Output = anyhow::Result<()>>)> {
    let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir();
    let folder = folder.context("cannot make a folder for a socket")?;
    let socket = folder.path().join("broker");
    let listener = UnixListener::bind(&socket)?;
    let incoming = stream::poll_fn(move |context| {
        listener.poll_accept(context).map(|accepted| Some(accepted.map(|(socket, _)| socket)))
    });
    let serving = async move { (serve_on(broker, incoming, limits, access, std::future::pending()).await, folder).0 };
    Ok((Endpoint::from_shared(format!("unix://{}", socket.display()))?.connect_lazy(), serving))
}

async fn serve_on<Socket, Failure>(
    broker: Broker,
    incoming: impl Stream<Item = Result<Socket, Failure>>,
    limits: Limits,
    access: Access,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()>
where
    Socket: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
    Failure: Into<tower::BoxError>,
{
    let (stopping, is_stopping) = watch::channel(false);
    let health = health::service(broker.store().availability(), is_stopping.clone()).await;
    let api = Api { broker, access, listings: history::listings().into() };
    macro_rules! limited {
        ($server:ident) => {
            $server::new(api.clone())
                .max_decoding_message_size(MAX_MESSAGE_BYTES)
                .accept_compressed(CompressionEncoding::Gzip)
        };
    }
    let serving = transport(limits)
        .layer(Middleware::new(limits, api.access.clone(), is_stopping.clone()))
        .add_service(health.max_decoding_message_size(SMALL_REQUEST_BYTES))
        .add_service(reflection().build_v1()?.max_decoding_message_size(SMALL_REQUEST_BYTES))
        .add_service(reflection().build_v1alpha()?.max_decoding_message_size(SMALL_REQUEST_BYTES))
        .add_service(limited!(BrokerServiceServer))
        .add_service(limited!(PolicyServiceServer))
        .add_service(limited!(HistoryServiceServer))
        .add_service(limited!(AdminServiceServer))
        .serve_with_incoming_shutdown(incoming, async {
            stop.await;
            stopping.send_replace(true);
        });
    let out_of_patience = async {
        stopped(is_stopping).await;
        tokio::time::sleep(DRAIN_TIME).await;
    };
    tokio::select! {
        served = serving => Ok(served?),
        () = out_of_patience => Ok(()),
    }
}

fn transport(limits: Limits) -> Server {
    // More than the gate lets in, so that a client is told of an overload instead of queueing unseen.
    let per_connection = limits.calls.saturating_mul(2).saturating_add(limits.streams).saturating_add(64);
    let server = Server::builder()
        .http2_keepalive_interval(Some(KEEPALIVE_INTERVAL))
        .max_concurrent_streams(per_connection)
        // Otherwise a client whose deadlines pass in an overload would lose its connection too.
        .http2_max_pending_accept_reset_streams(Some(per_connection as usize));
    limits.connection_age.into_iter().fold(server, Server::max_connection_age)
}

fn reflection() -> tonic_reflection::server::Builder<'static> {
    let descriptors =
        [crate::proto::DESCRIPTORS, tonic_health::pb::FILE_DESCRIPTOR_SET, tonic_types::pb::FILE_DESCRIPTOR_SET];
    descriptors.into_iter().fold(tonic_reflection::server::Builder::configure(), |builder, set| {
        builder.register_encoded_file_descriptor_set(set)
    })
}
