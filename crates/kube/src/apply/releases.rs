//! When Helm last deployed each release. An upgrade leaves no trace on the objects that it does not change.

use std::collections::HashMap;

use fieldwarden_core::document::Value;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::ListParams;
use tokio::sync::Mutex;

use crate::calls::status;
use crate::cluster::Cluster;
use crate::cluster::metadata::annotation;
use fieldwarden_client::proto::Timestamp;

/// By namespace and name.
#[derive(Default)]
pub struct Releases(Mutex<HashMap<(String, String), Option<Timestamp>>>);

impl Releases {
    /// For the release that `live` names, if this user may list its records.
    pub async fn last_deploy(&self, cluster: &Cluster, live: &Value) -> kube::Result<Option<Timestamp>> {
        let [namespace, name] =
            ["namespace", "name"].map(|part| annotation(live, &format!("meta.helm.sh/release-{part}")));
        let is_name = |text: &&str| {
            !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
        };
        let Some((namespace, name)) = namespace.filter(is_name).zip(name.filter(is_name)) else { return Ok(None) };
        let (mut known, key) = (self.0.lock().await, (namespace.to_owned(), name.to_owned()));
        if let Some(time) = known.get(&key) {
            return Ok(*time);
        }
        let records = ListParams::default().labels(&format!("owner=helm,name={name}"));
        let records = match Api::<Secret>::namespaced(cluster.client.clone(), namespace).list_metadata(&records).await {
            Err(error) if status(&error).is_some_and(|status| status.code == 403) => Vec::new(),
            listed => listed?.items,
        };
        let latest = records
            .into_iter()
            .filter_map(|record| record.metadata.creation_timestamp)
            .map(|time| time.0.as_second())
            .max();
        Ok(*known.entry(key).or_insert(latest.map(|seconds| Timestamp { seconds, nanos: 0 })))
    }
}
