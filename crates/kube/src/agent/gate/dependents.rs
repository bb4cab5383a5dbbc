//! Refuses a deletion that would take something held along: its Namespace, its definition, or what its pod template names.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Context;
use fieldwarden_client::proto::{Admission, AdmitRequest, AdmitRound, Exemption, ResourceRef};
use fieldwarden_core::document::{Path, Segment, Value};
use fieldwarden_core::engine::known_kinds::KNOWN_KINDS;
use fieldwarden_core::engine::{Pause, ResourceKey, held};
use kube::api::{ApiResource, GroupVersionKind, ListParams};

use super::judge::{Judge, Stops};
use super::registration::Judgeable;
use super::review::{Request, gated_part};
use crate::agent::roster::{KindSetup, Roster};
use crate::agent::snapshot::Unparsed;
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
    deleted: Deleted,
}

enum Deleted {
    Namespace,
    Definition,
    /// What a pod template names under these keys.
    Named(&'static [[&'static str; 2]]),
}

impl<'a> Deletion<'a> {
    pub fn of(request: &'a Request) -> Option<Self> {
        let deleted = match (request.resource.group.as_str(), request.resource.resource.as_str()) {
            _ if request.operation != "DELETE" || !request.sub_resource.is_empty() => return None,
            ("apiextensions.k8s.io", "customresourcedefinitions") => Deleted::Definition,
            ("", "namespaces") => Deleted::Namespace,
            ("", resource) => Deleted::Named(GUARDED.iter().find(|(_, plural, _)| *plural == resource)?.2),
            _ => return None,
        };
        Some(Self { request, deleted })
    }

    /// Why it must not happen, if so.
    pub async fn objection(&self, judge: &Judge, cluster: &Cluster, roster: &Roster) -> anyhow::Result<Option<String>> {
        let (stops, name) = (judge.stops().await?, self.request.object_name());
        match self.deleted {
            Deleted::Namespace => Ok(self.to_namespace(&stops, &judge.scope, &name)),
            Deleted::Definition => self.to_definition(&stops, &judge.scope, cluster, roster).await,
            Deleted::Named(_) => self.to_named(&stops, judge, cluster, roster).await,
        }
    }

