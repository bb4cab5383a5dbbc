//! `export` and `import`.

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::output::{self, Output, count};
use super::{Client, Exit, Outcome, Usage, files};
use crate::proto::{ExportRequest, ImportRequest};

const BYTES_PER_PART: u64 = 512 << 10;

#[derive(clap::Args)]
#[command(after_help = "\
The file holds the digest key if the database does, so keep it as you would a backup.

Example:
  fieldwarden export broker.export")]
pub struct Export {
    /// Where to write; - is stdout
    #[arg(default_value = "-")]
    file: PathBuf,
}

impl Export {
    pub async fn run(self, remote: &Client) -> Outcome {
        if self.file == Path::new("-") {
            if std::io::stdout().is_terminal() {
                return Err(Usage("name a file to export to, or redirect stdout".to_owned()).into());
            }
            return receive(remote, output::raw).await.map(|_| Exit::Done);
        }
        // An export that fails must not take the place of an earlier one.
        let cannot_write = || format!("cannot write {}", self.file.display());
        let folder = self.file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut file = tempfile::NamedTempFile::new_in(folder).with_context(cannot_write)?;
        let records = receive(remote, |data| file.write_all(data).with_context(cannot_write)).await?;
        file.as_file().sync_all().with_context(cannot_write)?;
        file.persist(&self.file).map_err(|failure| failure.error).with_context(cannot_write)?;
        output::note(format_args!("exported {} to {}", count(records, "record"), self.file.display()));
        Ok(Exit::Done)
    }
}

async fn receive(remote: &Client, mut write: impl FnMut(&[u8]) -> anyhow::Result<()>) -> anyhow::Result<usize> {
    let mut parts = remote.admin().export(ExportRequest {}).await?.into_inner();
    let (progress, mut has_ended) = (output::progress(0, "records"), false);
    while let Some(part) = parts.message().await? {
        write(&part.data)?;
        progress.set_length(part.total_record_count as u64);
        progress.set_position(part.record_count as u64);
        has_ended = part.data.starts_with(br#"{"end":"#);
    }
    progress.finish_and_clear();
    ensure!(has_ended, "the export ended early");
    Ok(progress.position() as usize)
}

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  fieldwarden import broker.export --server http://127.0.0.1:7421")]
pub struct Import {
    /// What `export` wrote; - is stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    output: Output,
}

impl Import {
    pub async fn run(self, remote: &Client) -> Outcome {
        let cannot_read = || format!("cannot read {}", self.file.display());
        let progress = output::progress(self.file.metadata().map_or(0, |metadata| metadata.len()), "bytes");
        let mut file = progress.wrap_read(files::open(&self.file).with_context(cannot_read)?);
        let (parts, stream) = mpsc::channel(2);
        let reading = tokio::task::spawn_blocking(move || {
            let mut data = Vec::new();
            while file.by_ref().take(BYTES_PER_PART).read_to_end(&mut data)? > 0
                && parts.blocking_send(ImportRequest { data: std::mem::take(&mut data) }).is_ok()
            {}
            std::io::Result::Ok(())
        });
        let imported = remote.admin().import(ReceiverStream::new(stream)).await;
        progress.finish_and_clear();
        // To the broker, a file that cannot be read looks like one that is cut short.
        if reading.is_finished() {
            reading.await?.with_context(cannot_read)?;
        }
        let answer = imported?.into_inner();
        let counts = [
            (answer.resource_count, "resource"),
            (answer.event_count, "event"),
            (answer.policy_revision_count, "policy revision"),
        ];
        if answer.damaged_row_count > 0 {
            let rows = count(answer.damaged_row_count as usize, "damaged row");
            output::note(format_args!("warning: the export has {rows}, kept as found; see the broker's log"));
        }
        let line = format!("imported {}", counts.map(|(number, noun)| count(number as usize, noun)).join(", "));
        if self.output.is_json() { output::json(&answer) } else { output::say(line) }.map(|()| Exit::Done)
    }
}
