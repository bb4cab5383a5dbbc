//! Sets up each signal as the standard `OTEL_*` variables say.

use anyhow::Context;
use opentelemetry::metrics::MeterProvider;
use opentelemetry::trace::TracerProvider;
use opentelemetry::{Key, KeyValue};
use opentelemetry_otlp::{LogExporter, MetricExporter, SpanExporter, WithHttpConfig, WithTonicConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::logs::SdkLoggerProvider;
use opentelemetry_sdk::metrics::{Instrument, InstrumentKind, SdkMeterProvider, Stream};
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing_subscriber::filter::LevelFilter;

use super::transport::{Transport, setting, variable};
use super::{LogFormat, logs, metrics, spans};

const NAME: &str = "fieldwarden";

/// The signals that are on.
pub struct Telemetry {
    /// What `/metrics` shows.
    pub scraped: prometheus::Registry,
    traces: Option<SdkTracerProvider>,
    metrics: Option<SdkMeterProvider>,
    logs: Option<SdkLoggerProvider>,
}

/// The standard has OTLP on by default, but a broker with no collector beside it should not look for one.
fn is_exported(signal: &str) -> bool {
    let named = exporters(signal);
    match () {
        () if variable("OTEL_SDK_DISABLED").as_deref() == Some("true") => false,
        () if named.is_empty() => setting(signal, "ENDPOINT").is_some(),
        () => named.iter().any(|name| name == "otlp"),
    }
}

/// One who names only another exporter has not asked for OTLP, so an unknown name stays in the list.
fn exporters(signal: &str) -> Vec<String> {
    let list = variable(&format!("OTEL_{signal}_EXPORTER")).unwrap_or_default();
    list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// The standard says to go on without them.
fn warn_of_unknown_exporters(is_scraped: bool) {
    for signal in ["LOGS", "TRACES", "METRICS"] {
        for name in exporters(signal) {
            let advice = match (signal, name.as_str()) {
                (_, "otlp" | "none") => continue,
                ("METRICS", "prometheus") if is_scraped => continue,
                ("METRICS", "prometheus") => "pass --metrics-listen to be scraped",
                _ => "only otlp and none are supported",
            };
            tracing::warn!("ignoring {name:?} in OTEL_{signal}_EXPORTER; {advice}");
        }
    }
}

macro_rules! exporter {
    ($type:ty, $signal:literal) => {
        is_exported($signal)
            .then(|| {
                anyhow::Ok(match Transport::of($signal)? {
                    Transport::Default => <$type>::builder().build()?,
                    Transport::Grpc(tls) => <$type>::builder().with_tonic().with_tls_config(*tls).build()?,
                    Transport::Http(client) => <$type>::builder().with_http().with_http_client(client).build()?,
                })
            })
            .transpose()
            .context("the OTEL_EXPORTER_OTLP_* variables cannot be used")?
    };
}

/// What the variables say of this process, and defaults for the rest.
fn resource() -> Resource {
    let given = Resource::builder().build();
    let defaults = [
        ("service.name", NAME.to_owned()),
        ("service.version", env!("CARGO_PKG_VERSION").to_owned()),
        ("service.instance.id", uuid::Uuid::new_v4().to_string()),
    ];
    let is_unset = |key| given.get(&Key::new(key)).is_none_or(|value| value.as_str().starts_with("unknown_service"));
    let missing = defaults.into_iter().filter(|(key, _)| is_unset(*key)).map(|(key, value)| KeyValue::new(key, value));
    Resource::builder().with_attributes(missing).build()
}

impl Telemetry {
    /// Call it once, inside the runtime. Metrics cost nothing unless they are scraped or exported.
    pub fn start(level: LevelFilter, format: LogFormat, is_scraped: bool) -> anyhow::Result<Self> {
        let (resource, scraped) = (resource(), prometheus::Registry::new());
        let logs = exporter!(LogExporter, "LOGS")
            .map(|otlp| SdkLoggerProvider::builder().with_resource(resource.clone()).with_batch_exporter(otlp).build());
        logs::start(level, format, logs.as_ref());
        warn_of_unknown_exporters(is_scraped);

        let traces = exporter!(SpanExporter, "TRACES")
            .map(|otlp| SdkTracerProvider::builder().with_resource(resource.clone()).with_batch_exporter(otlp).build());
        traces.iter().for_each(|provider| spans::start(provider.tracer(NAME)));

        let (mut readers, otlp) =
            (SdkMeterProvider::builder().with_resource(resource), exporter!(MetricExporter, "METRICS"));
        let is_measured = is_scraped || otlp.is_some();
        if let Some(otlp) = otlp {
            readers = readers.with_periodic_exporter(otlp);
        }
        if is_scraped {
            let reader = opentelemetry_prometheus::exporter().with_registry(scraped.clone()).scope_info_enabled(false);
            readers = readers.with_reader(reader.build()?);
        }
        let roomy = |instrument: &Instrument| {
            let stream = Stream::builder().with_cardinality_limit(metrics::MOST_SERIES).build().ok();
            stream.filter(|_| instrument.kind() == InstrumentKind::Counter)
        };
        let metrics = is_measured.then(|| readers.with_view(roomy).build());
        metrics.iter().for_each(|provider| metrics::start(provider.meter(NAME)));
        Ok(Self { scraped, traces, metrics, logs })
    }

    /// Sends what is left. It blocks, and a collector that fails has been logged already.
    pub fn flush(self) {
        std::thread::scope(|scope| {
            scope.spawn(|| self.traces.as_ref().map(SdkTracerProvider::shutdown));
            scope.spawn(|| self.metrics.as_ref().map(SdkMeterProvider::shutdown));
            scope.spawn(|| self.logs.as_ref().map(SdkLoggerProvider::shutdown));
        });
    }
}
