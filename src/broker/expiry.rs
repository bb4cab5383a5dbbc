//! Tells the history of the holds and pauses that have run out. They stop binding on time without this.
//! It also notices the agents that have come or gone silent.

use std::time::Duration;

use super::transact::LoadedResource;
use super::{Actor, Broker, BrokerError};
use crate::engine::Commit;

const INTERVAL: Duration = Duration::from_secs(5);

impl Broker {
    pub async fn note_expiries(&self) -> Result<(), BrokerError> {
        let now = self.now().await?;
        if !self.0.store.expired_pauses(now).await?.is_empty() {
            self.end_expired_pauses().await?;
        }
        // Any commit tells of the holds that have run out.
        let step = |loaded: &LoadedResource| {
            let state = loaded.concealed_state()?.into_owned();
            let has_expired = state.head.holds.iter().any(|hold| !hold.is_active(loaded.snapshot.now));
            Ok(((), has_expired.then_some(Commit { state, events: Vec::new() })))
        };
        let mut result = Ok(());
        for key in self.0.store.with_expired_holds(now).await? {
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
