//! One connection from Terraform, which stands for one instance of a provider.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::UnixStream;
use tonic::Status;
use tonic::body::Body;
use tonic::server::Grpc;
use tower::ServiceExt;

use super::codec::Untouched;
use super::{Process, Proxy, Schemas};

pub struct Connection {
    proxy: Arc<Proxy>,
    /// Aliases come to the same address, and each needs a process with its own configuration.
    configured: OnceLock<Arc<Process>>,
}

/// Those that are looked into.
#[derive(Clone, Copy)]
enum Call {
    Schema,
    Configure,
    Validate,
    Import,
    Upgrade,
    Read,
    Plan,
    Apply,
}

impl Call {
    fn named(method: &str) -> Option<Self> {
        Some(match method {
            "GetSchema" | "GetProviderSchema" => Self::Schema,
            "Configure" | "ConfigureProvider" => Self::Configure,
            "ValidateResourceTypeConfig" | "ValidateResourceConfig" => Self::Validate,
            "ImportResourceState" => Self::Import,
            "UpgradeResourceState" => Self::Upgrade,
            "ReadResource" => Self::Read,
            "PlanResourceChange" => Self::Plan,
            "ApplyResourceChange" => Self::Apply,
            _ => return None,
        })
    }
}

impl Connection {
    pub(super) async fn serve(proxy: Arc<Proxy>, stream: UnixStream) {
        let connection = Arc::new(Self { proxy, configured: OnceLock::new() });
        let service = hyper::service::service_fn(move |request| {
            let connection = Arc::clone(&connection);
            async move { Ok::<_, Infallible>(connection.answer(request).await) }
        });
        let mut server = http2::Builder::new(TokioExecutor::new());
        // Terraform reports a connection that breaks.
        let _ = server.max_concurrent_streams(None).serve_connection(TokioIo::new(stream), service).await;
    }

    pub fn address(&self) -> &str {
        &self.proxy.provider.address
    }

    pub fn process(&self) -> &Process {
        self.configured.get().unwrap_or(&self.proxy.shared)
    }

    pub async fn schemas(&self) -> Result<&Schemas, Status> {
        let shared = &self.proxy.shared;
        let read = async || {
            let answer = shared.call(schema_method(shared), Bytes::new()).await?;
            Schemas::new(answer, shared.protocol).map_err(|error| Status::internal(error.to_string()))
        };
        self.proxy.schemas.get_or_try_init(read).await
    }

    async fn answer(self: Arc<Self>, request: http::Request<Incoming>) -> http::Response<Body> {
        let path = request.uri().path().to_owned();
        // These control a process, which may be shared.
        if path.starts_with("/plugin.") {
            return Status::unimplemented("").into_http();
        }
        let method = path.rsplit('/').next().unwrap_or_default();
        let Some(call) = Call::named(method) else {
            let forwarded = self.process().channel.clone().oneshot(request.map(Body::new)).await;
            return forwarded.unwrap_or_else(|_| self.process().gone().into_http());
        };
        let service = tower::service_fn(|request: tonic::Request<Bytes>| async {
            self.look_into(call, method, request.into_inner()).await.map(tonic::Response::new)
        });
        Grpc::new(Untouched).max_decoding_message_size(usize::MAX).unary(service, request).await
    }

    async fn look_into(&self, call: Call, method: &str, message: Bytes) -> Result<Bytes, Status> {
        let run = &self.proxy.all.run;
        match call {
            Call::Schema => Ok(self.schemas().await?.answer.clone()),
            Call::Configure => self.own_process().await?.call(method, message).await,
            Call::Validate => {
                if self.configured.get().is_some() {
                    run.note_validation(&message);
                }
                self.process().call(method, message).await
            }
            Call::Import => self.process().call(method, message).await.inspect(|answer| run.note_import(answer)),
            Call::Upgrade => {
                let answer = self.process().call(method, message.clone()).await?;
                run.note_loaded(self, message, answer.clone()).await;
                Ok(answer)
            }
            Call::Read => run.read(self, message).await,
            Call::Plan => run.plan(self, message).await,
            Call::Apply => run.apply(self, message).await,
        }
    }

    async fn own_process(&self) -> Result<&Process, Status> {
        if self.configured.get().is_none() {
            let process = self.proxy.all.start(&self.proxy.provider).await;
            let process = process.map_err(|error| Status::internal(format!("{error:#}")))?;
            if !self.schemas().await?.capabilities.needs_no_schema_call {
                process.call(schema_method(&process), Bytes::new()).await?;
            }
            self.configured.get_or_init(|| process);
        }
        Ok(self.process())
    }
}

fn schema_method(process: &Process) -> &'static str {
    if process.protocol == 5 { "GetSchema" } else { "GetProviderSchema" }
}
