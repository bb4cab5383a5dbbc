//! Loads an archive in one transaction, which is committed only once its digest has been checked.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use sha2::{Digest, Sha256};
use sqlx::{QueryBuilder, Row};
use uuid::Uuid;

use super::{ArchiveError, Record};
use crate::engine::{FieldValue, ResourceKey, State, Time};
use crate::format::{self, FORMAT, FormatError};
use crate::store::listing::Summary;
use crate::store::{PolicyRevision, ResourceId, SettingsChange, Store, StoreError, StoredText, tags};

const ROWS_PER_STATEMENT: usize = 200;
const BYTES_PER_STATEMENT: usize = 4 << 20;
/// Longer than the state of the largest resource.
const LONGEST_LINE: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct ImportCounts {
    pub resources: i64,
    pub policy_revisions: i64,
    pub events: i64,
    /// Rows that were damaged before the export. They are kept as they are.
    pub damaged: i64,
}

/// An import under way. Dropping it changes nothing.
pub struct Importer {
    change: SettingsChange,
    unfinished_line: Vec<u8>,
    lines: u64,
    digest: Sha256,
    has_ended: bool,
    /// The archive's digests cannot be used here, so it must have none.
    has_other_key: bool,
    latest_policy: ResourceKey,
    resources: Vec<(ResourceKey, Time, Summary, StoredText)>,
    commits: Vec<ImportedCommit>,
    waiting_bytes: usize,
    counts: ImportCounts,
}

struct ImportedCommit {
    key: ResourceKey,
    at: Time,
    seq: i64,
    tags: Vec<i64>,
    events: String,
    undo: String,
}

impl Store {
    /// No resource can be written until the import ends.
    pub async fn import(&self) -> Result<Importer, ArchiveError> {
        const HAS_DATA: &str = "SELECT EXISTS (SELECT FROM fieldwarden.resources) OR EXISTS (SELECT FROM fieldwarden.commits WHERE undo <> '')";
        let mut change = self.change_settings().await?;
        if change.session.fetch_one(sqlx::query(HAS_DATA)).await?.try_get(0)? {
            return Err(ArchiveError::NotEmpty);
        }
        // All that is left is the record of this database's own policies and pauses, whose numbers would clash.
        change
            .session
            .execute("SET LOCAL idle_in_transaction_session_timeout = '60s'; DELETE FROM fieldwarden.commits")
            .await?;
        let (unfinished_line, digest, latest_policy, resources, commits, counts) = Default::default();
        Ok(Importer {
            change,
            unfinished_line,
            lines: 0,
            digest,
            has_ended: false,
            has_other_key: false,
            latest_policy,
            resources,
            commits,
            waiting_bytes: 0,
            counts,
        })
    }
}

