//! Propose and Confirm.

use std::sync::Arc;

use super::cache::CachedAnswer;
use super::transact::{Call, HEAVY_BYTES, LoadedResource};
use super::{Actor, Broker, BrokerError};
use crate::engine::{self, Confirmation, Decided, Decision, FOREVER, Hold, Proposal, ResourceKey};
use crate::policy::Policy;
use crate::store::ResourceId;
use crate::telemetry::{Cache, metrics};

/// A cryptographic digest of a whole request. Two requests with the same one are the same.
pub type Fingerprint = [u8; 32];

#[derive(Clone)]
pub struct Answer {
    pub decision: Arc<Decision>,
    pub policy_revision: i64,
}

impl Broker {
    /// Decides a proposal of `bytes` bytes. Most repeat one that changed nothing; then it is not even parsed.
    pub async fn propose(
        &self,
        key: &ResourceKey,
        actor: &Actor,
        (fingerprint, bytes): (Fingerprint, usize),
        parse: impl FnOnce() -> Result<Proposal, BrokerError> + Send + 'static,
    ) -> Result<Answer, BrokerError> {
        let mut read = None;
        if let Some(cached) = self.0.caches.answers.get(&fingerprint) {
            let id = ResourceId::from(key);
            let snapshot =
                self.read(id, self.0.caches.states.peek(&id).map(|state| state.version).or(cached.version)).await?;
            if cached.holds_for(&snapshot) {
                metrics().inspect(|metrics| metrics.cache_lookup(Cache::Answers, true));
                return Ok(cached.answer.clone());
            }
            read = Some(snapshot);
        }

        metrics().inspect(|metrics| metrics.cache_lookup(Cache::Answers, false));
        let proposal = self.compute(bytes > HEAVY_BYTES, parse).await??;
        let call = Call { actor: actor.clone(), source: proposal.source.clone(), bytes };
        let step = move |loaded: &LoadedResource| {
            let policy = loaded.policy()?;
            let pauses =
                loaded.catalog.pauses_for(&loaded.key, &proposal.manager, &proposal.manager, loaded.snapshot.now);
            let Decided { decision, commit } =
                engine::propose(loaded.state()?, policy, &proposal, loaded.environment(&pauses)?)?;
            let answer = Answer { decision: Arc::new(decision), policy_revision: loaded.policy_revision() };
            let repeatable = commit.is_none().then(|| repeatable(loaded, policy, &pauses, &answer)).flatten();
            Ok(((answer, repeatable.filter(|_| !proposal.validate_only)), commit))
        };
        // Boxed, or every repeated call would pay for moving this large future.
        let (answer, repeatable) = Box::pin(self.transact(key, call, read, step)).await?;
        if let Some(repeatable) = repeatable {
            self.0.caches.answers.insert(fingerprint, Arc::new(repeatable));
        }
        Ok(answer)
    }

    /// Says whether the confirmation changed anything.
    pub async fn confirm(
        &self,
        key: &ResourceKey,
        actor: &Actor,
        bytes: usize,
        parse: impl FnOnce() -> Result<Confirmation, BrokerError> + Send + 'static,
    ) -> Result<bool, BrokerError> {
        let confirmation = self.compute(bytes > HEAVY_BYTES, parse).await??;
        let step = move |loaded: &LoadedResource| {
            let policy = loaded.policy()?;
            let commit = engine::confirm(loaded.state()?, policy, &confirmation, loaded.environment(&[])?)?;
            Ok((commit.is_some(), commit))
        };
        self.transact(key, Call { bytes, ..actor.into() }, None, step).await
    }
}

/// The answer with what it depends on, if it would be the same until something known happens.
/// Patches and documents are not kept, as they can hold secrets.
fn repeatable(loaded: &LoadedResource, policy: &Policy, pauses: &[Hold], answer: &Answer) -> Option<CachedAnswer> {
    let (now, decision) = (loaded.snapshot.now, &answer.decision);
    let of_state = loaded.state().ok()?.next_deadline(now, policy);
    let until = pauses.iter().map(|pause| pause.until).chain(of_state).min().unwrap_or(FOREVER);
    let counts_down = decision.requeue_after.is_some() && until != FOREVER;
    let until = until.min(loaded.catalog.next_pause(now).unwrap_or(FOREVER));
    (!policy.reads_now && !counts_down && decision.patch.is_none() && decision.document.is_none()).then(|| {
        CachedAnswer {
            answer: answer.clone(),
            version: loaded.snapshot.row.as_ref().map(|row| row.version),
            revision: loaded.snapshot.revision,
            valid: now..until,
        }
    })
}
