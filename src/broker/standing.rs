//! What is blocked and held now, though the state may be from before a hold, a pause or a rule ended.

use std::time::Duration;

use chrono::TimeDelta;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::catalog::Catalog;
use super::transact::LoadedResource;
use super::{Actor, Broker, BrokerError};
use crate::engine::standing::{self, Block};
use crate::engine::{Commit, Hold, ResourceKey, State, Time};
use crate::store::{Condition, ListedResource, Pause, Reach, Selector};

const READS_AT_ONCE: usize = 16;
const MOST_LISTED: usize = 20;
/// The call that has ended a pause waits so long for the states to say so. The rest are changed afterwards.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Standing {
    pub holds: Vec<Hold>,
    /// `None` if they were not looked for, or the state cannot be read.
    pub blocks: Option<Vec<Block>>,
}

impl Catalog {
    /// Takes out of a present state what rests on a hold, a pause or a rule that has ended.
    pub fn bring_up_to_date(&self, key: &ResourceKey, state: &mut State, now: Time) {
        let pauses = self.pauses_of(key);
        if standing::may_have_ended_holds(state, &pauses, now) {
            standing::forget_ended_holds(state, &pauses, now);
        }
        let policy = self.policy(&key.kind, &Reach::Everything);
        if let Ok(policy) = policy.and_then(|policy| self.exceptions.applied_to(policy, key)) {
            standing::forget_ended_rules(state, policy);
        }
    }
}

impl Broker {
    /// One for each of `resources`. Only the states of those that are blocked or held are read.
    pub async fn standings(&self, resources: &[ListedResource]) -> Result<Vec<Standing>, BrokerError> {
        let step = |loaded: &LoadedResource| {
            let Ok(mut state) = loaded.state().cloned() else { return Ok((Standing::default(), None)) };
            let (catalog, key, now) = (&loaded.catalog, &loaded.key, loaded.snapshot.now);
            catalog.bring_up_to_date(key, &mut state, now);
            let blocks = Some(standing::blocks(&state, &catalog.pauses_of(key), now, MOST_LISTED));
            let holds = state.head.holds.into_iter().filter(|hold| hold.is_active(now));
            Ok((Standing { holds: holds.take(MOST_LISTED).collect(), blocks }, None))
        };
        let is_troubled = |listed: &ListedResource| {
            listed.conditions.iter().any(|condition| matches!(condition, Condition::Blocked | Condition::Held))
        };
        let keys = Vec::from_iter(resources.iter().map(|listed| is_troubled(listed).then(|| listed.key.clone())));
        let read = |key: Option<ResourceKey>| async move {
            match key {
                Some(key) => self.transact(&key, (&Actor::default()).into(), None, step).await,
                None => Ok(Standing::default()),
            }
        };
        stream::iter(keys).map(read).buffered(READS_AT_ONCE).try_collect().await
    }

    /// Gauges and SQL views read the states as they are stored, so these must stop saying `HELD` too.
    pub(super) async fn note_ended_pauses(&self, pauses: Vec<Pause>) {
        let broker = self.clone();
        let all = tokio::spawn(async move {
            for pause in pauses {
                if let Err(error) = broker.unblock(pause.selector).await {
                    tracing::warn!(%error, "some resources count as blocked until their managers ask again");
                }
            }
        });
        let _ = tokio::time::timeout(LONGEST_WAIT, all).await;
    }

    async fn unblock(&self, selector: Selector) -> Result<(), BrokerError> {
        let step = |loaded: &LoadedResource| {
            let Ok(old) = loaded.concealed_state() else { return Ok(((), None)) };
            let mut state = old.as_ref().clone();
            standing::forget_ended_holds(&mut state, &loaded.catalog.pauses_of(&loaded.key), loaded.snapshot.now);
            Ok(((), (state != *old).then_some(Commit { state, events: Vec::new() })))
        };
        let (selector, mut after) = (Selector { manager: Default::default(), ..selector }, None);
        loop {
            let blocked = Some((Condition::Blocked, TimeDelta::zero()));
            let page = self.list((selector.clone(), Reach::Everything), blocked, after, 1_000).await?;
            let change = |ListedResource { key, .. }| async move {
                self.transact(&key, (&Actor::default()).into(), None, step).await
            };
            stream::iter(page.resources).map(change).buffered(READS_AT_ONCE).try_collect::<()>().await?;
            after = page.next;
            if after.is_none() {
                return Ok(());
            }
        }
    }
}
