//! The command line that is wrapped, its folder, and its processes.

mod dev_overrides;
mod folder;
mod invocation;
mod janitor;
pub mod lift;
mod terminal;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Context;

pub use folder::{Folder, Provider, REATTACH_VARIABLE, Source};
pub use invocation::{Action, Intent, Invocation};
pub use janitor::Janitor;
pub use terminal::Terminal;

/// Whoever can reach a provider's socket can use its credentials.
pub fn make_private(folder: &Path) -> anyhow::Result<()> {
    std::fs::set_permissions(folder, Permissions::from_mode(0o700)).context("cannot make the sockets' folder private")
}

/// Writes a script that runs `words` and then its own arguments, for a tool that takes only one program's path.
pub fn stand_in(file: &Path, words: &[String]) -> anyhow::Result<()> {
    const START: &str = "#!/bin/sh\n# Made by `fieldwarden terraform --stand-in`.\n";
    let is_replaceable = !file.exists() || std::fs::read(file).is_ok_and(|old| old.starts_with(START.as_bytes()));
    anyhow::ensure!(is_replaceable, "{} exists, and is no stand-in; choose another name", file.display());
    let script = format!("{START}exec {} \"$@\"\n", shlex::try_join(words.iter().map(String::as_str))?);
    std::fs::write(file, script)
        .and_then(|()| std::fs::set_permissions(file, Permissions::from_mode(0o755)))
        .with_context(|| format!("cannot write {}", file.display()))
}
