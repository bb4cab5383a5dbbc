//! Reads all data as of one moment, a little at a time.

use std::collections::VecDeque;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use sha2::{Digest, Sha256};
use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, Row};
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};

use super::Record;
use crate::document::Text;
use crate::format::FORMAT;
use crate::store::session::Session;
use crate::store::{Store, StoreError};

const BYTES_PER_FETCH: i64 = 1 << 20;

struct Section {
    /// What follows `FROM`. It orders the rows fully.
    rows: &'static str,
    long_columns: &'static str,
    to_record: fn(&PgRow) -> sqlx::Result<Record>,
}

const SECTIONS: [Section; 6] = [
    Section { rows: "fieldwarden.settings", long_columns: "''", to_record: header },
    Section {
        rows: "fieldwarden.policies ORDER BY kind, scope, name, revision",
        long_columns: "body source",
        to_record: policy,
    },
    Section { rows: "fieldwarden.pauses ORDER BY created_at, id", long_columns: "paths::text", to_record: pause },
    Section { rows: "fieldwarden.clusters ORDER BY scope", long_columns: "scope", to_record: cluster },
    Section { rows: "fieldwarden.resources ORDER BY id", long_columns: "state base", to_record: resource },
    Section { rows: "fieldwarden.commits ORDER BY at, seq", long_columns: "events undo", to_record: commit },
];

/// An export under way.
pub struct Exporter {
    source: Source,
    pub records: i64,
    pub total_records: i64,
}

enum Source {
    Database(Box<Cursors>),
    /// A file without a name, and for each part of it the length and the count of records up to its end.
    Copy(File, VecDeque<(usize, i64)>),
}

/// It keeps a connection and a snapshot until it is dropped.
struct Cursors {
    /// `None` once the last record has been given.
    session: Option<Session>,
    section: usize,
    is_section_open: bool,
    /// Of the next rows. A second cursor runs ahead for them, so that no fetch is larger than one row or a set size.
    sizes: VecDeque<i64>,
    digest: Sha256,
    records: i64,
}

impl Store {
    pub async fn export(&self) -> Result<Exporter, StoreError> {
        const COUNT: &str = "
            SELECT 1 + (SELECT count(*) FROM fieldwarden.policies) + (SELECT count(*) FROM fieldwarden.pauses)
                + (SELECT count(*) FROM fieldwarden.clusters)
                + (SELECT count(*) FROM fieldwarden.resources) + (SELECT count(*) FROM fieldwarden.commits)";
        let mut session = self.session().await?.begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
        let total_records = session.fetch_one(sqlx::query(COUNT)).await?.try_get(0)?;
        let cursors = Box::new(Cursors {
            session: Some(session),
            section: 0,
            is_section_open: false,
            sizes: VecDeque::new(),
            digest: Sha256::new(),
            records: 0,
        });
        let source = match &self.folder {
            Some(folder) => self.copy(cursors, folder).await?,
            None => Source::Database(cursors),
        };
        Ok(Exporter { source, records: 0, total_records })
    }

    /// The embedded database has one connection, which must not wait for a reader.
    async fn copy(&self, mut cursors: Box<Cursors>, folder: &Path) -> Result<Source, StoreError> {
        let (mut file, mut parts) = (File::from(tempfile::tempfile_in(folder).map_err(of_copy)?), VecDeque::new());
        while let Some(lines) = cursors.next_lines().await? {
            self.check_room(lines.len())?;
            file.write_all(&lines).await.map_err(of_copy)?;
            parts.push_back((lines.len(), cursors.records));
        }
        file.flush().await.map_err(of_copy)?;
        file.rewind().await.map_err(of_copy)?;
        Ok(Source::Copy(file, parts))
    }
}

fn of_copy(error: std::io::Error) -> StoreError {
    StoreError::Full(format!("cannot keep a copy of the export in the data folder: {error}"))
}

impl Exporter {
    /// The next lines, or `None` after the last.
    pub async fn next_lines(&mut self) -> Result<Option<Vec<u8>>, StoreError> {
        match &mut self.source {
            Source::Database(cursors) => {
                let lines = cursors.next_lines().await;
                self.records = cursors.records;
                lines
            }
            Source::Copy(file, parts) => {
                let Some((length, records)) = parts.pop_front() else { return Ok(None) };
                let mut lines = vec![0; length];
                file.read_exact(&mut lines).await.map_err(of_copy)?;
                self.records = records;
                Ok(Some(lines))
            }
        }
    }
}

