//! Admit.

use super::shadow_calls::ShadowCall;
use super::transact::{Call, LoadedResource};
use super::{Actor, Broker, BrokerError, Weight};
use crate::engine::{self, Admitted, ResourceKey, Review, shadow};
use crate::store::Start;

impl Broker {
    /// What it gives has no commit.
    pub async fn admit(
        &self,
        key: &ResourceKey,
        actor: &Actor,
        weight: Weight,
        parse: impl Fn() -> Result<Review, BrokerError> + Send + Sync + 'static,
    ) -> Result<Admitted, BrokerError> {
        let step = move |loaded: &LoadedResource| {
            let mut review = parse()?;
            review.writer = engine::writer_of(&loaded.state()?.head, &review);
            let pauses = loaded.catalog.pauses_for(&loaded.key, &review.writer, &review.user, loaded.snapshot.now);
            let mut admitted = engine::admit(loaded.state()?, loaded.policy()?, &review, loaded.environment(&pauses)?)?;
            let (start, commit) = (Start::new(&loaded.key, &review.uid, review.version), admitted.commit.take());
            Ok(((admitted, start, ShadowCall::of(loaded, &pauses, shadow::Call::Admit(review))), commit))
        };
        let (admitted, start, shadow_call) = self.transact(key, Call { weight, ..actor.into() }, None, step).await?;
        self.0.shadow_calls.submit(shadow_call);
        if let Some(passed) = &admitted.passed
            && let Err(error) = self.0.store.add_pass(start, passed).await
        {
            tracing::debug!(%error, "a write will have no user");
        }
        Ok(admitted)
    }
}
