//! Where `serve` listens, whom it lets in, and how many.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::builder::{BoolishValueParser, RangedI64ValueParser};
use fieldwarden_service::Usage;
use fieldwarden_service::listen::{bind, connections_per_port};
use fieldwarden_service::tls::Tls;
use tokio::net::TcpListener;

use crate::grpc::{Access, Limits, Options};
use crate::proto;
use crate::show;
use crate::ui::Site;

fn count() -> RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=100_000_000)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Serving")]
pub struct Network {
    /// Where to serve gRPC
    #[arg(long, env = "FIELDWARDEN_LISTEN", default_value = "127.0.0.1:7411", value_name = "HOST:PORT")]
    listen: String,
    /// Where to answer /metrics, /livez and /readyz over HTTP, such as 127.0.0.1:7412
    #[arg(long, env = "FIELDWARDEN_METRICS_LISTEN", value_name = "HOST:PORT")]
    metrics_listen: Option<String>,
    /// Where to serve the web page, or `off` [default: off, or 127.0.0.1:7410 with --kube]
    #[arg(long, env = "FIELDWARDEN_UI_LISTEN", value_name = "HOST:PORT")]
    ui_listen: Option<String>,
    /// The certificate for TLS, followed by its chain; reloaded when it changes
    #[arg(long, env = "FIELDWARDEN_TLS_CERT_FILE", value_name = "FILE", requires = "tls_key_file")]
    tls_cert_file: Option<PathBuf>,
    /// Its key
    #[arg(long, env = "FIELDWARDEN_TLS_KEY_FILE", value_name = "FILE", requires = "tls_cert_file")]
    tls_key_file: Option<PathBuf>,
    /// The authorities whose client certificates name callers
    #[arg(long, env = "FIELDWARDEN_TLS_CLIENT_CA_FILE", value_name = "FILE", requires_all = ["tls_cert_file", "access_file"])]
    tls_client_ca_file: Option<PathBuf>,
    /// Tokens, issuers and grants; reloaded when it changes. Without it, every caller may do everything
    #[arg(long, env = "FIELDWARDEN_ACCESS_FILE", value_name = "FILE")]
    access_file: Option<PathBuf>,
    /// Serve gRPC beyond loopback without TLS or without an access file
    #[arg(long, env = "FIELDWARDEN_INSECURE", value_parser = BoolishValueParser::new())]
    insecure: bool,
    /// How many proposals may run at once, and how many other calls; further ones are refused
    #[arg(long, env = "FIELDWARDEN_MAX_CALLS", default_value_t = Limits::default().calls, value_name = "N", value_parser = count())]
    max_calls: u32,
    /// How many watches one caller may have open; all callers together may have a quarter more
    #[arg(long, env = "FIELDWARDEN_MAX_STREAMS", default_value_t = Limits::default().streams, value_name = "N", value_parser = count())]
    max_streams: u32,
    /// How many connections may be open to each port
    #[arg(long, env = "FIELDWARDEN_MAX_CONNECTIONS", default_value_t = Limits::default().connections, value_name = "N", value_parser = count())]
    max_connections: u32,
    /// Ask clients to reconnect after this long, so that they spread over replicas; calls under way go on
    #[arg(long, env = "FIELDWARDEN_MAX_CONNECTION_AGE", value_name = "DURATION", value_parser = show::parse_duration)]
    max_connection_age: Option<proto::Duration>,
    /// Calls a second that this replica takes from one caller or, without an access file, one address
    #[arg(long, env = "FIELDWARDEN_RATE_LIMIT", value_name = "N", value_parser = count())]
    rate_limit: Option<u32>,
    /// How long one call may take; it does not end a watch, an export or an import
    #[arg(long, env = "FIELDWARDEN_CALL_TIMEOUT", default_value = "30s", value_name = "DURATION", value_parser = show::parse_duration)]
    call_timeout: proto::Duration,
}

pub struct Sockets {
    pub grpc: TcpListener,
    pub http: Option<TcpListener>,
    pub ui: Option<Site>,
    pub options: Options,
    pub url: String,
    pub is_open_to_all: bool,
}

impl Network {
    pub fn is_scraped(&self) -> bool {
        self.metrics_listen.is_some()
    }

    pub async fn open(&self, is_watching: bool) -> anyhow::Result<Sockets> {
        let grpc = bind("--listen", &self.listen).await?;
        let address = grpc.local_addr()?;
        if let Some(danger) = self.danger().filter(|_| !address.ip().is_loopback() && !self.insecure) {
            return Err(Usage(format!("on {address}, {danger}; or listen on loopback, or pass --insecure")).into());
        }
        let http = match &self.metrics_listen {
            Some(address) => Some(bind("--metrics-listen", address).await?),
            None => None,
        };
        let tls = match self.tls_cert_file.clone().zip(self.tls_key_file.clone()) {
            Some((certificate, key)) => Some(Tls::load("h2", certificate, key, self.tls_client_ca_file.clone()).await?),
            None => None,
        };
        let access = match self.access_file.clone() {
            Some(path) => Access::load(path).await?,
            None => Access::default(),
        };
        let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });
        let ui = self.site(is_watching).await?;
        let ports = 1 + usize::from(http.is_some()) + usize::from(ui.is_some());
        let options = Options { limits: self.limits(ports)?, tls, access };
        Ok(Sockets { grpc, http, ui, options, url, is_open_to_all: self.access_file.is_none() })
    }

    async fn site(&self, is_watching: bool) -> anyhow::Result<Option<Site>> {
        let listener = match self.ui_listen.as_deref() {
            Some("off") => return Ok(None),
            Some(address) => bind("--ui-listen", address).await?,
            None if !is_watching => return Ok(None),
            // Nobody has asked for this port, so another will do.
            None => match TcpListener::bind("127.0.0.1:7410").await {
                Ok(listener) => listener,
                Err(_) => bind("--ui-listen", "127.0.0.1:0").await?,
            },
        };
        let (address, is_open_to_all) = (listener.local_addr()?, self.access_file.is_none());
        if !address.ip().is_loopback() && (is_open_to_all || (self.tls_cert_file.is_none() && !self.insecure)) {
            let needs = if is_open_to_all { "--access-file" } else { "--tls-cert-file or --insecure" };
            return Err(Usage(format!(
                "on {address} the web page needs {needs}; or give --ui-listen a loopback address"
            ))
            .into());
        }
        let tls = match self.tls_cert_file.clone().zip(self.tls_key_file.clone()) {
            Some((certificate, key)) => Some(Tls::load("http/1.1", certificate, key, None).await?),
            None => None,
        };
        let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });
        Ok(Some(Site { listener, tls, url, is_open_to_all }))
    }

    fn danger(&self) -> Option<&'static str> {
        match (&self.access_file, &self.tls_cert_file) {
            (None, _) => Some("anyone could claim or freeze any field; pass --access-file"),
            (_, None) => Some("anyone on the way could read tokens and documents; pass --tls-cert-file"),
            _ => None,
        }
    }

    fn limits(&self, ports: usize) -> anyhow::Result<Limits> {
        Ok(Limits {
            calls: self.max_calls,
            streams: self.max_streams,
            connections: connections_per_port(self.max_connections, ports)?,
            calls_per_second: self.rate_limit.and_then(NonZeroU32::new),
            call_timeout: self.call_timeout.try_into()?,
            connection_age: self.max_connection_age.map(TryInto::try_into).transpose()?,
        })
    }
}
