//! What an `App` should have.

use k8s_openapi::api::apps::v1::{Deployment, DeploymentSpec};
use k8s_openapi::api::core::v1::{
    ConfigMap, ConfigMapEnvSource, Container, EnvFromSource, PodSpec, PodTemplateSpec, Service, ServicePort,
    ServiceSpec,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::{Resource, ResourceExt};
use std::collections::BTreeMap;

pub fn app_resource() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk("example.com", "v1", "App"))
}

fn metadata(app: &DynamicObject) -> ObjectMeta {
    let owner_references = app.controller_owner_ref(&app_resource()).map(|owner| vec![owner]);
    ObjectMeta { name: Some(app.name_any()), owner_references, ..Default::default() }
}

fn pod_labels(app: &DynamicObject) -> Option<BTreeMap<String, String>> {
    Some([("app".to_owned(), app.name_any())].into())
}

pub fn settings(app: &DynamicObject) -> ConfigMap {
    let data = serde_json::from_value(app.data["spec"]["settings"].clone()).ok();
    ConfigMap { metadata: metadata(app), data, ..Default::default() }
}

pub fn deployment(app: &DynamicObject) -> Deployment {
    let settings = ConfigMapEnvSource { name: app.name_any(), optional: None };
    let container = Container {
        name: "app".to_owned(),
        image: app.data["spec"]["image"].as_str().map(str::to_owned),
        env_from: Some(vec![EnvFromSource { config_map_ref: Some(settings), ..Default::default() }]),
        ..Default::default()
    };
    let spec = DeploymentSpec {
        replicas: app.data["spec"]["replicas"].as_i64().and_then(|count| count.try_into().ok()),
        selector: LabelSelector { match_labels: pod_labels(app), match_expressions: None },
        template: PodTemplateSpec {
            metadata: Some(ObjectMeta { labels: pod_labels(app), ..Default::default() }),
            spec: Some(PodSpec { containers: vec![container], ..Default::default() }),
        },
        ..Default::default()
    };
    Deployment { metadata: metadata(app), spec: Some(spec), status: None }
}

/// `None` unless the App is exposed.
pub fn service(app: &DynamicObject) -> Option<Service> {
    let ports = Some(vec![ServicePort { port: 80, ..Default::default() }]);
    let spec = ServiceSpec { selector: pod_labels(app), ports, ..Default::default() };
    (app.data["spec"]["expose"] == true).then(|| Service { metadata: metadata(app), spec: Some(spec), status: None })
}