    /// Of those that bind this user now.
    fn pauses<'s>(&self, stops: &'s Stops) -> impl Iterator<Item = &'s Pause> {
        let (user, is_bound) = (self.request.user(), self.request.exemption_of_user() == Exemption::Unspecified);
        stops.pauses.iter().filter(move |pause| is_bound && pause.binding("", user, chrono::Utc::now()).is_some())
    }

    /// Another user's hold on one of the resources that would go.
    fn hold_among(&self, stops: &Stops, goes: impl Fn(&ResourceKey) -> bool) -> Option<String> {
        let (user, now) = (self.request.user(), chrono::Utc::now());
        let going = stops.holds.iter().filter(|(key, _)| goes(key));
        let holds = going.flat_map(|(key, holds)| holds.iter().map(move |hold| (key, hold)));
        let binding = holds.filter(|(_, hold)| hold.is_active(now) && hold.holder.as_deref() != Some(user));
        binding.min_by_key(|(key, _)| *key).map(|(key, hold)| held(hold, &format!("{} {}", key.kind, key.name)))
    }

    fn to_namespace(&self, stops: &Stops, scope: &str, namespace: &str) -> Option<String> {
        let prefix = format!("{namespace}/");
        let pause = || self.pauses(stops).find(|pause| pause.selector.selects_within(scope, &prefix));
        self.hold_among(stops, |key| key.name.starts_with(&prefix))
            .or_else(|| Some(held(&pause()?.hold, "what is in it")))
            .map(|why| format!("Deleting the namespace {namespace} would delete all that is in it. {why}"))
    }

    /// The API server deletes a definition's objects without showing any webhook.
    async fn to_definition(
        &self,
        stops: &Stops,
        scope: &str,
        cluster: &Cluster,
        roster: &Roster,
    ) -> anyhow::Result<Option<String>> {
        let definition = self.request.old();
        let kind = kind_name(text_at(&definition, "spec.group"), text_at(&definition, "spec.names.kind"));
        let mut why = self.hold_among(stops, |key| key.kind == kind);
        let may_select = |pause: &&Pause| ["", &kind].contains(&pause.selector.kind.as_str());
        let pauses = Vec::from_iter(self.pauses(stops).filter(may_select));
        for namespace in roster.namespaces_of(&kind) {
            if why.is_none() && !pauses.is_empty() {
                why = list(cluster, roster, scope, &kind, namespace.as_deref()).await?.iter().find_map(|(key, _)| {
                    let pause = pauses.iter().find(|pause| pause.selector.selects_resource(key))?;
                    Some(held(&pause.hold, &format!("{kind} {}", key.name)))
                });
            }
        }
        Ok(why.map(|why| format!("Deleting the definition of {kind} would delete all its objects. {why}")))
    }

    async fn to_named(
        &self,
        stops: &Stops,
        judge: &Judge,
        cluster: &Cluster,
        roster: &Roster,
    ) -> anyhow::Result<Option<String>> {
        let (namespace, name) = (&self.request.namespace, self.request.object_name());
        for kind in self.kinds_with_stops(stops, &judge.scope, &format!("{namespace}/")) {
            for (key, workload) in list(cluster, roster, &judge.scope, kind, Some(namespace)).await? {
                if let Some(why) = self.to_workload(judge, stops, &key, &workload, &name).await? {
                    return Ok(Some(format!("{} {} needs {name}, and {why}", key.kind, key.name)));
                }
            }
        }
        Ok(None)
    }

    /// Those that may have a pod template, and a hold or pause on some object whose name starts with `prefix`.
    fn kinds_with_stops<'s>(&self, stops: &'s Stops, scope: &str, prefix: &str) -> BTreeSet<&'s str> {
        let workloads = || KNOWN_KINDS.iter().filter(|known| !known.template.is_empty()).map(|known| known.name);
        let held = stops.holds.keys().filter(|key| key.name.starts_with(prefix));
        let mut kinds = BTreeSet::from_iter(held.map(|key| key.kind.as_str()));
        for pause in self.pauses(stops).filter(|pause| pause.selector.selects_within(scope, prefix)) {
            match pause.selector.kind.as_str() {
                "" => kinds.extend(workloads()),
                kind => drop(kinds.insert(kind)),
            }
        }
        kinds.retain(|kind| KNOWN_KINDS.iter().all(|known| known.name != *kind || !known.template.is_empty()));
        kinds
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
            exemption: self.request.exemption_of_user().into(),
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
            if member.as_str() == Some(name)
                && matches!(self.deleted, Deleted::Named(under) if under.contains(&[parent, key]))
            {
                places.push(place);
            } else {
                self.find(member, &place, key, name, places);
            }
        }
    }
}

/// Nothing, if the agent does not watch the kind.
async fn list(
    cluster: &Cluster,
    roster: &Roster,
    scope: &str,
    kind: &str,
    namespace: Option<&str>,
) -> anyhow::Result<Vec<(ResourceKey, Value)>> {
    let Some(resource) = roster.resource_of(kind) else { return Ok(Vec::new()) };
    let (api, all) = (api(cluster, &resource, namespace), ListParams::default());
    let listed = tokio::time::timeout(PATIENCE_WITH_THE_CLUSTER, api.list(&all)).await;
    let listed = listed.ok().and_then(Result::ok).with_context(|| format!("the cluster did not list {kind}"))?;
    let with_key = |item: &Unparsed| {
        let name = resource_name(item.metadata.namespace.as_deref(), item.metadata.name.as_deref()?);
        Some((ResourceKey { scope: scope.into(), kind: kind.into(), name: name.into() }, item.parse().ok()?))
    };
    Ok(listed.items.iter().filter_map(with_key).collect())
}
