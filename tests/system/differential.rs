//! The same appliers, against real server-side apply and against the engine with an imported policy.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fieldwarden_core::document::{Path, Segment, json};
use fieldwarden_core::engine::{Confirmation, Outcome, Proposal, ResourceKey, WriteResult, blame};
use fieldwarden_core::policy::{Policy, import};
use fieldwarden_core::scenario::{Broker, MemoryBroker};
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::cluster::Cluster;

const DEFINITION: &str = include_str!("../fixtures/widget.crd.yaml");
const STEPS_PER_HISTORY: usize = 10;
/// An item comes before what is in it.
const FIELDS: [&str; 14] = [
    "spec.size",
    "spec.labels.a",
    "spec.labels.b",
    "spec.selector",
    "spec.args",
    r#"spec.tags[="x"]"#,
    r#"spec.tags[="y"]"#,
    r#"spec.ports[port=53,protocol="TCP"]"#,
    r#"spec.ports[port=53,protocol="TCP"].weight"#,
    r#"spec.ports[port=53,protocol="TCP"].args"#,
    r#"spec.ports[port=53,protocol="TCP"].tags[="x"]"#,
    r#"spec.ports[port=53,protocol="UDP"]"#,
    r#"spec.ports[port=53,protocol="UDP"].weight"#,
    r#"spec.ports[port=53,protocol="UDP"].tags[="y"]"#,
];

/// What one applier wants: for each of its fields, which of two values. Items have only the one.
type Manifest = BTreeMap<&'static str, u8>;
type Owners = BTreeMap<String, BTreeSet<String>>;

fn varied(manifest: &Manifest, random: &mut StdRng) -> Manifest {
    let mut varied = manifest.clone();
    for _ in 0..random.random_range(1..5) {
        let field = *FIELDS.choose(random).unwrap();
        if varied.contains_key(field) && random.random_bool(0.7) {
            varied.retain(|other, _| !other.starts_with(field));
        } else {
            varied.extend(FIELDS.iter().filter(|item| field.starts_with(**item)).map(|item| (*item, 0)));
            varied.insert(field, if field.ends_with(']') { 0 } else { random.random_range(0..2) });
        }
    }
    varied
}

fn document(manifest: &Manifest) -> Value {
    let mut document = json!({"apiVersion": "example.com/v1", "kind": "Widget"});
    for (field, choice) in manifest {
        let mut place = &mut document;
        for segment in field.parse::<Path>().unwrap().segments() {
            place = match segment {
                Segment::Item { selector, .. } => item_of(place, json!(selector.to_item())),
                key => &mut place[key.key().unwrap().as_str()],
            };
        }
        match field.rsplit('.').next().unwrap() {
            "args" => *place = json!([7, choice]),
            "selector" => *place = json!({format!("key{choice}"): 1}),
            _ if field.ends_with(']') => {}
            _ => *place = json!(choice),
        }
    }
    document
}

/// Finds or adds an item. The default protocol is left out, as manifests do.
fn item_of(list: &mut Value, mut item: Value) -> &mut Value {
    if item["protocol"] == "TCP" {
        item = json!({"port": item["port"]});
    }
    if list.is_null() {
        *list = json!([]);
    }
    let items = list.as_array_mut().unwrap();
    let at = items.iter().position(|other| other.is_object() && other["protocol"] == item["protocol"]);
    let at = at.unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    });
    &mut items[at]
}

/// Without the order of keyed lists and sets, and without empty objects and lists.
fn comparable(key: &str, value: &Value) -> Option<Value> {
    match value {
        Value::Object(members) => {
            let kept = members.iter().filter_map(|(key, value)| Some((key, comparable(key, value)?)));
            Some(kept.collect::<BTreeMap<_, _>>()).filter(|kept| !kept.is_empty()).map(|kept| json!(kept))
        }
        Value::Array(items) if key != "args" => {
            let mut kept: Vec<_> = items.iter().filter_map(|item| comparable("", item)).collect();
            kept.sort_by_key(Value::to_string);
            (!kept.is_empty()).then(|| kept.into())
        }
        Value::Null => None,
        other => Some(other.clone()),
    }
}

