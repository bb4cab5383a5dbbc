//! Admit.

use super::transact::{Call, LoadedResource};
use super::trials::Trial;
use super::{Actor, Broker, BrokerError, Weight};
use crate::engine::{self, Admission, Admitted, ResourceKey, Review, shadow};
use crate::store::Start;

impl Broker {
    /// Gives the messages for the writer too.
    pub async fn admit(
        &self,
        key: &ResourceKey,
        actor: &Actor,
        weight: Weight,
        parse: impl Fn() -> Result<Review, BrokerError> + Send + Sync + 'static,
    ) -> Result<(Admission, Vec<String>), BrokerError> {
        let step = move |loaded: &LoadedResource| {
            let review = parse()?;
            let pauses = loaded.catalog.pauses_for(&loaded.key, &review.writer, &review.user, loaded.snapshot.now);
            let Admitted { admission, messages, passed, commit } =
                engine::admit(loaded.state()?, loaded.policy()?, &review, loaded.environment(&pauses)?)?;
            let passed = passed.map(|passed| (Start::new(&loaded.key, &review.uid, review.version), passed));
            Ok(((admission, messages, passed, Trial::of(loaded, &pauses, shadow::Call::Admit(review))), commit))
        };
        let (admission, messages, passed, trial) =
            self.transact(key, Call { weight, ..actor.into() }, None, step).await?;
        self.0.trials.submit(trial);
        if let Some((start, passed)) = passed
            && let Err(error) = self.0.store.add_pass(start, &passed).await
        {
            tracing::debug!(%error, "a write will have no user");
        }
        Ok((admission, messages))
    }
}
