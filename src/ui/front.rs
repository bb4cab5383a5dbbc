//! The front page: what needs a person, and the search.

use maud::{Markup, html};
use tonic::Status;

use super::address::Address;
use super::layout::{self, Shown};
use super::visitor::Visitor;
use crate::proto::{
    Agent, BlameRequest, Duration, ListAgentsRequest, ListFightsRequest, ListPausesRequest, ListResourcesRequest,
    ListResourcesResponse, ResourceCondition, ResourceSummary, Selector,
};
use crate::show;

const ROWS: usize = 25;
const MOST_MATCHES: usize = 100;
const MOST_PAGES_SEARCHED: usize = 50;
/// As for the alert.
const STUCK_AFTER: Duration = Duration { seconds: 600, nanos: 0 };

pub async fn page(visitor: Visitor) -> Shown {
    let scope = Some(visitor.asked("scope").to_owned()).filter(|scope| !scope.is_empty());
    let selector = Selector { kind: visitor.asked("kind").to_owned(), scope, ..Selector::default() };
    match visitor.asked("q").trim() {
        "" => overview(&visitor, selector).await,
        words => search(&visitor, selector, words).await,
    }
}

async fn overview(visitor: &Visitor, selector: Selector) -> Shown {
    let list = async |condition: ResourceCondition| {
        let request = ListResourcesRequest {
            selector: Some(selector.clone()),
            condition: condition.into(),
            min_in_flight_age: (condition == ResourceCondition::InFlight).then_some(STUCK_AFTER),
            page_size: ROWS as i32,
            ..Default::default()
        };
        Ok::<_, Status>(visitor.history().list_resources(request).await?.into_inner())
    };
    let request = ListFightsRequest { selector: Some(selector.clone()), page_size: ROWS as i32, ..Default::default() };
    let fights = visitor.history().list_fights(request).await?.into_inner();
    let (blocked, stuck) = (list(ResourceCondition::Blocked).await?, list(ResourceCondition::InFlight).await?);
    let (held, all) = (list(ResourceCondition::Held).await?, list(ResourceCondition::Unspecified).await?);
    let mut holds = Vec::new();
    for ResourceSummary { resource, .. } in &held.resources {
        let request = BlameRequest { resource: resource.clone(), path: "none".to_owned(), ..Default::default() };
        let found = visitor.history().blame(request).await.map(|blame| blame.into_inner().holds).unwrap_or_default();
        holds.push(html! { (Address::of(resource).link()) @for hold in &found { div { (layout::hold(hold)) } } });
    }
    let pauses = visitor.admin().list_pauses(ListPausesRequest {}).await?.into_inner().pauses;

    let agents =
        visitor.history().list_agents(ListAgentsRequest { scope: selector.scope.clone() }).await?.into_inner().agents;

    let fighting = fights.resources.iter().map(|found| {
        let place = Address::of(&found.resource);
        html! {
            (place.link())
            @for fight in found.fights.iter().take(5) { div { (layout::fight(&place, fight)) } }
            @if found.fights.len() > 5 { div { "and " (show::count(found.fights.len() - 5, "more field")) } }
        }
    });
    let rows = |page: &ListResourcesResponse| Vec::from_iter(page.resources.iter().map(summary));
    let content = html! {
        h1 { "What needs a look" @if !selector.kind.is_empty() { " in " (selector.kind) } }
        @for spot in show::blind_spots(&agents, &selector) { p.aside { "Note: " (spot) "." } }
        (section("Fights", fighting.collect(), &fights.next_page_token, "fights"))
        (section("Blocked managers", rows(&blocked), &blocked.next_page_token, "list --blocked"))
        (section("Stuck writes", rows(&stuck), &stuck.next_page_token, "list --stuck --stuck-after 10m"))
        (section("Holds", holds, &held.next_page_token, "list --held"))
        (section("Pauses", pauses.iter().map(layout::pause).collect(), "", ""))
        (section("Agents", agents.iter().map(agent).collect(), "", ""))
        (section("Resources", rows(&all), &all.next_page_token, "list"))
    };
    Ok(layout::page("Overview", content))
}

fn section(title: &str, rows: Vec<Markup>, next_page: &str, command: &str) -> Markup {
    html! { section {
        h2 { (title) " " span.count { @if rows.is_empty() { "none" } @else { (rows.len()) @if !next_page.is_empty() { "+" } } } }
        @if !rows.is_empty() { ul.cards { @for row in rows { li { (row) } } } }
        @if !next_page.is_empty() { p { "There are more. Search for one, or run " code { "fieldwarden " (command) } "." } }
    } }
}

fn agent(agent: &Agent) -> Markup {
    html! {
        strong { (show::scope(&agent.scope)) } " " (agent.id) @if agent.quiet { " " span.tag { "quiet" } }
        div { "Watches " (show::watched(agent)) ". Gate: " (show::gate(agent)) "." }
        div.aside { "version " (agent.version) " · last heard " (layout::time(agent.report_time.as_ref())) }
    }
}

fn summary(found: &ResourceSummary) -> Markup {
    html! {
        (Address::of(&found.resource).link())
        div.aside {
            @if !found.managers.is_empty() { (crate::engine::name_some(found.managers.iter())) " · " }
            "changed " (layout::time(found.update_time.as_ref()))
        }
    }
}

async fn search(visitor: &Visitor, selector: Selector, words: &str) -> Shown {
    let (wanted, mut found) = (words.to_lowercase(), Vec::new());
    let mut request = ListResourcesRequest { selector: Some(selector), page_size: 1_000, ..Default::default() };
    for _ in 0..MOST_PAGES_SEARCHED {
        let page = visitor.history().list_resources(request.clone()).await?.into_inner();
        found.extend(page.resources.into_iter().filter(|one| {
            let name = Address::of(&one.resource).name().to_lowercase();
            wanted.split_whitespace().all(|word| name.contains(word))
        }));
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() || found.len() > MOST_MATCHES {
            break;
        }
    }
    let is_cut = found.len() > MOST_MATCHES || !request.page_token.is_empty();
    let content = html! {
        h1 { "Resources with “" (words) "”" }
        ul.cards { @for one in found.iter().take(MOST_MATCHES) { li { (summary(one)) } } }
        @if is_cut {
            p { "There may be more. Add a word, or run " code { "fieldwarden list" } "." }
        } @else if found.is_empty() {
            p { "None. A watched object is known only once it has changed." }
        }
    };
    Ok(layout::page(words, content))
}
