//! Refuses a deletion that would take something held along: its Namespace, or what its pod template names.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Context;
use fieldwarden_client::proto::{Admission, AdmitRequest, AdmitRound, ResourceRef};
use fieldwarden_core::document::{Path, Segment, Value};
use fieldwarden_core::engine::known_kinds::KNOWN_KINDS;
use fieldwarden_core::engine::{ResourceKey, held};
use kube::api::{ApiResource, GroupVersionKind, ListParams};

use super::judge::{Judge, Stops};
use super::registration::Judgeable;
use super::review::{Request, gated_part};
use crate::agent::roster::{KindSetup, Roster};
use crate::agent::watch::api;
use crate::cluster::Cluster;
use crate::object::{kind_name, resource_name, text_at};

const PATIENCE_WITH_THE_CLUSTER: Duration = Duration::from_secs(2);

/// Each with its plural, and the keys under which a pod template names one.
const GUARDED: [(&str, &str, &[[&str; 2]]); 4] = [
    ("Namespace", "namespaces", &[]),
    ("ConfigMap", "configmaps", &[["configMap", "name"], ["configMapRef", "name"], ["configMapKeyRef", "name"]]),
    ("PersistentVolumeClaim", "persistentvolumeclaims", &[["persistentVolumeClaim", "claimName"]]),
    (
        "Secret",
        "secrets",
        &[
            ["secret", "secretName"],
            ["secret", "name"],
            ["secretRef", "name"],
            ["secretKeyRef", "name"],
            ["imagePullSecrets", "name"],
            ["nodePublishSecretRef", "name"],
            ["azureFile", "secretName"],
        ],
    ),
];

/// The kinds whose deletions the gate judges, whether or not the agent watches them.
pub fn guarded_kinds() -> impl Iterator<Item = Judgeable> {
    GUARDED.iter().map(|(kind, plural, names)| Judgeable {
        name: kind_name("", kind),
        setup: KindSetup {
            resource: ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk("", "v1", kind), plural),
            is_namespaced: !names.is_empty(),
            is_custom: false,
            reads_managed_fields: true,
        },
        can_scale: false,
        is_watched: false,
    })
}

pub struct Deletion<'a> {
    request: &'a Request,
    named_under: &'static [[&'static str; 2]],
}

impl<'a> Deletion<'a> {
    pub fn of(request: &'a Request) -> Option<Self> {
        let is_deletion =
            request.operation == "DELETE" && request.resource.group.is_empty() && request.sub_resource.is_empty();
        let (_, _, named_under) =
            GUARDED.iter().find(|(_, plural, _)| is_deletion && *plural == request.resource.resource)?;
        Some(Self { request, named_under })
    }

    /// Why it must not happen, if so.
    pub async fn objection(&self, judge: &Judge, cluster: &Cluster, roster: &Roster) -> anyhow::Result<Option<String>> {
        let (stops, name) = (judge.stops().await?, self.request.object_name());
        if self.named_under.is_empty() {
            return Ok(self.to_namespace(&stops, &judge.scope, &name));
        }
        let namespace = &self.request.namespace;
        for kind in kinds_with_stops(&stops, &judge.scope, &format!("{namespace}/")) {
            let Some(resource) = roster.resource_of(kind) else { continue };
            let (api, all) = (api(cluster, &resource, Some(namespace)), ListParams::default());
            let listed = tokio::time::timeout(PATIENCE_WITH_THE_CLUSTER, api.list(&all)).await;
            let listed =
                listed.ok().and_then(Result::ok).with_context(|| format!("the cluster did not list {kind}"))?;
            for workload in listed.items.iter().filter_map(|item| item.parse().ok()) {
                let own = resource_name(Some(namespace), text_at(&workload, "metadata.name"));
                let key = ResourceKey { scope: judge.scope.as_str().into(), kind: kind.into(), name: own.into() };
                if let Some(why) = self.to_workload(judge, &stops, &key, &workload, &name).await? {
                    return Ok(Some(format!("{} {} needs {name}, and {why}", key.kind, key.name)));
                }
            }
        }
        Ok(None)
    }

