//! Serves the API on a socket, with health and reflection.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use anyhow::Context;
use fieldwarden_service::listen::{self, Entrance, Http2, Port};
use fieldwarden_service::tls::Tls;
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::watch;
use tonic::codec::CompressionEncoding;
use tonic::service::Routes;
use tonic::transport::{Channel, Endpoint};

use super::budget::SMALL_REQUEST_BYTES;
use super::middleware::Guarded;
use super::request::MAX_MESSAGE_BYTES;
use super::{Access, Api, Limits, health, history, stopped};
use crate::broker::Broker;
use crate::proto::admin_service_server::AdminServiceServer;
use crate::proto::broker_service_server::BrokerServiceServer;
use crate::proto::history_service_server::HistoryServiceServer;
use crate::proto::policy_service_server::PolicyServiceServer;

/// Limit (each replica): The time that calls under way get to finish when the broker stops: {}.
const DRAIN_TIME: Duration = Duration::from_secs(20);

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
    options: Options,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    serve_on(broker, Port::Network(listener), options, stop).await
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
    let (port, options) = (Port::Private(UnixListener::bind(&socket)?), Options { limits, tls: None, access });
    let serving = async move { (serve_on(broker, port, options, std::future::pending()).await, folder).0 };
    Ok((Endpoint::from_shared(format!("unix://{}", socket.display()))?.connect_lazy(), serving))
}

async fn serve_on(
    broker: Broker,
    port: Port,
    Options { limits, tls, access }: Options,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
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
    let routes = Routes::new(health.max_decoding_message_size(SMALL_REQUEST_BYTES))
        .add_service(reflection().build_v1()?.max_decoding_message_size(SMALL_REQUEST_BYTES))
        .add_service(reflection().build_v1alpha()?.max_decoding_message_size(SMALL_REQUEST_BYTES))
        .add_service(limited!(BrokerServiceServer))
        .add_service(limited!(PolicyServiceServer))
        .add_service(limited!(HistoryServiceServer))
        .add_service(limited!(AdminServiceServer))
        .prepare();
    let routes = Guarded::new(routes, limits, api.access, is_stopping.clone());
    let serving = listen::serve(port, entrance(tls, limits), routes, async {
        stop.await;
        stopping.send_replace(true);
    });
    let out_of_patience = async {
        stopped(is_stopping).await;
        tokio::time::sleep(DRAIN_TIME).await;
    };
    tokio::select! { () = serving => {}, () = out_of_patience => {} }
    Ok(())
}

fn entrance(tls: Option<Tls>, limits: Limits) -> Entrance {
    // More than the lanes let in, so that a client is told of an overload instead of queueing unseen.
    let streams_per_connection = limits.calls.saturating_mul(2).saturating_add(limits.streams).saturating_add(64);
    let http2 = Some(Http2 { streams_per_connection, connection_age: limits.connection_age });
    Entrance { http2, ..Entrance::http(tls, limits.connections) }
}

fn reflection() -> tonic_reflection::server::Builder<'static> {
    let descriptors =
        [crate::proto::DESCRIPTORS, tonic_health::pb::FILE_DESCRIPTOR_SET, tonic_types::pb::FILE_DESCRIPTOR_SET];
    descriptors.into_iter().fold(tonic_reflection::server::Builder::configure(), |builder, set| {
        builder.register_encoded_file_descriptor_set(set)
    })
}
