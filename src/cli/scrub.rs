//! `scrub`.

use super::output::{self, Output};
use super::{Exit, Outcome, policy};
use crate::client::Client;
use crate::policy::Policy;
use crate::proto::{ScrubRequest, ScrubResponse};

#[derive(clap::Args)]
pub struct Scrub {
    /// Such as core.ConfigMap [default: every kind]
    #[arg(value_name = "KIND")]
    kinds: Vec<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    /// Count what would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: Output,
}

impl Scrub {
    pub async fn run(mut self, remote: &Client) -> Outcome {
        for kind in &self.kinds {
            if Policy::load(&policy::get(remote, &policy::Which::of_kind(kind), 0, true).await?.text)
                .0
                .is_some_and(|policy| !policy.conceals())
            {
                output::note(format_args!("warning: the policy for {kind} hides nothing, so all its values stay"));
            }
        }
        if self.kinds.is_empty() {
            self.kinds.extend(policy::all(remote, false).await?.policies.into_iter().map(|policy| policy.kind));
        }
        let mut found = self.scrub(remote, true).await?;
        let has_values = found.state_count + found.history_count > 0;
        if has_values && !self.dry_run {
            output::ask_first(&format!("This erases values from {}, for good.", places(&found)), self.yes)?;
            found = self.scrub(remote, false).await?;
        }
        match (has_values, self.dry_run) {
            _ if self.output.is_json() => output::json(&found),
            (false, _) => output::say("There is nothing to erase."),
            (true, true) => output::say(format_args!("It would erase values from {}.", places(&found))),
            (true, false) => output::say(format_args!(
                "Erased values from {}. Earlier backups and exports still have them, so rotate any that are secrets.",
                places(&found)
            )),
        }?;
        Ok(Exit::Done)
    }

    async fn scrub(&self, remote: &Client, validate_only: bool) -> anyhow::Result<ScrubResponse> {
        let mut total = ScrubResponse::default();
        for kind in &self.kinds {
            let mut request = ScrubRequest { kind: kind.clone(), validate_only, page_token: String::new() };
            loop {
                let part = remote.admin().scrub(request.clone()).await?.into_inner();
                total.state_count += part.state_count;
                total.history_count += part.history_count;
                request.page_token = part.next_page_token;
                if request.page_token.is_empty() {
                    break;
                }
            }
        }
        Ok(total)
    }
}

fn places(found: &ScrubResponse) -> String {
    let plural = |count| if count == 1 { "" } else { "s" };
    let (states, rows) = (found.state_count, found.history_count);
    format!("{states} state{} and {rows} row{} of the history", plural(states), plural(rows))
}
