//! Reads and writes the state of resources, many to a statement.

use std::time::Instant;

use chrono::TimeDelta;
use sha2::{Digest, Sha256};
use sqlx::postgres::PgArguments;
use sqlx::{Arguments, Row};
use uuid::Uuid;

use super::listing::Summary;
use super::{Purpose, Store, StoreError, tags};
use crate::engine::{Event, ResourceKey, State, Time};
use crate::format::{self, FormatError, Layers, Origin};

/// A resource's key in the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(pub Uuid);

impl From<&ResourceKey> for ResourceId {
    fn from(key: &ResourceKey) -> Self {
        let parts = [&key.scope, &key.kind, &key.name];
        let digest = parts
            .iter()
            .fold(Sha256::new(), |digest, part| digest.chain_update(part.as_str()).chain_update([0]))
            .finalize();
        Self(Uuid::from_bytes(std::array::from_fn(|at| digest[at])))
    }
}

/// One resource as the database had it at one moment.
#[derive(Clone)]
pub struct Snapshot {
    /// By the database's clock, which all replicas share.
    pub now: Time,
    /// The revision of the policies, pauses and digest key.
    pub revision: Uuid,
    pub row: Option<StoredRow>,
    /// It is from caches and not from a read. Nothing may be answered from it until a write or a read has borne it out.
    pub is_presumed: bool,
}

/// A presumed time that is further behind the database's is not trusted, as a clock may have been set.
const MOST_PRESUMED_LAG: TimeDelta = TimeDelta::seconds(2);

impl Snapshot {
    /// `WRITE` asks the same of a commit.
    pub fn bears_out(&self, presumed: &Self) -> bool {
        self.version() == presumed.version()
            && self.revision == presumed.revision
            && (self.now - MOST_PRESUMED_LAG..=self.now).contains(&presumed.now)
    }

    pub fn version(&self) -> Option<Uuid> {
        self.row.as_ref().map(|row| row.version)
    }
}

#[derive(Clone)]
pub struct StoredRow {
    pub version: Uuid,
    pub updated_at: Time,
    pub bytes: usize,
    /// `None` if the reader has this version already, or it has more bytes than were allowed.
    pub text: Option<StoredText>,
}

#[derive(Clone)]
pub struct StoredText {
    pub state: String,
    pub base: Option<String>,
}

impl StoredText {
    pub fn decode(&self) -> Result<(State, Layers), FormatError> {
        format::decode_layers(&self.state, self.base.as_deref())
    }
}

/// A new state, ready to be stored if the old one still stands.
pub struct NewCommit {
    pub id: ResourceId,
    pub version: Uuid,
    replaces: Option<Uuid>,
    revision: Uuid,
    key: ResourceKey,
    pub at: Time,
    is_presumed: bool,
    summary: Summary,
    state: String,
    pub layers: Layers,
    event_tags: String,
    events: String,
    undo: String,
}

/// An array as Postgres writes it, since a statement cannot take arrays of different lengths in one.
pub(super) fn array_text(numbers: &[i64]) -> String {
    let list = serde_json::to_string(numbers).expect("numbers are JSON");
    format!("{{{}}}", list.trim_matches(['[', ']']))
}

impl NewCommit {
    /// `old` is the state that `snapshot` found, stored as `layers`. `version` is new and random.
    pub fn new(
        key: &ResourceKey,
        snapshot: &Snapshot,
        (old, layers): (&State, &Layers),
        state: &State,
        (origin, events): (Origin, Vec<Event>),
        version: Uuid,
    ) -> Self {
        let (event_tags, events) = (array_text(&tags::of_commit(key, &events)), format::encode_events(origin, events));
        let (text, layers) = format::encode_layer(old, layers, state);
        Self {
            id: key.into(),
            version,
            replaces: snapshot.version(),
            revision: snapshot.revision,
            key: key.clone(),
            // A resource's history stays in order even if the clock is set back.
            at: snapshot.row.as_ref().map_or(snapshot.now, |row| row.updated_at.max(snapshot.now)),
            is_presumed: snapshot.is_presumed,
            summary: Summary::new(key, state),
            state: text,
            layers,
            undo: format::encode_undo(old, state),
            event_tags,
            events,
        }
    }

    pub fn state_bytes(&self) -> usize {
        self.state.len() + self.layers.base_bytes()
    }

