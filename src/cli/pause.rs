//! `pause` and `resume`.

use super::intervene::{Rehearsal, visit};
use super::output::{self, cell, count};
use super::values::{self, Selection};
use super::{Client, Exit, Outcome};
use crate::engine::known_writers::is_short_for;
use crate::proto::{self, *};

#[derive(clap::Args)]
#[command(after_help = "\
It also covers resources that are not known yet.

Examples:
  fieldwarden pause apps.Deployment --scope prod --manager argocd --for 2h --because 'bad release'
  fieldwarden pause -n shop --from 2030-01-07T18:00:00+01:00 --for 3d --except alice --because sale
  fieldwarden pause --list")]
pub struct Pause {
    #[command(flatten)]
    selection: Selection,
    /// Only this manager, and the names below it
    #[arg(long)]
    manager: Option<String>,
    /// Only the fields under this pattern
    #[arg(long = "path", value_name = "PATTERN")]
    paths: Vec<String>,
    /// When it begins: a time (RFC 3339), a date, or how soon (2h) [default: now]
    #[arg(long, value_name = "TIME", value_parser = values::parse_start)]
    from: Option<proto::Timestamp>,
    /// A manager or Kubernetes user to let through; it can be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    except: Vec<String>,
    /// How long [default: until it is resumed]
    #[arg(long = "for", value_name = "DURATION", value_parser = values::parse_duration)]
    duration: Option<proto::Duration>,
    /// Why; those whom it blocks are told
    #[arg(long, value_name = "TEXT", required_unless_present = "list")]
    because: Option<String>,
    /// Who is setting it; it is shown beside the caller
    #[arg(
        long,
        value_name = "NAME",
        env = "USER",
        hide_env_values = true,
        default_value = "",
        hide_default_value = true
    )]
    by: String,
    /// Do not ask before pausing everything
    #[arg(short, long)]
    yes: bool,
    /// List the pauses in force or set ahead instead: all, or those that cover what is selected
    #[arg(long, conflicts_with_all = ["because", "manager", "paths", "duration", "from", "except"])]
    list: bool,
    #[command(flatten)]
    rehearsal: Rehearsal,
}

fn what(pause: &proto::Pause) -> String {
    let proto::Selector { kind, scope, name, manager } = pause.selector.clone().unwrap_or_default();
    let paths = pause.paths.iter().filter(|path| *path != "**").cloned().collect::<Vec<_>>().join(", ");
    let parts = [("kind", kind), ("name", name), ("manager", manager), ("paths", paths)]
        .into_iter()
        .filter(|(_, value)| !value.is_empty());
    let parts: Vec<_> =
        parts.chain(scope.map(|scope| ("scope", scope))).map(|(label, value)| format!("{label}={value}")).collect();
    let except = if pause.exceptions.is_empty() {
        String::new()
    } else {
        format!(", except for {},", pause.exceptions.join(", "))
    };
    (if parts.is_empty() { "everything".to_owned() } else { parts.join(" ") }) + &except
}

/// When it begins, if that is still to come.
fn ahead(pause: &proto::Pause) -> Option<String> {
    pause
        .start_time
        .filter(|start| start.seconds > chrono::Utc::now().timestamp())
        .map(|start| values::time(Some(&start)))
}

fn until(pause: &proto::Pause) -> String {
    pause.expire_time.as_ref().map_or("resumed".to_owned(), |end| values::time(Some(end)))
}

pub fn describe(pause: &proto::Pause) -> String {
    let is = ahead(pause).map_or("is paused".to_owned(), |start| format!("will be paused from {start}"));
    let by = if pause.set_by.is_empty() { String::new() } else { format!("set by {}, ", pause.set_by) };
    format!("{} {is} until {}: {} ({by}id {})", what(pause), until(pause), pause.because, pause.id)
}

impl Pause {
    pub async fn run(self, remote: &Client) -> Outcome {
        let selector = self.selection.with_manager(remote, self.manager.as_deref()).await?;
        let Some(because) = self.because else { return list(remote, &selector, &self.rehearsal).await };
        let is_narrow = selector != proto::Selector::default();
        output::ask_first("Pause every manager on every resource?", self.yes || is_narrow || self.rehearsal.dry_run)?;
        let request = PauseRequest {
            selector: Some(selector),
            paths: self.paths,
            duration: self.duration,
            start_time: self.from,
            exceptions: self.except.iter().map(|name| name.trim().to_owned()).collect(),
            because,
            user: self.by,
            validate_only: self.rehearsal.dry_run,
        };
        let mut answer = remote.admin().pause(request.clone()).await?.into_inner();
        answer.warnings.extend(unseen_manager(remote, &request).await);
        answer.warnings.extend(doubts_of_the_cluster(remote, &request).await);
        answer.warnings.iter().for_each(|warning| output::note(format_args!("warning: {warning}")));
        let (pause, known) = (
            describe(&answer.pause.clone().unwrap_or_default()),
            count(answer.resource_count as usize, "known resource"),
        );
        self.rehearsal
            .print(&answer, &format!("{pause}\nIt covers {known}, and any others that match.\n{}", answer.binds))
    }
}

