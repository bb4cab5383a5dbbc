//! Events, in pages and as a stream.

use std::time::{Duration, Instant};

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use prost::Message;

use crate::broker::{Broker, Cursor, HistoryEvent, Watch};
use crate::document::Value;
use crate::engine::{EventKind, Reason};
use crate::grpc::access::Caller;
use crate::grpc::request::{self, Checked};
use crate::grpc::{present, token};
use crate::proto::{self, EventFilter, ListEventsRequest, ListEventsResponse, WatchEventsRequest, WatchEventsResponse};
use crate::store::EventQuery;

/// Limit (answers): An event's `changes`: {:bytes}. `omitted_change_count` counts the rest.
const BYTES_PER_EVENT: usize = 256 << 10;
/// A watcher that does not read keeps this much waiting, and one event more.
const BYTES_AHEAD: usize = 128 << 10;
/// A watch with no events still gets a newer cursor this often, so that its own does not grow too old.
const CURSOR_INTERVAL: Duration = Duration::from_secs(30);
/// A cursor is good under any filter.
const ANY_WATCH: &[u8] = b"watch";

fn query(caller: &Caller, filter: &EventFilter) -> Checked<EventQuery> {
    let reason: proto::Reason = request::known("filter.reason", filter.reason)?;
    let kind: proto::EventType = request::known("filter.type", filter.r#type)?;
    Ok(EventQuery {
        kind: request::optional_name("filter.kind", &filter.kind)?,
        name: request::optional_name("filter.name", &filter.name)?,
        scope: filter.scope.as_ref().map(|scope| request::optional_name("filter.scope", scope)).transpose()?,
        path: request::optional_pattern("filter.path", &filter.path)?,
        manager: request::optional_name("filter.manager", &filter.manager)?,
        user: request::optional_name("filter.user", &filter.user)?,
        reason: Reason::all().find(|known| present::reason(Some(*known)) == reason as i32),
        event_kinds: EventKind::all()
            .filter(|known| *known != EventKind::Unknown && present::event_type(*known) == kind as i32)
            .collect(),
        is_exact_name: filter.exact_name,
        decision_id: request::optional_id("filter.decision_id", &filter.decision_id)?,
        start: request::time("filter.start_time", filter.start_time.as_ref())?,
        end: request::time("filter.end_time", filter.end_time.as_ref())?,
        reach: caller.reads_some(&filter.kind, filter.scope.as_deref(), &filter.name)?,
        has_pauses: filter.include_pauses,
    })
}

pub(super) async fn page(broker: &Broker, caller: &Caller, request: ListEventsRequest) -> Checked<ListEventsResponse> {
    let filter = request.filter.unwrap_or_default();
    // Times may move from page to page, as "an hour ago" does.
    let asked = EventFilter { start_time: None, end_time: None, ..filter.clone() }.encode_to_vec();
    let size = request::page_size(request.page_size, super::DEFAULT_PAGE)?;
    let page =
        broker.events(query(caller, &filter)?, token::decode("page_token", &asked, &request.page_token)?, size).await?;
    let (found, next) = (&page.events, page.next);
    let json = if request.whole_values { present::json } else { present::brief_json };
    let events = present::fitting(found.iter().map(|found| event(found, json)), present::LIST_BYTES);
    let next = if events.len() < found.len() { Some(found[events.len() - 1].position) } else { next };
    Ok(ListEventsResponse { events, next_page_token: token::encode(&asked, next) })
}

pub(super) async fn watch(
    broker: &Broker,
    caller: &Caller,
    request: WatchEventsRequest,
) -> Checked<impl Stream<Item = Checked<WatchEventsResponse>> + use<>> {
    let query = query(caller, &request.filter.unwrap_or_default())?;
    if query.end.is_some() {
        return Err(request::bad(
            "filter.end_time",
            "cannot be used in a watch, which has no end; list the events instead",
        ));
    }
    let mut watch = broker.watch(query, token::decode("cursor", ANY_WATCH, &request.cursor)?).await?;
    let start = response(None, watch.cursor());
    // A cursor that is too old fails the call itself, before any response.
    let first = next_responses(&mut watch, &mut Instant::now()).await?;
    let rest = stream::try_unfold((watch, Instant::now()), |(mut watch, mut last_sent)| async move {
        let responses = next_responses(&mut watch, &mut last_sent).await?;
        Checked::Ok(Some((stream::iter(responses).map(Ok), (watch, last_sent))))
    });
    Ok(stream::iter([start].into_iter().chain(first)).map(Ok).chain(rest.try_flatten()))
}

async fn next_responses(watch: &mut Watch, last_sent: &mut Instant) -> Checked<Vec<WatchEventsResponse>> {
    let (mut responses, mut bytes) = (Vec::new(), 0);
    let take = |event: &HistoryEvent, cursor| {
        let response = response(Some(event), cursor);
        bytes += response.encoded_len();
        responses.push(response);
        bytes > BYTES_AHEAD
    };
    watch.next_events(take).await?;
    if last_sent.elapsed() > CURSOR_INTERVAL {
        responses.push(response(None, watch.cursor()));
        *last_sent = Instant::now();
    }
    Ok(responses)
}

fn response(found: Option<&HistoryEvent>, cursor: Cursor) -> WatchEventsResponse {
    WatchEventsResponse {
        event: found.map(|found| event(found, present::brief_json)),
        cursor: token::encode(ANY_WATCH, Some(cursor)),
    }
}

fn event(
    HistoryEvent { position, key, origin, event, .. }: &HistoryEvent,
    json: fn(Option<&Value>) -> String,
) -> proto::Event {
    let changes = event.changes.iter().map(|change| proto::FieldChange {
        path: change.path.to_string(),
        before_json: json(change.before.as_ref()),
        after_json: json(change.after.as_ref()),
        reason: present::reason(change.reason),
        rule: change.rule.to_string(),
        message: change.message.clone(),
    });
    let changes = present::fitting(changes, BYTES_PER_EVENT);
    proto::Event {
        id: position.id(),
        time: Some(present::timestamp(position.at)),
        r#type: present::event_type(event.kind),
        resource: Some(present::resource(key)),
        manager: event.manager.to_string(),
        user: event.user.to_string(),
        source: origin.source.as_ref().map(|source| proto::Source {
            name: source.name.to_string(),
            uid: source.uid.to_string(),
            generation: source.generation,
        }),
        decision_id: event.decision_id.map(|id| id.to_string()).unwrap_or_default(),
        policy_revision: origin.policy_revision,
        caller: origin.caller.to_string(),
        trace_id: origin.trace_id.to_string(),
        summary: event.summary.clone(),
        omitted_change_count: (event.changes.len() - changes.len()) as i32,
        changes,
    }
}
