//! Admit.

use std::sync::Arc;

use super::transact::{Call, HEAVY_BYTES, LoadedResource};
use super::{Actor, Broker, BrokerError};
use crate::engine::{self, Admission, Admitted, ResourceKey, Review};
use crate::store::Start;

impl Broker {
    /// Gives the messages for the writer too.
    pub async fn admit(
        &self,
        key: &ResourceKey,
        actor: &Actor,
        bytes: usize,
        parse: impl FnOnce() -> Result<Review, BrokerError> + Send + 'static,
    ) -> Result<(Admission, Vec<String>), BrokerError> {
        let review = Arc::new(self.compute(bytes > HEAVY_BYTES, parse).await??);
        let start = Start::new(key, &review.uid, review.version);
        let step = move |loaded: &LoadedResource| {
            let pauses = loaded.catalog.pauses_for(&loaded.key, &review.writer, &review.user, loaded.snapshot.now);
            let Admitted { admission, messages, passed, commit } =
                engine::admit(loaded.state()?, loaded.policy()?, &review, loaded.environment(&pauses)?)?;
            Ok(((admission, messages, passed), commit))
        };
        let (admission, messages, passed) = self.transact(key, Call { bytes, ..actor.into() }, None, step).await?;
        if let Some(passed) = passed
            && let Err(error) = self.0.store.add_pass(start, &passed).await
        {
            tracing::debug!(%error, "a write will have no user");
        }
        Ok((admission, messages))
    }
}
