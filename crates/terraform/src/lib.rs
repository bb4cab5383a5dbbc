//! Runs Terraform or OpenTofu with every provider behind a proxy, which asks the broker about what they plan and write.
//!
//! `command` starts and ends the processes, `plugin` speaks the providers' protocol, and `run` decides.

mod command;
mod plugin;
mod run;
mod value;

use std::sync::Arc;

use anyhow::Context;
use fieldwarden_client::Client;

pub use command::{Action, Invocation, stand_in};
pub use run::Settings;

use command::{Folder, Janitor, Terminal, lift};
use plugin::Proxies;
use run::Run;

/// How a run has ended.
pub struct Ended {
    /// Terraform's own, unless a plan that it has made cannot be applied.
    pub exit_code: u8,
    /// For the person who ran it.
    pub summary: Vec<String>,
}

/// Runs a command that plans or applies.
pub async fn run(invocation: &Invocation, settings: Settings, client: Client) -> anyhow::Result<Ended> {
    let folder = Folder::of(invocation)?;
    let run = Arc::new(Run::start(client, settings, invocation, folder.workspace()).await?);
    let providers = folder.providers(invocation).await?;
    let overrides = if run.settings.lifts_ignores { lift::overrides(&folder, &run).await? } else { Vec::new() };

    let sockets =
        tempfile::Builder::new().prefix("fieldwarden-").tempdir().context("cannot make a folder for sockets")?;
    command::make_private(sockets.path())?;
    let leftovers = overrides.iter().map(|(path, _)| path.as_path()).chain([sockets.path()]);
    let terminal = Terminal::take_signals()?;
    let janitor = Arc::new(Janitor::start(leftovers, terminal.is_ours)?);
    let proxies = Proxies::new(&run, &janitor, sockets.path(), &folder.path);
    let exit_code = async {
        for (path, text) in &overrides {
            std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
        let reattach = proxies.serve(providers).await?;
        terminal.run(invocation, &reattach, &janitor).await
    };
    let exit_code = exit_code.await;
    let mut summary = proxies.stop().await;
    janitor.finish().await;

    let ended = run.finish(exit_code?).await;
    summary.extend(ended.summary);
    Ok(Ended { summary, ..ended })
}
