//! Events as a list, each with what it did to which field.

use maud::{Markup, html};

use super::address::{Address, event_url};
use super::layout::{self, Palette};
use super::values;
use crate::document::{Path, Pattern, Value, json};
use crate::proto::{Event, EventType, FieldChange, Reason};
use crate::show;

const MOST_CHANGES_SHOWN: usize = 5;

/// The part of a value at `above` that lies at `path`. `None` if that cannot be told.
pub fn part_of(value: &str, above: &Path, path: &Path) -> Option<String> {
    if value.is_empty() {
        return Some(String::new());
    }
    let rest = Path::from_iter(path.segments()[above.segments().len()..].iter().cloned());
    let whole = json::parse_value(value).ok().filter(Value::is_container)?;
    Some(whole.at(&rest).map(Value::to_string).unwrap_or_default())
}

/// `event` with only what bears on the field at `path`. An item that comes or goes has that field in its value.
pub fn narrowed(mut event: Event, path: &Path) -> Option<Event> {
    if !show::is_about_values(&event) {
        return Some(event);
    }
    let own = path.to_string();
    let has_own = event.changes.iter().any(|change| change.path == own);
    let narrow = |change: FieldChange| {
        let Some(above) = change.path.parse().ok().filter(|above| path.starts_with(above) && above != path) else {
            return Some(change);
        };
        let [before, after] = [&change.before_json, &change.after_json].map(|value| part_of(value, &above, path));
        match before.zip(after) {
            _ if has_own => None,
            Some((before, after)) if before != after => {
                Some(FieldChange { path: own.clone(), before_json: before, after_json: after, ..change })
            }
            // Only `{}` is recorded of a declared item or a resource, whatever went with it.
            Some(_) => Some(change).filter(|change| change.before_json == "{}" && change.after_json.is_empty()),
            None => Some(change),
        }
    };
    event.changes = event.changes.into_iter().filter_map(narrow).collect();
    (!event.changes.is_empty()).then_some(event)
}

pub fn writer_of(event: &Event) -> &str {
    if event.manager.is_empty() { &event.user } else { &event.manager }
}

/// `own_path` is that of the view's field, which needs no naming.
pub fn list(place: &Address, events: &[Event], palette: &Palette, own_path: Option<&str>) -> Markup {
    html! { ul.events { @for event in events { li {
        div.when {
            a.aside href=(event_url(&event.id, event.time.as_ref(), own_path.unwrap_or_default())) { (layout::time(event.time.as_ref())) }
            @if show::is_about_values(event) { " " (palette.writer(writer_of(event))) }
        }
        div.what {
            @let shown = Vec::from_iter(event.changes.iter().filter(|change| is_worth_a_line(event, change)));
            @let is_plain_write = show::is_write(event) && shown.len() == event.changes.len();
            @let has_sentence = shown.is_empty() || (own_path.is_none() && !is_plain_write) || event.r#type() == EventType::Fight;
            @if has_sentence { div { (show::sentence(event)) } }
            @for change in shown.iter().take(MOST_CHANGES_SHOWN) { div.change {
                @if own_path != Some(&change.path) { (link(place, &change.path)) " " }
                (line(event, change))
            } }
            @let more = shown.len().saturating_sub(MOST_CHANGES_SHOWN) + event.omitted_change_count as usize;
            @if more > 0 { a href=(event_url(&event.id, event.time.as_ref(), own_path.unwrap_or_default())) { "and " (more) " more" } }
            @if !has_sentence { (origin(event)) }
        }
    } } } }
}

fn is_worth_a_line(event: &Event, change: &FieldChange) -> bool {
    (show::is_about_values(event) || event.r#type() == EventType::Fight) && !change.path.is_empty()
}

fn origin(event: &Event) -> Markup {
    let through = (!event.user.is_empty() && !event.manager.is_empty()).then(|| format!("by {}", event.user));
    let source = event.source.as_ref().map(|source| format!("from {}", source.name));
    let parts = Vec::from_iter(through.into_iter().chain(source));
    html! {
        @if !parts.is_empty() { div.aside { (parts.join(", ")) } }
    }
}

/// A hold's pattern is no field.
pub fn link(place: &Address, path: &str) -> Markup {
    let is_field = path.parse::<Pattern>().is_ok_and(|pattern| pattern.as_path().is_some());
    if is_field {
        place.field_link(path, path)
    } else {
        html! { span.path { (layout::path(path)) } }
    }
}

fn line(event: &Event, change: &FieldChange) -> Markup {
    let is_kept = !show::is_write(event) && (!show::is_sent(change) || event.r#type() == EventType::Stopped);
    let has_values = !(change.before_json.is_empty() && change.after_json.is_empty());
    html! {
        @if has_values {
            @if is_kept {
                @let apart = show::values_apart(&[&change.before_json, &change.after_json]);
                "wanted " code { (apart[1]) } ", but it stays " code { (apart[0]) }
            } @else {
                @if !show::is_write(event) { "may send " }
                (values::before_and_after(change))
            }
            @if values::has_more(&change.before_json) || values::has_more(&change.after_json) {
                " " a href=(event_url(&event.id, event.time.as_ref(), &change.path)) { "Open" }
            }
        }
        @if !matches!(change.reason(), Reason::Unspecified | Reason::Changed | Reason::Created) {
            " " span.tag { (show::reason_name(change.reason())) }
        }
        @if !change.message.is_empty() { div.aside { (change.message) } }
    }
}
