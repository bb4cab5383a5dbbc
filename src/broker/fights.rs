//! The fights over a resource, and the policies that would end them.

use std::collections::BTreeMap;

use super::{Broker, BrokerError, shipped_policies};
use crate::document::{Path, Text};
use crate::engine::fights::{FieldFight, Side, fights};
use crate::engine::{EventKind, ResourceKey};

use crate::policy::{Award, BUILTIN, Policy, with_award};
use crate::store::{EventQuery, PolicyRevision, Reach};

/// Each costs a read of the history.
const MOST_OUTSIDERS_LOOKED_UP: usize = 20;

#[derive(Default)]
pub struct Fights {
    pub fields: Vec<FieldFight>,
    /// For each writer, the policy under which it wins.
    pub remedies: Vec<(Text, String)>,
    pub policy_revision: i64,
    pub policy_text: String,
}

impl Broker {
    /// One damaged state must not hide the fights of all others, so it has none.
    pub async fn fights(&self, key: &ResourceKey) -> Result<Fights, BrokerError> {
        let (past, share) = self.past(key, None).await?;
        let (catalog, now, resource) = (self.catalog(Some(past.revision)).await?, self.time(past.now), key.clone());
        let read = move || {
            let (state, _) = past.text.and_then(|text| text.decode().ok()).unwrap_or_default();
            Ok::<_, BrokerError>(fights(&catalog.shown(&resource, state, false)?, now))
        };
        let mut fields = self.compute_under(&share, read).await??;
        drop(share);
        for (place, fight) in fields.iter_mut().filter(|fight| fight.sides.len() == 1).enumerate() {
            let outsider = if place < MOST_OUTSIDERS_LOOKED_UP { self.outsider(key, fight).await? } else { None };
            fight.sides.push(outsider.unwrap_or(Side { writer: Text::default(), value: None, returns: 0 }));
        }
        let Some(policy) = self.0.store.policy(&key.kind, None).await?.filter(|policy| !policy.is_deletion) else {
            return Ok(Fights { fields, ..Fights::default() });
        };
        let key = key.clone();
        self.compute(true, move || Fights {
            remedies: remedies(&key, &policy, &fields),
            policy_revision: policy.revision,
            policy_text: policy.text.unwrap_or_default(),
            fields,
        })
        .await
    }

    /// Whom a manager keeps reverting. Its own write is the latest in the state, so only the history knows.
    async fn outsider(&self, key: &ResourceKey, fight: &FieldFight) -> Result<Option<Side>, BrokerError> {
        let query = EventQuery {
            reach: Reach::Everything,
            kind: key.kind.clone(),
            name: key.name.clone(),
            scope: Some(key.scope.clone()),
            path: Some((&fight.path).into()),
            event_kind: Some(EventKind::OutsideChange),
            ..EventQuery::default()
        };
        let latest = self.events(query, None, 1).await?.events.pop().map(|found| found.event);
        Ok(latest.map(|mut event| Side {
            value: event.changes.pop().and_then(|change| change.after),
            writer: event.manager,
            returns: 0,
        }))
    }
}

fn remedies(key: &ResourceKey, policy: &PolicyRevision, fights: &[FieldFight]) -> Vec<(Text, String)> {
    let mut by_writer = BTreeMap::<&Text, Vec<Path>>::new();
    for fight in fights {
        fight.sides.iter().for_each(|side| by_writer.entry(&side.writer).or_default().push(fight.path.clone()));
    }
    let is_shipped = shipped_policies().iter().any(|file| {
        Some(&file.text) == policy.text.as_ref()
            && Policy::load_with(&file.text, &BUILTIN).0.is_some_and(|loaded| loaded.resolved == policy.resolved)
    });
    let text = if is_shipped {
        format!("kind: {0}\nextends: builtin/{0}", key.kind)
    } else {
        policy.text.clone().unwrap_or_default()
    };
    let remedy = |(winner, paths): (&Text, Vec<Path>)| {
        let sides = fights.iter().filter(|fight| paths.contains(&fight.path)).flat_map(|fight| &fight.sides);
        let losers = sides
            .map(|side| side.writer.as_str())
            .filter(|name| !name.is_empty() && name != winner && !name.contains('*'));
        let losers = &Vec::from_iter(std::collections::BTreeSet::from_iter(losers));
        Some((
            winner.clone(),
            with_award(&text, &Award { scope: &key.scope, name: &key.name, paths: &paths, winner, losers }).ok()?,
        ))
    };
    by_writer.into_iter().filter_map(remedy).collect()
}
