//! Checks manifests against the cluster's kinds and the broker's policies, before anything is written.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use tokio::time::Instant;

use super::Manifest;
use super::reconcile::Reconciler;
use crate::calls::Place;
use crate::cluster::kinds::{self, Kind, Kinds, kind_name};
use crate::cluster::metadata::{annotation, strip};
use crate::cluster::policies::{Drafter, Governed};
use crate::custody::NAMESPACE;
use crate::object::{Identity, path, text_at};
use fieldwarden_client::describe_error;
use fieldwarden_core::document::escape;
use fieldwarden_core::document::{Value, json};
use fieldwarden_core::engine::name_some;
use fieldwarden_core::policy::Policy;

pub const DEFINITION: &str = "apiextensions.k8s.io.CustomResourceDefinition";
const MOST_MISTAKES_NAMED: usize = 20;

pub struct Object {
    pub identity: Identity,
    pub desired: Value,
    /// `None` if the cluster no longer has the kind.
    pub governed: Option<Governed>,
}

/// Whether other objects may need it to exist.
pub fn is_foundation(object: &Identity) -> bool {
    [DEFINITION, NAMESPACE].contains(&object.kind.as_str())
}

impl Object {
    /// Its kind's policy, if the broker does not have that yet.
    pub fn drafted_policy(&self) -> Option<&Policy> {
        self.governed.as_ref().filter(|governed| governed.draft.is_some()).map(|governed| &*governed.policy)
    }

    pub fn place(&self) -> Option<Place<'_>> {
        let Identity { namespace, name, .. } = &self.identity;
        Some(Place { resource: &self.governed.as_ref()?.resource, namespace: namespace.as_deref(), name })
    }
}

pub struct Plan {
    pub objects: Vec<Object>,
    /// Those of the objects, and of the hooks that are skipped.
    pub named: BTreeSet<Identity>,
}

pub struct Planner<'r> {
    reconciler: &'r Reconciler<'r>,
    drafter: Drafter<'r>,
    pub kinds: Kinds,
    governed: HashMap<String, Governed>,
}

/// Whether Helm would run a hook with these events. An apply stops for any but a test, so that a chart's first deploy shows it.
fn would_run(events: &str, is_apply: bool) -> bool {
    events
        .split(',')
        .map(str::trim)
        .any(|event| if is_apply { !event.starts_with("test") } else { event.ends_with("-delete") })
}

fn kind_of(document: &Value) -> String {
    kind_name(
        text_at(document, "apiVersion").rsplit_once('/').map_or("", |(group, _)| group),
        text_at(document, "kind"),
    )
}

impl<'r> Planner<'r> {
    pub fn new(reconciler: &'r Reconciler<'r>, kinds: Kinds) -> Self {
        Self { reconciler, drafter: Drafter::new(&reconciler.cluster), kinds, governed: HashMap::new() }
    }

    /// Reports all mistakes at once. Only what `is_declared` needs to be in the version of its policy.
    pub async fn plan(&mut self, manifests: Vec<Manifest>, is_declared: bool) -> anyhow::Result<Plan> {
        let definitions = manifests.iter().filter(|manifest| kind_of(&manifest.document) == DEFINITION);
        for kind in definitions.filter_map(|manifest| Kind::defined_by(&manifest.document)) {
            self.kinds.entry(kind.name.clone()).or_insert(kind);
        }
        let (mut objects, mut named, mut mistakes, mut hooks) = (Vec::new(), BTreeMap::new(), Vec::new(), Vec::new());
        for Manifest { origin, document } in manifests {
            let hook = annotation(&document, "helm.sh/hook");
            let is_hook = hook.is_some();
            if let Some(hook) = hook.filter(|hook| !self.reconciler.options.skip_hooks && would_run(hook, is_declared))
            {
                let name = self.identify(&document).map_or(origin, |identity| identity.to_string());
                hooks.push(format!("{name} ({})", escape(hook)));
                continue;
            }
            let planned = match self.identify(&document) {
                Ok(identity) if is_hook => {
                    self.reconciler.note(format!("warning: skipping {identity}, which is a Helm hook or test"));
                    named.entry(identity).or_insert(None);
                    continue;
                }
                Err(_) if is_hook => {
                    self.reconciler.note(format!("warning: skipping {origin}, which is a Helm hook or test"));
                    continue;
                }
                Ok(identity) => match named.insert(identity.clone(), Some(origin.clone())).flatten() {
                    Some(first) => Err(anyhow!("{identity} is also in {first}; keep one")),
                    None => self.object(identity, document, is_declared).await,
                },
                Err(error) => Err(error),
            };
            match planned {
                Ok(object) => objects.push(object),
                Err(error) if error.is::<tonic::Status>() => return Err(error),
                Err(error) => mistakes.push(format!("{origin}: {}", describe_error(&*error))),
            }
        }
        ensure!(
            hooks.is_empty(),
            "nothing was written, as the input has Helm hooks, which this cannot run: {}; run them yourself, and pass --skip-hooks",
            name_some(hooks.iter())
        );
        let more = mistakes
            .len()
            .checked_sub(MOST_MISTAKES_NAMED)
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more"));
        mistakes.truncate(MOST_MISTAKES_NAMED);
        ensure!(
            mistakes.is_empty(),
            "nothing was written, as the input has mistakes:\n  {}",
            Vec::from_iter(mistakes.into_iter().chain(more)).join("\n  ")
        );
        ensure!(!objects.is_empty(), "the input has no objects but Helm's hooks");
        Ok(Plan { objects, named: named.into_keys().collect() })
    }

