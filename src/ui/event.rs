//! One event, with its values whole.

use chrono::TimeDelta;
use maud::{Markup, html};
use tonic::Status;

use super::address::{Address, event_url};
use super::layout::{self, Frame, Shown};
use super::moment::Moment;
use super::visitor::Visitor;
use super::{changes, values};
use crate::proto::{Event, EventFilter, EventType, FieldChange, ListEventsRequest};
use crate::show;

const MOST_CHANGES_SHOWN: usize = 200;

/// An id alone cannot be looked up, but few events have the same microsecond.
async fn find(visitor: &Visitor) -> Result<Event, Status> {
    let moment = Moment::of(Some(&show::parse_time(visitor.asked("at")).map_err(Status::invalid_argument)?));
    let (start_time, end_time, path) = (moment.timestamp(), moment.just_after(), visitor.asked("path").to_owned());
    let filter = Some(EventFilter { start_time, end_time, path, include_pauses: true, ..EventFilter::default() });
    let mut request = ListEventsRequest { filter, page_size: 1_000, whole_values: true, ..Default::default() };
    loop {
        let page = visitor.history().list_events(request.clone()).await?.into_inner();
        if let Some(event) = page.events.into_iter().find(|event| event.id == visitor.asked("id")) {
            return Ok(event);
        }
        if page.next_page_token.is_empty() {
            return Err(Status::not_found("there is no such event that you may read; it may have been pruned"));
        }
        request.page_token = page.next_page_token;
    }
}

pub async fn page(visitor: Visitor) -> Shown {
    let (found, path) = (find(&visitor).await?, visitor.asked("path"));
    let narrowed =
        path.parse().ok().filter(|_| !path.is_empty()).and_then(|path| changes::narrowed(found.clone(), &path));
    let event = narrowed.as_ref().unwrap_or(&found);
    let now = Address::of(&event.resource);
    // After its deletion there is nothing to see of a resource.
    let is_deletion = found.changes.iter().any(show::is_deletion);
    let moment = Moment::of(event.time.as_ref());
    let then =
        now.at(if is_deletion { Moment::of(moment.before(TimeDelta::microseconds(1)).as_ref()) } else { moment });
    let is_of_resource = !now.resource.kind.is_empty() && !now.resource.name.is_empty();
    let shown = Vec::from_iter(event.changes.iter().filter(|change| !["", "**"].contains(&change.path.as_str())));
    let more = shown.len().saturating_sub(MOST_CHANGES_SHOWN) + event.omitted_change_count as usize;
    let facts = [
        ("Event", show::event_type_name(event.r#type())),
        ("User", event.user.clone()),
        ("Caller", event.caller.clone()),
        ("Source", event.source.as_ref().map(|source| source.name.clone()).unwrap_or_default()),
        ("Decision", event.decision_id.clone()),
        ("Trace", event.trace_id.clone()),
    ];
    let content = html! {
        @if is_of_resource { p.aside { (now.name()) ": " a href=(then.url("resource", &[])) { @if is_deletion { "as it was just before" } @else { "as it was then" } } ", or " a href=(now.url("resource", &[])) { "as it is now" } } }
        h1 { (show::sentence(event)) }
        dl {
            dt { "Time" } dd { (layout::time(event.time.as_ref())) }
            @for (label, fact) in facts { @if !fact.is_empty() { dt { (label) } dd { (fact) } } }
        }
        @for change in shown.iter().take(MOST_CHANGES_SHOWN) { section {
            h2 { @if is_of_resource { (changes::link(&then, &change.path)) } @else { (layout::path(&change.path)) } }
            (details(event, change))
        } }
        @if more > 0 { p { "And " (show::count(more, "more field")) ". A field's own view leads to its change." } }
        @if !path.is_empty() { p { a href=(event_url(&event.id, event.time.as_ref(), "")) { "All fields of this event" } } }
    };
    let title = format!("{} · {}", layout::time_text(event.time.as_ref()), now.name());
    Ok(Frame { title: &title, scope: &now.resource.scope, ..Frame::default() }.around(content))
}

fn details(event: &Event, change: &FieldChange) -> Markup {
    let labels = match event.r#type() {
        EventType::OwnerChange => ["Owners before", "Owners after"],
        _ if show::is_write(event) => ["Before", "After"],
        _ => ["Live", "Wanted"],
    };
    html! {
        @if change.reason != 0 || !change.message.is_empty() { p {
            @if change.reason != 0 { span.tag { (show::reason_name(change.reason())) } " " }
            (change.message)
        } }
        @if values::has_more(&change.before_json) || values::has_more(&change.after_json) {
            (values::compared(change, labels))
        } @else if change.before_json != change.after_json {
            dl { @for (label, json) in labels.into_iter().zip([&change.before_json, &change.after_json]) {
                dt { (label) } dd { code { (show::value(json)) } }
            } }
        }
    }
}