    pub fn bytes(&self) -> usize {
        self.state.len() + self.events.len() + self.undo.len()
    }
}

/// A subquery hides the size of the batch, here and in `WRITE`, or Postgres would plan each small one anew.
const READ: &str = "
    SELECT s.revision, statement_timestamp(), r.version, r.updated_at, r.bytes,
        CASE WHEN r.is_sent THEN r.state END, CASE WHEN r.is_sent THEN r.base END
    FROM unnest((SELECT $1::uuid[]), $2::uuid[]) WITH ORDINALITY wanted(id, known, place)
    CROSS JOIN fieldwarden.settings s
    LEFT JOIN LATERAL (
        SELECT version, updated_at, state, base, bytes, version IS DISTINCT FROM wanted.known AND bytes <= $3 AS is_sent
        FROM fieldwarden.resources, LATERAL (SELECT octet_length(state) + coalesce(octet_length(base), 0) AS bytes) sized
        WHERE id = wanted.id OFFSET 0) r ON true
    ORDER BY wanted.place";

/// Rows are taken in the order of the arrays, which is that of their keys, so writers cannot deadlock.
/// A row that has gone, by retention or in a failover, does not come back from what a replica remembers of it.
const WRITE: &str = "
    WITH given AS (
        SELECT * FROM unnest((SELECT $1::uuid[]), $2::uuid[], $3::uuid[], $4::timestamptz[], $5::text[], $6::text[],
            $7::text[], $8::text[], $9::text[], $10::text[], $11::bool[], $12::bool[], $13::bool[], $14::timestamptz[],
            $15::timestamptz[], $16::timestamptz[], $17::text[], $18::uuid[], $23::timestamptz[], $24::bool[])
            given(id, version, replaces, at, scope, kind, name, sort_key, managers, tags, is_forgotten, is_blocked,
                is_overridden, held_until, fighting_until, in_flight_since, state, revision, due_at, is_presumed)
    ), swapped AS (
        INSERT INTO fieldwarden.resources AS r
        SELECT id, version, replaces, at, scope, kind, name, sort_key, managers, tags::bigint[], is_forgotten, is_blocked,
            is_overridden, held_until, fighting_until, in_flight_since, state, NULL, due_at
        FROM given WHERE revision = (SELECT fieldwarden.locked_revision())
            AND (NOT is_presumed OR at BETWEEN statement_timestamp() - $25::interval AND statement_timestamp())
            AND (replaces IS NULL OR EXISTS (SELECT FROM fieldwarden.resources known WHERE known.id = given.id))
        ON CONFLICT (id) DO UPDATE SET (version, replaces, updated_at, managers, tags, is_forgotten, is_blocked,
                is_overridden, held_until, fighting_until, in_flight_since, state, due_at, base)
        = (excluded.version, excluded.replaces, excluded.updated_at, excluded.managers, excluded.tags,
                excluded.is_forgotten, excluded.is_blocked, excluded.is_overridden, excluded.held_until,
                excluded.fighting_until, excluded.in_flight_since, excluded.state, excluded.due_at,
            CASE WHEN r.id = ANY($22::uuid[]) THEN coalesce(r.base, r.state) END)
        WHERE r.version = excluded.replaces
        RETURNING id, updated_at, scope, kind, name, array_position($1, id) AS place
    )
    INSERT INTO fieldwarden.commits (resource_id, at, xid, scope, kind, name, tags, events, undo)
    SELECT id, updated_at, (SELECT pg_current_xact_id()::text::bigint + xid_offset FROM fieldwarden.settings),
        scope, kind, name, ($19::text[])[place]::bigint[], ($20::text[])[place], ($21::text[])[place]
    FROM swapped
    RETURNING resource_id";

