//! Who asks for a page, and what they ask.

use std::collections::HashMap;
use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::{header, request::Parts};
use base64::prelude::{BASE64_STANDARD, Engine};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;

use crate::proto::admin_service_client::AdminServiceClient;
use crate::proto::history_service_client::HistoryServiceClient;
use fieldwarden_client::LARGEST_ANSWER;

pub struct Visitor {
    broker: Channel,
    token: Token,
    query: HashMap<String, String>,
}

#[derive(Clone)]
pub struct Token(Option<AsciiMetadataValue>);

impl Interceptor for Token {
    fn call(&mut self, mut request: tonic::Request<()>) -> tonic::Result<tonic::Request<()>> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}

/// A browser asks for the token as a password, under any name. A proxy can send it as the API takes it.
fn bearer(header: &str) -> Option<AsciiMetadataValue> {
    let (scheme, credentials) = header.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("basic") {
        return header.parse().ok();
    }
    let pair = String::from_utf8(BASE64_STANDARD.decode(credentials.trim()).ok()?).ok()?;
    format!("Bearer {}", pair.split_once(':')?.1.trim()).parse().ok()
}

impl FromRequestParts<Channel> for Visitor {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, broker: &Channel) -> Result<Self, Infallible> {
        let token = request.headers.get(header::AUTHORIZATION).and_then(|header| bearer(header.to_str().ok()?));
        let query = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
        Ok(Self { broker: broker.clone(), token: Token(token), query })
    }
}

impl Visitor {
    /// A parameter of the URL, or nothing.
    pub fn asked(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    pub fn history(&self) -> HistoryServiceClient<InterceptedService<Channel, Token>> {
        HistoryServiceClient::with_interceptor(self.broker.clone(), self.token.clone())
            .max_decoding_message_size(LARGEST_ANSWER)
    }

    pub fn admin(&self) -> AdminServiceClient<InterceptedService<Channel, Token>> {
        AdminServiceClient::with_interceptor(self.broker.clone(), self.token.clone())
            .max_decoding_message_size(LARGEST_ANSWER)
    }
}
