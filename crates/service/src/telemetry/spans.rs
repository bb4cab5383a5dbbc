//! Traces. Spans go straight to OpenTelemetry, so that a call that is not sampled pays only for that choice.

use std::sync::OnceLock;

use opentelemetry::propagation::{Extractor, TextMapPropagator};
use opentelemetry::trace::{FutureExt, SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracer, Span};
use tracing::Instrument;

/// The statuses that the semantic conventions count as the server's fault.
const FAULTS: [&str; 6] = ["UNKNOWN", "DEADLINE_EXCEEDED", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS"];

static TRACER: OnceLock<SdkTracer> = OnceLock::new();

pub(super) fn start(tracer: SdkTracer) {
    TRACER.get_or_init(|| tracer);
}

struct Headers<'h>(&'h http::HeaderMap);

impl Extractor for Headers<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(http::HeaderName::as_str).collect()
    }
}

/// A call that is part of a trace: its caller's, or a new one that was sampled.
pub struct CallSpan(Context);

impl CallSpan {
    pub fn start(method: &'static str, headers: &http::HeaderMap) -> Option<Self> {
        let parent = TraceContextPropagator::new().extract_with_context(&Context::new(), &Headers(headers));
        let is_continued = parent.span().span_context().is_valid();
        let Some(tracer) = TRACER.get() else { return is_continued.then_some(Self(parent)) };
        let span = tracer.span_builder(method).with_kind(SpanKind::Server).start_with_context(tracer, &parent);
        (is_continued || opentelemetry::trace::Span::is_recording(&span)).then(|| Self(parent.with_span(span)))
    }

    /// Makes this the parent of the spans in `work`, and puts the trace id in its logs.
    pub fn around<Work: Future>(&self, work: Work) -> impl Future<Output = Work::Output> + use<Work> {
        let trace_id = self.0.span().span_context().trace_id();
        work.instrument(tracing::error_span!("call", %trace_id)).with_context(self.0.clone())
    }

    pub fn end(&self, method: &'static str, status: &'static str) {
        let (span, (attributes, is_fault)) = (self.0.span(), call_attributes(method, status));
        span.set_attributes(attributes);
        span.set_status(if is_fault { Status::error(status) } else { Status::Unset });
        span.end();
    }
}

/// The id of the trace that the running call is part of.
pub fn trace_id() -> Option<String> {
    Context::map_current(|context| {
        context.has_active_span().then(|| context.span().span_context().trace_id().to_string())
    })
}

fn sampling_tracer() -> Option<&'static SdkTracer> {
    TRACER.get().filter(|_| Context::map_current(|context| context.span().is_recording()))
}

/// A part of the running call, until it is dropped.
pub fn step_span(name: &'static str) -> Option<Span> {
    sampling_tracer().map(|tracer| tracer.start(name))
}

/// The running call's wait for a statement, until it is dropped.
pub fn database_span(summary: &'static str) -> Option<Span> {
    let tracer = sampling_tracer()?;
    Some(
        tracer
            .span_builder(summary)
            .with_kind(SpanKind::Client)
            .with_attributes(statement_attributes(summary))
            .start(tracer),
    )
}

/// Runs a call to a broker in a trace of its own.
pub async fn outgoing_span<Call: Future>(method: &'static str, call: Call) -> Call::Output {
    let Some(tracer) = TRACER.get() else { return call.await };
    let span = tracer.span_builder(method).with_kind(SpanKind::Client).start_with_context(tracer, &Context::new());
    call.with_context(Context::new().with_span(span)).await
}

/// The headers by which a broker continues the current trace.
pub fn inject_trace(headers: &mut std::collections::HashMap<String, String>) {
    TraceContextPropagator::new().inject(headers);
}

/// The attributes of a call's span and of its duration. The last says what fault it was, if any.
pub fn call_attributes(method: &'static str, status: &'static str) -> (Vec<KeyValue>, bool) {
    let is_fault = FAULTS.contains(&status);
    let attributes = [("rpc.system.name", "grpc"), ("rpc.method", method), ("rpc.response.status_code", status)];
    let attributes = attributes.into_iter().chain(is_fault.then_some(("error.type", status)));
    (attributes.map(|(key, value)| KeyValue::new(key, value)).collect(), is_fault)
}

pub fn statement_attributes(summary: &'static str) -> [KeyValue; 2] {
    [KeyValue::new("db.system.name", "postgresql"), KeyValue::new("db.query.summary", summary)]
}
