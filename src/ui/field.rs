//! One field: its value over time, in a lane for each writer.

use maud::{Markup, html};

use super::address::Address;
use super::layout::{self, Palette, Shown};
use super::visitor::Visitor;
use crate::proto::{BlameRequest, Event, EventFilter, EventType, FieldChange, ListEventsRequest, ResourceFights};
use crate::show::{self, writer};

const EVENTS_PER_PAGE: i32 = 60;
/// The last is shared by all further writers.
const MOST_LANES: usize = 4;

pub async fn page(visitor: Visitor) -> Shown {
    let (place, path) = (Address::asked_by(&visitor), visitor.asked("path"));
    let request =
        BlameRequest { resource: Some(place.0.clone()), path: path.to_owned(), page_size: 1, ..Default::default() };
    let now = match visitor.history().blame(request).await {
        // A resource that has been forgotten still has its history.
        Err(status) if status.code() == tonic::Code::NotFound => None,
        blame => blame?.into_inner().fields.into_iter().find(|field| field.path == path),
    };
    let filter = Some(EventFilter { path: path.to_owned(), ..place.events() });
    let request =
        ListEventsRequest { filter, page_size: EVENTS_PER_PAGE, page_token: visitor.asked("before").to_owned() };
    let mut page = visitor.history().list_events(request).await?.into_inner();
    page.events.retain(|event| event.r#type() != EventType::OwnerChange);
    let fights = place.fights(&visitor).await?;
    let fight = fights.fights.iter().find(|fight| fight.path == path);

    let fighters = fight.iter().flat_map(|fight| &fight.sides).map(|side| side.writer.clone());
    let lanes = Palette(fighters.chain(page.events.iter().map(|event| event.manager.clone())).collect());
    let content = html! {
        p.aside { (place.link()) }
        h1.path { (layout::path(path)) }
        @if let Some(now) = &now { p {
            "Its value is " code { (now.value_json) } "."
            @for owner in show::owner_labels(now) { " " span.tag { (owner) } }
            @for note in show::notes(now) { br; (note) }
        } }
        @if let Some(fight) = fight { section {
            h2 { "A fight" }
            ul.cards.trouble { li { (layout::fight(&place, fight)) (remedies(&fights, &lanes)) } }
        } }
        section {
            h2 { "Over time" }
            @if page.events.is_empty() { p { "No events." } } @else { (chart(&page.events, &lanes)) (table(&place, path, &page.events, &lanes)) }
            @if !page.next_page_token.is_empty() {
                p { a href=(place.url("field", &[("path", path), ("before", &page.next_page_token)])) { "Earlier events" } }
            }
        }
    };
    Ok(layout::page(&format!("{} · {}", show::path(path), place.name()), content))
}

fn remedies(fights: &ResourceFights, lanes: &Palette) -> Markup {
    html! { @for remedy in fights.remedies.iter().filter(|remedy| lanes.0.contains(&remedy.winner)) { details {
        summary { "What ends it, if " (writer(&remedy.winner)) " should win" }
        @for fix in &remedy.source_fixes {
            @let (sentence, lines) = fix.split_once('\n').unwrap_or((fix, ""));
            p { (sentence) }
            @if !lines.is_empty() { pre tabindex="0" { (lines) } }
        }
        @if !remedy.in_force && !remedy.policy_text.is_empty() {
            p { "An exception:" }
            pre.exception tabindex="0" { "fieldwarden policy apply - --expected-revision " (fights.policy_revision) " <<'EOF'\n" (remedy.policy_text) "EOF" }
        }
        @for note in &remedy.notes { p { (note) } }
    } } }
}

/// A tick for each event, on one axis of time. The table below it has the same in words.
fn chart(events: &[Event], lanes: &Palette) -> Markup {
    let seconds = |event: &Event| event.time.map_or(0.0, |time| time.seconds as f64 + f64::from(time.nanos) / 1e9);
    let (Some(last), Some(first)) = (events.first(), events.last()) else { return html! {} };
    let across = |event| {
        format!("{:.2}%", 1.0 + 98.0 * (seconds(event) - seconds(first)) / (seconds(last) - seconds(first)).max(0.001))
    };
    html! { div.chart aria-hidden="true" {
        @for name in &lanes.0 {
            (lanes.tag(name, writer(name)))
            svg class=(lanes.class(name)) height="20" {
                line x1="0" x2="100%" y1="10" y2="10" {}
                @for event in events.iter().filter(|event| event.manager == *name) { circle cx=(across(event)) cy="10" r="4" {} }
            }
        }
        div.axis.aside { (layout::time(first.time.as_ref())) (layout::time(last.time.as_ref())) }
    } }
}

fn table(place: &Address, path: &str, events: &[Event], lanes: &Palette) -> Markup {
    let count = lanes.0.len().min(MOST_LANES);
    let is_shared = |lane: usize| lane + 1 == MOST_LANES && lanes.0.len() > MOST_LANES;
    html! { table.lanes {
        caption { "The latest first" }
        thead { tr {
            @for (lane, name) in lanes.0.iter().take(count).enumerate() {
                th scope="col" { @if is_shared(lane) { "Others" } @else { (lanes.tag(name, writer(name))) } }
            }
            th.why scope="col" { "When and why" }
        } }
        tbody { @for event in events {
            @let change = event.changes.iter().find(|change| change.path == path).or(event.changes.first()).cloned().unwrap_or_default();
            @let own = lanes.0.get_index_of(&event.manager).unwrap_or(0).min(count - 1);
            tr {
                @for lane in 0..count { td { @if lane == own {
                    code class={ "tag " (lanes.class(&event.manager)) } { (step(event, &change)) }
                    @if is_shared(lane) { div.aside { (writer(&event.manager)) } }
                } } }
                td.why {
                    a.aside href=(place.url("resource", &[("at", &super::resource::exactly(event.time.as_ref()))])) { (layout::time(event.time.as_ref())) }
                    div { (why(event, &change)) }
                }
            }
        } }
    } }
}

/// What the event did to the value, in a word or two.
fn step(event: &Event, change: &FieldChange) -> String {
    let value = show::value(&change.after_json);
    match event.r#type() {
        EventType::OutsideChange | EventType::Landed => value,
        EventType::Confirmation if event.summary.starts_with("APPLIED") => value,
        EventType::Confirmation => event.summary.split(':').next().unwrap_or_default().to_lowercase(),
        EventType::Decision | EventType::Stopped => format!("wants {value}"),
        other => show::event_type_name(other).to_lowercase(),
    }
}

fn why(event: &Event, change: &FieldChange) -> String {
    let reason = if change.reason == 0 { String::new() } else { format!("{}: ", show::reason_name(change.reason())) };
    let source = event.source.as_ref().map(|source| format!(" From {}.", source.name)).unwrap_or_default();
    format!("{reason}{}{source}", if change.message.is_empty() { &event.summary } else { &change.message })
}
