//! `--lift-ignores`: override files that take what a rule keeps out of each `ignore_changes`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use hcl_edit::Decorate;
use hcl_edit::expr::Expression;
use hcl_edit::structure::Body;

use super::Folder;
use crate::run::Run;

const HEADING: &str =
    "# `fieldwarden terraform --lift-ignores` made this for one run. If none is going on, delete it.\n";

/// Each file to write, with its text.
pub async fn overrides(folder: &Folder, run: &Run) -> anyhow::Result<Vec<(PathBuf, String)>> {
    let mut files = Vec::new();
    for module in folder.modules() {
        let mut text = String::new();
        for ((type_name, name), ignored) in ignored_in(&module)? {
            let mut staying = run.without_kept(&type_name, &ignored).await?;
            if staying.len() < ignored.len() {
                // An empty list would override nothing.
                staying.extend(staying.is_empty().then(|| "id".to_owned()));
                let staying = staying.join(", ");
                text += &format!(
                    "resource {type_name:?} {name:?} {{\n  lifecycle {{ ignore_changes = [{staying}] }}\n}}\n"
                );
            }
        }
        if !text.is_empty() {
            // Override files count in the order of their names.
            files.push((
                module.join(format!("zz_fieldwarden_{}_override.tf", std::process::id())),
                HEADING.to_owned() + &text,
            ));
        }
    }
    Ok(files)
}

/// By each resource's type and name.
fn ignored_in(module: &Path) -> anyhow::Result<BTreeMap<(String, String), Vec<String>>> {
    let is_read = |path: &PathBuf| match path.extension().and_then(|ending| ending.to_str()) {
        _ if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) => false,
        Some("tf") => !path.with_extension("tofu").exists(),
        ending => ending == Some("tofu"),
    };
    let is_override = |path: &Path| {
        path.file_stem()
            .and_then(|stem| stem.to_str())
            .is_some_and(|stem| stem == "override" || stem.ends_with("_override"))
    };
    let mut paths = Vec::from_iter(std::fs::read_dir(module)?.flatten().map(|entry| entry.path()).filter(is_read));
    paths.sort_by_key(|path| (is_override(path), path.clone()));

    let mut found = BTreeMap::new();
    for path in paths {
        let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        // Another run's file will be gone before this one has ended.
        if !text.contains("ignore_changes") || text.starts_with(HEADING) {
            continue;
        }
        let body = text.trim_start_matches('\u{feff}').parse::<Body>();
        for resource in body.with_context(|| format!("cannot read {}", path.display()))?.get_blocks("resource") {
            let mut lifecycles = resource.body.get_blocks("lifecycle");
            let Some(ignored) = lifecycles.find_map(|block| block.body.get_attribute("ignore_changes")) else {
                continue;
            };
            if let [type_name, name] = &resource.labels[..] {
                let items = ignored.value.as_array().into_iter().flatten().map(source);
                found.insert((type_name.as_str().to_owned(), name.as_str().to_owned()), items.collect());
            }
        }
    }
    Ok(found)
}

/// Without the comments around it, or the quotes that old modules have.
fn source(item: &Expression) -> String {
    let mut bare = item.clone();
    bare.decor_mut().clear();
    item.as_str().map_or_else(|| bare.to_string(), str::to_owned)
}
