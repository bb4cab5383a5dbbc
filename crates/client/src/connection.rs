//! What goes with every call: a token and the trace context.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;
use tonic::{Request, Status};

/// A patch and a document, each at its limit, with room for what they gain from each other.
/// Limit (answers): An answer that the command line or the Rust client takes: {:bytes}. The call fails. For large
/// documents, raise another client's limit on received messages to match.
pub const LARGEST_ANSWER: usize = 32 << 20;

/// What the generated clients call through.
pub type Connection = InterceptedService<Channel, Headers>;
pub(super) type TraceContext = Arc<dyn Fn(&mut HashMap<String, String>) + Send + Sync>;

#[derive(Clone)]
pub(super) enum Token {
    Given(String),
    File(PathBuf),
}

impl Token {
    /// The error never quotes the token, nor the path, which may be a token by mistake.
    pub fn header(&self) -> Result<AsciiMetadataValue, String> {
        let text = match self {
            Self::Given(token) => token.clone(),
            Self::File(path) => {
                std::fs::read_to_string(path).map_err(|error| format!("cannot read the token file: {error}"))?
            }
        };
        let token = Some(text.trim_start_matches('\u{feff}').trim())
            .filter(|token| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()));
        let header = token.and_then(|token| format!("Bearer {token}").parse().ok());
        let mut header: AsciiMetadataValue = header.ok_or("a token must be one word of printable ASCII")?;
        header.set_sensitive(true);
        Ok(header)
    }
}

#[derive(Clone, Default)]
pub struct Headers {
    pub(super) token: Option<Token>,
    pub(super) trace_context: Option<TraceContext>,
}

impl Interceptor for Headers {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(token) = &self.token {
            request.metadata_mut().insert("authorization", token.header().map_err(Status::unauthenticated)?);
        }
        let mut context = HashMap::new();
        if let Some(inject) = &self.trace_context {
            inject(&mut context);
        }
        for (name, value) in context {
            // A trace is not worth failing a call for.
            if let (Ok(name), Ok(value)) = (name.parse::<AsciiMetadataKey>(), value.parse()) {
                request.metadata_mut().insert(name, value);
            }
        }
        Ok(request)
    }
}
