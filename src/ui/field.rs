//! One field: what it is, and what it was before each change.

use maud::{Markup, html};
use tonic::Code;

use super::address::Address;
use super::layout::{self, Frame, Shown};
use super::moment::{self, Moment};
use super::visitor::Visitor;
use super::{cards, changes, plot, values};
use crate::document::{Path, Pattern};
use crate::proto::{BlameRequest, BlameResponse, Event, EventFilter, EventType, FieldOwnership, ListEventsRequest};
use crate::show;

const EVENTS_PER_PAGE: i32 = 60;

pub async fn page(visitor: Visitor) -> Shown {
    let place = match Moment::asked_by(&visitor, "field") {
        Ok(moment) => Address::asked_by(&visitor, moment),
        Err(answer) => return Ok(*answer),
    };
    let (asked, before) = (visitor.asked("path"), visitor.asked("before"));
    let (resource, time) = (Some(place.resource.clone()), place.moment.timestamp());
    let blame = match visitor
        .history()
        .blame(BlameRequest { resource, time, path: asked.to_owned(), ..Default::default() })
        .await
    {
        // A resource that has been forgotten still has its history.
        Err(status) if status.code() == Code::NotFound => BlameResponse::default(),
        Err(status) if status.code() == Code::OutOfRange => {
            return Ok(*moment::refusal(&visitor, "field", status.message()));
        }
        blame => blame?.into_inner(),
    };
    let field: Option<Path> = asked.parse().ok();
    let path = field.as_ref().map_or_else(|| asked.to_owned(), Path::to_string);

    let filter = Some(EventFilter { path: path.clone(), ..place.events() });
    let request =
        ListEventsRequest { filter, page_size: EVENTS_PER_PAGE, page_token: before.to_owned(), whole_values: true };
    let page = visitor.history().list_events(request).await?.into_inner();
    let events = told_once(page.events).into_iter();
    let events = Vec::from_iter(events.filter_map(|event| match &field {
        Some(field) => changes::narrowed(event, field),
        None => Some(event),
    }));
    let fights = place.fights(&visitor).await?;
    let fight = fights.fights.iter().find(|fight| fight.path == path);
    let mut palette = fight.map(cards::palette_of).unwrap_or_default();
    let with_values = events.iter().rev().filter(|event| show::is_about_values(event));
    palette.0.extend(with_values.map(|event| changes::writer_of(event).to_owned()));

    let content = html! {
        p.aside { (place.link()) }
        h1.path { (layout::path(&path)) }
        (moment::form(&visitor, "field", blame.time.as_ref()))
        @if let Some(field) = &field { (present(&place, field, &blame, if before.is_empty() { &events } else { &[] })) }
        @if let Some(fight) = fight { section {
            h2 { "A fight" }
            ul.cards.trouble { li { (cards::fight(&place, fight, &palette)) (cards::cures(&fights, Some(fight))) } }
        } }
        section {
            h2 { "Over time" }
            (plot::of_field(&events, &path, &palette))
            @if events.is_empty() { p { "No events." } } @else { (changes::list(&place, &events, &palette, Some(&path))) }
            @if !page.next_page_token.is_empty() {
                p { a href=(place.url("field", &[("path", &path), ("before", &page.next_page_token)])) { "Earlier events" } }
            }
        }
    };
    Ok(Frame::at(place.moment, &format!("{} · {}", show::path(&path), place.name()), &visitor).around(content))
}

/// A patch is in a decision and again in its write. The write stays, with the decision's reasons.
fn told_once(events: Vec<Event>) -> Vec<Event> {
    let mut told: Vec<Event> = Vec::new();
    for mut event in events.into_iter().filter(|event| event.r#type() != EventType::OwnerChange) {
        let is_its_write = |later: &&mut Event| show::is_write(later) && later.decision_id == event.decision_id;
        if let Some(write) = told.iter_mut().find(is_its_write).filter(|_| event.r#type() == EventType::Decision) {
            write.source = write.source.take().or(event.source.clone());
            event.changes.retain(|decided| {
                let written =
                    write.changes.iter_mut().find(|change| change.path == decided.path && show::is_sent(decided));
                written.map(|written| written.reason = decided.reason).is_none()
            });
            if event.changes.is_empty() {
                continue;
            }
        }
        told.push(event);
    }
    told
}

/// The value that `blame` has, by itself or in an item. It has only the start of a long one that was watched.
fn value(path: &Path, blame: &BlameResponse, latest: &[Event]) -> Option<String> {
    let own = path.to_string();
    let in_field =
        |field: &FieldOwnership| match field.path.parse::<Path>().ok().filter(|above| path.starts_with(above))? {
            above if above == *path => Some(field.value_json.clone()),
            above => changes::part_of(&field.value_json, &above, path)
                .filter(|part| !part.is_empty() || field.value_json.is_empty()),
        };
    let known = blame.fields.iter().rev().find_map(in_field);
    let last_write = latest.iter().find(|event| show::is_write(event));
    let written = last_write.and_then(|event| event.changes.iter().find(|change| change.path == own));
    match (known, written.map(|change| change.after_json.clone())) {
        (Some(known), Some(written))
            if show::is_cut(&known) && written.starts_with(show::uncut(&known).trim_end_matches('…')) =>
        {
            Some(written)
        }
        (None, written) => written,
        (known, _) => known,
    }
}

fn present(place: &Address, path: &Path, blame: &BlameResponse, latest: &[Event]) -> Markup {
    let (own, is) = (path.to_string(), if place.moment.is_now() { "is" } else { "was" });
    let field = blame.fields.iter().find(|field| field.path == own);
    let is_below =
        |field: &&FieldOwnership| field.path.parse().is_ok_and(|below: Path| below != *path && below.starts_with(path));
    let below = blame.fields.iter().filter(is_below).count();
    let is_over_it =
        |paths: &[String]| paths.iter().any(|held| held.parse().is_ok_and(|held: Pattern| held.touches(path)));
    // A hold on an item's place has followed that item.
    let is_owner = |name: &str| field.is_some_and(|field| field.owners.iter().any(|owner| owner.name == name));
    let holds = blame.holds.iter().filter(|hold| is_over_it(&hold.paths) || is_owner(&hold.manager)).map(show::hold);
    let pauses = blame.pauses.iter().filter(|pause| is_over_it(&pause.paths)).map(show::pause);
    let obstacles = Vec::from_iter(holds.chain(pauses));
    html! { div.present {
        @if below > 0 {
            p { "It has " a href=(place.url("resource", &[("path", &own)])) { (show::count(below, "field")) } " below it." }
        } @else if let Some(value) = value(path, blame, latest) {
            @if value.is_empty() { p { "It " (is) " not set." } } @else { p { "Its last recorded value " (is) " " code { (show::value(&value)) } "." } }
            @if values::has_more(&value) { details data-key="value" { summary { "The whole value" } (values::whole(&value)) } }
        } @else {
            p { "The broker knows no value of it. It knows only what is declared or has changed, and names an item by its keys." }
        }
        @if let Some(field) = field {
            p { @for owner in show::owner_labels(field) { span.tag { (owner) } " " } }
            @for note in show::notes(field) { p { (note) } }
        }
        @if !obstacles.is_empty() { ul.cards { @for obstacle in obstacles { li { (obstacle) } } } }
    } }
}
