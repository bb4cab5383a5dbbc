//! Tells the history of the holds, pauses and fights that have run out. They end on time without this.
//! It also notices the agents that have come or gone silent.

use std::time::Duration;

use super::load::LoadedResource;
use super::{Actor, Broker, BrokerError};
use crate::engine::{Commit, Fight};

const INTERVAL: Duration = Duration::from_secs(5);

impl Broker {
    pub async fn note_expiries(&self) -> Result<(), BrokerError> {
        let now = self.now().await?;
        if !self.0.store.expired_pauses(now).await?.is_empty() {
            self.end_expired_pauses().await?;
        }
        // Any commit tells of the holds and fights that have run out.
        let step = |loaded: &LoadedResource| {
            let state = loaded.concealed_state()?.into_owned();
            let now = loaded.snapshot.now;
            let has_ended = |fight: &Fight| fight.until <= now && state.head.contests.0[&fight.path].is_announced;
            let has_expired =
                state.head.holds.iter().any(|hold| !hold.is_active(now)) || state.fights().iter().any(has_ended);
            Ok(((), has_expired.then_some(Commit { state, events: Vec::new() })))
        };
        let mut result = Ok(());
        for key in self.0.store.with_expiries(now).await? {
            result = result.and(self.transact(&key, (&Actor::default()).into(), None, step).await);
        }
        result
    }

    pub async fn keep_noting_expiries(self) {
        loop {
            tokio::time::sleep(INTERVAL).await;
            if let Err(error) = self.refresh_agents().await.and(self.note_expiries().await) {
                tracing::debug!(%error, "could not note what has expired");
            }
        }
    }
}
