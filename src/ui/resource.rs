//! One resource: who owns each field, now or at an earlier time.

use maud::{Markup, html};
use tokio::sync::Semaphore;
use tonic::{Code, Status};

use super::address::Address;
use super::layout::{Frame, Shown};
use super::moment::{self, Moment};
use super::tree::Tree;
use super::visitor::Visitor;
use super::{cards, changes};
use crate::proto::{BlameRequest, BlameResponse, Event, EventType, ListEventsRequest, ResourceFights};
use crate::show;

const MOST_TROUBLES: usize = 25;
const EVENTS_PER_PAGE: i32 = 20;

/// A view has all the resource's fields in memory.
static TURNS: Semaphore = Semaphore::const_new(2);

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
    let place = match Moment::asked_by(&visitor, "resource") {
        Ok(moment) => Address::asked_by(&visitor, moment),
        Err(answer) => return Ok(*answer),
    };
    let (path, before) = (visitor.asked("path"), visitor.asked("before"));
    let filter = Some(place.events());
    let request =
        ListEventsRequest { filter, page_size: EVENTS_PER_PAGE, page_token: before.to_owned(), whole_values: true };
    let mut history = visitor.history().list_events(request).await?.into_inner();
    history.events.retain(|event| event.r#type() != EventType::OwnerChange);
    let is_own = |event: &Event| event.resource.as_ref() == Some(&place.resource);

    let (resource, time) = (Some(place.resource.clone()), place.moment.timestamp());
    let _turn = TURNS.acquire().await;
    let blame = match blame(&visitor, BlameRequest { resource, path: path.to_owned(), time, ..Default::default() })
        .await
    {
        // A resource that has been forgotten still has its history.
        Err(status) if status.code() == Code::NotFound && history.events.iter().any(is_own) => BlameResponse::default(),
        Err(status) if time.is_some() && [Code::NotFound, Code::OutOfRange].contains(&status.code()) => {
            return Ok(*moment::refusal(&visitor, "resource", status.message()));
        }
        blame => blame?,
    };
    let fights = place.fights(&visitor).await?;
    let fighters = fights.fights.iter().flat_map(|fight| &fight.sides).map(|side| side.writer.clone());
    let mut tree = Tree::new(&place, &blame.fields, fighters.collect());
    let with_values = history.events.iter().rev().filter(|event| show::is_about_values(event));
    tree.palette.0.extend(with_values.map(|event| changes::writer_of(event).to_owned()));
    let last_write = history.events.iter().find(|event| show::is_write(event) && before.is_empty());
    let deletion = last_write.filter(|event| event.changes.iter().any(show::is_deletion));

    let content = html! {
        h1 { (place.name()) }
        (moment::form(&visitor, "resource", blame.time.as_ref()))
        @if let Some(deletion) = deletion { p.notice { (show::sentence(deletion)) " at " (super::layout::time(deletion.time.as_ref())) "." } }
        (troubles(&place, &blame, &fights, &tree))
        @if !(blame.holds.is_empty() && blame.pauses.is_empty()) { section {
            h2 { "Holds and pauses" }
            ul.cards { @for text in blame.holds.iter().map(show::hold).chain(blame.pauses.iter().map(show::pause)) { li { (text) } } }
        } }
        section {
            h2 { "Fields " span.count { (blame.fields.len()) } }
            @if !path.is_empty() { p { "Only " code { (path) } ". " a href=(place.url("resource", &[])) { "Show all" } } }
            (tree.render(path, visitor.asked("skip").parse().unwrap_or(0)))
        }
        section #events {
            h2 { @if before.is_empty() { "Latest events" } @else { "Earlier events" } }
            (changes::list(&place, &history.events, &tree.palette, None))
            @if !history.next_page_token.is_empty() {
                p { a href={ (place.url("resource", &[("path", path), ("before", &history.next_page_token)])) "#events" } { "Earlier events" } }
            }
        }
    };
    Ok(Frame::at(place.moment, &place.name(), &visitor).around(content))
}

fn troubles(place: &Address, blame: &BlameResponse, fights: &ResourceFights, tree: &Tree<'_>) -> Markup {
    let troubled = Vec::from_iter(blame.fields.iter().filter(|field| show::is_troubled(field)));
    if troubled.is_empty() && fights.fights.is_empty() && blame.refusals.is_empty() {
        return html! {};
    }
    html! { section {
        h2 { "Fights and unmet wishes" }
        ul.cards.trouble {
            @if !fights.fights.is_empty() { li {
                @for fight in fights.fights.iter().take(MOST_TROUBLES) { div { strong { "Fight: " } (cards::fight(place, fight, &tree.palette)) } }
                (cards::cures(fights, None))
            } }
            @for field in troubled.iter().take(MOST_TROUBLES) { li {
                (place.field_link(&field.path, &field.path)) " is " code { (show::field_value(field)) } " " (tree.owners(field))
                @for note in show::notes(field) { div { (note) } }
            } }
            @for refusal in &blame.refusals { li { strong { (refusal.manager) } " was " (show::without_outcome(&refusal.summary)) } }
        }
        @if troubled.len() > MOST_TROUBLES { p { "And " (troubled.len() - MOST_TROUBLES) " more, which are marked below." } }
    } }
}
