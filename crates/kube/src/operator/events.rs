//! Gives an owner an Event when a child becomes blocked or free, or stays although it is not wanted.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use k8s_openapi::jiff::Timestamp;

use super::located::Located;
use super::progress::Standing;
use super::{Child, Reconciler};
use crate::object::text_at;

const LONGEST_EVENT: usize = 1_000;

/// For each manager, the children that were blocked when they were last asked for.
#[derive(Default)]
pub struct Blocked(Mutex<HashMap<String, HashSet<String>>>);

impl Blocked {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, HashSet<String>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says whether that is a change.
    fn set(&self, manager: &str, child: &str, is_blocked: bool) -> bool {
        let mut all = self.lock();
        let mut children = all.remove(manager).unwrap_or_default();
        let is_change = if is_blocked { children.insert(child.to_owned()) } else { children.remove(child) };
        if !children.is_empty() {
            all.insert(manager.to_owned(), children);
        }
        is_change
    }

    pub fn forget(&self, manager: &str) {
        self.lock().remove(manager);
    }
}

impl Reconciler {
    pub(super) async fn announce(&self, owner: &Located, result: &Child) {
        if self.is_dry_run {
            return;
        }
        let becomes = |is_blocked| self.shared.blocked.set(&self.manager(owner), &result.name, is_blocked);
        match result.standing() {
            Standing::Blocked | Standing::Rejected if becomes(true) => {
                self.record(owner, "Warning", "Blocked", result.message()).await
            }
            Standing::InSync if becomes(false) => {
                self.record(owner, "Normal", "Unblocked", format!("{} is no longer blocked", result.name)).await;
            }
            _ => {}
        }
        let Some(last) = result.decision.as_ref().filter(|decision| decision.done) else { return };
        if let Some(warning) = last.warnings.iter().find(|warning| warning.code == "LEFT_BEHIND") {
            self.record(owner, "Normal", "LeftBehind", format!("{}: {}", result.name, warning.message)).await;
        }
    }

    async fn record(&self, owner: &Located, level: &str, reason: &str, mut message: String) {
        let (of_owner, now) = (|keys| Some(text_at(&owner.object, keys).to_owned()), Some(Time(Timestamp::now())));
        message.truncate(message.floor_char_boundary(LONGEST_EVENT));
        let event = Event {
            metadata: ObjectMeta { generate_name: Some("fieldwarden-".to_owned()), ..ObjectMeta::default() },
            involved_object: ObjectReference {
                api_version: of_owner("apiVersion"),
                kind: of_owner("kind"),
                namespace: owner.identity.namespace.clone(),
                name: of_owner("metadata.name"),
                uid: of_owner("metadata.uid"),
                ..ObjectReference::default()
            },
            source: Some(EventSource { component: Some(self.controller.clone()), host: None }),
            type_: Some(level.to_owned()),
            reason: Some(reason.to_owned()),
            message: Some(message),
            count: Some(1),
            first_timestamp: now.clone(),
            last_timestamp: now,
            ..Event::default()
        };
        let events =
            kube::Api::namespaced(self.cluster.clone(), owner.identity.namespace.as_deref().unwrap_or("default"));
        if let Err(error) = events.create(&Default::default(), &event).await {
            tracing::info!(reason, "could not create an Event: {error}");
        }
    }
}
