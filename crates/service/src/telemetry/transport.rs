//! How a signal reaches the collector. The exporters themselves do not read the variables for certificates.

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tonic::transport::{Certificate, ClientTlsConfig, Identity};

const DEFAULT_TIMEOUT_MS: u64 = 10_000;

fn as_given(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn variable(name: &str) -> Option<String> {
    as_given(name).map(|value| value.to_lowercase())
}

/// A signal's own OTLP setting, or else the common one.
pub fn setting(signal: &str, name: &str) -> Option<String> {
    as_given(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}")).or_else(|| as_given(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn pem(signal: &str, name: &str) -> anyhow::Result<Option<String>> {
    let Some(path) = setting(signal, name) else { return Ok(None) };
    let text =
        std::fs::read_to_string(path).with_context(|| format!("cannot read the file of OTEL_EXPORTER_OTLP_{name}"))?;
    let text = text.trim_start_matches('\u{feff}');
    let has_certificate = CertificateDer::from_pem_slice(text.as_bytes()).is_ok();
    ensure!(
        has_certificate || name == "CLIENT_KEY",
        "the file of OTEL_EXPORTER_OTLP_{name} has no certificate in PEM form"
    );
    Ok(Some(text.to_owned()))
}

pub enum Transport {
    Default,
    Grpc(Box<ClientTlsConfig>),
    Http(reqwest::blocking::Client),
}

impl Transport {
    pub fn of(signal: &str) -> anyhow::Result<Self> {
        if setting(signal, "ENDPOINT").is_none_or(|endpoint| endpoint.to_lowercase().starts_with("http://")) {
            return Ok(Self::Default);
        }
        let (authorities, chain, key) =
            (pem(signal, "CERTIFICATE")?, pem(signal, "CLIENT_CERTIFICATE")?, pem(signal, "CLIENT_KEY")?);
        ensure!(
            chain.is_some() == key.is_some(),
            "OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY go together"
        );
        if setting(signal, "PROTOCOL").is_some_and(|protocol| protocol.eq_ignore_ascii_case("grpc")) {
            // Left to itself, this exporter trusts no authority at all.
            let mut tls = match authorities {
                Some(authorities) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(authorities)),
                None => ClientTlsConfig::new().with_native_roots(),
            };
            if let Some((chain, key)) = chain.zip(key) {
                tls = tls.identity(Identity::from_pem(chain, key));
            }
            return Ok(Self::Grpc(tls.into()));
        }
        let timeout = setting(signal, "TIMEOUT").and_then(|text| text.parse().ok()).unwrap_or(DEFAULT_TIMEOUT_MS);
        let mut client = reqwest::blocking::Client::builder().timeout(Duration::from_millis(timeout));
        if let Some(authorities) = authorities {
            client = client.tls_certs_only(reqwest::Certificate::from_pem_bundle(authorities.as_bytes())?);
        }
        if let Some((chain, key)) = chain.zip(key) {
            client = client.identity(reqwest::Identity::from_pem(format!("{chain}\n{key}").as_bytes())?);
        }
        // It cannot be built on a thread of the runtime.
        Ok(Self::Http(
            std::thread::spawn(|| client.build()).join().map_err(|_| anyhow!("no HTTP client could be made"))??,
        ))
    }
}
