//! What the commands that keep running share: logs, telemetry and signals.

use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

use crate::telemetry::{LogFormat, Telemetry};

#[derive(clap::Args, Clone, Copy)]
pub struct Logging {
    /// off, error, warn, info, debug (each decision) or trace
    #[arg(long, env = "FIELDWARDEN_LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    log_level: LevelFilter,
    /// How logs are written to stderr
    #[arg(long, env = "FIELDWARDEN_LOG_FORMAT", default_value = "text", value_name = "FORMAT")]
    log_format: LogFormat,
}

impl Logging {
    /// Runs `work`, and then sends off what is left of its telemetry.
    pub async fn around(
        self,
        is_scraped: bool,
        work: impl AsyncFnOnce(&Telemetry) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let telemetry = Telemetry::start(self.log_level, self.log_format, is_scraped)?;
        let worked = work(&telemetry).await;
        tokio::task::spawn_blocking(|| telemetry.flush()).await?;
        worked
    }
}

/// Signals are caught from the call on, not from the first poll.
pub fn signalled() -> std::io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        tracing::info!("stopping, once the calls under way have finished");
    })
}
