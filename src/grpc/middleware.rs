//! What every call passes through: who it is from, whether there is room for it, and how long it may take.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, watch};
use tonic::body::Body;
use tonic::{Code, Status};
use tower::{Layer, Service};

use super::access::Caller;
use super::budget::{Budget, SMALL_REQUEST_BYTES};
use super::lasting::Lasting;
use super::limits::{Lanes, RateLimit};
use super::methods::{self, Method, Needs};
use super::request::MAX_MESSAGE_BYTES;
use super::status::Refusal;
use super::{Access, Limits, stopped};
use crate::broker::BrokerError;
use crate::telemetry::{CallSpan, metrics};
use fieldwarden_client::code_name;
use fieldwarden_service::listen::Peer;

type Request = http::Request<Body>;
type Response = http::Response<Body>;

/// tonic's own timer for a deadline answers CANCELLED, so this one must end first.
const HEAD_START: Duration = Duration::from_millis(2);
/// Anyone may ask, so a request that is never finished must not keep its place for long.
const LONGEST_HEALTH_CHECK: Duration = Duration::from_secs(2);
const LONGEST_DISCARD: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct Middleware(Arc<Checks>);

struct Checks {
    access: Access,
    budget: Budget,
    lanes: Lanes,
    rate: Option<RateLimit>,
    call_timeout: Duration,
    /// Turns true when streams must end, so that the server can stop.
    is_stopping: watch::Receiver<bool>,
}

impl Middleware {
    pub fn new(limits: Limits, access: Access, is_stopping: watch::Receiver<bool>) -> Self {
        let (lanes, rate) = (Lanes::new(limits), limits.calls_per_second.map(RateLimit::start));
        Self(Arc::new(Checks {
            access,
            budget: Budget::default(),
            lanes,
            rate,
            call_timeout: limits.call_timeout,
            is_stopping,
        }))
    }
}

impl<S> Layer<S> for Middleware {
    type Service = Gated<S>;

    fn layer(&self, inner: S) -> Gated<S> {
        Gated { inner, gate: self.clone() }
    }
}

#[derive(Clone)]
pub(super) struct Gated<S> {
    inner: S,
    gate: Middleware,
}

pub(super) trait Handlers:
    Service<Request, Response = Response, Error = Infallible, Future: Send> + Clone + Send + 'static
{
}
impl<S: Service<Request, Response = Response, Error = Infallible, Future: Send> + Clone + Send + 'static> Handlers
    for S
{
}

impl<S: Handlers> Service<Request> for Gated<S> {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    /// tonic's routes are always ready, so a clone of them is too.
    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let (Self { inner, gate }, method) = (self.clone(), methods::find(request.uri().path()));
        let is_probe = method.is_some_and(|method| matches!(method.needs, Needs::Nothing));
        let mut record = (!is_probe).then(|| Record::start(method.map_or("_OTHER", |method| method.name), &request));
        Box::pin(async move {
            let answering =
                std::pin::pin!(async { gate.0.answer(method, request, inner).await.unwrap_or_else(Status::into_http) });
            let response = match record.as_ref().and_then(|record| record.span.as_ref()) {
                Some(span) => span.around(answering).await,
                None => answering.await,
            };
            record.iter_mut().for_each(|record| record.code = code_of(&response));
            Ok(response)
        })
    }
}

impl Checks {
    async fn answer(
        &self,
        method: Option<&Method>,
        request: Request,
        mut handlers: impl Handlers,
    ) -> Result<Response, Status> {
        let method = method.ok_or(Refusal::UnknownMethod)?;
        let (mut head, body) = request.into_parts();
        // An import takes as long as its file is large, and has a limit of its own on stalling.
        let own_limit = match method.needs {
            _ if method.has_many_requests => Duration::MAX,
            Needs::Nothing => LONGEST_HEALTH_CHECK,
            _ => self.call_timeout,
        };
        let limit =
            client_timeout(&head.headers).map_or(own_limit, |asked| asked.saturating_sub(HEAD_START).min(own_limit));
        let work = async {
            let place = match self.admit(method, &mut head).await {
                Ok(place) => place,
                Err(refusal) => return Err(discard(body, refusal).await),
            };
            let (body, _share) = match method.needs {
                _ if method.has_many_requests => (body, None),
                Needs::Nothing => self.budget.read(body, SMALL_REQUEST_BYTES).await?,
                _ => self.budget.read(body, MAX_MESSAGE_BYTES).await?,
            };
            let end = method.lane.is_lasting().then(|| self.end_of_stream(head.extensions.get()));
            let call = AssertUnwindSafe(handlers.call(Request::from_parts(head, body))).catch_unwind();
            let Ok(response) = call.await.map_err(|_| BrokerError::Internal)?;
            let response = name_size_limit(response)?;
            let Some(end) = end else { return Ok(response) };
            Ok(response.map(|body| Body::new(Lasting { body: Some(body), end, _place: place })))
        };
        tokio::time::timeout(limit, work).await.map_err(|_| Refusal::TimedOut)?
    }

