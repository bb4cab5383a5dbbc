//! Who owns what in one resource, now or at an earlier time.

use chrono::TimeDelta;

use super::{Broker, BrokerError, Share};
use crate::engine::blame::{self, FieldBlame};
use crate::engine::{Head, ResourceKey, State, Time, standing};
use crate::format;
use crate::policy::Policy;
use crate::store::{Past, Pause, Reach};

/// A resource's ownership at one moment.
pub struct Blame {
    pub at: Time,
    pub fields: Vec<FieldBlame>,
    pub head: Head,
    pub pauses: Vec<Pause>,
    pub share: Share,
}

impl Broker {
    pub(super) async fn past(&self, key: &ResourceKey, at: Option<Time>) -> Result<(Past, Share), BrokerError> {
        self.read_within(|bytes| self.0.store.read_past(key.into(), at, bytes)).await
    }

    /// `at` is `None` for now. A past state is the present one with the commits since then undone, a few at a time.
    pub async fn blame(&self, key: &ResourceKey, at: Option<Time>, reads: &Reach) -> Result<Blame, BrokerError> {
        self.check_is_retained(at).await?;
        let (Past { now, revision, text, latest }, share) = self.past(key, at).await?;
        let now = self.time(now);
        if at.is_some_and(|at| at > now + TimeDelta::minutes(1)) {
            return Err(BrokerError::bad_field("time", "is in the future"));
        }
        let Some(text) = text else { return Err(self.unknown_resource(key, reads).await) };
        let unreadable = |cause| BrokerError::UnreadableState { key: key.clone(), cause };
        let (mut state, _) = self.compute_under(&share, move || text.decode()).await?.map_err(unreadable)?;
        let is_now = at.is_none();
        let (at, mut next) = (at.unwrap_or(now), latest);
        while let Some(from) = next {
            let undos;
            (undos, next) = self.0.store.undos(key.into(), at, from).await?;
            let undo = move || format::undo(state, undos.iter().map(String::as_str));
            state = self.compute_under(&share, undo).await?.map_err(unreadable)?;
        }
        // Pruning may have overtaken it.
        self.check_is_retained(latest.map(|_| at)).await?;

        let mut pauses = if is_now { self.0.store.open_pauses(at).await? } else { self.0.store.pauses_at(at).await? };
        pauses.retain(|pause| pause.is_in_force(at) && pause.selector.selects_resource(key));
        let holds = Vec::from_iter(pauses.iter().map(|pause| pause.hold.clone()));
        let (catalog, resource) = (self.catalog(Some(revision)).await?, key.clone());
        let texts_then = if is_now { None } else { Some(self.0.store.policies_at(key, at).await?) };
        let pauses_then = pauses.clone();
        let look = move || {
            let mut state = catalog.shown(&resource, state, latest.is_some())?;
            let policy_then = texts_then.as_deref().and_then(joined);
            let policy = if is_now { catalog.rules_of(&resource) } else { policy_then.as_ref() };
            standing::bring_up_to_date(&mut state, &pauses_then, policy, at);
            Ok::<_, BrokerError>((state != State::default()).then(|| (blame::fields(&state, &holds, at), state.head)))
        };
        match self.compute_under(&share, look).await?? {
            None if latest.is_some() => Err(BrokerError::UnknownAtThatTime(key.clone())),
            None => Err(self.unknown_resource(key, reads).await),
            Some((fields, mut head)) => {
                head.holds.retain(|hold| hold.is_active(at));
                Ok(Blame { at, fields, head, pauses, share })
            }
        }
    }

    async fn check_is_retained(&self, at: Option<Time>) -> Result<(), BrokerError> {
        let Some(at) = at else { return Ok(()) };
        self.0
            .store
            .horizon()
            .await?
            .filter(|horizon| at < *horizon)
            .map_or(Ok(()), |horizon| Err(BrokerError::BeforeHorizon(horizon)))
    }
}

/// A kind's policy, which comes last, with the exceptions before it.
fn joined(texts: &[String]) -> Option<Policy> {
    let (own, exceptions) = texts.split_last()?;
    let load = |text: &String| Policy::load(text).0;
    let exceptions = exceptions.iter().map(load).collect::<Option<Vec<_>>>()?;
    Some(load(own)?.with_exceptions(&Vec::from_iter(&exceptions)))
}
