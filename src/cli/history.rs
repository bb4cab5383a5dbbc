//! `history` and `watch`.

use std::time::Duration;

use fieldwarden_client::{describe, is_retryable};

use super::output::{self, Output, cell, say};
use super::values::{self, value};
use super::{Client, Exit, Outcome};
use crate::proto::{self, Event, EventFilter, EventType, ListEventsRequest, ListEventsResponse, WatchEventsRequest};

const MOST_CHANGES_SHOWN: usize = 5;
const RECONNECT_DELAY: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
struct Filter {
    /// Only resources of this kind
    kind: Option<String>,
    /// Only those with this name or, if it ends in *, with names that start so
    name: Option<String>,
    /// Only those in this scope [default: any]
    #[arg(long)]
    scope: Option<String>,
    #[command(flatten)]
    namespace: values::Namespace,
    /// Only changes to fields under this pattern
    #[arg(long, value_name = "PATTERN")]
    path: Option<String>,
    /// Only this manager, and the names below it
    #[arg(long, visible_alias = "as")]
    manager: Option<String>,
    /// Only the writes of this user, as the gate was told it
    #[arg(long)]
    user: Option<String>,
    /// Only changes with this reason, such as DRIFT_REVERTED
    #[arg(long, value_parser = |text: &str| values::parse_named(text, values::reason_name))]
    reason: Option<i32>,
    /// Only events of this type, such as OUTSIDE_CHANGE
    #[arg(long = "type", value_name = "TYPE", value_parser = |text: &str| values::parse_named(text, values::event_type_name))]
    event_type: Option<i32>,
    /// Only the events of this decision
    #[arg(long, value_name = "ID")]
    decision: Option<String>,
    /// From a time (RFC 3339), a date, or this long ago (2h)
    #[arg(long, value_name = "TIME", value_parser = values::parse_time, allow_hyphen_values = true)]
    since: Option<proto::Timestamp>,
}

