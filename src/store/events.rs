//! Finds events, and reads pages of them backwards in time.

use sqlx::postgres::PgRow;
use sqlx::{Postgres, QueryBuilder, Row};
use uuid::Uuid;

use super::listing::resource_key;
use super::tags::ROWS_TRIED_IN_ORDER;
use super::{Reach, ResourceId, Store, StoreError, Within, tags};
use crate::document::{Pattern, Text};
use crate::engine::{EventKind, Reason, ResourceKey, Time};

const COMMON_MATCHES: usize = 8;

/// Selects events. What is empty matches all.
#[derive(Clone, Debug, Default)]
pub struct EventQuery {
    pub reach: Reach,
    pub kind: Text,
    /// A name, or the start of one followed by `*`.
    pub name: Text,
    /// A `*` is part of the name.
    pub is_exact_name: bool,
    pub scope: Option<Text>,
    pub path: Option<Pattern>,
    pub manager: Text,
    pub user: Text,
    pub reason: Option<Reason>,
    /// Any of these.
    pub event_kinds: Vec<EventKind>,
    pub decision_id: Option<Uuid>,
    pub start: Option<Time>,
    pub end: Option<Time>,
    /// Also the events of wider pauses that cover what it names.
    pub has_pauses: bool,
}

/// The events of one commit, not yet decoded.
pub struct StoredCommit {
    pub key: ResourceKey,
    pub at: Time,
    pub seq: i64,
    pub xid: i64,
    pub events: String,
}

impl EventQuery {
    fn resource(&self) -> Option<ResourceId> {
        let key = ResourceKey { scope: self.scope.clone()?, kind: self.kind.clone(), name: self.name.clone() };
        (!key.kind.is_empty() && !key.name.is_empty() && self.name_start().is_none() && !self.has_pauses)
            .then(|| (&key).into())
    }

    pub fn name_start(&self) -> Option<&str> {
        self.name.strip_suffix('*').filter(|_| !self.is_exact_name)
    }

    /// A matching row has all of the first tags, and one of the second if there are any.
    fn tags(&self) -> (Vec<i64>, Vec<i64>) {
        let whole_name = if self.name_start().is_some() { &Text::default() } else { &self.name };
        let named = [("kind", &self.kind), ("name", whole_name), ("manager", &self.manager)];
        let mut all: Vec<_> =
            named.iter().filter(|(_, value)| !value.is_empty()).map(|(what, value)| tags::tag(what, value)).collect();
        all.extend(self.scope.as_ref().map(|scope| tags::tag("scope", scope)));
        all.extend(self.reason.map(|reason| tags::tag("reason", reason.name())));
        all.extend(self.decision_id.map(|id| tags::tag("decision", &id.to_string())));
        (all, self.path.as_ref().map(tags::any_for_path).unwrap_or_default())
    }

    pub(super) fn push_tags(&self, sql: &mut QueryBuilder<Postgres>) {
        let (all, any) = self.tags();
        sql.push("(true");
        if !all.is_empty() {
            sql.push(" AND tags @> ").push_bind(all);
        }
        if !any.is_empty() {
            sql.push(" AND tags && ").push_bind(any);
        }
        if !self.event_kinds.is_empty() {
            sql.push(" AND tags && ")
                .push_bind(Vec::from_iter(self.event_kinds.iter().map(|kind| tags::tag("type", kind.name()))));
        }
        // Earlier releases did not tag the user, so those of their rows that may have one are candidates.
        if !self.user.is_empty() {
            let of_writers = [EventKind::OutsideChange, EventKind::Stopped].map(|kind| tags::tag("type", kind.name()));
            sql.push(" AND (tags @> ").push_bind([tags::tag("user", &self.user)]);
            sql.push(" OR tags && ")
                .push_bind(of_writers)
                .push(" AND NOT tags @> ")
                .push_bind([tags::tag("users", "tagged")])
                .push(")");
        }
        if let Some(start) = self.name_start() {
            sql.push(" AND name ^@ ").push_bind(start.to_owned());
        }
        if self.has_pauses {
            let of_pauses = [EventKind::Pause, EventKind::Resume, EventKind::PauseExpired];
            sql.push(" OR tags && ").push_bind(of_pauses.map(|kind| tags::tag("type", kind.name())));
        }
        sql.push(")");
    }

    fn push_times(&self, sql: &mut QueryBuilder<Postgres>, from: Option<(Time, i64)>) {
        sql.push("true");
        if let Some(start) = self.start {
            sql.push(" AND at >= ").push_bind(start);
        }
        if let Some(end) = self.end {
            sql.push(" AND at < ").push_bind(end);
        }
        if let Some((at, seq)) = from {
            sql.push(" AND (at, seq) <= (").push_bind(at).push(", ").push_bind(seq).push(")");
        }
    }
}