    /// A stream ends when the server stops or its caller must be checked again. One of health has no caller, and ends by itself.
    fn end_of_stream(&self, caller: Option<&Caller>) -> BoxFuture<'static, Status> {
        let Some(caller) = caller else { return std::future::pending().boxed() };
        let (stopped, lapsed) = (stopped(self.is_stopping.clone()), self.access.lapsed(caller));
        Box::pin(async {
            tokio::select! {
                () = stopped => BrokerError::ShuttingDown.into(),
                () = lapsed => Refusal::AccessChanged.into(),
            }
        })
    }

    async fn admit(&self, method: &Method, head: &mut http::request::Parts) -> Result<OwnedSemaphorePermit, Status> {
        if !matches!(method.needs, Needs::Nothing) {
            // A private socket has no address and no certificate.
            let peer = head.extensions.get::<Arc<Peer>>().cloned().unwrap_or_default();
            let caller = self.access.identify(&head.headers, &peer).await?;
            if let Some(rate) = &self.rate {
                rate.check(&if caller.name.is_empty() { peer.address.as_str().into() } else { caller.name.clone() })?;
            }
            caller.may_call(method.needs)?;
            head.extensions.insert(caller);
        }
        Ok(self.lanes.enter(method.lane)?)
    }
}

/// An unread request makes HTTP/2 reset its stream, and many resets would end the whole connection.
async fn discard(body: Body, refusal: Status) -> Status {
    tracing::debug!(cause = refusal.message(), "refused a call");
    let mut body = http_body_util::Limited::new(body, SMALL_REQUEST_BYTES);
    let _ = tokio::time::timeout(LONGEST_DISCARD, async { while let Some(Ok(_)) = body.frame().await {} }).await;
    refusal
}

fn client_timeout(headers: &http::HeaderMap) -> Option<Duration> {
    let text = headers.get("grpc-timeout")?.to_str().ok()?;
    let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let units = [
        ("n", 1),
        ("u", 1_000),
        ("m", 1_000_000),
        ("S", 1_000_000_000),
        ("M", 60_000_000_000),
        ("H", 3_600_000_000_000),
    ];
    let (_, nanoseconds) = units.into_iter().find(|(name, _)| *name == unit)?;
    Duration::from_nanos(nanoseconds).checked_mul(count.parse().ok()?)
}

/// A call that fails before its first message has its status in the headers.
fn code_of(response: &Response) -> Code {
    response.headers().get("grpc-status").map_or(Code::Ok, |code| Code::from_bytes(code.as_bytes()))
}

/// tonic refuses a large message with OUT_OF_RANGE, where other gRPC servers say RESOURCE_EXHAUSTED.
fn name_size_limit(response: Response) -> Result<Response, Refusal> {
    let is_tonics = !response.headers().contains_key("grpc-status-details-bin");
    match code_of(&response) {
        Code::OutOfRange | Code::ResourceExhausted if is_tonics => Err(Refusal::TooLarge),
        _ => Ok(response),
    }
}

/// Reports a call when it is dropped, so that one whose client has gone is counted too.
struct Record {
    method: &'static str,
    started: Instant,
    span: Option<CallSpan>,
    code: Code,
}

impl Record {
    fn start(method: &'static str, request: &Request) -> Self {
        Self {
            method,
            started: Instant::now(),
            span: CallSpan::start(method, request.headers()),
            code: Code::Cancelled,
        }
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let status = code_name(self.code);
        metrics().inspect(|metrics| metrics.call(self.method, status, self.started.elapsed()));
        self.span.iter().for_each(|span| span.end(self.method, status));
    }
}