impl Importer {
    /// Takes the next bytes of the archive.
    pub async fn feed(&mut self, bytes: &[u8]) -> Result<(), ArchiveError> {
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.unfinished_line.extend_from_slice(part);
            if part.ends_with(b"\n") {
                let line = std::mem::take(&mut self.unfinished_line);
                // Nothing that an export writes breaks a constraint.
                self.read_line(&line)
                    .await
                    .map_err(|error| if is_refusal(&error) { ArchiveError::Altered } else { error })?;
            } else if self.unfinished_line.len() > if self.lines == 0 { 4_096 } else { LONGEST_LINE } {
                return Err(self.unreadable(FormatError::Damaged));
            }
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<ImportCounts, ArchiveError> {
        const FINISH: &str = "
            SELECT setval(pg_get_serial_sequence('fieldwarden.commits', 'seq'), coalesce(max(seq), 0) + 1) FROM fieldwarden.commits;
            UPDATE fieldwarden.settings SET epoch = gen_random_uuid();
            ANALYZE fieldwarden.resources, fieldwarden.commits";
        match (self.lines, self.has_ended, self.unfinished_line.is_empty()) {
            (0, ..) => return Err(ArchiveError::NotAnArchive),
            (_, false, _) => return Err(ArchiveError::Truncated),
            (_, true, false) => return Err(ArchiveError::Altered),
            (_, true, true) => self.flush().await?,
        }
        self.change.session.execute(FINISH).await?;
        self.change.commit().await?;
        Ok(self.counts)
    }

    fn unreadable(&self, why: FormatError) -> ArchiveError {
        if self.lines == 0 && why == FormatError::Damaged {
            ArchiveError::NotAnArchive
        } else {
            ArchiveError::Unreadable(self.lines + 1, why)
        }
    }

    async fn read_line(&mut self, line: &[u8]) -> Result<(), ArchiveError> {
        let record = serde_json::from_slice(line)
            .map_err(|_| self.unreadable(newer_format(line).map_or(FormatError::Damaged, FormatError::Newer)))?;
        if self.has_ended || (self.lines == 0) != matches!(record, Record::Fieldwarden { .. }) {
            return Err(self.unreadable(FormatError::Damaged));
        }
        if let Record::End { digest } = &record {
            self.has_ended = true;
            return (*digest == BASE64.encode(self.digest.clone().finalize()))
                .then_some(())
                .ok_or(ArchiveError::Altered);
        }
        self.digest.update(line);
        self.add(record).await?;
        self.lines += 1;
        self.waiting_bytes += line.len();
        if self.resources.len() + self.commits.len() >= ROWS_PER_STATEMENT || self.waiting_bytes >= BYTES_PER_STATEMENT
        {
            self.flush().await?;
        }
        Ok(())
    }

    async fn add(&mut self, record: Record) -> Result<(), ArchiveError> {
        match record {
            Record::Fieldwarden { format, .. } if !(1..=FORMAT).contains(&format) => {
                return Err(self.unreadable(FormatError::Newer(format)));
            }
            Record::Fieldwarden { digest_key, digest_key_fingerprint, horizon, recoveries, .. } => {
                self.adopt_key(digest_key, &digest_key_fingerprint).await?;
                self.change
                    .session
                    .fetch(
                        sqlx::query("UPDATE fieldwarden.settings SET horizon = $1, recoveries = $2")
                            .bind(horizon)
                            .bind(recoveries),
                    )
                    .await?;
            }
            Record::Policy { kind, scope, name, revision, text, resolved, created_at, caller } => {
                let key = ResourceKey { scope, kind, name };
                if std::mem::replace(&mut self.latest_policy, key.clone()) != key {
                    let delete =
                        sqlx::query("DELETE FROM fieldwarden.policies WHERE (kind, scope, name) = ($1, $2, $3)");
                    let delete = delete.bind(key.kind.as_str()).bind(key.scope.as_str()).bind(key.name.as_str());
                    self.change.session.fetch(delete).await?;
                }
                self.change
                    .add_policy(&PolicyRevision {
                        key,
                        revision,
                        is_deletion: text.is_none(),
                        text,
                        resolved,
                        created_at,
                        caller,
                    })
                    .await?;
                self.counts.policy_revisions += 1;
            }
            Record::Pause {
                id,
                kind,
                scope,
                name,
                manager,
                paths,
                because,
                created_at,
                expires_at,
                resumed_at,
                starts_at,
                exceptions,
                set_by,
            } => {
                let insert = sqlx::query(
                    "INSERT INTO fieldwarden.pauses VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT DO NOTHING",
                );
                let insert = insert.bind(id).bind(kind).bind(scope).bind(name).bind(manager).bind(paths).bind(because);
                let insert = insert.bind(created_at).bind(expires_at).bind(resumed_at);
                self.change.session.fetch(insert.bind(starts_at).bind(exceptions).bind(set_by)).await?;
            }
            Record::Resource { scope, kind, name, updated_at, state, base } => {
                let (key, text) = (ResourceKey { scope, kind, name }, StoredText { state, base });
                let decoded = self.unless_damaged(&key, text.decode())?.map(|(state, _)| state);
                if self.has_other_key && decoded.as_ref().is_some_and(has_digests) {
                    return Err(ArchiveError::OtherDigestKey);
                }
                let mut summary = Summary::new(&key, decoded.as_ref().unwrap_or(&State::default()));
                summary.is_forgotten &= decoded.is_some();
                self.counts.resources += i64::from(!summary.is_forgotten);
                self.resources.push((key, updated_at, summary, text));
            }
            Record::Commit { scope, kind, name, at, seq, events, undo } => {
                let key = ResourceKey { scope, kind, name };
                let (_, decoded) = self.unless_damaged(&key, format::decode_events(&events))?.unwrap_or_default();
                self.counts.events += decoded.len() as i64;
                self.commits.push(ImportedCommit { tags: tags::of_commit(&key, &decoded), key, at, seq, events, undo });
            }
            Record::Cluster { scope, cluster } => self.change.bind(&scope, &cluster).await?,
            Record::End { .. } => {}
        }
        Ok(())
    }

    /// The digest finds what has happened to the file. One row that was damaged before must not cost all the others.
    fn unless_damaged<T>(
        &mut self,
        key: &ResourceKey,
        read: Result<T, FormatError>,
    ) -> Result<Option<T>, ArchiveError> {
        match read {
            Err(FormatError::Damaged) => {
                tracing::warn!(resource = %key, line = self.lines + 1, "a row of the export is damaged");
                self.counts.damaged += 1;
                Ok(None)
            }
            read => read.map(Some).map_err(|why| self.unreadable(why)),
        }
    }

    /// A key that the archive holds replaces one that this database holds. An outside key cannot be replaced.
    async fn adopt_key(&mut self, key: Option<String>, fingerprint: &str) -> Result<(), ArchiveError> {
        let decode = |text: &str| BASE64.decode(text).map_err(|_| ArchiveError::NotAnArchive);
        let (key, fingerprint) = (key.as_deref().map(decode).transpose()?, decode(fingerprint)?);
        match (self.change.digest_key().await?, key) {
            ((_, Some(own)), _) if own == fingerprint => {}
            ((Some(_), _), Some(key)) => self.change.set_digest_key(Some(&key), &fingerprint).await?,
            _ => self.has_other_key = true,
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<(), ArchiveError> {
        self.waiting_bytes = 0;
        if !self.resources.is_empty() {
            let mut insert = QueryBuilder::new("INSERT INTO fieldwarden.resources ");
            insert.push_values(self.resources.drain(..), |mut row, (key, updated_at, summary, text)| {
                row.push_bind(ResourceId::from(&key).0).push_bind(Uuid::new_v4()).push("NULL").push_bind(updated_at);
                row.push_bind(key.scope.as_str()).push_bind(key.kind.as_str()).push_bind(key.name.as_str());
                row.push_bind(summary.sort_key).push_bind(summary.managers).push_bind(summary.tags);
                row.push_bind(summary.is_forgotten).push_bind(summary.is_blocked).push_bind(summary.is_overridden);
                row.push_bind(summary.held_until)
                    .push_bind(summary.fighting_until)
                    .push_bind(summary.in_flight_since)
                    .push_bind(text.state)
                    .push_bind(text.base)
                    .push_bind(summary.due_at);
            });
            self.change.session.fetch(insert.build().persistent(false)).await?;
        }
        if !self.commits.is_empty() {
            let mut insert = QueryBuilder::new(
                "INSERT INTO fieldwarden.commits (resource_id, at, seq, scope, kind, name, tags, events, undo, xid)
                SELECT *, (SELECT pg_current_xact_id()::text::bigint + xid_offset FROM fieldwarden.settings) FROM (",
            );
            insert.push_values(
                self.commits.drain(..),
                |mut row, ImportedCommit { key, at, seq, tags, events, undo }| {
                    row.push_bind(ResourceId::from(&key).0).push_bind(at).push_bind(seq);
                    row.push_bind(key.scope.as_str()).push_bind(key.kind.as_str()).push_bind(key.name.as_str());
                    row.push_bind(tags).push_bind(events).push_bind(undo);
                },
            );
            self.change.session.fetch(insert.push(") imported").build().persistent(false)).await?;
        }
        Ok(())
    }
}

fn is_refusal(error: &ArchiveError) -> bool {
    matches!(error, ArchiveError::Store(StoreError::Refused(_)))
}

/// The format that a first line names, if it is newer than this release's.
fn newer_format(line: &[u8]) -> Option<u32> {
    let record: serde_json::Value = serde_json::from_slice(line).ok()?;
    u32::try_from(record.get("fieldwarden")?.get("format")?.as_u64()?).ok().filter(|format| *format > FORMAT)
}

fn has_digests(state: &State) -> bool {
    let entries = state.fields.iter().flat_map(|field| &field.entries);
    entries
        .flat_map(|entry| [entry.declared(), entry.last_applied()])
        .any(|wish| matches!(wish, Some(FieldValue::Secret(_))))
}
