//! What all views have in common.

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use tonic::{Code, Status};

use super::address::url;
use super::moment::Moment;
use super::visitor::Visitor;
use crate::proto;
use crate::show;

/// As many as the style sheet has.
pub const COLOURS: usize = 8;

pub type Shown = Result<Response, Failure>;

#[derive(Default)]
pub struct Frame<'f> {
    pub title: &'f str,
    /// The search and the way home stay within these.
    pub scope: &'f str,
    pub namespace: &'f str,
    pub words: &'f str,
    pub refreshes: bool,
}

impl<'f> Frame<'f> {
    pub fn still(title: &'f str, visitor: &'f Visitor) -> Self {
        let [scope, namespace, words] = ["scope", "namespace", "q"].map(|name| visitor.asked(name));
        Self { title, scope, namespace, words, refreshes: false }
    }

    pub fn at(moment: Moment, title: &'f str, visitor: &'f Visitor) -> Self {
        Self { refreshes: moment.is_now(), ..Self::still(title, visitor) }
    }

    pub fn around(self, content: Markup) -> Response {
        let within = [("scope", self.scope), ("namespace", self.namespace)];
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · fieldwarden" }
                    link rel="stylesheet" href="style.css";
                    @if self.refreshes { script type="module" src="refresh.js" {} }
                }
                body {
                    header {
                        a.home href=(url("./", &within)) { "fieldwarden" }
                        form role="search" action="./" {
                            @for (name, value) in within { @if !value.is_empty() { input type="hidden" name=(name) value=(value); } }
                            input type="search" name="q" value=(self.words) aria-label="Part of a resource's kind or name" placeholder="Find a resource";
                            button { "Search" }
                        }
                    }
                    p #stale role="status" {}
                    main { (content) }
                }
            }
        };
        // A name must not turn the direction of the text around it.
        Html(crate::document::escape_lines(&page.into_string())).into_response()
    }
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
        (
            status,
            challenge,
            Frame { title, ..Frame::default() }.around(html! { h1 { (title) } p { (self.0.message()) } }),
        )
            .into_response()
    }
}

/// Gives each of a view's owners or writers a colour, in the order in which they were named. The rest are grey.
#[derive(Default)]
pub struct Palette(pub indexmap::IndexSet<String>);

impl Palette {
    pub fn class(&self, name: &str) -> String {
        let place = self.0.get_index_of(name).filter(|place| *place < COLOURS);
        place.map_or_else(String::new, |place| format!("colour{place}"))
    }

    pub fn tag(&self, name: &str, label: &str) -> Markup {
        html! { span class={ "tag " (self.class(name)) } { (label) } }
    }

    pub fn writer(&self, name: &str) -> Markup {
        self.tag(name, show::writer(name))
    }
}

/// It may break between its steps.
pub fn path(path: &str) -> Markup {
    html! { @for step in show::steps(show::path(path)) { (step) wbr; } }
}

pub fn time_text(at: Option<&proto::Timestamp>) -> String {
    show::time(at).replace('T', " ").replace('Z', " UTC")
}

pub fn time(at: Option<&proto::Timestamp>) -> Markup {
    html! { time datetime=(show::time(at)) { (time_text(at)) } }
}

pub fn seconds(at: Option<&proto::Timestamp>) -> f64 {
    at.map_or(0.0, |at| at.seconds as f64 + f64::from(at.nanos) / 1e9)
}
