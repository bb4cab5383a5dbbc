//! The settings of a client.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tonic::transport::{Channel, ClientTlsConfig, Endpoint};

use super::connection::{Connection, Headers, Token};
use super::{Client, Error};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// gRPC cannot say much more, and a clock cannot add `Duration::MAX`.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(86_400 * 365);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Finds a broker that has frozen, or a connection that has been cut without a word.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(15);

/// Sets up a [`Client`].
#[derive(Clone)]
#[must_use]
pub struct Builder {
    url: String,
    tls: Option<ClientTlsConfig>,
    headers: Headers,
    timeout: Duration,
    accepts_creates_first: bool,
}

impl Builder {
    pub(super) fn new(url: String) -> Self {
        Self { url, tls: None, headers: Headers::default(), timeout: DEFAULT_TIMEOUT, accepts_creates_first: false }
    }

    /// How long a proposal or a confirmation may take, with its retries. The default is 10 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(LONGEST_TIMEOUT), ..self }
    }

    /// For targets that assign their own ids: confirms a create as accepted before it is sent. After a
    /// crash the broker then answers `WAIT` for the policy's `inFlightFor`, instead of creating twice.
    pub fn accept_creates_first(self) -> Self {
        Self { accepts_creates_first: true, ..self }
    }

    /// Calls `inject` for the trace headers of each call. An OpenTelemetry propagator can fill the map.
    pub fn trace_context(mut self, inject: impl Fn(&mut HashMap<String, String>) + Send + Sync + 'static) -> Self {
        self.headers.trace_context = Some(Arc::new(inject));
        self
    }

    /// The authorities to trust and the certificate to show. An `https` URL alone trusts the system's.
    pub fn tls(self, tls: ClientTlsConfig) -> Self {
        Self { tls: Some(tls), ..self }
    }

    /// Sends this static token or JWT with each call.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.headers.token = Some(Token::Given(token.into()));
        self
    }

    /// Reads the token from this file for each call, so that it can rotate as a service account's does.
    pub fn token_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.headers.token = Some(Token::File(path.into()));
        self
    }

    /// Checks the settings, but does not connect yet. Call it inside a Tokio runtime.
    pub fn build(self) -> Result<Client, Error> {
        let channel = self.endpoint()?.connect_lazy();
        Ok(self.finish(channel))
    }

    /// Connects at once. The outer error is about the settings, and the inner one about the way to the broker.
    #[doc(hidden)]
    pub async fn connect(self) -> Result<Result<Client, tonic::transport::Error>, Error> {
        Ok(self.endpoint()?.connect().await.map(|channel| self.finish(channel)))
    }

    pub(super) fn finish(self, channel: Channel) -> Client {
        let Self { headers, timeout, accepts_creates_first, .. } = self;
        Client { connection: Connection::new(channel, headers), timeout, accepts_creates_first }
    }

    fn endpoint(&self) -> Result<Endpoint, Error> {
        self.headers.token.as_ref().map(Token::header).transpose().map_err(Error::Configuration)?;
        let wrong = |problem: &str| Error::Configuration(format!("{} {problem}", self.url));
        let endpoint = Endpoint::from_shared(self.url.trim().to_owned()).ok();
        let endpoint = endpoint
            .filter(|endpoint| matches!(endpoint.uri().scheme_str(), Some("http" | "https")))
            .ok_or_else(|| wrong("is not a URL such as http://127.0.0.1:7411"))?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(KEEPALIVE_INTERVAL);
        match (endpoint.uri().scheme_str() == Some("https"), self.tls.clone()) {
            (false, None) => Ok(endpoint),
            (false, Some(_)) => Err(wrong("would not use the certificates; write https://")),
            (true, tls) => {
                let tls = tls.unwrap_or_else(|| ClientTlsConfig::new().with_native_roots());
                endpoint.tls_config(tls).map_err(|error| {
                    let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
                    Error::Configuration(format!("the certificates cannot be used: {cause}"))
                })
            }
        }
    }
}
