//! Calls to an API server. Documents stay JSON text, so that nothing in them is lost on the way.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use kube::api::{ApiResource, DynamicObject, PostParams};
use kube::config::KubeConfigOptions;
use kube::{Config, Resource};
use serde_json::json;

const CALL_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args, Clone, Default, PartialEq)]
pub struct Kubeconfig {
    /// The kubeconfig [default: KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Its context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Kubeconfig {
    pub async fn connect(&self) -> anyhow::Result<Cluster> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let read = async {
            anyhow::Ok(match &self.kubeconfig {
                Some(path) => {
                    Config::from_custom_kubeconfig(kube::config::Kubeconfig::read_from(path)?, &options).await?
                }
                None if self.context.is_some() => Config::from_kubeconfig(&options).await?,
                None => Config::infer().await?,
            })
        };
        let mut config = read.await.context("cannot find a cluster; set KUBECONFIG or pass --kubeconfig")?;
        // As with kubectl, a proxy from the environment is not for a cluster on this machine.
        config.proxy_url.take_if(|_| matches!(config.cluster_url.host(), Some("localhost" | "127.0.0.1" | "[::1]")));
        Ok(Cluster { address: config.cluster_url.to_string(), client: config.try_into()? })
    }
}

#[derive(Clone)]
pub struct Cluster {
    pub client: kube::Client,
    pub address: String,
}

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

impl Cluster {
    async fn call(&self, request: Result<http::Request<Vec<u8>>, kube::core::request::Error>) -> kube::Result<String> {
        let answer =
            tokio::time::timeout(CALL_TIMEOUT, self.client.request_text(request.map_err(kube::Error::BuildRequest)?));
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

    pub async fn create(&self, place: &Place<'_>, manager: &str, document: &str) -> kube::Result<String> {
        let request = place.requests().create(&params(manager), document.into());
        self.call(request.map(strict)).await
    }

    pub async fn patch(
        &self,
        place: &Place<'_>,
        manager: &str,
        patch: &str,
        media_type: &'static str,
    ) -> kube::Result<String> {
        let request = place.requests().replace(place.name, &params(manager), patch.into()).map(|mut request| {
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

fn params(manager: &str) -> PostParams {
    PostParams { dry_run: false, field_manager: Some(manager.to_owned()) }
}

/// Otherwise the server would drop a misspelt field without a word.
fn strict(mut request: http::Request<Vec<u8>>) -> http::Request<Vec<u8>> {
    if let Ok(uri) = format!("{}&fieldValidation=Strict", request.uri()).parse() {
        *request.uri_mut() = uri;
    }
    request
}
