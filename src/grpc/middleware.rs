//! What every call passes through: who it is from, whether there is room for it, and how long it may take.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::header::CONTENT_TYPE;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::sync::watch;
use tonic::body::Body;
use tonic::service::Routes;
use tonic::{Code, Status};
use tower::Service;

use super::access::Caller;
use super::budget::{Budget, SMALL_REQUEST_BYTES};
use super::lasting::Lasting;
use super::limits::{Allowance, Lane, Limiter, Place};
use super::methods::{self, Method, Needs};
use super::request::MAX_MESSAGE_BYTES;
use super::status::Refusal;
use super::{Access, Limits, stopped};
use crate::broker::BrokerError;
use crate::document::Text;
use crate::telemetry::{CallSpan, Limit, metrics};
use fieldwarden_client::code_name;
use fieldwarden_service::listen::Peer;

type Request = http::Request<Body>;
type Response = http::Response<Body>;

/// A tonic client's own timer says CANCELLED, so this one should end first.
const HEAD_START: Duration = Duration::from_millis(2);
/// Anyone may ask, so a request that is never finished must not keep its place for long.
const LONGEST_HEALTH_CHECK: Duration = Duration::from_secs(2);
const LONGEST_DISCARD: Duration = Duration::from_millis(100);
/// A client that is this far behind gets no further answer until it has read some.
/// Limit (each replica): Unread answers on one connection: {:bytes}. Its further calls get `UNREAD_ANSWERS`.
const MOST_UNREAD_BYTES: usize = 16 << 20;
const NOT_GRPC: &str = "This port speaks gRPC, over HTTP/2 with the content type application/grpc. \
    Call it with the `fieldwarden` command, a client library or grpcurl.\n\
    The web page is at --ui-listen, and /metrics, /livez and /readyz are at --metrics-listen.\n";

/// The services, behind the checks.
#[derive(Clone)]
pub(super) struct Guarded(Arc<Checks>);

struct Checks {
    routes: Routes,
    access: Access,
    budget: Budget,
    limiter: Arc<Limiter>,
    call_timeout: Duration,
    /// Turns true when streams must end, so that the server can stop.
    is_stopping: watch::Receiver<bool>,
}

impl Guarded {
    pub fn new(routes: Routes, limits: Limits, access: Access, is_stopping: watch::Receiver<bool>) -> Self {
        Self(Arc::new(Checks {
            routes,
            access,
            budget: Budget::default(),
            limiter: Limiter::new(limits).into(),
            call_timeout: limits.call_timeout,
            is_stopping,
        }))
    }
}

impl Service<http::Request<Incoming>> for Guarded {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    /// tonic's routes are always ready.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Incoming>) -> Self::Future {
        let request = request.map(Body::new);
        if !is_grpc(&request) {
            return Box::pin(explain_protocol(request).map(Ok));
        }
        let (checks, method) = (Arc::clone(&self.0), methods::find(request.uri().path()));
        let is_probe = method.is_some_and(|method| matches!(method.needs, Needs::Nothing));
        let mut record = (!is_probe).then(|| Record::start(method.map_or("_OTHER", |method| method.name), &request));
        Box::pin(async move {
            let answering =
                std::pin::pin!(async { checks.answer(method, request).await.unwrap_or_else(Status::into_http) });
            let response = match record.as_ref().and_then(|record| record.span.as_ref()) {
                Some(span) => span.around(answering).await,
                None => answering.await,
            };
            record.iter_mut().for_each(|record| record.code = code_of(&response));
            Ok(response)
        })
    }
}

fn is_grpc(request: &Request) -> bool {
    let content_type = request.headers().get(CONTENT_TYPE).map_or(&[][..], http::HeaderValue::as_bytes);
    request.version() == http::Version::HTTP_2
        && matches!(content_type.strip_prefix(b"application/grpc"), Some([] | [b'+' | b';', ..]))
}

async fn explain_protocol(request: Request) -> Response {
    discard(request.into_body()).await;
    let mut response = Response::new(Body::new(NOT_GRPC.to_owned()));
    *response.status_mut() = http::StatusCode::UNSUPPORTED_MEDIA_TYPE;
    response.headers_mut().insert(CONTENT_TYPE, http::HeaderValue::from_static("text/plain"));
    response
}

impl Checks {
    async fn answer(&self, method: Option<&Method>, request: Request) -> Result<Response, Status> {
        let method = method.ok_or(Refusal::UnknownMethod)?;
        let (mut head, body) = request.into_parts();
        let peer = head.extensions.remove::<Arc<Peer>>().ok_or(BrokerError::Internal)?;
        // An import takes as long as its file is large, and has a limit of its own on stalling.
        let own_limit = match method.needs {
            _ if method.has_many_requests => Duration::MAX,
            Needs::Nothing => LONGEST_HEALTH_CHECK,
            _ => self.call_timeout,
        };
        let limit =
            client_timeout(&head.headers).map_or(own_limit, |asked| asked.saturating_sub(HEAD_START).min(own_limit));
        let work = async {
            let place = match self.admit(method, &mut head, &peer).await {
                Ok(place) => place,
                Err(refusal) => {
                    tracing::debug!(cause = refusal.message(), "refused a call");
                    discard(body).await;
                    return Err(refusal);
                }
            };
            let (body, _share) = match method.needs {
                _ if method.has_many_requests => (body, None),
                Needs::Nothing => self.budget.read(method, body, SMALL_REQUEST_BYTES).await?,
                _ => self.budget.read(method, body, MAX_MESSAGE_BYTES).await?,
            };
            let end = method.lane.is_lasting().then(|| self.end_of_stream(head.extensions.get()));
            let mut place = Some(Arc::new(place));
            // An export's handler keeps it only while it works, which a client that does not read cannot prolong.
            if let Some(place) = place.take_if(|_| method.lane == Lane::Archives && !method.has_many_requests) {
                head.extensions.insert(place);
            }
            let call = AssertUnwindSafe(self.routes.clone().call(Request::from_parts(head, body))).catch_unwind();
            let Ok(response) = call.await.map_err(|_| BrokerError::Internal)?;
            let response = name_size_limit(response)?;
            check_reading(method, &peer)?;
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

    async fn admit(&self, method: &Method, head: &mut http::request::Parts, peer: &Peer) -> Result<Place, Status> {
        check_reading(method, peer)?;
        let mut name = Text::from(peer.address.as_str());
        if !matches!(method.needs, Needs::Nothing) {
            let caller = self.access.identify(&head.headers, peer).await?;
            if !caller.name.is_empty() {
                name = caller.name.clone();
            }
            let allowance = Allowance { limiter: Arc::clone(&self.limiter), caller: name.clone() };
            allowance.check_rate()?;
            caller.may_call(method.needs)?;
            head.extensions.insert(caller);
            head.extensions.insert(allowance);
        }
        Ok(self.limiter.enter(method.lane, &name)?)
    }
}

/// A stream makes its next message only once there is room for it.
fn check_reading(method: &Method, peer: &Peer) -> Result<(), Refusal> {
    if method.lane.is_lasting() || peer.unread_bytes() <= MOST_UNREAD_BYTES {
        return Ok(());
    }
    Limit::Memory.count_shed();
    Err(Refusal::UnreadAnswers)
}

/// An unread request makes HTTP/2 reset its stream, and many resets would end the whole connection.
async fn discard(body: Body) {
    let mut body = http_body_util::Limited::new(body, SMALL_REQUEST_BYTES);
    let _ = tokio::time::timeout(LONGEST_DISCARD, async { while let Some(Ok(_)) = body.frame().await {} }).await;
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
