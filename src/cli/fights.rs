//! `fights`.

use anyhow::{Context, bail, ensure};

use super::output::{self, Output, cell, count};
use super::values::{self, Selection};
use super::{Client, Exit, Outcome};
use crate::policy::names_manager;
use crate::proto::{
    Fight, ListAgentsRequest, ListFightsRequest, ListFightsResponse, Remedy, ResourceFights, Selector, Timestamp,
};
use crate::show;

/// With more resources than this, their cures would push the fights off the screen.
const MOST_WITH_CURES: usize = 3;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fieldwarden fights
  fieldwarden fights --since 1d
  fieldwarden fights apps.Deployment shop/web --winner keda | fieldwarden policy apply -")]
pub struct Fights {
    #[command(flatten)]
    selection: Selection,
    /// Also those that are over, if their field was set back after this time, or this long ago
    #[arg(long, value_name = "TIME", value_parser = values::parse_time)]
    since: Option<Timestamp>,
    /// For one resource: print only the exception under which this writer wins
    #[arg(long, value_name = "WRITER", conflicts_with = "format")]
    winner: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Fights {
    pub async fn run(self, remote: &Client) -> Outcome {
        let (selector, mut all) = (self.selection.with_manager(remote, None).await?, ListFightsResponse::default());
        let mut request = ListFightsRequest {
            selector: Some(selector.clone()),
            since_time: self.since,
            page_size: 1_000,
            page_token: String::new(),
            whole_values: !self.output.is_json(),
        };
        loop {
            let page = remote.history().list_fights(request.clone()).await?.into_inner();
            all.resources.extend(page.resources);
            request.page_token = page.next_page_token;
            if request.page_token.is_empty() {
                break;
            }
        }
        match &self.winner {
            Some(winner) => print_exception(remedy(&all.resources, winner)?)?,
            None if self.output.is_json() => output::json(&all)?,
            None => print(&all.resources)?,
        }
        if self.winner.is_none() {
            note_blind_spots(remote, &selector).await;
        }
        if all.resources.is_empty() {
            values::note_if_unknown(remote, selector).await;
        }
        Ok(Exit::Done)
    }
}

/// Where nobody watches, only a manager's fights can be found, and a short list must not pass for all being well.
async fn note_blind_spots(remote: &Client, selector: &Selector) {
    let Ok(answer) = remote.history().list_agents(ListAgentsRequest { scope: selector.scope.clone() }).await else {
        return;
    };
    show::blind_spots(&answer.into_inner().agents, selector)
        .iter()
        .for_each(|spot| output::note(format_args!("note: {spot}")));
}

fn remedy<'r>(resources: &'r [ResourceFights], winner: &str) -> anyhow::Result<&'r Remedy> {
    let [only] = resources else {
        bail!(
            "--winner needs exactly one resource with a fight, and {} match; give its kind, name and scope",
            resources.len()
        )
    };
    let writers = || Vec::from_iter(only.remedies.iter().map(|remedy| show::writer(&remedy.winner))).join(" and ");
    // A name may be given with the deployer's stamp, although the fight needs none.
    let exact = only.remedies.iter().find(|remedy| show::writer(&remedy.winner) == winner);
    exact
        .or_else(|| {
            only.remedies.iter().find(|remedy| !remedy.winner.is_empty() && names_manager(&remedy.winner, winner))
        })
        .with_context(|| format!("{winner} is not in this fight, which is between {}", writers()))
}

fn print_exception(remedy: &Remedy) -> anyhow::Result<()> {
    ensure!(!remedy.policy_text.is_empty(), "there is no exception to print. {}", remedy.notes.join(" "));
    remedy.notes.iter().for_each(|note| output::note(format_args!("note: {note}")));
    output::file_text(&remedy.policy_text)
}

fn print(resources: &[ResourceFights]) -> anyhow::Result<()> {
    if resources.is_empty() {
        return output::say("no fights");
    }
    let has_cures = resources.len() <= MOST_WITH_CURES;
    for (place, found) in resources.iter().enumerate() {
        let gap = if place == 0 { "" } else { "\n" };
        output::say(format_args!("{gap}{}\n", values::resource_name(found.resource.as_ref())))?;
        output::table(&["FIELD", "STATE", "WRITER", "VALUE", "SET BACK"], found.fights.iter().map(row))?;
        found.remedies.iter().filter(|_| has_cures).try_for_each(|remedy| print_cure(found, remedy))?;
    }
    if has_cures { Ok(()) } else { output::say("\nFor what would end a fight, run `fieldwarden fights KIND NAME`.") }
}

fn print_cure(found: &ResourceFights, remedy: &Remedy) -> anyhow::Result<()> {
    output::say(format_args!("\nIf {} should win:", show::writer(&remedy.winner)))?;
    for fix in &remedy.source_fixes {
        let mut lines = fix.lines();
        output::paragraph("  ", lines.next().unwrap_or_default())?;
        lines.try_for_each(|line| output::say(format_args!("      {line}")))?;
    }
    if let Some(command) = show::cure_command(found.resource.as_ref(), remedy) {
        let lead = if remedy.source_fixes.is_empty() { "Apply" } else { "Or apply" };
        output::say(format_args!("  {lead} an exception:\n      {command}"))?;
    }
    remedy.notes.iter().try_for_each(|note| output::paragraph("  ", note))
}

fn row(fight: &Fight) -> Vec<Vec<String>> {
    let times = |returns: i32| if returns == 0 { String::new() } else { count(returns as usize, "time") };
    vec![
        cell(values::path(&fight.path)),
        cell(show::fight_state(fight)),
        fight.sides.iter().map(|side| show::writer(&side.writer).to_owned()).collect(),
        show::fight_values(fight),
        fight.sides.iter().map(|side| times(side.return_count)).collect(),
    ]
}