    fn identify(&self, document: &Value) -> anyhow::Result<Identity> {
        ensure!(document.as_object().is_some(), "it is {}, not a Kubernetes object", document.kind());
        for key in ["apiVersion", "kind", "metadata.name"] {
            ensure!(!text_at(document, key).is_empty(), "it needs `{key}`, as text");
        }
        let (kind, name) = (kind_of(document), text_at(document, "metadata.name").to_owned());
        let known = self.kinds.get(&kind).with_context(|| kinds::unknown(&self.kinds, &kind))?;
        let own =
            document.at(&path(&["metadata", "namespace"])).filter(|own| !own.is_null() && own.as_str() != Some(""));
        let own = own.map(|own| own.as_str().context("its `metadata.namespace` needs quotes")).transpose()?;
        let namespace = known.is_namespaced.then(|| own.unwrap_or(self.reconciler.namespace()).to_owned());
        // They become part of a URL.
        let is_segment = |name: &String| {
            !name.contains(['/', '%', '?', '#']) && !name.contains(char::is_whitespace) && name != "." && name != ".."
        };
        ensure!(
            is_segment(&name) && namespace.iter().all(is_segment),
            "its name and namespace may not have spaces, `/`, `%`, `?` or `#`"
        );
        Ok(Identity { kind, namespace, name })
    }

    async fn governed(&mut self, kind: &str) -> anyhow::Result<Option<Governed>> {
        if let Some(known) = self.kinds.get(kind).filter(|_| !self.governed.contains_key(kind)) {
            self.governed.insert(kind.to_owned(), self.drafter.governed(&self.reconciler.remote, known).await?);
        }
        Ok(self.governed.get(kind).cloned())
    }

    async fn object(&mut self, identity: Identity, mut desired: Value, is_declared: bool) -> anyhow::Result<Object> {
        let governed = self.governed(&identity.kind).await?;
        let given = text_at(&desired, "apiVersion");
        if let Some(right) = governed
            .as_ref()
            .map(|governed| &governed.resource.api_version)
            .filter(|right| is_declared && *right != given)
        {
            bail!(
                "{identity} is in {given}, but its policy describes {right}; write `apiVersion: {right}`, or change the policy's `targetVersion`"
            );
        }
        strip(&mut desired);
        let place = path(&["metadata", "namespace"]);
        match &identity.namespace {
            Some(namespace) => desired.set(&place, namespace.as_str().into())?,
            None => desired.unset(&place),
        }
        json::parse_document(&desired.to_string()).map_err(|error| anyhow!("{identity} {error}"))?;
        Ok(Object { identity, desired, governed })
    }

    /// Gives the broker the policies that it lacks, except in a dry run.
    pub async fn store_drafts(&mut self, mut objects: Vec<Object>) -> anyhow::Result<Vec<Object>> {
        if !self.reconciler.options.dry_run {
            for governed in self.governed.values_mut() {
                governed.store(&self.reconciler.remote).await?;
            }
            objects.iter_mut().filter_map(|object| object.governed.as_mut()).for_each(|governed| governed.draft = None);
        }
        Ok(objects)
    }

    /// Waits until the cluster serves the new kinds that `objects` have.
    pub async fn await_definitions(&self, objects: &[Object], timeout: Duration) -> anyhow::Result<()> {
        let is_new = |kind: &&String| self.kinds.get(*kind).is_some_and(|kind| kind.definition.is_some());
        let (mut awaited, deadline) = (
            BTreeSet::from_iter(objects.iter().map(|object| &object.identity.kind).filter(is_new)),
            Instant::now() + timeout,
        );
        while let Some(kind) = awaited.first() {
            ensure!(
                Instant::now() < deadline,
                "the cluster does not serve {kind} yet; see the status of its definition"
            );
            tokio::time::sleep(Duration::from_millis(100)).await;
            let served = kinds::discover(&self.reconciler.cluster).await?;
            awaited.retain(|kind| !served.contains_key(*kind));
        }
        Ok(())
    }

    pub async fn locate(&mut self, identities: Vec<Identity>) -> anyhow::Result<Vec<Object>> {
        let mut objects = Vec::new();
        for identity in identities {
            if !self.kinds.contains_key(&identity.kind) {
                let checked = kinds::ensure_gone(&self.reconciler.cluster, &identity.kind).await;
                checked.with_context(|| format!("nothing was pruned, as {identity} may still exist"))?;
            }
            objects.push(Object {
                governed: self.governed(&identity.kind).await?,
                identity,
                desired: Value::empty_object(),
            });
        }
        Ok(objects)
    }
}
