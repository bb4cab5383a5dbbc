//! Checks the database's certificate against `sslrootcert` alone, as libpq does.
//!
//! The driver would trust the system's authorities as well, and has no way to be told otherwise. So it speaks plainly to
//! a private socket, and the TLS is made here.

use std::io::{Error, Result};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

/// Its length, and the code that asks Postgres for TLS.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];

struct Tunnel {
    host: String,
    address: (String, u16),
    checks_name: bool,
    /// These name files, which are read for each connection, or are PEM themselves.
    authorities: String,
    identity: Option<(String, String)>,
}

/// `options` as they are, or else changed to lead through a tunnel that lasts as long as the runtime.
pub(super) fn around(options: PgConnectOptions, url: &reqwest::Url) -> Result<PgConnectOptions> {
    let setting = |names: &[&str], variable| super::url::setting(url, names, variable);
    let mode = options.get_ssl_mode();
    let is_required = matches!(mode, PgSslMode::Require | PgSslMode::VerifyCa | PgSslMode::VerifyFull);
    let is_local = options.get_socket().is_some() || options.get_host().starts_with('/');
    let authorities = match setting(&["sslrootcert", "ssl-root-cert", "ssl-ca"], "PGSSLROOTCERT") {
        Some(word) if word == "system" => {
            return Ok(options.ssl_mode(PgSslMode::VerifyFull).ssl_root_cert_from_pem(Vec::new()));
        }
        Some(authorities) if is_required && !is_local => authorities,
        _ => return Ok(options),
    };
    let host = options.get_host().trim_matches(['[', ']']).to_owned();
    let tunnel = Arc::new(Tunnel {
        address: (setting(&["hostaddr"], "PGHOSTADDR").unwrap_or(host.clone()), options.get_port()),
        host,
        checks_name: matches!(mode, PgSslMode::VerifyFull),
        authorities,
        identity: setting(&["sslcert", "ssl-cert"], "PGSSLCERT").zip(setting(&["sslkey", "ssl-key"], "PGSSLKEY")),
    });
    let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir()?;
    let listener = UnixListener::bind(folder.path().join(format!(".s.PGSQL.{}", options.get_port())))?;
    let options = options.socket(folder.path()).ssl_mode(PgSslMode::Disable);
    tokio::spawn(async move {
        let (_folder, mut listener) = (folder, listener);
        loop {
            tokio::spawn(Arc::clone(&tunnel).carry(axum::serve::Listener::accept(&mut listener).await.0));
        }
    });
    Ok(options)
}

impl Tunnel {
    async fn carry(self: Arc<Self>, mut driver: UnixStream) -> Result<()> {
        let opening = tokio::time::timeout(super::connect::CONNECT_TIMEOUT, self.open()).await;
        match opening.unwrap_or_else(|late| Err(late.into())) {
            Ok(mut database) => tokio::io::copy_bidirectional(&mut driver, &mut database).await.map(drop),
            // The driver hears why, as it would from Postgres.
            Err(error) => {
                let fields = format!("SFATAL\0C08006\0M{error}\0\0");
                driver
                    .write_all(&[b"E", &(fields.len() as u32 + 4).to_be_bytes()[..], fields.as_bytes()].concat())
                    .await?;
                tokio::io::copy(&mut driver, &mut tokio::io::sink()).await.map(drop)
            }
        }
    }

    async fn open(&self) -> Result<TlsStream<TcpStream>> {
        let (config, mut socket) = (self.config().await?, TcpStream::connect(&self.address).await?);
        socket.set_nodelay(true)?;
        socket.write_all(&SSL_REQUEST).await?;
        if socket.read_u8().await? != b'S' {
            return Err(Error::other("it does not offer TLS"));
        }
        let name = ServerName::try_from(self.host.clone()).map_err(Error::other)?;
        TlsConnector::from(Arc::new(config)).connect(name, socket).await
    }

    async fn config(&self) -> Result<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates(&self.authorities).await?);
        let provider = CryptoProvider::get_default().ok_or_else(|| Error::other("no cryptography has been chosen"))?;
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), Arc::clone(provider)).build();
        let verifier = verifier.map_err(|_| Error::other("sslrootcert has no certificate in PEM form"))?;
        let verifier: Arc<dyn ServerCertVerifier> =
            if self.checks_name { verifier } else { Arc::new(AnyName(verifier)) };
        let config = ClientConfig::builder_with_provider(Arc::clone(provider)).with_safe_default_protocol_versions();
        let config = config.map_err(Error::other)?.dangerous().with_custom_certificate_verifier(verifier);
        let Some((chain, key)) = &self.identity else { return Ok(config.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_slice(&pem(key).await?);
        let key = key.map_err(|_| Error::other("sslkey has no unencrypted key in PEM form"))?;
        config.with_client_auth_cert(certificates(chain).await?, key).map_err(Error::other)
    }
}

async fn pem(given: &str) -> Result<Vec<u8>> {
    if given.trim_start().starts_with("-----BEGIN") {
        return Ok(given.into());
    }
    let bytes = tokio::fs::read(given).await.map_err(|error| Error::other(format!("cannot read {given}: {error}")))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}

async fn certificates(given: &str) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(&pem(given).await?).map(|found| found.map_err(Error::other)).collect()
}

/// For `require` and `verify-ca`. The name is checked last, so a wrong one says that all else is right.
#[derive(Debug)]
struct AnyName(Arc<WebPkiServerVerifier>);

type Verified<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Verified<ServerCertVerified> {
        match self.0.verify_server_cert(own, chain, name, ocsp, now) {
            Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        self.0.verify_tls12_signature(message, own, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        self.0.verify_tls13_signature(message, own, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_verify_schemes()
    }
}
