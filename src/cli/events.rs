//! How `history` and `watch` print events.

use super::output::{self, cell, say};
use super::values;
use crate::proto::{Event, EventType, FieldChange};
use crate::show::{self, DiffLine, who};

const MOST_CHANGES_SHOWN: usize = 5;

pub fn is_pause(event: &Event) -> bool {
    matches!(event.r#type(), EventType::Pause | EventType::Resume | EventType::PauseExpired)
}

pub fn print(events: &[Event], is_named: bool) -> anyhow::Result<()> {
    let resources = Vec::from_iter(events.iter().filter(|event| !is_pause(event)).map(|event| &event.resource));
    let is_one_resource = is_named && resources.iter().all(|resource| *resource == resources[0]);
    let mut header = vec!["TIME", "EVENT", "MANAGER", "WHAT"];
    if !is_one_resource {
        header.insert(1, "RESOURCE");
    }
    let row = |event: &Event| {
        let mut row = vec![
            cell(values::time(event.time.as_ref())),
            cell(values::event_type_name(event.r#type())),
            cell(who(event)),
            what(event),
        ];
        if !is_one_resource {
            row.insert(1, cell(values::resource_name(event.resource.as_ref())));
        }
        row
    };
    output::table(&header, events.iter().map(row))
}

pub fn print_whole(event: &Event) -> anyhow::Result<()> {
    let (time, resource) = (values::time(event.time.as_ref()), values::resource_name(event.resource.as_ref()));
    let mut lines = vec![format!("{time}  {resource}  {}", show::sentence(event))];
    let has_values = |change: &&FieldChange| !change.path.is_empty() && change.before_json != change.after_json;
    for change in event.changes.iter().filter(|change| show::is_about_values(event) && has_values(change)) {
        lines.push(format!("  {}", change.path));
        let diff = show::diff(&change.before_json, &change.after_json).unwrap_or_else(|| {
            let [before, after] = [&change.before_json, &change.after_json].map(|json| show::whole(json));
            let removed = before.lines().map(|line| DiffLine::Removed(line.to_owned()));
            removed.chain(after.lines().map(|line| DiffLine::Added(line.to_owned()))).collect()
        });
        lines.extend(diff.into_iter().map(|line| match line {
            DiffLine::Same(line) => format!("      {line}"),
            DiffLine::Removed(line) => format!("    - {line}"),
            DiffLine::Added(line) => format!("    + {line}"),
            DiffLine::Gap => "    …".to_owned(),
        }));
    }
    if event.omitted_change_count > 0 {
        lines.push(format!("  and {} more; narrow it with --path", event.omitted_change_count));
    }
    lines.iter().try_for_each(|line| say(output::escape(line)))
}

/// What happened to each field, or the summary where that says more.
pub fn what(event: &Event) -> Vec<String> {
    let is_about_values = matches!(
        event.r#type(),
        EventType::Decision | EventType::OutsideChange | EventType::OwnerChange | EventType::Landed
    );
    let line = |change: &FieldChange| {
        let (path, apart) =
            (values::path(&change.path), show::values_apart(&[&change.before_json, &change.after_json]));
        let (before, after) = (&apart[0], &apart[1]);
        let rule = if change.rule.is_empty() { String::new() } else { format!(", rule {}", change.rule) };
        let reason = values::reason_name(change.reason());
        match show::what_of_resource(change) {
            Some(what) => what.to_owned(),
            None if change.reason == 0 && !change.message.is_empty() => format!("{path}: {}", change.message),
            None if change.reason == 0 => format!("{path}: {before} → {after}"),
            None if change.path.is_empty() => format!("{} ({reason}{rule})", show::sentence(event)),
            None if show::is_sent(change) => format!("{path}: {before} → {after} ({reason}{rule})"),
            None => format!("{path}: stays {before}, wanted {after} ({reason}{rule})"),
        }
    };
    let mut lines: Vec<_> =
        event.changes.iter().filter(|_| is_about_values).take(MOST_CHANGES_SHOWN).map(line).collect();
    let more = event.changes.len() + event.omitted_change_count as usize - lines.len();
    match (lines.is_empty(), more) {
        (true, _) => lines.push(event.summary.clone()),
        (false, 0) => {}
        (false, more) => lines.push(format!("and {more} more; narrow it with --path")),
    }
    let stopped = event.changes.first().filter(|_| event.r#type() == EventType::Stopped);
    lines.extend(stopped.map(|change| change.message.clone()));
    lines.extend(event.source.as_ref().filter(|_| event.r#type() == EventType::Decision).map(|source| {
        match source.generation {
            0 => format!("from {}", source.name),
            generation => format!("from {}, generation {generation}", source.name),
        }
    }));
    lines
}
