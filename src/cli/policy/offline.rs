//! `policy check` and `policy import`, which need no broker.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use crate::cli::files::{self, FoundPolicy};
use crate::cli::output::{self, count};
use crate::cli::{Exit, Outcome};
use crate::engine::ResourceKey;
use crate::policy::BUILTIN;
use crate::policy::{self, Policy};

pub fn check(paths: &[PathBuf]) -> Outcome {
    let (paths, mut found, mut mistakes) = (files::find(paths, "policy")?, Vec::new(), Vec::new());
    for path in &paths {
        match files::policies_in(path) {
            Ok(policies) => found.extend(policies),
            Err(error) => mistakes.push(format!("{error:#}")),
        }
    }
    let (bases, mut kinds) = (BUILTIN.clone().with(found.iter().map(|found| found.text.as_str())), HashMap::new());
    for FoundPolicy { path, lines_before, text } in &found {
        let (policy, findings) = Policy::load_with(text, &bases);
        let place = |line, column| format!("{}:{}:{column}", path.display(), lines_before.unwrap_or(0) + line);
        let errors = findings.errors.iter().map(|mistake| (mistake, "error"));
        let mut all: Vec<_> = errors.chain(findings.warnings.iter().map(|mistake| (mistake, "warning"))).collect();
        all.sort();
        for (mistake, level) in all {
            mistakes.push(format!("{}: {level}: {}", place(mistake.at.line, mistake.at.column), mistake.message));
        }
        if let Some((key, first)) = policy
            .map(|policy| ResourceKey::of_policy(&policy))
            .and_then(|key| Some((key.clone(), kinds.insert(key, path)?)))
        {
            mistakes.push(format!("{}: error: {} is a policy for {key} too; keep one", place(1, 1), first.display()));
        }
    }
    mistakes.iter().try_for_each(output::say)?;
    output::say(format_args!("{} checked, {}", count(paths.len(), "file"), count(mistakes.len(), "mistake")))?;
    Ok(if mistakes.is_empty() { Exit::Done } else { Exit::Failed })
}

pub fn import(file: &Path, kind: Option<&str>, api_version: Option<&str>) -> anyhow::Result<()> {
    // The schemas of the three large clouds' Terraform providers have 30 MiB together.
    let text = files::one_document(file, files::read_up_to(file, 64 << 20)?)?;
    let drafts = policy::import::import(&text, kind, api_version)
        .with_context(|| format!("cannot import from {}", file.display()))?;
    let mut first_error = None;
    for (place, draft) in drafts.iter().enumerate() {
        let of_kind = if drafts.len() > 1 { format!("{}: ", draft.kind) } else { String::new() };
        let findings = Policy::load_with(&draft.text, &BUILTIN).1;
        output::say(format_args!("{}{}", if place == 0 { "" } else { "---\n" }, draft.text.trim_end()))?;
        draft.notes.iter().for_each(|note| output::note(format_args!("note: {of_kind}{note}")));
        findings.warnings.iter().for_each(|mistake| output::note(format_args!("warning: {of_kind}{mistake}")));
        first_error = first_error
            .or(findings.errors.first().map(|mistake| anyhow!("{of_kind}the draft needs correcting at {mistake}")));
    }
    first_error.map_or(Ok(()), Err)
}
