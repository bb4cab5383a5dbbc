//! What a person's own kubeconfig can tell about a hold or pause that they are setting. No failure here may keep them from it.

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
    /// `None` unless the kubeconfig leads to a cluster with one of these `identities`.
    pub async fn to(identities: &[String]) -> Option<Self> {
        identities.first()?;
        let visit = async {
            let cluster = Kubeconfig::default().connect().await.ok()?;
            identities.contains(&scope::identity(&cluster).await.ok()?).then_some(())?;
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

/// A field may be held so that it stays unset. So a last key is in doubt only at the top, or if it is near another or further down.
fn misspelling(object: &Value, path: &Pattern) -> Option<String> {
    let mut values = vec![object];
    for (depth, step) in path.0.iter().enumerate().take_while(|(_, step)| **step != Step::AnyDepth) {
        let inner = Vec::from_iter(values.iter().flat_map(|value| matching(value, step)));
        if !inner.is_empty() {
            values = inner;
            continue;
        }
        // A policy may read text as a document.
        if values.iter().all(|value| value.as_str().is_some()) {
            return None;
        }
        let advice = match step {
            _ if !step.is_item() && values.iter().any(|value| value.as_list().is_some()) => {
                format!("; {} is a list, so name an item, or all with [*]", Pattern(path.0[..depth].to_vec()))
            }
            Step::Literal(Segment::Key(key)) => {
                let keys = values.iter().filter_map(|value| value.as_object()).flat_map(|members| members.iter());
                match nearest(key, keys.map(|(own, _)| own.as_str())).first() {
                    Some(near) => format!("; did you mean {near}?"),
                    None if values.iter().any(|value| value.has_within(&|inner| inner.get(key).is_some())) => {
                        format!("; {key} is further down")
                    }
                    None if depth == 0 || depth + 1 < path.0.len() => String::new(),
                    None => return None,
                }
            }
            _ => String::new(),
        };
        return Some(format!("the object has nothing at {path}{advice}"));
    }
    None
}

fn matching<'v>(value: &'v Value, step: &Step) -> Vec<&'v Value> {
    let items = value.as_list().unwrap_or_default().iter();
    match step {
        Step::Literal(Segment::Key(key)) => value.get(key).into_iter().collect(),
        Step::Literal(Segment::Index(index)) => items.skip(*index).take(1).collect(),
        Step::Literal(Segment::Item { selector, .. }) => items.filter(|item| selector.selects(item)).collect(),
        Step::AnyItem => items.collect(),
        Step::AnyKey | Step::AnyDepth => {
            value.as_object().into_iter().flat_map(|members| members.iter()).map(|(_, inner)| inner).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_meets_nothing_is_in_doubt_unless_it_may_keep_a_field_unset() {
        let object = r#"{"spec": {"text": "{}", "pod": {"containers": [{"name": "web", "image": "web:1"}]}}}"#;
        let doubt = |path: &str| misspelling(&json::parse_value(object).unwrap(), &path.parse().unwrap());
        for right in
            ["spec.paused", "spec.text.a.b", "spec.*.containers[0].image", "spec.pod.containers[*].args", "**.x"]
        {
            assert_eq!(doubt(right), None, "{right}");
        }
        for (wrong, advice) in [
            ("spec.pod.containers.image", "spec.pod.containers is a list"),
            ("spec.pod.containers[*].imgae", "did you mean image?"),
            (r#"spec.pod.containers[name="api"].image"#, "nothing at"),
            ("spec.pod.image", "image is further down"),
            ("replicas", "nothing at"),
        ] {
            assert!(doubt(wrong).is_some_and(|doubt| doubt.contains(advice)), "{wrong}: {:?}", doubt(wrong));
        }
    }
}
