//! The overview: what needs a person, and what has changed.

use maud::{Markup, html};
use tonic::Status;

use super::address::Address;
use super::layout::{self, Frame, Shown};
use super::moment::Moment;
use super::visitor::Visitor;
use super::{cards, search, timeline};
use crate::proto::{
    Agent, Duration, ListAgentsRequest, ListFightsRequest, ListPausesRequest, ListResourcesRequest,
    ListResourcesResponse, ResourceCondition, ResourceFights, ResourceSummary, Selector,
};
use crate::show;

const ROWS: i32 = 25;
const LINES_OF_A_CARD: usize = 5;
/// As for the alert.
const STUCK_AFTER: Duration = Duration { seconds: 600, nanos: 0 };

pub async fn page(visitor: Visitor) -> Shown {
    let [kind, scope, namespace] = ["kind", "scope", "namespace"].map(|name| visitor.asked(name).trim());
    let selector = Selector {
        kind: kind.to_owned(),
        scope: (!scope.is_empty()).then(|| scope.to_owned()),
        name: if namespace.is_empty() { String::new() } else { format!("{namespace}/*") },
        manager: String::new(),
    };
    let parts = [("", kind), ("the namespace ", namespace), ("the scope ", scope)];
    let parts = parts.iter().filter(|(_, name)| !name.is_empty());
    let within = String::from_iter(parts.map(|(what, name)| format!(" in {what}{name}")));
    let words = visitor.asked("q").trim();
    if !words.is_empty() {
        return search::page(&visitor, selector, &within, words).await;
    }
    let moment = match Moment::asked_by(&visitor, "./") {
        Ok(moment) => moment,
        Err(answer) => return Ok(*answer),
    };
    let start = match visitor.asked("span").trim() {
        "" => None,
        span => match show::parse_duration(span) {
            Ok(length) => moment.before(chrono::TimeDelta::seconds(length.seconds.max(1))),
            Err(problem) => return Err(Status::invalid_argument(format!("span: {problem}")).into()),
        },
    };
    let timeline = timeline::section(&visitor, &selector, start, moment).await?;
    let any = ListResourcesRequest {
        selector: Some(selector.clone()),
        include_gone: true,
        page_size: 1,
        ..Default::default()
    };
    let is_unknown = visitor.history().list_resources(any).await?.into_inner().resources.is_empty();
    let title = format!("{}{within}", if moment.is_now() { "What needs a look" } else { "What had changed" });
    let content = html! {
        h1 { (title) }
        (narrowing(&visitor))
        @if is_unknown { p.notice {
            "The broker knows of no resource" (within) ", so it cannot say that all is well."
            @if !within.is_empty() { " Check the spelling, or " a href="./" { "see everything" } "." }
        } }
        @if moment.is_now() { (present(&visitor, &selector, is_unknown, timeline).await?) } @else { (timeline) }
    };
    Ok(Frame::at(moment, &title, &visitor).around(content))
}

fn narrowing(visitor: &Visitor) -> Markup {
    html! { form.narrowing action="./" {
        @for (name, label) in [("scope", "Scope"), ("namespace", "Namespace"), ("kind", "Kind")] {
            label { (label) " " input name=(name) value=(visitor.asked(name)) size="12" placeholder="any"; }
        }
        @for name in ["span", "at"] { @if !visitor.asked(name).is_empty() { input type="hidden" name=(name) value=(visitor.asked(name)); } }
        button { "Narrow" }
    } }
}

