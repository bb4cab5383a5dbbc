//! A field's writes on one axis of time. The list of events has the same in words.

use maud::{Markup, html};

use super::address::event_url;
use super::changes::writer_of;
use super::layout::{self, Palette, seconds};
use crate::proto::{Event, FieldChange};
use crate::show;

/// In percent. The first value and the last need some room to be seen.
const MARGIN: f64 = 4.0;

struct Write<'e> {
    event: &'e Event,
    change: &'e FieldChange,
    across: f64,
}

/// A step plot if the field has numbers, and else a lane for each writer. `events` has the latest first.
pub fn of_field(events: &[Event], path: &str, palette: &Palette) -> Markup {
    let writes = events.iter().rev().filter(|event| show::is_write(event));
    let writes = Vec::from_iter(
        writes.filter_map(|event| Some((event, event.changes.iter().find(|change| change.path == path)?))),
    );
    let [(first, _), .., (last, _)] = writes[..] else { return html! {} };
    let (start, end) = (seconds(first.time.as_ref()), seconds(last.time.as_ref()));
    let writes = Vec::from_iter(writes.into_iter().map(|(event, change)| {
        let share = (seconds(event.time.as_ref()) - start) / (end - start).max(0.001);
        Write { event, change, across: MARGIN + (100.0 - 2.0 * MARGIN) * share }
    }));
    let is_number = |json: &str| json.is_empty() || number(json).is_some();
    let has_numbers = writes.iter().all(|write| is_number(&write.change.after_json));
    html! { div.chart aria-hidden="true" {
        @if has_numbers { (steps(&writes, palette)) } @else { (lanes(&writes, palette)) }
        div.axis.aside { (layout::time(first.time.as_ref())) (layout::time(last.time.as_ref())) }
    } }
}

fn number(json: &str) -> Option<f64> {
    json.parse().ok().filter(|number: &f64| number.is_finite())
}

fn percent(share: f64) -> String {
    format!("{share:.2}%")
}

fn dot(write: &Write<'_>, down: f64, palette: &Palette) -> Markup {
    let Write { event, change, across } = write;
    html! { a href=(event_url(&event.id, event.time.as_ref(), &change.path)) tabindex="-1" class=(palette.class(writer_of(event))) {
        title { (show::writer(writer_of(event))) " set " (show::value(&change.after_json)) " at " (layout::time_text(event.time.as_ref())) }
        circle cx=(percent(*across)) cy=(percent(down)) r="4" {}
    } }
}

fn lanes(writes: &[Write<'_>], palette: &Palette) -> Markup {
    let is_by = |write: &Write<'_>, name: &str| writer_of(write.event) == name;
    html! { @for name in palette.0.iter().filter(|name| writes.iter().any(|write| is_by(write, name))) {
        (palette.writer(name))
        svg height="20" {
            line.rule x1="0" x2="100%" y1="50%" y2="50%" {}
            @for write in writes.iter().filter(|write| is_by(write, name)) { (dot(write, 50.0, palette)) }
        }
    } }
}

/// Each step has the colour of its writer. Where the field has no value, there is a gap.
fn steps(writes: &[Write<'_>], palette: &Palette) -> Markup {
    let texts = writes.iter().flat_map(|write| [&write.change.before_json, &write.change.after_json]);
    let numbers = Vec::from_iter(texts.filter_map(|json| Some((number(json)?, json))));
    let by_size = |a: &&(f64, &String), b: &&(f64, &String)| a.0.total_cmp(&b.0);
    let (Some((low, lowest)), Some((high, highest))) = (numbers.iter().min_by(by_size), numbers.iter().max_by(by_size))
    else {
        return html! {};
    };
    let down = |json: &str| {
        number(json).map(|value| if high > low { 90.0 - 80.0 * (value - low) / (high - low) } else { 10.0 })
    };
    let line = |[x1, x2]: [f64; 2], [y1, y2]: [f64; 2], class: &str| {
        html! { line class={ "step " (class) } x1=(percent(x1)) x2=(percent(x2)) y1=(percent(y1)) y2=(percent(y2)) {} }
    };
    html! {
        div.scale.aside { span { (show::value(highest)) } @if high > low { span { (show::value(lowest)) } } }
        svg.steps height="130" {
            @for y in ["10%", "90%"] { line.rule x1="0" x2="100%" y1=(y) y2=(y) {} }
            @if let Some(y) = down(&writes[0].change.before_json) { (line([0.0, MARGIN], [y, y], "")) }
            @for (place, write) in writes.iter().enumerate() {
                @if let Some(y) = down(&write.change.after_json) {
                    @let (x, class) = (write.across, palette.class(writer_of(write.event)));
                    (line([x, x], [down(&write.change.before_json).unwrap_or(y), y], &class))
                    (line([x, writes.get(place + 1).map_or(100.0, |next| next.across)], [y, y], &class))
                    (dot(write, y, palette))
                }
            }
        }
        div.legend { @for name in palette.0.iter().filter(|name| writes.iter().any(|write| writer_of(write.event) == *name)) {
            (palette.writer(name))
        } }
    }
}
