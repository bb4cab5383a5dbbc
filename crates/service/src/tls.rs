//! The server's certificate, and those of its clients.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, anyhow};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use x509_parser::extensions::GeneralName;

use super::reload;

/// Makes it the choice for all TLS in this process, and gives it.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
pub fn choose_cryptography() -> Arc<CryptoProvider> {
    let provider = rustls::crypto::ring::default_provider();
    // It fails only if the choice has been made.
    let _ = provider.clone().install_default();
    provider.into()
}

/// Each new connection gets what the files hold by then.
#[derive(Clone)]
pub struct Tls(watch::Receiver<Arc<ServerConfig>>);

impl Tls {
    /// `protocol` is its name in ALPN.
    pub async fn load(
        protocol: &'static str,
        certificate: PathBuf,
        key: PathBuf,
        client_authorities: Option<PathBuf>,
    ) -> anyhow::Result<Self> {
        let paths = Vec::from_iter([certificate, key].into_iter().chain(client_authorities));
        let build = {
            let paths = paths.clone();
            move |contents: &[Vec<u8>], _: Option<&ServerConfig>| {
                let texts = contents.iter().map(|pem| pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem));
                configure(protocol, &Vec::from_iter(paths.iter().map(PathBuf::as_path).zip(texts)))
            }
        };
        reload::follow("certificates", paths, build).await.map(Self)
    }

    /// The handshake has verified the client's certificate, if it showed one.
    pub(crate) async fn accept(&self, socket: TcpStream) -> std::io::Result<TlsStream<TcpStream>> {
        let acceptor = TlsAcceptor::from(Arc::clone(&self.0.borrow()));
        acceptor.accept(socket).await
    }
}

/// Whether a client that trusts `authorities` would take the server with `chain` for `host`. Both are in PEM form.
pub fn is_trusted_as(chain: &[u8], authorities: &[u8], host: &str) -> bool {
    let verify = || {
        let [chain, authorities] = [chain, authorities].map(|pem| certificates((Path::new(""), pem)));
        let (chain, mut roots) = (chain?, RootCertStore::empty());
        let authorities = authorities?;
        // A certificate that signs itself may be its own authority, which the verifier would refuse.
        if authorities.contains(&chain[0]) {
            return Ok(());
        }
        roots.add_parsable_certificates(authorities);
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), choose_cryptography()).build()?;
        verifier.verify_server_cert(&chain[0], &chain[1..], &host.try_into()?, &[], UnixTime::now())?;
        anyhow::Ok(())
    };
    verify().is_ok()
}

fn certificates((path, pem): (&Path, &[u8])) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let found = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok();
    found
        .filter(|found| !found.is_empty())
        .with_context(|| format!("{} has no certificate in PEM form", path.display()))
}

fn configure(protocol: &str, files: &[(&Path, &[u8])]) -> anyhow::Result<ServerConfig> {
    let ((chain_path, _), (key_path, key)) = (files[0], files[1]);
    // The parser's own error could quote a line of the key.
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| anyhow!("{} has no unencrypted key in PEM form", key_path.display()))?;

    let provider = choose_cryptography();
    // Taking out the last authority must not be an error, which would leave it in force.
    let verifier = match files.get(2).filter(|(_, pem)| !pem.trim_ascii().is_empty()) {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(&authorities) => {
            let mut roots = RootCertStore::empty();
            certificates(authorities)?.into_iter().try_for_each(|authority| roots.add(authority))?;
            // A client without a certificate may have a token, or be a health check.
            WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider))
                .allow_unauthenticated()
                .build()?
        }
    };
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(verifier)
        .with_single_cert(certificates(files[0])?, key)
        .with_context(|| format!("{} is not a usable key for {}", key_path.display(), chain_path.display()))?;
    // Any port can tell a client of HTTP/1.1 what it is for.
    config.alpn_protocols = vec![protocol.into(), "http/1.1".into()];
    config.alpn_protocols.dedup();
    Ok(config)
}

/// Whom a client's certificate names.
pub struct Subject {
    pub name: String,
    pub until: Option<SystemTime>,
}

/// Its first URI, such as a SPIFFE id; or else its first DNS name; or else its common name.
pub(crate) fn subject(der: &CertificateDer) -> Option<Subject> {
    let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
    let names = certificate.subject_alternative_name().ok()?.map_or(&[][..], |names| &names.value.general_names);
    let uris = names.iter().filter_map(|name| if let GeneralName::URI(uri) = name { Some(*uri) } else { None });
    let hosts = names.iter().filter_map(|name| if let GeneralName::DNSName(host) = name { Some(*host) } else { None });
    let name =
        uris.chain(hosts).chain(certificate.subject().iter_common_name().flat_map(|name| name.as_str())).next()?;
    let lifetime = Duration::from_secs(certificate.validity().not_after.timestamp().try_into().ok()?);
    Some(Subject { name: name.to_owned(), until: SystemTime::UNIX_EPOCH.checked_add(lifetime) })
}
