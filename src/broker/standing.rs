//! What is blocked and held now, though the state may be from before a hold, a pause or a rule ended.

use std::time::Duration;

use chrono::TimeDelta;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::load::LoadedResource;
use super::{Actor, Broker, BrokerError};
use crate::engine::standing::{self, Block};
use crate::engine::{Commit, Hold, ResourceKey};
use crate::store::{Condition, ListedResource, Pause, Reach, Selector};

const READS_AT_ONCE: usize = 16;
const MOST_LISTED: usize = 20;
/// The call that has ended a pause waits so long for the states to say so. The rest are changed afterwards.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Standing {
    pub holds: Vec<Hold>,
    pub is_deleted: bool,
    /// `None` if they were not looked for, or the state cannot be read.
    pub blocks: Option<Vec<Block>>,
}

impl Broker {
    /// One for each of `resources`. Only the states of those that are blocked or held are read.
    pub async fn standings(&self, resources: &[ListedResource]) -> Result<Vec<Standing>, BrokerError> {
        let step = |loaded: &LoadedResource| {
            let Ok(mut state) = loaded.state().cloned() else { return Ok((Standing::default(), None)) };
            let (catalog, key, now) = (&loaded.catalog, &loaded.key, loaded.snapshot.now);
            let pauses = catalog.pauses_of(key);
            standing::bring_up_to_date(&mut state, &pauses, catalog.rules_of(key), now);
            let blocks = Some(standing::blocks(&state, &pauses, now, MOST_LISTED));
            let is_deleted = state.head.observed.is_deleted;
            let holds = state.head.holds.into_iter().filter(|hold| hold.is_active(now));
            Ok((Standing { holds: holds.take(MOST_LISTED).collect(), is_deleted, blocks }, None))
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
