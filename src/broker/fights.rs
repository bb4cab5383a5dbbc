//! The fights over a resource, and what would end them.

use super::cures::{Case, Cure};
use super::load::LoadedResource;
use super::{Actor, Broker, BrokerError, gates};
use crate::document::{Pattern, Value};
use crate::engine::{Fight, FightStage, LastValue, ResourceKey, Side, Time};
use crate::store::EventQuery;

#[derive(Default)]
pub struct Fights {
    pub now: Time,
    pub fields: Vec<Fight>,
    pub cures: Vec<Cure>,
    /// That of the resource's own exception, or zero.
    pub exception_revision: i64,
}

impl Broker {
    /// Those that are over count if their field was set back after `since`.
    pub async fn fights(&self, key: &ResourceKey, since: Option<Time>) -> Result<Fights, BrokerError> {
        let gap = gates::gap(&self.0.agents.of_scope(&key.scope), &key.kind, key.namespace());
        let step = move |loaded: &LoadedResource| {
            let (mut fields, now) = (shown_fights(loaded)?, loaded.snapshot.now);
            fields.retain(|fight| fight.stage(now) != FightStage::Over || since.is_some_and(|since| fight.at > since));
            let own = loaded.catalog.exceptions.own(&loaded.key);
            let gap = if loaded.policy().is_ok() { gap.clone() } else { Some(gates::Gap::NoPolicy) };
            let cures = loaded.policy_or_default(true).ok().zip(loaded.state().ok()).map(|(policy, state)| {
                let exception = own.and_then(|own| own.text.as_deref());
                Case { key: &loaded.key, policy, head: &state.head, exception, gap: gap.as_ref() }.cures(&fields)
            });
            let exception_revision = own.map_or(0, |own| own.revision);
            Ok((Fights { now, fields, cures: cures.unwrap_or_default(), exception_revision }, None))
        };
        self.transact(key, (&Actor::default()).into(), None, step).await
    }

    /// The state has only the start of a long value, which two sides may have in common.
    pub async fn look_up_whole_values(&self, key: &ResourceKey, fights: &mut [Fight]) -> Result<(), BrokerError> {
        const MOST_FIGHTS: usize = 5;
        const LATEST_EVENTS: usize = 12;
        let is_cut =
            |side: &Side| side.last.shown.as_ref().and_then(Value::as_str).is_some_and(|text| text.ends_with('…'));
        for fight in fights.iter_mut().filter(|fight| fight.sides.iter().any(is_cut)).take(MOST_FIGHTS) {
            let path = Pattern::from(&fight.path);
            let query = EventQuery {
                kind: key.kind.clone(),
                name: key.name.clone(),
                is_exact_name: true,
                scope: Some(key.scope.clone()),
                path: Some(path.clone()),
                ..EventQuery::default()
            };
            let events = self.events(query, None, LATEST_EVENTS).await?.events;
            let writers = Vec::from_iter(fight.sides.iter().map(|side| side.last.writer.clone()));
            // An event does not say which of one field manager's deployers it was.
            let is_alone = |side: &Side| writers.iter().filter(|writer| **writer == side.last.writer).count() == 1;
            for side in fight.sides.iter_mut().filter(|side| is_cut(side) && is_alone(side)) {
                let own = events.iter().filter(|found| found.event.manager == side.last.writer);
                let changes = own.flat_map(|found| &found.event.changes).filter(|change| change.path == path);
                let mut values = changes.map(|change| LastValue { shown: change.after.clone(), ..side.last.clone() });
                if let Some(whole) = values.find(|whole| whole.clone().cut_short() == side.last) {
                    side.last = whole;
                }
            }
        }
        Ok(())
    }

    pub(super) async fn fights_going_on(&self, key: &ResourceKey) -> Result<Vec<Fight>, BrokerError> {
        let step = |loaded: &LoadedResource| {
            let mut fights = shown_fights(loaded)?;
            fights.retain(|fight| fight.stage(loaded.snapshot.now) == FightStage::GoingOn);
            Ok((fights, None))
        };
        self.transact(key, (&Actor::default()).into(), None, step).await
    }
}

/// One damaged state must not hide the fights of all others, so it has none.
fn shown_fights(loaded: &LoadedResource) -> Result<Vec<Fight>, BrokerError> {
    let Ok(state) = loaded.state() else { return Ok(Vec::new()) };
    Ok(loaded.catalog.shown(&loaded.key, state.clone(), false)?.fights())
}
