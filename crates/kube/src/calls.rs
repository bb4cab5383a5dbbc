//! Calls to an API server. Documents stay JSON text, so that nothing in them is lost on the way.

use std::time::Duration;

use kube::Resource;
use kube::api::{ApiResource, DynamicObject, PostParams};
use serde_json::json;

const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_FIELD_MANAGER: usize = 128;

#[derive(Clone, Copy)]
pub struct Calls<'a>(pub &'a kube::Client);

/// Where one object is.
pub struct Place<'a> {
    pub resource: &'a ApiResource,
    pub namespace: Option<&'a str>,
    pub name: &'a str,
}

impl Place<'_> {
    fn requests(&self) -> kube::core::Request {
        kube::core::Request::new(DynamicObject::url_path(self.resource, self.namespace))
    }
}

/// The server's status, if it answered.
pub fn status(error: &kube::Error) -> Option<&kube::core::Status> {
    if let kube::Error::Api(status) = error { Some(status) } else { None }
}

impl Calls<'_> {
    async fn call(&self, request: Result<http::Request<Vec<u8>>, kube::core::request::Error>) -> kube::Result<String> {
        let answer =
            tokio::time::timeout(CALL_TIMEOUT, self.0.request_text(request.map_err(kube::Error::BuildRequest)?));
        answer.await.map_err(|late| kube::Error::Service(late.into()))?
    }

    pub async fn get_path(&self, path: &str) -> kube::Result<String> {
        self.call(http::Request::get(path).body(Vec::new()).map_err(kube::core::request::Error::BuildRequest)).await
    }

    pub async fn read(&self, place: &Place<'_>) -> kube::Result<Option<String>> {
        match self.call(place.requests().get(place.name, &Default::default())).await {
            Err(error) if status(&error).is_some_and(|status| status.code == 404) => Ok(None),
            read => read.map(Some),
        }
    }

    pub async fn create(&self, place: &Place<'_>, params: &PostParams, document: &str) -> kube::Result<String> {
        let request = place.requests().create(params, document.into());
        self.call(request.map(strict)).await
    }

    pub async fn patch(
        &self,
        place: &Place<'_>,
        params: &PostParams,
        patch: &str,
        media_type: &'static str,
    ) -> kube::Result<String> {
        let request = place.requests().replace(place.name, params, patch.into()).map(|mut request| {
            *request.method_mut() = http::Method::PATCH;
            request.headers_mut().insert(http::header::CONTENT_TYPE, http::HeaderValue::from_static(media_type));
            strict(request)
        });
        self.call(request).await
    }

    pub async fn delete(&self, place: &Place<'_>, uid: &str, version: &str) -> kube::Result<String> {
        let options =
            json!({"propagationPolicy": "Background", "preconditions": {"uid": uid, "resourceVersion": version}});
        let request = place.requests().delete(place.name, &Default::default());
        self.call(request.map(|request| request.map(|_| options.to_string().into()))).await
    }
}

pub fn params(manager: &str) -> PostParams {
    PostParams {
        dry_run: false,
        field_manager: Some(manager[..manager.floor_char_boundary(LONGEST_FIELD_MANAGER)].to_owned()),
    }
}

/// Otherwise the server would drop a misspelt field without a word.
fn strict(mut request: http::Request<Vec<u8>>) -> http::Request<Vec<u8>> {
    if let Ok(uri) = format!("{}&fieldValidation=Strict", request.uri()).parse() {
        *request.uri_mut() = uri;
    }
    request
}