fn add_managed_fields(path: String, fields: &Value, manager: &str, owners: &mut Owners) {
    let members = fields.as_object().unwrap();
    if FIELDS.contains(&path.as_str()) && (members.is_empty() || members.contains_key(".")) {
        owners.entry(path.clone()).or_default().insert(manager.to_owned());
    }
    for (key, inner) in members {
        let step = match key.split_once(':') {
            Some(("f", name)) => format!("{}{name}", if path.is_empty() { "" } else { "." }),
            Some(("v", value)) => format!("[={value}]"),
            Some(("k", keys)) => {
                let keys: Value = serde_json::from_str(keys).unwrap();
                format!("[port={},protocol={}]", keys["port"], keys["protocol"])
            }
            _ => continue,
        };
        add_managed_fields(format!("{path}{step}"), inner, manager, owners);
    }
}

/// Two objects in one API server: one written by server-side apply, and one with the engine's patches.
struct Twins {
    api: Api<DynamicObject>,
    applied: DynamicObject,
    patched: DynamicObject,
    broker: MemoryBroker,
    log: Vec<String>,
}

fn widgets() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk("example.com", "v1", "Widget"))
}

impl Twins {
    async fn new(cluster: &kube::Client, name: &str) -> Self {
        let api = Api::default_namespaced_with(cluster.clone(), &widgets());
        let create = async |side| {
            api.create(&Default::default(), &DynamicObject::new(&format!("{name}-{side}"), &widgets())).await.unwrap()
        };
        let (applied, patched) = (create("applied").await, create("patched").await);
        let imported = import::import(DEFINITION, Some("Widget"), None).unwrap().remove(0);
        let mut broker = MemoryBroker::default();
        broker.policy = Policy::load(&imported.text).0.map(Arc::new);
        Self { api, applied, patched, broker, log: vec![name.to_owned()] }
    }

    /// Whether it went through: by server-side apply, and by the engine.
    async fn apply(&mut self, manager: &str, manifest: &Manifest, force: bool) -> (bool, bool) {
        let document = document(manifest);
        self.log.push(format!("{manager} applies {} with force={force}", document["spec"]));
        let (name, params) =
            (self.applied.metadata.name.clone().unwrap(), PatchParams { force, ..PatchParams::apply(manager) });
        let is_applied = match self.api.patch(&name, &params, &Patch::Apply(&document)).await {
            Err(kube::Error::Api(status)) if status.code == 409 => false,
            applied => {
                self.applied = applied.unwrap();
                true
            }
        };
        (is_applied, self.reconcile(manager, &document, force).await)
    }

    async fn reconcile(&mut self, manager: &str, document: &Value, force: bool) -> bool {
        let parse = |value: Value| json::parse_document(&value.to_string()).unwrap();
        let (key, desired, live) = (ResourceKey::default(), parse(document.clone()), Some(parse(json!(self.patched))));
        let proposal =
            Proposal { manager: manager.into(), desired, live, force, all_or_nothing: true, ..Proposal::default() };
        let decision = self.broker.propose(&key, &proposal).unwrap();
        self.log.push(format!("  {}", decision.summary));
        if let Some(patch) = &decision.patch {
            let name = self.patched.metadata.name.clone().unwrap();
            self.patched = self.api.patch(&name, &PatchParams::default(), &Patch::Merge(patch)).await.unwrap();
            let (result, live) = (WriteResult::Applied, Some(parse(json!(self.patched))));
            let confirmation =
                Confirmation { manager: manager.into(), decision_id: decision.id, result, live, error: String::new() };
            self.broker.confirm(&key, &confirmation).unwrap();
        }
        decision.outcome != Outcome::Rejected
    }

    fn specs(&self) -> [Option<Value>; 2] {
        [&self.applied, &self.patched].map(|object| comparable("", &object.data["spec"]))
    }

