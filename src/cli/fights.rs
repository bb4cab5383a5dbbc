//! `fights`.

use anyhow::{Context, bail};

use super::output::{self, Output, cell, count};
use super::values::{self, Selection};
use super::{Client, Exit, Outcome};
use crate::proto::{Fight, ListFightsRequest, ListFightsResponse, Remedy, ResourceFights};
use crate::show;

/// With more resources than this, their policies would push the fights off the screen.
const MOST_WITH_POLICIES: usize = 3;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fieldwarden fights
  fieldwarden fights apps.Deployment shop/web --winner keda | fieldwarden policy apply -")]
pub struct Fights {
    #[command(flatten)]
    selection: Selection,
    /// For one resource: print only the policy under which this writer wins
    #[arg(long, value_name = "WRITER", conflicts_with = "format")]
    winner: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Fights {
    pub async fn run(self, remote: &Client) -> Outcome {
        let mut all = ListFightsResponse::default();
        loop {
            let request = ListFightsRequest {
                selector: Some(self.selection.with_manager(None)),
                page_size: 0,
                page_token: all.next_page_token,
            };
            let page = remote.history().list_fights(request).await?.into_inner();
            all = ListFightsResponse { resources: [all.resources, page.resources].concat(), ..page };
            if all.next_page_token.is_empty() {
                break;
            }
        }
        match &self.winner {
            Some(winner) => output::file_text(&remedy(&all.resources, winner)?.policy_text),
            None if self.output.is_json() => output::json(&all),
            None => print(&all.resources),
        }
        .map(|()| Exit::Done)
    }
}

fn remedy<'r>(resources: &'r [ResourceFights], winner: &str) -> anyhow::Result<&'r Remedy> {
    let [only] = resources else {
        bail!("--winner needs exactly one resource with a fight, and {} match; give its kind and name", resources.len())
    };
    let writers = || Vec::from_iter(only.remedies.iter().map(|remedy| show::writer(&remedy.winner))).join(" and ");
    only.remedies
        .iter()
        .find(|remedy| show::writer(&remedy.winner) == winner)
        .with_context(|| format!("{winner} is not in this fight, which is between {}", writers()))
}

fn print(resources: &[ResourceFights]) -> anyhow::Result<()> {
    if resources.is_empty() {
        return output::say("no fights");
    }
    let has_policies = resources.len() <= MOST_WITH_POLICIES;
    for found in resources {
        output::say(format_args!("{}\n", values::resource_name(found.resource.as_ref())))?;
        output::table(&["FIELD", "WRITER", "VALUE", "SET BACK"], found.fights.iter().map(row))?;
        let (applied, offered): (Vec<_>, Vec<_>) = found.remedies.iter().partition(|remedy| remedy.in_force);
        for remedy in applied {
            output::say("")?;
            output::paragraph("", &show::remedy_in_force(show::writer(&remedy.winner), found))?;
        }
        for Remedy { winner, policy_text, .. } in offered.into_iter().filter(|_| has_policies) {
            let apply = format!("fieldwarden policy apply - --expected-revision {}", found.policy_revision);
            output::say(format_args!(
                "\nIf {} should win:\n\n{apply} <<'EOF'\n{policy_text}EOF",
                show::writer(winner)
            ))?;
        }
        output::say("")?;
    }
    output::say(match has_policies {
        true => {
            "A policy binds those who ask the broker and, with `kube agent --gate enforce`, the other writers too, except an autoscaler."
        }
        false => "For the policies that would end a fight, run `fieldwarden fights KIND NAME`.",
    })
}

fn row(fight: &Fight) -> Vec<Vec<String>> {
    let times = |returns: i32| if returns == 0 { String::new() } else { count(returns as usize, "time") };
    vec![
        cell(values::path(&fight.path)),
        fight.sides.iter().map(|side| show::writer(&side.writer).to_owned()).collect(),
        fight.sides.iter().map(|side| values::value(&side.value_json)).collect(),
        fight.sides.iter().map(|side| times(side.return_count)).collect(),
    ]
}
