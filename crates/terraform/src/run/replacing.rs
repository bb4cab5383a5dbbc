//! Replacements that Terraform decides on by itself, of which no plan call speaks. A hold must stop them before the first
//! write: by the time of the deletion, what depends on the resource is gone, or its successor is there.
//!
//! For `-replace` and `replace_triggered_by`, an update's plan is followed by that of a creation with the same
//! configuration, which is not validated again. A tainted resource is loaded from the state, and then only a creation is
//! planned.

use std::collections::{HashMap, HashSet, VecDeque};

use bytes::Bytes;
use prost::Message;

use super::holds::Change;
use super::kinds::Resource;
use super::ledger::Progress;
use super::remote::Named;
use super::{Run, Stop};
use crate::Action;
use crate::plugin::Connection;
use crate::plugin::messages::{DynamicValue, UpgradeRequest, UpgradeResponse};
use crate::value;

/// Of one kind. Far fewer than this are planned between the two plans of a replacement.
const MOST_UPDATES: usize = 128;

#[derive(Default)]
pub struct Replacements {
    /// By kind, the latest first.
    updates: HashMap<String, VecDeque<PlannedUpdate>>,
    loaded: HashSet<Named>,
    /// Or found to be gone.
    planned: HashSet<Named>,
}

struct PlannedUpdate {
    /// As it is written, if that is known.
    config: Option<DynamicValue>,
    named: Named,
    key: String,
}

impl Replacements {
    pub fn note_planned(&mut self, named: &Named) {
        self.planned.insert(named.clone());
    }

    pub fn note_update(&mut self, named: &Named, key: &str, config: Option<DynamicValue>) {
        self.note_planned(named);
        let updates = self.updates.entry(named.kind.clone()).or_default();
        updates.retain(|update| update.key != key);
        updates.truncate(MOST_UPDATES);
        updates.push_front(PlannedUpdate { config, named: named.clone(), key: key.to_owned() });
    }
}

impl Run {
    /// Whatever fails here fails the resource's plan too, which says so.
    pub async fn note_loaded(&self, provider: &Connection, request: Bytes, answer: Bytes) -> Option<()> {
        if self.may_write.initialized() || matches!(self.action, Action::Apply(Some(_))) {
            return None;
        }
        let kind = self.kind(provider, &UpgradeRequest::decode(request).ok()?.type_name).await.ok()?;
        let state = value::decode(UpgradeResponse::decode(answer).ok()?.state.as_ref()).ok()?;
        let Resource { named, has_name, .. } = self.resource(&kind, &kind.document(&state));
        self.state().replacements.loaded.extend(has_name.then_some(named));
        Some(())
    }

    /// For a creation whose `config` was not validated. Of instances that are configured alike, none can be picked.
    pub(super) async fn note_replacement(&self, kind: &str, config: Option<&DynamicValue>) -> Result<(), Stop> {
        let (named, key) = {
            let state = &mut *self.state();
            let updates = state.replacements.updates.get(kind).into_iter().flatten();
            let [only] = Vec::from_iter(updates.filter(|update| update.config.as_ref() == config))[..] else {
                return Ok(());
            };
            if let Some(note) = state.ledger.notes.get_mut(&only.key) {
                note.progress = Progress::Replaced;
            }
            (only.named.clone(), only.key.clone())
        };
        self.note_change(key, Change::deletion(named)).await
    }

    /// Once the plan is whole.
    pub(super) async fn note_tainted(&self) -> Result<(), Stop> {
        let tainted = {
            let state = self.state();
            let unplanned = state.replacements.loaded.difference(&state.replacements.planned);
            Vec::from_iter(unplanned.filter(|named| state.ledger.created_kinds.contains(&named.kind)).cloned())
        };
        for named in tainted {
            self.note_change(named.to_string(), Change::deletion(named)).await?;
        }
        Ok(())
    }
}