/// Finishes a statement whose `found` rows have keys only, by adding their events up to a size.
pub(super) fn push_events_of_found(sql: &mut QueryBuilder<Postgres>, order: &str, most_bytes: usize) {
    sql.push(format!(
        "SELECT scope, kind, name, at, seq, xid, bytes, CASE WHEN bytes <= {most_bytes} THEN events END AS events FROM (
            SELECT c.scope, c.kind, c.name, at, seq, c.xid, c.events,
                sum(octet_length(c.events)) OVER (ORDER BY {order}) AS bytes
            FROM found CROSS JOIN LATERAL (
                SELECT scope, kind, name, xid, events FROM fieldwarden.commits
                WHERE (resource_id, at, seq) = (found.resource_id, found.at, found.seq) OFFSET 0) c
        ) sized ORDER BY {order}"
    ));
}

/// The commits that came with their events, and whether any came without.
pub(super) fn commits(rows: &[PgRow]) -> sqlx::Result<Within<(Vec<StoredCommit>, bool)>> {
    let mut commits = Vec::new();
    for row in rows {
        let Some(events) = row.try_get("events")? else {
            let bytes = row.try_get::<i64, _>("bytes")? as usize;
            return Ok(if commits.is_empty() { Within::Needs(bytes) } else { Within::Fits((commits, true)) });
        };
        commits.push(StoredCommit {
            key: resource_key(row)?,
            at: row.try_get("at")?,
            seq: row.try_get("seq")?,
            xid: row.try_get("xid")?,
            events,
        });
    }
    Ok(Within::Fits((commits, false)))
}

impl Store {
    /// Commits that may have matching events, from `from` backwards, and whether there may be more.
    /// Like lists of resources, it tries rows in order before it asks the index of tags.
    pub async fn commits_before(
        &self,
        query: &EventQuery,
        from: Option<(Time, i64)>,
        limit: usize,
        most_bytes: usize,
    ) -> Result<Within<(Vec<StoredCommit>, bool)>, StoreError> {
        const LATEST_FIRST: &str = "at DESC, seq DESC";
        let is_tagged = query.resource().is_none()
            && (query.tags() != Default::default()
                || query.name_start().is_some()
                || !query.user.is_empty()
                || !query.event_kinds.is_empty());
        let mut rows = Vec::new();
        // One decision has few events, and they are seldom the latest.
        if query.decision_id.is_none() || !is_tagged {
            let mut sql = QueryBuilder::new(
                "WITH found AS (SELECT resource_id, at, seq FROM (SELECT resource_id, at, seq, name, tags FROM fieldwarden.commits WHERE ",
            );
            query.push_times(&mut sql, from);
            if let Some(id) = query.resource() {
                sql.push(" AND resource_id = ").push_bind(id.0);
            }
            // With no limit here Postgres sorts all the rows, which only those of one resource can afford.
            let tried =
                query.resource().is_none().then_some(if is_tagged { ROWS_TRIED_IN_ORDER } else { limit as i64 });
            sql.push(format!(" ORDER BY {LATEST_FIRST} LIMIT ")).push_bind(tried).push(") tried WHERE ");
            query.push_tags(&mut sql);
            sql.push(format!(" ORDER BY {LATEST_FIRST} LIMIT ")).push_bind(limit as i64).push(")");
            push_events_of_found(&mut sql, LATEST_FIRST, most_bytes);
            rows = self.fetch(sql.build()).await?;
        }
        // Where matches are this common, going on in order reads less than the index would.
        let is_common = is_tagged && rows.len() >= COMMON_MATCHES;
        if rows.len() < limit && is_tagged && !is_common {
            let mut sql = QueryBuilder::new(
                "WITH found AS (SELECT * FROM (SELECT resource_id, at, seq FROM fieldwarden.commits WHERE ",
            );
            query.push_tags(&mut sql);
            sql.push(" OFFSET 0) tagged WHERE ");
            query.push_times(&mut sql, from);
            sql.push(format!(" ORDER BY {LATEST_FIRST} LIMIT ")).push_bind(limit as i64).push(")");
            push_events_of_found(&mut sql, LATEST_FIRST, most_bytes);
            rows = self.fetch(sql.build()).await?;
        }
        Ok(commits(&rows)?.map(|(commits, was_cut)| (commits, was_cut || is_common || rows.len() == limit)))
    }
}
