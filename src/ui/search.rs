//! Resources by words of their names, also those that are gone.

use maud::{Markup, html};

use super::address::{Address, url};
use super::layout::{self, Frame, Shown};
use super::visitor::Visitor;
use crate::proto::{ListResourcesRequest, ResourceSummary, Selector};

const MOST_MATCHES: i32 = 100;

pub fn summary(found: &ResourceSummary) -> Markup {
    html! {
        (Address::of(&found.resource).link()) @if found.gone { " " span.tag { "gone" } }
        div.aside {
            @if !found.managers.is_empty() { (crate::engine::name_some(found.managers.iter())) " · " }
            "changed " (layout::time(found.update_time.as_ref()))
        }
    }
}

/// `within` says what `selector` is, after a space.
pub async fn page(visitor: &Visitor, selector: Selector, within: &str, words: &str) -> Shown {
    let (selector, search) = (Some(selector), words.to_owned());
    let request =
        ListResourcesRequest { selector, search, include_gone: true, page_size: MOST_MATCHES, ..Default::default() };
    let found = visitor.history().list_resources(request).await?.into_inner();
    let content = html! {
        h1 { "Resources with “" (words) "”" (within) }
        ul.cards { @for one in &found.resources { li { (summary(one)) } } }
        @if !found.next_page_token.is_empty() {
            p { "There may be more. Add a word, or run " code { "fieldwarden list --search" } "." }
        } @else if found.resources.is_empty() {
            p { "None. A watched object is known only once it has changed." }
        }
        @if !within.is_empty() { p { a href=(url("./", &[("q", words)])) { "Search everywhere" } } }
    };
    Ok(Frame::still(words, visitor).around(content))
}
