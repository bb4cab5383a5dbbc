//! What the writer and the history are told.

use indexmap::IndexMap;

use super::table::{Judge, Ruled};
use crate::document::{Pattern, Value};
use crate::engine::decide::Ruling;
use crate::engine::explain;
use crate::engine::model::{
    Change, Event, EventKind, FOREVER, Hold, Reason, Stop, format_time, name_changes, name_or_resource, name_some,
    name_writer,
};
use crate::engine::read::{Difference, hash};
use crate::policy::{Limit, Mode, Rule};

const MOST_MESSAGES: usize = 6;

pub fn messages(judge: &Judge<'_>, told: &[(&Difference, &Ruled<'_>)]) -> Vec<String> {
    let (mut messages, mut by_hold) = (Vec::new(), IndexMap::<_, (&Hold, Vec<_>)>::new());
    for (change, ruled) in told {
        match ruled {
            Ruled::Passes => {}
            Ruled::Held(hold) => by_hold
                .entry((hold.since, &hold.holder))
                .or_insert((hold, Vec::new()))
                .1
                .push(name_or_resource(&Pattern::from(&change.path))),
            Ruled::Kept(rule) => messages.insert(0, kept(judge, change, rule)),
            Ruled::Claimed(manager) => messages.push(claimed(judge, change, manager)),
            Ruled::Undecided(error) => {
                messages.push(format!("{} passes unchecked, as the policy cannot decide it: {error}.", change.path))
            }
        }
    }
    messages.extend(by_hold.into_values().map(|(hold, places)| held(hold, &name_some(places.into_iter()))));
    if let Some(more) = messages.len().checked_sub(MOST_MESSAGES).filter(|more| *more > 1) {
        messages.truncate(MOST_MESSAGES);
        messages.push(format!("There are {more} more like these."));
    }
    messages
}

fn held(hold: &Hold, places: &str) -> String {
    let until = if hold.until == FOREVER { String::new() } else { format!(" until {}", format_time(hold.until)) };
    match &hold.holder {
        Some(holder) => {
            format!("{holder} holds {places}{until}: {}. Wait, or ask them to lift the hold.", hold.because)
        }
        None => format!("Writes to {places} are paused{until}: {}. Wait, or ask an operator to resume.", hold.because),
    }
}

fn kept(judge: &Judge<'_>, change: &Difference, rule: &Rule) -> String {
    let [old, new] =
        change.values.each_ref().map(|value| value.shown.as_ref().map_or("unset".to_owned(), Value::brief));
    let under = explain::rule(Ruling { rule: Some(rule), mode: rule.mode });
    let why = match (rule.mode.limit(), judge.old_writer(change)) {
        (Some(Limit::Floor), _) => "you may only raise it".to_owned(),
        (Some(Limit::Ceiling), _) => "you may only lower it".to_owned(),
        (None, _) if rule.mode == Mode::Initial => "you set it only at creation".to_owned(),
        (None, writer) if writer.is_empty() => "you write it only when your own value changes".to_owned(),
        (None, writer) => format!("what {writer} set stands until your own value changes"),
    };
    format!("{} stays {old}, not {new}: under {under}, {why}.", change.path)
}

fn claimed(judge: &Judge<'_>, change: &Difference, manager: &str) -> String {
    let (resource, path) = (judge.after.environment.resource, change.path.to_string());
    let scope = if resource.scope.is_empty() { String::new() } else { format!(" --scope {}", quoted(&resource.scope)) };
    let [kind, name, user, path_word] = [&*resource.kind, &resource.name, &judge.review.user, &path].map(quoted);
    format!(
        "{manager} claims {path}, and will set it back. To prevent that: fieldwarden hold {kind} {name}{scope} --as {user} --path {path_word} --for 1h --because REASON"
    )
}

/// As one word of a shell.
fn quoted(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/:@".contains(c);
    if text.chars().all(is_plain) { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

pub fn record(judge: &Judge<'_>, told: &[(&Difference, &Ruled<'_>)]) -> (Stop, Event) {
    let review = judge.review;
    let (mut cause, mut values, mut changes) =
        (format!("{:?}", (&review.writer, &review.user, &review.uid, review.warn_only)), String::new(), Vec::new());
    for (change, ruled) in told {
        let (reason, rule, message) = match ruled {
            Ruled::Held(hold) => (Reason::Held, Default::default(), held(hold, "it")),
            Ruled::Kept(rule) if rule.mode == Mode::Initial => {
                (Reason::InitialOnly, rule.name.clone(), kept(judge, change, rule))
            }
            Ruled::Kept(rule) if rule.mode == Mode::OnChange => {
                (Reason::DriftKept, rule.name.clone(), kept(judge, change, rule))
            }
            Ruled::Kept(rule) => (Reason::Satisfied, rule.name.clone(), kept(judge, change, rule)),
            Ruled::Passes | Ruled::Claimed(_) | Ruled::Undecided(_) => continue,
        };
        let since = if let Ruled::Held(hold) = ruled { Some(hold.since) } else { None };
        cause += &format!("{} {reason} {since:?}", change.path);
        values += &change.mark().to_string();
        changes.push(Change { reason: Some(reason), rule, message, ..change.change() });
    }
    let what = match (&review.before, &review.after) {
        (None, _) => "creating the resource".to_owned(),
        (_, None) => "deleting the resource".to_owned(),
        _ => format!("changing {}", name_changes(&changes)),
    };
    let was = if review.warn_only { "would have been" } else { "was" };
    let summary = format!("{} {was} kept from {what}", name_writer(&review.writer, &review.user));
    let event = Event { user: review.user.clone(), ..Event::new(EventKind::Stopped, &review.writer, summary, changes) };
    (Stop { cause: hash(&cause), values: hash(&values), at: judge.after.now() }, event)
}
