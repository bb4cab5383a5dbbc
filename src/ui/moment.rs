//! The time that a view is about, and the box in which a visitor gives one.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use chrono::{SecondsFormat, TimeDelta};
use fieldwarden_client::wire::request::timestamp_to_time;
use maud::{Markup, html};

use super::address::url;
use super::layout::Frame;
use super::visitor::Visitor;
use crate::engine::Time;
use crate::proto::Timestamp;
use crate::show;

/// All the parameters that say what a view is about.
const SUBJECT: [&str; 6] = ["kind", "name", "scope", "namespace", "path", "span"];

/// The default is now.
#[derive(Clone, Copy, Default)]
pub struct Moment(Option<Time>);

pub fn exactly(time: Option<&Timestamp>) -> String {
    Moment::of(time).text()
}

impl Moment {
    pub fn of(time: Option<&Timestamp>) -> Self {
        Self(time.and_then(timestamp_to_time))
    }

    /// Or else the answer to give in place of `view`.
    pub fn asked_by(visitor: &Visitor, view: &str) -> Result<Self, Box<Response>> {
        let text = visitor.asked("at");
        let time = (!text.trim().is_empty()).then(|| show::parse_time(text)).transpose();
        let time = time.map_err(|problem| refusal(visitor, view, &problem))?;
        // The page shows an event's time in whole seconds, and a view at that time must have the event.
        let is_as_shown = text.trim_end().ends_with("UTC");
        let moment = Self::of(
            time.map(
                |time| if is_as_shown && time.nanos == 0 { Timestamp { nanos: 999_999_000, ..time } } else { time },
            )
            .as_ref(),
        );
        if moment.0.is_some_and(|time| time > chrono::Utc::now() + TimeDelta::minutes(1)) {
            return Err(refusal(visitor, view, "this time is in the future; times are in UTC"));
        }
        // "2h" would mean another moment to whoever is given the address later.
        if moment.text() != text {
            return Err(Redirect::to(&same_view(visitor, view, &moment.text())).into_response().into());
        }
        Ok(moment)
    }

    pub fn is_now(self) -> bool {
        self.0.is_none()
    }

    /// Empty for now.
    pub fn text(self) -> String {
        self.0.map(|time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true)).unwrap_or_default()
    }

    pub fn timestamp(self) -> Option<Timestamp> {
        self.0.map(Into::into)
    }

    /// A filter's end is not part of it, and the history counts in microseconds.
    pub fn just_after(self) -> Option<Timestamp> {
        self.0.map(|time| (time + TimeDelta::microseconds(1)).into())
    }

    pub fn before(self, length: TimeDelta) -> Option<Timestamp> {
        self.0.unwrap_or_else(chrono::Utc::now).checked_sub_signed(length).map(Into::into)
    }
}

fn same_view(visitor: &Visitor, view: &str, at: &str) -> String {
    url(view, &[&SUBJECT.map(|name| (name, visitor.asked(name)))[..], &[("at", at)]].concat())
}

/// `shown` is the time of a view of the present.
pub fn form(visitor: &Visitor, view: &str, shown: Option<&Timestamp>) -> Markup {
    let at = visitor.asked("at");
    html! { form.moment action=(view) {
        @for name in SUBJECT.into_iter().filter(|name| !visitor.asked(name).is_empty()) {
            input type="hidden" name=(name) value=(visitor.asked(name));
        }
        label { "As it was at " input name="at" value=(at) size="26" placeholder="2h, or 2030-01-07 12:00"; }
        button { "Show" }
        @if !at.is_empty() {
            a href=(same_view(visitor, view, "")) { "Back to now" }
        } @else if shown.is_some() {
            a href=(same_view(visitor, view, &exactly(shown))) { "Link to this moment" }
        }
    } }
}

/// It has the box, so that the visitor can try again.
pub fn refusal(visitor: &Visitor, view: &str, problem: &str) -> Box<Response> {
    let title = "This time cannot be shown";
    let content = html! { h1 { (title) } p { (problem) } (form(visitor, view, None)) };
    (StatusCode::BAD_REQUEST, Frame::still(title, visitor).around(content)).into_response().into()
}