impl Filter {
    async fn into_proto(self, remote: &Client) -> anyhow::Result<EventFilter> {
        let kind = self.kind.as_deref().unwrap_or_default();
        let (kind, name) = super::spelling::resolve(remote, kind, self.name.as_deref(), &self.namespace).await?;
        Ok(EventFilter {
            kind,
            include_pauses: !name.is_empty(),
            name,
            scope: self.scope,
            path: self.path.unwrap_or_default(),
            manager: self.manager.unwrap_or_default(),
            user: self.user.unwrap_or_default(),
            reason: self.reason.unwrap_or_default(),
            r#type: self.event_type.unwrap_or_default(),
            decision_id: self.decision.unwrap_or_default(),
            start_time: self.since,
            end_time: None,
        })
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fieldwarden history apps.Deployment shop/web --path spec.replicas
  fieldwarden history --reason DRIFT_REVERTED --since 2h")]
pub struct History {
    #[command(flatten)]
    filter: Filter,
    /// Before a time, a date, or this long ago
    #[arg(long, value_name = "TIME", value_parser = values::parse_time, allow_hyphen_values = true)]
    until: Option<proto::Timestamp>,
    /// How many events; 0 for all
    #[arg(long, default_value_t = 50, value_name = "N")]
    limit: usize,
    /// Go on where an earlier run with the same filters ended
    #[arg(long, value_name = "TOKEN", default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    page_token: String,
    #[command(flatten)]
    output: Output,
}

impl History {
    pub async fn run(self, remote: &Client) -> Outcome {
        let (filter, limit) = (
            EventFilter { end_time: self.until, ..self.filter.into_proto(remote).await? },
            if self.limit == 0 { usize::MAX } else { self.limit },
        );
        let mut all = ListEventsResponse { events: Vec::new(), next_page_token: self.page_token };
        loop {
            let page_size = (limit - all.events.len()).min(1_000) as i32;
            let page = remote
                .history()
                .list_events(ListEventsRequest {
                    filter: Some(filter.clone()),
                    page_size,
                    page_token: all.next_page_token,
                })
                .await?
                .into_inner();
            all.events.extend(page.events);
            all.next_page_token = page.next_page_token;
            if all.next_page_token.is_empty() || all.events.len() >= limit {
                break;
            }
        }
        if self.output.is_json() {
            output::json(&all)
        } else {
            print(&all, !filter.name.is_empty() && !filter.name.ends_with('*'))
        }
        .map(|()| Exit::Done)
    }
}

fn print(page: &ListEventsResponse, is_named: bool) -> anyhow::Result<()> {
    if page.events.is_empty() {
        return say("no events match");
    }
    let is_pause =
        |event: &&Event| matches!(event.r#type(), EventType::Pause | EventType::Resume | EventType::PauseExpired);
    let resources = Vec::from_iter(page.events.iter().filter(|event| !is_pause(event)).map(|event| &event.resource));
    let is_one_resource = is_named && resources.iter().all(|resource| *resource == resources[0]);
    let mut header = vec!["TIME", "EVENT", "MANAGER", "WHAT"];
    if !is_one_resource {
        header.insert(1, "RESOURCE");
    }
    let row = |event: &Event| {
        let mut row = vec![
            cell(values::time(event.time.as_ref())),
            cell(values::event_type_name(event.r#type())),
            cell(who(event)),
            what(event),
        ];
        if !is_one_resource {
            row.insert(1, cell(values::resource_name(event.resource.as_ref())));
        }
        row
    };
    output::table(&header, page.events.iter().map(row))?;
    if !page.next_page_token.is_empty() {
        output::note("There may be older events: raise --limit, or pass --until.");
    }
    Ok(())
}

fn who(event: &Event) -> String {
    if event.user.is_empty() {
        event.manager.clone()
    } else {
        format!("{} ({})", event.manager, event.user).trim().to_owned()
    }
}

/// What happened to each field, or the summary where that says more.
fn what(event: &Event) -> Vec<String> {
    let is_about_values = matches!(
        event.r#type(),
        EventType::Decision | EventType::OutsideChange | EventType::OwnerChange | EventType::Landed
    );
    let line = |change: &proto::FieldChange| {
        let (path, before, after) = (values::path(&change.path), value(&change.before_json), value(&change.after_json));
        let rule = if change.rule.is_empty() { String::new() } else { format!(" by {}", change.rule) };
        let reason = values::reason_name(change.reason());
        use proto::Reason::{
            Adjusted, Changed, Clamped, Created, DriftReverted, Dropped, MustBeAbsent, Restored, Taken, Unspecified,
        };
        match change.reason() {
            Unspecified if !change.message.is_empty() => format!("{path}: {}", change.message),
            Unspecified => format!("{path}: {before} → {after}"),
            Created | Changed | DriftReverted | Taken | Clamped | Adjusted | Dropped | Restored | MustBeAbsent => {
                format!("{path}: {before} → {after} ({reason}{rule})")
            }
            _ => format!("{path}: stays {before}, wanted {after} ({reason}{rule})"),
        }
    };
    let mut lines: Vec<_> =
        event.changes.iter().filter(|_| is_about_values).take(MOST_CHANGES_SHOWN).map(line).collect();
    let more = event.changes.len() + event.omitted_change_count as usize - lines.len();
    match (lines.is_empty(), more) {
        (true, _) => lines.push(event.summary.clone()),
        (false, 0) => {}
        (false, more) => lines.push(format!("and {more} more; narrow it with --path")),
    }
    let stopped = event.changes.first().filter(|_| event.r#type() == EventType::Stopped);
    lines.extend(stopped.map(|change| change.message.clone()));
    lines.extend(event.source.as_ref().filter(|_| event.r#type() == EventType::Decision).map(|source| {
        match source.generation {
            0 => format!("from {}", source.name),
            generation => format!("from {}, generation {generation}", source.name),
        }
    }));
    lines
}

#[derive(clap::Args)]
#[command(after_help = "\
It reconnects by itself, and neither loses nor repeats an event. With -o json it prints one message to a line.

Example:
  fieldwarden watch apps.Deployment --type OUTSIDE_CHANGE")]
pub struct Watch {
    #[command(flatten)]
    filter: Filter,
    /// Go on after the JSON line that had this cursor
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    cursor: String,
    #[command(flatten)]
    output: Output,
}

impl Watch {
    pub async fn run(self, remote: &Client) -> Outcome {
        let mut request =
            WatchEventsRequest { filter: Some(self.filter.into_proto(remote).await?), cursor: self.cursor };
        let mut is_connected = true;
        loop {
            let cursor = request.cursor.clone();
            match follow(remote, &mut request, &self.output).await.map_err(anyhow::Error::downcast::<tonic::Status>) {
                Ok(()) => {}
                Err(Ok(status)) if is_retryable(&status) && !request.cursor.is_empty() => {
                    if std::mem::replace(&mut is_connected, false) || cursor != request.cursor {
                        output::note(format_args!("{}; reconnecting", describe(&status)));
                    }
                }
                Err(Ok(status)) => return Err(status.into()),
                Err(Err(error)) => return Err(error),
            }
            tokio::time::sleep(RECONNECT_DELAY).await;
        }
    }
}

async fn follow(remote: &Client, request: &mut WatchEventsRequest, output: &Output) -> anyhow::Result<()> {
    let mut responses = remote.history().watch_events(request.clone()).await?.into_inner();
    while let Some(response) = responses.message().await? {
        match &response.event {
            Some(_) if output.is_json() => say(serde_json::to_string(&response)?)?,
            Some(event) => {
                let (time, resource) =
                    (values::time(event.time.as_ref()), values::resource_name(event.resource.as_ref()));
                let start = format!("{time}  {resource}  {}  {}", values::event_type_name(event.r#type()), who(event));
                what(event).iter().try_for_each(|line| say(output::escape(&format!("{start}  {line}"))))?;
            }
            None => {}
        }
        request.cursor = response.cursor;
    }
    Ok(())
}
