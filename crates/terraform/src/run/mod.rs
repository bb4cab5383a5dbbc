//! What is decided, checked and recorded during one command.
//!
//! A plan decides without recording, and leaves each decision in the ledger. An apply plans every resource again, which
//! replays those, and records what it has written. So a plan that is never applied changes nothing at the broker.

mod applying;
mod deciding;
mod holds;
mod ignoring;
mod kinds;
mod ledger;
mod planning;
mod policies;
mod reading;
mod recording;
mod remote;
mod replacing;
mod saving;
mod telling;
mod wishes;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use anyhow::ensure;
use fieldwarden_client::Client;
use tokio::sync::OnceCell;

use crate::plugin::messages::Diagnostic;
use crate::{Action, Ended, Invocation};
use ignoring::RawConfigs;
use kinds::Kinds;
use ledger::Ledger;
use recording::Record;
use remote::Remote;
use replacing::Replacements;

pub struct Settings {
    pub scope: String,
    pub manager: String,
    /// Whose holds do not bind the run, if not the manager's.
    pub user: Option<String>,
    /// Each is `NAME:PATH`.
    pub sends: Vec<String>,
    pub lifts_ignores: bool,
}

pub struct Run {
    pub settings: Settings,
    remote: Remote,
    action: Action,
    has_replace: bool,
    kinds: Kinds,
    state: Mutex<State>,
    /// The check of the whole plan that comes before the first write.
    may_write: OnceCell<Result<(), Stop>>,
    /// A creation may complete a replacement from here on, so none is refused.
    has_deleted: AtomicBool,
    /// What was deleted may be waiting to be created again, after other writes. So only a hold stops those.
    is_replacing: AtomicBool,
}

#[derive(Default)]
struct State {
    ledger: Ledger,
    raw_configs: RawConfigs,
    replacements: Replacements,
    /// The types and ids of what is being imported.
    imported: HashSet<(String, String)>,
    unnamed_kinds: BTreeSet<String>,
    used_sends: HashSet<String>,
    /// What the broker could not be told, in its order.
    unrecorded: Vec<Record>,
}

/// Why a resource is not planned or written. Terraform shows it as an error.
#[derive(Clone)]
struct Stop(Diagnostic);

impl Stop {
    fn new(summary: &str, detail: &str) -> Self {
        Self(Diagnostic::error(summary, detail))
    }
}

impl<E: Into<anyhow::Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::new("this resource is left as it is", &fieldwarden_client::describe_error(&*error.into()))
    }
}

impl Run {
    pub async fn start(
        client: Client,
        mut settings: Settings,
        invocation: &Invocation,
        workspace: Option<String>,
    ) -> anyhow::Result<Self> {
        let mut remote = Remote::new(client, &settings);
        let ledger = match &invocation.action {
            Action::Apply(Some(file)) => {
                ensure!(settings.sends.is_empty(), "a saved plan is applied as it is; give --send to the plan instead");
                // The plan has its own copy of the configuration.
                settings.lifts_ignores = false;
                remote.load_plan(file).await?
            }
            Action::Apply(None) | Action::Plan(_) | Action::Other => {
                remote.check_access().await?;
                Ledger::new(invocation.intent, workspace)
            }
        };
        // Two workspaces can have resources of one name, and one's wish would look like a change of the other's.
        remote.manager.extend(ledger.workspace.iter().map(|workspace| format!("/{workspace}")));
        Ok(Self {
            settings,
            remote,
            action: invocation.action.clone(),
            has_replace: invocation.has_replace,
            kinds: Kinds::default(),
            state: Mutex::new(State { ledger, ..State::default() }),
            may_write: OnceCell::new(),
            has_deleted: AtomicBool::new(false),
            is_replacing: AtomicBool::new(false),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    fn is_apply(&self) -> bool {
        matches!(self.action, Action::Apply(_))
    }

    fn must_create(&self) -> bool {
        self.has_deleted.load(Ordering::SeqCst)
    }

    fn must_finish(&self) -> bool {
        self.is_replacing.load(Ordering::SeqCst)
    }

    async fn finish_plan(&self, file: Option<&Path>) -> Result<(), String> {
        self.note_tainted().await.map_err(|Stop(error)| format!("{}\n{}", error.summary, error.detail))?;
        let Some(file) = file else { return Ok(()) };
        let ledger = std::mem::take(&mut self.state().ledger);
        self.remote.save_plan(file, &ledger).await.map_err(|error| {
            format!(
                "the plan cannot be applied, as the broker did not take it: {}",
                fieldwarden_client::describe_error(&*error)
            )
        })
    }

    pub async fn finish(&self, mut exit_code: u8) -> Ended {
        let mut summary = self.summary(exit_code);
        match &self.action {
            // 2 is what `-detailed-exitcode` gives for a plan with changes.
            Action::Plan(file) if [0, 2].contains(&exit_code) => {
                if let Err(error) = self.finish_plan(file.as_deref()).await {
                    summary.push(format!("error: {error}"));
                    exit_code = 1;
                }
            }
            Action::Apply(_) => summary.extend(self.record_the_rest(exit_code == 0).await),
            Action::Plan(_) | Action::Other => {}
        }
        Ended { exit_code, summary }
    }
}
