//! Reads the history forwards, by transaction. Sequence numbers do not commit in order.

use serde::{Deserialize, Serialize};
use sqlx::postgres::PgRow;
use sqlx::{QueryBuilder, Row};
use uuid::Uuid;

use super::connect::CONTINUE_TRANSACTION_IDS;
use super::events::{commits, push_events_of_found};
use super::{EventQuery, Store, StoreError, StoredCommit, Within};
use crate::engine::Time;

const ROWS_PER_STEP: i64 = 1_000;

/// A place in the order in which watches read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WatchPosition {
    pub xid: i64,
    pub seq: i64,
}

/// A commit that a watch has passed. A database that lacks it, and has not pruned it, has gone back in time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Landmark(pub WatchPosition, pub Time);

/// Where a watch is. It never goes further than just past a commit, since after a restore or a failover any later
/// transaction id may be given out again.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WatchPlace {
    epoch: Uuid,
    #[serde(flatten)]
    pub position: WatchPosition,
    pub landmark: Option<Landmark>,
    /// How far pruning had got when the watch began. It has missed nothing of that.
    pruned: Option<WatchPosition>,
}

pub struct WatchStep {
    pub commits: Vec<StoredCommit>,
    pub next: WatchPlace,
    pub has_more: bool,
}

impl WatchPlace {
    fn past(self, landmark @ Landmark(WatchPosition { xid, seq }, _): Landmark) -> Self {
        Self { position: WatchPosition { xid, seq: seq + 1 }, landmark: Some(landmark), ..self }
    }

    /// `row` has the settings.
    fn is_lost(&self, row: &PgRow) -> sqlx::Result<bool> {
        let pruned = past_pruned(row)?;
        Ok(row.try_get::<Uuid, _>("epoch")? != self.epoch || (pruned > self.position && Some(pruned) != self.pruned))
    }
}

fn past_pruned(row: &PgRow) -> sqlx::Result<WatchPosition> {
    let (xid, seq) = (row.try_get("pruned_xid")?, row.try_get::<Option<i64>, _>("pruned_seq")?);
    Ok(seq.map_or(WatchPosition { xid: xid + 1, seq: 0 }, |seq| WatchPosition { xid, seq: seq + 1 }))
}

fn position(row: &PgRow, xid: &str, seq: &str) -> sqlx::Result<Option<WatchPosition>> {
    Ok(row.try_get::<Option<i64>, _>(xid)?.zip(row.try_get(seq)?).map(|(xid, seq)| WatchPosition { xid, seq }))
}

fn landmark(row: &PgRow) -> sqlx::Result<Option<Landmark>> {
    Ok(position(row, "xid", "seq")?.zip(row.try_get("at")?).map(|(position, at)| Landmark(position, at)))
}

impl Store {
    /// Where a watch with no cursor starts.
    pub async fn watch_start(&self, since: Option<Time>) -> Result<WatchPlace, StoreError> {
        const START: &str = "
            SELECT epoch, pruned_xid, pruned_seq, last.*, first.xid AS first_xid, first.seq AS first_seq
            FROM fieldwarden.settings
            LEFT JOIN LATERAL (
                SELECT xid, seq, at FROM fieldwarden.commits
                WHERE xid < pg_snapshot_xmin(pg_current_snapshot())::text::bigint + xid_offset
                ORDER BY xid DESC, seq DESC LIMIT 1) last ON true
            LEFT JOIN (
                SELECT * FROM (SELECT xid, seq FROM fieldwarden.commits WHERE at >= $1 OFFSET 0) since
                ORDER BY xid, seq LIMIT 1) first ON true";
        let row = self.session().await?.fetch_one(sqlx::query(START).bind(since)).await?;
        let (epoch, pruned) = (row.try_get("epoch")?, past_pruned(&row)?);
        let empty = WatchPlace { epoch, position: pruned, landmark: None, pruned: Some(pruned) };
        let now = landmark(&row)?.map_or(empty, |last| empty.past(last));
        let first = position(&row, "first_xid", "first_seq")?;
        Ok(WatchPlace { position: first.map_or(now.position, |first| first.min(now.position)), ..now })
    }

