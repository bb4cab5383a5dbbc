//! A held workload cannot do without the ConfigMaps, Secrets and claims that its pods use.

use std::collections::BTreeSet;

use fieldwarden_client::proto::{Admission, AdmitRequest, AdmitRound, Reason, ResourceRef};
use fieldwarden_core::document::{Path, Segment, Value};
use fieldwarden_core::engine::ResourceKey;
use fieldwarden_core::engine::known_kinds::KNOWN_KINDS;
use kube::api::{ApiResource, GroupVersionKind};

use super::Deletion;
use crate::agent::gate::registration::Judgeable;
use crate::agent::gate::review::{Request, gated_part};
use crate::agent::roster::KindSetup;
use crate::object::{kind_name, path, text_at};

/// The key that leads to an object or a list of them, and the key of the name in it.
type Keys = &'static [[&'static str; 2]];

const CLAIMS: &str = "persistentvolumeclaims";

/// Each with its plural, and the keys under which a pod template names one.
const GUARDED: [(&str, &str, Keys); 4] = [
    ("Namespace", "namespaces", &[]),
    ("ConfigMap", "configmaps", &[["configMap", "name"], ["configMapRef", "name"], ["configMapKeyRef", "name"]]),
    ("PersistentVolumeClaim", CLAIMS, &[["persistentVolumeClaim", "claimName"]]),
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

pub(super) fn named_under(request: &Request) -> Option<Keys> {
    GUARDED.iter().find(|(_, plural, _)| request.group_and_resource() == ("", *plural)).map(|(_, _, keys)| *keys)
}

impl Deletion<'_> {
    pub(super) async fn to_needed(&self) -> anyhow::Result<Option<String>> {
        let Some(keys) = named_under(self.request) else { return Ok(None) };
        let (namespace, name) = (&self.request.namespace, self.request.object_name());
        for kind in self.kinds_with_stops(&format!("{namespace}/")) {
            for (key, workload) in self.list(kind, Some(namespace)).await? {
                if !self.stops.concerns(&key) || !text_at(&workload, "metadata.deletionTimestamp").is_empty() {
                    continue;
                }
                // Whoever may not take the name out of the workload may not delete what it names. Its own data goes
                // only by the hand of one who may delete it all.
                let before = gated_part(&workload);
                let is_own_data = self.request.resource.resource == CLAIMS && is_own_claim(&name, &workload);
                let after = if is_own_data { None } else { Some(renamed(&before, &name, keys)?) };
                if after.as_ref() != Some(&before)
                    && let Some(why) = self.to_write(&key, text_at(&workload, "metadata.uid"), (before, after)).await?
                {
                    return Ok(Some(format!("{} {} needs {name}. {why}", key.kind, key.name)));
                }
            }
        }
        Ok(None)
    }

    /// Those that may have a pod template, and a hold or pause on some object whose name starts with `prefix`.
    fn kinds_with_stops(&self, prefix: &str) -> BTreeSet<&str> {
        let workloads = || KNOWN_KINDS.iter().filter(|known| !known.template.is_empty()).map(|known| known.name);
        let held = self.stops.holds.keys().filter(|key| key.name.starts_with(prefix));
        let mut kinds = BTreeSet::from_iter(held.map(|key| key.kind.as_str()));
        for pause in self.pauses().filter(|pause| pause.selector.selects_within(&self.judge.scope, prefix)) {
            match pause.selector.kind.as_str() {
                "" => kinds.extend(workloads()),
                kind => drop(kinds.insert(kind)),
            }
        }
        kinds.retain(|kind| KNOWN_KINDS.iter().all(|known| known.name != *kind || !known.template.is_empty()));
        kinds
    }

    async fn to_write(
        &self,
        key: &ResourceKey,
        uid: &str,
        (before, after): (Value, Option<Value>),
    ) -> anyhow::Result<Option<String>> {
        let (kind, name, scope) = (key.kind.to_string(), key.name.to_string(), self.judge.scope.clone());
        let question = AdmitRequest {
            resource: Some(ResourceRef { kind, name, scope }),
            uid: uid.to_owned(),
            before_json: before.to_string(),
            after_json: after.as_ref().map(Value::to_string).unwrap_or_default(),
            user: self.request.user().to_owned(),
            exemption: self.request.exemption_of_user().into(),
            validate_only: true,
            kubernetes: true,
            round: AdmitRound::Last.into(),
            ..Default::default()
        };
        let answer = self.judge.ask(question).await?;
        // The answer's own messages would name the places as they were renamed.
        let held = answer.fields.iter().find(|field| field.reason() == Reason::Held);
        let why = held.map_or_else(|| answer.messages.join(" "), |field| field.message.clone());
        Ok((answer.admission() == Admission::Refuse).then_some(why))
    }
}

/// `workload` with another name wherever it has `name` under `keys`.
fn renamed(workload: &Value, name: &str, keys: Keys) -> anyhow::Result<Value> {
    fn find(value: &Value, (path, parent): (&Path, &str), (name, keys): (&str, Keys), places: &mut Vec<Path>) {
        for (index, item) in value.as_list().unwrap_or_default().iter().enumerate() {
            find(item, (&path.child(Segment::Index(index)), parent), (name, keys), places);
        }
        for (key, member) in value.as_object().into_iter().flat_map(|members| members.iter()) {
            let place = path.child(Segment::Key(key.clone()));
            if member.as_str() == Some(name) && keys.contains(&[parent, key]) {
                places.push(place);
            } else {
                find(member, (&place, key), (name, keys), places);
            }
        }
    }
    let (mut places, mut renamed) = (Vec::new(), workload.clone());
    find(workload, (&Path::default(), ""), (name, keys), &mut places);
    places.iter().try_for_each(|place| renamed.set(place, format!("{name}-deleted").into()))?;
    Ok(renamed)
}

/// A StatefulSet names each claim after its template, itself and the pod's number.
fn is_own_claim(claim: &str, workload: &Value) -> bool {
    let templates = workload.at(&path(&["spec", "volumeClaimTemplates"])).and_then(Value::as_list);
    templates.into_iter().flatten().any(|template| {
        let start = format!("{}-{}-", text_at(template, "metadata.name"), text_at(workload, "metadata.name"));
        claim.strip_prefix(&start).is_some_and(|number| number.parse::<u32>().is_ok())
    })
}
