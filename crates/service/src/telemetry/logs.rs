//! Logs, to stderr and to OTLP.

use std::io::IsTerminal;

use opentelemetry_appender_tracing::layer::OpenTelemetryTracingBridge;
use opentelemetry_sdk::logs::SdkLoggerProvider;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// `level` applies to fieldwarden itself: at their own most verbose, the libraries would log whole
/// messages, secrets included.
pub(super) fn start(level: LevelFilter, format: LogFormat, exported: Option<&SdkLoggerProvider>) {
    let own = Targets::new().with_target("fieldwarden", level);
    let has_colour =
        std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let stderr = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_ansi(has_colour);
    let stderr = match format {
        LogFormat::Text => stderr.boxed(),
        LogFormat::Json => stderr.json().flatten_event(true).with_span_list(false).boxed(),
    };
    // An exporter's complaints are not exported, as each would cause the next.
    let otlp = exported.map(|provider| OpenTelemetryTracingBridge::new(provider).with_filter(own.clone()));
    // This module quotes the parts of a database URL or password file that it does not understand.
    // kube-rs quotes what it cannot parse, which may be a Secret.
    let own = own.with_target("kube_client", LevelFilter::OFF).with_target("kube_runtime", LevelFilter::OFF);
    let all = own.with_target("sqlx_postgres::options", LevelFilter::OFF).with_default(level.min(LevelFilter::WARN));
    tracing_subscriber::registry().with(all).with(stderr).with(otlp).init();
}
