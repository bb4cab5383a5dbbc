//! Reads the history: backwards in time for pages, and forwards by transaction for watches.

use sqlx::postgres::PgRow;
use sqlx::{Postgres, QueryBuilder, Row};
use uuid::Uuid;

use super::listing::resource_key;
use super::tags::ROWS_TRIED_IN_ORDER;
use super::{Reach, ResourceId, Store, StoreError, tags};
use crate::document::{Pattern, Text};
use crate::engine::{EventKind, Reason, ResourceKey, Time};

const COMMON_MATCHES: usize = 8;
/// How many rows one step of a watch looks at.
const ROWS_PER_WATCH_STEP: i64 = 2_000;
/// One read stops after this much text, so that large events cannot fill the memory.
const BYTES_PER_READ: i64 = 4 << 20;

/// Selects events. What is empty matches all.
#[derive(Clone, Debug, Default)]
pub struct EventQuery {
    pub reach: Reach,
    pub kind: Text,
    /// A name, or the start of one followed by `*`.
    pub name: Text,
    pub scope: Option<Text>,
    pub path: Option<Pattern>,
    pub manager: Text,
    pub reason: Option<Reason>,
    pub event_kind: Option<EventKind>,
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

/// A place in the order in which watches read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WatchPosition {
    pub xid: i64,
    pub seq: i64,
}

/// One step of a watch.
pub struct WatchBatch {
    pub commits: Vec<StoredCommit>,
    /// Where the next step starts: nothing before it is still to come.
    pub next: WatchPosition,
    pub has_more: bool,
    pub epoch: Uuid,
    /// Commits up to this transaction may have been pruned.
    pub pruned_xid: i64,
}

impl EventQuery {
    fn resource(&self) -> Option<ResourceId> {
        let key = ResourceKey { scope: self.scope.clone()?, kind: self.kind.clone(), name: self.name.clone() };
        (!key.kind.is_empty() && !key.name.is_empty() && self.name_start().is_none() && !self.has_pauses)
            .then(|| (&key).into())
    }

    pub fn name_start(&self) -> Option<&str> {
        self.name.strip_suffix('*')
    }

    /// A matching row has all of the first tags, and one of the second if there are any.
    fn tags(&self) -> (Vec<i64>, Vec<i64>) {
        let whole_name = if self.name_start().is_some() { &Text::default() } else { &self.name };
        let named = [("kind", &self.kind), ("name", whole_name), ("manager", &self.manager)];
        let mut all: Vec<_> =
            named.iter().filter(|(_, value)| !value.is_empty()).map(|(what, value)| tags::tag(what, value)).collect();
        all.extend(self.scope.as_ref().map(|scope| tags::tag("scope", scope)));
        all.extend(self.reason.map(|reason| tags::tag("reason", reason.name())));
        all.extend(self.event_kind.map(|kind| tags::tag("type", kind.name())));
        all.extend(self.decision_id.map(|id| tags::tag("decision", &id.to_string())));
        (all, self.path.as_ref().map(tags::any_for_path).unwrap_or_default())
    }

