//! Pages of the history.

use std::sync::Arc;

use super::catalog::Catalog;
use super::{Broker, BrokerError, Share};
use crate::document::Pattern;
use crate::document::Text;
use crate::engine::{Change, Concealer, Event, EventKind, ResourceKey, Time};
use crate::format::Covered;
use crate::format::{self, Origin};
use crate::policy::names_manager;
use crate::store::{EventQuery, Names, StoredCommit};

/// A page ends after this many reads even if it is not full, so that no call takes long.
const MOST_READS_PER_PAGE: usize = 16;

pub struct EventPage {
    /// The latest first.
    pub events: Vec<HistoryEvent>,
    /// Where the next page starts before.
    pub next: Option<EventPosition>,
    _share: Option<Share>,
}

/// An event's place in the history, which also names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct EventPosition {
    pub at: Time,
    pub seq: i64,
    /// Its place among the events of its commit.
    pub index: usize,
}

pub struct HistoryEvent {
    pub position: EventPosition,
    pub xid: i64,
    pub key: ResourceKey,
    pub origin: Origin,
    pub event: Event,
}

fn concerns(wanted: &Pattern, changed: &Pattern) -> bool {
    changed.as_path().map_or_else(|| wanted.overlaps(changed), |path| wanted.touches(&path))
}

/// Whether a pause covers something that `query` names, and that its caller may read.
fn covers(kind: &Text, covered: &Covered, query: &EventQuery) -> bool {
    let narrower =
        |a: Option<&Text>, b: Option<&Text>| (a.zip(b).is_none_or(|(a, b)| a == b)).then(|| a.or(b).cloned());
    let kinds = [kind, &query.kind].map(|kind| Some(kind).filter(|kind| !kind.is_empty()));
    let shared = narrower(kinds[0], kinds[1]).zip(narrower(covered.scope.as_ref(), query.scope.as_ref()));
    let name = [&covered.name, &query.name]
        .into_iter()
        .max_by_key(|name| (name.trim_end_matches('*').len(), !name.ends_with('*')));
    let names = Names(vec![covered.name.clone()]);
    (covered.name.is_empty() || if query.is_exact_name { names.has(&query.name) } else { names.meets(&query.name) })
        && shared
            .zip(name)
            .is_some_and(|((kind, scope), name)| query.reach.touches(kind.as_deref(), scope.as_deref(), name))
}

/// The events of `commit` that match, in their order, each with only the changes that match.
fn matching(query: &EventQuery, catalog: &Catalog, commit: StoredCommit) -> Result<Vec<HistoryEvent>, BrokerError> {
    let StoredCommit { key, at, seq, xid, events } = commit;
    let is_named = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
    let has_name = query.name_start().map_or(is_named(&query.name, &key.name), |start| key.name.starts_with(start));
    let is_about =
        is_named(&query.kind, &key.kind) && has_name && query.scope.as_ref().is_none_or(|scope| *scope == key.scope);
    if !(is_about || query.has_pauses)
        || query.start.is_some_and(|start| at < start)
        || query.end.is_some_and(|end| at >= end)
    {
        return Ok(Vec::new());
    }
    let (origin, mut events) = format::decode_events(&events).unwrap_or_else(|cause| {
        tracing::error!(seq, %cause, "a row of the history cannot be read");
        let summary = format!("this part of the history cannot be read: {cause}");
        (Origin::default(), vec![Event::new(EventKind::Unknown, "", summary, Vec::new())])
    });
    if let Some(policy) = catalog.concealing(&key.kind).filter(|policy| policy.secrecy != origin.secrecy) {
        Concealer::new(policy, catalog.environment(&key, at)?).events(&mut events);
    }
    let is_covering =
        query.has_pauses && origin.covers.as_ref().is_some_and(|covered| covers(&key.kind, covered, query));
    let is_wanted = |change: &Change| {
        query.reason.is_none_or(|reason| change.reason == Some(reason))
            && query.path.as_ref().is_none_or(|path| concerns(path, &change.path))
    };
    let wanted = events.into_iter().enumerate().filter_map(|(index, mut event)| {
        event.changes.retain(is_wanted);
        // A kind's policy belongs to it in every scope, and an exception does not.
        let is_visible = if event.kind == EventKind::PolicyChange && key.name.is_empty() {
            query.reach.has_kind(&key.kind)
        } else {
            query.reach.has(&key)
        };
        let matches = ((is_about && is_visible) || is_covering)
            && (!event.changes.is_empty() || (query.path.is_none() && query.reason.is_none()))
            && (query.manager.is_empty() || names_manager(&query.manager, &event.manager))
            && is_named(&query.user, &event.user)
            && (query.event_kinds.is_empty() || query.event_kinds.contains(&event.kind))
            && query.decision_id.is_none_or(|id| event.decision_id == Some(id));
        matches.then(|| HistoryEvent {
            position: EventPosition { at, seq, index },
            xid,
            key: key.clone(),
            origin: origin.clone(),
            event,
        })
    });
    Ok(wanted.collect())
}

