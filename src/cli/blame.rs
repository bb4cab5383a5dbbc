//! `blame`.

use super::output::{self, Output, cell, say};
use super::values::{self, Resource, time, value};
use super::{Client, Exit, Outcome, pause};
use crate::proto::{self, BlameRequest, BlameResponse, FieldOwnership};

use crate::show;
use indexmap::IndexMap;

/// With the header, and paths that wrap, they fit in 24 lines.
const ROWS: usize = 14;
const MOST_TROUBLES: usize = 20;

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
    /// List every field, instead of folding those with one owner
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    output: Output,
}

impl Blame {
    pub async fn run(self, remote: &Client) -> Outcome {
        let request = BlameRequest {
            resource: Some(self.resource.to_proto(remote).await?),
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
        if self.output.is_json() { output::json(&all) } else { print(&all, self.all) }.map(|()| Exit::Done)
    }
}

fn print(blame: &BlameResponse, is_whole: bool) -> anyhow::Result<()> {
    match (blame.fields.is_empty(), is_whole) {
        (true, _) if blame.deleted => {
            say("the resource was deleted; `history` says when, and --at shows it before that")?
        }
        (true, _) => say("no manager declares a field here")?,
        (_, true) => print_all(&blame.fields)?,
        (_, false) => print_short(&blame.fields)?,
    }
    let holds = blame.holds.iter().map(|hold| format!("hold: {}", show::hold(hold)));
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

fn print_all(fields: &[FieldOwnership]) -> anyhow::Result<()> {
    let row = |field: &FieldOwnership| {
        vec![
            cell(values::path(&field.path)),
            cell(show::field_value(field)),
            show::owner_labels(field),
            cell(time(field.owned_since_time.as_ref())),
            cell(time(field.write_time.as_ref())),
            show::notes(field),
        ]
    };
    output::table(&["FIELD", "VALUE", "OWNER", "SINCE", "WRITTEN", "NOTES"], fields.iter().map(row))
}

fn print_trouble(troubled: &[&FieldOwnership]) -> anyhow::Result<()> {
    for field in troubled.iter().take(MOST_TROUBLES) {
        let owners = Some(show::owner_labels(field).join(", ")).filter(|owners| !owners.is_empty());
        let owners = owners.map(|owners| format!(", with {owners}")).unwrap_or_default();
        output::paragraph("", &format!("{} is {}{owners}", values::path(&field.path), show::field_value(field)))?;
        show::notes(field).iter().try_for_each(|note| output::paragraph("  ", note))?;
    }
    match troubled.len().saturating_sub(MOST_TROUBLES) {
        0 => Ok(()),
        more => say(format_args!("and {more} more like these")),
    }
}

/// Fields that have the same owners and writer and the first `depth` steps in common.
fn groups<'f>(fields: &[(Vec<&'f str>, &'f FieldOwnership)], depth: usize) -> Vec<Vec<usize>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (place, (steps, field)) in fields.iter().enumerate() {
        let other_writer = (!show::notes(field).is_empty()).then(|| show::last_write(field));
        groups
            .entry((&steps[..depth.min(steps.len())], show::owner_labels(field), other_writer))
            .or_default()
            .push(place);
    }
    groups.into_values().collect()
}

/// As deep as fits in `room` rows. Says whether it has folded anything.
fn print_folded(fields: &[&FieldOwnership], room: usize) -> anyhow::Result<bool> {
    let fields = Vec::from_iter(fields.iter().map(|field| (show::steps(&field.path), *field)));
    let deepest = fields.iter().map(|(steps, _)| steps.len()).max().unwrap_or(0);
    let fitting = (1..=deepest).map(|depth| groups(&fields, depth)).take_while(|groups| groups.len() <= room).last();
    let groups = fitting.unwrap_or_else(|| groups(&fields, 0));
    let row = |group: &Vec<usize>| {
        let ((steps, first), (last, _)) = (&fields[group[0]], &fields[group[group.len() - 1]]);
        let common = String::from_iter(steps.iter().zip(last).take_while(|(a, b)| a == b).map(|(step, _)| *step));
        let (path, what) = match group.len() {
            1 => (values::path(&first.path).to_owned(), show::field_value(first)),
            count => (format!("{common}.**").trim_start_matches('.').to_owned(), format!("({count} fields)")),
        };
        let notes = show::notes(first).into_iter().take(if group.len() == 1 { usize::MAX } else { 1 });
        vec![cell(path), cell(what), show::owner_labels(first).into_iter().chain(notes).collect()]
    };
    output::table(&["FIELD", "VALUE", "OWNER"], groups.iter().map(row))?;
    Ok(groups.len() < fields.len())
}

/// Trouble first, and the rest in what is left of one screen.
fn print_short(fields: &[FieldOwnership]) -> anyhow::Result<()> {
    let (troubled, calm): (Vec<_>, Vec<_>) = fields.iter().partition(|field| show::is_troubled(field));
    print_trouble(&troubled)?;
    if !troubled.is_empty() && !calm.is_empty() {
        say("")?;
    }
    let room = ROWS.saturating_sub(3 * troubled.len()).max(ROWS / 2);
    if (!calm.is_empty() && print_folded(&calm, room)?) || troubled.len() > MOST_TROUBLES {
        say("\n--path opens a part, and --all lists every field.")?;
    }
    Ok(())
}
