//! Turns an admission review into a question for the broker.

use anyhow::{anyhow, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::last_applied::{manifest, without_dropped};
use super::surroundings::Surroundings;
use crate::agent::roster::KindSetup;
use crate::cluster::metadata::writer_between;
use crate::object::metadata_list;
use crate::object::{Identity, annotations, path, text_at};
use fieldwarden_client::proto::{AdmitRequest, Exemption, ResourceRef};
use fieldwarden_core::document::{Path, Value, json, shell_word};
use fieldwarden_core::engine::known_writers::is_control_plane;

pub const MANAGED_FIELDS: &[&str] = &["metadata", "managedFields"];

/// The broker is not asked about these. The server sets most.
pub const UNGATED: [&[&str]; 10] = [
    &["status"],
    &["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"],
    &["metadata", "creationTimestamp"],
    &["metadata", "deletionGracePeriodSeconds"],
    &["metadata", "deletionTimestamp"],
    &["metadata", "generation"],
    &["metadata", "resourceVersion"],
    &["metadata", "selfLink"],
    &["metadata", "uid"],
    MANAGED_FIELDS,
];

/// Not kube's type, which decodes the objects: a patch has to fit them exactly as they were sent.
#[derive(Deserialize)]
pub struct AdmissionReview {
    pub request: Request,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct Request {
    pub uid: String,
    pub resource: Resource,
    pub namespace: String,
    name: String,
    pub operation: String,
    pub sub_resource: String,
    user_info: User,
    object: Option<Box<RawValue>>,
    old_object: Option<Box<RawValue>>,
    options: Option<Options>,
    pub dry_run: bool,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Resource {
    pub group: String,
    version: String,
    pub resource: String,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct User {
    username: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    field_manager: Option<String>,
    propagation_policy: Option<String>,
    orphan_dependents: Option<bool>,
}

impl Request {
    /// In the deletion of a collection, only each object has its name.
    pub fn object_name(&self) -> String {
        if self.name.is_empty() { text_at(&self.old(), "metadata.name").to_owned() } else { self.name.clone() }
    }

    /// The object before the write, or null.
    pub fn old(&self) -> Value {
        self.old_object.as_ref().and_then(|text| json::parse_document(text.get()).ok()).unwrap_or_default()
    }

    pub fn group_and_resource(&self) -> (&str, &str) {
        (&self.resource.group, &self.resource.resource)
    }

    pub fn is_deletion(&self) -> bool {
        self.operation == "DELETE" && self.sub_resource.is_empty()
    }

    /// Whether a deletion leaves what the object owns.
    pub fn orphans(&self) -> bool {
        self.options.as_ref().is_some_and(|options| {
            options.propagation_policy.as_deref() == Some("Orphan") || options.orphan_dependents == Some(true)
        })
    }

    /// What does not bind the user, as one of Kubernetes' own controllers. Their clean-up can wait for a hold, but
    /// pods must always be able to go.
    pub fn exemption_of_user(&self) -> Exemption {
        match () {
            () if !is_control_plane(self.user()) => Exemption::Unspecified,
            () if self.is_deletion() && self.group_and_resource() != ("", "pods") => Exemption::AllButHolds,
            () => Exemption::All,
        }
    }

    pub fn user(&self) -> &str {
        &self.user_info.username
    }

    fn field_manager(&self) -> Option<&str> {
        self.options.as_ref()?.field_manager.as_deref().filter(|name| !name.is_empty())
    }
}

/// A write that the broker is to be asked about.
pub struct ReviewedWrite<'r> {
    request: &'r Request,
    identity: Identity,
    /// Before and after, as the server sent them.
    pub objects: [Option<Value>; 2],
    /// The same, as the broker is to see them.
    pub documents: [Option<Value>; 2],
    reads_managed_fields: bool,
    is_reconciler: bool,
}

pub fn gated_part(object: &Value) -> Value {
    let mut document = object.clone();
    UNGATED.iter().for_each(|keys| drop(document.take(&path(keys))));
    document
}

/// Gives `document` what `object` has at `keys`.
pub fn copy(document: &mut Value, keys: &[&str], object: &Value) {
    if let Some(value) = object.at(&path(keys)) {
        // The way is only of keys, so there is always a place.
        let _ = document.set(&path(keys), value.clone());
    }
}

/// A `Scale`, as the part of its object that it stands for. It leaves out a count of zero.
fn scaled_part(scale: &Value, count: &Path) -> Value {
    let mut document = Value::empty_object();
    let _ = document.set(count, scale.at(&path(&["spec", "replicas"])).cloned().unwrap_or(Value::Int(0)));
    document
}

impl<'r> ReviewedWrite<'r> {
    /// `None` if there is nothing to ask.
    pub fn of(
        request: &'r Request,
        kind: String,
        setup: &KindSetup,
        count: Option<Path>,
        reconcilers: &[String],
    ) -> anyhow::Result<Option<Self>> {
        let count = count.filter(|_| request.sub_resource == "scale");
        if !request.sub_resource.is_empty() && count.is_none() {
            return Ok(None);
        }
        let (given, right) = (&request.resource.version, &setup.resource.version);
        ensure!(given == right, "the webhook is registered for {given} of {kind}, and its policy describes {right}");
        let parse = |text: &Option<Box<RawValue>>| {
            text.as_ref()
                .map(|text| json::parse_document(text.get()).map_err(|error| anyhow!("the object {error}")))
                .transpose()
        };
        let objects = [parse(&request.old_object)?, parse(&request.object)?];
        let Some(named) = objects.iter().flatten().next() else { return Ok(None) };
        let name = ["metadata.name", "metadata.generateName"]
            .map(|keys| text_at(named, keys))
            .into_iter()
            .find(|name| !name.is_empty());
        let identity = Identity {
            kind,
            namespace: setup.is_namespaced.then(|| request.namespace.clone()),
            name: name.unwrap_or_default().to_owned(),
        };

        // The server is about to answer with a conflict, on which the writer tries again. A refusal would hide that.
        let versions = objects
            .each_ref()
            .map(|object| object.as_ref().map_or("", |object| text_at(object, "metadata.resourceVersion")));
        // "0" asks for no check at all.
        let is_outdated = !versions.contains(&"") && versions[1] != "0" && versions[0] != versions[1];

        let part =
            |object: &Value| count.as_ref().map_or_else(|| gated_part(object), |count| scaled_part(object, count));
        let documents = objects.each_ref().map(|object| object.as_ref().map(part));

        let reads_managed_fields = setup.reads_managed_fields && count.is_none();
        // Flux may act as a tenant's service account. A person's `flux diff` has its field manager too.
        let (user, manager) = (&request.user_info.username, request.field_manager());
        let is_reconciler = reconcilers.iter().any(|name| name == user)
            || (manager == Some("kustomize-controller") && user.starts_with("system:serviceaccount:"));
        // A reconciler that changes nothing may have stopped wanting what it was kept from.
        let is_news = (documents[0] != documents[1] || is_reconciler) && !is_outdated && !identity.name.is_empty();
        Ok(is_news.then_some(Self { request, identity, objects, documents, reads_managed_fields, is_reconciler }))
    }

    pub fn writer(&self) -> String {
        let [old, new] = self.objects.each_ref().map(|object| object.as_ref().unwrap_or(&Value::Null));
        self.request.field_manager().map_or_else(|| writer_between(old, new), str::to_owned)
    }

    pub fn question(&self, scope: &str, surroundings: &Surroundings) -> AdmitRequest {
        let (request, Identity { kind, .. }) = (self.request, &self.identity);
        let [old, new] = self.objects.each_ref().map(|object| object.as_ref().unwrap_or(&Value::Null));
        let [mut before, mut after] = self.documents.clone();
        before.iter_mut().filter(|_| self.reads_managed_fields).for_each(|before| copy(before, MANAGED_FIELDS, old));
        // The watch shows neither, so with them a creation would not be known again.
        if let (None, Some(created)) = (&before, &mut after) {
            ["apiVersion", "kind"].iter().for_each(|key| drop(created.take(&path(&[key]))));
        }
        let writer = self.writer();
        // These list what the writer has set, and under server-side apply all that it declares.
        let own = metadata_list(new, "managedFields").iter().filter(|entry| text_at(entry, "manager") == writer);
        let manifests = [old, new].map(manifest);
        let own = Vec::from_iter(own.map(|entry| match (entry.get("fieldsV1"), &manifests) {
            (Some(fields), [Some(earlier), Some(sent)]) => {
                let mut entry = entry.clone();
                let fields = without_dropped(fields, [Some(earlier), Some(sent)]).unwrap_or_else(Value::empty_object);
                let _ = entry.set(&path(&["fieldsV1"]), fields);
                entry
            }
            _ => entry.clone(),
        }));
        if let Some(after) = after.as_mut().filter(|_| self.reads_managed_fields && !own.is_empty()) {
            // The way is only of keys, so there is always a place.
            let _ = after.set(&path(MANAGED_FIELDS), Value::list(own));
        }
        AdmitRequest {
            resource: Some(ResourceRef {
                kind: kind.clone(),
                name: self.identity.resource_name(),
                scope: scope.to_owned(),
            }),
            uid: text_at(old, "metadata.uid").to_owned(),
            before_version: text_at(old, "metadata.resourceVersion").parse().unwrap_or_default(),
            writer,
            reconciler: self.is_reconciler,
            user: request.user_info.username.clone(),
            exemption: self.exemption(surroundings).into(),
            context_json: surroundings.context(&self.identity, before.as_ref()),
            annotations: self.documents.iter().flatten().flat_map(annotations).collect(),
            before_json: before.as_ref().map(Value::to_string).unwrap_or_default(),
            after_json: after.as_ref().map(Value::to_string).unwrap_or_default(),
            validate_only: request.dry_run,
            kubernetes: true,
            ..Default::default()
        }
    }

    /// A leader that cannot renew its lock stops, and nobody could take over.
    fn only_renews_a_lock(&self) -> bool {
        let record = path(&["metadata", "annotations", "control-plane.alpha.kubernetes.io/leader"]);
        let [before, Some(after)] = &self.documents else { return false };
        let rest = |document: &Value| {
            let mut rest = document.clone();
            let _ = rest.set(&record, Value::Null);
            rest
        };
        let is_only_lock = || {
            after.as_object().is_some_and(|all| {
                all.iter().all(|(key, _)| ["apiVersion", "kind", "metadata"].contains(&key.as_str()))
            })
        };
        after.at(&record).is_some() && before.as_ref().map_or_else(is_only_lock, |before| rest(before) == rest(after))
    }

    /// The same in both rounds if no other webhook has changed the write. `after` is what the first has made of it.
    pub fn fingerprint(&self, after: Option<&Value>) -> [u8; 32] {
        let old = self.objects[0].as_ref().unwrap_or(&Value::Null);
        let [uid, version] = ["metadata.uid", "metadata.resourceVersion"].map(|keys| text_at(old, keys));
        let after = after.map(|after| gated_part(after).canonical().to_string());
        Sha256::digest(format!("{:?}", (self.request.user(), uid, version, self.request.dry_run, after))).into()
    }

    /// What to run if a deploy that removes the autoscaler was meant to set `count`.
    pub fn way_to_scale(&self, count: &str) -> Option<String> {
        let Identity { namespace, name, .. } = &self.identity;
        let (object, namespace) =
            (shell_word(&format!("{}/{name}", self.request.resource.resource)), shell_word(namespace.as_ref()?));
        let command = format!("kubectl scale {object} -n {namespace} --replicas={}", count.parse::<u32>().ok()?);
        (!self.is_reconciler)
            .then(|| format!("If this deploy removes the autoscaler, the old count still stays. Then run: {command}"))
    }

    fn exemption(&self, surroundings: &Surroundings) -> Exemption {
        let is_ending =
            self.objects[0].as_ref().is_some_and(|old| !text_at(old, "metadata.deletionTimestamp").is_empty())
                || self.identity.namespace.as_ref().is_some_and(|namespace| surroundings.is_ending(namespace));
        let owners = self
            .objects
            .iter()
            .flatten()
            .filter_map(|object| object.at(&path(&["metadata", "ownerReferences"]))?.as_list());
        match () {
            () if is_ending => Exemption::All,
            () if self.request.sub_resource == "scale" => Exemption::AllButHolds,
            () if is_control_plane(self.request.user()) => self.request.exemption_of_user(),
            () if self.only_renews_a_lock() => Exemption::Pauses,
            () if owners.flatten().any(|owner| owner.get("controller") == Some(&Value::Bool(true))) => {
                Exemption::Pauses
            }
            () => Exemption::Unspecified,
        }
    }
}
