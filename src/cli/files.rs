//! Finds and reads the files that commands are given.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use serde::de::IgnoredAny;
use walkdir::WalkDir;

use crate::broker::PolicyFile;
use crate::document::{Value, json, yaml};

/// Room for a document at its limit however it is indented.
/// Limit (documents): A file that the command line reads as a document: {:bytes}. The command fails.
const LARGEST_FILE: u64 = 16 << 20;

/// The files named, and those in the folders named that end in `.{what}.yaml`, `.yml` or `.json`.
pub fn find(paths: &[PathBuf], what: &str) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = indexmap::IndexSet::new();
    for path in paths {
        if !path.is_dir() {
            files.insert(path.clone());
            continue;
        }

        let found = in_folder(path, what)?;
        ensure!(!found.is_empty(), "{} has no *.{what}.yaml (or .yml or .json) files", path.display());
        files.extend(found);
    }
    Ok(files.into_iter().collect())
}

pub fn in_folder(folder: &Path, what: &str) -> Result<Vec<PathBuf>, walkdir::Error> {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
    let entries = entries.collect::<Result<Vec<_>, _>>()?;
    Ok(entries.into_iter().filter(|entry| is_file_of(entry, what)).map(walkdir::DirEntry::into_path).collect())
}

/// The same for one folder, without those below it and without complaint.
pub fn directly_in(folder: &Path, what: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).follow_links(true).max_depth(1).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| is_file_of(entry, what)).map(walkdir::DirEntry::into_path).collect()
}

/// A mounted ConfigMap has each file twice: as a link, and in a hidden folder.
pub fn is_visible(entry: &walkdir::DirEntry) -> bool {
    entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
}

fn is_file_of(entry: &walkdir::DirEntry, what: &str) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    entry.file_type().is_file()
        && ["yaml", "yml", "json"].iter().any(|ending| name.ends_with(&format!(".{what}.{ending}")))
}

/// `-` is stdin.
pub fn open(path: &Path) -> std::io::Result<Box<dyn Read + Send>> {
    Ok(if path == Path::new("-") { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) })
}

pub fn read_text(path: &Path) -> anyhow::Result<String> {
    read_up_to(path, LARGEST_FILE)
}

pub fn read_up_to(path: &Path, limit: u64) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= limit, "{} is over the limit of {} MiB for a file", path.display(), limit >> 20);
    String::from_utf8(bytes).map_err(|_| anyhow!("{} is not UTF-8 text; save it as UTF-8", path.display()))
}

/// The same for a file with one document.
pub fn read(path: &Path) -> anyhow::Result<String> {
    one_document(path, read_text(path)?)
}

pub fn one_document(path: &Path, text: String) -> anyhow::Result<String> {
    // YAML would read a comment or a missing comma as part of some text.
    if is_json(path) {
        serde_json::from_str::<IgnoredAny>(without_mark(&text)).map_err(|error| not_json(path, &error))?;
    }
    Ok(text)
}

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

fn not_json(path: &Path, error: &serde_json::Error) -> anyhow::Error {
    anyhow!(
        "{} is not valid JSON: {error}; JSON has no comments, and a comma between members but not after the last",
        path.display()
    )
}

/// One resource from a JSON or YAML file, as JSON text.
pub fn read_document(path: &Path) -> anyhow::Result<String> {
    let (text, name) = (read(path)?, path.display());
    let document = if is_json(path) {
        json::parse_value(without_mark(&text)).map_err(|error| anyhow!("{name}: {error}"))?
    } else {
        let document = yaml::parse_one(&text, "document").and_then(|node| node.document());
        document.map_err(|mistake| anyhow!("{name}:{mistake}"))?
    };
    ensure!(document.as_object().is_some(), "{name} must hold an object, not {}", document.kind());
    ensure!(
        !is_kubernetes_list(&document),
        "{name} is a List of resources; pass one of its items, as `kubectl get KIND NAME` prints it"
    );
    Ok(document.to_string())
}

/// No pattern of a policy would match inside its items, so their secrets would be stored in the clear.
fn is_kubernetes_list(document: &Value) -> bool {
    let is_named = document.get("metadata").and_then(|metadata| metadata.get("name")).is_some();
    let kind = document.get("kind").and_then(Value::as_str).unwrap_or_default();
    document.get("items").is_some()
        && (kind == "List" || (kind.ends_with("List") && document.get("apiVersion").is_some() && !is_named))
}

/// One of the policies in a file.
pub struct FoundPolicy {
    pub path: PathBuf,
    /// How many lines of the file come before it, if the file has several.
    pub lines_before: Option<u64>,
    pub text: String,
}

pub fn policies_in(path: &Path) -> anyhow::Result<Vec<FoundPolicy>> {
    let text = read(path)?;
    let documents = yaml::split(&text);
    let found = |&(lines, text): &(u64, &str)| FoundPolicy {
        path: path.to_owned(),
        lines_before: (documents.len() > 1).then_some(lines),
        text: text.to_owned(),
    };
    Ok(documents.iter().map(found).collect())
}

pub fn read_policies(paths: &[PathBuf]) -> anyhow::Result<Vec<PolicyFile>> {
    let found = find(paths, "policy")?.iter().map(|path| policies_in(path)).collect::<anyhow::Result<Vec<_>>>()?;
    let file = |FoundPolicy { path, lines_before, text }| {
        let part = lines_before.map(|lines| format!(" from line {}", lines + 1)).unwrap_or_default();
        PolicyFile { name: format!("{}{part}", path.display()), text, expected_revision: None }
    };
    Ok(found.into_iter().flatten().map(file).collect())
}
