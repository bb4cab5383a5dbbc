//! `list`.

use super::output::{self, Output, cell};
use super::values::{self, Selection};
use super::{Client, Exit, Outcome};
use crate::proto::{self, ListResourcesRequest, ListResourcesResponse, ResourceCondition, ResourceSummary};
use crate::show;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("condition"), after_help = "\
Examples:
  fieldwarden list --fighting
  fieldwarden list apps.Deployment 'shop/*' --manager argocd")]
pub struct List {
    #[command(flatten)]
    selection: Selection,
    /// Only resources of this manager, or of names below it
    #[arg(long, visible_alias = "as")]
    manager: Option<String>,
    /// Only those where a manager is blocked or rejected
    #[arg(long, group = "condition")]
    blocked: bool,
    /// Only those with a field that keeps being reverted
    #[arg(long, group = "condition")]
    fighting: bool,
    /// Only those with a hold
    #[arg(long, group = "condition")]
    held: bool,
    /// Only those where an annotation overrides a setting
    #[arg(long, group = "condition")]
    overridden: bool,
    /// Only those with an accepted write that has not landed
    #[arg(long, group = "condition")]
    in_flight: bool,
    /// Only those where that has lasted for --stuck-after
    #[arg(long, group = "condition")]
    stuck: bool,
    /// How long a write must have been in flight to count as stuck
    #[arg(long, requires = "stuck", value_name = "DURATION", default_value = "15m", value_parser = values::parse_duration)]
    stuck_after: proto::Duration,
    /// Only those with each of these words in their kind, name or scope
    #[arg(long, value_name = "WORDS", default_value = "", hide_default_value = true)]
    search: String,
    /// Also those that were deleted or forgotten
    #[arg(long, conflicts_with = "condition")]
    gone: bool,
    /// Go on where an earlier run with the same filters ended
    #[arg(long, value_name = "TOKEN", default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    page_token: String,
    /// How many resources; 0 for all
    #[arg(long, default_value_t = 200, value_name = "N")]
    limit: usize,
    #[command(flatten)]
    output: Output,
}

impl List {
    pub async fn run(self, remote: &Client) -> Outcome {
        let conditions = [
            (self.blocked, ResourceCondition::Blocked),
            (self.fighting, ResourceCondition::Fighting),
            (self.held, ResourceCondition::Held),
            (self.overridden, ResourceCondition::Overridden),
            (self.in_flight || self.stuck, ResourceCondition::InFlight),
        ];
        let selector = self.selection.with_manager(remote, self.manager.as_deref()).await?;
        let request = ListResourcesRequest {
            selector: Some(selector.clone()),
            search: self.search,
            include_gone: self.gone,
            condition: conditions
                .iter()
                .find(|(is_chosen, _)| *is_chosen)
                .map_or(0, |(_, condition)| (*condition).into()),
            min_in_flight_age: self.stuck.then_some(self.stuck_after),
            page_token: self.page_token,
            ..Default::default()
        };
        let all = remote.list_resources(request, if self.limit == 0 { usize::MAX } else { self.limit }).await?;
        if self.output.is_json() {
            output::json(&all)?;
        } else if all.resources.is_empty() {
            output::say("no resources match")?;
        } else {
            if self.blocked { print_blocks(&all) } else { print(&all) }?;
            if !all.next_page_token.is_empty() {
                output::note("There may be more: raise --limit.");
            }
        }
        if all.resources.is_empty() {
            values::note_if_unknown(remote, selector).await;
        }
        Ok(Exit::Done)
    }
}

fn print_blocks(page: &ListResourcesResponse) -> anyhow::Result<()> {
    let unreadable = [proto::Block { cause: "its state cannot be read".to_owned(), ..Default::default() }];
    let rows = page.resources.iter().flat_map(|summary| {
        let blocks = if summary.blocks.is_empty() { &unreadable[..] } else { &summary.blocks };
        blocks.iter().map(|block| {
            let reason =
                if block.reason == 0 { String::new() } else { format!("{}: ", values::reason_name(block.reason())) };
            vec![
                cell(values::resource_name(summary.resource.as_ref())),
                cell(&block.manager),
                cell(values::path(&block.path)),
                cell(reason + &block.cause),
                cell(show::block_end(block)),
            ]
        })
    });
    output::table(&["RESOURCE", "BLOCKED", "FIELD", "WHY", "UNTIL"], rows)
}

fn print(page: &ListResourcesResponse) -> anyhow::Result<()> {
    let row = |summary: &ResourceSummary| {
        let proto::ResourceRef { kind, name, scope } = summary.resource.clone().unwrap_or_default();
        let conditions: Vec<_> = summary
            .conditions()
            .map(|condition| condition.as_str_name().trim_start_matches("RESOURCE_CONDITION_"))
            .chain(summary.gone.then_some("GONE"))
            .collect();
        vec![
            cell(kind),
            cell(name),
            cell(scope),
            cell(summary.managers.join(", ")),
            cell(conditions.join(", ")),
            cell(values::time(summary.update_time.as_ref())),
        ]
    };
    output::table(&["KIND", "NAME", "SCOPE", "MANAGERS", "CONDITIONS", "CHANGED"], page.resources.iter().map(row))
}
