//! What all views have in common.

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use tonic::{Code, Status};

use super::address::Address;
use crate::proto::{self, Fight};
use crate::show::{self, writer};

/// As many as the style sheet has.
const COLOURS: usize = 6;

pub type Shown = Result<Response, Failure>;

pub fn page(title: &str, content: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · fieldwarden" }
                link rel="stylesheet" href="style.css";
            }
            body {
                header {
                    a.home href="./" { "fieldwarden" }
                    form role="search" action="./" {
                        input type="search" name="q" aria-label="Part of a resource's kind or name" placeholder="Find a resource";
                        button { "Search" }
                    }
                }
                main { (content) }
            }
        }
    };
    // A name must not turn the direction of the text around it.
    Html(crate::document::escape_lines(&page.into_string())).into_response()
}

pub struct Failure(Status);

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Self(status)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let (status, title) = match self.0.code() {
            Code::Unauthenticated => (StatusCode::UNAUTHORIZED, "Give your token as the password"),
            Code::PermissionDenied => (StatusCode::FORBIDDEN, "You may not read this"),
            Code::NotFound | Code::OutOfRange => (StatusCode::NOT_FOUND, "Not found"),
            Code::InvalidArgument => (StatusCode::BAD_REQUEST, "This address is not right"),
            _ => (StatusCode::SERVICE_UNAVAILABLE, "The broker could not answer"),
        };
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Basic realm=\"fieldwarden\"")]);
        (status, challenge, page(title, html! { h1 { (title) } p { (self.0.message()) } })).into_response()
    }
}

/// Gives each of a view's owners or writers a colour, in the order in which they were named.
#[derive(Default)]
pub struct Palette(pub indexmap::IndexSet<String>);

impl Palette {
    pub fn class(&self, name: &str) -> String {
        self.0.get_index_of(name).map_or_else(String::new, |place| format!("colour{}", place % COLOURS))
    }

    pub fn tag(&self, name: &str, label: &str) -> Markup {
        html! { span class={ "tag " (self.class(name)) } { (label) } }
    }
}

/// It may break between its steps.
pub fn path(path: &str) -> Markup {
    html! { @for step in show::steps(show::path(path)) { (step) wbr; } }
}

pub fn time(at: Option<&proto::Timestamp>) -> Markup {
    let text = show::time(at);
    html! { time datetime=(text) { (text.replace('T', " ").replace('Z', " UTC")) } }
}

pub fn fight(place: &Address, fight: &Fight) -> Markup {
    let palette = Palette(fight.sides.iter().map(|side| side.writer.clone()).collect());
    html! {
        (place.field_link(&fight.path, show::path(&fight.path))) " " span.tag { (show::fight_state(fight)) }
        ul.sides { @for side in &fight.sides { li {
            (palette.tag(&side.writer, writer(&side.writer))) " sets " code { (show::value(&side.value_json)) }
            @if side.return_count > 0 { ", and has set it back " (show::count(side.return_count as usize, "time")) }
        } } }
    }
}

pub fn hold(hold: &proto::Hold) -> Markup {
    html! { strong { (hold.manager) } " holds " code { (hold.paths.join(", ")) } " until " (time(hold.expire_time.as_ref())) ": " (hold.because) }
}

pub fn pause(pause: &proto::Pause) -> Markup {
    let proto::Selector { kind, scope, name, manager } = pause.selector.clone().unwrap_or_default();
    html! {
        "Writes to " code { (pause.paths.join(", ")) } " of every " @if kind.is_empty() { "resource" } @else { (kind) }
        @if !name.is_empty() { " named " code { (name) } }
        @if let Some(scope) = scope { " in the scope " code { "\"" (scope) "\"" } }
        @if !manager.is_empty() { " by " (manager) }
        " are paused"
        @if let Some(start) = &pause.start_time { " from " (time(Some(start))) }
        @if let Some(end) = &pause.expire_time { " until " (time(Some(end))) }
        @if !pause.exceptions.is_empty() { ", except for " (pause.exceptions.join(", ")) }
        ": " (pause.because)
    }
}