    fn owners(&self) -> [Owners; 2] {
        let mut managed = Owners::new();
        for entry in self.applied.metadata.managed_fields.iter().flatten() {
            add_managed_fields(
                String::new(),
                &entry.fields_v1.as_ref().unwrap().0,
                entry.manager.as_ref().unwrap(),
                &mut managed,
            );
        }
        let claimed = blame::fields(&self.broker.state, &[], self.broker.now).into_iter().map(|field| {
            // A path shows a key as its manager wrote it, and these leave the default out.
            (
                field.path.to_string().replace("protocol=null", r#"protocol="TCP""#),
                field.owners.iter().map(|(owner, _)| owner.name.to_string()).collect::<BTreeSet<_>>(),
            )
        });
        [managed, claimed.filter(|(path, owners)| path.starts_with("spec") && !owners.is_empty()).collect()]
    }

    /// Applies on both sides, which must agree. Says whether it went through.
    async fn apply_alike(&mut self, manager: &str, manifest: &Manifest, force: bool) -> bool {
        let (applied, patched) = self.apply(manager, manifest, force).await;
        let (story, specs, owners) = (self.log.join("\n"), self.specs(), self.owners());
        assert_eq!((applied, &specs[0]), (patched, &specs[1]), "{story}");
        // Only in the engine does a refused co-owner give up its share.
        assert!(!applied || owners[0] == owners[1], "{story}\n{owners:#?}");
        applied
    }
}

/// An applier that is refused goes back to what it had, and one that is forced out gives way.
/// Gives the numbers of conflicts and of fields that were taken.
async fn play(mut twins: Twins, random: &mut StdRng) -> (usize, usize) {
    let managers = &["first", "second", "third"][..random.random_range(2..=3)];
    let (mut manifests, mut conflicts, mut taken) = (BTreeMap::<_, Manifest>::new(), 0, 0);
    for _ in 0..STEPS_PER_HISTORY {
        let manager = *managers.choose(random).unwrap();
        let old = manifests.entry(manager).or_default().clone();
        let new = varied(&old, random);
        if !twins.apply_alike(manager, &new, random.random_bool(0.3)).await {
            conflicts += 1;
            assert!(twins.apply_alike(manager, &old, false).await);
            continue;
        }
        manifests.insert(manager, new.clone());
        for (other, manifest) in &mut manifests {
            let lost = manifest.extract_if(.., |field, choice| new.get(field).is_some_and(|won| won != choice)).count();
            taken += lost;
            assert!(lost == 0 || twins.apply_alike(other, manifest, false).await);
        }
    }
    (conflicts, taken)
}

/// `FIELDWARDEN_HISTORIES` sets how many are played.
#[tokio::test]
#[ignore = "needs Kubernetes"]
async fn objects_and_owners_agree_with_server_side_apply_but_for_the_known_differences() {
    let cluster = Cluster::start("");
    cluster.define(DEFINITION);
    let (client, mut conflicts, mut taken) = (cluster.client().await, 0, 0);
    let histories = std::env::var("FIELDWARDEN_HISTORIES").map_or(40, |count| count.parse().unwrap());
    for seed in 0..histories {
        let counts = play(Twins::new(&client, &format!("seed-{seed}")).await, &mut StdRng::seed_from_u64(seed)).await;
        (conflicts, taken) = (conflicts + counts.0, taken + counts.1);
    }
    println!("{histories} histories, {conflicts} conflicts, {taken} fields taken by force");
    assert!(conflicts > 0 && taken > 0);

    let size = |choice| Manifest::from([("spec.size", choice)]);
    let mut co_owners = Twins::new(&client, "co-owners-move").await;
    co_owners.apply_alike("first", &size(0), false).await;
    co_owners.apply_alike("second", &size(0), false).await;
    co_owners.apply_alike("first", &size(1), false).await;
    assert_eq!(co_owners.apply("second", &size(1), false).await, (false, true));

    let mut outlasted = Twins::new(&client, "a-loser-still-wants-it").await;
    outlasted.apply_alike("first", &size(0), false).await;
    outlasted.apply_alike("second", &size(1), true).await;
    outlasted.apply("second", &Manifest::new(), false).await;
    assert_eq!(outlasted.specs(), [None, Some(json!({"size": 1}))]);
}
