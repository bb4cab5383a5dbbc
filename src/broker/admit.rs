//! Admit.

use tokio::sync::watch;

use super::load::LoadedResource;
use super::shadow_calls::ShadowCall;
use super::transact::Call;
use super::{Actor, Broker, BrokerError, Weight};
use crate::engine::{self, Admitted, ResourceKey, Review, shadow};
use crate::store::Start;

impl Broker {
    /// What it gives has its commit only if that could not be stored.
    pub async fn admit(
        &self,
        key: &ResourceKey,
        actor: &Actor,
        (weight, is_kubernetes): (Weight, bool),
        parse: impl Fn() -> Result<Review, BrokerError> + Send + Sync + 'static,
    ) -> Result<Admitted, BrokerError> {
        let (unstored, latest) = watch::channel(None);
        let step = move |loaded: &LoadedResource| {
            let mut review = parse()?;
            review.writer = engine::writer_of(&loaded.state()?.head, &review);
            let pauses = loaded.catalog.pauses_for(&loaded.key, &review.writer, &review.user, loaded.snapshot.now);
            let mut admitted = engine::admit(
                loaded.state()?,
                loaded.policy_or_default(is_kubernetes)?,
                &review,
                loaded.environment(&pauses)?,
            )?;
            unstored.send_replace(admitted.commit.is_some().then(|| admitted.clone()));
            let (start, commit) = (Start::new(&loaded.key, &review.uid, review.version), admitted.commit.take());
            Ok(((admitted, start, ShadowCall::of(loaded, &pauses, shadow::Call::Admit(review))), commit))
        };
        let (admitted, start, shadow_call) = match self.transact(key, Call { weight, ..actor.into() }, None, step).await
        {
            // A database that is full or read-only must not let a write past a hold.
            Err(BrokerError::Store(error)) if let Some(admitted) = latest.borrow().clone() => {
                tracing::warn!(resource = %key, %error, "a review is answered, but not recorded");
                return Ok(admitted);
            }
            stored => stored?,
        };
        self.0.shadow_calls.submit(shadow_call);
        if let Some(passed) = &admitted.passed
            && let Err(error) = self.0.store.add_pass(start, passed).await
        {
            tracing::debug!(%error, "a write will have no user");
        }
        Ok(admitted)
    }
}