impl Store {
    /// Reads resources, each with the version that the reader knows. It writes nothing.
    pub async fn read(
        &self,
        wanted: &[(ResourceId, Option<Uuid>)],
        most_bytes: usize,
    ) -> Result<Vec<Snapshot>, StoreError> {
        let (ids, known): (Vec<_>, Vec<_>) = wanted.iter().map(|(id, known)| (id.0, *known)).unzip();
        let snapshot = |row: sqlx::postgres::PgRow| {
            let stored = |version| {
                let (bytes, text) = (row.try_get::<i32, _>(4)? as usize, stored_text(&row, 5)?);
                Ok::<_, sqlx::Error>(StoredRow { version, updated_at: row.try_get(3)?, bytes, text })
            };
            Ok(Snapshot {
                revision: row.try_get(0)?,
                now: row.try_get(1)?,
                row: row.try_get::<Option<Uuid>, _>(2)?.map(stored).transpose()?,
                is_presumed: false,
            })
        };
        let mut session = self.session_for(Purpose::ReadResources).await?;
        let query = sqlx::query(READ).bind(ids).bind(known).bind(i32::try_from(most_bytes).unwrap_or(i32::MAX));
        let asked_at = Instant::now();
        let found: Vec<_> = session.fetch(query).await?.into_iter().map(snapshot).collect::<Result<_, StoreError>>()?;
        let first =
            found.first().ok_or_else(|| StoreError::Unavailable("it is empty, as during a restore".to_owned()))?;
        self.clock.note([asked_at, Instant::now()], first.now);
        Ok(found)
    }

    /// The database's time, or a little later, if a read has told it lately.
    pub fn reckoned_now(&self) -> Option<Time> {
        self.clock.at(Instant::now())
    }

    /// Stores each commit whose resource and settings are still as it found them, with its events,
    /// and gives the ids of those. The commits must be of different resources, in the order of their ids.
    pub async fn write(&self, commits: &[&NewCommit]) -> Result<Vec<ResourceId>, StoreError> {
        fn column<'c, T>(commits: &[&'c NewCommit], pick: impl Fn(&'c NewCommit) -> T) -> Vec<T> {
            commits.iter().map(|commit| pick(commit)).collect()
        }
        let bytes: usize = commits.iter().map(|commit| commit.bytes()).sum();
        self.check_room(bytes)?;
        if self.waits_for_standby.load(std::sync::atomic::Ordering::Relaxed) {
            return Err(StoreError::Unavailable("its commits wait for a synchronous standby".to_owned()));
        }
        // Left to grow by doubling, the arguments would take up to three times their size.
        let mut arguments = PgArguments::default();
        arguments.reserve(0, bytes + bytes / 8 + 2048 * commits.len());
        let query = sqlx::query_with(WRITE, arguments)
            .bind(column(commits, |c| c.id.0))
            .bind(column(commits, |c| c.version))
            .bind(column(commits, |c| c.replaces))
            .bind(column(commits, |c| c.at))
            .bind(column(commits, |c| c.key.scope.as_str()))
            .bind(column(commits, |c| c.key.kind.as_str()))
            .bind(column(commits, |c| c.key.name.as_str()))
            .bind(column(commits, |c| c.summary.sort_key.as_str()))
            .bind(column(commits, |c| c.summary.managers.as_str()))
            .bind(column(commits, |c| array_text(&c.summary.tags)))
            .bind(column(commits, |c| c.summary.is_forgotten))
            .bind(column(commits, |c| c.summary.is_blocked))
            .bind(column(commits, |c| c.summary.is_overridden))
            .bind(column(commits, |c| c.summary.held_until))
            .bind(column(commits, |c| c.summary.fighting_until))
            .bind(column(commits, |c| c.summary.in_flight_since))
            .bind(column(commits, |c| c.state.as_str()))
            .bind(column(commits, |c| c.revision))
            .bind(column(commits, |c| c.event_tags.as_str()))
            .bind(column(commits, |c| c.events.as_str()))
            .bind(column(commits, |c| c.undo.as_str()))
            .bind(Vec::from_iter(commits.iter().filter(|c| c.layers.has_base()).map(|c| c.id.0)))
            .bind(column(commits, |c| c.summary.due_at))
            .bind(column(commits, |c| c.is_presumed))
            .bind(MOST_PRESUMED_LAG);
        let rows = self.session_for(Purpose::WriteResources).await?.fetch(query).await?;
        rows.iter().map(|row| Ok(ResourceId(row.try_get(0)?))).collect()
    }
}

/// From the column at `place` and the next.
pub(super) fn stored_text(row: &sqlx::postgres::PgRow, place: usize) -> sqlx::Result<Option<StoredText>> {
    let base = row.try_get(place + 1)?;
    Ok(row.try_get::<Option<String>, _>(place)?.map(|state| StoredText { state, base }))
}