    fn push_tags(&self, sql: &mut QueryBuilder<Postgres>) {
        let (all, any) = self.tags();
        sql.push("(true");
        if !all.is_empty() {
            sql.push(" AND tags @> ").push_bind(all);
        }
        if !any.is_empty() {
            sql.push(" AND tags && ").push_bind(any);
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
fn push_events_of_found(sql: &mut QueryBuilder<Postgres>, order: &str) {
    sql.push(format!(
        "SELECT scope, kind, name, at, seq, xid, CASE WHEN bytes_before < {BYTES_PER_READ} THEN events END AS events FROM (
            SELECT c.scope, c.kind, c.name, at, seq, c.xid, c.events,
                sum(octet_length(c.events)) OVER (ORDER BY {order}) - octet_length(c.events) AS bytes_before
            FROM found CROSS JOIN LATERAL (
                SELECT scope, kind, name, xid, events FROM fieldwarden.commits
                WHERE (resource_id, at, seq) = (found.resource_id, found.at, found.seq) OFFSET 0) c
        ) sized ORDER BY {order}"
    ));
}

/// The commits that came with their events, and whether any came without.
fn commits(rows: &[PgRow]) -> sqlx::Result<(Vec<StoredCommit>, bool)> {
    let mut commits = Vec::new();
    for row in rows {
        let Some(events) = row.try_get("events")? else { return Ok((commits, true)) };
        commits.push(StoredCommit {
            key: resource_key(row)?,
            at: row.try_get("at")?,
            seq: row.try_get("seq")?,
            xid: row.try_get("xid")?,
            events,
        });
    }
    Ok((commits, false))
}

impl Store {
    /// Commits that may have matching events, from `from` backwards, and whether there may be more.
    /// Like lists of resources, it tries rows in order before it asks the index of tags.
    pub async fn commits_before(
        &self,
        query: &EventQuery,
        from: Option<(Time, i64)>,
        limit: usize,
    ) -> Result<(Vec<StoredCommit>, bool), StoreError> {
        const LATEST_FIRST: &str = "at DESC, seq DESC";
        let is_tagged =
            query.resource().is_none() && (query.tags() != Default::default() || query.name_start().is_some());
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
            push_events_of_found(&mut sql, LATEST_FIRST);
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
            push_events_of_found(&mut sql, LATEST_FIRST);
            rows = self.fetch(sql.build()).await?;
        }
        let (commits, was_cut) = commits(&rows)?;
        Ok((commits, was_cut || is_common || rows.len() == limit))
    }

    /// Where a watch with no cursor starts, and the epoch of its cursors.
    pub async fn watch_start(&self, since: Option<Time>) -> Result<(WatchPosition, Uuid), StoreError> {
        const START: &str = "
            SELECT epoch, greatest(pruned_xid + 1, least(pg_snapshot_xmin(pg_current_snapshot())::text::bigint + xid_offset,
                (SELECT min(xid) FROM (SELECT xid FROM fieldwarden.commits WHERE at >= $1 OFFSET 0) since)))
            FROM fieldwarden.settings";
        let row = self.session().await?.fetch_one(sqlx::query(START).bind(since)).await?;
        Ok((WatchPosition { xid: row.try_get(1)?, seq: 0 }, row.try_get(0)?))
    }

    /// The next commits from `from` on. It stops before the oldest transaction that is still
    /// running, so nothing can appear behind it later.
    pub async fn commits_after(&self, query: &EventQuery, from: WatchPosition) -> Result<WatchBatch, StoreError> {
        const REACH: &str = "
            SELECT settled.xid, last.xid, last.seq
            FROM (SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint + xid_offset AS xid FROM fieldwarden.settings) settled
            LEFT JOIN LATERAL (
                SELECT xid, seq FROM fieldwarden.commits WHERE (xid, seq) >= ($1, $2) AND xid < settled.xid
                ORDER BY xid, seq OFFSET $3 LIMIT 1) last ON true";
        let mut session = self.session().await?;
        let reach =
            session.fetch_one(sqlx::query(REACH).bind(from.xid).bind(from.seq).bind(ROWS_PER_WATCH_STEP)).await?;
        let last =
            reach.try_get::<Option<i64>, _>(1)?.zip(reach.try_get(2)?).map(|(xid, seq)| WatchPosition { xid, seq });
        let end = last.unwrap_or(WatchPosition { xid: reach.try_get(0)?, seq: 0 }).max(from);

        let mut sql = QueryBuilder::new(
            "WITH found AS (SELECT resource_id, at, seq FROM (SELECT resource_id, at, seq, name, tags FROM fieldwarden.commits WHERE (xid, seq) >= (",
        );
        sql.push_bind(from.xid)
            .push(", ")
            .push_bind(from.seq)
            .push(") AND (xid, seq) < (")
            .push_bind(end.xid)
            .push(", ")
            .push_bind(end.seq);
        sql.push(") ORDER BY xid, seq LIMIT ").push_bind(ROWS_PER_WATCH_STEP).push(") step WHERE ");
        query.push_tags(&mut sql);
        sql.push(")");
        push_events_of_found(&mut sql, "xid, seq");
        let (commits, was_cut) = commits(&session.fetch(sql.build()).await?)?;
        // Read last, so that pruning between the statements cannot go unnoticed.
        let settings = session.fetch_one(sqlx::query("SELECT epoch, pruned_xid FROM fieldwarden.settings")).await?;
        let next =
            commits.last().filter(|_| was_cut).map_or(end, |last| WatchPosition { xid: last.xid, seq: last.seq + 1 });
        Ok(WatchBatch {
            commits,
            next,
            has_more: was_cut || last.is_some(),
            epoch: settings.try_get(0)?,
            pruned_xid: settings.try_get(1)?,
        })
    }
}
