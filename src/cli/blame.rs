//! `blame`.

use super::output::{self, Output, cell, say};
use super::values::{self, Resource, time, value};
use super::{Exit, Outcome, Remote, pause};
use crate::proto::{self, BlameRequest, BlameResponse, FieldOwnership};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fieldwarden blame apps.Deployment shop/web
  fieldwarden blame apps.Deployment shop/web --path spec.replicas --at 2h")]
pub struct Blame {
    #[command(flatten)]
    resource: Resource,
    /// Only the fields under this pattern
    #[arg(long, value_name = "PATTERN")]
    path: Option<String>,
    /// As it was at a time (RFC 3339), on a date, or this long ago (2h)
    #[arg(long, value_name = "TIME", value_parser = values::parse_time, allow_hyphen_values = true)]
    at: Option<proto::Timestamp>,
    #[command(flatten)]
    output: Output,
}

impl Blame {
    pub async fn run(self, remote: &Remote) -> Outcome {
        let request = BlameRequest {
            resource: self.resource.to_proto(),
            path: self.path.unwrap_or_default(),
            time: self.at,
            ..Default::default()
        };
        let mut all = remote.history().blame(request.clone()).await?.into_inner();
        while !all.next_page_token.is_empty() {
            let page = remote
                .history()
                .blame(BlameRequest { page_token: all.next_page_token, ..request.clone() })
                .await?
                .into_inner();
            all.fields.extend(page.fields);
            all.next_page_token = page.next_page_token;
        }
        if self.output.is_json() { output::json(&all) } else { print(&all) }.map(|()| Exit::Done)
    }
}

fn print(blame: &BlameResponse) -> anyhow::Result<()> {
    let row = |field: &FieldOwnership| {
        vec![
            cell(values::path(&field.path)),
            cell(value(&field.value_json)),
            values::owners(&field.owners),
            cell(time(field.owned_since_time.as_ref())),
            notes(field),
        ]
    };
    if blame.fields.is_empty() {
        say("no manager declares a field here")?;
    } else {
        output::table(&["FIELD", "VALUE", "OWNER", "SINCE", "NOTES"], blame.fields.iter().map(row))?;
    }
    let holds = blame.holds.iter().map(|hold| {
        format!(
            "hold: {} holds {} until {}: {}",
            hold.manager,
            hold.paths.join(", "),
            time(hold.expire_time.as_ref()),
            hold.because
        )
    });
    let pauses = blame.pauses.iter().map(|one| format!("pause: {}", pause::describe(one)));
    let overrides = blame.overrides.iter().map(|one| {
        format!(
            "override: the annotation {} sets {} to {} for {}",
            one.annotation,
            one.name,
            value(&one.value_json),
            one.manager
        )
    });
    let refusals = blame
        .refusals
        .iter()
        .map(|one| format!("refused: {} since {}: {}", one.manager, time(one.create_time.as_ref()), one.summary));
    let lines: Vec<_> =
        holds.chain(pauses).chain(overrides).chain(refusals).map(|line| output::escape(&line)).collect();
    if lines.is_empty() { Ok(()) } else { say(format_args!("\n{}", lines.join("\n"))) }
}

/// All about a field that its value and its owner do not say.
fn notes(field: &FieldOwnership) -> Vec<String> {
    let is_owner = |name: &str| field.owners.iter().any(|owner| owner.name == name);
    let mut notes = Vec::new();
    if !field.writer.is_empty() && !is_owner(&field.writer) {
        notes.push(format!("last written by {}", field.writer));
    }
    for wish in &field.wishes {
        let wants = if wish.value_json.is_empty() {
            "has dropped it".to_owned()
        } else {
            format!("wants {}", value(&wish.value_json))
        };
        let rule = if wish.rule.is_empty() { String::new() } else { format!(" by {}", wish.rule) };
        if wish.unmet_reason != 0 {
            notes.push(format!("{} {wants}: {}{rule}", wish.manager, values::reason_name(wish.unmet_reason())));
        } else if wish.value_json != field.value_json || !is_owner(&wish.manager) {
            notes.push(format!("{} {wants}", wish.manager));
        }
        notes.extend(
            (!wish.annotation.is_empty())
                .then(|| format!("{} takes it from the annotation {}", wish.manager, wish.annotation)),
        );
        notes.extend(wish.fight_expire_time.map(|_| format!("FIGHT: {} keeps setting it back", wish.manager)));
    }
    notes.extend(field.writes.iter().map(|write| {
        let what = if write.value_json.is_empty() {
            "removal".to_owned()
        } else {
            format!("write of {}", value(&write.value_json))
        };
        let state = if write.expire_time.is_some() { "in flight" } else { "unconfirmed" };
        format!("{what} by {} is {state} since {}", write.manager, time(write.create_time.as_ref()))
    }));
    notes
}
