//! `history` and `watch`.

use std::time::Duration;

use fieldwarden_client::{describe, is_retryable};

use super::events::{is_pause, print, print_whole, what};
use super::output::{self, Output, say};
use super::values;
use super::{Client, Exit, Outcome};
use crate::proto::{self, EventFilter, ListEventsRequest, ListEventsResponse, WatchEventsRequest};
use crate::show::who;

const RECONNECT_DELAY: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
struct Filter {
    /// Only resources of this kind
    kind: Option<String>,
    /// Only those with this name or, if it ends in *, with names that start so
    name: Option<String>,
    /// Take a * at the end of the name as part of it
    #[arg(long, requires = "name")]
    exact: bool,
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
            exact_name: self.exact,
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
    /// Print values whole, and text of several lines as a diff
    #[arg(long)]
    whole: bool,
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
                    // A table shows where two values differ, which may be far from their start.
                    whole_values: self.whole || !self.output.is_json(),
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
            output::json(&all)?;
        } else if all.events.is_empty() {
            say("no events match")?;
        } else {
            let is_named = filter.exact_name || !(filter.name.is_empty() || filter.name.ends_with('*'));
            if self.whole { all.events.iter().try_for_each(print_whole) } else { print(&all.events, is_named) }?;
            if !all.next_page_token.is_empty() {
                output::note("There may be older events: raise --limit, or pass --until.");
            }
        }
        // A pause covers a mistyped name too.
        if all.events.iter().all(is_pause) {
            let EventFilter { kind, name, scope, .. } = filter;
            values::note_if_unknown(remote, proto::Selector { kind, name, scope, manager: String::new() }).await;
        }
        Ok(Exit::Done)
    }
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
