//! The connection to a broker.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::anyhow;
use fieldwarden_service::telemetry::inject_trace;
use tonic::transport::{Certificate, ClientTlsConfig, Identity};

use super::{Usage, files};
use crate::client::{Builder, Client};

/// As long as a broker gives a call by default.
const PATIENCE: Duration = Duration::from_secs(30);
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

    pub async fn connect(&self) -> anyhow::Result<Client> {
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
        let connected = builder.timeout(PATIENCE).connect().await.map_err(|mistake| Usage(mistake.to_string()))?;
        connected.map_err(|error| {
            let cause = anyhow::Error::from(error).root_cause().to_string();
            let advice = ADVICE
                .iter()
                .find(|(sign, _)| cause.contains(sign))
                .map_or("if it serves no TLS, --server needs http://", |(_, advice)| advice);
            anyhow!("cannot reach a broker at {server}: {cause}; {advice}")
        })
    }

    /// The options that give another command the same broker and credentials, in any folder.
    pub fn options(&self) -> std::io::Result<Vec<String>> {
        let mut options = vec![format!("--server={}", self.server)];
        for (flag, file) in
            Self::CREDENTIALS.iter().zip([&self.ca_file, &self.cert_file, &self.key_file, &self.token_file])
        {
            if let Some(file) = file {
                options.push(format!("--{}={}", flag.replace('_', "-"), std::path::absolute(file)?.display()));
            }
        }
        Ok(options)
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
