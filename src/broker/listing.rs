//! Lists of resources, and the names near one that is not known.

use chrono::TimeDelta;
use uuid::Uuid;

use super::{Broker, BrokerError};
use crate::document::{Text, nearest};
use crate::engine::ResourceKey;
use crate::store::{Condition, ListQuery, ListedResource, Reach, Search, Selector};

pub struct ResourcePage {
    pub resources: Vec<ListedResource>,
    /// Where the next page starts after, unless this is the last.
    pub next: Option<(String, Uuid)>,
}

impl Broker {
    /// With [`Condition::InFlight`], only writes at least `min_age` old count.
    pub async fn list(
        &self,
        selected: (Selector, Reach),
        condition: Option<(Condition, TimeDelta)>,
        after: Option<(String, Uuid)>,
        limit: usize,
    ) -> Result<ResourcePage, BrokerError> {
        self.search(Search::default(), selected, condition, after, limit).await
    }

    pub async fn search(
        &self,
        search: Search,
        (selector, reach): (Selector, Reach),
        condition: Option<(Condition, TimeDelta)>,
        after: Option<(String, Uuid)>,
        limit: usize,
    ) -> Result<ResourcePage, BrokerError> {
        let now = self.now().await?;
        let (condition, min_age) = condition.unzip();
        let query = ListQuery {
            search,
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
        if kind.is_empty() || (reads.has_kind(kind) && self.is_watched_anywhere(kind).await?) {
            Ok(())
        } else {
            self.policy_revisions(&ResourceKey::of_kind(kind), None, 1, reads).await.map(drop)
        }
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
