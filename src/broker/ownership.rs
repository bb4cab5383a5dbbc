//! Blame, and lists of resources.

use chrono::TimeDelta;
use uuid::Uuid;

use super::transact::HEAVY_BYTES;
use super::{Broker, BrokerError};
use crate::document::{Text, nearest};
use crate::engine::blame::{self, FieldBlame};
use crate::engine::{Head, ResourceKey, State, Time};
use crate::format;
use crate::store::{Condition, ListQuery, ListedResource, Pause, Reach, Selector};

/// A resource's ownership at one moment.
pub struct Blame {
    pub at: Time,
    pub fields: Vec<FieldBlame>,
    pub head: Head,
    pub pauses: Vec<Pause>,
}

pub struct ResourcePage {
    pub resources: Vec<ListedResource>,
    /// Where the next page starts after, unless this is the last.
    pub next: Option<(String, Uuid)>,
}

impl Broker {
    /// `at` is `None` for now. A past state is the present one with the commits since then undone.
    pub async fn blame(&self, key: &ResourceKey, at: Option<Time>, reads: &Reach) -> Result<Blame, BrokerError> {
        let past = self.0.store.read_past(key.into(), at).await?;
        let now = self.time(past.now);
        match (at, past.horizon) {
            (Some(at), Some(horizon)) if at < horizon => return Err(BrokerError::BeforeHorizon(horizon)),
            (Some(at), _) if at > now + TimeDelta::minutes(1) => {
                return Err(BrokerError::BadField("time".to_owned(), "is in the future".to_owned()));
            }
            _ => {}
        }
        let Some(text) = past.state else { return Err(self.unknown_resource(key, reads).await) };
        let (is_past, at) = (!past.undos.is_empty(), at.unwrap_or(now));
        let is_heavy = text.len() + past.undos.iter().map(String::len).sum::<usize>() > HEAVY_BYTES;
        let (catalog, resource) = (self.catalog(Some(past.revision)).await?, key.clone());
        let look_back = move || {
            let state = format::decode_state(&text)
                .and_then(|state| format::undo(state, past.undos.iter().map(String::as_str)));
            let state = state.map_err(|cause| BrokerError::UnreadableState { key: resource.clone(), cause })?;
            let state = catalog.concealed(&resource, &state, at)?.unwrap_or(state);
            Ok::<_, BrokerError>((state != State::default()).then(|| (blame::fields(&state, at), state.head)))
        };
        match self.compute(is_heavy, look_back).await?? {
            None if is_past => Err(BrokerError::UnknownAtThatTime(key.clone())),
            None => Err(self.unknown_resource(key, reads).await),
            Some((fields, mut head)) => {
                head.holds.retain(|hold| hold.is_active(at));
                let mut pauses = self.0.store.pauses_at(at).await?;
                pauses.retain(|pause| pause.is_in_force(at) && pause.selector.selects_resource(key));
                Ok(Blame { at, fields, head, pauses })
            }
        }
    }

    /// With [`Condition::InFlight`], only writes at least `min_age` old count.
    pub async fn list(
        &self,
        (selector, reach): (Selector, Reach),
        condition: Option<(Condition, TimeDelta)>,
        after: Option<(String, Uuid)>,
        limit: usize,
    ) -> Result<ResourcePage, BrokerError> {
        let now = self.now().await?;
        let (condition, min_age) = condition.unzip();
        let query = ListQuery {
            reach,
            selector,
            condition,
            now,
            in_flight_before: now - min_age.unwrap_or_default(),
            after,
            limit: limit + 1,
        };
        let mut resources = self.0.store.list_candidates(&query).await?;
        if resources.is_empty() && query.after.is_none() {
            self.check_kind_is_known(&query.selector.kind, &query.reach).await?;
        }
        let has_more = resources.len() > limit;
        resources.truncate(limit);
        let next = resources.last().filter(|_| has_more).map(|last| last.position.clone());
        let has_manager = |resource: &ListedResource| {
            query.selector.manager.is_empty()
                || resource.managers.iter().any(|name| query.selector.selects_manager(name))
        };
        resources.retain(|resource| query.selector.selects_resource(&resource.key) && has_manager(resource));
        Ok(ResourcePage { resources, next })
    }

    /// Finding nothing of a misspelt kind must not pass for all being well.
    pub(super) async fn check_kind_is_known(&self, kind: &Text, reads: &Reach) -> Result<(), BrokerError> {
        if kind.is_empty() { Ok(()) } else { self.policy_revisions(kind, None, 1, reads).await.map(drop) }
    }

    pub(super) async fn unknown_resource(&self, key: &ResourceKey, reads: &Reach) -> BrokerError {
        self.names_near(key, reads)
            .await
            .map_or_else(|error| error, |near| BrokerError::UnknownResource { key: key.clone(), near })
    }

    pub(super) async fn names_near(&self, key: &ResourceKey, reads: &Reach) -> Result<Vec<String>, BrokerError> {
        let mut neighbours = self.0.store.neighbours(key).await?;
        neighbours.retain(|other| other != key && reads.has(other));
        neighbours.sort();
        let names: std::collections::BTreeSet<_> = neighbours.iter().map(|other| other.name.as_str()).collect();
        let kinds = nearest(
            &key.kind,
            neighbours.iter().map(|other| other.kind.as_str()).collect::<std::collections::BTreeSet<_>>(),
        );
        let with_name = |name| neighbours.iter().filter(move |other| other.name == name);
        let near = nearest(&key.name, names)
            .into_iter()
            .flat_map(with_name)
            .filter(|other| other.name == key.name || kinds.contains(&other.kind.as_str()));
        Ok(near.take(3).map(ToString::to_string).collect())
    }
}