async fn present(visitor: &Visitor, selector: &Selector, is_unknown: bool, timeline: Markup) -> Result<Markup, Status> {
    let request = ListResourcesRequest { selector: Some(selector.clone()), page_size: ROWS, ..Default::default() };
    let list = async |request| Ok::<_, Status>(visitor.history().list_resources(request).await?.into_inner());
    let those = |condition: ResourceCondition| ListResourcesRequest { condition: condition.into(), ..request.clone() };
    let (blocked, held) = (list(those(ResourceCondition::Blocked)).await?, list(those(ResourceCondition::Held)).await?);
    let stuck =
        list(ListResourcesRequest { min_in_flight_age: Some(STUCK_AFTER), ..those(ResourceCondition::InFlight) })
            .await?;
    let all = list(request.clone()).await?;

    let of_fights = ListFightsRequest {
        selector: Some(selector.clone()),
        page_size: ROWS,
        whole_values: true,
        ..Default::default()
    };
    let fights = visitor.history().list_fights(of_fights).await?.into_inner();
    let mut pauses = visitor.admin().list_pauses(ListPausesRequest {}).await?.into_inner().pauses;
    pauses.retain(|pause| show::is_pause_within(pause, selector));
    let agents =
        visitor.history().list_agents(ListAgentsRequest { scope: selector.scope.clone() }).await?.into_inner().agents;

    let rows =
        |page: &ListResourcesResponse, card: fn(&ResourceSummary) -> Markup| page.resources.iter().map(card).collect();
    let troubles = [
        ("Fights", fights.resources.iter().map(fighting).collect(), &*fights.next_page_token, "fights"),
        ("Blocked managers", rows(&blocked, blocks), &blocked.next_page_token, "list --blocked"),
        ("Stuck writes", rows(&stuck, search::summary), &stuck.next_page_token, "list --stuck --stuck-after 10m"),
        ("Holds", rows(&held, holds), &held.next_page_token, "list --held"),
        ("Pauses", Vec::from_iter(pauses.iter().map(|pause| html! { (show::pause(pause)) })), "", ""),
    ];
    Ok(html! {
        @for spot in show::blind_spots(&agents, selector) { p.aside { "Note: " (spot) "." } }
        div.troubles { @for (title, rows, next_page, command) in troubles {
            @if !(is_unknown && rows.is_empty()) { (section(title, rows, next_page, command)) }
        } }
        @if !is_unknown { (timeline) }
        (section("Agents", agents.iter().map(agent).collect(), "", ""))
        (section("Resources", rows(&all, search::summary), &all.next_page_token, "list"))
    })
}

fn section(title: &str, rows: Vec<Markup>, next_page: &str, command: &str) -> Markup {
    let more = if next_page.is_empty() { "" } else { "+" };
    html! { section.calm[rows.is_empty() && more.is_empty()] {
        h2 { (title) " " span.count { @if rows.is_empty() && more.is_empty() { "none" } @else { (rows.len()) (more) } } }
        @if !rows.is_empty() { ul.cards { @for row in rows { li { (row) } } } }
        @if !more.is_empty() { p { "There are more. Search for one, or run " code { "fieldwarden " (command) } "." } }
    } }
}

/// A resource with the first of its `lines`.
fn card(place: &Address, lines: impl ExactSizeIterator<Item = Markup>) -> Markup {
    let has_more = lines.len() > LINES_OF_A_CARD;
    html! {
        (place.link())
        @for line in lines.take(LINES_OF_A_CARD) { div { (line) } }
        @if has_more { div { "and more" } }
    }
}

fn fighting(found: &ResourceFights) -> Markup {
    let place = Address::of(&found.resource);
    card(&place, found.fights.iter().map(|fight| cards::fight(&place, fight, &layout::Palette::default())))
}

fn blocks(found: &ResourceSummary) -> Markup {
    let place = Address::of(&found.resource);
    card(&place, found.blocks.iter().map(|block| cards::block(&place, block)))
}

fn holds(found: &ResourceSummary) -> Markup {
    card(&Address::of(&found.resource), found.holds.iter().map(|hold| html! { (show::hold(hold)) }))
}

fn agent(agent: &Agent) -> Markup {
    html! {
        strong { (show::scope(&agent.scope)) } " " (agent.id) @if agent.quiet { " " span.tag { "quiet" } }
        div { "Watches " (show::watched(agent)) ". Gate: " (show::gate(agent)) "." }
        div.aside { "version " (agent.version) " · last heard " (layout::time(agent.report_time.as_ref())) }
    }
}