    /// The next commits, or `None` if some may have been lost. It stops before the oldest transaction that is still
    /// running, so nothing can appear behind it later.
    pub async fn watch_step(
        &self,
        query: &EventQuery,
        from: WatchPlace,
        most_bytes: usize,
    ) -> Result<Within<Option<WatchStep>>, StoreError> {
        const REACH: &str = "
            SELECT epoch, pruned_xid, pruned_seq, last.*,
                $1 > pg_snapshot_xmax(pg_current_snapshot())::text::bigint + xid_offset AS is_ahead,
                EXISTS (SELECT FROM fieldwarden.commits WHERE (xid, seq) = ($4, $5) AND at = $6) AS has_landmark
            FROM fieldwarden.settings
            LEFT JOIN LATERAL (
                SELECT *, count(*) OVER () AS rows FROM (
                    SELECT xid, seq, at FROM fieldwarden.commits
                    WHERE (xid, seq) >= ($1, $2) AND xid < pg_snapshot_xmin(pg_current_snapshot())::text::bigint + xid_offset
                    ORDER BY xid, seq LIMIT $3) step
                ORDER BY xid DESC, seq DESC LIMIT 1) last ON true";
        let (start, (passed, at)) = (from.position, from.landmark.map(|Landmark(passed, at)| (passed, at)).unzip());
        let reach = sqlx::query(REACH).bind(start.xid).bind(start.seq).bind(ROWS_PER_STEP);
        let reach = reach.bind(passed.map(|passed| passed.xid)).bind(passed.map(|passed| passed.seq)).bind(at);
        let mut session = self.session().await?;
        let reach = session.fetch_one(reach).await?;
        let (pruned, is_ahead) = (past_pruned(&reach)?, reach.try_get("is_ahead")?);
        if is_ahead {
            session.execute(CONTINUE_TRANSACTION_IDS).await?;
        }
        let has_gone_back =
            passed.is_some_and(|passed| passed >= pruned) && !reach.try_get::<bool, _>("has_landmark")?;
        if is_ahead || has_gone_back || from.is_lost(&reach)? {
            return Ok(Within::Fits(None));
        }
        let Some(last @ Landmark(end, _)) = landmark(&reach)? else {
            return Ok(Within::Fits(Some(WatchStep { commits: Vec::new(), next: from, has_more: false })));
        };

        let mut sql = QueryBuilder::new(
            "WITH found AS (SELECT resource_id, at, seq FROM (SELECT resource_id, at, seq, name, tags FROM fieldwarden.commits",
        );
        sql.push(" WHERE (xid, seq) >= (").push_bind(start.xid).push(", ").push_bind(start.seq);
        sql.push(") AND (xid, seq) <= (").push_bind(end.xid).push(", ").push_bind(end.seq);
        sql.push(") ORDER BY xid, seq LIMIT ").push_bind(ROWS_PER_STEP).push(") step WHERE ");
        query.push_tags(&mut sql);
        push_events_of_found(sql.push(")"), "xid, seq", most_bytes);
        let found = commits(&session.fetch(sql.build()).await?)?;
        // Read again, so that pruning between the statements cannot go unnoticed.
        let settings = sqlx::query("SELECT epoch, pruned_xid, pruned_seq FROM fieldwarden.settings");
        let is_lost = from.is_lost(&session.fetch_one(settings).await?)?;
        let is_full = reach.try_get::<i64, _>("rows")? == ROWS_PER_STEP;
        Ok(found.map(|(commits, was_cut)| {
            let cut = commits.last().filter(|_| was_cut);
            let last = cut.map_or(last, |cut| Landmark(WatchPosition { xid: cut.xid, seq: cut.seq }, cut.at));
            (!is_lost).then(|| WatchStep { commits, next: from.past(last), has_more: was_cut || is_full })
        }))
    }
}
