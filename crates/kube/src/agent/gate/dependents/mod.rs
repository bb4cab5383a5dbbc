//! Refuses a deletion that would take something held along: that of its Namespace, its definition or its owner, or of
//! what its pod template names.

mod needs;
mod owners;

use std::time::Duration;

use anyhow::Context;
use fieldwarden_client::proto::Exemption;
use fieldwarden_core::document::Value;
use fieldwarden_core::engine::{Hold, Pause, ResourceKey, held};
use kube::api::ListParams;

use super::judge::{Judge, Stops};
use super::review::Request;
use crate::agent::roster::Roster;
use crate::agent::snapshot::Unparsed;
use crate::agent::watch::api;
use crate::cluster::Cluster;
use crate::object::{kind_name, resource_name, text_at};
pub use needs::guarded_kinds;

const PATIENCE_WITH_THE_CLUSTER: Duration = Duration::from_secs(2);
const DEFINITIONS: (&str, &str) = ("apiextensions.k8s.io", "customresourcedefinitions");

pub struct Deletion<'a> {
    pub request: &'a Request,
    pub judge: &'a Judge,
    pub cluster: &'a Cluster,
    pub roster: &'a Roster,
    pub stops: &'a Stops,
}

/// Whether the gate judges this deletion even if the agent does not watch its kind.
pub fn is_guarded(request: &Request) -> bool {
    request.is_deletion() && (request.group_and_resource() == DEFINITIONS || needs::named_under(request).is_some())
}

impl Deletion<'_> {
    /// Why it must not happen, if so.
    pub async fn objection(&self) -> anyhow::Result<Option<String>> {
        let of_its_kind = async {
            match self.request.group_and_resource() {
                ("", "namespaces") => Ok(self.to_namespace()),
                DEFINITIONS => self.to_definition().await,
                _ => self.to_needed().await,
            }
        };
        let (of_its_kind, as_owner) = tokio::join!(of_its_kind, self.to_owner());
        if as_owner.is_some() { Ok(as_owner) } else { of_its_kind }
    }

    /// Those that bind this user now.
    fn pauses(&self) -> impl Iterator<Item = &Pause> {
        let (user, is_bound) = (self.request.user(), self.request.exemption_of_user() == Exemption::Unspecified);
        self.stops.pauses.iter().filter(move |pause| is_bound && pause.binding("", user, chrono::Utc::now()).is_some())
    }

    /// Those that bind this user now, in the order of their resources.
    fn holds_among(&self, is_among: impl Fn(&ResourceKey) -> bool) -> Vec<(&ResourceKey, &Hold)> {
        let (user, now) = (self.request.user(), chrono::Utc::now());
        let binds = |hold: &&Hold| hold.is_active(now) && hold.holder.as_deref() != Some(user);
        let among = self.stops.holds.iter().filter(|(key, _)| is_among(key));
        let mut holds = Vec::from_iter(among.filter_map(|(key, holds)| Some((key, holds.iter().find(binds)?))));
        holds.sort_by_key(|(key, _)| *key);
        holds
    }

    fn to_namespace(&self) -> Option<String> {
        let namespace = self.request.object_name();
        let prefix = format!("{namespace}/");
        let pause = || self.pauses().find(|pause| pause.selector.selects_within(&self.judge.scope, &prefix));
        let of_hold = self.holds_among(|key| key.name.starts_with(&prefix)).into_iter().next().map(tell);
        let why = of_hold.or_else(|| Some(held(&pause()?.hold, "what is in it")))?;
        Some(format!("Deleting the namespace {namespace} would delete all that is in it. {why}"))
    }

    /// The API server deletes a definition's objects without showing any webhook.
    async fn to_definition(&self) -> anyhow::Result<Option<String>> {
        let definition = self.request.old();
        let kind = kind_name(text_at(&definition, "spec.group"), text_at(&definition, "spec.names.kind"));
        let mut why = self.holds_among(|key| key.kind == kind).into_iter().next().map(tell);
        let pauses = Vec::from_iter(self.pauses().filter(|pause| ["", &kind].contains(&pause.selector.kind.as_str())));
        for namespace in self.roster.namespaces_of(&kind) {
            if why.is_none() && !pauses.is_empty() {
                why = self.list(&kind, namespace.as_deref()).await?.iter().find_map(|(key, _)| {
                    Some(tell((key, &pauses.iter().find(|pause| pause.selector.selects_resource(key))?.hold)))
                });
            }
        }
        Ok(why.map(|why| format!("Deleting the definition of {kind} would delete all its objects. {why}")))
    }

    /// Nothing, if the agent does not watch the kind.
    async fn list(&self, kind: &str, namespace: Option<&str>) -> anyhow::Result<Vec<(ResourceKey, Value)>> {
        let Some(setup) = self.roster.setup_of(kind) else { return Ok(Vec::new()) };
        let (api, all) = (api(self.cluster, &setup.resource, namespace), ListParams::default());
        let listed = tokio::time::timeout(PATIENCE_WITH_THE_CLUSTER, api.list(&all)).await;
        let listed = listed.ok().and_then(Result::ok).with_context(|| format!("the cluster did not list {kind}"))?;
        let with_key = |item: &Unparsed| {
            let name = resource_name(item.metadata.namespace.as_deref(), item.metadata.name.as_deref()?);
            let key = ResourceKey { scope: self.judge.scope.as_str().into(), kind: kind.into(), name: name.into() };
            Some((key, item.parse().ok()?))
        };
        Ok(listed.items.iter().filter_map(with_key).collect())
    }
}

fn tell((key, hold): (&ResourceKey, &Hold)) -> String {
    held(hold, &format!("{} {}", key.kind, key.name))
}