impl Cursors {
    async fn next_lines(&mut self) -> Result<Option<Vec<u8>>, StoreError> {
        let Some(session) = &mut self.session else { return Ok(None) };
        while let Some(Section { rows, long_columns, to_record }) = SECTIONS.get(self.section) {
            // What these give differs from section to section, so they must not be prepared once for all.
            let mut run = async |sql: String| session.fetch(sqlx::query(AssertSqlSafe(sql)).persistent(false)).await;
            if !std::mem::replace(&mut self.is_section_open, true) {
                let sizes = long_columns.split(' ').map(|column| format!(" + coalesce(octet_length({column}), 0)"));
                run(format!("DECLARE sizes CURSOR FOR SELECT 500::bigint{} FROM {rows}", String::from_iter(sizes)))
                    .await?;
                run(format!("DECLARE section CURSOR FOR SELECT * FROM {rows}")).await?;
            }
            if self.sizes.is_empty() {
                let sizes = run("FETCH 1000 FROM sizes".to_owned()).await?;
                self.sizes = sizes.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?;
            }
            let (mut count, mut bytes) = (0, 0);
            while let Some(size) = self.sizes.pop_front_if(|size| count == 0 || bytes + *size <= BYTES_PER_FETCH) {
                (count, bytes) = (count + 1, bytes + size);
            }
            if count > 0 {
                let mut lines = Vec::new();
                for row in run(format!("FETCH {count} FROM section")).await? {
                    lines.append(&mut line(&to_record(&row)?));
                }
                self.digest.update(&lines);
                self.records += count;
                return Ok(Some(lines));
            }
            session.execute("CLOSE sizes; CLOSE section").await?;
            (self.section, self.is_section_open) = (self.section + 1, false);
        }
        self.session = None;
        Ok(Some(line(&Record::End { digest: BASE64.encode(self.digest.clone().finalize()) })))
    }
}

fn line(record: &Record) -> Vec<u8> {
    let mut line = serde_json::to_vec(record).unwrap_or_default();
    line.push(b'\n');
    line
}

fn text(row: &PgRow, column: &str) -> sqlx::Result<Text> {
    row.try_get::<&str, _>(column).map(Text::from)
}

fn header(row: &PgRow) -> sqlx::Result<Record> {
    let encoded = |column| row.try_get::<Option<&[u8]>, _>(column).map(|bytes| bytes.map(|bytes| BASE64.encode(bytes)));
    let digest_key_fingerprint = encoded("digest_key_fingerprint")?.unwrap_or_default();
    Ok(Record::Fieldwarden {
        format: FORMAT,
        digest_key: encoded("digest_key")?,
        digest_key_fingerprint,
        horizon: row.try_get("horizon")?,
        recoveries: row.try_get("recoveries")?,
    })
}

fn policy(row: &PgRow) -> sqlx::Result<Record> {
    let (body, source): (Option<String>, Option<String>) = (row.try_get("body")?, row.try_get("source")?);
    let (given, resolved) = if source.is_some() { (source, body) } else { (body, None) };
    Ok(Record::Policy {
        scope: text(row, "scope")?,
        name: text(row, "name")?,
        kind: text(row, "kind")?,
        revision: row.try_get("revision")?,
        text: given,
        resolved,
        created_at: row.try_get("created_at")?,
        caller: text(row, "caller")?,
    })
}

fn pause(row: &PgRow) -> sqlx::Result<Record> {
    Ok(Record::Pause {
        id: row.try_get("id")?,
        kind: row.try_get("kind")?,
        scope: row.try_get("scope")?,
        name: row.try_get("name")?,
        manager: row.try_get("manager")?,
        paths: row.try_get("paths")?,
        because: row.try_get("because")?,
        created_at: row.try_get("created_at")?,
        expires_at: row.try_get("expires_at")?,
        resumed_at: row.try_get("resumed_at")?,
        starts_at: row.try_get("starts_at")?,
        exceptions: row.try_get("exceptions")?,
        set_by: row.try_get("set_by")?,
    })
}

fn cluster(row: &PgRow) -> sqlx::Result<Record> {
    Ok(Record::Cluster { scope: text(row, "scope")?, cluster: text(row, "cluster")? })
}

fn resource(row: &PgRow) -> sqlx::Result<Record> {
    let (scope, kind, name) = (text(row, "scope")?, text(row, "kind")?, text(row, "name")?);
    Ok(Record::Resource {
        scope,
        kind,
        name,
        updated_at: row.try_get("updated_at")?,
        state: row.try_get("state")?,
        base: row.try_get("base")?,
    })
}

fn commit(row: &PgRow) -> sqlx::Result<Record> {
    let (scope, kind, name) = (text(row, "scope")?, text(row, "kind")?, text(row, "name")?);
    Ok(Record::Commit {
        scope,
        kind,
        name,
        at: row.try_get("at")?,
        seq: row.try_get("seq")?,
        events: row.try_get("events")?,
        undo: row.try_get("undo")?,
    })
}
