//! The connection to a broker.

use crate::telemetry::inject_trace;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Identity};
use tonic::{Code, Status};

use super::{Usage, files};
use crate::client::{self, Builder, Client, Connection, LARGEST_ANSWER};
use crate::grpc::code_name;
use crate::proto::admin_service_client::AdminServiceClient;
use crate::proto::broker_service_client::BrokerServiceClient;
use crate::proto::history_service_client::HistoryServiceClient;
use crate::proto::policy_service_client::PolicyServiceClient;

/// There is no flag for the token itself, as any user can read a process's arguments.
const TOKEN_VARIABLE: &str = "FIELDWARDEN_TOKEN";

/// What to do about a failure to connect, by a part of its message.
const ADVICE: [(&str, &str); 6] = [
    ("CaUsedAsEndEntity", "its certificate needs basicConstraints=CA:FALSE"),
    ("certificate", "check the name in --server, and pass its authority with --ca-file"),
    ("refused", "start one with `fieldwarden serve`, or pass --server"),
    ("lookup", "check the name in --server"),
    ("timed out", "check the address in --server"),
    ("unreachable", "check the address in --server"),
];

/// Which broker, and as whom.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Reaching a broker")]
pub struct Dial {
    /// The broker that commands talk to
    #[arg(
        long,
        global = true,
        env = "FIELDWARDEN_SERVER",
        default_value = "http://127.0.0.1:7411",
        value_name = "URL"
    )]
    pub server: String,
    /// The authorities to trust, instead of the system's
    #[arg(long, global = true, env = "FIELDWARDEN_CA_FILE", value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// A client certificate
    #[arg(long, global = true, env = "FIELDWARDEN_CERT_FILE", value_name = "FILE")]
    cert_file: Option<PathBuf>,
    /// Its key
    #[arg(long, global = true, env = "FIELDWARDEN_KEY_FILE", value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// A file with a token or JWT, read for each call; or put the token in FIELDWARDEN_TOKEN
    #[arg(long, global = true, env = "FIELDWARDEN_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
}

impl Dial {
    /// The flags that `serve` would ignore, though they look as if they protected it.
    pub const CREDENTIALS: [&str; 4] = ["ca_file", "cert_file", "key_file", "token_file"];

    pub async fn connect(&self) -> anyhow::Result<Remote> {
        let (tls, server) = (self.tls()?, &self.server);
        let scheme = if server.contains("://") {
            ""
        } else if tls.is_some() {
            "https://"
        } else {
            "http://"
        };
        let builder = tls
            .into_iter()
            .fold(Client::builder(format!("{scheme}{server}")).trace_context(inject_trace), Builder::tls);
        let token = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty());
        let builder = match &self.token_file {
            Some(path) => builder.token_file(path),
            None => token.into_iter().fold(builder, Builder::token),
        };
        Remote::through(builder).await.map_err(|error| match error.downcast::<client::Error>() {
            Ok(mistake) => Usage(mistake.to_string()).into(),
            Err(error) => {
                let cause = error.root_cause().to_string();
                let advice = ADVICE
                    .iter()
                    .find(|(sign, _)| cause.contains(sign))
                    .map_or("if it serves no TLS, --server needs http://", |(_, advice)| advice);
                anyhow!("cannot reach a broker at {server}: {cause}; {advice}")
            }
        })
    }

    /// The same credentials, for another broker.
    pub fn to(&self, server: &str) -> Self {
        Self { server: server.to_owned(), ..self.clone() }
    }

    fn tls(&self) -> anyhow::Result<Option<ClientTlsConfig>> {
        let pem = |path: &Path, label: &str| {
            let text = files::read(path)?;
            anyhow::ensure!(text.contains(&format!("{label}-----")), "{} has no {label} in PEM form", path.display());
            Ok(text.trim_start_matches('\u{feff}').to_owned())
        };
        let trusting = match &self.ca_file {
            Some(path) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem(path, "CERTIFICATE")?)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        match (&self.cert_file, &self.key_file) {
            (Some(certificate), Some(key)) => Ok(Some(
                trusting.identity(Identity::from_pem(pem(certificate, "CERTIFICATE")?, pem(key, "PRIVATE KEY")?)),
            )),
            (None, None) => Ok(self.ca_file.is_some().then_some(trusting)),
            _ => Err(Usage("--cert-file and --key-file go together".to_owned()).into()),
        }
    }
}

#[derive(Clone)]
pub struct Remote(Connection);

impl Remote {
    pub async fn connect(url: &str) -> anyhow::Result<Self> {
        Self::through(Client::builder(url)).await
    }

    pub async fn through(builder: Builder) -> anyhow::Result<Self> {
        builder.connect().await.map(Self)
    }

    /// Through a socket of this process.
    pub fn private(channel: Channel) -> Self {
        Self(Connection::new(channel, Default::default()))
    }

    pub fn broker(&self) -> BrokerServiceClient<Connection> {
        BrokerServiceClient::new(self.0.clone()).max_decoding_message_size(LARGEST_ANSWER)
    }

    pub fn policies(&self) -> PolicyServiceClient<Connection> {
        PolicyServiceClient::new(self.0.clone()).max_decoding_message_size(LARGEST_ANSWER)
    }

    pub fn history(&self) -> HistoryServiceClient<Connection> {
        HistoryServiceClient::new(self.0.clone()).max_decoding_message_size(LARGEST_ANSWER)
    }

    pub fn admin(&self) -> AdminServiceClient<Connection> {
        AdminServiceClient::new(self.0.clone()).max_decoding_message_size(LARGEST_ANSWER)
    }
}

/// Whether the broker, or the way to it, failed rather than refused.
pub fn is_transient(status: &Status) -> bool {
    status.code() == Code::Unavailable || status.details().is_empty()
}

pub fn describe(status: &Status) -> String {
    let code = code_name(status.code());
    if status.details().is_empty() {
        format!(
            "the call to the broker failed: {} ({code}); if it serves TLS, it needs https:// and may have refused --cert-file",
            status.message()
        )
    } else {
        format!("{} ({code})", status.message())
    }
}