    fn to_namespace(&self, stops: &Stops, scope: &str, namespace: &str) -> Option<String> {
        let (prefix, user, now) = (format!("{namespace}/"), self.request.user(), chrono::Utc::now());
        let inside = stops.holds.iter().filter(|(key, _)| key.name.starts_with(&prefix));
        let holds = inside.flat_map(|(key, holds)| holds.iter().map(move |hold| (key, hold)));
        let binding = holds.filter(|(_, hold)| hold.is_active(now) && hold.holder.as_deref() != Some(user));
        let of_hold =
            binding.min_by_key(|(key, _)| *key).map(|(key, hold)| held(hold, &format!("{} {}", key.kind, key.name)));
        let pauses = stops.pauses.iter().filter(|pause| pause.selector.selects_within(scope, &prefix));
        let of_pause = || Some(held(&pauses.filter_map(|pause| pause.binding("", user, now)).next()?, "what is in it"));
        of_hold
            .or_else(of_pause)
            .map(|why| format!("Deleting the namespace {namespace} would delete all that is in it. {why}"))
    }

    /// Whoever may not take the name out of the workload may not delete what it names.
    async fn to_workload(
        &self,
        judge: &Judge,
        stops: &Stops,
        key: &ResourceKey,
        workload: &Value,
        name: &str,
    ) -> anyhow::Result<Option<String>> {
        let (before, mut places) = (gated_part(workload), Vec::new());
        if stops.concerns(key) && text_at(workload, "metadata.deletionTimestamp").is_empty() {
            self.find(&before, &Path::default(), "", name, &mut places);
        }
        if places.is_empty() {
            return Ok(None);
        }
        let mut after = before.clone();
        places.iter().try_for_each(|place| after.set(place, format!("{name}-deleted").into()))?;
        let question = AdmitRequest {
            resource: Some(ResourceRef {
                kind: key.kind.to_string(),
                name: key.name.to_string(),
                scope: judge.scope.clone(),
            }),
            uid: text_at(workload, "metadata.uid").to_owned(),
            before_json: before.to_string(),
            after_json: after.to_string(),
            user: self.request.user().to_owned(),
            validate_only: true,
            kubernetes: true,
            round: AdmitRound::Last.into(),
            ..Default::default()
        };
        let answer = judge.ask(question).await?;
        Ok((answer.admission() == Admission::Refuse).then(|| answer.messages.join(" ")))
    }

    /// Adds each place within `value` that has `name` as one of this kind. `parent` is the key that leads to `value`.
    fn find(&self, value: &Value, path: &Path, parent: &str, name: &str, places: &mut Vec<Path>) {
        for (index, item) in value.as_list().unwrap_or_default().iter().enumerate() {
            self.find(item, &path.child(Segment::Index(index)), parent, name, places);
        }
        for (key, member) in value.as_object().into_iter().flat_map(|members| members.iter()) {
            let place = path.child(Segment::Key(key.clone()));
            if member.as_str() == Some(name) && self.named_under.contains(&[parent, key]) {
                places.push(place);
            } else {
                self.find(member, &place, key, name, places);
            }
        }
    }
}

/// Those that may have a pod template, and a hold or pause on some object whose name starts with `prefix`.
fn kinds_with_stops<'s>(stops: &'s Stops, scope: &str, prefix: &str) -> BTreeSet<&'s str> {
    let workloads = || KNOWN_KINDS.iter().filter(|known| !known.template.is_empty()).map(|known| known.name);
    let mut kinds =
        BTreeSet::from_iter(stops.holds.keys().filter(|key| key.name.starts_with(prefix)).map(|key| key.kind.as_str()));
    for pause in stops.pauses.iter().filter(|pause| pause.selector.selects_within(scope, prefix)) {
        match pause.selector.kind.as_str() {
            "" => kinds.extend(workloads()),
            kind => drop(kinds.insert(kind)),
        }
    }
    kinds.retain(|kind| KNOWN_KINDS.iter().all(|known| known.name != *kind || !known.template.is_empty()));
    kinds
}
