//! What a person's own kubeconfig can tell about a hold that they are taking. No failure here may keep them from it.

use std::time::Duration;

use fieldwarden_client::proto::ResourceRef;
use fieldwarden_core::document::{Pattern, Segment, Step, Value, json, nearest};
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::Api;

use super::{Cluster, Kubeconfig, kinds, scope};
use crate::calls::{Calls, Place};
use crate::object::Identity;

const PATIENCE: Duration = Duration::from_secs(3);

pub struct Visit {
    cluster: Cluster,
    /// Who the cluster takes them for.
    pub user: String,
}

impl Visit {
    /// `None` unless the kubeconfig leads to the cluster with this `identity`.
    pub async fn to(identity: &str) -> Option<Self> {
        let visit = async {
            let cluster = Kubeconfig::default().connect().await.ok()?;
            (scope::identity(&cluster).await.ok()? == identity).then_some(())?;
            let reviews = Api::<SelfSubjectReview>::all(cluster.client.clone());
            let review = reviews.create(&Default::default(), &SelfSubjectReview::default()).await.ok()?;
            Some(Self { cluster, user: review.status?.user_info?.username? })
        };
        tokio::time::timeout(PATIENCE, visit).await.ok()?
    }

    /// Signs that the name or one of the `paths` is misspelt.
    pub async fn doubts_about(&self, resource: &ResourceRef, paths: &[String]) -> Vec<String> {
        let identity = Identity::from(resource.clone());
        let read = async {
            let kinds = kinds::discover(&self.cluster).await.ok()?;
            let resource = kinds.get(&identity.kind)?.preferred();
            let place = Place { resource, namespace: identity.namespace.as_deref(), name: &identity.name };
            Calls(&self.cluster.client).read(&place).await.ok()
        };
        match tokio::time::timeout(PATIENCE, read).await.ok().flatten() {
            None => Vec::new(),
            Some(None) => vec![format!("the cluster has no {identity}")],
            Some(Some(text)) => {
                let object = json::parse_value(&text).unwrap_or_default();
                paths.iter().filter_map(|path| misspelling(&object, &path.parse().ok()?)).collect()
            }
        }
    }
}

/// A field may be held so that it stays unset, so a last key draws a warning only if it is near another, or at the top.
fn misspelling(object: &Value, path: &Pattern) -> Option<String> {
    let mut value = object;
    for (depth, step) in path.0.iter().enumerate() {
        let Step::Literal(Segment::Key(key)) = step else { return None };
        let members = value.as_object()?;
        let Some(inner) = value.get(key) else {
            let near = nearest(key, members.iter().map(|(own, _)| own.as_str()))
                .first()
                .map(|near| format!("; did you mean {near}?"));
            let is_doubtful = near.is_some() || depth == 0 || depth + 1 < path.0.len();
            return is_doubtful.then(|| format!("the object has nothing at {path}{}", near.unwrap_or_default()));
        };
        value = inner;
    }
    None
}
