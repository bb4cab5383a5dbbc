//! Reads manifests as kubectl does.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail, ensure};
use fieldwarden_kube::apply::Manifest;
use fieldwarden_kube::text_at;
use walkdir::WalkDir;

use crate::cli::files;

use crate::document::{Value, json, yaml};

#[derive(clap::Args)]
pub struct Files {
    /// A file, a folder of *.yaml, *.yml and *.json, or - for stdin
    #[arg(short, long, required = true, value_name = "FILE|FOLDER|-")]
    filename: Vec<PathBuf>,
    /// Also read the folders below
    #[arg(short = 'R', long)]
    recursive: bool,
}

pub fn read(Files { filename: paths, recursive }: &Files) -> anyhow::Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for path in paths {
        for file in files_at(path, *recursive)? {
            let name = if file == Path::new("-") { "stdin".to_owned() } else { file.display().to_string() };
            let mut objects = Vec::new();
            documents(&file, &name)?.into_iter().for_each(|document| unwrap_lists(document, &mut objects));
            manifests.extend(
                (1..)
                    .zip(objects)
                    .map(|(place, document)| Manifest { origin: format!("{name}, object {place}"), document }),
            );
        }
    }
    ensure!(!manifests.is_empty(), "the input has no objects; if a command made it, that may have failed");
    Ok(manifests)
}

fn files_at(path: &Path, is_recursive: bool) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let walk =
        WalkDir::new(path).follow_links(true).sort_by_file_name().max_depth(if is_recursive { usize::MAX } else { 1 });
    let mut found = Vec::new();
    for entry in walk.into_iter().filter_entry(files::is_visible) {
        let entry = entry?;
        let extension = entry.path().extension().unwrap_or_default().to_ascii_lowercase();
        found.extend(
            (entry.file_type().is_file() && ["yaml", "yml", "json"].iter().any(|known| extension == *known))
                .then(|| entry.into_path()),
        );
    }
    if found.is_empty() {
        bail!(
            "{} has no *.yaml, *.yml or *.json files{}",
            path.display(),
            if is_recursive { "" } else { "; for those in folders below it, pass -R" }
        );
    }
    Ok(found)
}

fn documents(file: &Path, name: &str) -> anyhow::Result<Vec<Value>> {
    let text = files::read_text(file)?;
    let text = text.trim_start_matches('\u{feff}');
    // `jq` and `kubectl -o json` put objects one after another, which is no YAML.
    let objects = serde_json::Deserializer::from_str(text).into_iter::<&serde_json::value::RawValue>();
    match objects.map(|object| json::parse_value(object?.get())).collect() {
        Ok(documents) => Ok(documents),
        Err(error) if files::is_json(file) => {
            Err(anyhow!("{name} is not valid JSON at line {}, column {}", error.line(), error.column()))
        }
        Err(_) => yaml::parse_manifests(text).map_err(|mistake| {
            let hint =
                if text.contains("{{") { "; if it is a Helm template, render it with `helm template`" } else { "" };
            anyhow!("{name}:{mistake}{hint}")
        }),
    }
}

fn unwrap_lists(document: Value, objects: &mut Vec<Value>) {
    let is_list = text_at(&document, "kind").ends_with("List") && text_at(&document, "metadata.name").is_empty();
    match document.get("items").filter(|_| is_list) {
        Some(items) => {
            for mut item in items.as_list().unwrap_or_default().iter().cloned() {
                // The items of a typed list, as the API gives it, have no type of their own.
                let kind = text_at(&document, "kind").trim_end_matches("List");
                if let Value::Object(object) = &mut item
                    && !kind.is_empty()
                    && object.get("kind").is_none()
                    && object.get("apiVersion").is_none()
                {
                    object.insert("apiVersion".into(), text_at(&document, "apiVersion").into());
                    object.insert("kind".into(), kind.into());
                }
                unwrap_lists(item, objects);
            }
        }
        None if document.is_null() || document.is_empty_container() => {}
        None => objects.push(document),
    }
}