/// Flux, for one, writes as `kustomize-controller`.
async fn unseen_manager(remote: &Client, request: &PauseRequest) -> Option<String> {
    let name = request.selector.as_ref().map(|selector| &selector.manager).filter(|name| !name.is_empty())?;
    let filters = [
        EventFilter { manager: name.clone(), ..Default::default() },
        EventFilter { user: name.clone(), ..Default::default() },
    ];
    for filter in filters {
        let request = ListEventsRequest { filter: Some(filter), page_size: 20, ..Default::default() };
        let events = remote.history().list_events(request).await.ok()?.into_inner().events;
        let is_of_a_pause =
            |event: &Event| matches!(event.r#type(), EventType::Pause | EventType::Resume | EventType::PauseExpired);
        events.iter().all(is_of_a_pause).then_some(())?;
    }
    Some(format!("the history has no write by {name}, so this may bind nobody; `blame` shows the writers' names"))
}

async fn doubts_of_the_cluster(remote: &Client, request: &PauseRequest) -> Vec<String> {
    let Selector { kind, name, scope, .. } = request.selector.clone().unwrap_or_default();
    let Some(visit) = visit(remote, scope.as_deref()).await else { return Vec::new() };
    let mut doubts = match name.strip_suffix("/*") {
        Some(namespace) => {
            let namespace =
                ResourceRef { kind: "core.Namespace".to_owned(), name: namespace.to_owned(), ..Default::default() };
            visit.doubts_about(&namespace, &[]).await
        }
        None if name.is_empty() || name.ends_with('*') => Vec::new(),
        None => visit.doubts_about(&ResourceRef { kind, name, ..Default::default() }, &request.paths).await,
    };
    let (user, exceptions) = (&visit.user, &request.exceptions);
    let short = exceptions.iter().find(|name| is_short_for(name, user)).filter(|_| !exceptions.contains(user));
    doubts.extend(short.map(|name| format!("the cluster knows {name} as {user}, whom this pause does not except")));
    doubts
}

async fn list(remote: &Client, selector: &proto::Selector, rehearsal: &Rehearsal) -> Outcome {
    let mut answer = remote.admin().list_pauses(ListPausesRequest {}).await?.into_inner();
    answer.pauses.retain(|pause| crate::show::is_pause_within(pause, selector));
    if answer.pauses.is_empty() {
        values::note_if_unknown(remote, selector.clone()).await;
    }
    let row = |pause: &proto::Pause| {
        let from = ahead(pause).unwrap_or("in force".to_owned());
        vec![
            cell(&pause.id),
            cell(what(pause).trim_end_matches(',')),
            cell(from),
            cell(until(pause)),
            cell(&pause.set_by),
            cell(&pause.because),
        ]
    };
    match rehearsal.output.is_json() {
        true => output::json(&answer),
        false if answer.pauses.is_empty() => output::say("nothing is paused"),
        false => output::table(&["ID", "WHAT", "FROM", "UNTIL", "SET BY", "BECAUSE"], answer.pauses.iter().map(row)),
    }
    .map(|()| Exit::Done)
}

#[derive(clap::Args)]
#[command(after_help = "\
Name the pause by the selector that it was given, or by its id. Only its id calls off one that has not begun.

Example:
  fieldwarden resume apps.Deployment --scope prod --manager argocd")]
pub struct Resume {
    #[command(flatten)]
    selection: Selection,
    /// The pause's manager
    #[arg(long)]
    manager: Option<String>,
    /// The pause's id, as `pause --list` shows it
    #[arg(long, conflicts_with_all = ["kind", "scope", "manager", "namespace"])]
    id: Option<String>,
    #[command(flatten)]
    rehearsal: Rehearsal,
}

impl Resume {
    pub async fn run(self, remote: &Client) -> Outcome {
        let in_force = remote.admin().list_pauses(ListPausesRequest {}).await?.into_inner().pauses;
        let selector = self.selection.with_manager(remote, self.manager.as_deref()).await?;
        // An id that is given in place of a kind can mean nothing else.
        let id =
            self.id.or_else(|| in_force.iter().any(|pause| pause.id == selector.kind).then(|| selector.kind.clone()));
        let selector = Some(selector);
        // Ending today's pause must not call off next week's.
        let is_selected = |pause: &proto::Pause| pause.selector == selector && ahead(pause).is_none();
        let (pauses, others): (Vec<_>, Vec<_>) =
            in_force.into_iter().partition(|pause| id.as_ref().map_or(is_selected(pause), |id| *id == pause.id));
        let remaining: String = others
            .iter()
            .map(|pause| {
                format!("\nstill {}: {}", if ahead(pause).is_some() { "set" } else { "in force" }, describe(pause))
            })
            .collect();
        anyhow::ensure!(
            !pauses.is_empty(),
            "no pause in force has this {}{remaining}",
            if id.is_some() { "id" } else { "selector" }
        );
        for pause in &pauses {
            remote
                .admin()
                .resume(ResumeRequest { id: pause.id.clone(), validate_only: self.rehearsal.dry_run })
                .await?;
        }
        let line = format!("{} ended{remaining}", count(pauses.len(), "pause"));
        self.rehearsal.print(&ListPausesResponse { pauses }, &line)
    }
}
