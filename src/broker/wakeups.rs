//! Follows the history for what changes a manager's answer without any change in the target.

use std::collections::HashMap;

use super::{Broker, BrokerError, HistoryEvent, Watch};
use crate::document::Text;
use crate::engine::{EventKind, ResourceKey};
use crate::store::{EventQuery, Reach, ResourceId};

/// These concern the managers that a resource has afterwards.
const OF_ONE_RESOURCE: [EventKind; 3] = [EventKind::Lift, EventKind::HoldExpired, EventKind::OwnerChange];
/// These concern many resources, or a manager that no longer has a part in one. All are a person's doing, and so rare.
const OF_ANY_MANAGER: [EventKind; 7] = [
    EventKind::Resume,
    EventKind::PauseExpired,
    EventKind::PolicyChange,
    EventKind::Recover,
    EventKind::Release,
    EventKind::Transfer,
    EventKind::Forget,
];

pub enum Wakeup {
    Everyone,
    Manager(String, ResourceKey),
}

pub struct Wakeups {
    broker: Broker,
    watch: Watch,
    scope: Text,
    reach: Reach,
}

impl Broker {
    /// From now on.
    pub async fn wakeups(&self, scope: Text, reach: Reach) -> Result<Wakeups, BrokerError> {
        let event_kinds = OF_ONE_RESOURCE.into_iter().chain(OF_ANY_MANAGER).collect();
        let query = EventQuery { event_kinds, reach: Reach::Everything, ..EventQuery::default() };
        Ok(Wakeups { broker: self.clone(), watch: self.watch(query, None).await?, scope, reach })
    }
}

impl Wakeups {
    /// Those since the last call, which may be none.
    pub async fn next(&mut self) -> Result<Vec<Wakeup>, BrokerError> {
        let Self { broker, watch, scope, reach } = self;
        let (mut is_for_everyone, mut causes) = (false, HashMap::<_, (ResourceKey, Vec<Text>)>::new());
        let note = |HistoryEvent { key, event, .. }: &HistoryEvent, _| {
            if OF_ANY_MANAGER.contains(&event.kind) {
                let kind = Some(key.kind.as_str()).filter(|kind| !kind.is_empty());
                is_for_everyone |=
                    (key.scope.is_empty() || key.scope == *scope) && reach.touches(kind, Some(scope), &key.name);
            } else if key.scope == *scope && reach.has(key) {
                causes.entry(ResourceId::from(key)).or_insert((key.clone(), Vec::new())).1.push(event.manager.clone());
            }
            false
        };
        watch.next_events(note).await?;
        if is_for_everyone || causes.is_empty() {
            return Ok(Vec::from_iter(is_for_everyone.then_some(Wakeup::Everyone)));
        }
        let mut wakeups = Vec::new();
        for (id, managers) in broker.0.store.managers_of(causes.keys().copied()).await? {
            let (key, actors) = &causes[&id];
            // A manager knows what it has done itself.
            let others = managers.into_iter().filter(|name| actors.iter().any(|actor| actor != name));
            wakeups.extend(others.map(|name| Wakeup::Manager(name, key.clone())));
        }
        Ok(wakeups)
    }
}
