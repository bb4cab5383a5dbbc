//! One resource: who owns each field, now or at an earlier time.

use axum::response::{IntoResponse, Redirect};
use chrono::SecondsFormat;
use maud::html;
use tokio::sync::Semaphore;
use tonic::Status;

use super::address::Address;
use super::layout::{self, Shown};
use super::tree::Tree;
use super::visitor::Visitor;
use crate::proto::{BlameRequest, BlameResponse, EventFilter, ListEventsRequest, Timestamp};
use crate::show;
use fieldwarden_client::wire::request::timestamp_to_time;

const MOST_TROUBLES: usize = 25;
const EVENTS: i32 = 10;

/// A view has all the resource's fields in memory.
static TURNS: Semaphore = Semaphore::const_new(2);

pub fn exactly(time: Option<&Timestamp>) -> String {
    time.and_then(timestamp_to_time).map(|time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true)).unwrap_or_default()
}

async fn blame(visitor: &Visitor, mut request: BlameRequest) -> Result<BlameResponse, Status> {
    let mut all = visitor.history().blame(request.clone()).await?.into_inner();
    while !all.next_page_token.is_empty() {
        request.page_token = all.next_page_token;
        let page = visitor.history().blame(request.clone()).await?.into_inner();
        all.fields.extend(page.fields);
        all.next_page_token = page.next_page_token;
    }
    Ok(all)
}

pub async fn page(visitor: Visitor) -> Shown {
    let (place, at, path) = (Address::asked_by(&visitor), visitor.asked("at"), visitor.asked("path"));
    let time = (!at.trim().is_empty()).then(|| show::parse_time(at)).transpose().map_err(Status::invalid_argument)?;
    // "2h" would mean another moment to whoever is given the address later.
    if exactly(time.as_ref()) != at {
        return Ok(
            Redirect::to(&place.url("resource", &[("at", &exactly(time.as_ref())), ("path", path)])).into_response()
        );
    }
    let request = BlameRequest { resource: Some(place.0.clone()), path: path.to_owned(), time, ..Default::default() };
    let _turn = TURNS.acquire().await;
    let blame = blame(&visitor, request).await?;
    let fights = if time.is_none() { place.fights(&visitor).await?.fights } else { Vec::new() };
    let filter = Some(EventFilter { end_time: time, ..place.events() });
    let events =
        visitor.history().list_events(ListEventsRequest { filter, page_size: EVENTS, ..Default::default() }).await?;

    let troubled = Vec::from_iter(blame.fields.iter().filter(|field| show::is_troubled(field)));
    let tree = Tree::new(&place, at, &blame.fields);
    let has_trouble = !(troubled.is_empty() && fights.is_empty() && blame.refusals.is_empty());
    let content = html! {
        h1 { (place.name()) }
        form.moment action="resource" {
            @for (name, value) in place.parameters().into_iter().chain([("path", path)]) { input type="hidden" name=(name) value=(value); }
            label { "As it was at " input name="at" value=(at) placeholder="2h, or 2030-01-07 12:00"; }
            button { "Show" }
            @if time.is_some() {
                a href=(place.url("resource", &[("path", path)])) { "Back to now" }
            } @else {
                a href=(place.url("resource", &[("at", &exactly(blame.time.as_ref())), ("path", path)])) { "Link to this moment" }
            }
        }
        @if has_trouble { section {
            h2 { "Fights and unmet wishes" }
            ul.cards.trouble {
                @for fight in fights.iter().take(MOST_TROUBLES) { li { strong { "Fight: " } (layout::fight(&place, fight)) } }
                @for field in troubled.iter().take(MOST_TROUBLES) { li {
                    (place.field_link(&field.path, &field.path)) " is " code { (show::value(&field.value_json)) } " " (tree.owners(field))
                    @for note in show::notes(field) { div { (note) } }
                } }
                @for refusal in &blame.refusals { li { strong { (refusal.manager) } " was refused: " (refusal.summary) } }
            }
            @if troubled.len() > MOST_TROUBLES { p { "And " (troubled.len() - MOST_TROUBLES) " more, which are marked below." } }
        } }
        @if !(blame.holds.is_empty() && blame.pauses.is_empty()) { section {
            h2 { "Holds and pauses" }
            ul.cards {
                @for hold in &blame.holds { li { (layout::hold(hold)) } }
                @for pause in &blame.pauses { li { (layout::pause(pause)) } }
            }
        } }
        section {
            h2 { "Fields " span.count { (blame.fields.len()) } }
            @if !path.is_empty() { p { "Only " code { (path) } ". " a href=(place.url("resource", &[("at", at)])) { "Show all" } } }
            (tree.render(path, visitor.asked("skip").parse().unwrap_or(0)))
        }
        section {
            h2 { "Latest events" }
            ul.cards { @for event in &events.get_ref().events { li {
                div.aside { (layout::time(event.time.as_ref())) " · " (show::event_type_name(event.r#type())) " · " (event.manager) }
                (event.summary)
            } } }
        }
    };
    Ok(layout::page(&place.name(), content))
}
