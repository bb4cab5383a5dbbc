//! The fights over a resource's fields. It needs only the stored state.

use super::model::{Field, FieldValue, ObservedField, State, Time};
use crate::document::{Path, Text, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldFight {
    pub path: Path,
    /// When it ends, unless it goes on.
    pub until: Time,
    /// By name. Of a manager's fight against someone who does not call the broker, only the manager is known here.
    pub sides: Vec<Side>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Side {
    pub writer: Text,
    /// `None` for a removal.
    pub value: Option<Value>,
    /// How often it has set the field back.
    pub returns: u64,
}

/// In the order of their paths. If a fight was both observed and reported to a manager, the observation knows more.
pub fn fights(state: &State, now: Time) -> Vec<FieldFight> {
    let observed = state.head.observed.fields.iter().filter_map(|field| between_writers(field, now));
    let mut fights: Vec<_> = observed.chain(state.fields.iter().filter_map(|field| of_managers(field, now))).collect();
    fights.sort_by_cached_key(|fight| fight.path.to_string());
    fights.dedup_by(|later, first| later.path == first.path);
    fights.iter_mut().for_each(|fight| fight.sides.sort_by(|a, b| a.writer.cmp(&b.writer)));
    fights
}

fn between_writers(field: &ObservedField, now: Time) -> Option<FieldFight> {
    let fighting = field.values.iter().filter(|last| last.return_count > 0);
    let sides = fighting.map(|last| Side {
        writer: last.writer.clone(),
        value: last.shown.clone(),
        returns: last.return_count,
    });
    Some(FieldFight { path: field.path.clone(), until: field.fight(now)?, sides: sides.collect() })
}

fn of_managers(field: &Field, now: Time) -> Option<FieldFight> {
    let until = field.reverts().filter_map(|(_, reverts)| reverts.fight(now)).max()?;
    let sides = field.reverts().filter(|(_, reverts)| !reverts.times.is_empty()).map(|(manager, reverts)| {
        let declared =
            field.entry(manager).filter(|_| field.removal(manager).is_none()).and_then(|entry| entry.declared());
        Side { writer: manager.clone(), value: declared.map(FieldValue::shown), returns: reverts.times.len() as u64 }
    });
    Some(FieldFight { path: field.path.clone(), until, sides: sides.collect() })
}