impl EventPosition {
    pub fn id(self) -> String {
        format!("{}.{}", self.seq, self.index)
    }
}

impl Broker {
    pub(super) async fn matching_events(
        &self,
        query: &Arc<EventQuery>,
        commits: Vec<StoredCommit>,
        share: &Share,
    ) -> Result<Vec<HistoryEvent>, BrokerError> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let (query, catalog) = (Arc::clone(query), self.current_catalog().await?);
        let read = move || {
            let events = commits.into_iter().map(|commit| matching(&query, &catalog, commit));
            Ok(events.collect::<Result<Vec<_>, BrokerError>>()?.into_iter().flatten().collect())
        };
        self.compute_under(share, read).await?
    }

    /// Up to `limit` events from before `before`.
    pub async fn events(
        &self,
        query: EventQuery,
        before: Option<EventPosition>,
        limit: usize,
    ) -> Result<EventPage, BrokerError> {
        let (query, mut page, mut next, mut last_share) = (Arc::new(query), Vec::new(), before, None);
        for _ in 0..MOST_READS_PER_PAGE {
            let from = next.map(|next| (next.at, if next.index == 0 { next.seq - 1 } else { next.seq }));
            let read = |bytes| self.0.store.commits_before(&query, from, limit + 1, bytes);
            let ((commits, has_more), share) = self.read_within(read).await?;
            let end =
                commits.last().filter(|_| has_more).map(|last| EventPosition { at: last.at, seq: last.seq, index: 0 });
            let mut found = self.matching_events(&query, commits, &share).await?;
            found.retain(|event| next.is_none_or(|next| event.position < next));
            found.sort_by_key(|event| std::cmp::Reverse(event.position));
            let is_heavy = share.weight.is_heavy() && !found.is_empty();
            page.extend(found);
            next = if page.len() > limit { Some(page[limit - 1].position) } else { end };
            if page.len() >= limit || next.is_none() || is_heavy {
                last_share = Some(share);
                break;
            }
        }
        page.truncate(limit);
        if page.is_empty() && before.is_none() {
            self.check_resource_is_known(&query).await?;
        }
        Ok(EventPage { events: page, next, _share: last_share })
    }

    /// An empty history of a misspelt name must not pass for a quiet one.
    async fn check_resource_is_known(&self, query: &EventQuery) -> Result<(), BrokerError> {
        if query.kind.is_empty() || query.name.is_empty() || query.name_start().is_some() {
            return self.check_kind_is_known(&query.kind, &query.reach).await;
        }
        let key = ResourceKey {
            scope: query.scope.clone().unwrap_or_default(),
            kind: query.kind.clone(),
            name: query.name.clone(),
        };
        let is_meant = |other: &ResourceKey| {
            (&other.kind, &other.name) == (&key.kind, &key.name) && (query.scope.is_none() || other.scope == key.scope)
        };
        let is_known =
            self.0.store.neighbours(&key).await?.iter().any(|other| is_meant(other) && query.reach.has(other))
                || (query.reach.has(&key) && self.read((&key).into(), None).await?.row.is_some());
        if is_known { Ok(()) } else { Err(self.unknown_resource(&key, &query.reach).await) }
    }
}
