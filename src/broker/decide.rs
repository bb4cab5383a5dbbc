//! Propose and Confirm.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::cache::CachedAnswer;
use super::load::LoadedResource;
use super::shadow_calls::ShadowCall;
use super::transact::Call;
use super::{Actor, Broker, BrokerError, Weight};
use crate::document::{Value, json};
use crate::engine::{
    self, Confirmation, Decided, Decision, FOREVER, Hold, Proposal, ResourceKey, Source, Time, shadow,
};
use crate::policy::Policy;
use crate::store::ResourceId;
use crate::telemetry::{Cache, metrics};

/// A cryptographic digest.
pub type Fingerprint = [u8; 32];

/// A proposal as it was sent. It is parsed only if it is decided, and then once there is memory for that.
pub trait Unparsed: Send + Sync + 'static {
    /// Empty if the resource is missing.
    fn live(&self) -> &str;
    fn weight(&self) -> Weight;
    fn source(&self) -> Result<Option<Source>, BrokerError>;
    fn parse(&self) -> Result<Proposal, BrokerError>;
    /// How the names start of the resources that this would delete along with its own.
    fn inner_name_prefix(&self) -> Option<&str>;
    /// Only a call that stores nothing may.
    fn ignores_holds(&self) -> bool;
}

#[derive(Clone)]
pub struct Answer {
    pub decision: Arc<Decision>,
    pub policy_revision: i64,
}

impl Broker {
    /// Decides a proposal, of which `fingerprint` covers all but live. Most differ from one that changed nothing only
    /// where that had not looked, and get its answer.
    pub async fn propose(
        &self,
        key: &ResourceKey,
        actor: &Actor,
        fingerprint: Fingerprint,
        request: impl Unparsed,
    ) -> Result<Answer, BrokerError> {
        let (live_text, request, mut read) = (Sha256::digest(request.live()).into(), Arc::new(request), None);
        let id = ResourceId::from(key);
        if let Some(cached) = self.0.caches.answers.get(&fingerprint)
            && (cached.live_text == live_text || self.reads_alike(&cached, &request).await?)
        {
            let snapshot =
                self.read(id, self.0.caches.states.peek(&id).map(|state| state.version).or(cached.version)).await?;
            if cached.holds_for(&snapshot) {
                metrics().inspect(|metrics| metrics.cache_lookup(Cache::Answers, true));
                return Ok(cached.answer.clone());
            }
            read = Some(snapshot);
        }
        metrics().inspect(|metrics| metrics.cache_lookup(Cache::Answers, false));
        let call = Call { actor: actor.clone(), source: request.source()?, weight: request.weight() };
        let step = move |loaded: &LoadedResource| {
            let (proposal, policy) = (request.parse()?, loaded.policy()?);
            let (catalog, manager, now) = (&loaded.catalog, &proposal.manager, loaded.snapshot.now);
            let mut pauses = catalog.pauses_for(&loaded.key, manager, manager, now);
            pauses.extend(
                request
                    .inner_name_prefix()
                    .into_iter()
                    .flat_map(|prefix| catalog.pauses_within(&loaded.key, prefix, manager, now)),
            );
            let mut state = Cow::Borrowed(loaded.state()?);
            if request.ignores_holds() {
                pauses.clear();
                state.to_mut().head.holds.clear();
            }
            let Decided { decision, commit, unread } =
                engine::propose(&state, policy, &proposal, loaded.environment(&pauses)?)?;
            // A candidate may read what the policy in force does not, so it sees every call.
            let is_kept =
                commit.is_none() && !proposal.validate_only && !loaded.catalog.shadows.contains_key(&loaded.key.kind);
            let valid = is_kept.then(|| repeatable_while(loaded, policy, &pauses, &decision)).flatten();
            let answer = Answer { decision: Arc::new(decision), policy_revision: loaded.policy_revision() };
            let repeatable = valid.map(|valid| CachedAnswer {
                answer: answer.clone(),
                live_text,
                live_read: unread.digest(proposal.live.as_ref().unwrap_or(&Value::Null)),
                unread,
                version: loaded.snapshot.version(),
                revision: loaded.snapshot.revision,
                valid,
            });
            Ok((
                (answer, repeatable.map(Arc::new), ShadowCall::of(loaded, &pauses, shadow::Call::Propose(proposal))),
                commit,
            ))
        };
        let read = read.or_else(|| self.presume(id));
        // Boxed, or every repeated call would pay for moving this large future.
        let (answer, repeatable, shadow_call) = Box::pin(self.transact(key, call, read, step)).await?;
        self.0.shadow_calls.submit(shadow_call);
        if let Some(repeatable) = repeatable {
            self.0.caches.answers.insert(fingerprint, repeatable);
        }
        Ok(answer)
    }

    async fn reads_alike(&self, cached: &Arc<CachedAnswer>, request: &Arc<impl Unparsed>) -> Result<bool, BrokerError> {
        if cached.unread.members.0.is_empty() {
            return Ok(false);
        }
        let (share, cached, request) =
            (self.share(Weight::of_parsing(request.live())).await, Arc::clone(cached), Arc::clone(request));
        let compare = move || {
            json::parse_document(request.live()).is_ok_and(|live| cached.unread.digest(&live) == cached.live_read)
        };
        self.compute_under(&share, compare).await
    }

    /// Says whether the confirmation changed anything.
    pub async fn confirm(
        &self,
        key: &ResourceKey,
        actor: &Actor,
        weight: Weight,
        parse: impl Fn() -> Result<Confirmation, BrokerError> + Send + Sync + 'static,
    ) -> Result<bool, BrokerError> {
        let step = move |loaded: &LoadedResource| {
            let (confirmation, policy) = (parse()?, loaded.policy()?);
            let commit = engine::confirm(loaded.state()?, policy, &confirmation, loaded.environment(&[])?)?;
            Ok((commit.is_some(), commit))
        };
        self.transact(key, Call { weight, ..actor.into() }, self.presume(key.into()), step).await
    }
}

/// For how long the answer would be the same, if that is known. Patches and documents are not kept, as they can hold secrets.
fn repeatable_while(
    loaded: &LoadedResource,
    policy: &Policy,
    pauses: &[Hold],
    decision: &Decision,
) -> Option<Range<Time>> {
    let now = loaded.snapshot.now;
    let of_state = loaded.state().ok()?.next_deadline(now, policy);
    let until = pauses.iter().map(|pause| pause.until).chain(of_state).min().unwrap_or(FOREVER);
    let counts_down = decision.requeue_after.is_some() && until != FOREVER;
    let until = until.min(loaded.catalog.next_pause(now).unwrap_or(FOREVER));
    (!policy.reads_now
        && !counts_down
        && decision.known_version == 0
        && decision.patch.is_none()
        && decision.document.is_none())
    .then_some(now..until)
}
